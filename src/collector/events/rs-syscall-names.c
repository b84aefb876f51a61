#include "collector/events/rs-syscall-names.h"

#include "collector/arch/rs-system-calls.h"

/* From here on every processor has the same numbers. */
#define FIRST_SHARED 424

/* The system's headers may be older than the kernel, and give no names at run time. */
/* clang-format off */
static const char *const shared_names[] = {
  "pidfd_send_signal", "io_uring_setup", "io_uring_enter", "io_uring_register", "open_tree", "move_mount",
  "fsopen", "fsconfig", "fsmount", "fspick", "pidfd_open", "clone3", "close_range", "openat2", "pidfd_getfd",
  "faccessat2", "process_madvise", "epoll_pwait2", "mount_setattr", "quotactl_fd", "landlock_create_ruleset",
  "landlock_add_rule", "landlock_restrict_self", "memfd_secret", "process_mrelease", "futex_waitv",
  "set_mempolicy_home_node", "cachestat", "fchmodat2", "map_shadow_stack", "futex_wake", "futex_wait",
  "futex_requeue", "statmount", "listmount", "lsm_get_self_attr", "lsm_set_self_attr", "lsm_list_modules",
  "mseal", "setxattrat", "getxattrat", "listxattrat", "removexattrat", "open_tree_attr", "file_getattr",
  "file_setattr", "listns",
};
/* clang-format on */

RsStringIndex
rs_syscall_intern_name (RsBuilder *builder, guint number)
{
  const char *name = number - FIRST_SHARED < G_N_ELEMENTS (shared_names) ? shared_names[number - FIRST_SHARED]
                                                                         : rs_call_get_early_name (number);

  return name != NULL ? rs_builder_intern_string (builder, name, -1)
                      : rs_builder_intern_printf (builder, "syscall_%u", number);
}
