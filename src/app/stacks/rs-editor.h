/* Opens source files in the desktop's default text editor. */
#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

/* At @line, if the editor is known to take one. No shell or option parser sees @path. */
gboolean rs_editor_open (GtkWidget *widget, const char *path, guint32 line, GError **error);

G_END_DECLS
