/* Reads and writes on pipes, sockets and terminals: each may wait, and may wake the other end. */
#pragma once

#include "recorder/waits/rs-endpoints.h"

typedef enum
{
  RS_TRANSFER_IN,
  RS_TRANSFER_OUT,
} RsTransferDirection;

/* Wakes the other end. False if the call cannot block, and is then not to be ended. */
bool rs_transfer_begin (RsTimedWait *wait, const void *function, int fd, RsTransferDirection direction,
                        int flags);
void rs_transfer_end (RsTimedWait *wait, int fd, long result);

/* The body of a wrapper. @flags are those of recv and send. */
#define RS_TIME_TRANSFER(function, arguments, fd, direction, flags)                                          \
  RsTimedWait timed;                                                                                         \
  bool is_timed = rs_transfer_begin (&timed, function, fd, direction, flags);                                \
  __typeof__ (function arguments) transferred = function arguments;                                          \
                                                                                                             \
  if (is_timed)                                                                                              \
    rs_transfer_end (&timed, fd, transferred);                                                               \
  return transferred
