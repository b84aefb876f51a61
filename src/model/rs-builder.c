/* The builder's life, and the tables that all threads share. */
#include "model/rs-builder.h"

#include <glib/gi18n.h>
#include <string.h>

#include "model/rs-pages.h"
#include "model/rs-profile-private.h"
#include "model/rs-row-index.h"

/* Rows that were added, not interned, enter the index only when something is next interned. */
typedef struct
{
  RsRowIndex index;
  guint32 n_seen;
} LazyIndex;

typedef enum
{
  INDEX_STRINGS,
  INDEX_CATEGORIES,
  INDEX_SUBCATEGORIES,
  INDEX_LIBS,
  INDEX_FUNCS,
  INDEX_FRAMES,
  INDEX_STACKS,
  INDEX_SCHEMAS,
  INDEX_WARNINGS,
  N_INDEXES,
} IndexId;

struct RsBuilder
{
  RsProfile profile;
  LazyIndex indexes[N_INDEXES];
  guint32 process_capacity;
  guint32 thread_capacity;
  guint32 counter_capacity;
  gboolean has_too_much_text;
};

typedef struct
{
  const char *text;
  gsize length;
} Text;

/* For the tables whose rows are told apart by one or two columns of indexes. */
typedef struct
{
  const guint32 *first_column, *second_column;
  guint32 first, second;
} Pair;

typedef union
{
  Text text;
  Pair pair;
  RsLib lib;
  RsFunc func;
  RsFrame frame;
} Key;

typedef struct
{
  Key (*load) (const RsProfile *profile, guint32 row, const Key *like);
  guint32 (*hash) (const Key *key);
  RsRowEqualFunc equal;
} KeyType;

/* The first row that equals @key, or RS_NONE. */
G_ALWAYS_INLINE static inline guint32
find_row (RsBuilder *self, IndexId id, const RsRows *table, KeyType type, Key key)
{
  LazyIndex *lazy = &self->indexes[id];

  for (; lazy->n_seen < table->length; lazy->n_seen++)
    {
      Key added = type.load (&self->profile, lazy->n_seen, &key);
      guint32 hash = type.hash (&added);
      RsRowSlot *slot = rs_row_index_find (&lazy->index, hash, type.equal, &added, &self->profile);

      if (slot->row == RS_NONE)
        rs_row_index_fill (&lazy->index, slot, hash, lazy->n_seen);
    }
  return rs_row_index_find (&lazy->index, type.hash (&key), type.equal, &key, &self->profile)->row;
}

static void
add_first_names (RsBuilder *self)
{
  rs_builder_intern_string (self, "", 0);
  rs_builder_intern_category (self, "Other", RS_COLOR_GREY);
}

RsBuilder *
rs_builder_new (void)
{
  RsBuilder *self = g_new0 (RsBuilder, 1);

  self->profile.meta =
      (RsProfileMeta){ .interval_ns = RS_NS_PER_MS, .start_ns = RS_NO_TIME, .end_ns = RS_NO_TIME };
  add_first_names (self);
  return self;
}

RsBuilder *
rs_builder_new_from_profile (const RsProfile *profile)
{
  RsBuilder *self = g_new0 (RsBuilder, 1);

  rs_profile_init_shared (&self->profile, profile);
  return self;
}

void
rs_builder_free (RsBuilder *self)
{
  for (guint i = 0; i < N_INDEXES; i++)
    rs_row_index_clear (&self->indexes[i].index);
  rs_profile_clear (&self->profile);
  g_free (self);
}

RsProfile *
rs_builder_peek (RsBuilder *self)
{
  return &self->profile;
}

RsProfile *
rs_builder_snapshot (RsBuilder *self)
{
  return rs_profile_new_snapshot (&self->profile);
}

RsProfile *
rs_builder_finish (RsBuilder *self, GError **error)
{
  RsProfile *profile = &self->profile;

  if (self->has_too_much_text)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NO_SPACE,
                   _ ("The profile has more than 2 GB of distinct text"));
      return NULL;
    }
  for (guint32 i = 0; i < profile->n_threads; i++)
    {
      RsThread *thread = profile->threads[i];

      rs_table_sort (&thread->samples.rows, &rs_sample_layout, thread->samples.time_ns);
      rs_table_sort (&thread->allocations.rows, &rs_allocation_layout, thread->allocations.time_ns);
    }
  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      RsCounterSampleTable *samples = &profile->counters[i]->samples;

      rs_table_sort (&samples->rows, &rs_counter_sample_layout, samples->time_ns);
    }
  rs_pages_rest ();
  return rs_builder_snapshot (self);
}

void
rs_builder_drop_events (RsBuilder *self)
{
  rs_profile_foreach_event_table (&self->profile, rs_table_reset);
}

void
rs_builder_drop_names (RsBuilder *self)
{
  for (const RsTableSlot *slot = rs_profile_slots; slot->layout != NULL; slot++)
    rs_table_clear (rs_table_slot_get (slot, &self->profile), slot->layout);
  for (guint i = 0; i < N_INDEXES; i++)
    rs_row_index_clear (&self->indexes[i].index);
  memset (self->indexes, 0, sizeof self->indexes);
  add_first_names (self);
}

static Key
load_string (const RsProfile *profile, guint32 row, const Key *like)
{
  return (
      Key){ .text = { rs_profile_get_string (profile, row), rs_profile_get_string_length (profile, row) } };
}

static guint32
hash_string (const Key *key)
{
  return rs_hash_bytes (key->text.text, key->text.length);
}

static gboolean
string_equal (gconstpointer key, guint32 row, gconstpointer profile)
{
  const Text *text = key;

  return rs_profile_get_string_length (profile, row) == text->length
         && memcmp (rs_profile_get_string (profile, row), text->text, text->length) == 0;
}

static RsStringIndex
add_string (RsBuilder *self, const char *text, gsize length)
{
  RsTextTable *table = &self->profile.text;
  gsize own_offset = (guintptr) text - (guintptr) table->byte;
  RsStringIndex row;

  if (length >= RS_MAX_ROWS - table->rows.length)
    {
      self->has_too_much_text = TRUE;
      return RS_EMPTY_STRING;
    }
  rs_table_reserve (&table->rows, &rs_text_layout, length + 1);
  if (own_offset < table->rows.length) /* Part of one of our strings, which may have just moved. */
    text = table->byte + own_offset;

  row = rs_table_append (&self->profile.strings.rows, &rs_string_layout);
  self->profile.strings.offset[row] = table->rows.length;
  memcpy (table->byte + table->rows.length, text, length);
  table->rows.length += length + 1;
  table->byte[table->rows.length - 1] = '\0';
  return row;
}

RsStringIndex
rs_builder_intern_string (RsBuilder *self, const char *text, gssize length)
{
  Text key;
  RsStringIndex row;

  if (text == NULL)
    return RS_EMPTY_STRING;
  key = (Text){ text, length < 0 ? strlen (text) : (gsize) length };
  row = find_row (self, INDEX_STRINGS, &self->profile.strings.rows,
                  (KeyType){ load_string, hash_string, string_equal }, (Key){ .text = key });
  if (row != RS_NONE)
    return row;
  if (!g_utf8_validate_len (text, key.length, NULL))
    {
      g_autofree char *valid = g_utf8_make_valid (text, key.length);

      return rs_builder_intern_string (self, valid, -1);
    }
  return add_string (self, text, key.length);
}

G_GNUC_PRINTF (2, 0)
static RsStringIndex
intern_vprintf (RsBuilder *self, const char *format, va_list arguments)
{
  g_autofree char *text = g_strdup_vprintf (format, arguments);

  return rs_builder_intern_string (self, text, -1);
}

RsStringIndex
rs_builder_intern_printf (RsBuilder *self, const char *format, ...)
{
  va_list arguments;
  RsStringIndex string;

  va_start (arguments, format);
  string = intern_vprintf (self, format, arguments);
  va_end (arguments);
  return string;
}

static Key
load_pair (const RsProfile *profile, guint32 row, const Key *like)
{
  const guint32 *first = like->pair.first_column, *second = like->pair.second_column;

  return (Key){ .pair = { first, second, first[row], second[row] } };
}

static guint32
hash_pair (const Key *key)
{
  return rs_hash_pair (key->pair.first, key->pair.second);
}

static gboolean
pair_equal (gconstpointer key, guint32 row, gconstpointer profile)
{
  const Pair *pair = key;

  return pair->first_column[row] == pair->first && pair->second_column[row] == pair->second;
}

G_ALWAYS_INLINE static inline guint32
find_pair (RsBuilder *self, IndexId id, const RsRows *table, Pair pair)
{
  return find_row (self, id, table, (KeyType){ load_pair, hash_pair, pair_equal }, (Key){ .pair = pair });
}

static guint32
find_name (RsBuilder *self, IndexId id, const RsRows *table, const RsStringIndex *column, RsStringIndex name)
{
  return find_pair (self, id, table, (Pair){ column, column, name, name });
}

RsCategoryIndex
rs_builder_intern_category (RsBuilder *self, const char *name, RsColor color)
{
  RsCategoryTable *table = &self->profile.categories;
  RsStringIndex string = rs_builder_intern_string (self, name, -1);
  RsCategoryIndex row = find_name (self, INDEX_CATEGORIES, &table->rows, table->name, string);

  if (row != RS_NONE)
    return row;
  row = rs_table_append (&table->rows, &rs_category_layout);
  table->name[row] = string;
  table->color[row] = color;
  return row;
}

guint32
rs_builder_intern_subcategory (RsBuilder *self, RsCategoryIndex category, const char *name)
{
  RsSubcategoryTable *table = &self->profile.subcategories;
  RsStringIndex string;
  guint32 row;

  if (name == NULL || g_str_equal (name, "Other"))
    return RS_NONE;
  string = rs_builder_intern_string (self, name, -1);
  row = find_pair (self, INDEX_SUBCATEGORIES, &table->rows,
                   (Pair){ table->category, table->name, category, string });
  if (row != RS_NONE)
    return row;
  row = rs_table_append (&table->rows, &rs_subcategory_layout);
  table->category[row] = category;
  table->name[row] = string;
  return row;
}

RsLib
rs_profile_get_lib (const RsProfile *profile, RsLibIndex lib)
{
  const RsLibTable *table = &profile->libs;

  return (RsLib){ table->name[lib],       table->path[lib],        table->debug_name[lib],
                  table->debug_path[lib], table->breakpad_id[lib], table->code_id[lib],
                  table->arch[lib] };
}

static Key
load_lib (const RsProfile *profile, guint32 row, const Key *like)
{
  return (Key){ .lib = rs_profile_get_lib (profile, row) };
}

static guint32
hash_lib (const Key *key)
{
  return rs_hash_bytes ((const char *) &key->lib, sizeof key->lib);
}

static gboolean
lib_equal (gconstpointer key, guint32 row, gconstpointer profile)
{
  RsLib lib = rs_profile_get_lib (profile, row);

  return memcmp (&lib, key, sizeof lib) == 0;
}

RsLibIndex
rs_builder_intern_lib (RsBuilder *self, const RsLib *lib)
{
  RsLibTable *table = &self->profile.libs;
  RsLibIndex row = find_row (self, INDEX_LIBS, &table->rows, (KeyType){ load_lib, hash_lib, lib_equal },
                             (Key){ .lib = *lib });

  if (row != RS_NONE)
    return row;
  row = rs_table_append (&table->rows, &rs_lib_layout);
  table->name[row] = lib->name;
  table->path[row] = lib->path;
  table->debug_name[row] = lib->debug_name;
  table->debug_path[row] = lib->debug_path;
  table->breakpad_id[row] = lib->breakpad_id;
  table->code_id[row] = lib->code_id;
  table->arch[row] = lib->arch;
  return row;
}

RsFunc
rs_profile_get_func (const RsProfile *profile, RsFuncIndex func)
{
  const RsFuncTable *table = &profile->funcs;

  return (RsFunc){ table->name[func], table->lib[func],    table->file[func],
                   table->line[func], table->column[func], table->flags[func] };
}

static guint32
hash_func (const Key *key)
{
  const RsFunc *func = &key->func;
  guint64 hash = rs_hash_pair (func->name, func->lib);

  hash = rs_hash_add (hash, (guint64) func->file << 32 | func->line);
  return rs_hash_add (hash, (guint64) func->column << 32 | func->flags);
}

static Key
load_func (const RsProfile *profile, guint32 row, const Key *like)
{
  return (Key){ .func = rs_profile_get_func (profile, row) };
}

static gboolean
func_equal (gconstpointer key, guint32 row, gconstpointer profile)
{
  const RsFunc *a = key;
  RsFunc b = rs_profile_get_func (profile, row);

  return a->name == b.name && a->lib == b.lib && a->file == b.file && a->line == b.line
         && a->column == b.column && a->flags == b.flags;
}

RsFuncIndex
rs_builder_add_func (RsBuilder *self, const RsFunc *func)
{
  RsFuncTable *table = &self->profile.funcs;
  RsFuncIndex row = rs_table_append (&table->rows, &rs_func_layout);

  table->name[row] = func->name;
  table->lib[row] = func->lib;
  table->file[row] = func->file;
  table->line[row] = func->line;
  table->column[row] = func->column;
  table->flags[row] = func->flags;
  return row;
}

RsFuncIndex
rs_builder_intern_func (RsBuilder *self, const RsFunc *func)
{
  RsFuncIndex row = find_row (self, INDEX_FUNCS, &self->profile.funcs.rows,
                              (KeyType){ load_func, hash_func, func_equal }, (Key){ .func = *func });

  return row != RS_NONE ? row : rs_builder_add_func (self, func);
}

RsFrame
rs_profile_get_frame (const RsProfile *profile, RsFrameIndex frame)
{
  const RsFrameTable *table = &profile->frames;

  return (RsFrame){ table->func[frame],   table->address[frame],    table->line[frame],
                    table->column[frame], table->category[frame],   table->subcategory[frame],
                    table->tier[frame],   table->context_id[frame], table->inline_depth[frame] };
}

static guint32
hash_frame (const Key *key)
{
  const RsFrame *frame = &key->frame;
  guint64 hash = rs_hash_add (0, (guint64) frame->func << 32 | frame->line);

  hash = rs_hash_add (hash, frame->address);
  hash = rs_hash_add (hash, (guint64) frame->column << 32 | frame->category);
  hash = rs_hash_add (hash, (guint64) frame->subcategory << 32 | frame->tier);
  return rs_hash_add (hash + frame->inline_depth, frame->context_id);
}

static Key
load_frame (const RsProfile *profile, guint32 row, const Key *like)
{
  return (Key){ .frame = rs_profile_get_frame (profile, row) };
}

static gboolean
frame_equal (gconstpointer key, guint32 row, gconstpointer profile)
{
  const RsFrame *a = key;
  RsFrame b = rs_profile_get_frame (profile, row);

  return a->func == b.func && a->address == b.address && a->line == b.line && a->column == b.column
         && a->category == b.category && a->subcategory == b.subcategory && a->tier == b.tier
         && a->context_id == b.context_id && a->inline_depth == b.inline_depth;
}

RsFrameIndex
rs_builder_add_frame (RsBuilder *self, const RsFrame *frame)
{
  RsFrameTable *table = &self->profile.frames;
  RsFrameIndex row = rs_table_append (&table->rows, &rs_frame_layout);

  table->func[row] = frame->func;
  table->address[row] = frame->address;
  table->line[row] = frame->line;
  table->column[row] = frame->column;
  table->category[row] = frame->category;
  table->subcategory[row] = frame->subcategory;
  table->tier[row] = frame->tier;
  table->context_id[row] = frame->context_id;
  table->inline_depth[row] = frame->inline_depth;
  return row;
}

RsFrameIndex
rs_builder_intern_frame (RsBuilder *self, const RsFrame *frame)
{
  RsFrameIndex row = find_row (self, INDEX_FRAMES, &self->profile.frames.rows,
                               (KeyType){ load_frame, hash_frame, frame_equal }, (Key){ .frame = *frame });

  return row != RS_NONE ? row : rs_builder_add_frame (self, frame);
}

RsStackIndex
rs_builder_add_stack (RsBuilder *self, RsStackIndex prefix, RsFrameIndex frame)
{
  RsStackTable *table = &self->profile.stacks;
  RsStackIndex row = rs_table_append (&table->rows, &rs_stack_layout);

  table->prefix[row] = prefix;
  table->frame[row] = frame;
  return row;
}

RsStackIndex
rs_builder_intern_stack (RsBuilder *self, RsStackIndex prefix, RsFrameIndex frame)
{
  RsStackTable *table = &self->profile.stacks;
  RsStackIndex row =
      find_pair (self, INDEX_STACKS, &table->rows, (Pair){ table->prefix, table->frame, prefix, frame });

  return row != RS_NONE ? row : rs_builder_add_stack (self, prefix, frame);
}

RsFrameIndex
rs_builder_intern_label (RsBuilder *self, RsStringIndex name, RsCategoryIndex category)
{
  RsFunc func = { .name = name, .lib = RS_NONE, .flags = RS_FUNC_LABEL };
  RsFrame frame = RS_FRAME_INIT (rs_builder_intern_func (self, &func));

  frame.category = category;
  return rs_builder_intern_frame (self, &frame);
}

static void
add_schema_field (RsSchemaFieldTable *table, RsSchemaIndex schema, const RsSchemaField *field)
{
  guint32 row = rs_table_append (&table->rows, &rs_schema_field_layout);

  table->schema[row] = schema;
  table->key[row] = field->key;
  table->label[row] = field->label;
  table->text[row] = field->text;
  table->format[row] = field->format;
  table->flags[row] = field->flags;
  table->graph[row] = field->graph;
  table->graph_color[row] = field->graph_color;
}

RsSchemaIndex
rs_builder_intern_schema (RsBuilder *self, const RsSchema *schema, const RsSchemaField *fields,
                          guint n_fields)
{
  RsSchemaTable *table = &self->profile.schemas;
  RsSchemaIndex row = find_name (self, INDEX_SCHEMAS, &table->rows, table->name, schema->name);

  if (row != RS_NONE)
    return row;
  row = rs_table_append (&table->rows, &rs_schema_layout);
  table->name[row] = schema->name;
  table->description[row] = schema->description;
  table->chart_label[row] = schema->chart_label;
  table->table_label[row] = schema->table_label;
  table->tooltip_label[row] = schema->tooltip_label;
  table->color_field[row] = schema->color_field;
  table->display[row] = schema->display;
  table->stack_based[row] = schema->stack_based;
  table->declared[row] = schema->declared;
  for (guint i = 0; i < n_fields; i++)
    add_schema_field (&self->profile.schema_fields, row, &fields[i]);
  return row;
}

void
rs_builder_set_property (RsBuilder *self, const char *key, const char *json, gssize length)
{
  RsPropertyTable *table = &self->profile.properties;
  guint32 row = rs_table_append (&table->rows, &rs_property_layout);

  table->json[row] = rs_builder_intern_string (self, json, length);
  table->key[row] = rs_builder_intern_string (self, key, -1);
}

void
rs_builder_add_warning_text (RsBuilder *self, const char *english)
{
  RsWarningTable *table = &self->profile.warnings;
  RsStringIndex text = rs_builder_intern_string (self, english, -1);

  if (find_name (self, INDEX_WARNINGS, &table->rows, table->text, text) == RS_NONE)
    {
      guint32 row = rs_table_append (&table->rows, &rs_warning_layout);

      table->text[row] = text;
    }
}

void
rs_builder_add_gap (RsBuilder *self, RsGapKind kind, RsProcessIndex process, RsThreadIndex thread,
                    RsRange range)
{
  RsGapTable *table = &self->profile.gaps;
  guint32 row = rs_table_append (&table->rows, &rs_gap_layout);

  table->start_ns[row] = range.start_ns;
  table->end_ns[row] = range.end_ns;
  table->process[row] = process;
  table->thread[row] = thread;
  table->kind[row] = kind;
}

/* Returns @items, with room for one more pointer. */
static gpointer
grow_list (gpointer items, guint32 length, guint32 *capacity)
{
  if (length < *capacity)
    return items;
  *capacity = MAX (length * 2, 8);
  return g_realloc_n (items, *capacity, sizeof (gpointer));
}

RsProcessIndex
rs_builder_add_process (RsBuilder *self, RsStringIndex pid, RsStringIndex name)
{
  RsProfile *profile = &self->profile;
  RsProcess process = {
    .pid = pid, .name = name, .parent = RS_NONE, .exit_code = -1, .start_ns = RS_NO_TIME, .end_ns = RS_NO_TIME
  };

  profile->processes = grow_list (profile->processes, profile->n_processes, &self->process_capacity);
  profile->processes[profile->n_processes] = g_memdup2 (&process, sizeof process);
  return profile->n_processes++;
}

RsThreadIndex
rs_builder_add_thread (RsBuilder *self, RsProcessIndex process, RsStringIndex tid, RsStringIndex name)
{
  RsProfile *profile = &self->profile;
  RsThread thread = {
    .tid = tid, .name = name, .process = process, .start_ns = RS_NO_TIME, .end_ns = RS_NO_TIME
  };

  profile->threads = grow_list (profile->threads, profile->n_threads, &self->thread_capacity);
  profile->threads[profile->n_threads] = g_memdup2 (&thread, sizeof thread);
  return profile->n_threads++;
}

RsCounter *
rs_builder_add_counter (RsBuilder *self, RsProcessIndex process, RsStringIndex name)
{
  RsProfile *profile = &self->profile;
  RsCounter counter = { .name = name, .process = process };

  profile->counters = grow_list (profile->counters, profile->n_counters, &self->counter_capacity);
  profile->counters[profile->n_counters] = g_memdup2 (&counter, sizeof counter);
  return profile->counters[profile->n_counters++];
}
