/* A thread's markers by time, and packed into lanes for drawing. Both are derived data: the first call for
 * a thread takes time in proportion to its markers, so make it off the main thread. */
#pragma once

#include "model/markers/rs-marker.h"

G_BEGIN_DECLS

/* The thread's rows by start; of those that start together the longest comes first, then the lowest row. */
const guint32 *rs_profile_get_marker_order (const RsProfile *profile, RsThreadIndex thread);

/* Whether row @a comes before row @b in that order. */
static inline gboolean
rs_markers_precede (const RsMarkerTable *markers, guint32 a, guint32 b)
{
  if (markers->start_ns[a] != markers->start_ns[b])
    return markers->start_ns[a] < markers->start_ns[b];
  return markers->end_ns[a] != markers->end_ns[b] ? markers->end_ns[a] > markers->end_ns[b] : a < b;
}

/* Markers in time order, none overlapping the next, so that what a pixel shows is found by bisection. */
typedef struct
{
  const guint32 *rows;
  guint32 length;
  guint32 group; /* Lanes of one group are adjacent. It is the name, or RS_NONE if names are mixed. */
} RsLane;

typedef enum
{
  RS_LANES_BY_NAME, /* A group for each name, ordered by category and name. */
  RS_LANES_NESTED,  /* One group, each interval below those that enclose it. */
  RS_LANES_STRIP,   /* Nested, with only what belongs in the thread's track: the types that ask for a place
                     * on the timeline, and in a recording also markers without a type. No Network. */
  RS_LANES_NETWORK, /* Only markers of type Network. */
  RS_N_LANE_MODES,
} RsLaneMode;

/* A group's instants have a lane of their own, its first. Screenshots are in no lane. */
typedef struct
{
  RsLane *lanes;
  guint32 n_lanes;
  guint32 *rows; /* What the lanes point into. */
} RsLanes;

const RsLanes *rs_profile_get_lanes (const RsProfile *profile, RsThreadIndex thread, RsLaneMode mode);

/* The position of the first marker that ends at or after @time_ns, or the lane's length. */
guint32 rs_lane_find (const RsLane *lane, const RsMarkerTable *markers, gint64 time_ns);
/* The row of the marker nearest to @time_ns, if it is within @tolerance_ns; else RS_NONE. */
guint32 rs_lane_pick (const RsLane *lane, const RsMarkerTable *markers, gint64 time_ns, gint64 tolerance_ns);
/* The start or end of a marker that is nearest to @time_ns, if within @tolerance_ns; else RS_NO_TIME. */
gint64 rs_lanes_find_edge (const RsLanes *lanes, const RsMarkerTable *markers, gint64 time_ns,
                           gint64 tolerance_ns);

/* Markers narrower than this many pixels are counted together. */
#define RS_LANE_CELL_WIDTH 4
#define RS_LANE_DENSITIES 4

/* One marker, or a run of narrow ones that are about equally dense. */
typedef struct
{
  float x;        /* Cut to a little beyond the view. */
  float width;    /* May be 0: the painter decides how small a box can get. */
  guint32 row;    /* Of the first marker. */
  guint32 count;  /* Of markers. */
  guint8 density; /* Below RS_LANE_DENSITIES; each step is eight times as many markers per pixel. */
} RsMarkerBox;

/* Appends the RsMarkerBox that show @view in @width pixels, in time proportional to @width. */
void rs_lane_layout (const RsLane *lane, const RsMarkerTable *markers, RsRange view, double width,
                     GArray *boxes);

G_END_DECLS
