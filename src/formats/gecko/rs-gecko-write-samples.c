/* A Gecko profile's samples and counters.
 *
 * The raw form has no weights, so there a sample becomes as many rows as it is heavy, and the true samples go
 * in the thread's `ringside` member. */
#include <glib/gi18n-lib.h>

#include "formats/gecko/rs-gecko-writer.h"

/* Repeating adds about this many rows at most. Beyond that, a row stands for more than the interval. */
#define MAX_ADDED_ROWS 1000000
/* Weights that are no whole numbers are spread over at least this many rows. */
#define MIN_SCALED_ROWS 20000

static gboolean
has_recorded_times (const RsGeckoWriter *self)
{
  return self->profile->meta.flags & RS_PROFILE_RECORDED && self->shown_weight != RS_WEIGHT_SAMPLES;
}

static gboolean
is_weighed_by_time (const RsGeckoWriter *self, const RsThread *thread)
{
  return has_recorded_times (self) || thread->weight_unit == RS_UNIT_MILLISECONDS;
}

static gint64
get_shown_time (RsWeight weight, const RsSampleTable *samples, guint32 row)
{
  if (weight == RS_WEIGHT_CPU)
    return samples->cpu_ns[row];
  return weight == RS_WEIGHT_WAIT ? MAX (samples->wall_ns[row] - samples->cpu_ns[row], 0)
                                  : samples->wall_ns[row];
}

static gboolean
has_weights (const RsThread *thread)
{
  for (guint32 row = 0; row < thread->samples.rows.length; row++)
    if (thread->samples.weight[row] != 1)
      return TRUE;
  return FALSE;
}

static gboolean
needs_weights (const RsGeckoWriter *self, const RsThread *thread)
{
  return thread->samples.rows.length > 0 && (is_weighed_by_time (self, thread) || has_weights (thread));
}

void
rs_gecko_prepare_samples (RsGeckoWriter *self)
{
  const RsProfile *profile = self->profile;
  double total_ns = 0, total_weight = 0, n_rows = 0;
  gboolean is_whole = TRUE;

  self->interval_ns = MAX (profile->meta.interval_ns, 1);
  self->weight_per_row = 1;
  for (RsThreadIndex i = 0; i < profile->n_threads && !self->processed; i++)
    {
      const RsSampleTable *samples = &profile->threads[i]->samples;
      gboolean by_time = is_weighed_by_time (self, profile->threads[i]);

      n_rows += samples->rows.length;
      total_ns += rs_gecko_sum_traced_time (profile->threads[i]);
      for (guint32 row = 0; row < samples->rows.length; row++)
        if (by_time)
          total_ns += get_shown_time (self->shown_weight, samples, row);
        else if (samples->weight[row] > 0)
          {
            total_weight += samples->weight[row];
            is_whole &= samples->weight[row] == floor (samples->weight[row]);
          }
    }
  self->interval_ns = MAX (self->interval_ns, rs_gecko_round_duration (total_ns / (n_rows + MAX_ADDED_ROWS)));
  if (!is_whole)
    self->weight_per_row = MAX (total_weight / (n_rows + MIN_SCALED_ROWS), G_MINDOUBLE);
  else if (total_weight > n_rows + MAX_ADDED_ROWS)
    self->weight_per_row = total_weight / (n_rows + MAX_ADDED_ROWS);
}

/* Gives out rows so that their running total stays nearest to that of the weights. */
typedef struct
{
  const RsSampleTable *samples;
  RsWeight weight;
  gboolean by_time;
  double per_row;
  double owed;
} Repeater;

static Repeater
repeater_new (const RsGeckoWriter *self, const RsThread *thread)
{
  gboolean by_time = is_weighed_by_time (self, thread);

  return (Repeater){ &thread->samples, self->shown_weight, by_time,
                     by_time ? (double) self->interval_ns : self->weight_per_row, 0.5 };
}

/* Call it for each row in turn. */
static guint32
count_repeats (Repeater *self, guint32 row)
{
  double weight = self->by_time ? (double) get_shown_time (self->weight, self->samples, row)
                                : MAX (self->samples->weight[row], 0);
  double owed = self->owed + weight / self->per_row;
  guint32 count = MIN (owed, RS_MAX_ROWS);

  self->owed = owed - floor (owed);
  return count;
}

/* The Firefox Profiler knows a wait only by an idle category, so the innermost frame is given one. */
static guint32
number_shown_stack (RsGeckoWriter *self, const RsSampleTable *samples, guint32 row)
{
  const RsProfile *profile = self->profile;
  RsStackIndex stack = samples->stack[row];
  RsFrame frame;

  if (samples->state[row] == RS_STATE_RUNNING || stack == RS_NONE
      || profile->categories.color[self->stack_categories[stack]] == RS_COLOR_TRANSPARENT)
    return rs_gecko_number_stack (self, stack);
  frame = rs_profile_get_frame (profile, profile->stacks.frame[stack]);
  frame.category = self->wait_category;
  frame.subcategory = self->wait_subcategories[samples->state[row]];
  return rs_gecko_number_stack (self,
                                rs_builder_intern_stack (self->builder, profile->stacks.prefix[stack],
                                                         rs_builder_intern_frame (self->builder, &frame)));
}

/* A float holds about seven digits; more would only be noise. */
static void
write_delay (RsJsonWriter *out, float delay_ms)
{
  for (int decimals = 0, scale = 1; decimals <= 9 && fabsf (delay_ms) < 1e9f;
       decimals += 3, scale *= decimals <= 9 ? 1000 : 1)
    {
      gint64 scaled = llround ((double) delay_ms * scale);

      if ((float) ((double) scaled / scale) == delay_ms)
        {
          rs_json_write_scaled (out, scaled, decimals);
          return;
        }
    }
  rs_json_write_double (out, delay_ms);
}

static void
write_raw_sample (RsGeckoWriter *self, const RsThread *thread, guint32 row, guint32 n_repeats)
{
  const RsSampleTable *samples = &thread->samples;
  guint32 stack = number_shown_stack (self, samples, row);
  gint64 room_ns =
      (row + 1 < samples->rows.length ? samples->time_ns[row + 1] : RS_MAX_TIME) - samples->time_ns[row];
  RsJsonWriter *out = self->out;

  for (guint32 i = 0; i < n_repeats; i++)
    {
      rs_json_open (out, '[');
      rs_gecko_write_index (out, stack);
      rs_gecko_write_time (out, samples->time_ns[row]
                                    + (i > 0 ? MIN (samples->wall_ns[row], room_ns) / n_repeats * i : 0));
      if (thread->flags & RS_THREAD_HAS_EVENT_DELAY)
        write_delay (out, samples->event_delay_ms[row]);
      else
        rs_json_write_null (out);
      if (thread->flags & RS_THREAD_HAS_CPU)
        rs_json_write_int (out, n_repeats > 1 ? samples->cpu_ns[row] / n_repeats : samples->cpu_ns[row]);
      rs_json_close (out, ']');
    }
}

static void
write_raw_samples (RsGeckoWriter *self, const RsThread *thread)
{
  const char *columns[] = { "stack", "time", "eventDelay",
                            thread->flags & RS_THREAD_HAS_CPU ? "threadCPUDelta" : NULL, NULL };
  gboolean repeats = needs_weights (self, thread);
  Repeater repeater = repeater_new (self, thread);

  rs_gecko_open_rows (self->out, "samples", columns);
  for (guint32 row = 0; row < thread->samples.rows.length && !rs_json_writer_failed (self->out); row++)
    {
      rs_gecko_number_stack (self, thread->samples.stack[row]);
      write_raw_sample (self, thread, row, repeats ? count_repeats (&repeater, row) : 1);
    }
  rs_gecko_close_rows (self->out);
}

static void
write_time_deltas (RsJsonWriter *out, const gint64 *times_ns, guint32 length)
{
  RS_GECKO_WRITE_COLUMN (out, "timeDeltas", length,
                         rs_gecko_write_time (out, times_ns[row] - (row > 0 ? times_ns[row - 1] : 0)));
}

/* The columns that the processed form's table and Ringside's own share. */
static void
write_measurements (RsJsonWriter *out, const RsThread *thread)
{
  const RsSampleTable *samples = &thread->samples;

  write_time_deltas (out, samples->time_ns, samples->rows.length);
  if (thread->flags & RS_THREAD_HAS_CPU)
    RS_GECKO_WRITE_COLUMN (out, "threadCPUDelta", samples->rows.length,
                           rs_json_write_int (out, samples->cpu_ns[row]));
  if (thread->flags & RS_THREAD_HAS_EVENT_DELAY)
    RS_GECKO_WRITE_COLUMN (out, "eventDelay", samples->rows.length,
                           write_delay (out, samples->event_delay_ms[row]));
}

/* The unit that the weights will have when the file is read back. */
static RsUnit
find_file_unit (const RsGeckoWriter *self, const RsThread *thread)
{
  if (!is_weighed_by_time (self, thread))
    return thread->weight_unit;
  return self->processed ? RS_UNIT_MILLISECONDS : RS_UNIT_SAMPLES;
}

void
rs_gecko_write_samples (RsGeckoWriter *self, const RsThread *thread)
{
  const RsSampleTable *samples = &thread->samples;
  RsUnit unit = find_file_unit (self, thread);
  RsJsonWriter *out = self->out;
  guint32 n = samples->rows.length;

  if (!self->processed)
    {
      write_raw_samples (self, thread);
      return;
    }
  rs_json_open (rs_json_key (out, "samples"), '{');
  RS_GECKO_WRITE_COLUMN (out, "stack", n,
                         rs_gecko_write_index (out, number_shown_stack (self, samples, row)));
  write_measurements (out, thread);
  if (has_recorded_times (self))
    RS_GECKO_WRITE_COLUMN (out, "weight", n,
                           rs_gecko_write_time (out, get_shown_time (self->shown_weight, samples, row)));
  else if (has_weights (thread))
    RS_GECKO_WRITE_COLUMN (out, "weight", n, rs_json_write_double (out, samples->weight[row]));
  else
    rs_json_write_null (rs_json_key (out, "weight"));
  rs_json_write_string (rs_json_key (out, "weightType"), unit == RS_UNIT_MILLISECONDS ? "tracing-ms"
                                                         : unit == RS_UNIT_BYTES      ? "bytes"
                                                                                      : "samples");
  rs_gecko_close_columns (out, n);
}

/* What a reader could not work out from the rest. */
typedef struct
{
  gboolean wall, cpu, state, count;
} Needs;

static Needs
find_needs (const RsGeckoWriter *self, const RsThread *thread)
{
  const RsSampleTable *samples = &thread->samples;
  gboolean recorded = has_recorded_times (self);
  RsUnit unit = find_file_unit (self, thread);
  Needs needs = { .wall = !self->processed && is_weighed_by_time (self, thread) };

  /* Where rows are repeated by time, the file's weights say nothing of the samples taken. */
  needs.count = needs.wall || self->shown_weight == RS_WEIGHT_SAMPLES;
  for (guint32 row = 0; row < samples->rows.length; row++)
    {
      double weight = recorded ? (double) get_shown_time (self->shown_weight, samples, row) / RS_NS_PER_MS
                               : samples->weight[row];

      needs.wall |=
          samples->wall_ns[row] != rs_gecko_nominal_time (unit, weight, self->profile->meta.interval_ns);
      needs.cpu |= !(thread->flags & RS_THREAD_HAS_CPU) && samples->cpu_ns[row] != samples->wall_ns[row];
      needs.count |= samples->count[row] != rs_gecko_nominal_count (unit, weight);
      needs.state |= samples->state[row] != RS_STATE_RUNNING;
    }
  return needs;
}

static void
write_true_weights (RsGeckoWriter *self, const RsThread *thread)
{
  Repeater repeater = repeater_new (self, thread);

  RS_GECKO_WRITE_COLUMN (self->out, "weight", thread->samples.rows.length,
                         rs_json_write_double (self->out, repeater.by_time ? count_repeats (&repeater, row)
                                                                           : thread->samples.weight[row]));
}

void
rs_gecko_write_own_samples (RsGeckoWriter *self, const RsThread *thread)
{
  const RsSampleTable *samples = &thread->samples;
  gboolean repeats = !self->processed && needs_weights (self, thread);
  Needs needs = find_needs (self, thread);
  RsJsonWriter *out = self->out;
  guint32 n = samples->rows.length;

  rs_json_write_uint (rs_json_key (out, "weightUnit"), find_file_unit (self, thread));
  rs_json_open (rs_json_key (out, "samples"), '{');
  if (repeats)
    {
      write_measurements (out, thread);
      write_true_weights (self, thread);
    }
  if (repeats || needs.state)
    RS_GECKO_WRITE_COLUMN (
        out, "stack", n, rs_json_write_int (out, (gint32) rs_gecko_number_stack (self, samples->stack[row])));
  if (needs.wall)
    RS_GECKO_WRITE_COLUMN (out, "wallTime", n, rs_gecko_write_time (out, samples->wall_ns[row]));
  if (needs.cpu)
    RS_GECKO_WRITE_COLUMN (out, "cpuTime", n, rs_gecko_write_time (out, samples->cpu_ns[row]));
  if (needs.state)
    RS_GECKO_WRITE_COLUMN (out, "state", n, rs_json_write_uint (out, samples->state[row]));
  if (needs.count)
    RS_GECKO_WRITE_COLUMN (out, "sampleCount", n, rs_json_write_uint (out, samples->count[row]));
  rs_json_close (out, '}');
}

/* A counter's rows, after a row of zeros if @padded: the Firefox Profiler drops the first row's count. */
typedef struct
{
  const RsCounterSampleTable *samples;
  guint32 padded;
  gint64 padding_time_ns;
} Series;

static gint64
get_series_time (const Series *series, guint32 row)
{
  return row < series->padded ? series->padding_time_ns : series->samples->time_ns[row - series->padded];
}

static double
get_series_value (const Series *series, const double *column, guint32 row)
{
  return row < series->padded ? 0 : column[row - series->padded];
}

static void
write_series (RsGeckoWriter *self, const Series *series, gboolean has_operations)
{
  const char *columns[] = { "time", "count", has_operations ? "number" : NULL, NULL };
  const RsCounterSampleTable *samples = series->samples;
  guint32 n = samples->rows.length + series->padded;
  RsJsonWriter *out = self->out;

  if (self->processed)
    {
      rs_json_open (rs_json_key (out, "samples"), '{');
      RS_GECKO_WRITE_COLUMN (out, "time", n, rs_gecko_write_time (out, get_series_time (series, row)));
      RS_GECKO_WRITE_COLUMN (out, "count", n,
                             rs_json_write_double (out, get_series_value (series, samples->delta, row)));
      if (has_operations)
        RS_GECKO_WRITE_COLUMN (
            out, "number", n,
            rs_json_write_double (out, get_series_value (series, samples->operations, row)));
      rs_gecko_close_columns (out, n);
      return;
    }
  rs_gecko_open_rows (out, "samples", columns);
  for (guint32 row = 0; row < n; row++)
    {
      rs_json_open (out, '[');
      rs_gecko_write_time (out, get_series_time (series, row));
      rs_json_write_double (out, get_series_value (series, samples->delta, row));
      if (has_operations)
        rs_json_write_double (out, get_series_value (series, samples->operations, row));
      rs_json_close (out, ']');
    }
  rs_gecko_close_rows (out);
}

void
rs_gecko_write_counter (RsGeckoWriter *self, const RsCounter *counter, RsThreadIndex main_thread)
{
  const RsCounterSampleTable *samples = &counter->samples;
  Series series = { samples, samples->delta[0] != 0 || samples->operations[0] != 0,
                    MAX (samples->time_ns[0] - self->interval_ns, -RS_MAX_TIME) };
  RsJsonWriter *out = self->out;

  rs_json_open (out, '{');
  rs_gecko_write_text (self, "name", counter->name);
  rs_gecko_write_text (self, "category", counter->category);
  rs_gecko_write_text (self, "description", counter->description);
  if (self->processed)
    {
      rs_gecko_write_pid (self, self->profile->threads[main_thread]->process);
      rs_json_write_uint (rs_json_key (out, "mainThreadIndex"), main_thread);
    }
  write_series (self, &series, counter->flags & RS_COUNTER_HAS_OPERATIONS);

  rs_json_open (rs_json_key (out, "ringside"), '{');
  rs_json_write_int (rs_json_key (out, "process"), (gint32) counter->process);
  rs_json_write_string (rs_json_key (out, "graphType"),
                        counter->flags & RS_COUNTER_ACCUMULATED ? "line-accumulated" : "line-rate");
  rs_gecko_write_optional_text (self, "unit", counter->unit);
  rs_gecko_write_optional_text (self, "color", counter->color);
  rs_json_write_bool (rs_json_key (out, "padded"), series.padded);
  rs_json_close (out, '}');
  rs_json_close (out, '}');
}

static gboolean
has_inlined_calls (const RsProfile *profile)
{
  for (RsFrameIndex frame = 0; frame < profile->frames.rows.length; frame++)
    if (profile->frames.inline_depth[frame] > 0)
      return TRUE;
  return FALSE;
}

void
rs_gecko_list_raw_losses (const RsProfile *profile, GStrvBuilder *losses)
{
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    if (needs_weights (&(RsGeckoWriter){ .profile = (RsProfile *) profile, .shown_weight = RS_WEIGHT_WALL },
                       profile->threads[i]))
      {
        g_strv_builder_add (losses,
                            _ ("The raw Gecko form has no weights, so other tools see samples repeated at an "
                               "interval. Ringside still reads the exact figures."));
        break;
      }
  if (has_inlined_calls (profile))
    g_strv_builder_add (
        losses, _ ("In the raw Gecko form, other tools see inlined calls as ordinary ones, and no source "
                   "files of native functions."));
}

gboolean
rs_gecko_can_show_weight (const RsProfile *profile, RsWeight weight)
{
  return profile->meta.flags & RS_PROFILE_RECORDED
         && (weight == RS_WEIGHT_CPU || weight == RS_WEIGHT_WAIT || weight == RS_WEIGHT_WALL
             || weight == RS_WEIGHT_SAMPLES);
}
