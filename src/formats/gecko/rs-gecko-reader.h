/* The state of reading one Gecko profile, raw or processed, shared by the rs-gecko-read*.c files.
 *
 * Members come in any order. A thread's tables are read as they come, with the file's own indexes, and are
 * turned into the model's rows when the thread ends. So the bulk of the text is scanned once. */
#pragma once

#include "formats/gecko/rs-gecko-private.h"
#include "formats/gecko/rs-gecko-table.h"
#include "formats/io/rs-import.h"

G_BEGIN_DECLS

/* Keys and values that are looked for in payloads, interned once. */
typedef enum
{
  RS_WORD_START_TIME,
  RS_WORD_END_TIME,
  RS_WORD_FETCH_START,
  RS_WORD_INTERVAL,
  RS_WORD_START,
  RS_WORD_END,
  RS_WORD_TRACING,
  RS_WORD_NETWORK,
  RS_WORD_ID,
  RS_WORD_STATUS,
  RS_WORD_STATUS_START,
  RS_WORD_SCREENSHOT,
  RS_WORD_WINDOW_ID,
  RS_WORD_WINDOW_SIZE,
  RS_WORD_WINDOW_DESTROYED,
  RS_WORD_JS_ALLOCATION,
  RS_WORD_NATIVE_ALLOCATION,
  RS_WORD_SIZE,
  RS_WORD_ADDRESS,
  RS_WORD_CLASS_NAME,
  RS_WORD_UNTYPED,
  RS_N_WORDS,
} RsGeckoWord;

typedef struct
{
  RsCategoryIndex category;
  guint32 first_subcategory; /* In the reader's subcategories. */
  guint32 n_subcategories;
} RsGeckoCategory;

typedef struct
{
  guint64 start, end, offset;
  RsLibIndex lib;
} RsGeckoLib;

/* A payload's fields are rows of the reader's scratch thread, still as the file has them. */
typedef struct
{
  guint32 first_field;
  guint32 n_fields;
  RsStringIndex type;
  gint32 stack; /* Or -1. */
} RsGeckoPayload;

/* The key that a payload of some type last had at some position. */
typedef struct
{
  RsJsonLead lead;
  RsStringIndex key;
  enum
  {
    RS_GECKO_KEY_FIELD,
    RS_GECKO_KEY_TYPE,
    RS_GECKO_KEY_STACK,
    RS_GECKO_KEY_CAUSE
  } role;
} RsGeckoKey;

#define RS_GECKO_N_KEYS 2048

/* One raw profile among those that nest, or the one processed profile. */
typedef struct
{
  gint64 offset_ns; /* From its clock to the top one's. */
  gint64 shutdown_ns;
  RsProcessIndex parent;
  RsProcessIndex first_process; /* RS_NONE until it has a thread. */
  RsThreadIndex first_thread;
  guint depth;
} RsGeckoScope;

/* The tables that name code: a thread's, or those that a processed profile shares. */
typedef struct
{
  GArray *strings; /* RsStringIndex */
  GArray *libs;    /* RsGeckoLib */
  RsCellTable stacks, frames, funcs, resources, sources;
  gboolean shares_strings;
  gboolean shares_tables;

  /* Rows enter the model when first used. A frame at a return address is another than at a sample's leaf. */
  guint32 *func_map;
  guint32 *frame_map[2];
  guint32 *stack_map[2];
  GArray *path;

  /* Functions that the file tells apart and the model would not. */
  GHashTable *tag_of_func;
  GHashTable *twins;
  GHashTable *lib_of_name;
} RsGeckoNames;

typedef struct
{
  RsCellSource source;
  RsJson *json;
  RsBuilder *builder;
  RsProfile *profile;
  RsStringIndex words[RS_N_WORDS];

  gboolean processed;
  gboolean own;          /* Ringside wrote it, and its `ringside` members hold. */
  guint64 n_own_threads; /* Those after them only show spans to other tools. */
  gboolean keeps_traced_samples;
  gint64 version;
  double cpu_unit_ns; /* 0 for cycles. */
  gboolean samples_sleepers;
  gboolean counts_calls;
  gboolean measures_size;     /* Its "times" are places in a file, in bytes. */
  GArray *categories;         /* RsGeckoCategory; empty in old files. */
  GArray *subcategories;      /* guint32 */
  GHashTable *special_fields; /* From a type to those of its fields that need converting. */
  GHashTable *process_of_pid;
  GArray *idle_stacks; /* guint8, for as many of the model's stacks as were asked about. */
  GString *pages;
  const char *own_gaps, *own_process_members;
  gboolean has_idle_samples;

  RsGeckoScope scope;
  RsGeckoNames names;

  /* Of the thread being read. */
  RsCellTable samples, own_samples, markers, spans, backtrace;
  GArray *payloads; /* RsGeckoPayload */
  RsThread scratch;
  RsGeckoKey *keys;
  GString *backtrace_head, *backtrace_tail; /* The text around the one row of the last backtrace. */
  RsStringIndex recent_values[1024];
} RsGeckoReader;

/* ---- rs-gecko-read.c ---- */

gboolean rs_gecko_read_with_slabs (RsInput *input, RsSlabs *slabs, RsBuilder *builder, GError **error);

typedef void (*RsGeckoReadFunc) (RsGeckoReader *self);

/* Reads the value at @place, if that is not NULL, and comes back. */
void rs_gecko_read_at (RsGeckoReader *self, const char *place, RsGeckoReadFunc read);
/* Reads the JSON that the next value, a string, holds. */
void rs_gecko_read_quoted (RsGeckoReader *self, RsGeckoReadFunc read);
/* Enters an array; FALSE for null. */
gboolean rs_gecko_enter_list (RsGeckoReader *self);
/* In the form that the profile uses for its tables. */
void rs_gecko_read_table (RsGeckoReader *self, RsCellTable *table, const RsCellColumn *columns);
/* On the scope's clock; RS_NO_TIME for null. */
gint64 rs_gecko_read_time (RsGeckoReader *self);
/* It lasts until the next string is interned. */
const char *rs_gecko_read_word (RsGeckoReader *self);
/* The key of a marker's field, without the escape that Ringside gives some. */
RsStringIndex rs_gecko_intern_key (RsGeckoReader *self, RsText key);
/* Whether one more thread, process or counter is within the limit. If not, reading fails. */
gboolean rs_gecko_check_count (RsGeckoReader *self, guint32 count);
/* @place may be NULL, for where reading is. */
void rs_gecko_fail (RsGeckoReader *self, const char *place, const char *format, ...) G_GNUC_PRINTF (3, 4);
void rs_gecko_fail_index (RsGeckoReader *self, const RsCellTable *table, const char *target, gint64 index,
                          guint32 length);

static inline RsStringIndex
rs_gecko_read_text (RsGeckoReader *self)
{
  return rs_json_read_interned (self->json, self->builder);
}

/* Whether @index, a cell of @table, is below the @length of the table called @target. If not, reading fails.
 */
static inline gboolean
rs_gecko_check_index (RsGeckoReader *self, const RsCellTable *table, const char *target, gint64 index,
                      guint32 length)
{
  if (G_UNLIKELY ((guint64) index >= length))
    rs_gecko_fail_index (self, table, target, index, length);
  return (guint64) index < length;
}

/* From the scope's clock to the profile's. */
static inline gint64
rs_gecko_shift (const RsGeckoReader *self, gint64 time_ns)
{
  return time_ns == RS_NO_TIME ? time_ns : CLAMP (time_ns + self->scope.offset_ns, -RS_MAX_TIME, RS_MAX_TIME);
}

/* ---- rs-gecko-read-meta.c ---- */

void rs_gecko_read_top_meta (RsGeckoReader *self);
void rs_gecko_read_child_meta (RsGeckoReader *self);
void rs_gecko_read_pages (RsGeckoReader *self);
void rs_gecko_read_pauses (RsGeckoReader *self, RsProcessIndex process);
void rs_gecko_read_own_gaps (RsGeckoReader *self);
void rs_gecko_read_own_process_members (RsGeckoReader *self);
/* Gives an end to the pauses that the file leaves open. */
void rs_gecko_close_pauses (RsGeckoReader *self);

/* ---- rs-gecko-read-schema.c ---- */

typedef struct
{
  RsStringIndex key;
  gboolean is_time; /* Otherwise a string index. */
} RsGeckoSpecialField;

void rs_gecko_read_categories (RsGeckoReader *self);
void rs_gecko_read_schemas (RsGeckoReader *self);
void rs_gecko_add_builtin_fields (RsGeckoReader *self);
/* @index may be negative, for none: then the result is RS_NONE. */
RsCategoryIndex rs_gecko_get_category (RsGeckoReader *self, const RsCellTable *table, gint64 index);
guint32 rs_gecko_get_subcategory (RsGeckoReader *self, gint64 category, gint64 index);
/* Markers hold the name of their type until this makes it a schema, as a later process may declare it. */
void rs_gecko_resolve_types (RsGeckoReader *self);

/* ---- rs-gecko-read-names.c, -libs.c and -location.c ---- */

void rs_gecko_names_init (RsGeckoNames *names);
void rs_gecko_names_clear (RsGeckoNames *names);
void rs_gecko_read_libs (RsGeckoReader *self);
void rs_gecko_read_shared (RsGeckoReader *self);
void rs_gecko_names_begin_thread (RsGeckoReader *self);
/* FALSE if @key is none of the names' tables. */
gboolean rs_gecko_read_names_member (RsGeckoReader *self, RsText key);
void rs_gecko_read_own_funcs (RsGeckoReader *self);
/* After a thread's members, and before its stacks are asked for. */
void rs_gecko_names_prepare_thread (RsGeckoReader *self);
RsStackIndex rs_gecko_resolve_stack (RsGeckoReader *self, guint32 row, gboolean is_leaf);

static inline RsStringIndex
rs_gecko_get_string (RsGeckoReader *self, const RsCellTable *table, gint64 index)
{
  const GArray *strings = self->names.strings;

  if (!rs_gecko_check_index (self, table, "string", index, strings->len))
    return RS_EMPTY_STRING;
  return g_array_index (strings, RsStringIndex, index);
}

/* A negative @index is no stack. @is_leaf is for a sample, whose innermost address is no return address. */
static inline RsStackIndex
rs_gecko_get_stack (RsGeckoReader *self, const RsCellTable *table, gint64 index, gboolean is_leaf)
{
  RsStackIndex stack;

  if (index < 0 || !rs_gecko_check_index (self, table, "stack", index, self->names.stacks.length))
    return RS_NONE;
  stack = self->names.stack_map[is_leaf][index];
  return G_LIKELY (stack != RS_NONE) ? stack : rs_gecko_resolve_stack (self, index, is_leaf);
}

typedef struct
{
  RsFunc func;
  guint64 address; /* Within func.lib, or RS_NO_ADDRESS. */
  guint32 source;  /* The N of a final "[N]", plus 1; or 0. */
} RsGeckoLocation;

RsGeckoLocation rs_gecko_parse_location (RsGeckoReader *self, RsStringIndex string);

/* ---- rs-gecko-read-thread.c, -counters.c, -samples.c, -markers.c and -payload.c ---- */

void rs_gecko_read_thread (RsGeckoReader *self);
void rs_gecko_read_counters (RsGeckoReader *self);
/* The scope's process that @key stands for, which is usually its @pid. */
RsProcessIndex rs_gecko_ensure_process (RsGeckoReader *self, RsStringIndex key, RsStringIndex pid);

void rs_gecko_read_samples (RsGeckoReader *self);
void rs_gecko_read_own_samples (RsGeckoReader *self);
/* That of the standard table's weights. */
RsUnit rs_gecko_find_sample_unit (RsGeckoReader *self);
void rs_gecko_add_samples (RsGeckoReader *self, RsThread *thread);
/* Whether the samples are those of execution tracing. */
gboolean rs_gecko_has_calls (const RsGeckoReader *self);
/* Where the arguments of the call that a sample enters are; RS_CELL_NULL if it enters none. */
gint64 rs_gecko_get_arguments (const RsGeckoReader *self, guint32 row);
/* For a profile of another tool, once all its threads are known: marks the times that it does not have. */
void rs_gecko_mark_lacking_times (RsGeckoReader *self);
/* For a profile that counts CPU cycles, once all its threads are known. */
void rs_gecko_convert_cycles (RsGeckoReader *self);
void rs_gecko_read_allocations (RsGeckoReader *self, RsThread *thread, gboolean is_js);
void rs_gecko_read_counter_samples (RsGeckoReader *self, RsCellTable *table);
/* Adds the rows from @first on, their counts multiplied by @scale. */
void rs_gecko_add_counter_samples (RsGeckoReader *self, const RsCellTable *table, guint32 first, double scale,
                                   RsCounter *counter);

void rs_gecko_read_markers (RsGeckoReader *self);
void rs_gecko_read_own_spans (RsGeckoReader *self);
void rs_gecko_add_markers (RsGeckoReader *self, RsThread *thread);

/* In a payload or a schema. Matching the two takes the product of their counts. */
#define RS_GECKO_MAX_FIELDS 4096

void rs_gecko_fail_fields (RsGeckoReader *self);
/* Returns its row in the reader's payloads. */
gint64 rs_gecko_read_payload (gpointer reader);
/* The row of the scratch fields that holds @key, or RS_NONE. */
guint32 rs_gecko_find_field (const RsGeckoReader *self, const RsGeckoPayload *payload, RsGeckoWord key);
/* Adds the fields of @payload to @thread, as the model holds them, but for those that @newer has too. */
void rs_gecko_add_fields (RsGeckoReader *self, RsThread *thread, const RsGeckoPayload *payload,
                          const RsGeckoPayload *newer);

/* ---- rs-gecko-read-columns.c ---- */

void rs_gecko_read_own_record (RsGeckoReader *self, RsRecord record, gpointer holder);
/* After the thread's standard tables. */
void rs_gecko_read_own_tables (RsGeckoReader *self, RsThread *thread);
/* Once all threads are known. */
void rs_gecko_check_own_columns (RsGeckoReader *self);

/* ---- rs-gecko-read-calls.c and -tasks.c, and rs-gecko-overhead.c ---- */

/* For a thread of traced samples. @buffer and @shapes are the places of its values, or NULL. */
void rs_gecko_add_calls (RsGeckoReader *self, RsThread *thread, const char *buffer, const char *shapes);
void rs_gecko_read_tasks (RsGeckoReader *self);
/* After the threads. */
void rs_gecko_read_overhead (RsGeckoReader *self);

G_END_DECLS
