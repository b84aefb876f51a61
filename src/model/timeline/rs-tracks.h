/* The rows of the timeline, in their first order, each with the index that draws it. */
#pragma once

#include "model/markers/rs-marker-lanes.h"
#include "model/timeline/rs-activity-index.h"
#include "model/timeline/rs-series.h"
#include "model/waits/rs-frame-times.h"

G_BEGIN_DECLS

typedef enum
{
  RS_TRACK_THREAD,
  RS_TRACK_POOL, /* Many threads of one name. Their own tracks follow it. */
  RS_TRACK_COUNTER,
  RS_TRACK_GRAPH, /* A field of markers. */
  RS_TRACK_NETWORK,
  RS_TRACK_SCREENSHOTS,
  RS_TRACK_FRAMES, /* How long each took, in milliseconds. */
} RsTrackKind;

typedef struct RsTrack RsTrack;

struct RsTrack
{
  RsTrackKind kind;
  guint64 key; /* The same in later snapshots. */
  char *name;
  RsProcessIndex process; /* RS_NONE for a pool of processes. */
  RsThreadIndex thread;   /* A pool's first; RS_NONE for a counter. */
  guint32 index;          /* The counter, or a graph's row of schema_fields. */
  gboolean idle;          /* Not worth its space at first. */
  gboolean leads;         /* The first thread of its process. */
  const RsTrack *pool;

  RsActivityIndex *activity; /* Of a thread or pool. */
  const RsLanes *lanes;      /* A thread's strip of markers, or its requests. */
  RsSeries *series;          /* Of a counter, a graph or frames. */
  const RsFrameTimes *frames;
  GArray *rows; /* A pool's threads; by time, the markers of a graph, of screenshots or of frames. */
};

typedef struct
{
  GPtrArray *tracks;
  RsActivityIndex *overview; /* Of all threads. */
} RsTracks;

/* How many bins a pool's activity has. */
#define RS_POOL_BINS 32768

/* Derived data: the first call reads every sample and marker, so make it off the main thread. */
const RsTracks *rs_profile_get_tracks (const RsProfile *profile);

G_END_DECLS
