/* Writes Chrome's trace event format, which Perfetto, Chrome's DevTools and speedscope open. */
#pragma once

#include "formats/io/rs-save-options.h"

G_BEGIN_DECLS

gboolean rs_chrome_write (const RsProfile *profile, GOutputStream *stream, const RsSaveOptions *options,
                          GError **error);

G_END_DECLS
