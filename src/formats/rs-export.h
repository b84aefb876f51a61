/* Decides what goes into a file: the whole profile or a selection, with or without what is private. */
#pragma once

#include "formats/rs-save.h"
#include "model/profile/rs-notes.h"

G_BEGIN_DECLS

typedef struct
{
  gboolean for_sharing;
  const RsNotes *notes; /* In place of the profile's own, or NULL. */
  const char *view;     /* The same for RS_VIEW_PROPERTY. */
} RsExport;

/* The profile to save with @options. Their part and paths may be given for any format: they are applied to
 * the profile, and taken out of @options, unless the format's writer does that itself. With paths, @profile
 * must be theirs. Blocking; any thread may call it. */
RsProfile *rs_export_prepare (const RsExport *self, const RsProfile *profile, RsSaveOptions *options,
                              GError **error);

G_END_DECLS
