/* Asks for the text of a note, and changes the document's notes. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

/* The user chooses among the pins of @choices, of which the first is suggested. Their texts do not count. */
void rs_ask_to_add_note (gpointer view, const RsNote *choices, guint n_choices);
void rs_ask_to_edit_note (gpointer view, guint note);

G_END_DECLS
