/* Masks are also saved and restored where no wrapper sees it: by longjmp, setcontext and the return from a
 * handler. So the kernel's own mask must say whether the program has blocked the sample signal. SIGSTKFLT
 * is its proxy: Linux never raises that, so it is only blocked along with everything else.
 *
 * A mask that blocks the sample signal without the proxy means just that signal. The kernel gets it as it
 * is, and the thread's timer rests meanwhile. Either way no sample is pending for sigwait or signalfd to
 * find.
 */
#include "recorder/core/rs-signal-mask.h"

#include "recorder/core/rs-real.h"
#include "recorder/core/rs-sampler.h"
#include "recorder/core/rs-signal-calls.h"
#include "recorder/protocol/rs-glibc.h"

#include <errno.h>

#define PROXY_BIT RS_SIGNAL_BIT (SIGSTKFLT)
#define BOTH_BITS (PROXY_BIT | RS_SAMPLE_SIGNAL_BIT)

__thread bool rs_mask_exempts_sample_signal;

static bool hides, has_hidden;

void
rs_mask_set_hiding (bool wanted)
{
  hides = wanted;
  has_hidden |= wanted;
}

uint64_t
rs_mask_to_kernel (uint64_t mask)
{
  return hides && (mask & PROXY_BIT) ? mask & ~RS_SAMPLE_SIGNAL_BIT : mask;
}

uint64_t
rs_mask_to_program (uint64_t mask)
{
  return has_hidden && (mask & PROXY_BIT) && !rs_mask_exempts_sample_signal ? mask | RS_SAMPLE_SIGNAL_BIT
                                                                            : mask;
}

static uint64_t
get_kernel_mask (void)
{
  uint64_t mask = 0;

  rs_kernel_sigprocmask (SIG_BLOCK, NULL, &mask);
  return mask;
}

/* Before the program's mask comes to hold @bits of the two. */
static void
prepare_change (uint64_t bits)
{
  bool exempts = bits == PROXY_BIT;

  if ((bits & PROXY_BIT) && exempts != rs_mask_exempts_sample_signal && !rs_process_is_vfork_child ())
    rs_mask_exempts_sample_signal = exempts;
  if (rs_mask_to_kernel (bits) & RS_SAMPLE_SIGNAL_BIT)
    rs_sampler_suspend (rs_current_thread);
}

long
rs_mask_change (int how, const uint64_t *set, uint64_t *out_old)
{
  uint64_t wanted = set != NULL ? *set : 0, old = 0, kernel_old = 0;
  bool has_old = false;
  long result;

  if (set == NULL
      || (how != SIG_SETMASK && ((how != SIG_BLOCK && how != SIG_UNBLOCK) || !(wanted & BOTH_BITS))))
    {
      result = rs_kernel_sigprocmask (how, set, &kernel_old);
      old = rs_mask_to_program (kernel_old);
    }
  else
    {
      bool exempted = rs_mask_exempts_sample_signal || !has_hidden;
      uint64_t bits;

      if (how != SIG_SETMASK && (wanted & BOTH_BITS) != BOTH_BITS)
        {
          /* What to do about either signal depends on the other. */
          old = rs_mask_to_program (get_kernel_mask ());
          has_old = true;
          wanted = how == SIG_BLOCK ? old | wanted : old & ~wanted;
          how = SIG_SETMASK;
        }
      bits = how == SIG_UNBLOCK ? 0 : wanted & BOTH_BITS;
      prepare_change (bits);
      if (how != SIG_UNBLOCK)
        wanted = rs_mask_to_kernel (wanted);
      /* The handler suspends it again if a signal of the program's is pending. */
      if (how != SIG_BLOCK && !(rs_mask_to_kernel (bits) & RS_SAMPLE_SIGNAL_BIT))
        rs_sampler_resume (rs_current_thread);
      result = rs_kernel_sigprocmask (how, &wanted, &kernel_old);
      if (!has_old)
        old = kernel_old | ((kernel_old & PROXY_BIT) && !exempted ? RS_SAMPLE_SIGNAL_BIT : 0);
    }
  if (result == 0 && out_old != NULL)
    *out_old = old;
  return result;
}

long
rs_mask_change_for_program (int how, const uint64_t *set, uint64_t *out_old)
{
  uint64_t start_ticks = rs_stand_in_begin ();
  long result = rs_mask_change (how, set, out_old);

  rs_stand_in_end (SYS_rt_sigprocmask, start_ticks);
  return result;
}

void
rs_mask_hide (void)
{
  uint64_t mask = get_kernel_mask ();

  if (mask & RS_SAMPLE_SIGNAL_BIT)
    rs_mask_change (SIG_SETMASK, &mask, NULL);
}

bool
rs_mask_reveal (void)
{
  uint64_t mask = has_hidden ? get_kernel_mask () : 0, revealed = rs_mask_to_program (mask);

  if (revealed == mask)
    return false;
  rs_sampler_suspend (rs_current_thread);
  rs_kernel_sigprocmask (SIG_SETMASK, &revealed, NULL);
  return true;
}

RS_EXPORT int
pthread_sigmask (int how, const sigset_t *set, sigset_t *out_old)
{
  uint64_t wanted;

  if (!has_hidden)
    return RS_REAL (pthread_sigmask) (how, set, out_old);
  wanted = set != NULL ? *rs_glibc_kernel_mask (set) : 0;
  for (int number = __SIGRTMIN; rs_glibc_reserves_signal (number); number++)
    wanted &= ~RS_SIGNAL_BIT (number);
  return (int) -rs_mask_change_for_program (how, set != NULL ? &wanted : NULL,
                                            out_old != NULL ? rs_glibc_kernel_mask (out_old) : NULL);
}

RS_EXPORT int
sigprocmask (int how, const sigset_t *set, sigset_t *out_old)
{
  int error = pthread_sigmask (how, set, out_old);

  if (error != 0)
    errno = error;
  return error != 0 ? -1 : 0;
}
