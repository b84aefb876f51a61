/* The flight recorder on a program whose names never repeat. */
#include <stdlib.h>

#include "recording.h"

#define N_STEPS 40000
#define TEXT_BYTES 1000

static const char *
get_text (const RsProfile *profile, const RsThread *thread, guint32 marker)
{
  guint32 field = rs_thread_find_marker_field (thread, marker, rs_profile_find_string (profile, "name"));

  g_assert_cmpuint (field, !=, RS_NONE);
  return rs_profile_get_string (profile, thread->fields.value[field].string);
}

static guint32
find_marker (const RsProfile *profile, const RsThread *thread, const char *name, RsMarkerPhase phase)
{
  for (guint32 i = 0; i < thread->markers.rows.length; i++)
    if (g_str_equal (rs_profile_get_string (profile, thread->markers.name[i]), name)
        && thread->markers.phase[i] == phase)
      return i;
  g_error ("No marker %s", name);
}

/* Each step must have its own text, scope and stack. */
static void
assert_steps (const RsProfile *profile, const RsThread *thread)
{
  const RsSpanTable *steps = &thread->levels[1].spans;
  RsStringIndex note = rs_profile_find_string (profile, "Note");
  guint32 span = steps->rows.length;
  long step = N_STEPS;

  for (guint32 i = thread->markers.rows.length; i-- > 0 && span > 0;)
    if (thread->markers.name[i] == note)
      {
        g_autofree char *scope = g_strdup_printf ("Step %ld", --step);
        RsStackIndex stack = thread->markers.stack[i];

        g_assert_cmpint (strtol (get_text (profile, thread, i), NULL, 10), ==, step);
        g_assert_true (rs_test_stack_has (profile, stack, "main take_step"));
        g_assert_cmpstr (rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack)), ==,
                         scope);
        stack = steps->stack[--span];
        g_assert_cmpstr (rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack)), ==,
                         scope);
        g_assert_cmpuint (profile->stacks.prefix[stack], ==, thread->levels[0].spans.stack[0]);
      }
  g_assert_cmpint (step, ==, 0);
}

static double
sum_counter (const RsProfile *profile, const char *name)
{
  double sum = 0;

  for (guint32 i = 0; i < profile->n_counters; i++)
    if (profile->counters[i]->name == rs_profile_find_string (profile, name))
      for (guint32 row = 0; row < profile->counters[i]->samples.rows.length; row++)
        sum += profile->counters[i]->samples.delta[row];
  return sum;
}

static void
assert_what_stayed_open (const RsProfile *profile)
{
  const RsThread *thread = profile->threads[0];
  guint32 open;

  open = find_marker (profile, thread, "Open", RS_MARKER_INTERVAL);
  g_assert_cmpstr (get_text (profile, thread, open), ==, "since the start");
  g_assert_true (rs_test_stack_has (profile, thread->markers.stack[open], "main capture_early"));
  find_marker (profile, thread, "Long task", RS_MARKER_INTERVAL);
  /* An emulated collector may not get to look at that thread before the program ends. */
  if (!rs_test_is_emulated ())
    g_assert_cmpfloat (rs_test_sum_ms (profile, "wait_for_ever", RS_STATE_SLEEP), >, 0);
  g_assert_cmpfloat (sum_counter (profile, "Steps"), ==, N_STEPS);
  g_assert_cmpstr (rs_profile_get_string (profile, profile->processes[thread->process]->name), ==, "churn");
}

/* The texts are five times the limit, but compress so well that no event has to go. */
static void
test_names_stay_intact (gconstpointer place)
{
  RsTestChild child =
      rs_test_start_recording ("--keep-last=8MB", place, rs_test_program ("churn"), G_STRINGIFY (N_STEPS));
  g_autoptr (RsProfile) profile = NULL;

  /* A program elsewhere has no input to wait for, and its output goes another way. */
  if (g_str_equal (place, "--"))
    rs_test_child_expect_ok (&child);
  g_assert_cmpint (rs_test_child_finish (&child), ==, 0);
  profile = rs_test_load (rs_test_output ());
  assert_steps (profile, profile->threads[0]);
  assert_what_stayed_open (profile);
}

static gint64
read_heap_bytes (GPid pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/status", pid);
  g_autofree char *status = NULL;

  g_assert_true (g_file_get_contents (path, &status, NULL, NULL));
  return 1024 * g_ascii_strtoll (strstr (status, "RssAnon:") + strlen ("RssAnon:"), NULL, 10);
}

static void
test_text_is_forgotten (void)
{
  gint64 deadline_us = g_get_monotonic_time () + 60 * G_TIME_SPAN_SECOND;
  g_autoptr (RsProfile) profile = NULL;
  RsTestChild child;

#ifdef __SANITIZE_ADDRESS__
  g_test_skip ("The sanitizer keeps freed memory");
  return;
#endif
  child = rs_test_start_recording ("--keep-last=100ms", rs_test_program ("churn"), G_STRINGIFY (N_STEPS));
  rs_test_child_expect_ok (&child);
  do
    {
      g_usleep (300 * G_TIME_SPAN_MILLISECOND);
      g_assert_cmpint (g_get_monotonic_time (), <, deadline_us);
    }
  while (read_heap_bytes (child.pid) > N_STEPS * TEXT_BYTES);
  g_assert_cmpint (rs_test_child_finish (&child), ==, 0);
  profile = rs_test_load (rs_test_output ());
  assert_what_stayed_open (profile);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  /* In place of ssh, it runs its last argument here. */
  g_setenv ("RINGSIDE_SSH", "sh -c 'shift 3; eval \"$1\"' sh", TRUE);
  g_setenv ("RINGSIDE_REMOTE", g_getenv ("RINGSIDE_TEST_COMMAND"), TRUE);
  g_test_add_data_func ("/flight/names-stay-intact", "--", test_names_stay_intact);
  g_test_add_data_func ("/flight/names-stay-intact-elsewhere", "--ssh=here", test_names_stay_intact);
  g_test_add_func ("/flight/text-is-forgotten", test_text_is_forgotten);
  return g_test_run ();
}
