/* The flame graphs of a comparison, before beside after, on one scale. They zoom and scroll together. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

#define RS_TYPE_SIDES_PAGE (rs_sides_page_get_type ())
G_DECLARE_FINAL_TYPE (RsSidesPage, rs_sides_page, RS, SIDES_PAGE, RsView)

/* Whether @profile is a comparison. */
gboolean rs_sides_page_applies (const RsProfile *profile);

G_END_DECLS
