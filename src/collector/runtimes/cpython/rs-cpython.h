/* CPython: recognises it, and names its frames and threads. */
#pragma once

#include "collector/runtimes/core/rs-runtime.h"

G_BEGIN_DECLS

extern const RsRuntimeClass rs_cpython_class;

/* The two halves of listing frames, for a caller that keeps code objects and frames from one stack to the
 * next. @runtime must be CPython. The first gives the native frame that runs each of @chain's, whose codes it
 * does not need. The second gives RS_NONE for a frame that is not shown. */
gboolean rs_cpython_find_hosts (RsRuntime *runtime, const RsWalk *walk, const RsChainReader *chain,
                                guint *out_hosts);
RsFrameIndex rs_cpython_intern_frame (RsRuntime *runtime, const RsCopiedCode *code, const RsChainFrame *frame,
                                      RsBuilder *builder);

G_END_DECLS
