#include "model/waits/rs-stalls.h"

#include "model/base/rs-sparse.h"
#include "model/profile/rs-runs.h"
#include "model/stacks/rs-call-paths.h"

#define MIN_STALL_NS (5 * RS_NS_PER_MS)
#define MAX_DEPTH 16

typedef struct Place Place;

struct Place
{
  RsStall stall;
  RsWaitTarget target;
  gint64 longest_ns;
  GArray *waits; /* RsWaitRef */
  Place *next;   /* With the same path. */
};

typedef struct
{
  const RsProfile *profile;
  guint8 *in_scope;
  GPtrArray *places;
  const RsPathIndex *stack_path; /* NULL until a wait needs it. */
  Place **by_path;               /* From 1; the first is for waits without a stack. */
} Finder;

static void
place_free (gpointer data)
{
  g_array_unref (((Place *) data)->waits);
  g_free (data);
}

/* Stacks are compared by their functions alone: a compiler may copy one call to several addresses. */
static Place *
ensure_place (Finder *self, RsStackIndex stack, RsWaitTarget target)
{
  Place **link;

  if (self->stack_path == NULL)
    self->stack_path = rs_profile_get_plain_paths (self->profile)->stack_path;
  link = &self->by_path[stack == RS_NONE ? 0 : (guint32) (self->stack_path[stack] + 1)];
  while (*link != NULL && (*link)->target != target)
    link = &(*link)->next;
  if (*link == NULL)
    {
      *link = g_new0 (Place, 1);
      (*link)->target = target;
      (*link)->waits = g_array_new (FALSE, FALSE, sizeof (RsWaitRef));
      g_ptr_array_add (self->places, *link);
    }
  return *link;
}

static void
add_wait (Place *place, RsWaitRef wait, gint64 length_ns)
{
  const RsWaitRef *last =
      place->waits->len > 0 ? &g_array_index (place->waits, RsWaitRef, place->waits->len - 1) : NULL;

  if (last == NULL || last->thread != wait.thread || last->row != wait.row)
    g_array_append_val (place->waits, wait);
  place->stall.total_ns += (double) length_ns;
  place->stall.cost_ns += (double) length_ns;
  if (length_ns >= place->longest_ns)
    {
      place->longest_ns = length_ns;
      place->stall.longest = wait;
    }
}

static gboolean
is_always_stall (RsWaitTarget target)
{
  return rs_wait_target_is_lock (target) || target == RS_WAIT_ON_DISK;
}

static void
add_sure_stalls (Finder *self, RsThreadIndex thread, RsRange range)
{
  const RsWaitTable *waits = &self->profile->threads[thread]->waits;
  guint32 end, first = rs_waits_find_range (waits, range, &end);
  const guint8 *targets = first < end ? rs_profile_get_wait_targets (self->profile, thread) : NULL;

  for (guint32 row = first; row < end; row++)
    if (is_always_stall (targets[row]))
      {
        RsRange part = rs_waits_cut (waits, row, range);

        add_wait (ensure_place (self, waits->stack[row], targets[row]), (RsWaitRef){ thread, row },
                  part.end_ns - part.start_ns);
      }
}

/* Whoever waits for an exit or a signal has handed the work over, and loses nothing by waiting. */
static gboolean
delegates (RsWaitTarget target)
{
  return rs_wait_target_is_exit (target) || target == RS_WAIT_ON_SIGNAL;
}

/* Goes through the waits of @thread in @range, during which @n_behind others waited for it. Returns how much
 * of that time is in stalls. */
static gint64
follow_waits (Finder *self, RsThreadIndex thread, RsRange range, guint n_behind,
              guint depth) // NOLINT(misc-no-recursion)
{
  const RsWaitTable *waits = &self->profile->threads[thread]->waits;
  guint32 end, first = rs_waits_find_range (waits, range, &end);
  const guint8 *targets = first < end ? rs_profile_get_wait_targets (self->profile, thread) : NULL;
  gint64 stalled_ns = 0;

  for (guint32 row = first; row < end; row++)
    {
      RsRange part = rs_waits_cut (waits, row, range);
      RsRange before_wake = { part.start_ns, MIN (part.end_ns, rs_waits_get_wake_time (waits, row)) };
      gboolean is_sure = is_always_stall (targets[row]), has_waker = waits->waker[row] != RS_NONE;
      gboolean may_idle = delegates (targets[row]) || waits->flags[row] & RS_WAIT_IN_POLL;
      gint64 further_ns = 0, own_ns;

      if (!is_sure && has_waker && depth < MAX_DEPTH && before_wake.start_ns < before_wake.end_ns)
        further_ns = follow_waits (self, waits->waker[row], before_wake, n_behind + !delegates (targets[row]),
                                   depth + 1);
      own_ns = part.end_ns - part.start_ns - further_ns;
      stalled_ns += further_ns;
      range.start_ns = part.end_ns;
      if (own_ns > 0
          && (is_sure
              || (has_waker && !rs_wait_target_is_exit (targets[row]) && (n_behind > 0 || !may_idle))))
        {
          stalled_ns += own_ns;
          if (self->in_scope[thread])
            {
              Place *place = ensure_place (self, waits->stack[row], targets[row]);

              place->stall.cost_ns += (double) own_ns * n_behind;
              if (!is_sure)
                add_wait (place, (RsWaitRef){ thread, row }, own_ns);
            }
        }
    }
  return stalled_ns;
}

static int
compare_places (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE ((*(Place *const *) b)->stall.cost_ns, (*(Place *const *) a)->stall.cost_ns);
}

static RsStall
explain (const RsProfile *profile, Place *place)
{
  g_autoptr (GHashTable) threads = g_hash_table_new (NULL, NULL);
  const RsWaitRef *waits = (const RsWaitRef *) place->waits->data;
  RsStall stall = place->stall;

  for (guint i = 0; i < place->waits->len; i++)
    if (i == 0 || waits[i].thread != waits[i - 1].thread)
      g_hash_table_add (threads, GUINT_TO_POINTER (waits[i].thread));
  stall.n_threads = g_hash_table_size (threads);
  stall.count = place->waits->len;
  stall.wait = rs_waits_explain (profile, waits, stall.count);
  return stall;
}

GArray *
rs_stalls_find (const RsProfile *profile, const RsScope *scope, guint max_stalls)
{
  const RsRuns *runs = rs_profile_get_runs (profile);
  g_autofree guint8 *in_scope = g_new0 (guint8, profile->n_threads);
  g_autofree guint8 *is_followed = g_new0 (guint8, runs->n_runs);
  g_autoptr (GPtrArray) places = g_ptr_array_new_with_free_func (place_free);
  Finder finder = { profile, in_scope, places,
                    .by_path = rs_sparse_new (Place *, profile->stacks.rows.length + 1) };
  GArray *stalls = g_array_new (FALSE, FALSE, sizeof (RsStall));

  for (guint32 i = 0; i < scope->n_threads; i++)
    in_scope[scope->threads[i]] = TRUE;
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    if (in_scope[thread])
      {
        add_sure_stalls (&finder, thread, scope->range);
        if (!is_followed[runs->thread_run[thread]])
          follow_waits (&finder, thread, scope->range, 0, 0);
        is_followed[runs->thread_run[thread]] = TRUE;
      }
  rs_sparse_free (finder.by_path);
  g_ptr_array_sort (places, compare_places);
  for (guint i = 0; i < places->len && stalls->len < max_stalls; i++)
    if (((Place *) places->pdata[i])->stall.total_ns >= MIN_STALL_NS)
      {
        RsStall stall = explain (profile, places->pdata[i]);

        g_array_append_val (stalls, stall);
      }
  return stalls;
}
