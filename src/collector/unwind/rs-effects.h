/* What an instruction does to the flow of control and to the registers, as far as unwinding cares. Only
 * x86-64 has a decoder: elsewhere compilers keep frame pointers, and every instruction is unknown. */
#pragma once

#include "collector/arch/rs-registers.h"
#include "symbols/rs-cursor.h"

G_BEGIN_DECLS

typedef enum
{
  RS_TRANSFER_UNKNOWN, /* A trap, a jump through a register or a table, or what cannot be decoded. */
  RS_TRANSFER_NEXT,
  RS_TRANSFER_JUMP,
  RS_TRANSFER_BRANCH,
  RS_TRANSFER_CALL,   /* Its target is 0 if it is indirect. */
  RS_TRANSFER_RETURN, /* Or a jump through the GOT, whose target returns in its place. */
} RsTransfer;

typedef enum
{
  RS_MOVE_COPY,  /* value = base + offset */
  RS_MOVE_LOAD,  /* value = *(base + offset) */
  RS_MOVE_STORE, /* *(base + offset) = value */
  RS_MOVE_ZERO,
} RsMoveKind;

typedef struct
{
  RsMoveKind kind;
  RsRegister value;
  RsRegister base;
  gint32 offset;
} RsMove;

typedef struct
{
  guint size;
  RsTransfer flow;
  guint64 target;
  RsMove moves[3];
  guint n_moves;
  guint64 clobbered; /* A bit for each register that it changes in another way, after the moves. */
} RsEffects;

typedef struct RsEffectsDecoder RsEffectsDecoder;

RsEffectsDecoder *rs_effects_decoder_new (void);
void rs_effects_decoder_free (RsEffectsDecoder *self);
RsEffects rs_effects_decode (RsEffectsDecoder *self, RsSlice code, guint64 address);

G_END_DECLS
