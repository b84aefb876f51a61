/* A mutex that ThreadSanitizer in the program does not see, so it neither hides nor invents races. */
#pragma once

#include "recorder/protocol/rs-arch.h"

#include <linux/futex.h>
#include <stdatomic.h>

typedef _Atomic enum {
  RS_LOCK_FREE,
  RS_LOCK_HELD,
  RS_LOCK_AWAITED,
} RsLock;

static inline void
rs_lock (RsLock *lock)
{
  __typeof__ (atomic_load (lock)) expected = RS_LOCK_FREE;

  if (!atomic_compare_exchange_strong (lock, &expected, RS_LOCK_HELD))
    while (atomic_exchange (lock, RS_LOCK_AWAITED) != RS_LOCK_FREE)
      rs_syscall (SYS_futex, lock, FUTEX_WAIT_PRIVATE, RS_LOCK_AWAITED);
}

static inline void
rs_unlock (RsLock *lock)
{
  if (atomic_exchange (lock, RS_LOCK_FREE) == RS_LOCK_AWAITED)
    rs_syscall (SYS_futex, lock, FUTEX_WAKE_PRIVATE, 1);
}
