/* What a user was looking at, carried over to the next run of the program. Functions, threads and weights go
 * by name, and what the new run lacks is left out. */
#pragma once

#include "app/workspace/rs-workspace.h"

G_BEGIN_DECLS

typedef struct RsKeptView RsKeptView;

RsKeptView *rs_kept_view_new (RsWorkspace *workspace);
void rs_kept_view_free (RsKeptView *self);

const char *rs_kept_view_get_page (const RsKeptView *self);
/* Takes @self, and applies it as soon as @document has results for the profile that it has now. */
void rs_kept_view_restore (RsKeptView *self, RsDocument *document);

G_END_DECLS
