/* syscall (), for those calls that the library also watches under their own names. */
#include "recorder/core/rs-real.h"
#include "recorder/core/rs-sample-signal.h"
#include "recorder/core/rs-signal-mask.h"
#include "recorder/interpose/rs-limits.h"
#include "recorder/interpose/rs-lock-waits.h"
#include "recorder/interpose/rs-sandbox.h"
#include "recorder/waits/rs-endpoints.h"

/* A bad address is for the kernel to refuse. */
static bool
are_usable (long first, long second, size_t size)
{
  return !rs_process.confined && (first == 0 || rs_measure_readable (first, size) == size)
         && (second == 0 || rs_measure_readable (second, size) == size);
}

__attribute__ ((noinline)) static long
watch_call (long number, long a, long b, long c, long d, long e, long f)
{
  RsSignalHandover handover;
  long result;

  switch (number)
    {
    case SYS_rt_sigaction:
      if ((int) a == RS_SAMPLE_SIGNAL && d == sizeof (uint64_t) && are_usable (b, c, sizeof (RsKernelAction))
          && rs_sample_signal_change_action ((void *) b, (void *) c))
        return 0;
      break;
    case SYS_rt_sigprocmask:
      if (d == sizeof (uint64_t) && are_usable (b, c, d)
          && rs_mask_change_for_program ((int) a, (void *) b, (void *) c) == 0)
        return 0;
      break;
    case SYS_execve:
    case SYS_execveat:
      handover = rs_sample_signal_before_exec ();
      result = RS_REAL (syscall) (number, a, b, c, d, e, f);
      rs_sample_signal_after_exec (handover);
      return result;
    case SYS_mlockall:
      rs_limits_before_locking ((int) a);
      result = RS_REAL (syscall) (number, a, b, c, d, e, f);
      rs_limits_after_locking (result == 0 ? (int) a : 0);
      return result;
    case SYS_setrlimit:
      rs_limits_before_change (0, (int) a, (void *) b);
      break;
    case SYS_prlimit64:
      rs_limits_before_change ((pid_t) a, (int) b, (void *) c);
      break;
    case SYS_pidfd_open:
      return rs_endpoint_note_anonymous ((int) RS_REAL (syscall) (number, a, b), RS_BLOCKER_CHILD,
                                         rs_key_make (RS_KEY_PROCESS_END, 0, (pid_t) a));
    case SYS_prctl:
      rs_sandbox_before_prctl ((int) a, b, c);
      break;
    case SYS_ptrace:
      rs_sandbox_before_ptrace (a);
      break;
    case SYS_seccomp:
      rs_sandbox_before_seccomp (a, b, (void *) c);
      break;
    default:
      break;
    }
  return RS_REAL (syscall) (number, a, b, c, d, e, f);
}

/* It is variadic in libc, which passes the arguments in the same way. */
RS_EXPORT long rs_wrap_syscall (long number, long a, long b, long c, long d, long e,
                                long f) __asm__("syscall");

long
rs_wrap_syscall (long number, long a, long b, long c, long d, long e, long f)
{
  return number == SYS_futex ? rs_futex_call (a, b, c, d, e, f) : watch_call (number, a, b, c, d, e, f);
}
