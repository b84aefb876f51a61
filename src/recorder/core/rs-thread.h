/* What the library keeps for each thread. Only that thread and its signal handlers touch it, except that
 * the thread which joins a session gives slots to all that already run. */
#pragma once

#include "recorder/core/rs-process.h"
#include "recorder/protocol/rs-events.h"

#include <signal.h>

typedef struct
{
  uintptr_t low, high;
} RsStackBounds;

static inline bool
rs_stack_contains (RsStackBounds stack, uintptr_t address)
{
  return address >= stack.low && address < stack.high;
}

static inline RsStackBounds
rs_stack_bounds (const stack_t *stack)
{
  if (stack->ss_flags & SS_DISABLE)
    return (RsStackBounds){ 0 };
  return (RsStackBounds){ (uintptr_t) stack->ss_sp, (uintptr_t) stack->ss_sp + stack->ss_size };
}

typedef struct
{
  RsRingWriter samples, events, values;
} __attribute__ ((aligned (64))) RsWriters;

/* What waits/ keeps from one wait of the thread to the next. */
typedef struct
{
  int64_t off_cpu_ns; /* The clock less the thread's CPU time, */
  long n_blocks;      /* and how often it had blocked, when they were last read. */
  int64_t brief_ns;   /* In waits that were not kept, since one was last sampled. */
  int64_t turn_start_ns;
  uint64_t n_calls;

  const void
      *retried_wait; /* Its place on the stack, if the last wait timed out and may be taken up again. */
  uint64_t retried_key;
  int64_t retry_start_ns, retry_end_ns;
} RsThreadWaits;

typedef struct RsThreadState RsThreadState;
typedef struct RsThreadCalls RsThreadCalls;

struct RsThreadState
{
  RsWriters *writers; /* Never NULL. Without a slot they have no room and no session. */
  uint64_t last_ticks;
  _Atomic bool emitting; /* An event is half written. */
  bool lost_events;
  RsThreadCalls *calls; /* NULL until it makes a traced call. */

  RsThreadSlot *_Atomic slot;
  int tid;
  int timer; /* -1 if none. */
  int64_t interval_ns;
  bool is_suspended; /* The kernel has the sample signal blocked, so the timer rests. */
  bool has_passed_over_sample;
  int64_t next_copy_cpu_ns; /* No stack is copied before this, unless it has shrunk to half of the next. */
  size_t copied_depth;

  RingsideTask task;
  RingsideTask start_task; /* Of this thread until it runs, and then of its latest forked child. */
  uint64_t last_id;
  RingsideName name;
  int n_registrations;
  bool unregistered, asleep;
  RingsideScope sleep_scope;

  RsChainThread chain;
  RsThreadWaits waits;

  RsStackBounds stack;
  stack_t signal_stack; /* Ours, on which the kernel delivers signals while owns_signal_stack. */
  bool owns_signal_stack;
  bool keeps_signal_stack;      /* The program's must stay in the kernel. */
  stack_t program_signal_stack; /* What the program then believes to be its alternate stack. */

  void *(*start_routine) (void *);
  void *start_argument;
  bool start_mask_exempts_sample_signal;
  RsWriters *own_writers; /* Where they are while it has a slot. The kernel clears them in a child. */
  int n_destructor_rounds;
  RsThreadState *previous, *next;

  RingsideOpenScopes_ scopes[]; /* One. Most of it is never touched. */
};

/* NULL in a thread that libc started by itself, and once a thread is ending. */
extern __thread RsThreadState *rs_current_thread;

/* NULL also in a child that was made without libc, which has its parent's state. @self may be NULL. */
static inline RsThreadSlot *
rs_thread_get_slot (const RsThreadState *self)
{
  return self != NULL && self->writers->events.session != NULL ? self->slot : NULL;
}

/* Registers the calling thread, the first. */
void rs_threads_init (void);
void rs_threads_join (RsSession *session);
/* While the session's scopes are off: rs_emit_thread_state () for every thread. */
void rs_threads_emit_states (void);
/* 0 stops them. */
void rs_threads_set_timers (int64_t interval_ns);
void rs_threads_stop_sampling (void);
/* After mlockall. */
void rs_threads_unlock_memory (void);
/* Registers a thread that the library did not see start. NULL if the thread is ending. */
RsThreadState *rs_thread_adopt (void);
void rs_threads_after_fork (void);
/* The calling thread writes no more. */
void rs_thread_leave_slot (void);

void rs_thread_write_end (RsRecordType type);
