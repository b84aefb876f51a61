/* The CPU time of threads and children that came and went between two looks at /proc.
 *
 * The kernel's totals for a process hold it, so it is what they have beyond the threads and children that
 * were followed. It goes into the profile as "[unsampled]" rows of made-up threads. */
#pragma once

#include "collector/follow/rs-roster.h"

G_BEGIN_DECLS

typedef struct
{
  gint64 explained_ns; /* The part of the kernel's totals that is in the profile or came before it, without
                          the process's followed threads. */
  gint64 totals_ns[2]; /* The kernel's at the last two checks, the older first. */
  gint64 checked_ns[2];
  gint64 written_until_ns;
  GArray *lanes; /* The RsThreadIndex of each made-up thread; or NULL. */
} RsUnseenCpu;

/* For a process whose time so far is not to be in the profile. */
void rs_unseen_cpu_skip_past (RsLiveProcess *process);
/* At each survey of a process whose threads and children are found only through /proc. */
void rs_unseen_cpu_check (RsLiveProcess *process, gint64 now_ns);
/* When @process is no longer followed. Its time then counts as explained in @parent, which may be NULL. */
void rs_unseen_cpu_finish (RsLiveProcess *process, RsLiveProcess *parent, gboolean exited);

G_END_DECLS
