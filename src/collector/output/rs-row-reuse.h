/* Adds the profile's processes, threads and counters. A flight recording uses the rows of those that it has
 * forgotten again, so that a program that keeps making new ones does not make it grow. */
#pragma once

#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

typedef struct RsRecycler RsRecycler;

RsRecycler *rs_recycler_new (RsBuilder *builder);
void rs_recycler_free (RsRecycler *self);

/* Frees the rows of all that ended before @time_ns. The builder must hold no events. */
void rs_recycler_collect (RsRecycler *self, gint64 time_ns);

/* As the builder's functions of these names. */
RsProcessIndex rs_recycler_add_process (RsRecycler *self, RsStringIndex pid, RsStringIndex name);
RsThreadIndex rs_recycler_add_thread (RsRecycler *self, RsProcessIndex process, RsStringIndex tid,
                                      RsStringIndex name);
RsCounter *rs_recycler_add_counter (RsRecycler *self, RsProcessIndex process, RsStringIndex name);

G_END_DECLS
