#include "model/rs-waits.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#include "model/rs-marker-text.h"

/* A long range is judged by this many samples, evenly spread in time. */
#define N_PROBES 256

RsActivity
rs_thread_find_activity (const RsThread *thread, RsRange range)
{
  const RsSampleTable *samples = &thread->samples;
  RsActivity found[N_PROBES], best = { RS_NONE, RS_STATE_BLOCKED };
  guint votes[N_PROBES] = { 0 }, n_found = 0, best_votes = 0;

  for (guint probe = 0; probe < N_PROBES; probe++)
    {
      gint64 time_ns =
          range.start_ns + (gint64) ((double) (range.end_ns - range.start_ns) * (probe + 0.5) / N_PROBES);
      guint32 sample = rs_times_lower_bound (samples->time_ns, samples->rows.length, time_ns + 1) - 1;
      guint i = 0;

      if (sample == RS_NONE || samples->stack[sample] == RS_NONE
          || samples->time_ns[sample] + samples->wall_ns[sample] < time_ns)
        continue;
      while (i < n_found && found[i].stack != samples->stack[sample])
        i++;
      if (i == n_found)
        found[n_found++] = (RsActivity){ samples->stack[sample], samples->state[sample] };
      if (++votes[i] > best_votes)
        {
          best_votes = votes[i];
          best = found[i];
        }
    }
  return best;
}

static gboolean
has_any_prefix (const char *text, const char *const *prefixes)
{
  for (; *prefixes != NULL; prefixes++)
    if (g_str_has_prefix (text, *prefixes))
      return TRUE;
  return FALSE;
}

static gboolean
is_runtime (const RsProfile *profile, RsFuncIndex func)
{
  static const char *const libs[] = { "libc.so",    "libc-",  "libpthread", "ld-",
                                      "libstdc++",  "libc++", "libglib-",   "libringside",
                                      "linux-vdso", "[vdso]", NULL };
  /* These are inlined or linked into the program. */
  static const char *const names[] = { "std::",    "<std::", "core::",      "__", "pthread_", "void std::",
                                       "runtime.", "sync.",  "parking_lot", "[",  NULL };
  RsLibIndex lib = profile->funcs.lib[func];

  return has_any_prefix (rs_profile_get_func_name (profile, func), names)
         || (lib != RS_NONE
             && has_any_prefix (rs_profile_get_string (profile, profile->libs.name[lib]), libs));
}

RsFuncIndex
rs_profile_find_own_func (const RsProfile *profile, RsStackIndex stack)
{
  for (RsStackIndex at = stack; at != RS_NONE; at = profile->stacks.prefix[at])
    if (!is_runtime (profile, rs_profile_get_stack_func (profile, at)))
      return rs_profile_get_stack_func (profile, at);
  return stack != RS_NONE ? rs_profile_get_stack_func (profile, stack) : RS_NONE;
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

  for (; stack != RS_NONE && is_runtime (profile, rs_profile_get_stack_func (profile, stack));
       stack = profile->stacks.prefix[stack])
    for (guint i = 0; i < G_N_ELEMENTS (words); i++)
      if (strcasestr (rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack)),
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
  wait.waiter = rs_thread_find_activity (thread, range);
  if (thread->markers.stack[marker.row] != RS_NONE)
    wait.waiter.stack = thread->markers.stack[marker.row];
  wait.holder_id = get_id (profile, marker, "holderTid");
  if (wait.holder_id == 0) /* A process's main thread has its id. */
    wait.holder_id = get_id (profile, marker, "holderPid");
  reason = rs_marker_get_string (profile, marker, "reason");
  wait.kind = g_strcmp0 (reason, "join") == 0    ? RS_WAIT_JOIN
              : g_strcmp0 (reason, "child") == 0 ? RS_WAIT_CHILD
                                                 : RS_WAIT_LOCK;
  wait.holder = find_thread (profile, wait.holder_id, range);
  if (wait.holder != RS_NONE)
    wait.holding = rs_thread_find_activity (profile->threads[wait.holder], range);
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
    return g_strdup_printf (_("Held by thread %s"), name);
  return g_strdup_printf (wait->kind == RS_WAIT_JOIN ? _("Waited for thread %s")
                                                     : _("Waited for process %s"), name);
}

char *
rs_wait_dup_holder_text (const RsProfile *profile, const RsWait *wait)
{
  g_autofree char *name = NULL;
  const char *func;

  if (wait->kind < RS_WAIT_LOCK)
    return NULL;
  if (wait->holder_id == 0)
    return g_strdup (wait->kind == RS_WAIT_LOCK
                     ? _("The holder is not known: this lock does not say who has it")
                     : _("Which one it waited for is not known"));
  name = dup_holder_name (profile, wait);
  if (wait->holding.stack == RS_NONE)
    /* Translators: follows "Held by thread worker (12)". */
    return g_strdup_printf (_("%s, which has no samples then"), name);
  func = rs_profile_get_func_name (profile, rs_profile_find_own_func (profile, wait->holding.stack));
  if (wait->holding.state == RS_STATE_RUNNING || wait->holding.state == RS_STATE_RUNNABLE)
    return g_strdup_printf (_("%s, running in %s"), name, func);
  return g_strdup_printf (wait->holding.state == RS_STATE_SLEEP ? _("%s, asleep in %s")
                                                                : _("%s, itself waiting in %s"), name, func);
}
