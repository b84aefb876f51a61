/* New threads and processes. Each comes to the handler
 * before its first instruction. It finds what it needs in its thread-local variables. */
#include "recorder/syscalls/rs-dispatch-private.h"

#include <linux/sched.h>

/* A child of vfork may make one more. */
#define MAX_DEPTH 2

typedef struct
{
  RsCloneRegisters registers;
  RsDispatchTask parent;
  uint64_t mask, flags, start_ticks;
  long number;
} Birth;

static __thread Birth births[MAX_DEPTH];
static __thread uint8_t n_births;
/* For the gate: what the child is to install for the trap signal, or NULL. */
__thread const RsKernelAction *rs_dispatch_action_for_child;

/* @variable is one of the calling thread's. */
static void *
find_in_thread (void *variable, uintptr_t thread_pointer)
{
  return (void *) ((uintptr_t) variable - rs_thread_pointer () + thread_pointer);
}

static struct clone_args
read_request (const RsCall *call)
{
  struct clone_args request = { .flags = rs_call_get_clone_flags (call),
                                .tls = call->arguments[RS_CLONE_TLS_ARGUMENT] };

  if (call->number == SYS_clone3)
    rs_read_own_stack (&request, call->arguments[0], CLONE_ARGS_SIZE_VER0);
  return request;
}

/* libc's record of a thread lies at a fixed distance from the thread pointer. */
static bool
is_thread_of_libc (const struct clone_args *request)
{
  uint64_t words[RS_PTHREAD_SECOND_LINK_OFFSET / 8 + 1];
  uintptr_t record = (uintptr_t) find_in_thread ((void *) pthread_self (), request->tls);

  return (request->flags & CLONE_THREAD) && rs_read_own_stack (words, record, sizeof words) == sizeof words
         && rs_glibc_is_thread (words, record);
}

/* The child needs thread-local variables that nobody else uses meanwhile, and its own actions if it has its
 * own copy of ours. */
static bool
can_serve (const struct clone_args *request)
{
  if (request->flags & CLONE_SETTLS)
    return is_thread_of_libc (request);
  return !(request->flags & CLONE_SIGHAND)
         && (!(request->flags & CLONE_VM) || (request->flags & CLONE_VFORK));
}

bool
rs_dispatch_begin_birth (const RsCall *call, ucontext_t *context)
{
  struct clone_args request = read_request (call);
  Birth *birth;

  if (n_births == MAX_DEPTH || !can_serve (&request))
    return false;
  birth = &births[n_births++];
  birth->parent = rs_dispatch_task;
  birth->mask = *rs_context_mask (context);
  birth->flags = request.flags;
  birth->number = call->number;
  rs_clone_gate_enter (context, &birth->registers);
  /* No handler may run until both are out of the gate. */
  *rs_context_mask (context) |= rs_dispatch_signals_get_handled ();
  rs_dispatch_action_for_child = request.flags & CLONE_CLEAR_SIGHAND ? &rs_dispatch_action : NULL;
  if (request.flags & CLONE_SETTLS)
    {
      rs_dispatch_has_threads = true;
      rs_copy_unchecked (find_in_thread (births, request.tls), birth, sizeof *birth);
      *(uint8_t *) find_in_thread (&n_births, request.tls) = 1;
    }
  birth->start_ticks = rs_read_cpu_ticks ();
  return true;
}

static void
start_child (const Birth *birth, ucontext_t *context)
{
  RsDispatchTask *task = &rs_dispatch_task;

  if ((birth->flags & CLONE_VM) && !(birth->flags & CLONE_THREAD))
    task->vfork_depth++;
  else
    n_births = task->vfork_depth = 0;
  if (!(birth->flags & CLONE_VM))
    rs_dispatch_has_threads = false;
  if (!rs_dispatch_selector)
    return;

  /* In another pid namespace its id would mean nothing to the collector. */
  if (!(birth->flags & CLONE_THREAD) && rs_syscall (SYS_getppid) == 0)
    rs_dispatch_stop (RS_UNCOUNTED_SANDBOX, context);
  else
    {
      rs_tally_claim (birth->parent.tid);
      if (!rs_traps_enable ())
        rs_dispatch_stop (RS_UNCOUNTED_SANDBOX, context);
    }
}

void
rs_dispatch_end_birth (ucontext_t *context)
{
  const Birth *birth;
  long result = rs_clone_gate_get_result (context);

  /* A child of vfork that was killed within a birth of its own has left that behind. */
  while (result != 0 && n_births > 1 && births[n_births - 1].parent.tid != rs_syscall (SYS_gettid))
    n_births--;
  birth = &births[n_births - 1];
  rs_dispatch_task = birth->parent;
  *rs_context_mask (context) = birth->mask;
  rs_clone_gate_leave (context, &birth->registers);
  if (result == 0)
    start_child (birth, context);
  else
    {
      RsGateDebt debt = { rs_tally_get_sum (birth->number), rs_read_cpu_ticks () - birth->start_ticks,
                          birth->number, result };

      n_births--;
      if (rs_dispatch_childs_reason != RS_UNCOUNTED_NONE)
        rs_tally_set_uncounted (rs_dispatch_childs_reason);
      rs_dispatch_settle (debt, context);
    }
}
