/* The library's signal handlers and signal stacks, and the hiding of both from the program. */
#pragma once

#include "recorder/core/rs-thread.h"

/* Before the program has run, no handler of its own needs looking for. */
void rs_signals_install (bool program_has_run);
/* Gives the crash signals back, and adopts no more handlers. */
void rs_signals_withdraw (void);
/* libc installs its own handler for the sample signal when it starts its first thread. Call this after. */
void rs_signals_reclaim (void);

/* For the calling thread. */
void rs_signals_take_stack (RsThreadState *thread);
void rs_signals_release_stack (RsThreadState *thread);

/* Where the code was that the outermost signal on this alternate stack interrupted, or 0. */
uintptr_t rs_signals_find_interrupted_sp (RsStackBounds stack, uintptr_t sp);
