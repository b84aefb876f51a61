/* Waits for a time, for a child and for a file's lock. */
#include "recorder/core/rs-real.h"
#include "recorder/waits/rs-endpoints.h"
#include "recorder/waits/rs-wait-stacks.h"

#include <sys/stat.h>

/* ---- Time ---- */

#define WRAP_SLEEP(type, name, parameters, arguments)                                                        \
  RS_EXPORT type name parameters                                                                             \
  {                                                                                                          \
    RS_TIME_WAIT (name, arguments, 0, result == 0 ? RS_WAIT_EVENT_TIMED_OUT : RS_WAIT_EVENT_INTERRUPTED,     \
                  RS_BLOCKER_TIMER, 0);                                                                      \
  }

/* clang-format off */
WRAP_SLEEP (int, nanosleep, (const struct timespec *time, struct timespec *left), (time, left))
WRAP_SLEEP (int, clock_nanosleep, (clockid_t clock, int flags, const struct timespec *time, struct timespec *left),
            (clock, flags, time, left))
WRAP_SLEEP (int, thrd_sleep, (const struct timespec *time, struct timespec *left), (time, left))
WRAP_SLEEP (int, usleep, (useconds_t time), (time))
WRAP_SLEEP (unsigned, sleep, (unsigned time), (time))
/* clang-format on */

/* ---- Children ---- */

/* @child is negative if the call failed, and 0 if none has ended. */
static void
end_child_wait (RsTimedWait *wait, pid_t child, int status)
{
  if (child > 0 && (WIFEXITED (status) || WIFSIGNALED (status)) && rs_process_has_slot ())
    rs_session_note_exit (rs_process.session, child, status);
  if (rs_timed_wait_end (wait, rs_wait_flags_for_result (child)))
    rs_timed_wait_write (wait, RS_BLOCKER_CHILD, child > 0 ? child : 0);
}

#define WRAP_REAPER(name, parameters, arguments, options)                                                    \
  RS_EXPORT pid_t name parameters                                                                            \
  {                                                                                                          \
    RsTimedWait timed = { NULL };                                                                            \
    int own_status = 0;                                                                                      \
    pid_t child;                                                                                             \
                                                                                                             \
    status = status ?: &own_status;                                                                          \
    if (!((options) &WNOHANG))                                                                               \
      rs_timed_wait_begin (&timed, RS_REAL (name), 0);                                                       \
    child = RS_REAL (name) arguments;                                                                        \
    end_child_wait (&timed, child, child > 0 ? *status : 0);                                                 \
    return child;                                                                                            \
  }

/* clang-format off */
WRAP_REAPER (wait, (int *status), (status), 0)
WRAP_REAPER (waitpid, (pid_t pid, int *status, int options), (pid, status, options), options)
WRAP_REAPER (wait3, (int *status, int options, struct rusage *usage), (status, options, usage), options)
WRAP_REAPER (wait4, (pid_t pid, int *status, int options, struct rusage *usage), (pid, status, options, usage), options)
/* clang-format on */

static int
make_status (const siginfo_t *info)
{
  if (info->si_code == CLD_EXITED)
    return W_EXITCODE (info->si_status, 0);
  return info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED ? W_EXITCODE (0, info->si_status)
                                                                    : W_STOPCODE (info->si_status);
}

RS_EXPORT int
waitid (idtype_t type, id_t id, siginfo_t *info, int options)
{
  RsTimedWait timed = { NULL };
  siginfo_t own_info;
  int result;

  info = info ?: &own_info;
  if (!(options & WNOHANG))
    rs_timed_wait_begin (&timed, RS_REAL (waitid), 0);
  result = RS_REAL (waitid) (type, id, info, options);
  end_child_wait (&timed, result < 0 ? result : info->si_pid, result < 0 ? 0 : make_status (info));
  return result;
}

/* ---- Locks on files ---- */

__attribute__ ((noinline)) static void
write_file_lock_wait (RsTimedWait *wait, int fd)
{
  char path[RS_MAX_WAIT_TEXT] = "";

  rs_endpoint_find_path (fd, path, sizeof path);
  rs_timed_wait_write_with_text (wait, RS_BLOCKER_FILE_LOCK, 0, path, RS_REAL (strnlen) (path, sizeof path));
}

RS_EXPORT int
flock (int fd, int operation)
{
  struct stat file = { 0 };
  RsTimedWait timed;
  uint64_t key;
  int result;

  if ((operation & (LOCK_NB | LOCK_UN)) == LOCK_NB || rs_wakes_get_table () == NULL
      || !rs_waits_may_ask_kernel () || rs_syscall (SYS_fstat, fd, &file) < 0)
    return RS_REAL (flock) (fd, operation);
  key = rs_key_make (RS_KEY_FILE_LOCK, file.st_dev, file.st_ino);
  if (operation & LOCK_UN)
    {
      rs_wake (key);
      return RS_REAL (flock) (fd, operation);
    }
  rs_timed_wait_begin (&timed, RS_REAL (flock), key);
  result = RS_REAL (flock) (fd, operation);
  if (rs_timed_wait_end (&timed, rs_wait_flags_for_result (result)))
    write_file_lock_wait (&timed, fd);
  return result;
}
