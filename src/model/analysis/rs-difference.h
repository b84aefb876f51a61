/* Whether a figure changed between two sets of runs, or only wobbled. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* One figure, such as a function's self time, in one run. */
typedef struct
{
  double weight;
  guint64 count;     /* The samples that make it up. */
  guint64 run_count; /* All the samples of the run; 0 if the weight is exact and not sampled. */
  double estimated;  /* The part of the weight whose stacks are estimated. */
} RsRunFigure;

typedef enum
{
  RS_VERDICT_SAME, /* Within the noise. */
  RS_VERDICT_LESS,
  RS_VERDICT_MORE,
} RsVerdict;

typedef struct
{
  double before; /* Means over the runs. */
  double after;
  double noise; /* after - before is known to within this, with 95% confidence. */
  RsVerdict verdict;
  double before_estimated; /* The parts of the means whose stacks are estimated. */
  double after_estimated;
} RsDifference;

static inline RsFigure
rs_difference_format_before (const RsDifference *self, RsUnit unit)
{
  return rs_format_estimate (self->before, self->before_estimated, unit);
}

static inline RsFigure
rs_difference_format_after (const RsDifference *self, RsUnit unit)
{
  return rs_format_estimate (self->after, self->after_estimated, unit);
}

/* Whether the change rests on an estimate, on either side. */
static inline gboolean
rs_difference_is_estimate (const RsDifference *self)
{
  return rs_is_estimate (self->before, self->before_estimated)
         || rs_is_estimate (self->after, self->after_estimated);
}

/* With one run a side nothing shows how runs vary. This much is then assumed, besides the sampling error. */
#define RS_ASSUMED_VARIATION 0.05

RsDifference rs_difference_estimate (const RsRunFigure *before, guint n_before, const RsRunFigure *after,
                                     guint n_after);

/* Whether less of it is faster. Samples stand for time. */
static inline gboolean
rs_unit_is_time (RsUnit unit)
{
  return unit == RS_UNIT_SAMPLES || unit == RS_UNIT_MILLISECONDS || unit == RS_UNIT_NANOSECONDS;
}

/* In words, translated: "10.2× faster", "21% slower", "12% more", "new", "within noise". */
char *rs_difference_describe (const RsDifference *change, RsUnit unit);

G_END_DECLS
