/* What allocations add to the weights of stacks. */
#pragma once

#include "model/profile/rs-weight.h"

G_BEGIN_DECLS

typedef struct
{
  const RsThreadIndex *threads;
  guint32 n_threads;
  RsRange range;
  RsWeight weight;
} RsHeapQuery;

/* Whether any of its threads has allocations at all. */
gboolean rs_heap_query_has_rows (const RsHeapQuery *query, const RsProfile *profile);

/* One row's part in the weight. */
typedef struct
{
  RsStackIndex stack; /* Never RS_NONE. */
  guint32 n_blocks;
  double weight;
  double variance; /* That sampling gives the weight; 0 if it is exact. */
} RsHeapShare;

typedef void (*RsHeapShareFunc) (const RsHeapShare *share, gpointer user_data);

/* Does nothing for a weight that is not one of memory. */
void rs_allocations_weigh (const RsProfile *profile, const RsHeapQuery *query, RsHeapShareFunc func,
                           gpointer user_data);

G_END_DECLS
