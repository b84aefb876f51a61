#include "recorder/waits/rs-transfers.h"

bool
rs_transfer_begin (RsTimedWait *wait, const void *function, int fd, RsTransferDirection direction, int flags)
{
  const RsEndpoint *endpoint = rs_endpoint_get (fd);
  bool is_out = direction == RS_TRANSFER_OUT;

  if (endpoint == NULL)
    return false;
  rs_wake (is_out ? endpoint->out_key : rs_key_for_room (endpoint->in_key));
  if (endpoint->never_blocks || (flags & MSG_DONTWAIT))
    return false;
  rs_timed_wait_begin (wait, function, is_out ? rs_key_for_room (endpoint->out_key) : endpoint->in_key);
  wait->may_compute = is_out;
  return true;
}

void
rs_transfer_end (RsTimedWait *wait, int fd, long result)
{
  if (rs_timed_wait_end (wait, result == 0 ? RS_WAIT_EVENT_HANGUP : rs_wait_flags_for_result (result)))
    rs_endpoint_write_wait (wait, fd);
}
