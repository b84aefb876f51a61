#include "symbols/rs-dwarf.h"

#include <dwarf.h>

#include "symbols/rs-extents.h"
#include "symbols/rs-file-map.h"

#define MAX_NESTING 256

typedef struct
{
  RsElf *unpacked;
  Dwarf *handle;
} DebugFile;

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
  Dwarf_Die skeleton;  /* Has the line table. */
  Dwarf_Die root;      /* The same, unless the rest is in a .dwo file. */
  RsExtents functions; /* Values are offsets of DIEs. */
  Reach reach;
  GBytes *split_file; /* Keeps a .dwo file that libdw has mapped from raising SIGBUS. */
} Unit;

struct RsDwarf
{
  DebugFile main;
  DebugFile shared;
  GHashTable *units; /* Dwarf_CU to Unit. */
  RsExtents
      unit_ranges; /* Values are offsets of DIEs. Clang writes no .debug_aranges, so that is not used. */
};

static gboolean
debug_file_open (DebugFile *file, const RsElf *elf)
{
  static const char *const needed[] = {
    ".debug_info",        ".debug_abbrev", ".debug_line",   ".debug_line_str", ".debug_str",
    ".debug_str_offsets", ".debug_addr",   ".debug_ranges", ".debug_rnglists", NULL
  };
  gboolean must_unpack = rs_elf_find_section (elf, ".debug_info") == NULL;

  for (gsize i = 0; i < elf->n_sections; i++)
    must_unpack |= (elf->sections[i].sh_flags & SHF_COMPRESSED) != 0;
  if (must_unpack)
    elf = file->unpacked = rs_elf_unpack (elf, needed);
  file->handle = elf != NULL ? dwarf_begin_elf (elf->handle, DWARF_C_READ, NULL) : NULL;
  return file->handle != NULL;
}

static void
debug_file_clear (DebugFile *file)
{
  dwarf_end (file->handle);
  g_clear_pointer (&file->unpacked, rs_elf_free);
}

static void
unit_free (gpointer data)
{
  Unit *unit = data;

  rs_extents_clear (&unit->functions);
  g_bytes_unref (unit->split_file);
  g_free (unit);
}

static void
add_ranges (RsExtents *extents, Dwarf_Die *die)
{
  Dwarf_Addr base, start, end;

  /* Code that the linker discarded starts at 0 or 1. */
  for (ptrdiff_t next = 0; (next = dwarf_ranges (die, next, &base, &start, &end)) > 0;)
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
        add_ranges (&unit->functions, &die);
      if (unit->reach >= needed && tag != DW_TAG_inlined_subroutine)
        index_functions (unit, &die, nesting + 1);
    }
  while (dwarf_siblingof (&die, &die) == 0);
}

static void
index_units (RsDwarf *self)
{
  Dwarf_CU *unit = NULL;
  Dwarf_Die die;

  while (dwarf_get_units (self->main.handle, unit, &unit, NULL, NULL, &die, NULL) == 0)
    if (die.addr != NULL)
      add_ranges (&self->unit_ranges, &die);
  rs_extents_sort (&self->unit_ranges);
  /* Each unit that has a copy of an inline function claims the one that the linker kept, which is the first.
   */
  rs_extents_drop_repeats (&self->unit_ranges);
}

void
rs_dwarf_free (RsDwarf *self)
{
  g_hash_table_unref (self->units);
  rs_extents_clear (&self->unit_ranges);
  debug_file_clear (&self->main);
  debug_file_clear (&self->shared);
  g_free (self);
}

RsDwarf *
rs_dwarf_new (const RsElf *elf, const RsElf *shared)
{
  RsDwarf *self = g_new0 (RsDwarf, 1);

  self->units = g_hash_table_new_full (NULL, NULL, NULL, unit_free);
  if (!debug_file_open (&self->main, elf))
    {
      rs_dwarf_free (self);
      return NULL;
    }
  if (shared != NULL && debug_file_open (&self->shared, shared))
    dwarf_setalt (self->main.handle, self->shared.handle);
  index_units (self);
  return self;
}

static Unit *
open_unit (const Dwarf_Die *die)
{
  Unit *unit = g_new0 (Unit, 1);
  Dwarf_Die split = { 0 };
  guint8 type = 0;

  unit->skeleton = unit->root = *die;
  dwarf_cu_info (die->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
  if (type == DW_UT_skeleton && split.addr != NULL)
    {
      gsize size = 0;
      char *start = elf_rawfile (dwarf_getelf (dwarf_cu_getdwarf (split.cu)), &size);

      unit->root = split;
      unit->split_file = rs_guard_mapping (start, size);
    }
  return unit;
}

static Unit *
find_unit (RsDwarf *self, guint64 address)
{
  const RsExtent *range = rs_extents_find (&self->unit_ranges, address);
  Dwarf_Die die;
  Unit *unit;

  if (range == NULL || dwarf_offdie (self->main.handle, range->value, &die) == NULL)
    return NULL;
  unit = g_hash_table_lookup (self->units, die.cu);
  if (unit == NULL)
    g_hash_table_insert (self->units, die.cu, unit = open_unit (&die));
  return unit;
}

static gboolean
find_function (Unit *unit, guint64 address, Dwarf_Die *out_function)
{
  const RsExtent *found;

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
rs_dwarf_find_function (RsDwarf *self, guint64 address, Dwarf_Die *out_function)
{
  Unit *unit = find_unit (self, address);

  return unit != NULL && find_function (unit, address, out_function);
}

static const char *
get_text (Dwarf_Die *die, guint name)
{
  Dwarf_Attribute attribute;

  return dwarf_formstring (dwarf_attr_integrate (die, name, &attribute));
}

static guint32
get_number (Dwarf_Die *die, guint name)
{
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;

  dwarf_formudata (dwarf_attr_integrate (die, name, &attribute), &value);
  return value;
}

/* The attribute may come from another unit, and then counts in that one's table of files. */
static const char *
get_file (Dwarf_Die *die, guint name, const char **out_directory)
{
  Dwarf_Attribute attribute;
  Dwarf_Files *files;
  Dwarf_Word index;
  Dwarf_Half version;
  Dwarf_Die unit;

  if (dwarf_formudata (dwarf_attr_integrate (die, name, &attribute), &index) != 0
      || dwarf_cu_die (attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) == NULL
      || (index == 0 && version < 5) || dwarf_getsrcfiles (&unit, &files, NULL) != 0)
    return NULL;
  if (out_directory != NULL)
    *out_directory = get_text (&unit, DW_AT_comp_dir);
  return dwarf_filesrc (files, index, NULL, NULL);
}

static RsSourceFrame
describe_function (Dwarf_Die *die)
{
  static const guint names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
  RsSourceFrame frame = { .first_line = get_number (die, DW_AT_decl_line) };

  frame.file = get_file (die, DW_AT_decl_file, &frame.directory);
  for (gsize i = 0; i < G_N_ELEMENTS (names) && frame.symbol == NULL; i++)
    frame.symbol = get_text (die, names[i]);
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

/* Moves @scope to its block or inlined call that holds @address. */
static gboolean
enter_scope (Dwarf_Die *scope, guint64 address)
{
  Dwarf_Die die;

  if (dwarf_child (scope, &die) != 0)
    return FALSE;
  do
    {
      int tag = dwarf_tag (&die);

      if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block || tag == DW_TAG_try_block
           || tag == DW_TAG_catch_block)
          && dwarf_haspc (&die, address) == 1)
        {
          *scope = die;
          return TRUE;
        }
    }
  while (dwarf_siblingof (&die, &die) == 0);
  return FALSE;
}

void
rs_dwarf_describe (RsDwarf *self, guint64 address, GArray *frames)
{
  Unit *unit = find_unit (self, address);
  RsSourceFrame frame = { 0 };
  int line = 0, column = 0;
  Dwarf_Line *row;
  Dwarf_Die scope;

  if (unit == NULL)
    return;
  if (find_function (unit, address, &scope))
    {
      frame = describe_function (&scope);
      for (guint nesting = 0; nesting < MAX_NESTING && enter_scope (&scope, address); nesting++)
        if (dwarf_tag (&scope) == DW_TAG_inlined_subroutine)
          {
            place_frame (&frame, get_file (&scope, DW_AT_call_file, NULL),
                         get_number (&scope, DW_AT_call_line), get_number (&scope, DW_AT_call_column));
            g_array_append_val (frames, frame);
            frame = describe_function (&scope);
          }
    }
  if (frame.file == NULL)
    frame.directory = get_text (&unit->skeleton, DW_AT_comp_dir);
  row = dwarf_getsrc_die (&unit->skeleton, address);
  if (row != NULL && dwarf_lineno (row, &line) == 0 && dwarf_linecol (row, &column) == 0)
    place_frame (&frame, dwarf_linesrc (row, NULL, NULL), line, column);
  g_array_append_val (frames, frame);
}
