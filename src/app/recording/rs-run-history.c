#include "app/recording/rs-run-history.h"

#include <glib/gstdio.h>
#include <stdint.h>

#include "app/recording/rs-noted-launch.h"
#include "model/profile/rs-compared-runs.h"
#include "model/profile/rs-runs.h"

#define MAX_ENTRIES 200
#define MAX_COMMAND_CHARS 300

void
rs_past_run_clear (RsPastRun *self)
{
  g_clear_pointer (&self->command, g_free);
}

static char *
dup_history_path (void)
{
  return g_build_filename (g_get_user_state_dir (), "ringside", "runs.ini", NULL);
}

/* A group's name cannot hold every path. */
static char *
dup_group (const char *path)
{
  return g_uri_escape_string (path, "/", FALSE);
}

/* It changes with the file's content. Empty if the file has gone. */
static char *
dup_stamp (const char *path)
{
  GStatBuf file;

  if (g_stat (path, &file) != 0)
    return g_strdup ("");
  return g_strdup_printf ("%jd %jd.%ld", (intmax_t) file.st_size, (intmax_t) file.st_mtim.tv_sec,
                          file.st_mtim.tv_nsec);
}

GKeyFile *
rs_run_history_load (void)
{
  g_autofree char *path = dup_history_path ();
  GKeyFile *history = g_key_file_new ();

  g_key_file_load_from_file (history, path, G_KEY_FILE_NONE, NULL);
  return history;
}

gboolean
rs_run_history_find (GKeyFile *history, const char *path, RsPastRun *out_run)
{
  g_autofree char *group = dup_group (path), *stamp = dup_stamp (path);
  g_autofree char *noted_stamp = g_key_file_get_string (history, group, "stamp", NULL);

  if (noted_stamp != NULL && !g_str_equal (noted_stamp, stamp))
    return FALSE;
  *out_run = (RsPastRun){ g_key_file_get_string (history, group, "command", NULL),
                          g_key_file_get_int64 (history, group, "start", NULL),
                          g_key_file_get_double (history, group, "elapsed", NULL),
                          g_key_file_get_integer (history, group, "runs", NULL) };
  return out_run->command != NULL;
}

/* Groups are in the order in which they were noted. A recording that has just begun has no file, but a
 * folder. */
static void
forget_old_runs (GKeyFile *history)
{
  gsize n_groups;
  g_auto (GStrv) groups = g_key_file_get_groups (history, &n_groups);

  for (gsize i = 0; i < n_groups; i++)
    {
      g_autofree char *path = g_uri_unescape_string (groups[i], NULL);
      g_autofree char *folder = path != NULL ? g_path_get_dirname (path) : NULL;

      if (i + MAX_ENTRIES <= n_groups || path == NULL
          || !g_file_test (g_key_file_has_key (history, groups[i], "stamp", NULL) ? path : folder,
                           G_FILE_TEST_EXISTS))
        g_key_file_remove_group (history, groups[i], NULL);
    }
}

/* A failure only costs some rows their descriptions. */
static void
save (GKeyFile *history)
{
  g_autofree char *file = dup_history_path (), *folder = g_path_get_dirname (file);
  g_autofree char *text = g_key_file_to_data (history, NULL, NULL);

  g_mkdir_with_parents (folder, 0700);
  g_file_set_contents_full (file, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}

void
rs_run_history_forget (const char *path)
{
  g_autoptr (GKeyFile) history = rs_run_history_load ();
  g_autofree char *group = dup_group (path);

  if (g_key_file_remove_group (history, group, NULL))
    save (history);
}

static void
note (const char *path, const RsPastRun *run)
{
  g_autoptr (GKeyFile) history = rs_run_history_load ();
  g_autofree char *group = dup_group (path), *stamp = dup_stamp (path);
  g_autofree char *shown = rs_reveal_hidden_characters (run->command);
  g_autofree char *command = g_utf8_substring (shown, 0, MIN (g_utf8_strlen (shown, -1), MAX_COMMAND_CHARS));

  g_key_file_remove_group (history, group, NULL);
  forget_old_runs (history);
  g_key_file_set_string (history, group, "command", command);
  g_key_file_set_int64 (history, group, "start", run->start_s);
  g_key_file_set_double (history, group, "elapsed", run->elapsed_ns);
  g_key_file_set_integer (history, group, "runs", (int) run->n_runs);
  if (run->n_runs > 0)
    g_key_file_set_string (history, group, "stamp", stamp);
  save (history);
}

void
rs_run_history_note_start (const char *path, const char *command)
{
  note (path, &(RsPastRun){ (char *) command, g_get_real_time () / G_USEC_PER_SEC });
}

void
rs_run_history_note (const char *path, const RsProfile *profile)
{
  g_autoptr (RsRunConfig) plan = rs_run_config_new_from_profile (profile);
  const RsRuns *runs = rs_profile_get_runs (profile);
  g_auto (RsPastRun) run = { .start_s = (gint64) CLAMP (profile->meta.start_time_ms / 1000, 0, G_MAXUINT32),
                             .n_runs = runs->n_runs };

  if (plan != NULL)
    run.command = rs_join_command ((const char *const *) plan->command);
  else if (profile->meta.flags & RS_PROFILE_RECORDED && profile->n_processes > 0
           && rs_profile_get_comparison (profile) == NULL
           && profile->processes[0]->command_line != RS_EMPTY_STRING)
    run.command = g_strdup (rs_profile_get_string (profile, profile->processes[0]->command_line));
  for (guint i = 0; i < runs->n_runs; i++)
    run.elapsed_ns += rs_run_get_elapsed (&runs->runs[i]) / runs->n_runs;
  if (run.command != NULL)
    note (path, &run);
}
