/* The details of a selected marker, span, wait or wake. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

#define RS_TYPE_MARKER_DETAILS (rs_marker_details_get_type ())
G_DECLARE_FINAL_TYPE (RsMarkerDetails, rs_marker_details, RS, MARKER_DETAILS, RsView)

G_END_DECLS
