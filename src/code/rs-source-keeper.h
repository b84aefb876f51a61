/* Takes passages out of source files, for a capture. Debug data may name any path, and a capture gets passed
 * on, so only what is plainly source is read. */
#pragma once

#include <sys/types.h>

#include "code/rs-kept-code.h"

G_BEGIN_DECLS

typedef struct RsSourceKeeper RsSourceKeeper;

/* What names a source file. */
typedef struct
{
  uid_t owner;     /* Another user can have only their own files kept. */
  gint64 built_ms; /* A file that is newer is not the one that ran. */
} RsSourceOrigin;

RsSourceKeeper *rs_source_keeper_new (void);
void rs_source_keeper_free (RsSourceKeeper *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsSourceKeeper, rs_source_keeper_free)

/* Takes @line and @context lines on each side of it, while there is room. */
void rs_source_keeper_take (RsSourceKeeper *self, const char *path, RsSourceOrigin origin, guint32 line,
                            guint32 context);
void rs_source_keeper_finish (RsSourceKeeper *self, RsKeptCode *code);

/* Whether the file at @path is, byte for byte, the one of which @self was kept. */
gboolean rs_kept_source_matches (const RsKeptSource *self, const char *path);

G_END_DECLS
