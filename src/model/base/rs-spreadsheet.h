/* Text that a spreadsheet may get to read, which must not run as a formula there. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Such a cell needs an apostrophe before it. @text is valid UTF-8. */
gboolean rs_could_be_formula (const char *text);

/* Adds @text as exactly one cell of a tab-separated line, without the tab. */
void rs_append_pasted_cell (GString *line, const char *text);

G_END_DECLS
