#include "recorder/arch/rs-call-arch.h"
#include "recorder/protocol/rs-text.h"

/* An instruction that ends in the offset of @target. Returns its end. */
static uint8_t *
put_instruction (uint8_t *at, const char *opcode, uintptr_t target)
{
  size_t length = rs_text_length (opcode);
  int32_t offset = target - (uintptr_t) (at + length + sizeof offset);

  rs_copy_unchecked (at, opcode, length);
  rs_copy_unchecked (at + length, &offset, sizeof offset);
  return at + length + sizeof offset;
}

#define CALL "\xe8"
#define JUMP "\xe9"
#define JUMP_THROUGH "\xff\x25"
#define PUSH_FROM "\xff\x35"
#define LOAD_THIRD_ARGUMENT "\x48\x8d\x15" /* lea, into rdx */
#define DROP_WORD "\x48\x8d\x64\x24\x08"   /* lea 8(%rsp), %rsp */
#define NOP 0x90
#define RETURN 0xc3

/* Returns their end. */
static uint8_t *
move_instructions (uint8_t *to, const RsStub *stub)
{
  size_t size = stub->site.size;
  int32_t offset;

  rs_copy_unchecked (to, (const uint8_t *) stub->back - size, size);
  if (!stub->site.ends_in_offset)
    return to + size;
  rs_copy_unchecked (&offset, to + size - sizeof offset, sizeof offset);
  return put_instruction (to + size - sizeof offset, "", stub->back + offset);
}

uintptr_t
rs_stub_write_hook (RsStub *self, uintptr_t slot)
{
  uint8_t *code = self->code;

  put_instruction (code + RS_STUB_PROLOGUE, PUSH_FROM, (uintptr_t) &self->back);
  put_instruction (code + RS_STUB_ENTRY, PUSH_FROM, (uintptr_t) &self->self);
  put_instruction (code + RS_STUB_JUMP, JUMP_THROUGH, (uintptr_t) &self->target);
  if (self->site.shape == RS_SITE_PROLOGUE)
    {
      rs_copy_unchecked (code + RS_STUB_LANDING, DROP_WORD, sizeof DROP_WORD - 1);
      put_instruction (code + RS_STUB_LEAVE_PROLOGUE, JUMP, self->back);
      return (uintptr_t) code + RS_STUB_PROLOGUE;
    }
  if (self->site.shape == RS_SITE_ENTRY)
    put_instruction (code + RS_STUB_LANDING, JUMP, self->back);
  else if (self->site.shape == RS_SITE_MOVED)
    put_instruction (move_instructions (code + RS_STUB_LANDING, self), JUMP, self->back);
  else
    put_instruction (code + RS_STUB_LANDING, JUMP_THROUGH, slot);
  return (uintptr_t) code + RS_STUB_ENTRY;
}

uintptr_t
rs_stub_write_redirection (RsStub *self, const void *third_argument)
{
  put_instruction (put_instruction (self->code, LOAD_THIRD_ARGUMENT, (uintptr_t) third_argument),
                   JUMP_THROUGH, (uintptr_t) &self->target);
  return (uintptr_t) self->code;
}

bool
rs_patch_site (uint8_t *code, const RsCallSite *site, uintptr_t entry)
{
  /* A call must still return to the instruction after the site. */
  uint32_t start = site->shape == RS_SITE_CALL ? site->size - RS_JUMP_SIZE : 0;

  for (uint32_t i = 0; i < (site->role == RS_ROLE_REMOVE ? site->size : start); i++)
    code[i] = NOP;
  if (site->role != RS_ROLE_REMOVE)
    put_instruction (code + start, site->shape == RS_SITE_CALL ? CALL : JUMP, entry);
  else if (site->shape == RS_SITE_JUMP)
    code[0] = RETURN;
  return true;
}

void
rs_stub_move_sample (const RsStub *self, uint64_t registers[RS_SAMPLE_N_REGISTERS], uintptr_t fallback_pc)
{
  uintptr_t offset = registers[RS_SAMPLE_PC] - (uintptr_t) self;

  /* Drops what the stub has pushed. */
  if (offset == RS_STUB_JUMP)
    registers[RS_SAMPLE_SP] += sizeof (uintptr_t);
  if (self->site.shape == RS_SITE_PROLOGUE && offset != RS_STUB_PROLOGUE && offset != RS_STUB_LEAVE_PROLOGUE)
    registers[RS_SAMPLE_SP] += sizeof (uintptr_t);
  registers[RS_SAMPLE_PC] = self->site.shape <= RS_SITE_MOVED ? self->back - self->site.size : fallback_pc;
  if (self->site.shape == RS_SITE_MOVED && offset > RS_STUB_LANDING)
    registers[RS_SAMPLE_PC] += offset - RS_STUB_LANDING;
}
