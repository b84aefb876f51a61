#include "app/markers/rs-marker-details.h"

#include <glib/gi18n.h>

#include "app/document/rs-summary-link.h"
#include "app/document/rs-wakers.h"
#include "app/document/rs-worker.h"
#include "app/markers/rs-marker-look.h"
#include "app/markers/rs-wait-look.h"
#include "app/table/rs-table-view.h"
#include "app/widgets/rs-histogram.h"
#include "model/markers/rs-marker-stats.h"
#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-recorded-names.h"
#include "model/markers/rs-tasks.h"
#include "model/markers/rs-waits.h"

#define MAX_VALUE_LINES 6
/* More than this would only make the pane slow; Ctrl+C still copies all. */
#define MAX_FACTS 60
/* The stack scrolls with the facts, unless it is deeper than this. */
#define MAX_UNSCROLLED_ROWS 80

/* A row below the facts. */
typedef struct
{
  char *heading;
  RsStackIndex stack; /* Whose innermost frame it shows, unless it is a heading. */
} Row;

/* What takes more than a glance to find. */
typedef struct
{
  RsProfile *profile;
  RsSelection selection;
  RsWaitRef wait;        /* That it is or stands for, if any. */
  RsDurationStats peers; /* The intervals of the same name in the same thread. */
  gint64 queued_ns;
  RsThreadIndex sender;
} Job;

struct _RsMarkerDetails
{
  RsView parent_instance;

  GtkLabel *title;
  GtkGrid *facts;
  GtkWidget *peers_box;
  GtkLabel *peers_label;
  RsHistogram *histogram;
  GtkWidget *holder_button;
  GtkWidget *waker_button;
  GtkWidget *range_button;
  GtkScrolledWindow *scroller;
  RsTableView *table;

  RsWorker *worker;
  Job *shown;
  GArray *rows;
  int n_facts;
};

G_DEFINE_FINAL_TYPE (RsMarkerDetails, rs_marker_details, RS_TYPE_VIEW)

static RsMarkerRef
get_marker (const Job *job)
{
  return job->selection.kind == RS_SELECTION_MARKER
             ? (RsMarkerRef){ job->selection.thread, job->selection.row }
             : RS_NO_MARKER;
}

static void
run_job (gpointer data)
{
  Job *job = data;
  RsMarkerRef marker = get_marker (job);

  if (marker.thread == RS_NONE)
    return;
  rs_marker_compute_peers (job->profile, marker, &job->peers);
  job->queued_ns = rs_marker_get_queued (job->profile, marker);
  if (job->queued_ns >= 0)
    job->sender = rs_profile_find_task (job->profile, marker)->dispatch.thread;
}

static void
free_job (gpointer data)
{
  rs_profile_unref (((Job *) data)->profile);
  g_free (data);
}

static void
add_fact (gpointer data, const char *label, const char *value)
{
  RsMarkerDetails *self = data;
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();
  GtkWidget *name;

  if (self->n_facts == MAX_FACTS)
    return;
  name =
      g_object_new (GTK_TYPE_LABEL, "label", label, "xalign", 0.0f, "valign", GTK_ALIGN_START, "wrap", TRUE,
                    "wrap-mode", PANGO_WRAP_WORD_CHAR, "width-chars", 10, "max-width-chars", 14, NULL);
  pango_attr_list_insert (attributes, pango_attr_insert_hyphens_new (FALSE));
  gtk_widget_add_css_class (name, "dim-label");
  gtk_grid_attach (self->facts, name, 0, self->n_facts, 1, 1);
  gtk_grid_attach (self->facts,
                   g_object_new (GTK_TYPE_LABEL, "label", value, "xalign", 0.0f, "valign", GTK_ALIGN_START,
                                 "hexpand", TRUE, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "lines",
                                 MAX_VALUE_LINES, "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars", 22,
                                 "selectable", TRUE, "focusable", FALSE, "attributes", attributes, NULL),
                   1, self->n_facts++, 1, 1);
}

/* Takes @heading. */
static void
add_stack (RsMarkerDetails *self, char *heading, RsStackIndex stack)
{
  const RsProfile *profile = self->shown->profile;
  gboolean shows_all = rs_document_get_frames (rs_view_get_document (self)) == RS_FRAMES_ALL;

  if (stack == RS_NONE)
    g_free (heading);
  else
    g_array_append_val (self->rows, ((Row){ heading, RS_NONE }));
  for (; stack != RS_NONE; stack = profile->stacks.prefix[stack])
    if (shows_all
        || !(profile->funcs.flags[rs_profile_get_stack_func (profile, stack)] & RS_FUNC_INTERPRETER))
      g_array_append_val (self->rows, ((Row){ NULL, stack }));
}

static void
show_peers (RsMarkerDetails *self, const Job *job, RsRange range)
{
  g_autofree char *text = g_strdup_printf (_ ("%s like it · median %s · p95 %s"),
                                           rs_format_count ((double) job->peers.count).text,
                                           rs_format_duration ((double) job->peers.median_ns).text,
                                           rs_format_duration ((double) job->peers.p95_ns).text);

  gtk_label_set_text (self->peers_label, text);
  rs_histogram_set_stats (self->histogram, &job->peers);
  rs_histogram_set_mark (self->histogram, range.end_ns - range.start_ns);
}

static void
show_waker (RsMarkerDetails *self, const RsProfile *profile, RsWaitRef wait)
{
  const RsWaitTable *waits = rs_wait_get_table (profile, wait);
  RsWait explained = rs_waits_explain (profile, &wait, 1);

  if (waits->waker[wait.row] == RS_NONE || explained.holder == RS_NONE)
    return;
  add_stack (self,
             g_strdup_printf (_ ("Stack of %s at the Wake-Up"),
                              rs_profile_get_thread_name (profile, waits->waker[wait.row])),
             waits->waker_stack[wait.row]);
  add_stack (
      self,
      g_strdup_printf (_ ("Stack of %s Meanwhile"), rs_profile_get_thread_name (profile, explained.holder)),
      explained.holding.stack);
  gtk_widget_set_visible (self->holder_button, TRUE);
  gtk_widget_set_visible (self->waker_button, self->shown->selection.kind != RS_SELECTION_WAKE);
}

static void
show_wait (RsMarkerDetails *self, const Job *job)
{
  g_autofree char *title = rs_wait_selection_dup_title (job->profile, &job->selection);

  gtk_label_set_text (self->title, title);
  rs_wait_list_facts (job->profile, job->wait, add_fact, self);
  gtk_widget_set_visible (self->range_button, TRUE);
  show_waker (self, job->profile, job->wait);
  add_stack (self,
             g_strdup_printf (_ ("Stack of %s While It Waited"),
                              rs_profile_get_thread_name (job->profile, job->wait.thread)),
             rs_wait_get_table (job->profile, job->wait)->stack[job->wait.row]);
}

static void
show_marker (RsMarkerDetails *self, const Job *job, RsMarkerRef marker)
{
  const RsProfile *profile = job->profile;
  RsRange range = rs_marker_get_range (profile, marker);

  gtk_label_set_text (self->title, rs_marker_get_title (profile, marker));
  if (job->queued_ns >= 0)
    {
      add_fact (self, _ ("Queued"), rs_format_duration ((double) job->queued_ns).text);
      add_fact (self, _ ("Sent by"), rs_profile_get_thread_name (profile, job->sender));
    }
  rs_marker_list_facts (profile, marker, add_fact, self);
  show_peers (self, job, range);
  gtk_widget_set_visible (self->range_button, range.end_ns > range.start_ns);
  if (job->wait.thread != RS_NONE)
    show_waker (self, profile, job->wait);
  add_stack (self, g_strdup (_ ("Stack")), profile->threads[marker.thread]->markers.stack[marker.row]);
}

static void
show_span (RsMarkerDetails *self, const RsProfile *profile, RsSelection span)
{
  const RsThread *thread = profile->threads[span.thread];
  const RsSpanLevel *level = &thread->levels[span.depth];
  RsStackIndex stack = level->spans.stack[span.row];
  guint32 note = rs_span_level_find_note (level, span.row);
  gboolean is_open = note != RS_NONE && level->notes.flags[note] != 0;
  g_autofree char *duration =
      g_strconcat (is_open ? "≥ " : "",
                   rs_format_duration (
                       (double) (rs_span_level_get_end (level, span.row) - level->spans.start_ns[span.row]))
                       .text,
                   NULL);
  g_autoptr (GArray) details = NULL;

  gtk_label_set_text (self->title,
                      rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack)));
  add_fact (self, _ ("Duration"), duration);
  add_fact (self, _ ("Start"), rs_format_moment (profile, level->spans.start_ns[span.row]).text);
  add_fact (self, _ ("Thread"), rs_profile_get_thread_name (profile, span.thread));
  if (note != RS_NONE)
    details = rs_fields_list_details (profile, &thread->fields, level->notes.first_field[note],
                                      level->notes.n_fields[note], RS_NONE);
  for (guint i = 0; details != NULL && i < details->len; i++)
    add_fact (self, g_array_index (details, RsMarkerDetail, i).label,
              g_array_index (details, RsMarkerDetail, i).value);
  gtk_widget_set_visible (self->range_button, TRUE);
  add_stack (self, g_strdup (_ ("Stack")), stack);
}

static void
finish_job (gpointer view, gpointer data)
{
  RsMarkerDetails *self = view;
  Job *job = data;

  g_clear_pointer (&self->shown, free_job);
  self->shown = job;
  while (self->n_facts > 0)
    gtk_grid_remove_row (self->facts, --self->n_facts);
  g_array_set_size (self->rows, 0);
  gtk_widget_set_visible (self->holder_button, FALSE);
  gtk_widget_set_visible (self->waker_button, FALSE);
  gtk_widget_set_visible (self->peers_box, job->peers.count > 1);
  if (job->selection.kind == RS_SELECTION_MARKER)
    show_marker (self, job, get_marker (job));
  else if (job->wait.thread != RS_NONE)
    show_wait (self, job);
  else
    show_span (self, job->profile, job->selection);
  rs_table_view_set_rows (self->table, self->rows->len, RS_NONE);
  gtk_widget_set_size_request (GTK_WIDGET (self->scroller), -1,
                               (int) MIN (self->rows->len, MAX_UNSCROLLED_ROWS) * RS_ROW_HEIGHT
                                   + RS_ROW_HEIGHT / 2);
  gtk_widget_set_visible (GTK_WIDGET (self->scroller), self->rows->len > 0);
}

static void
rs_marker_details_changed (RsView *view, RsChange changes)
{
  RsDocument *document = rs_view_get_document (view);
  RsSelection selection = rs_document_get_selection (document);
  Job *job;

  if (!(changes & (RS_CHANGE_SELECTION | RS_CHANGE_PROFILE | RS_CHANGE_FILTER))
      || !rs_selection_is_event (&selection))
    return;
  job = g_new (Job, 1);
  *job = (Job){ rs_profile_ref (rs_document_get_profile (document)), selection,
                rs_document_get_wait (document) };
  rs_worker_submit (RS_MARKER_DETAILS (view)->worker, job);
}

static void
get_cell (guint index, guint column, RsTableCell *cell, gpointer data)
{
  RsMarkerDetails *self = data;
  const RsProfile *profile = self->shown->profile;
  Row row = g_array_index (self->rows, Row, index);
  RsFunc func;

  cell->heading = row.heading != NULL;
  if (cell->heading)
    {
      g_string_append (cell->text, row.heading);
      return;
    }
  func = rs_profile_get_func (profile, rs_profile_get_stack_func (profile, row.stack));
  g_string_append (cell->text, rs_profile_get_string (profile, func.name));
  if (func.lib != RS_NONE)
    g_string_append (cell->detail, rs_profile_get_string (profile, profile->libs.name[func.lib]));
  cell->swatch = rs_palette_get_func_fill (rs_palette_get (), profile, &func,
                                           rs_profile_get_stack_categories (profile)[row.stack]);
}

static void
row_activated (RsMarkerDetails *self, guint index)
{
  RsStackIndex stack = g_array_index (self->rows, Row, index).stack;
  RsCallPaths *paths = rs_document_get_paths (rs_view_get_document (self));

  if (stack != RS_NONE && paths != NULL && paths->profile == self->shown->profile)
    rs_document_set_source (rs_view_get_document (self), rs_profile_get_stack_func (paths->profile, stack));
}

/* Shows where the holder spent the wait. */
static void
show_holder (RsMarkerDetails *self)
{
  RsWait wait = rs_waits_explain (self->shown->profile, &self->shown->wait, 1);
  RsProof proof = RS_PROOF_INIT (RS_PROOF_FLAME);

  proof.thread = wait.holder;
  proof.range = rs_wait_get_range (self->shown->profile, self->shown->wait);
  proof.weight = RS_WEIGHT_WALL;
  proof.stack = wait.holding.stack;
  rs_view_show_proof (self, &proof);
}

static char *
rs_marker_details_copy_text (RsView *view)
{
  const Job *job = RS_MARKER_DETAILS (view)->shown;

  return job != NULL && get_marker (job).thread != RS_NONE
             ? rs_marker_dup_description (job->profile, get_marker (job))
             : NULL;
}

static void
clear_row (gpointer data)
{
  g_free (((Row *) data)->heading);
}

static void
rs_marker_details_constructed (GObject *object)
{
  static const RsJobFuncs funcs = { run_job, finish_job, free_job };
  RsMarkerDetails *self = RS_MARKER_DETAILS (object);

  G_OBJECT_CLASS (rs_marker_details_parent_class)->constructed (object);
  self->worker = rs_worker_new (self, &funcs);
  self->table = RS_TABLE_VIEW (rs_table_view_new (_ ("Stack"), get_cell, self));
  rs_table_view_set_plain (self->table);
  rs_table_view_set_columns (
      self->table,
      &(RsTableColumn){ _ ("Function"), NULL, 100, RS_TABLE_COLUMN_EXPAND | RS_TABLE_COLUMN_FUNCTION }, 1);
  g_signal_connect_swapped (self->table, "row-activated", G_CALLBACK (row_activated), self);
  gtk_scrolled_window_set_child (self->scroller, GTK_WIDGET (self->table));
}

static void
rs_marker_details_dispose (GObject *object)
{
  RsMarkerDetails *self = RS_MARKER_DETAILS (object);

  g_clear_pointer (&self->worker, rs_worker_free);
  G_OBJECT_CLASS (rs_marker_details_parent_class)->dispose (object);
  g_clear_pointer (&self->shown, free_job);
  g_clear_pointer (&self->rows, g_array_unref);
}

static void
rs_marker_details_class_init (RsMarkerDetailsClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = rs_marker_details_constructed;
  G_OBJECT_CLASS (klass)->dispose = rs_marker_details_dispose;
  RS_VIEW_CLASS (klass)->changed = rs_marker_details_changed;
  RS_VIEW_CLASS (klass)->copy_text = rs_marker_details_copy_text;

  g_type_ensure (RS_TYPE_HISTOGRAM);
  gtk_widget_class_set_template_from_resource (widget_class, RS_RESOURCES "rs-marker-details.ui");
  gtk_widget_class_bind_template_child (widget_class, RsMarkerDetails, title);
  gtk_widget_class_bind_template_child (widget_class, RsMarkerDetails, facts);
  gtk_widget_class_bind_template_child (widget_class, RsMarkerDetails, peers_box);
  gtk_widget_class_bind_template_child (widget_class, RsMarkerDetails, peers_label);
  gtk_widget_class_bind_template_child (widget_class, RsMarkerDetails, histogram);
  gtk_widget_class_bind_template_child (widget_class, RsMarkerDetails, holder_button);
  gtk_widget_class_bind_template_child (widget_class, RsMarkerDetails, waker_button);
  gtk_widget_class_bind_template_child (widget_class, RsMarkerDetails, range_button);
  gtk_widget_class_bind_template_child (widget_class, RsMarkerDetails, scroller);
  gtk_widget_class_bind_template_callback (widget_class, show_holder);
}

static void
rs_marker_details_init (RsMarkerDetails *self)
{
  self->rows = g_array_new (FALSE, FALSE, sizeof (Row));
  g_array_set_clear_func (self->rows, clear_row);
  gtk_widget_init_template (GTK_WIDGET (self));
}
