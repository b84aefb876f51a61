/* A function's source file, with the cost of each line. Its pane tells it when to refresh. Signals:
 *   loaded ()                  it shows a new result
 *   line-changed (gboolean)    the cursor has moved, and whether the user moved it */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

#define RS_TYPE_SOURCE_TEXT (rs_source_text_get_type ())
G_DECLARE_FINAL_TYPE (RsSourceText, rs_source_text, RS, SOURCE_TEXT, RsView)

/* Shows the document's function. With @must_jump it goes to the hottest line. */
void rs_source_text_refresh (RsSourceText *self, gboolean must_jump);
/* Looks for files in @folder before the folders that were chosen earlier. It is remembered. */
void rs_source_text_add_folder (RsSourceText *self, const char *folder);

/* Whether it shows text, and not the reason for having none. */
gboolean rs_source_text_has_text (RsSourceText *self);
/* Of the file on this computer, even if it has changed; or NULL. */
const char *rs_source_text_get_path (RsSourceText *self);
/* The cursor's; 0 without a file. */
guint32 rs_source_text_get_line (RsSourceText *self);
void rs_source_text_go_to_line (RsSourceText *self, guint32 line);
/* To the next line with a cost (1), or the previous one (-1), as the user would. */
void rs_source_text_step (RsSourceText *self, int direction);

G_END_DECLS
