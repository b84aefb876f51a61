/* A program may confine itself in a way that punishes what only the library does: with a seccomp filter, by
 * trapping system calls, or by forbidding the processor's counter. The library falls silent before that takes
 * effect, and the collector samples the process from outside. */
#include "recorder/interpose/rs-sandbox.h"

#include "recorder/core/rs-emit.h"
#include "recorder/core/rs-hooks.h"
#include "recorder/core/rs-modules.h"
#include "recorder/core/rs-real.h"
#include "recorder/core/rs-sample-signal.h"
#include "recorder/core/rs-sampler.h"
#include "recorder/core/rs-signals.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

/* All that the library makes unasked; tests/recorder/test-library.py compares this with the source. */
static const uint16_t own_calls[] = {
  RS_SYS_access,
  SYS_capget,
  SYS_clock_gettime,
  SYS_close,
  SYS_fcntl,
  SYS_fgetxattr,
  SYS_fstat,
  SYS_futex,
  SYS_getcwd,
  SYS_getegid,
  SYS_geteuid,
  SYS_getgid,
  SYS_getpeername,
  SYS_getpid,
  SYS_getppid,
  SYS_getrusage,
  SYS_getsockname,
  SYS_getsockopt,
  SYS_gettid,
  SYS_getuid,
  SYS_madvise,
  SYS_mmap,
  SYS_mprotect,
  SYS_mremap,
  SYS_munlock,
  SYS_munmap,
  SYS_nanosleep,
  SYS_newfstatat,
  SYS_openat,
  SYS_prctl,
  SYS_pread64,
  SYS_prlimit64,
  SYS_process_vm_readv,
  SYS_process_vm_writev,
  RS_SYS_readlink,
  SYS_rt_sigaction,
  SYS_rt_sigprocmask,
  SYS_rt_sigqueueinfo,
  SYS_rt_sigreturn,
  SYS_rt_sigtimedwait,
  SYS_rt_tgsigqueueinfo,
  SYS_shmat,
  SYS_shmctl,
  SYS_shmdt,
  SYS_shmget,
  SYS_sigaltstack,
  SYS_timer_create,
  SYS_timer_delete,
  SYS_timer_settime,
};

static bool
jump_is_taken (const struct sock_filter *step, uint32_t value)
{
  switch (BPF_OP (step->code))
    {
    case BPF_JEQ:
      return value == step->k;
    case BPF_JGT:
      return value > step->k;
    case BPF_JGE:
      return value >= step->k;
    default:
      return value & step->k;
    }
}

/* Knows the instructions that libseccomp and hand-written filters use. Any other counts as fatal. */
static uint32_t
run_filter (const struct sock_fprog *filter, const struct seccomp_data *call)
{
  uint32_t value = 0;

  for (const struct sock_filter *step = filter->filter; step < filter->filter + filter->len; step++)
    if (step->code == (BPF_LD | BPF_W | BPF_ABS) && step->k <= sizeof *call - sizeof value)
      rs_copy_unchecked (&value, (const uint8_t *) call + step->k, sizeof value);
    else if (step->code == (BPF_ALU | BPF_AND | BPF_K))
      value &= step->k;
    else if (step->code == (BPF_JMP | BPF_JA))
      step += step->k;
    else if (BPF_CLASS (step->code) == BPF_JMP && BPF_SRC (step->code) == BPF_K)
      step += jump_is_taken (step, value) ? step->jt : step->jf;
    else
      return step->code == (BPF_RET | BPF_K) ? step->k & SECCOMP_RET_ACTION_FULL : SECCOMP_RET_KILL;
  return SECCOMP_RET_KILL;
}

/* Arguments after the first are tried as 0. */
static bool
punishes (const struct sock_fprog *filter, int number, uint64_t argument)
{
  uint32_t action = run_filter (filter, &(struct seccomp_data){ number, RS_AUDIT_ARCH, .args[0] = argument });

  return action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG
         && (action != SECCOMP_RET_ERRNO || number == SYS_rt_sigreturn);
}

static bool
punishes_library (const struct sock_fprog *filter)
{
  for (size_t i = 0; i < sizeof own_calls / sizeof *own_calls; i++)
    if (punishes (filter, own_calls[i], own_calls[i] == SYS_prctl ? PR_GET_NAME : 0))
      return true;
  /* The probe for readable memory, and the thread's CPU clock. */
  return punishes (filter, SYS_rt_sigprocmask, UINT64_MAX)
         || punishes (filter, SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID);
}

static void
fall_silent (void)
{
  if (rs_process_check_confined ())
    return;
  rs_modules_update_if_safe ();
  rs_calls_stop ("the program has entered a sandbox");
  /* Such a child has no timers, and a thread that it lacks may hold the lock. */
  if (!rs_process_is_vfork_child ())
    rs_threads_stop_sampling ();
  rs_signals_withdraw ();
  rs_sample_signal_release ();
  rs_process_confine ();
}

/* Programs probe for seccomp with a NULL filter. */
static void
before_filter (const struct sock_fprog *filter)
{
  if (filter == NULL || filter->filter == NULL)
    return;
  rs_process.expects_filter = false;
  if (punishes_library (filter))
    fall_silent ();
  else if (!rs_process_check_confined ())
    rs_process.has_known_filter = true;
}

void
rs_sandbox_before_seccomp (unsigned operation, unsigned flags, const void *argument)
{
  if (operation == SECCOMP_SET_MODE_FILTER)
    before_filter (argument);
  else if (operation == SECCOMP_SET_MODE_STRICT && flags == 0 && argument == NULL)
    fall_silent ();
}

void
rs_sandbox_before_prctl (int option, long a, long b)
{
  if (option == PR_SET_NO_NEW_PRIVS)
    rs_process.expects_filter = true;
  else if (option == PR_SET_SECCOMP && (int) a == SECCOMP_MODE_FILTER)
    before_filter ((void *) b);
  else if ((option == PR_SET_SECCOMP && (int) a == SECCOMP_MODE_STRICT)
           || (option == PR_SET_TSC && (int) a == PR_TSC_SIGSEGV)
           || (option == PR_SET_SYSCALL_USER_DISPATCH && a != PR_SYS_DISPATCH_OFF))
    fall_silent ();
}

/* A tracer is told of every signal, even an ignored one. */
void
rs_sandbox_before_ptrace (long request)
{
  if (request != PTRACE_TRACEME || rs_process.session == NULL || rs_process_check_confined ())
    return;
  rs_process.traced_pid = (int) rs_syscall (SYS_getpid);
  if (rs_process.traced_pid == rs_process.pid && rs_current_thread != NULL)
    rs_sampler_stop (rs_current_thread);
}

/* These two are variadic in libc, which passes the arguments in the same way. */
RS_EXPORT int rs_wrap_prctl (int option, long a, long b, long c, long d) __asm__("prctl");

int
rs_wrap_prctl (int option, long a, long b, long c, long d)
{
  rs_sandbox_before_prctl (option, a, b);
  return RS_REAL (prctl) (option, a, b, c, d);
}

RS_EXPORT long rs_wrap_ptrace (int request, pid_t pid, void *address, void *data) __asm__("ptrace");

long
rs_wrap_ptrace (int request, pid_t pid, void *address, void *data)
{
  rs_sandbox_before_ptrace (request);
  return RS_REAL (ptrace) (request, pid, address, data);
}
