/* Shows how durations are spread, on a logarithmic scale. */
#pragma once

#include <gtk/gtk.h>

#include "model/stacks/rs-duration-stats.h"

G_BEGIN_DECLS

#define RS_TYPE_HISTOGRAM (rs_histogram_get_type ())
G_DECLARE_FINAL_TYPE (RsHistogram, rs_histogram, RS, HISTOGRAM, GtkWidget)

GtkWidget *rs_histogram_new (void);
/* Copies @stats, and forgets the mark. */
void rs_histogram_set_stats (RsHistogram *self, const RsDurationStats *stats);
/* Picks out the bin of @duration_ns. */
void rs_histogram_set_mark (RsHistogram *self, gint64 duration_ns);

/* The bars alone, as for a cell of a table. @marked_bin may be RS_NONE. */
void rs_histogram_paint (GtkSnapshot *snapshot, const RsDurationStats *stats, guint marked_bin,
                         const graphene_rect_t *box);

G_END_DECLS
