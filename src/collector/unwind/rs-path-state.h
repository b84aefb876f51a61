/* The registers and the stack along one path through some code, in terms of what they were at its start. */
#pragma once

#include "collector/unwind/rs-effects.h"
#include "collector/unwind/rs-unwind-rule.h"

G_BEGIN_DECLS

#define RS_MAX_PATH_STORES 24

typedef enum
{
  RS_TERM_UNKNOWN,
  RS_TERM_ZERO,
  RS_TERM_SUM,  /* base + offset */
  RS_TERM_WORD, /* *(base + offset) */
} RsTermKind;

typedef struct
{
  guint8 kind; /* RsTermKind */
  guint8 base; /* RsRegister */
  gint32 offset;
} RsTerm;

typedef struct
{
  RsTerm registers[RS_N_REGISTERS];
  struct
  {
    RsTerm address, value;
  } stores[RS_MAX_PATH_STORES];
  guint n_stores;
  RsTerm aligned; /* A stack pointer that the calling convention says is aligned. */
} RsPathState;

void rs_path_state_init (RsPathState *self);
/* The path starts with a function's first instruction. */
void rs_path_state_init_at_entry (RsPathState *self);
void rs_path_state_apply (RsPathState *self, const RsEffects *effects);
/* Forgets the registers that a call need not keep. */
void rs_path_state_pass_call (RsPathState *self);
/* The stack is aligned here, as at any call. FALSE if that contradicts the path so far. */
gboolean rs_path_state_assume_aligned (RsPathState *self);

/* The rule for the start of a path that has returned, and for the end of one that began at an entry. Each is
 * RS_RULE_MISSING if the frame cannot be told. */
RsUnwindRule rs_path_state_get_rule_at_start (const RsPathState *self);
RsUnwindRule rs_path_state_get_rule_at_end (const RsPathState *self);

G_END_DECLS
