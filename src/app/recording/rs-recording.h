/* Runs `ringside record` as a child, follows its capture and steers it. The child writes the file itself and
 * outlives a viewer that is killed. */
#pragma once

#include <gtk/gtk.h>

#include "app/recording/rs-run-config.h"
#include "app/workspace/rs-loader.h"

G_BEGIN_DECLS

typedef struct RsRecording RsRecording;

/* Writes to @path. @funcs are called as for a file that is loaded; if the program could not be recorded, the
 * error has the collector's words. */
RsRecording *rs_recording_new (const RsRunConfig *plan, const char *path, const RsLoaderFuncs *funcs,
                               gpointer owner, GError **error);
/* It leaves the program alone. */
void rs_recording_free (RsRecording *self);

GtkTextBuffer *rs_recording_get_output (RsRecording *self);
/* The new warnings in @snapshot that the system has refused something, one a line; or NULL. */
char *rs_recording_take_refusals (RsRecording *self, const RsProfile *snapshot);
gboolean rs_recording_is_over (RsRecording *self);
/* The program's exit status as a shell gives it, or -1 while it is unknown. */
int rs_recording_get_status (RsRecording *self);

/* One of the collector's commands: "stop", "pause", "resume", "mark". @argument may be NULL. */
void rs_recording_send (RsRecording *self, const char *command, const char *argument);

G_END_DECLS
