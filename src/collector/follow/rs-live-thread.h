/* A thread that is being followed: its name, whether it is recorded, and its clocks and samples on their way
 * through its ledger into the profile. */
#pragma once

#include "collector/follow/rs-live-process.h"
#include "collector/follow/rs-wait-log.h"

G_BEGIN_DECLS

/* The samples in a row that found a thread in one pause of its runtime; see rs-thread-pauses.h. */
typedef struct
{
  guint n_samples; /* 0 if it is in none. */
  RsStackIndex stack;
  guint64 identity;
  gint64 before_ns, first_ns, last_ns; /* Of the stack before the run, its first, and the latest of all. */
  gint64 resumed_ns;                   /* When the recording last was. */
} RsPauseRun;

struct RsLiveThread
{
  GList link; /* In the roster's list. */
  gint64 next_poll_ns;
  guint active_index; /* In the roster's active threads, or RS_NONE. */

  RsRoster *roster;
  RsLiveProfile *profile;
  RsLiveProcess *process;
  GList process_link;
  pid_t tid;
  pid_t inner_tid;     /* In its own pid namespace; 0 until that is needed. */
  RsThreadIndex index; /* RS_NONE until something is recorded of it. */
  RsProcFile comm;
  char name[16];
  char *own_name;        /* From the API, in place of the kernel's; or NULL. */
  gboolean unregistered; /* Through the API. */
  gboolean wanted;       /* Its name passes the filter. */
  gint64 start_ns;
  guint64 start_routine;
  RsStackIndex exit_stack; /* Or RS_NONE. */
  gboolean exiting;        /* It has left the program's code for good. */

  RsStackIndex last_stack; /* The latest that was walked, */
  gint64 last_stack_ns;    /* and when; or 0. */

  RsChainThread chain;
  char *script_name; /* What its runtime calls it; or NULL. */
  gint64 script_name_due_ns;
  RsPauseRun pause;

  RsProcFile schedstat;
  RsReading reading; /* The last from /proc. */
  gint64 cpu_ns;     /* The highest that its clock has shown, */
  gint64 known_ns;   /* and when we last heard of it. */
  gint64 last_run_ns;
  gint64 queued_since_ns; /* If it waits for the GIL: the first of the polls in a row that found it so. */
  gint64 name_read_ns;
  gint64 children_read_ns;
  gboolean is_unreadable; /* The system does not let us read its memory. */

  RsUsageMeter usage;
  RsLedger *ledger;
  gint64 tick_period_ns;       /* What a sample at a tick stands for; 0 if it gets none. */
  guint n_samples;             /* Since it began or was last closed off. */
  guint n_new_samples;         /* Since rows were last written. */
  struct RsSiblings *siblings; /* Or NULL. */

  /* rs-thread-waits.c has these. */
  RsLedgerRow open_wait; /* The rough wait that the rows so far end in; else its serial is 0. */
  GArray *exact_waits;   /* RsEndedWait: those that the rows have yet to pass; or NULL. */
  RsEndedWait last_exact_wait;
  gint64 waits_logged_ns;
  guint64 named_address;      /* The last that it waited on, */
  RsStringIndex address_name; /* and its name. */

  /* Each belongs to the part of the collector that defines it. The first two are NULL without libringside. */
  struct RsSlotReader *slot_reader;
  struct RsEventReader *event_reader;
  struct RsThreadSampler *sampler;
  struct RsThreadPoller *poller;
};

/* Its rows begin with @first. */
RsLiveThread *rs_live_thread_new (RsLiveProcess *process, pid_t tid, const RsReading *first);
/* Writes its last rows. Unless it has @exited, the profile gives it no end. */
void rs_live_thread_free (RsLiveThread *self, gboolean exited);

/* Whether what it does now goes into the profile. */
gboolean rs_live_thread_is_recorded (const RsLiveThread *self);
/* FALSE where the program's settings leave a recorded thread only its clocks. */
gboolean rs_live_thread_wants_stacks (const RsLiveThread *self);
/* Whether libringside may have given it a slot that has yet to be taken in. */
gboolean rs_live_thread_may_have_new_slot (const RsLiveThread *self);
RsThreadIndex rs_live_thread_get_index (RsLiveThread *self);
pid_t rs_live_thread_get_inner_id (RsLiveThread *self);

/* @name need not end in a NUL. */
void rs_live_thread_set_name (RsLiveThread *self, const char name[16]);
void rs_live_thread_read_name (RsLiveThread *self);
/* Asks its runtime now and then. @chain is a recent one of this thread, or empty. */
void rs_live_thread_read_script_name (RsLiveThread *self, RsSlice chain);
void rs_live_thread_set_own_name (RsLiveThread *self, const char *name);
void rs_live_thread_set_unregistered (RsLiveThread *self, gboolean unregistered);
/* After its name or the filter has changed. */
void rs_live_thread_apply_filter (RsLiveThread *self);

/* A thread that was found through /proc may have slept before that, and so be older than it seemed. */
void rs_live_thread_backdate (RsLiveThread *self, gint64 start_ns);
/* Has it polled in every round, until the next survey. */
void rs_live_thread_activate (RsLiveThread *self);
/* Whether a poll of it was due well before that time, and did not come. */
gboolean rs_live_thread_is_overdue (const RsLiveThread *self, gint64 time_ns);
void rs_live_thread_add_reading (RsLiveThread *self, const RsReading *reading);
/* What libringside read of its clock. */
void rs_live_thread_note_clock (RsLiveThread *self, gint64 time_ns, gint64 cpu_ns);
/* Its last reading, which must be of a wait, still held at that time. */
void rs_live_thread_extend_wait (RsLiveThread *self, gint64 time_ns);
void rs_live_thread_add_sample (RsLiveThread *self, const RsLedgerSample *sample);

/* Writes the rows that are ready. */
void rs_live_thread_settle (RsLiveThread *self);
/* Writes all rows so far. If no sample was taken since the last such call, CPU time goes to @label below its
 * exit stack, or to the samples of sibling threads if that is NULL. */
void rs_live_thread_close_off (RsLiveThread *self, const char *label);
/* Copies the names that it holds into a compacted builder; see rs-name-compaction.h. */
void rs_live_thread_copy_names (RsLiveThread *self, RsCopier *copier);

G_END_DECLS
