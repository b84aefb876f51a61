/* Where a recording goes. A capture is written as it grows; other formats, and a flight recording, are kept
 * in memory and saved at the end. A live stream may run beside either. */
#pragma once

#include "collector/options/rs-record-options.h"
#include "collector/output/rs-flight-buffer.h"
#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

typedef struct RsOutput RsOutput;

/* For what the user should hear at once. */
typedef void (*RsSayFunc) (const char *message, gboolean is_error);

/* Checks that the output can be written, and keeps its descriptors from programs that we start. If it is
 * standard output, that becomes standard error. A file's old content stays until rs_output_begin (). */
RsOutput *rs_output_new (const RsRecordOptions *options, RsBuilder *builder, GError **error);
void rs_output_free (RsOutput *self);

void rs_output_begin (RsOutput *self);
void rs_output_set_completer (RsOutput *self, RsCompleteFunc complete, gpointer user_data);
/* For a collector that serves a program: takes the options' new limits, and may forget all that was flushed.
 */
void rs_output_restart (RsOutput *self, gboolean forget);
/* Of the events that it holds or has written. */
gint64 rs_output_get_size (const RsOutput *self);
/* What has been flushed. */
RsProfile *rs_output_take_snapshot (RsOutput *self, GError **error);
/* How long events may wait for a flush. */
gint64 rs_output_get_interval (const RsOutput *self);
/* Takes all that is new in the builder, and empties it of events. @time_ns is on its clock. */
void rs_output_flush (RsOutput *self, gint64 time_ns);
/* The flight buffer, if what it forgets will never be seen again; else NULL. */
RsFlightBuffer *rs_output_get_flight_buffer (const RsOutput *self);
/* For a flight buffer, right after a flush: the events so far use the names in @old, and those to come the
 * ones in @builder. It takes @late_names. */
void rs_output_change_names (RsOutput *self, const RsProfile *old, RsLateNames *late_names,
                             RsBuilder *builder);
/* Sends frames again from @first on, which may be RS_NONE, because they have new names. */
void rs_output_resend_frames (RsOutput *self, RsFrameIndex first);
/* Whether a write has failed, so that recording on is pointless. */
gboolean rs_output_has_failed (RsOutput *self);

/* Saves what has been flushed, in the format that @path asks for. An empty one is a free name beside the
 * output. */
void rs_output_save_snapshot_and_say (RsOutput *self, const char *path, RsSayFunc say);
gboolean rs_output_finish (RsOutput *self, GError **error);

/* The first that does not exist of "name.ext", "name-2.ext" and so on, beginning with number @first. */
char *rs_find_unused_path (const char *path, guint first);

G_END_DECLS
