/* The tabs that choose a page, or a menu where they do not fit. They act through "doc.page". */
#pragma once

#include "app/workspace/rs-page-registry.h"

G_BEGIN_DECLS

#define RS_TYPE_PAGE_TABS (rs_page_tabs_get_type ())
G_DECLARE_FINAL_TYPE (RsPageTabs, rs_page_tabs, RS, PAGE_TABS, RsView)

G_END_DECLS
