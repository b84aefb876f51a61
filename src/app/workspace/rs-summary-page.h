/* The summary of all threads within the bounds. Each line is a link to its proof. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

#define RS_TYPE_SUMMARY_PAGE (rs_summary_page_get_type ())
G_DECLARE_FINAL_TYPE (RsSummaryPage, rs_summary_page, RS, SUMMARY_PAGE, RsView)

G_END_DECLS
