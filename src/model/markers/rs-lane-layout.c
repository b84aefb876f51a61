/* What a lane shows at a time or in a view. */
#include "model/markers/rs-marker-lanes.h"

#include <math.h>

/* Enough for a box's edge and outline to stay out of sight. */
#define OVERHANG 8

guint32
rs_lane_find (const RsLane *lane, const RsMarkerTable *markers, gint64 time_ns)
{
  guint32 low = 0, high = lane->length;

  while (low < high)
    {
      guint32 middle = low + (high - low) / 2;

      if (markers->end_ns[lane->rows[middle]] < time_ns)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

guint32
rs_lane_pick (const RsLane *lane, const RsMarkerTable *markers, gint64 time_ns, gint64 tolerance_ns)
{
  guint32 after = rs_lane_find (lane, markers, time_ns);
  guint32 best = RS_NONE;

  if (after > 0 && time_ns - markers->end_ns[lane->rows[after - 1]] <= tolerance_ns)
    {
      best = lane->rows[after - 1];
      tolerance_ns = time_ns - markers->end_ns[best];
    }
  if (after < lane->length && markers->start_ns[lane->rows[after]] - time_ns <= tolerance_ns)
    best = lane->rows[after];
  return best;
}

gint64
rs_lanes_find_edge (const RsLanes *lanes, const RsMarkerTable *markers, gint64 time_ns, gint64 tolerance_ns)
{
  gint64 best_ns = RS_NO_TIME;

  for (guint32 i = 0; i < lanes->n_lanes; i++)
    {
      guint32 row = rs_lane_pick (&lanes->lanes[i], markers, time_ns, tolerance_ns);

      for (guint side = 0; row != RS_NONE && side < 2; side++)
        {
          gint64 edge_ns = side == 0 ? markers->start_ns[row] : markers->end_ns[row];

          if (ABS (edge_ns - time_ns) <= tolerance_ns)
            {
              best_ns = edge_ns;
              tolerance_ns = ABS (edge_ns - time_ns);
            }
        }
    }
  return best_ns;
}

typedef struct
{
  const RsLane *lane;
  const RsMarkerTable *markers;
  gint64 origin_ns;
  double pixels_per_ns;
  double width;
  gint64 cell_ns;
  guint32 stride; /* How many markers the last step took. */
} Layout;

static inline gint64
get_start (const Layout *layout, guint32 position)
{
  return layout->markers->start_ns[layout->lane->rows[position]];
}

static inline float
get_x (const Layout *layout, gint64 time_ns)
{
  double x = (double) (time_ns - layout->origin_ns) * layout->pixels_per_ns;

  return (float) CLAMP (x, -OVERHANG, layout->width + OVERHANG);
}

static inline gboolean
fits_cell (const Layout *layout, guint32 position, guint32 count)
{
  return count <= layout->lane->length - position
         && layout->markers->end_ns[layout->lane->rows[position + count - 1]] - get_start (layout, position)
                < layout->cell_ns;
}

/* The greatest power of two of markers from @position on that are narrower than a cell together; 0 if even
 * one is wider. Density changes slowly, so starting from the last answer takes few looks at memory. */
static guint32
take_stride (Layout *layout, guint32 position)
{
  guint32 stride = layout->stride;

  if (fits_cell (layout, position, stride))
    while (fits_cell (layout, position, stride * 2))
      stride *= 2;
  else
    do
      stride /= 2;
    while (stride > 0 && !fits_cell (layout, position, stride));
  layout->stride = MAX (stride, 1);
  return stride;
}

static guint8
get_density (guint32 count)
{
  return MIN (g_bit_storage (count) / 3, RS_LANE_DENSITIES - 1);
}

/* Narrow markers join a run that they touch, unless they differ in colour or clearly in density. */
static gboolean
can_join (const Layout *layout, const RsMarkerBox *run, const RsMarkerBox *box, guint32 run_stride)
{
  float gap = box->x - (run->x + run->width);

  if (box->x + box->width - run->x < RS_LANE_CELL_WIDTH)
    return TRUE;
  return gap < RS_LANE_CELL_WIDTH / 2.0f
         && layout->markers->category[run->row] == layout->markers->category[box->row]
         && (run->density == box->density || (box->count <= run_stride * 2 && run_stride <= box->count * 2));
}

void
rs_lane_layout (const RsLane *lane, const RsMarkerTable *markers, RsRange view, double width, GArray *boxes)
{
  double ns_per_pixel = (double) (view.end_ns - view.start_ns) / width;
  Layout layout = { lane, markers, view.start_ns, 1 / ns_per_pixel, width, 0, 1 };
  guint32 run_stride = 0; /* The stride at which the last box began, if that box is narrow. */

  if (width < 1 || ns_per_pixel <= 0)
    return;
  layout.cell_ns = (gint64) fmin (ceil (ns_per_pixel * RS_LANE_CELL_WIDTH), 0x1p62);
  for (guint32 position = rs_lane_find (lane, markers, view.start_ns);
       position < lane->length && get_start (&layout, position) <= view.end_ns;)
    {
      guint32 stride = take_stride (&layout, position);
      RsMarkerBox box = { .x = get_x (&layout, get_start (&layout, position)),
                          .row = lane->rows[position],
                          .count = MAX (stride, 1),
                          .density = get_density (stride) };
      RsMarkerBox *run = run_stride > 0 ? &g_array_index (boxes, RsMarkerBox, boxes->len - 1) : NULL;

      position += box.count;
      box.width = get_x (&layout, markers->end_ns[lane->rows[position - 1]]) - box.x;
      if (stride > 0 && run != NULL && can_join (&layout, run, &box, run_stride))
        {
          run->width = box.x + box.width - run->x;
          run->count += box.count;
        }
      else
        {
          g_array_append_val (boxes, box);
          run_stride = stride;
        }
    }
}
