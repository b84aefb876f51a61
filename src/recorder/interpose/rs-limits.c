/* The largest pool of blocks takes much address space. Before the program limits that, or locks all its
 * memory, the library moves to a smaller one. The calls themselves go through unchanged. */
#include "recorder/interpose/rs-limits.h"

#include "recorder/core/rs-thread.h"

/* The kernel fills a mapping that is locked as it is made. */
#define MAX_LOCKED_POOL_SIZE (8 << 20)

static bool
can_change_pool (void)
{
  return rs_process.session != NULL && !rs_process_check_confined () && !rs_process_is_vfork_child ();
}

static void
choose_pool (size_t max_size)
{
  rs_session_choose_pool (rs_process.session, max_size, rs_process.local->slot);
}

void
rs_limits_before_change (pid_t pid, int resource, const struct rlimit *wanted)
{
  if (resource == RLIMIT_AS && wanted != NULL && (pid == 0 || pid == rs_process.pid) && can_change_pool ()
      && rs_measure_readable ((uintptr_t) wanted, sizeof *wanted) == sizeof *wanted
      && wanted->rlim_cur / RS_ADDRESS_SPACE_SHARE < rs_session_get_pool_size ())
    choose_pool (wanted->rlim_cur / RS_ADDRESS_SPACE_SHARE);
}

void
rs_limits_before_locking (void)
{
  if (can_change_pool ())
    choose_pool (0);
}

/* None of the library's memory is to use up the program's allowance. */
void
rs_limits_after_locking (int flags)
{
  size_t max_size;

  if (!can_change_pool ())
    return;
  rs_memory_is_locked_in_future |= (flags & MCL_FUTURE) != 0;
  max_size = rs_session_get_max_pool_size ();
  choose_pool (rs_memory_is_locked_in_future && max_size > MAX_LOCKED_POOL_SIZE ? MAX_LOCKED_POOL_SIZE
                                                                                : max_size);
  rs_session_unlock_memory (rs_process.session);
  rs_threads_unlock_memory ();
}

RS_EXPORT int
prlimit (pid_t pid, enum __rlimit_resource resource, const struct rlimit *wanted, struct rlimit *out_old)
{
  rs_limits_before_change (pid, resource, wanted);
  return RS_REAL (prlimit) (pid, resource, wanted, out_old);
}

RS_EXPORT int
setrlimit (__rlimit_resource_t resource, const struct rlimit *wanted)
{
  rs_limits_before_change (0, resource, wanted);
  return RS_REAL (setrlimit) (resource, wanted);
}

RS_ALIAS (prlimit64, prlimit);
RS_ALIAS (setrlimit64, setrlimit);

RS_EXPORT int
mlockall (int flags)
{
  int result;

  rs_limits_before_locking ();
  result = RS_REAL (mlockall) (flags);
  rs_limits_after_locking (result == 0 ? flags : 0);
  return result;
}
