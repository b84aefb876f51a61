/* The capture: Ringside's own stream of checksummed, compressed chunks. docs/capture.md specifies it. */
#pragma once

#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

#define RS_CAPTURE_MAGIC "\x89RINGSIDE\r\n\x1a"

/* ---- Writing. An encoder remembers which names it has written; one thread uses it. ---- */

typedef struct RsCaptureEncoder RsCaptureEncoder;

RsCaptureEncoder *rs_capture_encoder_new (void);
void rs_capture_encoder_free (RsCaptureEncoder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsCaptureEncoder, rs_capture_encoder_free)

/* After rows of a shared table were rewritten, as for names that arrive late: the next names chunk holds
 * that table again from row @first on. */
void rs_capture_encoder_resend (RsCaptureEncoder *self, const RsTableLayout *layout, guint32 first);

/* A capture is the header, any number of these two kinds of chunk, and the end. Each call appends to @out.
 * @profile may be rs_builder_peek (). */
void rs_capture_encode_header (GByteArray *out);
/* The shared tables' new rows, and the meta, processes, threads and counters that changed. Nothing if
 * there are none. It must precede the events that use them, and must never be dropped. */
void rs_capture_encode_names (RsCaptureEncoder *self, const RsProfile *profile, GByteArray *out);
/* All the rows of every thread and counter; a collector calls rs_builder_drop_events () next. What one call
 * appends may be dropped from the stream as a whole. */
void rs_capture_encode_events (RsCaptureEncoder *self, const RsProfile *profile, GByteArray *out);
/* Without it, a reader warns that the recording was cut short. */
void rs_capture_encode_end (RsCaptureEncoder *self, GByteArray *out);

gboolean rs_capture_write (const RsProfile *profile, GOutputStream *stream, GCancellable *cancellable,
                           GError **error);

/* ---- Reading ---- */

typedef struct RsCaptureDecoder RsCaptureDecoder;

/* Fills @builder, which must be new and must outlive the decoder. */
RsCaptureDecoder *rs_capture_decoder_new (RsBuilder *builder);
void rs_capture_decoder_free (RsCaptureDecoder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsCaptureDecoder, rs_capture_decoder_free)

/* Frames from @first_renamed on were added or changed since the last call. */
typedef void (*RsBatchFunc) (RsFrameIndex first_renamed, gpointer user_data);

/* @on_batch is called after each batch of events, the only time at which the builder's may be dropped. */
void rs_capture_decoder_watch_batches (RsCaptureDecoder *self, RsBatchFunc on_batch, gpointer user_data);
/* Whether the writer's own end has come. */
gboolean rs_capture_decoder_has_ended (const RsCaptureDecoder *self);

/* Whether the end has come, and nothing was damaged, or skipped as unknown. */
gboolean rs_capture_decoder_has_all (const RsCaptureDecoder *self);

/* Takes the stream in pieces of any size. Between calls the builder holds whole chunks, ready for a
 * snapshot. */
gboolean rs_capture_decoder_feed (RsCaptureDecoder *self, const guint8 *data, gsize size, GError **error);
/* At the end of the stream. One that stops early, or is damaged after whole chunks, gives a warning in the
 * profile; it is an error only if nothing could be read. */
gboolean rs_capture_decoder_finish (RsCaptureDecoder *self, GError **error);

G_END_DECLS
