#include "collector/arch/rs-tracee.h"

#include "recorder/protocol/rs-arch.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#define CODE_SEGMENT_64 0x33
#define RED_ZONE_BYTES 128
#define SYSCALL_BYTES 2
#define ROUTINE_BYTES 96
#define NO_CLOCK 1000

/* The kernel's own error numbers, which only a tracer sees. */
enum
{
  RESTART_FIRST = 512,
  RESTART_UNLESS_HANDLED = 514,
  RESTART_WITH_BLOCK = 516,
};

/* Newer than some C libraries' headers. */
#define GET_RSEQ_CONFIGURATION 0x420f
#define GET_SYSCALL_DISPATCH_CONFIGURATION 0x4211
#define SHADOW_STACK_REGISTERS 0x204

/* It begins with as much of a struct sigevent as the kernel looks at. */
typedef struct
{
  guint64 value;
  gint32 signal, notify, tid;
  gint32 new_timer;
  struct itimerspec times;
  gint64 clock, old_timer;
  guint64 rcx, rdx, rsi, rdi, r10, r11, rip;
  guint64 rax;
} Frame;

G_STATIC_ASSERT (G_STRUCT_OFFSET (Frame, new_timer) == 20 && G_STRUCT_OFFSET (Frame, clock) == 56
                 && G_STRUCT_OFFSET (Frame, rcx) == 72 && G_STRUCT_OFFSET (Frame, rax) == 128);

/* Nothing here changes the flags. A step that is not wanted is given an invalid id, and fails. rax is saved
 * here, since the kernel has yet to write an exec's result to it at the stop. */
/* clang-format off */
__asm__ (".pushsection .rodata\n"
         "rs_timer_routine:\n"
         "  mov %rax, 128(%rsp)\n"
         "  mov $" G_STRINGIFY (SYS_timer_delete) ", %eax; mov 64(%rsp), %rdi; syscall\n"
         "  mov $" G_STRINGIFY (SYS_timer_create) ", %eax; mov 56(%rsp), %rdi; mov %rsp, %rsi\n"
         "  lea 20(%rsp), %rdx; syscall\n"
         "  mov $" G_STRINGIFY (SYS_timer_settime) ", %eax; mov 20(%rsp), %edi; mov $0, %esi\n"
         "  lea 24(%rsp), %rdx; mov %rsi, %r10; syscall\n"
         "  lea 72(%rsp), %rsp; pop %rcx; pop %rdx; pop %rsi; pop %rdi; pop %r10; pop %r11\n"
         "  mov 8(%rsp), %rax\n"
         "  ret $8 + " G_STRINGIFY (RED_ZONE_BYTES) "\n"
         ".org rs_timer_routine + " G_STRINGIFY (ROUTINE_BYTES) "\n"
         ".popsection");
/* clang-format on */
extern const guint8 rs_timer_routine[ROUTINE_BYTES] __attribute__ ((visibility ("hidden")));

static gboolean
read_memory (const RsTracee *self, guint64 address, void *buffer, gsize size)
{
  struct iovec local = { buffer, size }, remote = { GSIZE_TO_POINTER (address), size };

  return process_vm_readv (self->tid, &local, 1, &remote, 1, 0) == (gssize) size;
}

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

guint64
rs_tracee_install_timer_routine (const RsTracee *self, guint64 vdso)
{
  static const guint8 blank[ROUTINE_BYTES];
  guint8 present[ROUTINE_BYTES];
  guint64 image_end, address;
  Elf64_Ehdr header;

  if (!read_memory (self, vdso, &header, sizeof header))
    return 0;
  image_end = vdso + header.e_shoff + (guint64) header.e_shnum * header.e_shentsize;
  address = ((image_end - 1) | (RS_PAGE_SIZE - 1)) + 1 - ROUTINE_BYTES;
  if (address < image_end || !read_memory (self, address, present, sizeof present))
    return 0;
  if (memcmp (present, rs_timer_routine, sizeof present) == 0)
    return address;
  if (memcmp (present, blank, sizeof present) != 0)
    return 0;
  for (gsize offset = 0; offset < ROUTINE_BYTES; offset += sizeof (long))
    {
      long word;

      memcpy (&word, rs_timer_routine + offset, sizeof word);
      if (ptrace (PTRACE_POKETEXT, self->tid, address + offset, word) != 0)
        return 0;
    }
  return address;
}

/* The kernel aborts a restartable sequence only if the thread resumes inside it. */
static gboolean
is_in_restartable_sequence (const RsTracee *self)
{
  struct
  {
    guint64 area;
    guint32 size, signature, flags, padding;
  } configuration = { 0 };
  guint64 current = 0, range[2];

  ptrace (GET_RSEQ_CONFIGURATION, self->tid, sizeof configuration, &configuration);
  return configuration.area != 0 && read_memory (self, configuration.area + 8, &current, sizeof current)
         && current != 0 && read_memory (self, current + 8, range, sizeof range)
         && self->saved.rip - range[0] < range[1];
}

/* A goroutine's stack has no guard page. Its lower end is the first word of what r14 points to. */
static gboolean
would_overflow_goroutine (const RsTracee *self, guint64 frame)
{
  guint64 low;

  return read_memory (self, self->saved.r14, &low, sizeof low) && low > frame && low <= self->saved.rsp;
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

  if (is_in_restartable_sequence (self) || would_overflow_goroutine (self, address) || would_trap (self))
    return FALSE;
  rewind_resumed_call (&r);
  frame = (Frame){
    .value = order->value,
    .signal = order->signal,
    .notify = SIGEV_THREAD_ID,
    .tid = order->tid,
    .new_timer = -1,
    /* Expiring at the very first tick gives a short thread its fair chance. */
    .times = { { order->interval_ns / 1000000000, order->interval_ns % 1000000000 }, { 0, 1 } },
    .clock = order->tid != 0 ? rs_thread_cpu_clock (order->tid) : NO_CLOCK,
    .old_timer = order->old_timer,
    r.rcx,
    r.rdx,
    r.rsi,
    r.rdi,
    r.r10,
    r.r11,
    r.rip,
  };
  /* Unlike the write, a peek grows a stack to its next page; but the write respects a guard page. */
  ptrace (PTRACE_PEEKDATA, self->tid, address, NULL);
  if (process_vm_writev (self->tid, &(struct iovec){ &frame, sizeof frame }, 1,
                         &(struct iovec){ GSIZE_TO_POINTER (address), sizeof frame }, 1, 0)
      != sizeof frame)
    return FALSE;
  r.rsp = address;
  r.rip = routine;
  return ptrace (PTRACE_SETREGS, self->tid, NULL, &r) == 0;
}
