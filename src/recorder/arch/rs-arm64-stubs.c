/* A stub's code is its landing, then its entry: any check of the callee, and the jump to the target. */
#include "recorder/arch/rs-call-arch.h"
#include "recorder/protocol/rs-arm64-code.h"

#include <sys/auxv.h>

#define HAS_SME (1UL << 23) /* In AT_HWCAP2. */
#define LOAD_LITERAL 0x58000000U
#define COMPARE 0xeb00001fU
#define SKIP_IF_EQUAL 0x54000040U
#define BRANCH_IF_NOT_ZERO 0xb5000000U
#define RETURN_TO 0xd65f0000U
#define READ_SME_STATE 0xd53b4240U
#define FAR_JUMP_SIZE (3 * RS_A64_SIZE)

bool rs_hook_has_sve;
static bool has_sme;

void
rs_hook_detect_features (void)
{
  rs_hook_has_sve = (getauxval (AT_HWCAP) & HWCAP_SVE) != 0;
  has_sme = (getauxval (AT_HWCAP2) & HAS_SME) != 0;
}

/* ---- Instructions. Each function returns the end of what it wrote. ---- */

static uint32_t *
put (uint32_t *at, uint32_t instruction)
{
  *at = instruction;
  return at + 1;
}

/* In instructions, cut to @n_bits. */
static uint32_t
get_distance (const uint32_t *at, const void *target, int n_bits)
{
  return ((uintptr_t) target - (uintptr_t) at) / RS_A64_SIZE & ((1U << n_bits) - 1);
}

static bool
is_within_reach (const uint32_t *at, uintptr_t target)
{
  return target - (uintptr_t) at + RS_JUMP_REACH <= 2 * (uintptr_t) RS_JUMP_REACH;
}

static uint32_t *
put_branch (uint32_t *at, uint32_t kind, uintptr_t target)
{
  return put (at, kind | get_distance (at, (const void *) target, 26));
}

static uint32_t *
put_page (uint32_t *at, uint32_t to, uintptr_t address)
{
  uint32_t pages = (address >> RS_A64_PAGE_BITS) - ((uintptr_t) at >> RS_A64_PAGE_BITS);

  return put (at, RS_A64_ADRP | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5 | to);
}

static uint32_t *
put_address (uint32_t *at, uint32_t to, uintptr_t address)
{
  return put (put_page (at, to, address), RS_A64_ADD | (address & 0xfff) << 10 | to << 5 | to);
}

static uint32_t *
put_load (uint32_t *at, uint32_t to, uintptr_t address)
{
  return put (put_page (at, to, address), RS_A64_LDR | (address & 0xfff) / 8 << 10 | to << 5 | to);
}

/* ---- Stubs ---- */

static const uint32_t *
get_site_code (const RsStub *self)
{
  return (const uint32_t *) (self->back - self->site.size);
}

static bool
branches_by_register (const RsStub *self)
{
  return rs_a64_is_register_branch (*get_site_code (self), RS_A64_BR)
         || rs_a64_is_register_branch (*get_site_code (self), RS_A64_BLR);
}

static uint32_t *
move_instructions (uint32_t *to, const RsStub *self)
{
  for (const uint32_t *from = get_site_code (self); (uintptr_t) from < self->back; from++)
    to = rs_a64_is_adrp (*from)
             ? put_page (to, rs_a64_get_destination (*from), rs_a64_decode_address (*from, (uintptr_t) from))
             : put (to, *from);
  return to;
}

static uint32_t *
put_landing (uint32_t *at, const RsStub *self, uintptr_t slot)
{
  if (branches_by_register (self))
    return put (put_load (at, RS_A64_IP0, slot), RS_A64_BR | RS_A64_IP0 << 5);
  if (self->site.shape != RS_SITE_ENTRY)
    at = move_instructions (at, self);
  if (self->site.shape == RS_SITE_JUMP)
    return at;
  if (self->site.shape == RS_SITE_MOVED || is_within_reach (at, self->back))
    return put_branch (at, RS_A64_B, self->back);
  /* Unlike a jump through a register, a return needs no landing pad. */
  return put (put_address (at, RS_A64_IP0, self->back), RETURN_TO | RS_A64_IP0 << 5);
}

/* Paths with other callees may share a branch through a register, and those go their own way. */
static uint32_t *
put_callee_check (uint32_t *at, const RsStub *self)
{
  uintptr_t bias = (uintptr_t) get_site_code (self) - self->site.address;
  uint32_t callee = rs_a64_get_source (*get_site_code (self));
  uint32_t spare = callee == RS_A64_IP0 ? RS_A64_IP1 : RS_A64_IP0;

  if (!branches_by_register (self))
    return at;
  at = put (put_load (at, spare, bias + self->site.slot), COMPARE | spare << 16 | callee << 5);
  return put (put (at, SKIP_IF_EQUAL), RS_A64_BR | callee << 5);
}

static uint32_t *
put_literal_load (uint32_t *at, uint32_t to, const void *member)
{
  return put (at, LOAD_LITERAL | get_distance (at, member, 19) << 5 | to);
}

static void
put_jump_to_target (uint32_t *at, const RsStub *self)
{
  put (put_literal_load (at, RS_A64_IP0, &self->target), RS_A64_BR | RS_A64_IP0 << 5);
}

uintptr_t
rs_stub_write_hook (RsStub *self, uintptr_t slot)
{
  uint32_t *entry = put_landing ((uint32_t *) self->code, self, slot);
  uint32_t *at = put_callee_check (entry, self);

  /* Ordinary code cannot run in streaming mode, and a system call would end it. */
  if (has_sme)
    {
      at = put (at, READ_SME_STATE | RS_A64_IP0);
      at = put (at, BRANCH_IF_NOT_ZERO | get_distance (at, self->code, 19) << 5 | RS_A64_IP0);
    }
  put_jump_to_target (put_literal_load (at, RS_A64_IP1, &self->self), self);
  return (uintptr_t) entry;
}

uintptr_t
rs_stub_write_redirection (RsStub *self, const void *third_argument)
{
  uint32_t *at = put_callee_check ((uint32_t *) self->code, self);

  put_jump_to_target (put_address (at, 2, (uintptr_t) third_argument), self);
  return (uintptr_t) self->code;
}

void
rs_stub_move_sample (const RsStub *self, uint64_t registers[RS_SAMPLE_N_REGISTERS], uintptr_t fallback_pc)
{
  uintptr_t offset = registers[RS_SAMPLE_PC] - (uintptr_t) self;

  registers[RS_SAMPLE_PC] = self->site.shape <= RS_SITE_MOVED ? self->back - self->site.size : fallback_pc;
  if (self->site.shape == RS_SITE_MOVED && offset <= self->site.size)
    registers[RS_SAMPLE_PC] += offset;
}

/* ---- Sites ---- */

static bool
divert_site (uint32_t *at, const RsCallSite *site, uintptr_t entry)
{
  bool needs_pad = rs_a64_signs_return_address (*at);

  if (is_within_reach (at + needs_pad, entry))
    put_branch (needs_pad ? put (at, RS_A64_BTI_C) : at, site->shape == RS_SITE_CALL ? RS_A64_BL : RS_A64_B,
                entry);
  else if (site->size >= FAR_JUMP_SIZE)
    put (put_address (at, RS_A64_IP0, entry), RS_A64_BR | RS_A64_IP0 << 5);
  else
    return false;
  return true;
}

bool
rs_patch_site (uint8_t *code, const RsCallSite *site, uintptr_t entry)
{
  bool is_done = site->role == RS_ROLE_REMOVE || divert_site ((uint32_t *) code, site, entry);

  if (site->role == RS_ROLE_REMOVE && site->shape >= RS_SITE_JUMP)
    put ((uint32_t *) code, site->shape == RS_SITE_JUMP ? RS_A64_RET : RS_A64_NOP);
  rs_sync_code (code, site->size);
  if (site->shape == RS_SITE_MOVED && site->slot != 0)
    {
      uint8_t *call = code + (site->slot - site->address);

      put ((uint32_t *) call, RS_A64_NOP);
      rs_sync_code (call, RS_A64_SIZE);
    }
  return is_done;
}
