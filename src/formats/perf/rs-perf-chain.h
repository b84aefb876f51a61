/* Gathers the frames of one sample of `perf script`, innermost first, and makes a stack of them. */
#pragma once

#include "formats/io/rs-json.h"

G_BEGIN_DECLS

typedef struct RsPerfChain RsPerfChain;

RsPerfChain *rs_perf_chain_new (RsBuilder *builder);
void rs_perf_chain_free (RsPerfChain *self);

/* These fail if the line is not of their kind. */
gboolean rs_perf_chain_add_frame (RsPerfChain *self, RsText line);
gboolean rs_perf_chain_add_source (RsPerfChain *self, RsText line);

guint rs_perf_chain_get_length (const RsPerfChain *self);
/* Empties the chain. RS_NONE if it was empty. */
RsStackIndex rs_perf_chain_take_stack (RsPerfChain *self);
void rs_perf_chain_clear (RsPerfChain *self);

G_END_DECLS
