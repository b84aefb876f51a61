/* A function's instructions, with what each costs. Of a function that was inlined, they are its part of the
 * functions that hold it. One thread at a time. */
#pragma once

#include "code/rs-code-finder.h"
#include "code/rs-disassembler.h"
#include "model/stacks/rs-call-paths.h"
#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

typedef struct
{
  RsOperation operation;
  const RsRoutine *routine;
  guint32 own_scope;  /* The function's own, within the routine. */
  guint32 scope;      /* The innermost. */
  guint32 scope_line; /* In that one's file, or 0. */
  guint32 line;       /* The innermost in the function's file, or 0. */
  double self;        /* Also where it comes from an inlined call, and with callees that are folded. */
  double total;       /* With what it calls. A stack that passes it several times counts once. */
  RsEstimated estimated;
} RsListedInstruction;

typedef struct
{
  GArray *instructions; /* RsListedInstruction, by address. Never empty. */
  GPtrArray *routines;
  const char *file;     /* The function's. */
  double omitted_total; /* The weight in copies of the function that are not listed. */
  RsProfile *profile;
  RsDisassembler *disassembler;
} RsInstructionList;

/* The error says why there are none. @func is one of @paths. Of the transforms only those count that drop
 * stacks. */
RsInstructionList *rs_instruction_list_new (RsCodeFinder *finder, const RsCallPaths *paths,
                                            const RsStackWeights *weights, RsFuncIndex func, GError **error);
void rs_instruction_list_free (RsInstructionList *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsInstructionList, rs_instruction_list_free)

static inline RsListedInstruction *
rs_instruction_list_get (const RsInstructionList *self, guint index)
{
  return &g_array_index (self->instructions, RsListedInstruction, index);
}

/* The one that holds @address, or RS_NONE. */
guint rs_instruction_list_find (const RsInstructionList *self, guint64 address);
/* The one that @index jumps to, or RS_NONE. */
guint rs_instruction_list_follow_jump (const RsInstructionList *self, guint index);
/* Whether @index comes from @line of the function's file, or from a call that was inlined there. */
gboolean rs_instruction_list_is_on_line (const RsInstructionList *self, guint index, guint32 line);
/* The heaviest of that line, or of all if it is 0; RS_NONE if the line has no code. */
guint rs_instruction_list_find_hottest (const RsInstructionList *self, guint32 line);

/* "call    0x1040 <malloc@plt>". A longer name gets a short form. */
void rs_instruction_list_append_text (const RsInstructionList *self, guint index, guint max_name_chars,
                                      GString *out);

typedef struct
{
  const char *name;
  const char *file;
  guint32 line;
} RsInlinedFrame;

/* RsInlinedFrame: the function itself at that instruction, and then each call that was inlined there. */
GArray *rs_instruction_list_get_frames (const RsInstructionList *self, guint index);

G_END_DECLS
