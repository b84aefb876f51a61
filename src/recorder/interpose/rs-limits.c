/* The session takes much address space and little memory. A program that limits its address space, or locks
 * all its memory, must not pay for that. */
#include "recorder/interpose/rs-limits.h"

#include "recorder/core/rs-process.h"
#include "recorder/core/rs-real.h"

#include <errno.h>

/* Whether the kernel's limit is the program's plus the session. A program started from here keeps the sum. */
static bool limit_is_raised;

static rlim_t
shift_limit (rlim_t limit, bool up)
{
  if (limit >= RLIM_INFINITY - rs_session_size ())
    return limit;
  return up ? limit + rs_session_size () : limit - (limit >= rs_session_size () ? rs_session_size () : 0);
}

static struct rlimit
shift (struct rlimit limits, bool up)
{
  return (struct rlimit){ shift_limit (limits.rlim_cur, up), shift_limit (limits.rlim_max, up) };
}

static long
change_address_limit (const struct rlimit *wanted, struct rlimit *out_old)
{
  struct rlimit old = { 0 }, raised;
  bool was_raised = limit_is_raised;
  long result = rs_syscall (SYS_prlimit64, 0, RLIMIT_AS, NULL, &old);

  if (wanted != NULL)
    {
      raised = shift (*wanted, true);
      limit_is_raised = rs_syscall (SYS_prlimit64, 0, RLIMIT_AS, &raised, NULL) == 0;
      result = limit_is_raised ? 0 : rs_syscall (SYS_prlimit64, 0, RLIMIT_AS, wanted, NULL);
    }
  if (result < 0)
    limit_is_raised = was_raised;
  else if (out_old != NULL)
    *out_old = was_raised ? shift (old, false) : old;
  return result;
}

bool
rs_limits_before_exec (void)
{
  struct rlimit limits;

  if (!limit_is_raised || rs_process.confined || change_address_limit (NULL, &limits) != 0
      || rs_syscall (SYS_prlimit64, 0, RLIMIT_AS, &limits, NULL) != 0 || rs_process_is_guest ())
    return false;
  limit_is_raised = false;
  return true;
}

void
rs_limits_after_failed_exec (void)
{
  struct rlimit limits;

  if (change_address_limit (NULL, &limits) == 0)
    change_address_limit (&limits, NULL);
}

static long
to_libc_result (long result)
{
  if (result < 0)
    errno = (int) -result;
  return result < 0 ? -1 : 0;
}

RS_EXPORT int
prlimit (pid_t pid, enum __rlimit_resource resource, const struct rlimit *wanted, struct rlimit *out_old)
{
  if (resource == RLIMIT_AS && rs_process.session != NULL && !rs_process.confined
      && (pid == 0 || pid == rs_process.pid) && !rs_process_is_guest ())
    return to_libc_result (change_address_limit (wanted, out_old));
  return RS_REAL (prlimit) (pid, resource, wanted, out_old);
}

RS_EXPORT int
setrlimit (__rlimit_resource_t resource, const struct rlimit *wanted)
{
  return resource == RLIMIT_AS ? prlimit (0, resource, wanted, NULL) : RS_REAL (setrlimit) (resource, wanted);
}

RS_EXPORT int
getrlimit (__rlimit_resource_t resource, struct rlimit *out_limits)
{
  return resource == RLIMIT_AS ? prlimit (0, resource, NULL, out_limits)
                               : RS_REAL (getrlimit) (resource, out_limits);
}

RS_ALIAS (prlimit64, prlimit);
RS_ALIAS (setrlimit64, setrlimit);
RS_ALIAS (getrlimit64, getrlimit);

static const char *
parse_hex (const char *text, uintptr_t *out_number)
{
  char *end;

  *out_number = strtoul (text, &end, 16);
  return end + 1;
}

/* One mapping at a time, and without the session, which would otherwise all become resident. */
static int
lock_current_memory (FILE *maps, bool on_fault)
{
  uintptr_t session = (uintptr_t) rs_process.session, local = (uintptr_t) rs_process.local;
  size_t capacity = 0;
  char *line = NULL;
  long result = 0;

  while (result == 0 && getline (&line, &capacity, maps) > 0)
    {
      uintptr_t start, end;
      const char *rights = parse_hex (parse_hex (line, &start), &end);

      if (rights[0] == 'r' && start != local && (start < session || start >= session + rs_session_size ()))
        result = on_fault ? rs_syscall (SYS_mlock2, start, end - start, MLOCK_ONFAULT)
                          : rs_syscall (SYS_mlock, start, end - start);
      /* Part of a mapped file may lie past its end, which mlockall lets pass. */
      if (result == -ENOMEM && rs_syscall (SYS_mlock2, start, end - start, MLOCK_ONFAULT) == 0)
        result = 0;
    }
  free (line);
  RS_REAL (fclose) (maps);
  if (result < 0)
    rs_syscall (SYS_munlockall);
  return (int) to_libc_result (result);
}

RS_EXPORT int
mlockall (int flags)
{
  FILE *maps = NULL;

  if (rs_process.session != NULL && !rs_process.confined
      && (flags & ~(MCL_FUTURE | MCL_ONFAULT)) == MCL_CURRENT)
    maps = RS_REAL (fopen) ("/proc/self/maps", "re");
  if (maps == NULL)
    return RS_REAL (mlockall) (flags);
  if (lock_current_memory (maps, flags & MCL_ONFAULT) < 0)
    return -1;
  return flags & MCL_FUTURE ? RS_REAL (mlockall) (flags & ~MCL_CURRENT) : 0;
}
