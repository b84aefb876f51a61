#include "app/document/rs-wakers.h"

#include "model/markers/rs-marker-text.h"
#include "model/profile/rs-marked-waits.h"

#define TRAIL_KEY "rs-waker-trail"

RsWaitRef
rs_marker_find_wait (const RsProfile *profile, RsMarkerRef marker)
{
  const char *type = rs_marker_get_type_name (profile, marker);
  RsRange range = rs_marker_get_range (profile, marker);
  guint32 row = RS_NONE;

  if (g_str_equal (type, RS_WAIT_TYPE) || g_str_equal (type, RS_LONG_WAIT_TYPE))
    row = rs_waits_find (&profile->threads[marker.thread]->waits,
                         range.start_ns + rs_range_get_length (range) / 2);
  return row != RS_NONE ? (RsWaitRef){ marker.thread, row } : RS_NO_WAIT_REF;
}

static RsWaitRef
find_wait_before (const RsProfile *profile, RsThreadIndex thread, gint64 time_ns)
{
  const RsWaitTable *waits = &profile->threads[thread]->waits;
  guint32 n_earlier = rs_times_lower_bound (waits->start_ns, waits->rows.length, time_ns);

  return n_earlier > 0 ? (RsWaitRef){ thread, n_earlier - 1 } : RS_NO_WAIT_REF;
}

static RsWaitRef
find_wakers_wait (const RsProfile *profile, RsWaitRef wait)
{
  const RsWaitTable *waits = rs_wait_get_table (profile, wait);

  return find_wait_before (profile, waits->waker[wait.row], rs_waits_get_wake_time (waits, wait.row));
}

RsRange
rs_wake_get_range (const RsProfile *profile, RsWaitRef wait)
{
  const RsWaitTable *waits = rs_wait_get_table (profile, wait);
  RsWaitRef earlier = find_wakers_wait (profile, wait);
  gint64 end_ns = rs_waits_get_wake_time (waits, wait.row);
  gint64 start_ns = earlier.thread != RS_NONE ? rs_wait_get_range (profile, earlier).end_ns
                                              : MAX (profile->threads[waits->waker[wait.row]]->start_ns,
                                                     rs_profile_get_range (profile).start_ns);

  return (RsRange){ MIN (start_ns, end_ns), end_ns };
}

RsWaitRef
rs_document_get_wait (RsDocument *document)
{
  RsSelection selection = rs_document_get_selection (document);

  if (selection.kind == RS_SELECTION_MARKER)
    return rs_marker_find_wait (rs_document_get_profile (document),
                                (RsMarkerRef){ selection.thread, selection.row });
  return rs_selection_has_wait (&selection) ? selection.wait : RS_NO_WAIT_REF;
}

/* ---- Steps ---- */

/* RsWaitRef: the waits that led to the selected one, which is the last. */
static GArray *
get_trail (RsDocument *document, RsWaitRef selected)
{
  GArray *trail = g_object_get_data (G_OBJECT (document), TRAIL_KEY);

  if (trail == NULL || g_array_index (trail, RsWaitRef, trail->len - 1).thread != selected.thread
      || g_array_index (trail, RsWaitRef, trail->len - 1).row != selected.row)
    {
      trail = g_array_append_val (g_array_new (FALSE, FALSE, sizeof (RsWaitRef)), selected);
      g_object_set_data_full (G_OBJECT (document), TRAIL_KEY, trail, (GDestroyNotify) g_array_unref);
    }
  return trail;
}

static gboolean
has_waker (const RsProfile *profile, RsWaitRef wait)
{
  return wait.thread < profile->n_threads && wait.row < rs_wait_get_table (profile, wait)->rows.length
         && rs_wait_get_table (profile, wait)->waker[wait.row] != RS_NONE;
}

/* It pans to the end of what it selects, where the hand-over is. */
static void
go_to (RsDocument *document, void (*select) (RsDocument *, RsWaitRef), RsWaitRef wait)
{
  RsRange range, queried = rs_document_get_range (document);

  rs_document_hold_step (document, TRUE);
  select (document, wait);
  rs_document_get_selection_range (document, &range);
  if (range.end_ns < queried.start_ns || range.start_ns >= queried.end_ns)
    rs_document_clear_preview (document);
  rs_document_reveal (document, (RsRange){ range.end_ns, range.end_ns });
  rs_document_hold_step (document, FALSE);
}

static RsWaitRef
find_last_wait (RsDocument *document)
{
  const RsProfile *profile = rs_document_get_profile (document);
  RsScope scope = rs_document_get_scope (document);
  RsWaitRef wait = RS_NO_WAIT_REF;

  for (guint32 i = 0; i < scope.n_threads && wait.thread == RS_NONE; i++)
    wait = find_wait_before (profile, scope.threads[i], scope.range.end_ns);
  return wait;
}

gboolean
rs_document_step_to_waker (RsDocument *document)
{
  const RsProfile *profile = rs_document_get_profile (document);
  RsWaitRef wait = rs_document_get_wait (document), next;

  if (wait.thread != RS_NONE && rs_document_get_selection (document).kind != RS_SELECTION_WAKE)
    {
      if (has_waker (profile, wait))
        go_to (document, rs_document_select_wake, wait);
      return has_waker (profile, wait);
    }
  next = wait.thread != RS_NONE ? find_wakers_wait (profile, wait) : find_last_wait (document);
  if (next.thread == RS_NONE)
    return FALSE;
  if (wait.thread != RS_NONE)
    g_array_append_val (get_trail (document, wait), next);
  go_to (document, rs_document_select_wait, next);
  return TRUE;
}

gboolean
rs_document_step_to_waiter (RsDocument *document)
{
  RsWaitRef wait = rs_document_get_wait (document);
  GArray *trail = get_trail (document, wait);

  if (rs_document_get_selection (document).kind == RS_SELECTION_WAKE)
    {
      go_to (document, rs_document_select_wait, wait);
      return TRUE;
    }
  if (trail->len < 2)
    return FALSE;
  wait = g_array_index (trail, RsWaitRef, trail->len - 2);
  if (!has_waker (rs_document_get_profile (document), wait))
    return FALSE;
  g_array_set_size (trail, trail->len - 1);
  go_to (document, rs_document_select_wake, wait);
  return TRUE;
}
