#include "recorder/core/rs-thread.h"

#include "recorder/core/rs-emit.h"
#include "recorder/core/rs-hooks.h"
#include "recorder/core/rs-lock.h"
#include "recorder/core/rs-own-usage.h"
#include "recorder/core/rs-real.h"
#include "recorder/core/rs-sampler.h"
#include "recorder/core/rs-signal-mask.h"
#include "recorder/core/rs-signals.h"
#include "recorder/protocol/rs-glibc.h"

#include <limits.h>
#include <sys/mman.h>
#include <sys/prctl.h>

/* One mapping holds a guard page, the signal stack and the state. */
enum
{
  SIGNAL_STACK_SIZE = 256 << 10,
  /* Where address space or locked memory is scarce. Go, whose handlers run on it, needs half of this. */
  SMALL_SIGNAL_STACK_SIZE = 64 << 10,
  STATE_SIZE = sizeof (RsThreadState) + sizeof (RingsideOpenScopes_),
  WRITERS_PER_MAPPING = 64,
  MAX_WARM_STATES = 64,
  /* Room for the frames that libc and sanitizers have above a start routine. */
  START_FRAMES_SIZE = 1024,
  /* The kernel maps nothing else this close below the first thread's stack. */
  MAIN_STACK_GAP = 120 << 20,
};

__thread RsThreadState *rs_current_thread;
__thread RingsideOpenScopes_ *ringside_scopes_;

static __thread bool was_registered;
static _Atomic bool timers_rest; /* Those of new threads too. */

static RsWriters no_writers;
static pthread_key_t end_key;

static struct
{
  RsLock lock;
  RsThreadState *running, *spare;
  _Atomic int n_spare;
  RsWriters *unused_writers;
  int n_unused_writers;
} threads;

static RsWriters *
new_writers (void)
{
  RsWriters *writers = NULL;

  rs_lock (&threads.lock);
  if (threads.n_unused_writers == 0
      && (threads.unused_writers = rs_map_memory (WRITERS_PER_MAPPING * sizeof *writers)) != NULL)
    {
      rs_syscall (SYS_madvise, threads.unused_writers, WRITERS_PER_MAPPING * sizeof *writers,
                  MADV_WIPEONFORK);
      threads.n_unused_writers = WRITERS_PER_MAPPING;
    }
  if (threads.n_unused_writers > 0)
    writers = &threads.unused_writers[--threads.n_unused_writers];
  rs_unlock (&threads.lock);
  return writers;
}

static RsThreadState *
map_state (void)
{
  size_t stack_size = rs_process.session != NULL && !rs_session_has_largest_pool () ? SMALL_SIGNAL_STACK_SIZE
                                                                                    : SIGNAL_STACK_SIZE;
  RsWriters *writers = new_writers ();
  uint8_t *mapping = writers != NULL ? rs_map_memory (RS_PAGE_SIZE + stack_size + STATE_SIZE) : NULL;
  RsThreadState *self;

  if (mapping == NULL)
    return NULL;
  rs_syscall (SYS_mprotect, mapping, RS_PAGE_SIZE, PROT_NONE);
  self = (RsThreadState *) (mapping + RS_PAGE_SIZE + stack_size);
  self->signal_stack = (stack_t){ .ss_sp = mapping + RS_PAGE_SIZE, .ss_size = stack_size };
  self->own_writers = writers;
  return self;
}

static RsThreadState *
new_state (void)
{
  RsThreadState *self;

  rs_lock (&threads.lock);
  self = threads.spare;
  if (self != NULL)
    {
      threads.spare = self->next;
      threads.n_spare--;
    }
  rs_unlock (&threads.lock);

  if (self == NULL && (self = map_state ()) == NULL)
    return NULL;
  *self = (RsThreadState){
    .writers = &no_writers,
    .own_writers = self->own_writers,
    .timer = -1,
    .signal_stack = self->signal_stack,
    .program_signal_stack.ss_flags = SS_DISABLE,
  };
  self->scopes->depth = 0;
  return self;
}

/* It stays mapped, since unmapping makes every other thread wait. */
static void
free_state (RsThreadState *self)
{
  if (threads.n_spare >= MAX_WARM_STATES)
    rs_syscall (SYS_madvise, self->signal_stack.ss_sp, self->signal_stack.ss_size, MADV_DONTNEED);
  rs_lock (&threads.lock);
  self->next = threads.spare;
  threads.spare = self;
  threads.n_spare++;
  rs_unlock (&threads.lock);
}

static void
start_recording (RsThreadState *self)
{
  RsSession *session = rs_process.session;
  RsWriters *writers = self->own_writers;
  RsThreadSlot *slot;

  if (session == NULL || rs_process.local->slot == NULL || !rs_session_is_served (session)
      || (slot = rs_session_claim_thread (session)) == NULL)
    return;

  slot->pid = rs_process.pid;
  slot->tid = self->tid;
  slot->process = rs_process.local->slot - session->processes;
  slot->start_ns = rs_read_clock (CLOCK_MONOTONIC);
  slot->start_cpu_ns = rs_read_clock (rs_thread_cpu_clock (self->tid));
  slot->start_routine = (uintptr_t) self->start_routine;
  slot->foreign_stack_bytes = RS_DEFAULT_FOREIGN_STACK_BYTES;
  if (self == rs_current_thread)
    {
      rs_syscall (SYS_prctl, PR_GET_NAME, slot->name);
      rs_signals_take_stack (self);
    }

  rs_ring_writer_init (&writers->samples, session, &slot->samples);
  rs_ring_writer_init (&writers->events, session, &slot->events);
  rs_ring_writer_init (&writers->values, session, &slot->values);
  self->slot = slot;
  __atomic_store_n (&self->writers, writers, __ATOMIC_RELEASE);

  rs_sampler_start_timer (self, session->interval_ns);
  if (timers_rest)
    rs_sampler_set_timer (self, 0);
  atomic_store_explicit (&slot->state, RS_SLOT_LIVE, memory_order_release);
}

static void
register_current (RsThreadState *self)
{
  bool joined;

  was_registered = true;
  self->tid = rs_syscall (SYS_gettid);
  rs_current_thread = self;
  ringside_scopes_ = self->scopes;
  RS_REAL (pthread_setspecific) (end_key, self);

  rs_lock (&threads.lock);
  self->previous = NULL;
  self->next = threads.running;
  if (self->next != NULL)
    self->next->previous = self;
  threads.running = self;
  joined = rs_process.session != NULL;
  rs_unlock (&threads.lock);

  if (joined)
    start_recording (self);
}

RsThreadState *
rs_thread_adopt (void)
{
  RsThreadState *self;

  if (was_registered || rs_process.pid == 0 || rs_process_check_confined ())
    return NULL;
  was_registered = true;
  self = new_state ();
  if (self != NULL)
    {
      register_current (self);
      rs_mask_hide ();
    }
  return self;
}

void
rs_thread_write_end (RsRecordType type)
{
  RsThreadState *self = rs_current_thread;
  uint64_t all_signals = UINT64_MAX, mask;
  RsEndRecord *record;

  if (self == NULL || self->writers->samples.session == NULL)
    return;

  if (type == RS_RECORD_PROCESS_END)
    rs_waits_end_process ();
  /* The handler writes to the same ring. */
  rs_syscall (SYS_rt_sigprocmask, SIG_BLOCK, &all_signals, &mask, sizeof mask);
  if (type == RS_RECORD_PROCESS_END && (rs_session_flags () & RS_SESSION_SAMPLING))
    rs_sampler_record_exit (self);
  record = rs_ring_writer_reserve (&self->writers->samples, sizeof *record);
  if (record != NULL)
    {
      *record = (RsEndRecord){
        .header = { sizeof *record, type },
        .time_ns = rs_read_clock (CLOCK_MONOTONIC),
        .cpu_ns = rs_read_clock (CLOCK_THREAD_CPUTIME_ID),
      };
      rs_syscall (SYS_prctl, PR_GET_NAME, record->name);
      rs_own_usage_read (record);
      rs_ring_writer_commit (&self->writers->samples, sizeof *record);
    }
  else
    self->slot->samples.lost++;
  if (type == RS_RECORD_THREAD_END)
    rs_current_thread = NULL;
  else if (type == RS_RECORD_PROCESS_END)
    rs_sampler_linger (self->writers->samples.session);
  rs_syscall (SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

static void
end_thread (void *data)
{
  RsThreadState *self = data;

  /* Stay until the last round, so that other destructors are sampled too. */
  if (++self->n_destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
    {
      RS_REAL (pthread_setspecific) (end_key, self);
      return;
    }
  if (rs_process_check_confined ())
    return;

  rs_lock (&threads.lock);
  *(self->previous != NULL ? &self->previous->next : &threads.running) = self->next;
  if (self->next != NULL)
    self->next->previous = self->previous;
  rs_unlock (&threads.lock);

  rs_waits_end_thread ();
  rs_calls_end_thread (self);
  ringside_scopes_ = NULL;
  rs_thread_write_end (RS_RECORD_THREAD_END);
  rs_current_thread = NULL;
  if (self->writers->samples.session != NULL)
    {
      rs_sampler_delete_timer (self);
      atomic_store_explicit (&self->slot->state, RS_SLOT_ENDED, memory_order_release);
    }
  rs_signals_release_stack (self);
  free_state (self);
}

void
rs_threads_init (void)
{
  RsThreadState *self = new_state ();

  RS_REAL (pthread_key_create) (&end_key, end_thread);
  if (self == NULL)
    return;
  if (rs_syscall (SYS_gettid) == rs_process.pid)
    {
      self->stack.high = rs_glibc_main_stack_end ();
      self->stack.low = self->stack.high - MAIN_STACK_GAP;
    }
  register_current (self);
}

void
rs_threads_join (RsSession *session)
{
  rs_lock (&threads.lock);
  rs_process.session = session;
  for (RsThreadState *thread = threads.running; thread != NULL; thread = thread->next)
    start_recording (thread);
  rs_unlock (&threads.lock);
}

void
rs_threads_emit_states (void)
{
  rs_lock (&threads.lock);
  for (RsThreadState *thread = threads.running; thread != NULL; thread = thread->next)
    if (!atomic_exchange (&thread->emitting, true))
      {
        rs_emit_thread_state (thread);
        rs_emit_end (thread);
      }
  rs_unlock (&threads.lock);
}

void
rs_threads_set_timers (int64_t interval_ns)
{
  rs_lock (&threads.lock);
  timers_rest = interval_ns == 0;
  for (RsThreadState *thread = threads.running; thread != NULL; thread = thread->next)
    rs_sampler_set_timer (thread, interval_ns);
  rs_unlock (&threads.lock);
}

void
rs_threads_stop_sampling (void)
{
  rs_lock (&threads.lock);
  for (RsThreadState *thread = threads.running; thread != NULL; thread = thread->next)
    rs_sampler_stop (thread);
  rs_unlock (&threads.lock);
}

static void
unlock_states (const RsThreadState *first)
{
  for (const RsThreadState *thread = first; thread != NULL; thread = thread->next)
    rs_syscall (SYS_munlock, (uint8_t *) thread->signal_stack.ss_sp - RS_PAGE_SIZE,
                RS_PAGE_SIZE + thread->signal_stack.ss_size + STATE_SIZE);
}

void
rs_threads_unlock_memory (void)
{
  rs_lock (&threads.lock);
  unlock_states (threads.running);
  unlock_states (threads.spare);
  rs_unlock (&threads.lock);
}

void
rs_thread_leave_slot (void)
{
  if (rs_current_thread == NULL)
    return;
  rs_current_thread->writers = &no_writers;
  rs_current_thread->slot = NULL;
}

void
rs_threads_after_fork (void)
{
  RsThreadState *self = rs_current_thread;

  threads = (__typeof__ (threads)){ 0 };
  if (self == NULL)
    return;
  rs_thread_leave_slot ();
  self->timer = -1;
  self->start_routine = NULL;
  self->last_id = self->last_ticks = 0;
  self->waits = (RsThreadWaits){ 0 };
  register_current (self);
  if ((self->scopes->depth > 0 || self->name != 0 || self->calls != NULL)
      && rs_emit_begin (self, RS_SESSION_SCOPES))
    {
      rs_emit_thread_state (self);
      rs_emit_end (self);
    }
  ringside_task_begin (self->start_task);
}

/* A signal handler may have made the thread known before it came here. */
static void
take_over (RsThreadState *prepared)
{
  RsThreadState *adopted;

  was_registered = true;
  atomic_signal_fence (memory_order_seq_cst);
  adopted = rs_current_thread;
  if (adopted == NULL)
    register_current (prepared);
  else
    {
      adopted->stack = prepared->stack;
      free_state (prepared);
    }
}

/* The stack ends at the thread's descriptor, with the thread-local variables just below that. */
__attribute__ ((noinline)) static void
enter_thread (RsThreadState *self, uintptr_t frame)
{
  uintptr_t descriptor = rs_glibc_thread_stack_end (pthread_self ());
  RingsideTask task = self->start_task;
  size_t size = self->stack.high;

  self->stack.high = frame + START_FRAMES_SIZE < descriptor ? frame + START_FRAMES_SIZE : descriptor;
  self->stack.low = descriptor + RS_MIN_PAGE_SIZE - size;
  rs_mask_exempts_sample_signal = self->start_mask_exempts_sample_signal;
  take_over (self);
  rs_mask_hide ();
  ringside_task_begin (task);
}

/* Also serves thrd_create, whose int comes back in the same register. The call is a tail call, so the
 * program's stacks show no frame of ours. */
static void *
run_thread (void *data)
{
  RsThreadState *self = data;
  void *(*start_routine) (void *) = self->start_routine;
  void *argument = self->start_argument;

  enter_thread (self, (uintptr_t) __builtin_frame_address (0));
  return start_routine (argument);
}

static RsThreadState *
prepare_thread (const pthread_attr_t *attributes, void *start_routine, void *argument)
{
  RsThreadState *self = rs_process.pid != 0 && !rs_process_check_confined () ? new_state () : NULL;
  pthread_attr_t defaults;
  size_t size = 0;

  if (self == NULL)
    return NULL;
  pthread_attr_init (&defaults);
  pthread_attr_getstacksize (attributes != NULL ? attributes : &defaults, &size);
  pthread_attr_destroy (&defaults);

  self->stack.high = size; /* Until the thread knows where its stack is. */
  self->start_routine = start_routine;
  self->start_argument = argument;
  self->start_mask_exempts_sample_signal = rs_mask_exempts_sample_signal;
  rs_late_glib_check ();
  rs_process.has_had_threads = true;
  self->start_task = rs_tasks_dispatch_start (RS_NAME_THREAD_START, start_routine);
  return self;
}

RS_EXPORT int
pthread_create (pthread_t *thread, const pthread_attr_t *attributes, void *(*start_routine) (void *),
                void *argument)
{
  RsThreadState *self = prepare_thread (attributes, start_routine, argument);
  int error;

  if (self == NULL)
    return RS_REAL (pthread_create) (thread, attributes, start_routine, argument);
  error = RS_REAL (pthread_create) (thread, attributes, run_thread, self);
  if (error != 0)
    free_state (self);
  return error;
}

RS_EXPORT int
thrd_create (thrd_t *thread, thrd_start_t start_routine, void *argument)
{
  RsThreadState *self = prepare_thread (NULL, start_routine, argument);
  int result;

  if (self == NULL)
    return RS_REAL (thrd_create) (thread, start_routine, argument);
  result = RS_REAL (thrd_create) (thread, (thrd_start_t) (void *) run_thread, self);
  if (result != thrd_success)
    free_state (self);
  return result;
}
