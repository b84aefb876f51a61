#include "collector/sampling/rs-ptrace-sampler.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "collector/arch/rs-tracee.h"
#include "collector/host/rs-proc.h"
#include "collector/sampling/rs-safe-stop.h"

#define RECHECK_NS (50 * RS_NS_PER_MS)
/* A process that has not stopped for this many ticks cannot be counted on to do so. */
#define QUIET_TICKS 4
/* A thread that is exiting, or that a debugger holds for a moment, is refused in the same words. */
#define MAX_REFUSALS 3
#define MAX_FAILURES 16

typedef struct
{
  pid_t pid;
  guint64 routine; /* 0 until it is installed. */
  GPtrArray *threads;
  gboolean is_go;
  gboolean has_stale_timers;
  gint64 last_stop_ns;
  guint n_failures; /* Stops in a row that could not be used. */
  RsTickWatch ticks;
  RsPtraceStatus verdict; /* RS_PTRACE_SAMPLING, or a final one. */
} Process;

typedef struct
{
  Process *process;
  pid_t tid;
  gboolean is_wanted;
  gboolean is_seized;
  gboolean is_group_stopped;
  int signal;
  guint32 serial; /* Of its timer, or 0. */
  RsPtraceStatus status;
  gint64 checked_ns;
  guint n_refusals;
  int error;
} Thread;

struct RsPtraceSampler
{
  GHashTable *processes; /* By pid. */
  GHashTable *threads;   /* By tid. */
  gint64 tick_ns;
  gint64 interval_ns;
  guint32 last_serial;

  /* The stop in hand. */
  RsTracee tracee;
  gboolean has_registers;
  int event;
  int signal;    /* To pass on, or 0. */
  int own_timer; /* That raised it, or -1. */
};

static void
process_free (gpointer data)
{
  g_ptr_array_unref (((Process *) data)->threads);
  g_free (data);
}

RsPtraceSampler *
rs_ptrace_sampler_new (gint64 tick_ns)
{
  RsPtraceSampler sampler = { g_hash_table_new_full (NULL, NULL, NULL, process_free),
                              g_hash_table_new_full (NULL, NULL, NULL, g_free), tick_ns, 1,
                              /* Unlike those of a collector that was killed. */
                              g_random_int_range (0, G_MAXINT32) };

  return g_memdup2 (&sampler, sizeof sampler);
}

void
rs_ptrace_sampler_free (RsPtraceSampler *self)
{
  g_hash_table_unref (self->threads);
  g_hash_table_unref (self->processes);
  g_free (self);
}

void
rs_ptrace_sampler_set_interval (RsPtraceSampler *self, gint64 interval_ns)
{
  self->interval_ns = interval_ns;
}

/* ---- Threads ---- */

static Thread *
find_thread (const RsPtraceSampler *self, pid_t tid)
{
  return g_hash_table_lookup (self->threads, GINT_TO_POINTER (tid));
}

static Thread *
get_thread (RsPtraceSampler *self, pid_t pid, pid_t tid)
{
  Thread *thread = find_thread (self, tid);
  Process *process = g_hash_table_lookup (self->processes, GINT_TO_POINTER (pid));

  if (thread != NULL)
    return thread;
  if (process == NULL)
    {
      process = g_memdup2 (&(Process){ pid, .threads = g_ptr_array_new (), .has_stale_timers = TRUE },
                           sizeof *process);
      g_hash_table_insert (self->processes, GINT_TO_POINTER (pid), process);
    }
  thread = g_memdup2 (&(Thread){ process, tid, .status = RS_PTRACE_NO_SAFE_STOP }, sizeof *thread);
  g_hash_table_insert (self->threads, GINT_TO_POINTER (tid), thread);
  g_ptr_array_add (process->threads, thread);
  return thread;
}

static void
abandon_timer (Thread *thread)
{
  thread->process->has_stale_timers |= thread->serial != 0;
  thread->serial = 0;
  thread->checked_ns = 0;
}

void
rs_ptrace_sampler_forget (RsPtraceSampler *self, pid_t tid)
{
  Thread *thread = find_thread (self, tid);
  Process *process = thread != NULL ? thread->process : NULL;

  if (thread == NULL)
    return;
  abandon_timer (thread);
  g_ptr_array_remove_fast (process->threads, thread);
  g_hash_table_remove (self->threads, GINT_TO_POINTER (tid));
  if (process->threads->len == 0)
    g_hash_table_remove (self->processes, GINT_TO_POINTER (process->pid));
}

void
rs_ptrace_sampler_release (RsPtraceSampler *self, pid_t tid)
{
  Thread *thread = find_thread (self, tid);

  if (thread != NULL)
    thread->is_wanted = FALSE;
  if (thread != NULL && !thread->is_seized)
    rs_ptrace_sampler_forget (self, tid);
}

gboolean
rs_ptrace_sampler_holds (const RsPtraceSampler *self, pid_t tid)
{
  const Thread *thread = find_thread (self, tid);

  return thread != NULL && thread->is_seized && !thread->is_group_stopped;
}

/* ---- What is safe for a thread ---- */

static gboolean
has_signal (guint64 set, int signal)
{
  return (set >> (signal - 1)) & 1;
}

/* A filter may kill for a timer's system calls. Those that we run under ourselves were set for a whole
 * container or session, and allow them. */
static gboolean
is_sandboxed (pid_t tid)
{
  return rs_proc_read_status (tid, "Seccomp", 10) != 0
         && (rs_proc_read_status (tid, "Seccomp_filters", 10) ?: G_MAXUINT64)
                != rs_proc_read_status (getpid (), "Seccomp_filters", 10);
}

/* The mask says nothing of when the child ends: libc blocks every signal for the moment of a fork. */
static gboolean
discards_sigchld (pid_t tid)
{
  return !has_signal (rs_proc_read_signals (tid).handled, SIGCHLD);
}

/* Its handler would run within the timer routine, and not in the wait that it is meant to end. From
 * glibc 2.41 on, a cancellation would be lost so. */
static gboolean
has_signal_to_take (pid_t tid)
{
  RsProcSignals signals = rs_proc_read_signals (tid);

  return (signals.pending & signals.handled & ~signals.blocked) != 0;
}

/* 0 if none will do. Go loses a preemption if a SIGURG of ours is pending. */
static int
choose_signal (const Thread *thread)
{
  RsProcSignals signals = rs_proc_read_signals (thread->tid);
  guint64 taken = signals.blocked | signals.handled;

  if (thread->process->is_go)
    return has_signal (signals.blocked, SIGWINCH) ? 0 : SIGWINCH;
  return !has_signal (taken, SIGWINCH) ? SIGWINCH : !has_signal (taken, SIGURG) ? SIGURG : 0;
}

/* Seizing cannot be undone without a stop, so this asks with calls that do nothing. */
static gboolean
is_refused (Thread *thread)
{
  gulong message;
  char byte;

  if ((ptrace (PTRACE_GETEVENTMSG, thread->tid, NULL, &message) == 0 || errno == ESRCH)
      && (rs_proc_read_memory (0, &byte, 1, GINT_TO_POINTER (thread->tid)) == 1 || errno != EPERM))
    return FALSE;
  thread->error = errno;
  return TRUE;
}

static void
check_thread (Thread *thread)
{
  thread->checked_ns = rs_now_ns ();
  if (is_refused (thread))
    thread->status = RS_PTRACE_REFUSED;
  else if (!thread->is_seized && rs_proc_read_status (thread->tid, "TracerPid", 10) != 0)
    thread->status = RS_PTRACE_OTHER_TRACER;
  else if (is_sandboxed (thread->tid))
    thread->status = RS_PTRACE_SANDBOXED;
  else if ((thread->signal = choose_signal (thread)) == 0)
    thread->status = RS_PTRACE_NO_SIGNAL;
  else if (rs_proc_has_children (thread->process->pid, thread->tid) && discards_sigchld (thread->tid))
    thread->status = RS_PTRACE_HAS_CHILDREN;
  else
    thread->status = RS_PTRACE_NO_SAFE_STOP;
}

/* Seizing does not stop it. It stops when it forks, so that it can be let go before the child ends. */
static gboolean
seize (Thread *thread)
{
  const long options = PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;

  if (thread->is_seized || ptrace (PTRACE_SEIZE, thread->tid, NULL, options) == 0)
    return thread->is_seized = TRUE;
  thread->error = errno;
  if (errno != ESRCH && ++thread->n_refusals >= MAX_REFUSALS)
    thread->process->verdict = RS_PTRACE_REFUSED;
  return FALSE;
}

static void
interrupt (RsPtraceSampler *self, Process *process, pid_t tid, int *out_error)
{
  Thread *thread = get_thread (self, process->pid, tid);

  process->last_stop_ns = rs_now_ns ();
  if (seize (thread))
    ptrace (PTRACE_INTERRUPT, tid, NULL, NULL);
  *out_error = thread->error;
}

void
rs_ptrace_sampler_await_exec (RsPtraceSampler *self, pid_t pid)
{
  Thread *thread = get_thread (self, pid, pid);

  thread->is_wanted = TRUE;
  seize (thread);
}

/* Any stop in the process serves to give any of its threads a timer. */
static void
seek_stop (RsPtraceSampler *self, Thread *thread, gboolean is_running)
{
  Process *process = thread->process;
  pid_t sleeper;

  if (rs_now_ns () - process->last_stop_ns < QUIET_TICKS * self->tick_ns)
    return;
  if ((sleeper = rs_safe_stop_find_sleeper (process->pid)) != 0)
    interrupt (self, process, sleeper, &thread->error);
  else if (is_running
           && rs_safe_stop_await_user_tick (&process->ticks, process->pid, thread->tid, self->tick_ns))
    interrupt (self, process, thread->tid, &thread->error);
}

RsPtraceStatus
rs_ptrace_sampler_keep (RsPtraceSampler *self, const RsPtraceTarget *target)
{
  Thread *thread = get_thread (self, target->pid, target->tid);
  gboolean is_due = rs_now_ns () - thread->checked_ns >= RECHECK_NS;

  thread->is_wanted = TRUE;
  thread->process->is_go = target->is_go;
  /* It has had no tick of late, and may have blocked the signal. */
  if (thread->serial != 0 && is_due && target->is_running)
    {
      thread->checked_ns = rs_now_ns ();
      if (has_signal (rs_proc_read_signals (thread->tid).blocked, thread->signal))
        abandon_timer (thread);
    }
  if (thread->serial != 0)
    return RS_PTRACE_SAMPLING;

  if (is_due)
    check_thread (thread);
  if (thread->status == RS_PTRACE_NO_SAFE_STOP && thread->process->verdict == RS_PTRACE_SAMPLING)
    seek_stop (self, thread, target->is_running);
  errno = thread->error;
  return thread->process->verdict ?: thread->status;
}

/* ---- Timers ---- */

static guint64
find_vdso (pid_t pid)
{
  gsize length = 0;
  g_autofree Elf64_auxv_t *entries = (Elf64_auxv_t *) rs_proc_read_file (pid, "auxv", &length);

  for (gsize i = 0; entries != NULL && i < length / sizeof *entries; i++)
    if (entries[i].a_type == AT_SYSINFO_EHDR)
      return entries[i].a_un.a_val;
  return 0;
}

static gboolean
is_in_use (const Process *process, guint32 serial)
{
  for (guint i = 0; i < process->threads->len; i++)
    if (((const Thread *) process->threads->pdata[i])->serial == serial)
      return TRUE;
  return FALSE;
}

/* The id of a timer that Ringside made and no longer needs, or -1. Timers outlive their threads. */
static int
find_stale_timer (Process *process)
{
  g_autoptr (GArray) timers = process->has_stale_timers ? rs_proc_list_timers (process->pid) : NULL;

  for (guint i = 0; timers != NULL && i < timers->len; i++)
    {
      const RsProcTimer *timer = &g_array_index (timers, RsProcTimer, i);

      if (timer->value >> 32 == RS_PTRACE_TIMER_TAG && !is_in_use (process, (guint32) timer->value))
        return timer->id;
    }
  process->has_stale_timers = FALSE;
  return -1;
}

/* It is seized first, since a timer whose signal is once ignored may fire no more. */
static Thread *
find_thread_without_timer (Process *process)
{
  for (guint i = 0; i < process->threads->len; i++)
    {
      Thread *thread = process->threads->pdata[i];

      if (!thread->is_wanted || thread->serial != 0 || thread->status != RS_PTRACE_NO_SAFE_STOP)
        continue;
      check_thread (thread);
      if (thread->status == RS_PTRACE_NO_SAFE_STOP && seize (thread))
        return thread;
    }
  return NULL;
}

/* Has the stopped thread delete one timer and make another, as far as any is needed. */
static void
work_on_timers (RsPtraceSampler *self, Thread *stopped)
{
  Process *process = stopped->process;
  Thread *next = process->verdict == RS_PTRACE_SAMPLING ? find_thread_without_timer (process) : NULL;
  RsTimerOrder order = { .old_timer = !stopped->is_wanted && self->own_timer >= 0
                                          ? self->own_timer
                                          : find_stale_timer (process) };

  if ((next == NULL && order.old_timer < 0) || is_sandboxed (stopped->tid))
    return;
  if (process->routine == 0)
    process->routine = rs_tracee_install_timer_routine (&self->tracee, find_vdso (process->pid));
  if (process->routine == 0)
    {
      process->verdict = RS_PTRACE_UNSUPPORTED;
      return;
    }
  if (has_signal_to_take (stopped->tid))
    return;
  if (next != NULL)
    order = (RsTimerOrder){ order.old_timer, rs_proc_read_inner_id (next->tid), next->signal,
                            (guint64) RS_PTRACE_TIMER_TAG << 32 | ++self->last_serial, self->interval_ns };
  if (rs_tracee_run_timer_routine (&self->tracee, process->routine, &order))
    process->n_failures = 0;
  else if (++process->n_failures >= MAX_FAILURES)
    process->verdict = RS_PTRACE_UNSUPPORTED;
  if (next != NULL && process->n_failures == 0)
    next->serial = self->last_serial;
}

gboolean
rs_ptrace_sampler_tidy (RsPtraceSampler *self)
{
  g_autoptr (GList) processes = g_hash_table_get_values (self->processes);
  gboolean expects_stop = FALSE;

  for (GList *link = processes; link != NULL; link = link->next)
    {
      Process *process = link->data;
      pid_t sleeper;

      /* A timer that is left behind does nothing unless its signal is handled, as Go handles all. */
      if (process->is_go && process->routine != 0)
        {
          for (guint i = 0; i < process->threads->len; i++)
            abandon_timer (process->threads->pdata[i]);
          if (find_stale_timer (process) >= 0 && (sleeper = rs_safe_stop_find_sleeper (process->pid)) != 0)
            interrupt (self, process, sleeper, &(int){ 0 });
        }
      expects_stop |= rs_now_ns () - process->last_stop_ns < QUIET_TICKS * self->tick_ns;
    }
  return expects_stop;
}

/* ---- Stops ---- */

/* An exec ends the other threads and all timers, and gives its caller the id of the process. */
static void
start_over_after_exec (RsPtraceSampler *self, pid_t pid)
{
  gulong old_tid = pid;
  const Thread *caller;
  gboolean is_wanted;
  Process *process;
  Thread *thread;

  ptrace (PTRACE_GETEVENTMSG, pid, NULL, &old_tid);
  caller = find_thread (self, (pid_t) old_tid);
  is_wanted = caller != NULL && caller->is_wanted;
  while ((process = g_hash_table_lookup (self->processes, GINT_TO_POINTER (pid))) != NULL)
    rs_ptrace_sampler_forget (self, ((Thread *) process->threads->pdata[0])->tid);
  thread = get_thread (self, pid, pid);
  thread->is_seized = TRUE;
  thread->is_wanted = is_wanted;
}

RsStopKind
rs_ptrace_sampler_begin_stop (RsPtraceSampler *self, pid_t tid, int status, RsRegisters *out_registers)
{
  siginfo_t info;

  self->event = status >> 8;
  self->signal = status & 0xff;
  self->own_timer = -1;
  self->has_registers = rs_tracee_init (&self->tracee, tid);
  if (self->event == PTRACE_EVENT_EXEC)
    {
      start_over_after_exec (self, tid);
      return RS_STOP_EXEC;
    }
  if (self->event != 0 || ptrace (PTRACE_GETSIGINFO, tid, NULL, &info) != 0 || info.si_code != SI_TIMER
      || GPOINTER_TO_SIZE (info.si_value.sival_ptr) >> 32 != RS_PTRACE_TIMER_TAG)
    return RS_STOP_OTHER;
  self->signal = 0;
  self->own_timer = info.si_timerid;
  *out_registers = rs_tracee_get_registers (&self->tracee);
  return self->has_registers ? RS_STOP_TICK : RS_STOP_OTHER;
}

/* One that is still wanted has to begin again. Its timer stays on record, so that it can be deleted. */
static void
detach (Thread *thread, pid_t tid, int signal)
{
  ptrace (PTRACE_DETACH, tid, NULL, (long) signal);
  if (thread == NULL)
    return;
  abandon_timer (thread);
  thread->is_seized = FALSE;
}

void
rs_ptrace_sampler_end_stop (RsPtraceSampler *self)
{
  pid_t tid = self->tracee.tid;
  Thread *thread = find_thread (self, tid);
  gboolean is_interrupt = self->event == PTRACE_EVENT_STOP && self->signal == SIGTRAP;
  gboolean has_forked = self->event == PTRACE_EVENT_FORK || self->event == PTRACE_EVENT_VFORK;
  int signal = self->event == 0 ? self->signal : 0;

  /* A tracee's new child, for one. */
  if (thread == NULL || !thread->is_seized)
    {
      detach (NULL, tid, signal);
      return;
    }
  thread->is_group_stopped = self->event == PTRACE_EVENT_STOP && !is_interrupt;
  if (self->own_timer >= 0)
    thread->checked_ns = thread->process->last_stop_ns = rs_now_ns ();
  /* Being traced, it is also woken by signals that it ignores. */
  if (self->has_registers && (is_interrupt || signal != 0))
    rs_tracee_resume_interrupted_call (&self->tracee);
  if (self->has_registers && (is_interrupt || self->own_timer >= 0 || self->event == PTRACE_EVENT_EXEC))
    work_on_timers (self, thread);
  else if (!self->has_registers)
    thread->process->verdict = RS_PTRACE_UNSUPPORTED;

  if (thread->serial == 0 || (!thread->is_wanted && self->own_timer >= 0)
      || (has_forked && discards_sigchld (tid)))
    detach (thread, tid, signal);
  else
    ptrace (thread->is_group_stopped ? PTRACE_LISTEN : PTRACE_CONT, tid, NULL, (long) signal);
}
