/* Shared by the files of the track chart. */
#pragma once

#include "app/chart/rs-raster.h"
#include "app/document/rs-worker.h"
#include "app/timeline/rs-track-chart.h"
#include "app/timeline/rs-track-list.h"

G_BEGIN_DECLS

#define RS_STRIP_LANES 3
#define RS_STRIP_LANE_HEIGHT 3
#define RS_NETWORK_LANES 64
#define RS_PICK_PIXELS 4

/* The moments of the selection, or of what the search finds. */
typedef struct RsHighlight RsHighlight;

struct _RsTrackChart
{
  RsChart parent_instance;

  RsTrackList *list;
  guint64 cursor; /* The key of the track that keys and the menu act on. */
  int drop_row;   /* Where a dragged track would go, or -1. */

  RsWorker *arrow_worker;
  GArray *arrows;

  RsWorker *critical_worker;
  GPtrArray *critical_paths; /* RsCriticalPath, one for each run; or NULL. */

  RsWorker *worker;
  RsHighlight *highlight;
  RsCallPaths *highlighted_paths; /* Of the last job. */
  gboolean search_changed;
  GHashTable *screenshots; /* Thread and marker to GdkTexture, or to NULL if it is no image. */
};

/* Where @row is in the widget. */
int rs_track_chart_get_row_y (RsTrackChart *self, const RsTrackRow *row);
/* The row at @y, or NULL. */
const RsTrackRow *rs_track_chart_find_row (RsTrackChart *self, double y);
/* Where a lane of markers lies within a row. Lanes that do not fit share the last place. */
void rs_track_row_place_lane (const RsTrackRow *row, guint lane, int *out_top, int *out_height);
GdkRGBA rs_track_get_color (const RsTrack *track, const RsProfile *profile);

/* rs-track-painter.c */
void rs_track_chart_paint (RsChart *chart, GtkSnapshot *snapshot, int width, int height);
void rs_track_chart_paint_overlay (RsChart *chart, GtkSnapshot *snapshot, int width, int height);

/* rs-track-picker.c */
gboolean rs_track_chart_describe (RsChart *chart, double x, double y, RsTip *tip, graphene_rect_t *out_box);
gint64 rs_track_chart_snap (RsChart *chart, gint64 time_ns, double y);
/* The marker of @row at a point, or RS_NONE. */
guint32 rs_track_chart_pick_marker (RsTrackChart *self, const RsTrackRow *row, double x, double y);
/* The same for a wait. */
guint32 rs_track_chart_pick_wait (RsTrackChart *self, const RsTrackRow *row, double x);
/* A counter's value with its unit. */
char *rs_counter_dup_value (const RsProfile *profile, const RsCounter *counter, double value);
RsStackIndex rs_track_chart_pick_stack (RsTrackChart *self, const RsTrackRow *row, double x);

/* rs-track-screenshots.c */
void rs_track_chart_paint_screenshots (RsTrackChart *self, GtkSnapshot *snapshot, const RsTrackRow *row);
/* The last of a track's markers that begins by @time_ns, or RS_NONE. */
guint32 rs_track_find_marker_before (const RsTrack *track, const RsProfile *profile, gint64 time_ns);
/* NULL if the marker holds no image. */
GdkTexture *rs_track_chart_get_screenshot (RsTrackChart *self, RsMarkerRef marker);

/* rs-track-arrows.c */
extern const RsJobFuncs rs_arrow_job_funcs;
void rs_track_chart_update_arrows (RsTrackChart *self);
void rs_track_chart_paint_arrows (RsTrackChart *self, GtkSnapshot *snapshot, int height);

/* rs-track-critical.c */
extern const RsJobFuncs rs_critical_job_funcs;
void rs_track_chart_update_critical_path (RsTrackChart *self);
/* Onto the picture of the pinned rows, or of the others, which begins at the height @top. */
void rs_track_chart_plot_critical_path (RsTrackChart *self, RsRaster *raster, gboolean pinned, int top);

/* rs-track-frames.c */
void rs_frames_plot (const RsTrack *track, RsRaster *raster, const RsPlot *plot);
/* Shades and labels the time before the first frame. */
void rs_frames_paint_labels (RsTrackChart *self, GtkSnapshot *snapshot, const RsTrackRow *row);
/* "3 of 120 over 16.7 ms" */
char *rs_frames_dup_caption (const RsTrack *track, const RsProfile *profile);
/* The marker of the longest frame within @tolerance_ns, or RS_NONE. */
guint32 rs_frames_pick (const RsTrack *track, gint64 time_ns, gint64 tolerance_ns);
void rs_frames_fill_tip (const RsTrack *track, const RsProfile *profile, RsTip *tip);

/* rs-track-highlight.c */
extern const RsJobFuncs rs_highlight_job_funcs;
void rs_track_chart_update_highlight (RsTrackChart *self, RsChange changes);
/* NULL if nothing of @track is to be highlighted. */
const RsActivityIndex *rs_highlight_get (const RsHighlight *self, const RsTrack *track);

G_END_DECLS
