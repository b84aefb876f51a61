#include "collector/sampling/rs-thread-poller.h"

#include <errno.h>
#include <sys/syscall.h>

#include "collector/events/rs-program-events.h"
#include "collector/follow/rs-thread-waits.h"
#include "collector/sampling/rs-sampler-warnings.h"
#include "collector/sampling/rs-thread-sampler.h"
#include "collector/sampling/rs-thread-stacks.h"
#include "collector/sampling/rs-wait-reasons.h"
#include "recorder/protocol/rs-events.h"

/* Time for the new image to be noticed: the old one would give false frames. */
#define EXEC_GRACE_NS (100 * RS_NS_PER_MS)
#define MAX_UNSEEN_TURNS 2
#define LEAST_CROWD 16
#define MAX_CALL_HELPERS 3
#define RETRY_PATIENCE_NS (50 * RS_NS_PER_MS)

struct RsThreadPoller
{
  RsLiveThread *thread;
  RsProcFile syscall;
  RsSyscall call;   /* Where it is blocked. */
  gint64 last_call; /* What a restart_syscall would resume. */
  guint32 last_serial;
  guint64 timed_call;      /* The one that libringside was timing when the last wait was examined, or 0. */
  gint64 retried_since_ns; /* The end of the first part of the last wait that was retried. */
  gint64 awaits_retry_since_ns; /* Or 0. */
  RsRuntimeLock runtime_lock;   /* As it was when the thread's last wait was examined. */
  gboolean has_warned;
};

RsThreadPoller *
rs_thread_poller_new (RsLiveThread *thread)
{
  RsThreadPoller poller = { thread, RS_PROC_FILE_INIT (thread->process->pid, thread->tid, "syscall"),
                            .last_call = -1 };

  return g_memdup2 (&poller, sizeof poller);
}

void
rs_thread_poller_free (RsThreadPoller *self)
{
  rs_proc_file_close (&self->syscall);
  g_free (self);
}

static gboolean
has_not_run (const RsReading *before, const RsReading *after)
{
  return before->turns == after->turns && before->cpu_ns == after->cpu_ns;
}

static gboolean
is_still_asleep (RsLiveThread *thread, const RsReading *reading)
{
  RsReading now;

  return rs_proc_read_schedstat (&thread->schedstat, &now) && has_not_run (reading, &now);
}

/* A call that libringside times stays one wait, whatever happens meanwhile. */
static void
note_new_holder (RsThreadPoller *self, RsThreadWait *wait)
{
  if (self->timed_call == 0)
    wait->serial = ++self->last_serial;
}

static void
follow_holder (RsThreadPoller *self, RsReading *reading)
{
  RsLockClues clues = rs_lock_clues_read (self->thread, &self->call);
  RsThreadWait wait = reading->wait;

  if (rs_wait_update_holder (&wait, self->thread, &clues) && is_still_asleep (self->thread, reading))
    {
      reading->wait = wait;
      note_new_holder (self, &reading->wait);
    }
}

/* As far as the scheduler's state tells. A stop of the ptrace sampler's is no wait of the program's. */
static RsState
read_state (const RsLiveThread *thread)
{
  RsProcStat stat;

  if (!rs_proc_read_stat (thread->process->pid, thread->tid, &stat) || stat.state == 'R'
      || (stat.state == 't' && rs_thread_sampler_holds (thread->sampler)))
    return RS_STATE_RUNNING;
  if (stat.state == 'T' || stat.state == 't')
    return RS_STATE_STOPPED;
  return stat.state == 'D' ? RS_STATE_IO : RS_STATE_BLOCKED;
}

/* A thread that waits for the GIL wakes every few milliseconds to ask for it again. */
static gboolean
awaits_same_holder (const RsThreadPoller *self, const RsRuntimeLock *lock)
{
  const RsThreadWait *before = &self->thread->reading.wait;

  return before->awaited == RS_WAIT_ON_RUNTIME_LOCK && lock->label != NULL && lock->holder != 0
         && lock->holder != rs_live_thread_get_inner_id (self->thread)
         && lock->holder == self->runtime_lock.holder && lock->n_handovers == self->runtime_lock.n_handovers;
}

static gboolean
is_call_helper (RsLocation place, RsLocation caller)
{
  RsSymbol symbol;

  if (place.module == NULL || place.module != caller.module)
    return FALSE;
  if (rs_module_find_symbol (place.module, place.address, &symbol))
    return strstr (symbol.name, "_syscall_cancel") != NULL;
  return g_str_equal (rs_module_get_name (place.module), "libc.so.6");
}

/* From 2.41 on, glibc makes every blocking call through the same few private functions. As leaves they would
 * merge all kinds of wait into one. */
static RsWalk
skip_call_helpers (const RsWalk *walk)
{
  RsWalk outer = *walk;

  for (guint i = 0; i < MAX_CALL_HELPERS && outer.n_frames > 1
                    && is_call_helper (outer.frames[0].location, outer.frames[1].location);
       i++)
    {
      outer.frames++;
      outer.n_frames--;
    }
  return outer;
}

/* A wait that libringside is timing gets the stack that it will have then, which ends with @function. */
static RsStackIndex
symbolize_wait (RsLiveThread *thread, const RsWalk *walk, guint64 function)
{
  guint depth = function != 0 ? rs_walk_find_wrapper (walk) : RS_NONE;
  RsWalk outer = *walk;

  if (depth == RS_NONE || !rs_live_thread_wants_stacks (thread))
    {
      outer = skip_call_helpers (walk);
      return rs_thread_symbolize (thread, &outer);
    }
  outer.frames += depth;
  outer.n_frames -= depth;
  return rs_thread_waits_append_function (thread, rs_thread_symbolize (thread, &outer), function,
                                          walk->time_ns);
}

/* Its stack has come with the wait's first part, and need not be read from outside. */
static gboolean
retries_runtime_lock (const RsLiveThread *thread, guint64 timed_call)
{
  return (timed_call & RS_RETRIED_CALL) && !rs_event_reader_has_news (thread->event_reader)
         && thread->last_exact_wait.row.target == RS_WAIT_ON_RUNTIME_LOCK;
}

static void
continue_exact_wait (RsThreadPoller *self, RsReading *reading)
{
  const RsEndedWait *first = &self->thread->last_exact_wait;

  self->last_serial += first->row.end_ns != self->retried_since_ns || self->thread->reading.wait.serial == 0;
  self->retried_since_ns = first->row.end_ns;
  self->timed_call = RS_RETRIED_CALL;
  reading->wait = (RsThreadWait){ first->state, first->row.stack, self->last_serial, RS_WAIT_ON_RUNTIME_LOCK,
                                  first->row.object };
}

/* Among many threads, a wait for an interpreter's lock is soon retried, and then brings its own stack. */
static gboolean
may_await_retry (RsThreadPoller *self, const RsReading *reading, guint64 timed_call, const RsLockClues *clues)
{
  const RsLiveProcess *process = self->thread->process;

  if (timed_call == 0 || clues->runtime_lock.label == NULL || process->threads.length < LEAST_CROWD
      || process->image->runtime->stepper != NULL)
    return FALSE;
  if (self->awaits_retry_since_ns == 0)
    self->awaits_retry_since_ns = reading->time_ns;
  return reading->time_ns - self->awaits_retry_since_ns < RETRY_PATIENCE_NS;
}

/* Leaves @reading as it is if the thread woke up meanwhile, since its stack may have changed under us. */
static void
examine_wait (RsThreadPoller *self, RsReading *reading)
{
  RsLiveThread *thread = self->thread;
  RsState state = read_state (thread);
  RsRegisters registers;
  RsLockClues clues;
  const RsWalk *walk;
  guint64 timed_call =
      thread->event_reader != NULL ? rs_event_reader_get_timed_call (thread->event_reader) : 0;

  /* Such a program numbers its calls otherwise. */
  if (rs_image_is_32_bit (thread->process->image, self->call.instruction_pointer))
    self->call.number = -1;
  if (self->call.number == SYS_restart_syscall)
    self->call.number = self->last_call;
  self->last_call = self->call.number;
  /* Only its slot tells which call it waits in, and with that what the wait is to be named. */
  if (state == RS_STATE_RUNNING || rs_live_thread_may_have_new_slot (thread))
    return;
  if (state != RS_STATE_STOPPED && retries_runtime_lock (thread, timed_call))
    {
      continue_exact_wait (self, reading);
      return;
    }
  clues = rs_lock_clues_read (thread, &self->call);
  if (state != RS_STATE_STOPPED
      && (awaits_same_holder (self, &clues.runtime_lock)
          || (timed_call != 0 && !(timed_call & RS_RETRIED_CALL) && timed_call == self->timed_call
              && thread->reading.wait.serial != 0)))
    {
      reading->wait = thread->reading.wait;
      if (rs_wait_update_holder (&reading->wait, thread, &clues))
        note_new_holder (self, &reading->wait);
      return;
    }
  if (state != RS_STATE_STOPPED && may_await_retry (self, reading, timed_call, &clues))
    return;
  self->runtime_lock = clues.runtime_lock;
  /* The GIL may have passed through many hands since the last poll. */
  if (reading->turns - thread->reading.turns > MAX_UNSEEN_TURNS)
    clues.runtime_lock.holder = 0;
  rs_syscall_get_registers (&self->call, &registers);
  walk = rs_thread_walk_in_place (thread, &registers, reading->time_ns);
  if (!is_still_asleep (thread, reading))
    return;

  reading->wait =
      (RsThreadWait){ state, symbolize_wait (thread, walk, rs_low_bits (timed_call, RS_ADDRESS_BITS)),
                      ++self->last_serial };
  self->timed_call = state != RS_STATE_STOPPED && rs_walk_find_wrapper (walk) != RS_NONE ? timed_call : 0;
  if (state != RS_STATE_STOPPED)
    rs_wait_explain (&reading->wait, thread, &self->call, walk, &clues);
  rs_thread_sampler_note_wait (thread->sampler, reading, walk);
}

/* Where its system calls are hidden from us, its state still shows. */
static void
examine_hidden (RsThreadPoller *self, RsReading *reading)
{
  RsLiveThread *thread = self->thread;

  thread->is_unreadable = TRUE;
  if ((reading->wait.state = read_state (thread)) == RS_STATE_RUNNING)
    return;
  reading->wait.serial = ++self->last_serial;
  /* A wait that libringside times brings its own stack. */
  if (self->has_warned
      || (thread->event_reader != NULL && rs_event_reader_get_timed_call (thread->event_reader) != 0))
    return;
  rs_warn_of_hidden_waits (thread);
  self->has_warned = TRUE;
}

/* A want of descriptors or memory says nothing of the thread. */
static gboolean
is_gone (int error)
{
  return error != EMFILE && error != ENFILE && error != ENOMEM;
}

static gboolean
has_exited (const RsLiveThread *thread)
{
  RsProcStat stat;

  if (!rs_proc_read_stat (thread->process->pid, thread->tid, &stat))
    return is_gone (errno);
  return stat.state == 'Z' || stat.state == 'X';
}

/* Nothing tells when a thread exited. Unless we have just seen it waiting, it is taken to have run on without
 * a break, which is the earliest that it can have ended. */
static void
add_last_reading (RsLiveThread *thread, RsReading *reading)
{
  if (thread->reading.wait.state == RS_STATE_RUNNING || thread->exiting
      || rs_live_thread_is_overdue (thread, reading->time_ns))
    reading->time_ns = MIN (reading->time_ns, thread->known_ns + MAX (reading->cpu_ns - thread->cpu_ns, 0)
                                                  + MAX (reading->queued_ns - thread->reading.queued_ns, 0));
  rs_live_thread_add_reading (thread, reading);
}

RsPollResult
rs_thread_poller_poll (RsThreadPoller *self)
{
  RsLiveThread *thread = self->thread;
  RsReading reading = { .wait = RS_NO_WAIT };
  guint32 serial = thread->reading.wait.serial;
  gboolean has_run;

  if (!rs_proc_read_schedstat (&thread->schedstat, &reading))
    return is_gone (errno) ? RS_POLL_EXITED : RS_POLL_ALIVE;
  has_run = !has_not_run (&thread->reading, &reading);
  if (has_run)
    {
      thread->last_run_ns = reading.time_ns;
      thread->process->has_run = TRUE;
    }
  /* The ledger must have the timed waits that came before a reading. */
  if (has_run && thread->event_reader != NULL && rs_event_reader_has_news (thread->event_reader))
    rs_event_reader_advance (thread->event_reader, reading.time_ns);

  if (!has_run && thread->reading.wait.state != RS_STATE_RUNNING)
    {
      reading.wait = thread->reading.wait;
      if (reading.wait.awaited == RS_WAIT_ON_MUTEX || reading.wait.awaited == RS_WAIT_ON_RWLOCK
          || reading.wait.awaited == RS_WAIT_ON_RUNTIME_LOCK)
        follow_holder (self, &reading);
    }
  else
    {
      RsProcActivity activity = rs_proc_read_syscall (&self->syscall, &self->call);
      gboolean is_recorded = rs_live_thread_is_recorded (thread);

      if (activity >= RS_PROC_EXITED && has_exited (thread))
        {
          add_last_reading (thread, &reading);
          return RS_POLL_EXITED;
        }
      if (activity == RS_PROC_BLOCKED && is_recorded
          && reading.time_ns - thread->process->exec_ns > EXEC_GRACE_NS)
        examine_wait (self, &reading);
      else if (activity == RS_PROC_HIDDEN && is_recorded)
        examine_hidden (self, &reading);
    }

  if (thread->reading.wait.awaited != RS_WAIT_ON_RUNTIME_LOCK)
    thread->queued_since_ns = reading.time_ns;
  if (reading.wait.serial != 0)
    self->awaits_retry_since_ns = 0;
  rs_live_thread_add_reading (thread, &reading);
  thread->reading = reading;
  rs_thread_sampler_update (thread->sampler, has_run);
  return reading.wait.state == RS_STATE_CHILD && reading.wait.serial != serial ? RS_POLL_AWAITS_CHILD
                                                                               : RS_POLL_ALIVE;
}
