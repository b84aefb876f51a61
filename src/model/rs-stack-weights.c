#include "model/rs-stack-weights.h"

#include <string.h>

#include "model/rs-sparse.h"

#define PREFETCH_ROWS 24

const char *const rs_weight_names[] = { "cpu",   "wait",     "wall",    "traced", "calls",
                                        "bytes", "retained", "samples", NULL };

static gboolean
has_spans (const RsThread *thread)
{
  for (guint32 depth = 0; depth < thread->n_levels; depth++)
    if (thread->levels[depth].spans.rows.length > 0)
      return TRUE;
  return FALSE;
}

static gboolean
has_addresses (const RsAllocationTable *allocations)
{
  for (guint32 i = 0; i < allocations->rows.length; i++)
    if (allocations->address[i] != 0)
      return TRUE;
  return FALSE;
}

static gboolean
thread_has_weight (const RsProfile *profile, const RsThread *thread, RsWeight weight)
{
  gboolean has_samples = thread->samples.rows.length > 0;
  gboolean is_timed =
      has_samples && (profile->meta.flags & (RS_PROFILE_UNTIMED | RS_PROFILE_SUMMED)) != RS_PROFILE_UNTIMED;

  switch (weight)
    {
    case RS_WEIGHT_CPU:
    case RS_WEIGHT_WALL:
      return is_timed;
    case RS_WEIGHT_WAIT:
      return is_timed && thread->flags & RS_THREAD_HAS_CPU;
    case RS_WEIGHT_TRACED:
      return has_spans (thread);
    case RS_WEIGHT_CALLS:
      return has_spans (thread) || (has_samples && thread->weight_unit == RS_UNIT_CALLS);
    case RS_WEIGHT_BYTES:
      return thread->allocations.rows.length > 0 || (has_samples && thread->weight_unit == RS_UNIT_BYTES);
    case RS_WEIGHT_RETAINED:
      return has_addresses (&thread->allocations);
    default:
      return has_samples;
    }
}

gboolean
rs_profile_has_weight (const RsProfile *profile, RsWeight weight)
{
  for (guint32 i = 0; i < profile->n_threads; i++)
    if (thread_has_weight (profile, profile->threads[i], weight))
      return TRUE;
  return FALSE;
}

/* Calls, as opposed to the scopes that a program may have besides its samples. */
static gboolean
has_traced_calls (const RsProfile *profile)
{
  for (guint32 i = 0; i < profile->n_threads; i++)
    for (guint32 depth = 0; depth < profile->threads[i]->n_levels; depth++)
      {
        const RsSpanTable *spans = &profile->threads[i]->levels[depth].spans;

        if (spans->rows.length > 0
            && !(profile->funcs.flags[rs_profile_get_stack_func (profile, spans->stack[0])] & RS_FUNC_LABEL))
          return TRUE;
      }
  return FALSE;
}

/* Idle workers do not count against a program: it waits when none of its threads runs. */
static gboolean
mostly_waits (const RsProfile *profile)
{
  RsRange range = rs_profile_get_range (profile);
  double missing_ns = (range.end_ns - range.start_ns) / 2.0;

  for (guint32 i = 0; i < profile->n_threads && missing_ns > 0; i++)
    {
      const RsSampleTable *samples = &profile->threads[i]->samples;

      for (guint32 row = 0; row < samples->rows.length && missing_ns > 0; row++)
        missing_ns -= samples->state[row] == RS_STATE_RUNNABLE ? samples->wall_ns[row] : samples->cpu_ns[row];
    }
  return missing_ns > 0;
}

/* Firefox samples sleeping threads too, and their wall time would open on an event loop's poll. */
static gboolean
has_idle_samples (const RsProfile *profile)
{
  return rs_profile_has_weight (profile, RS_WEIGHT_WAIT)
         && memchr (profile->categories.color, RS_COLOR_TRANSPARENT, profile->categories.rows.length) != NULL;
}

RsWeight
rs_profile_get_default_weight (const RsProfile *profile)
{
  static const RsWeight preferred[] = { RS_WEIGHT_WALL, RS_WEIGHT_SAMPLES, RS_WEIGHT_TRACED,
                                        RS_WEIGHT_BYTES };

  if (has_traced_calls (profile))
    return RS_WEIGHT_TRACED;
  if (profile->meta.flags & RS_PROFILE_RECORDED && rs_profile_has_weight (profile, RS_WEIGHT_CPU))
    return mostly_waits (profile) ? RS_WEIGHT_WALL : RS_WEIGHT_CPU;
  if (has_idle_samples (profile))
    return RS_WEIGHT_CPU;
  for (guint i = 0; i < G_N_ELEMENTS (preferred); i++)
    if (rs_profile_has_weight (profile, preferred[i]))
      return preferred[i];
  return RS_WEIGHT_SAMPLES;
}

static inline void
add (RsStackWeights *self, RsStackIndex stack, double weight)
{
  if (stack == RS_NONE)
    return;
  if (self->count[stack]++ == 0)
    self->stacks[self->n_stacks++] = stack;
  self->weight[stack] += weight;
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
  gint64 start_ns = samples->time_ns[row], wall_ns = samples->wall_ns[row];
  gint64 inside_ns = MIN (start_ns + wall_ns, scope->range.end_ns) - MAX (start_ns, scope->range.start_ns);
  double weight = sample_time (samples, row, scope->weight);

  if (inside_ns < wall_ns)
    weight = inside_ns > 0 ? weight * inside_ns / wall_ns : 0;
  if (weight > 0)
    add (self, samples->stack[row], weight);
}

/* The loop over 10 M samples. A branch that waited for a count to come from memory would cost five times the
 * rest, so it has none: a row that weighs nothing goes to a spare cell past the last stack. */
G_ALWAYS_INLINE static inline void
add_whole_samples (RsStackWeights *self, RsSampleTable samples, guint32 first, guint32 end, RsWeight weight)
{
  RsStackIndex spare = self->profile->stacks.rows.length, *restrict listed = self->stacks;
  guint32 *restrict counts = self->count, n_listed = self->n_stacks;
  double *restrict sums = self->weight;

  for (guint32 row = first; row < end; row++)
    {
      gint64 time_ns = weight == RS_WEIGHT_SAMPLES ? 1 : sample_time (&samples, row, weight);
      RsStackIndex stack = MIN (samples.stack[row] | -(guint32) (time_ns <= 0), spare);
      RsStackIndex coming = MIN (samples.stack[MIN (row + PREFETCH_ROWS, end - 1)], spare);

      __builtin_prefetch (&counts[coming]);
      __builtin_prefetch (&sums[coming]);
      listed[n_listed] = stack;
      n_listed += (counts[stack]++ == 0) & (stack != spare);
      sums[stack] += weight == RS_WEIGHT_SAMPLES ? samples.weight[row] : time_ns;
    }
  self->n_stacks = n_listed;
}

static void
add_sample_times (RsStackWeights *self, const RsSampleTable *samples, const RsScope *scope)
{
  guint32 first = rs_times_lower_bound (samples->time_ns, samples->rows.length, scope->range.start_ns);
  guint32 end = rs_times_lower_bound (samples->time_ns, samples->rows.length, scope->range.end_ns);

  if (first > 0)
    add_cut_sample (self, samples, first - 1, scope);
  if (first >= end)
    return;
  add_whole_samples (self, *samples, first, end - 1, scope->weight);
  add_cut_sample (self, samples, end - 1, scope);
}

static void
add_sample_weights (RsStackWeights *self, const RsSampleTable *samples, RsRange range)
{
  guint32 end = rs_times_lower_bound (samples->time_ns, samples->rows.length, range.end_ns);

  add_whole_samples (self, *samples, rs_times_lower_bound (samples->time_ns, end, range.start_ns), end,
                     RS_WEIGHT_SAMPLES);
}

/* Adds whole durations. subtract_callees () makes them self times. */
static void
add_span_times (RsStackWeights *self, const RsSpanLevel *level, RsRange range)
{
  const RsSpanTable *spans = &level->spans;
  guint32 end = rs_times_lower_bound (spans->start_ns, spans->rows.length, range.end_ns);
  guint32 first = rs_span_level_find (level, range.start_ns);

  for (guint32 row = first; row < end; row++)
    if (G_UNLIKELY (row == first || row == end - 1 || spans->duration[row] & RS_SPAN_LONG))
      add (self, spans->stack[row],
           MIN (rs_span_level_get_end (level, row), range.end_ns)
               - MAX (spans->start_ns[row], range.start_ns));
    else
      add (self, spans->stack[row], spans->duration[row]);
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
      if (caller != RS_NONE)
        self->weight[caller] = MAX (self->weight[caller] - totals[i], 0);
    }
}

static void
add_span_entries (RsStackWeights *self, const RsSpanTable *spans, RsRange range)
{
  guint32 end = rs_times_lower_bound (spans->start_ns, spans->rows.length, range.end_ns);

  for (guint32 row = rs_times_lower_bound (spans->start_ns, end, range.start_ns); row < end; row++)
    add (self, spans->stack[row], 1);
}

typedef struct
{
  guint64 address;
  gint64 time_ns;
  RsProcessIndex process;
  RsThreadIndex thread;
  guint32 row;
} HeapEvent;

static int
compare_heap_events (gconstpointer a, gconstpointer b)
{
  const HeapEvent *left = a, *right = b;

  if (left->process != right->process)
    return left->process < right->process ? -1 : 1;
  if (left->address != right->address)
    return left->address < right->address ? -1 : 1;
  return (left->time_ns > right->time_ns) - (left->time_ns < right->time_ns);
}

/* Per thread and allocation: when its address was next freed or given out again, by any thread. */
static gpointer
derive_release_times (const RsProfile *profile, guint32 unused)
{
  GPtrArray *times = g_ptr_array_new_full (profile->n_threads, g_free);
  g_autoptr (GArray) events = g_array_new (FALSE, FALSE, sizeof (HeapEvent));

  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      const RsAllocationTable *table = &profile->threads[i]->allocations;

      g_ptr_array_add (times, g_new (gint64, table->rows.length));
      for (guint32 row = 0; row < table->rows.length; row++)
        {
          HeapEvent event = { table->address[row], table->time_ns[row], profile->threads[i]->process, i,
                              row };

          g_array_append_val (events, event);
        }
    }
  g_array_sort (events, compare_heap_events);
  for (guint i = 0; i < events->len; i++)
    {
      const HeapEvent *event = &g_array_index (events, HeapEvent, i), *next = event + 1;
      gboolean released =
          i + 1 < events->len && next->process == event->process && next->address == event->address;
      gint64 *release_ns = g_ptr_array_index (times, event->thread);

      release_ns[event->row] = event->address == 0 ? G_MININT64 : released ? next->time_ns : G_MAXINT64;
    }
  return times;
}

static void
add_allocations (RsStackWeights *self, RsThreadIndex thread, const RsScope *scope)
{
  const RsAllocationTable *table = &self->profile->threads[thread]->allocations;
  guint32 end = rs_times_lower_bound (table->time_ns, table->rows.length, scope->range.end_ns);
  const gint64 *release_ns = NULL;

  if (scope->weight == RS_WEIGHT_RETAINED)
    {
      const GPtrArray *times =
          rs_profile_derive (self->profile, derive_release_times, 0, (GDestroyNotify) g_ptr_array_unref);

      release_ns = g_ptr_array_index (times, thread);
    }
  for (guint32 row = rs_times_lower_bound (table->time_ns, end, scope->range.start_ns); row < end; row++)
    if (table->bytes[row] > 0 && (release_ns == NULL || release_ns[row] >= scope->range.end_ns))
      add (self, table->stack[row], table->bytes[row]);
}

static void
add_thread (RsStackWeights *self, RsThreadIndex index, const RsScope *scope)
{
  const RsThread *thread = self->profile->threads[index];

  if (scope->weight == RS_WEIGHT_SAMPLES
      || (self->unit != RS_UNIT_NANOSECONDS && scope->weight != RS_WEIGHT_RETAINED
          && thread->weight_unit == self->unit))
    add_sample_weights (self, &thread->samples, scope->range);

  switch (scope->weight)
    {
    case RS_WEIGHT_CPU:
    case RS_WEIGHT_WAIT:
    case RS_WEIGHT_WALL:
      add_sample_times (self, &thread->samples, scope);
      break;
    case RS_WEIGHT_TRACED:
      for (guint32 depth = 0; depth < thread->n_levels; depth++)
        add_span_times (self, &thread->levels[depth], scope->range);
      break;
    case RS_WEIGHT_CALLS:
      for (guint32 depth = 0; depth < thread->n_levels; depth++)
        add_span_entries (self, &thread->levels[depth].spans, scope->range);
      break;
    case RS_WEIGHT_BYTES:
    case RS_WEIGHT_RETAINED:
      add_allocations (self, index, scope);
      break;
    default:
      break;
    }
}

RsUnit
rs_scope_get_unit (const RsScope *scope, const RsProfile *profile)
{
  switch (scope->weight)
    {
    case RS_WEIGHT_CALLS:
      return RS_UNIT_CALLS;
    case RS_WEIGHT_BYTES:
    case RS_WEIGHT_RETAINED:
      return RS_UNIT_BYTES;
    case RS_WEIGHT_SAMPLES:
      for (guint32 i = 0; i < scope->n_threads; i++)
        if (profile->threads[scope->threads[i]]->samples.rows.length > 0)
          return profile->threads[scope->threads[i]]->weight_unit;
      return RS_UNIT_SAMPLES;
    default:
      return RS_UNIT_NANOSECONDS;
    }
}

/* What reads the list then walks every table forwards, and not at random. */
static void
order_stacks (RsStackWeights *self)
{
  guint32 n_listed = 0;

  for (RsStackIndex stack = 0; n_listed < self->n_stacks; stack++)
    {
      self->stacks[n_listed] = stack;
      n_listed += self->count[stack] != 0;
    }
}

RsStackWeights *
rs_stack_weights_new (const RsProfile *profile, const RsScope *scope)
{
  RsStackWeights *self = g_atomic_rc_box_new0 (RsStackWeights);

  self->profile = rs_profile_ref (profile);
  self->unit = rs_scope_get_unit (scope, profile);
  self->weight = rs_sparse_new (double, profile->stacks.rows.length + 1);
  self->count = rs_sparse_new (guint32, profile->stacks.rows.length + 1);
  self->stacks = rs_sparse_new (RsStackIndex, profile->stacks.rows.length + 1);

  for (guint32 i = 0; i < scope->n_threads; i++)
    add_thread (self, scope->threads[i], scope);
  if (rs_stack_weights_are_dense (self))
    order_stacks (self);
  if (scope->weight == RS_WEIGHT_TRACED)
    subtract_callees (self);

  for (guint32 i = 0; i < self->n_stacks; i++)
    {
      self->total += self->weight[self->stacks[i]];
      self->n_events += self->count[self->stacks[i]];
    }
  return self;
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

  rs_sparse_free (self->weight);
  rs_sparse_free (self->count);
  rs_sparse_free (self->stacks);
  rs_profile_unref (self->profile);
}

void
rs_stack_weights_unref (RsStackWeights *self)
{
  g_atomic_rc_box_release_full (self, clear);
}
