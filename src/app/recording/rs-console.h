/* The output of a recorded program, as text for the window.
 *
 * The program writes to a terminal where it would have without us, so that it buffers as it always does.
 * A relay of its own reads that, so a viewer that is slow or killed neither blocks nor ends the program. */
#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

typedef struct RsConsole RsConsole;

/* On the console's own thread, for each line at once. */
typedef void (*RsLineFunc) (const char *line, gpointer user_data);

/* Gives @launcher its standard output and error. With @echo they also go where the viewer's own go. */
RsConsole *rs_console_new (GSubprocessLauncher *launcher, gboolean echo, RsLineFunc on_line,
                           gpointer user_data, GError **error);
void rs_console_free (RsConsole *self);

/* The latest lines. */
GtkTextBuffer *rs_console_get_buffer (RsConsole *self);

G_END_DECLS
