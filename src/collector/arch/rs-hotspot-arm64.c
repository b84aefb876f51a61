#include "collector/arch/rs-hotspot-arch.h"

#include "recorder/protocol/rs-arm64-code.h"

#define SP 31
#define EXPRESSION_SP 20 /* The interpreter's, which has the caller's stack pointer once a frame is gone. */
#define FIRST_VERSION_WITH_X19 20

#define POP_RECORD 0xa8c17bfdU          /* ldp x29, x30, [sp], 16 */
#define POINT_AT_RECORD 0x910143fdU     /* add x29, sp, 80 */
#define SAVE_CALLER_SP 0xa90403ffU      /* stp xzr, x0, [sp, 64] */
#define ALIGN_EXPRESSION_SP 0x927cee9fU /* and sp, x20, -16 */
#define MOVE_EXPRESSION_SP 0x9100029fU  /* mov sp, x20 */
#define POP_SCRATCH 0xa8c133e8U         /* ldp x8, x12, [sp], 16 */
#define POP_EXCEPTION 0xa8c17be0U       /* ldp x0, x30, [sp], 16 */
#define JUMP_TO_HANDLER (RS_A64_BR | 1 << 5)

/* 0 beyond the end. */
static guint32
fetch (RsSlice code, gsize index)
{
  return rs_slice_get_field (code, index * RS_A64_SIZE, RS_A64_SIZE);
}

static gsize
count (RsSlice code)
{
  return code.size / RS_A64_SIZE;
}

static RsSlice
skip_hints (RsSlice code)
{
  while (fetch (code, 0) >> 12 == RS_A64_NOP >> 12)
    code = rs_slice_cut (code, RS_A64_SIZE, code.size);
  return code;
}

/* add or sub, with a constant or a register. */
static gboolean
sets_sp (guint32 instruction)
{
  return rs_a64_get_destination (instruction) == SP
         && ((instruction & 0xbf800000) == RS_A64_ADD || (instruction & 0xbfe00000) == 0x8b200000);
}

/* stp or ldp of x29 and x30, by the stack pointer. */
static gboolean
moves_record (guint32 instruction)
{
  return (instruction & 0xfe007fff) == 0xa8007bfd;
}

static gboolean
always_branches (guint32 instruction)
{
  return (instruction & 0x7c000000) == RS_A64_B || (instruction & 0xfe000000) == 0xd6000000;
}

/* ---- Compiled methods ---- */

/* After a probe of the stack, a small frame is reserved and then its record is saved. A large one has its
 * record pushed first. */
RsHotspotFrameState
rs_hotspot_decode_prologue (RsSlice done, RsSlice next)
{
  gboolean is_reserved = FALSE, is_saved = FALSE;

  for (gsize i = 0; i < count (done); i++)
    {
      is_reserved |= sets_sp (fetch (done, i));
      is_saved |= moves_record (fetch (done, i));
    }
  if (is_reserved)
    return is_saved ? RS_HOTSPOT_FRAME_WHOLE : RS_HOTSPOT_FRAME_ALLOCATED;
  return is_saved ? RS_HOTSPOT_FRAME_RECORD : RS_HOTSPOT_FRAME_NONE;
}

/* An epilogue undoes that, polls for a safepoint, and returns. For an exception it jumps instead. */
RsHotspotFrameState
rs_hotspot_decode_epilogue (RsSlice before, RsSlice next)
{
  guint32 last = fetch (before, count (before) - 1);

  if (fetch (next, 0) == POP_RECORD)
    return RS_HOTSPOT_FRAME_RECORD;
  if (last == POP_RECORD || (sets_sp (last) && moves_record (fetch (before, count (before) - 2))))
    return RS_HOTSPOT_FRAME_NONE;
  for (gsize i = 0; i < count (next) && !sets_sp (fetch (next, i)) && !moves_record (fetch (next, i)); i++)
    if (always_branches (fetch (next, i)))
      return fetch (next, i) == RS_A64_RET ? RS_HOTSPOT_FRAME_NONE : RS_HOTSPOT_FRAME_WHOLE;
  return RS_HOTSPOT_FRAME_WHOLE;
}

/* ldr wzr, [register] */
gboolean
rs_hotspot_is_safepoint_poll (RsSlice code)
{
  return (fetch (code, 0) & 0xfffffc1f) == 0xb940001f;
}

/* A bl, or a blr after an adrp and an add, or after three moves of 16 bits. */
gboolean
rs_hotspot_decode_direct_call (RsSlice before, guint64 return_address, guint64 *out_target)
{
  guint32 call = fetch (before, 3), through = rs_a64_get_source (call);

  *out_target = return_address - RS_A64_SIZE + (gint64) ((gint32) (call << 6) >> 6) * RS_A64_SIZE;
  if (!rs_a64_is_register_branch (call, RS_A64_BLR))
    return (call & 0xfc000000) == RS_A64_BL;
  *out_target = rs_a64_decode_address (fetch (before, 1), return_address - 3 * RS_A64_SIZE)
                + (fetch (before, 2) >> 10 & 0xfff);
  if ((fetch (before, 1) & 0x9f00001f) == (RS_A64_ADRP | through))
    return (fetch (before, 2) & 0xffc003ff) == (RS_A64_ADD | through << 5 | through);
  *out_target = 0;
  for (guint i = 0; i < 3; i++)
    {
      if ((fetch (before, i) & 0xdfe0001f) != (0xd2800000 | i << 21 | through))
        return FALSE;
      *out_target |= (guint64) (fetch (before, i) >> 5 & 0xffff) << 16 * i;
    }
  return TRUE;
}

/* ---- The interpreter ---- */

RsRegister
rs_hotspot_get_caller_sp_register (guint version)
{
  return RS_REGISTER_X0 + (version >= FIRST_VERSION_WITH_X19 ? 19 : 13);
}

/* The caller's stack pointer is the last thing to be saved of what tells a frame. The way there has no call,
 * and branches only around the check for a stack overflow and to clear the locals. */
static gboolean
decode_entry (RsSlice next, RsHotspotEdge *out_edge)
{
  gboolean has_frame_record = TRUE;
  gsize furthest = 0;

  for (gsize i = 0; i < count (next); i++)
    {
      guint32 instruction = fetch (next, i);
      gint32 distance = (gint32) (instruction << 8) >> 13;

      if ((instruction & ~(31U << 10)) == SAVE_CALLER_SP)
        {
          *out_edge = (RsHotspotEdge){ RS_REGISTER_X0 + (instruction >> 10 & 31), 0, TRUE, RS_REGISTER_RA,
                                       .has_frame_record = has_frame_record };
          return TRUE;
        }
      has_frame_record &= instruction != POINT_AT_RECORD;
      if ((instruction & 0xff000010) == 0x54000000 && distance > 0) /* b.cond */
        furthest = MAX (furthest, i + distance);
      else if (always_branches (instruction) && furthest <= i)
        break;
    }
  return FALSE;
}

static gboolean
decode_exit (RsSlice next, RsHotspotEdge *out_edge)
{
  gboolean pops = fetch (next, 0) == POP_RECORD;
  guint32 instruction = fetch (skip_hints (rs_slice_cut (next, pops ? RS_A64_SIZE : 0, next.size)), 0);
  gboolean returns = fetch (next, 0) == RS_A64_RET;

  *out_edge = (RsHotspotEdge){
    returns ? RS_REGISTER_SP : RS_REGISTER_X0 + EXPRESSION_SP, 0, !pops, RS_REGISTER_RA, 1, pops
  };
  return returns || instruction == ALIGN_EXPRESSION_SP || instruction == MOVE_EXPRESSION_SP;
}

/* An exception has removed the frame, and a call finds the caller's handler. */
static gboolean
decode_unwinding (RsSlice next, RsHotspotEdge *out_edge)
{
  *out_edge = (RsHotspotEdge){ RS_REGISTER_SP, 4, .return_slot = 3,
                               .needs_call = fetch (skip_hints (next), 0) != POP_SCRATCH };
  for (gsize i = 0;
       i < 12 && (!always_branches (fetch (next, i)) || fetch (next, i) >> 21 == RS_A64_BLR >> 21); i++)
    if (fetch (next, i) == POP_EXCEPTION)
      return fetch (skip_hints (rs_slice_cut (next, (i + 1) * RS_A64_SIZE, next.size)), 0) == JUMP_TO_HANDLER;
  return FALSE;
}

gboolean
rs_hotspot_decode_interpreter_edge (RsSlice next, gboolean after_call, RsHotspotEdge *out_edge)
{
  return decode_unwinding (next, out_edge)
         || (!after_call && (decode_exit (next, out_edge) || decode_entry (next, out_edge)));
}
