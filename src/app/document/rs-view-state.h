/* What a user has chosen to look at: the part of a document that Back and Forward restore. */
#pragma once

#include "app/document/rs-document.h"
#include "model/profile/rs-func-map.h"

G_BEGIN_DECLS

typedef struct
{
  GArray *threads;    /* RsThreadIndex, ascending. */
  GArray *ranges;     /* RsRange, outermost first. */
  GArray *transforms; /* RsTransform; each owns its path. */
  RsRange viewport;   /* Empty while it shows all of the bounds, so that it follows a recording. */
  RsRange preview;    /* Empty if there is none. */
  GArray *flame_path; /* RsFuncIndex. With the next, an RsFlameZoom. */
  RsFlameExtent flame_extent;
  RsWeight weight;
  RsFrameFilter frames;
  gboolean inverted;
} RsViewState;

static inline gboolean
rs_range_is_empty (RsRange range)
{
  return range.end_ns <= range.start_ns;
}

static inline gboolean
rs_range_equal (RsRange a, RsRange b)
{
  return a.start_ns == b.start_ns && a.end_ns == b.end_ns;
}

RsViewState *rs_view_state_new (void);
RsViewState *rs_view_state_copy (const RsViewState *self);
void rs_view_state_free (RsViewState *self);

void rs_view_state_add_transform (RsViewState *self, const RsTransform *transform);
/* Makes the transforms and the zoom name the functions of a later snapshot. */
void rs_view_state_map_funcs (RsViewState *self, const RsFuncMap *map);

RsChange rs_view_state_compare (const RsViewState *a, const RsViewState *b);
/* Whether both give the same RsCallPaths. */
gboolean rs_view_state_has_same_paths (const RsViewState *a, const RsViewState *b);

G_END_DECLS
