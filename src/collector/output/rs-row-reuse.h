/* Adds the profile's processes, threads and counters. A flight recording uses the rows of those that it has
 * forgotten again, so that a program that keeps making new ones does not make it grow. */
#pragma once

#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

typedef struct RsRowReuse RsRowReuse;

RsRowReuse *rs_row_reuse_new (RsBuilder *builder);
void rs_row_reuse_free (RsRowReuse *self);

/* Frees the rows of all that ended before @time_ns. The builder must hold no events. */
void rs_row_reuse_collect (RsRowReuse *self, gint64 time_ns);

/* As the builder's functions of these names. A parent or a creator must come first, so the row lies beyond
 * @after, unless that is RS_NONE. */
RsProcessIndex rs_row_reuse_add_process (RsRowReuse *self, RsProcessIndex after, RsStringIndex pid,
                                         RsStringIndex name);
RsThreadIndex rs_row_reuse_add_thread (RsRowReuse *self, RsThreadIndex after, RsProcessIndex process,
                                       RsStringIndex tid, RsStringIndex name);
RsCounter *rs_row_reuse_add_counter (RsRowReuse *self, RsProcessIndex process, RsStringIndex name);

G_END_DECLS
