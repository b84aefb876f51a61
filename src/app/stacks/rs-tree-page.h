/* The call tree, normal or inverted. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

#define RS_TYPE_TREE_PAGE (rs_tree_page_get_type ())
G_DECLARE_FINAL_TYPE (RsTreePage, rs_tree_page, RS, TREE_PAGE, RsView)

G_END_DECLS
