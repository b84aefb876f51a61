/* A row's time is spread evenly from its start until its wall time is over or the next row begins. Running
 * totals at every BLOCK rows let a column skip all but the rows near its edges. */
#include "model/timeline/rs-activity-index.h"

#include <string.h>

#include "model/base/rs-parallel.h"

#define BLOCK 32
/* Fewer rows than this are read again for each picture, which is quicker than adding them up first. */
#define MIN_SUMMED_ROWS 16384
#define IGNORED 0xff
#define MAX_FLAT_SPANS (1 << 21)
#define MAX_FLAT_DEPTH 64
/* A sum of fewer rows and parts than this is quick enough without bins. */
#define MIN_BINNED_ROWS 100000
#define MIN_BINNED_PARTS 16
/* This many bins fit in a processor's cache while all parts add to them. */
#define SLICE_BINS 2048
#define BATCH 256
#define LEAST_BIN_SHARE (1.0 / 1024)

struct RsStackColors
{
  guint32 n_stacks;
  guint32 used;   /* A bit per colour. */
  guint8 color[]; /* Per stack and, last, for none; or IGNORED. */
};

struct RsActivityIndex
{
  RsSampleTable rows; /* The thread's own, or made from its spans. */
  gboolean owns_rows;
  RsStackColors *colors;
  guint32 states; /* A bit for each that occurs. */

  guint8 channels[RS_ACTIVITY_CHANNELS];
  guint n_channels;
  guint64 *totals; /* n_channels for each block: the sum of all rows before it. Or NULL. */

  RsActivityIndex **parts;
  guint n_parts;
  RsActivityColumn *bins;
  guint n_bins;
  RsRange binned;
};

/* ---- Spans as samples of their self time ---- */

typedef struct
{
  const RsThread *thread;
  guint32 n_levels;
  guint32 next[MAX_FLAT_DEPTH];
  RsSampleTable *rows;
} Flattening;

static void
add_piece (RsSampleTable *rows, gint64 start_ns, gint64 end_ns, RsStackIndex stack)
{
  guint32 row;

  if (end_ns <= start_ns)
    return;
  row = rs_table_append (&rows->rows, &rs_sample_layout);
  rows->time_ns[row] = start_ns;
  rows->wall_ns[row] = rows->cpu_ns[row] = end_ns - start_ns;
  rows->stack[row] = stack;
  rows->state[row] = RS_STATE_RUNNING;
}

/* Adds the spans of @depth that lie in @outer, and between them the time of @outer_stack. */
static void
flatten_level (Flattening *flat, guint32 depth, RsRange outer, RsStackIndex outer_stack)
{
  const RsSpanLevel *level = &flat->thread->levels[depth];
  gint64 time_ns = outer.start_ns;

  while (depth < flat->n_levels && flat->next[depth] < level->spans.rows.length
         && level->spans.start_ns[flat->next[depth]] < outer.end_ns)
    {
      guint32 span = flat->next[depth]++;
      RsRange range = { MAX (level->spans.start_ns[span], time_ns),
                        CLAMP (rs_span_level_get_end (level, span), time_ns, outer.end_ns) };

      if (depth > 0)
        add_piece (flat->rows, time_ns, range.start_ns, outer_stack);
      flatten_level (flat, depth + 1, range, level->spans.stack[span]);
      time_ns = range.end_ns;
    }
  if (depth > 0)
    add_piece (flat->rows, time_ns, outer.end_ns, outer_stack);
}

static void
flatten_spans (const RsThread *thread, RsSampleTable *rows)
{
  Flattening flat = { thread, 1, .rows = rows };
  guint64 n_spans = thread->levels[0].spans.rows.length;

  while (flat.n_levels < MIN (thread->n_levels, MAX_FLAT_DEPTH)
         && (n_spans += thread->levels[flat.n_levels].spans.rows.length) <= MAX_FLAT_SPANS)
    flat.n_levels++;
  flatten_level (&flat, 0, RS_RANGE_ALL, RS_NONE);
}

/* ---- Indexing ---- */

static inline gint64
get_wait (const RsSampleTable *rows, guint32 row)
{
  return MAX (rows->wall_ns[row] - rows->cpu_ns[row], 0);
}

RsStackColors *
rs_stack_colors_new (const RsProfile *profile, const guint8 *stacks)
{
  const RsCategoryIndex *categories = rs_profile_get_stack_categories (profile);
  guint32 n_stacks = profile->stacks.rows.length, used = 0;
  RsStackColors *self = g_atomic_rc_box_alloc (sizeof *self + n_stacks + 1);

  for (RsStackIndex stack = 0; stack <= n_stacks; stack++)
    {
      RsColor color = stack < n_stacks ? profile->categories.color[categories[stack]] : RS_COLOR_GREY;
      gboolean counts = stacks == NULL || (stack < n_stacks && stacks[stack]);

      self->color[stack] = counts ? color : IGNORED;
      used |= (guint32) counts << color;
    }
  self->n_stacks = n_stacks;
  self->used = used;
  return self;
}

void
rs_stack_colors_unref (RsStackColors *self)
{
  g_atomic_rc_box_release (self);
}

static inline guint8
get_color (const RsActivityIndex *self, guint32 row)
{
  return self->colors->color[MIN (self->rows.stack[row], self->colors->n_stacks)];
}

/* Sums wrap where a file's times are absurd, and their differences are still right. */
static void
sum_blocks (RsActivityIndex *self)
{
  const RsSampleTable *rows = &self->rows;
  guint64 sums[RS_ACTIVITY_CHANNELS] = { 0 };
  guint32 used = self->colors->used | self->states << RS_ACTIVITY_WAITS;
  guint64 *totals;

  for (guint channel = 0; channel < RS_ACTIVITY_CHANNELS; channel++)
    if (used & 1u << channel)
      self->channels[self->n_channels++] = channel;
  totals = self->totals = g_new (guint64, (rows->rows.length / BLOCK + 1) * self->n_channels);

  for (guint32 first = 0; first < rows->rows.length; first += BLOCK)
    {
      guint32 end = MIN (first + BLOCK, rows->rows.length);

      for (guint i = 0; i < self->n_channels; i++)
        *totals++ = sums[self->channels[i]];
      for (guint32 row = first; row < end; row++)
        {
          /* A search's matches come at random, so a mask is quicker than a branch. */
          guint8 color = get_color (self, row);
          guint64 counts = -(guint64) (color != IGNORED);

          sums[color & counts] += rows->cpu_ns[row] & counts;
          sums[RS_ACTIVITY_WAITS + rows->state[row]] += get_wait (rows, row) & counts;
        }
    }
}

static RsActivityIndex *
new_index (const RsSampleTable *rows, guint32 states, RsStackColors *colors)
{
  RsActivityIndex *self = g_new0 (RsActivityIndex, 1);

  self->rows = *rows;
  self->states = states;
  self->colors = g_atomic_rc_box_acquire (colors);
  if (rows->rows.length >= MIN_SUMMED_ROWS && colors->used != 0)
    sum_blocks (self);
  return self;
}

RsActivityIndex *
rs_activity_index_new (const RsProfile *profile, RsThreadIndex index, RsStackColors *colors)
{
  const RsThread *thread = profile->threads[index];
  gboolean from_spans = thread->samples.rows.length == 0 && thread->n_levels > 0;
  RsSampleTable rows = from_spans ? (RsSampleTable){ 0 } : thread->samples;
  RsActivityIndex *self;
  guint32 states = 0;

  if (from_spans)
    flatten_spans (thread, &rows);
  for (guint32 row = 0; row < rows.rows.length; row++)
    states |= 1u << rows.state[row];
  self = new_index (&rows, states, colors);
  self->owns_rows = from_spans;
  return self;
}

RsActivityIndex *
rs_activity_index_recolor (const RsActivityIndex *self, RsStackColors *colors)
{
  return new_index (&self->rows, self->states, colors);
}

void
rs_activity_index_free (RsActivityIndex *self)
{
  if (self->owns_rows)
    rs_table_clear (&self->rows.rows, &rs_sample_layout);
  g_clear_pointer (&self->colors, rs_stack_colors_unref);
  g_free (self->totals);
  g_free (self->parts);
  g_free (self->bins);
  g_free (self);
}

gboolean
rs_activity_index_has_waits (const RsActivityIndex *self)
{
  return (self->states & ~(1u << RS_STATE_RUNNING)) != 0;
}

/* ---- Measuring ---- */

typedef struct
{
  RsRange range;
  RsActivityColumn *columns;
  guint n_columns;
  double columns_per_ns;
} Grid;

static inline double
get_place (const Grid *grid, gint64 time_ns)
{
  return (double) (time_ns - grid->range.start_ns) * grid->columns_per_ns;
}

static inline gint64
get_row_end (const RsSampleTable *rows, guint32 row)
{
  gint64 end_ns = rows->time_ns[row] + rows->wall_ns[row];

  return row + 1 < rows->rows.length ? MIN (end_ns, rows->time_ns[row + 1]) : end_ns;
}

static inline void
add_row (const RsActivityIndex *self, guint32 row, guint cpu_channel, const Grid *grid)
{
  double start = get_place (grid, self->rows.time_ns[row]);
  double end = get_place (grid, get_row_end (&self->rows, row));
  float cpu_ns = self->rows.cpu_ns[row], wait_ns = get_wait (&self->rows, row);
  guint wait_channel = RS_ACTIVITY_WAITS + self->rows.state[row];
  guint first = CLAMP (start, 0, grid->n_columns - 1);
  double per_column;

  if (start >= 0 && end <= first + 1)
    {
      grid->columns[first].ns[cpu_channel] += cpu_ns;
      grid->columns[first].ns[wait_channel] += wait_ns;
      return;
    }
  per_column = 1 / (end - start);
  for (guint column = first; column < grid->n_columns && column < end; column++)
    {
      float share = (MIN (end, column + 1) - MAX (start, column)) * per_column;

      grid->columns[column].ns[cpu_channel] += cpu_ns * share;
      grid->columns[column].ns[wait_channel] += wait_ns * share;
    }
}

/* Adds the whole blocks from @row on that lie in its column, and returns the row after them. */
static guint32
add_blocks (const RsActivityIndex *self, guint32 row, const Grid *grid)
{
  double place = get_place (grid, self->rows.time_ns[row]);
  guint32 first = row / BLOCK, last = first, n_blocks = (self->rows.rows.length + BLOCK - 1) / BLOCK;
  guint column = CLAMP (place, 0, grid->n_columns - 1);
  gboolean growing = TRUE;

  if (place < 0)
    return row;
  for (guint32 step = 1; step > 0; step = growing ? step * 2 : step / 2)
    if (last + step < n_blocks && get_place (grid, self->rows.time_ns[(last + step) * BLOCK]) < column + 1)
      last += step;
    else
      growing = FALSE;

  for (guint i = 0; last > first && i < self->n_channels; i++)
    grid->columns[column].ns[self->channels[i]] +=
        self->totals[last * self->n_channels + i] - self->totals[first * self->n_channels + i];
  return last * BLOCK;
}

static void
add_rows (const RsActivityIndex *self, const Grid *grid)
{
  const RsSampleTable *rows = &self->rows;
  guint32 row = rs_times_lower_bound (rows->time_ns, rows->rows.length, grid->range.start_ns);

  if (self->colors->used == 0)
    return;
  for (row -= row > 0; row < rows->rows.length && rows->time_ns[row] < grid->range.end_ns; row++)
    {
      guint8 color;

      if (row % BLOCK == 0 && self->totals != NULL)
        row = add_blocks (self, row, grid);
      if ((color = get_color (self, row)) != IGNORED)
        add_row (self, row, color, grid);
    }
}

/* A bin is no wider than a column, so it is split between two at most. */
static void
add_bins (const RsActivityIndex *self, const Grid *grid)
{
  double origin = get_place (grid, self->binned.start_ns);
  double width = (get_place (grid, self->binned.end_ns) - origin) / self->n_bins;

  for (guint bin = CLAMP (-origin / width, 0, self->n_bins); bin < self->n_bins; bin++)
    {
      double start = origin + bin * width, end = start + width;

      if (start >= grid->n_columns)
        break;
      for (guint column = MAX (start, 0); column < grid->n_columns && column < end; column++)
        {
          float share = (MIN (end, column + 1) - MAX (start, column)) / width;

          for (guint channel = 0; channel < RS_ACTIVITY_CHANNELS; channel++)
            grid->columns[column].ns[channel] += self->bins[bin].ns[channel] * share;
        }
    }
}

void
rs_activity_index_measure (const RsActivityIndex *self, RsRange range, RsActivityColumn *columns,
                           guint n_columns)
{
  Grid grid = { range, columns, n_columns, n_columns / (double) (range.end_ns - range.start_ns) };

  memset (columns, 0, n_columns * sizeof *columns);
  if (self->parts == NULL)
    add_rows (self, &grid);
  else if (self->n_bins > 0
           && (double) (self->binned.end_ns - self->binned.start_ns) * grid.columns_per_ns <= self->n_bins)
    add_bins (self, &grid);
  else
    for (guint i = 0; i < self->n_parts; i++)
      add_rows (self->parts[i], &grid);
}

/* ---- Binning. A row adds the same to each bin that it covers, so only the changes from bin to bin are
 * noted. They are whole nanoseconds, which cancel exactly. ---- */

typedef guint64 Steps[RS_ACTIVITY_CHANNELS];

/* From @start to @end, in bins, @channel has @per_bin more. */
static inline void
add_steps (Steps *steps, guint channel, double start, double end, double per_bin)
{
  int first = start, last = end;
  gint64 whole = MIN (per_bin, RS_MAX_TIME);
  gint64 head = whole * (first + 1 - start), tail = whole * (end - last);

  steps[first][channel] += head;
  steps[first + 1][channel] += whole - head;
  steps[last][channel] += tail - whole;
  steps[last + 1][channel] -= tail;
}

static void
bin_rows (const RsActivityIndex *self, const Grid *grid, Steps *steps)
{
  const RsSampleTable *rows = &self->rows;
  guint32 row = rs_times_lower_bound (rows->time_ns, rows->rows.length, grid->range.start_ns);
  guint32 end_row = rs_times_lower_bound (rows->time_ns, rows->rows.length, grid->range.end_ns);

  for (row -= row > 0; row < end_row;)
    {
      guint32 counted[BATCH], n_counted = 0;

      /* A search's matches come at random, so they are picked out without a branch. */
      for (guint32 end = MIN (row + BATCH, end_row); row < end; row++)
        {
          counted[n_counted] = row;
          n_counted += get_color (self, row) != IGNORED;
        }
      for (guint32 *next = counted; next < counted + n_counted; next++)
        {
          double start = get_place (grid, rows->time_ns[*next]);
          double end = MAX (get_place (grid, get_row_end (rows, *next)), start + LEAST_BIN_SHARE);
          double share = 1 / (end - start);

          start = CLAMP (start, 0, grid->n_columns);
          end = CLAMP (end, 0, grid->n_columns);
          add_steps (steps, get_color (self, *next), start, end, rows->cpu_ns[*next] * share);
          add_steps (steps, RS_ACTIVITY_WAITS + rows->state[*next], start, end,
                     get_wait (rows, *next) * share);
        }
    }
}

static void
fill_slice (guint slice, gpointer data)
{
  const RsActivityIndex *self = data;
  gint64 bin_ns = (self->binned.end_ns - self->binned.start_ns) / self->n_bins;
  guint first = slice * SLICE_BINS, length = MIN (self->n_bins - first, SLICE_BINS);
  gint64 start_ns = self->binned.start_ns + first * bin_ns;
  Grid grid = { { start_ns, start_ns + length * bin_ns }, self->bins + first, length, 1.0 / bin_ns };
  g_autofree Steps *steps = g_new0 (Steps, length + 2);
  Steps sums = { 0 };

  for (guint i = 0; i < self->n_parts; i++)
    bin_rows (self->parts[i], &grid, steps);
  for (guint bin = 0; bin < length; bin++)
    for (guint channel = 0; channel < RS_ACTIVITY_CHANNELS; channel++)
      {
        sums[channel] += steps[bin][channel];
        grid.columns[bin].ns[channel] = MAX ((gint64) sums[channel], 0);
      }
}

RsActivityIndex *
rs_activity_index_new_sum (const RsProfile *profile, RsActivityIndex *const *parts, guint n_parts,
                           guint n_bins)
{
  RsActivityIndex *self = g_new0 (RsActivityIndex, 1);
  guint64 n_rows = 0;

  self->parts = g_new (RsActivityIndex *, n_parts + 1);
  for (; self->n_parts < n_parts; self->n_parts++)
    {
      RsActivityIndex *part = self->parts[self->n_parts] = parts[self->n_parts];

      self->states |= part->states;
      n_rows += part->rows.rows.length;
    }

  if (n_rows >= MIN_BINNED_ROWS && n_parts >= MIN_BINNED_PARTS)
    {
      RsRange range = rs_profile_get_range (profile);
      gint64 bin_ns = (range.end_ns - range.start_ns - 1) / n_bins + 1;

      self->binned = (RsRange){ range.start_ns, range.start_ns + bin_ns * n_bins };
      self->bins = g_new (RsActivityColumn, n_bins);
      self->n_bins = n_bins;
      rs_parallel_for ((n_bins - 1) / SLICE_BINS + 1, fill_slice, self);
    }
  return self;
}

RsStackIndex
rs_activity_index_find_stack (const RsActivityIndex *self, gint64 time_ns, gint64 tolerance_ns)
{
  const RsSampleTable *rows = &self->rows;
  guint32 next = rs_times_lower_bound (rows->time_ns, rows->rows.length, time_ns + 1);
  gint64 behind_ns = next > 0 ? time_ns - get_row_end (rows, next - 1) : G_MAXINT64;
  gint64 ahead_ns = next < rows->rows.length ? rows->time_ns[next] - time_ns : G_MAXINT64;

  if (MIN (behind_ns, ahead_ns) > tolerance_ns)
    return RS_NONE;
  return rows->stack[behind_ns < ahead_ns ? next - 1 : next];
}
