/* Numbers the rows of a tree depth first, so that every subtree is one run of numbers. */
#pragma once

#include "model/base/rs-columns.h"

G_BEGIN_DECLS

/* A row's subtree has the numbers from first, which is its own, up to and not including end. */
typedef struct
{
  guint32 first;
  guint32 end;
} RsSubtree;

/* One per row. prefix[i] < i, or RS_NONE for a root. */
RsSubtree *rs_preorder_new (const guint32 *prefix, guint32 length);

G_END_DECLS
