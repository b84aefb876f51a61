/* Recording through ssh, against an sshd of our own, and out of a Flatpak, through a stand-in. */
#include <gio/gio.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "collector/host/rs-targets.h"
#include "rs-test-command.h"

#define SSHD "/usr/sbin/sshd"
#define AWKWARD "it's \"$HOME\" `id`; *\n\\"
#define BUSY_LOOP "i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done"

static const char print_arguments[] = BUSY_LOOP "; printf '<%s>' \"$@\"; exit 7";
static const char print_environment[] = BUSY_LOOP "; env | grep -v PWD; exit 3";

G_GNUC_PRINTF (2, 3)
static const char *
write_file (const char *name, const char *format, ...)
{
  const char *path = rs_test_scratch_path (name);
  g_autofree char *text = NULL;
  va_list arguments;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_assert_true (g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0700, NULL));
  return path;
}

static const char *
make_key (const char *name)
{
  const char *path = rs_test_scratch_path (name);
  g_auto (RsTestRun) run =
      rs_test_run ((const char *[]){ "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path, NULL });

  g_assert_cmpint (run.status, ==, 0);
  return path;
}

/* The server talks over a pipe, so it needs no port. */
static gboolean
set_up_ssh (void)
{
  g_autofree char *ssh = NULL;
  const char *user_key, *server;

  /* As root, sshd insists on its empty folder. */
  if (!g_file_test (SSHD, G_FILE_TEST_IS_EXECUTABLE)
      || (geteuid () == 0 && g_mkdir_with_parents ("/run/sshd", 0755) != 0))
    {
      g_test_skip ("There is no sshd");
      return FALSE;
    }
  user_key = make_key ("user");
  server = write_file ("sshd_config", "HostKey %s\nAuthorizedKeysFile %s.pub\nStrictModes no\n",
                       make_key ("host"), user_key);
  ssh = g_strdup_printf (
      "ssh -F '%s'", write_file ("ssh_config",
                                 "ProxyCommand " SSHD " -i -f %s\nIdentityFile %s\nBatchMode yes\n"
                                 "StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel error\n",
                                 server, user_key));
  g_setenv ("RINGSIDE_SSH", ssh, TRUE);
  g_setenv ("RINGSIDE_REMOTE", g_getenv ("RINGSIDE_TEST_COMMAND"), TRUE);
  return TRUE;
}

static void
assert_has_shell_stacks (const char *path)
{
  g_auto (RsTestRun) run = rs_test_ringside ("report", path, "--format", "folded", "--weight", "wall");

  g_assert_cmpstr (run.err, ==, "");
  g_assert_nonnull (strstr (run.out, ";__libc_start_main"));
}

static void
test_ssh (void)
{
  const char *path = rs_test_scratch_path ("out.json.gz");
  g_auto (RsTestRun) run = { 0 };

  if (!set_up_ssh ())
    return;
  run = rs_test_ringside ("record", "--ssh", "localhost", "-o", path, "--", "sh", "-c", print_arguments, "sh",
                          AWKWARD, "");
  g_assert_nonnull (strstr (run.err, "<" AWKWARD "><>"));
  g_assert_cmpint (run.status, ==, 7);
  assert_has_shell_stacks (path);
}

static void
test_ssh_stop (void)
{
  const char *path = rs_test_scratch_path ("out.ringside");
  g_autoptr (GSubprocess) relay = NULL;
  GStatBuf file;

  if (!set_up_ssh ())
    return;
  relay = g_subprocess_new (G_SUBPROCESS_FLAGS_NONE, NULL, g_getenv ("RINGSIDE_TEST_COMMAND"), "record", "-q",
                            "--ssh", "localhost", "-o", path, "--", "sleep", "100", NULL);
  while (g_stat (path, &file) != 0 || file.st_size < 500)
    g_usleep (20000);
  g_subprocess_send_signal (relay, SIGINT);
  g_assert_true (g_subprocess_wait (relay, NULL, NULL));
  g_assert_cmpint (g_subprocess_get_exit_status (relay), >, 128);
  assert_has_shell_stacks (path);
}

static void
test_unreachable_host (void)
{
  const char *path = write_file ("old.ringside", "kept");
  g_auto (RsTestRun) run = { 0 };
  g_autofree char *content = NULL;

  g_setenv ("RINGSIDE_SSH", "sh -c 'exit 255'", TRUE);
  run = rs_test_ringside ("record", "--ssh", "localhost", "-o", path, "--", "true");
  g_assert_cmpint (run.status, ==, 125);
  g_assert_nonnull (strstr (run.err, "No recording came"));
  g_assert_true (g_file_get_contents (path, &content, NULL, NULL));
  g_assert_cmpstr (content, ==, "kept");
}

static void
test_flatpak (void)
{
  const char *runtime = "/usr/share/..", *log = rs_test_scratch_path ("log");
  const char *path = rs_test_scratch_path ("out.ringside");
  g_autofree char *search = g_strconcat ("PATH=", rs_test_scratch_path (""), ":", g_getenv ("PATH"), NULL);
  g_autofree char *info = g_strconcat (
      "RINGSIDE_FLATPAK_INFO=", write_file ("info", "[Instance]\napp-path=/app\nruntime-path=%s\n", runtime),
      NULL);
  g_autofree char *started = NULL;
  g_auto (RsTestRun) run = { 0 };

  /* Like the real one, it gives the command the host's environment and folder, not the sandbox's. */
  write_file ("flatpak-spawn",
              "#!/bin/sh\ncd /\n"
              "while case $1 in --directory=*) cd \"${1#*=}\" ;; --*) ;; *) false ;; esac; do shift; done\n"
              "printf %%s \"$1\" >'%s'\nexec env -i PATH=/usr/bin:/bin \"$@\"\n",
              log);
  run = rs_test_run ((const char *[]){ "env", search, info, g_getenv ("RINGSIDE_TEST_COMMAND"), "record",
                                       "-q", "-o", path, "--", "sh", "-c", print_environment, NULL });
  g_assert_cmpstr (run.err, ==, "");
  g_assert_cmpstr (run.out, ==, "PATH=/usr/bin:/bin\n");
  g_assert_cmpint (run.status, ==, 3);
  g_assert_true (g_file_get_contents (log, &started, NULL, NULL));
  g_assert_true (g_str_has_prefix (started, runtime));
  assert_has_shell_stacks (path);
}

static GVariant *
find_target (RsTargets kind, const char *name)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) list = rs_list_targets (kind, &error);
  const char *found;

  g_assert_no_error (error);
  for (gsize i = 0; i < g_variant_n_children (list); i++)
    {
      g_autoptr (GVariant) row = g_variant_get_child_value (list, i);

      g_variant_get_child (row, 0, "&s", &found);
      if (g_str_equal (found, name))
        return g_steal_pointer (&row);
    }
  return NULL;
}

/* Only the stand-in's host has the application, and only another process than this one would list it. */
static void
test_flatpak_targets (void)
{
  g_autofree char *old_search = g_strdup (g_getenv ("PATH"));
  g_autofree char *search = g_strconcat (rs_test_scratch_path (""), ":", old_search, NULL);
  g_autoptr (GVariant) application = NULL, process = NULL;
  g_autofree char *text = NULL;

  g_assert_no_errno (g_mkdir (rs_test_scratch_path ("applications"), 0700));
  write_file ("applications/a.desktop",
              "[Desktop Entry]\nType=Application\nName=Grüße\nIcon=wave\nExec=sh \"a b\" %%U\n");
  write_file ("flatpak-spawn",
              "#!/bin/sh\nwhile case $1 in --*) ;; *) false ;; esac; do shift; done\n"
              "exec env -i PATH=/usr/bin:/bin XDG_DATA_DIRS='%s' \"$@\"\n",
              rs_test_scratch_path (""));
  g_setenv ("RINGSIDE_FLATPAK_INFO", write_file ("info", "[Instance]\napp-path=/app\nruntime-path=/usr\n"),
            TRUE);
  g_setenv ("PATH", search, TRUE);
  application = find_target (RS_TARGETS_APPLICATIONS, "Grüße");
  process = find_target (RS_TARGETS_PROCESSES, "test-elsewhere");
  g_setenv ("PATH", old_search, TRUE);
  g_unsetenv ("RINGSIDE_FLATPAK_INFO");

  g_assert_nonnull (process);
  g_assert_nonnull (application);
  g_assert_cmpstr (text = g_variant_print (application, FALSE), ==,
                   "('Grüße', [b'sh', b'a b'], 'wave', 0, 0)");
}

/* The program outlives the recording, and only the second signal is meant to end it. */
static void
test_ssh_under_nohup (void)
{
  const char *path = rs_test_scratch_path ("out.json"), *log = rs_test_scratch_path ("log");
  g_autoptr (GSubprocess) relay = NULL;

  if (!set_up_ssh ())
    return;
  relay =
      g_subprocess_new (G_SUBPROCESS_FLAGS_STDOUT_SILENCE, NULL, "nohup", g_getenv ("RINGSIDE_TEST_COMMAND"),
                        "record", "-q", "--ssh", "localhost", "--duration", "500ms", "-o", path, "--", "sh",
                        "-c", "touch \"$0\"; exec sleep 100", log, NULL);
  while (!g_file_test (log, G_FILE_TEST_EXISTS))
    g_usleep (10000);
  g_subprocess_send_signal (relay, SIGHUP);
  while (!g_file_test (path, G_FILE_TEST_EXISTS))
    g_usleep (10000);
  g_usleep (100000);
  g_assert_nonnull (g_subprocess_get_identifier (relay));
  g_subprocess_send_signal (relay, SIGTERM);
  g_assert_true (g_subprocess_wait (relay, NULL, NULL));
  g_assert_cmpint (g_subprocess_get_exit_status (relay), >, 128);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/elsewhere/ssh", test_ssh);
  g_test_add_func ("/elsewhere/ssh-stop", test_ssh_stop);
  g_test_add_func ("/elsewhere/unreachable-host", test_unreachable_host);
  g_test_add_func ("/elsewhere/flatpak", test_flatpak);
  g_test_add_func ("/elsewhere/flatpak-targets", test_flatpak_targets);
  g_test_add_func ("/elsewhere/ssh-under-nohup", test_ssh_under_nohup);
  return g_test_run ();
}
