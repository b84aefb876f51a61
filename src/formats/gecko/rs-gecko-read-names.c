/* A Gecko profile's strings, libraries, functions, frames and stacks. Which columns are there decides, not
 * the version. */
#include <glib/gi18n-lib.h>

#include "formats/gecko/rs-gecko-reader.h"
#include "model/stacks/rs-source-file.h"

/* Processed versions. */
#define FIRST_WITH_PLAIN_NAMES 4
#define FIRST_WITH_LOWERED_RETURNS 38
#define FIRST_WITHOUT_TIERS 53

enum
{
  STACK_FRAME,
  STACK_PREFIX,
  STACK_PREFIX_OFFSET,
  STACK_CATEGORY,
  STACK_SUBCATEGORY
};

static const RsCellColumn stack_columns[] = {
  { "frame" }, { "prefix" }, { "prefixOffset" }, { "category" }, { "subcategory" }, { NULL },
};

enum
{
  FRAME_LOCATION,
  FRAME_RELEVANT,
  FRAME_FUNC,
  FRAME_ADDRESS,
  FRAME_LIB,
  FRAME_LINE,
  FRAME_COLUMN,
  FRAME_CATEGORY,
  FRAME_SUBCATEGORY,
  FRAME_TIER,
  FRAME_CONTEXT,
  FRAME_INLINE_DEPTH,
  FRAME_FLAGS,
};

static const RsCellColumn frame_columns[] = {
  { "location" },      { "relevantForJS" }, { "func" },     { "address" },     { "lib" },
  { "line" },          { "column" },        { "category" }, { "subcategory" }, { "implementation" },
  { "innerWindowID" }, { "inlineDepth" },   { "flags" },    { NULL },
};

enum
{
  FUNC_NAME,
  FUNC_IS_JS,
  FUNC_RELEVANT,
  FUNC_RESOURCE,
  FUNC_FILE,
  FUNC_SOURCE,
  FUNC_LINE,
  FUNC_COLUMN,
  FUNC_FLAGS,
  FUNC_OWN_LIB,
  FUNC_OWN_FLAGS,
};

static const RsCellColumn func_columns[] = {
  { "name" },       { "isJS" },         { "relevantForJS" }, { "resource" }, { "fileName" }, { "source" },
  { "lineNumber" }, { "columnNumber" }, { "flags" },         { "lib" },      { "ringside" }, { NULL },
};

static const RsCellColumn resource_columns[] = { { "lib" }, { NULL } };

enum
{
  SOURCE_NAME,
  SOURCE_CONTENT
};

static const RsCellColumn source_columns[] = { { "filename" }, { "content", RS_CELL_TEXT }, { NULL } };

/* Where a table has flags, an absent value is stored as 0 and only its flag tells. */
enum
{
  FRAME_INLINED = 1,
  FRAME_HAS_ADDRESS = 2,
  FRAME_HAS_CATEGORY = 4,
  FRAME_HAS_LINE = 16,
  FRAME_HAS_COLUMN = 32
};
enum
{
  FUNC_JS = 1,
  FUNC_FOR_JS = 2,
  FUNC_HAS_RESOURCE = 4,
  FUNC_HAS_SOURCE = 8,
  FUNC_HAS_LINE = 16,
  FUNC_HAS_COLUMN = 32
};

void
rs_gecko_names_init (RsGeckoNames *names)
{
  *names = (RsGeckoNames){
    .strings = g_array_new (FALSE, FALSE, sizeof (RsStringIndex)),
    .libs = g_array_new (FALSE, FALSE, sizeof (RsGeckoLib)),
    .path = g_array_new (FALSE, FALSE, sizeof (guint32)),
    .tag_of_func = g_hash_table_new (NULL, NULL),
    .twins = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    .lib_of_name = g_hash_table_new (NULL, NULL),
  };
}

static void
visit_tables (RsGeckoNames *names, void (*visit) (RsCellTable *table))
{
  visit (&names->stacks);
  visit (&names->frames);
  visit (&names->funcs);
  visit (&names->resources);
}

void
rs_gecko_names_clear (RsGeckoNames *names)
{
  g_array_unref (names->strings);
  g_array_unref (names->libs);
  g_array_unref (names->path);
  g_hash_table_unref (names->tag_of_func);
  g_hash_table_unref (names->twins);
  g_hash_table_unref (names->lib_of_name);
  visit_tables (names, rs_cell_table_clear);
  rs_cell_table_clear (&names->sources);
  g_free (names->func_map);
}

static void
read_strings (RsGeckoReader *self)
{
  g_array_set_size (self->names.strings, 0);
  rs_json_enter_array (self->json);
  while (rs_json_next_element (self->json))
    {
      RsStringIndex string = rs_gecko_read_text (self);

      g_array_append_val (self->names.strings, string);
    }
}

gboolean
rs_gecko_read_names_member (RsGeckoReader *self, RsText key)
{
  RsGeckoNames *names = &self->names;

  if (!names->shares_strings && rs_text_is (key, self->processed ? "stringArray" : "stringTable"))
    {
      read_strings (self);
      return TRUE;
    }
  if (names->shares_tables)
    return FALSE;
  if (rs_text_is (key, "stackTable"))
    rs_gecko_read_table (self, &names->stacks, stack_columns);
  else if (rs_text_is (key, "frameTable"))
    rs_gecko_read_table (self, &names->frames, frame_columns);
  else if (self->processed && rs_text_is (key, "funcTable"))
    rs_gecko_read_table (self, &names->funcs, func_columns);
  else if (self->processed && rs_text_is (key, "resourceTable"))
    rs_gecko_read_table (self, &names->resources, resource_columns);
  else if (self->processed && rs_text_is (key, "libs"))
    rs_gecko_read_libs (self);
  else
    return FALSE;
  return TRUE;
}

void
rs_gecko_read_own_funcs (RsGeckoReader *self)
{
  rs_cell_table_read_columns (&self->names.funcs, func_columns, &self->source);
}

/* The caller of a row of the file's stacks, or -1. */
static gint64
get_prefix (const RsGeckoReader *self, guint32 row)
{
  const RsCellTable *stacks = &self->names.stacks;
  gint64 offset = rs_cell_get (stacks, STACK_PREFIX_OFFSET, row, 0);

  if (offset != 0)
    return offset > 0 && offset <= row ? row - offset : row;
  return MAX (rs_cell_get (stacks, STACK_PREFIX, row, -1), -1);
}

static void
prepare_tables (RsGeckoReader *self)
{
  RsGeckoNames *names = &self->names;
  gsize n_frames = names->frames.length, n_stacks = names->stacks.length;
  gsize n_cells = names->funcs.length + 2 * n_frames + 2 * n_stacks + 1;

  for (guint32 row = 0; row < n_stacks; row++)
    {
      if (get_prefix (self, row) >= row)
        rs_gecko_fail (self, names->stacks.place, _ ("Stack %u names a caller that does not come before it"),
                       row);
      rs_gecko_check_index (self, &names->stacks, "frame", rs_cell_get (&names->stacks, STACK_FRAME, row, -1),
                            n_frames);
    }
  if (rs_json_failed (self->json))
    names->stacks.length = 0;

  g_free (names->func_map);
  names->func_map = memset (g_new (guint32, n_cells), 0xff, n_cells * sizeof (guint32));
  names->frame_map[0] = names->func_map + names->funcs.length;
  names->frame_map[1] = names->frame_map[0] + n_frames;
  names->stack_map[0] = names->frame_map[1] + n_frames;
  names->stack_map[1] = names->stack_map[0] + n_stacks;
  if (names->funcs.place != NULL)
    {
      g_hash_table_remove_all (names->tag_of_func);
      g_hash_table_remove_all (names->twins);
    }
}

static void
keep_source_texts (RsGeckoReader *self)
{
  const RsCellTable *sources = &self->names.sources;

  for (guint32 row = 0; row < sources->length && !rs_json_failed (self->json); row++)
    {
      RsStringIndex content = rs_cell_get (sources, SOURCE_CONTENT, row, RS_EMPTY_STRING), name;
      g_autofree char *key = NULL;
      RsJsonWriter out;

      if (content == RS_EMPTY_STRING)
        continue;
      name = rs_gecko_get_string (self, sources, rs_cell_get (sources, SOURCE_NAME, row, -1));
      key = g_strconcat (RS_SOURCE_PROPERTY_PREFIX, rs_profile_get_string (self->profile, name), NULL);
      rs_import_begin_property (&out);
      rs_json_write_interned (&out, self->profile, content);
      rs_import_end_property (self->builder, key, &out);
    }
}

void
rs_gecko_read_shared (RsGeckoReader *self)
{
  RsGeckoNames *names = &self->names;
  RsText key;

  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    if (rs_text_is (key, "sources"))
      rs_gecko_read_table (self, &names->sources, source_columns);
    else if (!rs_gecko_read_names_member (self, key))
      rs_json_skip (self->json);
  keep_source_texts (self);
  names->shares_strings = names->strings->len > 0;
  names->shares_tables = names->stacks.place != NULL;
  prepare_tables (self);
}

void
rs_gecko_names_begin_thread (RsGeckoReader *self)
{
  if (!self->names.shares_strings)
    g_array_set_size (self->names.strings, 0);
  if (!self->names.shares_tables)
    visit_tables (&self->names, rs_cell_table_reset);
}

void
rs_gecko_names_prepare_thread (RsGeckoReader *self)
{
  if (!self->names.shares_tables)
    prepare_tables (self);
}

/* Equal functions of different threads or processes are merged. Within one thread, a different @tag keeps
 * them apart. */
static RsFuncIndex
intern_tagged_func (RsGeckoReader *self, const RsFunc *func, guint32 tag)
{
  RsGeckoNames *names = &self->names;
  RsFuncIndex index = rs_builder_intern_func (self->builder, func);
  gpointer found = g_hash_table_lookup (names->tag_of_func, GUINT_TO_POINTER (index));
  g_autofree char *key = NULL;

  if (found == NULL)
    g_hash_table_insert (names->tag_of_func, GUINT_TO_POINTER (index), GUINT_TO_POINTER (tag + 1));
  if (found == NULL || found == GUINT_TO_POINTER (tag + 1))
    return index;
  key = g_strdup_printf ("%u %u", index, tag);
  if (g_hash_table_lookup_extended (names->twins, key, NULL, &found))
    return GPOINTER_TO_UINT (found);
  index = rs_builder_add_func (self->builder, func);
  g_hash_table_insert (names->twins, g_steal_pointer (&key), GUINT_TO_POINTER (index));
  return index;
}

typedef struct
{
  const RsCellTable *table;
  guint32 row;
  gint64 flags; /* Every flag is set if the table has no column of flags. */
} Row;

static gint64
get_flagged (Row row, guint column, gint64 flag)
{
  return row.flags & flag ? rs_cell_get (row.table, column, row.row, -1) : -1;
}

static guint32
get_position (Row row, guint column, gint64 flag)
{
  gint64 position = get_flagged (row, column, flag);

  return position > 0 && position <= G_MAXUINT32 ? position : 0;
}

static RsLibIndex
get_lib (RsGeckoReader *self, const RsCellTable *table, gint64 index)
{
  const GArray *libs = self->names.libs;

  if (index < 0 || !rs_gecko_check_index (self, table, "lib", index, libs->len))
    return RS_NONE;
  return g_array_index (libs, RsGeckoLib, index).lib;
}

static RsLibIndex
get_func_lib (RsGeckoReader *self, Row row)
{
  const RsCellTable *resources = &self->names.resources;
  gint64 resource = get_flagged (row, FUNC_RESOURCE, FUNC_HAS_RESOURCE);

  /* From the version that moved a resource's library to the frames, there is nothing to look up. */
  if (resource < 0 || !rs_cell_table_has (resources, 0) || resource > RS_MAX_ROWS)
    return get_lib (self, row.table, self->own ? rs_cell_get (row.table, FUNC_OWN_LIB, row.row, -1) : -1);
  return get_lib (self, resources, rs_cell_get (resources, 0, resource, -1));
}

static RsStringIndex
get_func_file (RsGeckoReader *self, Row row)
{
  const RsCellTable *sources = &self->names.sources;
  gint64 source = get_flagged (row, FUNC_SOURCE, FUNC_HAS_SOURCE);
  gint64 file = rs_cell_get (row.table, FUNC_FILE, row.row, -1);

  if (source >= 0 && rs_gecko_check_index (self, row.table, "source", source, sources->length))
    file = rs_cell_get (sources, SOURCE_NAME, source, -1);
  return file >= 0 ? rs_gecko_get_string (self, row.table, file) : RS_EMPTY_STRING;
}

static guint8
get_func_flags (RsGeckoReader *self, Row row, const RsFunc *func)
{
  gint64 stated = rs_cell_get (row.table, FUNC_FLAGS, row.row, 0);
  guint8 flags = 0;

  if (self->own)
    return rs_cell_get (row.table, FUNC_OWN_FLAGS, row.row, 0);
  if (stated & FUNC_JS || rs_cell_get (row.table, FUNC_IS_JS, row.row, FALSE))
    flags = RS_FUNC_JS;
  else if (g_str_has_prefix (rs_profile_get_string (self->profile, func->name), "0x"))
    flags = RS_FUNC_UNNAMED;
  else if (func->lib == RS_NONE && func->file == RS_EMPTY_STRING)
    flags = RS_FUNC_LABEL;
  if (stated & FUNC_FOR_JS || rs_cell_get (row.table, FUNC_RELEVANT, row.row, FALSE))
    flags |= RS_FUNC_RELEVANT_FOR_JS;
  return flags;
}

static RsFuncIndex
add_func (RsGeckoReader *self, guint32 index, RsLibIndex frame_lib)
{
  const RsCellTable *table = &self->names.funcs;
  Row row = { table, index, rs_cell_get (table, FUNC_FLAGS, index, -1) };
  RsFunc func = {
    .name = rs_gecko_get_string (self, table, rs_cell_get (table, FUNC_NAME, index, -1)),
    .lib = frame_lib != RS_NONE ? frame_lib : get_func_lib (self, row),
    .file = get_func_file (self, row),
    .line = get_position (row, FUNC_LINE, FUNC_HAS_LINE),
    .column = get_position (row, FUNC_COLUMN, FUNC_HAS_COLUMN),
  };

  func.flags = get_func_flags (self, row, &func);
  if (self->processed && self->version < FIRST_WITH_PLAIN_NAMES && func.flags & RS_FUNC_JS)
    func = rs_gecko_parse_location (self, func.name).func;
  return intern_tagged_func (self, &func, index);
}

static RsFrame
begin_processed_frame (RsGeckoReader *self, Row row)
{
  RsGeckoNames *names = &self->names;
  RsLibIndex lib = get_lib (self, row.table, get_flagged (row, FRAME_LIB, FRAME_HAS_ADDRESS));
  gint64 func = rs_cell_get (row.table, FRAME_FUNC, row.row, -1);
  RsFrame frame;

  if (!rs_gecko_check_index (self, row.table, "func", func, names->funcs.length))
    return RS_FRAME_INIT (rs_builder_intern_func (self->builder, &RS_FUNC_INIT (RS_EMPTY_STRING)));
  if (names->func_map[func] == RS_NONE)
    names->func_map[func] = add_func (self, func, lib);
  frame = RS_FRAME_INIT (names->func_map[func]);
  if (lib == RS_NONE || lib == self->profile->funcs.lib[frame.func])
    frame.address = get_flagged (row, FRAME_ADDRESS, FRAME_HAS_ADDRESS);
  frame.inline_depth =
      row.flags != -1 ? row.flags & FRAME_INLINED : rs_cell_get (row.table, FRAME_INLINE_DEPTH, row.row, 0);
  return frame;
}

static RsFrame
begin_raw_frame (RsGeckoReader *self, Row row)
{
  RsStringIndex text =
      rs_gecko_get_string (self, row.table, rs_cell_get (row.table, FRAME_LOCATION, row.row, -1));
  RsGeckoLocation location = rs_gecko_parse_location (self, text);
  RsFrame frame;

  if (location.func.flags == RS_FUNC_LABEL && rs_cell_get (row.table, FRAME_RELEVANT, row.row, FALSE))
    location.func.flags |= RS_FUNC_RELEVANT_FOR_JS;
  frame = RS_FRAME_INIT (location.func.flags & RS_FUNC_JS
                             ? intern_tagged_func (self, &location.func, location.source)
                             : rs_builder_intern_func (self->builder, &location.func));
  frame.address = location.address;
  return frame;
}

static RsFrameIndex
add_frame (RsGeckoReader *self, guint32 index, guint32 stack, gboolean is_leaf)
{
  const RsCellTable *table = &self->names.frames, *stacks = &self->names.stacks;
  Row row = { table, index, self->processed ? rs_cell_get (table, FRAME_FLAGS, index, -1) : -1 };
  RsFrame frame =
      self->processed || self->own ? begin_processed_frame (self, row) : begin_raw_frame (self, row);
  gint64 category = get_flagged (row, FRAME_CATEGORY, FRAME_HAS_CATEGORY);
  gint64 subcategory = rs_cell_get (table, FRAME_SUBCATEGORY, index, -1);
  gint64 tier = rs_cell_get (table, FRAME_TIER, index, -1);

  /* Some writers gave categories to the stacks alone. */
  if (!rs_cell_table_has (table, FRAME_CATEGORY))
    {
      category = rs_cell_get (stacks, STACK_CATEGORY, stack, -1);
      subcategory = rs_cell_get (stacks, STACK_SUBCATEGORY, stack, -1);
    }
  frame.category = rs_gecko_get_category (self, table, category);
  frame.subcategory = rs_gecko_get_subcategory (self, category, subcategory);
  frame.line = get_position (row, FRAME_LINE, FRAME_HAS_LINE);
  frame.column = get_position (row, FRAME_COLUMN, FRAME_HAS_COLUMN);
  frame.context_id = rs_cell_get (table, FRAME_CONTEXT, index, 0);
  if (tier >= 0 && (self->own || !self->processed || self->version < FIRST_WITHOUT_TIERS))
    frame.tier = rs_gecko_get_string (self, table, tier);
  if (!is_leaf && frame.address != RS_NO_ADDRESS && frame.address > 0 && !self->own
      && (!self->processed || self->version < FIRST_WITH_LOWERED_RETURNS))
    frame.address--;
  return rs_builder_intern_frame (self->builder, &frame);
}

static RsStackIndex
add_stack (RsGeckoReader *self, guint32 row, RsStackIndex prefix, gboolean is_leaf)
{
  RsGeckoNames *names = &self->names;
  guint32 index = rs_cell_get (&names->stacks, STACK_FRAME, row, 0);
  RsFrameIndex *frame = &names->frame_map[is_leaf][index];
  RsStackIndex other = names->stack_map[!is_leaf][row];

  if (*frame == RS_NONE)
    *frame = add_frame (self, index, row, is_leaf);
  if (other != RS_NONE && self->profile->stacks.frame[other] == *frame)
    return other;
  return rs_builder_add_stack (self->builder, prefix, *frame);
}

RsStackIndex
rs_gecko_resolve_stack (RsGeckoReader *self, guint32 row, gboolean is_leaf)
{
  RsGeckoNames *names = &self->names;
  RsStackIndex prefix;
  gint64 caller;

  g_array_set_size (names->path, 0);
  for (caller = get_prefix (self, row); caller >= 0 && names->stack_map[FALSE][caller] == RS_NONE;
       caller = get_prefix (self, caller))
    g_array_append_vals (names->path, &(guint32){ caller }, 1);
  prefix = caller >= 0 ? names->stack_map[FALSE][caller] : RS_NONE;
  for (guint i = names->path->len; i-- > 0;)
    {
      caller = g_array_index (names->path, guint32, i);
      prefix = names->stack_map[FALSE][caller] = add_stack (self, caller, prefix, FALSE);
    }
  return names->stack_map[is_leaf][row] = add_stack (self, row, prefix, is_leaf);
}
