/* The base of every widget that shows a document: pages, details, the source pane and charts.
 *
 * Make one with rs_view_new (). The document is there from constructed ()
 * on and never changes. Children fill the view (a GtkBinLayout) and are unparented when it is disposed. */
#pragma once

#include <adwaita.h>

#include "app/document/rs-document.h"
#include "app/widgets/rs-labels.h"
#include "app/widgets/rs-palette.h"

G_BEGIN_DECLS

#define RS_RESOURCES "/io/github/ringside/Ringside/"
#define RS_ROW_HEIGHT 20
/* The widths of a window at which its layout changes. */
#define RS_NARROW_WINDOW 900
#define RS_WIDE_WINDOW 1560

#define RS_TYPE_VIEW (rs_view_get_type ())
G_DECLARE_DERIVABLE_TYPE (RsView, rs_view, RS, VIEW, GtkWidget)

/* Each may be NULL. */
struct _RsViewClass
{
  GtkWidgetClass parent_class;

  /* Called only while the view is mapped: changes add up while it is hidden, and the first call has
   * RS_CHANGE_ALL. So a hidden view costs nothing, and must hold references to what it points into. */
  void (*changed) (RsView *self, RsChange changes);
  /* What Ctrl+C copies while the focus is in the view. If it gives NULL, the views around it are asked. */
  char *(*copy_text) (RsView *self);
  /* Enter in the search bar, on a page: select the next match (1) or the previous one (-1). */
  void (*step_match) (RsView *self, int direction);
  /* For a page with several panes: "doc.page" takes "page/pane". */
  void (*show_pane) (RsView *self, const char *name);
  const char *(*get_pane) (RsView *self);
};

GtkWidget *rs_view_new (GType type, RsDocument *document);
RsDocument *rs_view_get_document (gpointer view);
/* For the view's font. Fetch it for each painting. */
RsLabels *rs_view_get_labels (gpointer view);

/* Covers the view with a page that has @title, names the search, range, transforms or threads that may be
 * responsible, and offers to clear them. NULL removes it. */
void rs_view_set_empty (gpointer view, const char *title);

/* For a page that searches something other than functions: "12 markers", for the search bar. */
void rs_view_set_match_summary (gpointer view, const char *summary);
const char *rs_view_get_match_summary (gpointer view);

void rs_box_remove_all (GtkBox *box);
/* A moved divider asks only for its own children to be placed again. If a scroll bar among them then comes or
 * goes, GTK 4.8 can lose that request and leave the window blank. This makes it ask for a whole layout. */
void rs_paned_lay_out_fully (GtkPaned *paned);

G_END_DECLS
