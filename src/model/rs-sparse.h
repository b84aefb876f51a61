/* Zeroed arrays that cost only the pages that are touched. They let a query on one small thread stay
 * cheap in a profile with millions of stacks. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

gpointer rs_sparse_alloc (gsize n_items, gsize item_size);
void rs_sparse_free (gpointer items);

#define rs_sparse_new(Type, n_items) ((Type *) rs_sparse_alloc ((n_items), sizeof (Type)))

G_END_DECLS
