/* A function's instructions, with the cost of each. Its pane tells it when to refresh. Signals:
 *   loaded ()               it shows a new result
 *   line-chosen (guint)     the user has selected an instruction of that source line */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

#define RS_TYPE_INSTRUCTION_VIEW (rs_instruction_view_get_type ())
G_DECLARE_FINAL_TYPE (RsInstructionView, rs_instruction_view, RS, INSTRUCTION_VIEW, RsView)

/* Shows the document's function. With @must_jump it goes to the hottest instruction. */
void rs_instruction_view_refresh (RsInstructionView *self, gboolean must_jump);
/* Whether it shows instructions, and not the reason for having none. */
gboolean rs_instruction_view_has_code (RsInstructionView *self);

/* Tints the instructions of a source line. With @selects it also goes to the heaviest of them. */
void rs_instruction_view_mark_line (RsInstructionView *self, guint32 line, gboolean selects);
/* To the next instruction with a cost (1), or the previous one (-1), as the user would. */
void rs_instruction_view_step (RsInstructionView *self, int direction);

G_END_DECLS
