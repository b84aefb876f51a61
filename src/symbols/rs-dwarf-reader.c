#include "symbols/rs-dwarf-reader.h"

#include <dwarf.h>

#include "symbols/rs-die.h"
#include "symbols/rs-dwarf-scopes.h"
#include "symbols/rs-file-map.h"

#define MAX_NESTING 256

/* Where a unit has been searched for definitions. Most of its entries are declarations within namespaces and
 * types. GCC defines nearly all at the top, and clang in namespaces, so those are entered only after a miss.
 */
typedef enum
{
  REACH_NONE,
  REACH_TOP,
  REACH_NAMESPACES,
  REACH_ALL,
} Reach;

typedef struct
{
  Dwarf_Die skeleton; /* Has the line table. */
  Dwarf_Die root;     /* The same, unless the rest is in a .dwo file or a package. */
  RsPackagedUnit *packaged;
  RsCodeExtents functions; /* Values are offsets of DIEs. */
  Reach reach;
  gboolean is_cpp;
  GBytes *split_file; /* Keeps a .dwo file that libdw has mapped from raising SIGBUS. */
} Unit;

struct RsDwarfReader
{
  Dwarf *handle;
  Dwarf *shared;
  const RsDwarfPackage *package;
  GHashTable *units; /* By offset. */
  RsDwarfScopes *scopes;
};

static void
unit_free (gpointer data)
{
  Unit *unit = data;

  rs_extents_clear (&unit->functions);
  g_bytes_unref (unit->split_file);
  g_clear_pointer (&unit->packaged, rs_packaged_unit_free);
  g_free (unit);
}

RsDwarfReader *
rs_dwarf_reader_new (const RsElf *elf, const RsElf *shared, const RsDwarfPackage *package)
{
  RsDwarfReader self = { dwarf_begin_elf (elf->handle, DWARF_C_READ, NULL), .package = package };

  if (self.handle == NULL)
    return NULL;
  self.shared = shared != NULL ? dwarf_begin_elf (shared->handle, DWARF_C_READ, NULL) : NULL;
  if (self.shared != NULL)
    dwarf_setalt (self.handle, self.shared);
  self.units = g_hash_table_new_full (NULL, NULL, NULL, unit_free);
  self.scopes = rs_dwarf_scopes_new ();
  return g_memdup2 (&self, sizeof self);
}

void
rs_dwarf_reader_free (RsDwarfReader *self)
{
  rs_dwarf_scopes_free (self->scopes);
  g_hash_table_unref (self->units);
  dwarf_end (self->handle);
  dwarf_end (self->shared);
  g_free (self);
}

/* @packaged is the unit of @die if that is in a package, else NULL. */
static ptrdiff_t
next_range (const RsPackagedUnit *packaged, Dwarf_Die *die, ptrdiff_t offset, Dwarf_Addr *base,
            Dwarf_Addr *out_start, Dwarf_Addr *out_end)
{
  return packaged != NULL ? rs_packaged_unit_next_range (packaged, die, offset, base, out_start, out_end)
                          : dwarf_ranges (die, offset, base, out_start, out_end);
}

static gboolean
has_address (const Unit *unit, Dwarf_Die *die, guint64 address)
{
  Dwarf_Addr base, start, end;

  for (ptrdiff_t next = 0; (next = next_range (unit->packaged, die, next, &base, &start, &end)) > 0;)
    if (start <= address && address < end)
      return TRUE;
  return FALSE;
}

static void
add_ranges (RsCodeExtents *extents, const RsPackagedUnit *packaged, Dwarf_Die *die)
{
  Dwarf_Addr base, start, end;

  /* Code that the linker discarded starts at 0 or 1. */
  for (ptrdiff_t next = 0; (next = next_range (packaged, die, next, &base, &start, &end)) > 0;)
    if (start > 1 && start < end)
      rs_extents_add (extents, start, end, dwarf_dieoffset (die));
}

static void
index_functions (Unit *unit, Dwarf_Die *parent, guint nesting)
{
  Dwarf_Die die;

  if (nesting == MAX_NESTING || dwarf_child (parent, &die) != 0)
    return;
  do
    {
      int tag = dwarf_tag (&die);
      Reach needed = tag == DW_TAG_namespace || tag == DW_TAG_module ? REACH_NAMESPACES : REACH_ALL;

      if (tag == DW_TAG_subprogram)
        add_ranges (&unit->functions, unit->packaged, &die);
      if (unit->reach >= needed && tag != DW_TAG_inlined_subroutine)
        index_functions (unit, &die, nesting + 1);
    }
  while (dwarf_siblingof (&die, &die) == 0);
}

/* Clang writes no .debug_aranges, so that is not used. */
RsCodeExtents
rs_dwarf_reader_list_units (RsDwarfReader *self)
{
  RsCodeExtents ranges = { 0 };
  Dwarf_CU *unit = NULL;
  Dwarf_Die die;

  while (dwarf_get_units (self->handle, unit, &unit, NULL, NULL, &die, NULL) == 0)
    if (die.addr != NULL)
      add_ranges (&ranges, NULL, &die);
  rs_extents_sort (&ranges);
  /* Each unit with a copy of an inline function claims the one that the linker kept, which is the first. */
  rs_extents_drop_repeats (&ranges);
  return ranges;
}

static gboolean
is_cpp (int language)
{
  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11
         || language == DW_LANG_C_plus_plus_14;
}

static Unit *
open_unit (RsDwarfReader *self, const Dwarf_Die *die)
{
  Unit *unit = g_new0 (Unit, 1);
  Dwarf_Die split = { 0 };
  guint8 type = 0;

  unit->skeleton = unit->root = *die;
  if (self->package != NULL)
    unit->packaged = rs_dwarf_package_open_unit (self->package, &unit->skeleton, &unit->root);
  if (unit->packaged == NULL)
    dwarf_cu_info (die->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
  if (type == DW_UT_skeleton && split.addr != NULL)
    {
      gsize size = 0;
      char *start = elf_rawfile (dwarf_getelf (dwarf_cu_getdwarf (split.cu)), &size);

      unit->root = split;
      unit->split_file = rs_guard_mapping (start, size);
    }
  unit->is_cpp = is_cpp (dwarf_srclang (&unit->root));
  return unit;
}

static Unit *
find_unit (RsDwarfReader *self, Dwarf_Off offset)
{
  Unit *unit = g_hash_table_lookup (self->units, GSIZE_TO_POINTER (offset));
  Dwarf_Die die;

  if (unit == NULL && dwarf_offdie (self->handle, offset, &die) != NULL)
    g_hash_table_insert (self->units, GSIZE_TO_POINTER (offset), unit = open_unit (self, &die));
  return unit;
}

static gboolean
find_function (Unit *unit, guint64 address, Dwarf_Die *out_function)
{
  const RsCodeExtent *found;

  while ((found = rs_extents_find (&unit->functions, address)) == NULL && unit->reach < REACH_ALL)
    {
      unit->reach++;
      rs_extents_clear (&unit->functions);
      index_functions (unit, &unit->root, 0);
      rs_extents_sort (&unit->functions);
    }
  return found != NULL
         && dwarf_offdie (dwarf_cu_getdwarf (unit->root.cu), found->value, out_function) != NULL;
}

gboolean
rs_dwarf_reader_find_function (RsDwarfReader *self, Dwarf_Off unit_offset, guint64 address,
                               Dwarf_Die *out_function)
{
  Unit *unit = find_unit (self, unit_offset);

  return unit != NULL && find_function (unit, address, out_function);
}

static const char *
get_text (Dwarf_Die *die, guint name)
{
  Dwarf_Attribute attribute;

  return dwarf_formstring (dwarf_attr_integrate (die, name, &attribute));
}

/* The attribute may come from another unit, and then counts in that one's table of files. */
static const char *
get_file (const Unit *unit, Dwarf_Die *die, guint name, const char **out_directory)
{
  Dwarf_Attribute attribute;
  Dwarf_Files *files;
  Dwarf_Word index;
  Dwarf_Half version;
  Dwarf_Die owner;

  if (dwarf_formudata (dwarf_attr_integrate (die, name, &attribute), &index) != 0
      || dwarf_cu_die (attribute.cu == unit->root.cu ? unit->skeleton.cu : attribute.cu, &owner, &version,
                       NULL, NULL, NULL, NULL, NULL)
             == NULL
      || (index == 0 && version < 5) || dwarf_getsrcfiles (&owner, &files, NULL) != 0)
    return NULL;
  if (out_directory != NULL)
    *out_directory = get_text (&owner, DW_AT_comp_dir);
  return dwarf_filesrc (files, index, NULL, NULL);
}

/* With @scopes, a name that is not mangled is qualified. */
static RsSourceFrame
describe_function (const Unit *unit, Dwarf_Die *die, RsDwarfScopes *scopes)
{
  RsSourceFrame frame = { rs_dwarf_get_linkage_name (die),
                          .first_line = rs_die_get_number (die, DW_AT_decl_line) };

  frame.file = get_file (unit, die, DW_AT_decl_file, &frame.directory);
  if (frame.symbol == NULL && (frame.symbol = get_text (die, DW_AT_name)) != NULL && scopes != NULL)
    frame.symbol = rs_dwarf_scopes_qualify (scopes, die);
  return frame;
}

/* A frame's line counts in its function's file, so code that was #included into the body has none. */
static void
place_frame (RsSourceFrame *frame, const char *file, guint32 line, guint32 column)
{
  if (frame->file == NULL)
    frame->file = file;
  if (file == NULL || g_strcmp0 (basename (file), basename (frame->file)) != 0)
    return;
  frame->line = line;
  frame->column = column;
}

static void
place_frame_at_call (RsSourceFrame *frame, const Unit *unit, Dwarf_Die *call)
{
  place_frame (frame, get_file (unit, call, DW_AT_call_file, NULL), rs_die_get_number (call, DW_AT_call_line),
               rs_die_get_number (call, DW_AT_call_column));
}

static void
place_frame_at_address (RsSourceFrame *frame, Unit *unit, guint64 address)
{
  Dwarf_Line *row = dwarf_getsrc_die (&unit->skeleton, address);
  int line = 0, column = 0;

  if (frame->file == NULL)
    frame->directory = get_text (&unit->skeleton, DW_AT_comp_dir);
  if (row != NULL && dwarf_lineno (row, &line) == 0 && dwarf_linecol (row, &column) == 0)
    place_frame (frame, dwarf_linesrc (row, NULL, NULL), line, column);
}

static gboolean
is_block (int tag)
{
  return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

/* Moves @scope to its block or inlined call that holds @address. */
static gboolean
enter_scope (const Unit *unit, Dwarf_Die *scope, guint64 address)
{
  Dwarf_Die die;

  if (dwarf_child (scope, &die) != 0)
    return FALSE;
  do
    {
      int tag = dwarf_tag (&die);

      if ((tag == DW_TAG_inlined_subroutine || is_block (tag)) && has_address (unit, &die, address))
        {
          *scope = die;
          return TRUE;
        }
    }
  while (dwarf_siblingof (&die, &die) == 0);
  return FALSE;
}

void
rs_dwarf_reader_describe (RsDwarfReader *self, Dwarf_Off unit_offset, guint64 address, GArray *frames)
{
  Unit *unit = find_unit (self, unit_offset);
  RsSourceFrame frame = { 0 };
  Dwarf_Die scope;

  if (unit == NULL)
    return;
  if (find_function (unit, address, &scope))
    {
      /* The symbol table has the full name of this one. */
      frame = describe_function (unit, &scope, NULL);
      for (guint nesting = 0; nesting < MAX_NESTING && enter_scope (unit, &scope, address); nesting++)
        if (dwarf_tag (&scope) == DW_TAG_inlined_subroutine)
          {
            place_frame_at_call (&frame, unit, &scope);
            g_array_append_val (frames, frame);
            frame = describe_function (unit, &scope, unit->is_cpp ? self->scopes : NULL);
          }
    }
  place_frame_at_address (&frame, unit, address);
  g_array_append_val (frames, frame);
}

/* ---- A whole function ---- */

typedef struct
{
  Unit *unit;
  RsDwarfScopes *names;
  RsDwarfPlace *places;
  gsize n_places;
  GArray *scopes;
} FunctionWalk;

static gsize
find_first_place (const FunctionWalk *walk, guint64 address)
{
  gsize low = 0, high = walk->n_places;

  while (low < high)
    if (walk->places[(low + high) / 2].address < address)
      low = (low + high) / 2 + 1;
    else
      high = (low + high) / 2;
  return low;
}

/* Gives the next scope those places of @parent that lie in @call. Returns whether there are any. */
static gboolean
take_places (FunctionWalk *walk, Dwarf_Die *call, guint32 parent)
{
  gboolean has_any = FALSE;
  Dwarf_Addr base, start, end;

  for (ptrdiff_t next = 0; (next = next_range (walk->unit->packaged, call, next, &base, &start, &end)) > 0;)
    for (gsize i = find_first_place (walk, start); i < walk->n_places && walk->places[i].address < end; i++)
      if (walk->places[i].scope == parent)
        {
          walk->places[i].scope = walk->scopes->len;
          has_any = TRUE;
        }
  return has_any;
}

static void
add_inlined_calls (FunctionWalk *walk, Dwarf_Die *holder, guint32 parent, guint nesting)
{
  Dwarf_Die die;

  if (nesting == MAX_NESTING || dwarf_child (holder, &die) != 0)
    return;
  do
    {
      if (is_block (dwarf_tag (&die)))
        add_inlined_calls (walk, &die, parent, nesting + 1);
      else if (dwarf_tag (&die) == DW_TAG_inlined_subroutine && take_places (walk, &die, parent))
        {
          RsSourceFrame *caller = &g_array_index (walk->scopes, RsDwarfScope, parent).function;
          RsDwarfScope scope = { describe_function (walk->unit, &die, walk->names), parent };

          place_frame_at_call (caller, walk->unit, &die);
          scope.call_line = caller->line;
          caller->line = caller->column = 0;
          g_array_append_val (walk->scopes, scope);
          add_inlined_calls (walk, &die, walk->scopes->len - 1, nesting + 1);
        }
    }
  while (dwarf_siblingof (&die, &die) == 0);
}

void
rs_dwarf_reader_describe_function (RsDwarfReader *self, Dwarf_Off unit_offset, RsDwarfPlace *places,
                                   gsize n_places, GArray *scopes)
{
  Unit *unit = find_unit (self, unit_offset);
  Dwarf_Die function;

  if (unit == NULL)
    return;
  g_array_append_vals (scopes, &(RsDwarfScope){ .parent = G_MAXUINT32 }, 1);
  if (find_function (unit, places->address, &function))
    {
      FunctionWalk walk = { unit, unit->is_cpp ? self->scopes : NULL, places, n_places, scopes };

      g_array_index (scopes, RsDwarfScope, 0).function = describe_function (unit, &function, NULL);
      add_inlined_calls (&walk, &function, 0, 0);
    }
  for (gsize i = 0; i < n_places; i++)
    {
      RsSourceFrame *frame = &g_array_index (scopes, RsDwarfScope, places[i].scope).function;

      place_frame_at_address (frame, unit, places[i].address);
      places[i].line = frame->line;
      frame->line = frame->column = 0;
    }
}
