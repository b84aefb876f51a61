/* How a marker looks and is described, the same in every view. */
#pragma once

#include "app/document/rs-view.h"
#include "app/widgets/rs-tip.h"
#include "model/markers/rs-network.h"

G_BEGIN_DECLS

/* RS_NO_MARKER unless a marker is selected. */
RsMarkerRef rs_document_get_marker (RsDocument *document);
/* Selects @marker and pans to it. Its thread joins the selected ones, and a range that hides it is left. */
void rs_document_go_to_marker (RsDocument *document, RsMarkerRef marker);

/* Fills most of the time axis with the selected marker; for an instant, closes in on it. */
void rs_document_zoom_to_marker (RsDocument *document);

/* The colour that its schema or category gives it; where they say nothing, a hue for its name. */
GdkRGBA rs_marker_get_fill (const RsProfile *profile, RsMarkerRef marker);
/* A fill made strong enough for a thin mark. */
GdkRGBA rs_fill_strengthen (const GdkRGBA *fill);
GdkRGBA rs_network_phase_get_fill (RsNetworkPhaseKind kind);

/* Times, thread, category, the holder of what it waited for, and fields. */
void rs_marker_list_facts (const RsProfile *profile, RsMarkerRef marker, RsFactFunc add, gpointer target);
void rs_marker_fill_tip (const RsProfile *profile, RsMarkerRef marker, RsTip *tip);
/* One line, for a screen reader. */
char *rs_marker_dup_announcement (const RsProfile *profile, RsMarkerRef marker);

/* The sign of an instant. */
void rs_snapshot_diamond (GtkSnapshot *snapshot, const GdkRGBA *color, float x, float y, float radius);
void rs_cairo_arrow (cairo_t *cr, graphene_point_t from, graphene_point_t to);

G_END_DECLS
