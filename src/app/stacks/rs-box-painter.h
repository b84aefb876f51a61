/* Fills the boxes of a flame graph or a stack chart, on whole pixels and a pixel apart. Where narrow boxes
 * come in thousands each row of them is one stretched line of pixels, not a render node for each. */
#pragma once

#include "app/stacks/rs-stack-row.h"

G_BEGIN_DECLS

/* Of a row of boxes, with the gap below it. */
#define RS_BOX_HEIGHT 18

typedef struct RsBoxPainter RsBoxPainter;

/* @basis is only for rs_box_painter_get_fill (). Boxes with the same top must be equally high. */
RsBoxPainter *rs_box_painter_new (gpointer view, GtkSnapshot *snapshot, const RsBasis *basis);
/* Paints the narrow boxes, and frees the painter. */
void rs_box_painter_finish (RsBoxPainter *self);

/* Where a box from @left to @right in the row at @top is painted. */
graphene_rect_t rs_box_snap (double left, double right, double top, double row_height);
/* Marks the selected box, however narrow it is. */
void rs_box_outline (GtkSnapshot *snapshot, const graphene_rect_t *box);
/* The colour of a function, or during a search whether it is found. */
GdkRGBA rs_box_painter_get_fill (RsBoxPainter *self, const RsStackRow *entry);
/* Returns whether the box is large enough for a label. */
gboolean rs_box_painter_fill (RsBoxPainter *self, const graphene_rect_t *box, const GdkRGBA *fill,
                              gboolean hatched);
/* @name comes first. @figure, at the right, and then @detail follow where there is room; both may be NULL. */
void rs_box_painter_label (RsBoxPainter *self, const graphene_rect_t *box, const char *name,
                           const char *detail, const char *figure);

G_END_DECLS
