/* Whether a figure changed between two sets of runs, or only wobbled. docs/comparing.md has the method. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* How far the times of two runs are taken to differ, 19 times in 20, until more runs show worse. */
#define RS_ASSUMED_VARIATION 0.05

/* One figure, such as a function's self time, in one run. */
typedef struct
{
  double weight;
  double estimated;         /* The part of the weight whose stacks are estimated. */
  double sampling_variance; /* 0 if it is measured. */
  double varying_whole;     /* The time that it is part of, if it is one that varies by itself; else 0. */
  double delay;             /* The part of the weight that other programs caused, */
  double possible_delay;    /* and what they may have caused besides. */
} RsRunFigure;

/* A figure over the runs of one side. Runs in which it is 0 need not be added. */
typedef struct
{
  double weight, estimated, sampling_variance, assumed_variance, delay, possible_delay;
  double squares;     /* Of each weight less its delay. */
  double most_weight; /* What chance could have made the weight, where that is known. The caller adds it. */
} RsFigureSums;

void rs_figure_sums_add (RsFigureSums *self, const RsRunFigure *figure);

/* What the figures of one comparison share. Pairs are before and after. */
typedef struct
{
  guint n_runs[2];
  double sample_weight[2]; /* What a sample typically stands for, or 0. */
  double deviations;       /* Those of a normal figure that count as a change. */
  gboolean is_overloaded;
} RsCriteria;

/* The deviations that none of @n_figures unchanged figures exceeds, 99 times in 100. */
double rs_find_critical_deviations (guint n_figures);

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
  double noise; /* The most that chance and other programs can explain of after - before. */
  RsVerdict verdict;
  double before_estimated; /* The parts of the means whose stacks are estimated. */
  double after_estimated;
  gboolean is_withheld; /* It would have a verdict if the machine had not been overloaded. */
} RsDifference;

RsDifference rs_difference_estimate (const RsFigureSums sides[2], const RsCriteria *criteria);
/* Whether the figure rests on enough samples to get a verdict in any outcome. */
gboolean rs_difference_is_decidable (const RsFigureSums sides[2], const RsCriteria *criteria);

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

RsFigure rs_difference_format_noise (const RsDifference *self, RsUnit unit);
/* "+12.0 ms" */
RsFigure rs_difference_format_change (const RsDifference *self, RsUnit unit);

/* Whether less of it is faster. Samples stand for time. */
static inline gboolean
rs_unit_is_time (RsUnit unit)
{
  return unit == RS_UNIT_SAMPLES || unit == RS_UNIT_MILLISECONDS || unit == RS_UNIT_NANOSECONDS;
}

/* Whether the change rests on an estimate, on either side. */
static inline gboolean
rs_difference_is_estimate (const RsDifference *self)
{
  return rs_is_estimate (self->before, self->before_estimated)
         || rs_is_estimate (self->after, self->after_estimated);
}

/* In words, translated: "10.2× faster", "21% slower", "12% more", "new", "within noise". */
char *rs_difference_describe (const RsDifference *change, RsUnit unit);

G_END_DECLS
