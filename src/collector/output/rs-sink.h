/* Writes to a descriptor on a thread of its own, so that a slow disk or reader never holds up sampling. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct RsSink RsSink;

/* Takes over @fd. */
RsSink *rs_sink_new (int fd);
void rs_sink_push (RsSink *self, GBytes *bytes);
/* The bytes that are pushed and not yet written. */
gsize rs_sink_get_backlog (RsSink *self);
/* The errno of the first write that failed, or 0. Nothing is written after that. */
int rs_sink_get_error (RsSink *self);
/* Waits until there is no backlog. */
void rs_sink_wait (RsSink *self);
/* Writes the rest, closes the descriptor and frees the sink. Returns an errno or 0. */
int rs_sink_close (RsSink *self);

G_END_DECLS
