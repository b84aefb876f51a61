/* The stretches in which an event loop was busy, and so answered nothing: a recording's turns between two
 * polls, and in a Firefox profile the peaks of a thread's event delay. */
#pragma once

#include "model/markers/rs-activity.h"
#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

typedef struct
{
  RsThreadIndex thread;
  RsRange range;  /* Its stacks are the thread's samples there. */
  guint32 marker; /* RS_NONE for an event delay. */
} RsLoopTurn;

/* RsLoopTurn: the longest that reach into the scope's range, longest first. Its weight is ignored. */
GArray *rs_loop_turns_find (const RsProfile *profile, const RsScope *scope, guint max_turns);

typedef struct
{
  RsStackIndex stack;
  double wall_ns;
} RsTurnStack;

/* RsTurnStack, heaviest first. Stacks with the same functions are one. */
GArray *rs_loop_turn_list_stacks (const RsProfile *profile, const RsLoopTurn *turn);

G_END_DECLS
