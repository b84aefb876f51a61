/* Finds the native frame that runs each of CPython's. That is a call of the interpreter's loop, which runs a
 * group of frames: the outermost, its entry, and those that Python code called directly from there. */
#pragma once

#include "collector/runtimes/core/rs-chain-reader.h"
#include "collector/runtimes/core/rs-function-parts.h"
#include "collector/unwind/rs-unwinder.h"

G_BEGIN_DECLS

typedef struct
{
  RsModule *module;
  guint minor;
  RsFunctionParts code; /* Starts empty. */
} RsCpythonLoop;

/* The first call of the loop among the walk's frames from @from on, or n_frames. */
guint rs_cpython_find_loop (RsCpythonLoop *self, const RsWalk *walk, guint from);
/* Gives each frame of @chain its host. FALSE if it has none or does not fit @walk, as when the thread was
 * caught linking a frame in. */
gboolean rs_cpython_place_frames (RsCpythonLoop *self, const RsWalk *walk, const RsChainReader *chain,
                                  guint *out_hosts);

G_END_DECLS
