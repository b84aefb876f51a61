/* All that the recorder knows of x86-64, apart from the patching of calls, which is in ../arch/. Nothing here
 * goes through libc, whose functions set errno, can be cancellation points, and may be replaced by a
 * sanitizer's. */
#pragma once

#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>

#ifndef __x86_64__
#error "The recorder supports only x86-64"
#endif

#define RS_AUDIT_ARCH AUDIT_ARCH_X86_64
#define RS_ELF_MACHINE EM_X86_64
#define RS_RELOCATION_JUMP_SLOT R_X86_64_JUMP_SLOT
#define RS_RELOCATION_GLOBAL_DATA R_X86_64_GLOB_DAT
#define RS_CPU_CLOCKSOURCE "tsc"
#define RS_LOADER_PATH "/lib64/ld-linux-x86-64.so.2"

enum
{
  RS_PAGE_SIZE = 4096,
  RS_RED_ZONE = 128,
  RS_ADDRESS_BITS = 47,
  /* Of the instruction that a traced site gets, and of those that may move to make room for it. */
  RS_JUMP_SIZE = 5,
  RS_MAX_MOVED_SIZE = 16,
  /* For rs-glibc.h. */
  RS_PTHREAD_TID_OFFSET = 0x2d0,
  RS_JMP_BUF_STACK_POINTER = 6,
};

/* The registers of a sample, by DWARF number: rax rdx rcx rbx rsi rdi rbp rsp r8-r15 rip. */
enum
{
  RS_SAMPLE_FP = 6,
  RS_SAMPLE_SP = 7,
  RS_SAMPLE_PC = 16,
  RS_SAMPLE_N_REGISTERS,
};

/* Where an argument of a traced call is. */
enum
{
  RS_ARGUMENT_IN_INTEGER = 0, /* Six argument registers; for a result, rax. */
  RS_ARGUMENT_IN_FLOAT = 6,   /* Eight. */
  RS_ARGUMENT_IN_STACK = 14,  /* The words above the return address. */
};

/* The processor's own counter, whose rate is not known. */
static inline uint64_t
rs_read_cpu_ticks (void)
{
  return __builtin_ia32_rdtsc ();
}

/* Undoes glibc's PTR_MANGLE. */
static inline uintptr_t
rs_demangle_pointer (uint64_t mangled)
{
  uint64_t guard;

  __asm__("mov %%fs:0x30, %0" : "=r"(guard));
  return (mangled >> 17 | mangled << 47) ^ guard;
}

static inline long
rs_syscall6 (long number, long a, long b, long c, long d, long e, long f)
{
  register long r10 __asm__("r10") = d;
  register long r8 __asm__("r8") = e;
  register long r9 __asm__("r9") = f;
  long result;

  __asm__ volatile("syscall"
                   : "=a"(result)
                   : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return result;
}

/* rs_syscall (SYS_name, arguments...) returns the result, or minus the error. */
#define rs_syscall(...) RS_SYSCALL_PADDED (__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define RS_SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                                     \
  rs_syscall6 (number, (long) (a), (long) (b), (long) (c), (long) (d), (long) (e), (long) (f))

/* For stack memory, parts of which AddressSanitizer's memcpy would refuse to read. */
static inline void
rs_copy_unchecked (void *to, const void *from, size_t size)
{
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

/* The address need not be mapped. */
static inline void
rs_prefetch_for_writing (const void *address)
{
  __asm__ volatile("prefetchw (%0)" : : "r"(address));
}

/* By DWARF number. */
static inline void
rs_read_registers (const ucontext_t *context, uint64_t *registers)
{
  static const uint8_t order[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                   REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                   REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP };

  for (size_t i = 0; i < sizeof order; i++)
    registers[i] = context->uc_mcontext.gregs[order[i]];
}

/* Those that an unwinder needs, as they are at this point of the caller. */
__attribute__ ((always_inline)) static inline void
rs_capture_registers (uint64_t *registers)
{
  __asm__ volatile("mov %%rbx, 24(%0); mov %%rbp, 48(%0); mov %%rsp, 56(%0); mov %%r12, 96(%0);"
                   "mov %%r13, 104(%0); mov %%r14, 112(%0); mov %%r15, 120(%0);"
                   "lea 0(%%rip), %%rax; mov %%rax, 128(%0)"
                   :
                   : "D"(registers)
                   : "rax", "memory");
}

/* ---- Signal frames: a return address, the context, the siginfo, and above them the vector registers ---- */

static inline uintptr_t
rs_context_sp (const ucontext_t *context)
{
  return context->uc_mcontext.gregs[REG_RSP];
}

/* Whether the signal came as thread @tid returned from sending it to itself with tgkill, as raise () does. */
static inline _Bool
rs_context_sent_signal (const ucontext_t *context, long tid, int number)
{
  const greg_t *registers = context->uc_mcontext.gregs;

  return registers[REG_RCX] == registers[REG_RIP] && (int) registers[REG_RSI] == tid
         && (int) registers[REG_RDX] == number;
}

static inline uintptr_t
rs_signal_frame_start (const ucontext_t *context)
{
  return (uintptr_t) context - sizeof (void *);
}

static inline uintptr_t
rs_signal_frame_end (const ucontext_t *context)
{
  const struct _fpx_sw_bytes *extension = (const void *) ((uint8_t *) (context->uc_mcontext.fpregs + 1) - 48);

  return (uintptr_t) context->uc_mcontext.fpregs
         + (extension->magic1 == FP_XSTATE_MAGIC1 ? extension->extended_size : sizeof (struct _libc_fpstate));
}

/* Whether what follows a return address into the restorer is a frame, not a stray copy of that address. */
static inline _Bool
rs_signal_frame_is_plausible (const ucontext_t *context)
{
  return (uintptr_t) context->uc_mcontext.fpregs - (uintptr_t) context < 1024;
}

/* Moves the frame to just below @top and enters @handler there, as if the kernel had delivered it so. */
__attribute__ ((noreturn)) static inline void
rs_signal_frame_move_and_enter (uintptr_t top, void *handler, int number, siginfo_t *info,
                                ucontext_t *context)
{
  uintptr_t start = rs_signal_frame_start (context), end = rs_signal_frame_end (context);
  uintptr_t shift = (top - end) & ~(uintptr_t) 63;

  context->uc_mcontext.fpregs = (void *) ((uintptr_t) context->uc_mcontext.fpregs + shift);
  rs_copy_unchecked ((void *) (start + shift), (void *) start, end - start);
  __asm__ volatile("mov %0, %%rsp; xor %%eax, %%eax; jmp *%1"
                   :
                   : "b"(start + shift), "c"(handler), "D"(number), "S"((uintptr_t) info + shift),
                     "d"((uintptr_t) context + shift)
                   : "rax", "memory");
  __builtin_unreachable ();
}

/* The kernel's struct sigaction. */
typedef struct
{
  void *handler;
  unsigned long flags;
  void *restorer;
  uint64_t mask;
} RsKernelAction;

#define RS_SA_RESTORER 0x04000000

/* As pthread_getcpuclockid () makes it. */
static inline clockid_t
rs_thread_cpu_clock (int tid)
{
  return (clockid_t) (~(unsigned) tid << 3 | 6);
}
