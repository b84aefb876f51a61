/* Pictures of what the window shows, and the menu that offers them. */
#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

/* The @parts of @whole, one below the other, at the screen's scale. They are taken from the last frame, so it
 * is NULL if @whole has changed since. */
GdkTexture *rs_picture_take (GtkWidget *whole, GtkWidget *const *parts, guint n_parts);

/* Adds the section of a context menu that copies or saves the view. */
void rs_menu_add_copy_section (GMenu *menu, gboolean has_table);

G_END_DECLS
