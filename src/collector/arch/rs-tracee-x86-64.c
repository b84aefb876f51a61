#include "collector/arch/rs-tracee-private.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#define CODE_SEGMENT_64 0x33
#define RED_ZONE_BYTES 128
#define SYSCALL_BYTES 2

/* The kernel's own error numbers, which only a tracer sees. */
enum
{
  RESTART_FIRST = 512,
  RESTART_UNLESS_HANDLED = 514,
  RESTART_WITH_BLOCK = 516,
};

/* Newer than some C libraries' headers. */
#define GET_SYSCALL_DISPATCH_CONFIGURATION 0x4211
#define SHADOW_STACK_REGISTERS 0x204

typedef struct
{
  RsTimerArguments arguments;
  guint64 rcx, rdx, rsi, rdi, r10, r11, rip;
  guint64 rax;
} Frame;

G_STATIC_ASSERT (G_STRUCT_OFFSET (Frame, rcx) == 72 && G_STRUCT_OFFSET (Frame, rax) == 128);

/* Nothing here changes the flags. A step that is not wanted is given an invalid id, and fails. rax is saved
 * here, since the kernel has yet to write an exec's result to it at the stop. */
/* clang-format off */
__asm__ (".pushsection .rodata\n"
         ".globl rs_timer_routine; .hidden rs_timer_routine; rs_timer_routine:\n"
         "  mov %rax, 128(%rsp)\n"
         "  mov $" G_STRINGIFY (SYS_timer_delete) ", %eax; mov 64(%rsp), %rdi; syscall\n"
         "  mov $" G_STRINGIFY (SYS_timer_create) ", %eax; mov 56(%rsp), %rdi; mov %rsp, %rsi\n"
         "  lea 20(%rsp), %rdx; syscall\n"
         "  mov $" G_STRINGIFY (SYS_timer_settime) ", %eax; mov 20(%rsp), %edi; mov $0, %esi\n"
         "  lea 24(%rsp), %rdx; mov %rsi, %r10; syscall\n"
         "  lea 72(%rsp), %rsp; pop %rcx; pop %rdx; pop %rsi; pop %rdi; pop %r10; pop %r11\n"
         "  mov 8(%rsp), %rax\n"
         "  ret $8 + " G_STRINGIFY (RED_ZONE_BYTES) "\n"
         ".org rs_timer_routine + " G_STRINGIFY (RS_TIMER_ROUTINE_BYTES) "\n"
         ".popsection");
/* clang-format on */

gboolean
rs_tracee_init (RsTracee *self, pid_t tid)
{
  self->tid = tid;
  return ptrace (PTRACE_GETREGS, tid, NULL, &self->saved) == 0 && self->saved.cs == CODE_SEGMENT_64;
}

RsRegisters
rs_tracee_get_registers (const RsTracee *self)
{
  const struct user_regs_struct *r = &self->saved;

  return (RsRegisters){ { r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8, r->r9,
                          r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->rip },
                        RS_ALL_REGISTERS };
}

void
rs_tracee_resume_interrupted_call (RsTracee *self)
{
  struct user_regs_struct *r = &self->saved;

  /* An interrupted close () has closed the descriptor all the same. */
  if ((gint64) r->rax == -EINTR && (gint64) r->orig_rax >= 0 && r->orig_rax != SYS_close)
    {
      r->rax = -RESTART_UNLESS_HANDLED;
      ptrace (PTRACE_SETREGS, self->tid, NULL, r);
    }
}

/* A shadow stack would refuse the routine's return, and an emulator's dispatch its system calls. */
static gboolean
would_trap (const RsTracee *self)
{
  guint64 dispatch[4] = { 0 }, shadow_stack_pointer;
  struct iovec shadow = { &shadow_stack_pointer, sizeof shadow_stack_pointer };

  ptrace (GET_SYSCALL_DISPATCH_CONFIGURATION, self->tid, sizeof dispatch, dispatch);
  return dispatch[0] != 0 || ptrace (PTRACE_GETREGSET, self->tid, SHADOW_STACK_REGISTERS, &shadow) == 0;
}

/* Does what the kernel would do on its way back to a call that it resumes. */
static void
rewind_resumed_call (struct user_regs_struct *r)
{
  if ((gint64) r->orig_rax >= 0 && -r->rax >= RESTART_FIRST && -r->rax <= RESTART_WITH_BLOCK)
    {
      r->rax = -r->rax == RESTART_WITH_BLOCK ? SYS_restart_syscall : r->orig_rax;
      r->rip -= SYSCALL_BYTES;
    }
  r->orig_rax = -1;
}

gboolean
rs_tracee_run_timer_routine (RsTracee *self, guint64 routine, const RsTimerOrder *order)
{
  struct user_regs_struct r = self->saved;
  guint64 address = r.rsp - RED_ZONE_BYTES - sizeof (Frame);
  Frame frame;

  if (rs_tracee_is_in_restartable_sequence (self, r.rip)
      || rs_tracee_would_overflow_goroutine (self, r.r14, address, r.rsp) || would_trap (self))
    return FALSE;
  rewind_resumed_call (&r);
  frame = (Frame){ rs_timer_order_get_arguments (order), r.rcx, r.rdx, r.rsi, r.rdi, r.r10, r.r11, r.rip };
  if (!rs_tracee_write_stack (self, address, &frame, sizeof frame))
    return FALSE;
  r.rsp = address;
  r.rip = routine;
  return ptrace (PTRACE_SETREGS, self->tid, NULL, &r) == 0;
}
