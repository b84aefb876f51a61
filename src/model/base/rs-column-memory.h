/* Memory for large columns that grow. Filling fresh memory is mostly page faults, so another processor takes
 * those ahead of the writer. Any thread may call these. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Smaller blocks are better taken from malloc (). */
#define RS_COLUMN_MEMORY_LEAST_SIZE ((gsize) 1 << 20)

/* These two return NULL if the system refuses. */
gpointer rs_column_memory_new (gsize size);
/* May move the block, without copying it. All that it gains is expected to be filled soon. */
gpointer rs_column_memory_grow (gpointer block, gsize old_size, gsize size);
void rs_column_memory_free (gpointer block, gsize size);

/* Takes that expectation back, for every block. */
void rs_column_memory_rest (void);

G_END_DECLS
