#include "collector/arch/rs-unwind-arch.h"

#include "recorder/protocol/rs-arch.h"

#define WORD ((int) sizeof (guint64))
#define MAX_FRAME_SIZE (1 << 20)
#define STACK_PROBE_SIZE 7
#define POP_RBP "\x5d"

RsRegisters
rs_registers_from_signal_context (const guint64 *saved)
{
  RsRegisters registers = { .known = RS_ALL_REGISTERS };
  ucontext_t context;

  memcpy (context.uc_mcontext.gregs, saved, RS_SIGNAL_CONTEXT_SIZE);
  rs_read_registers (&context, registers.value);
  return registers;
}

/* ---- HotSpot ---- */

/* sub $size, %rsp. Returns the size, or 0. */
static guint
read_stack_adjustment (RsCursor *code)
{
  guint opcode = rs_cursor_read (code, 3);
  guint size = opcode == 0xec8348   ? rs_cursor_read (code, 1)
               : opcode == 0xec8148 ? rs_cursor_read (code, 4)
                                    : 0;

  return size % WORD == 0 && size < MAX_FRAME_SIZE ? size : 0;
}

/* mov %rbp, offset(%rsp) */
static gboolean
read_frame_pointer_store (RsCursor *code, guint offset)
{
  guint opcode = rs_cursor_read (code, 4);

  if (opcode == 0x242c8948)
    return offset == 0;
  return (opcode == 0x246c8948 || opcode == 0x24ac8948)
         && rs_cursor_read (code, opcode == 0x246c8948 ? 1 : 4) == offset;
}

gboolean
rs_hotspot_decode_prologue (RsSlice code, RsHotspotPrologue *out_prologue)
{
  RsCursor cursor = rs_cursor_at (code, 0);
  guint size;

  if (RS_SLICE_STARTS_WITH (code, "\x55\x48\x89\xe5") || RS_SLICE_STARTS_WITH (code, "\x55\x48\x8b\xec"))
    {
      *out_prologue = (RsHotspotPrologue){ 4, 1, -1 };
      return TRUE;
    }
  /* mov %eax, -far(%rsp); push %rbp; sub */
  if (RS_SLICE_STARTS_WITH (code, "\x89\x84\x24")
      && RS_SLICE_STARTS_WITH (rs_slice_cut (code, STACK_PROBE_SIZE - 1, 2), "\xff\x55"))
    {
      cursor = rs_cursor_at (code, STACK_PROBE_SIZE + 1);
      size = read_stack_adjustment (&cursor);
      *out_prologue =
          (RsHotspotPrologue){ cursor.offset, STACK_PROBE_SIZE + 1, (int) size + RS_FRAME_RECORD_SIZE };
      return size > 0;
    }
  /* A small frame needs no probe. */
  size = RS_SLICE_STARTS_WITH (code, "\x48\x81\xec") ? read_stack_adjustment (&cursor) : 0;
  *out_prologue = (RsHotspotPrologue){ cursor.offset, cursor.offset, (int) size + RS_CALL_PUSH_SIZE };
  return size > 0 && read_frame_pointer_store (&cursor, size - WORD);
}

/* An epilogue is: add to %rsp; pop %rbp; cmp offset(%r15), %rsp; ja; ret. Returns the CFA's offset, or -1
 * unless @code is past the add. */
static int
decode_epilogue (RsSlice code)
{
  gsize jump = RS_SLICE_STARTS_WITH (code, "\x49\x3b\xa7")   ? 7
               : RS_SLICE_STARTS_WITH (code, "\x49\x3b\x67") ? 4
                                                             : 0;

  if (RS_SLICE_STARTS_WITH (code, POP_RBP))
    return RS_FRAME_RECORD_SIZE;
  if (RS_SLICE_STARTS_WITH (rs_slice_cut (code, jump, 2), "\x0f\x87"))
    code = rs_slice_cut (code, jump + 6, 1);
  return RS_SLICE_STARTS_WITH (code, "\xc3") ? RS_CALL_PUSH_SIZE : -1;
}

int
rs_hotspot_get_cfa_offset (RsHotspotPrologue prologue, gint64 offset, RsSlice code_at_pc, gboolean after_call)
{
  int in_epilogue = after_call ? -1 : decode_epilogue (code_at_pc);

  if (offset < prologue.size)
    return offset < prologue.pushed_at ? RS_CALL_PUSH_SIZE : RS_FRAME_RECORD_SIZE;
  return in_epilogue >= 0 ? in_epilogue : prologue.cfa_offset;
}
