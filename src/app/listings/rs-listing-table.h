/* Shows a listing of the document's range. A click selects a row's thread, wait or marker, and Enter goes to
 * its stacks. */
#pragma once

#include "app/document/rs-view.h"
#include "app/listings/rs-listing.h"

G_BEGIN_DECLS

#define RS_TYPE_LISTING_TABLE (rs_listing_table_get_type ())
G_DECLARE_FINAL_TYPE (RsListingTable, rs_listing_table, RS, LISTING_TABLE, RsView)

GtkWidget *rs_listing_table_new (RsDocument *document, const RsListingKind *kind);

G_END_DECLS
