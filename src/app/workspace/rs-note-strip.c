#include "app/workspace/rs-note-strip.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/document/rs-selection-menu.h"

#define PADDING 5
#define PIN_WIDTH 2
#define LEAST_WIDTH 8
#define MAX_LABEL_WIDTH 480

/* A note's tag begins at its time. It is as wide as its range or its text, up to where the next begins. */
typedef struct
{
  guint note;
  graphene_rect_t box;
  float pin_end;
} Tag;

struct _RsNoteStrip
{
  RsChart parent_instance;

  GArray *tags; /* As last painted. */
};

G_DEFINE_FINAL_TYPE (RsNoteStrip, rs_note_strip, RS_TYPE_CHART)

static const RsNotes *
get_notes (gpointer self)
{
  return rs_document_get_notes (rs_view_get_document (self));
}

/* A note that begins where an earlier one does is moved aside, so that each can be pointed at. */
static void
lay_out (RsNoteStrip *self, int width)
{
  const RsNotes *notes = get_notes (self);
  RsAxis axis = rs_chart_get_axis (self);
  double free_x = axis.x;

  g_array_set_size (self->tags, 0);
  for (guint i = 0; i < notes->n_notes && free_x < width; i++)
    {
      const RsNote *note = &notes->notes[i];
      g_autofree char *title = NULL;
      Tag tag = { i };
      double x, label_width;

      if (note->pin == RS_PIN_FUNCTION || !rs_note_concerns (note, axis.range))
        continue;
      title = rs_note_dup_title (note);
      x = MAX (MIN (floor (rs_axis_get_x (&axis, note->range.start_ns)), width - LEAST_WIDTH), free_x);
      label_width =
          MIN (rs_labels_measure (rs_view_get_labels (self), title, RS_LABEL_SMALL), MAX_LABEL_WIDTH);
      tag.pin_end = MIN (ceil (rs_axis_get_x (&axis, note->range.end_ns)), width);
      tag.box = GRAPHENE_RECT_INIT (
          x, 1, MIN (MAX (tag.pin_end - x, label_width + 2 * PADDING + 1), width - x), RS_ROW_HEIGHT - 2);
      if (self->tags->len > 0)
        {
          graphene_rect_t *previous = &g_array_index (self->tags, Tag, self->tags->len - 1).box;

          previous->size.width = MIN (previous->size.width, x - 1 - previous->origin.x);
        }
      g_array_append_val (self->tags, tag);
      free_x = x + LEAST_WIDTH;
    }
}

static void
paint_tag (RsNoteStrip *self, GtkSnapshot *snapshot, const Tag *tag, gboolean is_chosen)
{
  const RsPalette *palette = rs_palette_get ();
  const RsNote *note = &get_notes (self)->notes[tag->note];
  const GdkRGBA *pin = is_chosen ? &palette->accent : &palette->strong[RS_COLOR_YELLOW];
  GdkRGBA fill = rs_rgba_mix (&palette->fill[RS_COLOR_YELLOW], &palette->background, 0.4f);
  g_autofree char *title = rs_note_dup_title (note);
  float x = tag->box.origin.x;
  graphene_rect_t inner;

  gtk_snapshot_append_color (snapshot, &fill, &tag->box);
  rs_snapshot_fill (snapshot, pin, x, 0, PIN_WIDTH, RS_ROW_HEIGHT);
  if (note->pin == RS_PIN_RANGE && tag->pin_end > x)
    {
      rs_snapshot_fill (snapshot, pin, x, RS_ROW_HEIGHT - PIN_WIDTH, tag->pin_end - x, PIN_WIDTH);
      rs_snapshot_fill (snapshot, pin, tag->pin_end - PIN_WIDTH, RS_ROW_HEIGHT - 3 * PIN_WIDTH, PIN_WIDTH,
                        3 * PIN_WIDTH);
    }
  graphene_rect_inset_r (&tag->box, PADDING, 0, &inner);
  rs_labels_draw (rs_view_get_labels (self), snapshot, title, RS_LABEL_SMALL, &palette->text, &inner);
}

static void
rs_note_strip_paint (RsChart *chart, GtkSnapshot *snapshot, int width, int height)
{
  RsNoteStrip *self = RS_NOTE_STRIP (chart);
  const RsPalette *palette = rs_palette_get ();
  guint chosen = rs_document_get_chosen_note (rs_view_get_document (self));

  lay_out (self, width);
  rs_snapshot_fill (snapshot, &palette->grid, 0, height - 1, width, 1);
  rs_labels_draw (rs_view_get_labels (self), snapshot, _ ("Notes"), RS_LABEL_SMALL, &palette->dim_text,
                  &GRAPHENE_RECT_INIT (2 * PADDING, 0, rs_chart_get_axis (self).x - 3 * PADDING, height));
  for (guint i = 0; i < self->tags->len; i++)
    paint_tag (self, snapshot, &g_array_index (self->tags, Tag, i),
               g_array_index (self->tags, Tag, i).note == chosen);
}

static const Tag *
find_tag (RsNoteStrip *self, double x)
{
  for (guint i = 0; i < self->tags->len; i++)
    {
      const Tag *tag = &g_array_index (self->tags, Tag, i);

      if (tag->box.origin.x <= x && x < tag->box.origin.x + tag->box.size.width)
        return tag;
    }
  return NULL;
}

static gboolean
rs_note_strip_describe (RsChart *chart, double x, double y, RsTip *tip, graphene_rect_t *out_box)
{
  const Tag *tag = find_tag (RS_NOTE_STRIP (chart), x);
  g_autofree char *title = NULL, *place = NULL;

  if (tag == NULL)
    return FALSE;
  title = rs_note_dup_title (&get_notes (chart)->notes[tag->note]);
  place = rs_note_dup_place (&get_notes (chart)->notes[tag->note],
                             rs_document_get_profile (rs_view_get_document (chart)));
  rs_tip_set_title (tip, title, NULL);
  rs_tip_add_row (tip, _ ("Note"), place);
  *out_box = tag->box;
  return TRUE;
}

static void
rs_note_strip_click (RsChart *chart, double x, double y, int n_press, GdkModifierType modifiers)
{
  RsDocument *document = rs_view_get_document (chart);
  const Tag *tag = find_tag (RS_NOTE_STRIP (chart), x);
  guint note = tag != NULL ? tag->note : RS_NONE;

  if (note != RS_NONE && get_notes (chart)->notes[note].pin == RS_PIN_RANGE)
    rs_document_set_preview (document, get_notes (chart)->notes[note].range);
  rs_document_choose_note (document, note);
  if (n_press == 2)
    gtk_widget_activate_action (GTK_WIDGET (chart), note != RS_NONE ? "doc.edit-note" : "doc.add-note", NULL);
}

static void
rs_note_strip_popup_menu (RsChart *chart, double x, double y)
{
  g_autoptr (GMenuModel) menu = rs_note_menu_new ();

  rs_popup_menu_at (GTK_WIDGET (chart), menu, x, y);
}

static void
rs_note_strip_changed (RsView *view, RsChange changes)
{
  if (!(changes & RS_CHANGE_NOTES))
    return;
  g_array_set_size (RS_NOTE_STRIP (view)->tags, 0);
  rs_chart_invalidate (view);
}

static void
rs_note_strip_finalize (GObject *object)
{
  g_array_unref (RS_NOTE_STRIP (object)->tags);
  G_OBJECT_CLASS (rs_note_strip_parent_class)->finalize (object);
}

static void
rs_note_strip_class_init (RsNoteStripClass *klass)
{
  RsChartClass *chart_class = RS_CHART_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = rs_note_strip_finalize;
  RS_VIEW_CLASS (klass)->changed = rs_note_strip_changed;
  chart_class->has_time_axis = TRUE;
  chart_class->drag_selects = TRUE;
  chart_class->paint = rs_note_strip_paint;
  chart_class->describe = rs_note_strip_describe;
  chart_class->click = rs_note_strip_click;
  chart_class->popup_menu = rs_note_strip_popup_menu;
}

static void
rs_note_strip_init (RsNoteStrip *self)
{
  self->tags = g_array_new (FALSE, FALSE, sizeof (Tag));
  gtk_widget_set_size_request (GTK_WIDGET (self), -1, RS_NOTE_STRIP_HEIGHT);
  gtk_widget_set_focusable (GTK_WIDGET (self), FALSE);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Notes"), -1);
}
