/* A recording that has not been saved. It lives in the user's state folder until it is saved or discarded,
 * so that a viewer that is killed loses nothing. A window holds a lock on the one that it shows. */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

typedef struct RsUnsavedRecording RsUnsavedRecording;

RsUnsavedRecording *rs_unsaved_recording_new (const char *title, GError **error);
/* NULL unless @path is a draft that no window holds. */
RsUnsavedRecording *rs_unsaved_recording_claim (const char *path);
/* Lets go of it, and leaves the file. */
void rs_unsaved_recording_free (RsUnsavedRecording *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsUnsavedRecording, rs_unsaved_recording_free)
/* Also removes the file. */
void rs_unsaved_recording_discard (RsUnsavedRecording *self);

const char *rs_unsaved_recording_get_path (const RsUnsavedRecording *self);

/* The paths of the drafts that no window holds, newest first. */
GStrv rs_list_unsaved_recordings (void);

G_END_DECLS
