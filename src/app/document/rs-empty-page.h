/* Covers a view that has nothing to show, names what may be hiding it, and offers to undo that. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

#define RS_TYPE_EMPTY_PAGE (rs_empty_page_get_type ())
G_DECLARE_FINAL_TYPE (RsEmptyPage, rs_empty_page, RS, EMPTY_PAGE, RsView)

void rs_empty_page_set_title (RsEmptyPage *self, const char *title);

G_END_DECLS
