/* The transparent layer over a window's content in which tooltips are painted. No surface is made and
 * nothing is laid out again, so a tooltip costs a fraction of a frame. */
#pragma once

#include "app/widgets/rs-tip.h"

G_BEGIN_DECLS

#define RS_TYPE_TIP_LAYER (rs_tip_layer_get_type ())
G_DECLARE_FINAL_TYPE (RsTipLayer, rs_tip_layer, RS, TIP_LAYER, GtkWidget)

/* That of the window that @widget is in, or NULL. */
RsTipLayer *rs_tip_layer_find (GtkWidget *widget);

/* Each returns whether there was a tooltip to act on. */
gboolean rs_tip_layer_toggle_pin (RsTipLayer *self);
gboolean rs_tip_layer_unpin (RsTipLayer *self);

gboolean rs_tip_layer_is_pinned (RsTipLayer *self);
/* NULL if no tooltip is shown. */
char *rs_tip_layer_dup_text (RsTipLayer *self);

G_END_DECLS
