/* Copies the rows of a thread or a counter that lie in a range, and moves them in time. */
#pragma once

#include "model/profile/rs-copier.h"

G_BEGIN_DECLS

typedef struct
{
  RsRange range;   /* On the source's clock. */
  gint64 shift_ns; /* Added to each time. */
} RsCopyTimes;

/* Cuts @time_ns to the range, and shifts it. RS_NO_TIME stays. */
gint64 rs_copy_time (const RsCopyTimes *times, gint64 time_ns);

void rs_copy_thread_events (RsCopier *copier, const RsCopyTimes *times, const RsThread *source,
                            RsThread *thread);
/* Apart from the other events, as a waker may come after its waiter. @thread_copies has the copy of each
 * thread of the source, or RS_NONE. */
void rs_copy_thread_waits (RsCopier *copier, const RsCopyTimes *times, const RsThreadIndex *thread_copies,
                           const RsThread *source, RsThread *thread);
void rs_copy_counter_samples (const RsCopyTimes *times, const RsCounter *source, RsCounter *counter);

G_END_DECLS
