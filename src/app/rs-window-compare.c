/* Compares what a window shows with a file, the previous run or a baseline, in a new window. */
#include "app/rs-window-private.h"

#include <glib/gi18n.h>

#include "formats/rs-load.h"
#include "model/analysis/rs-comparison.h"
#include "symbols/rs-symbolicate.h"

/* One side. It owns what its excerpt points to. */
typedef struct
{
  RsExcerpt excerpt;
  char *path; /* To load, if there is no profile yet. */
  char *title;
} Side;

typedef struct
{
  Side *before;
  Side *after;
  RsDocument *document; /* Busy meanwhile. */
} Request;

static void
side_clear (gpointer data)
{
  Side *side = data;

  if (side->excerpt.profile != NULL)
    rs_profile_unref ((RsProfile *) side->excerpt.profile);
  g_free ((gpointer) side->excerpt.threads);
  g_free (side->path);
  g_free (side->title);
}

static void
side_unref (gpointer side)
{
  g_atomic_rc_box_release_full (side, side_clear);
}

/* All of @profile, which may be NULL. */
static Side *
side_new (const RsProfile *profile, const char *title)
{
  Side *side = g_atomic_rc_box_new0 (Side);

  side->excerpt = (RsExcerpt){ profile != NULL ? rs_profile_ref (profile) : NULL, .range = RS_RANGE_ALL };
  side->title = g_strdup (title);
  return side;
}

/* The selected threads and range. */
static Side *
side_new_selection (RsWindow *self)
{
  RsDocument *document = rs_window_get_document (self);
  RsScope scope = rs_document_get_scope (document);
  Side *side = side_new (rs_document_get_profile (document), self->title);

  side->excerpt.threads = g_memdup2 (scope.threads, scope.n_threads * sizeof (RsThreadIndex));
  side->excerpt.n_threads = scope.n_threads;
  side->excerpt.range = scope.range;
  return side;
}

static void
request_free (gpointer data)
{
  Request *request = data;

  side_unref (request->before);
  side_unref (request->after);
  g_free (request);
}

static gboolean
load_side (Side *side, GError **error)
{
  g_autoptr (RsProfile) loaded = rs_profile_load (side->path, NULL, error);

  if (loaded != NULL && rs_profile_get_comparison (loaded) != NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, _ ("“%s” is itself a comparison"), side->title);
  else if (loaded != NULL)
    side->excerpt.profile = rs_profile_symbolicate (loaded, &(RsSymbolOptions){ 0 }, NULL, error);
  return side->excerpt.profile != NULL;
}

static void
compare_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  Request *request = data;
  RsProfile *joined = NULL;
  GError *error = NULL;

  if (request->before->path == NULL || load_side (request->before, &error))
    joined = rs_profile_new_comparison (&request->before->excerpt, 1, &request->after->excerpt, 1, &error);
  rs_task_return_profile (task, joined, error);
}

static void
on_compared (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (RsWindow) self = data;
  Request *request = g_task_get_task_data (G_TASK (result));
  g_autoptr (RsDocument) document = g_steal_pointer (&request->document);
  g_autoptr (GError) error = NULL;
  g_autoptr (RsProfile) joined = g_task_propagate_pointer (G_TASK (result), &error);
  g_autofree char *title = g_strdup_printf ("%s → %s", request->before->title, request->after->title);
  gboolean is_open = gtk_window_get_application (GTK_WINDOW (self)) != NULL;

  if (is_open && joined == NULL)
    rs_window_complain (self, _ ("Cannot Compare"), error->message);
  else if (is_open)
    rs_window_show_profile (rs_window_find_room (self), joined, title);
  rs_document_end_work (document);
}

/* Takes both sides. */
static void
compare (RsWindow *self, Side *before, Side *after)
{
  g_autoptr (GTask) task = g_task_new (NULL, NULL, on_compared, g_object_ref (self));
  Request *request = g_new (Request, 1);

  *request = (Request){ before, after, g_object_ref (rs_window_get_document (self)) };
  rs_document_begin_work (request->document);
  g_task_set_task_data (task, request, request_free);
  g_task_run_in_thread (task, compare_in_thread);
}

static const RsProfile *
get_profile (RsWindow *self)
{
  return rs_document_get_profile (rs_window_get_document (self));
}

/* If not, it says why. */
static gboolean
check_comparable (RsWindow *self)
{
  if (self->workspace == NULL)
    rs_window_say (self, _ ("Open or record a profile first"));
  else if (rs_profile_get_comparison (get_profile (self)) != NULL)
    rs_window_say (self, _ ("This is already a comparison"));
  else
    return TRUE;
  return FALSE;
}

static void
on_file_chosen (RsWindow *self, const char *path, GObject *chooser)
{
  g_autofree char *title = g_filename_display_basename (path);
  Side *before;

  if (!check_comparable (self))
    return;
  before = side_new (NULL, title);
  before->path = g_strdup (path);
  compare (self, before, side_new (get_profile (self), self->title));
}

static void
on_compare_file (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  if (check_comparable (self))
    rs_window_choose_file (self, _ ("Choose the Earlier Profile"), GTK_FILE_CHOOSER_ACTION_OPEN, NULL,
                           on_file_chosen);
}

static void
on_compare_path (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  on_file_chosen (self, g_variant_get_bytestring (parameter), NULL);
}

static void
on_compare_previous (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  RsWindow *self = data;

  if (!check_comparable (self))
    return;
  if (self->previous_run == NULL)
    rs_window_say (self, _ ("There is no previous run: choose Run Again first"));
  else if (rs_window_is_recording (self))
    rs_window_say (self, _ ("The program is still running"));
  else
    compare (self, side_new (self->previous_run, _ ("Previous run")),
             side_new (get_profile (self), self->title));
}

/* The application keeps the baseline, so that it also serves other windows. */
static GObject *
get_application (RsWindow *self)
{
  return G_OBJECT (gtk_window_get_application (GTK_WINDOW (self)));
}

static void
on_set_baseline (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  if (!check_comparable (self))
    return;
  g_object_set_data_full (get_application (self), "rs-baseline", side_new_selection (self), side_unref);
  rs_window_say (self, _ ("Baseline set. Select what to compare with it, then press Shift+B."));
}

static void
on_compare_baseline (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  Side *baseline = g_object_get_data (get_application (self), "rs-baseline");

  if (!check_comparable (self))
    return;
  if (baseline == NULL)
    rs_window_say (self, _ ("There is no baseline: select a range, then press B"));
  else
    compare (self, g_atomic_rc_box_acquire (baseline), side_new_selection (self));
}

void
rs_window_add_compare_actions (RsWindow *self)
{
  static const GActionEntry entries[] = {
    { "compare-file", on_compare_file },         { "compare-path", on_compare_path, "ay" },
    { "compare-previous", on_compare_previous }, { "set-baseline", on_set_baseline },
    { "compare-baseline", on_compare_baseline },
  };
  static const char *const keys[][2] = {
    { "b", "win.set-baseline" },
    { "<Shift>b", "win.compare-baseline" },
    { "<Control>d", "win.compare-previous" },
    { "<Control><Shift>d", "win.compare-file" },
  };
  GtkEventController *shortcuts = gtk_shortcut_controller_new ();

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    gtk_shortcut_controller_add_shortcut (
        GTK_SHORTCUT_CONTROLLER (shortcuts),
        gtk_shortcut_new (gtk_shortcut_trigger_parse_string (keys[i][0]), gtk_named_action_new (keys[i][1])));
  gtk_widget_add_controller (GTK_WIDGET (self), shortcuts);
}
