/* Where programs add up their system calls for the collector: a segment of its own, made only on request.
 *
 * A task claims a tally at its birth and keeps it across exec. Only the collector frees it. The sums are in
 * shared memory, so a task that is killed loses none. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum
{
  RS_MAX_TALLIES = 4096,
  /* By number. The last stands for all that lie beyond it. */
  RS_N_SYSCALL_SUMS = 512,
};

/* Why a task's calls are counted no further. */
typedef enum
{
  RS_UNCOUNTED_NONE,
  RS_UNCOUNTED_EXEC, /* Set before each exec. The library clears it if it gets into the new program. */
  RS_UNCOUNTED_SANDBOX,
  RS_UNCOUNTED_UNUSUAL,
  RS_UNCOUNTED_MEMORY,
  RS_N_UNCOUNTED_REASONS,
} RsUncountedReason;

typedef struct
{
  _Atomic int32_t tid; /* 0 if the tally is free. */
  int32_t pid;
  int32_t creator_tid;
  uint32_t uncounted; /* RsUncountedReason */
  char program[48];   /* The file name in its last exec. */
} RsTallyOwner;

/* The writer adds to the ticks first, and the collector takes the count first. */
typedef struct
{
  _Atomic uint64_t ticks; /* Always the processor's. */
  _Atomic uint64_t count;
} RsSyscallSum;

typedef struct
{
  _Atomic uint32_t n_used;    /* No tally from this on has ever been claimed. */
  _Atomic uint32_t n_refused; /* Tasks that found none free. */
  RsTallyOwner owners[RS_MAX_TALLIES];
  _Alignas(4096) RsSyscallSum sums[RS_MAX_TALLIES][RS_N_SYSCALL_SUMS];
} RsTallies;

/* A slow call that has just ended. It has the ring's latest stack, and is followed by its path. */
typedef struct
{
  uint64_t ticks;
  uint64_t age_ticks; /* From its start to this event. */
  int64_t result;
  uint32_t number;
  uint16_t restarts; /* A signal interrupted it, and it has no result. */
  uint16_t has_stack;
} RsSyscallEvent;
