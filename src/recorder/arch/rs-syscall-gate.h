/* The code that makes a program's system call once it has been turned into a signal, and how a signal's
 * context is sent into that code and out of it again. */
#pragma once

#include "recorder/protocol/rs-arch.h"
#include "recorder/protocol/rs-syscall-tally.h"

#include <stdbool.h>

typedef struct
{
  long number;
  long arguments[6];
} RsCall;

/* What the gate has yet to add to the sum of a call that was made. */
typedef struct
{
  RsSyscallSum *sum; /* NULL if nothing. */
  uint64_t ticks;
  long number;
  long result;
  bool restarts;
} RsGateDebt;

/* What a gate calls after a signal handler, where its return would not be trapped. */
__attribute__ ((noreturn)) void rs_dispatch_end_handler (ucontext_t *context);

#if defined __x86_64__
#include "recorder/arch/rs-syscall-gate-x86-64.h"
#else
#include "recorder/arch/rs-syscall-gate-arm64.h"
#endif
