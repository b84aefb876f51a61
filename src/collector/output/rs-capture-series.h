/* Reads what a relayed collector sends: a capture, which in a flight recording begins again with a header
 * whenever the collector has compacted its names (rs-name-compaction.h). Threads and counters keep their
 * rows.
 */
#pragma once

#include "formats/capture/rs-capture.h"

G_BEGIN_DECLS

typedef struct RsCaptureSeries RsCaptureSeries;

/* Unless it @may_begin_again, a second header is damage. @on_batch is as for a decoder. */
RsCaptureSeries *rs_capture_series_new (gboolean may_begin_again, RsBatchFunc on_batch, gpointer user_data);
void rs_capture_series_free (RsCaptureSeries *self);

gboolean rs_capture_series_feed (RsCaptureSeries *self, const guint8 *data, gsize size, GError **error);
/* These are of the latest capture that has had a batch, or else of the first. One that has been replaced
 * lasts until @on_batch returns. */
RsBuilder *rs_capture_series_get_builder (RsCaptureSeries *self);
RsCaptureDecoder *rs_capture_series_get_decoder (RsCaptureSeries *self);

G_END_DECLS
