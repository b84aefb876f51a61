#include "app/timeline/rs-legend.h"

#include <glib/gi18n.h>

#include "app/widgets/rs-palette.h"

#define SWATCH_WIDTH 28
#define SWATCH_HEIGHT 10
#define STRIPE 3
#define LINE_HEIGHT 3
#define N_CHARS 44

/* After the states. */
enum
{
  OVERHEAD = RS_N_SHOWN_STATES,
  CRITICAL,
};

static const struct
{
  guint kind;
  const char *meaning;
} entries[] = {
  { RS_STATE_RUNNING, N_ ("Running") },
  { OVERHEAD, N_ ("Running in the kernel or a garbage collector") },
  { RS_STATE_RUNNABLE, N_ ("Waiting for a CPU") },
  { RS_STATE_LOCK, N_ ("Waiting for a lock") },
  { RS_STATE_PARKED, N_ ("Waiting for another thread: a condition, a channel or its end") },
  { RS_STATE_IO, N_ ("Waiting for a file, a pipe or a socket") },
  { RS_STATE_POLL, N_ ("Waiting for events") },
  { RS_STATE_CHILD, N_ ("Waiting for a child process") },
  { RS_STATE_SLEEP, N_ ("Asleep") },
  { RS_STATE_STOPPED, N_ ("Stopped") },
  { RS_STATE_BLOCKED, N_ ("Waiting for something else") },
  { CRITICAL, N_ ("The critical path, which decided when the range ended") },
};

static void
draw_swatch (GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer data)
{
  const RsPalette *palette = rs_palette_get ();
  guint kind = GPOINTER_TO_UINT (data);
  GdkRGBA color = kind == CRITICAL   ? palette->critical
                  : kind == OVERHEAD ? palette->overhead
                                     : palette->state[kind];

  gdk_cairo_set_source_rgba (cr, &color);
  if (kind == CRITICAL || kind == OVERHEAD || kind == RS_STATE_RUNNING)
    {
      cairo_rectangle (cr, 0, kind == CRITICAL ? LINE_HEIGHT : 0, width,
                       kind == CRITICAL ? LINE_HEIGHT : height);
      cairo_fill (cr);
      return;
    }
  cairo_paint_with_alpha (cr, 0.43);
  for (int y = 0; y < height; y++)
    for (int x = -y; x < width; x += 2 * STRIPE)
      cairo_rectangle (cr, x, y, STRIPE, 1);
  cairo_fill (cr);
}

GtkWidget *
rs_legend_new (void)
{
  GtkGrid *grid = g_object_new (GTK_TYPE_GRID, "row-spacing", 6, "column-spacing", 10, "margin-start", 6,
                                "margin-end", 6, "margin-top", 6, "margin-bottom", 6, NULL);

  for (int i = 0; i < (int) G_N_ELEMENTS (entries); i++)
    {
      GtkWidget *swatch = g_object_new (GTK_TYPE_DRAWING_AREA, "content-width", SWATCH_WIDTH,
                                        "content-height", SWATCH_HEIGHT, "valign", GTK_ALIGN_CENTER, NULL);

      gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (swatch), draw_swatch,
                                      GUINT_TO_POINTER (entries[i].kind), NULL);
      gtk_grid_attach (grid, swatch, 0, i, 1, 1);
      gtk_grid_attach (grid,
                       g_object_new (GTK_TYPE_LABEL, "label", _ (entries[i].meaning), "xalign", 0.0f, "wrap",
                                     TRUE, "width-chars", N_CHARS, "max-width-chars", N_CHARS, NULL),
                       1, i, 1, 1);
    }
  return GTK_WIDGET (grid);
}
