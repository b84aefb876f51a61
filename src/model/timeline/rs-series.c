#include "model/timeline/rs-series.h"

#include <math.h>

#define BLOCK 64
#define NO_EXTENT ((RsExtent){ INFINITY, -INFINITY })

static inline void
extend (RsExtent *extent, RsExtent more)
{
  extent->low = MIN (extent->low, more.low);
  extent->high = MAX (extent->high, more.high);
}

RsSeries *
rs_series_new (gint64 *time_ns, double *value, guint32 length)
{
  RsSeries *self = g_new (RsSeries, 1);

  *self = (RsSeries){ length, time_ns, value, NO_EXTENT, g_new (RsExtent, length / BLOCK + 1) };
  for (guint32 row = 0; row < length; row++)
    {
      if (!isfinite (value[row]))
        value[row] = 0;
      if (row % BLOCK == 0)
        self->blocks[row / BLOCK] = NO_EXTENT;
      extend (&self->blocks[row / BLOCK], (RsExtent){ value[row], value[row] });
      extend (&self->extent, (RsExtent){ value[row], value[row] });
    }
  return self;
}

RsSeries *
rs_series_new_for_counter (const RsCounter *counter, gint64 end_ns)
{
  const RsCounterSampleTable *samples = &counter->samples;
  guint32 length = samples->rows.length;
  gint64 *time_ns = g_new (gint64, length + 1);
  double *value = g_new (double, length + 1);
  double current = 0;

  for (guint32 row = 0; row < length; row++)
    {
      if (counter->flags & RS_COUNTER_ACCUMULATED)
        current += samples->delta[row];
      else if (row + 1 < length && samples->time_ns[row + 1] > samples->time_ns[row])
        current = samples->delta[row + 1] * RS_NS_PER_S / (samples->time_ns[row + 1] - samples->time_ns[row]);
      time_ns[row] = samples->time_ns[row];
      value[row] = current;
    }
  if ((counter->flags & RS_COUNTER_ACCUMULATED) && length > 0 && end_ns > time_ns[length - 1])
    {
      time_ns[length] = end_ns;
      value[length++] = current;
    }
  return rs_series_new (time_ns, value, length);
}

void
rs_series_free (RsSeries *self)
{
  g_free (self->time_ns);
  g_free (self->value);
  g_free (self->blocks);
  g_free (self);
}

guint32
rs_series_find (const RsSeries *self, gint64 time_ns)
{
  guint32 next = rs_times_lower_bound (self->time_ns, self->length, time_ns + 1);

  return next > 0 ? next - 1 : RS_NONE;
}

void
rs_series_measure (const RsSeries *self, RsRange range, RsExtent *columns, guint n_columns)
{
  double ns_per_column = (double) (range.end_ns - range.start_ns) / n_columns;
  guint32 row = rs_times_lower_bound (self->time_ns, self->length, range.start_ns);

  for (guint column = 0; column < n_columns; column++)
    {
      gint64 end_ns = range.start_ns + (gint64) ceil ((column + 1) * ns_per_column);
      RsExtent extent = NO_EXTENT;

      if (row > 0 && row < self->length)
        extent = (RsExtent){ self->value[row - 1], self->value[row - 1] };
      while (row < self->length && self->time_ns[row] < end_ns)
        if (row % BLOCK == 0 && row + BLOCK <= self->length && self->time_ns[row + BLOCK - 1] < end_ns)
          {
            extend (&extent, self->blocks[row / BLOCK]);
            row += BLOCK;
          }
        else
          {
            extend (&extent, (RsExtent){ self->value[row], self->value[row] });
            row++;
          }
      columns[column] = extent;
    }
}
