#include "rs-test-command.h"

#include <sys/wait.h>

RsTestRun
rs_test_run (const char *const *argv)
{
  g_autoptr (GError) error = NULL;
  RsTestRun run = { 0 };
  int status;

  g_spawn_sync (NULL, (char **) argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &run.out, &run.err, &status,
                &error);
  g_assert_no_error (error);
  run.status = WIFSIGNALED (status) ? 128 + WTERMSIG (status) : WEXITSTATUS (status);
  return run;
}

void
rs_test_run_clear (RsTestRun *self)
{
  g_clear_pointer (&self->out, g_free);
  g_clear_pointer (&self->err, g_free);
}

const char *
rs_test_scratch_path (const char *name)
{
  char *path = g_build_filename (g_get_user_cache_dir (), name, NULL);

  g_assert_no_errno (g_mkdir_with_parents (g_get_user_cache_dir (), 0700));
  g_test_queue_free (path);
  return path;
}
