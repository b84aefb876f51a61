/* Carries the library into every program that this one starts. libc's own calls between these functions
 * bypass the library, so each has to be wrapped. */
#include "recorder/core/rs-hooks.h"
#include "recorder/core/rs-process.h"
#include "recorder/core/rs-real.h"
#include "recorder/core/rs-sample-signal.h"
#include "recorder/protocol/rs-events.h"
#include "recorder/protocol/rs-injection.h"
#include "recorder/protocol/rs-text.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>

enum
{
  MAX_STACK_BUFFER = 4 << 10,
  /* After vfork and exec, a mapping would stay behind in the parent. */
  MAX_VFORK_STACK_BUFFER = 32 << 10,
};

typedef struct Launch Launch;

struct Launch
{
  /* Returns 0 or an error number. */
  int (*run) (const Launch *self, char *const *environment);
  bool searches_path;
  int directory_fd, flags;
  const char *path;
  char *const *arguments;

  __typeof__ (&posix_spawn) spawn;
  pid_t *out_pid; /* Or a pidfd. */
  bool gives_pidfd;
  const posix_spawn_file_actions_t *file_actions;
  const posix_spawnattr_t *attributes;
};

static bool
is_executable (const char *path)
{
  struct stat status = { 0 };

  return rs_syscall (SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0 && S_ISREG (status.st_mode)
         && rs_path_syscall (access, path, X_OK) == 0;
}

/* Finds the file that libc is about to find. Not inlined, to give its buffer back. */
__attribute__ ((noinline)) static void
plan_by_search (RsInjection *injection, const char *name)
{
  const char *folders = getenv ("PATH");
  size_t name_length = rs_text_length (name);
  char path[1024];

  for (const char *folder = folders != NULL ? folders : "/bin:/usr/bin", *end;; folder = end + 1)
    {
      for (end = folder; *end != '\0' && *end != ':'; end++)
        ;
      if (end - folder + name_length + 2 > sizeof path)
        return;
      rs_text_append (
          rs_text_append (rs_text_append_bounded (path, folder, end - folder), end > folder ? "/" : ""),
          name);
      if (is_executable (path))
        rs_injection_plan (injection, rs_process.session, AT_FDCWD, path);
      else if (*end != '\0')
        continue;
      return;
    }
}

/* A recorder started by the program has already added its own entries, and the process is then its. */
static bool
can_follow (const Launch *launch, char *const *environment)
{
  return rs_process.session != NULL && !rs_process_check_confined ()
         && rs_session_is_served (rs_process.session) && launch->path != NULL
         && !rs_injection_is_present (environment);
}

static int
run (const Launch *launch, char *const *environment)
{
  RsSignalHandover handover = rs_sample_signal_before_exec ();
  int error = launch->run (launch, environment);

  rs_sample_signal_after_exec (handover);
  return error;
}

/* An exec does not come back, so it is counted beforehand. */
static int
run_without_library (const Launch *launch, char *const *environment, RsObstacle obstacle)
{
  RsSession *session = rs_process.session;
  bool knows_pids = rs_session_check_reach (session) == RS_OBSTACLE_NONE
                    || (rs_process_has_slot () && !rs_process_is_vfork_child ());
  RsAbsence *absence = NULL;
  int error;

  if (launch->spawn == NULL)
    absence =
        rs_session_note_absence (session, obstacle, knows_pids ? rs_syscall (SYS_getpid) : 0, launch->path);
  error = run (launch, environment);
  if (absence != NULL)
    absence->count--;
  else if (error == 0 && launch->spawn != NULL)
    rs_session_note_absence (
        session, obstacle,
        knows_pids && launch->out_pid != NULL && !launch->gives_pidfd ? *launch->out_pid : 0, launch->path);
  return error;
}

static int
run_injected (const Launch *launch, char *const *environment)
{
  RsInjection injection = { false };
  bool is_on_stack;
  uint64_t task;
  size_t size;
  void *buffer;
  int error;

  if (launch->searches_path && rs_text_get_file_name (launch->path) == launch->path)
    plan_by_search (&injection, launch->path);
  else
    rs_injection_plan (&injection, rs_process.session, launch->directory_fd, launch->path);
  if (injection.possible && rs_process.traced_pid != 0 && rs_process.traced_pid == rs_syscall (SYS_getpid)
      && launch->spawn == NULL)
    return run_without_library (launch, environment, RS_OBSTACLE_TRACED);
  if (!injection.possible && injection.obstacle != RS_OBSTACLE_NONE)
    return run_without_library (launch, environment, injection.obstacle);
  if (!injection.possible)
    return run (launch, environment);

  if (rs_process_has_slot () && (launch->spawn != NULL || rs_process_is_vfork_child ()))
    injection.creator_pid = rs_process.pid;
  size = rs_injection_size (environment);
  is_on_stack = size <= MAX_STACK_BUFFER || (size <= MAX_VFORK_STACK_BUFFER && rs_process_is_vfork_child ());
  buffer = is_on_stack ? alloca (size) : rs_map_memory (size);
  if (buffer == NULL)
    return run_without_library (launch, environment, RS_OBSTACLE_ADDRESS_SPACE);
  task = rs_tasks_dispatch_start (RS_NAME_PROCESS_START, NULL).id;
  error = run (launch, rs_injection_build (&injection, rs_process.session, task, environment, buffer));
  if (!is_on_stack)
    rs_syscall (SYS_munmap, buffer, size);
  return error == E2BIG ? run (launch, environment) : error;
}

/* ---- exec ---- */

static int
run_execve (const Launch *self, char *const *environment)
{
  (self->searches_path ? RS_REAL (execvpe) : RS_REAL (execve)) (self->path, self->arguments, environment);
  return errno;
}

static int
run_execveat (const Launch *self, char *const *environment)
{
  RS_REAL (execveat) (self->directory_fd, self->path, self->arguments, environment, self->flags);
  return errno;
}

static int
run_fexecve (const Launch *self, char *const *environment)
{
  RS_REAL (fexecve) (self->directory_fd, self->arguments, environment);
  return errno;
}

/* A program that searches for another by itself fails many times, and must lose nothing by that. */
static bool
may_succeed (const Launch *launch)
{
  return launch->searches_path || launch->directory_fd != AT_FDCWD
         || rs_path_syscall (access, launch->path, F_OK) != -ENOENT;
}

static int
replace_process (Launch launch, char *const *environment)
{
  bool is_followed = can_follow (&launch, environment) && may_succeed (&launch);
  int error;

  if (is_followed)
    rs_process_note_end (RS_RECORD_EXEC);
  error = is_followed ? run_injected (&launch, environment) : run (&launch, environment);
  if (is_followed)
    rs_process_note_end (RS_RECORD_EXEC_FAILED);
  errno = error;
  return -1;
}

static int
exec_path (const char *path, bool search, char *const *arguments, char *const *environment)
{
  return replace_process ((Launch){ run_execve, .searches_path = search, .directory_fd = AT_FDCWD,
                                    .path = path, .arguments = arguments },
                          environment);
}

static int
exec_list (const char *path, bool search, bool has_environment, const char *first, va_list rest)
{
  size_t n = 1;
  va_list counted;
  char **arguments;

  va_copy (counted, rest);
  for (const char *argument = first; argument != NULL; argument = va_arg (counted, char *))
    n++;
  va_end (counted);

  arguments = alloca (n * sizeof *arguments);
  arguments[0] = (char *) first;
  for (size_t i = 1; i < n; i++)
    arguments[i] = va_arg (rest, char *);
  return exec_path (path, search, arguments, has_environment ? va_arg (rest, char **) : environ);
}

RS_EXPORT int
execve (const char *path, char *const arguments[], char *const environment[])
{
  return exec_path (path, false, arguments, environment);
}

RS_EXPORT int
execv (const char *path, char *const arguments[])
{
  return exec_path (path, false, arguments, environ);
}

RS_EXPORT int
execvpe (const char *name, char *const arguments[], char *const environment[])
{
  return exec_path (name, true, arguments, environment);
}

RS_EXPORT int
execvp (const char *name, char *const arguments[])
{
  return exec_path (name, true, arguments, environ);
}

#define DEFINE_EXEC_LIST(name, search, has_environment)                                                      \
  RS_EXPORT int name (const char *path, const char *first, ...)                                              \
  {                                                                                                          \
    va_list rest;                                                                                            \
    int result;                                                                                              \
                                                                                                             \
    va_start (rest, first);                                                                                  \
    result = exec_list (path, search, has_environment, first, rest);                                         \
    va_end (rest);                                                                                           \
    return result;                                                                                           \
  }

DEFINE_EXEC_LIST (execl, false, false)
DEFINE_EXEC_LIST (execle, false, true)
DEFINE_EXEC_LIST (execlp, true, false)

RS_EXPORT int
execveat (int directory_fd, const char *path, char *const arguments[], char *const environment[], int flags)
{
  return replace_process ((Launch){ run_execveat, .directory_fd = directory_fd, .flags = flags, .path = path,
                                    .arguments = arguments },
                          environment);
}

RS_EXPORT int
fexecve (int fd, char *const arguments[], char *const environment[])
{
  return replace_process ((Launch){ run_fexecve, .directory_fd = fd, .path = "", .arguments = arguments },
                          environment);
}

/* ---- posix_spawn ---- */

static int
run_spawn (const Launch *self, char *const *environment)
{
  return self->spawn (self->out_pid, self->path, self->file_actions, self->attributes, self->arguments,
                      environment);
}

#define DEFINE_SPAWN(name, real, search, pidfd)                                                              \
  RS_EXPORT int name (pid_t *out_pid, const char *path, const posix_spawn_file_actions_t *file_actions,      \
                      const posix_spawnattr_t *attributes, char *const arguments[],                          \
                      char *const environment[])                                                             \
  {                                                                                                          \
    Launch launch = { run_spawn, search, AT_FDCWD,     0,         path, arguments, real,                     \
                      out_pid,   pidfd,  file_actions, attributes };                                         \
                                                                                                             \
    if (launch.spawn == NULL)                                                                                \
      return ENOSYS;                                                                                         \
    return can_follow (&launch, environment) ? run_injected (&launch, environment)                           \
                                             : run (&launch, environment);                                   \
  }

DEFINE_SPAWN (posix_spawn, RS_REAL (posix_spawn), false, false)
DEFINE_SPAWN (posix_spawnp, RS_REAL (posix_spawnp), true, false)

/* Looked up late, since the libc that the library runs on may lack them, and a failed look-up allocates. */
#if __GLIBC_PREREQ(2, 39)
DEFINE_SPAWN (pidfd_spawn, dlsym (RTLD_NEXT, "pidfd_spawn"), false, true)
DEFINE_SPAWN (pidfd_spawnp, dlsym (RTLD_NEXT, "pidfd_spawnp"), true, true)
#endif
