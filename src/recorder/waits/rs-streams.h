/* The waits and wakes of stdio. */
#pragma once

/* For a descriptor that a stream is on. Not safe in a signal handler. */
void rs_streams_follow (int fd);
