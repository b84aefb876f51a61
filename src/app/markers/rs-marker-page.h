/* The page for markers: a choice of charts and tables, above the chain of the selected marker. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

#define RS_TYPE_MARKER_PAGE (rs_marker_page_get_type ())
G_DECLARE_FINAL_TYPE (RsMarkerPage, rs_marker_page, RS, MARKER_PAGE, RsView)

/* Whether @profile has any marker. */
gboolean rs_marker_page_applies (const RsProfile *profile);

G_END_DECLS
