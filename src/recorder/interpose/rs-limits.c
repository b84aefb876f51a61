/* The largest pool of blocks takes much address space. Before the program limits that, or locks all its
 * memory, the library moves to a smaller one. The calls themselves go through unchanged. */
#include "recorder/interpose/rs-limits.h"

#include "recorder/core/rs-thread.h"
#include "recorder/protocol/rs-text.h"

#include <linux/capability.h>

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

static size_t
read_mapped_size (void)
{
  long fd = rs_syscall (SYS_openat, AT_FDCWD, "/proc/self/statm", O_RDONLY | O_CLOEXEC);
  char text[24] = "";
  const char *pages = text;

  if (fd < 0)
    return 0;
  rs_syscall (SYS_pread64, fd, text, sizeof text - 1, 0);
  rs_syscall (SYS_close, fd);
  return rs_text_parse_number (&pages) * RS_PAGE_SIZE;
}

static bool
may_lock_any_amount (void)
{
  struct __user_cap_data_struct capabilities[_LINUX_CAPABILITY_U32S_3] = { 0 };

  rs_syscall (SYS_capget, &(struct __user_cap_header_struct){ _LINUX_CAPABILITY_VERSION_3 }, capabilities);
  return capabilities[0].effective & CAP_TO_MASK (CAP_IPC_LOCK);
}

/* The kernel compares the limit with all that is mapped, whether it is in use or not. */
static bool
only_session_exceeds_limit (void)
{
  struct rlimit limit = { RLIM_INFINITY };
  size_t size = read_mapped_size ();

  rs_syscall (SYS_prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit);
  return size > limit.rlim_cur && size - rs_session_get_segment_size () <= limit.rlim_cur
         && !may_lock_any_amount ();
}

void
rs_limits_before_locking (int flags)
{
  if (!(flags & MCL_CURRENT) || !can_change_pool ())
    return;
  choose_pool (0);
  if (rs_process_has_slot () && !rs_process.has_had_threads && !rs_real_has_had_threads ()
      && only_session_exceeds_limit ())
    rs_process_leave (RS_OBSTACLE_LOCKED_MEMORY);
}

/* None of the library's memory is to use up the program's allowance. */
void
rs_limits_after_locking (int flags)
{
  size_t max_size;

  if (rs_process_check_confined () || rs_process_is_vfork_child ())
    return;
  rs_memory_is_locked_in_future |= (flags & MCL_FUTURE) != 0;
  rs_threads_unlock_memory ();
  if (rs_process.session == NULL)
    return;
  max_size = rs_session_get_max_pool_size ();
  choose_pool (rs_memory_is_locked_in_future && max_size > MAX_LOCKED_POOL_SIZE ? MAX_LOCKED_POOL_SIZE
                                                                                : max_size);
  rs_session_unlock_memory (rs_process.session);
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

  rs_limits_before_locking (flags);
  result = RS_REAL (mlockall) (flags);
  rs_limits_after_locking (result == 0 ? flags : 0);
  return result;
}
