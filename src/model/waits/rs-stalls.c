#include "model/waits/rs-stalls.h"

#include "model/base/rs-sparse.h"
#include "model/profile/rs-runs.h"

#define MIN_STALL_NS (5 * RS_NS_PER_MS)
#define MAX_DEPTH 16

typedef struct Place Place;

struct Place
{
  RsStall stall;
  RsWaitTarget target;
  gint64 longest_ns;
  GArray *waits; /* RsWaitRef */
  Place *next;   /* With the same key. */
};

typedef struct
{
  const RsProfile *profile;
  guint8 *in_scope;
  GPtrArray *places;
  guint32 *stack_keys; /* Per stack, once it is asked for: 1 + the function that waited. */
  Place **by_key;      /* The first is for waits without a stack. */
} Finder;

static void
place_free (gpointer data)
{
  g_array_unref (((Place *) data)->waits);
  g_free (data);
}

/* Waits are one stall if the same function made them, whoever called it. */
static guint32
make_key (const RsProfile *profile, RsStackIndex stack)
{
  for (RsStackIndex at = rs_stack_skip_waiting (profile, stack); at != RS_NONE;
       at = profile->stacks.prefix[at])
    if (rs_profile_is_telling_func (profile, rs_profile_get_stack_func (profile, at)))
      return rs_profile_get_stack_func (profile, at) + 1;
  return rs_profile_get_stack_func (profile, stack) + 1;
}

static Place *
ensure_place (Finder *self, RsStackIndex stack, RsWaitTarget target)
{
  Place **link;

  if (stack != RS_NONE && self->stack_keys[stack] == 0)
    self->stack_keys[stack] = make_key (self->profile, stack);
  link = &self->by_key[stack != RS_NONE ? self->stack_keys[stack] : 0];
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

/* A thread, and those that wait for it. */
typedef struct Link
{
  RsThreadIndex thread;
  const struct Link *waiter; /* Or NULL. */
  guint depth;
  guint n_behind; /* Those of them that have not delegated. */
} Link;

/* A server and a client with several requests under way each seem to wait for the other. */
static gboolean
can_follow (const Link *link, RsThreadIndex waker)
{
  if (waker == RS_NONE || link->depth == MAX_DEPTH)
    return FALSE;
  while (link != NULL && link->thread != waker)
    link = link->waiter;
  return link == NULL;
}

static gboolean
is_stall_with_waker (const Link *link, RsWaitTarget target, RsWaitFlags flags)
{
  return !rs_wait_target_is_exit (target)
         && (link->n_behind > 0 || !(delegates (target) || flags & RS_WAIT_IN_POLL));
}

/* Returns how much of @range the link's thread spent in stalls, or behind them. */
static gint64
follow_waits (Finder *self, const Link *link, RsRange range)
{
  const RsWaitTable *waits = &self->profile->threads[link->thread]->waits;
  guint32 end, first = rs_waits_find_range (waits, range, &end);
  const guint8 *targets = first < end ? rs_profile_get_wait_targets (self->profile, link->thread) : NULL;
  gint64 stalled_ns = 0;

  for (guint32 row = first; row < end; row++)
    {
      RsRange part = rs_waits_cut (waits, row, range);
      gboolean is_sure = is_always_stall (targets[row]);
      gint64 further_ns = 0, own_ns;
      Place *place;

      range.start_ns = part.end_ns;
      if (!is_sure)
        {
          part.end_ns = MIN (part.end_ns, rs_waits_get_wake_time (waits, row));
          if (part.end_ns <= part.start_ns || !can_follow (link, waits->waker[row]))
            continue;
          further_ns = follow_waits (
              self,
              &(Link){ waits->waker[row], link, link->depth + 1, link->n_behind + !delegates (targets[row]) },
              part);
          stalled_ns += further_ns;
        }
      own_ns = rs_range_get_length (part) - further_ns;
      if (own_ns <= 0 || !(is_sure || is_stall_with_waker (link, targets[row], waits->flags[row])))
        continue;
      stalled_ns += own_ns;
      if (!self->in_scope[link->thread])
        continue;
      place = ensure_place (self, waits->stack[row], targets[row]);
      place->stall.cost_ns += (double) own_ns * link->n_behind;
      if (!is_sure)
        add_wait (place, (RsWaitRef){ link->thread, row }, own_ns);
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
  stall.wait.waiter.stack = rs_wait_get_table (profile, stall.longest)->stack[stall.longest.row];
  return stall;
}

GArray *
rs_stalls_find (const RsProfile *profile, const RsScope *scope, guint max_stalls)
{
  const RsRuns *runs = rs_profile_get_runs (profile);
  g_autofree guint8 *in_scope = g_new0 (guint8, profile->n_threads);
  g_autofree guint8 *is_followed = g_new0 (guint8, runs->n_runs);
  g_autoptr (GPtrArray) places = g_ptr_array_new_with_free_func (place_free);
  Finder finder = { profile, in_scope, places, rs_sparse_new (guint32, profile->stacks.rows.length),
                    rs_sparse_new (Place *, profile->funcs.rows.length + 1) };
  GArray *stalls = g_array_new (FALSE, FALSE, sizeof (RsStall));

  for (guint32 i = 0; i < scope->n_threads; i++)
    in_scope[scope->threads[i]] = TRUE;
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    if (in_scope[thread])
      {
        add_sure_stalls (&finder, thread, scope->range);
        if (!is_followed[runs->thread_run[thread]])
          follow_waits (&finder, &(Link){ thread }, scope->range);
        is_followed[runs->thread_run[thread]] = TRUE;
      }
  rs_sparse_free (finder.stack_keys);
  rs_sparse_free (finder.by_key);
  g_ptr_array_sort (places, compare_places);
  for (guint i = 0; i < places->len && stalls->len < max_stalls; i++)
    if (((Place *) places->pdata[i])->stall.total_ns >= MIN_STALL_NS)
      {
        RsStall stall = explain (profile, places->pdata[i]);

        g_array_append_val (stalls, stall);
      }
  return stalls;
}
