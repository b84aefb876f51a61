/* A program may install a seccomp filter that kills it for a system call that only the library makes. So each
 * filter is tried on those calls first, and if one would be fatal the library falls silent. The collector
 * then samples the process from outside. */
#include "recorder/calls/rs-calls.h"
#include "recorder/core/rs-emit.h"
#include "recorder/core/rs-modules.h"
#include "recorder/core/rs-real.h"
#include "recorder/core/rs-signals.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

/* Beyond those that the program's own call makes anyway. Arguments other than prctl's are tried as 0. */
static const uint16_t own_calls[] = {
  SYS_access,
  SYS_clock_gettime,
  SYS_close,
  SYS_fgetxattr,
  SYS_fstat,
  SYS_futex,
  SYS_getcwd,
  SYS_getegid,
  SYS_geteuid,
  SYS_getgid,
  SYS_getpid,
  SYS_getppid,
  SYS_gettid,
  SYS_getuid,
  SYS_madvise,
  SYS_mmap,
  SYS_mprotect,
  SYS_mremap,
  SYS_munmap,
  SYS_nanosleep,
  SYS_newfstatat,
  SYS_openat,
  SYS_prctl,
  SYS_pread64,
  SYS_prlimit64,
  SYS_process_vm_readv,
  SYS_process_vm_writev,
  SYS_readlink,
  SYS_rt_sigaction,
  SYS_rt_sigprocmask,
  SYS_rt_sigreturn,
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

static bool
is_fatal (const struct sock_fprog *filter)
{
  for (size_t i = 0; i < sizeof own_calls / sizeof *own_calls; i++)
    {
      struct seccomp_data call = { own_calls[i], RS_AUDIT_ARCH,
                                   .args[0] = own_calls[i] == SYS_prctl ? PR_GET_NAME : 0 };
      uint32_t action = run_filter (filter, &call);

      if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG
          && (action != SECCOMP_RET_ERRNO || call.nr == SYS_rt_sigreturn))
        return true;
    }
  return false;
}

/* Programs probe for seccomp with a NULL filter. */
static void
before_seccomp (bool is_strict, const struct sock_fprog *filter)
{
  if (rs_process.confined || (!is_strict && (filter == NULL || filter->filter == NULL || !is_fatal (filter))))
    return;
  rs_modules_update_if_safe ();
  rs_calls_stop ("the program has confined itself with seccomp");
  rs_emit_set_session (NULL);
  rs_threads_set_timers (0);
  rs_signals_withdraw ();
  rs_process.confined = true;
}

/* These two are variadic in libc, which passes their arguments in the same way. */
RS_EXPORT int rs_wrap_prctl (int option, long a, long b, long c, long d) __asm__("prctl");

int
rs_wrap_prctl (int option, long a, long b, long c, long d)
{
  if (option == PR_SET_SECCOMP)
    before_seccomp ((int) a == SECCOMP_MODE_STRICT, (int) a == SECCOMP_MODE_FILTER ? (void *) b : NULL);
  return RS_REAL (prctl) (option, a, b, c, d);
}

/* Runtimes make their futex calls through this, so it must end in a tail call and cost nothing. */
RS_EXPORT long rs_wrap_syscall (long number, long a, long b, long c, long d, long e,
                                long f) __asm__("syscall");

long
rs_wrap_syscall (long number, long a, long b, long c, long d, long e, long f)
{
  if (rs_unlikely (number == SYS_seccomp))
    before_seccomp ((unsigned) a == SECCOMP_SET_MODE_STRICT && (unsigned) b == 0 && c == 0,
                    (unsigned) a == SECCOMP_SET_MODE_FILTER ? (void *) c : NULL);
  return RS_REAL (syscall) (number, a, b, c, d, e, f);
}
