#include "app/timeline/rs-ruler.h"

#include <glib/gi18n.h>
#include <math.h>

#include "model/base/rs-units.h"

#define PADDING 5

struct _RsRuler
{
  RsChart parent_instance;
};

G_DEFINE_FINAL_TYPE (RsRuler, rs_ruler, RS_TYPE_CHART)

/* With as many decimals as it takes to tell times @step_ns apart, in one unit for the whole axis. */
static RsFigure
format_time (gint64 time_ns, gint64 step_ns, gint64 latest_ns)
{
  gint64 unit_ns = latest_ns >= RS_NS_PER_S    ? RS_NS_PER_S
                   : latest_ns >= RS_NS_PER_MS ? RS_NS_PER_MS
                                               : RS_NS_PER_US;
  int decimals = 0;
  RsFigure figure;

  for (gint64 digit_ns = unit_ns; digit_ns > MAX (step_ns, 1); digit_ns /= 10)
    decimals++;
  g_snprintf (figure.text, sizeof figure.text,
              unit_ns == RS_NS_PER_S    ? _ ("%.*f s")
              : unit_ns == RS_NS_PER_MS ? _ ("%.*f ms")
                                        : _ ("%.*f µs"),
              decimals, (double) time_ns / unit_ns);
  return figure;
}

static const RsProfile *
get_profile (RsChart *chart)
{
  return rs_document_get_profile (rs_view_get_document (chart));
}

static void
rs_ruler_paint (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  const RsPalette *palette = rs_palette_get ();
  RsAxis axis = rs_chart_get_axis (chart);
  gint64 origin_ns = rs_profile_get_range (get_profile (chart)).start_ns;
  gint64 step_ns = rs_axis_get_tick_step (&axis);
  RsLabels *labels = rs_view_get_labels (chart);

  rs_snapshot_fill (snapshot, &palette->grid, 0, height - 1, width, 1);
  if (get_profile (chart)->meta.flags & RS_PROFILE_UNTIMED)
    {
      rs_labels_draw (labels, snapshot, _ ("This file has no times: stacks are in the order of its lines."),
                      RS_LABEL_SMALL, &palette->dim_text,
                      &GRAPHENE_RECT_INIT (axis.x + PADDING, 0, axis.width, height));
      return;
    }
  for (gint64 time_ns = rs_axis_get_first_tick (&axis, origin_ns); time_ns < axis.range.end_ns;
       time_ns += step_ns)
    {
      RsFigure time = format_time (time_ns - origin_ns, step_ns, axis.range.end_ns - origin_ns);
      float x = floor (rs_axis_get_x (&axis, time_ns)) + PADDING;

      /* A part of a number would be read as another number. */
      if (time_ns >= axis.range.start_ns
          && x + rs_labels_measure (labels, time.text, RS_LABEL_SMALL) <= width)
        rs_labels_draw (labels, snapshot, time.text, RS_LABEL_SMALL, &palette->dim_text,
                        &GRAPHENE_RECT_INIT (x, 0, width - x + 1, height));
    }
}

static float
measure_tag (RsChart *chart, const char *text, RsLabelFlags flags)
{
  return rs_labels_measure (rs_view_get_labels (chart), text, flags | RS_LABEL_SMALL) + 2 * PADDING;
}

static void
rs_ruler_paint_overlay (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  const RsPalette *palette = rs_palette_get ();
  RsAxis axis = rs_chart_get_axis (chart);
  gint64 origin_ns = rs_profile_get_range (get_profile (chart)).start_ns;
  gint64 pixel_ns = rs_axis_get_ns_per_pixel (&axis);
  RsLabels *labels = rs_view_get_labels (chart);
  RsFigure start, end, length;
  RsRange preview;
  float left, right, needed;
  graphene_rect_t bar, inner;

  if (!rs_document_get_preview (rs_view_get_document (chart), &preview)
      || preview.end_ns < axis.range.start_ns || preview.start_ns > axis.range.end_ns)
    return;

  start = format_time (preview.start_ns - origin_ns, pixel_ns, axis.range.end_ns - origin_ns);
  end = format_time (preview.end_ns - origin_ns, pixel_ns, axis.range.end_ns - origin_ns);
  length = rs_format_duration (preview.end_ns - preview.start_ns);
  left = floor (rs_axis_get_x (&axis, MAX (preview.start_ns, axis.range.start_ns)));
  right = ceil (rs_axis_get_x (&axis, MIN (preview.end_ns, axis.range.end_ns)));

  /* The bar outgrows a narrow range, to keep its three figures. */
  needed =
      measure_tag (chart, length.text, RS_LABEL_BOLD) + 2 * measure_tag (chart, end.text, 0) + 2 * PADDING;
  bar = GRAPHENE_RECT_INIT (left, 0, MAX (right - left, needed), height - 1);
  bar.origin.x = MAX (MIN (roundf ((left + right - bar.size.width) / 2), width - bar.size.width), axis.x);
  graphene_rect_inset_r (&bar, PADDING, 0, &inner);

  gtk_snapshot_append_color (snapshot, &palette->accent, &bar);
  rs_labels_draw (labels, snapshot, start.text, RS_LABEL_SMALL, &palette->background, &inner);
  rs_labels_draw (labels, snapshot, length.text, RS_LABEL_SMALL | RS_LABEL_BOLD | RS_LABEL_CENTER,
                  &palette->background, &inner);
  rs_labels_draw (labels, snapshot, end.text, RS_LABEL_SMALL | RS_LABEL_END, &palette->background, &inner);
}

static void
rs_ruler_click (RsChart *chart, double x, double y, int n_press, GdkModifierType modifiers)
{
  RsDocument *document = rs_view_get_document (chart);
  RsAxis axis = rs_chart_get_axis (chart);
  gint64 time_ns = rs_axis_get_time (&axis, x);
  RsRange preview;

  if (rs_document_get_preview (document, &preview) && preview.start_ns <= time_ns && time_ns < preview.end_ns)
    rs_document_commit_range (document, preview);
  else
    rs_document_clear_preview (document);
}

static void
rs_ruler_popup_menu (RsChart *chart, double x, double y)
{
  gtk_widget_activate_action (GTK_WIDGET (chart), "doc.choose-tracks", NULL);
}

static void
rs_ruler_class_init (RsRulerClass *klass)
{
  RsChartClass *chart_class = RS_CHART_CLASS (klass);

  chart_class->has_time_axis = TRUE;
  chart_class->drag_selects = TRUE;
  chart_class->paint = rs_ruler_paint;
  chart_class->paint_overlay = rs_ruler_paint_overlay;
  chart_class->click = rs_ruler_click;
  chart_class->popup_menu = rs_ruler_popup_menu;
}

static void
rs_ruler_init (RsRuler *self)
{
  gtk_widget_set_size_request (GTK_WIDGET (self), -1, RS_ROW_HEIGHT + 1);
  gtk_widget_set_focusable (GTK_WIDGET (self), FALSE);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Time axis"), -1);
}
