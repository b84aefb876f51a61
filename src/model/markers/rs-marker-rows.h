/* The rows of a marker chart: the lanes of some threads that have something in a range. Immutable. */
#pragma once

#include "model/markers/rs-marker-lanes.h"
#include "model/markers/rs-marker-set.h"

G_BEGIN_DECLS

typedef struct
{
  RsThreadIndex thread;
  gboolean starts_group;
  RsLane lane;    /* Empty in a thread's heading. */
  RsLane matches; /* Those of the lane that are to stand out. */
} RsMarkerRow;

typedef struct
{
  RsProfile *profile;
  RsLaneMode mode;
  GArray *rows;      /* RsMarkerRow */
  GPtrArray *copies; /* What the rows point into, besides the profile's lanes. */
} RsMarkerRows;

/* Shows the markers of @shown, which was made for @range; if it has several threads, each under a heading.
 * @matches may be NULL. RS_LANES_NETWORK gives a waterfall: a row for each marker, in time order. */
RsMarkerRows *rs_marker_rows_new (const RsMarkerSet *shown, const RsMarkerSet *matches, RsRange range,
                                  RsLaneMode mode);
void rs_marker_rows_free (RsMarkerRows *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsMarkerRows, rs_marker_rows_free)

static inline const RsMarkerRow *
rs_marker_rows_get (const RsMarkerRows *self, guint row)
{
  return &g_array_index (self->rows, RsMarkerRow, row);
}

/* The row that shows @marker, or RS_NONE. @out_position, which may be NULL, gets its place in the lane. */
guint rs_marker_rows_find (const RsMarkerRows *self, RsMarkerRef marker, guint32 *out_position);

G_END_DECLS
