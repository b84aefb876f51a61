#include "collector/unwind/rs-effects.h"

#include "symbols/rs-capstone.h"

#define WORD 8

struct RsEffectsDecoder
{
  const RsCapstone *capstone;
  csh handle;
  cs_insn *instruction; /* NULL without Capstone. */
};

/* Each register, and then its parts. */
static const x86_reg registers[][5] = {
  [RS_REGISTER_RAX] = { X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH },
  [RS_REGISTER_RDX] = { X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH },
  [RS_REGISTER_RCX] = { X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH },
  [RS_REGISTER_RBX] = { X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH },
  [RS_REGISTER_RSI] = { X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL },
  [RS_REGISTER_RDI] = { X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL },
  [RS_REGISTER_RBP] = { X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL },
  [RS_REGISTER_RSP] = { X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL },
  [RS_REGISTER_R8] = { X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B },
  [RS_REGISTER_R9] = { X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B },
  [RS_REGISTER_R10] = { X86_REG_R10, X86_REG_R10D, X86_REG_R10W, X86_REG_R10B },
  [RS_REGISTER_R11] = { X86_REG_R11, X86_REG_R11D, X86_REG_R11W, X86_REG_R11B },
  [RS_REGISTER_R12] = { X86_REG_R12, X86_REG_R12D, X86_REG_R12W, X86_REG_R12B },
  [RS_REGISTER_R13] = { X86_REG_R13, X86_REG_R13D, X86_REG_R13W, X86_REG_R13B },
  [RS_REGISTER_R14] = { X86_REG_R14, X86_REG_R14D, X86_REG_R14W, X86_REG_R14B },
  [RS_REGISTER_R15] = { X86_REG_R15, X86_REG_R15D, X86_REG_R15W, X86_REG_R15B },
};

RsEffectsDecoder *
rs_effects_decoder_new (void)
{
  RsEffectsDecoder *self = g_new0 (RsEffectsDecoder, 1);

  if ((self->capstone = rs_capstone_get (NULL)) == NULL
      || self->capstone->open (CS_ARCH_X86, CS_MODE_64, &self->handle) != CS_ERR_OK)
    return self;
  self->capstone->option (self->handle, CS_OPT_DETAIL, CS_OPT_ON);
  self->instruction = self->capstone->malloc (self->handle);
  return self;
}

void
rs_effects_decoder_free (RsEffectsDecoder *self)
{
  if (self->instruction != NULL)
    {
      self->capstone->free (self->instruction, 1);
      self->capstone->close (&self->handle);
    }
  g_free (self);
}

static gboolean
find_register (x86_reg name, gsize n_parts, RsRegister *out_which)
{
  for (RsRegister which = 0; name != X86_REG_INVALID && which < G_N_ELEMENTS (registers); which++)
    for (gsize part = 0; part <= n_parts; part++)
      if (registers[which][part] == name)
        {
          *out_which = which;
          return TRUE;
        }
  return FALSE;
}

static gboolean
is_register (const cs_x86_op *operand, RsRegister *out_which)
{
  return operand->type == X86_OP_REG && find_register (operand->reg, 0, out_which);
}

static gboolean
is_field (const cs_x86_op *operand, RsRegister *out_base)
{
  return operand->type == X86_OP_MEM && operand->mem.segment == X86_REG_INVALID
         && operand->mem.index == X86_REG_INVALID && find_register (operand->mem.base, 0, out_base);
}

static gboolean
add_move (RsEffects *effects, RsMoveKind kind, RsRegister value, RsRegister base, gint64 offset)
{
  effects->moves[effects->n_moves++] = (RsMove){ kind, value, base, (gint32) offset };
  return TRUE;
}

static gboolean
add_pop (RsEffects *effects, RsRegister value)
{
  add_move (effects, RS_MOVE_LOAD, value, RS_REGISTER_SP, 0);
  return value == RS_REGISTER_SP || add_move (effects, RS_MOVE_COPY, RS_REGISTER_SP, RS_REGISTER_SP, WORD);
}

/* FALSE if the instruction is none that is followed. The return address's column stands in for a value that
 * is no register's: nothing reads it before a return has loaded it. */
static gboolean
decode_moves (const cs_insn *instruction, RsEffects *effects)
{
  const cs_x86 *x86 = &instruction->detail->x86;
  const cs_x86_op *first = &x86->operands[0], *second = &x86->operands[1];
  RsRegister value = RS_REGISTER_RA, base;
  gboolean to_register = x86->op_count > 0 && is_register (first, &value);

  switch (instruction->id)
    {
    case X86_INS_PUSH:
    case X86_INS_PUSHFQ:
      add_move (effects, RS_MOVE_STORE, value, RS_REGISTER_SP, -WORD);
      return add_move (effects, RS_MOVE_COPY, RS_REGISTER_SP, RS_REGISTER_SP, -WORD);
    case X86_INS_POP:
    case X86_INS_POPFQ:
      return add_pop (effects, value);
    case X86_INS_LEAVE:
      add_move (effects, RS_MOVE_COPY, RS_REGISTER_SP, RS_REGISTER_FP, 0);
      return add_pop (effects, RS_REGISTER_FP);
    case X86_INS_ADD:
    case X86_INS_SUB:
      return to_register && second->type == X86_OP_IMM
             && add_move (effects, RS_MOVE_COPY, value, value,
                          instruction->id == X86_INS_ADD ? second->imm : -second->imm);
    case X86_INS_LEA:
      return to_register && is_field (second, &base)
             && add_move (effects, RS_MOVE_COPY, value, base, second->mem.disp);
    case X86_INS_MOV:
      if (to_register && is_register (second, &base))
        return add_move (effects, RS_MOVE_COPY, value, base, 0);
      if (to_register && is_field (second, &base))
        return add_move (effects, RS_MOVE_LOAD, value, base, second->mem.disp);
      return is_field (first, &base) && is_register (second, &value)
             && add_move (effects, RS_MOVE_STORE, value, base, first->mem.disp);
    case X86_INS_XOR:
      return first->type == X86_OP_REG && second->type == X86_OP_REG && first->reg == second->reg
             && find_register (first->reg, 1, &value) && add_move (effects, RS_MOVE_ZERO, value, value, 0);
    default:
      return FALSE;
    }
}

static guint64
list_written_registers (const RsEffectsDecoder *self)
{
  guint8 n_read, n_written;
  cs_regs read, written;
  guint64 mask = 0;
  RsRegister which;

  if (self->capstone->regs_access (self->handle, self->instruction, read, &n_read, written, &n_written)
      != CS_ERR_OK)
    return RS_ALL_REGISTERS;
  for (guint i = 0; i < n_written; i++)
    if (find_register (written[i], G_N_ELEMENTS (*registers) - 1, &which))
      mask |= RS_REGISTER_BIT (which);
  return mask;
}

static RsTransfer
decode_flow (const cs_insn *instruction)
{
  const cs_detail *detail = instruction->detail;
  const cs_x86_op *operand = &detail->x86.operands[0];

  switch (instruction->id)
    {
    case X86_INS_CALL:
      return RS_TRANSFER_CALL;
    case X86_INS_RET:
      return detail->x86.op_count == 0 ? RS_TRANSFER_RETURN : RS_TRANSFER_UNKNOWN;
    case X86_INS_JMP:
      if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
        return RS_TRANSFER_RETURN;
      return operand->type == X86_OP_IMM ? RS_TRANSFER_JUMP : RS_TRANSFER_UNKNOWN;
    case X86_INS_HLT:
    case X86_INS_INT3:
    case X86_INS_UD2:
      return RS_TRANSFER_UNKNOWN;
    default:
      return memchr (detail->groups, CS_GRP_JUMP, detail->groups_count) != NULL && operand->type == X86_OP_IMM
                 ? RS_TRANSFER_BRANCH
                 : RS_TRANSFER_NEXT;
    }
}

RsEffects
rs_effects_decode (RsEffectsDecoder *self, RsSlice code, guint64 address)
{
  cs_insn *instruction = self->instruction;
  RsEffects effects = { 0 };

  if (instruction == NULL
      || !self->capstone->disasm_iter (self->handle, &code.data, &code.size, &address, instruction))
    return effects;
  effects.size = instruction->size;
  effects.flow = decode_flow (instruction);
  if (effects.flow == RS_TRANSFER_RETURN)
    add_pop (&effects, RS_REGISTER_RA);
  else if (effects.flow == RS_TRANSFER_NEXT && !decode_moves (instruction, &effects))
    effects.clobbered = list_written_registers (self);
  else if (effects.flow != RS_TRANSFER_NEXT && instruction->detail->x86.operands[0].type == X86_OP_IMM)
    effects.target = instruction->detail->x86.operands[0].imm;
  return effects;
}
