/* Captures from before there was a table of waits have markers for them, and nothing else. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* A long wait for another thread or process. Its "reason" is "mutex", "rwlock", "GIL", "join" or "child", and
 * it has "holderPid" and "holderTid" where they are known. */
#define RS_WAIT_TYPE "Wait"
/* Any other wait that was long, idle ones included. The "reason" of one for a futex is "lock". */
#define RS_LONG_WAIT_TYPE "LongWait"

/* If no thread of a builder's @profile has waits, gives it one for each such marker. */
void rs_profile_fill_waits_from_markers (RsProfile *profile);

G_END_DECLS
