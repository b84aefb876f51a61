/* The gutter of the source pane: each line's total and self cost, over bars, and its number. */
#pragma once

#include <gtksourceview/gtksource.h>

#include "model/stacks/rs-line-costs.h"

G_BEGIN_DECLS

#define RS_TYPE_COST_GUTTER (rs_cost_gutter_get_type ())
G_DECLARE_FINAL_TYPE (RsCostGutter, rs_cost_gutter, RS, COST_GUTTER, GtkSourceGutterRenderer)

/* @costs holds RsLineCost. The gutter must be within an RsView. */
void rs_cost_gutter_set_costs (RsCostGutter *self, GArray *costs, RsUnit unit);

/* The number that the buffer's first line has in the file. */
void rs_cost_gutter_set_first_line (RsCostGutter *self, guint32 line);

G_END_DECLS
