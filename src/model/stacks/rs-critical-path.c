#include "model/stacks/rs-critical-path.h"

#include "model/base/rs-sparse.h"
#include "model/profile/rs-runs.h"

/* The threads of a process that exits are not all seen to end at the same moment. */
#define EXIT_SLACK_NS (20 * RS_NS_PER_MS)
/* A short wait cannot account for a long time. Without a limit, one brush with a busy thread's lock, or one
 * tick of a sleeping timer thread, would give all the time before it to that thread. So the path returns to a
 * waiter when it would reach further back than this many times the wait. */
#define LEASH_FACTOR 10

typedef struct
{
  RsRange life; /* Of its samples and waits; empty if it has none. */
  const guint8 *targets;
  guint32 n_earlier; /* How many of its waits begin before the time that the walk had when it last came by. */
  guint64 visit;
} Visited;

typedef struct
{
  RsThreadIndex waiter; /* Or RS_NONE. */
  gint64 start_ns;      /* Of its wait. */
  gint64 limit_ns;
  gboolean is_for_runtime; /* Nobody keeps the GIL through a wait. */
  RsStackIndex held_stack; /* Of the holder's earliest sleep that the waiter waited through. */
} Leash;

typedef struct
{
  const RsProfile *profile;
  const RsRun *run;
  Visited *threads;
  RsCriticalPath *path;
  gsize capacity;
  gint64 start_ns;

  RsThreadIndex thread;
  gint64 time_ns;
  guint64 visit; /* Threads with this number were met since time last moved: going there again is a cycle. */
  RsWaitRef latest; /* Of the waits that were followed with that number, the last to begin. */
  guint64 latest_visit;
  Leash lock_leash;  /* Whatever the holder did. */
  Leash outer_leash; /* Of a longer wait for a lock, which holds again after that one. */
  Leash other_leash; /* Only against a wait without a waker: work that leads up to a wake-up is its cause. */
} Walk;

static RsRange
get_life (const RsThread *thread)
{
  const RsSampleTable *samples = &thread->samples;
  const RsWaitTable *waits = &thread->waits;
  RsRange life = { G_MAXINT64, G_MININT64 };

  if (samples->rows.length > 0)
    life = (RsRange){ samples->time_ns[0], samples->time_ns[samples->rows.length - 1]
                                               + samples->wall_ns[samples->rows.length - 1] };
  if (waits->rows.length > 0)
    life = (RsRange){ MIN (life.start_ns, waits->start_ns[0]),
                      MAX (life.end_ns, waits->end_ns[waits->rows.length - 1]) };
  return life;
}

static Visited *
visit (Walk *self, RsThreadIndex index)
{
  Visited *visited = &self->threads[index];
  const RsWaitTable *waits = &self->profile->threads[index]->waits;

  if (visited->visit == 0)
    *visited = (Visited){ get_life (self->profile->threads[index]),
                          rs_profile_get_wait_targets (self->profile, index),
                          rs_times_lower_bound (waits->start_ns, waits->rows.length, self->time_ns), 1 };
  while (visited->n_earlier > 0 && waits->start_ns[visited->n_earlier - 1] >= self->time_ns)
    visited->n_earlier--;
  return visited;
}

/* When the thread last did something by the walk's time. A wait that has an end in sight counts as that. */
static gint64
find_last_activity (Walk *self, RsThreadIndex index)
{
  const Visited *visited = visit (self, index);
  const RsWaitTable *waits = &self->profile->threads[index]->waits;
  guint32 row = visited->n_earlier - 1;

  if (visited->life.start_ns >= self->time_ns)
    return G_MININT64;
  if (row != RS_NONE && waits->flags[row] & RS_WAIT_UNENDED && waits->waker[row] == RS_NONE)
    return waits->start_ns[row];
  return MIN (visited->life.end_ns, self->time_ns);
}

/* Where nothing leads on: the first main thread that is still at work, else the thread that was so last. */
static RsThreadIndex
choose_thread (Walk *self)
{
  RsThreadIndex latest = RS_NONE;
  gint64 latest_ns = G_MININT64, main_ns = G_MININT64;

  for (guint32 i = 0; i < self->run->n_threads; i++)
    {
      RsThreadIndex index = self->run->threads[i];
      gint64 active_ns = find_last_activity (self, index);

      if (self->profile->threads[index]->flags & RS_THREAD_MAIN && active_ns >= self->time_ns - EXIT_SLACK_NS)
        return index;
      /* An idle thread may be the last of a process to be taken down. */
      if (self->profile->threads[index]->flags & RS_THREAD_MAIN && active_ns > main_ns)
        {
          self->other_leash = (Leash){ index, active_ns, G_MININT64 };
          main_ns = active_ns;
        }
      if (active_ns > latest_ns)
        {
          latest = index;
          latest_ns = active_ns;
        }
    }
  return latest;
}

/* Moves back to @start_ns in the walk's thread. */
static void
add_stretch (Walk *self, gint64 start_ns, guint32 wait)
{
  RsCriticalPath *path = self->path;

  if (path->n_stretches == self->capacity)
    {
      self->capacity *= 2;
      path->stretches = g_renew (RsStretch, path->stretches, self->capacity);
    }
  start_ns = MAX (start_ns, self->start_ns);
  path->stretches[path->n_stretches++] = (RsStretch){ start_ns, self->time_ns, self->thread, wait };
  self->time_ns = start_ns;
  self->visit++;
}

static void
drop_lock_leash (Walk *self)
{
  self->lock_leash = self->outer_leash;
  self->outer_leash.waiter = RS_NONE;
}

static void
take_lock_leash (Walk *self, Leash leash)
{
  if (self->outer_leash.waiter == RS_NONE || self->outer_leash.start_ns >= leash.start_ns)
    self->outer_leash = self->lock_leash;
  if (self->outer_leash.start_ns >= leash.start_ns)
    self->outer_leash.waiter = RS_NONE;
  self->lock_leash = leash;
}

/* Returns FALSE unless such a stretch would strain @leash. If it would, the path stays only while the waiter
 * waited, and then returns to it. If @is_strict, it may not reach before that wait at all. */
static gboolean
pull_back (Walk *self, Leash leash, gint64 start_ns, guint32 wait, gboolean is_strict)
{
  if (leash.waiter == RS_NONE || start_ns >= (is_strict ? leash.start_ns : leash.limit_ns))
    return FALSE;
  if (self->time_ns > leash.start_ns)
    add_stretch (self, leash.start_ns, wait);
  else
    {
      self->thread = leash.waiter;
      self->other_leash.waiter = RS_NONE;
      drop_lock_leash (self);
      self->visit++;
    }
  return TRUE;
}

static void
follow_waker (Walk *self, const RsWaitTable *waits, guint32 row, RsWaitTarget target)
{
  gint64 length_ns = MIN (waits->end_ns[row] - waits->start_ns[row], RS_MAX_TIME / LEASH_FACTOR);
  Leash leash = { self->thread, waits->start_ns[row], waits->start_ns[row] - length_ns * LEASH_FACTOR,
                  target == RS_WAIT_ON_RUNTIME_LOCK, RS_NONE };

  if (rs_wait_target_is_lock (target))
    take_lock_leash (self, leash);
  else if (rs_wait_target_is_exit (target)) /* That is a wait for all that the other did. */
    self->other_leash = (Leash){ leash.waiter, leash.start_ns, G_MININT64 };
  else
    self->other_leash = leash;
  if (self->latest_visit != self->visit
      || leash.start_ns > rs_wait_get_range (self->profile, self->latest).start_ns)
    self->latest = (RsWaitRef){ self->thread, row };
  self->latest_visit = self->visit;
  self->thread = waits->waker[row];
}

/* Nothing records when a free lock was taken. A sleep that was over before the waiter came is taken to be
 * under the lock only if it is where the holder slept later too; else it is the pause between two jobs. */
static gboolean
may_hold_through (Leash *leash, const RsWaitTable *waits, guint32 row)
{
  if (waits->end_ns[row] > leash->start_ns)
    leash->held_stack = waits->stack[row];
  return !leash->is_for_runtime
         && (waits->wake[row] != RS_WAKE_TIMEOUT || waits->stack[row] == leash->held_stack);
}

static void
pass_wait (Walk *self, guint32 row, RsWaitTarget target)
{
  const RsWaitTable *waits = &self->profile->threads[self->thread]->waits;
  const Visited *waker = waits->waker[row] != RS_NONE ? visit (self, waits->waker[row]) : NULL;
  gboolean is_unexplained = waits->wake[row] == RS_WAKE_UNKNOWN;
  gint64 woken_ns;

  if (waker != NULL && waker->visit != self->visit && waker->life.end_ns > waits->start_ns[row])
    {
      /* The kernel takes a process down after its last sample. */
      woken_ns = MIN (rs_waits_get_wake_time (waits, row), waker->life.end_ns);
      if (woken_ns < self->time_ns)
        add_stretch (self, woken_ns, row);
      else
        follow_waker (self, waits, row, target);
    }
  else if (waker != NULL && waker->visit == self->visit && self->latest_visit == self->visit
           && rs_wait_get_range (self->profile, self->latest).start_ns > waits->start_ns[row])
    {
      /* One waker in a cycle must be wrong. Doubting that of the shortest wait costs least. */
      self->thread = self->latest.thread;
      add_stretch (self, rs_wait_get_range (self->profile, self->latest).start_ns, self->latest.row);
    }
  else if (!pull_back (self, self->lock_leash, waits->start_ns[row], row,
                       is_unexplained || !may_hold_through (&self->lock_leash, waits, row))
           && !pull_back (self, self->other_leash, waits->start_ns[row], row, is_unexplained))
    add_stretch (self, waits->start_ns[row], row);
}

static void
pass_start (Walk *self)
{
  RsThreadIndex creator = self->profile->threads[self->thread]->creator;

  self->thread = creator < self->thread ? creator : choose_thread (self);
}

/* Either time moves back, or the walk goes to a thread that it has not met at this time, to an earlier
 * thread, to one that has begun, or back along a leash, which is then gone. So it ends on any data. */
static void
take_step (Walk *self)
{
  const RsWaitTable *waits = &self->profile->threads[self->thread]->waits;
  Visited *visited = visit (self, self->thread);
  guint32 row = visited->n_earlier - 1;
  gint64 since_ns = row != RS_NONE ? MAX (waits->end_ns[row], waits->start_ns[row]) : visited->life.start_ns;

  visited->visit = self->visit;
  if (self->lock_leash.waiter == self->thread && self->time_ns <= self->lock_leash.start_ns)
    drop_lock_leash (self);
  if (self->other_leash.waiter == self->thread && self->time_ns <= self->other_leash.start_ns)
    self->other_leash.waiter = RS_NONE;

  if (since_ns < self->time_ns)
    {
      if (!pull_back (self, self->lock_leash, since_ns, RS_NONE, FALSE))
        add_stretch (self, since_ns, RS_NONE);
    }
  else if (row != RS_NONE)
    pass_wait (self, row, visited->targets[row]);
  else
    pass_start (self);
}

/* The walk found them last first. */
static void
order_stretches (RsCriticalPath *self, guint32 n_threads)
{
  guint32 *firsts = rs_sparse_new (guint32, n_threads); /* From 1. */

  for (guint32 i = 0, j = self->n_stretches - 1; i < self->n_stretches / 2; i++, j--)
    {
      RsStretch late = self->stretches[i];

      self->stretches[i] = self->stretches[j];
      self->stretches[j] = late;
    }
  self->next = rs_dense_new (guint32, self->n_stretches);
  for (guint32 i = self->n_stretches; i-- > 0;)
    {
      self->next[i] = firsts[self->stretches[i].thread] - 1;
      firsts[self->stretches[i].thread] = i + 1;
    }
  self->firsts = firsts;
}

static RsCriticalPath *
path_new (const RsProfile *profile, const RsRun *run, RsRange range)
{
  Walk walk = { profile,
                run,
                rs_sparse_new (Visited, profile->n_threads),
                g_atomic_rc_box_new0 (RsCriticalPath),
                .capacity = 16,
                .start_ns = range.start_ns,
                .time_ns = G_MININT64,
                .visit = 2,

                .lock_leash.waiter = RS_NONE,
                .outer_leash.waiter = RS_NONE,
                .other_leash.waiter = RS_NONE };

  for (guint32 i = 0; i < run->n_threads; i++)
    {
      const RsThread *thread = profile->threads[run->threads[i]];
      guint32 end, first = rs_waits_find_range (&thread->waits, range, &end);

      walk.time_ns = MAX (walk.time_ns, MIN (get_life (thread).end_ns, range.end_ns));
      walk.capacity += 2 * (gsize) (end - first);
    }
  walk.path->stretches = rs_dense_new (RsStretch, walk.capacity);
  walk.thread = walk.time_ns > walk.start_ns ? choose_thread (&walk) : RS_NONE;
  while (walk.thread != RS_NONE && walk.time_ns > walk.start_ns)
    take_step (&walk);
  rs_sparse_free (walk.threads);
  order_stretches (walk.path, profile->n_threads);
  return walk.path;
}

static void
path_clear (gpointer data)
{
  RsCriticalPath *self = data;

  g_free (self->stretches);
  g_free (self->next);
  rs_sparse_free (self->firsts);
}

void
rs_critical_path_unref (RsCriticalPath *self)
{
  g_atomic_rc_box_release_full (self, path_clear);
}

/* A report asks for the same path once for each thread, and the window once for each view. */
typedef struct
{
  GMutex lock;
  RsCriticalPath *whole, *latest;
  RsRange latest_range;
} Kept;

static gpointer
derive_kept (const RsProfile *profile, guint32 run)
{
  return g_new0 (Kept, 1);
}

static void
kept_free (gpointer data)
{
  Kept *kept = data;

  g_clear_pointer (&kept->whole, rs_critical_path_unref);
  g_clear_pointer (&kept->latest, rs_critical_path_unref);
  g_free (kept);
}

RsCriticalPath *
rs_critical_path_find (const RsProfile *profile, guint run, RsRange range)
{
  Kept *kept = (Kept *) rs_profile_derive (profile, derive_kept, run, kept_free);
  RsRange whole = rs_profile_get_range (profile);
  gboolean is_whole = range.start_ns <= whole.start_ns && range.end_ns >= whole.end_ns;
  RsCriticalPath **slot = is_whole ? &kept->whole : &kept->latest;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&kept->lock);

  if (!is_whole
      && (range.start_ns != kept->latest_range.start_ns || range.end_ns != kept->latest_range.end_ns))
    {
      g_clear_pointer (slot, rs_critical_path_unref);
      kept->latest_range = range;
    }
  if (*slot == NULL)
    *slot = path_new (profile, &rs_profile_get_runs (profile)->runs[run], rs_ranges_intersect (range, whole));
  return g_atomic_rc_box_acquire (*slot);
}

guint32
rs_critical_path_locate (const RsCriticalPath *self, gint64 time_ns)
{
  guint32 low = 0, high = self->n_stretches;

  while (low < high)
    {
      guint32 middle = low + (high - low) / 2;

      if (self->stretches[middle].end_ns <= time_ns)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}
