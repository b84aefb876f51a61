/* The heaviest functions as RS_FRAMES_OWN shows them, each with the library call that costs it most. It reads
 * the plain paths, which still have those calls. */
#pragma once

#include "model/stacks/rs-weighed-paths.h"

G_BEGIN_DECLS

typedef struct
{
  RsFuncIndex func;
  double self;
  double total; /* 0 if it is not known. */
  RsEstimated estimated;
  gboolean is_folded; /* `self` differs from what the plain paths show. */
  /* Or RS_NONE. For code without a name and without a caller of the program's own, it is the function that
   * its library was entered by. */
  RsFuncIndex call;
  double in_call;
} RsOwnCost;

/* Each returns at most @limit RsOwnCost, heaviest first. @weighed is of the profile's plain paths. */

/* A stack that has none of the program's own functions counts for its last. */
GArray *rs_own_costs_list (const RsProfile *profile, const RsWeighedPaths *weighed, guint limit);
/* The other functions, with nothing folded. */
GArray *rs_own_costs_list_foreign (const RsProfile *profile, const RsWeighedPaths *weighed, guint limit);

G_END_DECLS
