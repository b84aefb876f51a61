/* A recording that has not been saved. It lives in the user's state folder until it is saved or discarded,
 * so that a viewer that is killed loses nothing. A window holds a lock on the one that it shows. */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

typedef struct RsDraft RsDraft;

RsDraft *rs_draft_new (const char *title, GError **error);
/* NULL unless @path is a draft that no window holds. */
RsDraft *rs_draft_claim (const char *path);
/* Lets go of it, and leaves the file. */
void rs_draft_free (RsDraft *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsDraft, rs_draft_free)
/* Also removes the file. */
void rs_draft_discard (RsDraft *self);

const char *rs_draft_get_path (const RsDraft *self);

/* The paths of the drafts that no window holds, newest first. */
GStrv rs_list_drafts (void);

G_END_DECLS
