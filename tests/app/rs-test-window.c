#include "rs-test-window.h"

#include <gdk/x11/gdkx.h>
#include <locale.h>
#include <signal.h>
#include <sys/prctl.h>

#include "app/rs-application.h"
#include "app/widgets/rs-settings.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#define TIME_LIMIT_US (60 * G_TIME_SPAN_SECOND)
#define SPIN_MS 10

static GtkApplication *application;
static char *home;
static gboolean is_hurried;

/* The toolkit and its libraries keep some memory for ever. */
const char *__lsan_default_suppressions (void);

const char *
__lsan_default_suppressions (void)
{
  return "leak:libfontconfig\nleak:libX11\nleak:libxcb\nleak:libGL\nleak:_dri.so\nleak:libexpat\n";
}

/* GLib makes a table of 2,048 quarks as it loads, and drops it unfreed once it is outgrown. No suppression
 * can name it, so this keeps it reachable. */
void __sanitizer_malloc_hook (const volatile void *block, size_t size);

void
__sanitizer_malloc_hook (const volatile void *block, size_t size)
{
  static const volatile void *volatile quarks;

  if (size == 2048 * sizeof (char *) && quarks == NULL)
    quarks = block;
}

void
rs_test_check_leaks_early (void)
{
#ifdef __SANITIZE_ADDRESS__
  __lsan_do_leak_check ();
#endif
}

/* ---- The display and the application ---- */

static void
end_with_parent (gpointer unused)
{
  prctl (PR_SET_PDEATHSIG, SIGTERM);
}

static void
start_display (void)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  g_autoptr (GSubprocess) server = NULL;
  g_autoptr (GDataInputStream) output = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *number = NULL, *display = NULL;

  g_subprocess_launcher_set_child_setup (launcher, end_with_parent, NULL, NULL);
  server =
      g_subprocess_launcher_spawn (launcher, &error, "Xvfb", "-displayfd", "1", "-nolisten", "tcp",
                                   "-noreset", "-extension", "GLX", "-screen", "0", "1920x1080x24", NULL);
  g_assert_no_error (error);
  output = g_data_input_stream_new (g_subprocess_get_stdout_pipe (server));
  number = g_data_input_stream_read_line (output, NULL, NULL, NULL);
  g_assert_nonnull (number);
  display = g_strconcat (":", number, NULL);
  g_setenv ("DISPLAY", display, TRUE);
  g_setenv ("GDK_BACKEND", "x11", TRUE);
}

static void
remove_home (void)
{
  g_spawn_sync (NULL, (char *[]){ "rm", "-rf", home, NULL }, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                NULL, NULL, NULL);
}

static void
isolate (void)
{
  static const char *const folders[] = { "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME",
                                         "XDG_CACHE_HOME" };
  static const char *const settings[][2] = {
    { "GSK_RENDERER", "cairo" },
    { "GSETTINGS_BACKEND", "memory" },
    { "GTK_A11Y", "test" },
    { "GIO_USE_VFS", "local" },
    { "GIO_USE_VOLUME_MONITOR", "unix" },
    { "DBUS_SESSION_BUS_ADDRESS", "disabled:" },
    { "ADW_DISABLE_PORTAL", "1" },
  };

  if (gtk_get_minor_version () >= 16)
    g_setenv ("GDK_DISABLE", "gl", TRUE);
  else
    g_setenv ("GDK_DEBUG", "gl-disable", TRUE);
  /* Without it, the window would offer the distribution's server. */
  g_setenv ("DEBUGINFOD_URLS", "file:///nonexistent", TRUE);
  home = g_dir_make_tmp ("ringside-test-XXXXXX", NULL);
  g_assert_nonnull (home);
  atexit (remove_home);
  for (guint i = 0; i < G_N_ELEMENTS (folders); i++)
    g_setenv (folders[i], rs_test_app_path (folders[i]), TRUE);
  for (guint i = 0; i < G_N_ELEMENTS (settings); i++)
    g_setenv (settings[i][0], settings[i][1], TRUE);
}

static void
start_application (void)
{
  g_autoptr (GError) error = NULL;

  isolate ();
  setlocale (LC_ALL, "");
  application = GTK_APPLICATION (rs_application_new ());
  g_application_register (G_APPLICATION (application), NULL, &error);
  g_assert_no_error (error);
  g_object_set (gtk_settings_get_default (), "gtk-enable-animations", FALSE, "gtk-cursor-blink", FALSE,
                "gtk-font-name", "Cantarell 11", NULL);
}

void
rs_test_app_start (void)
{
  start_display ();
  start_application ();
}

void
rs_test_app_start_on_wayland (const char *display)
{
  g_setenv ("XDG_RUNTIME_DIR", g_get_tmp_dir (), FALSE); /* GTK tries Wayland only if this is set. */
  g_setenv ("WAYLAND_DISPLAY", display, TRUE);
  g_setenv ("GDK_BACKEND", "wayland", TRUE);
  start_application ();
}

/* libadwaita 1.7 gives the first for any message dialog, and GTK 4.24 the second for any popover under X. */
static gboolean
is_toolkit_fault (const char *message)
{
  return (adw_get_minor_version () >= 7 && g_str_has_prefix (message, "Trying to measure GtkLabel"))
         || (gtk_get_minor_version () >= 24
             && g_str_equal (message, "gdk_frame_timings_submitted() called on submitted frame."));
}

/* Warnings are fatal in tests. */
static GLogWriterOutput
drop_toolkit_faults (GLogLevelFlags level, const GLogField *fields, gsize n_fields, gpointer data)
{
  for (gsize i = 0; i < n_fields; i++)
    if (g_str_equal (fields[i].key, "MESSAGE") && is_toolkit_fault (fields[i].value))
      return G_LOG_WRITER_HANDLED;
  return g_log_writer_default (level, fields, n_fields, data);
}

void
rs_test_app_init (int *argc, char ***argv)
{
  g_test_init (argc, argv, NULL);
  g_log_set_writer_func (drop_toolkit_faults, NULL, NULL);
  rs_test_app_start ();
}

const char *
rs_test_app_path (const char *name)
{
  g_autofree char *path = g_build_filename (home, name, NULL);

  return g_intern_string (path);
}

/* ---- Waiting ---- */

static gboolean
wake_up (gpointer unused)
{
  return G_SOURCE_CONTINUE;
}

void
rs_test_spin (gint64 since_us, const char *awaited)
{
  guint alarm = g_timeout_add (SPIN_MS, wake_up, NULL);

  if (g_get_monotonic_time () - since_us > TIME_LIMIT_US)
    g_error ("Waited in vain for %s", awaited);
  g_main_context_iteration (NULL, TRUE);
  g_source_remove (alarm);
}

static void
set_flag (gboolean *flag)
{
  *flag = TRUE;
}

void
rs_test_await_frame (gpointer widget)
{
  g_autoptr (GtkWidget) kept = g_object_ref (widget);
  g_autoptr (GdkFrameClock) clock = NULL;
  gboolean painted = FALSE;
  gulong handler;

  if (!gtk_widget_get_mapped (kept))
    return;
  clock = g_object_ref (gtk_widget_get_frame_clock (kept));
  handler = g_signal_connect_swapped (clock, "after-paint", G_CALLBACK (set_flag), &painted);
  gdk_frame_clock_request_phase (clock, GDK_FRAME_CLOCK_PHASE_AFTER_PAINT);
  rs_test_await (painted || !gtk_widget_get_mapped (kept));
  g_signal_handler_disconnect (clock, handler);
}

void
rs_test_set_hurried (gboolean hurried)
{
  is_hurried = hurried;
}

static gboolean
is_busy (RsWindow *window)
{
  if (is_hurried)
    return FALSE;
  return (rs_window_is_working (window) && !rs_window_is_recording (window))
         || (rs_window_get_workspace (window) != NULL && rs_document_is_busy (rs_test_get_document (window)));
}

void
rs_test_settle (RsWindow *window)
{
  g_autoptr (RsWindow) kept = g_object_ref (window);

  do
    {
      rs_test_await (!is_busy (kept));
      rs_test_await_frame (kept);
      for (guint i = 0; i < 100 && g_main_context_iteration (NULL, FALSE); i++)
        ;
    }
  while (is_busy (kept));
}

/* ---- Windows ---- */

static RsWindow *
present (RsWindow *window)
{
  gtk_window_present (GTK_WINDOW (window));
  rs_test_await (gtk_widget_get_width (GTK_WIDGET (window)) > 0);
  if (GDK_IS_X11_DISPLAY (gdk_display_get_default ()))
    rs_test_hover (window, 1, 1);
  return window;
}

RsWindow *
rs_test_window_new (void)
{
  return present (rs_window_new (application));
}

RsWindow *
rs_test_window_show (RsProfile *profile)
{
  RsWindow *window = rs_window_new (application);

  rs_window_show_profile (window, profile, "Test");
  return present (window);
}

void
rs_test_window_close (RsWindow *window)
{
  g_autoptr (GSettingsSchema) schema = NULL;
  g_auto (GStrv) keys = NULL;

  rs_test_settle (window);
  gtk_window_destroy (GTK_WINDOW (window));
  g_object_get (rs_settings_get (), "settings-schema", &schema, NULL);
  keys = g_settings_schema_list_keys (schema);
  for (GStrv key = keys; *key != NULL; key++)
    {
      g_autoptr (GVariant) value = g_settings_get_user_value (rs_settings_get (), *key);

      if (value != NULL)
        g_settings_reset (rs_settings_get (), *key);
    }
  while (g_main_context_iteration (NULL, FALSE))
    ;
}

void
rs_test_window_resize (RsWindow *window, int width, int height)
{
  int old_width = gtk_widget_get_width (GTK_WIDGET (window)),
      old_height = gtk_widget_get_height (GTK_WIDGET (window));
  int default_width, default_height;

  gtk_window_get_default_size (GTK_WINDOW (window), &default_width, &default_height);
  gtk_window_set_default_size (GTK_WINDOW (window), width, height);
  rs_test_await ((width == default_width && height == default_height)
                 || gtk_widget_get_width (GTK_WIDGET (window)) != old_width
                 || gtk_widget_get_height (GTK_WIDGET (window)) != old_height);
  rs_test_settle (window);
  rs_test_settle (window);
}

RsDocument *
rs_test_get_document (RsWindow *window)
{
  return rs_view_get_document (rs_window_get_workspace (window));
}

RsView *
rs_test_show_page (RsWindow *window, const char *name)
{
  g_assert_true (rs_workspace_show_page (rs_window_get_workspace (window), name));
  rs_test_settle (window);
  return rs_workspace_get_page (rs_window_get_workspace (window));
}

/* The main window of a widget, also of one in a dialog. */
static RsWindow *
ref_main_window (gpointer widget)
{
  GtkWindow *window = GTK_WINDOW (gtk_widget_get_root (widget));

  while (!RS_IS_WINDOW (window))
    window = gtk_window_get_transient_for (window);
  return g_object_ref (RS_WINDOW (window));
}

void
rs_test_activate (gpointer widget, const char *detailed_action)
{
  g_autoptr (RsWindow) window = ref_main_window (widget);
  g_autoptr (GVariant) target = NULL;
  g_autofree char *name = NULL;

  g_assert_true (g_action_parse_detailed_name (detailed_action, &name, &target, NULL));
  g_assert_true (gtk_widget_activate_action_variant (widget, name, target));
  rs_test_settle (window);
}

/* ---- Finding ---- */

static gpointer
find_widget (GtkWidget *widget, GType type, const char *text)
{
  gpointer found = NULL;

  if (!gtk_widget_get_mapped (widget))
    return NULL;
  if (G_TYPE_CHECK_INSTANCE_TYPE (widget, type)
      && (text == NULL || strstr (gtk_label_get_text (GTK_LABEL (widget)), text) != NULL))
    return widget;
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL && found == NULL;
       child = gtk_widget_get_next_sibling (child))
    found = find_widget (child, type, text);
  return found;
}

gpointer
rs_test_find (gpointer root, GType type)
{
  return find_widget (root, type, NULL);
}

GtkWidget *
rs_test_find_label (gpointer root, const char *text)
{
  return find_widget (root, GTK_TYPE_LABEL, text);
}

gpointer
rs_test_find_toplevel (GType type)
{
  g_autoptr (GList) windows = gtk_window_list_toplevels ();

  for (GList *link = windows; link != NULL; link = link->next)
    if (G_TYPE_CHECK_INSTANCE_TYPE (link->data, type) && gtk_widget_get_mapped (link->data))
      return link->data;
  return NULL;
}

/* ---- Input ---- */

static gulong
get_window_id (gpointer native)
{
  return gdk_x11_surface_get_xid (gtk_native_get_surface (native));
}

static gboolean
on_x_event (GdkDisplay *display, const XEvent *event, Window *awaited)
{
  if (event->type == ClientMessage && event->xclient.window == *awaited)
    *awaited = None;
  return FALSE;
}

/* GDK holds events back while a frame is due, so the next frame may come before them. It reads an event only
 * after it has handled the last, so all are through when one that is sent now arrives. */
static void
await_events (void)
{
  GdkDisplay *display = gdk_display_get_default ();
  Display *server = gdk_x11_display_get_xdisplay (display);
  Window mailbox = XCreateSimpleWindow (server, DefaultRootWindow (server), 0, 0, 1, 1, 0, 0, 0);
  Window awaited = mailbox;
  gulong handler = g_signal_connect (display, "xevent", G_CALLBACK (on_x_event), &awaited);

  XSendEvent (server, mailbox, False, 0,
              &(XEvent){ .xclient = { .type = ClientMessage, .window = mailbox, .format = 32 } });
  XDestroyWindow (server, mailbox);
  XFlush (server);
  rs_test_await (awaited == None);
  g_signal_handler_disconnect (display, handler);
}

/* Without a window manager a window has the keyboard only if it is given it. */
static void
send_input (gpointer widget, const char *script, const char *last_word)
{
  g_autoptr (RsWindow) window = ref_main_window (widget);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autofree char *line =
      g_strdup_printf ("xdotool windowfocus %lu %s", get_window_id (gtk_widget_get_root (widget)), script);
  g_auto (GStrv) words = g_strsplit (g_strstrip (line), " ", -1), argv = NULL;
  g_autoptr (GError) error = NULL;
  int status;

  g_strv_builder_addv (builder, (const char **) words);
  if (last_word != NULL)
    g_strv_builder_add (builder, last_word);
  argv = g_strv_builder_end (builder);
  gdk_display_sync (gdk_display_get_default ());
  g_spawn_sync (NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status, &error);
  g_assert_no_error (error);
  g_assert_cmpint (status, ==, 0);
  await_events ();
  /* A motion stays queued until a frame begins, and the one that is under way may have begun before it came.
   */
  rs_test_await_frame (window);
  rs_test_settle (window);
}

static void
append_move (GString *script, gpointer widget, double x, double y)
{
  GtkNative *native = gtk_widget_get_native (widget);
  graphene_point_t point;
  double dx, dy;

  g_assert_true (gtk_widget_compute_point (widget, GTK_WIDGET (native), &GRAPHENE_POINT_INIT (x, y), &point));
  gtk_native_get_surface_transform (native, &dx, &dy);
  g_string_append_printf (script, "mousemove --window %lu -- %d %d ", get_window_id (native),
                          (int) (point.x + dx), (int) (point.y + dy));
}

static gboolean
append_key_code (const GMatchInfo *match, GString *keys, gpointer unused)
{
  g_autofree char *name = g_match_info_fetch (match, 0);
  Display *server = gdk_x11_display_get_xdisplay (gdk_display_get_default ());

  g_string_append_printf (keys, "%d", XKeysymToKeycode (server, XStringToKeysym (name)));
  return FALSE;
}

/* With newer keyboard maps xdotool adds Alt to a function key that is given by name. */
static void
append_key (GString *script, const char *command, const char *key)
{
  g_autoptr (GRegex) function_key = g_regex_new ("\\bF\\d+\\b", 0, 0, NULL);
  g_autofree char *keys = NULL;

  if (key == NULL)
    return;
  keys = g_regex_replace_eval (function_key, key, -1, 0, 0, append_key_code, NULL, NULL);
  g_string_append_printf (script, "%s --delay 0 %s ", command, keys);
}

void
rs_test_hover (gpointer widget, double x, double y)
{
  g_autoptr (GString) script = g_string_new (NULL);

  append_move (script, widget, x, y);
  send_input (widget, script->str, NULL);
}

void
rs_test_click (gpointer widget, double x, double y, int button, int n_clicks, const char *held)
{
  g_autoptr (GString) script = g_string_new (NULL);

  /* However quickly a test goes on, two single clicks are no double click. */
  g_object_set (gtk_settings_get_default (), "gtk-double-click-time", n_clicks > 1 ? 2000 : 1, NULL);
  append_move (script, widget, x, y);
  append_key (script, "keydown", held);
  for (int i = 0; i < n_clicks; i++)
    g_string_append_printf (script, "mousedown %d mouseup %d ", button, button);
  append_key (script, "keyup", held);
  send_input (widget, script->str, NULL);
}

void
rs_test_drag (gpointer widget, double x, double y, double to_x, double to_y, const char *held)
{
  g_autoptr (GString) script = g_string_new (NULL);

  g_object_set (gtk_settings_get_default (), "gtk-double-click-time", 1, NULL);
  append_move (script, widget, x, y);
  append_key (script, "keydown", held);
  g_string_append (script, "mousedown 1 ");
  append_move (script, widget, (x + to_x) / 2, (y + to_y) / 2);
  append_move (script, widget, to_x, to_y);
  g_string_append (script, "mouseup 1 ");
  append_key (script, "keyup", held);
  send_input (widget, script->str, NULL);
}

void
rs_test_press (gpointer widget, const char *keys)
{
  g_autoptr (GString) script = g_string_new (NULL);

  append_key (script, "key", keys);
  send_input (widget, script->str, NULL);
}

void
rs_test_type (gpointer widget, const char *text)
{
  send_input (widget, "type --delay 0 --", text);
}

/* ---- Results ---- */

static void
on_clipboard_read (GObject *clipboard, GAsyncResult *result, gpointer out_text)
{
  *(char **) out_text =
      gdk_clipboard_read_text_finish (GDK_CLIPBOARD (clipboard), result, NULL) ?: g_strdup ("");
}

char *
rs_test_read_clipboard (gpointer widget)
{
  char *text = NULL;

  gdk_clipboard_read_text_async (gtk_widget_get_clipboard (widget), NULL, on_clipboard_read, &text);
  rs_test_await (text != NULL);
  return text;
}

void
rs_test_choose_file (RsWindow *window, const char *path)
{
  GtkWidget *dialog;

  rs_test_await ((dialog = rs_test_find_toplevel (GTK_TYPE_FILE_CHOOSER_DIALOG)) != NULL);
  gtk_file_chooser_set_current_name (GTK_FILE_CHOOSER (dialog), path);
  for (gint64 since_us = g_get_monotonic_time ();
       rs_test_find_toplevel (GTK_TYPE_FILE_CHOOSER_DIALOG) != NULL;)
    {
      gtk_dialog_response (GTK_DIALOG (dialog), GTK_RESPONSE_ACCEPT);
      for (gint64 tried_us = g_get_monotonic_time ();
           rs_test_find_toplevel (GTK_TYPE_FILE_CHOOSER_DIALOG) != NULL
           && g_get_monotonic_time () - tried_us < G_USEC_PER_SEC / 2;)
        rs_test_spin (since_us, "the file chooser to close");
    }
  rs_test_settle (window);
}

/* NULL until the widget has been painted since @paintable was made. */
static GskRenderNode *
take_painting (GdkPaintable *paintable)
{
  GtkSnapshot *snapshot = gtk_snapshot_new ();

  gdk_paintable_snapshot (paintable, snapshot, MAX (gdk_paintable_get_intrinsic_width (paintable), 1),
                          MAX (gdk_paintable_get_intrinsic_height (paintable), 1));
  return gtk_snapshot_free_to_node (snapshot);
}

GdkTexture *
rs_test_render (gpointer widget)
{
  g_autoptr (GdkPaintable) paintable = gtk_widget_paintable_new (widget);
  g_autoptr (GskRenderNode) node = NULL;

  gtk_widget_queue_draw (widget);
  rs_test_await_frame (widget);
  rs_test_await ((node = take_painting (paintable)) != NULL);
  return gsk_renderer_render_texture (gtk_native_get_renderer (gtk_widget_get_native (widget)), node, NULL);
}

void
rs_test_screenshot (gpointer widget, const char *name)
{
  const char *folder = g_getenv ("RINGSIDE_TEST_SCREENSHOTS");
  g_autoptr (GdkTexture) picture = folder != NULL ? rs_test_render (widget) : NULL;
  g_autofree char *path = g_strconcat (folder ?: "", "/", name, ".png", NULL);

  if (picture != NULL)
    g_assert_true (gdk_texture_save_to_png (picture, path));
}
