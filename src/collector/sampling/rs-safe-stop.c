#include "collector/sampling/rs-safe-stop.h"

#include <time.h>

#include "collector/host/rs-proc.h"

#define MAX_SLEEPER_CANDIDATES 64
#define USER_TICKS_IN_A_ROW 3
#define TICK_HANDLER_NS (20 * RS_NS_PER_US)
#define MAX_TICK_AGE_NS (150 * RS_NS_PER_US)
/* Tries are spaced out, up to this many ticks. */
#define TRIES_PER_BACKOFF 8
#define MAX_BACKOFF_TICKS 32

static RsProcActivity
read_activity (pid_t pid, pid_t tid, RsSyscall *out_call)
{
  RsProcFile file = RS_PROC_FILE_INIT (pid, tid, "syscall");
  RsProcActivity activity = rs_proc_read_syscall (&file, out_call);

  rs_proc_file_close (&file);
  return activity;
}

/* A CPU timer that expires as its thread goes to sleep keeps its signal until the thread wakes. A stop would
 * bring on the handler, and that would end the wait. */
static gboolean
has_other_cpu_timer (const GArray *timers, pid_t tid)
{
  for (guint i = 0; i < timers->len; i++)
    {
      const RsProcTimer *timer = &g_array_index (timers, RsProcTimer, i);

      if (timer->tid == tid && timer->counts_cpu_time && timer->value >> 32 != RS_PTRACE_TIMER_TAG)
        return TRUE;
    }
  return FALSE;
}

static gboolean
is_in_resumable_call (pid_t pid, pid_t tid, RsSyscall *out_call)
{
  return read_activity (pid, tid, out_call) == RS_PROC_BLOCKED && rs_call_survives_stop (out_call);
}

pid_t
rs_safe_stop_find_sleeper (pid_t pid)
{
  g_autoptr (GArray) tids = g_array_new (FALSE, FALSE, sizeof (pid_t));
  g_autoptr (GArray) timers = NULL;
  RsSyscall call;

  rs_proc_list_threads (pid, tids);
  for (guint i = 0; i < MIN (tids->len, MAX_SLEEPER_CANDIDATES); i++)
    {
      pid_t tid = g_array_index (tids, pid_t, i);

      if (!is_in_resumable_call (pid, tid, &call))
        continue;
      if (rs_call_survives_handler (&call))
        return tid;
      /* Not sooner, since it may have made one just before it slept. Meanwhile it may wake. */
      timers = timers ?: rs_proc_list_timers (pid);
      if (!has_other_cpu_timer (timers, tid) && is_in_resumable_call (pid, tid, &call))
        return tid;
    }
  return 0;
}

/* Returns the user time since a tick last found the process in the kernel. */
static gint64
read_ticks (RsTickWatch *watch, pid_t pid)
{
  gint64 user_ns = rs_proc_read_cpu_clock (pid, RS_CPU_CLOCK_USER_TICKS);
  gint64 total_ns = rs_proc_read_cpu_clock (pid, RS_CPU_CLOCK_TICKS);

  /* A tick between the two readings would pass for system time. */
  if (rs_proc_read_cpu_clock (pid, RS_CPU_CLOCK_USER_TICKS) == user_ns
      && (total_ns - user_ns != watch->system_ns || watch->n_tries == 0))
    {
      watch->system_ns = total_ns - user_ns;
      watch->user_ns = user_ns;
      watch->n_tries = MAX (watch->n_tries, 1);
    }
  return user_ns - watch->user_ns;
}

/* The coarse clock moves at each tick. On a busy machine that tick often preempts us until a later one, which
 * does no harm. Negative if we were away for any other time. */
static gint64
find_tick_phase (gint64 tick_ns)
{
  struct timespec first, coarse;
  gint64 before_ns, now_ns = rs_now_ns ();

  clock_gettime (CLOCK_MONOTONIC_COARSE, &first);
  do
    {
      before_ns = now_ns;
      now_ns = rs_now_ns ();
      clock_gettime (CLOCK_MONOTONIC_COARSE, &coarse);
    }
  while (coarse.tv_nsec == first.tv_nsec);
  now_ns = rs_now_ns ();
  return (now_ns - before_ns) % tick_ns < MAX_TICK_AGE_NS ? now_ns % tick_ns : -1;
}

gboolean
rs_safe_stop_await_user_tick (RsTickWatch *watch, pid_t pid, pid_t tid, gint64 tick_ns)
{
  static gint64 phase_ns = -1;
  gint64 now_ns, next_tick_ns, wake_ns, streak_ns;
  RsSyscall call;

  if (phase_ns < 0 && (phase_ns = find_tick_phase (tick_ns)) < 0)
    return FALSE;
  streak_ns = read_ticks (watch, pid);
  now_ns = rs_now_ns ();
  if (streak_ns < (USER_TICKS_IN_A_ROW - 1) * tick_ns || now_ns < watch->next_try_ns)
    return FALSE;
  watch->next_try_ns = now_ns + MIN (watch->n_tries / TRIES_PER_BACKOFF, MAX_BACKOFF_TICKS) * tick_ns;
  watch->n_tries++;

  next_tick_ns = now_ns + tick_ns - (now_ns - phase_ns) % tick_ns;
  wake_ns = next_tick_ns + TICK_HANDLER_NS;
  clock_nanosleep (CLOCK_MONOTONIC, TIMER_ABSTIME,
                   &(struct timespec){ wake_ns / RS_NS_PER_S, wake_ns % RS_NS_PER_S }, NULL);
  return read_ticks (watch, pid) > streak_ns && read_activity (pid, tid, &call) == RS_PROC_AWAKE
         && rs_now_ns () - next_tick_ns < MAX_TICK_AGE_NS;
}
