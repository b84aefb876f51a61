#include "collector/arch/rs-system-calls.h"

#include <sys/syscall.h>

/* Newer than some kernels' headers. */
enum
{
  CALL_EPOLL_PWAIT2 = 441,
  CALL_FUTEX_WAITV = 449,
  CALL_FUTEX_WAIT = 455,
};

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
rs_registers_follow_syscall (const guint64 registers[RS_N_REGISTERS])
{
  return registers[RS_REGISTER_RCX] == registers[RS_REGISTER_RIP];
}

static const struct
{
  RsState state;
  gint16 calls[48]; /* Ends in -1. */
} call_kinds[] = {
  { RS_STATE_LOCK,
    { SYS_futex, CALL_FUTEX_WAITV, CALL_FUTEX_WAIT, SYS_flock, SYS_fcntl, SYS_semop, SYS_semtimedop, -1 } },
  { RS_STATE_SLEEP,
    { SYS_nanosleep, SYS_clock_nanosleep, SYS_pause, SYS_rt_sigsuspend, SYS_rt_sigtimedwait, -1 } },
  { RS_STATE_POLL,
    { SYS_poll, SYS_ppoll, SYS_select, SYS_pselect6, SYS_epoll_wait, SYS_epoll_pwait, CALL_EPOLL_PWAIT2,
      -1 } },
  { RS_STATE_CHILD, { SYS_wait4, SYS_waitid, SYS_vfork, SYS_clone, SYS_clone3, -1 } },
  { RS_STATE_IO,
    { SYS_read,
      SYS_write,
      SYS_readv,
      SYS_writev,
      SYS_pread64,
      SYS_pwrite64,
      SYS_preadv,
      SYS_pwritev,
      SYS_preadv2,
      SYS_pwritev2,
      SYS_recvfrom,
      SYS_sendto,
      SYS_recvmsg,
      SYS_sendmsg,
      SYS_recvmmsg,
      SYS_sendmmsg,
      SYS_accept,
      SYS_accept4,
      SYS_connect,
      SYS_open,
      SYS_openat,
      SYS_close,
      SYS_fsync,
      SYS_fdatasync,
      SYS_sync,
      SYS_syncfs,
      SYS_msync,
      SYS_sync_file_range,
      SYS_sendfile,
      SYS_splice,
      SYS_tee,
      SYS_vmsplice,
      SYS_ioctl,
      SYS_copy_file_range,
      SYS_io_getevents,
      SYS_msgrcv,
      SYS_msgsnd,
      SYS_mq_timedreceive,
      SYS_mq_timedsend,
      SYS_io_uring_enter,
      -1 } },
};

RsState
rs_classify_call (gint64 number)
{
  for (guint i = 0; i < G_N_ELEMENTS (call_kinds); i++)
    for (const gint16 *known = call_kinds[i].calls; *known >= 0; known++)
      if (*known == number)
        return call_kinds[i].state;
  return RS_STATE_BLOCKED;
}

gboolean
rs_call_survives_stop (gint64 number)
{
  static const gint16 calls[] = { SYS_nanosleep, SYS_clock_nanosleep, SYS_futex,    SYS_poll,
                                  SYS_ppoll,     SYS_select,          SYS_pselect6, SYS_wait4,
                                  SYS_waitid,    SYS_restart_syscall };

  for (guint i = 0; i < G_N_ELEMENTS (calls); i++)
    if (calls[i] == number)
      return TRUE;
  return FALSE;
}
