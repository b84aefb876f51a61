/* All functions, beside the callers and callees of the selected one. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

#define RS_TYPE_FUNCTIONS_PAGE (rs_functions_page_get_type ())
G_DECLARE_FINAL_TYPE (RsFunctionsPage, rs_functions_page, RS, FUNCTIONS_PAGE, RsView)

G_END_DECLS
