#include "model/stacks/rs-stack-weights.h"

#include "model/base/rs-parallel.h"
#include "model/base/rs-sparse.h"
#include "model/memory/rs-allocation-weights.h"
#include "model/profile/rs-placeholders.h"
#include "model/profile/rs-runs.h"
#include "model/profile/rs-span-sums.h"
#include "model/stacks/rs-path-pieces.h"

#define PREFETCH_ROWS 24
/* A worker has sums of its own to clear and add up, so it also needs more samples than there are stacks. */
#define LEAST_SHARE 200000

static inline guint32
raise_tally (guint32 tally, guint32 count)
{
  return MIN ((guint64) MAX (tally, 1) + count, G_MAXUINT32);
}

static inline void
add_many (RsStackWeights *self, RsStackIndex stack, guint32 count, double weight)
{
  if (self->tally[stack] == 0)
    self->stacks[self->n_stacks++] = stack;
  self->tally[stack] = raise_tally (self->tally[stack], count);
  self->weight[stack] += weight;
}

static inline void
add (RsStackWeights *self, RsStackIndex stack, double weight)
{
  if (stack != RS_NONE)
    add_many (self, stack, 1, weight);
}

static inline gint64
sample_time (const RsSampleTable *samples, guint32 row, RsWeight weight)
{
  if (weight == RS_WEIGHT_WALL)
    return samples->wall_ns[row];
  if (weight == RS_WEIGHT_CPU)
    return samples->cpu_ns[row];
  return MAX (samples->wall_ns[row] - samples->cpu_ns[row], 0);
}

static void
add_cut_sample (RsStackWeights *self, const RsSampleTable *samples, guint32 row, const RsScope *scope)
{
  double weight =
      (double) sample_time (samples, row, scope->weight) * rs_samples_get_share (samples, row, scope->range);

  if (weight > 0 && samples->stack[row] != RS_NONE)
    add_many (self, samples->stack[row], samples->count[row], weight);
}

/* The hot loop, over as many as 10 M samples. A branch on a tally that is not in the cache would cost five
 * times the rest, so there is none: a row that weighs nothing goes to a spare cell past the last stack. */
G_ALWAYS_INLINE static inline void
add_whole_samples (RsStackWeights *self, RsSampleTable samples, guint32 first, guint32 end, RsWeight weight)
{
  RsStackIndex spare = self->profile->stacks.rows.length, *restrict listed = self->stacks;
  guint32 *restrict tallies = self->tally, n_listed = self->n_stacks;
  double *restrict sums = self->weight;

  for (guint32 row = first; row < end; row++)
    {
      gint64 time_ns = weight == RS_WEIGHT_SAMPLES ? (samples.count[row] != 0) | (samples.weight[row] != 0)
                                                   : sample_time (&samples, row, weight);
      RsStackIndex stack = MIN (samples.stack[row] | -(guint32) (time_ns <= 0), spare);
      RsStackIndex coming = MIN (samples.stack[MIN (row + PREFETCH_ROWS, end - 1)], spare);

      __builtin_prefetch (&tallies[coming]);
      __builtin_prefetch (&sums[coming]);
      listed[n_listed] = stack;
      n_listed += (tallies[stack] == 0) & (stack != spare);
      tallies[stack] = raise_tally (tallies[stack], samples.count[row]);
      sums[stack] += weight == RS_WEIGHT_SAMPLES ? samples.weight[row] : time_ns;
    }
  self->n_stacks = n_listed;
}

/* One of several equal parts of each thread's samples. */
typedef struct
{
  guint index;
  guint count;
} Part;

static inline void
add_part (RsStackWeights *self, const RsSampleTable *samples, guint32 first, guint32 end, RsWeight weight,
          Part part)
{
  add_whole_samples (self, *samples, first + rs_part_start (end - first, part.index, part.count),
                     first + rs_part_start (end - first, part.index + 1, part.count), weight);
}

static void
add_samples (RsStackWeights *self, const RsThread *thread, const RsScope *scope, Part part)
{
  const RsSampleTable *samples = &thread->samples;
  guint32 end = rs_times_lower_bound (samples->time_ns, samples->rows.length, scope->range.end_ns);
  guint32 first = rs_times_lower_bound (samples->time_ns, end, scope->range.start_ns);

  if (rs_thread_lacks_time (thread, scope->weight))
    return;
  if (rs_weight_is_sampled_time (scope->weight))
    {
      if (part.index == 0 && first > 0)
        add_cut_sample (self, samples, first - 1, scope);
      if (part.index == 0 && first < end)
        add_cut_sample (self, samples, end - 1, scope);
      add_part (self, samples, first, end - (first < end), scope->weight, part);
    }
  else if (scope->weight == RS_WEIGHT_SAMPLES
           || ((scope->weight == RS_WEIGHT_CALLS || scope->weight == RS_WEIGHT_BYTES)
               && rs_thread_samples_weigh (thread, self->unit)))
    add_part (self, samples, first, end, RS_WEIGHT_SAMPLES, part);
}

static RsStackWeights *
weights_new (const RsProfile *profile, const RsScope *scope, gboolean is_dense)
{
  RsStackWeights *self = g_atomic_rc_box_new0 (RsStackWeights);
  gsize length = profile->stacks.rows.length + 1;

  self->profile = rs_profile_ref (profile);
  self->kind = scope->weight;
  self->unit = rs_scope_get_unit (scope, profile);
  self->weight = rs_expect_dense (rs_sparse_new (double, length), is_dense * length * sizeof (double));
  self->tally = rs_expect_dense (rs_sparse_new (guint32, length), is_dense * length * sizeof (guint32));
  self->stacks = rs_expect_dense (g_new (RsStackIndex, length), is_dense * length * sizeof (RsStackIndex));
  return self;
}

typedef struct
{
  const RsProfile *profile;
  const RsScope *scope;
  guint n_parts;
  RsStackWeights *parts[RS_MAX_WORKERS];
} SampleJob;

static void
weigh_part (guint index, gpointer data)
{
  SampleJob *job = data;
  RsStackWeights *part = job->parts[index] = weights_new (job->profile, job->scope, job->n_parts > 1);

  for (guint32 i = 0; i < job->scope->n_threads; i++)
    add_samples (part, job->profile->threads[job->scope->threads[i]], job->scope,
                 (Part){ index, job->n_parts });
}

static RsStackWeights *
weigh_samples (const RsProfile *profile, const RsScope *scope)
{
  SampleJob job = { profile, scope };
  guint64 n_samples = 0;

  for (guint32 i = 0; i < scope->n_threads; i++)
    {
      const RsSampleTable *samples = &profile->threads[scope->threads[i]]->samples;
      guint32 end = rs_times_lower_bound (samples->time_ns, samples->rows.length, scope->range.end_ns);

      n_samples += end - rs_times_lower_bound (samples->time_ns, end, scope->range.start_ns);
    }
  job.n_parts = rs_count_workers (n_samples, MAX (LEAST_SHARE, profile->stacks.rows.length));
  rs_parallel_for (job.n_parts, weigh_part, &job);

  for (guint i = 1; i < job.n_parts; i++)
    {
      g_autoptr (RsStackWeights) part = job.parts[i];

      for (RsStackIndex stack = 0; stack < profile->stacks.rows.length; stack++)
        if (part->tally[stack] != 0)
          add_many (job.parts[0], stack, rs_stack_weights_get_count (part, stack), part->weight[stack]);
    }
  return job.parts[0];
}

static inline void
add_span_time (RsSpanSum sum, gpointer self)
{
  add_many (self, sum.stack, sum.count, (double) sum.total_ns);
}

static void
add_cut_span (RsStackWeights *self, const RsSpanLevel *level, guint32 span, RsRange range)
{
  add (self, level->spans.stack[span],
       MIN (rs_span_level_get_end (level, span), range.end_ns)
           - MAX (level->spans.start_ns[span], range.start_ns));
}

/* Adds whole durations. subtract_callees () makes them self times. */
static void
add_span_times (RsStackWeights *self, RsThreadIndex thread, guint32 depth, RsRange range)
{
  const RsSpanLevel *level = &self->profile->threads[thread]->levels[depth];
  guint32 end = rs_times_lower_bound (level->spans.start_ns, level->spans.rows.length, range.end_ns);
  guint32 first = rs_span_level_find (level, range.start_ns);

  if (first < end)
    add_cut_span (self, level, first++, range);
  if (first < end)
    add_cut_span (self, level, --end, range);
  rs_spans_sum (self->profile, thread, depth, first, end, add_span_time, self);
}

static void
subtract_callees (RsStackWeights *self)
{
  g_autofree double *totals = g_new (double, self->n_stacks);

  for (guint32 i = 0; i < self->n_stacks; i++)
    totals[i] = self->weight[self->stacks[i]];
  for (guint32 i = 0; i < self->n_stacks; i++)
    {
      RsStackIndex caller = self->profile->stacks.prefix[self->stacks[i]];

      /* While a recording runs, a caller that has not returned has no span to take from. */
      if (caller != RS_NONE && self->tally[caller] > 0)
        self->weight[caller] = MAX (self->weight[caller] - totals[i], 0);
    }
}

static inline void
add_span_count (RsSpanSum sum, gpointer self)
{
  add_many (self, sum.stack, sum.count, sum.count);
}

static void
add_span_entries (RsStackWeights *self, RsThreadIndex thread, guint32 depth, RsRange range)
{
  const RsSpanTable *spans = &self->profile->threads[thread]->levels[depth].spans;
  guint32 end = rs_times_lower_bound (spans->start_ns, spans->rows.length, range.end_ns);

  rs_spans_sum (self->profile, thread, depth, rs_times_lower_bound (spans->start_ns, end, range.start_ns),
                end, add_span_count, self);
}

static void
add_heap_share (const RsHeapShare *share, gpointer self)
{
  add_many (self, share->stack, share->n_blocks, share->weight);
}

static void
add_heap_variance (const RsHeapShare *share, gpointer self)
{
  add_many (self, share->stack, share->n_blocks, share->variance);
}

static void
add_heap (RsStackWeights *self, const RsScope *scope, RsHeapShareFunc add_share)
{
  rs_allocations_weigh (self->profile,
                        &(RsHeapQuery){ scope->threads, scope->n_threads, scope->range, scope->weight },
                        add_share, self);
}

static void
add_path_piece (const RsPathPiece *piece, gpointer self)
{
  if (piece->stack != RS_NONE)
    add_many (self, piece->stack, piece->count, (double) piece->wall_ns);
}

/* The path is that of the whole run, so that the parts of its threads add up to it. */
static void
add_critical_time (RsStackWeights *self, RsThreadIndex thread, RsRange range)
{
  g_autoptr (RsCriticalPath) path =
      rs_critical_path_find (self->profile, rs_profile_get_runs (self->profile)->thread_run[thread], range);

  rs_critical_path_visit (path, self->profile, thread, add_path_piece, self);
}

static void
add_other_events (RsStackWeights *self, RsThreadIndex thread, const RsScope *scope)
{
  if (scope->weight == RS_WEIGHT_CRITICAL && !(self->profile->meta.flags & RS_PROFILE_UNTIMED)
      && !rs_thread_lacks_time (self->profile->threads[thread], RS_WEIGHT_WALL))
    add_critical_time (self, thread, scope->range);
  else if (scope->weight == RS_WEIGHT_TRACED || scope->weight == RS_WEIGHT_CALLS)
    for (guint32 depth = 0; depth < self->profile->threads[thread]->n_levels; depth++)
      (scope->weight == RS_WEIGHT_TRACED ? add_span_times : add_span_entries) (self, thread, depth,
                                                                               scope->range);
}

/* Of the scope's weight if it is a named one, or else of those that it includes. */
static void
add_amounts (RsStackWeights *self, const RsScope *scope)
{
  const RsProfile *profile = self->profile;
  g_autofree guint8 *is_included = g_new (guint8, profile->named_weights.rows.length);

  for (RsWeight named = RS_N_BUILTIN_WEIGHTS; named < rs_profile_count_weights (profile); named++)
    is_included[named - RS_N_BUILTIN_WEIGHTS] =
        named == scope->weight
        || (rs_weight_get_builtin (profile, named) == scope->weight
            && !(profile->named_weights.flags[named - RS_N_BUILTIN_WEIGHTS] & RS_NAMED_WEIGHT_IN_TIMES));
  for (guint32 i = 0; i < scope->n_threads && is_included != NULL; i++)
    {
      const RsAmountTable *table = &profile->threads[scope->threads[i]]->amounts;
      guint32 end = rs_times_lower_bound (table->time_ns, table->rows.length, scope->range.end_ns);

      for (guint32 row = rs_times_lower_bound (table->time_ns, end, scope->range.start_ns); row < end; row++)
        if (is_included[table->weight[row]] && table->stack[row] != RS_NONE)
          add_many (self, table->stack[row], table->count[row], table->value[row]);
    }
}

RsUnit
rs_scope_get_unit (const RsScope *scope, const RsProfile *profile)
{
  if (scope->weight >= RS_N_BUILTIN_WEIGHTS)
    return rs_named_weight_get_unit (profile, scope->weight);
  switch (scope->weight)
    {
    case RS_WEIGHT_CALLS:
      return RS_UNIT_CALLS;
    case RS_WEIGHT_BYTES:
    case RS_WEIGHT_RETAINED:
    case RS_WEIGHT_PEAK:
      return RS_UNIT_BYTES;
    case RS_WEIGHT_ALLOCATIONS:
      return RS_UNIT_COUNT;
    case RS_WEIGHT_SAMPLES:
      for (guint32 i = 0; i < scope->n_threads; i++)
        if (profile->threads[scope->threads[i]]->samples.rows.length > 0)
          return profile->threads[scope->threads[i]]->weight_unit;
      return RS_UNIT_SAMPLES;
    default:
      return RS_UNIT_NANOSECONDS;
    }
}

/* Sorts the list of stacks, so that its users walk every table forwards and not at random. */
static void
order_stacks (RsStackWeights *self)
{
  guint32 n_listed = 0;

  for (RsStackIndex stack = 0; n_listed < self->n_stacks; stack++)
    {
      self->stacks[n_listed] = stack;
      n_listed += self->tally[stack] != 0;
    }
}

double
rs_scope_get_elapsed (const RsScope *scope, const RsProfile *profile)
{
  return (double) rs_range_get_length (rs_ranges_intersect (scope->range, rs_profile_get_range (profile)));
}

RsThreadIndex *
rs_scope_drop_totals (RsScope *self, const RsProfile *profile)
{
  RsThreadIndex *kept;
  guint32 n_kept = 0;

  for (guint32 i = 0; i < self->n_threads; i++)
    n_kept += !(profile->threads[self->threads[i]]->flags & RS_THREAD_TOTALS);
  if (n_kept == 0 || n_kept == self->n_threads)
    return NULL;
  kept = g_new (RsThreadIndex, n_kept);
  n_kept = 0;
  for (guint32 i = 0; i < self->n_threads; i++)
    if (!(profile->threads[self->threads[i]]->flags & RS_THREAD_TOTALS))
      kept[n_kept++] = self->threads[i];
  self->threads = kept;
  self->n_threads = n_kept;
  return kept;
}

static RsStackWeights *
add_up (RsStackWeights *self)
{
  if (rs_stack_weights_are_dense (self))
    order_stacks (self);
  self->estimated_stacks = rs_profile_get_estimated_stacks (self->profile);
  for (guint32 i = 0; i < self->n_stacks; i++)
    {
      self->total += self->weight[self->stacks[i]];
      self->total_estimated += rs_stack_weights_get_estimated (self, self->stacks[i]);
      self->n_events += rs_stack_weights_get_count (self, self->stacks[i]);
    }
  return self;
}

RsStackWeights *
rs_stack_weights_new (const RsProfile *profile, const RsScope *scope)
{
  RsScope own = *scope;
  G_GNUC_UNUSED g_autofree RsThreadIndex *threads = rs_scope_drop_totals (&own, profile);
  RsStackWeights *self = weigh_samples (profile, &own);

  for (guint32 i = 0; i < own.n_threads; i++)
    add_other_events (self, own.threads[i], &own);
  if (own.weight == RS_WEIGHT_TRACED)
    subtract_callees (self);
  add_heap (self, &own, add_heap_share);
  add_amounts (self, &own);
  return add_up (self);
}

RsStackWeights *
rs_stack_weights_new_without_idle (const RsProfile *profile, const RsScope *scope)
{
  RsStackWeights *self = rs_stack_weights_new (profile, scope);
  const RsCategoryIndex *categories;
  guint32 n_kept = 0;

  if (scope->weight != RS_WEIGHT_CPU || profile->meta.flags & RS_PROFILE_RECORDED)
    return self;
  categories = rs_profile_get_stack_categories (profile);
  self->total = self->total_estimated = 0;
  self->n_events = 0;
  for (guint32 i = 0; i < self->n_stacks; i++)
    {
      RsStackIndex stack = self->stacks[i];

      if (profile->categories.color[categories[stack]] != RS_COLOR_TRANSPARENT)
        self->stacks[n_kept++] = stack;
      else
        {
          self->idle += self->weight[stack];
          self->weight[stack] = self->tally[stack] = 0;
        }
    }
  self->n_stacks = n_kept;
  return add_up (self);
}

RsStackWeights *
rs_stack_weights_new_heap_variances (const RsProfile *profile, const RsScope *scope)
{
  RsStackWeights *self = weights_new (profile, scope, FALSE);

  add_heap (self, scope, add_heap_variance);
  return add_up (self);
}

RsStackWeights *
rs_stack_weights_new_for_states (const RsProfile *profile, const RsScope *scope, guint32 states)
{
  RsScope waits = { scope->threads, scope->n_threads, scope->range, RS_WEIGHT_WAIT };
  RsStackWeights *self = weights_new (profile, &waits, FALSE);

  for (guint32 i = 0; i < scope->n_threads; i++)
    {
      const RsSampleTable *samples = &profile->threads[scope->threads[i]]->samples;
      guint32 end = rs_times_lower_bound (samples->time_ns, samples->rows.length, scope->range.end_ns);
      guint32 first = rs_times_lower_bound (samples->time_ns, end, scope->range.start_ns);

      for (guint32 row = first - (first > 0); row < end; row++)
        if (states & 1U << samples->state[row])
          add_cut_sample (self, samples, row, &waits);
    }
  return add_up (self);
}

RsStackWeights *
rs_stack_weights_ref (RsStackWeights *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  RsStackWeights *self = data;
  RsStackIndex spare = self->profile->stacks.rows.length;

  for (guint32 i = 0; i < self->n_stacks; i++)
    self->weight[self->stacks[i]] = self->tally[self->stacks[i]] = 0;
  self->weight[spare] = self->tally[spare] = 0;
  rs_sparse_recycle (self->weight);
  rs_sparse_recycle (self->tally);
  g_free (self->stacks);
  rs_profile_unref (self->profile);
}

void
rs_stack_weights_unref (RsStackWeights *self)
{
  g_atomic_rc_box_release_full (self, clear);
}
