/* The waits that held a program up, as opposed to those of threads with nothing to do. */
#pragma once

#include "model/markers/rs-waits.h"
#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

/* The longest of the stalls that one thread had in one place. */
typedef struct
{
  RsThreadIndex thread;
  RsRange range;
  guint32 marker;     /* Of the wait, or RS_NONE. */
  gboolean is_jank;   /* No wait: the thread was too busy to answer events. */
  gboolean delegates; /* The thread did little but wait for a child or thread that was busy. */
  RsWait wait;
  guint32 count;
  gint64 total_ns;
} RsStall;

/* RsStall, longest first. The scope's weight is ignored. */
GArray *rs_stalls_find (const RsProfile *profile, const RsScope *scope, guint max_stalls);

G_END_DECLS
