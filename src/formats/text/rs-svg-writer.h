/* Writes a flame graph of all threads as one SVG file that needs nothing else. In a browser, its own script
 * zooms and searches. */
#pragma once

#include "formats/io/rs-save-options.h"

G_BEGIN_DECLS

gboolean rs_svg_write (const RsProfile *profile, GOutputStream *stream, const RsSaveOptions *options,
                       GError **error);

G_END_DECLS
