/* Takes the window to the view, threads, range and selection that prove a statement. */
#pragma once

#include "app/document/rs-view.h"
#include "model/analysis/rs-summary.h"

G_BEGIN_DECLS

void rs_view_show_proof (gpointer view, const RsProof *proof);

G_END_DECLS
