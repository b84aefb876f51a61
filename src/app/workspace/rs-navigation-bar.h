/* Back and Forward, the minimap, the ranges as breadcrumbs, and the search. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

#define RS_TYPE_NAVIGATION_BAR (rs_navigation_bar_get_type ())
G_DECLARE_FINAL_TYPE (RsNavigationBar, rs_navigation_bar, RS, NAVIGATION_BAR, RsView)

/* Whose matches the search counts. */
void rs_navigation_bar_set_page (RsNavigationBar *self, RsView *page);
void rs_navigation_bar_focus_search (RsNavigationBar *self);

/* Leaves out the minimap, and shortens the search field. */
void rs_navigation_bar_set_narrow (RsNavigationBar *self, gboolean narrow);

G_END_DECLS
