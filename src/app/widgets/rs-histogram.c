#include "app/widgets/rs-histogram.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/widgets/rs-labels.h"
#include "app/widgets/rs-palette.h"
#include "model/base/rs-units.h"

#define BARS_HEIGHT 44
#define SCALE_HEIGHT 18

struct _RsHistogram
{
  GtkWidget parent_instance;

  RsDurationStats stats;
  guint marked_bin;
  RsLabels *labels;
};

G_DEFINE_FINAL_TYPE (RsHistogram, rs_histogram, GTK_TYPE_WIDGET)

void
rs_histogram_paint (GtkSnapshot *snapshot, const RsDurationStats *stats, guint marked_bin,
                    const graphene_rect_t *box)
{
  const RsPalette *palette = rs_palette_get ();
  GdkRGBA color = rs_rgba_with_alpha (&palette->accent, palette->high_contrast ? 1 : 0.65f);
  float step = box->size.width / RS_HISTOGRAM_BINS, bottom = box->origin.y + box->size.height;
  guint32 most = 1;

  for (guint bin = 0; bin < RS_HISTOGRAM_BINS; bin++)
    most = MAX (most, stats->histogram[bin]);
  rs_snapshot_fill (snapshot, &palette->grid, box->origin.x, bottom, box->size.width, 1);
  for (guint bin = 0; bin < RS_HISTOGRAM_BINS; bin++)
    if (stats->histogram[bin] > 0)
      {
        /* A single outlier is often the one that matters, so it stays visible. */
        float height = MAX (roundf (box->size.height * (float) stats->histogram[bin] / (float) most), 2);
        float left = roundf (box->origin.x + step * (float) bin),
              right = roundf (box->origin.x + step * (float) (bin + 1));

        rs_snapshot_fill (snapshot, bin == marked_bin ? &palette->strong[RS_COLOR_ORANGE] : &color, left,
                          bottom - height, MAX (right - left - 1, 1), height);
      }
}

static void
rs_histogram_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  RsHistogram *self = RS_HISTOGRAM (widget);
  float width = (float) gtk_widget_get_width (widget);
  graphene_rect_t scale = GRAPHENE_RECT_INIT (0, BARS_HEIGHT + 1, width, SCALE_HEIGHT);
  const gint64 ticks_ns[] = { self->stats.min_ns,
                              rs_duration_stats_get_bin_start (&self->stats, RS_HISTOGRAM_BINS / 2),
                              self->stats.max_ns };
  const RsLabelFlags places[] = { RS_LABEL_PLAIN, RS_LABEL_CENTER, RS_LABEL_END };

  if (self->labels == NULL)
    self->labels = rs_labels_new (gtk_widget_get_pango_context (widget));
  rs_histogram_paint (snapshot, &self->stats, self->marked_bin,
                      &GRAPHENE_RECT_INIT (0, 0, width, BARS_HEIGHT));
  for (guint i = 0; i < G_N_ELEMENTS (places); i++)
    rs_labels_draw (self->labels, snapshot, rs_format_duration ((double) ticks_ns[i]).text,
                    places[i] | RS_LABEL_SMALL, &rs_palette_get ()->dim_text, &scale);
}

static gboolean
rs_histogram_query_tooltip (GtkWidget *widget, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
  const RsDurationStats *stats = &RS_HISTOGRAM (widget)->stats;
  int bin = x * RS_HISTOGRAM_BINS / MAX (gtk_widget_get_width (widget), 1);
  g_autofree char *text = NULL;

  if (bin < 0 || bin >= RS_HISTOGRAM_BINS || stats->histogram[bin] == 0)
    return FALSE;
  text =
      g_strdup_printf (_ ("%s from %s to %s"), rs_format_count (stats->histogram[bin]).text,
                       rs_format_duration ((double) rs_duration_stats_get_bin_start (stats, bin)).text,
                       rs_format_duration ((double) rs_duration_stats_get_bin_start (stats, bin + 1)).text);
  gtk_tooltip_set_text (tooltip, text);
  return TRUE;
}

GtkWidget *
rs_histogram_new (void)
{
  return g_object_new (RS_TYPE_HISTOGRAM, NULL);
}

void
rs_histogram_set_stats (RsHistogram *self, const RsDurationStats *stats)
{
  g_autofree char *description = g_strdup_printf (
      _ ("From %s to %s, median %s"), rs_format_duration ((double) stats->min_ns).text,
      rs_format_duration ((double) stats->max_ns).text, rs_format_duration ((double) stats->median_ns).text);

  self->stats = *stats;
  self->marked_bin = RS_NONE;
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, description,
                                  -1);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
rs_histogram_set_mark (RsHistogram *self, gint64 duration_ns)
{
  if (duration_ns >= self->stats.min_ns && duration_ns <= self->stats.max_ns)
    self->marked_bin = rs_duration_stats_get_bin (&self->stats, duration_ns);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
rs_histogram_finalize (GObject *object)
{
  g_clear_pointer (&RS_HISTOGRAM (object)->labels, rs_labels_free);
  G_OBJECT_CLASS (rs_histogram_parent_class)->finalize (object);
}

static void
rs_histogram_class_init (RsHistogramClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = rs_histogram_finalize;
  GTK_WIDGET_CLASS (klass)->snapshot = rs_histogram_snapshot;
  GTK_WIDGET_CLASS (klass)->query_tooltip = rs_histogram_query_tooltip;
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_IMG);
}

static void
rs_histogram_init (RsHistogram *self)
{
  self->marked_bin = RS_NONE;
  gtk_widget_set_size_request (GTK_WIDGET (self), -1, BARS_HEIGHT + SCALE_HEIGHT);
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Histogram of durations"), -1);
}
