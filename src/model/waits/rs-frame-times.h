/* The frames that a thread drew: its markers named "Frame" or "frame", as GTK's frame clock and programs give
 * them. An interval is a frame; an instant ends one and begins the next. */
#pragma once

#include "model/stacks/rs-duration-stats.h"

G_BEGIN_DECLS

typedef struct
{
  RsRange range;
  guint32 marker;
} RsDrawnFrame;

typedef struct
{
  RsDrawnFrame *frames; /* By their starts. */
  guint32 n_frames;
  gint64 budget_ns; /* A sixtieth of a second, or the first marker's field "budget", in milliseconds. */
  /* A longer frame was missed. Frames between instants include the wait for the display, so they get half a
   * budget more. */
  gint64 limit_ns;
  RsRange startup; /* From the start of the process until the first frame was drawn; empty if that was not
                      recorded. */
} RsFrameTimes;

/* Derived data; NULL if the thread has no frames. */
const RsFrameTimes *rs_profile_get_frame_times (const RsProfile *profile, RsThreadIndex thread);

typedef struct
{
  RsDurationStats durations;
  guint32 n_missed; /* Those over the limit. */
  guint32 longest;  /* Among the frames; RS_NONE if there is none. */
} RsFrameStats;

/* Of the frames that reach into @range. */
void rs_frame_stats_compute (RsFrameStats *stats, const RsFrameTimes *times, RsRange range);

G_END_DECLS
