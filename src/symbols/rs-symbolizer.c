#include "symbols/rs-symbolizer.h"

#include "symbols/rs-deferred-inlines.h"
#include "symbols/rs-demangle.h"
#include "symbols/rs-dwarf.h"
#include "symbols/rs-isa.h"
#include "symbols/rs-kernel-symbols.h"

#define RECENT_BITS 13
#define CATCH_UP_SLICE_US 2000

/* The frames of a place. Its owner is a module, the kernel's symbols, a JIT's name for the code or, while it
 * has none, the JIT's map. */
typedef struct
{
  gconstpointer owner;
  guint64 address;
  guint n_frames;
  RsFrameIndex frames[];
} Place;

typedef struct
{
  const RsModule *module;
  guint64 address;
  RsStackIndex prefix;
  RsStackIndex stack;
} RecentStack;

struct RsSymbolizer
{
  RsBuilder *builder;
  GHashTable *places;
  GHashTable *libs;     /* RsModule to RsLibIndex. */
  GHashTable *names;    /* A module's symbol, by its address in memory, to the plain name's RsStringIndex. */
  GHashTable *jit_maps; /* Those that own places. */
  RsLateNames *late_names;
  GArray *source_frames;
  GArray *frames;
  RsKernelSymbols *kernel;
  gsize most_awaited; /* Bytes of debug data. */
  GQueue stand_ins;   /* The places that are yet to be described in full. */
  RsDeferredInlines *deferred_inlines;
  /* Most of a sample's stack was seen just before, and then a frame costs one probe. */
  RecentStack recent[1 << RECENT_BITS];
};

static guint
place_hash (gconstpointer data)
{
  const Place *place = data;

  return rs_location_hash ((RsLocation){ (RsModule *) place->owner, place->address }) >> 32;
}

static gboolean
place_equal (gconstpointer a, gconstpointer b)
{
  const Place *first = a, *second = b;

  return first->owner == second->owner && first->address == second->address;
}

RsSymbolizer *
rs_symbolizer_new (RsBuilder *builder)
{
  RsSymbolizer *self = g_new0 (RsSymbolizer, 1);

  self->builder = builder;
  self->places = g_hash_table_new_full (place_hash, place_equal, g_free, NULL);
  self->libs = g_hash_table_new (NULL, NULL);
  self->names = g_hash_table_new (NULL, NULL);
  self->jit_maps = g_hash_table_new_full (NULL, NULL, (GDestroyNotify) rs_jit_map_unref, NULL);
  self->late_names = rs_late_names_new ();
  self->most_awaited = G_MAXSIZE;
  self->deferred_inlines = rs_deferred_inlines_new ();
  self->source_frames = g_array_new (FALSE, FALSE, sizeof (RsSourceFrame));
  self->frames = g_array_new (FALSE, FALSE, sizeof (RsFrame));
  return self;
}

void
rs_symbolizer_free (RsSymbolizer *self)
{
  g_hash_table_unref (self->places);
  g_hash_table_unref (self->libs);
  g_hash_table_unref (self->names);
  g_hash_table_unref (self->jit_maps);
  rs_late_names_free (self->late_names);
  g_queue_clear (&self->stand_ins);
  rs_deferred_inlines_free (self->deferred_inlines);
  g_array_unref (self->source_frames);
  g_array_unref (self->frames);
  g_clear_pointer (&self->kernel, rs_kernel_symbols_free);
  g_free (self);
}

RsLateNames *
rs_symbolizer_restart (RsSymbolizer *self, RsCopier *copier)
{
  RsLateNames *old = self->late_names;
  RsDeferredInlines *deferred_inlines = rs_deferred_inlines_copy (self->deferred_inlines, copier);

  g_assert (g_queue_is_empty (&self->stand_ins));
  rs_deferred_inlines_free (self->deferred_inlines);
  self->deferred_inlines = deferred_inlines;
  self->late_names = rs_late_names_copy (old, copier);
  g_hash_table_remove_all (self->places);
  g_hash_table_remove_all (self->libs);
  g_hash_table_remove_all (self->names);
  g_hash_table_remove_all (self->jit_maps);
  memset (self->recent, 0, sizeof self->recent);
  return old;
}

RsBuilder *
rs_symbolizer_get_builder (const RsSymbolizer *self)
{
  return self->builder;
}

static const Place *
find_place (const RsSymbolizer *self, gconstpointer owner, guint64 address)
{
  return g_hash_table_lookup (self->places, &(Place){ owner, address });
}

static Place *
add_place (RsSymbolizer *self, gconstpointer owner, guint64 address, guint n_frames)
{
  Place *place = g_malloc (sizeof (Place) + n_frames * sizeof (RsFrameIndex));

  *place = (Place){ owner, address, n_frames };
  g_hash_table_add (self->places, place);
  return place;
}

static RsStringIndex
intern (RsSymbolizer *self, const char *text)
{
  return rs_builder_intern_string (self->builder, text, -1);
}

/* ---- Modules ---- */

void
rs_symbolizer_set_lib (RsSymbolizer *self, RsModule *module, RsLibIndex lib)
{
  g_hash_table_insert (self->libs, module, GUINT_TO_POINTER (lib));
}

RsCategoryIndex
rs_symbolizer_get_native_category (RsSymbolizer *self)
{
  return rs_builder_intern_category (self->builder, "Native", RS_COLOR_YELLOW);
}

RsLibIndex
rs_symbolizer_intern_lib (RsSymbolizer *self, RsModule *module)
{
  g_autofree char *breakpad_id = NULL;
  gpointer known;
  RsLibIndex index;
  RsLib lib;

  if (g_hash_table_lookup_extended (self->libs, module, NULL, &known))
    return GPOINTER_TO_UINT (known);
  breakpad_id = rs_module_dup_breakpad_id (module);
  lib.name = lib.debug_name = intern (self, rs_module_get_name (module));
  lib.path = lib.debug_path = intern (self, rs_module_get_path (module));
  lib.breakpad_id = intern (self, breakpad_id);
  lib.code_id = intern (self, rs_module_get_build_id (module));
  lib.arch = intern (self, RS_ISA_NAME);
  index = rs_builder_intern_lib (self->builder, &lib);
  rs_symbolizer_set_lib (self, module, index);
  return index;
}

static RsStringIndex
intern_symbol (RsSymbolizer *self, const char *symbol)
{
  RsStringIndex name = GPOINTER_TO_UINT (g_hash_table_lookup (self->names, symbol));

  if (name == RS_EMPTY_STRING)
    {
      g_autofree char *plain = rs_demangle (symbol);

      name = intern (self, plain);
      g_hash_table_insert (self->names, (gpointer) symbol, GUINT_TO_POINTER (name));
    }
  return name;
}

static RsStringIndex
intern_file (RsSymbolizer *self, const RsSourceFrame *source)
{
  g_autofree char *path = rs_source_frame_dup_path (source);

  return intern (self, path);
}

/* For code without a symbol of known size. */
static gboolean
find_function_start (RsModule *module, guint64 address, guint64 *out_start)
{
  RsSymbol symbol;
  RsFde fde;

  if (rs_module_find_fde (module, address, &fde))
    {
      *out_start = fde.start;
      return TRUE;
    }
  /* An entry whose end is known is that of an earlier function. */
  return rs_code_map_suits (rs_module_get_elf (module))
         && rs_code_map_find_entry (rs_module_get_code_map (module), address, out_start)
         && !rs_module_find_fde (module, *out_start, &fde)
         && (!rs_module_find_symbol (module, *out_start, &symbol) || symbol.is_unsized);
}

/* Names the function that the machine code belongs to. The symbol table knows its public name; without one,
 * its start still tells it from its neighbours. */
static void
name_outer_function (RsSymbolizer *self, RsModule *module, guint64 address, RsFunc *func)
{
  RsSymbol symbol;
  RsFde fde;
  guint64 start;
  gboolean found = rs_module_find_symbol (module, address, &symbol);
  gboolean bounded = (!found || symbol.is_unsized) && find_function_start (module, address, &start);

  /* The entry of a signal trampoline begins a byte before its code, to cover the return address less one. */
  if (!found && bounded && address == start && rs_module_find_fde (module, address, &fde)
      && address + 1 < fde.end)
    found = rs_module_find_symbol (module, address + 1, &symbol);
  if (found && symbol.is_stub)
    {
      g_autofree char *target = rs_demangle (symbol.name);

      func->name = rs_builder_intern_printf (self->builder, "%s@plt", target);
    }
  else if (found && !(bounded && start > symbol.start))
    func->name = intern_symbol (self, symbol.name);
  else if (func->name == RS_EMPTY_STRING)
    {
      func->name = rs_builder_intern_printf (self->builder, "%s+0x%" G_GINT64_MODIFIER "x",
                                             rs_module_get_name (module), bounded ? start : address);
      func->flags = RS_FUNC_UNNAMED;
    }
}

static const GArray *
describe (RsSymbolizer *self, RsModule *module, RsDwarf *dwarf, guint64 address)
{
  RsLibIndex lib = rs_symbolizer_intern_lib (self, module);
  GArray *sources = g_array_set_size (self->source_frames, 0);
  gboolean is_interpreter = rs_module_is_interpreter_at (module, address);

  if (dwarf != NULL)
    rs_dwarf_describe (dwarf, address, sources);
  if (sources->len == 0)
    g_array_append_vals (sources, &(RsSourceFrame){ 0 }, 1);

  g_array_set_size (self->frames, 0);
  for (guint depth = 0; depth < sources->len; depth++)
    {
      const RsSourceFrame *source = &g_array_index (sources, RsSourceFrame, depth);
      RsFunc func = { .lib = lib, .file = intern_file (self, source), .line = source->first_line };
      RsFrame frame;

      if (source->symbol != NULL && source->symbol[0] != '\0')
        func.name = intern_symbol (self, source->symbol);
      if (depth == 0)
        name_outer_function (self, module, address, &func);
      else if (func.name == RS_EMPTY_STRING)
        continue;

      if (is_interpreter)
        func.flags |= RS_FUNC_INTERPRETER;
      frame = RS_FRAME_INIT (rs_builder_intern_func (self->builder, &func));
      frame.address = address - rs_module_get_elf (module)->base;
      frame.line = source->line;
      frame.column = source->column;
      frame.inline_depth = self->frames->len;
      g_array_append_val (self->frames, frame);
    }
  return self->frames;
}

const GArray *
rs_symbolizer_describe (RsSymbolizer *self, RsModule *module, guint64 address)
{
  return describe (self, module, rs_module_get_dwarf (module), address);
}

/* It takes over from any earlier entry for the place. */
static const Place *
describe_place (RsSymbolizer *self, RsLocation location)
{
  const GArray *frames = rs_symbolizer_describe (self, location.module, location.address);
  Place *place = add_place (self, location.module, location.address, frames->len);

  for (guint i = 0; i < frames->len; i++)
    {
      RsFrame frame = g_array_index (frames, RsFrame, i);

      frame.category = rs_symbolizer_get_native_category (self);
      place->frames[i] = rs_builder_intern_frame (self->builder, &frame);
    }
  return place;
}

/* Its frame has no category, so it equals none of a full description. */
static const Place *
add_stand_in (RsSymbolizer *self, RsLocation location)
{
  Place *place = add_place (self, location.module, location.address, 1);

  place->frames[0] = rs_builder_intern_frame (
      self->builder, &g_array_index (describe (self, location.module, NULL, location.address), RsFrame, 0));
  g_queue_push_tail (&self->stand_ins, place);
  return place;
}

static void
replace_first_stand_in (RsSymbolizer *self)
{
  const Place *place = g_queue_pop_head (&self->stand_ins);
  RsFrameIndex stand_in = place->frames[0];

  place = describe_place (self, (RsLocation){ (RsModule *) place->owner, place->address });
  rs_deferred_inlines_add (self->deferred_inlines, stand_in, place->frames, place->n_frames);
  if (g_queue_is_empty (&self->stand_ins))
    memset (self->recent, 0, sizeof self->recent);
}

void
rs_symbolizer_limit_waiting (RsSymbolizer *self, gsize most_awaited)
{
  self->most_awaited = most_awaited;
}

gboolean
rs_symbolizer_catch_up (RsSymbolizer *self)
{
  gint64 end_us = g_get_monotonic_time () + CATCH_UP_SLICE_US;
  const Place *place;

  while ((place = g_queue_peek_head (&self->stand_ins)) != NULL
         && rs_module_prepare_dwarf ((RsModule *) place->owner) && g_get_monotonic_time () < end_us)
    replace_first_stand_in (self);
  return place == NULL;
}

void
rs_symbolizer_settle (RsSymbolizer *self)
{
  while (!g_queue_is_empty (&self->stand_ins))
    replace_first_stand_in (self);
  rs_deferred_inlines_apply (self->deferred_inlines, self->builder);
}

static const Place *
add_native_place (RsSymbolizer *self, RsLocation location)
{
  if (rs_module_measure_dwarf (location.module) > self->most_awaited
      && !rs_module_prepare_dwarf (location.module))
    return add_stand_in (self, location);
  return describe_place (self, location);
}

static RsStackIndex
append_native (RsSymbolizer *self, RsStackIndex prefix, RsLocation location)
{
  guint64 hash =
      rs_location_hash ((RsLocation){ location.module, location.address + ((guint64) prefix << 28) });
  RecentStack *recent = &self->recent[hash >> (64 - RECENT_BITS)];
  const Place *place;

  if (G_LIKELY (recent->module == location.module && recent->address == location.address
                && recent->prefix == prefix))
    return recent->stack;

  *recent = (RecentStack){ location.module, location.address, prefix, prefix };
  place = find_place (self, location.module, location.address);
  if (place == NULL)
    place = add_native_place (self, location);
  for (guint i = 0; i < place->n_frames; i++)
    recent->stack = rs_builder_intern_stack (self->builder, recent->stack, place->frames[i]);
  return recent->stack;
}

/* ---- Generated code ---- */

static RsFrameIndex
intern_generated_frame (RsSymbolizer *self, RsJitMap *map, guint64 address, gint64 time_ns)
{
  const char *name = rs_jit_map_find (map, address, time_ns);
  gconstpointer owner = name != NULL ? (gconstpointer) name : map;
  const Place *known = find_place (self, owner, name != NULL ? 0 : address);
  Place *place;
  RsFrame frame;

  if (known != NULL)
    return known->frames[0];
  if (!g_hash_table_contains (self->jit_maps, map))
    g_hash_table_add (self->jit_maps, rs_jit_map_ref (map));

  place = add_place (self, owner, name != NULL ? 0 : address, 1);
  frame = RS_FRAME_INIT (
      rs_builder_intern_func (self->builder, &RS_FUNC_INIT (intern (self, name ?: "[unknown code]"))));
  frame.category = rs_builder_intern_category (self->builder, "JIT", RS_COLOR_GREEN);
  if (name != NULL)
    return place->frames[0] = rs_builder_intern_frame (self->builder, &frame);

  /* A row of its own, since its name may yet come. */
  frame.address = address;
  place->frames[0] = rs_builder_add_frame (self->builder, &frame);
  rs_late_names_add (self->late_names, place->frames[0], map, time_ns);
  return place->frames[0];
}

RsFrameIndex
rs_symbolizer_apply_late_names (RsSymbolizer *self)
{
  return rs_late_names_apply (self->late_names, self->builder);
}

RsStackIndex
rs_symbolizer_append (RsSymbolizer *self, RsStackIndex prefix, RsAddressSpace *space, gint64 time_ns,
                      RsLocation location)
{
  if (G_LIKELY (location.module != NULL))
    return append_native (self, prefix, location);
  return rs_builder_intern_stack (
      self->builder, prefix,
      intern_generated_frame (self, rs_address_space_get_jit_map (space), location.address, time_ns));
}

/* ---- The kernel ---- */

/* The frame has no address, which would give away where the kernel is loaded. */
static const Place *
describe_kernel_place (RsSymbolizer *self, guint64 address)
{
  const char *symbol = rs_kernel_symbols_find (self->kernel, address);
  RsStringIndex kernel = intern (self, "[kernel]");
  RsFunc func = RS_FUNC_INIT (symbol != NULL ? intern_symbol (self, symbol) : kernel);
  Place *place = add_place (self, self->kernel, address, 1);
  RsFrame frame;

  func.lib = rs_builder_intern_lib (self->builder, &(RsLib){ .name = kernel, .debug_name = kernel });
  frame = RS_FRAME_INIT (rs_builder_intern_func (self->builder, &func));
  frame.category = rs_builder_intern_category (self->builder, "Kernel", RS_COLOR_ORANGE);
  place->frames[0] = rs_builder_intern_frame (self->builder, &frame);
  return place;
}

RsStackIndex
rs_symbolizer_append_kernel (RsSymbolizer *self, RsStackIndex prefix, const guint64 *addresses,
                             guint n_addresses)
{
  if (self->kernel == NULL && n_addresses > 0)
    self->kernel = rs_kernel_symbols_new ("/proc/kallsyms");
  for (guint i = n_addresses; i-- > 0;)
    {
      guint64 address = addresses[i] - (i > 0);
      const Place *place = find_place (self, self->kernel, address);

      if (place == NULL)
        place = describe_kernel_place (self, address);
      prefix = rs_builder_intern_stack (self->builder, prefix, place->frames[0]);
    }
  return prefix;
}
