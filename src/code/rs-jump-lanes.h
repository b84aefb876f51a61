/* Lays out the arrows of a listing's jumps in lanes beside it. Jumps to one place share an arrow, and short
 * ones lie innermost, in lane 0. */
#pragma once

#include "code/rs-instruction-list.h"

G_BEGIN_DECLS

#define RS_N_JUMP_LANES 7
/* For an arrow that found no room. Only its ends are shown. */
#define RS_JUMP_LANE_NONE RS_N_JUMP_LANES

typedef struct
{
  guint8 up;   /* A bit for each lane that goes on to the instruction before, */
  guint8 down; /* and to the one after. */
  guint8 is_target;
  guint8 lane; /* Of the arrow that ends here. */
  guint first; /* That arrow's extent. */
  guint last;
} RsJumpRow;

/* One for each instruction. */
RsJumpRow *rs_jump_lanes_new (const RsInstructionList *list);

G_END_DECLS
