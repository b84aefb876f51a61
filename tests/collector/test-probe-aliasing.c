/* The check for ticks that keep step with a thread, on made-up stacks. */
#include "collector/account/rs-aliasing-by-probes.h"

#define BASE 0x7000
#define N_WORDS 8
#define N_RUNS 200

/* main () has called one of two functions, through a return address in word 2. */
static const guint64 in_first[N_WORDS] = { [2] = 0xa1, [6] = 0x51 },
                     in_second[N_WORDS] = { [2] = 0xb1, [6] = 0x51 };

static gsize
read_words (guint64 address, void *buffer, gsize length, gpointer words)
{
  g_assert_cmpuint (address - BASE + length, <=, sizeof in_first);
  memcpy (buffer, (const guint8 *) words + (address - BASE), length);
  return length;
}

static RsStackArea
as_area (const guint64 *words)
{
  return (RsStackArea){ BASE, (const guint8 *) words, sizeof in_first };
}

/* Whether a bias is found, starting afresh after each fair verdict as the collector does. */
static gboolean
finds_bias (GRand *random, double true_share, double ticks_share, guint n_pairs)
{
  g_autofree RsProbeAliasing *check = NULL;

  for (gint64 time_ns = 1; time_ns <= n_pairs; time_ns++)
    {
      RsStackArea tick = as_area (g_rand_double (random) < ticks_share ? in_first : in_second);

      if (check == NULL)
        {
          const guint64 *words = (const guint64 *) tick.bytes;
          const RsWalkFrame frames[] = { { .stack_pointer = BASE },
                                         { { NULL, words[2] - 1 }, BASE + 3 * 8 },
                                         { { NULL, words[6] - 1 }, BASE + 7 * 8 } };

          check = rs_probe_aliasing_new (&(RsWalk){ frames, G_N_ELEMENTS (frames) }, &tick);
          continue;
        }
      rs_probe_aliasing_probe (check, time_ns, read_words,
                               (gpointer) (g_rand_double (random) < true_share ? in_first : in_second));
      rs_probe_aliasing_note_tick (check, time_ns, &tick);
      if (rs_probe_aliasing_judge (check) == RS_ALIASING_BIASED)
        return TRUE;
      if (rs_probe_aliasing_judge (check) == RS_ALIASING_FAIR)
        g_clear_pointer (&check, g_free);
    }
  return FALSE;
}

static guint
count_findings (double true_share, double ticks_share, guint n_pairs)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (7);
  guint count = 0;

  for (guint run = 0; run < N_RUNS; run++)
    count += finds_bias (random, true_share, ticks_share, n_pairs);
  return count;
}

static void
test_bias_is_found (void)
{
  g_assert_cmpuint (count_findings (0.5, 1, 70), ==, N_RUNS);
  g_assert_cmpuint (count_findings (0.5, 0, 70), ==, N_RUNS);
  g_assert_cmpuint (count_findings (0.9, 0.5, 400), >=, N_RUNS * 95 / 100);
}

static void
test_fair_ticks_pass (void)
{
  g_assert_cmpuint (count_findings (1, 1, 400), ==, 0);
  g_assert_cmpuint (count_findings (0.5, 0.5, 400), <=, N_RUNS / 100);
  g_assert_cmpuint (count_findings (0.9, 0.9, 400), <=, N_RUNS / 100);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/probe-aliasing/bias-is-found", test_bias_is_found);
  g_test_add_func ("/probe-aliasing/fair-ticks-pass", test_fair_ticks_pass);
  return g_test_run ();
}
