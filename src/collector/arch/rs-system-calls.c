#include "collector/arch/rs-system-calls.h"

#include <sys/syscall.h>

/* Newer than some kernels' headers. */
enum
{
  CALL_EPOLL_PWAIT2 = 441,
  CALL_FUTEX_WAITV = 449,
  CALL_FUTEX_WAIT = 455,
};

static const struct
{
  RsState state;
  gint16 calls[48]; /* Ends in -1. */
} call_kinds[] = {
  { RS_STATE_LOCK,
    { SYS_futex, CALL_FUTEX_WAITV, CALL_FUTEX_WAIT, SYS_flock, SYS_fcntl, SYS_semop, SYS_semtimedop, -1 } },
  { RS_STATE_SLEEP, { SYS_nanosleep, SYS_clock_nanosleep, SYS_rt_sigsuspend, SYS_rt_sigtimedwait, -1 } },
  { RS_STATE_POLL, { SYS_ppoll, SYS_pselect6, SYS_epoll_pwait, CALL_EPOLL_PWAIT2, -1 } },
  { RS_STATE_CHILD, { SYS_wait4, SYS_waitid, SYS_clone, SYS_clone3, -1 } },
  { RS_STATE_IO, { SYS_read,     SYS_write,           SYS_readv,           SYS_writev,         SYS_pread64,
                   SYS_pwrite64, SYS_preadv,          SYS_pwritev,         SYS_preadv2,        SYS_pwritev2,
                   SYS_recvfrom, SYS_sendto,          SYS_recvmsg,         SYS_sendmsg,        SYS_recvmmsg,
                   SYS_sendmmsg, SYS_accept,          SYS_accept4,         SYS_connect,        SYS_openat,
                   SYS_close,    SYS_fsync,           SYS_fdatasync,       SYS_sync,           SYS_syncfs,
                   SYS_msync,    SYS_sync_file_range, SYS_sendfile,        SYS_splice,         SYS_tee,
                   SYS_vmsplice, SYS_ioctl,           SYS_copy_file_range, SYS_io_getevents,   SYS_msgrcv,
                   SYS_msgsnd,   SYS_mq_timedreceive, SYS_mq_timedsend,    SYS_io_uring_enter, -1 } },
};

RsState
rs_classify_call (gint64 number)
{
  number = rs_call_get_successor (number);
  for (guint i = 0; i < G_N_ELEMENTS (call_kinds); i++)
    for (const gint16 *known = call_kinds[i].calls; *known >= 0; known++)
      if (*known == number)
        return call_kinds[i].state;
  return RS_STATE_BLOCKED;
}

gboolean
rs_call_survives_handler (const RsSyscall *call)
{
  return call->number == SYS_wait4 || call->number == SYS_waitid
         || (call->number == SYS_futex && call->arguments[3] == 0);
}
