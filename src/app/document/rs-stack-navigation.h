/* Moves of the selection that several stack views offer. */
#pragma once

#include "app/document/rs-view.h"
#include "model/stacks/rs-call-stats.h"

G_BEGIN_DECLS

/* Selects the next (@direction 1) or the previous (-1) node that the search finds. */
void rs_step_matching_node (RsView *view, int direction);
/* Fills most of the time axis with @range. */
void rs_zoom_to_range (RsDocument *document, RsRange range);
/* Selects a traced call, and moves the time axis to where it can be seen. */
void rs_show_call (RsDocument *document, RsSpanRef call);

G_END_DECLS
