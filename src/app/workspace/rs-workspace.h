/* All the views of one document: the timeline, a page, the panes below and beside it, and the bars. */
#pragma once

#include "app/workspace/rs-status-bar.h"

G_BEGIN_DECLS

#define RS_TYPE_WORKSPACE (rs_workspace_get_type ())
G_DECLARE_FINAL_TYPE (RsWorkspace, rs_workspace, RS, WORKSPACE, RsView)

/* The window offers these as "doc". */
GActionGroup *rs_workspace_get_actions (RsWorkspace *self);
/* The keys of those actions. They yield to a text entry. */
GtkEventController *rs_workspace_new_shortcuts (void);

/* @name is "page" or "page/pane". Returns FALSE if there is no such page, or it has nothing to show. */
gboolean rs_workspace_show_page (RsWorkspace *self, const char *name);
/* The same, unless the user has begun to explore. */
void rs_workspace_suggest_page (RsWorkspace *self, const char *name);
char *rs_workspace_dup_page_name (RsWorkspace *self);
RsView *rs_workspace_get_page (RsWorkspace *self);
void rs_workspace_focus_page (RsWorkspace *self);
RsStatusBar *rs_workspace_get_status_bar (RsWorkspace *self);

/* Enables "doc.output", which shows this text below the page. */
void rs_workspace_set_output (RsWorkspace *self, GtkTextBuffer *output);

/* Makes what the workspace will ask of @profile, so that showing it costs the main thread nothing. It blocks;
 * any thread may call it. */
void rs_workspace_prepare_profile (const RsProfile *profile);

G_END_DECLS
