#include "collector/arch/rs-system-calls.h"

#include <sys/syscall.h>

void
rs_syscall_get_registers (const RsSyscall *call, RsRegisters *out_registers)
{
  static const RsRegister argument_registers[] = { RS_REGISTER_RDI, RS_REGISTER_RSI, RS_REGISTER_RDX,
                                                   RS_REGISTER_R10, RS_REGISTER_R8,  RS_REGISTER_R9 };

  *out_registers = (RsRegisters){ 0 };
  for (guint i = 0; call->number >= 0 && i < G_N_ELEMENTS (argument_registers); i++)
    rs_registers_set (out_registers, argument_registers[i], call->arguments[i]);
  rs_registers_set (out_registers, RS_REGISTER_RSP, call->stack_pointer);
  rs_registers_set (out_registers, RS_REGISTER_RIP, call->instruction_pointer);
}

/* The syscall instruction leaves its return address in rcx. */
gboolean
rs_has_returned_from_syscall (const guint64 registers[RS_N_REGISTERS], RsAddressSpace *space, gint64 time_ns)
{
  return registers[RS_REGISTER_RCX] == registers[RS_REGISTER_RIP];
}

gint64
rs_call_get_successor (gint64 number)
{
  static const gint16 pairs[][2] = { { SYS_pause, SYS_rt_sigsuspend }, { SYS_poll, SYS_ppoll },
                                     { SYS_select, SYS_pselect6 },     { SYS_epoll_wait, SYS_epoll_pwait },
                                     { SYS_vfork, SYS_clone },         { SYS_open, SYS_openat } };

  for (guint i = 0; i < G_N_ELEMENTS (pairs); i++)
    if (pairs[i][0] == number)
      return pairs[i][1];
  return number;
}

gboolean
rs_call_survives_stop (const RsSyscall *call)
{
  static const gint16 calls[] = { SYS_nanosleep, SYS_clock_nanosleep, SYS_futex,    SYS_poll,
                                  SYS_ppoll,     SYS_select,          SYS_pselect6, SYS_wait4,
                                  SYS_waitid,    SYS_restart_syscall };

  for (guint i = 0; i < G_N_ELEMENTS (calls); i++)
    if (calls[i] == call->number)
      return TRUE;
  return FALSE;
}

/* clang-format off */
static const char *const names[] = {
  "read", "write", "open", "close", "stat", "fstat", "lstat", "poll", "lseek", "mmap", "mprotect", "munmap",
  "brk", "rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "ioctl", "pread64", "pwrite64", "readv", "writev",
  "access", "pipe", "select", "sched_yield", "mremap", "msync", "mincore", "madvise", "shmget", "shmat",
  "shmctl", "dup", "dup2", "pause", "nanosleep", "getitimer", "alarm", "setitimer", "getpid", "sendfile",
  "socket", "connect", "accept", "sendto", "recvfrom", "sendmsg", "recvmsg", "shutdown", "bind", "listen",
  "getsockname", "getpeername", "socketpair", "setsockopt", "getsockopt", "clone", "fork", "vfork", "execve",
  "exit", "wait4", "kill", "uname", "semget", "semop", "semctl", "shmdt", "msgget", "msgsnd", "msgrcv",
  "msgctl", "fcntl", "flock", "fsync", "fdatasync", "truncate", "ftruncate", "getdents", "getcwd", "chdir",
  "fchdir", "rename", "mkdir", "rmdir", "creat", "link", "unlink", "symlink", "readlink", "chmod", "fchmod",
  "chown", "fchown", "lchown", "umask", "gettimeofday", "getrlimit", "getrusage", "sysinfo", "times",
  "ptrace", "getuid", "syslog", "getgid", "setuid", "setgid", "geteuid", "getegid", "setpgid", "getppid",
  "getpgrp", "setsid", "setreuid", "setregid", "getgroups", "setgroups", "setresuid", "getresuid",
  "setresgid", "getresgid", "getpgid", "setfsuid", "setfsgid", "getsid", "capget", "capset", "rt_sigpending",
  "rt_sigtimedwait", "rt_sigqueueinfo", "rt_sigsuspend", "sigaltstack", "utime", "mknod", "uselib",
  "personality", "ustat", "statfs", "fstatfs", "sysfs", "getpriority", "setpriority", "sched_setparam",
  "sched_getparam", "sched_setscheduler", "sched_getscheduler", "sched_get_priority_max",
  "sched_get_priority_min", "sched_rr_get_interval", "mlock", "munlock", "mlockall", "munlockall", "vhangup",
  "modify_ldt", "pivot_root", "_sysctl", "prctl", "arch_prctl", "adjtimex", "setrlimit", "chroot", "sync",
  "acct", "settimeofday", "mount", "umount2", "swapon", "swapoff", "reboot", "sethostname", "setdomainname",
  "iopl", "ioperm", "create_module", "init_module", "delete_module", "get_kernel_syms", "query_module",
  "quotactl", "nfsservctl", "getpmsg", "putpmsg", "afs_syscall", "tuxcall", "security", "gettid", "readahead",
  "setxattr", "lsetxattr", "fsetxattr", "getxattr", "lgetxattr", "fgetxattr", "listxattr", "llistxattr",
  "flistxattr", "removexattr", "lremovexattr", "fremovexattr", "tkill", "time", "futex", "sched_setaffinity",
  "sched_getaffinity", "set_thread_area", "io_setup", "io_destroy", "io_getevents", "io_submit", "io_cancel",
  "get_thread_area", "lookup_dcookie", "epoll_create", "epoll_ctl_old", "epoll_wait_old", "remap_file_pages",
  "getdents64", "set_tid_address", "restart_syscall", "semtimedop", "fadvise64", "timer_create",
  "timer_settime", "timer_gettime", "timer_getoverrun", "timer_delete", "clock_settime", "clock_gettime",
  "clock_getres", "clock_nanosleep", "exit_group", "epoll_wait", "epoll_ctl", "tgkill", "utimes", "vserver",
  "mbind", "set_mempolicy", "get_mempolicy", "mq_open", "mq_unlink", "mq_timedsend", "mq_timedreceive",
  "mq_notify", "mq_getsetattr", "kexec_load", "waitid", "add_key", "request_key", "keyctl", "ioprio_set",
  "ioprio_get", "inotify_init", "inotify_add_watch", "inotify_rm_watch", "migrate_pages", "openat", "mkdirat",
  "mknodat", "fchownat", "futimesat", "newfstatat", "unlinkat", "renameat", "linkat", "symlinkat",
  "readlinkat", "fchmodat", "faccessat", "pselect6", "ppoll", "unshare", "set_robust_list", "get_robust_list",
  "splice", "tee", "sync_file_range", "vmsplice", "move_pages", "utimensat", "epoll_pwait", "signalfd",
  "timerfd_create", "eventfd", "fallocate", "timerfd_settime", "timerfd_gettime", "accept4", "signalfd4",
  "eventfd2", "epoll_create1", "dup3", "pipe2", "inotify_init1", "preadv", "pwritev", "rt_tgsigqueueinfo",
  "perf_event_open", "recvmmsg", "fanotify_init", "fanotify_mark", "prlimit64", "name_to_handle_at",
  "open_by_handle_at", "clock_adjtime", "syncfs", "sendmmsg", "setns", "getcpu", "process_vm_readv",
  "process_vm_writev", "kcmp", "finit_module", "sched_setattr", "sched_getattr", "renameat2", "seccomp",
  "getrandom", "memfd_create", "kexec_file_load", "bpf", "execveat", "userfaultfd", "membarrier", "mlock2",
  "copy_file_range", "preadv2", "pwritev2", "pkey_mprotect", "pkey_alloc", "pkey_free", "statx",
  "io_pgetevents", "rseq", "uretprobe", "uprobe",
};
/* clang-format on */

const char *
rs_call_get_early_name (guint number)
{
  return number < G_N_ELEMENTS (names) ? names[number] : NULL;
}
