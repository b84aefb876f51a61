#include "model/stacks/rs-call-stats.h"

#include <math.h>

#include "model/profile/rs-span-sums.h"

/* The spans of one level that start within the range. */
typedef struct
{
  const RsSpanLevel *level;
  RsSpanRef first;
  guint32 end;
} Stretch;

static GArray *
list_stretches (const RsProfile *profile, const RsScope *scope)
{
  GArray *stretches = g_array_new (FALSE, FALSE, sizeof (Stretch));

  for (guint32 i = 0; i < scope->n_threads; i++)
    for (guint32 depth = 0; depth < profile->threads[scope->threads[i]]->n_levels; depth++)
      {
        const RsSpanLevel *level = &profile->threads[scope->threads[i]]->levels[depth];
        const RsSpanTable *spans = &level->spans;
        guint32 first = rs_times_lower_bound (spans->start_ns, spans->rows.length, scope->range.start_ns);
        guint32 end = rs_times_lower_bound (spans->start_ns, spans->rows.length, scope->range.end_ns);
        Stretch stretch = { level, { scope->threads[i], depth, first }, end };

        g_array_append_val (stretches, stretch);
      }
  return stretches;
}

static inline void
count_calls (RsCallFigures *figures, const Stretch *stretch, RsSpanSum sum)
{
  if (G_UNLIKELY (sum.max_ns > figures->max_ns || figures->calls == 0))
    {
      figures->max_ns = sum.max_ns;
      figures->slowest = (RsSpanRef){ stretch->first.thread, stretch->first.level, sum.slowest };
    }
  figures->calls += sum.count;
  figures->total_ns += (double) sum.total_ns;
}

typedef struct
{
  RsCallFigures *stacks;
  Stretch stretch;
} Counting;

static inline void
count_by_stack (RsSpanSum sum, gpointer data)
{
  Counting *counting = data;

  count_calls (&counting->stacks[sum.stack], &counting->stretch, sum);
}

static void
add_figures (RsCallFigures *sum, const RsCallFigures *part)
{
  if (part->max_ns > sum->max_ns || sum->calls == 0)
    {
      sum->max_ns = part->max_ns;
      sum->slowest = part->slowest;
    }
  sum->calls += part->calls;
  sum->total_ns += part->total_ns;
}

RsCallStats *
rs_call_stats_new (const RsCallPaths *paths, const RsScope *scope)
{
  guint32 n_stacks = paths->profile->stacks.rows.length;
  g_autoptr (GArray) stretches = list_stretches (paths->profile, scope);
  g_autofree RsCallFigures *stacks = g_new0 (RsCallFigures, n_stacks);
  RsCallStats *self = g_new (RsCallStats, 1);

  for (guint i = 0; i < stretches->len; i++)
    {
      Stretch stretch = g_array_index (stretches, Stretch, i);

      rs_spans_sum (paths->profile, stretch.first.thread, stretch.first.level, stretch.first.span,
                    stretch.end, count_by_stack, &(Counting){ stacks, stretch });
    }

  self->paths = g_new0 (RsCallFigures, paths->n_paths);
  self->funcs = g_new0 (RsCallFigures, paths->n_funcs);
  for (RsStackIndex stack = 0; stack < n_stacks; stack++)
    if (stacks[stack].calls > 0 && rs_call_paths_shows_call (paths, stack))
      {
        add_figures (&self->paths[paths->stack_path[stack]], &stacks[stack]);
        add_figures (&self->funcs[paths->func[paths->stack_path[stack]]], &stacks[stack]);
      }
  return self;
}

void
rs_call_stats_free (RsCallStats *self)
{
  g_free (self->paths);
  g_free (self->funcs);
  g_free (self);
}

/* A uniform sample of the durations. It skips ahead (Li's algorithm L), so most calls cost a comparison. */
typedef struct
{
  GArray *kept;
  guint32 capacity;
  guint64 next; /* The number of the next call to keep, from 1. */
  double threshold;
  GRand *random;
} Reservoir;

static void
keep_duration (Reservoir *self, gint64 duration_ns)
{
  if (self->kept->len < self->capacity)
    g_array_append_val (self->kept, duration_ns);
  else
    g_array_index (self->kept, gint64, g_rand_int_range (self->random, 0, self->capacity)) = duration_ns;

  self->next++;
  if (self->kept->len == self->capacity)
    {
      self->threshold *= pow (1 - g_rand_double (self->random), 1.0 / self->capacity);
      self->next += (guint64) MIN (log (1 - g_rand_double (self->random)) / log1p (-self->threshold), 1e18);
    }
}

RsCallDistribution
rs_call_distribution_compute (const RsCallPaths *paths, const RsScope *scope, RsFuncIndex func,
                              guint32 max_kept)
{
  guint32 n_stacks = paths->profile->stacks.rows.length;
  g_autoptr (GArray) stretches = list_stretches (paths->profile, scope);
  g_autoptr (GArray) kept = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autofree guint8 *wanted = g_new (guint8, n_stacks);
  Reservoir reservoir = { kept, MAX (max_kept, 2), 1, 1, random };
  RsCallDistribution result = { 0 };
  RsCallFigures figures = { 0 };
  gint64 min_ns = G_MAXINT64;

  for (RsStackIndex stack = 0; stack < n_stacks; stack++)
    wanted[stack] = rs_call_paths_shows_call (paths, stack) && paths->func[paths->stack_path[stack]] == func;

  for (guint i = 0; i < stretches->len; i++)
    {
      Stretch stretch = g_array_index (stretches, Stretch, i);

      for (guint32 span = stretch.first.span; span < stretch.end; span++)
        if (wanted[stretch.level->spans.stack[span]])
          {
            gint64 duration_ns = rs_span_level_get_duration (stretch.level, span);

            count_calls (&figures, &stretch, (RsSpanSum){ RS_NONE, 1, span, duration_ns, duration_ns });
            min_ns = MIN (min_ns, duration_ns);
            if (figures.calls == reservoir.next)
              keep_duration (&reservoir, duration_ns);
          }
    }

  result.slowest = figures.slowest;
  result.estimated = figures.calls > kept->len;
  if (result.estimated)
    {
      /* The histogram must reach the true extremes. */
      g_array_index (kept, gint64, 0) = min_ns;
      g_array_index (kept, gint64, 1) = figures.max_ns;
    }
  rs_duration_stats_compute (&result.durations, (gint64 *) kept->data, kept->len);
  if (result.estimated)
    {
      for (guint bin = 0; bin < RS_HISTOGRAM_BINS; bin++)
        result.durations.histogram[bin] =
            (double) result.durations.histogram[bin] * figures.calls / kept->len;
      result.durations.count = figures.calls;
      result.durations.total_ns = figures.total_ns;
      result.durations.mean_ns = figures.total_ns / figures.calls;
    }
  return result;
}
