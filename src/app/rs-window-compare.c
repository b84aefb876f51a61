/* Compares what a window shows with files, the previous run or a baseline, in a new window; or files with
 * files. */
#include "app/rs-window-private.h"

#include <glib/gi18n.h>

#include "app/recording/rs-run-history.h"
#include "formats/rs-load.h"
#include "model/compare/rs-comparison.h"
#include "symbols/rs-symbolicate.h"

/* One side. It owns what its excerpt points to. */
typedef struct
{
  RsExcerpt excerpt;
  GStrv paths; /* To load, if there is no profile. */
  char *title;
} Side;

typedef struct
{
  Side *before;
  Side *after;
  RsDocument *document; /* Busy meanwhile; NULL if the window is vacant, and waits for the comparison. */
} Request;

static void
side_clear (gpointer data)
{
  Side *side = data;

  if (side->excerpt.profile != NULL)
    rs_profile_unref ((RsProfile *) side->excerpt.profile);
  g_free ((gpointer) side->excerpt.threads);
  g_strfreev (side->paths);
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

/* Unsaved recordings of one program all have the same name. */
static char *
dup_file_title (const char *path)
{
  g_autoptr (RsUnsavedRecording) draft = rs_unsaved_recording_claim (path);
  g_autoptr (GKeyFile) history = rs_run_history_load ();
  g_auto (RsPastRun) run = { 0 };

  if (draft != NULL && rs_run_history_find (history, path, &run))
    return g_steal_pointer (&run.command);
  return g_filename_display_basename (path);
}

static Side *
side_new_files (GStrv paths)
{
  guint n_files = g_strv_length (paths);
  g_autofree char *title = n_files == 1
                               ? dup_file_title (paths[0])
                               : g_strdup_printf (ngettext ("%u profile", "%u profiles", n_files), n_files);
  Side *side = side_new (NULL, title);

  side->paths = g_strdupv (paths);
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

static RsProfile *
load (const char *path, GCancellable *cancellable, GError **error)
{
  g_autoptr (RsProfile) loaded = rs_profile_load (path, &(RsLoadOptions){ cancellable }, error);
  g_autofree char *name = g_filename_display_basename (path);

  if (loaded == NULL)
    return NULL;
  if (rs_profile_get_comparison (loaded) == NULL)
    return rs_profile_symbolicate (loaded, &(RsSymbolOptions){ 0 }, cancellable, error);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, _ ("“%s” is itself a comparison"), name);
  return NULL;
}

/* Appends RsExcerpt to @excerpts, and the profiles that it loads for them to @loaded. */
static gboolean
gather (const Side *side, GArray *excerpts, GPtrArray *loaded, GCancellable *cancellable, GError **error)
{
  if (side->paths == NULL)
    g_array_append_vals (excerpts, &side->excerpt, 1);
  for (GStrv path = side->paths; path != NULL && *path != NULL; path++)
    {
      RsExcerpt excerpt = { load (*path, cancellable, error), .range = RS_RANGE_ALL };

      if (excerpt.profile == NULL)
        return FALSE;
      g_ptr_array_add (loaded, (gpointer) excerpt.profile);
      g_array_append_val (excerpts, excerpt);
    }
  return TRUE;
}

static void
compare_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  Request *request = data;
  g_autoptr (GPtrArray) loaded = g_ptr_array_new_with_free_func ((GDestroyNotify) rs_profile_unref);
  g_autoptr (GArray) before = g_array_new (FALSE, FALSE, sizeof (RsExcerpt));
  g_autoptr (GArray) after = g_array_new (FALSE, FALSE, sizeof (RsExcerpt));
  RsProfile *joined = NULL;
  GError *error = NULL;

  if (gather (request->before, before, loaded, cancellable, &error)
      && gather (request->after, after, loaded, cancellable, &error))
    joined = rs_profile_new_comparison ((const RsExcerpt *) before->data, before->len,
                                        (const RsExcerpt *) after->data, after->len, &error);
  rs_task_return_profile (task, joined, error);
}

static char *
dup_title (const Request *request)
{
  return g_strdup_printf ("%s → %s", request->before->title, request->after->title);
}

static void
on_compared (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (RsWindow) self = data;
  Request *request = g_task_get_task_data (G_TASK (result));
  g_autoptr (RsDocument) document = g_steal_pointer (&request->document);
  g_autoptr (GError) error = NULL;
  g_autoptr (RsProfile) joined = g_task_propagate_pointer (G_TASK (result), &error);
  g_autofree char *title = dup_title (request);
  gboolean is_wanted = gtk_window_get_application (GTK_WINDOW (self)) != NULL
                       && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);

  if (is_wanted && joined != NULL)
    rs_window_show_profile (document != NULL ? rs_window_find_room (self) : self, joined, title);
  else if (is_wanted)
    (document != NULL ? rs_window_complain : rs_window_show_error) (self, _ ("Cannot Compare"),
                                                                    error->message);
  if (document != NULL)
    rs_document_end_work (document);
}

/* Takes both sides. */
static void
compare (RsWindow *self, Side *before, Side *after)
{
  Request *request = g_new (Request, 1);
  g_autoptr (GTask) task = NULL;
  g_autofree char *title = NULL;

  *request = (Request){ before, after };
  if (self->workspace != NULL)
    rs_document_begin_work (request->document = g_object_ref (rs_window_get_document (self)));
  else
    {
      rs_window_reset (self, title = dup_title (request));
      self->loading = g_cancellable_new ();
      rs_window_show_loading (self);
    }
  task = g_task_new (NULL, self->workspace != NULL ? NULL : self->loading, on_compared, g_object_ref (self));
  g_task_set_task_data (task, request, request_free);
  g_task_run_in_thread (task, compare_in_thread);
}

void
rs_window_compare_files (RsWindow *self, GStrv before, GStrv after)
{
  compare (self, side_new_files (before), side_new_files (after));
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
compare_with_files (RsWindow *self, GStrv paths)
{
  if (check_comparable (self))
    compare (self, side_new_files (paths), side_new (get_profile (self), self->title));
}

static void
on_files_chosen (RsWindow *self, const char *first, GObject *chooser)
{
  g_autoptr (GListModel) files = gtk_file_chooser_get_files (GTK_FILE_CHOOSER (chooser));
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) paths = NULL;

  g_strv_builder_add (builder, first);
  for (guint i = 1; i < g_list_model_get_n_items (files); i++)
    {
      g_autoptr (GFile) file = g_list_model_get_item (files, i);

      if (g_file_peek_path (file) != NULL)
        g_strv_builder_add (builder, g_file_peek_path (file));
    }
  paths = g_strv_builder_end (builder);
  compare_with_files (self, paths);
}

static void
on_compare_file (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  if (check_comparable (self))
    rs_window_choose_files (self, _ ("Choose the Earlier Profiles"), on_files_chosen);
}

static void
on_compare_path (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  compare_with_files (self, (char *[]){ (char *) g_variant_get_bytestring (parameter), NULL });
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
