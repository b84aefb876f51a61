/* Turns what is known of one thread into rows that tile its life.
 *
 * Readings of the scheduler's clocks say how much time went to running, to waiting for a CPU and to being
 * blocked. Timed waits say where the blocked time went, and samples the running time. So totals are measured,
 * and only shares are estimated. This is arithmetic alone: times may be on any one clock. */
#pragma once

#include "model/profile/rs-copier.h"

G_BEGIN_DECLS

typedef struct
{
  RsState state;      /* RS_STATE_RUNNING if the thread is not blocked. */
  RsStackIndex stack; /* Or RS_NONE. */
  guint32 serial;     /* The same in readings of one unbroken wait, and never 0 there. */
  RsWaitTarget awaited;
  RsStringIndex object;
  gint32 holder_tid;          /* 0 if unknown. */
  const char *file_operation; /* Static; NULL unless the object is a regular file. */
} RsThreadWait;

#define RS_NO_WAIT ((RsThreadWait){ .state = RS_STATE_RUNNING, .stack = RS_NONE })

void rs_thread_wait_copy_names (RsThreadWait *self, RsCopier *copier);

/* The clocks of a thread that is not blocked may lag, as the kernel updates them at ticks and switches. */
typedef struct
{
  gint64 time_ns;
  gint64 cpu_ns;
  gint64 queued_ns; /* Spent waiting for a CPU; negative if unknown. */
  guint64 turns;    /* How often the thread was given a CPU. */
  RsThreadWait wait;
  gboolean is_late; /* The collector was held up, so the thread may have done anything since the last one. */
} RsReading;

typedef struct
{
  gint64 time_ns;
  gint64 wall_ns;
  /* A running row is all CPU time. The stack is RS_NONE where nothing explains the time. */
  RsThreadWait what;
  guint n_samples; /* 1 in the first row of a sample, which may have no length; else 0. */
} RsLedgerRow;

typedef struct RsLedger RsLedger;

RsLedger *rs_ledger_new (const RsReading *first);
void rs_ledger_free (RsLedger *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsLedger, rs_ledger_free)

/* Moves the first reading back to that time, with the same clocks. No rows may have been settled. */
void rs_ledger_backdate (RsLedger *self, gint64 time_ns);
/* A reading that is older than the last one is ignored. */
void rs_ledger_add_reading (RsLedger *self, const RsReading *reading);

/* A stretch that is known to have been spent in one wait, the delay after its wake-up included. They must
 * come in order. What lies before the rows so far is ignored. FALSE if the thread was stopped meanwhile,
 * which only the readings tell. */
gboolean rs_ledger_add_wait (RsLedger *self, RsRange range, RsState state, RsStackIndex stack);
/* A sample of the waits that are not added singly. It explains blocked time that no reading does. */
void rs_ledger_add_brief_wait (RsLedger *self, gint64 time_ns, RsState state, RsStackIndex stack);

typedef struct
{
  gint64 time_ns;
  gint64 weight_ns; /* The CPU time that such a sample stands for on average. */
  RsStackIndex stack;
  gboolean user_only; /* Its sampler is blind to system time, so it must not be stretched over that. */
} RsLedgerSample;

void rs_ledger_add_sample (RsLedger *self, const RsLedgerSample *sample);

/* Appends to @rows, an array of RsLedgerRow, the time that later readings and samples are not expected to
 * change. */
void rs_ledger_settle (RsLedger *self, GArray *rows);
/* The same for all the time up to the last reading. */
void rs_ledger_settle_all (RsLedger *self, GArray *rows);
/* Where the rows so far end. */
gint64 rs_ledger_get_settled_time (const RsLedger *self);
/* By how much the weight of the samples in rows exceeds the CPU time that they were given, since the last
 * call. @out_stack is that of the last. */
gint64 rs_ledger_take_surplus (RsLedger *self, RsStackIndex *out_stack);
/* Copies the stacks that it holds into a compacted builder; see rs-name-compaction.h. */
void rs_ledger_copy_names (RsLedger *self, RsCopier *copier);

G_END_DECLS
