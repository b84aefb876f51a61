#include "code/rs-jump-lanes.h"

#include "model/markers/rs-marker.h"

#define ALL_LANES ((1u << RS_N_JUMP_LANES) - 1)

static int
compare_lengths (gconstpointer a, gconstpointer b)
{
  const RsJumpRow *left = *(RsJumpRow *const *) a, *right = *(RsJumpRow *const *) b;

  return RS_COMPARE (left->last - left->first, right->last - right->first);
}

static void
place_arrow (RsJumpRow *rows, RsJumpRow *target)
{
  guint taken = 0;

  for (guint i = target->first; i <= target->last && taken != ALL_LANES; i++)
    taken |= rows[i].up | rows[i].down;
  target->lane = g_bit_nth_lsf (~taken, -1);
  for (guint i = target->first; i < target->last && target->lane != RS_JUMP_LANE_NONE; i++)
    {
      rows[i].down |= 1 << target->lane;
      rows[i + 1].up |= 1 << target->lane;
    }
}

RsJumpRow *
rs_jump_lanes_new (const RsInstructionList *list)
{
  RsJumpRow *rows = g_new0 (RsJumpRow, list->instructions->len);
  g_autoptr (GPtrArray) targets = g_ptr_array_new ();

  for (guint from = 0; from < list->instructions->len; from++)
    {
      guint to = rs_instruction_list_follow_jump (list, from);

      if (to == RS_NONE)
        continue;
      if (!rows[to].is_target)
        {
          rows[to] = (RsJumpRow){ .is_target = TRUE, .first = to, .last = to };
          g_ptr_array_add (targets, &rows[to]);
        }
      rows[to].first = MIN (rows[to].first, from);
      rows[to].last = MAX (rows[to].last, from);
    }
  g_ptr_array_sort (targets, compare_lengths);
  for (guint i = 0; i < targets->len; i++)
    place_arrow (rows, targets->pdata[i]);
  return rows;
}
