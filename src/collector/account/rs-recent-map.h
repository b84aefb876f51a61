/* A map from ids to rows that keeps only its newest entries: at least @capacity, and at most twice that. */
#pragma once

#include "model/profile/rs-copier.h"

G_BEGIN_DECLS

typedef struct
{
  GHashTable *generations[2]; /* The newer first. */
  guint capacity;
} RsRecentMap;

RsRecentMap rs_recent_map_new (guint capacity);
void rs_recent_map_clear (RsRecentMap *self);

/* Forgets what it held at the previous call. */
void rs_recent_map_age (RsRecentMap *self);
void rs_recent_map_insert (RsRecentMap *self, guint64 id, guint32 row);
/* Or RS_NONE. */
guint32 rs_recent_map_lookup (const RsRecentMap *self, guint64 id);
/* For a map of stacks: copies them into a compacted builder; see rs-name-compaction.h. */
void rs_recent_map_copy_stacks (RsRecentMap *self, RsCopier *copier);

G_END_DECLS
