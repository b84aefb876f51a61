#include "app/rs-box-painter.h"

#include <math.h>

#define PADDING 4
#define MOST_NODES 2500
#define LEAST_HATCHED_WIDTH 8
#define LEAST_FIGURE_ROOM 64
#define N_CACHED_FILLS 1024

typedef struct
{
  graphene_rect_t box;
  GdkRGBA fill;
} Sliver;

typedef struct
{
  RsFuncIndex func;
  RsCategoryIndex category;
  GdkRGBA fill; /* Transparent in an unused slot. */
} CachedFill;

struct RsBoxPainter
{
  GtkWidget *view;
  GtkSnapshot *snapshot;
  const RsBasis *basis;
  const RsPalette *palette;
  RsLabels *labels;
  GArray *slivers;
  CachedFill fills[N_CACHED_FILLS];
};

RsBoxPainter *
rs_box_painter_new (gpointer view, GtkSnapshot *snapshot, const RsBasis *basis)
{
  RsBoxPainter *self = g_new0 (RsBoxPainter, 1);

  self->view = view;
  self->snapshot = snapshot;
  self->basis = basis;
  self->palette = rs_palette_get ();
  self->labels = rs_view_get_labels (view);
  self->slivers = g_array_new (FALSE, FALSE, sizeof (Sliver));
  return self;
}

graphene_rect_t
rs_box_snap (double left, double right, double top, double row_height)
{
  float x = floor (left + 0.5), y = floor (top + 0.5);
  float width = floor (right + 0.5) - x, height = floor (top + row_height + 0.5) - y;

  return GRAPHENE_RECT_INIT (x, y, width > 3 ? width - 1 : MAX (width, 1), height > 2 ? height - 1 : height);
}

void
rs_box_outline (GtkSnapshot *snapshot, const graphene_rect_t *box)
{
  graphene_rect_t around;

  graphene_rect_inset_r (box, -1, -1, &around);
  rs_snapshot_outline (snapshot, &rs_palette_get ()->accent, &around, 2);
}

GdkRGBA
rs_box_painter_get_fill (RsBoxPainter *self, const RsEntry *entry)
{
  RsFuncIndex func = entry->sums.func;
  RsCategoryIndex category = entry->category;
  CachedFill *cached = &self->fills[func % N_CACHED_FILLS];
  RsDocument *document;

  if (!entry->compared && cached->func == func && cached->category == category && cached->fill.alpha > 0)
    return cached->fill;

  document = rs_view_get_document (self->view);
  *cached = (CachedFill){ func, category };
  if (rs_document_get_matches (document) == NULL)
    cached->fill = rs_entry_get_fill (entry, self->basis);
  else
    cached->fill =
        rs_basis_matches (self->basis, document, func) ? self->palette->match : self->palette->muted;
  return cached->fill;
}

gboolean
rs_box_painter_fill (RsBoxPainter *self, const graphene_rect_t *box, const GdkRGBA *fill, gboolean hatched)
{
  if (box->size.width < LEAST_HATCHED_WIDTH)
    {
      Sliver sliver = { *box, *fill };

      g_array_append_val (self->slivers, sliver);
      return FALSE;
    }
  gtk_snapshot_append_color (self->snapshot, fill, box);
  if (hatched)
    {
      GdkRGBA lines = rs_rgba_mix (fill, &self->palette->text, 0.22f);

      rs_snapshot_hatch (self->snapshot, &lines, box);
    }
  return box->size.width >= RS_LABEL_MIN_WIDTH + 2 * PADDING && box->size.height >= RS_BOX_HEIGHT - 1;
}

void
rs_box_painter_label (RsBoxPainter *self, const graphene_rect_t *box, const char *name, const char *detail,
                      const char *figure)
{
  GdkRGBA faint = rs_rgba_with_alpha (&self->palette->text, self->palette->high_contrast ? 1 : 0.7f);
  graphene_rect_t room;
  float taken;

  graphene_rect_inset_r (box, PADDING, 0, &room);
  taken = rs_labels_draw (self->labels, self->snapshot, name, RS_LABEL_FUNCTION | RS_LABEL_SMALL,
                          &self->palette->text, &room);
  if (taken == 0)
    return;
  room.origin.x += taken + 2 * PADDING;
  room.size.width -= taken + 2 * PADDING;

  if (figure != NULL && room.size.width >= LEAST_FIGURE_ROOM
      && rs_labels_measure (self->labels, figure, RS_LABEL_SMALL) <= room.size.width)
    room.size.width -=
        rs_labels_draw (self->labels, self->snapshot, figure, RS_LABEL_END | RS_LABEL_SMALL, &faint, &room)
        + 2 * PADDING;
  if (detail != NULL && room.size.width >= RS_LABEL_MIN_WIDTH)
    rs_labels_draw (self->labels, self->snapshot, detail, RS_LABEL_SMALL, &self->palette->text, &room);
}

static guint32
pack (const GdkRGBA *color)
{
  return 0xff000000 | (guint32) (color->red * 255 + 0.5f) << 16 | (guint32) (color->green * 255 + 0.5f) << 8
         | (guint32) (color->blue * 255 + 0.5f);
}

static void
paint_texture (RsBoxPainter *self)
{
  int scale = gtk_widget_get_scale_factor (self->view);
  int width = gtk_widget_get_width (self->view) * scale, height = gtk_widget_get_height (self->view) * scale;
  gsize size = (gsize) width * height * sizeof (guint32);
  guint32 *pixels = g_malloc0 (size);
  g_autoptr (GBytes) bytes = g_bytes_new_take (pixels, size);
  g_autoptr (GdkTexture) texture = NULL;

  for (guint i = 0; i < self->slivers->len; i++)
    {
      const Sliver *sliver = &g_array_index (self->slivers, Sliver, i);
      int left = sliver->box.origin.x * scale, top = sliver->box.origin.y * scale;
      int right = MIN (left + (int) sliver->box.size.width * scale, width);
      int bottom = MIN (top + (int) sliver->box.size.height * scale, height);
      guint32 color = pack (&sliver->fill);

      for (int y = MAX (top, 0); y < bottom; y++)
        for (int x = MAX (left, 0); x < right; x++)
          pixels[(gsize) y * width + x] = color;
    }
  texture = gdk_memory_texture_new (width, height, GDK_MEMORY_DEFAULT, bytes, width * sizeof (guint32));
  gtk_snapshot_append_texture (self->snapshot, texture,
                               &GRAPHENE_RECT_INIT (0, 0, (float) width / scale, (float) height / scale));
}

void
rs_box_painter_finish (RsBoxPainter *self)
{
  if (self->slivers->len > MOST_NODES)
    paint_texture (self);
  else
    for (guint i = 0; i < self->slivers->len; i++)
      gtk_snapshot_append_color (self->snapshot, &g_array_index (self->slivers, Sliver, i).fill,
                                 &g_array_index (self->slivers, Sliver, i).box);
  g_array_unref (self->slivers);
  g_free (self);
}
