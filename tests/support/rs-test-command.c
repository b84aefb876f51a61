#include "rs-test-command.h"

#include <ftw.h>
#include <stdio.h>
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

static char *scratch_folder;

static int
remove_entry (const char *path, const struct stat *status, int kind, struct FTW *place)
{
  return remove (path);
}

static void
remove_scratch_folder (gpointer unused)
{
  nftw (scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  g_clear_pointer (&scratch_folder, g_free);
}

const char *
rs_test_scratch_path (const char *name)
{
  char *path;

  if (scratch_folder == NULL)
    {
      scratch_folder = g_dir_make_tmp ("ringside-test-XXXXXX", NULL);
      g_assert_nonnull (scratch_folder);
      g_test_queue_destroy (remove_scratch_folder, NULL);
    }
  path = g_build_filename (scratch_folder, name, NULL);
  g_test_queue_free (path);
  return path;
}

gboolean
rs_test_is_emulated (void)
{
  return g_getenv ("RINGSIDE_TEST_EMULATED") != NULL;
}

double
rs_test_get_slack_ms (void)
{
  return rs_test_is_emulated () ? 150 : 0;
}

gboolean
rs_test_skip_if_emulated (void)
{
  if (rs_test_is_emulated ())
    g_test_skip ("An emulated machine is too slow");
  return rs_test_is_emulated ();
}
