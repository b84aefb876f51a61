/* The waits and wakes of stdio. */
#pragma once

/* For a descriptor that a stream may be on. */
void rs_streams_follow (int fd);
