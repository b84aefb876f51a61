#include "recording.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "formats/rs-load.h"

#define PATIENCE_US (60 * G_USEC_PER_SEC)

const char *
rs_test_program (const char *name)
{
  return g_test_get_filename (G_TEST_BUILT, "collector", name, NULL);
}

const char *
rs_test_output (void)
{
  return rs_test_scratch_path ("out.ringside");
}

RsProfile *
rs_test_load (const char *path)
{
  g_autoptr (GError) error = NULL;
  RsProfile *profile = rs_profile_load (path, NULL, &error);

  g_assert_no_error (error);
  return profile;
}

static RsProfile *
record (gboolean forbids_perf, const char *const *arguments)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) argv = NULL;
  g_auto (RsTestRun) run = { 0 };

  if (forbids_perf)
    g_strv_builder_add_many (builder, rs_test_program ("forbid"), "perf", NULL);
  g_strv_builder_add_many (builder, g_getenv ("RINGSIDE_TEST_COMMAND"), "record", "-o", rs_test_output (),
                           NULL);
  g_strv_builder_addv (builder, (const char **) arguments);
  argv = g_strv_builder_end (builder);
  run = rs_test_run ((const char *const *) argv);
  if (run.status != 0)
    g_error ("status %d: %s", run.status, run.err);
  return rs_test_load (rs_test_output ());
}

RsProfile *
rs_test_recordv (const char *const *arguments)
{
  return record (FALSE, arguments);
}

RsProfile *
rs_test_record_without_perfv (const char *const *arguments)
{
  return record (TRUE, arguments);
}

/* The tests may have been started in the background, where SIGINT is ignored, and Yama may be on. */
static void
allow_interrupts_and_attaching (gpointer unused)
{
  prctl (PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  signal (SIGINT, SIG_DFL);
  signal (SIGTSTP, SIG_DFL);
  setpgid (0, 0);
}

RsTestChild
rs_test_child_startv (const char *const *argv)
{
  g_autoptr (GError) error = NULL;
  RsTestChild child;
  int control[2];

  g_assert_true (g_unix_open_pipe (control, FD_CLOEXEC, NULL));
  g_spawn_async_with_pipes_and_fds (NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH,
                                    allow_interrupts_and_attaching, NULL, -1, -1, -1, control, (int[]){ 3 },
                                    1, &child.pid, &child.input, &child.output, NULL, &error);
  g_assert_no_error (error);
  close (control[0]);
  child.control = control[1];
  return child;
}

void
rs_test_child_expect_ok (RsTestChild *self)
{
  char line[4] = "";

  g_assert_cmpint (read (self->output, line, 3), ==, 3);
  g_assert_cmpstr (line, ==, "ok\n");
}

void
rs_test_send (int fd, const char *text)
{
  g_assert_cmpint (write (fd, text, strlen (text)), ==, strlen (text));
}

int
rs_test_child_finish (RsTestChild *self)
{
  int status;

  close (self->input);
  close (self->control);
  g_assert_cmpint (waitpid (self->pid, &status, 0), ==, self->pid);
  close (self->output);
  return WIFSIGNALED (status) ? 128 + WTERMSIG (status) : WEXITSTATUS (status);
}

gboolean
rs_test_stack_has (const RsProfile *profile, RsStackIndex stack, const char *names)
{
  g_auto (GStrv) wanted = g_strsplit (names, " ", -1);
  guint n_left = g_strv_length (wanted);

  for (; stack != RS_NONE && n_left > 0; stack = profile->stacks.prefix[stack])
    {
      const char *name = rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack));
      gsize length = strcspn (name, "(");

      n_left -= length == strlen (wanted[n_left - 1]) && strncmp (name, wanted[n_left - 1], length) == 0;
    }
  return n_left == 0;
}

double
rs_test_sum_ms (const RsProfile *profile, const char *names, RsState state)
{
  gint64 total_ns = 0;

  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      const RsSampleTable *samples = &profile->threads[i]->samples;

      for (guint32 row = 0; row < samples->rows.length; row++)
        if ((state == RS_N_STATES || samples->state[row] == state)
            && rs_test_stack_has (profile, samples->stack[row], names))
          total_ns += samples->wall_ns[row];
    }
  return (double) total_ns / RS_NS_PER_MS;
}

void
rs_test_assert_tiled (const RsProfile *profile)
{
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      const RsThread *thread = profile->threads[i];
      gint64 time_ns = thread->start_ns;

      for (guint32 row = 0; row < thread->samples.rows.length; row++)
        {
          g_assert_cmpint (thread->samples.time_ns[row], ==, time_ns);
          time_ns += thread->samples.wall_ns[row];
        }
      if (thread->end_ns != RS_NO_TIME)
        g_assert_cmpint (thread->end_ns, ==, time_ns);
    }
}

gboolean
rs_test_has_warning (const RsProfile *profile, const char *part)
{
  for (guint32 i = 0; i < profile->warnings.rows.length; i++)
    if (strstr (rs_profile_get_string (profile, profile->warnings.text[i]), part) != NULL)
      return TRUE;
  return FALSE;
}

RsProfile *
rs_test_await_stack (const char *path, const char *names)
{
  for (gint64 deadline = g_get_monotonic_time () + PATIENCE_US; g_get_monotonic_time () < deadline;)
    {
      g_autoptr (RsProfile) profile = rs_profile_load (path, NULL, NULL);

      if (profile != NULL && rs_test_sum_ms (profile, names, RS_N_STATES) > 0)
        return g_steal_pointer (&profile);
      g_usleep (20 * G_TIME_SPAN_MILLISECOND);
    }
  g_error ("%s never showed %s", path, names);
}

RsProfile *
rs_test_record_holders (const char *option)
{
  RsTestChild child = rs_test_start_recording (option, rs_test_program ("holders"));

  rs_profile_unref (rs_test_await_stack (rs_test_output (), "hold_start"));
  g_assert_cmpint (rs_test_child_finish (&child), ==, 0);
  return rs_test_load (rs_test_output ());
}
