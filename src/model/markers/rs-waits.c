#include "model/markers/rs-waits.h"

#include <glib/gi18n.h>

#include "model/markers/rs-marker-text.h"

/* Bad data may have waiters that hold each other's locks. */
#define MAX_QUEUE 256

RsThreadIndex
rs_wait_find_holder (const RsProfile *profile, RsWaitRef wait, gint64 time_ns)
{
  RsThreadIndex holder = rs_wait_get_table (profile, wait)->waker[wait.row];
  RsWaitTarget target = rs_wait_get_target (profile, wait);

  for (guint i = 0; holder != RS_NONE && rs_wait_target_is_lock (target) && i < MAX_QUEUE; i++)
    {
      const RsWaitTable *waits = &profile->threads[holder]->waits;
      guint32 row = rs_waits_find (waits, time_ns);

      /* While the GIL changes hands, each of two threads may wait for the other. */
      if (row == RS_NONE || waits->waker[row] == RS_NONE || waits->waker[row] == wait.thread
          || time_ns >= rs_waits_get_wake_time (waits, row)
          || rs_wait_get_target (profile, (RsWaitRef){ holder, row }) != target
          || rs_wait_get_lock (profile, (RsWaitRef){ holder, row }, target)
                 != rs_wait_get_lock (profile, wait, target))
        break;
      holder = waits->waker[row];
    }
  return holder;
}

static double
get_length (const RsProfile *profile, RsWaitRef wait)
{
  RsRange range = rs_wait_get_range (profile, wait);

  return (double) (range.end_ns - range.start_ns);
}

/* Returns how many of the probes, spread over the waits' time, have a holder. */
static guint
place_probes (const RsProfile *profile, const RsWaitRef *waits, guint n_waits, RsProbe *probes)
{
  double total_ns = 0, before_ns = 0;
  guint n_probes = 0;

  for (guint i = 0; i < n_waits; i++)
    total_ns += get_length (profile, waits[i]);
  for (guint probe = 0, i = 0; probe < RS_N_PROBES; probe++)
    {
      double offset_ns = total_ns * (probe + 0.5) / RS_N_PROBES;
      gint64 time_ns;

      while (i + 1 < n_waits && before_ns + get_length (profile, waits[i]) <= offset_ns)
        before_ns += get_length (profile, waits[i++]);
      time_ns = rs_wait_get_range (profile, waits[i]).start_ns + (gint64) (offset_ns - before_ns);
      probes[n_probes] = (RsProbe){ rs_wait_find_holder (profile, waits[i], time_ns), time_ns };
      n_probes += probes[n_probes].thread != RS_NONE;
    }
  return n_probes;
}

static RsThreadIndex
find_commonest_thread (const RsProbe *probes, guint n_probes)
{
  RsThreadIndex best = RS_NONE;
  guint best_votes = 0;

  for (guint i = 0; i < n_probes; i++)
    {
      guint votes = 0;

      for (guint j = i; j < n_probes; j++)
        votes += probes[j].thread == probes[i].thread;
      if (votes > best_votes)
        {
          best = probes[i].thread;
          best_votes = votes;
        }
    }
  return best;
}

RsWait
rs_waits_explain (const RsProfile *profile, const RsWaitRef *waits, guint n_waits)
{
  const RsWaitTable *table = rs_wait_get_table (profile, waits[0]);
  RsProbe probes[RS_N_PROBES];
  guint n_probes = place_probes (profile, waits, n_waits, probes), n_kept = 0;
  RsWait wait = { { table->stack[waits[0].row], rs_wait_get_target (profile, waits[0]) },
                  n_probes > 0 ? RS_WAKE_THREAD : table->wake[waits[0].row],
                  find_commonest_thread (probes, n_probes) };

  for (guint i = 0; i < n_probes; i++)
    if (probes[i].thread == wait.holder)
      probes[n_kept++] = probes[i];
  wait.holding = rs_activity_find (profile, probes, n_kept);
  return wait;
}

guint32
rs_wait_find_marker (const RsProfile *profile, RsWaitRef wait)
{
  const RsMarkerTable *markers = &profile->threads[wait.thread]->markers;
  RsSchemaIndex schema = rs_profile_find_schema (profile, RS_WAIT_TYPE);
  RsRange range = rs_wait_get_range (profile, wait);
  gint64 middle_ns = range.start_ns + rs_range_get_length (range) / 2;

  for (guint32 row = 0; schema != RS_NONE && row < markers->rows.length; row++)
    if (markers->schema[row] == schema && markers->start_ns[row] <= middle_ns
        && middle_ns < markers->end_ns[row])
      return row;
  return RS_NONE;
}

static char *
dup_holder_name (const RsProfile *profile, const RsWait *wait)
{
  g_autofree char *name = rs_profile_dup_thread_with_id (profile, wait->holder);

  if (rs_wait_target_is_lock (wait->waiter.doing))
    return g_strdup_printf (_ ("Held by thread %s"), name);
  if (wait->waiter.doing == RS_WAIT_ON_CHILD)
    return g_strdup_printf (_ ("Waited for process %s"), name);
  return g_strdup_printf (
      wait->waiter.doing == RS_WAIT_ON_JOIN ? _ ("Waited for thread %s") : _ ("Woken by thread %s"), name);
}

static const char *
describe_absent_holder (const RsWait *wait)
{
  gboolean is_lock = rs_wait_target_is_lock (wait->waiter.doing);

  if (wait->waiter.doing == RS_WAIT_ON_TIMER || wait->waiter.doing == RS_WAIT_ON_DISK)
    return NULL;
  if (wait->wake == RS_WAKE_TIMEOUT)
    return _ ("It timed out");
  if (wait->wake == RS_WAKE_OUTSIDE)
    return is_lock ? _ ("The holder is outside the recording")
                   : _ ("It was ended from outside the recording");
  return is_lock ? _ ("The holder is not known") : _ ("Who ended it is not known");
}

char *
rs_wait_dup_holder_text (const RsProfile *profile, const RsWait *wait)
{
  g_autofree char *name = NULL;
  g_autofree char *activity = NULL;

  if (wait->holder == RS_NONE)
    return g_strdup (describe_absent_holder (wait));
  name = dup_holder_name (profile, wait);
  if (wait->holding.stack == RS_NONE)
    /* Translators: follows "Held by thread worker (12)". */
    return g_strdup_printf (_ ("%s, which has no samples then"), name);
  activity = rs_activity_dup_text (profile, wait->holding);
  return g_strconcat (name, ", ", activity, NULL);
}
