#include "model/stacks/rs-duration-stats.h"

#include <string.h>

/* A float's bits rise as its logarithm does, and cost far less. */
static inline guint32
get_logarithm (gint64 duration_ns)
{
  float value = (float) duration_ns + 1;
  guint32 bits;

  memcpy (&bits, &value, sizeof bits);
  return bits;
}

typedef struct
{
  guint32 lowest;
  guint64 factor; /* Bins per unit of logarithm, times 2^32. */
} Scale;

static inline Scale
get_scale (const RsDurationStats *stats)
{
  guint32 lowest = get_logarithm (stats->min_ns);

  return (Scale){ lowest,
                  ((guint64) RS_HISTOGRAM_BINS << 32) / (get_logarithm (stats->max_ns) - lowest + 1) };
}

static inline guint
get_bin (Scale scale, gint64 duration_ns)
{
  return (get_logarithm (duration_ns) - scale.lowest) * scale.factor >> 32;
}

/* Moves the values below @limit to the front, without branches, and returns how many they are. */
static gsize
partition (gint64 *values, gsize length, gint64 limit)
{
  gsize n_below = 0;

  for (gsize i = 0; i < length; i++)
    {
      gint64 value = values[i];

      values[i] = values[n_below];
      values[n_below] = value;
      n_below += value < limit;
    }
  return n_below;
}

/* The value that sorting would put at @rank. */
static gint64
select_rank (gint64 *values, gsize length, gsize rank)
{
  guint64 random = length;

  for (;;)
    {
      gint64 pivot;
      gsize n_below, n_settled;

      random = random * G_GUINT64_CONSTANT (6364136223846793005) + 1;
      pivot = values[(random >> 16) % length];
      n_below = partition (values, length, pivot);
      if (rank < n_below)
        {
          length = n_below;
          continue;
        }
      n_settled = n_below + partition (values + n_below, length - n_below, pivot + 1);
      if (rank < n_settled)
        return pivot;
      values += n_settled;
      length -= n_settled;
      rank -= n_settled;
    }
}

/* The histogram tells which bin holds @rank, so only that bin's durations need selecting from. */
static gint64
find_percentile (const RsDurationStats *stats, gint64 *durations_ns, guint percent)
{
  gsize rank = (stats->count * percent + 99) / 100 - 1;
  Scale scale = get_scale (stats);
  gsize length = 0;
  guint bin = 0;

  while (rank >= stats->histogram[bin])
    rank -= stats->histogram[bin++];
  for (gsize i = 0; i < stats->count; i++)
    {
      gint64 duration_ns = durations_ns[i];

      durations_ns[i] = durations_ns[length];
      durations_ns[length] = duration_ns;
      length += get_bin (scale, duration_ns) == bin;
    }
  return select_rank (durations_ns, length, rank);
}

void
rs_duration_stats_compute (RsDurationStats *stats, gint64 *durations_ns, gsize length)
{
  gint64 min_ns = G_MAXINT64, max_ns = 0;
  __int128 total_ns = 0;
  Scale scale;

  *stats = (RsDurationStats){ .count = length };
  if (length == 0)
    return;
  for (gsize i = 0; i < length; i++)
    {
      total_ns += durations_ns[i];
      min_ns = MIN (min_ns, durations_ns[i]);
      max_ns = MAX (max_ns, durations_ns[i]);
    }
  stats->min_ns = min_ns;
  stats->max_ns = max_ns;
  stats->total_ns = (double) total_ns;
  stats->mean_ns = stats->total_ns / (double) length;
  scale = get_scale (stats);
  for (gsize i = 0; i < length; i++)
    stats->histogram[get_bin (scale, durations_ns[i])]++;
  stats->median_ns = find_percentile (stats, durations_ns, 50);
  stats->p95_ns = find_percentile (stats, durations_ns, 95);
}

guint
rs_duration_stats_get_bin (const RsDurationStats *stats, gint64 duration_ns)
{
  return get_bin (get_scale (stats), duration_ns);
}

gint64
rs_duration_stats_get_bin_start (const RsDurationStats *stats, guint bin)
{
  gint64 low_ns = stats->min_ns, high_ns = stats->max_ns + 1;

  while (low_ns < high_ns)
    {
      gint64 middle_ns = low_ns + (high_ns - low_ns) / 2;

      if (rs_duration_stats_get_bin (stats, middle_ns) < bin)
        low_ns = middle_ns + 1;
      else
        high_ns = middle_ns;
    }
  return low_ns;
}
