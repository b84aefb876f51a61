/* The Firefox Profiler's formats: raw ("Gecko"), processed, and processed in the JSLB container.
 * docs/formats.md says what is kept, and specifies the `ringside` members. */
#pragma once

#include "formats/io/rs-input.h"
#include "formats/io/rs-save-options.h"

G_BEGIN_DECLS

#define RS_JSLB_MAGIC "\xdc\xdfJSLB\x01\x00"

/* Either form, as JSON. */
gboolean rs_gecko_read (RsInput *input, RsBuilder *builder, GError **error);
gboolean rs_jslb_read (RsInput *input, RsBuilder *builder, GError **error);

gboolean rs_gecko_write_processed (const RsProfile *profile, GOutputStream *stream,
                                   const RsSaveOptions *options, GError **error);
gboolean rs_gecko_write_raw (const RsProfile *profile, GOutputStream *stream, const RsSaveOptions *options,
                             GError **error);
void rs_gecko_list_raw_losses (const RsProfile *profile, GStrvBuilder *losses);

/* Whether RsSaveOptions.follows_screen can be met. */
gboolean rs_gecko_can_show_weight (const RsProfile *profile, RsWeight weight);

G_END_DECLS
