/* The accounting and the detection of tick-locked loops, against a simulated scheduler. */
#include "collector/account/rs-aliasing-by-waits.h"
#include "collector/account/rs-ledger.h"

#define TICK_NS (4 * RS_NS_PER_MS)
#define STEP_NS (10 * RS_NS_PER_US)

/* A stretch of a thread's life, which repeats. Its length varies by @jitter either way. */
typedef struct
{
  RsState state;
  RsStackIndex stack;
  gint64 length_us;
  double jitter;
  gboolean is_timed;
} Stretch;

enum
{
  N_STACKS = 4
};

typedef struct
{
  GRand *random;
  RsLedger *ledger;
  RsWaitAliasing aliasing;
  GArray *rows;
  RsReading shown; /* Lagging, as /proc has it. */
  gint64 cpu_ns;
  gint64 next_poll_ns;
  guint32 seen_serial;
  gint64 biased_ns;
  gint64 true_ns[RS_N_STATES][N_STACKS];
} Simulation;

static void
step (Simulation *self, const Stretch *stretch)
{
  gint64 time_ns = self->shown.time_ns += STEP_NS;

  self->true_ns[stretch->state][stretch->stack] += STEP_NS;
  self->cpu_ns += stretch->state == RS_STATE_RUNNING ? STEP_NS : 0;
  self->biased_ns += rs_wait_aliasing_is_biased (&self->aliasing, self->cpu_ns) ? STEP_NS : 0;
  if (stretch->state == RS_STATE_RUNNING && time_ns % TICK_NS == 0)
    {
      self->shown.cpu_ns = self->cpu_ns;
      rs_ledger_add_sample (self->ledger, &(RsLedgerSample){ time_ns, TICK_NS, stretch->stack });
      rs_wait_aliasing_note_hit (&self->aliasing, self->cpu_ns);
    }
  if (time_ns >= self->next_poll_ns)
    {
      if (self->shown.wait.serial > self->seen_serial)
        rs_wait_aliasing_note_wait (&self->aliasing, self->cpu_ns);
      self->seen_serial = MAX (self->seen_serial, self->shown.wait.serial);
      rs_ledger_add_reading (self->ledger, &self->shown);
      self->next_poll_ns = time_ns + g_rand_int_range (self->random, 1500, 4500) * RS_NS_PER_US;
    }
  if (time_ns % (200 * RS_NS_PER_MS) == 0)
    rs_ledger_settle (self->ledger, self->rows);
}

static void
simulate (Simulation *self, guint32 seed, const Stretch *stretches, guint n_stretches, gint64 length_ns)
{
  *self = (Simulation){ g_rand_new_with_seed (seed), .shown.wait = RS_NO_WAIT };
  self->ledger = rs_ledger_new (&self->shown);
  self->rows = g_array_new (FALSE, FALSE, sizeof (RsLedgerRow));
  rs_wait_aliasing_init (&self->aliasing, TICK_NS, 0);

  for (guint32 i = 0; self->shown.time_ns < length_ns; i++)
    {
      const Stretch *stretch = &stretches[i % n_stretches];
      gint64 start_ns = self->shown.time_ns;
      double factor = 1 + stretch->jitter * g_rand_double_range (self->random, -1, 1);

      self->shown.wait = stretch->state > RS_STATE_RUNNABLE
                             ? (RsThreadWait){ stretch->state, stretch->stack, i + 1 }
                             : RS_NO_WAIT;
      if (stretch->state != RS_STATE_RUNNING)
        self->shown.cpu_ns = self->cpu_ns;
      while (self->shown.time_ns
             < start_ns + (gint64) (factor * (double) (stretch->length_us * RS_NS_PER_US)))
        step (self, stretch);
      if (stretch->is_timed)
        rs_ledger_add_wait (self->ledger, (RsRange){ start_ns, self->shown.time_ns }, stretch->state,
                            stretch->stack);
      self->shown.queued_ns += stretch->state == RS_STATE_RUNNABLE ? self->shown.time_ns - start_ns : 0;
      self->shown.turns += stretch->state != RS_STATE_RUNNING;
    }
  self->shown.cpu_ns = self->cpu_ns;
  rs_ledger_add_reading (self->ledger, &self->shown);
  rs_ledger_settle_all (self->ledger, self->rows);
}

static void
clear_simulation (Simulation *self)
{
  g_rand_free (self->random);
  rs_ledger_free (self->ledger);
  g_array_unref (self->rows);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Simulation, clear_simulation)

/* A @stack of N_STACKS is any. */
static double
sum_rows (const GArray *rows, RsState state, RsStackIndex stack)
{
  gint64 total_ns = 0;

  for (guint i = 0; i < rows->len; i++)
    {
      const RsLedgerRow *row = &g_array_index (rows, RsLedgerRow, i);

      total_ns +=
          row->what.state == state && (stack == N_STACKS || row->what.stack == stack) ? row->wall_ns : 0;
    }
  return (double) total_ns;
}

static void
assert_share (const Simulation *self, RsState state, RsStackIndex stack, double tolerance)
{
  double true_ns = (double) self->true_ns[state][stack];

  g_assert_cmpfloat_with_epsilon (sum_rows (self->rows, state, state == RS_STATE_RUNNABLE ? N_STACKS : stack),
                                  true_ns, true_ns * tolerance);
}

static void
test_totals_and_tiling (void)
{
  static const Stretch life[] = {
    { RS_STATE_RUNNING, 0, 9000, 0.9 }, { RS_STATE_RUNNABLE, 0, 5000, 0.9 },
    { RS_STATE_RUNNING, 1, 3000, 0.9 }, { RS_STATE_LOCK, 2, 20000, 0.9 },
    { RS_STATE_RUNNING, 1, 500, 0.9 },  { RS_STATE_IO, 3, 8000, 0.9 },
  };

  for (guint32 seed = 1; seed <= 10; seed++)
    {
      g_auto (Simulation) simulation;
      gint64 time_ns = 0;

      simulate (&simulation, seed, life, G_N_ELEMENTS (life), 20 * RS_NS_PER_S);
      for (guint i = 0; i < simulation.rows->len; i++)
        {
          const RsLedgerRow *row = &g_array_index (simulation.rows, RsLedgerRow, i);

          g_assert_cmpint (row->time_ns, ==, time_ns);
          g_assert_cmpint (row->wall_ns, >, 0);
          time_ns += row->wall_ns;
        }
      g_assert_cmpint (time_ns, ==, simulation.shown.time_ns);
      g_assert_cmpfloat_with_epsilon (sum_rows (simulation.rows, RS_STATE_RUNNING, N_STACKS),
                                      (double) simulation.cpu_ns, RS_NS_PER_MS);
      assert_share (&simulation, RS_STATE_RUNNABLE, 0, 0.02);
      assert_share (&simulation, RS_STATE_RUNNING, 0, 0.06);
      assert_share (&simulation, RS_STATE_RUNNING, 1, 0.12);
      assert_share (&simulation, RS_STATE_LOCK, 2, 0.05);
      assert_share (&simulation, RS_STATE_IO, 3, 0.1);
    }
}

static void
test_short_bursts_between_long_ones (void)
{
  Stretch life[41] = { { RS_STATE_RUNNING, 0, 20000, 0.5 } };
  g_auto (Simulation) simulation;

  for (guint i = 1; i < G_N_ELEMENTS (life); i++)
    life[i] =
        i % 2 == 1 ? (Stretch){ RS_STATE_SLEEP, 2, 1000, 0.9 } : (Stretch){ RS_STATE_RUNNING, 1, 100, 0.5 };
  simulate (&simulation, 1, life, G_N_ELEMENTS (life), 100 * RS_NS_PER_S);
  assert_share (&simulation, RS_STATE_RUNNING, 1, 0.1);
}

static double
sum_first_wait (guint64 turns)
{
  g_autoptr (RsLedger) ledger = rs_ledger_new (&(RsReading){ .wait = RS_NO_WAIT });
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (RsLedgerRow));

  rs_ledger_add_reading (
      ledger,
      &(RsReading){ 100 * RS_NS_PER_MS, RS_NS_PER_MS, 0, turns, { RS_STATE_LOCK, 2, 1 }, .is_late = TRUE });
  rs_ledger_settle_all (ledger, rows);
  return sum_rows (rows, RS_STATE_LOCK, 2);
}

/* A thread that has had only one turn on a CPU can have waited only once. */
static void
test_late_first_reading (void)
{
  g_assert_cmpfloat (sum_first_wait (1), ==, 99 * RS_NS_PER_MS);
  g_assert_cmpfloat (sum_first_wait (2), ==, 0);
}

static void
test_time_without_samples (void)
{
  g_autoptr (RsLedger) ledger = rs_ledger_new (&(RsReading){ .wait = RS_NO_WAIT });
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (RsLedgerRow));

  rs_ledger_add_sample (ledger, &(RsLedgerSample){ TICK_NS, TICK_NS, 1 });
  rs_ledger_add_reading (ledger, &(RsReading){ 100 * TICK_NS, 100 * TICK_NS, .wait = RS_NO_WAIT });
  rs_ledger_settle_all (ledger, rows);
  g_assert_cmpfloat (sum_rows (rows, RS_STATE_RUNNING, N_STACKS), ==, 100 * TICK_NS);
  g_assert_cmpfloat (sum_rows (rows, RS_STATE_RUNNING, RS_NONE), >, 90 * TICK_NS);
}

/* The part of the time in which the timer was judged to be biased. */
static double
judge_loop (guint32 seed, gint64 offset_us, gint64 work_us, gint64 period_us, double jitter)
{
  const Stretch life[] = { { RS_STATE_SLEEP, 0, offset_us, 0 },
                           { RS_STATE_RUNNING, 1, work_us, jitter },
                           { RS_STATE_SLEEP, 0, period_us - work_us - offset_us, jitter } };
  g_auto (Simulation) simulation;

  simulate (&simulation, seed, life, G_N_ELEMENTS (life), 5 * RS_NS_PER_S);
  return (double) simulation.biased_ns / (double) simulation.shown.time_ns;
}

static void
test_wait_aliasing (void)
{
  static const gint64 loops_us[][2] = { { 4000, 20000 }, { 2000, 10000 }, { 500, 8000 }, { 1000, 4000 },
                                        { 6000, 16000 }, { 2000, 5000 },  { 300, 2000 } };
  double false_alarms = 0, n_judged = 0;

  for (guint i = 0; i < G_N_ELEMENTS (loops_us); i++)
    for (gint64 offset_us = 130; offset_us < 1700; offset_us += 490)
      {
        g_test_message ("%u at %d", i, (int) offset_us);
        g_assert_cmpfloat (judge_loop (1, offset_us, loops_us[i][0], loops_us[i][1], 0), >, 0.85);
        false_alarms += judge_loop (offset_us, offset_us, loops_us[i][0], loops_us[i][1], 0.9);
        n_judged++;
      }
  g_assert_cmpfloat (false_alarms / n_judged, <, 0.1);
}

#define MS RS_NS_PER_MS

static gint64
sum_blocked (const GArray *rows, RsStackIndex stack)
{
  gint64 total_ns = 0;

  for (guint i = 0; i < rows->len; i++)
    if (g_array_index (rows, RsLedgerRow, i).what.state >= RS_STATE_BLOCKED
        && g_array_index (rows, RsLedgerRow, i).what.stack == stack)
      total_ns += g_array_index (rows, RsLedgerRow, i).wall_ns;
  return total_ns;
}

/* A wait in stack 1 is seen for 10 ms. The next reading comes a second late. */
static void
test_late_reading (void)
{
  static const struct
  {
    guint64 turns;
    RsThreadWait wait;
    gint64 first_ms, unknown_ms;
  } cases[] = {
    { 1, { RS_STATE_SLEEP, 1, 1 }, 1010, 0 },      /* It slept on. */
    { 2, { RS_STATE_RUNNING, RS_NONE }, 1010, 0 }, /* It woke once, and still runs. */
    { 2, { RS_STATE_SLEEP, 2, 2 }, 10, 1000 },     /* Nobody saw where one wait gave way to the other. */
    { 40, { RS_STATE_RUNNING, RS_NONE }, 10, 1000 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (RsLedger) ledger =
          rs_ledger_new (&(RsReading){ .turns = 1, .wait = { RS_STATE_SLEEP, 1, 1 } });
      g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (RsLedgerRow));

      rs_ledger_add_reading (ledger, &(RsReading){ 10 * MS, 0, 0, 1, { RS_STATE_SLEEP, 1, 1 } });
      rs_ledger_add_reading (ledger, &(RsReading){ 1010 * MS, 0, 0, cases[i].turns, cases[i].wait, TRUE });
      rs_ledger_settle_all (ledger, rows);
      g_assert_cmpint (sum_blocked (rows, 1), ==, cases[i].first_ms * MS);
      g_assert_cmpint (sum_blocked (rows, 2), ==, 0);
      g_assert_cmpint (sum_blocked (rows, RS_NONE), ==, cases[i].unknown_ms * MS);
    }
}

/* However the clock cuts samples into rows, or leaves them no time at all. */
static void
test_each_sample_counts_once (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (7);
  g_autoptr (RsLedger) ledger = rs_ledger_new (&(RsReading){ .wait = RS_NO_WAIT });
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (RsLedgerRow));
  RsReading reading = { .wait = RS_NO_WAIT };
  guint taken[N_STACKS] = { 0 }, counted[N_STACKS] = { 0 };

  for (guint i = 0; i < 5000; i++)
    {
      RsStackIndex stack = g_rand_int_range (random, 0, N_STACKS);

      reading.time_ns += 3 * MS;
      reading.cpu_ns += i % 500 < 100 ? 0 : g_rand_int_range (random, 0, 3 * MS);
      reading.turns++;
      if (g_rand_boolean (random))
        {
          rs_ledger_add_sample (ledger, &(RsLedgerSample){ reading.time_ns, TICK_NS, stack });
          taken[stack]++;
        }
      rs_ledger_add_reading (ledger, &reading);
      if (i % 37 == 0)
        rs_ledger_settle (ledger, rows);
    }
  rs_ledger_settle_all (ledger, rows);
  for (guint i = 0; i < rows->len; i++)
    if (g_array_index (rows, RsLedgerRow, i).n_samples > 0)
      counted[g_array_index (rows, RsLedgerRow, i).what.stack] +=
          g_array_index (rows, RsLedgerRow, i).n_samples;
  g_assert_cmpmem (counted, sizeof counted, taken, sizeof taken);
}

/* Readings nearly always find the long wait, and hardly ever the short one. */
static void
test_timed_waits (void)
{
  static const Stretch life[] = {
    { RS_STATE_RUNNING, 0, 700, 0.9 }, { RS_STATE_SLEEP, 1, 100, 0.9, TRUE },
    { RS_STATE_RUNNING, 0, 300, 0.9 }, { RS_STATE_RUNNABLE, 0, 400, 0.9 },
    { RS_STATE_RUNNING, 0, 300, 0.9 }, { RS_STATE_LOCK, 2, 6000, 0.9, TRUE },
  };

  for (guint32 seed = 1; seed <= 10; seed++)
    {
      g_auto (Simulation) simulation;
      gint64 time_ns = 0;

      simulate (&simulation, seed, life, G_N_ELEMENTS (life), 5 * RS_NS_PER_S);
      for (guint i = 0; i < simulation.rows->len; i++)
        {
          g_assert_cmpint (g_array_index (simulation.rows, RsLedgerRow, i).time_ns, ==, time_ns);
          time_ns += g_array_index (simulation.rows, RsLedgerRow, i).wall_ns;
        }
      g_assert_cmpint (time_ns, ==, simulation.shown.time_ns);
      assert_share (&simulation, RS_STATE_SLEEP, 1, 0.001);
      assert_share (&simulation, RS_STATE_LOCK, 2, 0.005);
      g_assert_cmpfloat_with_epsilon (sum_rows (simulation.rows, RS_STATE_RUNNING, N_STACKS),
                                      simulation.cpu_ns, simulation.cpu_ns / 500.0);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/ledger/totals-and-tiling", test_totals_and_tiling);
  g_test_add_func ("/ledger/short-bursts-between-long-ones", test_short_bursts_between_long_ones);
  g_test_add_func ("/ledger/time-without-samples", test_time_without_samples);
  g_test_add_func ("/ledger/wait-aliasing", test_wait_aliasing);
  g_test_add_func ("/ledger/late-reading", test_late_reading);
  g_test_add_func ("/ledger/each-sample-counts-once", test_each_sample_counts_once);
  g_test_add_func ("/ledger/late-first-reading", test_late_first_reading);
  g_test_add_func ("/ledger/timed-waits", test_timed_waits);
  return g_test_run ();
}
