/* The handler of the trap signal, which decides how each trapped call is made. */
#include "recorder/core/rs-signals.h"
#include "recorder/syscalls/rs-dispatch-private.h"

#include <sys/ptrace.h>
#include <sys/resource.h>

volatile char rs_dispatch_selector = SYSCALL_DISPATCH_FILTER_ALLOW;
bool rs_dispatch_has_threads;
RsUncountedReason rs_dispatch_childs_reason;
__thread RsDispatchTask rs_dispatch_task;

bool
rs_dispatch_is_own_code (const char *address)
{
  return (uintptr_t) address - (uintptr_t) __ehdr_start < RS_OWN_CODE_SIZE;
}

void
rs_dispatch_stop (RsUncountedReason reason, ucontext_t *context)
{
  bool is_vfork_child = rs_dispatch_task.vfork_depth > 0;

  if (!rs_dispatch_selector)
    return;
  rs_tally_set_uncounted (reason);
  if (!is_vfork_child || !rs_traps_disable_task ())
    {
      rs_dispatch_childs_reason = is_vfork_child ? reason : RS_UNCOUNTED_NONE;
      rs_dispatch_selector = SYSCALL_DISPATCH_FILTER_ALLOW;
      rs_traps_disable ();
    }
  rs_dispatch_task.is_trapped = false;
  rs_dispatch_signals_release (rs_dispatch_has_threads && !is_vfork_child);
  if (rs_dispatch_task.blocks_traps)
    *rs_context_mask (context) |= RS_TRAP_BIT;
  if (!rs_dispatch_has_threads && !is_vfork_child)
    rs_tally_detach ();
}

void
rs_dispatch_settle (RsGateDebt debt, const ucontext_t *context)
{
  if (debt.sum == NULL || !rs_dispatch_selector)
    return;
  /* The counters of two processors need not agree. */
  if ((int64_t) debt.ticks < 0)
    debt.ticks = 0;
  rs_tally_add (debt.sum, debt.ticks);
  if (debt.ticks >= RS_SLOW_SYSCALL_TICKS)
    rs_slow_syscall_emit (&debt, context);
}

/* ---- Calls that end the counting ---- */

static bool
lowers_address_space (long resource, long address)
{
  struct rlimit limit;

  return resource == RLIMIT_AS && address != 0
         && rs_read_own_stack (&limit, address, sizeof limit) == sizeof limit
         && limit.rlim_cur / RS_ADDRESS_SPACE_SHARE < sizeof (RsTallies);
}

/* Programs probe for seccomp with a NULL filter. */
static bool
enters_seccomp (bool is_strict, bool is_filter, long filter)
{
  return is_strict || (is_filter && filter != 0);
}

static bool
confines (int option, long a, long b)
{
  return (option == PR_SET_SECCOMP && enters_seccomp (a == SECCOMP_MODE_STRICT, a == SECCOMP_MODE_FILTER, b))
         || (option == PR_SET_TSC && a == PR_TSC_SIGSEGV) || option == RS_PRCTL_AGAINST_TRAPS;
}

static RsUncountedReason
find_obstacle (const RsCall *call, const siginfo_t *info)
{
  const long *a = call->arguments;

  if (rs_call_is_unusual (call, info))
    return RS_UNCOUNTED_UNUSUAL;
  switch (call->number)
    {
    case SYS_seccomp:
      return enters_seccomp (a[0] == SECCOMP_SET_MODE_STRICT && a[1] == 0, a[0] == SECCOMP_SET_MODE_FILTER,
                             a[2])
                 ? RS_UNCOUNTED_SANDBOX
                 : RS_UNCOUNTED_NONE;
    case SYS_prctl:
      return confines ((int) a[0], a[1], a[2]) ? RS_UNCOUNTED_SANDBOX : RS_UNCOUNTED_NONE;
    case SYS_ptrace:
      return a[0] == PTRACE_TRACEME ? RS_UNCOUNTED_SANDBOX : RS_UNCOUNTED_NONE;
    case SYS_mlockall:
      return RS_UNCOUNTED_MEMORY;
    case SYS_setrlimit:
      return lowers_address_space (a[0], a[1]) ? RS_UNCOUNTED_MEMORY : RS_UNCOUNTED_NONE;
    case SYS_prlimit64:
      return a[0] == 0 && lowers_address_space (a[1], a[2]) ? RS_UNCOUNTED_MEMORY : RS_UNCOUNTED_NONE;
    default:
      return RS_UNCOUNTED_NONE;
    }
}

/* ---- Making the call ---- */

static long
make_call (const RsCall *call)
{
  const long *a = call->arguments;

  return rs_syscall6 (call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* The program may be at the very end of its stack. */
static bool
has_room_for_gate (const ucontext_t *context)
{
  uintptr_t frame = (uintptr_t) rs_gate_place_frame (context);

  return frame / RS_MIN_PAGE_SIZE == rs_context_sp (context) / RS_MIN_PAGE_SIZE
         || rs_measure_readable (frame, 1) == 1;
}

/* For the few that cannot go through the gate. */
static long
make_call_here (const RsCall *call, ucontext_t *context)
{
  uint64_t start_ticks = rs_read_cpu_ticks ();
  long result;

  if (call->number == SYS_rt_sigaction)
    result = rs_dispatch_signals_change_action (call);
  else if (call->number == SYS_rt_sigprocmask)
    result = rs_dispatch_signals_change_mask (call, context);
  else
    result = rs_dispatch_signals_call_revealed (call, context);
  rs_dispatch_count (call->number, rs_read_cpu_ticks () - start_ticks);
  if (rs_traps_may_miss_code_after (call) && !rs_traps_add_code (call, result))
    rs_dispatch_stop (RS_UNCOUNTED_UNUSUAL, context);
  return result;
}

/* The program then makes the call by itself. */
static void
give_up (RsUncountedReason reason, ucontext_t *context)
{
  rs_dispatch_stop (reason, context);
  rs_context_repeat_call (context);
}

static void
dispatch (const RsCall *call, ucontext_t *context)
{
  switch (rs_call_makes_task (call) ? SYS_clone : call->number)
    {
    case SYS_rt_sigreturn:
      rs_dispatch_count (call->number, 0);
      rs_dispatch_sigreturn (rs_context_get_returned (context));
    case SYS_exit:
    case SYS_exit_group:
      rs_dispatch_count (call->number, 0);
      rs_context_set_result (context, make_call (call));
      break;
    case SYS_execve:
    case SYS_execveat:
      rs_context_set_result (context, rs_dispatch_exec (call, context));
      break;
    case SYS_clone:
      if (!rs_dispatch_begin_birth (call, context))
        give_up (RS_UNCOUNTED_UNUSUAL, context);
      break;
    default:
      if (call->number == SYS_rt_sigaction || call->number == SYS_rt_sigprocmask
          || rs_traps_may_miss_code_after (call) || !has_room_for_gate (context))
        rs_context_set_result (context, make_call_here (call, context));
      else
        rs_gate_enter (context, rs_tally_get_sum (call->number));
    }
}

static void
take_trap (const siginfo_t *info, ucontext_t *context)
{
  RsCall call = rs_context_get_call (context);
  RsUncountedReason obstacle = find_obstacle (&call, info);

  if (rs_dispatch_task.is_in_library)
    rs_context_set_result (context, make_call (&call));
  else if (obstacle != RS_UNCOUNTED_NONE)
    give_up (obstacle, context);
  else if (rs_process.session == NULL)
    give_up (RS_UNCOUNTED_SANDBOX, context);
  else if (!rs_dispatch_selector || !rs_session_is_served (rs_process.session))
    give_up (RS_UNCOUNTED_NONE, context);
  else
    dispatch (&call, context);
}

static void
on_trap (int number, siginfo_t *info, void *context)
{
  const char *pc = rs_context_pc (context);

  if (pc == rs_clone_gate_end)
    rs_dispatch_end_birth (context);
  else if (pc == rs_gate_at_handler)
    rs_dispatch_settle (rs_gate_leave (context), context);
  else if (rs_dispatch_task.is_trapped && rs_traps_accept (info, context))
    take_trap (info, context);
  else
    {
      rs_dispatch_signals_pass_on (info, context);
      rs_end_own_signal (context);
      return;
    }
  rs_context_return (context);
}

void
rs_dispatch_start (void)
{
  const RsSession *session = rs_process.session;

  /* The gates may need tkill, which an inherited filter may refuse. */
  if (session == NULL || !session->counts_syscalls || rs_syscall (SYS_tkill, rs_process.pid, 0) < 0
      || !rs_tally_attach (session->tallies_id))
    return;
  /* From here on, libc can make no call until the handler is there. */
  rs_signals_get_restorer ();
  if (!rs_traps_enable ())
    {
      rs_tally_detach ();
      return;
    }
  rs_tally_claim (0);
  rs_dispatch_task.is_trapped = true;
  rs_dispatch_selector = SYSCALL_DISPATCH_FILTER_BLOCK;
  rs_dispatch_signals_take (on_trap);
}
