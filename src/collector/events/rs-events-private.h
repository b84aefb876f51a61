/* What the parts of the event decoder share. Times here are on the profile's clock. */
#pragma once

#include "collector/account/rs-recent-map.h"
#include "collector/events/rs-event-heap.h"
#include "collector/events/rs-program-events.h"
#include "collector/follow/rs-marker-types.h"
#include "recorder/protocol/rs-events.h"

G_BEGIN_DECLS

/* ---- The clock ---- */

typedef struct
{
  guint64 first_ticks, ticks; /* Read together with first_ns and ns. */
  gint64 first_ns;            /* CLOCK_MONOTONIC */
  gint64 ns;
  double ns_per_tick;
  gint64 scale; /* The same, times 2 to the 32. */
} RsTickClock;

static inline gint64
rs_tick_clock_to_ns (const RsTickClock *self, guint64 ticks)
{
  return self->ns + (gint64) (((__int128) (gint64) (ticks - self->ticks) * self->scale) >> 32);
}

/* ---- Types and names ---- */

/* Of tasks, after those of ringside.h. */
enum
{
  RS_TYPE_TASK = RINGSIDE_TYPE_NETWORK + 1, /* In the order of RsTaskMarkerKind. */
  RS_TYPE_TASK_DISPATCH,
  RS_TYPE_TASK_LABEL,
  RS_N_BUILTIN_TYPES,
};

typedef struct
{
  RsCounter *counter;
  gint64 time_ns;
  double change, n_operations;
} RsCount;

/* What a name stands for. The builder hears of it when it is first used. */
typedef struct
{
  RsNameKind kind;
  guint32 argument;
  char *texts; /* Each with its NUL. */
  guint32 length;
  gboolean resolved;

  RsStringIndex string;
  RsCategoryIndex category; /* Or RS_NONE. */
  guint32 subcategory;      /* Or RS_NONE. */
  const char *function;     /* Where a scope was written, or "". */
  RsFrameIndex frame;       /* RS_NONE until it names a scope. */
  RsStackIndex last_prefix, last_stack;
  RsMarkerType *type;
  RsCounter *counter;
} RsEventName;

typedef struct RsCachedCall RsCachedCall;

struct RsEventNames
{
  RsEvents *events;
  RsImage *image;
  RsRingReader ring;
  GPtrArray *names;      /* RsEventName by number; NULL where there is none. */
  GHashTable *functions; /* RsStringIndex by address. */
  guint32 functions_generation;
  RsCachedCall *calls; /* NULL until a call is traced. */
  RsCounter *heap;     /* Or NULL. */
  RsHeap *allocations; /* Or NULL. */
};

RsEventNames *rs_event_names_new (RsEvents *events, RsImage *image);
/* For a number that is unknown or of another kind: the empty text, or NULL for other kinds. */
RsEventName *rs_event_names_find (RsEventNames *self, guint32 number, RsNameKind kind);
RsCounter *rs_event_names_add_counter (RsEventNames *self, const RsEventName *name);
RsStringIndex rs_event_names_get_function (RsEventNames *self, guint64 address, gint64 time_ns);

static inline RsEventName *
rs_event_names_get (RsEventNames *self, guint32 number, RsNameKind kind)
{
  RsEventName *name = number < self->names->len ? self->names->pdata[number] : NULL;

  if (G_LIKELY (name != NULL && name->resolved && name->kind == kind))
    return name;
  return rs_event_names_find (self, number, kind);
}

static inline RsEventName *
rs_event_names_get_text (RsEventNames *self, RingsideName number)
{
  return rs_event_names_get (self, number, RS_NAME_TEXT);
}

const RsMarkerType *rs_events_get_builtin_type (RsEvents *self, RingsideType number);
/* From the texts of a name. */
RsMarkerType *rs_marker_type_parse (RsBuilder *builder, const RsEventName *name);
/* The one of @name's texts that follows @text; the last again at the end. */
const char *rs_event_name_next_text (const RsEventName *name, const char *text);

/* ---- Markers ---- */

typedef struct
{
  RsStringIndex key;
  RsValueKind kind;
  RsValue value;
} RsPendingMarkerField;

/* A marker on its way to a thread. A copy has room only for the fields that it holds. */
typedef struct
{
  RsMarker marker;
  RingsideTiming timing;
  gint64 written_ns;
  RingsideStack stack; /* Still to be looked up, or 0. */
  RsThreadIndex thread;
  pid_t target; /* Still to be looked up, or 0. */
  guint n_fields;
  RsPendingMarkerField fields[RINGSIDE_MAX_FIELDS + 8];
} RsPendingMarker;

static inline void
rs_pending_marker_add (RsPendingMarker *self, RsStringIndex key, RsValueKind kind, RsValue value)
{
  RsPendingMarkerField *field = &self->fields[self->n_fields++];

  field->key = key;
  field->kind = kind;
  field->value = value;
}

static inline void
rs_pending_marker_init (RsPendingMarker *self, const RsEventName *name, const RsMarkerType *type,
                        gint64 time_ns)
{
  self->timing = RINGSIDE_INSTANT;
  self->stack = 0;
  self->thread = RS_NONE;
  self->target = 0;
  self->n_fields = 0;
  self->marker = RS_MARKER_INIT (name->string);
  self->marker.category = name->category != RS_NONE ? name->category : RS_CATEGORY_OTHER;
  self->marker.schema = type != NULL ? type->schema : RS_NONE;
  self->marker.start_ns = self->marker.end_ns = self->written_ns = time_ns;
}

static inline void
rs_pending_marker_write_to (RsPendingMarker *self, RsThread *thread)
{
  self->marker.first_field = thread->fields.rows.length;
  self->marker.n_fields = self->n_fields;
  for (guint i = 0; i < self->n_fields; i++)
    rs_thread_add_field (thread, self->fields[i].key, self->fields[i].kind, self->fields[i].value);
  rs_thread_add_marker (thread, &self->marker);
}

RsPendingMarker *rs_pending_marker_copy (const RsPendingMarker *self);
void rs_pending_marker_copy_names (RsPendingMarker *self, RsCopier *copier);
void rs_pending_marker_write (RsPendingMarker *self, RsBuilder *builder);
void rs_pending_marker_write_until (const RsPendingMarker *self, RsBuilder *builder, gint64 end_ns,
                                    RsMarkerPhase phase);

struct RsEvents
{
  RsRoster *roster;
  RsLiveProfile *profile;
  const RsRecordOptions *options;
  RsSession *session;  /* Or NULL. */
  RsCallTracer *calls; /* NULL unless calls are traced. */
  RsBuilder *builder;
  gboolean uses_tsc;
  RsTickClock clock;
  RsMarkerType *builtin_types[RS_N_BUILTIN_TYPES];

  /* What may depend on other threads' rings waits for the end of the pass. */
  GPtrArray *deferred; /* RsPendingMarker */
  GArray *counts;      /* RsCount */
  GHashTable *started; /* By thread and name: a GPtrArray of the RsPendingMarkers that await their ends. */
  guint n_started;
  GHashTable *counter_ends; /* By RsCounter: the time of its last row. */
  RsRecentMap stacks;       /* By RingsideStack. */

  RsPoolWarmth warmth;
  RsStringIndex recent_texts[256];

  guint64 n_requests; /* Numbers the network markers. */
  guint64 n_words, n_words_at_flush;
  gint64 stalled_ns;
  gint64 adopted_ns; /* Every thread that began before this has its reader. */
  gboolean has_seen_allocations;
};

void rs_events_flush_if_full (RsEvents *self);
void rs_events_place_deferred (RsEvents *self);
/* Writes the starts that have no end to @builder, and keeps them. */
void rs_events_write_started (RsEvents *self, RsBuilder *builder, gint64 end_ns);
void rs_events_copy_started_names (RsEvents *self, RsCopier *copier);
void rs_events_place_counts (RsEvents *self);

/* ---- One thread ---- */

typedef struct
{
  gint64 start_ns;
  RsStackIndex stack;
  guint32 position;        /* See rs_stack_position (). */
  const RsEventName *name; /* NULL for a traced call. */
  guint32 flags;           /* RsSpanFlags */
  guint32 n_fields;        /* Its values, in call_fields. */
} RsOpenSpan;

/* The latest wait with a stack in one function of libc, at one depth of the stack. */
typedef struct
{
  guint64 function;
  guint16 position;
  guint8 target;
  RsStackIndex stack;
  RsStackIndex estimated; /* The same under that label, once it is needed. */
} RsWaitPlace;

struct RsEventReader
{
  RsEvents *events;
  RsLiveThread *live;
  RsEventNames *names;
  RsThreadSlot *slot;
  RsRingReader ring;
  guint64 ticks;
  gint64 time_ns; /* Of the latest event. */

  /* The thread's row while its events are wanted, else NULL. They last were until hidden_since_ns. */
  RsThread *thread;
  gint64 hidden_since_ns;
  gint64 advanced_ns;

  RsOpenSpan *spans; /* Outermost first. */
  guint32 n_spans, spans_capacity;
  guint32 n_scopes;      /* Among the spans, and past their limit. */
  guint32 n_too_deep[2]; /* Calls, then scopes. */
  GArray *tasks;         /* Those that run, outermost first; or NULL. */
  RsStackIndex last_stack;
  RsWaitPlace wait_places[7];

  RsHeapThread *heap_thread; /* Or NULL. */

  RsRingReader values;
  RsCallField *call_fields; /* Those of the open spans in turn. */
  gsize n_call_fields, call_fields_capacity;
};

/* Of the innermost open span, or RS_NONE. */
static inline RsStackIndex
rs_event_spans_get_stack (const RsEventReader *self)
{
  return self->n_spans > 0 ? self->spans[self->n_spans - 1].stack : RS_NONE;
}

/* Whether a span has been written within the open one at @depth, which must then be written too. */
static inline gboolean
rs_event_spans_has_child (const RsEventReader *self, guint32 depth)
{
  const RsSpanTable *below =
      depth + 1 < self->thread->n_levels ? &self->thread->levels[depth + 1].spans : NULL;

  return below != NULL && below->rows.length > 0
         && below->start_ns[below->rows.length - 1] >= self->spans[depth].start_ns;
}

/* FALSE at the limit of depth. */
gboolean rs_event_spans_grow (RsEventReader *self);

/* Member by member, since a copy of the whole would wait for the caller's stores. */
G_ALWAYS_INLINE static inline void
rs_event_spans_open (RsEventReader *self, RsOpenSpan span)
{
  RsOpenSpan *top;

  self->n_scopes += span.name != NULL;
  if (G_UNLIKELY (self->n_spans == self->spans_capacity) && !rs_event_spans_grow (self))
    {
      self->n_too_deep[span.name != NULL]++;
      return;
    }
  top = &self->spans[self->n_spans++];
  top->start_ns = span.start_ns;
  top->stack = span.stack;
  top->position = span.position;
  top->name = span.name;
  top->flags = span.flags;
  top->n_fields = span.n_fields;
}

/* The innermost. */
void rs_event_spans_close (RsEventReader *self, RsSpanFlags flags);
void rs_event_spans_write_open (const RsEventReader *self, RsBuilder *builder, gint64 end_ns);

/* A CALL or RETURN word. */
void rs_event_read_call (RsEventReader *self, RsWordKind kind, guint64 payload);
/* Takes such words for as long as they need nothing unusual, and returns how many. */
gsize rs_event_read_plain_calls (RsEventReader *self, const volatile guint64 *words, gsize n_words,
                                 gint64 until_ns);
void rs_event_calls_return (RsEventReader *self, guint64 n_staying);
/* A VALUES word, with those that follow it. */
void rs_event_read_value_words (RsEventReader *self, guint64 payload, const volatile guint64 *words);
/* Gives the span that was last added to @level the values and the flags of the open one at @depth. */
void rs_event_calls_write_note (const RsEventReader *self, RsThread *thread, RsSpanLevel *level,
                                guint32 depth, guint32 flags);
RsFrameIndex rs_event_intern_script (RsEvents *events, const RsEventName *name);

/* Walks the RsSampleRecord that ends an event, with its script frames. */
gboolean rs_event_reader_walk (RsEventReader *self, const guint8 *data, gsize size, RsWalk *out_walk);

/* These take what follows an event's first word. Its size is a multiple of 8. */
void rs_event_read_marker (RsEventReader *self, const guint8 *data, gsize size);
void rs_event_read_stack (RsEventReader *self, const guint8 *data, gsize size);
void rs_event_read_wait (RsEventReader *self, const guint8 *data, gsize size);
void rs_event_read_wake (RsEventReader *self, const guint8 *data, gsize size);
void rs_event_read_turn (RsEventReader *self, const guint8 *data, gsize size);
void rs_event_read_values (RsEventReader *self, const guint8 *data, gsize size);
void rs_event_read_count (RsEventReader *self, const guint8 *data, gsize size);
void rs_event_read_allocation (RsEventReader *self, const guint8 *data, gsize size);
void rs_event_read_task (RsEventReader *self, RsEventType type, const guint8 *data, gsize size);
/* Writes the tasks that run as ending then, and keeps them. A thread's own start ends if it has @exited. */
void rs_event_tasks_write_running (const RsEventReader *self, RsBuilder *builder, gint64 end_ns,
                                   gboolean exited);
void rs_event_tasks_copy_names (RsEventReader *self, RsCopier *copier);

/* Copies an event's fixed part out of the ring. */
static inline gboolean
rs_event_copy (void *to, gsize wanted, const guint8 *data, gsize size)
{
  if (size < wanted)
    return FALSE;
  memcpy (to, data, wanted);
  atomic_signal_fence (memory_order_seq_cst);
  return TRUE;
}

/* A text in a ring. */
RsStringIndex rs_events_intern_text (RsEvents *self, const guint8 *data, gsize size);

G_END_DECLS
