/* One instruction moves. A function's first must stay if calls land on it: bti, or one that signs the return
 * address. */
#include "recorder/heap/rs-detour.h"

#include "recorder/protocol/rs-arch.h"

#define JUMP 0x14000000
#define JUMP_REACH (1L << 27)
#define JUMP_X16 0xd61f0200
#define ADDRESS_INTO_X5 0x10000005
#define LOAD_LITERAL 0x58000000
#define NOP 0xd503201f
#define SIGN_RETURN 0xd503233f /* paciasp */
#define WITH_SECOND_KEY 0x40
#define SIGN_TO_CHECK 0x80 /* Makes that autiasp. */

static intptr_t
get_signed (uint32_t word, unsigned lowest, unsigned width)
{
  return (int32_t) (word << (32 - lowest - width)) >> (32 - width);
}

static bool
is_jump (uint32_t word)
{
  return word >> 26 == JUMP >> 26;
}

/* The width of the offset in b.cond, cbz, cbnz, tbz or tbnz; else 0. */
static unsigned
measure_condition (uint32_t word)
{
  if ((word & 0x7e000000) == 0x36000000)
    return 14;
  return word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000 ? 19 : 0;
}

/* NULL unless it is a branch. */
static const uint32_t *
get_target (const uint32_t *at)
{
  if (is_jump (*at))
    return at + get_signed (*at, 0, 26);
  return measure_condition (*at) > 0 ? at + get_signed (*at, 5, measure_condition (*at)) : NULL;
}

static bool
is_in_reach (const void *from, const void *to)
{
  return (uintptr_t) to - (uintptr_t) from + JUMP_REACH < 2 * JUMP_REACH;
}

static bool
put_jump (uint32_t *at, const void *target)
{
  *at = JUMP | (((uintptr_t) target - (uintptr_t) at) >> 2 & 0x3ffffff);
  return is_in_reach (at, target);
}

/* For adr and ldr, with a target at a multiple of four. */
static void
put_relative (uint32_t *at, uint32_t opcode, const void *target)
{
  *at = opcode | (((uintptr_t) target - (uintptr_t) at) >> 2 & 0x7ffff) << 5;
}

/* Writes what @from does, and a jump to the instruction after it. */
static bool
move_instruction (uint32_t *to, const uint32_t *from)
{
  uint32_t word = *from;

  if (is_jump (word))
    return put_jump (to, get_target (from));
  if (measure_condition (word) > 0)
    {
      *to = (word & ~(((1U << measure_condition (word)) - 1) << 5)) | 2 << 5;
      return put_jump (to + 1, from + 1) && put_jump (to + 2, get_target (from));
    }
  if ((word & 0x1f000000) == 0x10000000) /* adr, adrp */
    {
      uintptr_t distance = (uintptr_t) get_signed (word, 5, 19) << 2 | (word >> 29 & 3);
      uintptr_t address =
          word >> 31 ? (((uintptr_t) from >> 12) + distance) << 12 : (uintptr_t) from + distance;

      put_relative (to, LOAD_LITERAL | (word & 31), to + 2);
      rs_copy_unchecked (to + 2, &address, sizeof address);
      return put_jump (to + 1, from + 1);
    }
  *to = word;
  /* Neither a call nor the load of a literal can move. */
  return word >> 26 != 0x25 && (word & 0x3b000000) != 0x18000000 && put_jump (to + 1, from + 1);
}

bool
rs_detour_prepare (RsDetour *self, uint8_t *function, size_t size, RsDetourHook hook, const void *data)
{
  const uint32_t *start = (const uint32_t *) function, *end = start + size / sizeof *start;
  uint32_t *entry = (uint32_t *) self->entry, *moved = (uint32_t *) self->moved;
  bool signs = start < end && (*start & ~WITH_SECOND_KEY) == SIGN_RETURN;
  const uint32_t *patched = start + (signs || (start < end && (*start & 0xffffff3f) == 0xd503241f));

  if (patched >= end)
    return false;
  for (const uint32_t *at = start; at < end; at++)
    if (get_target (at) == patched)
      return false;
  self->hook = hook;
  self->data = data;
  self->patched = (uint8_t *) patched;
  self->resumed = (uintptr_t) (patched + 1);
  entry[0] = signs ? *start | SIGN_TO_CHECK : NOP;
  put_relative (&entry[1], ADDRESS_INTO_X5, self);
  put_relative (&entry[2], LOAD_LITERAL | 16, &self->hook);
  entry[3] = JUMP_X16;
  moved[0] = signs ? *start : NOP;
  moved[1] = NOP; /* Aligns a literal. */
  return is_in_reach (patched, entry) && move_instruction (&moved[2], patched);
}

void
rs_detour_apply (const RsDetour *self)
{
  rs_sync_code (self, sizeof *self);
  put_jump ((uint32_t *) self->patched, self->entry);
  rs_sync_code (self->patched, RS_JUMP_SIZE);
}
