/* The parts of the reader of Chrome traces. Events may come in any order, so most are only noted as they are
 * parsed, and become spans, markers and samples at the end. */
#pragma once

#include "formats/chrome/rs-chrome-reader.h"
#include "formats/io/rs-json.h"
#include "model/base/rs-row-index.h"

G_BEGIN_DECLS

/* A run of a thread's fields. */
typedef struct
{
  guint32 first;
  guint32 length;
} RsChromeArgs;

/* A begin or an end, of a slice or of an asynchronous operation. */
typedef struct
{
  gint64 time_ns;
  RsStringIndex name;
  RsCategoryIndex category;
  RsChromeArgs args;
  guint32 order; /* Among the file's events. */
  gboolean is_end;
} RsChromeEdge;

typedef struct
{
  gint64 start_ns;
  gint64 end_ns;
  RsStringIndex name;
  RsCategoryIndex category;
  RsChromeArgs args;
  guint32 order;
  guint32 end_order; /* Of its end event, if it has one of its own. */
  gboolean unended;
} RsChromeSlice;

/* What is known of a pid and a tid. */
typedef struct
{
  RsStringIndex pid;
  RsStringIndex tid;
  RsStringIndex name;
  RsThread *thread; /* NULL until an event happens on it. */
  GArray *edges;    /* RsChromeEdge */
  GArray *slices;   /* RsChromeSlice */
} RsChromeTrack;

typedef struct
{
  char phase;
  guint32 order;
  RsChromeTrack *track;
  RsStringIndex name;
  RsStringIndex category_name;
  RsCategoryIndex category;
  RsStringIndex id;
  RsStringIndex id_scope;
  RsStringIndex bind_id;
  RsStringIndex stack_frame;
  gboolean id_is_local, id_is_global;
  gboolean flows_in, flows_out;
  gint64 time_ns;     /* Or RS_NO_TIME. */
  gint64 duration_ns; /* Or RS_NO_TIME. */
  double weight;
  const char *args; /* Where that object is in the file; NULL if it is absent or empty. */
} RsChromeEvent;

typedef struct RsChromeMarkers RsChromeMarkers;
typedef struct RsChromeSamples RsChromeSamples;

typedef struct
{
  RsBuilder *builder;
  RsInput *input;
  RsJson json;
  gint64 start_ns, end_ns; /* Of all events but stale ones. */

  GArray *newest_open; /* For pairing: per string, 1 + the innermost open begin of that name. All 0 between
                          uses. */
  GArray *frames;      /* Per string: 1 + the frame that a slice of that name last had, or 0. */
  guint n_lone_ends;
  guint n_overlapping; /* Slices that went to a further lane. */
  guint n_crowded;     /* Those for which no lane was left. */

  RsChromeMarkers *markers;
  RsChromeSamples *samples;
} RsChrome;

/* ---- rs-chrome-event.c ---- */

/* The last pid and tid, as the file spells them and as strings. Neighbouring events mostly share them. */
typedef struct
{
  RsText text[2];
  RsStringIndex string[2];
} RsChromeIds;

/* Parses one object. It leaves track and category unset, and puts the pid and tid in @out_ids. */
void rs_chrome_parse_event (RsChrome *self, RsChromeIds *recent, RsChromeEvent *out,
                            RsStringIndex out_ids[2]);
/* Adds the event's args to its thread's fields. */
RsChromeArgs rs_chrome_read_args (RsChrome *self, const RsChromeEvent *event);
/* Both runs as one of @thread. @second lies in @second_thread, and wins where a key is in both. */
RsChromeArgs rs_chrome_join_args (RsThread *thread, RsChromeArgs first, const RsThread *second_thread,
                                  RsChromeArgs second);

/* ---- rs-chrome-slices.c ---- */

/* Pairs @n_edges edges in time order, which lie @stride bytes apart. Sets partner[i] to the index of the
 * other half, or RS_NONE. */
void rs_chrome_pair_edges (RsChrome *self, RsChromeEdge *edges, gsize stride, guint32 n_edges,
                           guint32 *partner);
/* Turns a track's edges and slices into spans. */
gboolean rs_chrome_finish_slices (RsChrome *self, RsChromeTrack *track, GError **error);

/* ---- rs-chrome-markers.c ---- */

RsChromeMarkers *rs_chrome_markers_new (void);
void rs_chrome_markers_free (RsChromeMarkers *markers);
void rs_chrome_add_marker (RsChrome *self, RsThread *thread, const RsChromeSlice *slice, RsMarkerPhase phase);
void rs_chrome_add_instant (RsChrome *self, const RsChromeEvent *event);
void rs_chrome_add_flow (RsChrome *self, const RsChromeEvent *event, gboolean terminates);
void rs_chrome_add_async (RsChrome *self, const RsChromeEvent *event, gboolean is_end);
void rs_chrome_finish_markers (RsChrome *self);

/* ---- rs-chrome-samples.c: also counters ---- */

RsChromeSamples *rs_chrome_samples_new (void);
void rs_chrome_samples_free (RsChromeSamples *samples);
void rs_chrome_add_counters (RsChrome *self, const RsChromeEvent *event);
/* Takes the event if it carries a part of a V8 profile. */
gboolean rs_chrome_add_v8_part (RsChrome *self, const RsChromeEvent *event);
void rs_chrome_add_sample (RsChrome *self, const RsChromeEvent *event);
void rs_chrome_read_stack_frames (RsChrome *self);
gboolean rs_chrome_finish_samples (RsChrome *self, GError **error);

G_END_DECLS
