/* A function's source and its instructions, side by side where there is room. A selection in one shows in the
 * other. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

#define RS_TYPE_SOURCE_PANE (rs_source_pane_get_type ())
G_DECLARE_FINAL_TYPE (RsSourcePane, rs_source_pane, RS, SOURCE_PANE, RsView)

G_END_DECLS
