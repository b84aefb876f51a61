/* What the parts of the collector share. All of it belongs to the collector's one thread. Times are
 * CLOCK_MONOTONIC until they go into the builder. */
#pragma once

#include "collector/calls/rs-call-tracer.h"
#include "collector/events/rs-program-events.h"
#include "collector/follow/rs-live-thread.h"
#include "collector/host/rs-launch.h"
#include "collector/output/rs-output.h"
#include "collector/output/rs-row-reuse.h"
#include "collector/rs-collector.h"
#include "collector/rs-requests.h"
#include "collector/rs-session-reader.h"

G_BEGIN_DECLS

struct RsCollector
{
  const RsRecordOptions *options;
  RsSayFunc say;
  RsOutput *output;
  RsBuilder *builder;
  RsRowReuse *recycler;
  RsModuleCache *modules;
  RsUnwinder *unwinder;
  RsSymbolizer *symbolizer;
  RsCallTracer *calls; /* NULL unless calls are traced. */
  RsSession *session;  /* NULL after attaching, and where shared memory is refused. */
  RsSessionReader *pool;
  RsEvents *events;
  RsRequests *requests;
  guint8 process_slot_taken[RS_MAX_PROCESSES]; /* By an RsImage. */
  RsSamplers *sources;
  struct RsControl *control;
  RsInheritance inheritance;

  GHashTable *processes; /* RsLiveProcess by pid. */
  GHashTable *threads;   /* RsLiveThread by tid. */
  GQueue thread_list;    /* The same, oldest first. */
  GPtrArray *active;     /* Those that may need a poll before the next survey, and NULL for ended ones. */
  GHashTable *kin;       /* Spare samples of short threads; see rs-thread-rows.h. */
  gsize renewed_bytes;   /* What the names took after rs-name-compaction.c last ran. */
  GArray *rows;          /* Scratch: RsLedgerRow. */

  pid_t root_pid;
  RsProcessIndex root_process;
  gboolean attached;
  gboolean root_ended;
  int root_status; /* From waitpid (). */

  gint64 origin_ns;       /* The profile's time zero. */
  gint64 paused_since_ns; /* Or RS_NO_TIME. */
  gint64 last_new_wait_ns;
  gboolean recording;
  gboolean stop_requested;
  gboolean orphans_possible; /* A process has ended since the last survey. */
  gboolean surveyed;         /* What is found from now on was born during the recording. */

  gint64 cpu_ns;                  /* Of all threads that were followed. */
  gint64 earlier_children_cpu_ns; /* Inherited from a shell that became us by exec. */
  guint64 n_samples;
  gulong n_bad_rules;
  gboolean sampling_refused;
};

static inline gint64
rs_collector_to_profile_time (const RsCollector *self, gint64 time_ns)
{
  return time_ns - self->origin_ns;
}

static inline gboolean
rs_collector_is_paused (const RsCollector *self)
{
  return self->paused_since_ns != RS_NO_TIME;
}

static inline RsLiveThread *
rs_collector_find_thread (const RsCollector *self, pid_t tid)
{
  return g_hash_table_lookup (self->threads, GINT_TO_POINTER (tid));
}

static inline RsLiveProcess *
rs_collector_find_process (const RsCollector *self, pid_t pid)
{
  return g_hash_table_lookup (self->processes, GINT_TO_POINTER (pid));
}

/* A label such as "[unsampled]" below @prefix, which may be RS_NONE. */
RsStackIndex rs_collector_intern_label (RsCollector *self, RsStackIndex prefix, const char *label);
RsStringIndex rs_collector_intern_id (RsCollector *self, pid_t id);
/* Whether a name or id passes a filter, which may be NULL. */
gboolean rs_filter_accepts (GStrv patterns, const char *name, pid_t id);

/* Until the recording is to end. */
void rs_collector_run_loop (RsCollector *self);
/* Drains every ring and polls every thread. */
void rs_collector_catch_up (RsCollector *self);
void rs_collector_flush (RsCollector *self);
/* After a pause, or a change of settings, at that time. */
void rs_collector_reset_sources (RsCollector *self, gint64 now_ns);
void rs_collector_set_paused (RsCollector *self, gboolean paused);
/* Flushes everything up to this instant, as a snapshot needs. */
void rs_collector_flush_all (RsCollector *self);
/* Takes what waitpid () has to tell: ptrace stops, and the ends of children. */
void rs_collector_reap (RsCollector *self);

G_END_DECLS
