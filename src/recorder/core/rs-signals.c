/* The kernel has one alternate stack per thread, and the sampler needs it: neither the thread's stack nor
 * the program's alternate stack need have room for one more signal frame. So ours stays installed,
 * sigaltstack only notes the program's, and a handler that asked for SA_ONSTACK has its frame moved to
 * where the kernel would have put it. */
#include "recorder/core/rs-signals.h"

#include "recorder/calls/rs-calls.h"
#include "recorder/core/rs-real.h"
#include "recorder/core/rs-sampler.h"

#include <errno.h>

#define SS_AUTODISARM (1U << 31)

enum
{
  KERNEL_MINSIGSTKSZ = 2048,
  MAX_SIGNAL_FRAME = 16 << 10,
};

typedef void (*Handler) (int, siginfo_t *, void *);

static bool installed;
static void *restorer;
static Handler _Atomic libc_handler;
/* What the program set, for each signal that has one of our handlers in the kernel. */
static RsKernelAction program_actions[NSIG];

static long
kernel_sigaction (int number, const RsKernelAction *action, RsKernelAction *out_old)
{
  return rs_syscall (SYS_rt_sigaction, number, action, out_old, sizeof action->mask);
}

static void
set_own_handler (int number, Handler handler)
{
  RsKernelAction action = { handler, SA_SIGINFO | SA_ONSTACK | SA_RESTART | RS_SA_RESTORER, restorer,
                            UINT64_MAX };

  kernel_sigaction (number, &action, NULL);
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

/* A thread that ran before recording began gets our stack when its first sample returns. */
static void
take_stack_on_return (RsThreadState *thread, ucontext_t *context)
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
  uintptr_t lowest = stack.high - sp > MAX_SIGNAL_FRAME ? stack.high - MAX_SIGNAL_FRAME : sp;
  uintptr_t readable = stack.high;

  for (uintptr_t at = (stack.high - sizeof (ucontext_t)) & ~(uintptr_t) 7;
       at + 8 >= lowest && at >= stack.low; at -= 8)
    {
      const ucontext_t *context = (const ucontext_t *) (at + sizeof (void *));

      if (at < readable && rs_measure_readable (at, readable - at) < readable - at)
        return 0;
      readable = at & -(uintptr_t) RS_PAGE_SIZE;
      if (rs_calls_read_return (at) == (uintptr_t) restorer && rs_signal_frame_is_plausible (context))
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
  return mode != SS_DISABLE && wanted->ss_size < KERNEL_MINSIGSTKSZ ? ENOMEM : 0;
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
  if (thread == NULL || !thread->owns_signal_stack || (wanted != NULL && rs_process_is_guest ()))
    return RS_REAL (sigaltstack) (wanted, out_old);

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
on_sample_signal (int number, siginfo_t *info, void *context)
{
  RsThreadState *thread = rs_current_thread;

  if (info->si_code == SI_TKILL)
    {
      if (libc_handler != NULL)
        libc_handler (number, info, context);
    }
  else if (thread != NULL)
    {
      rs_sampler_take_sample (thread, info, context);
      take_stack_on_return (thread, context);
    }
}

static void
on_fatal_signal (int number, siginfo_t *info, void *data)
{
  ucontext_t *context = data;

  if (rs_current_thread != NULL && !rs_process_is_guest ())
    rs_sampler_record_crash (rs_current_thread, info, context);

  /* The same signal kills the process as this returns, so a core file shows the original state. */
  kernel_sigaction (number, &(RsKernelAction){ SIG_DFL }, NULL);
  rs_syscall (SYS_rt_tgsigqueueinfo, rs_syscall (SYS_getpid), rs_syscall (SYS_gettid), number, info);
  context->uc_sigmask.__val[0] &= ~(1UL << (number - 1));
}

/* Below what address the kernel would have put this frame without us, or 0 to leave it where it is. */
static uintptr_t
find_program_stack (RsThreadState *thread, const ucontext_t *context)
{
  RsStackBounds ours = rs_stack_bounds (&thread->signal_stack);
  RsStackBounds theirs = rs_stack_bounds (&thread->program_signal_stack);
  uintptr_t sp = rs_context_sp (context), top;

  if (!rs_stack_contains (ours, (uintptr_t) context) || rs_stack_contains (ours, sp))
    return 0;
  if (theirs.high == 0)
    return sp - RS_RED_ZONE;
  top = rs_stack_contains (theirs, sp) ? sp - RS_RED_ZONE : theirs.high;
  return top > theirs.low + 64 + rs_signal_frame_end (context) - rs_signal_frame_start (context) ? top : 0;
}

static void
on_program_signal (int number, siginfo_t *info, void *context)
{
  Handler handler = program_actions[number].handler;
  bool called_by_kernel = __builtin_return_address (0) == restorer;
  uintptr_t top =
      called_by_kernel && rs_current_thread != NULL ? find_program_stack (rs_current_thread, context) : 0;

  if (top != 0)
    rs_signal_frame_move_and_enter (top, handler, number, info, context);
  handler (number, info, context);
}

/* ---- The program's actions ---- */

static bool
is_crash_signal (int number)
{
  return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE || number == SIGABRT
         || number == SIGTRAP || number == SIGSYS;
}

/* Go asks the kernel directly for the alternate stack, adopts ours, and aborts if its handler runs anywhere
 * else. It is known by the exact flags and mask that it always uses. */
static bool
is_go_action (const RsKernelAction *action)
{
  const uint64_t standard_signals = 0x7fffffff & ~(1 << (SIGKILL - 1) | 1 << (SIGSTOP - 1));

  return (action->flags & ~RS_SA_RESTORER) == (SA_SIGINFO | SA_ONSTACK | SA_RESTART)
         && (action->mask & standard_signals) == standard_signals;
}

/* Puts a handler of ours in place of the signal's current action, if that needs one. */
static void
adopt_action (int number)
{
  RsKernelAction action = { 0 };

  if (kernel_sigaction (number, NULL, &action) < 0 || action.handler == SIG_IGN
      || action.handler == on_program_signal || action.handler == on_fatal_signal)
    return;
  if (action.handler == SIG_DFL && is_crash_signal (number))
    {
      program_actions[number] = action;
      set_own_handler (number, on_fatal_signal);
    }
  else if (action.handler != SIG_DFL && (action.flags & SA_ONSTACK) && !is_go_action (&action))
    {
      program_actions[number] = action;
      action.handler = on_program_signal;
      kernel_sigaction (number, &action, NULL);
    }
}

static void
after_action_changed (int number, bool on_stack)
{
  if (installed && (on_stack || is_crash_signal (number)) && !rs_process_is_guest ())
    adopt_action (number);
}

static sighandler_t
after_signal (int number, sighandler_t old)
{
  if ((void *) old == on_fatal_signal || (void *) old == on_program_signal)
    old = program_actions[number].handler;
  if (old != SIG_ERR)
    after_action_changed (number, false);
  return old;
}

RS_EXPORT int
sigaction (int number, const struct sigaction *action, struct sigaction *out_old)
{
  bool on_stack = action != NULL && (action->sa_flags & SA_ONSTACK);

  if (RS_REAL (sigaction) (number, action, out_old) < 0)
    return -1;
  if (out_old != NULL
      && (out_old->sa_sigaction == on_fatal_signal || out_old->sa_sigaction == on_program_signal))
    {
      out_old->sa_sigaction = program_actions[number].handler;
      out_old->sa_flags = program_actions[number].flags;
      out_old->sa_restorer = program_actions[number].restorer;
      out_old->sa_mask.__val[0] = program_actions[number].mask;
    }
  if (action != NULL)
    after_action_changed (number, on_stack);
  return 0;
}

RS_EXPORT sighandler_t
signal (int number, sighandler_t handler)
{
  return after_signal (number, RS_REAL (signal) (number, handler));
}

RS_EXPORT sighandler_t
__sysv_signal (int number, sighandler_t handler)
{
  return after_signal (number, RS_REAL (__sysv_signal) (number, handler));
}

RS_EXPORT sighandler_t
bsd_signal (int number, sighandler_t handler)
{
  return signal (number, handler);
}

RS_EXPORT sighandler_t
sysv_signal (int number, sighandler_t handler)
{
  return __sysv_signal (number, handler);
}

static void
claim_sample_signal (void)
{
  RsKernelAction current = { 0 };

  kernel_sigaction (RS_SAMPLE_SIGNAL, NULL, &current);
  if (current.handler == on_sample_signal)
    return;
  if (current.handler != SIG_DFL && current.handler != SIG_IGN)
    libc_handler = current.handler;
  set_own_handler (RS_SAMPLE_SIGNAL, on_sample_signal);
}

void
rs_signals_reclaim (void)
{
  rs_process.has_had_threads = true;
  if (installed && libc_handler == NULL)
    claim_sample_signal ();
}

/* Unwinders know libc's way back from a handler, which libc reveals in any action that it has set. */
static void *
find_restorer (void)
{
  RsKernelAction original = { 0 }, probe = { 0 };
  struct sigaction action;

  kernel_sigaction (SIGTRAP, NULL, &original);
  RS_REAL (sigaction) (SIGTRAP, NULL, &action);
  RS_REAL (sigaction) (SIGTRAP, &action, NULL);
  kernel_sigaction (SIGTRAP, &original, &probe);
  return probe.restorer;
}

void
rs_signals_install (bool program_has_run)
{
  uint64_t sample_signal = UINT64_C (1) << (RS_SAMPLE_SIGNAL - 1);

  restorer = find_restorer ();
  for (int number = 1; number < NSIG; number++)
    if (is_crash_signal (number) || (program_has_run && (number < __SIGRTMIN || number >= SIGRTMIN)))
      adopt_action (number);
  claim_sample_signal ();
  rs_syscall (SYS_rt_sigprocmask, SIG_UNBLOCK, &sample_signal, NULL, sizeof sample_signal);
  installed = true;
}

void
rs_signals_withdraw (void)
{
  installed = false;
  for (int number = 1; number < NSIG; number++)
    {
      RsKernelAction action = { 0 };

      if (is_crash_signal (number) && kernel_sigaction (number, NULL, &action) == 0
          && action.handler == on_fatal_signal)
        kernel_sigaction (number, &program_actions[number], NULL);
    }
}

/* ---- Calls with which libc may start its first thread ---- */

#define RECLAIM_AFTER(name, real_name, parameters, arguments)                                                \
  RS_EXPORT int name parameters                                                                              \
  {                                                                                                          \
    int result = RS_REAL (real_name) arguments;                                                              \
                                                                                                             \
    rs_signals_reclaim ();                                                                                   \
    return result;                                                                                           \
  }

/* clang-format off */
RECLAIM_AFTER (timer_create, timer_create, (clockid_t clock, struct sigevent *event, timer_t *timer), (clock, event, timer))
RECLAIM_AFTER (mq_notify, mq_notify, (mqd_t queue, const struct sigevent *event), (queue, event))
RECLAIM_AFTER (getaddrinfo_a, getaddrinfo_a, (int mode, struct gaicb *list[], int n, struct sigevent *event), (mode, list, n, event))
RECLAIM_AFTER (aio_read, aio_read, (struct aiocb *request), (request))
RECLAIM_AFTER (aio_read64, aio_read, (struct aiocb64 *request), ((void *) request))
RECLAIM_AFTER (aio_write, aio_write, (struct aiocb *request), (request))
RECLAIM_AFTER (aio_write64, aio_write, (struct aiocb64 *request), ((void *) request))
RECLAIM_AFTER (aio_fsync, aio_fsync, (int mode, struct aiocb *request), (mode, request))
RECLAIM_AFTER (aio_fsync64, aio_fsync, (int mode, struct aiocb64 *request), (mode, (void *) request))
RECLAIM_AFTER (lio_listio, lio_listio, (int mode, struct aiocb *const list[], int n, struct sigevent *event), (mode, list, n, event))
RECLAIM_AFTER (lio_listio64, lio_listio, (int mode, struct aiocb64 *const list[], int n, struct sigevent *event), (mode, (void *) list, n, event))
/* clang-format on */
