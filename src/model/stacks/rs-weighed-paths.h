/* The paths that have weight, and their callers, with sums. It costs what the weights touch, however
 * many paths there are. Trees and function lists are both read off it. */
#pragma once

#include "model/stacks/rs-call-paths.h"
#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

/* Item 0 stands above the roots, and is nobody's child or sibling. parent < the item's own index. */
typedef struct
{
  RsPathIndex path;
  RsFuncIndex func;
  guint32 parent;
  guint32 first_child;
  guint32 next_sibling;
  gboolean ends_stack; /* Whether a stack that occurs ends here. */
  double self;
  double total;
  guint64 self_count;
  guint64 total_count;
} RsWeighedPath;

typedef struct
{
  RsWeighedPath *items;
  guint32 n_items;
  RsEstimated *estimated; /* Per item, or NULL: most profiles have none, and need not pay for it. */
} RsWeighedPaths;

static inline RsEstimated
rs_weighed_paths_get_estimated (const RsWeighedPaths *self, guint32 item)
{
  return self->estimated != NULL ? self->estimated[item] : (RsEstimated){ 0 };
}

RsWeighedPaths rs_weighed_paths_make (const RsCallPaths *paths, const RsStackWeights *weights);
void rs_weighed_paths_clear (RsWeighedPaths *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RsWeighedPaths, rs_weighed_paths_clear)

G_END_DECLS
