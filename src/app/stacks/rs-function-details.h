/* The details pane for a node, for a function, and with no selection for the whole range. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

#define RS_TYPE_FUNCTION_DETAILS (rs_function_details_get_type ())
G_DECLARE_FINAL_TYPE (RsFunctionDetails, rs_function_details, RS, FUNCTION_DETAILS, RsView)

G_END_DECLS
