/* The layout of a stack chart: calls over time, in a lane per thread, from samples or from spans. Making it
 * reads every sample once. After that the cost goes by pixels, not by events. Immutable. */
#pragma once

#include "model/stacks/rs-call-paths.h"

G_BEGIN_DECLS

typedef struct
{
  RsThreadIndex thread;
  gboolean traced; /* It shows spans, not samples. */
  guint32 n_rows;
} RsStackLane;

typedef struct
{
  RsRange range;
  gint64 step_ns; /* The resolution, at least 1: a pixel or two. */
  guint32 first_row;
  guint32 n_rows;
} RsStackViewport;

typedef struct
{
  RsRange range; /* Not cut to the viewport. */
  RsPathIndex path;
  guint32 row;   /* The path's depth; for a wait, one more. */
  guint32 event; /* A sample of the call, or its span in */
  guint32 level; /* this level. */
  guint8 state;  /* RsState. If it is not running, this is no call but a wait at the end of the path. */
  guint8 merged; /* It fills whole steps, and stands for calls too short to show; event is the first. */
} RsStackBox;

typedef struct RsStackLanes RsStackLanes;

/* A thread shows its spans if @prefer_spans or if it has no samples, and has no lane if it has neither. */
RsStackLanes *rs_stack_lanes_new (RsCallPaths *paths, const RsThreadIndex *threads, guint32 n_threads,
                                  gboolean prefer_spans);
void rs_stack_lanes_free (RsStackLanes *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsStackLanes, rs_stack_lanes_free)

guint32 rs_stack_lanes_get_length (const RsStackLanes *self);
RsStackLane rs_stack_lanes_get_lane (const RsStackLanes *self, guint32 lane);

/* The visible RsStackBox. A call of two steps or more is exact. Where boxes overlap, the later is on top. */
GArray *rs_stack_lanes_get_boxes (const RsStackLanes *self, guint32 lane, const RsStackViewport *viewport);
/* The exact box in @row at @time_ns, or else a near one within @tolerance_ns. */
gboolean rs_stack_lanes_pick (const RsStackLanes *self, guint32 lane, guint32 row, gint64 time_ns,
                              gint64 tolerance_ns, RsStackBox *out_box);
/* The exact box in @row that comes next after (@direction 1) or before (-1) @from, within @bounds. */
gboolean rs_stack_lanes_step (const RsStackLanes *self, guint32 lane, guint32 row, RsRange from,
                              int direction, RsRange bounds, RsStackBox *out_box);
/* The box of a span, if the filter shows it. */
gboolean rs_stack_lanes_get_span (const RsStackLanes *self, guint32 lane, guint32 level, guint32 span,
                                  RsStackBox *out_box);

G_END_DECLS
