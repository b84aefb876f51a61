#include "app/stacks/rs-source-pane.h"

#include <glib/gi18n.h>

#include "app/document/rs-worker.h"
#include "app/stacks/rs-cost-gutter.h"
#include "app/stacks/rs-stack-row.h"
#include "app/widgets/rs-settings.h"
#include "model/stacks/rs-source-file.h"

/* A text view measures every line before it can scroll reliably, which takes seconds for an amalgamation. So
 * of a longer file only the part around the cursor is shown. */
#define MOST_LINES 5000
#define CURSOR_PLACE 0.45
#define SCROLL_RETRY_MS 10

typedef struct
{
  RsBasis basis;
  RsFuncIndex func;
  char *name;    /* Of the file; empty if the profile has none. */
  GStrv folders; /* NULL if the file is the one that is shown. */
  gboolean must_jump;

  GArray *costs;
  RsSourceFile *file;
  GError *error;
} Job;

struct _RsSourcePane
{
  RsView parent_instance;

  GtkLabel *title;
  GtkLabel *path_label;
  GtkWidget *newer_label;
  GtkWidget *scroller;
  GtkTextView *text_view;
  AdwStatusPage *status;
  GtkWidget *folder_button;
  GtkNativeDialog *chooser; /* While it is open. */
  RsCostGutter *gutter;

  RsWorker *worker;
  Job *shown;
  char *loaded_name;
  guint scroll_source;
  RsSourceFile *file; /* Or NULL. */
  guint32 first_line; /* Of those in the buffer; 0 while it is empty. */
  gboolean must_jump;
};

G_DEFINE_FINAL_TYPE (RsSourcePane, rs_source_pane, RS_TYPE_VIEW)

static GtkTextBuffer *
get_buffer (RsSourcePane *self)
{
  return gtk_text_view_get_buffer (self->text_view);
}

static GtkSourceGutter *
get_gutter (RsSourcePane *self)
{
  return gtk_source_view_get_gutter (GTK_SOURCE_VIEW (self->text_view), GTK_TEXT_WINDOW_LEFT);
}

static void
job_free (gpointer data)
{
  Job *job = data;

  rs_basis_clear (&job->basis);
  g_free (job->name);
  g_strfreev (job->folders);
  g_clear_pointer (&job->costs, g_array_unref);
  g_clear_pointer (&job->file, rs_source_file_free);
  g_clear_error (&job->error);
  g_free (job);
}

static void
job_run (gpointer data)
{
  Job *job = data;
  g_autoptr (RsStackWeights) after = NULL;

  if (*job->name == '\0')
    {
      job->costs = g_array_new (FALSE, FALSE, sizeof (RsLineCost));
      return;
    }
  /* A comparison names the files as they are after the change. */
  if (job->basis.comparison != NULL)
    after = rs_comparison_weigh_run (job->basis.paths->profile, &job->basis.scope,
                                     job->basis.comparison->n_before);
  job->costs = rs_line_costs_new (job->basis.paths, after != NULL ? after : job->basis.weights, job->func);
  if (job->folders != NULL)
    job->file = rs_source_file_load (job->basis.paths->profile, job->name, (const char *const *) job->folders,
                                     &job->error);
}

/* ---- Lines ---- */

static guint32
get_line (RsSourcePane *self)
{
  GtkTextIter iter;

  gtk_text_buffer_get_iter_at_mark (get_buffer (self), &iter, gtk_text_buffer_get_insert (get_buffer (self)));
  return gtk_text_iter_get_line (&iter) + self->first_line;
}

/* GTK's own scrolling stops short while lines are still being measured, so this waits for the cursor's.
 * Returns whether it has to be called again. */
static gboolean
center_cursor (RsSourcePane *self)
{
  GtkAdjustment *adjustment = gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self->text_view));
  double before = gtk_adjustment_get_value (adjustment), page = gtk_adjustment_get_page_size (adjustment);
  GtkTextIter iter;
  int y, height;

  gtk_text_buffer_get_iter_at_mark (get_buffer (self), &iter, gtk_text_buffer_get_insert (get_buffer (self)));
  gtk_text_view_get_line_yrange (self->text_view, &iter, &y, &height);
  if (height == 0 || page == 0 || y + height > gtk_adjustment_get_upper (adjustment))
    return TRUE;
  gtk_adjustment_set_value (adjustment, y - (int) (page * CURSOR_PLACE));
  return gtk_adjustment_get_value (adjustment) != before;
}

static gboolean
scroll_due (gpointer data)
{
  RsSourcePane *self = data;

  if (gtk_widget_get_mapped (GTK_WIDGET (self->text_view)) && center_cursor (self))
    return G_SOURCE_CONTINUE;
  self->scroll_source = 0;
  return G_SOURCE_REMOVE;
}

static void
set_text (RsSourcePane *self, const char *text)
{
  gtk_text_buffer_set_text (get_buffer (self), text, -1);
  /* Or the view may first measure the text while it is painted, too late for its scrollbars. */
  gtk_widget_queue_resize (GTK_WIDGET (self->text_view));
}

static void
show_part (RsSourcePane *self, guint32 line)
{
  guint32 n_lines = MIN (self->file->n_lines, MOST_LINES);
  guint32 first = MIN (MAX (line, n_lines / 2 + 1) - n_lines / 2, self->file->n_lines - n_lines + 1);
  g_autofree char *text = rs_source_file_dup_lines (self->file, first, n_lines);
  g_autofree char *path = g_filename_display_name (self->file->path);
  g_autofree char *part =
      g_strdup_printf (_ ("%s, lines %u to %u of %u"), path, first, first + n_lines - 1, self->file->n_lines);

  self->first_line = first;
  set_text (self, text);
  rs_cost_gutter_set_first_line (self->gutter, first);
  gtk_label_set_text (self->path_label, n_lines < self->file->n_lines ? part : path);
}

static void
go_to_line (RsSourcePane *self, guint32 line)
{
  GtkTextIter iter;

  if (self->file == NULL)
    return;
  line = CLAMP (line, 1, self->file->n_lines);
  if (self->first_line == 0 || line - self->first_line >= MOST_LINES)
    show_part (self, line);
  gtk_text_buffer_get_iter_at_line (get_buffer (self), &iter, line - self->first_line);
  gtk_text_buffer_place_cursor (get_buffer (self), &iter);
  if (self->scroll_source == 0)
    self->scroll_source = g_timeout_add (SCROLL_RETRY_MS, scroll_due, self);
}

static void
step (RsSourcePane *self, int direction)
{
  GArray *costs = self->shown != NULL ? self->shown->costs : NULL;
  gint64 from = get_line (self);

  for (guint i = 0; costs != NULL && i < costs->len; i++)
    {
      guint32 line = g_array_index (costs, RsLineCost, direction > 0 ? i : costs->len - 1 - i).line;

      if ((line - from) * direction > 0)
        {
          go_to_line (self, line);
          return;
        }
    }
}

static void
go_previous (RsSourcePane *self)
{
  step (self, -1);
}

static void
go_next (RsSourcePane *self)
{
  step (self, 1);
}

/* Screen readers cannot see the gutter. */
static void
announce_line (RsSourcePane *self)
{
  const RsLineCost *cost =
      self->shown != NULL ? rs_line_costs_find (self->shown->costs, get_line (self)) : NULL;
  g_autofree char *text = NULL;

  if (cost != NULL)
    text = g_strdup_printf (
        _ ("Line %u: total %s, self %s"), cost->line,
        rs_format_estimate (cost->total, cost->estimated.total, self->shown->basis.weights->unit).text,
        rs_format_estimate (cost->self, cost->estimated.self, self->shown->basis.weights->unit).text);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->text_view), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  text != NULL ? text : "", -1);
}

/* ---- Results ---- */

static void
prepare_for_file (RsSourcePane *self, const RsProfile *profile)
{
  GtkSourceLanguageManager *languages = gtk_source_language_manager_get_default ();

  set_text (self, "");
  gtk_source_buffer_set_language (
      GTK_SOURCE_BUFFER (get_buffer (self)),
      gtk_source_language_manager_guess_language (languages, self->file->path, NULL));
  gtk_widget_set_visible (self->newer_label, profile->meta.start_time_ms > 0
                                                 && self->file->modified_ms > profile->meta.start_time_ms);
}

static void
show_failure (RsSourcePane *self, const Job *job)
{
  guint32 line = rs_line_costs_get_hottest (job->costs);
  g_autofree char *hint =
      line > 0 ? g_strdup_printf (_ ("The function’s hottest line is %u."), line) : g_strdup ("");
  g_autofree char *markup =
      job->error != NULL ? g_markup_printf_escaped ("%s. %s", job->error->message, hint) : NULL;

  gtk_label_set_text (self->path_label, "");
  gtk_widget_set_visible (self->newer_label, FALSE);
  gtk_widget_set_visible (self->folder_button, job->error != NULL);
  adw_status_page_set_title (self->status,
                             job->error != NULL ? _ ("Cannot Show the File") : _ ("No Source Lines"));
  adw_status_page_set_description (self->status, markup != NULL
                                                     ? markup
                                                     : _ ("The profile names no file for this function. "
                                                          "Build it with -g, or install its debug symbols."));
}

static void
job_finish (gpointer view, gpointer data)
{
  RsSourcePane *self = view;
  Job *job = data;
  guint32 line = rs_line_costs_get_hottest (job->costs);

  g_clear_pointer (&self->shown, job_free);
  self->shown = job;
  gtk_label_set_text (self->title, rs_call_paths_get_func_name (job->basis.paths, job->func));
  rs_cost_gutter_set_costs (self->gutter, job->costs, job->basis.weights->unit);

  if (job->folders != NULL)
    {
      g_free (self->loaded_name);
      self->loaded_name = g_strdup (job->name);
      g_clear_pointer (&self->file, rs_source_file_free);
      self->file = g_steal_pointer (&job->file);
      self->first_line = 0;
      gtk_widget_set_visible (self->scroller, self->file != NULL);
      if (self->file != NULL)
        prepare_for_file (self, job->basis.paths->profile);
      else
        show_failure (self, job);
    }
  if (job->must_jump || job->folders != NULL)
    {
      go_to_line (self, line > 0 ? line : rs_call_paths_get_func (job->basis.paths, job->func).line);
      self->must_jump = FALSE;
    }
  announce_line (self);
}

static void
refresh (RsSourcePane *self)
{
  RsDocument *document = rs_view_get_document (self);
  RsFuncIndex func = rs_document_get_source (document);
  const RsProfile *profile;
  Job *job;

  if (func == RS_NONE)
    return;
  job = g_new0 (Job, 1);
  rs_basis_init (&job->basis, document);
  profile = job->basis.paths->profile;
  job->func = func;
  job->name = g_strdup (
      func < profile->funcs.rows.length ? rs_profile_get_string (profile, profile->funcs.file[func]) : "");
  job->must_jump = self->must_jump;
  if (g_strcmp0 (job->name, self->loaded_name) != 0 || !gtk_widget_get_visible (self->scroller))
    {
      /* Until a job has loaded it, so must every later one. */
      g_clear_pointer (&self->loaded_name, g_free);
      job->folders = g_settings_get_strv (rs_settings_get (), "source-folders");
    }
  rs_worker_submit (self->worker, job);
}

static void
rs_source_pane_changed (RsView *view, RsChange changes)
{
  RS_SOURCE_PANE (view)->must_jump |= (changes & RS_CHANGE_SOURCE) != 0;
  if (changes & (RS_CHANGE_SOURCE | RS_CHANGE_TREE))
    refresh (RS_SOURCE_PANE (view));
}

/* ---- Folders ---- */

void
rs_source_pane_add_folder (RsSourcePane *self, const char *folder)
{
  rs_settings_remember ("source-folders", folder);
  g_clear_pointer (&self->loaded_name, g_free);
  self->must_jump = TRUE;
  refresh (self);
}

static void
close_chooser (RsSourcePane *self)
{
  if (self->chooser != NULL)
    gtk_native_dialog_destroy (self->chooser);
  g_clear_object (&self->chooser);
}

static void
on_chooser_response (RsSourcePane *self, int response)
{
  g_autoptr (GtkNativeDialog) chooser = g_steal_pointer (&self->chooser);
  g_autoptr (GFile) folder =
      response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file (GTK_FILE_CHOOSER (chooser)) : NULL;

  if (folder != NULL && g_file_peek_path (folder) != NULL)
    rs_source_pane_add_folder (self, g_file_peek_path (folder));
  else if (folder != NULL)
    adw_status_page_set_description (self->status, _ ("Choose a file on this computer."));
}

static void
choose_folder (RsSourcePane *self)
{
  close_chooser (self);
  self->chooser = GTK_NATIVE_DIALOG (gtk_file_chooser_native_new (
      _ ("Choose a Source Folder"), GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self))),
      GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, NULL, NULL));
  g_signal_connect_object (self->chooser, "response", G_CALLBACK (on_chooser_response), self,
                           G_CONNECT_SWAPPED);
  gtk_native_dialog_set_modal (self->chooser, TRUE);
  gtk_native_dialog_show (self->chooser);
}

/* ---- The widget ---- */

static void
close_source (RsSourcePane *self)
{
  rs_document_set_source (rs_view_get_document (self), RS_NONE);
}

static gboolean
key_pressed (RsSourcePane *self, guint keyval)
{
  if (keyval == GDK_KEY_Escape)
    close_source (self);
  else if (keyval == GDK_KEY_comma || keyval == GDK_KEY_period)
    step (self, keyval == GDK_KEY_comma ? -1 : 1);
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

static void
follow_style (RsSourcePane *self)
{
  GtkSourceStyleSchemeManager *schemes = gtk_source_style_scheme_manager_get_default ();

  gtk_source_buffer_set_style_scheme (GTK_SOURCE_BUFFER (get_buffer (self)),
                                      gtk_source_style_scheme_manager_get_scheme (
                                          schemes, rs_palette_get ()->dark ? "Adwaita-dark" : "Adwaita"));
}

static void
rs_source_pane_constructed (GObject *object)
{
  static const RsJobFuncs job_funcs = { job_run, job_finish, job_free };

  G_OBJECT_CLASS (rs_source_pane_parent_class)->constructed (object);
  RS_SOURCE_PANE (object)->worker = rs_worker_new (object, &job_funcs);
}

/* The gutter holds its view from one painting until the next, so the last would keep both alive. Painting it
 * without renderers lets go. */
static void
empty_gutter (RsSourcePane *self)
{
  GtkSourceGutter *gutter = get_gutter (self);
  GtkSnapshot *snapshot = gtk_snapshot_new ();

  gtk_source_gutter_remove (gutter, GTK_SOURCE_GUTTER_RENDERER (g_steal_pointer (&self->gutter)));
  GTK_WIDGET_GET_CLASS (gutter)->snapshot (GTK_WIDGET (gutter), snapshot);
  g_object_unref (snapshot);
}

static void
rs_source_pane_dispose (GObject *object)
{
  RsSourcePane *self = RS_SOURCE_PANE (object);

  close_chooser (self);
  g_clear_handle_id (&self->scroll_source, g_source_remove);
  g_clear_pointer (&self->worker, rs_worker_free);
  g_clear_pointer (&self->shown, job_free);
  if (self->gutter != NULL)
    empty_gutter (self);
  g_clear_pointer (&self->loaded_name, g_free);
  g_clear_pointer (&self->file, rs_source_file_free);
  G_OBJECT_CLASS (rs_source_pane_parent_class)->dispose (object);
}

static void
rs_source_pane_class_init (RsSourcePaneClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = rs_source_pane_constructed;
  G_OBJECT_CLASS (klass)->dispose = rs_source_pane_dispose;
  RS_VIEW_CLASS (klass)->changed = rs_source_pane_changed;

  gtk_source_init ();
  g_type_ensure (GTK_SOURCE_TYPE_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-source-pane.ui");
  gtk_widget_class_bind_template_child (widget_class, RsSourcePane, title);
  gtk_widget_class_bind_template_child (widget_class, RsSourcePane, path_label);
  gtk_widget_class_bind_template_child (widget_class, RsSourcePane, newer_label);
  gtk_widget_class_bind_template_child (widget_class, RsSourcePane, scroller);
  gtk_widget_class_bind_template_child (widget_class, RsSourcePane, text_view);
  gtk_widget_class_bind_template_child (widget_class, RsSourcePane, status);
  gtk_widget_class_bind_template_child (widget_class, RsSourcePane, folder_button);
  gtk_widget_class_bind_template_callback (widget_class, go_previous);
  gtk_widget_class_bind_template_callback (widget_class, go_next);
  gtk_widget_class_bind_template_callback (widget_class, choose_folder);
  gtk_widget_class_bind_template_callback (widget_class, close_source);
}

static void
rs_source_pane_init (RsSourcePane *self)
{
  GtkEventController *keys = gtk_event_controller_key_new ();

  gtk_widget_init_template (GTK_WIDGET (self));
  self->gutter = g_object_new (RS_TYPE_COST_GUTTER, NULL);
  gtk_source_gutter_insert (get_gutter (self), GTK_SOURCE_GUTTER_RENDERER (self->gutter), 0);
  gtk_text_buffer_set_enable_undo (get_buffer (self), FALSE);
  gtk_source_buffer_set_highlight_matching_brackets (GTK_SOURCE_BUFFER (get_buffer (self)), FALSE);
  g_signal_connect_object (get_buffer (self), "notify::cursor-position", G_CALLBACK (announce_line), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (adw_style_manager_get_default (), "notify::dark", G_CALLBACK (follow_style), self,
                           G_CONNECT_SWAPPED);
  follow_style (self);

  gtk_event_controller_set_propagation_phase (keys, GTK_PHASE_CAPTURE);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (key_pressed), self);
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
}
