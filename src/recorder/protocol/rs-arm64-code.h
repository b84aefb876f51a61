/* The ARM64 instructions that call tracing recognises and writes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define RS_A64_NOP 0xd503201fU
#define RS_A64_BTI_C 0xd503245fU
#define RS_A64_RET 0xd65f03c0U
#define RS_A64_B 0x14000000U
#define RS_A64_BL 0x94000000U
#define RS_A64_BR 0xd61f0000U
#define RS_A64_BLR 0xd63f0000U
#define RS_A64_ADR 0x10000000U
#define RS_A64_ADRP 0x90000000U
#define RS_A64_ADD 0x91000000U /* Of a constant, in 64 bits. */
#define RS_A64_LDR 0xf9400000U /* At a constant offset, of 64 bits. */

enum
{
  RS_A64_SIZE = 4,
  RS_A64_IP0 = 16, /* x16 and x17, which any call may change on its way. */
  RS_A64_IP1,
  RS_A64_PAGE_BITS = 12, /* For adrp, whatever the kernel's pages are. */
};

static inline uint32_t
rs_a64_get_destination (uint32_t instruction)
{
  return instruction & 31;
}

static inline uint32_t
rs_a64_get_source (uint32_t instruction)
{
  return instruction >> 5 & 31;
}

/* For RS_A64_BR and RS_A64_BLR. */
static inline bool
rs_a64_is_register_branch (uint32_t instruction, uint32_t kind)
{
  return (instruction & ~(31U << 5)) == kind;
}

static inline bool
rs_a64_is_adrp (uint32_t instruction)
{
  return (instruction & 0x9f000000) == RS_A64_ADRP;
}

/* paciasp or pacibsp, which is also a landing pad for calls. */
static inline bool
rs_a64_signs_return_address (uint32_t instruction)
{
  return (instruction & ~0x40U) == 0xd503233f;
}

/* What an adr or adrp at @address yields. */
static inline uint64_t
rs_a64_decode_address (uint32_t instruction, uint64_t address)
{
  uint64_t offset = (uint64_t) (int64_t) ((int32_t) (instruction << 8) >> 13) << 2 | (instruction >> 29 & 3);

  return rs_a64_is_adrp (instruction) ? ((address >> RS_A64_PAGE_BITS) + offset) << RS_A64_PAGE_BITS
                                      : address + offset;
}
