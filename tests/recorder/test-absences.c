/* Where the library stays out of a process, it says why, and no slot gets an id from another namespace. */
#include <elf.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "recorder/protocol/rs-injection.h"
#include "recorder/protocol/rs-session.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsSession, rs_session_destroy)

static RsSession *
create_session (void)
{
  g_autofree char *library = g_test_build_filename (G_TEST_BUILT, "../src/recorder/libringside.so", NULL);
  RsSession *session = rs_session_create (library, 0);

  g_assert_nonnull (session);
  return session;
}

/* ---- Files ---- */

static RsObstacle
plan_for_header (const RsSession *session, int class, int machine, const char *loader)
{
  struct Program
  {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    char loader[64];
  } program = {
    { { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, class },
      .e_machine = machine,
      .e_phoff = sizeof (Elf64_Ehdr),
      .e_phnum = loader != NULL },
    { PT_INTERP, .p_offset = offsetof (struct Program, loader) },
  };
  g_autofree char *path = NULL;
  int fd = g_file_open_tmp (NULL, &path, NULL);
  RsInjection injection;

  g_strlcpy (program.loader, loader ?: "", sizeof program.loader);
  g_assert_cmpint (write (fd, &program, sizeof program), ==, sizeof program);
  rs_injection_plan (&injection, session, AT_FDCWD, path);
  g_assert_cmpint (injection.possible, ==, injection.obstacle == RS_OBSTACLE_NONE);
  close (fd);
  g_unlink (path);
  return injection.obstacle;
}

static void
test_files (void)
{
  g_autoptr (RsSession) session = create_session ();
  static const struct
  {
    int class, machine;
    const char *loader;
    RsObstacle obstacle;
  } files[] = {
    { ELFCLASS64, RS_ELF_MACHINE, RS_LOADER_PATH, RS_OBSTACLE_NONE },
    { ELFCLASS64, RS_ELF_MACHINE, NULL, RS_OBSTACLE_STATIC },
    { ELFCLASS64, RS_ELF_MACHINE, "/lib/ld-musl-x86_64.so.1", RS_OBSTACLE_MUSL },
    { ELFCLASS64, RS_ELF_MACHINE, "/nix/store/glibc/lib/ld-linux.so.2", RS_OBSTACLE_OTHER_LOADER },
    { ELFCLASS64, EM_S390, RS_LOADER_PATH, RS_OBSTACLE_OTHER_MACHINE },
    { ELFCLASS32, EM_386, "/lib/ld-linux.so.2", RS_OBSTACLE_32_BITS },
  };

  for (guint i = 0; i < G_N_ELEMENTS (files); i++)
    g_assert_cmpint (plan_for_header (session, files[i].class, files[i].machine, files[i].loader), ==,
                     files[i].obstacle);
  g_strlcpy (session->library_path, "/no/such/library", sizeof session->library_path);
  g_assert_cmpint (plan_for_header (session, ELFCLASS64, RS_ELF_MACHINE, RS_LOADER_PATH), ==,
                   RS_OBSTACLE_UNREADABLE_LIBRARY);
}

/* ---- Processes ---- */

typedef struct
{
  const char *name, *script;
  RsObstacle obstacle;
  const char *program; /* That meets it. */
  gboolean knows_pid;
} Case;

static const Case cases[] = {
  { "static", "./print-environment", RS_OBSTACLE_STATIC, "print-environment", TRUE },
  { "address-space", "ulimit -v 20000; /bin/true", RS_OBSTACLE_ADDRESS_SPACE, "true", TRUE },
  { "small-address-space", "ulimit -v 40000; /bin/true" },
  { "sandbox", "./harmless confines_itself", RS_OBSTACLE_SANDBOX, "harmless", TRUE },
  { "traced", "./urgent traces_child", RS_OBSTACLE_TRACED, "urgent", TRUE },
  { "user-namespace", "unshare -Ur /bin/true" },
  { "ipc-namespace", "unshare -Uri /bin/true", RS_OBSTACLE_IPC_NAMESPACE, "true", TRUE },
  { "time-namespace", "unshare -UrTf --monotonic 100 /bin/true", RS_OBSTACLE_TIME_NAMESPACE, "unshare",
    TRUE },
  { "pid-namespace", "unshare -Urpf /bin/true", RS_OBSTACLE_PID_NAMESPACE, "unshare" },
  { "raw-pid-namespace", "./confined forks_in_namespace", RS_OBSTACLE_PID_NAMESPACE, "confined" },
};

static gboolean
run_script (const char *script, char **environment)
{
  g_autofree char *folder = g_test_build_filename (G_TEST_BUILT, "recorder", NULL);
  int status;

  return g_spawn_sync (folder, (char *[]){ "/bin/sh", "-c", (char *) script, NULL }, environment,
                       G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, NULL, &status, NULL)
         && status == 0;
}

static void
test_case (gconstpointer data)
{
  const Case *self = data;
  g_autoptr (RsSession) session = create_session ();
  g_autofree void *buffer = g_malloc (rs_injection_size (environ));
  RsInjection injection;
  RsAbsence absence;

  if (!run_script (self->script, environ))
    {
      g_test_skip ("This system does not allow it");
      return;
    }
  rs_injection_plan (&injection, session, AT_FDCWD, "/bin/sh");
  g_assert_true (run_script (self->script, rs_injection_build (&injection, session, 0, environ, buffer)));

  g_assert_cmpuint (session->n_absences, ==, self->obstacle != RS_OBSTACLE_NONE);
  if (self->obstacle != RS_OBSTACLE_NONE)
    {
      g_assert_true (rs_session_read_absence (session, 0, &absence));
      g_assert_cmpint (absence.obstacle, ==, self->obstacle);
      g_assert_cmpstr (absence.name, ==, self->program);
      g_assert_cmpint (absence.pid != 0, ==, self->knows_pid);
    }
  /* A new namespace counts from 1. */
  g_assert_cmpuint (session->n_processes, >, 0);
  for (guint i = 0; i < session->n_processes; i++)
    g_assert_cmpint (session->processes[i].pid, >, 2);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/absences/files", test_files);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/absences/", cases[i].name, NULL);

      g_test_add_data_func (path, &cases[i], test_case);
    }
  return g_test_run ();
}
