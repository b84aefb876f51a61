/* The commands on notes: where a new one is pinned, and going to one. */
#include "app/workspace/rs-workspace-private.h"

#include <glib/gi18n.h>

#include "app/chart/rs-chart.h"
#include "app/document/rs-stack-navigation.h"
#include "app/document/rs-summary-link.h"
#include "app/document/rs-view-state.h"
#include "app/workspace/rs-note-dialog.h"

/* Going to a moment shows one part in this many of the bounds on each side of it. */
#define MOMENT_PARTS 20

static void
show_toast (RsWorkspace *self, AdwToast *toast)
{
  adw_toast_overlay_add_toast (
      ADW_TOAST_OVERLAY (gtk_widget_get_ancestor (GTK_WIDGET (self), ADW_TYPE_TOAST_OVERLAY)), toast);
}

/* ---- Adding ---- */

/* A menu has a surface of its own, so the point stays where the menu was opened. */
static void
on_motion (RsWorkspace *self, double x, double y, GtkEventController *controller)
{
  GdkEvent *event = gtk_event_controller_get_current_event (controller);

  if (event != NULL
      && gdk_event_get_surface (event) == gtk_native_get_surface (gtk_widget_get_native (GTK_WIDGET (self))))
    self->pointer = GRAPHENE_POINT_INIT (x, y);
}

/* The chart with a time axis that is under the pointer, or NULL. */
static GtkWidget *
find_pointed_time (RsWorkspace *self, gint64 *out_time_ns)
{
  GtkWidget *picked = gtk_widget_pick (GTK_WIDGET (self), self->pointer.x, self->pointer.y, GTK_PICK_DEFAULT);
  GtkWidget *chart = picked != NULL ? gtk_widget_get_ancestor (picked, RS_TYPE_CHART) : NULL;
  graphene_point_t point;
  RsAxis axis;

  if (chart == NULL || !RS_CHART_GET_CLASS (chart)->has_time_axis
      || !gtk_widget_compute_point (GTK_WIDGET (self), chart, &self->pointer, &point))
    return NULL;
  axis = rs_chart_get_axis (chart);
  if (point.x < axis.x)
    return NULL;
  *out_time_ns = rs_axis_get_time (&axis, point.x);
  return chart;
}

static void
offer_function (RsDocument *document, GArray *choices)
{
  RsFuncIndex func = rs_document_get_selection (document).func;
  RsNote note = RS_NOTE_INIT ("", RS_PIN_FUNCTION);

  /* A collapsed library is no function of the profile. */
  if (func == RS_NONE || func >= rs_document_get_paths (document)->profile->funcs.rows.length)
    return;
  note.func = rs_profile_get_func_key (rs_document_get_paths (document)->profile, func);
  g_array_append_val (choices, note);
}

static void
offer_time (GArray *choices, RsRange range, gboolean comes_first)
{
  RsNote note = RS_NOTE_INIT ("", range.end_ns > range.start_ns ? RS_PIN_RANGE : RS_PIN_MOMENT);

  note.range = range;
  g_array_insert_val (choices, comes_first ? 0 : choices->len, note);
}

/* What is pointed at in the timeline comes first, then what is selected. Without a pointer, a moment is the
 * middle of the time axis. */
static void
offer_times (RsWorkspace *self, GArray *choices)
{
  RsDocument *document = rs_view_get_document (self);
  RsRange event, range = rs_document_get_range (document), viewport = rs_document_get_viewport (document);
  gint64 time_ns = viewport.start_ns + rs_range_get_length (viewport) / 2;
  GtkWidget *chart = find_pointed_time (self, &time_ns);
  gboolean has_event = rs_document_get_selection_range (document, &event);
  gboolean is_in_timeline =
      !has_event && chart != NULL && !gtk_widget_is_ancestor (chart, GTK_WIDGET (self->pages));
  gboolean is_in_preview =
      rs_document_get_preview (document, NULL) && range.start_ns <= time_ns && time_ns <= range.end_ns;

  if (has_event)
    offer_time (choices, event, TRUE);
  if (!rs_range_equal (range, rs_profile_get_range (rs_document_get_profile (document)))
      && !(has_event && rs_range_equal (range, event)))
    offer_time (choices, range, is_in_timeline && is_in_preview);
  offer_time (choices, (RsRange){ time_ns, time_ns }, is_in_timeline && !is_in_preview);
}

static void
on_add_note (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  RsDocument *document = rs_view_get_document (self);
  g_autoptr (GArray) choices = g_array_new (FALSE, FALSE, sizeof (RsNote));

  offer_function (document, choices);
  if (!(rs_document_get_profile (document)->meta.flags & RS_PROFILE_UNTIMED))
    offer_times (self, choices);
  if (choices->len > 0)
    rs_ask_to_add_note (self, (const RsNote *) choices->data, choices->len);
  else
    show_toast (self, adw_toast_new (_ ("Select the function for the note first")));
}

/* ---- Editing and removing ---- */

static void
on_edit_note (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  RsDocument *document = rs_view_get_document (self);
  guint note = parameter != NULL ? g_variant_get_uint32 (parameter) : rs_document_get_chosen_note (document);

  if (note < rs_document_get_notes (document)->n_notes)
    rs_ask_to_edit_note (self, note);
}

static void
restore_note (AdwToast *toast, RsDocument *document)
{
  const RsNotes *removed = g_object_get_data (G_OBJECT (toast), "rs-note");

  rs_document_edit_notes (document, RS_NONE, &removed->notes[0]);
}

static void
on_remove_note (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  RsDocument *document = rs_view_get_document (self);
  guint note = rs_document_get_chosen_note (document);
  AdwToast *toast;

  if (note == RS_NONE)
    return;
  toast = g_object_new (ADW_TYPE_TOAST, "title", _ ("Note removed"), "button-label", _ ("_Undo"), "priority",
                        ADW_TOAST_PRIORITY_HIGH, NULL);
  g_object_set_data_full (G_OBJECT (toast), "rs-note",
                          rs_notes_new (&rs_document_get_notes (document)->notes[note], 1),
                          (GDestroyNotify) rs_notes_unref);
  g_signal_connect_object (toast, "button-clicked", G_CALLBACK (restore_note), document, 0);
  show_toast (self, toast);
  rs_document_edit_notes (document, note, NULL);
}

/* ---- Going to one ---- */

static void
go_to_function (RsWorkspace *self, const RsFuncKey *key)
{
  const RsCallPaths *paths = rs_document_get_paths (rs_view_get_document (self));
  g_autofree RsFuncIndex *func = paths != NULL ? rs_profile_find_func_keys (paths->profile, key, 1) : NULL;
  RsProof proof = RS_PROOF_INIT (RS_PROOF_FUNCTIONS);

  if (func == NULL || *func == RS_NONE)
    {
      gtk_widget_error_bell (GTK_WIDGET (self));
      return;
    }
  proof.func = *func;
  rs_view_show_proof (self, &proof);
}

static void
go_to_time (RsWorkspace *self, const RsNote *note)
{
  RsDocument *document = rs_view_get_document (self);
  guint n_ranges;
  const RsRange *ranges = rs_document_get_committed_ranges (document, &n_ranges);

  while (n_ranges > 0
         && (note->range.start_ns < ranges[n_ranges - 1].start_ns
             || note->range.end_ns > ranges[n_ranges - 1].end_ns))
    n_ranges--;
  rs_document_hold_step (document, TRUE);
  rs_document_pop_ranges (document, n_ranges);
  if (note->pin == RS_PIN_RANGE)
    {
      rs_document_set_preview (document, note->range);
      rs_zoom_to_range (document, note->range);
    }
  else
    {
      gint64 margin_ns = rs_range_get_length (rs_document_get_bounds (document)) / MOMENT_PARTS;

      rs_zoom_to_range (document,
                        (RsRange){ note->range.start_ns - margin_ns, note->range.end_ns + margin_ns });
    }
  rs_document_hold_step (document, FALSE);
  if (g_str_equal (self->page->name, "summary"))
    gtk_widget_activate_action (GTK_WIDGET (self), "doc.page", "s",
                                note->pin == RS_PIN_RANGE ? "flame" : "stacks");
}

static void
go_to_note (RsWorkspace *self, guint index)
{
  RsDocument *document = rs_view_get_document (self);
  g_autoptr (RsNotes) notes = rs_notes_ref (rs_document_get_notes (document));

  if (index >= notes->n_notes)
    return;
  if (notes->notes[index].pin == RS_PIN_FUNCTION)
    go_to_function (self, &notes->notes[index].func);
  else
    go_to_time (self, &notes->notes[index]);
  rs_document_choose_note (document, index);
}

static void
on_show_note (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  go_to_note (self, g_variant_get_uint32 (parameter));
}

static void
on_step_note (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  RsDocument *document = rs_view_get_document (self);
  guint n_notes = rs_document_get_notes (document)->n_notes, chosen = rs_document_get_chosen_note (document);

  if (g_variant_get_int32 (parameter) > 0)
    go_to_note (self, chosen != RS_NONE && chosen + 1 < n_notes ? chosen + 1 : 0);
  else
    go_to_note (self, (chosen != RS_NONE && chosen > 0 ? chosen : n_notes) - 1);
}

/* ---- The actions ---- */

void
rs_workspace_add_note_actions (RsWorkspace *self)
{
  static const GActionEntry entries[] = {
    { "add-note", on_add_note },
    { "edit-note", on_edit_note },
    { "edit-nth-note", on_edit_note, "u" },
    { "remove-note", on_remove_note },
    { "show-note", on_show_note, "u" },
    { "step-note", on_step_note, "i" },
  };
  GtkEventController *motion = gtk_event_controller_motion_new ();

  g_action_map_add_action_entries (G_ACTION_MAP (self->actions), entries, G_N_ELEMENTS (entries), self);
  gtk_event_controller_set_propagation_phase (motion, GTK_PHASE_CAPTURE);
  g_signal_connect_swapped (motion, "motion", G_CALLBACK (on_motion), self);
  gtk_widget_add_controller (GTK_WIDGET (self), motion);
}
