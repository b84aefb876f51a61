/* Fills a profile's tables. One thread owns a builder; the snapshots that it takes are for everyone.
 *
 * The builder trusts the indexes and times it is given, so a reader checks its input first. The intern
 * functions return the existing row if there is an equal one; the add functions always make a new one. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

typedef struct RsBuilder RsBuilder;

RsBuilder *rs_builder_new (void);
/* Starts from all that @profile holds, sharing its columns until they change. */
RsBuilder *rs_builder_new_from_profile (const RsProfile *profile);
void rs_builder_free (RsBuilder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsBuilder, rs_builder_free)

/* The profile under construction, to read and to set meta in. Its address never changes. It is no
 * snapshot: do not ref it or derive from it. Call rs_table_unshare () before rewriting rows. */
RsProfile *rs_builder_peek (RsBuilder *self);
/* The profile so far, in time proportional to its threads. Samples must have been added in order. */
RsProfile *rs_builder_snapshot (RsBuilder *self);
/* Sorts the tables that must be in time order, settles the waits, and takes the last snapshot. Fails if the
 * strings passed their limit of 2 GB, or found no memory. */
RsProfile *rs_builder_finish (RsBuilder *self, GError **error);

/* Any bytes: what is not UTF-8, and NUL, becomes U+FFFD. A negative @length means up to a NUL. NULL is "". */
RsStringIndex rs_builder_intern_string (RsBuilder *self, const char *text, gssize length);
RsStringIndex rs_builder_intern_printf (RsBuilder *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Matched by name: the first colour stays. */
RsCategoryIndex rs_builder_intern_category (RsBuilder *self, const char *name, RsColor color);
guint32 rs_builder_intern_subcategory (RsBuilder *self, RsCategoryIndex category, const char *name);

typedef struct
{
  RsStringIndex name, path, debug_name, debug_path, breakpad_id, code_id, arch;
} RsLib;

typedef struct
{
  RsStringIndex name;
  RsLibIndex lib;
  RsStringIndex file;
  guint32 line, column;
  guint8 flags;
  RsStringIndex scope_name;
} RsFunc;

typedef struct
{
  RsFuncIndex func;
  guint64 address;
  guint32 line, column;
  RsCategoryIndex category;
  guint32 subcategory;
  RsStringIndex tier;
  guint64 context_id;
  guint16 inline_depth;
} RsFrame;

/* Rows with everything else absent. */
#define RS_FUNC_INIT(name_) ((RsFunc){ .name = (name_), .lib = RS_NONE })
#define RS_FRAME_INIT(func_)                                                                                 \
  ((RsFrame){ .func = (func_), .address = RS_NO_ADDRESS, .category = RS_NONE, .subcategory = RS_NONE })

RsLib rs_profile_get_lib (const RsProfile *profile, RsLibIndex lib);
RsFunc rs_profile_get_func (const RsProfile *profile, RsFuncIndex func);
RsFrame rs_profile_get_frame (const RsProfile *profile, RsFrameIndex frame);

RsLibIndex rs_builder_intern_lib (RsBuilder *self, const RsLib *lib);
RsFuncIndex rs_builder_intern_func (RsBuilder *self, const RsFunc *func);
RsFuncIndex rs_builder_add_func (RsBuilder *self, const RsFunc *func);
RsFrameIndex rs_builder_intern_frame (RsBuilder *self, const RsFrame *frame);
RsFrameIndex rs_builder_add_frame (RsBuilder *self, const RsFrame *frame);
RsStackIndex rs_builder_intern_stack (RsBuilder *self, RsStackIndex prefix, RsFrameIndex frame);
RsStackIndex rs_builder_add_stack (RsBuilder *self, RsStackIndex prefix, RsFrameIndex frame);
/* The frame of an RS_FUNC_LABEL function. @category may be RS_NONE. */
RsFrameIndex rs_builder_intern_label (RsBuilder *self, RsStringIndex name, RsCategoryIndex category);
/* The same for a scope. @label is its @name, and then its text if it has one. */
RsFrameIndex rs_builder_intern_scope (RsBuilder *self, RsStringIndex name, RsStringIndex label,
                                      RsCategoryIndex category);

typedef struct
{
  RsStringIndex key, label, text, graph_color;
  guint8 format, flags, graph;
} RsSchemaField;

typedef struct
{
  RsStringIndex name, description, chart_label, table_label, tooltip_label, color_field;
  guint8 display, stack_based, declared;
} RsSchema;

/* Matched by name: the first one stays. So declare a file's schemas before its undeclared types. */
RsSchemaIndex rs_builder_intern_schema (RsBuilder *self, const RsSchema *schema, const RsSchemaField *fields,
                                        guint n_fields);

typedef struct
{
  RsStringIndex name, unit, stands_for;
  guint8 flags;
} RsNamedWeight;

/* These two give a row of the named weights. Interning matches by name and unit; a weight that has another's
 * name but not its unit gets a number after the name. */
guint32 rs_builder_add_named_weight (RsBuilder *self, const RsNamedWeight *weight);
guint32 rs_builder_intern_named_weight (RsBuilder *self, const RsNamedWeight *weight);
/* @name, with a number after it if a weight, built-in or not, has it already. */
RsStringIndex rs_builder_choose_weight_name (RsBuilder *self, const char *name);

void rs_builder_set_property (RsBuilder *self, const char *key, const char *json, gssize length);
/* A sentence for the user. A repeat is dropped. */
void rs_builder_add_warning_text (RsBuilder *self, const char *english);
/* @format is marked with N_ (), and the arguments are in no language. The profile gets the English sentence,
 * and rs_profile_translate () gives it in the user's. */
void rs_builder_add_warning (RsBuilder *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* The same, with the first three arguments of ngettext (). */
void rs_builder_add_plural_warning (RsBuilder *self, const char *singular, const char *plural, gulong count,
                                    ...) G_GNUC_PRINTF (3, 5);
void rs_builder_add_gap (RsBuilder *self, RsGapKind kind, RsProcessIndex process, RsThreadIndex thread,
                         RsRange range);

/* These start with everything else absent. Set members through rs_builder_peek (), at any time. */
RsProcessIndex rs_builder_add_process (RsBuilder *self, RsStringIndex pid, RsStringIndex name);
RsThreadIndex rs_builder_add_thread (RsBuilder *self, RsProcessIndex process, RsStringIndex tid,
                                     RsStringIndex name);
RsCounter *rs_builder_add_counter (RsBuilder *self, RsProcessIndex process, RsStringIndex name);

static inline RsThread *
rs_builder_get_thread (RsBuilder *self, RsThreadIndex thread)
{
  return rs_builder_peek (self)->threads[thread];
}

/* Empties the tables of every thread and counter and keeps all names: for a collector that has written
 * them out. */
void rs_builder_drop_events (RsBuilder *self);
/* Empties the shared tables, as in a new builder. Every index into them is then void, also those in the meta
 * and in the processes, threads and counters, which the caller must set again. */
void rs_builder_drop_names (RsBuilder *self);

/* ---- Events. These take a builder's thread or counter, never a snapshot's. Different threads' tables
 * share nothing, so several workers may each fill their own. ---- */

typedef struct
{
  gint64 time_ns;
  RsStackIndex stack;
  gint64 wall_ns, cpu_ns;
  double weight;
  float event_delay_ms;
  guint8 state;
  guint32 count;
} RsSample;

static inline void
rs_thread_add_sample (RsThread *thread, const RsSample *sample)
{
  RsSampleTable *samples = &thread->samples;
  guint32 row = rs_table_append (&samples->rows, &rs_sample_layout);

  samples->time_ns[row] = sample->time_ns;
  samples->stack[row] = sample->stack;
  samples->wall_ns[row] = sample->wall_ns;
  samples->cpu_ns[row] = sample->cpu_ns;
  samples->weight[row] = sample->weight;
  samples->event_delay_ms[row] = sample->event_delay_ms;
  samples->state[row] = sample->state;
  samples->count[row] = sample->count;
}

/* A payload is a run of fields: note thread->fields.rows.length, add them, then add their marker or span. */
static inline void
rs_thread_add_field (RsThread *thread, RsStringIndex key, RsValueKind kind, RsValue value)
{
  RsFieldTable *fields = &thread->fields;
  guint32 row = rs_table_append (&fields->rows, &rs_field_layout);

  fields->key[row] = key;
  fields->value[row] = value;
  fields->kind[row] = kind;
}

typedef struct
{
  gint64 start_ns, end_ns;
  RsStringIndex name;
  RsCategoryIndex category;
  RsSchemaIndex schema;
  RsStackIndex stack;
  guint32 first_field, n_fields;
  guint8 phase;
} RsMarker;

#define RS_MARKER_INIT(name_) ((RsMarker){ .name = (name_), .schema = RS_NONE, .stack = RS_NONE })

guint32 rs_thread_add_marker (RsThread *thread, const RsMarker *marker);
RsMarker rs_thread_get_marker (const RsThread *thread, guint32 marker);

/* The level at @depth, made if need be. Other levels may move. */
RsSpanLevel *rs_thread_ensure_level (RsThread *thread, guint32 depth);

/* Spans of a level must be added in time order, and each must lie within one of the level above. */
static inline void
rs_span_level_add (RsSpanLevel *level, gint64 start_ns, gint64 end_ns, RsStackIndex stack)
{
  guint32 row = rs_table_append (&level->spans.rows, &rs_span_layout);

  level->spans.start_ns[row] = start_ns;
  level->spans.stack[row] = stack;
  if (G_LIKELY (end_ns - start_ns < RS_SPAN_LONG))
    level->spans.duration[row] = end_ns - start_ns;
  else
    {
      guint32 long_row = rs_table_append (&level->long_spans.rows, &rs_long_span_layout);

      level->long_spans.end_ns[long_row] = end_ns;
      level->spans.duration[row] = RS_SPAN_LONG | long_row;
    }
}

/* For data that stops early: gives unended callers to the last spans, whose own had not yet returned. */
void rs_thread_close_spans (RsThread *thread, const RsStackTable *stacks);

/* Gives the level's newest span a payload or flags. */
void rs_span_level_add_note (RsSpanLevel *level, guint32 first_field, guint32 n_fields, RsSpanFlags flags);

typedef struct
{
  gint64 time_ns;
  RsStackIndex stack;
  gint64 bytes;
  guint64 address;
  RsStringIndex class_name;
  guint8 is_js;
  guint32 count; /* 0 is taken as 1. */
  float error;
  gboolean is_remainder; /* Of a block that was partly unmapped: it is not new, so its count is 0. */
} RsAllocation;

void rs_thread_add_allocation (RsThread *thread, const RsAllocation *allocation);

typedef struct
{
  gint64 time_ns;
  RsStackIndex stack;
  guint32 weight; /* A row of the named weights. */
  double value;
  guint32 count;
} RsAmount;

void rs_thread_add_amount (RsThread *thread, const RsAmount *amount);

typedef struct
{
  gint64 start_ns, end_ns, delay_ns;
  RsStackIndex stack;
  RsStringIndex object;
  RsThreadIndex waker;
  RsStackIndex waker_stack;
  guint8 target, wake, flags;
} RsWaitRow;

#define RS_WAIT_ROW_INIT ((RsWaitRow){ .stack = RS_NONE, .waker = RS_NONE, .waker_stack = RS_NONE })

void rs_thread_add_wait (RsThread *thread, const RsWaitRow *wait);
RsWaitRow rs_thread_get_wait (const RsThread *thread, guint32 row);
void rs_thread_add_syscalls (RsThread *thread, gint64 time_ns, RsStringIndex name, guint32 count,
                             gint64 total_ns);
void rs_counter_add_sample (RsCounter *counter, gint64 time_ns, double delta, double operations);

G_END_DECLS
