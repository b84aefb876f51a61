#include "recorder/core/rs-sample-signal.h"

#include "recorder/core/rs-go.h"
#include "recorder/core/rs-sampler.h"
#include "recorder/core/rs-signal-mask.h"
#include "recorder/core/rs-signals.h"
#include "recorder/protocol/rs-glibc.h"

/* The timer's, the perf event's, and one of the program's for the thread and for the process. */
#define MAX_PENDING 4

static bool is_taken, program_is_go;
static _Atomic bool is_sent_between_threads;
static RsKernelAction program_action;

static void on_sample_signal (int number, siginfo_t *info, void *context);

static bool
is_handler (const RsKernelAction *action)
{
  return action->handler != SIG_DFL && action->handler != SIG_IGN;
}

bool
rs_sample_signal_has_program_handler (void)
{
  return is_taken && is_handler (&program_action);
}

bool
rs_sample_signal_is_contested (void)
{
  return is_sent_between_threads && !program_is_go;
}

static void
install_handler (void)
{
  rs_signals_set_own_handler (RS_SAMPLE_SIGNAL, on_sample_signal,
                              !is_handler (&program_action) || (program_action.flags & SA_RESTART));
}

static bool
handler_is_installed (void)
{
  RsKernelAction action = { 0 };

  rs_kernel_sigaction (RS_SAMPLE_SIGNAL, NULL, &action);
  return action.handler == on_sample_signal;
}

static void
ignore (void)
{
  rs_kernel_sigaction (RS_SAMPLE_SIGNAL, &(RsKernelAction){ SIG_IGN }, NULL);
}

/* ---- Signals that are the program's ---- */

/* For a thread that has the signal blocked. The kernel would drop the program's next signal in favour of a
 * sample that is pending, so those are taken out of the queue. */
static void
suspend_and_discard_samples (RsThreadState *thread)
{
  uint64_t wanted = RS_SAMPLE_SIGNAL_BIT;
  siginfo_t pending[MAX_PENDING];
  int n_kept = 0;

  if (!rs_sampler_suspend (thread))
    return;
  for (int i = 0; i < MAX_PENDING; i++)
    {
      pending[n_kept].si_code = 0;
      if (rs_syscall (SYS_rt_sigtimedwait, &wanted, &pending[n_kept], &(struct timespec){ 0 }, sizeof wanted)
          <= 0)
        break;
      n_kept += !rs_sampler_raised (&pending[n_kept]);
    }
  for (int i = 0; i < n_kept; i++)
    rs_signals_send_again (&pending[i]);
}

/* Leaves the signal pending, for another thread or for later, as if it had been blocked all along. */
static void
put_back (siginfo_t *info, ucontext_t *context)
{
  suspend_and_discard_samples (rs_current_thread);
  *rs_glibc_kernel_mask (&context->uc_sigmask) |= RS_SAMPLE_SIGNAL_BIT;
  rs_signals_send_again (info);
}

void
rs_sample_signal_discard_pending (void)
{
  RsThreadState *thread = rs_current_thread;
  uint64_t mask = 0;

  if (thread == NULL || thread->timer < 0 || thread->is_suspended || rs_process.confined)
    return;
  rs_syscall (SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask);
  if (mask & RS_SAMPLE_SIGNAL_BIT)
    suspend_and_discard_samples (thread);
}

/* Does what the kernel would have done for the program's action. */
static void
run_program_handler (int number, siginfo_t *info, void *data)
{
  uint64_t *interrupted_mask = rs_glibc_kernel_mask (&((ucontext_t *) data)->uc_sigmask);
  RsKernelAction action = program_action;
  uint64_t mask = *interrupted_mask | action.mask | (action.flags & SA_NODEFER ? 0 : RS_SAMPLE_SIGNAL_BIT);

  if (!is_handler (&action))
    return;
  if (action.flags & SA_RESETHAND)
    program_action.handler = SIG_DFL;
  suspend_and_discard_samples (rs_current_thread);
  rs_kernel_sigprocmask (SIG_SETMASK, &mask, NULL);
  ((RsSignalHandler) action.handler) (number, info, data);
  if (!(*interrupted_mask & RS_SAMPLE_SIGNAL_BIT))
    rs_sampler_resume (rs_current_thread);
}

/* False if the context's own mask blocks it: a wait such as sigsuspend has then let it through. */
static bool
program_blocks_signal (const ucontext_t *context)
{
  uint64_t mask = *rs_glibc_kernel_mask (&context->uc_sigmask);

  return rs_mask_to_program (mask) != mask;
}

static void
pass_on (siginfo_t *info, ucontext_t *context)
{
  if (info->si_code == SI_TKILL
      && !rs_context_sent_signal (context, rs_syscall (SYS_gettid), RS_SAMPLE_SIGNAL))
    is_sent_between_threads = true;

  if (program_blocks_signal (context))
    put_back (info, context);
  else if (program_is_go)
    {
      rs_sampler_resume (rs_current_thread);
      ((RsSignalHandler) program_action.handler) (RS_SAMPLE_SIGNAL, info, context);
    }
  else if (is_handler (&program_action))
    rs_signals_enter_handler (run_program_handler, program_action.flags & SA_ONSTACK, RS_SAMPLE_SIGNAL, info,
                              context);
}

static void
on_sample_signal (int number, siginfo_t *info, void *context)
{
  RsThreadState *thread = rs_current_thread;

  if (!rs_sampler_raised (info))
    {
      pass_on (info, context);
      return;
    }
  if (thread != NULL)
    {
      rs_sampler_take_sample (thread, info, context);
      rs_signals_take_stack_on_return (thread, context);
    }
  /* Go preempts with this signal, and chose it because one too many does no harm, whereas one that the kernel
   * dropped in favour of ours would never be sent again. */
  if (program_is_go && is_sent_between_threads && !program_blocks_signal (context))
    ((RsSignalHandler) program_action.handler) (number, info, context);
  rs_end_own_signal (context);
}

/* ---- The program's action ---- */

static void
note_action (RsKernelAction action)
{
  program_is_go = false;
  atomic_signal_fence (memory_order_seq_cst);
  program_action = action;
  program_action.mask &= ~(RS_SIGNAL_BIT (SIGKILL) | RS_SIGNAL_BIT (SIGSTOP));
  program_is_go = is_handler (&action) && !rs_process.confined && rs_is_go_code (action.handler);
}

bool
rs_sample_signal_change_action (const RsKernelAction *action, RsKernelAction *out_old)
{
  uint64_t start_ticks = rs_stand_in_begin ();
  RsKernelAction old = { 0 };

  if (!is_taken)
    return false;
  rs_kernel_sigaction (RS_SAMPLE_SIGNAL, NULL, &old);
  if (old.handler == on_sample_signal)
    old = program_action;

  if (action != NULL && rs_process_is_vfork_child ())
    rs_kernel_sigaction (RS_SAMPLE_SIGNAL, action, NULL);
  else if (action != NULL)
    {
      note_action (*action);
      /* This discards a pending signal. */
      if (!is_handler (action) && rs_current_thread != NULL && rs_current_thread->is_suspended)
        ignore ();
      install_handler ();
    }
  if (out_old != NULL)
    *out_old = old;
  rs_stand_in_end (SYS_rt_sigaction, start_ticks);
  return true;
}

void
rs_sample_signal_take (bool is_interposed)
{
  RsKernelAction action = { 0 };
  uint64_t mask = 0;

  if (is_taken)
    return;
  rs_kernel_sigaction (RS_SAMPLE_SIGNAL, NULL, &action);
  note_action (action);
  install_handler ();
  is_taken = true;

  rs_syscall (SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask);
  rs_mask_set_hiding (is_interposed);
  if (mask != 0)
    rs_mask_change (SIG_SETMASK, &mask, NULL);
}

void
rs_sample_signal_release (void)
{
  if (!is_taken)
    return;
  rs_mask_set_hiding (false);
  rs_mask_reveal ();
  if (handler_is_installed ())
    rs_kernel_sigaction (RS_SAMPLE_SIGNAL, &program_action, NULL);
  /* Its parent still has the handler. */
  is_taken = rs_process_is_vfork_child ();
}

RsSignalHandover
rs_sample_signal_before_exec (void)
{
  RsSignalHandover handover = { false };

  if (!is_taken || rs_process.confined)
    return handover;
  handover.revealed_mask = rs_mask_reveal ();
  handover.ignored = program_action.handler == SIG_IGN && handler_is_installed ();
  if (handover.ignored)
    ignore ();
  return handover;
}

void
rs_sample_signal_after_exec (RsSignalHandover handover)
{
  if (handover.ignored)
    install_handler ();
  if (handover.revealed_mask)
    rs_mask_hide ();
}
