#include "model/markers/rs-activity.h"

#include <glib/gi18n.h>

#include "model/markers/rs-marker-text.h"
#include "model/profile/rs-func-origin.h"

/* What matters, such as the function that took a lock, is often a caller or two above the one that was slow.
 */
#define ACTIVITY_FUNCS 3

RsDoing
rs_state_get_doing (RsState state)
{
  static const RsDoing doings[RS_N_STATES] = {
    [RS_STATE_RUNNING] = RS_DOING_WORK,       [RS_STATE_RUNNABLE] = RS_DOING_WORK,
    [RS_STATE_BLOCKED] = RS_WAIT_ON_OTHER,    [RS_STATE_LOCK] = RS_WAIT_ON_FUTEX,
    [RS_STATE_SLEEP] = RS_WAIT_ON_TIMER,      [RS_STATE_IO] = RS_DOING_IO,
    [RS_STATE_POLL] = RS_WAIT_ON_DESCRIPTORS, [RS_STATE_CHILD] = RS_WAIT_ON_CHILD,
    [RS_STATE_STOPPED] = RS_DOING_STOPPED,
  };

  return doings[state];
}

RsDoing
rs_wait_get_doing (RsWaitTarget target, RsWake wake)
{
  if (wake == RS_WAKE_TIMEOUT
      && (target == RS_WAIT_ON_DESCRIPTORS || target == RS_WAIT_ON_CONDITION || target == RS_WAIT_ON_FUTEX))
    return RS_DOING_TIMEOUT;
  return target;
}

char *
rs_doing_dup_text (const RsProfile *profile, RsDoing doing, RsStackIndex stack)
{
  switch (doing)
    {
    case RS_DOING_WORK:
      /* Translators: these say what a thread did, as in "2 s computing in main". */
      return g_strdup (_ ("computing"));
    case RS_DOING_RUNNABLE:
      return g_strdup (_ ("waiting for a CPU"));
    case RS_DOING_STOPPED:
      return g_strdup (_ ("stopped"));
    case RS_DOING_TIMEOUT:
      return g_strdup (_ ("waiting for a timeout"));
    case RS_DOING_IO:
      return g_strdup (_ ("waiting for I/O"));
    case RS_WAIT_ON_TIMER:
      return g_strdup (_ ("asleep"));
    default:
      return g_strdup_printf (_ ("waiting for %s"), rs_wait_target_get_noun (profile, doing, stack));
    }
}

typedef struct
{
  GArray *stacks; /* RsStackIndex, from the leaf to the root. */
  RsDoing doing;
} Finding;

static void
clear_finding (gpointer data)
{
  g_array_unref (((Finding *) data)->stacks);
}

static RsActivity
take_probe (const RsProfile *profile, RsProbe probe)
{
  const RsThread *thread = profile->threads[probe.thread];
  const RsSampleTable *samples = &thread->samples;
  guint32 wait = rs_waits_find (&thread->waits, probe.time_ns);
  guint32 sample = rs_times_lower_bound (samples->time_ns, samples->rows.length, probe.time_ns + 1) - 1;

  if (wait != RS_NONE && thread->waits.stack[wait] != RS_NONE)
    return (RsActivity){ thread->waits.stack[wait],
                         rs_wait_get_doing (rs_wait_get_target (profile, (RsWaitRef){ probe.thread, wait }),
                                            thread->waits.wake[wait]) };
  if (sample == RS_NONE || samples->time_ns[sample] + samples->wall_ns[sample] < probe.time_ns)
    return (RsActivity){ RS_NONE };
  return (RsActivity){ samples->stack[sample], rs_state_get_doing (samples->state[sample]) };
}

static GArray *
take_probes (const RsProfile *profile, const RsProbe *probes, guint n_probes)
{
  GArray *findings = g_array_new (FALSE, FALSE, sizeof (Finding));

  g_array_set_clear_func (findings, clear_finding);
  for (guint i = 0; i < n_probes; i++)
    {
      RsActivity found = take_probe (profile, probes[i]);
      Finding finding;

      if (found.stack == RS_NONE)
        continue;
      finding = (Finding){ g_array_new (FALSE, FALSE, sizeof (RsStackIndex)), found.doing };
      for (RsStackIndex stack = found.stack; stack != RS_NONE; stack = profile->stacks.prefix[stack])
        g_array_append_val (finding.stacks, stack);
      g_array_append_val (findings, finding);
    }
  return findings;
}

/* RS_NONE below the leaf. */
static RsStackIndex
get_stack_at (const GArray *findings, guint index, guint depth)
{
  const GArray *stacks = g_array_index (findings, Finding, index).stacks;

  return depth < stacks->len ? g_array_index (stacks, RsStackIndex, stacks->len - 1 - depth) : RS_NONE;
}

static RsFuncIndex
get_func_at (const RsProfile *profile, const GArray *findings, guint index, guint depth)
{
  RsStackIndex stack = get_stack_at (findings, index, depth);

  return stack != RS_NONE ? rs_profile_get_stack_func (profile, stack) : RS_NONE;
}

/* Keeps the findings with the commonest function at @depth, if at least @quorum have one. */
static gboolean
follow_majority (const RsProfile *profile, GArray *findings, guint depth, guint quorum)
{
  RsFuncIndex best = RS_NONE;
  guint best_votes = 0;

  for (guint i = 0; i + best_votes < findings->len; i++)
    {
      RsFuncIndex func = get_func_at (profile, findings, i, depth);
      guint votes = 0;

      for (guint j = i; func != RS_NONE && func != best && j < findings->len; j++)
        votes += get_func_at (profile, findings, j, depth) == func;
      if (votes > best_votes)
        {
          best = func;
          best_votes = votes;
        }
    }
  if (best_votes < quorum)
    return FALSE;
  for (guint i = findings->len; i-- > 0;)
    if (get_func_at (profile, findings, i, depth) != best)
      g_array_remove_index_fast (findings, i);
  return TRUE;
}

RsActivity
rs_activity_find (const RsProfile *profile, const RsProbe *probes, guint n_probes)
{
  g_autoptr (GArray) findings = take_probes (profile, probes, n_probes);
  RsActivity activity = { RS_NONE, RS_WAIT_ON_OTHER };
  guint quorum = findings->len / 2 + 1, votes[RS_N_DOINGS] = { 0 };

  for (guint depth = 0; follow_majority (profile, findings, depth, depth == 0 ? 1 : quorum); depth++)
    {
      activity.stack = get_stack_at (findings, 0, depth);
      quorum = MIN (quorum, findings->len);
    }
  for (guint i = 0; i < findings->len; i++)
    if (++votes[g_array_index (findings, Finding, i).doing] > votes[activity.doing])
      activity.doing = g_array_index (findings, Finding, i).doing;
  return activity;
}

RsActivity
rs_activity_find_in_range (const RsProfile *profile, RsThreadIndex thread, RsRange range)
{
  RsProbe probes[RS_N_PROBES];

  for (guint i = 0; i < RS_N_PROBES; i++)
    probes[i] = (RsProbe){
      thread, range.start_ns + (gint64) ((double) (range.end_ns - range.start_ns) * (i + 0.5) / RS_N_PROBES)
    };
  return rs_activity_find (profile, probes, RS_N_PROBES);
}

char *
rs_activity_dup_text (const RsProfile *profile, RsActivity activity)
{
  g_autofree char *doing = rs_doing_dup_text (profile, activity.doing, activity.stack);
  g_autofree char *place = rs_profile_dup_callers (profile, activity.stack, ACTIVITY_FUNCS);

  return place != NULL ? g_strdup_printf (_ ("%s in %s"), doing, place) : g_steal_pointer (&doing);
}

gboolean
rs_profile_is_telling_func (const RsProfile *profile, RsFuncIndex func)
{
  return !(profile->funcs.flags[func] & RS_FUNC_UNNAMED) && !rs_profile_is_runtime_func (profile, func);
}

char *
rs_profile_dup_callers (const RsProfile *profile, RsStackIndex stack, guint n_funcs)
{
  g_autoptr (GString) place = g_string_new (NULL);
  RsStringIndex inner_name = RS_NONE;
  gboolean has_own = FALSE;

  for (guint n_found = 0; stack != RS_NONE && (n_found < n_funcs || !has_own);
       stack = profile->stacks.prefix[stack])
    {
      RsFuncIndex func = rs_profile_get_stack_func (profile, stack);
      gboolean is_own;

      if (!rs_profile_is_telling_func (profile, func) || profile->funcs.name[func] == inner_name)
        continue;
      inner_name = profile->funcs.name[func];
      is_own = rs_profile_is_own_func (profile, func);
      if (n_found < n_funcs || is_own)
        {
          g_autofree char *name = rs_profile_dup_func_title (profile, func);

          g_string_prepend (g_string_prepend (place, n_found > n_funcs ? " › … › "
                                                     : n_found > 0     ? " › "
                                                                       : ""),
                            name);
        }
      has_own |= is_own;
      n_found++;
    }
  return place->len > 0 ? g_strdup (place->str) : NULL;
}

char *
rs_profile_dup_place (const RsProfile *profile, RsStackIndex stack, guint n_funcs)
{
  if (stack == RS_NONE)
    return g_strdup (_ ("an unknown function"));
  return rs_profile_dup_callers (profile, stack, n_funcs)
             ?: rs_profile_dup_func_title (profile, rs_profile_get_stack_func (profile, stack));
}
