/* How programs, and the collector's own signals, end its sleep. */
#include "recorder/protocol/rs-session.h"

#include <linux/futex.h>

uint32_t
rs_session_wait (RsSession *self, uint32_t seen, int64_t timeout_ns)
{
  struct timespec timeout = { timeout_ns / 1000000000, timeout_ns % 1000000000 };

  self->collector_waiting = true;
  rs_syscall (SYS_futex, &self->doorbell, FUTEX_WAIT, seen, &timeout);
  self->collector_waiting = false;
  return self->doorbell;
}

void
rs_session_ring_doorbell (RsSession *self)
{
  self->doorbell++;
  if (atomic_exchange (&self->collector_waiting, false))
    rs_syscall (SYS_futex, &self->doorbell, FUTEX_WAKE, 1);
}
