/* The few kinds of ARM64 instruction that naming and unwinding tell apart. */
#pragma once

#include "symbols/rs-cursor.h"

G_BEGIN_DECLS

#define RS_ARM64_SIZE 4
#define RS_ARM64_LINK 30
#define RS_ARM64_SP 31

#define RS_ARM64_NOP 0xd503201f
#define RS_ARM64_BTI_C 0xd503245f
#define RS_ARM64_JUMP_X16 0xd61f0200
#define RS_ARM64_JUMP_X17 0xd61f0220
#define RS_ARM64_SYSCALL 0xd4000001

/* Past the end it is 0, which is no instruction. */
static inline guint32
rs_arm64_at (RsSlice code, gsize offset)
{
  RsCursor cursor = rs_cursor_at (code, offset);

  return rs_cursor_read (&cursor, RS_ARM64_SIZE);
}

static inline guint64
rs_arm64_field (guint32 word, guint lowest, guint width)
{
  return word >> lowest & ((1U << width) - 1);
}

static inline guint64
rs_arm64_signed_field (guint32 word, guint lowest, guint width)
{
  guint64 sign = G_GUINT64_CONSTANT (1) << (width - 1);

  return (rs_arm64_field (word, lowest, width) ^ sign) - sign;
}

static inline gboolean
rs_arm64_is_bti (guint32 word)
{
  return (word & 0xffffff3f) == 0xd503241f;
}

/* ---- Branches. Those through a register may check a signature. ---- */

static inline gboolean
rs_arm64_is_jump (guint32 word)
{
  return word >> 26 == 0x05;
}

static inline gboolean
rs_arm64_is_call (guint32 word)
{
  return word >> 26 == 0x25;
}

/* b.cond, cbz, cbnz, tbz, tbnz */
static inline gboolean
rs_arm64_is_conditional (guint32 word)
{
  return word >> 24 == 0x54 || (word & 0x7c000000) == 0x34000000;
}

static inline guint64
rs_arm64_get_target (guint32 word, guint64 address)
{
  if (!rs_arm64_is_conditional (word))
    return address + rs_arm64_signed_field (word, 0, 26) * RS_ARM64_SIZE;
  return address
         + rs_arm64_signed_field (word, 5, (word & 0x7e000000) == 0x36000000 ? 14 : 19) * RS_ARM64_SIZE;
}

static inline gboolean
rs_arm64_is_indirect_jump (guint32 word)
{
  return (word & 0xfefff000) == 0xd61f0000;
}

static inline gboolean
rs_arm64_is_indirect_call (guint32 word)
{
  return (word & 0xfefff000) == 0xd63f0000;
}

static inline gboolean
rs_arm64_is_return (guint32 word)
{
  return (word & 0xfffff000) == 0xd65f0000;
}

/* ---- Addresses ---- */

/* adr, adrp */
static inline gboolean
rs_arm64_is_address (guint32 word)
{
  return (word & 0x1f000000) == 0x10000000;
}

static inline gboolean
rs_arm64_is_page_into_x16 (guint32 word)
{
  return (word & 0x9f00001f) == 0x90000010;
}

static inline guint64
rs_arm64_get_address (guint32 word, guint64 address)
{
  guint64 distance = rs_arm64_signed_field (word, 5, 19) << 2 | rs_arm64_field (word, 29, 2);

  return word >> 31 ? ((address >> 12) + distance) << 12 : address + distance;
}

/* ---- Frames ---- */

/* Of an add or sub with a constant. */
static inline guint64
rs_arm64_get_addend (guint32 word)
{
  return rs_arm64_field (word, 10, 12) << 12 * rs_arm64_field (word, 22, 1);
}

/* add x29, sp, #offset */
static inline gboolean
rs_arm64_sets_frame_pointer (guint32 word)
{
  return (word & 0xff8003ff) == 0x910003fd;
}

/* An `and` into the stack pointer, the subtraction of a register or of vectors, or a move from another
 * register than itself or the frame pointer. */
static inline gboolean
rs_arm64_moves_stack_freely (guint32 word)
{
  return (word & 0xff80001f) == 0x9200001f || (word & 0xffe0001f) == 0xcb20001f
         || (word & 0xffe0f81f) == 0x0420501f
         || ((word & 0xbf80001f) == 0x9100001f && (rs_arm64_field (word, 5, 5) | 2) != RS_ARM64_SP);
}

/* Whether it loads or stores the link register, alone or as one of a pair. Bit 22 is set in a load. */
static inline gboolean
rs_arm64_transfers_link (guint32 word)
{
  gboolean is_pair = (word & 0xfe000000) == 0xa8000000, is_single = (word & 0xfe800000) == 0xf8000000;

  return ((is_pair || is_single) && rs_arm64_field (word, 0, 5) == RS_ARM64_LINK)
         || (is_pair && rs_arm64_field (word, 10, 5) == RS_ARM64_LINK);
}

G_END_DECLS
