/* Takes the traces of call tracing out of a sample of the calling thread. */
#include "recorder/calls/rs-call-hooks.h"
#include "recorder/calls/rs-call-shadow.h"
#include "recorder/calls/rs-call-stack.h"
#include "recorder/core/rs-hooks.h"

enum
{
  STACK_ALIGNMENT = 16,
  MAX_LEAF_FRAME_SIZE = 1 << 20,
};

static uintptr_t
get_true_return (const RsShadow *shadow)
{
  return shadow != NULL ? shadow->return_address : rs_hook_get_return ();
}

/* ---- Return addresses that have left their slot ----
 *
 * One belongs to the nearest call above it that has not returned. That call is either open, or on a stack
 * that was switched away from and back to. The second kind is told from calls that a jump has left by the
 * frame pointer, which is saved beside the return address. */

static const RsShadow *
find_unreturned (uintptr_t slot)
{
  const RsShadow *shadow = slot % STACK_ALIGNMENT != 0 ? rs_shadow_find (slot) : NULL;

  return shadow != NULL && shadow->frame_tag != 0 ? shadow : NULL;
}

static bool
is_open (const RsShadow *shadow, uintptr_t slot)
{
  const RsThreadCalls *calls = rs_current_thread != NULL ? rs_current_thread->calls : NULL;

  return calls != NULL
         && (rs_calls_is_open (&calls->own, shadow->depth, slot)
             || rs_calls_is_open (&calls->aside, shadow->depth, slot));
}

static void
restore_moved_returns (RsWord *words, uintptr_t address, size_t n_words)
{
  const RsShadow *open = NULL, *closed = NULL;

  for (size_t i = n_words; i-- > 0;)
    {
      uintptr_t slot = address + i * sizeof *words;
      const RsShadow *shadow = find_unreturned (slot);

      if (shadow != NULL)
        {
          closed = is_open (shadow, slot) ? NULL : shadow;
          open = closed == NULL ? shadow : open;
        }
      if (rs_hook_is_return (words[i]))
        words[i] = get_true_return (
            closed != NULL && i > 0 && closed->frame_tag == rs_shadow_tag_frame (words[i - 1]) ? closed
                                                                                               : open);
    }
}

static const RsShadow *
find_innermost_call (const uint64_t registers[RS_SAMPLE_N_REGISTERS])
{
  uintptr_t first = registers[RS_SAMPLE_SP] - sizeof (uintptr_t);

  for (uintptr_t slot = first; slot - first < MAX_LEAF_FRAME_SIZE; slot += STACK_ALIGNMENT)
    {
      const RsShadow *shadow = find_unreturned (slot);

      if (shadow != NULL
          && (is_open (shadow, slot) || shadow->frame_tag == rs_shadow_tag_frame (registers[RS_SAMPLE_FP])))
        return shadow;
    }
  return NULL;
}

/* ---- Samples ---- */

uintptr_t
rs_calls_read_return (uintptr_t slot)
{
  uintptr_t word = *(const RsWord *) slot;

  return !RS_RETURN_ADDRESS_MOVES && rs_hook_is_return (word) ? get_true_return (rs_shadow_find (slot))
                                                              : word;
}

void
rs_calls_restore_stack (uint8_t *copy, uintptr_t address, size_t size)
{
  RsWord *words = (RsWord *) copy;

  if (rs_shadow_chunks == NULL)
    return;
  if (RS_RETURN_ADDRESS_MOVES)
    restore_moved_returns (words, address, size / sizeof *words);
  else
    for (size_t i = 0; i < size / sizeof *words; i++)
      if (rs_hook_is_return (words[i]))
        words[i] = get_true_return (rs_shadow_find (address + i * sizeof *words));
}

/* A stub has no unwind table, so a sample in one is moved to a place that has. */
void
rs_calls_restore_registers (uint64_t registers[RS_SAMPLE_N_REGISTERS])
{
  uintptr_t pc = registers[RS_SAMPLE_PC], self = 0;
  const RsStub *stub = (const RsStub *) (pc - pc % sizeof (RsStub));
  uint64_t *link = rs_find_link_register (registers);

  if (rs_shadow_chunks == NULL)
    return;
  if (link != NULL && rs_hook_is_return (*link))
    *link = get_true_return (find_innermost_call (registers));
  if (rs_hook_is_frameless_at (pc))
    registers[RS_SAMPLE_PC] = get_true_return (rs_shadow_find (registers[RS_SAMPLE_SP] - sizeof pc));
  if (pc % sizeof *stub < sizeof stub->code
      && rs_read_own_memory (&self, (uintptr_t) &stub->self, sizeof self) > 0 && self == (uintptr_t) stub)
    rs_stub_move_sample (stub, registers, (uintptr_t) rs_hook_function_enter);
}
