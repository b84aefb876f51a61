#include "collector/arch/rs-unwind-arch.h"

#include "symbols/rs-arm64-instruction.h"
#include "symbols/rs-location.h"

#define MAX_FOLLOWED 512
#define MAX_PENDING 16

typedef enum
{
  LINK_UNKNOWN,
  LINK_IS_LIVE, /* The link register holds the return address, and the frame pointer is the caller's. */
  LINK_IS_SAVED,
} LinkState;

/* What an instruction that is about to run says of the state before it. Only a PLT entry, a linker's veneer
 * or a tail call jumps through x16 or x17. */
static LinkState
judge (guint32 word)
{
  if (rs_arm64_transfers_link (word))
    return rs_arm64_field (word, 22, 1) ? LINK_IS_SAVED : LINK_IS_LIVE;
  if (rs_arm64_sets_frame_pointer (word) || rs_arm64_is_return (word) || word == RS_ARM64_JUMP_X16
      || word == RS_ARM64_JUMP_X17)
    return LINK_IS_LIVE;
  return rs_arm64_is_call (word) || rs_arm64_is_indirect_call (word) ? LINK_IS_SAVED : LINK_UNKNOWN;
}

static gboolean
contains (const guint64 *addresses, guint length, guint64 address)
{
  for (guint i = 0; i < length; i++)
    if (addresses[i] == address)
      return TRUE;
  return FALSE;
}

/* Follows the code to the first instruction that tells. The vDSO has no CFI, and most of its time is in
 * leaves. */
int
rs_find_frameless_cfa_offset (RsLocation next)
{
  guint64 pending[MAX_PENDING], jumps[MAX_PENDING];
  guint n_pending = 0, n_jumps = 0;

  for (guint i = 0; i < MAX_FOLLOWED; i++)
    {
      guint32 word = rs_arm64_at (rs_location_get_code (next), 0);
      gboolean is_jump = rs_arm64_is_jump (word);

      if (judge (word) != LINK_UNKNOWN)
        return judge (word) == LINK_IS_LIVE ? 0 : -1;
      if (rs_arm64_is_conditional (word) && n_pending < MAX_PENDING)
        pending[n_pending++] = rs_arm64_get_target (word, next.address);
      if (is_jump && n_jumps < MAX_PENDING && !contains (jumps, n_jumps, next.address))
        {
          jumps[n_jumps++] = next.address;
          next.address = rs_arm64_get_target (word, next.address);
        }
      else if (!is_jump && word != 0 && !rs_arm64_is_indirect_jump (word))
        next.address += RS_ARM64_SIZE;
      else if (n_pending > 0)
        next.address = pending[--n_pending];
      else
        break;
    }
  return -1;
}

RsRegisters
rs_registers_from_signal_context (const guint64 *saved)
{
  RsRegisters registers = { .known = RS_ALL_REGISTERS };

  memcpy (registers.value, saved, RS_SIGNAL_CONTEXT_SIZE);
  return registers;
}
