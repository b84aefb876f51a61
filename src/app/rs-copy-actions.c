#include "app/rs-copy-actions.h"

#include <glib/gi18n.h>

#include "app/chart/rs-chart.h"
#include "app/stacks/rs-filter-bar.h"
#include "app/table/rs-table-view.h"
#include "app/timeline/rs-ruler.h"
#include "app/widgets/rs-picture.h"
#include "model/base/rs-units.h"

#define PICTURE_KEY "rs-picture"
#define MAX_PARTS 3

typedef void (*UsePicture) (RsWindow *self, GdkTexture *picture);

typedef struct
{
  RsWindow *window;
  gboolean is_of_window;
  UsePicture use;
} Request;

/* ---- Which view ---- */

static GtkWidget *
find_shown (GtkWidget *widget, GType type)
{
  GtkWidget *found = g_type_is_a (G_OBJECT_TYPE (widget), type) ? widget : NULL;

  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL && found == NULL;
       child = gtk_widget_get_next_sibling (child))
    if (gtk_widget_get_mapped (child))
      found = find_shown (child, type);
  return found;
}

/* The timeline, the source or the details if the focus is there, and else the page. Bars are no panes. */
static GtkWidget *
find_pane (RsWindow *self)
{
  RsWorkspace *workspace = rs_window_get_workspace (self);
  GtkWidget *pane = NULL;

  for (GtkWidget *widget = gtk_window_get_focus (GTK_WINDOW (self)); widget != NULL;
       widget = gtk_widget_get_parent (widget))
    if (RS_IS_VIEW (widget) && gtk_widget_is_ancestor (widget, GTK_WIDGET (workspace)))
      pane = widget;
  if (pane != NULL && (RS_IS_CHART (pane) || gtk_widget_compute_expand (pane, GTK_ORIENTATION_VERTICAL)))
    return pane;
  return GTK_WIDGET (rs_workspace_get_page (workspace) ?: RS_VIEW (workspace));
}

/* A pane comes with what its figures mean: the ruler for a time axis, and the weight and transforms. */
static guint
list_parts (RsWindow *self, GtkWidget *parts[MAX_PARTS])
{
  RsWorkspace *workspace = rs_window_get_workspace (self);
  GtkWidget *pane = find_pane (self), *chart = find_shown (pane, RS_TYPE_CHART);
  GtkWidget *filter_bar = find_shown (GTK_WIDGET (workspace), RS_TYPE_FILTER_BAR);
  guint n_parts = 0;

  if (filter_bar != NULL && pane == GTK_WIDGET (rs_workspace_get_page (workspace)))
    parts[n_parts++] = filter_bar;
  if (chart != NULL && RS_CHART_GET_CLASS (chart)->has_time_axis && !RS_IS_WORKSPACE (pane))
    parts[n_parts++] = find_shown (GTK_WIDGET (workspace), RS_TYPE_RULER);
  parts[n_parts++] = pane;
  return n_parts;
}

/* ---- Pictures ---- */

static void
on_painted (GdkFrameClock *clock, Request *request)
{
  RsWindow *self = request->window;
  UsePicture use = request->use;
  GtkWidget *workspace = GTK_WIDGET (rs_window_get_workspace (self)), *parts[MAX_PARTS] = { workspace };
  g_autoptr (GdkTexture) picture = NULL;

  if (workspace != NULL)
    picture = rs_picture_take (workspace, parts, request->is_of_window ? 1 : list_parts (self, parts));
  if (workspace != NULL && picture == NULL)
    return;
  g_signal_handlers_disconnect_by_data (clock, request);
  if (picture != NULL)
    use (self, picture);
}

/* GTK hands out a widget's painting only between a frame and the next change. */
static void
take_picture (RsWindow *self, GVariant *subject, UsePicture use)
{
  GdkFrameClock *clock = gtk_widget_get_frame_clock (GTK_WIDGET (self));
  Request request = { self, g_str_equal (g_variant_get_string (subject, NULL), "window"), use };
  GClosure *closure = g_cclosure_new (G_CALLBACK (on_painted), g_memdup2 (&request, sizeof request),
                                      (GClosureNotify) (GCallback) g_free);

  g_object_watch_closure (G_OBJECT (self), closure);
  g_signal_connect_closure (clock, "after-paint", closure, FALSE);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
copy_picture (RsWindow *self, GdkTexture *picture)
{
  gdk_clipboard_set_texture (gtk_widget_get_clipboard (GTK_WIDGET (self)), picture);
  rs_window_say (self, "%s", _ ("Copied a picture"));
}

static void
write_picture (RsWindow *self, const char *path, GObject *chooser)
{
  g_autoptr (GBytes) png = gdk_texture_save_to_png_bytes (g_object_get_data (chooser, PICTURE_KEY));
  g_autofree char *name = g_filename_display_basename (path);
  g_autoptr (GError) error = NULL;

  if (g_file_set_contents_full (path, g_bytes_get_data (png, NULL), (gssize) g_bytes_get_size (png),
                                G_FILE_SET_CONTENTS_CONSISTENT, 0600, &error))
    rs_window_say (self, _ ("Saved “%s”"), name);
  else
    rs_window_complain (self, _ ("Cannot Save the Picture"), error->message);
}

static void
save_picture (RsWindow *self, GdkTexture *picture)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autofree char *name = g_date_time_format (now, "Ringside %F %H-%M-%S.png");
  GObject *chooser =
      rs_window_choose_file (self, _ ("Save the Picture"), GTK_FILE_CHOOSER_ACTION_SAVE, name, write_picture);

  g_object_set_data_full (chooser, PICTURE_KEY, g_object_ref (picture), g_object_unref);
}

static void
on_copy_picture (GSimpleAction *action, GVariant *subject, gpointer self)
{
  take_picture (self, subject, copy_picture);
}

static void
on_save_picture (GSimpleAction *action, GVariant *subject, gpointer self)
{
  take_picture (self, subject, save_picture);
}

/* ---- Tables ---- */

static RsTableView *
find_table (RsWindow *self)
{
  GtkWidget *focus = gtk_window_get_focus (GTK_WINDOW (self));
  GtkWidget *view = focus != NULL ? gtk_widget_get_ancestor (focus, RS_TYPE_VIEW) : NULL;
  GtkWidget *table = view != NULL && !RS_IS_WORKSPACE (view) ? find_shown (view, RS_TYPE_TABLE_VIEW) : NULL;

  return RS_TABLE_VIEW (table ?: find_shown (find_pane (self), RS_TYPE_TABLE_VIEW));
}

static void
on_copy_table (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  RsTableView *table = rs_window_get_workspace (self) != NULL ? find_table (self) : NULL;
  g_autofree char *text = table != NULL ? rs_table_view_dup_text (table) : NULL;
  guint n_rows = table != NULL ? rs_table_view_get_n_rows (table) : 0;

  if (table == NULL)
    rs_window_say (self, "%s", _ ("This view has no table"));
  else if (text == NULL)
    rs_window_say (self, "%s", _ ("The table is too long to copy. Narrow it with a range or a search."));
  else
    {
      gdk_clipboard_set_text (gtk_widget_get_clipboard (self), text);
      rs_window_say (self, ngettext ("Copied %s row", "Copied %s rows", n_rows),
                     rs_format_count (n_rows).text);
    }
}

void
rs_window_add_copy_actions (RsWindow *self)
{
  static const GActionEntry entries[] = {
    { "copy-table", on_copy_table },
    { "copy-picture", on_copy_picture, "s" },
    { "save-picture", on_save_picture, "s" },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
}
