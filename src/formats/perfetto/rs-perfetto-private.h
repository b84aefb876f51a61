/* A trace is a stream of packets. Each writer's packets form a sequence, in which later ones lean on earlier
 * ones for names, clocks and defaults. Events are not in time order across sequences, and their tracks may be
 * described later, so they are only noted as they come, and become spans, markers and samples at the end. */
#pragma once

#include "formats/io/rs-id-map.h"
#include "formats/io/rs-protobuf.h"
#include "formats/perfetto/rs-perfetto-numbers.h"
#include "formats/perfetto/rs-perfetto.h"

G_BEGIN_DECLS

#define RS_PERFETTO_MAX_WEIGHTS 1000
#define RS_PERFETTO_FLOW_KEY "flow"

/* What happened to a thread. The first values are those of RsState. */
typedef enum
{
  RS_PERFETTO_WOKEN = RS_N_STATES, /* Runnable, if it was blocked. */
  RS_PERFETTO_WAS_IO,              /* The wait that is ending was one for I/O. */
  RS_PERFETTO_GONE,
  RS_PERFETTO_SAMPLED,
  RS_PERFETTO_IN_SLICE,
} RsPerfettoChangeKind;

typedef struct
{
  gint64 time_ns;
  RsStackIndex stack;
  guint32 kind; /* RsPerfettoChangeKind */
} RsPerfettoChange;

typedef struct RsPerfettoTrack RsPerfettoTrack;

/* A thread, perhaps one that is only named. */
typedef struct
{
  guint32 index;
  gint64 pid, tid; /* 0 if unknown. */
  RsStringIndex name;
  RsThread *thread; /* NULL until something happens on it. */
  GArray *changes;
  gboolean has_states;
  const RsPerfettoTrack *span_track;
  guint n_spans;
} RsPerfettoTask;

typedef enum
{
  RS_PERFETTO_BEGIN,
  RS_PERFETTO_END,
  RS_PERFETTO_INSTANT,
  RS_PERFETTO_FLOW,
  RS_PERFETTO_FLOW_END,
} RsPerfettoEventKind;

typedef struct
{
  gint64 time_ns;
  RsStringIndex name;
  RsStackIndex stack;
  guint32 first_field, n_fields; /* In RsPerfetto.staging. */
  guint8 category;
  guint8 kind; /* RsPerfettoEventKind */
} RsPerfettoEvent;

struct RsPerfettoTrack
{
  RsStringIndex name;
  RsPerfettoTrack *parent;
  RsPerfettoTask *task; /* If it is a thread's own. */
  gint64 pid;
  GArray *events;

  RsCounter *counter; /* NULL until it has a value. */
  RsStringIndex unit;
  double multiplier;
  gboolean is_incremental;
  gboolean is_thread_clock;
  double level;
  guint64 level_epoch; /* That of the sequence which last added to the level. */
};

/* Each kind of track has ids of its own. */
typedef enum
{
  RS_PERFETTO_DESCRIBED_TRACKS,
  RS_PERFETTO_THREAD_TRACKS,
  RS_PERFETTO_ATRACE_TRACKS,
  RS_PERFETTO_ASYNC_TRACKS,
  RS_PERFETTO_NAMED_COUNTERS,
} RsPerfettoTrackSpace;

typedef struct
{
  guint32 weight; /* A row of the named weights, or RS_NONE. */
  double scale;
} RsPerfettoMeasure;

typedef struct
{
  guint32 id;
  gboolean is_incremental;
  guint64 unit_ns;
  guint64 newest;
  GArray *readings; /* How far it was from the trace's clock at each snapshot. */
} RsPerfettoClock;

typedef struct
{
  guint32 number;
  guint64 epoch; /* Differs for each sequence, and each time that its state is cleared. */
  gboolean lacks_state;
  RsIdMap
      interned; /* By the field of InternedData, to a string, a library, a frame, a stack or another row. */

  guint32 default_clock;
  guint64 default_track;
  GArray *default_extra_tracks[2]; /* For integers and for reals. */
  RsPerfettoMeasure perf_measure, sample_measure;

  /* From before there were tracks and clocks. */
  RsPerfettoTask *task;
  guint64 time_us;
} RsPerfettoSequence;

typedef struct
{
  RsBuilder *builder;
  gboolean is_damaged, has_losses;
  gint64 start_ns, end_ns;
  guint n_left_out, n_lone_ends;

  GPtrArray *sequences, *tracks, *tasks, *clocks;
  RsIdMap sequence_ids, track_ids, task_ids, clock_ids;
  RsIdMap process_names, process_commands, processes;
  RsIdMap running; /* By CPU: the thread that runs there. */
  RsIdMap weights, categories;
  GArray *measures;
  guint64 n_epochs;
  guint32 trace_clock;

  RsThread staging; /* Holds only fields, until it is known whose they are. */
  GString *text;
  GArray *numbers[6]; /* For repeated fields. */
} RsPerfetto;

typedef struct
{
  RsPerfettoSequence *sequence;
  gint64 time_ns; /* Or RS_NO_TIME. */
} RsPerfettoPacket;

static inline RsStringIndex
rs_perfetto_intern (RsPerfetto *self, const char *text)
{
  return rs_builder_intern_string (self->builder, text, -1);
}

static inline RsStringIndex
rs_perfetto_intern_field (RsPerfetto *self, RsProto field)
{
  return rs_builder_intern_string (self->builder, rs_proto_text (&field).data, (gssize) field.length);
}

static inline const char *
rs_perfetto_peek (RsPerfetto *self, RsStringIndex string)
{
  return rs_profile_get_string (rs_builder_peek (self->builder), string);
}

static inline RsStringIndex
rs_perfetto_get_string (const RsIdMap *strings, guint32 space, guint64 id)
{
  RsStringIndex string = rs_id_map_get (strings, space, id);

  return string != RS_NONE ? string : RS_EMPTY_STRING;
}

static inline void
rs_perfetto_include_time (RsPerfetto *self, gint64 time_ns)
{
  self->start_ns = MIN (self->start_ns, time_ns);
  self->end_ns = MAX (self->end_ns, time_ns);
}

/* Sorts stably an array whose items begin with a time. */
void rs_perfetto_sort_by_time (GArray *array);

/* ---- rs-perfetto-clocks.c ---- */

void rs_perfetto_clock_free (gpointer clock);
void rs_perfetto_read_snapshot (RsPerfetto *self, const RsPerfettoSequence *sequence, RsProto snapshot);
/* On the trace's clock. It advances an incremental clock. @sequence may be NULL for a built-in clock. */
gint64 rs_perfetto_convert_time (RsPerfetto *self, const RsPerfettoSequence *sequence, guint32 id,
                                 guint64 time);

/* ---- rs-perfetto-tracks.c ---- */

void rs_perfetto_task_free (gpointer task);
void rs_perfetto_track_free (gpointer track);
RsPerfettoTask *rs_perfetto_add_task (RsPerfetto *self, gint64 pid, gint64 tid);
/* @pid may be 0. */
RsPerfettoTask *rs_perfetto_find_task (RsPerfetto *self, gint64 pid, gint64 tid);
RsThread *rs_perfetto_get_thread (RsPerfetto *self, RsPerfettoTask *task);
RsPerfettoTrack *rs_perfetto_find_track (RsPerfetto *self, RsPerfettoTrackSpace space, guint64 id);
void rs_perfetto_read_track (RsPerfetto *self, RsPerfettoSequence *sequence, RsProto descriptor);
gint64 rs_perfetto_read_process (RsPerfetto *self, RsProto descriptor);
RsPerfettoTask *rs_perfetto_read_thread (RsPerfetto *self, RsPerfettoSequence *sequence, RsProto descriptor);
void rs_perfetto_read_process_tree (RsPerfetto *self, RsProto tree);
void rs_perfetto_set_counter (RsPerfetto *self, RsPerfettoTrack *track, gint64 time_ns, double level);
/* A counter that no descriptor has announced. */
RsPerfettoTrack *rs_perfetto_find_counter (RsPerfetto *self, gint64 pid, RsStringIndex name);
/* The thread that the track lies under, or else one that stands for its process. */
RsPerfettoTask *rs_perfetto_find_owner (RsPerfetto *self, const RsPerfettoTrack *track);
/* Names the threads and counters, and gives them their processes. */
void rs_perfetto_finish_tracks (RsPerfetto *self);

/* ---- rs-perfetto-fields.c ---- */

/* These add to the staged fields. */
void rs_perfetto_add_text_field (RsPerfetto *self, const char *key, RsStringIndex text);
void rs_perfetto_read_arg (RsPerfetto *self, const RsPerfettoSequence *sequence, RsProto arg);
/* "function (file:line)" */
RsStringIndex rs_perfetto_read_location (RsPerfetto *self, RsProto location);

/* ---- rs-perfetto-events.c ---- */

void rs_perfetto_add_event (RsPerfetto *self, RsPerfettoTrack *track, const RsPerfettoEvent *event);
void rs_perfetto_read_event_defaults (RsPerfettoSequence *sequence, RsProto defaults);
void rs_perfetto_read_event (RsPerfetto *self, const RsPerfettoPacket *packet, RsProto field);

/* ---- rs-perfetto-kernel.c ---- */

void rs_perfetto_read_ftrace (RsPerfetto *self, RsProto field);
void rs_perfetto_read_task_state (RsPerfetto *self, const RsPerfettoPacket *packet, RsProto event);
void rs_perfetto_read_process_stats (RsPerfetto *self, const RsPerfettoPacket *packet, RsProto stats);

/* ---- rs-perfetto-samples.c ---- */

void rs_perfetto_read_interned (RsPerfetto *self, RsPerfettoSequence *sequence, RsProto data);
RsStackIndex rs_perfetto_read_inline_stack (RsPerfetto *self, RsProto field);
RsPerfettoMeasure rs_perfetto_read_timebase (RsPerfetto *self, RsProto timebase);
RsPerfettoMeasure rs_perfetto_read_measure (RsPerfetto *self, RsProto descriptor);
void rs_perfetto_read_perf_sample (RsPerfetto *self, const RsPerfettoPacket *packet, RsProto sample);
void rs_perfetto_read_stack_sample (RsPerfetto *self, const RsPerfettoPacket *packet, RsProto field);
void rs_perfetto_read_streamed_samples (RsPerfetto *self, const RsPerfettoPacket *packet, RsProto samples);

/* ---- rs-perfetto-slices.c ---- */

gboolean rs_perfetto_finish_slices (RsPerfetto *reader, GError **error);

/* ---- rs-perfetto-states.c ---- */

void rs_perfetto_add_change (RsPerfetto *self, RsPerfettoTask *task, RsPerfettoChange change);
/* After the slices. */
void rs_perfetto_finish_states (RsPerfetto *self);

G_END_DECLS
