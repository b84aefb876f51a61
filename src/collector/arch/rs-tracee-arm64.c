/* No jump leaves every register as it was, so the routine ends in a sigreturn, from a frame that is made
 * here. */
#include "collector/arch/rs-tracee-private.h"

#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "collector/arch/rs-system-calls.h"
#include "symbols/rs-arm64-instruction.h"

#define SYSCALL_NUMBER 8
#define GOROUTINE 28
/* The kind of the last jump, which the next instruction must accept. */
#define BRANCH_TYPE_BITS (3 << 10)
/* Go keeps a frame pointer below the stack pointer. */
#define SPARED_BYTES 16
/* With this, the kernel leaves the alternate stack as it is. */
#define INVALID_STACK_MODE 0x100

/* Newer than some C libraries' headers. */
#define STREAMING_VECTOR_REGISTERS 0x40b
#define MATRIX_REGISTERS 0x40c
#define GUARDED_STACK_REGISTERS 0x410

/* The kernel reads only as far as the context's records go. */
typedef struct
{
  union
  {
    RsTimerArguments arguments;
    siginfo_t unread;
  };
  ucontext_t context;
} Frame;

/* What begins the kernel's account of the registers of SVE and SME. */
typedef struct
{
  guint32 size, max_size;
  guint16 length, max_length;
  guint16 holds_whole_vectors : 1;
  guint16 padding;
} VectorHeader;

G_STATIC_ASSERT (sizeof (VectorHeader) == SVE_SIG_REGS_OFFSET);

/* A step that is not wanted is given an invalid id, and fails. */
/* clang-format off */
__asm__ (".pushsection .rodata\n"
         ".balign 4\n"
         ".globl rs_timer_routine; .hidden rs_timer_routine; rs_timer_routine:\n"
         "  mov x8, #" G_STRINGIFY (SYS_timer_delete) "; ldr x0, [sp, #64]; svc #0\n"
         "  mov x8, #" G_STRINGIFY (SYS_timer_create) "; ldr x0, [sp, #56]; mov x1, sp; add x2, sp, #20; svc #0\n"
         "  mov x8, #" G_STRINGIFY (SYS_timer_settime) "; ldr w0, [sp, #20]; mov x1, #0; add x2, sp, #24\n"
         "  mov x3, #0; svc #0\n"
         "  mov x8, #" G_STRINGIFY (SYS_rt_sigreturn) "; svc #0\n"
         ".org rs_timer_routine + " G_STRINGIFY (RS_TIMER_ROUTINE_BYTES) "\n"
         ".popsection");
/* clang-format on */

/* Returns how much there was; 0 if the processor has no such registers. */
static gsize
read_registers (const RsTracee *self, long set, void *buffer, gsize size)
{
  struct iovec area = { buffer, size };

  return ptrace (PTRACE_GETREGSET, self->tid, set, &area) == 0 ? area.iov_len : 0;
}

gboolean
rs_tracee_init (RsTracee *self, pid_t tid)
{
  self->tid = tid;
  return read_registers (self, NT_PRSTATUS, &self->saved, sizeof self->saved) == sizeof self->saved;
}

RsRegisters
rs_tracee_get_registers (const RsTracee *self)
{
  RsRegisters registers = { .known = RS_ALL_REGISTERS };

  memcpy (registers.value, &self->saved, sizeof registers.value);
  return registers;
}

/* The error has taken the place of the call's first argument, and the kernel tells a tracer no more of that.
 */
void
rs_tracee_resume_interrupted_call (RsTracee *self)
{
}

/* The kernel has already gone back to a call that it will resume, and does not tell how it means to. Go
 * stores its return address in a large frame before it moves the stack pointer there. */
static gboolean
is_at_delicate_instruction (const RsTracee *self)
{
  RsSyscall call = { (int) self->saved.regs[SYSCALL_NUMBER] };
  guint32 next;

  memcpy (call.arguments, self->saved.regs, sizeof call.arguments);
  return !rs_tracee_read (self, self->saved.pc, &next, sizeof next) || rs_arm64_moves_stack_freely (next)
         || (next == RS_ARM64_SYSCALL && rs_call_keeps_deadline_in_kernel (&call));
}

/* A system call would end the use of SME, and a guarded stack would refuse the frame. */
static gboolean
has_unrestorable_state (const RsTracee *self)
{
  VectorHeader streaming = { 0 }, matrix = { 0 };
  guint64 guarded_stack[3] = { 0 };

  read_registers (self, STREAMING_VECTOR_REGISTERS, &streaming, sizeof streaming);
  read_registers (self, MATRIX_REGISTERS, &matrix, sizeof matrix);
  read_registers (self, GUARDED_STACK_REGISTERS, guarded_stack, sizeof guarded_stack);
  return streaming.holds_whole_vectors || matrix.size > sizeof matrix || guarded_stack[0] != 0;
}

/* A system call clears all but the low bits of SVE's registers. Returns the size of the records, with the
 * empty one that ends them; 0 if they do not fit. */
static gsize
write_vector_records (const RsTracee *self, mcontext_t *machine)
{
  struct fpsimd_context *low = (struct fpsimd_context *) machine->__reserved;
  struct sve_context *whole = (struct sve_context *) (low + 1);
  struct user_fpsimd_struct registers;
  VectorHeader header = { 0 };
  gsize size = 0;

  if (read_registers (self, NT_PRFPREG, &registers, sizeof registers) == 0)
    return 0;
  *low = (struct fpsimd_context){ { FPSIMD_MAGIC, sizeof *low }, registers.fpsr, registers.fpcr };
  memcpy (low->vregs, registers.vregs, sizeof low->vregs);
  read_registers (self, NT_ARM_SVE, &header, sizeof header);
  if (header.holds_whole_vectors)
    {
      size = (SVE_SIG_CONTEXT_SIZE (sve_vq_from_vl (header.length)) + 15) / 16 * 16;
      if (sizeof *low + size + 16 > sizeof machine->__reserved
          || read_registers (self, NT_ARM_SVE, whole, size) != size)
        return 0;
      *whole = (struct sve_context){ { SVE_MAGIC, size }, header.length };
    }
  return sizeof *low + size + 16;
}

gboolean
rs_tracee_run_timer_routine (RsTracee *self, guint64 routine, const RsTimerOrder *order)
{
  struct user_regs_struct r = self->saved;
  Frame frame = { .arguments = rs_timer_order_get_arguments (order),
                  .context.uc_stack.ss_flags = INVALID_STACK_MODE };
  mcontext_t *machine = &frame.context.uc_mcontext;
  gsize records_size = write_vector_records (self, machine);
  gsize size = G_STRUCT_OFFSET (Frame, context.uc_mcontext.__reserved) + records_size;
  guint64 address = (r.sp - SPARED_BYTES - size) & ~(guint64) 15;

  memcpy (machine->regs, r.regs, sizeof machine->regs);
  machine->sp = r.sp;
  machine->pc = r.pc;
  machine->pstate = r.pstate;
  if (records_size == 0 || is_at_delicate_instruction (self) || has_unrestorable_state (self)
      || rs_tracee_is_in_restartable_sequence (self, r.pc)
      || rs_tracee_would_overflow_goroutine (self, r.regs[GOROUTINE], address, r.sp)
      || ptrace (PTRACE_GETSIGMASK, self->tid, sizeof (guint64), &frame.context.uc_sigmask) != 0
      || !rs_tracee_write_stack (self, address, &frame, size))
    return FALSE;
  r.sp = address;
  r.pc = routine;
  r.pstate &= ~BRANCH_TYPE_BITS;
  return ptrace (PTRACE_SETREGSET, self->tid, NT_PRSTATUS, &(struct iovec){ &r, sizeof r }) == 0;
}
