/* The choice of a thread's sampler. */
#include "collector/sampling/rs-sampler-policy.h"

#define NONE RS_SAMPLER_KIND_NONE
#define TIMER RS_SAMPLER_KIND_TIMER
#define SIGNAL RS_SAMPLER_KIND_PERF_SIGNAL
#define BUFFER RS_SAMPLER_KIND_PERF_BUFFER
#define PTRACE RS_SAMPLER_KIND_PTRACE
#define LIBRARY .has_timer = TRUE
#define NO_PERF .perf_is_refused = TRUE
#define ALIASED .is_aliased = TRUE, .can_be_probed = TRUE, .probes_disagree = TRUE

static void
test_table (void)
{
  /* clang-format off */
  static const struct
  {
    RsSamplerFacts facts;
    RsSamplerKind kind;
    RsShortfall shortfall;
    gboolean probes;
  } rows[] = {
    { { LIBRARY }, TIMER },
    { { LIBRARY, NO_PERF }, TIMER },
    { { LIBRARY, ALIASED }, SIGNAL },
    { { LIBRARY, ALIASED, .signal_is_private = TRUE }, BUFFER },
    { { LIBRARY, ALIASED, NO_PERF }, TIMER, .probes = TRUE },
    { { LIBRARY, .is_aliased = TRUE, .can_be_probed = TRUE, NO_PERF }, TIMER },
    { { LIBRARY, .is_aliased = TRUE, NO_PERF }, TIMER, RS_SHORTFALL_ALIASED },
    { { LIBRARY, .is_above_tick = TRUE }, SIGNAL },
    { { LIBRARY, .is_above_tick = TRUE, .is_idle = TRUE }, TIMER },
    { { LIBRARY, .is_above_tick = TRUE, NO_PERF }, TIMER, RS_SHORTFALL_TICK_RATE },
    { { LIBRARY, .signal_is_lost = TRUE }, BUFFER },
    { { LIBRARY, .signal_is_lost = TRUE, NO_PERF }, PTRACE },

    { { .library_may_come = TRUE }, NONE },
    { { RS_SAMPLER_AUTO }, BUFFER },
    { { .is_idle = TRUE }, NONE },
    { { NO_PERF }, PTRACE },
    { { NO_PERF, .is_idle = TRUE }, PTRACE },
    { { NO_PERF, ALIASED }, PTRACE, .probes = TRUE },
    { { NO_PERF, .ptrace_is_stuck = TRUE }, PTRACE, RS_SHORTFALL_UNSAMPLED },
    { { NO_PERF, .ptrace_is_refused = TRUE }, NONE, RS_SHORTFALL_UNSAMPLED },
    { { .needs_live_memory = TRUE }, PTRACE },
    { { .needs_live_memory = TRUE, .ptrace_is_stuck = TRUE }, BUFFER },
    { { .needs_live_memory = TRUE, .ptrace_is_refused = TRUE }, BUFFER },

    { { RS_SAMPLER_TIMER, LIBRARY, ALIASED }, TIMER },
    { { RS_SAMPLER_TIMER, .library_may_come = TRUE }, NONE },
    { { RS_SAMPLER_TIMER }, NONE, RS_SHORTFALL_UNSAMPLED },
    { { RS_SAMPLER_KERNEL, .library_may_come = TRUE, .needs_live_memory = TRUE }, BUFFER },
    { { RS_SAMPLER_KERNEL, NO_PERF }, NONE, RS_SHORTFALL_UNSAMPLED },
    { { RS_SAMPLER_PTRACE, .library_may_come = TRUE }, PTRACE },
    { { RS_SAMPLER_PTRACE, .ptrace_is_refused = TRUE }, NONE, RS_SHORTFALL_UNSAMPLED },
  };
  /* clang-format on */

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++)
    {
      RsSamplerFacts facts = rows[i].facts;
      RsSamplerChoice choice;

      g_test_message ("row %u", i);
      g_assert_cmpint (rs_choose_sampler (&facts).kind, ==, NONE);
      facts.wants_stacks = TRUE;
      choice = rs_choose_sampler (&facts);
      g_assert_cmpstr (rs_sampler_kind_names[choice.kind], ==, rs_sampler_kind_names[rows[i].kind]);
      g_assert_cmpint (choice.shortfall, ==, rows[i].shortfall);
      g_assert_cmpint (choice.probes, ==, rows[i].probes);
    }
}

static void
test_nothing_refused_is_chosen (void)
{
  for (guint bits = 0; bits < 1 << 15; bits++)
    {
#define BIT(n) ((bits >> (n)) & 1)
      RsSamplerFacts facts = { bits >> 13, TRUE,    BIT (0), BIT (1), BIT (2),  BIT (3),  BIT (4), BIT (5),
                               BIT (6),    BIT (7), BIT (8), BIT (9), BIT (10), BIT (11), BIT (12) };
      RsSamplerChoice choice = rs_choose_sampler (&facts);

      g_assert_nonnull (choice.reason);
      g_assert_false (facts.perf_is_refused && (choice.kind == SIGNAL || choice.kind == BUFFER));
      g_assert_false (facts.ptrace_is_refused && choice.kind == PTRACE);
      g_assert_false (!facts.has_timer && (choice.kind == TIMER || choice.kind == SIGNAL));
      g_assert_false (facts.signal_is_private && choice.kind == SIGNAL);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/sampler-policy/table", test_table);
  g_test_add_func ("/sampler-policy/nothing-refused-is-chosen", test_nothing_refused_is_chosen);
  return g_test_run ();
}
