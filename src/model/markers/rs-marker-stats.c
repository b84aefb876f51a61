#include "model/markers/rs-marker-stats.h"

#include <string.h>

/* What the passes over the markers touch, apart from the results so that it stays in the cache. */
typedef struct
{
  RsStringIndex name;
  guint32 count;
  guint32 n_intervals;
  gsize next; /* In the array of all durations. */
  gint64 longest_ns;
  RsMarkerRef longest;
} Tally;

typedef struct
{
  const RsMarkerSet *set;
  RsSchemaIndex network;
  guint32 *tally_of_name; /* Counting from 1. */
  GArray *tallies;
} Grouping;

static void
count_markers (Grouping *grouping, RsThreadIndex thread)
{
  const RsProfile *profile = grouping->set->profile;
  const RsMarkerTable *markers = &profile->threads[thread]->markers;
  RsMarkerIter iter = rs_marker_set_iterate (grouping->set, thread);
  guint32 row;

  while (rs_marker_iter_next (&iter, &row))
    {
      RsStringIndex name = rs_markers_get_group (profile, markers, row, grouping->network);
      Tally *tally;

      if (G_UNLIKELY (grouping->tally_of_name[name] == 0))
        {
          Tally first = { .name = name, .longest_ns = -1, .longest = { thread, row } };

          grouping->tally_of_name[name] = g_array_append_val (grouping->tallies, first)->len;
        }
      tally = &g_array_index (grouping->tallies, Tally, grouping->tally_of_name[name] - 1);
      tally->count++;
      tally->n_intervals += markers->phase[row] == RS_MARKER_INTERVAL;
    }
}

static void
gather_durations (const Grouping *grouping, RsThreadIndex thread, gint64 *durations_ns)
{
  const RsProfile *profile = grouping->set->profile;
  const RsMarkerTable *markers = &profile->threads[thread]->markers;
  RsMarkerIter iter = rs_marker_set_iterate (grouping->set, thread);
  guint32 row;

  while (rs_marker_iter_next (&iter, &row))
    if (markers->phase[row] == RS_MARKER_INTERVAL)
      {
        RsStringIndex name = rs_markers_get_group (profile, markers, row, grouping->network);
        Tally *tally = &g_array_index (grouping->tallies, Tally, grouping->tally_of_name[name] - 1);
        gint64 duration_ns = markers->end_ns[row] - markers->start_ns[row];

        durations_ns[tally->next++] = duration_ns;
        if (duration_ns > tally->longest_ns)
          {
            tally->longest_ns = duration_ns;
            tally->longest = (RsMarkerRef){ thread, row };
          }
      }
}

static int
compare_stats (gconstpointer a_data, gconstpointer b_data, gpointer profile)
{
  const RsMarkerStats *a = a_data, *b = b_data;

  if (a->durations.total_ns != b->durations.total_ns)
    return RS_COMPARE (b->durations.total_ns, a->durations.total_ns);
  if (a->count != b->count)
    return RS_COMPARE (b->count, a->count);
  return strcmp (rs_profile_get_string (profile, a->name), rs_profile_get_string (profile, b->name));
}

GArray *
rs_marker_stats_new (const RsMarkerSet *set, GCancellable *cancellable)
{
  g_autofree guint32 *tally_of_name = g_new0 (guint32, set->profile->strings.rows.length);
  g_autoptr (GArray) tallies = g_array_new (FALSE, FALSE, sizeof (Tally));
  g_autoptr (GArray) stats = g_array_new (FALSE, FALSE, sizeof (RsMarkerStats));
  Grouping grouping = { set, rs_profile_find_schema (set->profile, RS_NETWORK_TYPE), tally_of_name, tallies };
  g_autofree gint64 *durations_ns = NULL;
  gsize n_durations = 0;

  for (guint32 i = 0; i < set->n_threads; i++)
    count_markers (&grouping, set->threads[i]);
  for (guint i = 0; i < tallies->len; i++)
    {
      g_array_index (tallies, Tally, i).next = n_durations;
      n_durations += g_array_index (tallies, Tally, i).n_intervals;
    }
  durations_ns = g_new (gint64, n_durations + 1);
  for (guint32 i = 0; i < set->n_threads; i++)
    {
      if (g_cancellable_is_cancelled (cancellable))
        return NULL;
      gather_durations (&grouping, set->threads[i], durations_ns);
    }
  for (guint i = 0; i < tallies->len; i++)
    {
      const Tally *tally = &g_array_index (tallies, Tally, i);
      RsMarkerStats row = { .name = tally->name, .count = tally->count, .longest = tally->longest };

      if (g_cancellable_is_cancelled (cancellable))
        return NULL;
      rs_duration_stats_compute (&row.durations, durations_ns + tally->next - tally->n_intervals,
                                 tally->n_intervals);
      g_array_append_val (stats, row);
    }
  g_array_sort_with_data (stats, compare_stats, set->profile);
  return g_steal_pointer (&stats);
}

void
rs_marker_compute_peers (const RsProfile *profile, RsMarkerRef marker, RsDurationStats *out_stats)
{
  const RsMarkerTable *markers = &profile->threads[marker.thread]->markers;
  RsSchemaIndex network = rs_profile_find_schema (profile, RS_NETWORK_TYPE);
  RsStringIndex name = rs_markers_get_group (profile, markers, marker.row, network);
  g_autofree gint64 *durations_ns = g_new (gint64, markers->rows.length);
  gsize length = 0;

  for (guint32 row = 0; row < markers->rows.length; row++)
    if (rs_markers_get_group (profile, markers, row, network) == name
        && markers->phase[row] == RS_MARKER_INTERVAL)
      durations_ns[length++] = markers->end_ns[row] - markers->start_ns[row];
  rs_duration_stats_compute (out_stats, durations_ns, length);
}
