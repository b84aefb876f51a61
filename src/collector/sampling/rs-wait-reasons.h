/* Says why a thread is blocked, and for whom, from its system call and the C library's own records. It
 * serves for the waits that libringside does not time, and for those that never end. */
#pragma once

#include "collector/follow/rs-live-thread.h"

G_BEGIN_DECLS

/* What a lock says of its holder. It counts only if the thread is found still asleep after it was read. */
typedef struct
{
  pid_t mutex_owner; /* Each is 0 unless the memory could be such a thing. */
  pid_t rwlock_writer;
  pid_t joined_thread;
  RsRuntimeLock runtime_lock;
} RsLockClues;

RsLockClues rs_lock_clues_read (const RsLiveThread *thread, const RsSyscall *call);

/* Fills in all that follows from @wait's stack, which came from @walk, and @call. Its state stays where the
 * call is not known to wait. */
void rs_wait_explain (RsThreadWait *wait, RsLiveThread *thread, const RsSyscall *call, const RsWalk *walk,
                      const RsLockClues *clues);
/* The depth of libringside's wrapper around the call in which @walk ends, or RS_NONE. */
guint rs_walk_find_wrapper (const RsWalk *walk);
/* A lock can pass on while this thread sleeps. TRUE if it has. */
gboolean rs_wait_update_holder (RsThreadWait *wait, const RsLiveThread *thread, const RsLockClues *clues);

G_END_DECLS
