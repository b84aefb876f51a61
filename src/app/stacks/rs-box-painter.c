#include "app/stacks/rs-box-painter.h"

#include <math.h>

#define PADDING 4
#define MOST_NODES 400
#define LEAST_SPACED_WIDTH 3
#define LEAST_HATCHED_WIDTH 8
#define LEAST_FIGURE_ROOM 64
#define N_CACHED_FILLS (1 << 17)

typedef struct
{
  GdkRectangle box; /* In device pixels. */
  GdkRGBA fill;
} Sliver;

typedef struct
{
  RsFuncIndex func;
  RsCategoryIndex category;
  GdkRGBA fill; /* Transparent in an unused slot. */
} CachedFill;

/* A colour comes from hashing names, which is too slow for every box of every frame. The view keeps this. */
typedef struct
{
  RsCallPaths *paths;
  const RsPalette *palette;
  CachedFill slots[]; /* One for RS_NONE and each function, up to N_CACHED_FILLS. */
} FillCache;

struct RsBoxPainter
{
  GtkWidget *view;
  GtkSnapshot *snapshot;
  const RsBasis *basis;
  const RsPalette *palette;
  RsLabels *labels;
  GArray *slivers;
  FillCache *fills;
  gboolean is_searching;
  float scale;
};

static void
fill_cache_free (gpointer data)
{
  rs_call_paths_unref (((FillCache *) data)->paths);
  g_free (data);
}

static FillCache *
ensure_fill_cache (gpointer view, RsCallPaths *paths)
{
  FillCache *cache = g_object_get_data (view, "rs-fills");

  if (cache == NULL || cache->paths != paths || cache->palette != rs_palette_get ())
    {
      cache = g_malloc0 (sizeof *cache + MIN (paths->n_funcs + 1, N_CACHED_FILLS) * sizeof (CachedFill));
      cache->paths = rs_call_paths_ref (paths);
      cache->palette = rs_palette_get ();
      g_object_set_data_full (view, "rs-fills", cache, fill_cache_free);
    }
  return cache;
}

RsBoxPainter *
rs_box_painter_new (gpointer view, GtkSnapshot *snapshot, const RsBasis *basis)
{
  RsBoxPainter *self = g_new0 (RsBoxPainter, 1);
  const RsMatches *matches = rs_document_get_matches (rs_view_get_document (view));

  self->view = view;
  self->snapshot = snapshot;
  self->scale = rs_snapshot_get_scale (snapshot);
  self->basis = basis;
  self->palette = rs_palette_get ();
  self->labels = rs_view_get_labels (view);
  self->slivers = g_array_new (FALSE, FALSE, sizeof (Sliver));
  self->fills = basis != NULL ? ensure_fill_cache (view, basis->paths) : NULL;
  self->is_searching = matches != NULL && matches->n_funcs > 0;
  return self;
}

graphene_rect_t
rs_box_snap (double left, double right, double top, double row_height)
{
  float x = floor (left + 0.5), y = floor (top + 0.5);
  float width = floor (right + 0.5) - x, height = floor (top + row_height + 0.5) - y;

  return GRAPHENE_RECT_INIT (x, y, width > LEAST_SPACED_WIDTH ? width - 1 : MAX (width, 1),
                             height > 2 ? height - 1 : height);
}

void
rs_box_outline (GtkSnapshot *snapshot, const graphene_rect_t *box)
{
  graphene_rect_t around;

  graphene_rect_inset_r (box, -1, -1, &around);
  rs_snapshot_outline (snapshot, &rs_palette_get ()->accent, &around, 2);
}

GdkRGBA
rs_box_painter_get_fill (RsBoxPainter *self, const RsStackRow *entry)
{
  RsFuncIndex func = entry->sums.func;
  CachedFill *cached = &self->fills->slots[(RsFuncIndex) (func + 1) % N_CACHED_FILLS];

  if (self->is_searching)
    return rs_basis_matches (self->basis, rs_view_get_document (self->view), func) ? self->palette->match
                                                                                   : self->palette->muted;
  if (entry->compared)
    return rs_stack_row_get_fill (entry, self->basis);
  if (cached->func != func || cached->category != entry->category || cached->fill.alpha == 0)
    *cached = (CachedFill){ func, entry->category, rs_stack_row_get_fill (entry, self->basis) };
  return cached->fill;
}

/* In device pixels. A box ends a gap before the next begins, so that all gaps are equally wide. */
static GdkRectangle
to_device (const RsBoxPainter *self, const graphene_rect_t *box)
{
  float scale = self->scale;
  int gap = (int) scale;
  int left = floorf (box->origin.x * scale + 0.5f), top = floorf (box->origin.y * scale + 0.5f);
  int right = box->size.width >= LEAST_SPACED_WIDTH
                  ? (int) floorf ((box->origin.x + box->size.width + 1) * scale + 0.5f) - gap
                  : (int) floorf ((box->origin.x + box->size.width) * scale + 0.5f);
  int bottom = (int) floorf ((box->origin.y + box->size.height + 1) * scale + 0.5f) - gap;

  return (GdkRectangle){ left, top, right - left, bottom - top };
}

static graphene_rect_t
from_device (const RsBoxPainter *self, GdkRectangle box)
{
  return GRAPHENE_RECT_INIT (box.x / self->scale, box.y / self->scale, box.width / self->scale,
                             box.height / self->scale);
}

gboolean
rs_box_painter_fill (RsBoxPainter *self, const graphene_rect_t *box, const GdkRGBA *fill, gboolean hatched)
{
  graphene_rect_t snapped;

  if (box->size.width < LEAST_HATCHED_WIDTH)
    {
      Sliver sliver = { to_device (self, box), *fill };

      g_array_append_val (self->slivers, sliver);
      return FALSE;
    }
  snapped = from_device (self, to_device (self, box));
  gtk_snapshot_append_color (self->snapshot, fill, &snapped);
  if (hatched)
    {
      GdkRGBA lines = rs_rgba_mix (fill, &self->palette->text, 0.22f);

      rs_snapshot_hatch (self->snapshot, &lines, &snapped);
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

/* The slivers of one row, as one line of device pixels. */
typedef struct
{
  guint32 *pixels;
  int height;
} Scanline;

/* Takes the line's pixels. */
static void
paint_scanline (RsBoxPainter *self, const Scanline *line, int y, int width)
{
  gsize stride = (gsize) width * sizeof (guint32);
  g_autoptr (GBytes) bytes = g_bytes_new_take (line->pixels, stride);
  g_autoptr (GdkTexture) texture = gdk_memory_texture_new (width, 1, GDK_MEMORY_DEFAULT, bytes, stride);
  graphene_rect_t tile = from_device (self, (GdkRectangle){ 0, y, width, 1 });
  graphene_rect_t row = from_device (self, (GdkRectangle){ 0, y, width, line->height });

  gtk_snapshot_push_repeat (self->snapshot, &row, &tile);
  gtk_snapshot_append_texture (self->snapshot, texture, &tile);
  gtk_snapshot_pop (self->snapshot);
}

static void
paint_scanlines (RsBoxPainter *self)
{
  int width = ceilf (gtk_widget_get_width (self->view) * self->scale);
  int height = ceilf (gtk_widget_get_height (self->view) * self->scale);
  g_autofree Scanline *lines = g_new0 (Scanline, height + 1);

  for (guint i = 0; i < self->slivers->len; i++)
    {
      const Sliver *sliver = &g_array_index (self->slivers, Sliver, i);
      int right = MIN (sliver->box.x + sliver->box.width, width);
      int top = CLAMP (sliver->box.y, 0, height), bottom = sliver->box.y + sliver->box.height;
      guint32 pixel = pack (&sliver->fill);
      Scanline *line = &lines[top];

      if (bottom <= top)
        continue;
      if (line->pixels == NULL)
        *line = (Scanline){ g_new0 (guint32, width), bottom - top };
      for (int x = MAX (sliver->box.x, 0); x < right; x++)
        line->pixels[x] = pixel;
    }
  for (int y = 0; y <= height; y++)
    if (lines[y].pixels != NULL)
      paint_scanline (self, &lines[y], y, width);
}

void
rs_box_painter_finish (RsBoxPainter *self)
{
  if (self->slivers->len > MOST_NODES)
    paint_scanlines (self);
  else
    for (guint i = 0; i < self->slivers->len; i++)
      {
        const Sliver *sliver = &g_array_index (self->slivers, Sliver, i);
        graphene_rect_t box = from_device (self, sliver->box);

        gtk_snapshot_append_color (self->snapshot, &sliver->fill, &box);
      }
  g_array_unref (self->slivers);
  g_free (self);
}
