#include "app/markers/rs-marker-pane.h"

#include <glib/gi18n.h>

#include "app/document/rs-worker.h"
#include "app/markers/rs-marker-look.h"
#include "model/markers/rs-marker-text.h"

typedef struct
{
  guint variant;
  const char *type;
  GtkWidget *content;
  RsWorker *worker;
  GCancellable *cancellable;
  RsMarkerJob *job;
  gboolean owes_selection; /* The next job has other markers, and should show where it is among them. */
} RsMarkerPanePrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (RsMarkerPane, rs_marker_pane, RS_TYPE_VIEW)

static RsMarkerPanePrivate *
get_private (gpointer pane)
{
  return rs_marker_pane_get_instance_private (RS_MARKER_PANE (pane));
}

static void
free_job (gpointer data)
{
  RsMarkerJob *job = data;

  if (job->arranged != NULL)
    job->free_arranged (job->arranged);
  g_clear_pointer (&job->shown, rs_marker_set_unref);
  g_clear_pointer (&job->matches, rs_marker_set_unref);
  g_free ((gpointer) job->filter.threads);
  g_free ((gpointer) job->filter.search);
  g_object_unref (job->cancellable);
  rs_profile_unref (job->profile);
  g_free (job);
}

static void
find_markers (RsMarkerJob *job)
{
  RsMarkerFilter unsearched = job->filter;

  unsearched.search = NULL;
  if (*job->filter.search != '\0')
    job->matches = rs_marker_set_new (job->profile, &job->filter, job->cancellable);
  if (job->matches != NULL && job->hides_rest)
    job->shown = rs_marker_set_ref (job->matches);
  else
    job->shown = rs_marker_set_new (job->profile, &unsearched, job->cancellable);
}

static void
run_job (gpointer data)
{
  RsMarkerJob *job = data;

  if (job->shown == NULL)
    find_markers (job);
  if (!g_cancellable_is_cancelled (job->cancellable))
    job->arrange (job);
}

/* A new order needs no new search. */
static void
inherit_markers (RsMarkerJob *job, const RsMarkerJob *last)
{
  if (last == NULL || last->profile != job->profile || last->hides_rest != job->hides_rest
      || last->filter.range.start_ns != job->filter.range.start_ns
      || last->filter.range.end_ns != job->filter.range.end_ns
      || !g_str_equal (last->filter.search, job->filter.search)
      || last->filter.n_threads != job->filter.n_threads)
    return;
  for (guint32 i = 0; i < job->filter.n_threads; i++)
    if (last->filter.threads[i] != job->filter.threads[i])
      return;
  job->shown = rs_marker_set_ref (last->shown);
  job->matches = last->matches != NULL ? rs_marker_set_ref (last->matches) : NULL;
}

static void
show_count (RsMarkerPane *self, const RsMarkerJob *job)
{
  guint64 n_all = job->shown->n_searched;
  g_autofree char *count = NULL;

  if (job->matches == NULL)
    count =
        g_strdup_printf (ngettext ("%s marker", "%s markers", n_all), rs_format_count ((double) n_all).text);
  else
    count = g_strdup_printf (ngettext ("%s of %s marker (%s)", "%s of %s markers (%s)", n_all),
                             rs_format_count ((double) job->matches->count).text,
                             rs_format_count ((double) n_all).text,
                             rs_format_share ((double) job->matches->count, (double) n_all).text);
  rs_view_set_match_summary (self, count);
  rs_view_set_empty (self, job->shown->count > 0 ? NULL
                           : n_all > 0           ? _ ("No Matching Markers")
                                                 : _ ("No Markers"));
}

static void
finish_job (gpointer view, gpointer data)
{
  RsMarkerPanePrivate *priv = get_private (view);
  RsMarkerJob *job = data, *previous = priv->job;

  if (g_cancellable_is_cancelled (job->cancellable))
    {
      free_job (job);
      return;
    }
  priv->job = job;
  RS_MARKER_PANE_GET_CLASS (view)->show (view, previous);
  show_count (view, job);
  if (priv->owes_selection)
    RS_MARKER_PANE_GET_CLASS (view)->show_selection (view);
  priv->owes_selection = FALSE;
  g_clear_pointer (&previous, free_job);
}

static void
submit (RsMarkerPane *self)
{
  RsMarkerPanePrivate *priv = get_private (self);
  RsDocument *document = rs_view_get_document (self);
  RsScope scope = rs_document_get_scope (document);
  RsMarkerJob *job = g_new0 (RsMarkerJob, 1);

  job->profile = rs_profile_ref (rs_document_get_profile (document));
  job->filter = (RsMarkerFilter){
    g_memdup2 (scope.threads, scope.n_threads * sizeof *scope.threads),
    scope.n_threads,
    RS_MARKER_PANE_GET_CLASS (self)->has_time_axis ? rs_document_get_bounds (document) : scope.range,
    g_strdup (rs_document_get_search (document)),
    priv->type,
  };
  job->hides_rest = rs_document_get_search_filters (document);
  job->variant = priv->variant;
  job->cancellable = g_object_ref (priv->cancellable);
  RS_MARKER_PANE_GET_CLASS (self)->prepare (self, job);
  inherit_markers (job, priv->job);
  rs_worker_submit (priv->worker, job);
}

void
rs_marker_pane_refresh (gpointer pane)
{
  RsMarkerPanePrivate *priv = get_private (pane);

  rs_cancel_and_clear (&priv->cancellable);
  priv->cancellable = g_cancellable_new ();
  submit (pane);
}

static void
rs_marker_pane_changed (RsView *view, RsChange changes)
{
  RsMarkerPane *self = RS_MARKER_PANE (view);
  RsMarkerPaneClass *klass = RS_MARKER_PANE_GET_CLASS (self);

  /* A dragged range and a growing recording let the running job finish, or nothing would show until they
   * stop. */
  if (changes & (RS_CHANGE_THREADS | RS_CHANGE_SEARCH))
    {
      get_private (self)->owes_selection = TRUE;
      rs_marker_pane_refresh (self);
    }
  else if (changes & (RS_CHANGE_PROFILE | (klass->has_time_axis ? RS_CHANGE_BOUNDS : RS_CHANGE_RANGE)))
    submit (self);
  if (changes & RS_CHANGE_SELECTION && get_private (self)->job != NULL)
    klass->show_selection (self);
}

static char *
rs_marker_pane_copy_text (RsView *view)
{
  RsDocument *document = rs_view_get_document (view);
  RsMarkerRef marker = rs_document_get_marker (document);

  return marker.thread != RS_NONE ? rs_marker_dup_description (rs_document_get_profile (document), marker)
                                  : NULL;
}

GtkWidget *
rs_marker_pane_new (GType pane_type, RsDocument *document, guint variant, const char *type)
{
  GtkWidget *pane = rs_view_new (pane_type, document);

  get_private (pane)->variant = variant;
  get_private (pane)->type = type;
  return pane;
}

const RsMarkerJob *
rs_marker_pane_get_job (gpointer pane)
{
  return get_private (pane)->job;
}

void
rs_marker_pane_show_in_chart (gpointer pane)
{
  rs_document_zoom_to_marker (rs_view_get_document (pane));
  gtk_widget_activate_action (pane, "markers.view", "s", "chart");
}

void
rs_marker_pane_set_content (gpointer pane, gpointer content)
{
  get_private (pane)->content = content;
  gtk_widget_set_parent (g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", content, NULL), pane);
}

static gboolean
rs_marker_pane_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (get_private (widget)->content);
}

static void
rs_marker_pane_constructed (GObject *object)
{
  static const RsJobFuncs funcs = { run_job, finish_job, free_job };

  G_OBJECT_CLASS (rs_marker_pane_parent_class)->constructed (object);
  get_private (object)->worker = rs_worker_new (object, &funcs);
}

static void
rs_marker_pane_dispose (GObject *object)
{
  RsMarkerPanePrivate *priv = get_private (object);

  rs_cancel_and_clear (&priv->cancellable);
  g_clear_pointer (&priv->worker, rs_worker_free);
  G_OBJECT_CLASS (rs_marker_pane_parent_class)->dispose (object);
  g_clear_pointer (&priv->job, free_job);
}

static void
rs_marker_pane_class_init (RsMarkerPaneClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = rs_marker_pane_constructed;
  G_OBJECT_CLASS (klass)->dispose = rs_marker_pane_dispose;
  GTK_WIDGET_CLASS (klass)->grab_focus = rs_marker_pane_grab_focus;
  RS_VIEW_CLASS (klass)->changed = rs_marker_pane_changed;
  RS_VIEW_CLASS (klass)->copy_text = rs_marker_pane_copy_text;
}

static void
rs_marker_pane_init (RsMarkerPane *self)
{
  get_private (self)->cancellable = g_cancellable_new ();
}
