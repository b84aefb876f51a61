/* Finds a source file as it was when the profile was made. Blocking. */
#pragma once

#include "model/stacks/rs-source-file.h"

G_BEGIN_DECLS

typedef enum
{
  RS_SOURCE_WHOLE,   /* The recorded file, as far as anything tells. */
  RS_SOURCE_KEPT,    /* The passages that the profile holds; the other lines are blank. */
  RS_SOURCE_NEWER,   /* From a chosen folder. It is newer than the profile, as any copy may be. */
  RS_SOURCE_CHANGED, /* Not the recorded file. */
} RsSourceState;

/* The file of @func, as rs_source_file_load () finds it. The kept passages are used only if they have @line.
 */
RsSourceFile *rs_recorded_source_load (const RsProfile *profile, RsFuncIndex func, guint32 line,
                                       const char *const *folders, RsSourceState *out_state, GError **error);

G_END_DECLS
