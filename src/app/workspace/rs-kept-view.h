/* What a user is looking at, to be shown again: when the file that it is saved in is opened, or in the next
 * run of the program. It is JSON, which docs/hand-over.md describes. Functions, threads and weights go by
 * name. */
#pragma once

#include "app/workspace/rs-workspace.h"

G_BEGIN_DECLS

typedef enum
{
  RS_KEEP_ALL,
  RS_KEEP_FOR_EXCERPT,  /* For a file to which the threads, range and transforms have been applied. */
  RS_KEEP_FOR_NEXT_RUN, /* Whose code may be another. */
} RsKeptParts;

char *rs_workspace_dup_view (RsWorkspace *workspace, RsKeptParts parts);

typedef struct RsKeptView RsKeptView;

/* @json is untrusted. NULL if it is NULL, too large, or no view. */
RsKeptView *rs_kept_view_new (const char *json);
void rs_kept_view_free (RsKeptView *self);

/* For rs_workspace_suggest_page (). */
const char *rs_kept_view_get_page (const RsKeptView *self);
/* Takes @self, and applies all but the page as soon as @document has results for the profile that it has now.
 * What does not fit that profile is left out. */
void rs_kept_view_restore (RsKeptView *self, RsDocument *document);

G_END_DECLS
