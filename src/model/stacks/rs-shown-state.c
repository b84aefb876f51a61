#include "model/stacks/rs-shown-state.h"

#include <glib/gi18n.h>

RsShownState
rs_profile_get_shown_state (const RsProfile *profile, RsThreadIndex thread, RsState state, gint64 time_ns)
{
  if (state == RS_STATE_LOCK
      && rs_waits_are_parked (&profile->threads[thread]->waits, rs_profile_get_wait_targets (profile, thread),
                              time_ns))
    return RS_STATE_PARKED;
  return state;
}

const char *
rs_shown_state_get_label (RsShownState state)
{
  /* Translators: what a thread waits for, beside "Lock", "Sleep" and "I/O". */
  return state == RS_STATE_PARKED ? _ ("Another thread") : rs_state_get_label (state);
}
