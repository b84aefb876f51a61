#include "model/timeline/rs-stack-lanes.h"

#include "model/base/rs-preorder.h"
#include "model/profile/rs-placeholders.h"
#include "model/stacks/rs-call-stats.h"
#include "model/timeline/rs-sample-runs.h"

#define STEPS_PER_DOUBLING 256
/* In sampling intervals. */
#define MAX_BRIDGED_TIME 8

typedef struct
{
  RsStackLane lane;
  const RsThread *thread;
  RsSampleTable samples; /* The thread's, perhaps with a column of stacks of its own. */
  RsSampleRuns *runs;
} Lane;

struct RsStackLanes
{
  RsCallPaths *paths;
  GArray *lanes; /* Lane */

  /* For samples. */
  RsSubtree *subtrees;    /* Per path. */
  RsPathIndex *jump;      /* Per path: an ancestor, spaced so that any other is a few jumps away. */
  guint32 *stack_numbers; /* Per stack: its path's depth-first number. */

  /* For spans: how many rows above its level a transform has moved a span at most. */
  guint32 max_lift;
};

/* Columns of time. They are aligned to their step, so that panning shows the same events in them. */
typedef struct
{
  gint64 start_ns;
  gint64 step_ns;
  guint32 length;
} Grid;

static void
index_paths (RsStackLanes *self)
{
  const RsCallPaths *paths = self->paths;
  guint32 n_stacks = paths->profile->stacks.rows.length;
  const guint32 *depth = paths->depth;
  RsPathIndex *jump = self->jump = g_new (RsPathIndex, paths->n_paths);

  self->subtrees = rs_preorder_new (paths->prefix, paths->n_paths);
  self->stack_numbers = g_new (guint32, n_stacks);
  for (RsStackIndex i = 0; i < n_stacks; i++)
    self->stack_numbers[i] =
        paths->stack_path[i] == RS_NONE ? RS_NONE : self->subtrees[paths->stack_path[i]].first;

  /* Skew-binary jump pointers: two jumps of equal length become one. */
  for (RsPathIndex i = 0; i < paths->n_paths; i++)
    {
      RsPathIndex up = paths->prefix[i];

      if (up == RS_NONE)
        jump[i] = i;
      else
        jump[i] =
            depth[up] - depth[jump[up]] == depth[jump[up]] - depth[jump[jump[up]]] ? jump[jump[up]] : up;
    }
}

static guint32
measure_lift (const RsCallPaths *paths)
{
  const RsStackTable *stacks = &paths->profile->stacks;
  g_autofree guint32 *depth = g_new (guint32, stacks->rows.length);
  guint32 lift = 0;

  for (RsStackIndex i = 0; i < stacks->rows.length; i++)
    {
      depth[i] = stacks->prefix[i] == RS_NONE ? 0 : depth[stacks->prefix[i]] + 1;
      if (rs_call_paths_shows_call (paths, i))
        lift = MAX (lift, depth[i] - paths->depth[paths->stack_path[i]]);
    }
  return lift;
}

static RsPathIndex
get_sample_path (const RsCallPaths *paths, const RsSampleTable *samples, guint32 sample)
{
  RsStackIndex stack = samples->stack[sample];

  return stack == RS_NONE ? RS_NONE : paths->stack_path[stack];
}

static guint32
count_sample_rows (const RsCallPaths *paths, const RsThread *thread)
{
  guint32 n_rows = 0;

  for (guint32 i = 0; i < thread->samples.rows.length; i++)
    {
      RsPathIndex path = get_sample_path (paths, &thread->samples, i);

      if (path != RS_NONE)
        n_rows = MAX (n_rows, paths->depth[path] + 1 + (thread->samples.state[i] != RS_STATE_RUNNING));
    }
  return n_rows;
}

/* The innermost caller of @stack, or itself, that is also on the way to @other; or RS_NONE. */
static RsStackIndex
find_shared_caller (const RsStackLanes *self, RsStackIndex stack, RsStackIndex other)
{
  for (; stack != RS_NONE && other != RS_NONE; stack = self->paths->profile->stacks.prefix[stack])
    {
      RsPathIndex path = self->paths->stack_path[stack];

      if (path != RS_NONE && self->stack_numbers[other] >= self->subtrees[path].first
          && self->stack_numbers[other] < self->subtrees[path].end)
        return stack;
    }
  return RS_NONE;
}

static gboolean
is_unseen (const RsPlaceholderUse *const *uses, guint n_uses, RsStackIndex stack)
{
  for (guint i = 0; i < n_uses && stack != RS_NONE; i++)
    if (uses[i]->stacks[stack])
      return TRUE;
  return FALSE;
}

/* A moment whose stack was not seen must not cut in two the calls that are open before and after it, just as
 * the time between two samples does not. It gets those calls, and nothing within them. */
static void
bridge_placeholders (const RsStackLanes *self, Lane *lane)
{
  const RsProfile *profile = self->paths->profile;
  const RsPlaceholderUse *uses[RS_N_PLACEHOLDERS];
  const RsSampleTable *samples = &lane->thread->samples;
  guint n_uses = 0;

  for (RsPlaceholder placeholder = 0; placeholder < RS_N_PLACEHOLDERS; placeholder++)
    {
      uses[n_uses] = rs_profile_get_placeholder (profile, placeholder);
      n_uses += uses[n_uses] != NULL;
    }
  for (guint32 first = 1, end; n_uses > 0 && first < samples->rows.length; first = end + 1)
    {
      double unseen_ns = 0;
      RsStackIndex shared = RS_NONE;

      for (end = first; end < samples->rows.length && is_unseen (uses, n_uses, samples->stack[end]); end++)
        unseen_ns +=
            (double) (samples->state[end] > RS_STATE_RUNNABLE ? samples->wall_ns : samples->cpu_ns)[end];
      if (end > first && end < samples->rows.length
          && unseen_ns <= (double) profile->meta.interval_ns * MAX_BRIDGED_TIME)
        shared = find_shared_caller (self, samples->stack[first - 1], samples->stack[end]);
      if (shared != RS_NONE && lane->samples.stack == samples->stack)
        lane->samples.stack = g_memdup2 (samples->stack, samples->rows.length * sizeof (RsStackIndex));
      for (guint32 row = first; shared != RS_NONE && row < end; row++)
        {
          lane->samples.stack[row] = shared;
          lane->lane.n_rows = MAX (lane->lane.n_rows, self->paths->depth[self->paths->stack_path[shared]] + 1
                                                          + (samples->state[row] != RS_STATE_RUNNING));
        }
    }
}

static Lane *
get_lane (const RsStackLanes *self, guint32 lane)
{
  return &g_array_index (self->lanes, Lane, lane);
}

RsStackLanes *
rs_stack_lanes_new (RsCallPaths *paths, const RsThreadIndex *threads, guint32 n_threads,
                    gboolean prefer_spans)
{
  RsStackLanes *self = g_new0 (RsStackLanes, 1);
  gboolean any_traced = FALSE;

  self->paths = rs_call_paths_ref (paths);
  self->lanes = g_array_new (FALSE, FALSE, sizeof (Lane));
  for (guint32 i = 0; i < n_threads; i++)
    {
      const RsThread *thread = paths->profile->threads[threads[i]];
      gboolean traced = thread->n_levels > 0 && (prefer_spans || thread->samples.rows.length == 0);
      Lane lane = { { threads[i], traced, traced ? thread->n_levels : count_sample_rows (paths, thread) },
                    thread,
                    thread->samples };

      if (lane.lane.n_rows == 0)
        continue;
      if (!traced && self->subtrees == NULL)
        index_paths (self);
      if (!traced)
        bridge_placeholders (self, &lane);
      any_traced |= traced;
      g_array_append_val (self->lanes, lane);
    }
  /* Only now do the lanes stay where they are. */
  for (guint i = 0; i < self->lanes->len; i++)
    if (!get_lane (self, i)->lane.traced)
      get_lane (self, i)->runs = rs_sample_runs_new (&get_lane (self, i)->samples, self->stack_numbers,
                                                     paths->profile->meta.interval_ns);
  if (any_traced)
    self->max_lift = measure_lift (paths);
  return self;
}

void
rs_stack_lanes_free (RsStackLanes *self)
{
  for (guint i = 0; i < self->lanes->len; i++)
    {
      Lane *lane = get_lane (self, i);

      g_clear_pointer (&lane->runs, rs_sample_runs_free);
      if (lane->samples.stack != lane->thread->samples.stack)
        g_free (lane->samples.stack);
    }
  g_array_unref (self->lanes);
  g_free (self->subtrees);
  g_free (self->jump);
  g_free (self->stack_numbers);
  rs_call_paths_unref (self->paths);
  g_free (self);
}

guint32
rs_stack_lanes_get_length (const RsStackLanes *self)
{
  return self->lanes->len;
}

RsStackLane
rs_stack_lanes_get_lane (const RsStackLanes *self, guint32 lane)
{
  return get_lane (self, lane)->lane;
}

/* ---- Columns ---- */

static Grid
make_grid (const RsStackViewport *viewport)
{
  gint64 step_ns = viewport->step_ns;
  gint64 start_ns = viewport->range.start_ns - (viewport->range.start_ns % step_ns + step_ns) % step_ns;

  return (Grid){ start_ns, step_ns, (viewport->range.end_ns - start_ns + step_ns - 1) / step_ns };
}

static inline RsRange
get_column (const Grid *grid, guint32 column)
{
  gint64 start_ns = grid->start_ns + column * grid->step_ns;

  return (RsRange){ start_ns, start_ns + grid->step_ns };
}

/* Counts for each column the events that start no later than it does. All bisections advance together, so
 * that their cache misses overlap. */
static void
count_started (const Grid *grid, const gint64 *starts_ns, guint32 n_events, guint32 *counts)
{
  guint32 low = rs_times_lower_bound (starts_ns, n_events, grid->start_ns);
  guint32 length = rs_times_lower_bound (starts_ns, n_events, get_column (grid, grid->length).start_ns) - low;

  for (guint32 i = 0; i < grid->length; i++)
    counts[i] = low;
  for (; length > 0; length /= 2)
    for (guint32 i = 0; i < grid->length; i++)
      counts[i] += starts_ns[counts[i] + length / 2] <= get_column (grid, i).start_ns ? (length + 1) / 2 : 0;
}

/* Adds @box, which was found in @column, to the row whose last box is *last. Returns when it ends. */
static gint64
add_box (GArray *boxes, guint32 *last, RsStackBox box, RsRange column)
{
  RsStackBox *before = *last == RS_NONE ? NULL : &g_array_index (boxes, RsStackBox, *last);

  if (box.merged)
    box.range = column;
  if (before != NULL && before->merged && box.merged && before->range.end_ns == column.start_ns
      && before->path == box.path && before->state == box.state)
    before->range.end_ns = column.end_ns;
  else
    {
      if (before != NULL && before->merged)
        before->range.end_ns = MIN (before->range.end_ns, box.range.start_ns);
      *last = boxes->len;
      g_array_append_val (boxes, box);
    }
  return box.range.end_ns;
}

static gboolean
is_short (RsRange range, gint64 step_ns)
{
  return range.end_ns - range.start_ns < 2 * step_ns;
}

/* ---- Samples ---- */

static RsPathIndex
get_ancestor (const RsStackLanes *self, RsPathIndex path, guint32 depth)
{
  while (self->paths->depth[path] > depth)
    path = self->paths->depth[self->jump[path]] >= depth ? self->jump[path] : self->paths->prefix[path];
  return path;
}

/* The sample that covers the start of @column, else the first one within it, or RS_NONE. */
static guint32
find_sample (const Lane *lane, guint32 n_started, RsRange column)
{
  const RsSampleTable *samples = &lane->samples;

  if (n_started > 0
      && (rs_sample_runs_get_end (lane->runs, n_started - 1) > column.start_ns
          || samples->time_ns[n_started - 1] == column.start_ns))
    return n_started - 1;
  return n_started < samples->rows.length && samples->time_ns[n_started] < column.end_ns ? n_started
                                                                                         : RS_NONE;
}

static RsKeyRange
get_keys (const RsStackLanes *self, const RsStackBox *box)
{
  RsSubtree subtree = self->subtrees[box->path];

  if (box->state != RS_STATE_RUNNING)
    return (RsKeyRange){ rs_sample_key (subtree.first, box->state),
                         rs_sample_key (subtree.first, box->state) };
  return (RsKeyRange){ rs_sample_key (subtree.first, 0), rs_sample_key (subtree.end, 0) - 1 };
}

typedef struct
{
  guint32 first;
  guint32 last;
} Run;

/* Extends @run, some samples of the call, to all of them. A caller can start from its callee's. */
static RsRange
measure_call (const RsStackLanes *self, const Lane *lane, const RsStackBox *box, Run *run)
{
  RsKeyRange keys = get_keys (self, box);

  run->first = rs_sample_runs_extend (lane->runs, run->first, keys, -1);
  run->last = rs_sample_runs_extend (lane->runs, run->last, keys, 1);
  return (RsRange){ lane->samples.time_ns[run->first], rs_sample_runs_get_end (lane->runs, run->last) };
}

/* The deepest box of @sample that is no deeper than @max_row, without its range. */
static gboolean
get_deepest_box (const RsStackLanes *self, const Lane *lane, guint32 sample, guint32 max_row,
                 RsStackBox *out_box)
{
  RsPathIndex path = get_sample_path (self->paths, &lane->samples, sample);
  guint8 state = lane->samples.state[sample];

  if (path == RS_NONE)
    return FALSE;
  if (self->paths->depth[path] >= max_row)
    {
      path = get_ancestor (self, path, max_row);
      state = RS_STATE_RUNNING;
    }
  *out_box = (RsStackBox){
    .path = path,
    .row = self->paths->depth[path] + (state != RS_STATE_RUNNING),
    .event = sample,
    .state = state,
  };
  return TRUE;
}

static gboolean
climb (const RsStackLanes *self, RsStackBox *box)
{
  if (box->state == RS_STATE_RUNNING)
    box->path = self->paths->prefix[box->path];
  box->state = RS_STATE_RUNNING;
  return box->row-- > 0;
}

static gboolean
has_sample (const RsStackLanes *self, const Lane *lane, const RsStackBox *box, guint32 sample)
{
  const RsSampleTable *samples = &lane->samples;
  RsKeyRange keys = get_keys (self, box);
  guint64 key;

  if (sample == RS_NONE || samples->stack[sample] == RS_NONE)
    return FALSE;
  key = rs_sample_key (self->stack_numbers[samples->stack[sample]], samples->state[sample]);
  return key >= keys.least && key <= keys.greatest;
}

static gboolean
reaches (const RsStackLanes *self, const Lane *lane, const RsStackBox *box, Run *run, guint32 sample)
{
  if (!has_sample (self, lane, box, sample))
    return FALSE;
  run->last = rs_sample_runs_extend (lane->runs, run->last, get_keys (self, box), 1);
  return run->last >= sample;
}

/* Columns lie far apart in memory. In passes of their own, their cache misses overlap. */
static void
prefetch_columns (const RsStackLanes *self, const Lane *lane, const guint32 *found, guint32 length)
{
  const RsSampleTable *samples = &lane->samples;

  for (guint32 i = 0; i < length; i++)
    if (found[i] != RS_NONE && samples->stack[found[i]] != RS_NONE)
      {
        __builtin_prefetch (&samples->state[found[i]]);
        __builtin_prefetch (&self->paths->stack_path[samples->stack[found[i]]]);
        __builtin_prefetch (&self->stack_numbers[samples->stack[found[i]]]);
      }
  for (guint32 i = 0; i < length; i++)
    {
      RsPathIndex path =
          found[i] != RS_NONE ? get_sample_path (self->paths, &lane->samples, found[i]) : RS_NONE;

      if (path != RS_NONE)
        {
          __builtin_prefetch (&self->paths->depth[path]);
          __builtin_prefetch (&self->jump[path]);
        }
    }
}

static void
add_sample_boxes (const RsStackLanes *self, const Lane *lane, const RsStackViewport *viewport, GArray *boxes)
{
  Grid grid = make_grid (viewport);
  g_autofree guint32 *found = g_new (guint32, grid.length);
  g_autofree guint32 *last = g_new (guint32, viewport->n_rows);
  g_autofree gint64 *ends_ns = g_new (gint64, viewport->n_rows);

  for (guint32 i = 0; i < viewport->n_rows; i++)
    {
      last[i] = RS_NONE;
      ends_ns[i] = G_MININT64;
    }
  count_started (&grid, lane->samples.time_ns, lane->samples.rows.length, found);
  for (guint32 i = 0; i < grid.length; i++)
    found[i] = find_sample (lane, found[i], get_column (&grid, i));
  prefetch_columns (self, lane, found, grid.length);

  for (guint32 i = 0; i < grid.length; i++)
    {
      RsRange column = get_column (&grid, i);
      Run run = { found[i], found[i] };
      RsStackBox box;
      gboolean more =
          found[i] != RS_NONE
          && get_deepest_box (self, lane, found[i], viewport->first_row + viewport->n_rows - 1, &box);

      for (; more && box.row >= viewport->first_row; more = climb (self, &box))
        {
          guint32 row = box.row - viewport->first_row;

          if (ends_ns[row] > column.start_ns)
            continue;
          /* A long call is also in the next column, unless the viewport cuts it. */
          box.merged = i > 0 && i + 1 < grid.length && !reaches (self, lane, &box, &run, found[i + 1]);
          if (!box.merged)
            {
              box.range = measure_call (self, lane, &box, &run);
              box.merged = is_short (box.range, grid.step_ns);
            }
          ends_ns[row] = add_box (boxes, &last[row], box, column);
        }
    }
}

static gboolean
pick_sample (const RsStackLanes *self, const Lane *lane, guint32 row, RsRange column, RsStackBox *out_box)
{
  const RsSampleTable *samples = &lane->samples;
  guint32 n_started = rs_times_lower_bound (samples->time_ns, samples->rows.length, column.start_ns + 1);
  guint32 sample = find_sample (lane, n_started, column);

  if (sample == RS_NONE || !get_deepest_box (self, lane, sample, row, out_box) || out_box->row != row)
    return FALSE;
  out_box->range = measure_call (self, lane, out_box, &(Run){ sample, sample });
  return TRUE;
}

/* ---- Spans ---- */

static gboolean
get_span_box (const RsStackLanes *self, const Lane *lane, guint32 depth, guint32 span, RsStackBox *out_box)
{
  const RsSpanLevel *level = &lane->thread->levels[depth];
  RsStackIndex stack = level->spans.stack[span];

  if (!rs_call_paths_shows_call (self->paths, stack))
    return FALSE;
  *out_box = (RsStackBox){
    .range = { level->spans.start_ns[span], rs_span_level_get_end (level, span) },
    .path = self->paths->stack_path[stack],
    .row = MIN (depth, self->paths->depth[self->paths->stack_path[stack]]),
    .event = span,
    .level = depth,
  };
  return TRUE;
}

/* As find_sample (). */
static guint32
find_span (const RsSpanLevel *level, guint32 n_started, RsRange column)
{
  if (n_started > 0
      && (rs_span_level_get_end (level, n_started - 1) > column.start_ns
          || level->spans.start_ns[n_started - 1] == column.start_ns))
    return n_started - 1;
  return n_started < level->spans.rows.length && level->spans.start_ns[n_started] < column.end_ns ? n_started
                                                                                                  : RS_NONE;
}

/* One past the deepest level whose spans can be shown in @row. */
static guint32
get_level_limit (const RsStackLanes *self, const Lane *lane, guint32 row)
{
  return MIN ((guint64) row + self->max_lift + 1, lane->thread->n_levels);
}

static void
add_span_boxes (const RsStackLanes *self, const Lane *lane, const RsStackViewport *viewport, GArray *boxes)
{
  Grid grid = make_grid (viewport);
  g_autofree guint32 *found = g_new (guint32, grid.length);
  guint32 limit = get_level_limit (self, lane, viewport->first_row + viewport->n_rows - 1);

  for (guint32 depth = viewport->first_row; depth < limit; depth++)
    {
      const RsSpanLevel *level = &lane->thread->levels[depth];
      gint64 end_ns = G_MININT64;
      guint32 last = RS_NONE;

      count_started (&grid, level->spans.start_ns, level->spans.rows.length, found);
      for (guint32 i = 0; i < grid.length; i++)
        if (found[i] > 0)
          {
            __builtin_prefetch (&level->spans.duration[found[i] - 1]);
            __builtin_prefetch (&level->spans.stack[found[i] - 1]);
          }
      for (guint32 i = 0; i < grid.length; i++)
        {
          RsRange column = get_column (&grid, i);
          guint32 span = end_ns > column.start_ns ? RS_NONE : find_span (level, found[i], column);
          RsStackBox box;

          if (span == RS_NONE || !get_span_box (self, lane, depth, span, &box)
              || box.row - viewport->first_row >= viewport->n_rows)
            continue;
          box.merged = is_short (box.range, grid.step_ns);
          end_ns = add_box (boxes, &last, box, column);
        }
    }
}

static gboolean
pick_span (const RsStackLanes *self, const Lane *lane, guint32 row, RsRange column, RsStackBox *out_box)
{
  for (guint32 depth = get_level_limit (self, lane, row); depth-- > row;)
    {
      const RsSpanLevel *level = &lane->thread->levels[depth];
      guint32 n_started =
          rs_times_lower_bound (level->spans.start_ns, level->spans.rows.length, column.start_ns + 1);
      guint32 span = find_span (level, n_started, column);

      if (span != RS_NONE && get_span_box (self, lane, depth, span, out_box) && out_box->row == row)
        return TRUE;
    }
  return FALSE;
}

/* ---- Either ---- */

GArray *
rs_stack_lanes_get_boxes (const RsStackLanes *self, guint32 lane, const RsStackViewport *viewport)
{
  GArray *boxes = g_array_new (FALSE, FALSE, sizeof (RsStackBox));

  if (viewport->n_rows > 0 && viewport->range.end_ns > viewport->range.start_ns)
    (get_lane (self, lane)->lane.traced ? add_span_boxes : add_sample_boxes) (self, get_lane (self, lane),
                                                                              viewport, boxes);
  return boxes;
}

static gboolean
pick (const RsStackLanes *self, guint32 lane, guint32 row, RsRange column, RsStackBox *out_box)
{
  if (get_lane (self, lane)->lane.traced)
    return pick_span (self, get_lane (self, lane), row, column, out_box);
  return pick_sample (self, get_lane (self, lane), row, column, out_box);
}

gboolean
rs_stack_lanes_pick (const RsStackLanes *self, guint32 lane, guint32 row, gint64 time_ns, gint64 tolerance_ns,
                     RsStackBox *out_box)
{
  /* Outwards from the instant, in quarters of the tolerance. */
  static const int quarters[] = { 0, -1, 1, -2, 2, -3, 3, -4 };
  gint64 quarter_ns = tolerance_ns / 4;

  for (guint i = 0; i < G_N_ELEMENTS (quarters); i++)
    {
      gint64 start_ns = time_ns + quarters[i] * quarter_ns;

      if (pick (self, lane, row, (RsRange){ start_ns, start_ns + quarter_ns }, out_box))
        return TRUE;
    }
  return FALSE;
}

gboolean
rs_stack_lanes_step (const RsStackLanes *self, guint32 lane, guint32 row, RsRange from, int direction,
                     RsRange bounds, RsStackBox *out_box)
{
  gint64 edge_ns = direction > 0 ? MAX (from.end_ns, from.start_ns + 1) : from.start_ns;

  /* Steps grow with the distance, so what is near is never missed and what is far is soon reached. */
  for (gint64 distance_ns = 0;
       direction > 0 ? edge_ns + distance_ns < bounds.end_ns : edge_ns - distance_ns > bounds.start_ns;)
    {
      gint64 step_ns = distance_ns / STEPS_PER_DOUBLING + 1;
      gint64 start_ns = direction > 0 ? edge_ns + distance_ns : edge_ns - distance_ns - step_ns;

      if (pick (self, lane, row, (RsRange){ start_ns, start_ns + step_ns }, out_box)
          && (out_box->range.start_ns - from.start_ns) * direction > 0)
        return TRUE;
      distance_ns += step_ns;
    }
  return FALSE;
}

gboolean
rs_stack_lanes_get_span (const RsStackLanes *self, guint32 lane, guint32 level, guint32 span,
                         RsStackBox *out_box)
{
  const Lane *data = get_lane (self, lane);

  return data->lane.traced && level < data->thread->n_levels
         && span < data->thread->levels[level].spans.rows.length
         && get_span_box (self, data, level, span, out_box);
}
