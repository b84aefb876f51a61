#include "app/markers/rs-marker-page.h"

#include <glib/gi18n.h>

#include "app/document/rs-stack-navigation.h"
#include "app/document/rs-worker.h"
#include "app/markers/rs-chain-chart.h"
#include "app/markers/rs-marker-look.h"
#include "app/markers/rs-marker-pane.h"
#include "model/markers/rs-tasks.h"

#define MAX_CHAIN_HEIGHT 126
#define SWATCH_SIZE 9

typedef struct
{
  RsProfile *profile;
  RsMarkerRef marker;
  RsChain *chain;
} ChainJob;

struct _RsMarkerPage
{
  RsView parent_instance;

  GtkWidget *network_button;
  GtkWidget *tasks_button;
  GtkBox *legend;
  GtkLabel *count;
  GtkStack *panes;
  GtkWidget *chain_box;
  GtkLabel *chain_title;
  GtkScrolledWindow *chain_scroller;
  RsChainChart *chain_chart;

  RsWorker *worker;
  ChainJob *chain_job;
};

G_DEFINE_FINAL_TYPE (RsMarkerPage, rs_marker_page, RS_TYPE_VIEW)

static const struct
{
  const char *name;
  GType (*get_type) (void);
  guint variant;
  const char *type;
} pane_kinds[] = {
  { "chart", rs_marker_chart_pane_get_type, RS_LANES_BY_NAME },
  { "nested", rs_marker_chart_pane_get_type, RS_LANES_NESTED },
  { "table", rs_marker_list_pane_get_type, RS_LIST_MARKERS },
  { "statistics", rs_marker_stats_pane_get_type },
  { "network", rs_marker_chart_pane_get_type, RS_LANES_NETWORK, RS_NETWORK_TYPE },
  { "tasks", rs_marker_list_pane_get_type, RS_LIST_TASKS, RS_TASK_TYPE },
};

gboolean
rs_marker_page_applies (const RsProfile *profile)
{
  for (guint32 i = 0; i < profile->n_threads; i++)
    if (profile->threads[i]->markers.rows.length > 0)
      return TRUE;
  return FALSE;
}

static RsView *
get_pane (RsMarkerPage *self)
{
  return RS_VIEW (gtk_stack_get_visible_child (self->panes));
}

/* ---- The chain ---- */

static const RsChain *
get_chain (RsMarkerPage *self)
{
  return self->chain_job != NULL ? self->chain_job->chain : NULL;
}

static void
run_chain_job (gpointer data)
{
  ChainJob *job = data;

  if (rs_marker_exists (job->profile, job->marker))
    job->chain = rs_chain_new (job->profile, job->marker);
}

static void
free_chain_job (gpointer data)
{
  ChainJob *job = data;

  g_clear_pointer (&job->chain, rs_chain_free);
  rs_profile_unref (job->profile);
  g_free (job);
}

static void
show_arrows (RsMarkerPage *self)
{
  if (RS_IS_MARKER_CHART_PANE (get_pane (self)))
    rs_marker_chart_set_arrows (rs_marker_chart_pane_get_chart (RS_MARKER_CHART_PANE (get_pane (self))),
                                get_chain (self) != NULL ? get_chain (self)->arrows : NULL);
}

static void
show_chain_title (RsMarkerPage *self, const ChainJob *job)
{
  const RsChain *chain = job->chain;
  const char *source =
      rs_marker_get_string (job->profile, g_array_index (chain->steps, RsMarkerRef, 0), "sourceKind");
  g_autoptr (GString) title = g_string_new (NULL);

  if (chain->kind == RS_CHAIN_TASKS && source != NULL && *source != '\0')
    g_string_printf (title, _ ("Tasks from %s"), source);
  else
    g_string_append (title, chain->kind == RS_CHAIN_TASKS  ? _ ("Tasks")
                            : chain->kind == RS_CHAIN_FLOW ? _ ("Flow")
                                                           : _ ("Message"));
  g_string_append (title, " · ");
  g_string_append_printf (title, ngettext ("%u step over %s", "%u steps over %s", chain->steps->len),
                          chain->steps->len,
                          rs_format_duration ((double) (chain->range.end_ns - chain->range.start_ns)).text);
  if (chain->is_cut)
    g_string_append (title, _ (", of a longer chain"));
  gtk_label_set_text (self->chain_title, title->str);
}

static void
finish_chain_job (gpointer view, gpointer data)
{
  RsMarkerPage *self = view;
  ChainJob *job = data;
  const RsChain *chain = job->chain;
  int height = rs_chain_chart_set_chain (self->chain_chart, job->profile, chain);

  g_clear_pointer (&self->chain_job, free_chain_job);
  self->chain_job = job;
  gtk_widget_set_size_request (GTK_WIDGET (self->chain_scroller), -1, MIN (height, MAX_CHAIN_HEIGHT));
  gtk_widget_set_visible (self->chain_box, chain != NULL);
  gtk_widget_action_set_enabled (view, "markers.chain-previous",
                                 chain != NULL && chain->previous.thread != RS_NONE);
  gtk_widget_action_set_enabled (view, "markers.chain-next", chain != NULL && chain->next.thread != RS_NONE);
  gtk_widget_action_set_enabled (view, "markers.chain-zoom", chain != NULL);
  if (chain != NULL)
    show_chain_title (self, job);
  show_arrows (self);
}

static void
follow_chain (GtkWidget *widget, const char *action, GVariant *parameter)
{
  const RsChain *chain = get_chain (RS_MARKER_PAGE (widget));

  if (chain != NULL)
    rs_document_go_to_marker (rs_view_get_document (widget),
                              g_str_has_suffix (action, "next") ? chain->next : chain->previous);
}

/* Shows all of its threads and fits the time axis to it. */
static void
zoom_to_chain (GtkWidget *widget, const char *action, GVariant *parameter)
{
  const RsChain *chain = get_chain (RS_MARKER_PAGE (widget));
  RsDocument *document = rs_view_get_document (widget);

  if (chain == NULL)
    return;
  rs_document_hold_step (document, TRUE);
  for (guint i = 0; i < chain->steps->len; i++)
    if (!rs_document_has_thread (document, g_array_index (chain->steps, RsMarkerRef, i).thread))
      rs_document_toggle_thread (document, g_array_index (chain->steps, RsMarkerRef, i).thread);
  rs_zoom_to_range (document, chain->range);
  rs_document_hold_step (document, FALSE);
}

/* ---- Panes ---- */

static void
show_count (RsMarkerPage *self)
{
  const char *count = rs_view_get_match_summary (get_pane (self));

  /* During a search, the search bar has it. */
  gtk_label_set_text (self->count,
                      count != NULL && *rs_document_get_search (rs_view_get_document (self)) == '\0' ? count
                                                                                                     : "");
  rs_view_set_match_summary (self, count);
}

static void
set_view (GSimpleAction *action, GVariant *state, gpointer data)
{
  RsMarkerPage *self = data;
  const char *name = g_variant_get_string (state, NULL);

  for (guint i = 0; i < G_N_ELEMENTS (pane_kinds); i++)
    if (g_str_equal (name, pane_kinds[i].name) && gtk_stack_get_child_by_name (self->panes, name) == NULL)
      {
        GtkWidget *pane = rs_marker_pane_new (pane_kinds[i].get_type (), rs_view_get_document (self),
                                              pane_kinds[i].variant, pane_kinds[i].type);

        g_signal_connect_object (pane, "notify::match-summary", G_CALLBACK (show_count), self,
                                 G_CONNECT_SWAPPED);
        gtk_stack_add_named (self->panes, pane, name);
      }
  if (gtk_stack_get_child_by_name (self->panes, name) == NULL)
    return;
  g_simple_action_set_state (action, state);
  gtk_stack_set_visible_child_name (self->panes, name);
  gtk_widget_set_visible (GTK_WIDGET (self->legend), g_str_equal (name, "network"));
  if (gtk_widget_get_mapped (GTK_WIDGET (self)))
    gtk_widget_grab_focus (GTK_WIDGET (get_pane (self)));
  show_count (self);
  show_arrows (self);
}

static void
rs_marker_page_step_match (RsView *view, int direction)
{
  RsView *pane = get_pane (RS_MARKER_PAGE (view));

  RS_VIEW_GET_CLASS (pane)->step_match (pane, direction);
}

static void
rs_marker_page_show_pane (RsView *view, const char *name)
{
  gtk_widget_activate_action (GTK_WIDGET (view), "markers.view", "s", name);
}

static const char *
rs_marker_page_get_pane (RsView *view)
{
  return gtk_stack_get_visible_child_name (RS_MARKER_PAGE (view)->panes);
}

static void
step (GtkWidget *widget, const char *action, GVariant *parameter)
{
  rs_marker_page_step_match (RS_VIEW (widget), g_str_has_suffix (action, "next") ? 1 : -1);
}

static char *
rs_marker_page_copy_text (RsView *view)
{
  RsView *pane = get_pane (RS_MARKER_PAGE (view));

  return RS_VIEW_GET_CLASS (pane)->copy_text (pane);
}

static void
rs_marker_page_changed (RsView *view, RsChange changes)
{
  RsMarkerPage *self = RS_MARKER_PAGE (view);
  RsDocument *document = rs_view_get_document (view);
  RsProfile *profile = rs_document_get_profile (document);

  if (changes & RS_CHANGE_PROFILE)
    {
      gtk_widget_set_visible (self->network_button,
                              rs_profile_find_schema (profile, RS_NETWORK_TYPE) != RS_NONE);
      gtk_widget_set_visible (self->tasks_button, rs_profile_find_schema (profile, RS_TASK_TYPE) != RS_NONE);
    }
  if (changes & (RS_CHANGE_PROFILE | RS_CHANGE_SELECTION))
    {
      ChainJob *job = g_new (ChainJob, 1);

      *job = (ChainJob){ rs_profile_ref (profile), rs_document_get_marker (document) };
      rs_worker_submit (self->worker, job);
    }
}

static void
draw_swatch (GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer kind)
{
  GdkRGBA fill = rs_network_phase_get_fill (GPOINTER_TO_UINT (kind));

  gdk_cairo_set_source_rgba (cr, &fill);
  cairo_paint (cr);
}

static void
fill_legend (RsMarkerPage *self)
{
  for (RsNetworkPhaseKind kind = 0; kind < RS_NETWORK_UNKNOWN; kind++)
    {
      GtkWidget *swatch = g_object_new (GTK_TYPE_DRAWING_AREA, "content-width", SWATCH_SIZE, "content-height",
                                        SWATCH_SIZE, "valign", GTK_ALIGN_CENTER, "margin-start", 8, NULL);

      gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (swatch), draw_swatch, GUINT_TO_POINTER (kind), NULL);
      gtk_box_append (self->legend, swatch);
      gtk_box_append (self->legend, g_object_new (GTK_TYPE_LABEL, "label", rs_network_phase_get_label (kind),
                                                  "ellipsize", PANGO_ELLIPSIZE_END, NULL));
    }
}

/* ---- The object ---- */

static gboolean
rs_marker_page_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (get_pane (RS_MARKER_PAGE (widget))));
}

static void
rs_marker_page_constructed (GObject *object)
{
  static const RsJobFuncs funcs = { run_chain_job, finish_chain_job, free_chain_job };
  static const GActionEntry view_entry = { "view", NULL, "s", "''", set_view };
  g_autoptr (GSimpleActionGroup) actions = g_simple_action_group_new ();
  RsMarkerPage *self = RS_MARKER_PAGE (object);

  G_OBJECT_CLASS (rs_marker_page_parent_class)->constructed (object);
  self->worker = rs_worker_new (self, &funcs);
  self->chain_chart = RS_CHAIN_CHART (rs_view_new (RS_TYPE_CHAIN_CHART, rs_view_get_document (self)));
  gtk_scrolled_window_set_child (self->chain_scroller, GTK_WIDGET (self->chain_chart));
  fill_legend (self);
  g_action_map_add_action_entries (G_ACTION_MAP (actions), &view_entry, 1, self);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "markers", G_ACTION_GROUP (actions));
  g_action_group_change_action_state (G_ACTION_GROUP (actions), "view",
                                      g_variant_new_string (pane_kinds[0].name));
}

static void
rs_marker_page_dispose (GObject *object)
{
  g_clear_pointer (&RS_MARKER_PAGE (object)->worker, rs_worker_free);
  G_OBJECT_CLASS (rs_marker_page_parent_class)->dispose (object);
  g_clear_pointer (&RS_MARKER_PAGE (object)->chain_job, free_chain_job);
}

static void
add_command (GtkWidgetClass *widget_class, const char *action, GtkWidgetActionActivateFunc activate,
             guint keyval)
{
  gtk_widget_class_install_action (widget_class, action, NULL, activate);
  gtk_widget_class_add_binding_action (widget_class, keyval, 0, action, NULL);
}

static void
rs_marker_page_class_init (RsMarkerPageClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->constructed = rs_marker_page_constructed;
  object_class->dispose = rs_marker_page_dispose;
  widget_class->grab_focus = rs_marker_page_grab_focus;
  RS_VIEW_CLASS (klass)->changed = rs_marker_page_changed;
  RS_VIEW_CLASS (klass)->step_match = rs_marker_page_step_match;
  RS_VIEW_CLASS (klass)->show_pane = rs_marker_page_show_pane;
  RS_VIEW_CLASS (klass)->get_pane = rs_marker_page_get_pane;
  RS_VIEW_CLASS (klass)->copy_text = rs_marker_page_copy_text;

  add_command (widget_class, "markers.previous", step, GDK_KEY_comma);
  add_command (widget_class, "markers.next", step, GDK_KEY_period);
  add_command (widget_class, "markers.chain-previous", follow_chain, GDK_KEY_bracketleft);
  add_command (widget_class, "markers.chain-next", follow_chain, GDK_KEY_bracketright);
  add_command (widget_class, "markers.chain-zoom", zoom_to_chain, GDK_KEY_backslash);

  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-marker-page.ui");
  gtk_widget_class_bind_template_child (widget_class, RsMarkerPage, network_button);
  gtk_widget_class_bind_template_child (widget_class, RsMarkerPage, tasks_button);
  gtk_widget_class_bind_template_child (widget_class, RsMarkerPage, legend);
  gtk_widget_class_bind_template_child (widget_class, RsMarkerPage, count);
  gtk_widget_class_bind_template_child (widget_class, RsMarkerPage, panes);
  gtk_widget_class_bind_template_child (widget_class, RsMarkerPage, chain_box);
  gtk_widget_class_bind_template_child (widget_class, RsMarkerPage, chain_title);
  gtk_widget_class_bind_template_child (widget_class, RsMarkerPage, chain_scroller);
}

static void
rs_marker_page_init (RsMarkerPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
