/* Counting system calls. A signal comes in place of any call from outside this library, so the library's own
 * are never counted. The handler sends the thread through the gate (rs-syscall-gate.h), which makes the call
 * and times it. */
#pragma once

#include "recorder/arch/rs-syscall-gate.h"
#include "recorder/core/rs-signal-calls.h"
#include "recorder/core/rs-signal-mask.h"
#include "recorder/protocol/rs-glibc.h"

#define RS_TRAP_BIT RS_SIGNAL_BIT (RS_TRAP_SIGNAL)

/* A child of vfork has its parent's thread-local variables, so the parent sets this aside meanwhile. */
typedef struct
{
  RsTallyOwner *owner; /* NULL if there was no tally left. */
  RsSyscallSum *sums;
  int tid;
  uint8_t vfork_depth;
  bool is_trapped;    /* By us. Once we have stopped, the program may use the mechanism itself. */
  bool blocks_traps;  /* As the program believes. A call with it blocked in earnest would be fatal. */
  bool is_in_library; /* Its calls through libc are ours. */
} RsDispatchTask;

extern __thread RsDispatchTask rs_dispatch_task;

/* The library's code lies between its header and this variable. */
extern __attribute__ ((visibility ("hidden"))) const char __ehdr_start[];
#define RS_OWN_CODE_SIZE ((uintptr_t) &rs_dispatch_selector - (uintptr_t) __ehdr_start)

static inline uint64_t *
rs_context_mask (ucontext_t *context)
{
  return rs_glibc_kernel_mask (&context->uc_sigmask);
}

/* ---- rs-dispatch.c ---- */

extern bool rs_dispatch_has_threads;

/* Why a child of vfork has ended the counting for its parent too. */
extern RsUncountedReason rs_dispatch_childs_reason;

bool rs_dispatch_is_own_code (const char *address);
/* For good, in the whole process; in a child of vfork only for that child. @context is that of the handler
 * from which it is called. */
void rs_dispatch_stop (RsUncountedReason reason, ucontext_t *context);
/* Counts a call that a gate has not. @context is the program's, at the call. */
void rs_dispatch_settle (RsGateDebt debt, const ucontext_t *context);

/* ---- rs-traps-*.c: what turns a call into that signal ---- */

/* For the calling task, whether it is the first or a new one. */
bool rs_traps_enable (void);
/* For the calling task alone. False where they can only be off for all that share its memory. */
bool rs_traps_disable_task (void);
/* Once the selector is off. */
void rs_traps_disable (void);
/* Whether the signal is a trap. If so, @context is now just past the call, which was not made. */
bool rs_traps_accept (const siginfo_t *info, ucontext_t *context);
/* Whether the call may bring code that is yet to be made to trap; and doing so. */
bool rs_traps_may_miss_code_after (const RsCall *call);
bool rs_traps_add_code (const RsCall *call, long result);

/* ---- rs-tally.c ---- */

bool rs_tally_attach (int segment_id);
void rs_tally_detach (void);
/* For the calling task. @creator_tid is 0 after an exec, when it may have a tally already. */
void rs_tally_claim (int creator_tid);
RsSyscallSum *rs_tally_get_sum (long number);
void rs_tally_add (RsSyscallSum *sum, uint64_t ticks);
void rs_tally_set_uncounted (RsUncountedReason reason);

/* ---- rs-dispatch-signals.c ---- */

/* The library's, in the kernel. */
extern RsKernelAction rs_dispatch_action;

void rs_dispatch_signals_take (void (*on_trap) (int, siginfo_t *, void *));
/* As far as is safe while other threads may still be in the gate. */
void rs_dispatch_signals_release (bool has_threads);
uint64_t rs_dispatch_signals_get_handled (void);
/* These do a trapped call's work, and return its result. */
long rs_dispatch_signals_change_action (const RsCall *call);
long rs_dispatch_signals_change_mask (const RsCall *call, ucontext_t *context);
/* Makes the call within the handler, with the trap signal as the program believes it to be. */
long rs_dispatch_signals_call_revealed (const RsCall *call, ucontext_t *context);
/* For a trap signal that is the program's. */
void rs_dispatch_signals_pass_on (siginfo_t *info, ucontext_t *context);

/* ---- rs-dispatch-births.c ---- */

/* For a trapped call that makes a task. False if that task could not be served. */
bool rs_dispatch_begin_birth (const RsCall *call, ucontext_t *context);
/* In both the parent and the child. */
void rs_dispatch_end_birth (ucontext_t *context);

/* ---- rs-dispatch-exec.c ---- */

/* Makes the call, and returns its error. */
long rs_dispatch_exec (const RsCall *call, ucontext_t *context);

/* ---- rs-slow-syscalls.c ---- */

/* @context is the program's, at the call. */
void rs_slow_syscall_emit (const RsGateDebt *call, const ucontext_t *context);
