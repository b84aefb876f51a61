/* Time is named after the innermost function that has enough of it. What is too thin for that passes to the
 * callers, until it adds up. */
#include "model/waits/rs-causes.h"

#include <glib/gi18n.h>

#include "model/base/rs-sparse.h"
#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-waits.h"
#include "model/profile/rs-func-origin.h"
#include "model/profile/rs-runs.h"
#include "model/stacks/rs-call-paths.h"
#include "model/stacks/rs-path-pieces.h"

/* Enough is this share of the whole path, or else half of all that is of its kind. */
#define ENOUGH_SHARE 0.08
/* Less of one kind than this share is not told by function. */
#define LEAST_SHARE 0.01
#define MOST 0.8
/* At so many moments of the path we look for threads that wait for its thread's lock. */
#define N_LOOKS 509

typedef struct
{
  guint32 n_looks;
  guint32 n_holding; /* The looks that found any. */
  guint32 most_waiters;
  RsWaitRef wait; /* One of those. */
} Holding;

static void
add_holding (Holding *sum, Holding more)
{
  sum->n_looks += more.n_looks;
  sum->n_holding += more.n_holding;
  if (more.most_waiters > sum->most_waiters)
    {
      sum->most_waiters = more.most_waiters;
      sum->wait = more.wait;
    }
}

/* The pieces of one thread with one stack and one doing. */
typedef struct
{
  RsThreadIndex thread;
  RsStackIndex stack;
  RsDoing doing;
  RsWake wake;
  guint32 next; /* With the same stack, from 1. */
  double total_ns, runnable_ns;
  Holding holding;
} Sum;

typedef struct
{
  const RsProfile *profile;
  const RsCallPaths *paths;
  GArray *sums;      /* Those of one thread are together. */
  guint32 *by_stack; /* From 1; the first is for pieces without a stack. */
  double doing_ns[RS_N_DOINGS];
  guint8 *can_name;       /* Per path. */
  const guint8 **targets; /* Per thread, once they are needed. */
  GArray *lock_waiters;   /* The threads that ever wait for a lock. */
  gint64 origin_ns;       /* The looks are counted back from here, which no piece begins after. */
  gint64 look_interval_ns;
} Finder;

static Sum *
ensure_sum (Finder *self, RsThreadIndex thread, RsStackIndex stack, RsDoing doing)
{
  guint32 *first = &self->by_stack[(guint32) (stack + 1)];
  Sum fresh = { thread, stack, doing, RS_WAKE_THREAD, *first };

  for (guint32 at = *first; at != 0 && g_array_index (self->sums, Sum, at - 1).thread == thread;
       at = g_array_index (self->sums, Sum, at - 1).next)
    if (g_array_index (self->sums, Sum, at - 1).doing == doing)
      return &g_array_index (self->sums, Sum, at - 1);
  *first = g_array_append_val (self->sums, fresh)->len;
  return &g_array_index (self->sums, Sum, *first - 1);
}

static RsWaitTarget
get_target (Finder *self, RsWaitRef wait)
{
  if (self->targets[wait.thread] == NULL)
    self->targets[wait.thread] = rs_profile_get_wait_targets (self->profile, wait.thread);
  return self->targets[wait.thread][wait.row];
}

static RsDoing
get_doing (Finder *self, const RsPathPiece *piece)
{
  RsWaitRef wait = { piece->stretch->thread, piece->stretch->wait };

  if (wait.row == RS_NONE)
    return rs_state_get_doing (piece->state);
  if (piece->state == RS_STATE_RUNNABLE)
    return RS_DOING_RUNNABLE;
  return rs_wait_get_doing (get_target (self, wait), rs_wait_get_table (self->profile, wait)->wake[wait.row]);
}

static Holding
look_for_waiters (Finder *self, RsThreadIndex holder, gint64 time_ns)
{
  Holding holding = { 1 };

  for (guint i = 0; i < self->lock_waiters->len; i++)
    {
      RsThreadIndex thread = g_array_index (self->lock_waiters, RsThreadIndex, i);
      RsWaitRef wait = { thread, rs_waits_find (&self->profile->threads[thread]->waits, time_ns) };

      if (wait.row != RS_NONE
          && time_ns < rs_waits_get_wake_time (rs_wait_get_table (self->profile, wait), wait.row)
          && rs_wait_target_is_lock (get_target (self, wait))
          && rs_wait_find_holder (self->profile, wait, time_ns) == holder)
        holding = (Holding){ 1, 1, holding.most_waiters + 1, wait };
    }
  return holding;
}

static void
add_piece (const RsPathPiece *piece, gpointer data)
{
  Finder *self = data;
  const RsStretch *stretch = piece->stretch;
  RsDoing doing = get_doing (self, piece);
  Sum *sum = ensure_sum (self, stretch->thread, piece->stack, doing);

  sum->total_ns += (double) piece->wall_ns;
  if (stretch->wait != RS_NONE && doing < RS_N_WAIT_TARGETS && doing != RS_WAIT_ON_TIMER
      && doing != RS_WAIT_ON_DISK)
    sum->wake = self->profile->threads[stretch->thread]->waits.wake[stretch->wait];
  if (doing == RS_DOING_WORK && piece->state == RS_STATE_RUNNABLE)
    sum->runnable_ns += (double) piece->wall_ns;
  self->doing_ns[doing] += (double) piece->wall_ns;
  for (gint64 time_ns = piece->start_ns + (self->origin_ns - piece->start_ns) % self->look_interval_ns;
       self->lock_waiters->len > 0 && time_ns < piece->start_ns + piece->wall_ns;
       time_ns += self->look_interval_ns)
    add_holding (&sum->holding, look_for_waiters (self, stretch->thread, time_ns));
}

static GArray *
list_lock_waiters (const RsProfile *profile, RsRange range)
{
  GArray *threads = g_array_new (FALSE, FALSE, sizeof (RsThreadIndex));

  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    {
      guint32 end, row = rs_waits_find_range (&profile->threads[thread]->waits, range, &end);
      const guint8 *targets = row < end ? rs_profile_get_wait_targets (profile, thread) : NULL;

      while (row < end && !rs_wait_target_is_lock (targets[row]))
        row++;
      if (row < end)
        g_array_append_val (threads, thread);
    }
  return threads;
}

/* What a library does is named after the program's function that asked for it, unless that is only its main
 * (). */
static guint8 *
find_nameable_paths (const RsCallPaths *paths)
{
  const guint8 *origins = rs_profile_get_func_origins (paths->profile), *flags = paths->profile->funcs.flags;
  g_autofree guint8 *n_own = g_new (guint8, paths->n_paths);
  guint8 *can_name = g_new (guint8, paths->n_paths);

  for (RsPathIndex path = 0; path < paths->n_paths; path++)
    {
      RsFuncIndex func = paths->func[path];
      gboolean is_own = origins[func] == RS_ORIGIN_OWN;

      n_own[path] = MIN ((paths->prefix[path] != RS_NONE ? n_own[paths->prefix[path]] : 0) + is_own, 2);
      can_name[path] =
          is_own
          || (origins[func] == RS_ORIGIN_LIBRARY && n_own[path] < 2 && !(flags[func] & RS_FUNC_UNNAMED));
    }
  return can_name;
}

static RsPathIndex
get_path (const Finder *self, const Sum *sum)
{
  return sum->stack != RS_NONE ? self->paths->stack_path[sum->stack] : RS_NONE;
}

/* The time of one doing, on its way to causes. */
typedef struct
{
  double *path_ns;       /* Per path: its own, and what its callees passed on. */
  double *func_ns;       /* Per function: what it is the innermost name for. */
  guint8 *has_inner;     /* Per path: whether a callee is a cause. */
  RsPathIndex *named_by; /* Per path: the one that names its time, or RS_NONE. */
  double enough_ns;
} Sharing;

static void
share_out (const Finder *self, RsDoing doing, Sharing *sharing)
{
  const RsCallPaths *paths = self->paths;

  for (guint i = 0; i < self->sums->len; i++)
    {
      const Sum *sum = &g_array_index (self->sums, Sum, i);
      RsPathIndex leaf = sum->doing == doing ? get_path (self, sum) : RS_NONE, path = leaf;

      while (path != RS_NONE && !self->can_name[path])
        path = paths->prefix[path];
      /* In a stripped program, the C library's function is better than none. */
      path = path != RS_NONE ? path : leaf;
      if (path != RS_NONE)
        {
          sharing->path_ns[path] += sum->total_ns;
          sharing->func_ns[paths->func[path]] += sum->total_ns;
        }
    }
  for (RsPathIndex path = paths->n_paths; path-- > 0;)
    {
      double earned_ns =
          MAX (self->can_name[path] ? sharing->path_ns[path] : 0, sharing->func_ns[paths->func[path]]);
      gboolean names = sharing->path_ns[path] > 0 && earned_ns >= sharing->enough_ns;

      sharing->named_by[path] = names ? path : RS_NONE;
      if (paths->prefix[path] != RS_NONE && (sharing->path_ns[path] > 0 || sharing->has_inner[path]))
        {
          sharing->path_ns[paths->prefix[path]] += names ? 0 : sharing->path_ns[path];
          sharing->has_inner[paths->prefix[path]] |= names || sharing->has_inner[path];
        }
    }
  for (RsPathIndex path = 0; path < paths->n_paths; path++)
    if (sharing->named_by[path] == RS_NONE && paths->prefix[path] != RS_NONE)
      sharing->named_by[path] = sharing->named_by[paths->prefix[path]];
}

/* A cause while sums are added to it. */
typedef struct
{
  RsCause cause;
  double path_ns, leaf_ns;
  Holding holding;
  RsThreadIndex latest_thread;
  double latest_thread_ns, thread_ns;
} Draft;

static void
add_sum (const Finder *self, Draft *draft, const Sum *sum)
{
  const guint8 *estimated = rs_profile_get_estimated_stacks (self->profile);
  RsCause *cause = &draft->cause;

  cause->total_ns += sum->total_ns;
  cause->runnable_ns += sum->runnable_ns;
  cause->estimated_ns +=
      estimated != NULL && sum->stack != RS_NONE && estimated[sum->stack] ? sum->total_ns : 0;
  if (cause->n_threads == 0 || draft->latest_thread != sum->thread)
    {
      cause->n_threads++;
      draft->latest_thread = sum->thread;
      draft->latest_thread_ns = 0;
    }
  draft->latest_thread_ns += sum->total_ns;
  if (draft->latest_thread_ns > draft->thread_ns)
    {
      draft->thread_ns = draft->latest_thread_ns;
      cause->thread = sum->thread;
    }
  if (sum->total_ns > draft->leaf_ns)
    {
      draft->leaf_ns = sum->total_ns;
      cause->leaf = sum->stack;
      cause->wake = sum->wake;
    }
  add_holding (&draft->holding, sum->holding);
}

static void
take_place (const Finder *self, Draft *draft, const Sharing *sharing, RsPathIndex path, RsStackIndex stack)
{
  while (stack != RS_NONE
         && (self->paths->stack_path[stack] != path
             || rs_profile_get_stack_func (self->profile, stack) != self->paths->func[path]))
    stack = self->profile->stacks.prefix[stack];
  draft->cause.stack = stack;
  draft->cause.is_rest =
      sharing->has_inner[path] && sharing->func_ns[self->paths->func[path]] < sharing->path_ns[path] / 2;
  draft->path_ns = sharing->path_ns[path];
}

/* The path's function and the one that called it. */
static gint64
get_call (const Finder *self, RsPathIndex path)
{
  const RsCallPaths *paths = self->paths;
  RsPathIndex caller = paths->prefix[path];

  while (caller != RS_NONE && !self->can_name[caller])
    caller = paths->prefix[caller];
  return (gint64) ((guint64) (caller != RS_NONE ? paths->func[caller] : RS_NONE) << 32 | paths->func[path]);
}

/* The set of calls that have enough time to be told apart from the function's other callers. */
static GHashTable *
find_heavy_calls (const Finder *self, const Sharing *sharing)
{
  GHashTable *heavy = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);

  for (RsPathIndex path = 0; sharing != NULL && path < self->paths->n_paths; path++)
    if (sharing->named_by[path] == path && sharing->path_ns[path] >= sharing->enough_ns)
      g_hash_table_add (heavy, g_memdup2 (&(gint64){ get_call (self, path) }, sizeof (gint64)));
  return heavy;
}

/* Without @sharing, they make one cause. */
static void
add_causes (const Finder *self, RsDoing doing, const Sharing *sharing, GArray *causes)
{
  g_autoptr (GHashTable) heavy_calls = find_heavy_calls (self, sharing);
  g_autoptr (GHashTable) by_call = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  g_autoptr (GPtrArray) drafts = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < self->sums->len; i++)
    {
      const Sum *sum = &g_array_index (self->sums, Sum, i);
      RsPathIndex path = sharing != NULL ? get_path (self, sum) : RS_NONE;
      gint64 call;
      Draft *draft;

      if (sum->doing != doing)
        continue;
      path = path != RS_NONE ? sharing->named_by[path] : RS_NONE;
      call = path != RS_NONE ? get_call (self, path) : -1;
      if (!g_hash_table_contains (heavy_calls, &call))
        call |= ~(gint64) G_MAXUINT32;
      draft = g_hash_table_lookup (by_call, &call);
      if (draft == NULL)
        {
          draft = g_memdup2 (&(Draft){ { doing, RS_NONE, RS_NONE } }, sizeof (Draft));
          g_hash_table_insert (by_call, g_memdup2 (&call, sizeof call), draft);
          g_ptr_array_add (drafts, draft);
        }
      add_sum (self, draft, sum);
      if (path != RS_NONE && sharing->path_ns[path] > draft->path_ns)
        take_place (self, draft, sharing, path, sum->stack);
    }
  for (guint i = 0; i < drafts->len; i++)
    {
      Draft *draft = drafts->pdata[i];

      draft->cause.has_one_caller = draft->path_ns >= draft->cause.total_ns * MOST;
      draft->cause.is_rest |= draft->cause.stack == RS_NONE && drafts->len > 1;
      draft->cause.n_held_up =
          draft->holding.n_holding > draft->holding.n_looks / 2 && doing != RS_DOING_RUNNABLE
              ? draft->holding.most_waiters
              : 0;
      draft->cause.held_up = draft->cause.n_held_up > 0 ? draft->holding.wait : RS_NO_WAIT_REF;
      g_array_append_val (causes, draft->cause);
    }
}

static void
add_named_causes (const Finder *self, RsDoing doing, double enough_ns, GArray *causes)
{
  g_autofree double *path_ns = g_new0 (double, self->paths->n_paths);
  g_autofree double *func_ns = g_new0 (double, self->paths->n_funcs);
  g_autofree guint8 *has_inner = g_new0 (guint8, self->paths->n_paths);
  g_autofree RsPathIndex *named_by = g_new (RsPathIndex, self->paths->n_paths);
  Sharing sharing = { path_ns, func_ns, has_inner, named_by, enough_ns };

  share_out (self, doing, &sharing);
  add_causes (self, doing, &sharing, causes);
}

static int
compare_causes (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const RsCause *) b)->total_ns, ((const RsCause *) a)->total_ns);
}

GArray *
rs_causes_find (const RsProfile *profile, const RsScope *scope)
{
  const RsCallPaths *paths = rs_profile_get_plain_paths (profile);
  g_autoptr (GArray) sums = g_array_new (FALSE, FALSE, sizeof (Sum));
  g_autofree guint8 *can_name = find_nameable_paths (paths);
  g_autofree const guint8 **targets = g_new0 (const guint8 *, profile->n_threads);
  g_autoptr (GArray) lock_waiters = list_lock_waiters (profile, scope->range);
  RsRange range = rs_ranges_intersect (scope->range, rs_profile_get_range (profile));
  Finder self = { profile,
                  paths,
                  sums,
                  rs_sparse_new (guint32, profile->stacks.rows.length + 1),
                  .can_name = can_name,
                  .targets = targets,
                  .lock_waiters = lock_waiters,
                  .origin_ns = range.end_ns + 1,
                  .look_interval_ns = rs_range_get_length (range) / N_LOOKS + 1 };
  GArray *causes = g_array_new (FALSE, FALSE, sizeof (RsCause));
  double whole_ns = 0;

  for (guint32 i = 0; i < scope->n_threads; i++)
    {
      g_autoptr (RsCriticalPath) path = rs_critical_path_find (
          profile, rs_profile_get_runs (profile)->thread_run[scope->threads[i]], scope->range);

      rs_critical_path_visit (path, profile, scope->threads[i], add_piece, &self);
    }
  rs_sparse_free (self.by_stack);
  for (RsDoing doing = 0; doing < RS_N_DOINGS; doing++)
    whole_ns += self.doing_ns[doing];
  /* Where a thread was slow to wake says nothing about why. */
  for (RsDoing doing = 0; doing < RS_N_DOINGS; doing++)
    if (self.doing_ns[doing] > whole_ns * LEAST_SHARE && doing != RS_DOING_RUNNABLE)
      add_named_causes (&self, doing, MIN (whole_ns * ENOUGH_SHARE, self.doing_ns[doing] / 2), causes);
    else if (self.doing_ns[doing] > 0)
      add_causes (&self, doing, NULL, causes);
  g_array_sort (causes, compare_causes);
  return causes;
}

char *
rs_cause_dup_text (const RsProfile *profile, const RsCause *cause)
{
  g_autofree char *doing = rs_doing_dup_text (profile, cause->doing, cause->leaf);
  g_autofree char *name = NULL;

  if (cause->stack == RS_NONE)
    /* Translators: follows "computing" or "asleep". */
    return cause->is_rest ? g_strdup_printf (_ ("%s elsewhere"), doing) : g_steal_pointer (&doing);
  name = rs_profile_dup_func_title (profile, rs_profile_get_stack_func (profile, cause->stack));
  return g_strdup_printf (cause->is_rest ? _ ("%s elsewhere in %s") : _ ("%s in %s"), doing, name);
}
