/* The kernel's totals for threads and processes, and what the table of processes shows. */
#include <signal.h>

#include "../collector/recording.h"

#define MB (1 << 20)
#define PAGES_PER_MB 256
/* What libc and libringside add. */
#define SLACK_MB 6
#define SLACK_FAULTS 1000

static const char *
get_program (const char *name)
{
  return g_test_get_filename (G_TEST_BUILT, "kernel", name, NULL);
}

static const RsProcess *
find_process (const RsProfile *profile, const char *last_argument)
{
  for (guint i = 0; i < profile->n_processes; i++)
    if (g_str_has_suffix (rs_profile_get_string (profile, profile->processes[i]->command_line),
                          last_argument))
      return profile->processes[i];
  g_assert_not_reached ();
}

static const RsThread *
find_thread (const RsProfile *profile, const char *name)
{
  for (guint i = 0; i < profile->n_threads; i++)
    if (g_str_equal (rs_profile_get_string (profile, profile->threads[i]->name), name))
      return profile->threads[i];
  g_assert_not_reached ();
}

static void
assert_memory (const RsProcess *process, guint64 peak_mb, guint64 touched_mb)
{
  g_assert_cmpuint (process->peak_resident_bytes, >=, peak_mb * MB);
  g_assert_cmpuint (process->peak_resident_bytes, <, (peak_mb + SLACK_MB) * MB);
  g_assert_cmpuint (process->usage.minor_faults, >=, touched_mb * PAGES_PER_MB);
  g_assert_cmpuint (process->usage.minor_faults, <, touched_mb * PAGES_PER_MB + SLACK_FAULTS);
}

static void
test_short_children (void)
{
  g_autoptr (RsProfile) profile = rs_test_record_without_perf (get_program ("family"), "parent");
  const RsProcess *parent = find_process (profile, " parent"), *small = find_process (profile, " small");
  const RsProcess *execed = find_process (profile, " execed"), *killed = find_process (profile, " killed");

  g_assert_cmpuint (profile->n_processes, ==, 4);
  assert_memory (parent, 64, 64);
  assert_memory (small, 8, 8);
  assert_memory (execed, 24, 28);
  g_assert_cmpint (parent->exit_code, ==, 0);
  g_assert_cmpint (small->exit_code, ==, 3);
  g_assert_cmpint (execed->exit_code, ==, 5);
  g_assert_cmpint (killed->exit_code, ==, -1);
  g_assert_cmpint (killed->exit_signal, ==, SIGTERM);
  g_assert_true (profile->processes[small->parent] == parent && profile->processes[killed->parent] == parent);
  g_assert_cmpint (parent->start_ns, <, small->start_ns);
  g_assert_cmpint (small->start_ns, <, small->end_ns);
  g_assert_cmpint (small->end_ns, <, execed->end_ns);
  g_assert_cmpint (small->usage.user_ns + small->usage.system_ns, >, 0);
}

static void
test_threads (gconstpointer program)
{
  g_autoptr (RsProfile) profile = rs_test_record (get_program (program), "threads");
  const RsUsage *user = &find_thread (profile, "user")->usage,
                *system = &find_thread (profile, "system")->usage;
  const RsUsage *total = &profile->processes[0]->usage;

  g_assert_cmpint (user->user_ns, >, 2 * user->system_ns);
  g_assert_cmpint (system->system_ns, >, 2 * system->user_ns);
  g_assert_cmpuint (user->minor_faults, <, SLACK_FAULTS);
  g_assert_cmpuint (system->minor_faults, >=, 16 * PAGES_PER_MB);
  /* From outside, user and system time are each rounded down to 10 ms. */
  g_assert_cmpint (total->user_ns + total->system_ns, >=, (400 - 2 * 10) * RS_NS_PER_MS);
  g_assert_cmpint (total->user_ns + total->system_ns, <, (450 + 3 * rs_test_get_slack_ms ()) * RS_NS_PER_MS);
}

static void
test_static (void)
{
  g_autoptr (RsProfile) profile = rs_test_record (get_program ("family_static"), "large");

  assert_memory (profile->processes[0], 96, 96);
}

static void
test_title (void)
{
  g_autoptr (RsProfile) profile = rs_test_record (get_program ("family"), "server");

  g_assert_true (profile->processes[find_process (profile, "family: worker")->parent]
                 == find_process (profile, " server"));
}

static void
test_attached (void)
{
  RsTestChild program = rs_test_child_start (get_program ("family"), "phases"), recorder;
  g_autofree char *pid = g_strdup_printf ("%d", program.pid);
  g_autoptr (RsProfile) profile = NULL;

  rs_test_child_expect_ok (&program);
  recorder = rs_test_start_recording ("--control-fd=3", "--pid", pid);
  rs_profile_unref (rs_test_await_stack (rs_test_output (), "main"));
  rs_test_send (program.input, "\n");
  rs_test_child_expect_ok (&program);
  rs_test_send (recorder.control, "stop\n");
  g_assert_cmpint (rs_test_child_finish (&recorder), ==, 0);
  g_assert_cmpint (rs_test_child_finish (&program), ==, 0);

  profile = rs_test_load (rs_test_output ());
  assert_memory (profile->processes[0], 8, 8);
  g_assert_cmpuint (profile->threads[0]->usage.minor_faults, ==, profile->processes[0]->usage.minor_faults);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/usage/short-children", test_short_children);
  g_test_add_data_func ("/usage/threads", "family", test_threads);
  g_test_add_data_func ("/usage/threads-from-outside", "family_static", test_threads);
  g_test_add_func ("/usage/static", test_static);
  g_test_add_func ("/usage/title", test_title);
  g_test_add_func ("/usage/attached", test_attached);
  return g_test_run ();
}
