#include "symbols/rs-isa.h"

#include "symbols/rs-arm64-instruction.h"

#define CHOOSE_SIGRETURN 0xd2801168 /* mov x8, #139 */
#define MAX_PLT_ENTRY 24
/* Compilers schedule other instructions into a prologue, but not this many. */
#define MAX_PROLOGUE 128

/* An entry is: bti c; adrp x16; ldr x17; add x16; autia1716; br x17. The first and the fifth are optional,
 * and no-ops may pad it. */
gsize
rs_isa_find_plt_entry (RsSlice plt, gsize offset, gsize *out_start)
{
  gsize start = offset - offset % RS_ARM64_SIZE, end;

  if (rs_arm64_at (plt, start) != RS_ARM64_BTI_C)
    {
      while (start > 0 && offset - start < MAX_PLT_ENTRY
             && !rs_arm64_is_page_into_x16 (rs_arm64_at (plt, start)))
        start -= RS_ARM64_SIZE;
      if (start > 0 && rs_arm64_at (plt, start - RS_ARM64_SIZE) == RS_ARM64_BTI_C)
        start -= RS_ARM64_SIZE;
    }
  for (end = start; end - start < MAX_PLT_ENTRY && rs_arm64_at (plt, end) != RS_ARM64_JUMP_X17;)
    end += RS_ARM64_SIZE;
  *out_start = start;
  return MAX (end, offset - offset % RS_ARM64_SIZE) + RS_ARM64_SIZE - start;
}

gboolean
rs_isa_decode_plt_entry (RsSlice code, guint64 address, guint64 *out_slot)
{
  gsize at = rs_isa_measure_landing_pad (code);
  guint32 page = rs_arm64_at (code, at), load = rs_arm64_at (code, at + 4);

  *out_slot =
      rs_isa_get_relative_operand (code, address, at + 4) + rs_arm64_field (load, 10, 12) * sizeof (guint64);
  return rs_arm64_is_page_into_x16 (page) && (load & 0xffc003ff) == 0xf9400211
         && (rs_arm64_at (code, at + 12) == RS_ARM64_JUMP_X17
             || rs_arm64_at (code, at + 16) == RS_ARM64_JUMP_X17);
}

guint64
rs_isa_get_relative_operand (RsSlice code, guint64 address, gsize size)
{
  guint32 word = rs_arm64_at (code, size - RS_ARM64_SIZE);

  address += size - RS_ARM64_SIZE;
  return rs_arm64_is_address (word) ? rs_arm64_get_address (word, address)
                                    : rs_arm64_get_target (word, address);
}

gsize
rs_isa_measure_landing_pad (RsSlice code)
{
  return rs_arm64_is_bti (rs_arm64_at (code, 0)) ? RS_ARM64_SIZE : 0;
}

gsize
rs_isa_measure_nops (RsSlice code, gsize wanted)
{
  gsize size = 0;

  for (; size < wanted; size += RS_ARM64_SIZE)
    if (rs_arm64_at (code, size) != RS_ARM64_NOP)
      return 0;
  return size;
}

RsCallKind
rs_isa_decode_call (RsSlice before, guint64 return_address, guint64 *out_operand)
{
  guint32 word = return_address % RS_ARM64_SIZE == 0 ? rs_arm64_at (before, 0) : 0;

  *out_operand = rs_arm64_get_target (word, return_address - RS_ARM64_SIZE);
  return rs_arm64_is_call (word)            ? RS_CALL_DIRECT
         : rs_arm64_is_indirect_call (word) ? RS_CALL_INDIRECT
                                            : RS_CALL_NONE;
}

gboolean
rs_isa_ends_in_call (RsSlice before)
{
  guint64 operand;

  return rs_isa_decode_call (before, 0, &operand) != RS_CALL_NONE;
}

static gboolean
next_instruction (RsSlice code, gsize *offset, guint32 *out_word)
{
  *out_word = rs_arm64_at (code, *offset);
  *offset += RS_ARM64_SIZE;
  return *offset <= code.size;
}

gboolean
rs_isa_next_jump (RsSlice code, guint64 address, gsize *offset, guint64 *out_target)
{
  for (guint32 word; next_instruction (code, offset, &word);)
    if (rs_arm64_is_jump (word) || rs_arm64_is_conditional (word))
      {
        *out_target = rs_isa_get_relative_operand (code, address, *offset);
        return TRUE;
      }
  return FALSE;
}

gboolean
rs_isa_next_far_branch (RsSlice code, guint64 address, gsize *offset, guint64 *out_target)
{
  for (guint32 word; next_instruction (code, offset, &word);)
    if (rs_arm64_is_jump (word) || rs_arm64_is_call (word))
      {
        *out_target = rs_isa_get_relative_operand (code, address, *offset);
        return TRUE;
      }
  return FALSE;
}

gboolean
rs_isa_next_field_load (RsSlice code, gsize *offset, guint32 *out_field)
{
  for (guint32 word; next_instruction (code, offset, &word);)
    if ((word & 0x3fc00000) == 0x39400000 && rs_arm64_field (word, 5, 5) != RS_ARM64_SP) /* ldr, ldrh, ldrb */
      {
        *out_field = rs_arm64_field (word, 10, 12) << (word >> 30);
        if (*out_field != 0)
          return TRUE;
      }
  return FALSE;
}

gboolean
rs_isa_has_indirect_jump (RsSlice code)
{
  gsize offset = 0;

  for (guint32 word; next_instruction (code, &offset, &word);)
    if (rs_arm64_is_indirect_jump (word))
      return TRUE;
  return FALSE;
}

gboolean
rs_isa_is_sigreturn (RsSlice code)
{
  return rs_arm64_at (code, 0) == CHOOSE_SIGRETURN && rs_arm64_at (code, RS_ARM64_SIZE) == RS_ARM64_SYSCALL;
}

gboolean
rs_isa_is_syscall (RsSlice code)
{
  return rs_arm64_at (code, 0) == RS_ARM64_SYSCALL;
}

/* The frame pointer is set to the stack pointer plus a constant, and more may be reserved after that. */
guint64
rs_isa_measure_locals (RsSlice function, gsize since, gboolean *out_fixed)
{
  gsize offset = 0, record_offset = 0;
  guint64 total = 0;

  *out_fixed = TRUE;
  for (guint32 word; *out_fixed && next_instruction (function, &offset, &word);)
    if (record_offset == 0 && rs_arm64_sets_frame_pointer (word))
      {
        record_offset = offset;
        total = rs_arm64_get_addend (word);
      }
    else if (record_offset != 0 && (word & 0xff8003ff) == 0xd10003ff) /* sub sp, sp, #size */
      {
        *out_fixed = offset < MAX (since, record_offset) + MAX_PROLOGUE;
        total += *out_fixed ? rs_arm64_get_addend (word) : 0;
      }
    else if (record_offset != 0 && rs_arm64_moves_stack_freely (word))
      *out_fixed = FALSE;
  *out_fixed &= record_offset != 0;
  return total;
}
