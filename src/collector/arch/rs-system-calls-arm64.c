#include "collector/arch/rs-system-calls.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "symbols/rs-location.h"

void
rs_syscall_get_registers (const RsSyscall *call, RsRegisters *out_registers)
{
  *out_registers = (RsRegisters){ 0 };
  for (guint i = 0; call->number >= 0 && i < G_N_ELEMENTS (call->arguments); i++)
    rs_registers_set (out_registers, RS_REGISTER_X0 + i, call->arguments[i]);
  rs_registers_set (out_registers, RS_REGISTER_SP, call->stack_pointer);
  rs_registers_set (out_registers, RS_REGISTER_PC, call->instruction_pointer);
}

/* The instruction leaves no trace in a register. */
gboolean
rs_has_returned_from_syscall (const guint64 registers[RS_N_REGISTERS], RsAddressSpace *space, gint64 time_ns)
{
  RsLocation before;

  return rs_address_space_locate (space, registers[RS_REGISTER_PC] - RS_ISA_SYSCALL_SIZE, time_ns, &before)
         && rs_isa_is_syscall (rs_location_get_code (before));
}

gint64
rs_call_get_successor (gint64 number)
{
  return number;
}

gboolean
rs_call_keeps_deadline_in_kernel (const RsSyscall *call)
{
  const guint64 *arguments = call->arguments;

  return call->number == SYS_nanosleep || call->number == SYS_restart_syscall
         || (call->number == SYS_clock_nanosleep && !(arguments[1] & TIMER_ABSTIME))
         || (call->number == SYS_futex && ((int) arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT
             && arguments[3] != 0);
}

/* The timer routine ends as a signal handler does, which makes the kernel forget such a deadline. */
gboolean
rs_call_survives_stop (const RsSyscall *call)
{
  static const gint16 calls[] = { SYS_clock_nanosleep, SYS_futex, SYS_ppoll,
                                  SYS_pselect6,        SYS_wait4, SYS_waitid };

  for (guint i = 0; i < G_N_ELEMENTS (calls); i++)
    if (calls[i] == call->number)
      return !rs_call_keeps_deadline_in_kernel (call);
  return FALSE;
}

/* clang-format off */
static const char *const names[] = {
  "io_setup", "io_destroy", "io_submit", "io_cancel", "io_getevents", "setxattr", "lsetxattr", "fsetxattr",
  "getxattr", "lgetxattr", "fgetxattr", "listxattr", "llistxattr", "flistxattr", "removexattr",
  "lremovexattr", "fremovexattr", "getcwd", "lookup_dcookie", "eventfd2", "epoll_create1", "epoll_ctl",
  "epoll_pwait", "dup", "dup3", "fcntl", "inotify_init1", "inotify_add_watch", "inotify_rm_watch", "ioctl",
  "ioprio_set", "ioprio_get", "flock", "mknodat", "mkdirat", "unlinkat", "symlinkat", "linkat", "renameat",
  "umount2", "mount", "pivot_root", "nfsservctl", "statfs", "fstatfs", "truncate", "ftruncate", "fallocate",
  "faccessat", "chdir", "fchdir", "chroot", "fchmod", "fchmodat", "fchownat", "fchown", "openat", "close",
  "vhangup", "pipe2", "quotactl", "getdents64", "lseek", "read", "write", "readv", "writev", "pread64",
  "pwrite64", "preadv", "pwritev", "sendfile", "pselect6", "ppoll", "signalfd4", "vmsplice", "splice", "tee",
  "readlinkat", "newfstatat", "fstat", "sync", "fsync", "fdatasync", "sync_file_range", "timerfd_create",
  "timerfd_settime", "timerfd_gettime", "utimensat", "acct", "capget", "capset", "personality", "exit",
  "exit_group", "waitid", "set_tid_address", "unshare", "futex", "set_robust_list", "get_robust_list",
  "nanosleep", "getitimer", "setitimer", "kexec_load", "init_module", "delete_module", "timer_create",
  "timer_gettime", "timer_getoverrun", "timer_settime", "timer_delete", "clock_settime", "clock_gettime",
  "clock_getres", "clock_nanosleep", "syslog", "ptrace", "sched_setparam", "sched_setscheduler",
  "sched_getscheduler", "sched_getparam", "sched_setaffinity", "sched_getaffinity", "sched_yield",
  "sched_get_priority_max", "sched_get_priority_min", "sched_rr_get_interval", "restart_syscall", "kill",
  "tkill", "tgkill", "sigaltstack", "rt_sigsuspend", "rt_sigaction", "rt_sigprocmask", "rt_sigpending",
  "rt_sigtimedwait", "rt_sigqueueinfo", "rt_sigreturn", "setpriority", "getpriority", "reboot", "setregid",
  "setgid", "setreuid", "setuid", "setresuid", "getresuid", "setresgid", "getresgid", "setfsuid", "setfsgid",
  "times", "setpgid", "getpgid", "getsid", "setsid", "getgroups", "setgroups", "uname", "sethostname",
  "setdomainname", "getrlimit", "setrlimit", "getrusage", "umask", "prctl", "getcpu", "gettimeofday",
  "settimeofday", "adjtimex", "getpid", "getppid", "getuid", "geteuid", "getgid", "getegid", "gettid",
  "sysinfo", "mq_open", "mq_unlink", "mq_timedsend", "mq_timedreceive", "mq_notify", "mq_getsetattr",
  "msgget", "msgctl", "msgrcv", "msgsnd", "semget", "semctl", "semtimedop", "semop", "shmget", "shmctl",
  "shmat", "shmdt", "socket", "socketpair", "bind", "listen", "accept", "connect", "getsockname",
  "getpeername", "sendto", "recvfrom", "setsockopt", "getsockopt", "shutdown", "sendmsg", "recvmsg",
  "readahead", "brk", "munmap", "mremap", "add_key", "request_key", "keyctl", "clone", "execve", "mmap",
  "fadvise64", "swapon", "swapoff", "mprotect", "msync", "mlock", "munlock", "mlockall", "munlockall",
  "mincore", "madvise", "remap_file_pages", "mbind", "get_mempolicy", "set_mempolicy", "migrate_pages",
  "move_pages", "rt_tgsigqueueinfo", "perf_event_open", "accept4", "recvmmsg", [260] = "wait4", "prlimit64",
  "fanotify_init", "fanotify_mark", "name_to_handle_at", "open_by_handle_at", "clock_adjtime", "syncfs",
  "setns", "sendmmsg", "process_vm_readv", "process_vm_writev", "kcmp", "finit_module", "sched_setattr",
  "sched_getattr", "renameat2", "seccomp", "getrandom", "memfd_create", "bpf", "execveat", "userfaultfd",
  "membarrier", "mlock2", "copy_file_range", "preadv2", "pwritev2", "pkey_mprotect", "pkey_alloc",
  "pkey_free", "statx", "io_pgetevents", "rseq", "kexec_file_load",
};
/* clang-format on */

const char *
rs_call_get_early_name (guint number)
{
  return number < G_N_ELEMENTS (names) ? names[number] : NULL;
}
