/* The processes and threads that are being followed, and which of them the user wants recorded. All of it
 * belongs to the collector's one thread. */
#pragma once

#include "collector/output/rs-live-profile.h"

G_BEGIN_DECLS

typedef struct RsLiveProcess RsLiveProcess;
typedef struct RsLiveThread RsLiveThread;
typedef struct RsWaitLog RsWaitLog;

/* A flight recording gives the row to another process after a few seconds. */
typedef struct
{
  RsProcessIndex index;
  gint64 ended_ns;
} RsEndedRow;

typedef struct
{
  const RsRecordOptions *options;
  RsLiveProfile *profile;

  GHashTable *processes; /* RsLiveProcess by pid. */
  GHashTable *threads;   /* RsLiveThread by tid. */
  GQueue thread_list;    /* The same, oldest first. */
  GPtrArray *active;     /* Those that may need a poll before the next survey, and NULL for ended ones. */

  pid_t root_pid;              /* The program that was launched or attached to. */
  RsProcessIndex root_process; /* Its row, or RS_NONE. */
  gboolean is_attached;
  pid_t recently_ended[64];   /* In a circle. */
  RsEndedRow recent_rows[64]; /* Theirs. */
  guint n_ended;
  gint64 last_end_ns; /* Of any thread. */
  gint64 cpu_ns;      /* Of all that was followed. */
  guint64 n_samples;
  guint64 seen_serial; /* The session's slots up to this one have been taken in, or given up on. */

  gint64 poll_due_ns; /* By when the collector means to poll the active threads again. */
  gint64 resumed_ns;  /* When it last came to that late, as after being stopped. */

  struct RsSyscallReader *syscalls; /* NULL unless they are counted. */

  RsWaitLog *waits;
  GHashTable *siblings; /* See rs-sibling-estimates.h. */
  GArray *rows;         /* Scratch: RsLedgerRow. */
} RsRoster;

/* @options may change while it lives. */
RsRoster *rs_roster_new (const RsRecordOptions *options, RsLiveProfile *profile);
/* Every process must have been freed. */
void rs_roster_free (RsRoster *self);

static inline RsLiveThread *
rs_roster_find_thread (const RsRoster *self, pid_t tid)
{
  return g_hash_table_lookup (self->threads, GINT_TO_POINTER (tid));
}

static inline RsLiveProcess *
rs_roster_find_process (const RsRoster *self, pid_t pid)
{
  return g_hash_table_lookup (self->processes, GINT_TO_POINTER (pid));
}

/* A round's own work, and a busy machine, put a poll off by up to this. */
#define RS_POLL_GRACE_NS (12 * RS_NS_PER_MS)

static inline void
rs_roster_begin_polls (RsRoster *self, gint64 now_ns)
{
  if (now_ns - self->poll_due_ns > RS_POLL_GRACE_NS)
    self->resumed_ns = now_ns;
}

/* Whether @pid is followed, or was until a moment ago. */
gboolean rs_roster_knows_process (const RsRoster *self, pid_t pid);

/* Whether a name or id passes a filter, which may be NULL. */
gboolean rs_filter_accepts (GStrv patterns, const char *name, pid_t id);

G_END_DECLS
