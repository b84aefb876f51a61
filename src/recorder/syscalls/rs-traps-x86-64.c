/* With syscall user dispatch, the kernel raises SIGSYS while the selector is on. */
#include "recorder/syscalls/rs-dispatch-private.h"

/* The si_code, which libc does not name. */
#define SYS_USER_DISPATCH 2

bool
rs_traps_enable (void)
{
  return rs_syscall (SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, __ehdr_start,
                     RS_OWN_CODE_SIZE, &rs_dispatch_selector)
         == 0;
}

bool
rs_traps_disable_task (void)
{
  rs_syscall (SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF);
  return true;
}

void
rs_traps_disable (void)
{
}

bool
rs_traps_accept (const siginfo_t *info, ucontext_t *context)
{
  return info->si_code == SYS_USER_DISPATCH;
}

bool
rs_traps_may_miss_code_after (const RsCall *call)
{
  return false;
}

bool
rs_traps_add_code (const RsCall *call, long result)
{
  return true;
}
