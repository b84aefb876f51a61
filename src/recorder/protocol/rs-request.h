/* How a program asks something of the collector. One request is under way at a time, in the session: the
 * asker takes the lock, fills it in, raises n_asked and rings the doorbell; the collector answers and sets
 * n_answered. */
#pragma once

#include "recorder/include/ringside.h"

#include <stdatomic.h>

#define RS_ALL_FEATURES ((uint32_t) 2 * RINGSIDE_MARKERS_OF_ALL_THREADS - 1)

typedef enum
{
  RS_REQUEST_CONFIGURE, /* Takes settings. Recording goes on, or waits for RESUME. */
  RS_REQUEST_STOP,
  RS_REQUEST_PAUSE,
  RS_REQUEST_RESUME,
  RS_REQUEST_FLUSH,
  RS_REQUEST_DESCRIBE,    /* Gives settings and use. */
  RS_REQUEST_IS_RECORDED, /* The argument is a thread. */
  RS_REQUEST_STACK,       /* The argument is a thread, and the result a RingsideStack. */
  /* The argument is a RingsideFileFormat, or -1 to go by the file name in text. The result is a descriptor of
   * the collector's that lasts until the next request. The program writes the file itself, with its own
   * rights. */
  RS_REQUEST_PROFILE,
  RS_REQUEST_RELEASE, /* Lets go of that descriptor. */
} RsRequestKind;

typedef struct
{
  uint32_t kind;
  int32_t argument;
  RingsideSettings settings;
  RingsideBufferUse use;
  uint64_t result;
  uint32_t failed;
  char text[512]; /* After a failure, why. */
} RsRequest;

typedef struct
{
  _Atomic int32_t asker; /* The lock: a thread id, or 0. */
  _Atomic uint32_t n_asked;
  _Atomic uint32_t n_answered; /* A futex. */
  RsRequest request;
} RsMailbox;
