#include "app/stacks/rs-cost-gutter.h"

#include <math.h>

#include "app/document/rs-view.h"
#include "model/base/rs-units.h"

/* As wide as the headings in rs-source-text.ui. */
#define COLUMN_WIDTH 68
#define NUMBER_WIDTH 52
#define PADDING 6

struct _RsCostGutter
{
  GtkSourceGutterRenderer parent_instance;

  GArray *costs;
  RsUnit unit;
  guint32 first_line;
  double greatest_total;
  double greatest_self;
};

G_DEFINE_FINAL_TYPE (RsCostGutter, rs_cost_gutter, GTK_SOURCE_TYPE_GUTTER_RENDERER)

static RsLabels *
get_labels (RsCostGutter *self)
{
  return rs_view_get_labels (gtk_widget_get_ancestor (GTK_WIDGET (self), RS_TYPE_VIEW));
}

static void
paint_cost (RsCostGutter *self, GtkSnapshot *snapshot, double cost, double estimated, double greatest,
            const GdkRGBA *bar, graphene_rect_t cell)
{
  float width;

  if (cost == 0)
    return;
  width = ceil (fabs (cost) / greatest * (COLUMN_WIDTH - 4));
  rs_snapshot_fill (snapshot, bar, cell.origin.x + 2, cell.origin.y + 1, width, cell.size.height - 2);
  graphene_rect_inset (&cell, PADDING, 0);
  rs_labels_draw (get_labels (self), snapshot, rs_format_estimate (cost, estimated, self->unit).text,
                  RS_LABEL_END | RS_LABEL_SMALL, &rs_palette_get ()->text, &cell);
}

static void
rs_cost_gutter_snapshot_line (GtkSourceGutterRenderer *renderer, GtkSnapshot *snapshot,
                              GtkSourceGutterLines *lines, guint line)
{
  RsCostGutter *self = RS_COST_GUTTER (renderer);
  const RsPalette *palette = rs_palette_get ();
  const RsLineCost *cost =
      self->costs != NULL ? rs_line_costs_find (self->costs, self->first_line + line) : NULL;
  GdkRGBA total_bar = rs_rgba_with_alpha (&palette->accent, 0.25f);
  char number[16];
  int y, height;

  /* Its successor needs 5.16, and this deprecation ignores the version that we ask for. */
  G_GNUC_BEGIN_IGNORE_DEPRECATIONS;
  gtk_source_gutter_lines_get_line_yrange (lines, line, GTK_SOURCE_GUTTER_RENDERER_ALIGNMENT_MODE_CELL, &y,
                                           &height);
  G_GNUC_END_IGNORE_DEPRECATIONS;
  if (height == 0)
    return;
  g_snprintf (number, sizeof number, "%u", self->first_line + line);
  rs_labels_draw (get_labels (self), snapshot, number, RS_LABEL_END | RS_LABEL_SMALL, &palette->dim_text,
                  &GRAPHENE_RECT_INIT (2 * COLUMN_WIDTH, y, NUMBER_WIDTH - PADDING, height));
  if (cost == NULL)
    return;
  paint_cost (self, snapshot, cost->total, cost->estimated.total, self->greatest_total, &total_bar,
              GRAPHENE_RECT_INIT (0, y, COLUMN_WIDTH, height));
  paint_cost (self, snapshot, cost->self, cost->estimated.self, self->greatest_self,
              &palette->fill[RS_COLOR_ORANGE], GRAPHENE_RECT_INIT (COLUMN_WIDTH, y, COLUMN_WIDTH, height));
}

void
rs_cost_gutter_set_first_line (RsCostGutter *self, guint32 line)
{
  self->first_line = line;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
rs_cost_gutter_set_costs (RsCostGutter *self, GArray *costs, RsUnit unit)
{
  g_clear_pointer (&self->costs, g_array_unref);
  self->costs = g_array_ref (costs);
  self->unit = unit;
  self->greatest_total = self->greatest_self = 0;
  for (guint i = 0; i < costs->len; i++)
    {
      self->greatest_total = MAX (self->greatest_total, fabs (g_array_index (costs, RsLineCost, i).total));
      self->greatest_self = MAX (self->greatest_self, fabs (g_array_index (costs, RsLineCost, i).self));
    }
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
rs_cost_gutter_finalize (GObject *object)
{
  g_clear_pointer (&RS_COST_GUTTER (object)->costs, g_array_unref);
  G_OBJECT_CLASS (rs_cost_gutter_parent_class)->finalize (object);
}

static void
rs_cost_gutter_class_init (RsCostGutterClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = rs_cost_gutter_finalize;
  GTK_SOURCE_GUTTER_RENDERER_CLASS (klass)->snapshot_line = rs_cost_gutter_snapshot_line;
}

static void
rs_cost_gutter_init (RsCostGutter *self)
{
  gtk_widget_set_size_request (GTK_WIDGET (self), 2 * COLUMN_WIDTH + NUMBER_WIDTH, -1);
}
