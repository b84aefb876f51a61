#include "symbols/rs-isa.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define PROBE_INTERVAL 0x1000
/* Compilers schedule other instructions into a prologue, but not this many. */
#define MAX_PROLOGUE 128

static RsSlice
skip (RsSlice code, gsize size)
{
  return rs_slice_cut (code, size, G_MAXUINT64);
}

static guint64
read_signed (RsSlice code, gsize offset, gsize size)
{
  RsCursor cursor = rs_cursor_at (code, offset);
  guint64 value = rs_cursor_read (&cursor, size);

  return size == 1 ? (guint64) (gint8) value : (guint64) (gint32) value;
}

guint64
rs_isa_get_relative_operand (RsSlice code, guint64 address, gsize size)
{
  return address + size + read_signed (code, size - 4, 4);
}

gsize
rs_isa_measure_landing_pad (RsSlice code)
{
  return RS_SLICE_STARTS_WITH (code, ENDBR64) ? strlen (ENDBR64) : 0;
}

gsize
rs_isa_find_plt_entry (RsSlice plt, gsize offset, gsize *out_start)
{
  /* Entries that cannot be bound lazily are a jump and two bytes of padding. */
  gsize size = RS_SLICE_STARTS_WITH (skip (plt, 6), "\x66\x90") ? 8 : 16;

  *out_start = offset - offset % size;
  return size;
}

gboolean
rs_isa_decode_plt_entry (RsSlice code, guint64 address, guint64 *out_slot)
{
  gsize offset = rs_isa_measure_landing_pad (code);

  if (RS_SLICE_STARTS_WITH (skip (code, offset), "\x41\xbb")) /* mold: mov $index, %r11d */
    offset += 6;
  if (RS_SLICE_STARTS_WITH (skip (code, offset), "\xf2")) /* bnd */
    offset++;
  *out_slot = rs_isa_get_relative_operand (code, address, offset + 6);
  return RS_SLICE_STARTS_WITH (skip (code, offset), "\xff\x25");
}

/* The size of an instruction that is one opcode byte and a ModRM operand. @code has at least @room bytes. */
static gsize
measure_operand (const guint8 *code, gsize room)
{
  guint mode = code[1] >> 6, base = code[1] & 7;
  gboolean has_index = mode != 3 && base == 4;

  if (has_index && room > 2)
    base = code[2] & 7;
  return 2 + has_index + (mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
}

gsize
rs_isa_measure_nops (RsSlice code, gsize wanted)
{
  gsize size = 0;

  while (size < wanted)
    {
      while (size < code.size && (code.data[size] == 0x66 || code.data[size] == 0x2e))
        size++;
      if (RS_SLICE_STARTS_WITH (skip (code, size), "\x90"))
        size++;
      else if (RS_SLICE_STARTS_WITH (skip (code, size), "\x0f\x1f") && size + 2 < code.size)
        size += 1 + measure_operand (code.data + size + 1, code.size - size - 1);
      else
        return 0;
    }
  return size <= code.size ? size : 0;
}

RsCallKind
rs_isa_decode_call (RsSlice before, guint64 return_address, guint64 *out_operand)
{
  const guint8 *end;

  if (before.size < RS_ISA_MAX_CALL_SIZE)
    return RS_CALL_NONE;
  end = before.data + RS_ISA_MAX_CALL_SIZE;
  *out_operand = return_address + read_signed (before, RS_ISA_MAX_CALL_SIZE - 4, 4);
  if (end[-6] == 0xff && end[-5] == 0x15)
    return RS_CALL_THROUGH_SLOT;
  /* No module is large enough for other high bytes, so those belong to a shorter call. */
  if (end[-5] == 0xe8 && (end[-1] < 0x20 || end[-1] >= 0xe0))
    return RS_CALL_DIRECT;
  for (gssize size = 2; size <= RS_ISA_MAX_CALL_SIZE; size++)
    if (end[-size] == 0xff && (end[1 - size] & 0x38) == 0x10
        && measure_operand (end - size, size) == (gsize) size)
      return RS_CALL_INDIRECT;
  return RS_CALL_NONE;
}

gboolean
rs_isa_ends_in_call (RsSlice before)
{
  guint64 operand;

  return RS_SLICE_STARTS_WITH (skip (before, RS_ISA_MAX_CALL_SIZE - 5), "\xe8")
         || rs_isa_decode_call (before, 0, &operand) != RS_CALL_NONE;
}

gboolean
rs_isa_next_jump (RsSlice code, guint64 address, gsize *offset, guint64 *out_target)
{
  while (*offset + 1 < code.size)
    {
      gsize at = (*offset)++;
      guint8 opcode = code.data[at];

      if (opcode == 0xeb || (opcode & 0xf0) == 0x70)
        *out_target = address + at + 2 + read_signed (code, at + 1, 1);
      else if (opcode == 0xe9 || (at > 0 && code.data[at - 1] == 0x0f && (opcode & 0xf0) == 0x80))
        *out_target = rs_isa_get_relative_operand (code, address, at + 5);
      else
        continue;
      return TRUE;
    }
  return FALSE;
}

gboolean
rs_isa_next_far_branch (RsSlice code, guint64 address, gsize *offset, guint64 *out_target)
{
  while (*offset + 5 <= code.size)
    if ((code.data[(*offset)++] & 0xfe) == 0xe8)
      {
        *out_target = rs_isa_get_relative_operand (code, address, *offset + 4);
        return TRUE;
      }
  return FALSE;
}

gboolean
rs_isa_next_field_load (RsSlice code, gsize *offset, guint32 *out_field)
{
  for (; *offset + 2 < code.size; ++*offset)
    {
      const guint8 *at = code.data + *offset;
      gboolean is_load =
          at[0] == 0x8b || (*offset > 0 && at[-1] == 0x0f && (at[0] & 0xfe) == 0xb6); /* movzx */
      guint mode = at[1] >> 6;

      if (is_load && (mode == 1 || mode == 2) && (at[1] & 7) != 4)
        {
          *out_field = read_signed (code, *offset + 2, mode == 1 ? 1 : 4);
          *offset += measure_operand (at, code.size - *offset);
          return TRUE;
        }
    }
  return FALSE;
}

gboolean
rs_isa_has_indirect_jump (RsSlice code)
{
  for (gsize at = 0; at + 1 < code.size; at++)
    if (code.data[at] == 0xff && (code.data[at + 1] & 0x38) == 0x20)
      return TRUE;
  return FALSE;
}

gboolean
rs_isa_is_sigreturn (RsSlice code)
{
  return RS_SLICE_STARTS_WITH (code, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05")
         || RS_SLICE_STARTS_WITH (code, "\xb8\x0f\0\0\0\x0f\x05");
}

gboolean
rs_isa_is_syscall (RsSlice code)
{
  return RS_SLICE_STARTS_WITH (code, "\x0f\x05");
}

/* How much the instruction at the start of @code subtracts from the stack pointer, if it is a constant. */
static guint64
decode_reservation (RsSlice code)
{
  if (RS_SLICE_STARTS_WITH (code, "\x48\x83\xec"))
    return MAX ((gint64) read_signed (code, 3, 1), 0);
  if (RS_SLICE_STARTS_WITH (code, "\x48\x81\xec"))
    return MAX ((gint64) read_signed (code, 3, 4), 0);
  return RS_SLICE_STARTS_WITH (code, "\x48\x83\xc4\x80") ? 128 : 0; /* add $-128, %rsp */
}

/* An `and` of the stack pointer, or a `sub` or `mov` into it from another register than the frame pointer. */
static gboolean
moves_stack_freely (RsSlice code)
{
  guint8 opcode, operands;

  if (code.size < 3 || (code.data[0] & 0xfb) != 0x48)
    return FALSE;
  opcode = code.data[1];
  operands = code.data[2];
  if (opcode == 0x81 || opcode == 0x83)
    return operands == 0xe4;
  return (opcode == 0x29 || opcode == 0x89) && (operands & 0xc7) == 0xc4
         && !RS_SLICE_STARTS_WITH (code, "\x48\x89\xec");
}

guint64
rs_isa_measure_locals (RsSlice function, gsize since, gboolean *out_fixed)
{
  RsSlice code = skip (function, since);
  guint64 total = 0;
  gsize prologue_end = MAX_PROLOGUE;

  *out_fixed = TRUE;
  for (gsize at = 0; at < code.size && *out_fixed; at++)
    {
      RsSlice rest = skip (code, at);
      guint64 size = decode_reservation (rest);

      /* Eight bytes only align the stack, perhaps for one call's arguments. */
      if (size > 8 && at < prologue_end)
        {
          total += size;
          /* With stack clash protection, a large frame is reserved page by page. */
          prologue_end = size == PROBE_INTERVAL ? at + 24 : 0;
        }
      else if (size > 8 || moves_stack_freely (rest)
               || RS_SLICE_STARTS_WITH (rest, "\x4c\x39\xdc")) /* A loop of probes. */
        *out_fixed = FALSE;
    }
  return total;
}
