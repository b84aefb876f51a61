#include "recorder/heap/rs-frame-rule.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <sys/param.h>

#pragma weak _dl_find_object

/* DWARF's numbers, since dwarf.h belongs to a library that the recorder does without. */
enum
{
  POINTER_UDATA4 = 0x03,
  POINTER_SDATA4 = 0x0b,
  POINTER_FORMAT_MASK = 0x0f,
  POINTER_PCREL = 0x10,
  POINTER_DATAREL = 0x30,

  CFA_NOP = 0x00,
  CFA_ADVANCE_LOC1 = 0x02,
  CFA_ADVANCE_LOC2 = 0x03,
  CFA_ADVANCE_LOC4 = 0x04,
  CFA_OFFSET_EXTENDED = 0x05,
  CFA_RESTORE_EXTENDED = 0x06,
  CFA_UNDEFINED = 0x07,
  CFA_REMEMBER_STATE = 0x0a,
  CFA_RESTORE_STATE = 0x0b,
  CFA_DEF_CFA = 0x0c,
  CFA_DEF_CFA_REGISTER = 0x0d,
  CFA_DEF_CFA_OFFSET = 0x0e,
  CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
  CFA_GNU_ARGS_SIZE = 0x2e,
  /* These have an operand in their low bits. */
  CFA_ADVANCE_LOC = 0x40,
  CFA_OFFSET = 0x80,
  CFA_RESTORE = 0xc0,
};

enum
{
  WORD = sizeof (uintptr_t),
  MAX_REMEMBERED = 4,
  NOT_SAVED = INT32_MAX,
};

/* Past its end it reads zeros. */
typedef struct
{
  const uint8_t *at, *end;
} Reader;

/* Slots are words below the top of the frame, or 0. */
typedef struct
{
  uint64_t top_register, top_offset;
  uint64_t frame_pointer_slot, return_slot;
} Row;

typedef struct
{
  uintptr_t location, target;
  Row row, remembered[MAX_REMEMBERED];
  unsigned n_remembered;
} Interpreter;

static uint32_t
read_fixed (Reader *self, unsigned size)
{
  uint32_t value = 0;

  for (unsigned i = 0; i < size && self->at < self->end; i++)
    value |= (uint32_t) *self->at++ << 8 * i;
  return value;
}

static uint64_t
read_uleb (Reader *self)
{
  uint64_t value = 0, byte = 0x80;

  for (unsigned shift = 0; byte & 0x80 && shift < 64; shift += 7)
    {
      byte = read_fixed (self, 1);
      value |= (byte & 0x7f) << shift;
    }
  return value;
}

static void
skip_block (Reader *self)
{
  uint64_t size = read_uleb (self);

  self->at = size <= (size_t) (self->end - self->at) ? self->at + size : self->end;
}

/* What follows the length of the CIE or FDE at @at; nothing unless it lies in the module. */
static Reader
open_entry (const struct dl_find_object *module, const uint8_t *at)
{
  Reader entry = { at, at >= (const uint8_t *) module->dlfo_map_start ? module->dlfo_map_end : at };
  uint32_t length = read_fixed (&entry, 4);

  return (Reader){ entry.at,
                   entry.at < entry.end && length <= entry.end - entry.at ? entry.at + length : entry.at };
}

/* The FDE of the last function that starts at or before @address, by the table that linkers write. */
static const uint8_t *
search_table (const uint8_t *header, uintptr_t address, uintptr_t *out_start)
{
  const int32_t (*rows)[2] = (const void *) (header + 12);
  size_t low = 0, high;

  if (header[0] != 1 || (header[1] & POINTER_FORMAT_MASK) != POINTER_SDATA4 || header[2] != POINTER_UDATA4
      || header[3] != (POINTER_DATAREL | POINTER_SDATA4))
    return NULL;
  for (high = ((const uint32_t *) header)[2]; low < high;)
    if ((uintptr_t) (header + rows[(low + high) / 2][0]) <= address)
      low = (low + high) / 2 + 1;
    else
      high = (low + high) / 2;
  if (low == 0)
    return NULL;
  *out_start = (uintptr_t) (header + rows[low - 1][0]);
  return header + rows[low - 1][1];
}

/* Leaves @cie at its instructions. False unless it has the usual factors, and addresses of four bytes. */
static bool
read_cie (Reader *cie)
{
  bool is_usual = read_fixed (cie, 4) == 0 && read_fixed (cie, 1) == 1 && read_fixed (cie, 1) == 'z';
  uint32_t letter, last_letter = 0, encoding;

  while (is_usual && (letter = read_fixed (cie, 1)) != '\0')
    last_letter = letter;
  if (last_letter != 'R' || read_uleb (cie) != RS_CODE_ALIGNMENT || read_fixed (cie, 1) != (-WORD & 0x7f)
      || read_fixed (cie, 1) != RS_SAMPLE_RA)
    return false;
  skip_block (cie);
  encoding = cie->at[-1] & ~POINTER_PCREL;
  return encoding == POINTER_SDATA4 || encoding == POINTER_UDATA4;
}

static void
set_slot (Row *row, uint64_t number, uint64_t slot)
{
  if (number == RS_SAMPLE_FP)
    row->frame_pointer_slot = slot;
  else if (number == RS_SAMPLE_RA)
    row->return_slot = slot;
}

static bool
run_instruction (Interpreter *self, Reader *program, uint32_t opcode)
{
  switch (opcode < CFA_ADVANCE_LOC ? opcode : opcode & CFA_RESTORE)
    {
    case CFA_NOP:
    case CFA_AARCH64_NEGATE_RA_STATE:
      return true;
    case CFA_ADVANCE_LOC:
      self->location += (uintptr_t) (opcode & ~CFA_RESTORE) * RS_CODE_ALIGNMENT;
      return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
      self->location +=
          (uintptr_t) read_fixed (program, 1U << (opcode - CFA_ADVANCE_LOC1)) * RS_CODE_ALIGNMENT;
      return true;
    case CFA_OFFSET:
      set_slot (&self->row, opcode & ~CFA_RESTORE, read_uleb (program));
      return (opcode & ~CFA_RESTORE) != RS_SAMPLE_SP;
    case CFA_RESTORE:
      set_slot (&self->row, opcode & ~CFA_RESTORE, (opcode & ~CFA_RESTORE) == RS_SAMPLE_RA ? NOT_SAVED : 0);
      return true;
    case CFA_OFFSET_EXTENDED: /* These two are for vector registers. */
      if (read_uleb (program) < RS_SAMPLE_N_REGISTERS)
        return false;
      return read_uleb (program) != 0;
    case CFA_RESTORE_EXTENDED:
      return read_uleb (program) >= RS_SAMPLE_N_REGISTERS;
    case CFA_UNDEFINED:
      self->row.return_slot = 0;
      return read_uleb (program) == RS_SAMPLE_RA;
    case CFA_DEF_CFA:
      self->row.top_register = read_uleb (program);
      self->row.top_offset = read_uleb (program);
      return true;
    case CFA_DEF_CFA_REGISTER:
      self->row.top_register = read_uleb (program);
      return true;
    case CFA_DEF_CFA_OFFSET:
      self->row.top_offset = read_uleb (program);
      return true;
    case CFA_REMEMBER_STATE:
      self->remembered[self->n_remembered % MAX_REMEMBERED] = self->row;
      return self->n_remembered++ < MAX_REMEMBERED;
    case CFA_RESTORE_STATE:
      self->row = self->remembered[(self->n_remembered - 1) % MAX_REMEMBERED];
      return self->n_remembered-- > 0;
    case CFA_GNU_ARGS_SIZE:
      read_uleb (program);
      return true;
    default:
      return false;
    }
}

static bool
run (Interpreter *self, Reader program)
{
  while (program.at < program.end && self->location <= self->target)
    if (!run_instruction (self, &program, read_fixed (&program, 1)))
      return false;
  return true;
}

static RsFrameRule
reduce (const Row *row)
{
  uint64_t saved = (RS_HAS_LINK_REGISTER ? row->return_slot + 1 : row->frame_pointer_slot) * WORD;
  RsFrameRule rule =
      row->top_offset / RS_FRAME_OFFSET_UNIT << RS_FRAME_OFFSET_SHIFT | saved
      | (RS_HAS_LINK_REGISTER && row->frame_pointer_slot != 0 ? RS_FRAME_HAS_RECORD : 0)
      | (row->top_register == RS_SAMPLE_SP ? RS_FRAME_ABOVE_STACK_POINTER : RS_FRAME_ABOVE_FRAME_POINTER);

  if (row->return_slot == 0)
    return RS_FRAME_ROOT;
  /* The rule must give back all that went into it. */
  if (saved > RS_FRAME_SAVED_MASK || rs_frame_rule_get_offset (rule) != row->top_offset
      || rs_frame_rule_get_return (rule) != row->return_slot * WORD
      || rs_frame_rule_get_saved (rule) != row->frame_pointer_slot * WORD
      || MAX (row->return_slot, row->frame_pointer_slot) * WORD > row->top_offset
      || (row->top_register != RS_SAMPLE_SP && row->top_register != RS_SAMPLE_FP))
    return RS_FRAME_UNKNOWN;
  return rule;
}

RsFrameRule
rs_frame_rule_find (uintptr_t address)
{
  Interpreter interpreter = { .target = address, .row.return_slot = NOT_SAVED };
  struct dl_find_object module;
  const uint8_t *start;
  Reader fde, cie;

  if (_dl_find_object == NULL || _dl_find_object ((void *) address, &module) != 0
      || module.dlfo_eh_frame == NULL
      || (start = search_table (module.dlfo_eh_frame, address, &interpreter.location)) == NULL)
    return RS_FRAME_UNKNOWN;
  fde = open_entry (&module, start);
  start = fde.at;
  cie = open_entry (&module, start - read_fixed (&fde, 4));
  read_fixed (&fde, 4); /* The function's start, which the table has told. */
  if (!read_cie (&cie) || address - interpreter.location >= read_fixed (&fde, 4))
    return RS_FRAME_UNKNOWN;
  skip_block (&fde);
  return run (&interpreter, cie) && run (&interpreter, fde) ? reduce (&interpreter.row) : RS_FRAME_UNKNOWN;
}
