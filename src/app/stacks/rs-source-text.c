#include "app/stacks/rs-source-text.h"

#include <glib/gi18n.h>

#include "app/document/rs-worker.h"
#include "app/stacks/rs-code-weights.h"
#include "app/stacks/rs-cost-gutter.h"
#include "app/widgets/rs-settings.h"
#include "code/rs-recorded-source.h"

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
  guint32 line; /* The hottest, or else the function's first. */
  RsSourceFile *file;
  RsSourceState state;
  gboolean is_on_disk;
  GError *error;
} Job;

struct _RsSourceText
{
  RsView parent_instance;

  GtkLabel *total_label;
  GtkLabel *self_label;
  GtkLabel *path_label;
  GtkLabel *state_label;
  GtkWidget *scroller;
  GtkTextView *text_view;
  AdwStatusPage *status;
  GtkWidget *folder_button;
  GtkWidget *anyway_button;
  GtkNativeDialog *chooser; /* While it is open. */
  RsCostGutter *gutter;

  RsWorker *worker;
  Job *shown;
  char *loaded_name;
  guint scroll_source;
  RsSourceFile *file; /* Or NULL. */
  RsSourceState state;
  gboolean is_on_disk;
  guint32 first_line; /* Of those in the buffer; 0 while it is empty. */
  gboolean must_jump;
  gboolean is_moving; /* The cursor, and not for the user. */
};

G_DEFINE_FINAL_TYPE (RsSourceText, rs_source_text, RS_TYPE_VIEW)

static GtkTextBuffer *
get_buffer (RsSourceText *self)
{
  return gtk_text_view_get_buffer (self->text_view);
}

static GtkSourceGutter *
get_gutter (RsSourceText *self)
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
  g_autoptr (RsStackWeights) weights = NULL;

  if (*job->name == '\0')
    {
      job->costs = g_array_new (FALSE, FALSE, sizeof (RsLineCost));
      return;
    }
  weights = rs_basis_weigh_shown_code (&job->basis);
  job->costs = rs_line_costs_new (job->basis.paths, weights, job->func);
  job->line = rs_line_costs_get_hottest (job->costs) ?: job->basis.paths->profile->funcs.line[job->func];
  if (job->folders != NULL)
    job->file = rs_recorded_source_load (job->basis.paths->profile, job->func, job->line,
                                         (const char *const *) job->folders, &job->state, &job->error);
  job->is_on_disk = job->file != NULL && g_file_test (job->file->path, G_FILE_TEST_IS_REGULAR);
}

/* ---- Lines ---- */

guint32
rs_source_text_get_line (RsSourceText *self)
{
  GtkTextIter iter;

  gtk_text_buffer_get_iter_at_mark (get_buffer (self), &iter, gtk_text_buffer_get_insert (get_buffer (self)));
  return self->first_line != 0 ? gtk_text_iter_get_line (&iter) + self->first_line : 0;
}

/* GTK's own scrolling stops short while lines are still being measured, so this waits for the cursor's.
 * Returns whether it has to be called again. */
static gboolean
center_cursor (RsSourceText *self)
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
  RsSourceText *self = data;

  if (gtk_widget_get_mapped (GTK_WIDGET (self->text_view)) && center_cursor (self))
    return G_SOURCE_CONTINUE;
  self->scroll_source = 0;
  return G_SOURCE_REMOVE;
}

static void
set_text (RsSourceText *self, const char *text)
{
  gtk_text_buffer_set_text (get_buffer (self), text, -1);
  /* Or the view may first measure the text while it is painted, too late for its scrollbars. */
  gtk_widget_queue_resize (GTK_WIDGET (self->text_view));
}

static void
show_part (RsSourceText *self, guint32 line)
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
go_to_line (RsSourceText *self, guint32 line)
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

void
rs_source_text_go_to_line (RsSourceText *self, guint32 line)
{
  self->is_moving = TRUE;
  go_to_line (self, line);
  self->is_moving = FALSE;
}

void
rs_source_text_step (RsSourceText *self, int direction)
{
  GArray *costs = self->shown != NULL ? self->shown->costs : NULL;
  gint64 from = rs_source_text_get_line (self);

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

/* Screen readers cannot see the gutter. */
static void
announce_line (RsSourceText *self)
{
  const RsLineCost *cost =
      self->shown != NULL ? rs_line_costs_find (self->shown->costs, rs_source_text_get_line (self)) : NULL;
  g_autofree char *text = NULL;

  if (cost != NULL)
    text = g_strdup_printf (
        _ ("Line %u: total %s, self %s"), cost->line,
        rs_format_estimate (cost->total, cost->estimated.total, self->shown->basis.weights->unit).text,
        rs_format_estimate (cost->self, cost->estimated.self, self->shown->basis.weights->unit).text);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->text_view), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  text != NULL ? text : "", -1);
}

static void
cursor_moved (RsSourceText *self)
{
  announce_line (self);
  g_signal_emit_by_name (self, "line-changed", !self->is_moving);
}

/* ---- Results ---- */

static void
prepare_for_file (RsSourceText *self)
{
  static const char *const notes[] = {
    [RS_SOURCE_KEPT] = N_ ("Lines kept in the profile"),
    [RS_SOURCE_NEWER] = N_ ("Newer than the profile: lines may have moved"),
    [RS_SOURCE_CHANGED] = N_ ("Not the recorded file: lines may have moved"),
  };
  GtkSourceLanguageManager *languages = gtk_source_language_manager_get_default ();

  gtk_source_buffer_set_language (
      GTK_SOURCE_BUFFER (get_buffer (self)),
      gtk_source_language_manager_guess_language (languages, self->file->path, NULL));
  gtk_label_set_text (self->state_label, self->state != RS_SOURCE_WHOLE ? _ (notes[self->state]) : "");
  gtk_widget_set_css_classes (GTK_WIDGET (self->state_label),
                              (const char *[]){ self->state == RS_SOURCE_KEPT ? "accent" : "warning", NULL });
}

static void
show_failure (RsSourceText *self, const Job *job)
{
  guint32 line = rs_line_costs_get_hottest (job->costs);
  g_autofree char *hint =
      line > 0 ? g_strdup_printf (_ ("The function’s hottest line is %u."), line) : g_strdup ("");
  g_autofree char *reason =
      job->error != NULL
          ? g_strdup (job->error->message)
          : g_strdup_printf (_ ("“%s” has changed since the program was built or recorded"), job->name);
  g_autofree char *markup = g_markup_printf_escaped ("%s. %s", reason, hint);
  gboolean has_name = *job->name != '\0';

  gtk_widget_set_visible (self->folder_button, has_name);
  gtk_widget_set_visible (self->anyway_button, self->file != NULL);
  adw_status_page_set_title (self->status, has_name ? _ ("Cannot Show the File") : _ ("No Source Lines"));
  adw_status_page_set_description (self->status, has_name
                                                     ? markup
                                                     : _ ("The profile names no file for this function. "
                                                          "Build it with -g, or install its debug symbols."));
}

static void
take_file (RsSourceText *self, Job *job)
{
  g_clear_pointer (&self->file, rs_source_file_free);
  self->file = g_steal_pointer (&job->file);
  self->state = job->state;
  self->is_on_disk = job->is_on_disk;
  self->first_line = 0;
  set_text (self, "");
  g_free (self->loaded_name);
  self->loaded_name = g_strdup (job->name);
  if (self->file != NULL)
    prepare_for_file (self);
  gtk_widget_set_visible (self->scroller, self->file != NULL && self->state != RS_SOURCE_CHANGED);
  if (!rs_source_text_has_text (self))
    show_failure (self, job);
}

static void
job_finish (gpointer view, gpointer data)
{
  RsSourceText *self = view;
  Job *job = data;

  g_clear_pointer (&self->shown, job_free);
  self->shown = job;
  gtk_label_set_text (self->total_label, rs_basis_is_sampled (&job->basis) ? _ ("≈ Total") : _ ("Total"));
  gtk_label_set_text (self->self_label, rs_basis_is_sampled (&job->basis) ? _ ("≈ Self") : _ ("Self"));
  rs_cost_gutter_set_costs (self->gutter, job->costs, job->basis.weights->unit);
  self->is_moving = TRUE;
  if (job->folders != NULL)
    take_file (self, job);
  if (job->must_jump || job->folders != NULL)
    {
      go_to_line (self, rs_document_get_code_cursor (rs_view_get_document (self)).line ?: job->line);
      self->must_jump = FALSE;
    }
  cursor_moved (self);
  self->is_moving = FALSE;
  g_signal_emit_by_name (self, "loaded");
}

static void
show_anyway (RsSourceText *self)
{
  gtk_widget_set_visible (self->scroller, TRUE);
  rs_source_text_go_to_line (self, rs_source_text_get_line (self));
  g_signal_emit_by_name (self, "loaded");
}

gboolean
rs_source_text_has_text (RsSourceText *self)
{
  return gtk_widget_get_visible (self->scroller);
}

const char *
rs_source_text_get_path (RsSourceText *self)
{
  return self->is_on_disk ? self->file->path : NULL;
}

void
rs_source_text_refresh (RsSourceText *self, gboolean must_jump)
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
  job->must_jump = self->must_jump |= must_jump;
  /* The file may have been edited since, and other lines may have been kept for another function. */
  if (g_strcmp0 (job->name, self->loaded_name) != 0 || !rs_source_text_has_text (self) || must_jump)
    {
      /* Until a job has loaded it, so must every later one. */
      g_clear_pointer (&self->loaded_name, g_free);
      job->folders = g_settings_get_strv (rs_settings_get (), "source-folders");
    }
  rs_worker_submit (self->worker, job);
}

/* ---- Folders ---- */

void
rs_source_text_add_folder (RsSourceText *self, const char *folder)
{
  rs_settings_remember ("source-folders", folder);
  rs_source_text_refresh (self, TRUE);
}

static void
close_chooser (RsSourceText *self)
{
  if (self->chooser != NULL)
    gtk_native_dialog_destroy (self->chooser);
  g_clear_object (&self->chooser);
}

static void
on_chooser_response (RsSourceText *self, int response)
{
  g_autoptr (GtkNativeDialog) chooser = g_steal_pointer (&self->chooser);
  g_autoptr (GFile) folder =
      response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file (GTK_FILE_CHOOSER (chooser)) : NULL;

  if (folder != NULL && g_file_peek_path (folder) != NULL)
    rs_source_text_add_folder (self, g_file_peek_path (folder));
  else if (folder != NULL)
    adw_status_page_set_description (self->status, _ ("Choose a file on this computer."));
}

static void
choose_folder (RsSourceText *self)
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
follow_style (RsSourceText *self)
{
  GtkSourceStyleSchemeManager *schemes = gtk_source_style_scheme_manager_get_default ();

  gtk_source_buffer_set_style_scheme (GTK_SOURCE_BUFFER (get_buffer (self)),
                                      gtk_source_style_scheme_manager_get_scheme (
                                          schemes, rs_palette_get ()->dark ? "Adwaita-dark" : "Adwaita"));
}

static void
rs_source_text_constructed (GObject *object)
{
  static const RsJobFuncs job_funcs = { job_run, job_finish, job_free };

  G_OBJECT_CLASS (rs_source_text_parent_class)->constructed (object);
  RS_SOURCE_TEXT (object)->worker = rs_worker_new (object, &job_funcs);
}

/* The gutter holds its view from one painting until the next, so the last would keep both alive. Painting it
 * without renderers lets go. */
static void
empty_gutter (RsSourceText *self)
{
  GtkSourceGutter *gutter = get_gutter (self);
  GtkSnapshot *snapshot = gtk_snapshot_new ();

  gtk_source_gutter_remove (gutter, GTK_SOURCE_GUTTER_RENDERER (g_steal_pointer (&self->gutter)));
  GTK_WIDGET_GET_CLASS (gutter)->snapshot (GTK_WIDGET (gutter), snapshot);
  g_object_unref (snapshot);
}

static void
rs_source_text_dispose (GObject *object)
{
  RsSourceText *self = RS_SOURCE_TEXT (object);

  close_chooser (self);
  g_clear_handle_id (&self->scroll_source, g_source_remove);
  g_clear_pointer (&self->worker, rs_worker_free);
  g_clear_pointer (&self->shown, job_free);
  if (self->gutter != NULL)
    empty_gutter (self);
  g_clear_pointer (&self->loaded_name, g_free);
  g_clear_pointer (&self->file, rs_source_file_free);
  G_OBJECT_CLASS (rs_source_text_parent_class)->dispose (object);
}

static void
rs_source_text_class_init (RsSourceTextClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = rs_source_text_constructed;
  G_OBJECT_CLASS (klass)->dispose = rs_source_text_dispose;
  g_signal_new ("loaded", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new ("line-changed", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, G_TYPE_BOOLEAN);

  gtk_source_init ();
  g_type_ensure (GTK_SOURCE_TYPE_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-source-text.ui");
  gtk_widget_class_bind_template_child (widget_class, RsSourceText, total_label);
  gtk_widget_class_bind_template_child (widget_class, RsSourceText, self_label);
  gtk_widget_class_bind_template_child (widget_class, RsSourceText, path_label);
  gtk_widget_class_bind_template_child (widget_class, RsSourceText, state_label);
  gtk_widget_class_bind_template_child (widget_class, RsSourceText, scroller);
  gtk_widget_class_bind_template_child (widget_class, RsSourceText, text_view);
  gtk_widget_class_bind_template_child (widget_class, RsSourceText, status);
  gtk_widget_class_bind_template_child (widget_class, RsSourceText, folder_button);
  gtk_widget_class_bind_template_child (widget_class, RsSourceText, anyway_button);
  gtk_widget_class_bind_template_callback (widget_class, choose_folder);
  gtk_widget_class_bind_template_callback (widget_class, show_anyway);
}

static void
rs_source_text_init (RsSourceText *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->gutter = g_object_new (RS_TYPE_COST_GUTTER, NULL);
  gtk_source_gutter_insert (get_gutter (self), GTK_SOURCE_GUTTER_RENDERER (self->gutter), 0);
  gtk_text_buffer_set_enable_undo (get_buffer (self), FALSE);
  gtk_source_buffer_set_highlight_matching_brackets (GTK_SOURCE_BUFFER (get_buffer (self)), FALSE);
  g_signal_connect_object (get_buffer (self), "notify::cursor-position", G_CALLBACK (cursor_moved), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (adw_style_manager_get_default (), "notify::dark", G_CALLBACK (follow_style), self,
                           G_CONNECT_SWAPPED);
  follow_style (self);
}
