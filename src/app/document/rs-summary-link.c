#include "app/document/rs-summary-link.h"

#include "app/document/rs-stack-navigation.h"

static void
select_threads (RsDocument *document, const RsProof *proof)
{
  gboolean has_other = proof->other_thread != RS_NONE && proof->other_thread != proof->thread;

  if (proof->thread == RS_NONE)
    rs_document_select_all_threads (document);
  else
    rs_document_set_threads (document, (RsThreadIndex[]){ proof->thread, proof->other_thread },
                             1 + has_other);
}

static void
select_range (RsDocument *document, RsRange range)
{
  if (range.end_ns > range.start_ns)
    {
      rs_document_set_preview (document, range);
      rs_zoom_to_range (document, range);
    }
  else
    {
      rs_document_clear_preview (document);
      rs_document_set_viewport (document, rs_document_get_bounds (document));
    }
}

/* What a line speaks of must not be hidden. */
static void
clear_obstacles (RsDocument *document)
{
  guint n_transforms;

  rs_document_get_transforms (document, &n_transforms);
  if (n_transforms > 0 || rs_document_get_frames (document) > RS_FRAMES_ALL)
    rs_document_clear_filters (document);
  rs_document_set_search_filters (document, FALSE);
}

void
rs_view_show_proof (gpointer view, const RsProof *proof)
{
  static const char *const pages[] = {
    [RS_PROOF_FLAME] = "flame",
    [RS_PROOF_FUNCTIONS] = "functions",
    [RS_PROOF_STACK_CHART] = "stacks",
    [RS_PROOF_MARKERS] = "markers/chart",
    [RS_PROOF_PROCESSES] = "processes/processes",
    [RS_PROOF_THREADS] = "processes/threads",
    [RS_PROOF_SYSCALLS] = "processes/syscalls",
  };
  RsDocument *document = rs_view_get_document (view);
  g_autoptr (GtkWidget) widget = g_object_ref (view);

  if (proof->view == RS_PROOF_NONE)
    return;
  if (proof->view == RS_PROOF_NOTE)
    {
      gtk_widget_activate_action (widget, "doc.show-note", "u", proof->note);
      return;
    }
  if (proof->offers_names && gtk_widget_activate_action (widget, "win.download-symbols", NULL))
    return;
  gtk_widget_activate_action (widget, "doc.page", "s", pages[proof->view]);
  rs_document_hold_step (document, TRUE);
  clear_obstacles (document);
  if (proof->frames != RS_FRAMES_MIXED)
    rs_document_set_frames (document, proof->frames);
  select_threads (document, proof);
  select_range (document, proof->range);
  if (proof->weight != RS_NONE)
    rs_document_set_weight (document, proof->weight);
  if (proof->wait != RS_NONE)
    rs_document_select_wait (document, (RsWaitRef){ proof->thread, proof->wait });
  else if (proof->marker != RS_NONE)
    rs_document_select_marker (document, proof->thread, proof->marker);
  else if (proof->func != RS_NONE)
    rs_document_select_function (document, proof->func);
  else if (proof->stack != RS_NONE)
    {
      rs_document_set_inverted (document, FALSE);
      rs_document_select_stack (document, proof->stack);
    }
  else
    rs_document_clear_selection (document);
  rs_document_hold_step (document, FALSE);
}
