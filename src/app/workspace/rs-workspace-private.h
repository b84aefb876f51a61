/* Shared by the workspace's layout and its actions. */
#pragma once

#include "app/stacks/rs-filter-bar.h"
#include "app/timeline/rs-track-chooser.h"
#include "app/workspace/rs-navigation-bar.h"
#include "app/workspace/rs-page-registry.h"
#include "app/workspace/rs-workspace.h"

G_BEGIN_DECLS

struct _RsWorkspace
{
  RsView parent_instance;

  GtkBox *column;
  AdwFlap *flap;
  GtkPaned *timeline_paned;
  GtkOverlay *ruler;
  AdwBin *note_strip;
  GtkScrolledWindow *tracks;
  GtkBox *page_column;
  GtkPaned *page_paned;
  GtkStack *pages;
  GtkPaned *lower_paned;
  AdwBin *source;
  GtkWidget *output;
  GtkTextView *output_view;
  GtkWidget *details_pane;
  GtkStack *details;

  RsNavigationBar *navigation_bar;
  RsTrackChooser *track_chooser;
  RsFilterBar *filter_bar;
  RsStatusBar *status_bar;
  const RsPage *page;
  RsView *page_view;
  gboolean page_was_chosen; /* By the user. */

  GSimpleActionGroup *actions;
  int timeline_limit; /* The height that the user gave it, or 0. */
  int fitted_height;  /* The last one that we gave it. */
  graphene_size_t size;
  graphene_point_t pointer; /* Where it was last. */
  guint adapt_source;
  guint output_source;
};

/* rs-workspace-actions.c */
void rs_workspace_add_actions (RsWorkspace *self);
void rs_workspace_update_actions (RsWorkspace *self, RsChange changes);
GSimpleAction *rs_workspace_find_action (RsWorkspace *self, const char *name);

/* rs-workspace-notes.c */
void rs_workspace_add_note_actions (RsWorkspace *self);

G_END_DECLS
