/* The kernel has one alternate stack per thread, and the sampler needs it: neither the thread's stack nor
 * the program's alternate stack need have room for one more signal frame. So ours stays installed,
 * sigaltstack only notes the program's, and a handler that asked for SA_ONSTACK has its frame moved to
 * where the kernel would have put it. */
#include "recorder/core/rs-signals.h"

#include "recorder/arch/rs-syscall-gate.h"
#include "recorder/core/rs-go.h"
#include "recorder/core/rs-hooks.h"
#include "recorder/core/rs-real.h"
#include "recorder/core/rs-sample-signal.h"
#include "recorder/core/rs-sampler.h"
#include "recorder/core/rs-signal-mask.h"
#include "recorder/protocol/rs-glibc.h"

#include <errno.h>

#define SS_AUTODISARM (1U << 31)

static bool installed;
static void *restorer;
/* What the program set, for each signal that has one of our handlers in the kernel. */
static RsKernelAction program_actions[NSIG];
/* The signals whose actions block the sample signal, although the kernel's do not. */
static _Atomic uint64_t actions_with_hidden_mask;

/* Where libc brings its own, it reveals it in any action that it has set. */
void *
rs_signals_get_restorer (void)
{
  RsKernelAction original = { 0 }, probe = { 0 };
  struct sigaction action;

  if (restorer != NULL || (restorer = rs_find_kernel_restorer ()) != NULL)
    return restorer;
  rs_kernel_sigaction (SIGTRAP, NULL, &original);
  RS_REAL (sigaction) (SIGTRAP, NULL, &action);
  RS_REAL (sigaction) (SIGTRAP, &action, NULL);
  rs_kernel_sigaction (SIGTRAP, &original, &probe);
  return restorer = probe.restorer;
}

void
rs_signals_set_own_handler (int number, RsSignalHandler handler, bool restarts_calls)
{
  RsKernelAction action = { handler,
                            SA_SIGINFO | SA_ONSTACK | RS_SA_RESTORER | (restarts_calls ? SA_RESTART : 0),
                            rs_signals_get_restorer (), UINT64_MAX };

  rs_kernel_sigaction (number, &action, NULL);
}

void
rs_signals_send_again (siginfo_t *info)
{
  long tid = rs_syscall (SYS_gettid);

  /* Any sender may be named to the caller's own id, which in the second call stands for its process. */
  if (info->si_code == SI_TKILL)
    rs_syscall (SYS_rt_tgsigqueueinfo, rs_syscall (SYS_getpid), tid, info->si_signo, info);
  else
    rs_syscall (SYS_rt_sigqueueinfo, tid, info->si_signo, info);
}

/* ---- Signal stacks ---- */

void
rs_signals_take_stack (RsThreadState *thread)
{
  stack_t previous = { .ss_flags = SS_DISABLE };

  if (thread->owns_signal_stack || rs_syscall (SYS_sigaltstack, &thread->signal_stack, &previous) < 0)
    return;
  thread->program_signal_stack = previous;
  thread->owns_signal_stack = true;
}

void
rs_signals_release_stack (RsThreadState *thread)
{
  if (thread->owns_signal_stack)
    rs_syscall (SYS_sigaltstack, &thread->program_signal_stack, NULL);
  thread->owns_signal_stack = false;
  thread->program_signal_stack = (stack_t){ .ss_flags = SS_DISABLE };
}

void
rs_signals_take_stack_on_return (RsThreadState *thread, ucontext_t *context)
{
  if (!thread->owns_signal_stack && (context->uc_stack.ss_flags & SS_DISABLE) && !thread->keeps_signal_stack)
    {
      context->uc_stack = thread->signal_stack;
      thread->owns_signal_stack = true;
    }
}

uintptr_t
rs_signals_find_interrupted_sp (RsStackBounds stack, uintptr_t sp)
{
  uintptr_t lowest = stack.high - sp > RS_MAX_SIGNAL_FRAME ? stack.high - RS_MAX_SIGNAL_FRAME : sp;
  uintptr_t readable = stack.high;

  for (uintptr_t at = (stack.high - sizeof (ucontext_t) - RS_SIGNAL_CONTEXT_START) & ~(uintptr_t) 7;
       at + 8 >= lowest && at >= stack.low; at -= 8)
    {
      const ucontext_t *context = (const ucontext_t *) (at + RS_SIGNAL_CONTEXT_START);

      if (at < readable && rs_measure_readable (at, readable - at) < readable - at)
        return 0;
      readable = at & -(uintptr_t) RS_PAGE_SIZE;
      if (rs_signal_frame_is_plausible (context, rs_calls_read_return (at) == (uintptr_t) restorer))
        return rs_context_sp (context);
    }
  return 0;
}

static int
check_signal_stack (const stack_t *wanted, bool in_use)
{
  int mode = wanted->ss_flags & ~SS_AUTODISARM;

  if (in_use)
    return EPERM;
  if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK)
    return EINVAL;
  return mode != SS_DISABLE && wanted->ss_size < RS_LEAST_SIGNAL_STACK ? ENOMEM : 0;
}

RS_EXPORT int
sigaltstack (const stack_t *wanted, stack_t *out_old)
{
  RsThreadState *thread = rs_current_thread;
  stack_t old;
  int error;

  if (thread != NULL && wanted != NULL && (wanted->ss_flags & SS_AUTODISARM))
    {
      /* Only the kernel knows when such a stack is armed. */
      thread->keeps_signal_stack = true;
      rs_signals_release_stack (thread);
    }
  if (thread == NULL || !thread->owns_signal_stack || (wanted != NULL && rs_process_is_vfork_child ()))
    return RS_REAL (sigaltstack) (wanted, out_old);

  rs_stand_in_end (SYS_sigaltstack, rs_stand_in_begin ());
  old = thread->program_signal_stack;
  if (rs_stack_contains (rs_stack_bounds (&old), (uintptr_t) __builtin_frame_address (0)))
    old.ss_flags = SS_ONSTACK;
  if (wanted != NULL && (error = check_signal_stack (wanted, old.ss_flags == SS_ONSTACK)) != 0)
    {
      errno = error;
      return -1;
    }
  if (wanted != NULL)
    {
      stack_t *noted = &thread->program_signal_stack, copy = *wanted;
      bool disable = copy.ss_flags == SS_DISABLE;

      noted->ss_flags = SS_DISABLE;
      atomic_signal_fence (memory_order_seq_cst);
      noted->ss_sp = disable ? NULL : copy.ss_sp;
      noted->ss_size = disable ? 0 : copy.ss_size;
      atomic_signal_fence (memory_order_seq_cst);
      noted->ss_flags = disable ? SS_DISABLE : 0;
    }
  if (out_old != NULL)
    *out_old = old;
  return 0;
}

/* ---- Handlers ---- */

static void
on_fatal_signal (int number, siginfo_t *info, void *data)
{
  ucontext_t *context = data;

  if (rs_current_thread != NULL && !rs_process_is_vfork_child ())
    rs_sampler_record_crash (rs_current_thread, info, context);

  /* The same signal kills the process as this returns, so a core file shows the original state. */
  rs_kernel_sigaction (number, &(RsKernelAction){ SIG_DFL }, NULL);
  rs_syscall (SYS_rt_tgsigqueueinfo, rs_syscall (SYS_getpid), rs_syscall (SYS_gettid), number, info);
  *rs_glibc_kernel_mask (&context->uc_sigmask) &= ~RS_SIGNAL_BIT (number);
  rs_end_own_signal (context);
}

/* From glibc 2.41 on, abort () with its signal blocked, as a JVM calls it, resets the action before it lets
 * the signal in. */
RS_EXPORT void
abort (void)
{
  uint64_t mask = 0, own = RS_SIGNAL_BIT (SIGABRT);
  RsKernelAction action = { 0 };

  if (installed && rs_kernel_sigprocmask (SIG_BLOCK, NULL, &mask) == 0 && (mask & own)
      && rs_kernel_sigaction (SIGABRT, NULL, &action) == 0 && action.handler == on_fatal_signal)
    rs_kernel_sigprocmask (SIG_UNBLOCK, &own, NULL);
  RS_REAL (abort) ();
  __builtin_unreachable ();
}

/* Below what address the kernel would have put this frame without us, or 0 to leave it where it is. */
static uintptr_t
find_program_stack (RsThreadState *thread, bool on_stack, const ucontext_t *context)
{
  RsStackBounds ours = rs_stack_bounds (&thread->signal_stack);
  RsStackBounds theirs = rs_stack_bounds (&thread->program_signal_stack);
  uintptr_t sp = rs_context_sp (context), top;

  if (!rs_stack_contains (ours, (uintptr_t) context) || rs_stack_contains (ours, sp))
    return 0;
  if (theirs.high == 0 || !on_stack)
    return sp - RS_RED_ZONE;
  top = rs_stack_contains (theirs, sp) ? sp - RS_RED_ZONE : theirs.high;
  return top > theirs.low + 64 + rs_signal_frame_end (context) - (uintptr_t) context + RS_SIGNAL_CONTEXT_START
             ? top
             : 0;
}

void
rs_signals_enter_handler (RsSignalHandler handler, bool on_stack, int number, siginfo_t *info,
                          ucontext_t *context)
{
  uintptr_t top = rs_current_thread != NULL ? find_program_stack (rs_current_thread, on_stack, context) : 0;

  if (top != 0)
    rs_signal_frame_move_and_enter (top, RS_GATE_HANDLER_CALLER (rs_dispatch_selector), handler, restorer,
                                    number, info, context);
  handler (number, info, context);
}

static bool
is_crash_signal (int number)
{
  return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE || number == SIGABRT
         || number == SIGTRAP || number == SIGSYS;
}

/* Whether the kernel puts the default in the place of this action, and that would crash unseen. */
static bool
leads_to_crash (int number, const RsKernelAction *action)
{
  return (action->flags & SA_RESETHAND) && is_crash_signal (number);
}

static void adopt_action (int number);

static void
on_program_signal (int number, siginfo_t *info, void *context)
{
  RsSignalHandler handler = program_actions[number].handler;
  const char *caller = (const char *) rs_strip_code_pointer ((uintptr_t) __builtin_return_address (0));

  if (installed && leads_to_crash (number, &program_actions[number]) && !rs_process_is_vfork_child ())
    adopt_action (number);
  /* A handler that chains to this one needs it to return. */
  if (caller == restorer || caller == RS_GATE_HANDLER_RETURN)
    rs_signals_enter_handler (handler, true, number, info, context);
  else
    handler (number, info, context);
}

/* ---- The program's actions ---- */

/* Puts a handler of ours in place of the signal's current action, if that needs one. */
static void
adopt_action (int number)
{
  RsKernelAction action = { 0 };

  if (rs_kernel_sigaction (number, NULL, &action) < 0 || action.handler == SIG_IGN
      || action.handler == on_program_signal || action.handler == on_fatal_signal)
    return;
  if (action.handler == SIG_DFL && is_crash_signal (number))
    {
      program_actions[number] = action;
      rs_signals_set_own_handler (number, on_fatal_signal, true);
    }
  /* Go asks the kernel directly for the alternate stack, adopts ours, and aborts if it runs on another. */
  else if (action.handler != SIG_DFL && ((action.flags & SA_ONSTACK) || leads_to_crash (number, &action))
           && !rs_is_go_code (action.handler))
    {
      program_actions[number] = action;
      action.handler = on_program_signal;
      action.flags |= RS_SA_CONTEXT;
      rs_kernel_sigaction (number, &action, NULL);
    }
}

static void
after_action_changed (int number, bool on_stack, bool hides_mask)
{
  bool adopts = installed && (on_stack || is_crash_signal (number));
  bool mask_changes = hides_mask != ((actions_with_hidden_mask & RS_SIGNAL_BIT (number)) != 0);

  if ((!adopts && !mask_changes) || rs_process_is_vfork_child ())
    return;
  if (mask_changes)
    actions_with_hidden_mask ^= RS_SIGNAL_BIT (number);
  if (adopts)
    adopt_action (number);
}

static void
export_action (const RsKernelAction *action, struct sigaction *out_action)
{
  out_action->sa_sigaction = action->handler;
  out_action->sa_flags = (int) action->flags;
  out_action->sa_restorer = action->restorer;
  *rs_glibc_kernel_mask (&out_action->sa_mask) = action->mask;
}

static bool
change_sample_action (const struct sigaction *action, struct sigaction *out_old)
{
  RsKernelAction wanted = { 0 }, old;

  if (action != NULL)
    wanted = (RsKernelAction){ action->sa_sigaction, (unsigned) action->sa_flags | RS_SA_RESTORER, restorer,
                               *rs_glibc_kernel_mask (&action->sa_mask) };
  if (!rs_sample_signal_change_action (action != NULL ? &wanted : NULL, &old))
    return false;
  if (out_old != NULL)
    export_action (&old, out_old);
  return true;
}

/* So that a handler which blocks every signal is sampled too. Go's has no room for that on its stack. */
static bool
hide_mask (struct sigaction *action)
{
  uint64_t *mask = rs_glibc_kernel_mask (&action->sa_mask);

  if (rs_mask_to_kernel (*mask) == *mask || action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN
      || rs_process.confined || rs_process_is_vfork_child ()
      || ((action->sa_flags & SA_ONSTACK) && rs_is_go_code (action->sa_sigaction)))
    return false;
  *mask = rs_mask_to_kernel (*mask);
  return true;
}

RS_EXPORT int
sigaction (int number, const struct sigaction *action, struct sigaction *out_old)
{
  struct sigaction wanted;
  bool hides_mask;

  if (number == RS_SAMPLE_SIGNAL && change_sample_action (action, out_old))
    return 0;
  if (action != NULL)
    rs_copy_unchecked (&wanted, action, sizeof wanted);
  hides_mask = action != NULL && hide_mask (&wanted);
  if (RS_REAL (sigaction) (number, action != NULL ? &wanted : NULL, out_old) < 0)
    return -1;

  if (out_old != NULL
      && (out_old->sa_sigaction == on_fatal_signal || out_old->sa_sigaction == on_program_signal))
    export_action (&program_actions[number], out_old);
  if (out_old != NULL && (actions_with_hidden_mask & RS_SIGNAL_BIT (number)))
    *rs_glibc_kernel_mask (&out_old->sa_mask) |= RS_SAMPLE_SIGNAL_BIT;
  if (action != NULL)
    after_action_changed (number, wanted.sa_flags & SA_ONSTACK, hides_mask);
  return 0;
}

RS_ALIAS (__sigaction, sigaction);

/* @flags are those that @real uses. */
static sighandler_t
change_handler (int number, sighandler_t handler, __typeof__ (&signal) real, unsigned flags)
{
  RsKernelAction action = { handler, flags | RS_SA_RESTORER, restorer,
                            flags & SA_NODEFER ? 0 : RS_SAMPLE_SIGNAL_BIT };
  sighandler_t old;

  if (number == RS_SAMPLE_SIGNAL && handler != SIG_ERR && rs_sample_signal_change_action (&action, &action))
    return action.handler;
  old = real (number, handler);
  if ((void *) old == on_fatal_signal || (void *) old == on_program_signal)
    old = program_actions[number].handler;
  if (old != SIG_ERR)
    after_action_changed (number, false, false);
  return old;
}

RS_EXPORT sighandler_t
signal (int number, sighandler_t handler)
{
  return change_handler (number, handler, RS_REAL (signal), SA_RESTART);
}

RS_EXPORT sighandler_t
__sysv_signal (int number, sighandler_t handler)
{
  return change_handler (number, handler, RS_REAL (__sysv_signal), SA_RESETHAND | SA_NODEFER);
}

RS_ALIAS (bsd_signal, signal);
RS_ALIAS (ssignal, signal);
RS_ALIAS (sysv_signal, __sysv_signal);

void
rs_signals_install (bool program_has_run)
{
  for (int number = 1; number < NSIG; number++)
    if (is_crash_signal (number)
        || (program_has_run && number != RS_SAMPLE_SIGNAL && !rs_glibc_reserves_signal (number)))
      adopt_action (number);
  installed = true;
}

void
rs_signals_withdraw (void)
{
  installed = false;
  for (int number = 1; number < NSIG; number++)
    {
      RsKernelAction action = { 0 };

      if (is_crash_signal (number) && rs_kernel_sigaction (number, NULL, &action) == 0
          && action.handler == on_fatal_signal)
        rs_kernel_sigaction (number, &program_actions[number], NULL);
    }
}
