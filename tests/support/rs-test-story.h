/* Recordings whose story is known, told thread by thread. Times are in milliseconds. */
#pragma once

#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

RsBuilder *rs_story_new (void);
/* A thread of its creator's process. Its id is 10 more than its index. */
RsThreadIndex rs_story_start_thread (RsBuilder *story, const char *name, RsThreadIndex creator,
                                     double start_ms);
/* A process and its main thread, named after the first word of @command. @creator may be RS_NONE. */
RsThreadIndex rs_story_start_process (RsBuilder *story, const char *command, RsThreadIndex creator,
                                      double start_ms);

/* These add to the end of a thread's story, and move the end of the thread and its process. */
void rs_story_spend (RsBuilder *story, RsThreadIndex index, double ms, RsState state, const char *stack);
void rs_story_work (RsBuilder *story, RsThreadIndex thread, double ms, const char *stack);
/* Without a @waker, a timer runs out and anything else is ended from outside. */
void rs_story_wait (RsBuilder *story, RsThreadIndex index, double ms, const char *stack, RsWaitTarget target,
                    RsThreadIndex waker);

/* Two threads that take turns of 20 and 60 µs, each waking the other, until they have @n_waits together. */
RsProfile *rs_story_generate_turns (guint n_waits, RsWaitTarget target);

G_END_DECLS
