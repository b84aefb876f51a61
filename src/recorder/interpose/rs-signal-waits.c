/* The calls with which a program sends signals, waits for them, or looks for them. */
#include "recorder/interpose/rs-signal-waits.h"

#include "recorder/core/rs-real.h"
#include "recorder/waits/rs-timed-wait.h"

static void
end_wait (RsTimedWait *wait, bool has_timed_out)
{
  if (rs_timed_wait_end (wait, has_timed_out ? RS_WAIT_EVENT_TIMED_OUT : RS_WAIT_EVENT_INTERRUPTED))
    rs_timed_wait_write (wait, RS_BLOCKER_SIGNAL, 0);
}

#define WRAP_WAIT(name, parameters, arguments, preparation)                                                  \
  RS_EXPORT int name parameters                                                                              \
  {                                                                                                          \
    bool is_revealed = preparation;                                                                          \
    RsTimedWait wait;                                                                                        \
    int result;                                                                                              \
                                                                                                             \
    rs_timed_wait_begin (&wait, RS_REAL (name), 0);                                                          \
    result = RS_REAL (name) arguments;                                                                       \
    rs_masked_wait_end (is_revealed);                                                                        \
    end_wait (&wait, result < 0 && errno == EAGAIN);                                                         \
    return result;                                                                                           \
  }

/* A sample may be pending if the thread has blocked signals where no wrapper saw it. */
static bool
begin_search (void)
{
  rs_sample_signal_discard_pending ();
  return false;
}

/* clang-format off */
WRAP_WAIT (pause, (void), (), false)
WRAP_WAIT (sigsuspend, (const sigset_t *mask), (mask), rs_masked_wait_begin (mask))
WRAP_WAIT (sigwait, (const sigset_t *set, int *number), (set, number), begin_search ())
WRAP_WAIT (sigwaitinfo, (const sigset_t *set, siginfo_t *info), (set, info), begin_search ())
WRAP_WAIT (sigtimedwait, (const sigset_t *set, siginfo_t *info, const struct timespec *timeout), (set, info, timeout),
           begin_search ())
/* clang-format on */

RS_EXPORT int
sigpending (sigset_t *set)
{
  begin_search ();
  return RS_REAL (sigpending) (set);
}

/* Signal 0 only asks whether the process is there. A handler that signals its own process passes on the
 * signal that ended its wait, whose sender is the one to keep. */
static void
note_signal (pid_t pid, int number)
{
  if (pid > 0 && number != 0 && (pid != rs_process.pid || !rs_timed_wait_is_open ()))
    rs_wake_unawaited (rs_key_for_signals (pid), 0);
}

RS_EXPORT int
kill (pid_t pid, int number)
{
  note_signal (pid, number);
  return RS_REAL (kill) (pid, number);
}

RS_EXPORT int
sigqueue (pid_t pid, int number, union sigval value)
{
  note_signal (pid, number);
  return RS_REAL (sigqueue) (pid, number, value);
}
