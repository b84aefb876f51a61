#include "app/widgets/rs-summary-row.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/widgets/rs-palette.h"

#define BAR_WIDTH 80
#define NARROW_BAR_WIDTH 32
#define BAR_HEIGHT 8
#define FIGURE_CHARS 8
#define MAX_LINES 5
#define MAX_WHOLE_BYTES 32 /* What still fits into a line of a narrow window. */
#define MAX_WHOLE_DETAIL_BYTES 56
/* To look like label.detail. Pango's alpha replaces that of the text's colour. */
#define DETAIL_SCALE 0.9
#define DETAIL_ALPHA 0.66
#define SPACING 12
/* A state with less of a thread's time than this is left out of the legend. */
#define LEAST_NAMED_SHARE 0.01
#define LINE_KEY "rs-summary-line"

static void
draw_bar (GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer data)
{
  const RsSummaryLine *line = data;
  const RsPalette *palette = rs_palette_get ();
  GdkRGBA track = rs_rgba_with_alpha (&palette->text, 0.09f);
  double done = 0;

  gdk_cairo_set_source_rgba (cr, &track);
  cairo_paint (cr);
  gdk_cairo_set_source_rgba (
      cr, line->proof.weight == RS_WEIGHT_CRITICAL ? &palette->critical : &palette->state[RS_STATE_RUNNING]);
  cairo_rectangle (cr, 0, 0, ceil (line->share * width), height);
  cairo_fill (cr);
  for (RsShownState state = 0; state < RS_N_SHOWN_STATES; done += line->states[state++])
    {
      double left = round (done * width);

      gdk_cairo_set_source_rgba (cr, &palette->state[state]);
      cairo_rectangle (cr, left, 0, round ((done + line->states[state]) * width) - left, height);
      cairo_fill (cr);
    }
}

static GtkWidget *
new_bar (const RsSummaryLine *line, int width)
{
  GtkWidget *bar = g_object_new (GTK_TYPE_DRAWING_AREA, "content-width", width, "content-height", BAR_HEIGHT,
                                 "valign", GTK_ALIGN_CENTER, "overflow", GTK_OVERFLOW_HIDDEN,
                                 "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);

  gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (bar), draw_bar, (gpointer) line, NULL);
  return bar;
}

static gboolean
show_if_cut (GtkLabel *label, int x, int y, gboolean from_keyboard, GtkTooltip *tooltip)
{
  gtk_tooltip_set_text (tooltip, gtk_label_get_text (label));
  return pango_layout_is_ellipsized (gtk_label_get_layout (label));
}

static void
add_attribute (PangoAttrList *attributes, PangoAttribute *attribute, gsize start, gsize end)
{
  attribute->start_index = start;
  attribute->end_index = end;
  pango_attr_list_insert (attributes, attribute);
}

/* Lines would break within a::b, and get a hyphen that seems a part of the name. */
static PangoAttrList *
keep_names_whole (const char *text)
{
  PangoAttrList *attributes = pango_attr_list_new ();

  pango_attr_list_insert (attributes, pango_attr_insert_hyphens_new (FALSE));
  for (gsize start = 0, length; text[start] != '\0'; start += length + (text[start + length] == ' '))
    {
      length = strcspn (text + start, " ");
      if (length <= MAX_WHOLE_BYTES && memchr (text + start, ':', length) != NULL)
        add_attribute (attributes, pango_attr_allow_breaks_new (FALSE), start, start + length);
    }
  return attributes;
}

/* @detail, if there is one, follows in the same line, or goes to the next as a whole. */
static GtkWidget *
new_label (const char *statement, const char *detail)
{
  g_autofree char *text = g_strjoin ("\u2002", statement, detail, NULL);
  g_autoptr (PangoAttrList) attributes = keep_names_whole (text);
  GtkWidget *label;

  if (detail != NULL)
    {
      gsize end = strlen (text), start = end - strlen (detail);

      add_attribute (attributes, pango_attr_scale_new (DETAIL_SCALE), start, end);
      add_attribute (attributes, pango_attr_foreground_alpha_new (DETAIL_ALPHA * G_MAXUINT16), start, end);
      if (strlen (detail) <= MAX_WHOLE_DETAIL_BYTES)
        add_attribute (attributes, pango_attr_allow_breaks_new (FALSE), start, end);
    }
  label = g_object_new (GTK_TYPE_LABEL, "label", text, "attributes", attributes, "xalign", 0.0f, "wrap", TRUE,
                        "wrap-mode", PANGO_WRAP_WORD_CHAR, "lines", MAX_LINES, "ellipsize",
                        PANGO_ELLIPSIZE_END, "max-width-chars", FIGURE_CHARS, "has-tooltip", TRUE, NULL);
  g_signal_connect (label, "query-tooltip", G_CALLBACK (show_if_cut), NULL);
  return label;
}

/* "■ Running 485 ms  ■ Lock 809 ms", as markup that breaks only between states. */
static char *
dup_legend (const RsSummaryLine *line)
{
  GString *markup = g_string_new (NULL);

  for (RsShownState state = 0; state < RS_N_SHOWN_STATES; state++)
    if (line->states[state] >= LEAST_NAMED_SHARE)
      {
        const GdkRGBA *color = &rs_palette_get ()->state[state];
        g_autofree char *entry = g_markup_printf_escaped (
            "%s<span allow_breaks='false'><span foreground='#%02x%02x%02x' alpha='100%%'>■</span> %s "
            "%s</span>",
            markup->len > 0 ? "\u2003" : "", (int) (color->red * 255), (int) (color->green * 255),
            (int) (color->blue * 255), rs_shown_state_get_label (state),
            rs_format_duration (line->states[state] * line->wall_ns).text);

        g_string_append (markup, entry);
      }
  return g_string_free (markup, FALSE);
}

static GtkWidget *
new_words (const RsSummaryLine *line, RsSummaryRowFlags flags)
{
  gboolean is_brief = flags & RS_SUMMARY_ROW_BRIEF;
  GtkWidget *words = gtk_box_new (GTK_ORIENTATION_VERTICAL, 1);

  gtk_widget_set_hexpand (words, TRUE);
  gtk_box_append (GTK_BOX (words), new_label (line->title, is_brief ? line->detail : NULL));
  if (line->detail != NULL && !is_brief)
    {
      g_autofree char *legend = flags & RS_SUMMARY_ROW_LEGEND && line->wall_ns > 0 ? dup_legend (line) : NULL;
      GtkWidget *detail = new_label (legend ?: line->detail, NULL);

      gtk_label_set_use_markup (GTK_LABEL (detail), legend != NULL);
      gtk_widget_add_css_class (detail, "detail");
      gtk_box_append (GTK_BOX (words), detail);
    }
  return words;
}

static GtkWidget *
new_figure (const RsSummaryLine *line)
{
  GtkWidget *figure = g_object_new (GTK_TYPE_LABEL, "label", line->figure.text, "xalign", 1.0f, "valign",
                                    GTK_ALIGN_START, "width-chars", FIGURE_CHARS, NULL);

  gtk_widget_add_css_class (figure, "figure");
  return figure;
}

static GtkWidget *
new_edit_button (guint note)
{
  return g_object_new (GTK_TYPE_BUTTON, "icon-name", "document-edit-symbolic", "tooltip-text",
                       _ ("Edit the Note"), "valign", GTK_ALIGN_CENTER, "has-frame", FALSE, "action-target",
                       g_variant_new_uint32 (note), "action-name", "doc.edit-nth-note", NULL);
}

GtkWidget *
rs_summary_row_new (const RsSummaryLine *line, RsSummaryRowFlags flags)
{
  gboolean is_narrow = flags & RS_SUMMARY_ROW_NARROW, is_link = line->proof.view != RS_PROOF_NONE;
  GtkBox *box = GTK_BOX (gtk_box_new (GTK_ORIENTATION_HORIZONTAL, is_narrow ? SPACING / 2 : SPACING));
  GtkWidget *row = g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", box, "activatable", is_link, NULL);
  g_autofree char *spoken = g_strjoin (" ", line->figure.text, line->title, line->detail, NULL);

  gtk_widget_set_valign (GTK_WIDGET (box), GTK_ALIGN_CENTER);
  if (flags & RS_SUMMARY_ROW_FIGURE)
    gtk_box_append (box, new_figure (line));
  else
    gtk_widget_set_margin_start (GTK_WIDGET (box), 8);
  gtk_box_append (box, new_words (line, flags));
  if (line->share > 0 || line->wall_ns > 0)
    gtk_box_append (box, new_bar (line, is_narrow ? NARROW_BAR_WIDTH : BAR_WIDTH));
  if (line->proof.view == RS_PROOF_NOTE)
    gtk_box_append (box, new_edit_button (line->proof.note));
  if (is_link)
    gtk_box_append (box, gtk_image_new_from_icon_name ("go-next-symbolic"));
  gtk_accessible_update_property (GTK_ACCESSIBLE (row), GTK_ACCESSIBLE_PROPERTY_LABEL, spoken, -1);
  g_object_set_data (G_OBJECT (row), LINE_KEY, (gpointer) line);
  return row;
}

const RsSummaryLine *
rs_summary_row_get_line (GtkListBoxRow *row)
{
  return g_object_get_data (G_OBJECT (row), LINE_KEY);
}
