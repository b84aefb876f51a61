/* Drives the real window on a display of the test's own, with real pointer and key events. Any warning is
 * fatal, and every wait has a time limit. */
#pragma once

#include "app/rs-window.h"

G_BEGIN_DECLS

/* Starts Xvfb and the application, with a home folder that is removed at exit. */
void rs_test_app_start (void);
/* The same on a compositor that the caller runs. There is no input there. */
void rs_test_app_start_on_wayland (const char *display);
/* g_test_init (), then the above. */
void rs_test_app_init (int *argc, char ***argv);
/* A path in that folder. It is valid until the program ends. */
const char *rs_test_app_path (const char *name);

/* Each gives a window of 1280x768 that is on the screen and has the keyboard. */
RsWindow *rs_test_window_new (void);
RsWindow *rs_test_window_show (RsProfile *profile);
/* Also closes its dialogs, and forgets the settings. */
void rs_test_window_close (RsWindow *window);
void rs_test_window_resize (RsWindow *window, int width, int height);

RsDocument *rs_test_get_document (RsWindow *window);
/* Shows a page, and returns it. */
RsView *rs_test_show_page (RsWindow *window, const char *name);
/* Activates "doc.invert" or "doc.zoom(1)", and settles. The action must exist. */
void rs_test_activate (gpointer widget, const char *detailed_action);

/* Runs the main loop until no work is left and the result has been painted. A recording may go on. */
void rs_test_settle (RsWindow *window);
/* Runs the main loop until the next frame has been painted. */
void rs_test_await_frame (gpointer widget);
/* One turn of the main loop, which waits a moment at most. It fails the test after @since_us plus a limit. */
void rs_test_spin (gint64 since_us, const char *awaited);

#define rs_test_await(condition)                                                                             \
  G_STMT_START                                                                                               \
  {                                                                                                          \
    gint64 rs_since_us = g_get_monotonic_time ();                                                            \
    while (!(condition))                                                                                     \
      rs_test_spin (rs_since_us, #condition);                                                                \
  }                                                                                                          \
  G_STMT_END

/* Looks for leaks now, and not at exit. Call it before the cases that use GTK's file chooser, which leaks. */
void rs_test_check_leaks_early (void);

/* The first mapped widget of @type in @root, or NULL. */
gpointer rs_test_find (gpointer root, GType type);
/* The first mapped label whose text holds @text, or NULL. */
GtkWidget *rs_test_find_label (gpointer root, const char *text);
/* A visible window of @type, or NULL. */
gpointer rs_test_find_toplevel (GType type);

/* While hurried, input waits for a frame and not for the work that it causes. */
void rs_test_set_hurried (gboolean hurried);

/* Input, in the coordinates of @widget. Each settles the window afterwards. */
void rs_test_hover (gpointer widget, double x, double y);
/* Buttons 4 and 5 turn the wheel. @held is a key such as "ctrl", or NULL. */
void rs_test_click (gpointer widget, double x, double y, int button, int n_clicks, const char *held);
void rs_test_drag (gpointer widget, double x, double y, double to_x, double to_y, const char *held);
/* Keys as xdotool names them, separated by spaces: "ctrl+f Return". */
void rs_test_press (gpointer widget, const char *keys);
void rs_test_type (gpointer widget, const char *text);

/* Types @path into the toolkit's own file chooser. */
void rs_test_choose_file (RsWindow *window, const char *path);

char *rs_test_read_clipboard (gpointer widget);
/* What @widget looks like now. */
GdkTexture *rs_test_render (gpointer widget);
/* Saves NAME.png in the folder that RINGSIDE_TEST_SCREENSHOTS names, if it is set. */
void rs_test_screenshot (gpointer widget, const char *name);

G_END_DECLS
