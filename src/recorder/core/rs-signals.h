/* The library's signal handlers and signal stacks, and the hiding of both from the program. */
#pragma once

#include "recorder/core/rs-signal-calls.h"
#include "recorder/core/rs-thread.h"

typedef void (*RsSignalHandler) (int, siginfo_t *, void *);

/* libc's way back from a handler, which unwinders know. */
void *rs_signals_get_restorer (void);
/* Queues a signal that the calling thread has taken, for that thread or its process as it was before. */
void rs_signals_send_again (siginfo_t *info);

/* It runs on the library's stack, with every signal blocked. */
void rs_signals_set_own_handler (int number, RsSignalHandler handler, bool restarts_calls);
/* From such a handler: goes on in @handler, on the stack that the kernel would have chosen for the program.
 */
void rs_signals_enter_handler (RsSignalHandler handler, bool on_stack, int number, siginfo_t *info,
                               ucontext_t *context);

/* Before the program has run, no handler of its own needs looking for. */
void rs_signals_install (bool program_has_run);
/* Gives the crash signals back, and adopts no more handlers. */
void rs_signals_withdraw (void);

/* For the calling thread. */
void rs_signals_take_stack (RsThreadState *thread);
void rs_signals_release_stack (RsThreadState *thread);
/* For a thread that ran before recording began, in its first sample. */
void rs_signals_take_stack_on_return (RsThreadState *thread, ucontext_t *context);

/* Where the code was that the outermost signal on this alternate stack interrupted, or 0. */
uintptr_t rs_signals_find_interrupted_sp (RsStackBounds stack, uintptr_t sp);
