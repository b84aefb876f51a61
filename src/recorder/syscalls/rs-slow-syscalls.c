/* Tells the collector of a slow system call, with its stack and the file that it was about. */
#include "recorder/core/rs-emit.h"
#include "recorder/core/rs-hooks.h"
#include "recorder/core/rs-sampler.h"
#include "recorder/protocol/rs-text.h"
#include "recorder/syscalls/rs-dispatch-private.h"

enum
{
  MAX_PATH_BYTES = 512,
};

typedef enum
{
  NO_FILE,
  DESCRIPTOR_FIRST,
  PATH_FIRST,
  PATH_SECOND, /* After the descriptor of its folder. */
} FileArgument;

/* clang-format off */
static const uint8_t file_arguments[] = {
#define F(name) [SYS_##name] = DESCRIPTOR_FIRST,
  F (read) F (write) F (readv) F (writev) F (pread64) F (pwrite64) F (preadv) F (pwritev) F (preadv2)
  F (pwritev2) F (fsync) F (fdatasync) F (syncfs) F (sync_file_range) F (fallocate) F (ftruncate) F (flock)
  F (fcntl) F (ioctl) F (fstat) F (fstatfs) F (fchmod) F (fchown) F (fchdir) F (getdents64)
  F (lseek) F (readahead) F (fadvise64) F (sendfile) F (splice) F (tee) F (vmsplice) F (copy_file_range)
  F (fgetxattr) F (fsetxattr) F (flistxattr) F (fremovexattr) F (accept) F (accept4) F (connect) F (sendto)
  F (recvfrom) F (sendmsg) F (recvmsg) F (sendmmsg) F (recvmmsg) RS_OLD_CALLS (F (getdents))
#undef F
#define F(name) [SYS_##name] = PATH_FIRST,
  F (statfs) F (truncate) F (chdir) F (chroot) F (getxattr) F (lgetxattr) F (setxattr) F (lsetxattr)
  F (listxattr) F (llistxattr) F (umount2)
  RS_OLD_CALLS (F (open) F (creat) F (stat) F (lstat) F (access) F (rename) F (mkdir) F (rmdir) F (link)
                F (unlink) F (readlink) F (chmod) F (chown) F (lchown) F (mknod) F (utime) F (utimes))
#undef F
#define F(name) [SYS_##name] = PATH_SECOND,
  F (openat) F (openat2) F (newfstatat) F (statx) F (faccessat) F (faccessat2) F (renameat) F (renameat2)
  F (mkdirat) F (mknodat) F (linkat) F (unlinkat) F (readlinkat) F (fchmodat) F (fchownat) F (utimensat)
  F (mount) F (inotify_add_watch) RS_OLD_CALLS (F (symlink))
#undef F
};
/* clang-format on */

static size_t
name_descriptor (int fd, char *path)
{
  char link[48];
  long length;

  if (fd < 0)
    return 0;
  rs_text_append_number (rs_text_append (link, "/proc/thread-self/fd/"), fd);
  length = rs_path_syscall (readlink, link, path, MAX_PATH_BYTES);
  return length > 0 ? length : 0;
}

/* What follows the path in the program's memory must not reach the ring. */
static size_t
copy_path (uintptr_t address, char *path)
{
  size_t size = rs_measure_readable (address, MAX_PATH_BYTES), length = 0;

  for (; length < size && ((const char *) address)[length] != '\0'; length++)
    path[length] = ((const char *) address)[length];
  return length;
}

static size_t
find_path (long number, const long *arguments, char *path)
{
  switch ((unsigned long) number < sizeof file_arguments ? file_arguments[number] : NO_FILE)
    {
    case DESCRIPTOR_FIRST:
      return name_descriptor ((int) arguments[0], path);
    case PATH_FIRST:
      return copy_path (arguments[0], path);
    case PATH_SECOND:
      return copy_path (arguments[1], path) ?: name_descriptor ((int) arguments[0], path);
    default:
      return 0;
    }
}

static void
emit_event (RsThreadState *thread, const RsGateDebt *call, const ucontext_t *context)
{
  uint64_t start_ticks = rs_read_cpu_ticks () - call->ticks, registers[RS_SAMPLE_N_REGISTERS];
  RsCall request = rs_context_get_call (context);
  RsSyscallEvent *event;
  bool has_stack;
  size_t size;

  rs_read_registers (context, registers);
  rs_calls_restore_registers (registers);
  has_stack = (rs_session_flags () & RS_SESSION_MARKER_STACKS)
              && rs_emit_stack_at (thread, RINGSIDE_STACK_HERE, registers);
  event = rs_emit_open (thread, RS_EVENT_SYSCALL, sizeof *event + MAX_PATH_BYTES);
  if (event == NULL)
    return;
  *event = (RsSyscallEvent){ call->ticks,    rs_read_cpu_ticks () - start_ticks,
                             call->result,   call->number,
                             call->restarts, has_stack };
  for (size = sizeof *event + find_path (call->number, request.arguments, (char *) (event + 1));
       size % 8 != 0; size++)
    ((char *) event)[size] = '\0';
  rs_emit_commit (thread, size);
}

void
rs_slow_syscall_emit (const RsGateDebt *call, const ucontext_t *context)
{
  RsThreadState *thread = rs_current_thread;
  uint64_t others = ~RS_TRAP_BIT, mask;

  if (thread == NULL || thread->tid != rs_dispatch_task.tid || !rs_session_wants_automatic_markers ())
    return;
  /* A handler of the program's might never come back. */
  rs_syscall (SYS_rt_sigprocmask, SIG_BLOCK, &others, &mask, sizeof mask);
  rs_dispatch_task.is_in_library = true;
  if (rs_emit_begin (thread, RS_SESSION_EVENTS))
    {
      emit_event (thread, call, context);
      rs_emit_end (thread);
    }
  rs_dispatch_task.is_in_library = false;
  rs_syscall (SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}
