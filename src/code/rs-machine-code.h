/* Cuts machine code into instructions, and finds where they lead. It knows the encodings and not their
 * meanings, so it keeps in step where a disassembler is too old, and a recording needs no disassembler. It
 * does not depend on the host. */
#pragma once

#include "symbols/rs-cursor.h"

G_BEGIN_DECLS

typedef enum
{
  RS_MACHINE_X86_64,
  RS_MACHINE_ARM64,
  RS_N_MACHINES,
} RsMachine;

/* By RsMachine, and then NULL. */
extern const char *const rs_machine_names[];

typedef enum
{
  RS_FLOW_NEXT,
  RS_FLOW_CALL,
  RS_FLOW_BRANCH, /* A conditional jump. */
  RS_FLOW_JUMP,
  RS_FLOW_END,  /* A return or a trap. */
  RS_FLOW_DATA, /* No instruction. */
} RsControlFlow;

typedef struct
{
  guint64 address;
  guint64 target;  /* Of a direct call or jump, or 0. */
  guint64 operand; /* An address that it takes relative to its own, or 0. */
  guint8 size;
  guint8 flow; /* RsControlFlow */
} RsOperation;

/* RsOperation for all of @code, which lies at @address, without gaps. */
GArray *rs_machine_code_split (RsMachine machine, RsSlice code, guint64 address);

/* The first instruction of @code, which is not empty. */
RsOperation rs_x86_64_decode (RsSlice code, guint64 address);
/* @before is the instruction before it, or 0. */
RsOperation rs_arm64_decode (RsSlice code, guint64 address, guint32 before);

G_END_DECLS
