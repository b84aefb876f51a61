/* The states that views tell apart. Samples have RS_STATE_LOCK for every futex, but an idle worker's wait for
 * work should not look like contention. */
#pragma once

#include "model/stacks/rs-wait-targets.h"

G_BEGIN_DECLS

/* An RsState, or the one below. */
typedef guint RsShownState;

enum
{
  RS_STATE_PARKED = RS_N_STATES, /* On a condition, a channel or a thread's end. */
  RS_N_SHOWN_STATES,
};

/* Whether RS_STATE_LOCK is shown as parked at @time_ns. @targets is from rs_profile_get_wait_targets (). The
 * last wait that began by then decides, which also serves for those that were too short to be kept. */
static inline gboolean
rs_waits_are_parked (const RsWaitTable *waits, const guint8 *targets, gint64 time_ns)
{
  guint32 next = rs_times_lower_bound (waits->start_ns, waits->rows.length, time_ns + 1);

  return waits->rows.length > 0 && !rs_wait_target_is_lock (targets[MAX (next, 1) - 1]);
}

/* What a sample of @thread in @state is shown as. */
RsShownState rs_profile_get_shown_state (const RsProfile *profile, RsThreadIndex thread, RsState state,
                                         gint64 time_ns);
/* Translated. */
const char *rs_shown_state_get_label (RsShownState state);

G_END_DECLS
