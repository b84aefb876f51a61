/* Recording in the window. */
#include "app/rs-window-private.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

#include "app/recording/rs-run-history.h"
#include "app/widgets/rs-settings.h"
#include "model/base/rs-units.h"

gboolean
rs_window_is_recording (RsWindow *self)
{
  return self->recording != NULL && !rs_recording_is_over (self->recording);
}

RsProfile *
rs_window_get_previous_run (RsWindow *self)
{
  return self->previous_run;
}

static void
show_output (RsWindow *self, gboolean visible)
{
  g_action_group_change_action_state (rs_workspace_get_actions (self->workspace), "output",
                                      g_variant_new_boolean (visible));
}

static void
on_first_output (RsWindow *self, GtkTextBuffer *output)
{
  g_signal_handlers_disconnect_by_func (output, on_first_output, self);
  if (self->workspace != NULL && self->recording != NULL
      && (rs_window_is_recording (self) || rs_recording_get_status (self->recording) > 0))
    show_output (self, TRUE);
}

static gint64
get_elapsed_us (RsWindow *self)
{
  return g_get_monotonic_time () - self->started_us;
}

/* NULL until the file is this run's: some formats are written only at the end. */
static char *
dup_amount (RsWindow *self)
{
  const RsRunConfig *plan = self->plan;
  GStatBuf file;

  if (plan->keeps_last)
    /* Translators: what a recording keeps, as in "last 30.0 s" or "last 20.0 MB". */
    return g_strdup_printf (_ ("last %s"), plan->keep_ns > 0 ? rs_format_duration (plan->keep_ns).text
                                                             : rs_format_bytes (plan->keep_bytes).text);
  if (g_stat (self->path, &file) != 0
      || file.st_mtime < (g_get_real_time () - get_elapsed_us (self)) / G_USEC_PER_SEC)
    return NULL;
  return g_strdup (rs_format_bytes (file.st_size).text);
}

/* Each run brings one process that has no parent, when it has ended. */
static char *
dup_progress (RsWindow *self)
{
  const RsProfile *profile =
      self->workspace != NULL ? rs_document_get_profile (rs_window_get_document (self)) : NULL;
  int run = 1;

  for (RsProcessIndex i = 0; profile != NULL && i < profile->n_processes; i++)
    run += profile->processes[i]->parent == RS_NONE;
  return g_strdup_printf (_ ("run %d of %d"), MIN (run, self->plan->repeats), self->plan->repeats);
}

static gboolean
update_clock (gpointer data)
{
  RsWindow *self = data;
  int seconds = (get_elapsed_us (self) + G_USEC_PER_SEC / 2) / G_USEC_PER_SEC;
  g_autofree char *time = g_strdup_printf ("%d:%02d", seconds / 60, seconds % 60);
  g_autofree char *amount = self->plan->repeats > 1 ? dup_progress (self) : dup_amount (self);
  g_autofree char *text = g_strjoin (" · ", time, amount, NULL);

  gtk_label_set_text (self->elapsed, text);
  gtk_widget_set_visible (GTK_WIDGET (self->buffer_fill), self->plan->keep_ns > 0);
  if (self->plan->keep_ns > 0)
    gtk_progress_bar_set_fraction (
        self->buffer_fill, MIN ((double) get_elapsed_us (self) * RS_NS_PER_US / self->plan->keep_ns, 1));
  return G_SOURCE_CONTINUE;
}

static void
suggest_page (RsWindow *self, const char *name)
{
  rs_workspace_suggest_page (self->workspace,
                             self->kept_view != NULL ? rs_kept_view_get_page (self->kept_view) : name);
}

/* It names settings to change, so it is shown whole and for longer. */
static void
tell_refusal (RsWindow *self, const char *refusal)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", refusal, "wrap", TRUE, "max-width-chars", 80,
                                   "margin-top", 6, "margin-bottom", 6, NULL);

  adw_toast_overlay_add_toast (self->toasts,
                               g_object_new (ADW_TYPE_TOAST, "custom-title", label, "timeout", 20, NULL));
}

static void
on_grown (gpointer data, RsProfile *snapshot)
{
  RsWindow *self = data;
  g_autofree char *refusals = rs_recording_take_refusals (self->recording, snapshot);

  rs_window_set_profile (self, snapshot);
  suggest_page (self, "flame");
  if (refusals != NULL)
    tell_refusal (self, refusals);
}

static void
tell_status (RsWindow *self, int status)
{
  const RsProfile *profile = rs_document_get_profile (rs_window_get_document (self));
  gboolean was_signalled = FALSE;

  for (RsProcessIndex i = 0; i < profile->n_processes; i++)
    was_signalled |=
        profile->processes[i]->parent == RS_NONE && profile->processes[i]->exit_signal == status - 128;
  if (status > 128 && was_signalled)
    rs_window_say (self, _ ("“%s” was ended by a signal: %s"), self->title, g_strsignal (status - 128));
  else if (status > 0)
    rs_window_say (self, _ ("“%s” exited with status %d"), self->title, status);
  else
    show_output (self, FALSE);
}

static void
offer_comparison (RsWindow *self)
{
  adw_toast_overlay_add_toast (self->toasts, g_object_new (ADW_TYPE_TOAST, "title",
                                                           _ ("The previous run is on the start page"),
                                                           "button-label", _ ("_Compare"), "action-name",
                                                           "win.compare-previous", "timeout", 10, NULL));
}

static void
on_finished (gpointer data, RsProfile *profile, const GError *error)
{
  RsWindow *self = data;

  g_clear_handle_id (&self->clock_source, g_source_remove);
  if (profile == NULL && rs_document_get_profile (rs_window_get_document (self))->n_threads == 0)
    {
      g_clear_pointer (&self->draft, rs_unsaved_recording_discard);
      rs_window_show_recording_error (self, error->message);
      return;
    }

  if (profile != NULL)
    rs_window_set_profile (self, profile);
  rs_document_restore_defaults (rs_window_get_document (self));
  suggest_page (self, "summary");
  /* What the user has chosen meanwhile counts for more. */
  if (self->kept_view != NULL && !rs_document_can_go_back (rs_window_get_document (self)))
    rs_kept_view_restore (g_steal_pointer (&self->kept_view), rs_window_get_document (self));
  g_clear_pointer (&self->kept_view, rs_kept_view_free);
  if (profile != NULL)
    rs_run_history_note (self->path, profile);
  self->is_unsaved = self->draft != NULL || error != NULL;
  if (!self->is_unsaved)
    rs_settings_remember ("recent-files", self->path);
  if (error != NULL)
    rs_window_complain (self, _ ("The Recording Is Incomplete"), error->message);
  else
    tell_status (self, self->was_stopped ? 0 : rs_recording_get_status (self->recording));
  rs_window_update (self);
  if (self->previous_run != NULL)
    offer_comparison (self);
}

static gboolean
start (RsWindow *self, GError **error)
{
  static const RsLoaderFuncs funcs = { NULL, on_grown, on_finished };

  if (self->plan->output == NULL && (self->draft = rs_unsaved_recording_new (self->title, error)) == NULL)
    return FALSE;
  self->path = g_strdup (self->plan->output ?: rs_unsaved_recording_get_path (self->draft));
  self->recording = rs_recording_new (self->plan, self->path, &funcs, self, error);
  return self->recording != NULL;
}

void
rs_window_record (RsWindow *self, RsRunConfig *plan)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsProfile) nothing_yet = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *line = rs_join_command ((const char *const *) plan->command);
  GtkTextBuffer *output;

  rs_window_reset (self, plan->title);
  self->plan = plan;
  if (!start (self, &error))
    {
      g_clear_pointer (&self->draft, rs_unsaved_recording_discard);
      rs_window_show_recording_error (self, error->message);
      return;
    }

  self->started_us = g_get_monotonic_time ();
  self->clock_source = g_timeout_add (1000, update_clock, self);
  self->n_marks = 0;
  self->was_stopped = FALSE;
  update_clock (self);
  g_simple_action_set_state (G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self), "pause")),
                             g_variant_new_boolean (FALSE));
  if (*line != '\0' && self->draft != NULL)
    rs_run_history_note_start (self->path, line);
  if (*line != '\0')
    rs_settings_remember ("recent-commands", line);

  rs_builder_peek (builder)->meta.flags = RS_PROFILE_RECORDED;
  nothing_yet = rs_builder_snapshot (builder);
  rs_window_set_profile (self, nothing_yet);
  output = rs_recording_get_output (self->recording);
  rs_workspace_set_output (self->workspace, output);
  g_signal_connect_object (output, "changed", G_CALLBACK (on_first_output), self, G_CONNECT_SWAPPED);
}

static void
on_stop (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  RsWindow *self = data;

  if (self->was_stopped)
    rs_window_say (self, _ ("Ending the program by force"));
  rs_recording_send (self->recording, self->was_stopped ? "kill" : "stop", NULL);
  self->was_stopped = TRUE;
}

static void
on_pause (GSimpleAction *action, GVariant *state, gpointer self)
{
  g_simple_action_set_state (action, state);
  rs_recording_send (RS_WINDOW (self)->recording, g_variant_get_boolean (state) ? "pause" : "resume", NULL);
}

static void
on_mark (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  RsWindow *self = data;
  g_autofree char *text = g_strdup_printf ("#%u", ++self->n_marks);

  rs_recording_send (self->recording, "mark", text);
}

void
rs_window_add_record_actions (RsWindow *self)
{
  static const GActionEntry entries[] = {
    { "stop", on_stop },
    { "pause", NULL, NULL, "false", on_pause },
    { "mark", on_mark },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
}
