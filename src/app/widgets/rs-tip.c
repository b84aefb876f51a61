#include "app/widgets/rs-tip-layer.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/widgets/rs-labels.h"
#include "app/widgets/rs-palette.h"

#define MAX_FRAMES 8
#define MAX_LINES 28
#define MAX_TITLE_LINES 3
#define MAX_VALUE_LINES 3
#define MAX_WRAPPED_CHARS 400
#define MAX_WIDTH 560
#define MAX_LABEL_WIDTH 170
#define LINE_HEIGHT 19
#define PADDING 10
#define GAP 10
#define SWATCH 10
#define LAYER_KEY "rs-tip-layer"

typedef struct
{
  char *label;
  char *value;
  RsLabelFlags flags;
} Line;

struct RsTip
{
  char *title;
  GdkRGBA swatch; /* Transparent if there is none. */
  GArray *lines;
  GdkTexture *picture;
};

struct _RsTipLayer
{
  GtkWidget parent_instance;

  RsLabels *labels;
  RsTip *tip;
  gpointer owner; /* Only compared. */
  graphene_rect_t target;
  float x;
  gboolean pinned;
};

G_DEFINE_FINAL_TYPE (RsTipLayer, rs_tip_layer, GTK_TYPE_WIDGET)

/* ---- Content ---- */

static void
clear_line (gpointer data)
{
  Line *line = data;

  g_free (line->label);
  g_free (line->value);
}

RsTip *
rs_tip_new (void)
{
  RsTip *self = g_new0 (RsTip, 1);

  self->title = g_strdup ("");
  self->lines = g_array_new (FALSE, FALSE, sizeof (Line));
  g_array_set_clear_func (self->lines, clear_line);
  return self;
}

void
rs_tip_free (RsTip *self)
{
  g_free (self->title);
  g_array_unref (self->lines);
  g_clear_object (&self->picture);
  g_free (self);
}

void
rs_tip_set_title (RsTip *self, const char *title, const GdkRGBA *swatch)
{
  g_free (self->title);
  self->title = g_strdup (title);
  self->swatch = swatch != NULL ? *swatch : (GdkRGBA){ 0 };
}

void
rs_tip_set_picture (RsTip *self, GdkTexture *picture)
{
  g_set_object (&self->picture, picture);
}

static void
add_line (RsTip *self, const char *label, const char *value, RsLabelFlags flags)
{
  Line line = { g_strdup (label != NULL ? label : ""), g_strdup (value), flags };

  g_array_append_val (self->lines, line);
}

void
rs_tip_add_row (RsTip *self, const char *label, const char *value)
{
  g_auto (GStrv) parts = g_strsplit (value != NULL ? value : "", "\n", MAX_LINES);

  for (guint i = 0; parts[i] != NULL; i++)
    add_line (self, i == 0 ? label : NULL, parts[i], RS_LABEL_MIDDLE);
}

void
rs_tip_add_printf (RsTip *self, const char *label, const char *format, ...)
{
  g_autofree char *value = NULL;
  va_list arguments;

  va_start (arguments, format);
  value = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  rs_tip_add_row (self, label, value);
}

void
rs_tip_add_stack (RsTip *self, const RsProfile *profile, RsStackIndex stack)
{
  rs_tip_add_titled_stack (self, _ ("Stack"), profile, stack);
}

void
rs_tip_add_titled_stack (RsTip *self, const char *label, const RsProfile *profile, RsStackIndex stack)
{
  guint depth;

  for (depth = 0; stack != RS_NONE; stack = profile->stacks.prefix[stack])
    if (!(profile->funcs.flags[rs_profile_get_stack_func (profile, stack)] & RS_FUNC_INTERPRETER)
        && depth++ < MAX_FRAMES)
      add_line (self, depth == 1 ? label : NULL,
                rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack)),
                RS_LABEL_FUNCTION);
  if (depth > MAX_FRAMES)
    rs_tip_add_printf (self, NULL, ngettext ("… and %u caller", "… and %u callers", depth - MAX_FRAMES),
                       depth - MAX_FRAMES);
}

/* ---- Painting ---- */

static PangoLayout *
lay_out_title (RsTipLayer *self, int room)
{
  const char *title = self->tip->title;
  PangoLayout *layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), NULL);
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();

  pango_attr_list_insert (attributes, pango_attr_weight_new (PANGO_WEIGHT_BOLD));
  pango_attr_list_insert (attributes, pango_attr_insert_hyphens_new (FALSE));
  pango_layout_set_attributes (layout, attributes);
  pango_layout_set_single_paragraph_mode (layout, TRUE);
  pango_layout_set_text (
      layout,
      rs_labels_fit (self->labels, title, RS_LABEL_FUNCTION | RS_LABEL_BOLD, room * (MAX_TITLE_LINES - 0.2f)),
      -1);
  pango_layout_set_width (layout, room * PANGO_SCALE);
  pango_layout_set_wrap (layout, PANGO_WRAP_CHAR);
  return layout;
}

/* Below the target if there is room, else above it, else beside the pointer. */
static graphene_point_t
place_card (RsTipLayer *self, float width, float height)
{
  float layer_width = gtk_widget_get_width (GTK_WIDGET (self));
  float layer_height = gtk_widget_get_height (GTK_WIDGET (self));
  float below = self->target.origin.y + self->target.size.height + GAP / 2.f;
  float above = self->target.origin.y - GAP / 2.f - height;
  float x = self->x + GAP + width <= layer_width ? self->x + GAP : self->x - GAP - width;
  float y = below + height <= layer_height ? below : above >= 0 ? above : layer_height - height;

  return GRAPHENE_POINT_INIT (roundf (MAX (x, 0)), roundf (MAX (y, 0)));
}

static void
paint_card (RsTipLayer *self, GtkSnapshot *snapshot, const RsPalette *palette, float width, float height)
{
  GdkRGBA fill = rs_rgba_mix (&palette->background, &palette->text, palette->dark ? 0.12f : 0.02f);
  GdkRGBA edge = self->pinned ? palette->accent : rs_rgba_mix (&fill, &palette->text, 0.28f);
  GskRoundedRect card;

  gsk_rounded_rect_init_from_rect (&card, &GRAPHENE_RECT_INIT (0, 0, width, height), 7);
  gtk_snapshot_push_rounded_clip (snapshot, &card);
  gtk_snapshot_append_color (snapshot, &fill, &card.bounds);
  gtk_snapshot_pop (snapshot);
  gtk_snapshot_append_border (snapshot, &card, (float[]){ 1, 1, 1, 1 },
                              (GdkRGBA[]){ edge, edge, edge, edge });
}

static void
measure_lines (RsTipLayer *self, guint n_lines, float *out_label_width, float *out_value_width)
{
  *out_label_width = *out_value_width = 0;
  for (guint i = 0; i < n_lines; i++)
    {
      const Line *line = &g_array_index (self->tip->lines, Line, i);
      float label_width = rs_labels_measure (self->labels, line->label, RS_LABEL_PLAIN);
      float value_width = rs_labels_measure (self->labels, line->value, RS_LABEL_PLAIN);

      if (label_width > 0)
        *out_label_width = MAX (*out_label_width, MIN (label_width, MAX_LABEL_WIDTH) + GAP);
      *out_value_width = MAX (*out_value_width, value_width);
    }
}

static void
append_line (GArray *lines, const char *label, char *value, RsLabelFlags flags)
{
  Line line = { g_strdup (label), value, flags };

  g_array_append_val (lines, line);
}

/* The last piece has all the rest, and so may still lose its middle. */
static void
append_wrapped (RsTipLayer *self, GArray *lines, const Line *line, float room)
{
  const char *text = line->value;
  g_autofree char *head = g_utf8_substring (text, 0, MIN (g_utf8_strlen (text, -1), MAX_WRAPPED_CHARS));
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), head);
  int n_pieces;

  /* Labels are set without kerning, which takes a little more room. */
  pango_layout_set_width (layout, room * 0.95f * PANGO_SCALE);
  pango_layout_set_wrap (layout, PANGO_WRAP_WORD_CHAR);
  n_pieces = MIN (pango_layout_get_line_count (layout), MAX_VALUE_LINES);
  for (int i = 0; i < n_pieces; i++)
    {
      const PangoLayoutLine *piece = pango_layout_get_line_readonly (layout, i);
      const char *start = text + piece->start_index;

      append_line (lines, i == 0 ? line->label : "",
                   i + 1 < n_pieces ? g_strndup (start, piece->length) : g_strdup (start), line->flags);
    }
}

/* The tip's lines, with sentences and commands broken to fit into @room. */
static GArray *
wrap_lines (RsTipLayer *self, float room)
{
  GArray *lines = g_array_new (FALSE, FALSE, sizeof (Line));

  g_array_set_clear_func (lines, clear_line);
  for (guint i = 0; i < self->tip->lines->len && lines->len < MAX_LINES; i++)
    {
      const Line *line = &g_array_index (self->tip->lines, Line, i);

      if (line->flags & RS_LABEL_MIDDLE && room > RS_LABEL_MIN_WIDTH
          && rs_labels_measure (self->labels, line->value, RS_LABEL_PLAIN) > room)
        append_wrapped (self, lines, line, room);
      else
        append_line (lines, line->label, g_strdup (line->value), line->flags);
    }
  return lines;
}

static void
rs_tip_layer_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  RsTipLayer *self = RS_TIP_LAYER (widget);
  const RsPalette *palette = rs_palette_get ();
  const char *hint = self->pinned ? _ ("Ctrl+C copies, Esc closes") : _ ("P pins");
  float room = CLAMP (gtk_widget_get_width (widget), 200, MAX_WIDTH) - 2 * PADDING;
  g_autoptr (PangoLayout) title = NULL;
  float indent, label_width, value_width, width, height, y;
  int title_width, title_height;
  graphene_point_t origin;
  graphene_size_t picture = { 0 };
  g_autoptr (GArray) lines = NULL;

  if (self->tip == NULL)
    return;

  indent = self->tip->swatch.alpha > 0 ? SWATCH + 6 : 0;
  title = lay_out_title (self, room - indent);
  pango_layout_get_pixel_size (title, &title_width, &title_height);
  measure_lines (self, MIN (self->tip->lines->len, MAX_LINES), &label_width, &value_width);
  lines = wrap_lines (self, room - label_width);
  width = MAX (MAX (indent + title_width, label_width + value_width),
               rs_labels_measure (self->labels, hint, RS_LABEL_SMALL));
  if (self->tip->picture != NULL)
    {
      picture.width = MIN (gdk_texture_get_width (self->tip->picture), room);
      picture.height =
          MIN (picture.width / gdk_paintable_get_intrinsic_aspect_ratio (GDK_PAINTABLE (self->tip->picture)),
               room);
    }
  width = MIN (MAX (width, picture.width), room);
  y = title_height + 4;
  height = y + (lines->len + 1) * LINE_HEIGHT + picture.height + PADDING;

  origin = place_card (self, width + 2 * PADDING, height);
  gtk_snapshot_translate (snapshot, &origin);
  paint_card (self, snapshot, palette, width + 2 * PADDING, height);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (PADDING, PADDING - 2));

  rs_snapshot_fill (snapshot, &self->tip->swatch, 0, 4, SWATCH, SWATCH);
  for (guint i = 0; i < lines->len; i++, y += LINE_HEIGHT)
    {
      const Line *line = &g_array_index (lines, Line, i);

      rs_labels_draw (self->labels, snapshot, line->label, RS_LABEL_END, &palette->dim_text,
                      &GRAPHENE_RECT_INIT (0, y, MAX (label_width - GAP, 0), LINE_HEIGHT));
      rs_labels_draw (self->labels, snapshot, line->value, line->flags, &palette->text,
                      &GRAPHENE_RECT_INIT (label_width, y, width - label_width, LINE_HEIGHT));
    }
  if (self->tip->picture != NULL)
    gtk_snapshot_append_texture (snapshot, self->tip->picture, &(graphene_rect_t){ { 0, y }, picture });
  y += picture.height;
  rs_labels_draw (self->labels, snapshot, hint, RS_LABEL_END | RS_LABEL_SMALL, &palette->dim_text,
                  &GRAPHENE_RECT_INIT (0, y, width, LINE_HEIGHT));
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (indent, 0));
  gtk_snapshot_append_layout (snapshot, title, &palette->text);
}

/* ---- The layer ---- */

static void
set_tip (RsTipLayer *self, RsTip *tip)
{
  if (self->tip != NULL || tip != NULL)
    gtk_widget_queue_draw (GTK_WIDGET (self));
  g_clear_pointer (&self->tip, rs_tip_free);
  self->tip = tip;
}

RsTipLayer *
rs_tip_layer_find (GtkWidget *widget)
{
  GtkRoot *root = gtk_widget_get_root (widget);

  return root != NULL ? g_object_get_data (G_OBJECT (root), LAYER_KEY) : NULL;
}

void
rs_tip_show (RsTip *tip, GtkWidget *widget, const graphene_rect_t *box, double x)
{
  RsTipLayer *self = rs_tip_layer_find (widget);
  graphene_point_t origin;

  if (self == NULL || self->pinned
      || !gtk_widget_compute_point (widget, GTK_WIDGET (self), graphene_point_zero (), &origin))
    {
      rs_tip_free (tip);
      return;
    }
  graphene_rect_offset_r (box, origin.x, origin.y, &self->target);
  self->x = origin.x + x;
  self->owner = widget;
  set_tip (self, tip);
}

void
rs_tip_hide (GtkWidget *widget)
{
  RsTipLayer *self = rs_tip_layer_find (widget);

  if (self != NULL && !self->pinned && self->owner == widget)
    set_tip (self, NULL);
}

gboolean
rs_tip_layer_is_pinned (RsTipLayer *self)
{
  return self->pinned;
}

gboolean
rs_tip_layer_unpin (RsTipLayer *self)
{
  if (!self->pinned)
    return FALSE;
  self->pinned = FALSE;
  set_tip (self, NULL);
  return TRUE;
}

gboolean
rs_tip_layer_toggle_pin (RsTipLayer *self)
{
  if (rs_tip_layer_unpin (self))
    return TRUE;
  self->pinned = self->tip != NULL;
  gtk_widget_queue_draw (GTK_WIDGET (self));
  return self->pinned;
}

char *
rs_tip_layer_dup_text (RsTipLayer *self)
{
  GString *text;

  if (self->tip == NULL)
    return NULL;
  text = g_string_new (self->tip->title);
  for (guint i = 0; i < self->tip->lines->len; i++)
    {
      const Line *line = &g_array_index (self->tip->lines, Line, i);

      g_string_append_printf (text, "\n%s\t%s", line->label, line->value);
    }
  return g_string_free (text, FALSE);
}

static void
rs_tip_layer_root (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (rs_tip_layer_parent_class)->root (widget);
  g_object_set_data (G_OBJECT (gtk_widget_get_root (widget)), LAYER_KEY, widget);
}

static void
rs_tip_layer_unroot (GtkWidget *widget)
{
  if (rs_tip_layer_find (widget) == RS_TIP_LAYER (widget))
    g_object_set_data (G_OBJECT (gtk_widget_get_root (widget)), LAYER_KEY, NULL);
  GTK_WIDGET_CLASS (rs_tip_layer_parent_class)->unroot (widget);
}

static void
rs_tip_layer_finalize (GObject *object)
{
  RsTipLayer *self = RS_TIP_LAYER (object);

  g_clear_pointer (&self->tip, rs_tip_free);
  rs_labels_free (self->labels);

  G_OBJECT_CLASS (rs_tip_layer_parent_class)->finalize (object);
}

static void
rs_tip_layer_class_init (RsTipLayerClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = rs_tip_layer_finalize;
  widget_class->root = rs_tip_layer_root;
  widget_class->unroot = rs_tip_layer_unroot;
  widget_class->snapshot = rs_tip_layer_snapshot;
  gtk_widget_class_set_css_name (widget_class, "tips");
}

static void
rs_tip_layer_init (RsTipLayer *self)
{
  self->labels = rs_labels_new (gtk_widget_get_pango_context (GTK_WIDGET (self)));
  gtk_widget_set_can_target (GTK_WIDGET (self), FALSE);
}
