#include "model/markers/rs-waits.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#include "model/markers/rs-marker-text.h"

/* A long range is judged by this many samples, evenly spread in time. */
#define N_PROBES 64
/* The function that took a lock is often a caller or two above the one that was slow. */
#define HOLDER_FUNCS 3

/* A sample in the range, with its callers. */
typedef struct
{
  GArray *stacks; /* RsStackIndex, from the leaf to the root. */
  RsState state;
} Probe;

static void
clear_probe (gpointer data)
{
  g_array_unref (((Probe *) data)->stacks);
}

static GArray *
take_probes (const RsProfile *profile, const RsSampleTable *samples, RsRange range)
{
  GArray *probes = g_array_new (FALSE, FALSE, sizeof (Probe));

  g_array_set_clear_func (probes, clear_probe);
  for (guint i = 0; i < N_PROBES; i++)
    {
      gint64 time_ns =
          range.start_ns + (gint64) ((double) (range.end_ns - range.start_ns) * (i + 0.5) / N_PROBES);
      guint32 sample = rs_times_lower_bound (samples->time_ns, samples->rows.length, time_ns + 1) - 1;
      Probe probe;

      if (sample == RS_NONE || samples->stack[sample] == RS_NONE
          || samples->time_ns[sample] + samples->wall_ns[sample] < time_ns)
        continue;
      probe = (Probe){ g_array_new (FALSE, FALSE, sizeof (RsStackIndex)), samples->state[sample] };
      for (RsStackIndex stack = samples->stack[sample]; stack != RS_NONE;
           stack = profile->stacks.prefix[stack])
        g_array_append_val (probe.stacks, stack);
      g_array_append_val (probes, probe);
    }
  return probes;
}

/* RS_NONE below the leaf. */
static RsStackIndex
get_stack_at (const GArray *probes, guint probe, guint depth)
{
  const GArray *stacks = g_array_index (probes, Probe, probe).stacks;

  return depth < stacks->len ? g_array_index (stacks, RsStackIndex, stacks->len - 1 - depth) : RS_NONE;
}

static RsFuncIndex
get_func_at (const RsProfile *profile, const GArray *probes, guint probe, guint depth)
{
  RsStackIndex stack = get_stack_at (probes, probe, depth);

  return stack != RS_NONE ? rs_profile_get_stack_func (profile, stack) : RS_NONE;
}

/* Keeps the probes with the commonest function at @depth, if at least @quorum have one. */
static gboolean
follow_majority (const RsProfile *profile, GArray *probes, guint depth, guint quorum)
{
  RsFuncIndex best = RS_NONE;
  guint best_votes = 0;

  for (guint i = 0; i + best_votes < probes->len; i++)
    {
      RsFuncIndex func = get_func_at (profile, probes, i, depth);
      guint votes = 0;

      for (guint j = i; func != RS_NONE && func != best && j < probes->len; j++)
        votes += get_func_at (profile, probes, j, depth) == func;
      if (votes > best_votes)
        {
          best = func;
          best_votes = votes;
        }
    }
  if (best_votes < quorum)
    return FALSE;
  for (guint i = probes->len; i-- > 0;)
    if (get_func_at (profile, probes, i, depth) != best)
      g_array_remove_index_fast (probes, i);
  return TRUE;
}

static RsActivity
find_activity (const RsProfile *profile, RsThreadIndex thread, RsRange range)
{
  g_autoptr (GArray) probes = take_probes (profile, &profile->threads[thread]->samples, range);
  RsActivity activity = { RS_NONE, RS_STATE_BLOCKED };
  guint quorum = probes->len / 2 + 1, votes[RS_N_STATES] = { 0 };

  for (guint depth = 0; follow_majority (profile, probes, depth, depth == 0 ? 1 : quorum); depth++)
    activity.stack = get_stack_at (probes, 0, depth);
  for (guint i = 0; i < probes->len; i++)
    if (++votes[g_array_index (probes, Probe, i).state] > votes[activity.state])
      activity.state = g_array_index (probes, Probe, i).state;
  return activity;
}

char *
rs_profile_dup_place (const RsProfile *profile, RsStackIndex stack, guint n_funcs)
{
  g_autoptr (GString) place = g_string_new (NULL);

  if (stack == RS_NONE)
    return g_strdup (_ ("an unknown function"));
  for (RsStackIndex at = stack; at != RS_NONE && n_funcs > 0; at = profile->stacks.prefix[at])
    if (!rs_profile_is_runtime_func (profile, rs_profile_get_stack_func (profile, at)))
      {
        g_autofree char *name = rs_profile_dup_func_title (profile, rs_profile_get_stack_func (profile, at));

        g_string_prepend (g_string_prepend (place, place->len > 0 ? " › " : ""), name);
        n_funcs--;
      }
  return place->len > 0 ? g_strdup (place->str)
                        : rs_profile_dup_func_title (profile, rs_profile_get_stack_func (profile, stack));
}

gboolean
rs_stack_awaits_gil (const RsProfile *profile, RsStackIndex stack)
{
  return stack != RS_NONE
         && g_str_equal (rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack)),
                         RS_GIL_LABEL);
}

/* Locks, joins and condition variables are all one system call, so only the runtime's frames tell them apart.
 * The outermost decides, since one is often built from another. */
static RsWaitKind
classify_futex (const RsProfile *profile, RsStackIndex stack)
{
  static const struct
  {
    const char *word;
    RsWaitKind kind;
  } words[] = { { "cond", RS_WAIT_IDLE },   { "sem_", RS_WAIT_IDLE },    { "queue", RS_WAIT_IDLE },
                { "recv", RS_WAIT_IDLE },   { "join", RS_WAIT_JOIN },    { "mutex", RS_WAIT_LOCK },
                { "rwlock", RS_WAIT_LOCK }, { "rw_lock", RS_WAIT_LOCK }, { "lll_lock", RS_WAIT_LOCK } };
  RsWaitKind kind = RS_WAIT_IDLE;

  if (rs_stack_awaits_gil (profile, stack))
    return RS_WAIT_LOCK;
  for (; stack != RS_NONE && rs_profile_is_runtime_func (profile, rs_profile_get_stack_func (profile, stack));
       stack = profile->stacks.prefix[stack])
    for (guint i = 0; i < G_N_ELEMENTS (words); i++)
      if (!(profile->funcs.flags[rs_profile_get_stack_func (profile, stack)] & RS_FUNC_INTERPRETER)
          && strcasestr (rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack)),
                         words[i].word))
        {
          kind = words[i].kind;
          break;
        }
  return kind;
}

RsWaitKind
rs_activity_get_wait_kind (const RsProfile *profile, RsActivity activity)
{
  switch (activity.state)
    {
    case RS_STATE_LOCK:
      return classify_futex (profile, activity.stack);
    case RS_STATE_SLEEP:
      return RS_WAIT_SLEEP;
    case RS_STATE_IO:
      return RS_WAIT_IO;
    case RS_STATE_POLL:
      return RS_WAIT_IDLE;
    case RS_STATE_CHILD:
      return RS_WAIT_CHILD;
    case RS_STATE_STOPPED:
      return RS_WAIT_STOPPED;
    default:
      return RS_WAIT_OTHER;
    }
}

static gint64
get_id (const RsProfile *profile, RsMarkerRef marker, const char *key)
{
  double id = rs_marker_get_number (profile, marker, key);

  return id > 0 && id <= G_MAXINT32 ? (gint64) id : 0;
}

/* A process that calls exec keeps its ids, and ids are used again: take the thread that lived longest in
 * @range. */
static RsThreadIndex
find_thread (const RsProfile *profile, gint64 tid, RsRange range)
{
  RsThreadIndex best = RS_NONE;
  gint64 best_ns = -1;

  for (RsThreadIndex i = 0; tid != 0 && i < profile->n_threads; i++)
    {
      const RsThread *thread = profile->threads[i];
      gint64 end_ns = thread->end_ns != RS_NO_TIME ? MIN (thread->end_ns, range.end_ns) : range.end_ns;
      gint64 shared_ns = end_ns - MAX (thread->start_ns, range.start_ns);

      if (shared_ns > best_ns
          && g_ascii_strtoll (rs_profile_get_string (profile, thread->tid), NULL, 10) == tid)
        {
          best = i;
          best_ns = shared_ns;
        }
    }
  return best;
}

gboolean
rs_marker_get_wait (const RsProfile *profile, RsMarkerRef marker, RsWait *out_wait)
{
  const RsThread *thread = profile->threads[marker.thread];
  RsRange range = rs_marker_get_range (profile, marker);
  RsWait wait = { .holding = { RS_NONE } };
  const char *reason;

  if (!g_str_equal (rs_marker_get_type_name (profile, marker), RS_WAIT_TYPE))
    return FALSE;
  wait.waiter = (RsActivity){ thread->markers.stack[marker.row], RS_STATE_LOCK };
  wait.holder_id = get_id (profile, marker, "holderTid");
  if (wait.holder_id == 0) /* A process's main thread has its id. */
    wait.holder_id = get_id (profile, marker, "holderPid");
  reason = rs_marker_get_string (profile, marker, "reason");
  wait.kind = g_strcmp0 (reason, "join") == 0    ? RS_WAIT_JOIN
              : g_strcmp0 (reason, "child") == 0 ? RS_WAIT_CHILD
                                                 : RS_WAIT_LOCK;
  wait.holder = find_thread (profile, wait.holder_id, range);
  if (wait.holder != RS_NONE)
    wait.holding = find_activity (profile, wait.holder, range);
  *out_wait = wait;
  return TRUE;
}

static char *
dup_holder_name (const RsProfile *profile, const RsWait *wait)
{
  g_autofree char *id = g_strdup_printf ("%" G_GINT64_FORMAT, wait->holder_id);
  g_autofree char *name =
      wait->holder == RS_NONE
          ? g_strdup (id)
          : g_strdup_printf ("%s (%s)", rs_profile_get_thread_name (profile, wait->holder), id);

  if (wait->kind == RS_WAIT_LOCK)
    return g_strdup_printf (_ ("Held by thread %s"), name);
  return g_strdup_printf (
      wait->kind == RS_WAIT_JOIN ? _ ("Waited for thread %s") : _ ("Waited for process %s"), name);
}

char *
rs_wait_dup_holder_text (const RsProfile *profile, const RsWait *wait)
{
  g_autofree char *name = NULL;
  g_autofree char *func = NULL;

  if (wait->kind < RS_WAIT_LOCK)
    return NULL;
  if (wait->holder_id == 0 && rs_stack_awaits_gil (profile, wait->waiter.stack))
    return g_strdup (_ ("It was passing from thread to thread"));
  if (wait->holder_id == 0)
    return g_strdup (wait->kind == RS_WAIT_LOCK
                         ? _ ("The holder is not known: this lock does not say who has it")
                         : _ ("Which one it waited for is not known"));
  name = dup_holder_name (profile, wait);
  if (wait->holding.stack == RS_NONE)
    /* Translators: follows "Held by thread worker (12)". */
    return g_strdup_printf (_ ("%s, which has no samples then"), name);
  func = rs_profile_dup_place (profile, wait->holding.stack, HOLDER_FUNCS);
  if (wait->holding.state == RS_STATE_RUNNING || wait->holding.state == RS_STATE_RUNNABLE)
    return g_strdup_printf (_ ("%s, running in %s"), name, func);
  if (wait->holding.state == RS_STATE_STOPPED)
    return g_strdup_printf (_ ("%s, stopped in %s"), name, func);
  return g_strdup_printf (wait->holding.state == RS_STATE_SLEEP ? _ ("%s, asleep in %s")
                                                                : _ ("%s, itself waiting in %s"),
                          name, func);
}
