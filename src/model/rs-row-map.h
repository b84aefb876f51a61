/* Translates one profile's indexes into a builder's, copying a shared row when it is first asked for. So
 * the builder gets no text that nothing uses. */
#pragma once

#include "model/rs-builder.h"

G_BEGIN_DECLS

/* Returns the builder's function for @func, whose strings and library are already the builder's. */
typedef RsFuncIndex (*RsFuncMatcher) (RsBuilder *builder, const RsFunc *func, gpointer user_data);

typedef struct RsRowMap RsRowMap;

/* Without a @matcher, functions are the same only if they are equal. */
RsRowMap *rs_row_map_new (RsBuilder *builder, const RsProfile *source, RsFuncMatcher matcher,
                          gpointer user_data);
void rs_row_map_free (RsRowMap *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsRowMap, rs_row_map_free)

/* @kind is one of RS_COLUMN_STRING to RS_COLUMN_SCHEMA. RS_NONE stays. */
guint32 rs_row_map_get (RsRowMap *self, RsColumnKind kind, guint32 row);
/* Translates every such column of @table, whose rows came from the source, and adds @shift_ns to its times.
 */
void rs_row_map_apply (RsRowMap *self, RsRows *table, const RsTableLayout *layout, gint64 shift_ns);

G_END_DECLS
