/* The stacks along a critical path. */
#pragma once

#include "model/stacks/rs-critical-path.h"

G_BEGIN_DECLS

/* A part of a stretch with one stack. */
typedef struct
{
  const RsStretch *stretch;
  RsStackIndex stack; /* Or RS_NONE. */
  RsState state;
  gint64 start_ns;
  gint64 wall_ns;
  guint32 count; /* The samples that begin in it; 0 for a wait, which is measured. */
} RsPathPiece;

typedef void (*RsPathPieceFunc) (const RsPathPiece *piece, gpointer data);

/* Calls @func for all that @path has of @thread, in time order. */
void rs_critical_path_visit (const RsCriticalPath *path, const RsProfile *profile, RsThreadIndex thread,
                             RsPathPieceFunc func, gpointer data);

G_END_DECLS
