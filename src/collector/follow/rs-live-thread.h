/* A thread that is being followed: watches it through /proc, takes its samples, and writes its rows. */
#pragma once

#include "collector/follow/rs-live-process.h"
#include "collector/sampling/rs-samplers.h"

G_BEGIN_DECLS

struct RsLiveThread
{
  GList link; /* In the collector's list. */
  gint64 next_poll_ns;
  guint active_index; /* Or RS_NONE. */

  RsLiveProcess *process;
  pid_t tid;
  RsThreadIndex index; /* RS_NONE until something is recorded of it. */
  char name[16];
  char *own_name;        /* From the API, in place of the kernel's; or NULL. */
  gboolean unregistered; /* Through the API. */
  gboolean wanted;       /* Its name passes the filter. */
  gint64 start_ns;

  struct RsSlotReader *reader; /* NULL unless libringside is in it. */
  guint64 start_routine;
  RsStackIndex exit_stack; /* Or RS_NONE. */
  gboolean exiting;        /* It has left the program's code for good. */

  RsProcFile schedstat;
  RsProcFile syscall;
  RsProcFile comm;
  RsReading reading; /* The last from /proc. */
  RsSyscall call;    /* Where it is blocked. */
  gint64 last_call;  /* What a restart_syscall would resume. */
  gint64 cpu_ns;     /* The highest that its clock has shown, */
  gint64 known_ns;   /* and when we last heard of it. */
  gint64 last_run_ns;
  gint64 name_read_ns;
  gint64 children_read_ns;
  GQueue glimpses; /* Oldest first. */

  RsLedger *ledger;
  guint n_samples;     /* Since it began or was last closed off. */
  guint n_new_samples; /* Since rows were last written. */
  struct RsKin *kin;   /* Or NULL. */
  guint32 last_serial;
  RsLedgerRow open_wait; /* The wait that the rows so far end in; else its serial is 0. */

  RsSourceState source;
};

/* Its rows begin at @start_ns, when its clock showed @cpu_ns. */
RsLiveThread *rs_live_thread_new (RsLiveProcess *process, pid_t tid, gint64 start_ns, gint64 cpu_ns);
/* For one that was found in /proc. NULL if it has ended. */
RsLiveThread *rs_live_thread_discover (RsLiveProcess *process, pid_t tid);
/* Writes its last rows and frees it. Unless it has @exited, the profile gives it no end. */
void rs_live_thread_end (RsLiveThread *self, gboolean exited);

/* Whether what it does now goes into the profile. */
gboolean rs_live_thread_is_recorded (const RsLiveThread *self);
RsThreadIndex rs_live_thread_get_index (RsLiveThread *self);
/* @name need not end in a NUL. */
void rs_live_thread_set_name (RsLiveThread *self, const char name[16]);
void rs_live_thread_read_name (RsLiveThread *self);
void rs_live_thread_set_own_name (RsLiveThread *self, const char *name);
void rs_live_thread_set_unregistered (RsLiveThread *self, gboolean unregistered);
/* After its name or the filter has changed. */
void rs_live_thread_apply_filter (RsLiveThread *self);

/* Has it looked at in every round, until the next survey. */
void rs_live_thread_activate (RsLiveThread *self);
/* Reads its clocks, and its stack if it has newly blocked. FALSE if it has exited. */
gboolean rs_live_thread_poll (RsLiveThread *self);
/* Keeps what a poll would read, and neither unwinds nor names it. The next poll does. */
void rs_live_thread_glimpse (RsLiveThread *self);
/* Looks for a new name and new children. */
void rs_live_thread_survey (RsLiveThread *self, gint64 now_ns);
/* What libringside read of its clock. */
void rs_live_thread_note_clock (RsLiveThread *self, gint64 time_ns, gint64 cpu_ns);
void rs_live_thread_add_sample (RsLiveThread *self, const RsLedgerSample *sample);

/* Writes the rows that are ready. */
void rs_live_thread_settle (RsLiveThread *self);
/* Writes all rows so far. If no sample was taken since the last such call, CPU time goes to @label below its
 * exit stack, or to the samples of similar threads if that is NULL. */
void rs_live_thread_close_off (RsLiveThread *self, const char *label);

G_END_DECLS
