/* A Gecko profile's samples, allocations and counters: the tables that are series in time. */
#include <glib/gi18n-lib.h>

#include "formats/gecko/rs-gecko-reader.h"

/* A longer stretch between two samples is a hole in the recording, not time that the second stands for. */
#define MAX_STRETCH 50
#define UNMEASURED (-1)

/* Each of these tables begins with the two ways to give its times. */
enum
{
  TIME,
  TIME_DELTA,
  N_TIME_COLUMNS
};

#define TIME_COLUMNS                                                                                         \
  { "time", RS_CELL_TIME }, { "timeDeltas", RS_CELL_TIME }

enum
{
  SAMPLE_STACK = N_TIME_COLUMNS,
  SAMPLE_WEIGHT,
  SAMPLE_WEIGHT_TYPE,
  SAMPLE_DURATION,
  SAMPLE_CPU_DELTA,
  SAMPLE_DELAY,
  SAMPLE_RESPONSIVENESS,
  SAMPLE_ARGUMENTS,
  SAMPLE_WALL,
  SAMPLE_CPU,
  SAMPLE_STATE,
  SAMPLE_COUNT,
};

static const RsCellColumn sample_columns[] = {
  TIME_COLUMNS,
  { "stack" },
  { "weight", RS_CELL_REAL },
  { "weightType", RS_CELL_TEXT },
  { "duration", RS_CELL_REAL },
  { "threadCPUDelta", RS_CELL_REAL },
  { "eventDelay", RS_CELL_REAL },
  { "responsiveness", RS_CELL_REAL },
  { "argumentValues" },
  { "wallTime", RS_CELL_TIME },
  { "cpuTime", RS_CELL_TIME },
  { "state" },
  { "sampleCount" },
  { NULL },
};

/* Moves @time_ns, which is on the scope's clock, on to @row, and returns it on the profile's. */
static inline gint64
advance_time (RsGeckoReader *self, const RsCellTable *table, guint32 row, gint64 *time_ns)
{
  gint64 delta_ns = rs_cell_get (table, TIME_DELTA, row, RS_NO_TIME);

  *time_ns = delta_ns != RS_NO_TIME ? *time_ns + delta_ns : rs_cell_get (table, TIME, row, RS_NO_TIME);
  if (G_UNLIKELY (*time_ns < -RS_MAX_TIME || *time_ns > RS_MAX_TIME))
    {
      rs_gecko_fail (self, table->place, _ ("Row %u of this table has no valid time"), row);
      *time_ns = 0;
    }
  return rs_gecko_shift (self, *time_ns);
}

void
rs_gecko_read_samples (RsGeckoReader *self)
{
  rs_gecko_read_table (self, &self->samples, sample_columns);
}

void
rs_gecko_read_own_samples (RsGeckoReader *self)
{
  rs_cell_table_read_columns (&self->own_samples, sample_columns, &self->source);
}

RsUnit
rs_gecko_find_sample_unit (RsGeckoReader *self)
{
  const char *type =
      rs_profile_get_string (self->profile, rs_cell_get (&self->samples, SAMPLE_WEIGHT_TYPE, 0, 0));

  if (g_str_equal (type, "tracing-ms") || rs_cell_table_has (&self->samples, SAMPLE_DURATION))
    return RS_UNIT_MILLISECONDS;
  if (g_str_equal (type, "bytes"))
    return RS_UNIT_BYTES;
  return self->counts_calls ? RS_UNIT_CALLS : RS_UNIT_SAMPLES;
}

static const guint8 *
find_idle_stacks (RsGeckoReader *self)
{
  const RsProfile *profile = self->profile;
  RsStackIndex stack = self->idle_stacks->len;
  guint8 *idle = (guint8 *) g_array_set_size (self->idle_stacks, profile->stacks.rows.length)->data;

  for (; stack < profile->stacks.rows.length; stack++)
    {
      RsCategoryIndex category = profile->frames.category[profile->stacks.frame[stack]];
      RsStackIndex prefix = profile->stacks.prefix[stack];

      idle[stack] = category != RS_NONE ? profile->categories.color[category] == RS_COLOR_TRANSPARENT
                                        : prefix != RS_NONE && idle[prefix];
    }
  return idle;
}

/* Settles wall_ns and cpu_ns, which hold the nominal time and what the file measured. A CPU delta covers the
 * time since the previous sample, so where sleeping threads are sampled too, the wall time must as well. */
static void
settle_times (RsGeckoReader *self, RsThread *thread)
{
  const RsSampleTable *samples = &thread->samples;
  const guint8 *idle = find_idle_stacks (self);
  gboolean by_stretch =
      self->samples_sleepers && thread->flags & RS_THREAD_HAS_CPU && thread->weight_unit == RS_UNIT_SAMPLES;

  for (guint32 row = 0; row < samples->rows.length; row++)
    {
      gint64 stretch_ns = row > 0 ? samples->time_ns[row] - samples->time_ns[row - 1] : 0;
      gint64 wall_ns = samples->wall_ns[row], cpu_ns = samples->cpu_ns[row];
      RsStackIndex stack = samples->stack[row];

      if (by_stretch && stretch_ns > 0 && stretch_ns / MAX_STRETCH <= wall_ns)
        wall_ns = MIN (stretch_ns, RS_MAX_TIME);
      if (cpu_ns == UNMEASURED)
        {
          cpu_ns = stack != RS_NONE && idle[stack] ? 0 : wall_ns;
          self->has_idle_samples |= cpu_ns != wall_ns;
        }
      else if (row == 0)
        cpu_ns = MIN (cpu_ns, wall_ns);
      samples->wall_ns[row] = MAX (wall_ns, cpu_ns);
      samples->cpu_ns[row] = cpu_ns;
    }
}

void
rs_gecko_convert_cycles (RsGeckoReader *self)
{
  const RsProfile *profile = self->profile;
  double highest_rate = 0;

  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      const RsSampleTable *samples = &profile->threads[i]->samples;

      for (guint32 row = 1; row < samples->rows.length; row++)
        {
          gint64 stretch_ns =
              MAX (samples->time_ns[row] - samples->time_ns[row - 1], profile->meta.interval_ns);

          highest_rate = MAX (highest_rate, (double) samples->cpu_ns[row] / stretch_ns);
        }
    }
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      const RsSampleTable *samples = &profile->threads[i]->samples;

      for (guint32 row = 0; row < samples->rows.length && highest_rate > 0; row++)
        if (samples->cpu_ns[row] != UNMEASURED)
          samples->cpu_ns[row] = rs_gecko_round_duration (samples->cpu_ns[row] / highest_rate);
      settle_times (self, profile->threads[i]);
    }
}

/* Without CPU deltas, only idle samples tell running from waiting. */
void
rs_gecko_mark_lacking_times (RsGeckoReader *self)
{
  for (RsThreadIndex i = 0; i < self->profile->n_threads; i++)
    {
      RsThread *thread = self->profile->threads[i];

      if (thread->weight_unit == RS_UNIT_BYTES || self->measures_size)
        thread->flags |= RS_THREAD_LACKS_CPU | RS_THREAD_LACKS_WALL;
      else if (!(thread->flags & RS_THREAD_HAS_CPU) && !self->has_idle_samples)
        thread->flags |= RS_THREAD_LACKS_CPU;
    }
}

static void
apply_own_times (RsGeckoReader *self, const RsSampleTable *samples)
{
  const RsCellTable *own = &self->own_samples;
  /* A recording's weights in this format are times, and say nothing of the samples taken. */
  gboolean is_recorded = self->profile->meta.flags & RS_PROFILE_RECORDED;

  for (guint32 row = 0; row < samples->rows.length; row++)
    {
      gint64 wall_ns = MAX (rs_cell_get (own, SAMPLE_WALL, row, samples->wall_ns[row]), 0);
      gint64 cpu_ns = rs_cell_get (own, SAMPLE_CPU, row, samples->cpu_ns[row]);
      gint64 state = rs_cell_get (own, SAMPLE_STATE, row, RS_STATE_RUNNING);
      gint64 count = rs_cell_get (own, SAMPLE_COUNT, row, is_recorded ? 1 : samples->count[row]);

      samples->count[row] = CLAMP (count, 0, G_MAXUINT32);
      samples->wall_ns[row] = wall_ns;
      samples->cpu_ns[row] = cpu_ns >= 0 ? cpu_ns : wall_ns;
      if (rs_gecko_check_index (self, own, "state", state, RS_N_STATES))
        samples->state[row] = state;
    }
}

static guint
choose_column (const RsCellTable *table, guint usual, guint older)
{
  return rs_cell_table_has (table, older) ? older : usual;
}

void
rs_gecko_add_samples (RsGeckoReader *self, RsThread *thread)
{
  /* Where Ringside had to repeat rows, its own table has the true ones. Elsewhere it only adds columns. */
  const RsCellTable *own = &self->own_samples;
  const RsCellTable *table = rs_cell_table_has (own, TIME_DELTA) ? own : &self->samples;
  const RsCellTable *stacks = rs_cell_table_has (own, SAMPLE_STACK) ? own : table;
  guint weights = choose_column (table, SAMPLE_WEIGHT, SAMPLE_DURATION);
  guint delays = choose_column (table, SAMPLE_DELAY, SAMPLE_RESPONSIVENESS);
  double cpu_unit_ns = self->cpu_unit_ns > 0 ? self->cpu_unit_ns : 1;
  gboolean has_weights = self->processed || table == own;
  gint64 time_ns = 0;

  if (!self->own)
    {
      thread->weight_unit = rs_gecko_find_sample_unit (self);
      thread->flags |= rs_cell_table_has (table, SAMPLE_CPU_DELTA) ? RS_THREAD_HAS_CPU : 0;
      thread->flags |= rs_cell_table_has (table, delays) ? RS_THREAD_HAS_EVENT_DELAY : 0;
    }
  rs_import_reserve (self->json, &thread->samples.rows, &rs_sample_layout, table->length);
  for (guint32 row = 0; row < table->length && !rs_json_failed (self->json); row++)
    {
      double cpu = rs_cell_get_real (table, SAMPLE_CPU_DELTA, row, UNMEASURED);
      RsSample sample = {
        .time_ns = advance_time (self, table, row, &time_ns),
        .stack = rs_gecko_get_stack (self, stacks, rs_cell_get (stacks, SAMPLE_STACK, row, -1), TRUE),
        .cpu_ns = cpu >= 0 ? rs_gecko_round_duration (cpu * cpu_unit_ns) : UNMEASURED,
        .weight = has_weights ? rs_cell_get_real (table, weights, row, 1) : 1,
        .event_delay_ms = rs_cell_get_real (table, delays, row, 0),
      };

      sample.wall_ns =
          rs_gecko_nominal_time (thread->weight_unit, sample.weight, self->profile->meta.interval_ns);
      sample.count = rs_gecko_nominal_count (thread->weight_unit, sample.weight);
      rs_thread_add_sample (thread, &sample);
    }
  if (self->own)
    apply_own_times (self, &thread->samples);
  else if (self->cpu_unit_ns > 0)
    settle_times (self, thread);
}

gboolean
rs_gecko_has_calls (const RsGeckoReader *self)
{
  return !self->own && rs_cell_table_has (&self->samples, SAMPLE_ARGUMENTS) && !rs_json_failed (self->json);
}

gint64
rs_gecko_get_arguments (const RsGeckoReader *self, guint32 row)
{
  return rs_cell_get (&self->samples, SAMPLE_ARGUMENTS, row, RS_CELL_NULL);
}

void
rs_gecko_read_allocations (RsGeckoReader *self, RsThread *thread, gboolean is_js)
{
  enum
  {
    STACK = N_TIME_COLUMNS,
    WEIGHT,
    DURATION,
    ADDRESS,
    CLASS_NAME
  };
  static const RsCellColumn columns[] = {
    TIME_COLUMNS,   { "stack" },         { "weight" },
    { "duration" }, { "memoryAddress" }, { "className", RS_CELL_TEXT },
    { NULL },
  };
  g_auto (RsCellTable) table = { 0 };
  gint64 time_ns = 0;

  rs_cell_table_read_columns (&table, columns, &self->source);
  rs_import_reserve (self->json, &thread->allocations.rows, &rs_allocation_layout, table.length);
  for (guint32 row = 0; row < table.length && !rs_json_failed (self->json); row++)
    {
      RsAllocation allocation = {
        .time_ns = advance_time (self, &table, row, &time_ns),
        .stack = rs_gecko_get_stack (self, &table, rs_cell_get (&table, STACK, row, -1), FALSE),
        .bytes = rs_cell_get (&table, choose_column (&table, WEIGHT, DURATION), row, 0),
        .address = rs_cell_get (&table, ADDRESS, row, 0),
        .class_name = rs_cell_get (&table, CLASS_NAME, row, RS_EMPTY_STRING),
        .is_js = is_js,
      };

      rs_thread_add_allocation (thread, &allocation);
    }
}

enum
{
  COUNTER_COUNT = N_TIME_COLUMNS,
  COUNTER_NUMBER
};

void
rs_gecko_read_counter_samples (RsGeckoReader *self, RsCellTable *table)
{
  static const RsCellColumn columns[] = {
    TIME_COLUMNS, { "count", RS_CELL_REAL }, { "number", RS_CELL_REAL }, { NULL }
  };

  rs_gecko_read_table (self, table, columns);
}

void
rs_gecko_add_counter_samples (RsGeckoReader *self, const RsCellTable *table, guint32 first, double scale,
                              RsCounter *counter)
{
  gint64 clock_ns = 0;

  if (rs_cell_table_has (table, COUNTER_NUMBER))
    counter->flags |= RS_COUNTER_HAS_OPERATIONS;
  rs_import_reserve (self->json, &counter->samples.rows, &rs_counter_sample_layout, table->length);
  for (guint32 row = 0; row < table->length && !rs_json_failed (self->json); row++)
    {
      gint64 time_ns = advance_time (self, table, row, &clock_ns);
      double delta = rs_cell_get_real (table, COUNTER_COUNT, row, 0) * scale;

      if (row >= first)
        rs_counter_add_sample (counter, time_ns, delta, rs_cell_get_real (table, COUNTER_NUMBER, row, 0));
    }
}
