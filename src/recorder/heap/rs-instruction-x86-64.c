#include "recorder/heap/rs-instruction.h"

#include "recorder/protocol/rs-arch.h"

#include <stdbool.h>

/* What follows each opcode, as in the opcode maps of Intel's manual:
 *
 *   .  nothing    m  an operand   b  a byte   w  two bytes   z  two bytes or four   v  two, four or eight
 *   B, Z  an operand, and then as b and z     t, T  as B and Z if it is a test, else as m
 *   j, J  an offset of one byte or four       p  it is a prefix      -  it is unknown here */
static const char one_byte_forms[] = "mmmmbz--mmmmbz--"
                                     "mmmmbz--mmmmbz--"
                                     "mmmmbzp-mmmmbzp-"
                                     "mmmmbzp-mmmmbzp-"
                                     "pppppppppppppppp"
                                     "................"
                                     "---mppppzZbB...."
                                     "jjjjjjjjjjjjjjjj"
                                     "BZ-Bmmmmmmmmmmmm"
                                     "..........-....."
                                     "----....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.--BZ-.-..b--"
                                     "mmmm---.mmmmmmmm"
                                     "--------JJ-j----"
                                     "p-pp..tT......mm";
/* After 0x0f. */
static const char two_byte_forms[] = "mm---.-----.-m--"
                                     "mmmmmmmmmmmmmmmm"
                                     "--------mmmmmmmm"
                                     "-.--------------"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.mmmmmmmm"
                                     "JJJJJJJJJJJJJJJJ"
                                     "mmmmmmmmmmmmmmmm"
                                     "...mBm--...mBmmm"
                                     "mmmmmmmmmmBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm";

_Static_assert(sizeof one_byte_forms == 257 && sizeof two_byte_forms == 257, "one for each opcode");

enum
{
  MAX_PREFIXES = 14,
};

typedef struct
{
  const uint8_t *start, *at;
  bool is_wide, is_narrow;
  unsigned map; /* 0 for one byte, 1 after 0x0f, 2 after 0x0f 0x38 and 3 after 0x0f 0x3a. */
  unsigned opcode;
} Decoder;

static void
read_opcode (Decoder *self)
{
  for (; one_byte_forms[*self->at] == 'p' && self->at < self->start + MAX_PREFIXES; self->at++)
    {
      self->is_narrow |= *self->at == 0x66;
      self->is_wide = (*self->at & 0xf8) == 0x48;
    }
  switch (*self->at)
    {
    case 0x0f:
      self->map = self->at[1] == 0x38 ? 2 : self->at[1] == 0x3a ? 3 : 1;
      self->at += self->map == 1 ? 1 : 2;
      break;
    case 0xc5: /* VEX, in two bytes. */
      self->map = 1;
      self->at += 2;
      break;
    case 0xc4: /* VEX in three, and EVEX. */
    case 0x62:
      self->map = self->at[1] & 7;
      self->at += *self->at == 0xc4 ? 3 : 4;
      break;
    default:
      break;
    }
  self->opcode = *self->at++;
}

static char
get_form (const Decoder *self)
{
  if (self->map >= 2)
    return self->map == 2 ? 'm' : self->map == 3 ? 'B' : '-';
  return (self->map == 0 ? one_byte_forms : two_byte_forms)[self->opcode];
}

/* Returns the field of the ModRM byte that extends some opcodes. */
static unsigned
read_operand (Decoder *self, RsInstruction *instruction)
{
  unsigned operand = *self->at++, mode = operand >> 6;
  unsigned base = (mode != 3 && (operand & 7) == 4 ? *self->at++ : operand) & 7;

  if ((operand & 0xc7) == 5)
    instruction->offset_at = self->at - self->start;
  self->at += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
  return operand >> 3 & 7;
}

static void
read_target (Decoder *self, bool is_short, RsInstruction *instruction)
{
  int32_t offset = *self->at - (*self->at & 0x80) * 2;

  if (!is_short)
    rs_copy_unchecked (&offset, self->at, sizeof offset);
  self->at += is_short ? 1 : sizeof offset;
  instruction->target = (uintptr_t) self->at + offset;
  instruction->condition = self->opcode & 0xf;
  instruction->kind = self->opcode == 0xe8  ? RS_INSTRUCTION_CALL
                      : self->opcode > 0xe8 ? RS_INSTRUCTION_JUMP
                                            : RS_INSTRUCTION_BRANCH;
}

static unsigned
measure_constant (const Decoder *self, char form, unsigned extension)
{
  unsigned usual = self->is_narrow && !self->is_wide ? 2 : 4;

  if ((form == 't' || form == 'T') && extension > 1)
    return 0;
  if (form == 'b' || form == 'B' || form == 't')
    return 1;
  if (form == 'z' || form == 'Z' || form == 'T')
    return usual;
  if (form == 'v')
    return self->is_wide ? 8 : usual;
  return form == 'w' ? 2 : 0;
}

RsInstruction
rs_instruction_decode (const uint8_t *code)
{
  RsInstruction instruction = { RS_INSTRUCTION_PLAIN };
  Decoder decoder = { code, code };
  unsigned extension = 0;
  char form;

  read_opcode (&decoder);
  form = get_form (&decoder);
  if (form == '-' || form == 'p')
    return (RsInstruction){ RS_INSTRUCTION_UNKNOWN };
  if (form == 'j' || form == 'J')
    read_target (&decoder, form == 'j', &instruction);
  else if (form == 'm' || form == 'B' || form == 'Z' || form == 't' || form == 'T')
    extension = read_operand (&decoder, &instruction);
  if (decoder.map == 0 && decoder.opcode == 0xff && extension == 2)
    instruction.kind = RS_INSTRUCTION_INDIRECT_CALL;
  instruction.size = decoder.at - code + measure_constant (&decoder, form, extension);
  return instruction;
}
