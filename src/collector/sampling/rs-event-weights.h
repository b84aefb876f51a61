/* The weights that --event adds to a recording. As with time, totals are measured and samples only share them
 * out; what no sample explains is "[unsampled]". rs-thread-events.h has each thread's part. */
#pragma once

#include "collector/follow/rs-roster.h"
#include "collector/sampling/rs-event-buffers.h"

G_BEGIN_DECLS

typedef struct
{
  RsRoster *roster;
  RsEventBuffers *buffers;       /* NULL where page faults are estimated. */
  guint32 row[RS_N_EVENT_KINDS]; /* Among the named weights; RS_NONE for a kind that is not recorded. */
  guint64 written[RS_N_EVENT_KINDS];
  guint64 earlier_children_faults;
} RsEventWeights;

/* Before the program is started or attached to. If page faults can only be estimated, @out_notice says why.
 */
RsEventWeights *rs_event_weights_new (RsRoster *roster, char **out_notice, GError **error);
void rs_event_weights_free (RsEventWeights *self);

/* The weight of @amount is ignored. */
void rs_event_weights_add (RsEventWeights *self, RsThreadIndex thread, RsEventKind kind, RsAmount amount);
/* Once no thread is followed any more, adds what the kernel has counted beyond them. */
void rs_event_weights_finish (RsEventWeights *self);

G_END_DECLS
