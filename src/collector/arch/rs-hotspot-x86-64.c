#include "collector/arch/rs-hotspot-arch.h"

#define PUSH_RBP 0x55
#define CALL_SIZE 5

/* A prologue is "push %rbp; sub $size, %rsp", perhaps with probes of the stack before it and "mov %rsp, %rbp"
 * within; or else "sub $size, %rsp; mov %rbp, offset(%rsp)". */
RsHotspotFrameState
rs_hotspot_decode_prologue (RsSlice done, RsSlice next)
{
  for (gsize i = 0; i < done.size; i++)
    if (RS_SLICE_STARTS_WITH (rs_slice_cut (done, i, 3), "\x48\x83\xec")
        || RS_SLICE_STARTS_WITH (rs_slice_cut (done, i, 3), "\x48\x81\xec"))
      return RS_SLICE_STARTS_WITH (next, "\x48\x89\x6c\x24")
                     || RS_SLICE_STARTS_WITH (next, "\x48\x89\xac\x24")
                     || RS_SLICE_STARTS_WITH (next, "\x48\x89\x2c\x24")
                 ? RS_HOTSPOT_FRAME_ALLOCATED
                 : RS_HOTSPOT_FRAME_WHOLE;
  if ((done.size > 0 && done.data[done.size - 1] == PUSH_RBP)
      || RS_SLICE_STARTS_WITH (rs_slice_cut (done, done.size - 4, 4), "\x55\x48\x8b\xec"))
    return RS_HOTSPOT_FRAME_RECORD;
  return RS_HOTSPOT_FRAME_NONE;
}

/* An epilogue is: add to %rsp; pop %rbp; cmp offset(%r15), %rsp; ja; ret. Before JDK 16 the poll
 * between them is: mov offset(%r15), %r10; test %eax, (%r10). */
RsHotspotFrameState
rs_hotspot_decode_epilogue (RsSlice before, RsSlice next)
{
  gsize jump = RS_SLICE_STARTS_WITH (next, "\x49\x3b\xa7")   ? 7
               : RS_SLICE_STARTS_WITH (next, "\x49\x3b\x67") ? 4
                                                             : 0;

  if (RS_SLICE_STARTS_WITH (next, "\x5d"))
    return RS_HOTSPOT_FRAME_RECORD;
  if (RS_SLICE_STARTS_WITH (rs_slice_cut (next, RS_SLICE_STARTS_WITH (next, "\x4d\x8b\x97") ? 7 : 0, 4),
                            "\x41\x85\x02\xc3"))
    return RS_HOTSPOT_FRAME_NONE;
  if (RS_SLICE_STARTS_WITH (rs_slice_cut (next, jump, 2), "\x0f\x87"))
    next = rs_slice_cut (next, jump + 6, 1);
  return RS_SLICE_STARTS_WITH (next, "\xc3") ? RS_HOTSPOT_FRAME_NONE : RS_HOTSPOT_FRAME_WHOLE;
}

/* test %eax, (register) */
gboolean
rs_hotspot_is_safepoint_poll (RsSlice code)
{
  if (RS_SLICE_STARTS_WITH (code, "\x41"))
    code = rs_slice_cut (code, 1, 2);
  return code.size >= 2 && code.data[0] == 0x85 && (code.data[1] & 0xb8) == 0;
}

gboolean
rs_hotspot_decode_direct_call (RsSlice before, guint64 return_address, guint64 *out_target)
{
  RsCursor call = rs_cursor_at (before, before.size - CALL_SIZE);
  gboolean is_call = rs_cursor_read (&call, 1) == 0xe8;

  *out_target = return_address + (gint32) rs_cursor_read (&call, 4);
  return is_call;
}

RsRegister
rs_hotspot_get_caller_sp_register (guint version)
{
  return RS_REGISTER_R13;
}

/* After "leave" come: pop %r13; mov %rbx, %rsp; jmp *%r13.
 *
 * With an exception comes a call that finds the caller's handler, and may need the stack aligned. Then:
 * mov %rax, %rbx; pop %rdx; pop %rax; jmp *%rbx. */
gboolean
rs_hotspot_decode_interpreter_edge (RsSlice next, gboolean after_call, RsHotspotEdge *out_edge)
{
  static const char unwinding[] = "\x48\x8b\xd8\x5a\x58\xff\xe3";
  gboolean is_popped =
      RS_SLICE_STARTS_WITH (next, "\x48\x8b\xe3\x41\xff\xe5") || RS_SLICE_STARTS_WITH (next, "\x41\xff\xe5");

  if (next.size > 0 && memmem (next.data, next.size, unwinding, sizeof unwinding - 1) != NULL)
    {
      int slot = RS_SLICE_STARTS_WITH (next, "\x48\x83\xc4\x08");

      *out_edge = (RsHotspotEdge){ RS_REGISTER_SP, slot + 2, .return_slot = slot, .needs_call = TRUE };
      return TRUE;
    }
  *out_edge = (RsHotspotEdge){ RS_REGISTER_RBX, 0, is_popped, RS_REGISTER_R13 };
  return !after_call && (is_popped || RS_SLICE_STARTS_WITH (next, "\x41\x5d\x48\x8b\xe3"));
}
