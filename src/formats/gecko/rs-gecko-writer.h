/* The state of writing one Gecko profile, raw or processed, shared by the rs-gecko-write*.c files.
 *
 * Only what is used is written: events come first, and number the strings, stacks, frames and functions as
 * they meet them. A raw profile starts those tables afresh for each thread. */
#pragma once

#include "formats/gecko/rs-gecko-private.h"
#include "formats/io/rs-json-writer.h"

G_BEGIN_DECLS

/* The rows of a model's table that the file has, in the file's order. */
typedef struct
{
  GArray *numbers; /* By the model's row: the file's row plus 1, or 0. */
  GArray *rows;
} RsNumbering;

/* How the markers of one type are written. */
typedef struct
{
  RsStringIndex name;
  GArray *index_keys; /* RsStringIndex: the fields whose value is a string's index. */
  GArray *seen_keys;  /* Of a type without a schema, from which to make one; else NULL. */
  gboolean used;
  gboolean is_network;
  const char *gc_phases; /* Of a garbage collection: the key of its phases in the raw form. Else NULL. */
} RsGeckoType;

typedef enum
{
  RS_GECKO_KEY_UNSEEN,
  RS_GECKO_KEY_PLAIN,
  RS_GECKO_KEY_ESCAPED,
} RsGeckoKeyKind;

typedef struct
{
  RsJsonWriter *out;
  gboolean processed;
  const RsProfile *original;
  RsBuilder *builder; /* Has the original's rows, and those that only the file needs. */
  RsProfile *profile; /* The builder's. */
  const RsCategoryIndex *stack_categories;

  GArray *thread_order;  /* RsThreadIndex, in file order. */
  guint32 *thread_place; /* The reverse. */
  RsRange range;         /* What other tools are told to show. */
  RsWeight shown_weight; /* Of a recording's samples: wall, CPU or wait time, or samples. */
  gint64 interval_ns;    /* In the file. */
  double weight_per_row; /* Of repeated raw rows, where weights are no times. */

  RsGeckoType *types; /* By schema; then the untyped markers', and the spans'. */
  guint8 *key_kinds;  /* RsGeckoKeyKind, by string. */
  RsCategoryIndex wait_category;
  guint32 wait_subcategories[RS_N_STATES];
  GHashTable *category_of_tier;
  guint32 *subcategory_place;

  RsNumbering strings, stacks, frames, funcs;
  GArray *path;
  RsStringIndex *locations; /* By function, once made. */
} RsGeckoWriter;

/* Writes the member @key, an array with what @statement writes for each `row` below @length. */
#define RS_GECKO_WRITE_COLUMN(out, key, length, statement)                                                   \
  G_STMT_START                                                                                               \
  {                                                                                                          \
    rs_json_open (rs_json_key ((out), (key)), '[');                                                          \
    for (guint32 row = 0; row < (length) && !rs_json_writer_failed (out); row++)                             \
      (statement);                                                                                           \
    rs_json_close ((out), ']');                                                                              \
  }                                                                                                          \
  G_STMT_END

static inline void
rs_gecko_write_time (RsJsonWriter *out, gint64 time_ns)
{
  if (time_ns == RS_NO_TIME)
    rs_json_write_null (out);
  else
    rs_json_write_scaled (out, time_ns, RS_GECKO_TIME_DECIMALS);
}

/* RS_NONE is null. */
static inline void
rs_gecko_write_index (RsJsonWriter *out, guint32 index)
{
  if (index == RS_NONE)
    rs_json_write_null (out);
  else
    rs_json_write_uint (out, index);
}

static inline void
rs_gecko_write_text (RsGeckoWriter *self, const char *key, RsStringIndex text)
{
  rs_json_write_interned (rs_json_key (self->out, key), self->profile, text);
}

static inline void
rs_gecko_write_optional_text (RsGeckoWriter *self, const char *key, RsStringIndex text)
{
  if (text != RS_EMPTY_STRING)
    rs_gecko_write_text (self, key, text);
}

/* ---- rs-gecko-write.c ---- */

/* Opens a raw table with these columns, which end in NULL, up to its first row. */
void rs_gecko_open_rows (RsJsonWriter *out, const char *key, const char *const *columns);
void rs_gecko_close_rows (RsJsonWriter *out);
void rs_gecko_close_columns (RsJsonWriter *out, guint32 length);
/* The Firefox Profiler tells processes apart by pid, so one is made up where there is none. */
void rs_gecko_write_pid (RsGeckoWriter *self, RsProcessIndex process);

/* ---- rs-gecko-write-meta.c ---- */

void rs_gecko_write_meta (RsGeckoWriter *self);
void rs_gecko_write_child_meta (RsGeckoWriter *self);
void rs_gecko_write_libs (RsGeckoWriter *self);

/* ---- rs-gecko-write-schema.c ---- */

void rs_gecko_prepare_categories (RsGeckoWriter *self);
void rs_gecko_prepare_types (RsGeckoWriter *self);
void rs_gecko_free_types (RsGeckoWriter *self);
void rs_gecko_write_categories (RsGeckoWriter *self);
void rs_gecko_write_schemas (RsGeckoWriter *self);

static inline RsGeckoType *
rs_gecko_get_type (const RsGeckoWriter *self, RsSchemaIndex schema)
{
  return &self->types[MIN (schema, self->original->schemas.rows.length)];
}

static inline RsGeckoType *
rs_gecko_get_span_type (const RsGeckoWriter *self)
{
  return &self->types[self->original->schemas.rows.length + 1];
}

/* A field's key as the file has it. */
static inline RsStringIndex
rs_gecko_escape_key (RsGeckoWriter *self, RsStringIndex key)
{
  if (G_LIKELY (self->key_kinds[key] != RS_GECKO_KEY_ESCAPED))
    return key;
  return rs_builder_intern_printf (self->builder, RS_GECKO_KEY_ESCAPE "%s",
                                   rs_profile_get_string (self->profile, key));
}

static inline gboolean
rs_gecko_has_key (const GArray *keys, RsStringIndex key)
{
  for (guint i = 0; i < keys->len; i++)
    if (g_array_index (keys, RsStringIndex, i) == key)
      return TRUE;
  return FALSE;
}

/* ---- rs-gecko-write-names.c ---- */

void rs_gecko_numberings_init (RsGeckoWriter *self);
void rs_gecko_numberings_clear (RsGeckoWriter *self);
guint32 rs_gecko_number_string (RsGeckoWriter *self, RsStringIndex string);
/* RS_NONE stays. */
guint32 rs_gecko_number_stack (RsGeckoWriter *self, RsStackIndex stack);
void rs_gecko_write_shared (RsGeckoWriter *self);
/* A raw thread's tables, in the order of these calls. The last starts them afresh. */
void rs_gecko_write_raw_stacks (RsGeckoWriter *self);
void rs_gecko_write_own_funcs (RsGeckoWriter *self);
void rs_gecko_write_raw_strings (RsGeckoWriter *self);

/* ---- rs-gecko-write-samples.c and -markers.c ---- */

/* Chooses what one raw row stands for. */
void rs_gecko_prepare_samples (RsGeckoWriter *self);
void rs_gecko_write_samples (RsGeckoWriter *self, const RsThread *thread);
void rs_gecko_write_own_samples (RsGeckoWriter *self, const RsThread *thread);
void rs_gecko_write_counter (RsGeckoWriter *self, const RsCounter *counter, RsThreadIndex main_thread);

/* With the spans and the allocations. */
void rs_gecko_write_markers (RsGeckoWriter *self, const RsThread *thread);
void rs_gecko_write_own_spans (RsGeckoWriter *self, const RsThread *thread);

/* ---- rs-gecko-write-columns.c ---- */

/* An object with those members of a thread or a process that are set. */
void rs_gecko_write_own_record (RsGeckoWriter *self, RsRecord record, gconstpointer holder);
void rs_gecko_write_own_tables (RsGeckoWriter *self, const RsThread *thread);
/* The raw form's table of stacks comes before those tables, which use it. */
void rs_gecko_number_own_stacks (RsGeckoWriter *self, const RsThread *thread);

/* ---- rs-gecko-write-traced.c ---- */

/* Gives the writer's copy of each thread that has only amounts samples, made from the default weight. */
void rs_gecko_sample_amounts (RsGeckoWriter *self);
double rs_gecko_sum_traced_time (const RsThread *thread);
/* The table `samples`, made from the spans, of which @thread must have some. */
void rs_gecko_write_traced_samples (RsGeckoWriter *self, const RsThread *thread);

/* ---- rs-gecko-overhead.c and rs-gecko-write-gc.c ---- */

/* That of the thread's process, if it has one: an element of the list, or in the raw form the member. */
void rs_gecko_write_overhead (RsGeckoWriter *self, RsThreadIndex main_thread);
const char *rs_gecko_find_gc_phases (const char *type);
void rs_gecko_write_gc_timings (RsGeckoWriter *self, const RsGeckoType *type, const char *json);

G_END_DECLS
