/* The ptrace sampler sees threads that have no libringside, and changes nothing in them. */
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "collector/host/rs-proc.h"
#include "collector/sampling/rs-safe-stop.h"
#include "recording.h"

static RsTestChild
attach (GPid pid, const char *duration)
{
  g_autofree char *target = g_strdup_printf ("--pid=%d", pid);

  return rs_test_start_recording ("--sampler=ptrace", target, duration);
}

static gboolean
mentions (GPid pid, const char *name, const char *text)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/%s", pid, name);
  g_autofree char *content = NULL;

  g_assert_true (g_file_get_contents (path, &content, NULL, NULL));
  return strstr (content, text) != NULL;
}

static void
test_transfers (gconstpointer program)
{
  g_autoptr (RsProfile) profile = rs_test_record ("--sampler=ptrace", rs_test_program (program));

  rs_test_assert_tiled (profile);
  g_assert_cmpfloat (rs_test_cpu_ms (profile, "main"), >, 100);
  g_assert_true (g_str_has_prefix (rs_profile_get_string (profile, profile->threads[0]->samplers), "ptrace"));
}

static void
test_threads_keep_their_registers (void)
{
  g_autoptr (RsProfile) profile =
      rs_test_record_without_perf (rs_test_program ("registers_static"), "200", "3");

  g_assert_cmpfloat (rs_test_cpu_ms (profile, "hold_registers"), >, 400);
  g_assert_true (rs_test_has_warning (profile, "linked statically"));
}

static void
test_stack_that_must_grow (void)
{
  g_autoptr (RsProfile) profile =
      rs_test_record_without_perf ("sh", "-c", "\"$0\"; exit", rs_test_program ("stack_edge_static"));

  if (!rs_test_skip_if_emulated ())
    g_assert_cmpfloat (rs_test_cpu_ms (profile, "work_at_edge"), >, 200);
}

static void
test_ignored_sigchld_stays_unnoticed (void)
{
  g_autoptr (RsProfile) profile = rs_test_record_without_perf (rs_test_program ("brood_static"));

  g_assert_cmpfloat (rs_test_cpu_ms (profile, "main work_alone"), >, 40);
}

static void
test_attaching_leaves_nothing_behind (void)
{
  RsTestChild program = rs_test_child_start (rs_test_program ("registers_static"), "1200");
  g_autoptr (RsProfile) profile = NULL;
  RsTestChild collector;

  rs_test_child_expect_ok (&program);
  collector = attach (program.pid, "--duration=500ms");
  g_assert_cmpint (rs_test_child_finish (&collector), ==, 0);
  g_assert_false (mentions (program.pid, "timers", "ID:"));
  g_assert_true (mentions (program.pid, "status", "TracerPid:\t0\n"));
  g_assert_cmpint (rs_test_child_finish (&program), ==, 0);
  profile = rs_test_load (rs_test_output ());
  if (!rs_test_skip_if_emulated ())
    g_assert_cmpfloat (rs_test_cpu_ms (profile, "hold_registers"), >, 100);
}

static void
test_other_tracer_is_named (void)
{
  RsTestChild program = rs_test_child_start (rs_test_program ("registers_static"), "800");
  g_autoptr (RsProfile) profile = NULL;
  RsTestChild collector;

  rs_test_child_expect_ok (&program);
  g_assert_no_errno ((int) ptrace (PTRACE_SEIZE, program.pid, NULL, NULL));
  collector = attach (program.pid, "--duration=500ms");
  g_assert_cmpint (rs_test_child_finish (&collector), ==, 0);
  g_assert_cmpint (rs_test_child_finish (&program), ==, 0);
  profile = rs_test_load (rs_test_output ());
  g_assert_true (rs_test_has_warning (profile, "another tracer"));
}

static void
test_collector_dies_at_any_moment (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (3);
  RsTestChild program = rs_test_child_start (rs_test_program ("registers_static"), "700", "2");

  rs_test_child_expect_ok (&program);
  for (guint i = 0; i < 16; i++)
    {
      RsTestChild collector = attach (program.pid, "--duration=10s");

      g_usleep (g_rand_int_range (random, 5000, 60000));
      kill (collector.pid, SIGKILL);
      rs_test_child_finish (&collector);
    }
  rs_test_child_expect_ok (&program);
  g_assert_cmpint (rs_test_child_finish (&program), ==, 0);
}

static gboolean
would_stop_sleeper (clockid_t timer_clock)
{
  pid_t pid = fork (), sleeper;
  RsProcStat stat;

  if (pid == 0)
    {
      timer_create (timer_clock,
                    &(struct sigevent){
                        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG, ._sigev_un._tid = getpid () },
                    &(timer_t){ 0 });
      _exit (ppoll (NULL, 0, &(struct timespec){ 60 }, NULL));
    }
  while (rs_proc_read_stat (pid, pid, &stat) && stat.state != 'S')
    g_usleep (1000);
  sleeper = rs_safe_stop_find_sleeper (pid);
  kill (pid, SIGKILL);
  waitpid (pid, NULL, 0);
  return sleeper == pid;
}

static void
test_sleeper_with_cpu_timer_is_spared (void)
{
  g_assert_true (would_stop_sleeper (CLOCK_MONOTONIC));
  g_assert_false (would_stop_sleeper (CLOCK_THREAD_CPUTIME_ID));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/ptrace/transfers", "transfers", test_transfers);
  g_test_add_data_func ("/ptrace/static-transfers", "transfers_static", test_transfers);
  g_test_add_func ("/ptrace/threads-keep-their-registers", test_threads_keep_their_registers);
  g_test_add_func ("/ptrace/stack-that-must-grow", test_stack_that_must_grow);
  g_test_add_func ("/ptrace/ignored-sigchld-stays-unnoticed", test_ignored_sigchld_stays_unnoticed);
  g_test_add_func ("/ptrace/attaching-leaves-nothing-behind", test_attaching_leaves_nothing_behind);
  g_test_add_func ("/ptrace/other-tracer-is-named", test_other_tracer_is_named);
  g_test_add_func ("/ptrace/collector-dies-at-any-moment", test_collector_dies_at_any_moment);
  g_test_add_func ("/ptrace/sleeper-with-cpu-timer-is-spared", test_sleeper_with_cpu_timer_is_spared);
  return g_test_run ();
}
