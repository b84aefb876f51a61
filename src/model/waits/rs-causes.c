/* Time is named after the innermost function that has enough of it. What is too thin for that passes to the
 * callers, until it adds up. */
#include "model/waits/rs-causes.h"

#include <glib/gi18n.h>
#include <string.h>

#include "model/base/rs-row-index.h"
#include "model/base/rs-sparse.h"
#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-waits.h"
#include "model/profile/rs-func-origin.h"
#include "model/profile/rs-placeholders.h"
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
#define N_SLOTS (1 << 14)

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

/* Pieces of one thread with one stack and one doing. */
typedef struct
{
  RsThreadIndex thread;
  RsStackIndex stack;
  RsWake wake;
  guint32 holding; /* From 1; 0 if no look fell into it. */
  double total_ns, runnable_ns;
} Sum;

typedef struct
{
  guint32 generation;
  RsStackIndex stack;
  RsDoing doing;
  guint32 sum;
} Slot;

typedef struct
{
  const RsProfile *profile;
  const RsCallPaths *paths;
  GArray *sums[RS_N_DOINGS]; /* Those of one thread are together. */
  GArray *holdings;
  /* Finds recent sums. It is emptied for each thread and when half full, so that it stays in the cache; a
   * stack may then get a second sum. */
  Slot *slots;
  guint32 generation, n_filled;
  double doing_ns[RS_N_DOINGS];
  const RsPathIndex *namers; /* Per path: itself or the nearest caller that can name its time, or RS_NONE. */
  const guint8 **targets;    /* Per thread, once they are needed. */
  const RsPlaceholderUse *unsampled;
  const guint8 *estimated; /* Per stack, or NULL. */
  GArray *lock_waiters;    /* The threads that ever wait for a lock. */
  gint64 origin_ns;        /* The looks are counted back from here, which no piece begins after. */
  gint64 look_interval_ns;
} Finder;

static void
empty_slots (Finder *self)
{
  self->generation++;
  self->n_filled = 0;
}

static Sum *
ensure_sum (Finder *self, RsThreadIndex thread, RsStackIndex stack, RsDoing doing)
{
  GArray *sums = self->sums[doing];
  guint32 at = rs_hash_pair (stack, doing) % N_SLOTS;

  if (self->n_filled == N_SLOTS / 2)
    empty_slots (self);
  for (; self->slots[at].generation == self->generation; at = (at + 1) % N_SLOTS)
    if (self->slots[at].stack == stack && self->slots[at].doing == doing)
      return &g_array_index (sums, Sum, self->slots[at].sum);
  self->slots[at] = (Slot){ self->generation, stack, doing, sums->len };
  self->n_filled++;
  g_array_append_val (sums, ((Sum){ thread, stack, RS_WAKE_THREAD }));
  return &g_array_index (sums, Sum, sums->len - 1);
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

  /* Nothing says that it was preempted in some work: it may be new, and have yet to run. */
  if (piece->state == RS_STATE_RUNNABLE && self->unsampled != NULL && piece->stack != RS_NONE
      && self->unsampled->stacks[piece->stack])
    return RS_DOING_RUNNABLE;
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
take_looks (Finder *self, const RsPathPiece *piece, Sum *sum)
{
  for (gint64 time_ns = piece->start_ns + (self->origin_ns - piece->start_ns) % self->look_interval_ns;
       time_ns < piece->start_ns + piece->wall_ns; time_ns += self->look_interval_ns)
    {
      if (sum->holding == 0)
        sum->holding = g_array_set_size (self->holdings, self->holdings->len + 1)->len;
      add_holding (&g_array_index (self->holdings, Holding, sum->holding - 1),
                   look_for_waiters (self, sum->thread, time_ns));
    }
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
  if (self->lock_waiters->len > 0)
    take_looks (self, piece, sum);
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
static RsPathIndex *
find_namers (const RsCallPaths *paths)
{
  const guint8 *origins = rs_profile_get_func_origins (paths->profile), *flags = paths->profile->funcs.flags;
  g_autofree guint8 *n_own = g_new (guint8, paths->n_paths);
  RsPathIndex *namers = rs_dense_new (RsPathIndex, paths->n_paths);

  for (RsPathIndex path = 0; path < paths->n_paths; path++)
    {
      RsFuncIndex func = paths->func[path];
      gboolean is_own = origins[func] == RS_ORIGIN_OWN;
      RsPathIndex caller = paths->prefix[path];

      n_own[path] = MIN ((caller != RS_NONE ? n_own[caller] : 0) + is_own, 2);
      if (is_own
          || (origins[func] == RS_ORIGIN_LIBRARY && n_own[path] < 2 && !(flags[func] & RS_FUNC_UNNAMED)))
        namers[path] = path;
      else
        namers[path] = caller != RS_NONE ? namers[caller] : RS_NONE;
    }
  return namers;
}

static RsPathIndex
get_path (const Finder *self, const Sum *sum)
{
  return sum->stack != RS_NONE ? self->paths->stack_path[sum->stack] : RS_NONE;
}

/* In a pass of its own, the cache misses overlap. */
static RsPathIndex *
list_paths (const Finder *self, const GArray *sums)
{
  RsPathIndex *paths = rs_dense_new (RsPathIndex, sums->len);

  for (guint i = 0; i < sums->len; i++)
    paths[i] = get_path (self, &g_array_index (sums, Sum, i));
  return paths;
}

/* The time of one doing, on its way to causes. */
typedef struct
{
  double *path_ns;        /* Per path: its own, and what its callees passed on. */
  double *func_ns;        /* Per function: what it is the innermost name for. */
  guint8 *has_inner;      /* Per path: whether a callee is a cause. */
  RsPathIndex *named_by;  /* Per path: the one that names its time, or RS_NONE. */
  RsPathIndex *sum_paths; /* Per sum: its own path, and in the end the one that names it. */
  double enough_ns;
} Sharing;

static void
share_out (const Finder *self, RsDoing doing, Sharing *sharing)
{
  const RsCallPaths *paths = self->paths;
  const GArray *sums = self->sums[doing];

  for (guint i = 0; i < sums->len; i++)
    if (sharing->sum_paths[i] != RS_NONE)
      sharing->path_ns[sharing->sum_paths[i]] += g_array_index (sums, Sum, i).total_ns;
  /* A namer comes no later than its path, so this meets each sum of time once. */
  for (RsPathIndex path = 0; path < paths->n_paths; path++)
    if (sharing->path_ns[path] > 0)
      {
        /* In a stripped program, the C library's function is better than none. */
        RsPathIndex namer = self->namers[path] != RS_NONE ? self->namers[path] : path;
        double own_ns = sharing->path_ns[path];

        sharing->path_ns[path] = 0;
        sharing->path_ns[namer] += own_ns;
        sharing->func_ns[paths->func[namer]] += own_ns;
      }
  for (RsPathIndex path = paths->n_paths; path-- > 0;)
    {
      double earned_ns =
          MAX (self->namers[path] == path ? sharing->path_ns[path] : 0, sharing->func_ns[paths->func[path]]);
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
  for (guint i = 0; i < sums->len; i++)
    if (sharing->sum_paths[i] != RS_NONE)
      sharing->sum_paths[i] = sharing->named_by[sharing->sum_paths[i]];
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
  const guint8 *estimated = self->estimated;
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
  if (sum->holding != 0)
    add_holding (&draft->holding, g_array_index (self->holdings, Holding, sum->holding - 1));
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
  RsPathIndex caller = paths->prefix[path] != RS_NONE ? self->namers[paths->prefix[path]] : RS_NONE;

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

static Draft *
ensure_draft (GPtrArray *drafts, GHashTable *by_call, GHashTable *heavy_calls, RsDoing doing, gint64 call)
{
  Draft *draft;

  if (!g_hash_table_contains (heavy_calls, &call))
    call |= ~(gint64) G_MAXUINT32;
  draft = g_hash_table_lookup (by_call, &call);
  if (draft == NULL)
    {
      draft = g_memdup2 (&(Draft){ { doing, RS_NONE, RS_NONE } }, sizeof (Draft));
      g_hash_table_insert (by_call, g_memdup2 (&call, sizeof call), draft);
      g_ptr_array_add (drafts, draft);
    }
  return draft;
}

/* Without @sharing, they make one cause. */
static void
add_causes (const Finder *self, RsDoing doing, const Sharing *sharing, GArray *causes)
{
  g_autoptr (GHashTable) heavy_calls = find_heavy_calls (self, sharing);
  g_autoptr (GHashTable) by_call = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  g_autoptr (GPtrArray) drafts = g_ptr_array_new_with_free_func (g_free);
  const GArray *sums = self->sums[doing];
  RsPathIndex last_path = RS_NONE;
  Draft *draft = NULL;

  for (guint i = 0; i < sums->len; i++)
    {
      const Sum *sum = &g_array_index (sums, Sum, i);
      RsPathIndex path = sharing != NULL ? sharing->sum_paths[i] : RS_NONE;

      if (draft == NULL || path != last_path)
        draft =
            ensure_draft (drafts, by_call, heavy_calls, doing, path != RS_NONE ? get_call (self, path) : -1);
      last_path = path;
      add_sum (self, draft, sum);
      if (path != RS_NONE && sharing->path_ns[path] > draft->path_ns)
        take_place (self, draft, sharing, path, sum->stack);
    }
  for (guint i = 0; i < drafts->len; i++)
    {
      draft = drafts->pdata[i];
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

/* @sharing has its arrays per path and per function. */
static void
add_named_causes (const Finder *self, RsDoing doing, Sharing *sharing, GArray *causes)
{
  g_autofree RsPathIndex *sum_paths = list_paths (self, self->sums[doing]);

  memset (sharing->path_ns, 0, self->paths->n_paths * sizeof (double));
  memset (sharing->func_ns, 0, self->paths->n_funcs * sizeof (double));
  memset (sharing->has_inner, 0, self->paths->n_paths);
  sharing->sum_paths = sum_paths;
  share_out (self, doing, sharing);
  add_causes (self, doing, sharing, causes);
}

static GArray *
list_causes (const Finder *self)
{
  g_autofree double *path_ns = rs_dense_new (double, self->paths->n_paths + 1);
  g_autofree double *func_ns = g_new (double, self->paths->n_funcs + 1);
  g_autofree guint8 *has_inner = g_new (guint8, self->paths->n_paths + 1);
  g_autofree RsPathIndex *named_by = rs_dense_new (RsPathIndex, self->paths->n_paths);
  GArray *causes = g_array_new (FALSE, FALSE, sizeof (RsCause));
  double whole_ns = 0;

  for (RsDoing doing = 0; doing < RS_N_DOINGS; doing++)
    whole_ns += self->doing_ns[doing];
  /* Where a thread was slow to wake says nothing about why. */
  for (RsDoing doing = 0; doing < RS_N_DOINGS; doing++)
    if (self->doing_ns[doing] > whole_ns * LEAST_SHARE && doing != RS_DOING_RUNNABLE)
      add_named_causes (self, doing,
                        &(Sharing){ path_ns, func_ns, has_inner, named_by,
                                    .enough_ns = MIN (whole_ns * ENOUGH_SHARE, self->doing_ns[doing] / 2) },
                        causes);
    else if (self->doing_ns[doing] > 0)
      add_causes (self, doing, NULL, causes);
  return causes;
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
  g_autoptr (GArray) holdings = g_array_new (FALSE, TRUE, sizeof (Holding));
  g_autofree Slot *slots = g_new0 (Slot, N_SLOTS);
  g_autofree RsPathIndex *namers = find_namers (paths);
  g_autofree const guint8 **targets = g_new0 (const guint8 *, profile->n_threads);
  g_autoptr (GArray) lock_waiters = list_lock_waiters (profile, scope->range);
  RsRange range = rs_ranges_intersect (scope->range, rs_profile_get_range (profile));
  Finder self = { profile,
                  paths,
                  .holdings = holdings,
                  .slots = slots,
                  .namers = namers,
                  .targets = targets,
                  .unsampled = rs_profile_get_placeholder (profile, RS_PLACEHOLDER_UNSAMPLED),
                  .estimated = rs_profile_get_estimated_stacks (profile),
                  .lock_waiters = lock_waiters,
                  .origin_ns = range.end_ns + 1,
                  .look_interval_ns = rs_range_get_length (range) / N_LOOKS + 1 };
  GArray *causes;

  for (RsDoing doing = 0; doing < RS_N_DOINGS; doing++)
    self.sums[doing] = g_array_new (FALSE, FALSE, sizeof (Sum));
  for (guint32 i = 0; i < scope->n_threads; i++)
    {
      g_autoptr (RsCriticalPath) path = rs_critical_path_find (
          profile, rs_profile_get_runs (profile)->thread_run[scope->threads[i]], scope->range);

      empty_slots (&self);
      rs_critical_path_visit (path, profile, scope->threads[i], add_piece, &self);
    }
  causes = list_causes (&self);
  for (RsDoing doing = 0; doing < RS_N_DOINGS; doing++)
    g_array_unref (self.sums[doing]);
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
