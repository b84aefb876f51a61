/* Reads a thread's clocks through /proc, and its stack whenever it has newly blocked. The thread notices
 * nothing. */
#pragma once

#include "collector/follow/rs-live-thread.h"

G_BEGIN_DECLS

typedef struct RsThreadPoller RsThreadPoller;

typedef enum
{
  RS_POLL_ALIVE,
  RS_POLL_AWAITS_CHILD, /* It has newly begun to. */
  RS_POLL_EXITED,
} RsPollResult;

RsThreadPoller *rs_thread_poller_new (RsLiveThread *thread);
void rs_thread_poller_free (RsThreadPoller *self);

RsPollResult rs_thread_poller_poll (RsThreadPoller *self);

G_END_DECLS
