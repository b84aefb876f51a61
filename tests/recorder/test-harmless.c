/* A program behaves the same with and without the library in it, and is sampled all the same. */
#include "gecko.h"

typedef struct
{
  const char *scenario;
  int status;
  const char *samples[8]; /* Each matches some sample. */
  const char *marker;
  const char *program; /* If not harmless. */
} Case;

#define IN_CHILD "*;main;child;burn_in_child*"

static const Case cases[] = {
  { "programs", 0, { IN_CHILD } },
  { "shells", 0, { IN_CHILD } },
  { "clones", 0, { "*;run_cloned;burn_in_child*", "*;run_c11_thread;burn*" } },
  { "small_address_space", 0, { "*;small_address_space;burn*" } },
  { "locks_memory", 0, { "*;locks_memory;burn*" } },
  { "confines_itself", 0, { "*;confines_itself;burn*" } },
  { "libc_signals", 0, { "*;libc_signals;burn*" } },
  { "all_signals", 0, { "*;all_signals;burn_in_handler*", "*;all_signals;burn" } },
  { "full_signal_stack", 0, { "*;main;full_signal_stack;*;fill_signal_stack;burn_in_handler*" } },
  { "recovers", 0, { "*;recovers;burn*", "*;overflow;*;on_overflow;burn_in_handler*" } },
  { "guards_its_stack", 0, { "*;main;guards_its_stack;burn*" } },
  { "forbids_kernel_copies", 0, { "*;main;forbids_kernel_copies;guards_its_stack;burn*" } },
  { "runs_fiber", 0, { "GeckoMain;run_on_stack;burn*" } },
  { "generates_code", 0, { "*[incomplete stack];[unknown code];burn*" } },
  { "crash_by_overflow", 128 + SIGSEGV, { NULL }, "*|Crash|*SIGSEGV*stack=*;overflow;overflow" },
  { "crash_by_abort", 128 + SIGABRT, { NULL }, "*|Crash|*SIGABRT*stack=*;main;crash_by_abort;*abort*" },
  { "looks_like_go", 0, { "*;looks_like_go;*;on_signal_like_go;burn_in_handler*" } },
  { "catches", 0, { "*;catches;burn_last*" }, .program = "urgent" },
  { "has_other_sources", 0, { "*;has_other_sources;burn_last*" }, .program = "urgent" },
  { "awaits", 0, { "*;awaits;burn_last*" }, .program = "urgent" },
  { "raises_often", 0, { "*;raises_often;burn_last*" }, .program = "urgent" },
  { "changes_masks",
    0,
    { "*;describe_in_thread;burn*", "*;describe_in_handler;burn*" },
    .program = "urgent" },
  { "blocks_in_other_ways", 0, { "*;blocks_in_other_ways;burn_last*" }, .program = "urgent" },
  { "traces_child", 0, { "*;traces_child;burn_last*" }, .program = "urgent" },
  { "hands_on", 0, { "*;hands_on;burn_last*" }, .program = "urgent" },
  { "signals_threads", 0, .program = "urgent" },
  { "resets_all", 0, { "*;resets_all;burn_last*" }, .program = "urgent" },
  { "lowers_limit_by_steps", 0, { "*;lowers_limit_by_steps;count" }, .program = "confined" },
  { "locks_many_threads", 0, { "*;locks_many_threads;burn*" }, .program = "confined" },
  { "locks_most_of_allowance", 0, { "*;locks_most_of_allowance;burn*" }, .program = "confined" },
  { "spawns_on_small_stack", 0, .program = "confined" },
  { "allows_few_calls", 0, { "*;allows_few_calls;count" }, .program = "confined" },
  { "forbids_some_calls", 0, { "*;forbids_some_calls;burn*" }, .program = "confined" },
  { "forbids_counter", 0, .program = "confined" },
  { "traps_calls", 0, .program = "confined" },
};

static void
test_case (gconstpointer data)
{
  const Case *self = data;
  const char *program = recorder_program (self->program ?: "harmless");
  const char *capture = rs_test_scratch_path ("harmless.ringside");
  g_auto (RsTestRun) plain = rs_test_run ((const char *[]){ program, self->scenario, NULL });
  /* The timer alone, so that no other source makes up for a process that the library failed to enter. */
  g_auto (RsTestRun) recorded =
      rs_test_ringside ("record", "-q", "--sampler", "timer", "-o", capture, "--", program, self->scenario);
  g_autoptr (Gecko) gecko = gecko_convert (capture);

  g_assert_cmpstr (plain.err, ==, "");
  g_assert_cmpint (plain.status, ==, self->status);
  g_assert_cmpstr (recorded.err, ==, "");
  g_assert_cmpint (recorded.status, ==, self->status);
  g_assert_cmpstr (recorded.out, ==, plain.out);

  for (const char *const *pattern = self->samples; *pattern != NULL; pattern++)
    if (gecko_count_samples (gecko, *pattern) == 0)
      g_error ("No sample matches %s", *pattern);
  if (self->marker != NULL)
    gecko_get_marker (gecko, self->marker);
}

/* Each child names itself after the way in which it was started. */
static void
test_every_child_is_entered (void)
{
  static const char *const ways[] = { "posix_spawn", "posix_spawnp", "vfork",  "execlp", "execle",
                                      "fexecve",     "clearenv",     "system", "popen" };
  const char *capture = rs_test_scratch_path ("children.ringside");
  g_auto (RsTestRun) run =
      rs_test_ringside ("record", "--sampler", "timer", "-o", capture, "--", "sh", "-c",
                        "\"$0\" programs && \"$0\" shells", recorder_program ("harmless"));
  g_auto (RsTestRun) report = rs_test_ringside ("report", capture, "--format", "folded");

  g_assert_cmpint (run.status, ==, 0);
  for (guint i = 0; i < G_N_ELEMENTS (ways); i++)
    {
      g_autofree char *pattern = g_strdup_printf ("^%s;.*;child;burn_in_child", ways[i]);

      if (!g_regex_match_simple (pattern, report.out, G_REGEX_MULTILINE, 0))
        g_error ("A child of %s has no samples", ways[i]);
    }
}

/* One copy of this stack takes longer than the rate allows. */
static void
test_deep_stack_at_high_rate (void)
{
  const char *capture = rs_test_scratch_path ("deep.ringside");
  g_auto (RsTestRun) run = rs_test_ringside ("record", "--rate", "10000", "-o", capture, "--",
                                             recorder_program ("harmless"), "works_far_down");
  g_auto (RsTestRun) report = rs_test_ringside ("report", capture, "--format", "folded", "--weight", "cpu");
  g_auto (GStrv) lines = g_strsplit (g_strchomp (report.out), "\n", -1);
  double total = 0, far_down = 0;

  g_assert_cmpint (run.status, ==, 0);
  for (char **line = lines; *line != NULL; line++)
    {
      double weight = g_ascii_strtod (strrchr (*line, ' '), NULL);

      total += weight;
      far_down += strstr (*line, "works_far_down") != NULL ? weight : 0;
    }
  g_assert_cmpfloat (far_down, >, total / 2);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/harmless/", cases[i].scenario, NULL);

      g_test_add_data_func (path, &cases[i], test_case);
    }
  g_test_add_func ("/harmless/every-child-is-entered", test_every_child_is_entered);
  g_test_add_func ("/harmless/deep-stack-at-high-rate", test_deep_stack_at_high_rate);
  return g_test_run ();
}
