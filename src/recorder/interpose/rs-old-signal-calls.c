/* The signal functions of BSD and System V, by way of sigaction and sigprocmask. libc's own would bypass the
 * wrappers of those. */
#include "recorder/core/rs-real.h"
#include "recorder/protocol/rs-glibc.h"

static int
change_first_signals (int how, int mask)
{
  sigset_t set = { 0 }, old;

  *rs_glibc_kernel_mask (&set) = (unsigned) mask;
  return sigprocmask (how, &set, &old) == 0 ? (int) *rs_glibc_kernel_mask (&old) : -1;
}

RS_EXPORT int
sigblock (int mask)
{
  return change_first_signals (SIG_BLOCK, mask);
}

RS_EXPORT int
sigsetmask (int mask)
{
  return change_first_signals (SIG_SETMASK, mask);
}

RS_EXPORT int
siggetmask (void)
{
  return change_first_signals (SIG_BLOCK, 0);
}

static int
change_signal (int how, int number, sigset_t *out_old)
{
  sigset_t set = { 0 };

  return sigaddset (&set, number) == 0 ? sigprocmask (how, &set, out_old) : -1;
}

RS_EXPORT int
sighold (int number)
{
  return change_signal (SIG_BLOCK, number, NULL);
}

RS_EXPORT int
sigrelse (int number)
{
  return change_signal (SIG_UNBLOCK, number, NULL);
}

RS_EXPORT int
sigignore (int number)
{
  return sigaction (number, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
}

RS_EXPORT sighandler_t
sigset (int number, sighandler_t handler)
{
  struct sigaction action = { .sa_handler = handler }, old;
  sigset_t old_mask;

  if (sigaction (number, handler != SIG_HOLD ? &action : NULL, &old) < 0
      || change_signal (handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, number, &old_mask) < 0)
    return SIG_ERR;
  return sigismember (&old_mask, number) ? SIG_HOLD : old.sa_handler;
}
