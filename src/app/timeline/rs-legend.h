/* What the colours of the tracks mean. */
#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

GtkWidget *rs_legend_new (void);

G_END_DECLS
