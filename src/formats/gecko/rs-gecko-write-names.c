/* A Gecko profile's strings, stacks, frames and functions. */
#include "formats/gecko/rs-gecko-writer.h"

#define RESOURCE_LIBRARY 1

static RsNumbering
numbering_new (void)
{
  return (RsNumbering){ g_array_new (FALSE, TRUE, sizeof (guint32)),
                        g_array_new (FALSE, FALSE, sizeof (guint32)) };
}

static void
numbering_clear (RsNumbering *self)
{
  g_array_unref (self->numbers);
  g_array_unref (self->rows);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RsNumbering, numbering_clear)

/* The model's row at a row of the file. */
static inline guint32
row_at (const RsNumbering *self, guint32 number)
{
  return g_array_index (self->rows, guint32, number);
}

static void
numbering_reset (RsNumbering *self)
{
  for (guint32 number = 0; number < self->rows->len; number++)
    g_array_index (self->numbers, guint32, row_at (self, number)) = 0;
  g_array_set_size (self->rows, 0);
}

static inline guint32
find_number (const RsNumbering *self, guint32 row)
{
  return row < self->numbers->len ? g_array_index (self->numbers, guint32, row) - 1 : RS_NONE;
}

static inline guint32
give_number (RsNumbering *self, guint32 row)
{
  guint32 number = find_number (self, row);

  if (number != RS_NONE)
    return number;
  if (row >= self->numbers->len)
    g_array_set_size (self->numbers, row + 1);
  g_array_append_val (self->rows, row);
  g_array_index (self->numbers, guint32, row) = self->rows->len;
  return self->rows->len - 1;
}

static void
visit_numberings (RsGeckoWriter *self, void (*visit) (RsNumbering *numbering))
{
  visit (&self->strings);
  visit (&self->stacks);
  visit (&self->frames);
  visit (&self->funcs);
}

void
rs_gecko_numberings_init (RsGeckoWriter *self)
{
  self->strings = numbering_new ();
  self->stacks = numbering_new ();
  self->frames = numbering_new ();
  self->funcs = numbering_new ();
  self->path = g_array_new (FALSE, FALSE, sizeof (RsStackIndex));
  self->locations = g_new0 (RsStringIndex, self->profile->funcs.rows.length);
}

void
rs_gecko_numberings_clear (RsGeckoWriter *self)
{
  visit_numberings (self, numbering_clear);
  g_array_unref (self->path);
  g_free (self->locations);
}

guint32
rs_gecko_number_string (RsGeckoWriter *self, RsStringIndex string)
{
  return give_number (&self->strings, string);
}

guint32
rs_gecko_number_stack (RsGeckoWriter *self, RsStackIndex stack)
{
  guint32 number = find_number (&self->stacks, stack);

  if (number != RS_NONE || stack == RS_NONE)
    return number;
  g_array_set_size (self->path, 0);
  for (; stack != RS_NONE && find_number (&self->stacks, stack) == RS_NONE;
       stack = self->profile->stacks.prefix[stack])
    g_array_append_val (self->path, stack);
  for (guint i = self->path->len; i-- > 0;)
    number = give_number (&self->stacks, g_array_index (self->path, RsStackIndex, i));
  return number;
}

static void
write_optional_string (RsGeckoWriter *self, RsStringIndex string)
{
  rs_gecko_write_index (self->out,
                        string != RS_EMPTY_STRING ? give_number (&self->strings, string) : RS_NONE);
}

/* A line or a column. */
static void
write_position (RsJsonWriter *out, guint32 position)
{
  rs_gecko_write_index (out, position != 0 ? position : RS_NONE);
}

typedef void (*WriteCellFunc) (RsGeckoWriter *self, guint32 row);

/* A column of a table that both forms have. */
typedef struct
{
  const char *name;
  WriteCellFunc write;
} Column;

#define DEFINE_CELL(name, statement)                                                                         \
  static void write_##name (RsGeckoWriter *self, guint32 row)                                                \
  {                                                                                                          \
    G_GNUC_UNUSED const RsProfile *profile = self->profile;                                                  \
    G_GNUC_UNUSED RsJsonWriter *out = self->out;                                                             \
    statement;                                                                                               \
  }

/* clang-format off */
DEFINE_CELL (null, rs_json_write_null (out))
DEFINE_CELL (prefix, rs_gecko_write_index (out, find_number (&self->stacks, profile->stacks.prefix[row])))
DEFINE_CELL (frame, rs_json_write_uint (out, give_number (&self->frames, profile->stacks.frame[row])))

DEFINE_CELL (func, rs_json_write_uint (out, give_number (&self->funcs, profile->frames.func[row])))
DEFINE_CELL (line, write_position (out, profile->frames.line[row]))
DEFINE_CELL (column, write_position (out, profile->frames.column[row]))
DEFINE_CELL (category, rs_gecko_write_index (out, profile->frames.category[row]))
DEFINE_CELL (tier, write_optional_string (self, profile->frames.tier[row]))
DEFINE_CELL (context, rs_json_write_uint (out, profile->frames.context_id[row]))
DEFINE_CELL (inline_depth, rs_json_write_uint (out, profile->frames.inline_depth[row]))

DEFINE_CELL (name, rs_json_write_uint (out, give_number (&self->strings, profile->funcs.name[row])))
DEFINE_CELL (is_js, rs_json_write_bool (out, profile->funcs.flags[row] & RS_FUNC_JS))
DEFINE_CELL (relevant, rs_json_write_bool (out, profile->funcs.flags[row] & RS_FUNC_RELEVANT_FOR_JS))
DEFINE_CELL (frame_relevant, write_relevant (self, profile->frames.func[row]))
DEFINE_CELL (lib, rs_json_write_int (out, (gint32) profile->funcs.lib[row]))
DEFINE_CELL (file, write_optional_string (self, profile->funcs.file[row]))
DEFINE_CELL (first_line, write_position (out, profile->funcs.line[row]))
DEFINE_CELL (first_column, write_position (out, profile->funcs.column[row]))
DEFINE_CELL (flags, rs_json_write_uint (out, profile->funcs.flags[row]))
/* clang-format on */

static void
write_address (RsGeckoWriter *self, RsFrameIndex frame)
{
  guint64 address = self->profile->frames.address[frame];

  if (address == RS_NO_ADDRESS)
    rs_json_write_int (self->out, -1);
  else
    rs_json_write_uint (self->out, address);
}

static void
write_subcategory (RsGeckoWriter *self, RsFrameIndex frame)
{
  const RsFrameTable *frames = &self->profile->frames;

  if (frames->category[frame] == RS_NONE)
    rs_json_write_null (self->out);
  else
    rs_json_write_uint (self->out, frames->subcategory[frame] != RS_NONE
                                       ? self->subcategory_place[frames->subcategory[frame]]
                                       : 0);
}

/* Whether the Firefox Profiler could take part of a bare name for a place or a library. */
static gboolean
looks_located (const char *name)
{
  const char *colon = strrchr (name, ':');

  return (colon != NULL && g_ascii_isdigit (colon[1])) || strstr (name, " (in ") != NULL;
}

static RsStringIndex
make_location (RsGeckoWriter *self, RsFuncIndex index)
{
  const RsProfile *profile = self->profile;
  RsFunc func = rs_profile_get_func (profile, index);
  const char *name = rs_profile_get_string (profile, func.name);
  g_autofree char *lib = NULL;

  if (g_str_has_prefix (name, "0x"))
    return func.name;
  if (func.flags & RS_FUNC_JS && func.file != RS_EMPTY_STRING)
    return rs_builder_intern_printf (self->builder, "%s (%s:%u:%u)", name,
                                     rs_profile_get_string (profile, func.file), func.line, func.column);
  if (func.lib == RS_NONE && !looks_located (name))
    return func.name;
  lib = g_strdup (func.lib != RS_NONE ? rs_profile_get_string (profile, profile->libs.name[func.lib]) : "");
  return rs_builder_intern_printf (self->builder, "%s (in %s)", name,
                                   g_strdelimit (g_strdelimit (lib, "(", '['), ")", ']'));
}

static void
write_location (RsGeckoWriter *self, RsFrameIndex frame)
{
  RsFuncIndex func = self->profile->frames.func[frame];

  if (self->locations[func] == RS_EMPTY_STRING)
    self->locations[func] = make_location (self, func);
  rs_json_write_uint (self->out, give_number (&self->strings, self->locations[func]));
}

static const Column stack_columns[] = { { "prefix", write_prefix }, { "frame", write_frame }, { NULL } };

/* Other readers of the raw form ignore the last three. */
static const Column raw_frame_columns[] = {
  { "location", write_location },
  { "relevantForJS", write_frame_relevant },
  { "innerWindowID", write_context },
  { "implementation", write_tier },
  { "line", write_line },
  { "column", write_column },
  { "category", write_category },
  { "subcategory", write_subcategory },
  { "func", write_func },
  { "address", write_address },
  { "inlineDepth", write_inline_depth },
  { NULL },
};

static const Column frame_columns[] = {
  { "func", write_func },
  { "address", write_address },
  { "inlineDepth", write_inline_depth },
  { "category", write_category },
  { "subcategory", write_subcategory },
  { "nativeSymbol", write_null },
  { "innerWindowID", write_context },
  { "implementation", write_tier },
  { "line", write_line },
  { "column", write_column },
  { NULL },
};

static const Column func_columns[] = {
  { "name", write_name },
  { "lineNumber", write_first_line },
  { "columnNumber", write_first_column },
  { "ringside", write_flags },
  { NULL },
};

static const Column raw_func_columns[] = { { "lib", write_lib }, { "fileName", write_file }, { NULL } };

/* A resource is the library of the same index. */
static const Column processed_func_columns[] = {
  { "isJS", write_is_js },
  { "relevantForJS", write_relevant },
  { "resource", write_lib },
  { NULL },
};

static void
write_columns (RsGeckoWriter *self, const RsNumbering *numbering, const Column *columns)
{
  for (const Column *column = columns; column->name != NULL; column++)
    RS_GECKO_WRITE_COLUMN (self->out, column->name, numbering->rows->len,
                           column->write (self, row_at (numbering, row)));
}

static void
write_table (RsGeckoWriter *self, const char *key, const RsNumbering *numbering, const Column *columns)
{
  const char *names[G_N_ELEMENTS (raw_frame_columns)] = { NULL };

  if (self->processed)
    {
      rs_json_open (rs_json_key (self->out, key), '{');
      write_columns (self, numbering, columns);
      rs_gecko_close_columns (self->out, numbering->rows->len);
      return;
    }
  for (guint i = 0; columns[i].name != NULL; i++)
    names[i] = columns[i].name;
  rs_gecko_open_rows (self->out, key, names);
  for (guint32 number = 0; number < numbering->rows->len; number++)
    {
      rs_json_open (self->out, '[');
      for (const Column *column = columns; column->name != NULL; column++)
        column->write (self, row_at (numbering, number));
      rs_json_close (self->out, ']');
    }
  rs_gecko_close_rows (self->out);
}

static void
write_strings (RsGeckoWriter *self, const char *key)
{
  RS_GECKO_WRITE_COLUMN (self->out, key, self->strings.rows->len,
                         rs_json_write_interned (self->out, self->profile, row_at (&self->strings, row)));
}

static void
write_source (RsGeckoWriter *self, RsNumbering *files, RsFuncIndex func)
{
  RsStringIndex file = self->profile->funcs.file[func];

  rs_gecko_write_index (self->out, file != RS_EMPTY_STRING ? give_number (files, file) : RS_NONE);
}

static void
write_funcs_and_sources (RsGeckoWriter *self)
{
  g_auto (RsNumbering) files = numbering_new ();
  RsJsonWriter *out = self->out;

  rs_json_open (rs_json_key (out, "funcTable"), '{');
  write_columns (self, &self->funcs, func_columns);
  write_columns (self, &self->funcs, processed_func_columns);
  RS_GECKO_WRITE_COLUMN (out, "source", self->funcs.rows->len,
                         write_source (self, &files, row_at (&self->funcs, row)));
  rs_gecko_close_columns (out, self->funcs.rows->len);

  rs_json_open (rs_json_key (out, "sources"), '{');
  RS_GECKO_WRITE_COLUMN (out, "uuid", files.rows->len, rs_json_write_null (out));
  RS_GECKO_WRITE_COLUMN (out, "filename", files.rows->len,
                         write_optional_string (self, row_at (&files, row)));
  rs_gecko_close_columns (out, files.rows->len);
}

static void
write_resources (RsGeckoWriter *self)
{
  const RsLibTable *libs = &self->profile->libs;
  RsJsonWriter *out = self->out;

  rs_json_open (rs_json_key (out, "resourceTable"), '{');
  RS_GECKO_WRITE_COLUMN (out, "lib", libs->rows.length, rs_json_write_uint (out, row));
  RS_GECKO_WRITE_COLUMN (out, "name", libs->rows.length,
                         rs_json_write_uint (out, give_number (&self->strings, libs->name[row])));
  RS_GECKO_WRITE_COLUMN (out, "host", libs->rows.length, rs_json_write_null (out));
  RS_GECKO_WRITE_COLUMN (out, "type", libs->rows.length, rs_json_write_uint (out, RESOURCE_LIBRARY));
  rs_gecko_close_columns (out, libs->rows.length);
}

void
rs_gecko_write_shared (RsGeckoWriter *self)
{
  rs_json_open (rs_json_key (self->out, "shared"), '{');
  write_table (self, "stackTable", &self->stacks, stack_columns);
  write_table (self, "frameTable", &self->frames, frame_columns);
  write_funcs_and_sources (self);
  write_resources (self);
  rs_json_write_raw (rs_json_key (self->out, "nativeSymbols"),
                     "{\"libIndex\":[],\"address\":[],\"name\":[],\"functionSize\":[],\"length\":0}");
  write_strings (self, "stringArray");
  rs_json_close (self->out, '}');
}

void
rs_gecko_write_raw_stacks (RsGeckoWriter *self)
{
  write_table (self, "stackTable", &self->stacks, stack_columns);
  write_table (self, "frameTable", &self->frames, raw_frame_columns);
}

void
rs_gecko_write_own_funcs (RsGeckoWriter *self)
{
  rs_json_open (rs_json_key (self->out, "funcTable"), '{');
  write_columns (self, &self->funcs, func_columns);
  write_columns (self, &self->funcs, raw_func_columns);
  rs_gecko_close_columns (self->out, self->funcs.rows->len);
}

void
rs_gecko_write_raw_strings (RsGeckoWriter *self)
{
  write_strings (self, "stringTable");
  visit_numberings (self, numbering_reset);
}
