/* Starts `ringside record --serve` for a program that records itself. The collector answers on a pipe with
 * its session's number, or with why it failed, and ends when the program does. */
#include "recorder/api/rs-ask.h"
#include "recorder/core/rs-process.h"
#include "recorder/core/rs-real.h"
#include "recorder/protocol/rs-text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum
{
  GO_BETWEEN_STACK_SIZE = 256 << 10
};

typedef struct
{
  char *command;
  char *const *arguments;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  pid_t pid;
  int error;
} Spawn;

/* Beside the library in a build folder or under any prefix. The caller frees it. */
static char *
find_command (void)
{
  static const char *const folders[] = { "../cli", RS_BINDIR_FROM_LIBDIR };
  char *library, *command = NULL;
  Dl_info self;

  if (dladdr (&rs_process, &self) == 0 || (library = realpath (self.dli_fname, NULL)) == NULL)
    return NULL;
  *strrchr (library, '/') = '\0';
  for (size_t i = 0; i < sizeof folders / sizeof *folders && command == NULL; i++)
    if (asprintf (&command, "%s/%s/ringside", folders[i][0] == '/' ? "" : library, folders[i]) < 0)
      command = NULL;
    else if (access (command, X_OK) != 0)
      {
        free (command);
        command = NULL;
      }
  free (library);
  return command;
}

static int
go_between (void *data)
{
  Spawn *spawn = data;

  spawn->error = RS_REAL (posix_spawn) (&spawn->pid, spawn->command, &spawn->actions, &spawn->attributes,
                                        spawn->arguments, environ);
  return 0;
}

/* Through a child that raises no SIGCHLD and that wait () passes over, so the program has no new child. */
static void
spawn_as_orphan (Spawn *spawn)
{
  uint8_t *stack = rs_map_memory (GO_BETWEEN_STACK_SIZE);
  uint64_t all_signals = UINT64_MAX, mask;
  pid_t child;

  spawn->error = ENOMEM;
  if (stack == NULL)
    return;
  rs_syscall (SYS_rt_sigprocmask, SIG_BLOCK, &all_signals, &mask, sizeof mask);
  child = RS_REAL (clone) (go_between, stack + GO_BETWEEN_STACK_SIZE, CLONE_VM | CLONE_VFORK, spawn);
  if (child < 0)
    spawn->error = errno;
  else
    rs_syscall (SYS_wait4, child, NULL, __WCLONE);
  rs_syscall (SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
  rs_syscall (SYS_munmap, stack, GO_BETWEEN_STACK_SIZE);
}

static bool
spawn_collector (char *command, int answer_fd)
{
  char pid[16];
  Spawn spawn = { command, (char *[]){ "ringside", "record", "--serve", "--pid", pid, NULL } };
  sigset_t no_signals;

  snprintf (pid, sizeof pid, "%d", rs_process.pid);
  sigemptyset (&no_signals);
  posix_spawnattr_init (&spawn.attributes);
  posix_spawnattr_setsigmask (&spawn.attributes, &no_signals);
  posix_spawnattr_setflags (&spawn.attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  posix_spawn_file_actions_init (&spawn.actions);
  posix_spawn_file_actions_adddup2 (&spawn.actions, answer_fd, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2 (&spawn.actions, answer_fd, STDERR_FILENO);
  posix_spawn_file_actions_addopen (&spawn.actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  spawn_as_orphan (&spawn);
  posix_spawn_file_actions_destroy (&spawn.actions);
  posix_spawnattr_destroy (&spawn.attributes);

  if (spawn.error != 0)
    return rs_fail ("Cannot run %s: %s", command, strerror (spawn.error));
  /* Under Yama only an ancestor may otherwise read the stacks of waiting threads. */
  rs_syscall (SYS_prctl, PR_SET_PTRACER, spawn.pid);
  return true;
}

static bool
join_by_answer (int fd)
{
  char answer[512];
  const char *end = answer;
  size_t length = 0;
  uint64_t session_id;

  for (long n_read = 1;
       length < sizeof answer - 1 && (n_read > 0 || n_read == -EINTR) && !memchr (answer, '\n', length);)
    if ((n_read = rs_syscall (SYS_read, fd, answer + length, sizeof answer - 1 - length)) > 0)
      length += n_read;
  answer[length] = '\0';
  answer[strcspn (answer, "\n")] = '\0';

  session_id = rs_text_parse_number (&end);
  if (end == answer || *end != '\0')
    return rs_fail ("The collector did not start: %s", answer);
  if (!rs_process_join ((int) session_id))
    return rs_fail ("Cannot map the collector's memory");
  rs_process.session->names_tracer = true;
  return true;
}

bool
rs_start_own_collector (void)
{
  char *command = find_command ();
  bool started;
  int ends[2];

  if (command == NULL)
    return rs_fail ("The ringside command is not installed beside its library");
  if (pipe2 (ends, O_CLOEXEC) < 0)
    {
      free (command);
      return rs_fail ("Cannot start the collector: %s", strerror (errno));
    }
  started = spawn_collector (command, ends[1]);
  rs_syscall (SYS_close, ends[1]);
  started = started && join_by_answer (ends[0]);
  rs_syscall (SYS_close, ends[0]);
  free (command);
  return started;
}
