/* The function's prologue says where its frame record is, or the least distance to it. */
#include "collector/unwind/rs-recovery.h"

#define WORD sizeof (guint64)
#define MAX_PUSHED_ARGUMENTS 256
#define MAX_DYNAMIC_FRAME (1 << 20)
#define MAX_CANDIDATES 64

/* The least distance from the stack pointer up to the frame record. */
static guint64
measure_frame (RsLocation location, gboolean *out_fixed)
{
  guint64 since = 0, size;
  guint pushed = 0;
  RsUnwindRule rule;
  RsFde fde;

  *out_fixed = FALSE;
  if (!rs_module_find_fde (location.module, location.address, &fde))
    return 0;
  rule = rs_unwind_rule_from_fde (&fde, location.address, &since);
  for (guint i = 0; i < RS_N_CALLEE_SAVED; i++)
    if (!RS_HAS_LINK_REGISTER && rule.slots[i] != RS_SLOT_LOST && rule.slots[i] > RS_FRAME_RECORD_SIZE / WORD)
      pushed++;
  /* A cold part of a function has its prologue elsewhere. */
  if (since <= fde.start)
    return pushed * WORD;
  size = rs_isa_measure_locals (rs_get_code_between (location.module, fde.start, fde.end), since - fde.start,
                                out_fixed);
  return size + pushed * WORD;
}

gboolean
rs_recover_frame_pointer (const RsRecovery *recovery, const RsWalkFrame *frame, guint64 *out_frame_pointer)
{
  gboolean fixed;
  guint64 least = frame->stack_pointer + measure_frame (frame->location, &fixed);
  guint64 first = (least + RS_STACK_ALIGNMENT - 1) / RS_STACK_ALIGNMENT * RS_STACK_ALIGNMENT;
  guint64 reach = fixed ? MAX_PUSHED_ARGUMENTS : MAX_DYNAMIC_FRAME;
  guint64 return_address;
  guint n_candidates = 0;

  for (guint64 distance = 0;
       distance <= reach && n_candidates < MAX_CANDIDATES
       && rs_stack_memory_read (recovery->memory, first + distance + WORD, &return_address);
       distance += RS_STACK_ALIGNMENT)
    {
      gboolean predicted = fixed && distance == 0;
      RsLink link =
          rs_recovery_check_link (recovery, rs_strip_code_pointer (return_address), frame->location);

      if (link == RS_LINK_REFUTED || (link == RS_LINK_POSSIBLE && !predicted))
        continue;
      n_candidates++;
      if ((predicted && link == RS_LINK_PROVED) || rs_recovery_callers_fit (recovery, first + distance))
        {
          *out_frame_pointer = first + distance;
          return TRUE;
        }
    }
  return FALSE;
}
