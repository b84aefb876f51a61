/* The selection in full, what is being worked on, and what the profile lacks. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

#define RS_TYPE_STATUS_BAR (rs_status_bar_get_type ())
G_DECLARE_FINAL_TYPE (RsStatusBar, rs_status_bar, RS, STATUS_BAR, RsView)

/* Names work in the background, beside a button for "win.cancel". NULL when it is over. */
void rs_status_bar_set_task (RsStatusBar *self, const char *task);

/* Each is NULL without a selection. */
char *rs_selection_dup_name (RsDocument *document);
char *rs_selection_dup_figures (RsDocument *document);

G_END_DECLS
