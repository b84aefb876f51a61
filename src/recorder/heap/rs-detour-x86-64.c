#include "recorder/heap/rs-detour.h"

#include "recorder/heap/rs-instruction.h"
#include "recorder/protocol/rs-arch.h"
#include "recorder/protocol/rs-text.h"

#define JUMP "\xe9"
#define JUMP_THROUGH "\xff\x25"
#define PUSH_FROM "\xff\x35"
#define LOAD_SIXTH_ARGUMENT "\x4c\x8d\x0d" /* lea, into r9 */

static void
put_offset (uint8_t *at, const uint8_t *end, uintptr_t target)
{
  int32_t offset = (int32_t) (target - (uintptr_t) end);

  rs_copy_unchecked (at, &offset, sizeof offset);
}

/* An instruction that ends in the offset of @target. Returns its end. */
static uint8_t *
put_relative (uint8_t *at, const char *opcode, uintptr_t target)
{
  size_t length = rs_text_length (opcode);
  uint8_t *end = at + length + sizeof (int32_t);

  rs_copy_unchecked (at, opcode, length);
  put_offset (at + length, end, target);
  return end;
}

static uint8_t *
put_copy (uint8_t *to, const uint8_t *from, RsInstruction instruction)
{
  int32_t offset;

  rs_copy_unchecked (to, from, instruction.size);
  if (instruction.offset_at != 0)
    {
      rs_copy_unchecked (&offset, from + instruction.offset_at, sizeof offset);
      put_offset (to + instruction.offset_at, to, (uintptr_t) from + offset);
    }
  return to + instruction.size;
}

/* A call is long enough to be the last that moves. It returns into the function, which unwinders know. NULL
 * if the instruction cannot move. */
static uint8_t *
move_instruction (RsDetour *self, uint8_t *to, const uint8_t *from, RsInstruction instruction)
{
  switch (instruction.kind)
    {
    case RS_INSTRUCTION_PLAIN:
      return put_copy (to, from, instruction);
    case RS_INSTRUCTION_JUMP:
      return put_relative (to, JUMP, instruction.target);
    case RS_INSTRUCTION_BRANCH:
      return put_relative (to, (char[]){ 0x0f, (char) (0x80 | instruction.condition), 0 },
                           instruction.target);
    case RS_INSTRUCTION_CALL:
      return put_relative (put_relative (to, PUSH_FROM, (uintptr_t) &self->resumed), JUMP,
                           instruction.target);
    default:
      return NULL;
    }
}

/* Whether the function has no jump into the middle of what has moved. */
static bool
stays_clear (const RsDetour *self, const uint8_t *function, size_t size)
{
  for (const uint8_t *at = function; at < function + size;)
    {
      RsInstruction instruction = rs_instruction_decode (at);

      if (instruction.kind == RS_INSTRUCTION_UNKNOWN
          || (instruction.target > (uintptr_t) self->patched && instruction.target < self->resumed))
        return false;
      at += instruction.size;
    }
  return true;
}

/* An indirect call must still land on endbr64. */
static size_t
measure_landing_pad (const uint8_t *code)
{
  return code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e && code[3] == 0xfa ? 4 : 0;
}

bool
rs_detour_prepare (RsDetour *self, uint8_t *function, size_t size, RsDetourHook hook, const void *data)
{
  const uint8_t *from = function + measure_landing_pad (function);
  uint8_t *to = self->moved;

  self->hook = hook;
  self->data = data;
  self->patched = (uint8_t *) from;
  if (from + RS_JUMP_SIZE > function + size)
    return false;
  while (from < self->patched + RS_JUMP_SIZE)
    {
      RsInstruction instruction = rs_instruction_decode (from);

      to = move_instruction (self, to, from, instruction);
      if (to == NULL)
        return false;
      from += instruction.size;
    }
  self->resumed = (uintptr_t) from;
  put_relative (to, JUMP, self->resumed);
  put_relative (put_relative (self->entry, LOAD_SIXTH_ARGUMENT, (uintptr_t) self), JUMP_THROUGH,
                (uintptr_t) &self->hook);
  return stays_clear (self, function, size);
}

void
rs_detour_apply (const RsDetour *self)
{
  put_relative (self->patched, JUMP, (uintptr_t) self->entry);
}
