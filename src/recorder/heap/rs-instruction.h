/* As much of an x86-64 instruction as it takes to move it. */
#pragma once

#include <stdint.h>

typedef enum
{
  RS_INSTRUCTION_UNKNOWN,
  RS_INSTRUCTION_PLAIN,
  RS_INSTRUCTION_JUMP, /* These three end in the offset of their target. */
  RS_INSTRUCTION_BRANCH,
  RS_INSTRUCTION_CALL,
  RS_INSTRUCTION_INDIRECT_CALL,
} RsInstructionKind;

typedef struct
{
  RsInstructionKind kind;
  uint8_t size;
  uint8_t condition; /* Of a branch. */
  uint8_t offset_at; /* Where it has four bytes that are relative to its end, or 0. */
  uintptr_t target;  /* Of a jump, branch or call. */
} RsInstruction;

RsInstruction rs_instruction_decode (const uint8_t *code);
