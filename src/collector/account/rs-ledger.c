#include "collector/account/rs-ledger.h"

#include <math.h>

/* Lagging clocks have nearly always caught up after this long. */
#define LAG_NS (20 * RS_NS_PER_MS)
/* How long to hold back CPU time for its sample, which a long system call delays. */
#define SAMPLE_PATIENCE_NS RS_NS_PER_S
/* Shorter stretches off the CPU are carried forward until they are worth a row. */
#define SLIVER_NS (100 * RS_NS_PER_US)
/* Waits that fell between readings go to a wait that was seen this close by. */
#define NEARBY_NS (100 * RS_NS_PER_MS)
/* Up to this much time that no clock of the thread counts is put down to interrupts or a hypervisor. */
#define STOLEN_NS (2 * RS_NS_PER_MS)
#define MAX_SPARE_SAMPLES 4
/* A timed wait lacks the CPU time of its call, so a reading may have found it this much earlier. */
#define WAIT_EDGE_NS (100 * RS_NS_PER_US)

#define UNKNOWN_WAIT ((RsThreadWait){ .state = RS_STATE_BLOCKED, .stack = RS_NONE })

/* Both totals only grow, and lag can only make them look too large. So a later, smaller value corrects an
 * earlier one. They count from an arbitrary zero. */
typedef struct
{
  gint64 time_ns;
  gint64 off_cpu_ns;
  gint64 blocked_ns;
  guint64 turns;
  RsThreadWait wait;
  gboolean may_lag;     /* The thread was not blocked. */
  gboolean follows_gap; /* Nobody saw which waits lay between the point before and this one. */
} Point;

typedef struct
{
  RsRange range; /* Empty for a sample of brief waits. */
  RsState state;
  RsStackIndex stack;
} KnownWait;

struct RsLedger
{
  GArray *points; /* The first is where the rows so far end. */
  GArray *samples;
  GArray *waits;                    /* KnownWait: timed, and not yet in rows; or NULL. */
  GArray *brief_waits;              /* The same for samples. */
  guint next_wait, next_brief_wait; /* While settling: the first that the rows have not passed. */
  gint64 off_cpu_ns;                /* As much of the totals as the rows so far hold. */
  gint64 blocked_ns;
  KnownWait last_seen;        /* The latest that a reading or a sample found, of those in rows. */
  RsLedgerSample last_sample; /* Of those in rows. */
  gint64 spare_ns;            /* What it may still explain. */
  gint64 surplus_ns;
};

static gboolean
is_blocked (const Point *point)
{
  return point->wait.state != RS_STATE_RUNNING;
}

static Point
make_point (const RsReading *reading)
{
  gint64 off_cpu_ns = reading->time_ns - reading->cpu_ns;

  return (Point){ reading->time_ns, off_cpu_ns,    off_cpu_ns - MAX (reading->queued_ns, 0),
                  reading->turns,   reading->wait, reading->wait.state == RS_STATE_RUNNING };
}

RsLedger *
rs_ledger_new (const RsReading *first)
{
  RsLedger *self = g_new0 (RsLedger, 1);
  Point point = make_point (first);

  self->points = g_array_new (FALSE, FALSE, sizeof (Point));
  self->samples = g_array_new (FALSE, FALSE, sizeof (RsLedgerSample));
  self->off_cpu_ns = point.off_cpu_ns;
  self->blocked_ns = point.blocked_ns;
  self->last_seen = (KnownWait){ .state = RS_STATE_RUNNING, .stack = RS_NONE };
  self->last_sample.stack = RS_NONE;
  g_array_append_val (self->points, point);
  return self;
}

void
rs_ledger_free (RsLedger *self)
{
  g_array_unref (self->points);
  g_array_unref (self->samples);
  g_clear_pointer (&self->waits, g_array_unref);
  g_clear_pointer (&self->brief_waits, g_array_unref);
  g_free (self);
}

void
rs_ledger_backdate (RsLedger *self, gint64 time_ns)
{
  Point *first = &g_array_index (self->points, Point, 0);
  gint64 shift_ns = first->time_ns - time_ns;

  first->time_ns = time_ns;
  self->off_cpu_ns = first->off_cpu_ns -= shift_ns;
  self->blocked_ns = first->blocked_ns -= shift_ns;
}

/* Whether all the blocked time between two readings must belong to a wait that one of them saw. Each wake-up
 * takes a turn on a CPU, and so does a thread's start. */
static gboolean
is_one_wait (const Point *from, const Point *to, gboolean knows_turns)
{
  if (is_blocked (from) && is_blocked (to))
    return from->wait.serial == to->wait.serial;
  return knows_turns && to->turns - from->turns <= (guint64) (is_blocked (from) || from->turns == 0);
}

void
rs_ledger_add_reading (RsLedger *self, const RsReading *reading)
{
  Point *last = &g_array_index (self->points, Point, self->points->len - 1);
  Point point = make_point (reading);

  if (point.time_ns < last->time_ns)
    return;

  /* A thread that blocked and ran again would have had another turn. */
  if (!is_blocked (last) && !is_blocked (&point)
      && (reading->queued_ns < 0 ? !reading->is_late : point.turns == last->turns))
    point.blocked_ns = MIN (point.blocked_ns, last->blocked_ns);
  else if (reading->queued_ns < 0)
    point.blocked_ns = last->blocked_ns + point.off_cpu_ns - last->off_cpu_ns;

  point.follows_gap = reading->is_late && !is_one_wait (last, &point, reading->queued_ns >= 0);

  if (is_blocked (&point) && self->points->len > 1 && last[-1].wait.serial == point.wait.serial)
    {
      point.follows_gap = last->follows_gap;
      *last = point;
    }
  else
    g_array_append_val (self->points, point);
}

void
rs_ledger_add_sample (RsLedger *self, const RsLedgerSample *sample)
{
  guint place = self->samples->len;

  while (place > 0 && g_array_index (self->samples, RsLedgerSample, place - 1).time_ns > sample->time_ns)
    place--;
  g_array_insert_val (self->samples, place, *sample);
}

static guint
count_waits (const GArray *waits)
{
  return waits != NULL ? waits->len : 0;
}

static KnownWait *
get_wait (const GArray *waits, guint index)
{
  return index < count_waits (waits) ? &g_array_index (waits, KnownWait, index) : NULL;
}

static void
append_wait (GArray **waits, KnownWait wait)
{
  if (*waits == NULL)
    *waits = g_array_new (FALSE, FALSE, sizeof wait);
  g_array_append_val (*waits, wait);
}

gboolean
rs_ledger_add_wait (RsLedger *self, RsRange range, RsState state, RsStackIndex stack)
{
  const KnownWait *last = get_wait (self->waits, count_waits (self->waits) - 1);
  Point *points = (Point *) self->points->data;
  guint first = self->points->len;

  while (first > 0 && points[first - 1].time_ns >= range.start_ns - WAIT_EDGE_NS)
    if (points[--first].wait.state == RS_STATE_STOPPED)
      return FALSE;
  /* Readings that found this wait say nothing of any other. */
  for (guint i = first; i < self->points->len && points[i].time_ns <= range.end_ns; i++)
    points[i].wait = RS_NO_WAIT;
  if (self->last_seen.range.start_ns >= range.start_ns - WAIT_EDGE_NS)
    self->last_seen.state = RS_STATE_RUNNING;

  range.start_ns = MAX (range.start_ns, last != NULL ? last->range.end_ns : points[0].time_ns);
  if (range.start_ns < range.end_ns)
    append_wait (&self->waits, (KnownWait){ range, state, stack });
  return TRUE;
}

void
rs_ledger_add_brief_wait (RsLedger *self, gint64 time_ns, RsState state, RsStackIndex stack)
{
  append_wait (&self->brief_waits, (KnownWait){ { time_ns, time_ns }, state, stack });
}

/* How much of the time between two readings lies in the timed waits from @first on. */
static gint64
measure_timed_waits (const RsLedger *self, guint first, const Point *from)
{
  const KnownWait *wait;
  gint64 total_ns = 0;

  for (guint i = first; (wait = get_wait (self->waits, i)) != NULL && wait->range.start_ns < from[1].time_ns;
       i++)
    total_ns += MIN (wait->range.end_ns, from[1].time_ns) - MAX (wait->range.start_ns, from->time_ns);
  return total_ns;
}

static void
correct_lag (RsLedger *self)
{
  Point *points = (Point *) self->points->data;
  guint first_wait = count_waits (self->waits);

  for (guint i = self->points->len - 1; i-- > 0;)
    {
      gint64 timed_ns;

      while (first_wait > 0 && get_wait (self->waits, first_wait - 1)->range.end_ns > points[i].time_ns)
        first_wait--;
      timed_ns = points[i].may_lag ? measure_timed_waits (self, first_wait, &points[i]) : 0;
      points[i].off_cpu_ns = MIN (points[i].off_cpu_ns, points[i + 1].off_cpu_ns - timed_ns);
      points[i].blocked_ns = MIN (points[i].blocked_ns, points[i + 1].blocked_ns - timed_ns);
    }
}

static void
append_row (GArray *rows, gint64 *time_ns, gint64 wall_ns, RsThreadWait what)
{
  RsLedgerRow row = { *time_ns, wall_ns, what };

  if (wall_ns > 0)
    g_array_append_val (rows, row);
  *time_ns += wall_ns;
}

static void
extend_row (GArray *rows, gint64 *time_ns, gint64 wall_ns, RsThreadWait what)
{
  RsLedgerRow *last = rows->len > 0 ? &g_array_index (rows, RsLedgerRow, rows->len - 1) : NULL;

  if (last == NULL || last->what.state != what.state || last->what.stack != what.stack
      || last->what.serial != what.serial)
    {
      append_row (rows, time_ns, wall_ns, what);
      return;
    }
  last->wall_ns += wall_ns;
  *time_ns += wall_ns;
}

/* For time that seems blocked between two readings that both found the thread awake. With no wait to be seen
 * nearby, a little of it is what a hypervisor or interrupts took, which no clock of the thread counts. */
static RsThreadWait
find_nearby_wait (const RsLedger *self, guint index, gint64 blocked_ns)
{
  const Point *points = (const Point *) self->points->data;
  const KnownWait *brief = get_wait (self->brief_waits, self->next_brief_wait);
  gint64 time_ns = points[index].time_ns, distance_ns = NEARBY_NS;
  RsThreadWait nearest = { .state = blocked_ns < STOLEN_NS ? RS_STATE_RUNNABLE : RS_STATE_BLOCKED,
                           .stack = RS_NONE };

  for (const KnownWait *const *seen = (const KnownWait *[]){ &self->last_seen, brief, NULL }; *seen != NULL;
       seen++)
    if ((*seen)->state != RS_STATE_RUNNING && ABS ((*seen)->range.start_ns - time_ns) < distance_ns)
      {
        distance_ns = ABS ((*seen)->range.start_ns - time_ns);
        nearest = (RsThreadWait){ .state = (*seen)->state, .stack = (*seen)->stack };
      }
  for (guint i = index; i < self->points->len && points[i].time_ns - time_ns < distance_ns; i++)
    if (is_blocked (&points[i]))
      return (RsThreadWait){ .state = points[i].wait.state, .stack = points[i].wait.stack };
  return nearest;
}

/* Adds @wall_ns of @what around the timed waits, and those too as far as they come before @end_ns. */
static void
lay_rows (RsLedger *self, GArray *rows, gint64 *time_ns, gint64 end_ns, gint64 wall_ns, RsThreadWait what)
{
  const KnownWait *wait;

  while ((wait = get_wait (self->waits, self->next_wait)) != NULL && *time_ns < end_ns
         && wait->range.start_ns <= *time_ns + wall_ns && wait->range.start_ns < end_ns)
    {
      gint64 before_ns = MAX (wait->range.start_ns - *time_ns, 0);

      extend_row (rows, time_ns, before_ns, what);
      wall_ns -= before_ns;
      extend_row (rows, time_ns, MIN (wait->range.end_ns, end_ns) - *time_ns,
                  (RsThreadWait){ .state = wait->state, .stack = wait->stack });
      self->next_wait += wait->range.end_ns <= end_ns;
    }
  extend_row (rows, time_ns, wall_ns, what);
}

static void
pass_seen_waits (RsLedger *self, const Point *from, const Point *to)
{
  const KnownWait *brief;

  if (is_blocked (from))
    self->last_seen = (KnownWait){ { from->time_ns }, from->wait.state, from->wait.stack };
  for (; (brief = get_wait (self->brief_waits, self->next_brief_wait)) != NULL
         && brief->range.start_ns <= to->time_ns;
       self->next_brief_wait++)
    self->last_seen = *brief;
}

/* Splits the time up to point @index by state. Rows that are not blocked have no stacks yet. */
static void
split_interval (RsLedger *self, guint index, gboolean exactly, GArray *rows)
{
  const Point *to = &g_array_index (self->points, Point, index), *from = to - 1;
  gint64 time_ns = from->time_ns, timed_ns = measure_timed_waits (self, self->next_wait, from);
  gint64 wall_ns = to->time_ns - from->time_ns - timed_ns, off_cpu_ns, blocked_ns, before_ns;
  RsThreadWait before = from->wait;

  /* The end of a timed wait may have been spent waiting for a CPU. */
  self->off_cpu_ns += timed_ns;
  self->blocked_ns += CLAMP (to->blocked_ns - self->blocked_ns, 0, timed_ns);
  off_cpu_ns = CLAMP (to->off_cpu_ns - self->off_cpu_ns, 0, wall_ns);
  blocked_ns = CLAMP (to->blocked_ns - self->blocked_ns, 0, off_cpu_ns);

  pass_seen_waits (self, from, to);
  if (is_blocked (from) || is_blocked (to))
    {
      if (off_cpu_ns - blocked_ns < SLIVER_NS)
        blocked_ns = off_cpu_ns;
    }
  else if (off_cpu_ns < SLIVER_NS && !exactly)
    off_cpu_ns = blocked_ns = 0;
  else if (blocked_ns < SLIVER_NS)
    blocked_ns = 0;
  else
    before = find_nearby_wait (self, index, blocked_ns);

  if (to->follows_gap)
    before = UNKNOWN_WAIT;
  if (to->follows_gap || !is_blocked (to) || to->wait.serial == from->wait.serial)
    before_ns = blocked_ns;
  else
    before_ns = is_blocked (from) ? blocked_ns / 2 : 0;

  lay_rows (self, rows, &time_ns, to->time_ns, before_ns, before);
  lay_rows (
      self, rows, &time_ns, to->time_ns, off_cpu_ns - blocked_ns,
      (RsThreadWait){ .state = RS_STATE_RUNNABLE, .stack = to->follows_gap ? RS_NONE : from->wait.stack });
  lay_rows (self, rows, &time_ns, to->time_ns, wall_ns - off_cpu_ns, RS_NO_WAIT);
  lay_rows (self, rows, &time_ns, to->time_ns, blocked_ns - before_ns, to->wait);
  self->off_cpu_ns += off_cpu_ns;
  self->blocked_ns += blocked_ns;
}

/* A stack, and the CPU time that it has yet to be given. */
typedef struct
{
  RsStackIndex stack;
  gint64 cpu_ns;
  gboolean is_uncounted; /* It is a sample, and no row has counted it yet. */
} Share;

static void
add_share (GArray *shares, RsStackIndex stack, gint64 cpu_ns)
{
  Share share = { stack, cpu_ns };

  if (cpu_ns > 0)
    g_array_append_val (shares, share);
}

/* Scales the samples' weights to the CPU clock, up to two standard deviations; the rest is unsampled.
 * Weighing each by the time since the one before would undercount short bursts that lie between long ones. */
static void
share_among_samples (RsLedger *self, guint n_samples, gint64 cpu_ns, GArray *shares)
{
  const RsLedgerSample *samples = (const RsLedgerSample *) self->samples->data;
  gint64 total_ns = 0, period_ns = G_MAXINT64, explained_ns, weight_ns = 0, given_ns = 0, left_out_ns = 0;
  double variance = 0;

  for (guint i = 0; i < n_samples; i++)
    {
      total_ns += samples[i].weight_ns;
      period_ns = MIN (period_ns, samples[i].weight_ns);
      if (!samples[i].user_only)
        variance += (double) samples[i].weight_ns * (double) samples[i].weight_ns;
    }
  explained_ns = MIN (cpu_ns, total_ns + total_ns / 50 + 2 * period_ns + (gint64) (2 * sqrt (variance)));

  for (guint i = 0; i < n_samples; i++)
    {
      double part = (double) (weight_ns += samples[i].weight_ns) / (double) total_ns;
      gint64 due_ns = (gint64) (part * (double) explained_ns) - given_ns;
      gint64 unexplained_ns = (gint64) (part * (double) (cpu_ns - explained_ns)) - left_out_ns;

      g_array_append_val (shares, ((Share){ samples[i].stack, due_ns, TRUE }));
      given_ns += due_ns;
      if (unexplained_ns >= period_ns || i == n_samples - 1)
        {
          add_share (shares, RS_NONE, unexplained_ns);
          left_out_ns += unexplained_ns;
        }
    }

  self->surplus_ns += total_ns - explained_ns;
  self->last_sample = samples[n_samples - 1];
  self->last_sample.weight_ns = period_ns;
  self->spare_ns = CLAMP (self->spare_ns + total_ns - cpu_ns, 0, MAX_SPARE_SAMPLES * period_ns);
}

/* For CPU time in which no sample was taken. The last sample covers as much of it as its weight exceeded its
 * share by, and one period more, since the next sample is not due before that. The rest is unsampled. */
static void
share_from_spare (RsLedger *self, gint64 cpu_ns, GArray *shares)
{
  gint64 explained_ns = CLAMP (self->spare_ns + self->last_sample.weight_ns, 0, cpu_ns);

  add_share (shares, self->last_sample.stack, explained_ns);
  add_share (shares, RS_NONE, cpu_ns - explained_ns);
  self->spare_ns -= explained_ns;
  self->surplus_ns -= explained_ns;
}

/* Gives a share up to @limit_ns of CPU time, and returns how much it took. */
static gint64
append_share (GArray *rows, gint64 time_ns, Share *share, gint64 limit_ns)
{
  RsLedgerRow row = {
    time_ns, MIN (share->cpu_ns, limit_ns), { RS_STATE_RUNNING, share->stack }, share->is_uncounted
  };

  g_array_append_val (rows, row);
  share->cpu_ns -= row.wall_ns;
  share->is_uncounted = FALSE;
  return row.wall_ns;
}

/* Lays the shares end to end over the running rows of @states, which end at @end_ns. */
static void
fill_in_stacks (const GArray *states, gint64 end_ns, GArray *shares, RsStackIndex last_stack, GArray *rows)
{
  Share *next = (Share *) shares->data;
  guint n_left = shares->len;

  for (guint i = 0; i < states->len; i++)
    {
      RsLedgerRow row = g_array_index (states, RsLedgerRow, i);

      while (row.what.state == RS_STATE_RUNNING && row.wall_ns > 0 && n_left > 0)
        {
          gint64 cpu_ns = append_share (rows, row.time_ns, next, row.wall_ns);

          row.time_ns += cpu_ns;
          row.wall_ns -= cpu_ns;
          last_stack = next->stack;
          n_left -= next->cpu_ns == 0;
          next += next->cpu_ns == 0;
        }
      if (row.what.state == RS_STATE_RUNNABLE && row.what.stack == RS_NONE)
        row.what.stack = n_left > 0 ? next->stack : last_stack;
      append_row (rows, &row.time_ns, row.wall_ns, row.what);
    }
  for (; n_left > 0; n_left--)
    append_share (rows, end_ns, next++, 0);
}

static void
drop_waits (GArray *waits, guint *n_passed)
{
  if (*n_passed > 0)
    g_array_remove_range (waits, 0, *n_passed);
  *n_passed = 0;
}

static void
settle_up_to (RsLedger *self, guint last_point, guint n_samples, gboolean exactly, GArray *rows)
{
  g_autoptr (GArray) states = g_array_new (FALSE, FALSE, sizeof (RsLedgerRow));
  g_autoptr (GArray) shares = g_array_new (FALSE, FALSE, sizeof (Share));
  RsStackIndex last_stack = self->last_sample.stack;
  gint64 cpu_ns = 0;

  correct_lag (self);
  for (guint i = 1; i <= last_point; i++)
    split_interval (self, i, exactly && i == last_point, states);
  for (guint i = 0; i < states->len; i++)
    if (g_array_index (states, RsLedgerRow, i).what.state == RS_STATE_RUNNING)
      cpu_ns += g_array_index (states, RsLedgerRow, i).wall_ns;

  if (n_samples > 0)
    share_among_samples (self, n_samples, cpu_ns, shares);
  else
    share_from_spare (self, cpu_ns, shares);
  fill_in_stacks (states, g_array_index (self->points, Point, last_point).time_ns, shares, last_stack, rows);

  g_array_remove_range (self->points, 0, last_point);
  g_array_remove_range (self->samples, 0, n_samples);
  drop_waits (self->waits, &self->next_wait);
  drop_waits (self->brief_waits, &self->next_brief_wait);
}

void
rs_ledger_settle (RsLedger *self, GArray *rows)
{
  const Point *points = (const Point *) self->points->data;
  const RsLedgerSample *samples = (const RsLedgerSample *) self->samples->data;
  guint last_point = self->points->len - 1, n_samples = self->samples->len;
  gint64 now_ns = points[last_point].time_ns, until_ns = now_ns - LAG_NS;

  if (now_ns - points[0].time_ns < SAMPLE_PATIENCE_NS)
    until_ns = MIN (until_ns, n_samples > 0 ? samples[n_samples - 1].time_ns : points[0].time_ns);
  while (last_point > 0 && !is_blocked (&points[last_point]) && points[last_point].time_ns > until_ns)
    last_point--;
  while (n_samples > 0 && samples[n_samples - 1].time_ns > points[last_point].time_ns)
    n_samples--;
  if (last_point > 0)
    settle_up_to (self, last_point, n_samples, FALSE, rows);
}

void
rs_ledger_settle_all (RsLedger *self, GArray *rows)
{
  settle_up_to (self, self->points->len - 1, self->samples->len, TRUE, rows);
}

gint64
rs_ledger_get_settled_time (const RsLedger *self)
{
  return g_array_index (self->points, Point, 0).time_ns;
}

gint64
rs_ledger_take_surplus (RsLedger *self, RsStackIndex *out_stack)
{
  gint64 surplus_ns = self->surplus_ns;

  self->surplus_ns = 0;
  *out_stack = self->last_sample.stack;
  return surplus_ns;
}

void
rs_thread_wait_copy_names (RsThreadWait *self, RsCopier *copier)
{
  self->stack = rs_copy_stack (copier, self->stack);
  self->object = rs_copy_string (copier, self->object);
}

static void
copy_wait_names (GArray *waits, RsCopier *copier)
{
  for (guint i = 0; i < count_waits (waits); i++)
    get_wait (waits, i)->stack = rs_copy_stack (copier, get_wait (waits, i)->stack);
}

void
rs_ledger_copy_names (RsLedger *self, RsCopier *copier)
{
  RsLedgerSample *samples = (RsLedgerSample *) self->samples->data;

  for (guint i = 0; i < self->points->len; i++)
    rs_thread_wait_copy_names (&g_array_index (self->points, Point, i).wait, copier);
  for (guint i = 0; i < self->samples->len; i++)
    samples[i].stack = rs_copy_stack (copier, samples[i].stack);
  copy_wait_names (self->waits, copier);
  copy_wait_names (self->brief_waits, copier);
  self->last_seen.stack = rs_copy_stack (copier, self->last_seen.stack);
  self->last_sample.stack = rs_copy_stack (copier, self->last_sample.stack);
}
