#include "app/markers/rs-wait-look.h"

#include <glib/gi18n.h>

#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-waits.h"

RsShownState
rs_wait_get_state (const RsProfile *profile, RsWaitRef wait)
{
  const RsSampleTable *samples = &profile->threads[wait.thread]->samples;
  const RsWaitTable *waits = rs_wait_get_table (profile, wait);
  gint64 start_ns = waits->start_ns[wait.row];
  gint64 middle_ns = start_ns + (rs_waits_get_wake_time (waits, wait.row) - start_ns) / 2;
  guint32 next = rs_times_lower_bound (samples->time_ns, samples->rows.length, middle_ns + 1);
  RsState state = next > 0 && samples->state[next - 1] > RS_STATE_RUNNABLE
                      ? samples->state[next - 1]
                      : rs_wait_target_get_state (rs_wait_get_target (profile, wait));

  return rs_profile_get_shown_state (profile, wait.thread, state, middle_ns);
}

static char *
dup_title (const RsProfile *profile, RsWaitRef wait)
{
  const RsWaitTable *waits = rs_wait_get_table (profile, wait);

  /* Translators: %s is "a lock", "a channel" or the like. */
  return g_strdup_printf (
      _ ("Waiting for %s"),
      rs_wait_target_get_noun (profile, rs_wait_get_target (profile, wait), waits->stack[wait.row]));
}

char *
rs_wait_selection_dup_title (const RsProfile *profile, const RsSelection *selection)
{
  if (selection->kind == RS_SELECTION_WAIT)
    return dup_title (profile, selection->wait);
  /* Translators: two threads. */
  return g_strdup_printf (_ ("%s until it woke %s"), rs_profile_get_thread_name (profile, selection->thread),
                          rs_profile_get_thread_name (profile, selection->wait.thread));
}

void
rs_wait_list_causes (const RsProfile *profile, RsWaitRef wait, RsFactFunc add, gpointer target)
{
  const RsWaitTable *waits = rs_wait_get_table (profile, wait);
  RsThreadIndex waker = waits->waker[wait.row];
  RsWait explained = rs_waits_explain (profile, &wait, 1);
  g_autofree char *cause = rs_wait_dup_holder_text (profile, &explained);

  add (target, _ ("Kind"), rs_wait_target_get_name (rs_wait_get_target (profile, wait)));
  if (waits->object[wait.row] != RS_EMPTY_STRING)
    add (target, _ ("Object"), rs_profile_get_string (profile, waits->object[wait.row]));
  if (cause != NULL)
    add (target, _ ("Cause"), cause);
  if (waker != RS_NONE)
    {
      g_autofree char *title = rs_profile_dup_thread_title (profile, waker);
      g_autofree char *name =
          g_strdup_printf ("%s (%s)", title, rs_profile_get_string (profile, profile->threads[waker]->tid));

      add (target, _ ("Waker"), name);
    }
  if (waits->delay_ns[wait.row] > 0)
    add (target, _ ("Wake-up delay"), rs_format_duration ((double) waits->delay_ns[wait.row]).text);
}

void
rs_wait_list_facts (const RsProfile *profile, RsWaitRef wait, RsFactFunc add, gpointer target)
{
  RsRange range = rs_wait_get_range (profile, wait);
  RsWaitFlags flags = rs_wait_get_table (profile, wait)->flags[wait.row];
  const char *bound = flags & RS_WAIT_UNENDED ? "≥ " : flags & RS_WAIT_ROUGH ? "≈ " : "";
  g_autofree char *duration =
      g_strconcat (bound, rs_format_duration ((double) rs_range_get_length (range)).text, NULL);

  add (target, _ ("Duration"), duration);
  add (target, _ ("Start"), rs_format_moment (profile, range.start_ns).text);
  add (target, _ ("Thread"), rs_profile_get_thread_name (profile, wait.thread));
  rs_wait_list_causes (profile, wait, add, target);
}

void
rs_wait_fill_tip (const RsProfile *profile, RsWaitRef wait, RsTip *tip)
{
  const RsWaitTable *waits = rs_wait_get_table (profile, wait);
  g_autofree char *title = dup_title (profile, wait);

  rs_tip_set_title (tip, title, &rs_palette_get ()->state[rs_wait_get_state (profile, wait)]);
  rs_wait_list_facts (profile, wait, (RsFactFunc) rs_tip_add_row, tip);
  rs_tip_add_stack (tip, profile, waits->stack[wait.row]);
  rs_tip_add_titled_stack (tip, _ ("Waker’s stack"), profile, waits->waker_stack[wait.row]);
}
