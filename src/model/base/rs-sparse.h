/* Zeroed arrays that cost only the pages that are touched. They let a query on one small thread stay
 * cheap in a profile with millions of stacks. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

gpointer rs_sparse_alloc (gsize n_items, gsize item_size);
void rs_sparse_free (gpointer items);
/* Frees @items, which the caller has set to 0 again. A few such arrays are kept, so that a query for each of
 * many threads does not clear or fault in the same pages every time. */
void rs_sparse_recycle (gpointer items);

#define rs_sparse_new(Type, n_items) ((Type *) rs_sparse_alloc ((n_items), sizeof (Type)))

/* The opposite, for memory from any allocator that is about to be filled: that is mostly page faults, unless
 * its pages are huge. Returns @start. */
gpointer rs_expect_dense (gpointer start, gsize size);

#define rs_dense_new(Type, n_items)                                                                          \
  ((Type *) rs_expect_dense (g_new (Type, (n_items)), (n_items) * sizeof (Type)))

G_END_DECLS
