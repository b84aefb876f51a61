/* What a tooltip says. Every text is plain and is copied. */
#pragma once

#include <gtk/gtk.h>

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

typedef struct RsTip RsTip;

/* Adds a row to a tooltip, a pane or a text. */
typedef void (*RsFactFunc) (gpointer target, const char *label, const char *value);

RsTip *rs_tip_new (void);
void rs_tip_free (RsTip *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsTip, rs_tip_free)

/* @swatch may be NULL. */
void rs_tip_set_title (RsTip *self, const char *title, const GdkRGBA *swatch);
/* A row with an empty value is left out. */
void rs_tip_add_row (RsTip *self, const char *label, const char *value);
void rs_tip_add_printf (RsTip *self, const char *label, const char *format, ...) G_GNUC_PRINTF (3, 4);
/* Below the rows. @picture may be NULL. */
void rs_tip_set_picture (RsTip *self, GdkTexture *picture);
/* The innermost frames of @stack, which may be RS_NONE. */
void rs_tip_add_stack (RsTip *self, const RsProfile *profile, RsStackIndex stack);
void rs_tip_add_titled_stack (RsTip *self, const char *label, const RsProfile *profile, RsStackIndex stack);

/* Shows @tip at once, near @x and clear of @box, both in the coordinates of @widget. It takes @tip. An
 * RsChart does this itself. The P key pins the tooltip, which then ignores these two until it is closed. */
void rs_tip_show (RsTip *tip, GtkWidget *widget, const graphene_rect_t *box, double x);
void rs_tip_hide (GtkWidget *widget);

G_END_DECLS
