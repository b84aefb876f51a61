/* Keeps the trap signal handled and unblocked without the program's seeing it, and keeps the gate out of its
 * handlers.
 *
 * Every handler is entered through on_signal (), which is nearly all that the kernel's copy of an action
 * differs in. That way no mask needs editing but the thread's own: whichever blocks the trap signal for a
 * handler is undone there.
 */
#include "recorder/core/rs-signals.h"
#include "recorder/syscalls/rs-dispatch-private.h"

#include <errno.h>

#define UNBLOCKABLE_BITS (RS_SIGNAL_BIT (SIGKILL) | RS_SIGNAL_BIT (SIGSTOP))

RsKernelAction rs_dispatch_action;

static RsSignalHandler _Atomic handlers[NSIG];
static _Atomic unsigned char added_flags[NSIG];
static _Atomic uint64_t handled_signals;
static RsKernelAction trap_action; /* The program's. */

static long
real_sigaction (int number, const RsKernelAction *action, RsKernelAction *out_old)
{
  return rs_syscall (SYS_rt_sigaction, number, action, out_old, sizeof action->mask);
}

static long
real_sigprocmask (int how, const uint64_t *set, uint64_t *out_old)
{
  return rs_syscall (SYS_rt_sigprocmask, how, set, out_old, sizeof *set);
}

static bool
is_handler (const RsKernelAction *action)
{
  return action->handler != SIG_DFL && action->handler != SIG_IGN;
}

/* A child of vfork that has stopped shares the selector with a parent that has not. */
static bool
is_trapped (void)
{
  return rs_dispatch_selector && rs_dispatch_task.is_trapped;
}

/* ---- Masks ---- */

static uint64_t
get_believed_bit (void)
{
  return rs_dispatch_task.blocks_traps ? RS_TRAP_BIT : 0;
}

static uint64_t
apply_change (uint64_t mask, int how, uint64_t set)
{
  return how == SIG_SETMASK ? set : how == SIG_BLOCK ? mask | set : mask & ~set;
}

/* Takes what the kernel has blocked as the program's wish. */
static void
unblock_traps (void)
{
  uint64_t trap_bit = RS_TRAP_BIT, old = 0;

  real_sigprocmask (SIG_UNBLOCK, &trap_bit, &old);
  rs_dispatch_task.blocks_traps |= (old & RS_TRAP_BIT) != 0;
}

long
rs_dispatch_sigprocmask (int how, const uint64_t *set, uint64_t *out_old)
{
  uint64_t believed = get_believed_bit (), wanted = set != NULL ? *set : 0;
  long result;

  if (!is_trapped ())
    return real_sigprocmask (how, set, out_old);
  result = real_sigprocmask (how, set != NULL ? &(uint64_t){ wanted & ~RS_TRAP_BIT } : NULL, out_old);
  if (result == 0 && set != NULL)
    rs_dispatch_task.blocks_traps = (apply_change (believed, how, wanted) & RS_TRAP_BIT) != 0;
  if (result == 0 && out_old != NULL)
    *out_old |= believed;
  return result;
}

/* The mask that counts is the one that the handler will restore. */
long
rs_dispatch_signals_change_mask (const RsCall *call, ucontext_t *context)
{
  int how = (int) call->arguments[0];
  uint64_t *out_old = (uint64_t *) call->arguments[2], old = *rs_context_mask (context) | get_believed_bit ();
  uint64_t set;

  if (call->arguments[3] != sizeof set)
    return -EINVAL;
  if (call->arguments[1] != 0)
    {
      if (rs_read_own_stack (&set, call->arguments[1], sizeof set) < sizeof set)
        return -EFAULT;
      if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return -EINVAL;
      set = apply_change (old, how, set & ~UNBLOCKABLE_BITS);
      *rs_context_mask (context) = set & ~RS_TRAP_BIT;
      rs_dispatch_task.blocks_traps = (set & RS_TRAP_BIT) != 0;
    }
  if (out_old == NULL)
    return 0;
  /* The kernel finds out whether it can be written. */
  if (real_sigprocmask (SIG_BLOCK, NULL, out_old) < 0)
    return -EFAULT;
  rs_copy_unchecked (out_old, &old, sizeof old);
  return 0;
}

long
rs_dispatch_signals_call_revealed (const RsCall *call, ucontext_t *context)
{
  const long *a = call->arguments;
  uint64_t mask = *rs_context_mask (context) | get_believed_bit (), own_mask;
  /* Another thread's next call would be fatal. */
  bool ignores = trap_action.handler == SIG_IGN
                 && (call->number == SYS_execve || call->number == SYS_execveat)
                 && (!rs_dispatch_has_threads || rs_dispatch_task.vfork_depth > 0);
  long result;

  if (ignores)
    real_sigaction (RS_TRAP_SIGNAL, &trap_action, NULL);
  real_sigprocmask (SIG_SETMASK, &mask, &own_mask);
  result = rs_syscall6 (call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
  real_sigprocmask (SIG_SETMASK, &own_mask, NULL);
  if (ignores)
    real_sigaction (RS_TRAP_SIGNAL, &rs_dispatch_action, NULL);
  return result;
}

/* ---- Into a handler and out of it ---- */

static void
save_believed_bit (ucontext_t *context)
{
  *rs_context_spare_mask (context) = get_believed_bit ();
}

/* Not inlined, so that on_signal () needs no frame. */
__attribute__ ((noinline)) static void
prepare_handler (ucontext_t *context)
{
  if (is_trapped ())
    {
      save_believed_bit (context);
      unblock_traps ();
    }
  rs_dispatch_settle (rs_gate_leave (context), context);
}

/* Ends in a tail call, so the handler finds the stack as the kernel made it. */
static void
on_signal (int number, siginfo_t *info, void *context)
{
  prepare_handler (context);
  rs_gate_call_handler (number, info, context, handlers[number]);
}

void
rs_dispatch_end_handler (ucontext_t *context)
{
  if (is_trapped ())
    rs_dispatch_count (SYS_rt_sigreturn, 0);
  rs_dispatch_sigreturn (context);
}

void
rs_dispatch_sigreturn (ucontext_t *context)
{
  uint64_t all_signals = UINT64_MAX;

  if (!is_trapped ())
    rs_context_return (context);
  real_sigprocmask (SIG_SETMASK, &all_signals, NULL);
  rs_dispatch_task.blocks_traps = (*rs_context_spare_mask (context) & RS_TRAP_BIT) != 0;
  /* The handler may have edited the mask. Only the library itself can run with the signal blocked. */
  if ((*rs_context_mask (context) & RS_TRAP_BIT) && !rs_dispatch_is_own_code (rs_context_pc (context)))
    {
      rs_dispatch_task.blocks_traps = true;
      *rs_context_mask (context) &= ~RS_TRAP_BIT;
    }
  rs_context_return (context);
}

/* ---- Actions ---- */

long
rs_dispatch_sigaction (int number, const RsKernelAction *action, RsKernelAction *out_old)
{
  /* Such a child has its own actions in the kernel, but its parent's memory. */
  bool may_note = rs_dispatch_task.vfork_depth == 0;
  RsKernelAction wanted = action != NULL ? *action : (RsKernelAction){ 0 };
  RsSignalHandler old_handler;
  unsigned long old_added_flags;
  long result;

  if (number < 1 || number >= NSIG || !is_trapped ())
    return real_sigaction (number, action, out_old);
  if (number == RS_TRAP_SIGNAL)
    {
      wanted.mask &= ~UNBLOCKABLE_BITS;
      if (out_old != NULL)
        *out_old = trap_action;
      if (action != NULL && may_note)
        trap_action = wanted;
      return 0;
    }

  old_handler = handlers[number];
  old_added_flags = added_flags[number];
  if (!may_note)
    wanted.mask &= ~RS_TRAP_BIT;
  else if (is_handler (&wanted))
    {
      handlers[number] = wanted.handler;
      handled_signals |= RS_SIGNAL_BIT (number);
      added_flags[number] = RS_SA_CONTEXT & ~wanted.flags;
      wanted.handler = on_signal;
      wanted.flags |= RS_SA_CONTEXT;
    }
  result = real_sigaction (number, action != NULL ? &wanted : NULL, out_old);
  if (result == 0 && out_old != NULL && out_old->handler == on_signal)
    {
      out_old->handler = old_handler;
      out_old->flags &= ~old_added_flags;
    }
  return result;
}

long
rs_dispatch_signals_change_action (const RsCall *call)
{
  int number = (int) call->arguments[0];
  RsKernelAction action, old, *out_old = (RsKernelAction *) call->arguments[2];
  long result;

  if (call->arguments[3] != sizeof action.mask)
    return -EINVAL;
  if (call->arguments[1] != 0
      && rs_read_own_stack (&action, call->arguments[1], sizeof action) < sizeof action)
    return -EFAULT;
  result = rs_dispatch_sigaction (number, call->arguments[1] != 0 ? &action : NULL, &old);
  if (result < 0 || out_old == NULL)
    return result;
  /* The kernel finds out whether it can be written. */
  if (real_sigaction (number, NULL, out_old) < 0)
    return -EFAULT;
  rs_copy_unchecked (out_old, &old, sizeof old);
  return 0;
}

uint64_t
rs_dispatch_signals_get_handled (void)
{
  return handled_signals;
}

void
rs_dispatch_signals_take (RsSignalHandler on_trap)
{
  RsKernelAction action = { 0 };

  for (int number = 1; number < NSIG; number++)
    if (number != RS_TRAP_SIGNAL && real_sigaction (number, NULL, &action) == 0 && is_handler (&action))
      rs_dispatch_sigaction (number, &action, NULL);
  rs_dispatch_action =
      (RsKernelAction){ on_trap, SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART | RS_SA_RESTORER,
                        rs_signals_get_restorer (), ~RS_TRAP_BIT };
  real_sigaction (RS_TRAP_SIGNAL, &rs_dispatch_action, &trap_action);
  unblock_traps ();
}

/* Another thread may have a trap signal on its way; and to cancel it, libc must not find it in the gate. */
void
rs_dispatch_signals_release (bool has_threads)
{
  RsKernelAction action = { 0 };

  for (int number = 1; number < NSIG; number++)
    if (!(has_threads && rs_glibc_reserves_signal (number)) && real_sigaction (number, NULL, &action) == 0
        && action.handler == on_signal)
      {
        action.handler = handlers[number];
        action.flags &= ~(unsigned long) added_flags[number];
        real_sigaction (number, &action, NULL);
      }
  if (!has_threads)
    real_sigaction (RS_TRAP_SIGNAL, &trap_action, NULL);
}

/* ---- The program's own trap signal ---- */

static void
run_program_handler (int number, siginfo_t *info, void *context)
{
  RsKernelAction action = trap_action;
  uint64_t mask = *rs_context_mask (context) | action.mask | (action.flags & SA_NODEFER ? 0 : RS_TRAP_BIT);

  if (action.flags & SA_RESETHAND)
    trap_action.handler = SIG_DFL;
  rs_dispatch_sigprocmask (SIG_SETMASK, &mask, NULL);
  ((RsSignalHandler) action.handler) (number, info, context);
}

void
rs_dispatch_signals_pass_on (siginfo_t *info, ucontext_t *context)
{
  bool is_blocked = is_trapped () && rs_dispatch_task.blocks_traps;
  /* The kernel lets nobody block or ignore what a filter or a fault raises. */
  bool is_forced = info->si_code > 0;
  uint64_t trap_bit = RS_TRAP_BIT;

  save_believed_bit (context);
  rs_dispatch_settle (rs_gate_leave (context), context);
  if (is_handler (&trap_action) && !is_blocked)
    rs_signals_enter_handler (run_program_handler, trap_action.flags & SA_ONSTACK, RS_TRAP_SIGNAL, info,
                              context);
  else if (trap_action.handler != SIG_IGN || is_forced)
    {
      /* The library's handler for crashes sends it again, so that it kills on the way out. */
      bool runs_on = is_blocked && !rs_dispatch_is_own_code (rs_context_pc (context));

      /* Only the kernel can keep it pending, or let it kill. */
      rs_dispatch_stop (runs_on ? RS_UNCOUNTED_UNUSUAL : RS_UNCOUNTED_NONE, context);
      if (is_forced || !is_blocked)
        {
          real_sigaction (RS_TRAP_SIGNAL, &(RsKernelAction){ SIG_DFL }, NULL);
          *rs_context_mask (context) &= ~RS_TRAP_BIT;
        }
      real_sigprocmask (SIG_BLOCK, &trap_bit, NULL);
      rs_signals_send_again (info);
    }
}
