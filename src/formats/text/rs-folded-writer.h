/* Writes folded stacks: one `thread;outermost;...;innermost WEIGHT` line for each call path. */
#pragma once

#include "formats/io/rs-json-writer.h"
#include "formats/io/rs-save-options.h"
#include "model/stacks/rs-call-paths.h"

G_BEGIN_DECLS

/* Writes the lines of @thread, which @weights must be the weights of. Times are whole microseconds. In a
 * name, a semicolon becomes a colon and a control character a space. */
void rs_folded_write_thread (RsJsonWriter *out, const RsCallPaths *paths, const RsStackWeights *weights,
                             RsThreadIndex thread);
/* Every thread's lines. */
gboolean rs_folded_write (const RsProfile *profile, GOutputStream *stream, const RsSaveOptions *options,
                          GError **error);

G_END_DECLS
