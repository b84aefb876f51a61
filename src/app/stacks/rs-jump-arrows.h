/* Paints the arrows of a listing's jumps, a row at a time. */
#pragma once

#include "app/widgets/rs-palette.h"
#include "code/rs-jump-lanes.h"

G_BEGIN_DECLS

typedef struct
{
  const RsInstructionList *list;
  const RsJumpRow *rows;
  guint selected; /* The instruction whose jump, or the jumps to which, stand out; or RS_NONE. */
} RsJumpArrows;

/* The width that the arrows of @rows need. */
int rs_jump_arrows_measure (const RsJumpRow *rows, guint n_rows);
/* Beside the instruction @index, or with @is_above in a heading before it. */
void rs_jump_arrows_paint (const RsJumpArrows *self, GtkSnapshot *snapshot, guint index, gboolean is_above,
                           const graphene_rect_t *box);

G_END_DECLS
