#include "code/rs-routine-reader.h"

#include "code/rs-target-names.h"
#include "symbols/rs-demangle.h"
#include "symbols/rs-dwarf.h"

struct RsRoutineReader
{
  RsModule *module;
  RsMachine machine;
  RsTargetNames *targets;
};

RsRoutineReader *
rs_routine_reader_new (RsModule *module)
{
  guint16 type = rs_module_get_elf (module)->machine;
  RsRoutineReader self = { module, type == EM_AARCH64 ? RS_MACHINE_ARM64 : RS_MACHINE_X86_64 };

  if (type != EM_AARCH64 && type != EM_X86_64)
    return NULL;
  self.targets = rs_target_names_new (module, self.machine);
  return g_memdup2 (&self, sizeof self);
}

void
rs_routine_reader_free (RsRoutineReader *self)
{
  rs_target_names_free (self->targets);
  g_free (self);
}

RsModule *
rs_routine_reader_get_module (const RsRoutineReader *self)
{
  return self->module;
}

/* A stripped file still has its unwind table. */
static gboolean
find_bounds (RsModule *module, guint64 address, RsCodeExtent *out_bounds)
{
  RsSymbol symbol;
  RsFde fde;
  gboolean is_named = rs_module_find_symbol (module, address, &symbol);

  /* The entry of a signal trampoline begins a byte before its code. */
  if ((!is_named || symbol.is_unsized) && rs_module_find_fde (module, address, &fde) && !fde.is_signal_frame)
    *out_bounds = (RsCodeExtent){ fde.start, fde.end };
  else if (is_named)
    *out_bounds = (RsCodeExtent){ symbol.start, symbol.end };
  else
    return FALSE;
  return TRUE;
}

/* A separate debug file may keep the segments of its program, with other bytes in their place. */
static gboolean
is_left_out (const RsElf *elf, guint64 address)
{
  for (gsize i = 0; i < elf->n_sections; i++)
    if (elf->sections[i].sh_type == SHT_NOBITS && elf->sections[i].sh_flags & SHF_EXECINSTR
        && address - elf->sections[i].sh_addr < elf->sections[i].sh_size)
      return TRUE;
  return FALSE;
}

static gboolean
is_other_part (RsModule *module, guint64 from, guint64 to)
{
  g_autofree char *own_name = NULL, *other_name = NULL;
  RsSymbol own, other;

  if (!rs_module_find_symbol (module, from, &own) || !rs_module_find_symbol (module, to, &other)
      || rs_symbol_is_cold (&own) == rs_symbol_is_cold (&other))
    return FALSE;
  own_name = rs_demangle (own.name);
  other_name = rs_demangle (other.name);
  return g_str_equal (own_name, other_name);
}

static void
name_target (RsRoutineReader *self, RsRoutine *routine, const RsOperation *operation)
{
  guint64 address = operation->target ?: operation->operand;
  g_autofree char *name = NULL;

  if (address == 0 || (rs_routine_holds (routine, address) && operation->flow != RS_FLOW_CALL)
      || g_hash_table_contains (routine->names, GSIZE_TO_POINTER (address)))
    return;
  name = (operation->target != 0 ? rs_target_names_dup_for_code
                                 : rs_target_names_dup_for_data) (self->targets, address);
  if (name != NULL)
    g_hash_table_insert (routine->names, GSIZE_TO_POINTER (address),
                         (gpointer) rs_routine_intern (routine, name));
  if (operation->target != 0 && operation->flow != RS_FLOW_CALL
      && is_other_part (self->module, routine->address, address))
    g_array_append_val (routine->other_parts, address);
}

/* Many scopes are calls of one function, whose strings in the debug data have one address. */
static void
add_scopes (RsRoutine *routine, const GArray *found)
{
  g_autoptr (GHashTable) names = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) files = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < found->len; i++)
    {
      const RsDwarfScope *source = &g_array_index (found, RsDwarfScope, i);
      RsInlineScope scope = { g_hash_table_lookup (names, source->function.symbol),
                              g_hash_table_lookup (files, source->function.file), source->parent,
                              source->call_line };
      g_autofree char *name = scope.name == NULL ? rs_demangle (source->function.symbol ?: "") : NULL;
      g_autofree char *file = scope.file == NULL ? rs_source_frame_dup_path (&source->function) : NULL;

      scope.name = scope.name ?: rs_routine_intern (routine, name);
      scope.file = scope.file ?: rs_routine_intern (routine, file);
      g_hash_table_insert (names, (gpointer) source->function.symbol, (gpointer) scope.name);
      g_hash_table_insert (files, (gpointer) source->function.file, (gpointer) scope.file);
      g_array_append_val (routine->scopes, scope);
    }
}

static void
add_places (RsRoutine *routine, RsDwarf *dwarf, const GArray *operations)
{
  g_autofree RsDwarfPlace *places = g_new (RsDwarfPlace, operations->len);
  g_autoptr (GArray) scopes = g_array_new (FALSE, FALSE, sizeof (RsDwarfScope));

  for (guint i = 0; i < operations->len; i++)
    places[i] = (RsDwarfPlace){ g_array_index (operations, RsOperation, i).address };
  rs_dwarf_describe_function (dwarf, places, operations->len, scopes);
  add_scopes (routine, scopes);
  for (guint i = 0; scopes->len > 0 && i < operations->len; i++)
    if (i == 0 || places[i].scope != places[i - 1].scope || places[i].line != places[i - 1].line)
      g_array_append_vals (
          routine->places,
          &(RsCodePlace){ places[i].address - routine->address, places[i].scope, places[i].line }, 1);
}

RsRoutine *
rs_routine_reader_read (RsRoutineReader *self, guint64 in_profile, const char *name, gsize max_bytes,
                        gboolean with_lines)
{
  const RsElf *elf = rs_module_get_elf (self->module);
  g_autoptr (RsRoutine) routine = NULL;
  g_autoptr (GArray) operations = NULL;
  RsCodeExtent bounds;
  RsSlice code;

  if (!find_bounds (self->module, in_profile + elf->base, &bounds) || bounds.end - bounds.start > max_bytes
      || is_left_out (elf, bounds.start))
    return NULL;
  code = rs_slice_cut (rs_elf_get_loaded (elf, bounds.start), 0, bounds.end - bounds.start);
  routine = rs_routine_new ();
  routine->machine = self->machine;
  routine->address = bounds.start;
  routine->base = elf->base;
  routine->code = g_bytes_new (code.data, code.size);
  if (!rs_routine_holds (routine, in_profile + elf->base))
    return NULL;

  operations = rs_routine_split (routine);
  for (guint i = 0; i < operations->len; i++)
    name_target (self, routine, &g_array_index (operations, RsOperation, i));
  if (with_lines && rs_module_get_dwarf (self->module) != NULL)
    add_places (routine, rs_module_get_dwarf (self->module), operations);
  if (routine->scopes->len == 0)
    g_array_append_vals (routine->scopes,
                         &(RsInlineScope){ .file = rs_routine_intern (routine, ""), .parent = RS_NONE }, 1);
  g_array_index (routine->scopes, RsInlineScope, 0).name = rs_routine_intern (routine, name);
  return rs_elf_is_intact (elf) ? g_steal_pointer (&routine) : NULL;
}
