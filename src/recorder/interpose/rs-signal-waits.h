/* For calls that take a signal mask, and so may unblock signals for as long as they last. The handler of the
 * sample signal only learns the mask from before such a wait, so that must be the true one if the program has
 * a handler of its own to be run. */
#pragma once

#include "recorder/core/rs-sample-signal.h"
#include "recorder/core/rs-signal-mask.h"

static inline bool
rs_masked_wait_begin (const sigset_t *mask)
{
  return mask != NULL && rs_sample_signal_has_program_handler () && rs_mask_reveal ();
}

static inline void
rs_masked_wait_end (bool is_revealed)
{
  if (is_revealed)
    rs_mask_hide ();
}
