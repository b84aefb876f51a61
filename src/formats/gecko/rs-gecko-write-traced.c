/* The Firefox Profiler builds its call tree from samples alone. So a thread's spans are also written as
 * samples: one for each stretch in which the innermost span stays the same, weighing its length. So are
 * the sums of a thread that has nothing else. */
#include "formats/gecko/rs-gecko-writer.h"
#include "model/stacks/rs-stack-weights.h"

typedef struct
{
  guint32 next;  /* The level's first span that has not been entered. */
  gint64 end_ns; /* Of the one that is open. */
} Level;

typedef struct
{
  const RsThread *thread;
  Level *levels;
  guint32 depth;

  /* The stretch. Between outermost spans it has no stack. */
  gint64 start_ns, end_ns;
  RsStackIndex stack;
} Walk;

static Walk
walk_begin (const RsThread *thread)
{
  const RsSpanTable *outermost = &thread->levels[0].spans;

  return (Walk){ thread, g_new0 (Level, thread->n_levels),
                 .end_ns = outermost->rows.length > 0 ? outermost->start_ns[0] : 0 };
}

static void
walk_clear (Walk *walk)
{
  g_free (walk->levels);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Walk, walk_clear)

static inline gboolean
walk_next (Walk *walk)
{
  const RsSpanLevel *levels = walk->thread->levels;

  for (walk->start_ns = walk->end_ns;;)
    {
      guint32 depth = walk->depth;
      const Level *open = depth > 0 ? &walk->levels[depth - 1] : NULL;
      gint64 limit_ns = open != NULL ? open->end_ns : G_MAXINT64;
      guint32 next = depth < walk->thread->n_levels ? walk->levels[depth].next : 0;
      gboolean has_callee = depth < walk->thread->n_levels && next < levels[depth].spans.rows.length
                            && levels[depth].spans.start_ns[next] < limit_ns;
      gint64 change_ns = has_callee ? levels[depth].spans.start_ns[next] : limit_ns;

      if (!has_callee && open == NULL)
        return FALSE;
      if (change_ns > walk->start_ns)
        {
          walk->end_ns = MIN (change_ns, RS_MAX_TIME);
          walk->stack = open != NULL ? levels[depth - 1].spans.stack[open->next - 1] : RS_NONE;
          return walk->end_ns > walk->start_ns;
        }
      if (has_callee)
        walk->levels[walk->depth++] =
            (Level){ next + 1, MIN (rs_span_level_get_end (&levels[depth], next), limit_ns) };
      else
        walk->depth--;
    }
}

static gint64
get_weight (const Walk *walk)
{
  return walk->stack != RS_NONE ? walk->end_ns - walk->start_ns : 0;
}

double
rs_gecko_sum_traced_time (const RsThread *thread)
{
  double total_ns = 0;

  for (guint32 i = 0; thread->n_levels > 0 && i < thread->levels[0].spans.rows.length; i++)
    total_ns += rs_span_level_get_end (&thread->levels[0], i) - thread->levels[0].spans.start_ns[i];
  return total_ns;
}

/* The raw form has no weights, so the spans are sampled at the interval. */
static void
write_rows (RsGeckoWriter *self, const RsThread *thread)
{
  static const char *const columns[] = { "stack", "time", "eventDelay", NULL };
  g_auto (Walk) walk = walk_begin (thread);
  RsJsonWriter *out = self->out;
  gint64 until_row_ns = self->interval_ns / 2;

  rs_gecko_open_rows (out, "samples", columns);
  for (; walk_next (&walk); until_row_ns -= get_weight (&walk))
    for (; until_row_ns < get_weight (&walk) && !rs_json_writer_failed (out);
         until_row_ns += self->interval_ns)
      {
        rs_json_open (out, '[');
        rs_json_write_uint (out, rs_gecko_number_stack (self, walk.stack));
        rs_gecko_write_time (out, walk.start_ns + until_row_ns);
        rs_json_write_null (out);
        rs_json_close (out, ']');
      }
  rs_gecko_close_rows (out);
}

typedef enum
{
  COLUMN_STACK,
  COLUMN_TIME,
  COLUMN_WEIGHT,
} Column;

/* Returns the number of rows. */
static guint32
write_column (RsGeckoWriter *self, const RsThread *thread, const char *key, Column column)
{
  g_auto (Walk) walk = walk_begin (thread);
  RsJsonWriter *out = self->out;
  gint64 previous_ns = 0;
  guint32 n_rows = 0;

  rs_json_open (rs_json_key (out, key), '[');
  for (; walk_next (&walk) && !rs_json_writer_failed (out); previous_ns = walk.start_ns, n_rows++)
    if (column == COLUMN_STACK)
      rs_gecko_write_index (out, rs_gecko_number_stack (self, walk.stack));
    else
      rs_gecko_write_time (out, column == COLUMN_TIME ? walk.start_ns - previous_ns : get_weight (&walk));
  rs_json_close (out, ']');
  return n_rows;
}

void
rs_gecko_write_traced_samples (RsGeckoWriter *self, const RsThread *thread)
{
  guint32 n_rows;

  if (!self->processed)
    {
      write_rows (self, thread);
      return;
    }
  rs_json_open (rs_json_key (self->out, "samples"), '{');
  n_rows = write_column (self, thread, "stack", COLUMN_STACK);
  write_column (self, thread, "timeDeltas", COLUMN_TIME);
  write_column (self, thread, "weight", COLUMN_WEIGHT);
  rs_json_write_string (rs_json_key (self->out, "weightType"), "tracing-ms");
  rs_gecko_close_columns (self->out, n_rows);
}

static void
sample_thread (RsGeckoWriter *self, RsThreadIndex index, RsWeight weight)
{
  g_autoptr (RsStackWeights) sums =
      rs_stack_weights_new (self->original, &(RsScope){ &index, 1, RS_RANGE_ALL, weight });
  RsThread *thread = self->profile->threads[index];
  gboolean is_time = sums->unit == RS_UNIT_NANOSECONDS;

  thread->weight_unit = is_time                       ? RS_UNIT_MILLISECONDS
                        : sums->unit == RS_UNIT_BYTES ? RS_UNIT_BYTES
                                                      : RS_UNIT_SAMPLES;
  for (guint32 i = 0; i < sums->n_stacks; i++)
    rs_thread_add_sample (thread,
                          &(RsSample){ .stack = sums->stacks[i],
                                       .weight = sums->weight[sums->stacks[i]] / (is_time ? RS_NS_PER_MS : 1),
                                       .count = 1 });
  rs_import_lay_out_by_weight (thread, RS_NS_PER_MS);
  if (sums->n_stacks > 0)
    self->range =
        (RsRange){ MIN (self->range.start_ns, 0),
                   MAX (self->range.end_ns, thread->samples.time_ns[sums->n_stacks - 1]
                                                + thread->samples.wall_ns[sums->n_stacks - 1] + 1) };
}

void
rs_gecko_sample_amounts (RsGeckoWriter *self)
{
  const RsProfile *profile = self->original;
  RsWeight weight = rs_profile_find_flagged_weight (profile, RS_NAMED_WEIGHT_DEFAULT);

  for (RsThreadIndex i = 0; i < profile->n_threads && weight != RS_NONE; i++)
    if (profile->threads[i]->amounts.rows.length > 0 && profile->threads[i]->samples.rows.length == 0
        && profile->threads[i]->n_levels == 0)
      sample_thread (self, i, weight);
}
