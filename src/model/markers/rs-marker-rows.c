#include "model/markers/rs-marker-rows.h"

/* Packing fewer markers than this takes less time than starting a thread. */
#define LEAST_SHARED_MARKERS 20000

static RsLane
cut_to_range (RsLane lane, const RsMarkerTable *markers, RsRange range)
{
  guint32 first = rs_lane_find (&lane, markers, range.start_ns),
          end = rs_lane_find (&lane, markers, range.end_ns);

  if (first < end && markers->start_ns[lane.rows[first]] < range.start_ns
      && markers->end_ns[lane.rows[first]] == range.start_ns)
    first++;
  if (end < lane.length && markers->start_ns[lane.rows[end]] < range.end_ns)
    end++;
  return (RsLane){ lane.rows + first, end - first, lane.group };
}

static RsLane
keep_members (RsMarkerRows *self, RsLane lane, const guint64 *bits)
{
  guint32 *rows = g_new (guint32, lane.length + 1);
  guint32 length = 0;

  for (guint32 i = 0; i < lane.length; i++)
    {
      rows[length] = lane.rows[i];
      length += bits[lane.rows[i] / 64] >> (lane.rows[i] % 64) & 1;
    }
  rows = g_renew (guint32, rows, length + 1);
  g_ptr_array_add (self->copies, rows);
  return (RsLane){ rows, length, lane.group };
}

static void
add_row (RsMarkerRows *self, const RsMarkerSet *shown, const RsMarkerSet *matches, RsThreadIndex thread,
         RsLane lane)
{
  const RsMarkerRow *last = self->rows->len > 0 ? rs_marker_rows_get (self, self->rows->len - 1) : NULL;
  gboolean starts_thread = last == NULL || last->thread != thread;
  RsMarkerRow row = { thread, starts_thread || last->lane.group != lane.group, lane, lane };

  if (starts_thread && shown->n_threads > 1)
    g_array_append_val (self->rows, ((RsMarkerRow){ thread }));
  if (matches != NULL && matches != shown)
    row.matches = keep_members (self, lane, matches->bits[thread]);
  g_array_append_val (self->rows, row);
}

static void
add_lanes (RsMarkerRows *self, const RsMarkerSet *shown, const RsMarkerSet *matches, RsThreadIndex thread,
           RsRange range)
{
  const RsLanes *lanes = rs_profile_get_lanes (self->profile, thread, self->mode);

  for (guint32 i = 0; i < lanes->n_lanes; i++)
    {
      RsLane lane = cut_to_range (lanes->lanes[i], &self->profile->threads[thread]->markers, range);

      if (shown->count < shown->n_searched)
        lane = keep_members (self, lane, shown->bits[thread]);
      if (lane.length > 0)
        add_row (self, shown, matches, thread, lane);
    }
}

static void
add_waterfall (RsMarkerRows *self, const RsMarkerSet *shown, const RsMarkerSet *matches, RsThreadIndex thread)
{
  const guint32 *order = rs_profile_get_marker_order (self->profile, thread);

  for (guint32 i = 0; i < self->profile->threads[thread]->markers.rows.length; i++)
    if (rs_marker_set_contains (shown, (RsMarkerRef){ thread, order[i] }))
      add_row (self, shown, matches, thread, (RsLane){ order + i, 1, order[i] });
}

typedef struct
{
  const RsMarkerSet *shown;
  RsLaneMode mode;
} Packing;

static void
pack_thread (guint place, gpointer data)
{
  const Packing *packing = data;

  rs_profile_get_lanes (packing->shown->profile, packing->shown->threads[place], packing->mode);
}

RsMarkerRows *
rs_marker_rows_new (const RsMarkerSet *shown, const RsMarkerSet *matches, RsRange range, RsLaneMode mode)
{
  RsMarkerRows *self = g_new (RsMarkerRows, 1);

  *self =
      (RsMarkerRows){ rs_profile_ref (shown->profile), mode, g_array_new (FALSE, FALSE, sizeof (RsMarkerRow)),
                      g_ptr_array_new_with_free_func (g_free) };
  if (mode != RS_LANES_NETWORK && shown->n_searched >= LEAST_SHARED_MARKERS)
    rs_parallel_for (shown->n_threads, pack_thread, &(Packing){ shown, mode });
  for (guint32 i = 0; i < shown->n_threads; i++)
    if (mode == RS_LANES_NETWORK)
      add_waterfall (self, shown, matches, shown->threads[i]);
    else
      add_lanes (self, shown, matches, shown->threads[i], range);
  return self;
}

void
rs_marker_rows_free (RsMarkerRows *self)
{
  g_array_unref (self->rows);
  g_ptr_array_unref (self->copies);
  rs_profile_unref (self->profile);
  g_free (self);
}

guint
rs_marker_rows_find (const RsMarkerRows *self, RsMarkerRef marker, guint32 *out_position)
{
  const RsMarkerTable *markers;

  if (!rs_marker_exists (self->profile, marker))
    return RS_NONE;
  markers = &self->profile->threads[marker.thread]->markers;
  for (guint row = 0; row < self->rows->len; row++)
    if (rs_marker_rows_get (self, row)->thread == marker.thread)
      {
        const RsLane *lane = &rs_marker_rows_get (self, row)->lane;
        guint32 low = 0, high = lane->length;

        while (low < high)
          {
            guint32 middle = low + (high - low) / 2;

            if (rs_markers_precede (markers, lane->rows[middle], marker.row))
              low = middle + 1;
            else
              high = middle;
          }
        if (low < lane->length && lane->rows[low] == marker.row)
          {
            if (out_position != NULL)
              *out_position = low;
            return row;
          }
      }
  return RS_NONE;
}
