/* Finds how far a call reaches in a thread's samples, in logarithmic time. Immutable.
 *
 * A sample's key is its path's depth-first number, then its state. So the samples within a call are those
 * whose keys lie in one interval, and the least and greatest key of a block tell whether all of it does. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

typedef struct
{
  guint64 least;
  guint64 greatest;
} RsKeyRange;

static inline guint64
rs_sample_key (guint32 number, RsState state)
{
  return (guint64) number * RS_N_STATES + state;
}

typedef struct RsSampleRuns RsSampleRuns;

/* @stack_numbers has a number per stack, or RS_NONE for one that is not shown. It and @samples must outlive
 * the result. A pause between samples that is longer than @tolerance_ns ends every run. */
RsSampleRuns *rs_sample_runs_new (const RsSampleTable *samples, const guint32 *stack_numbers,
                                  gint64 tolerance_ns);
void rs_sample_runs_free (RsSampleRuns *self);

/* Where @sample ends: at the next one, unless a pause follows. */
gint64 rs_sample_runs_get_end (const RsSampleRuns *self, guint32 sample);
/* The last (@direction 1) or first (-1) sample of the unbroken run around @sample whose keys are in @keys. */
guint32 rs_sample_runs_extend (const RsSampleRuns *self, guint32 sample, RsKeyRange keys, int direction);

G_END_DECLS
