/* x86-64's part of rs-arch.h, with the comments that hold for every processor. */
#pragma once

#define RS_AUDIT_ARCH AUDIT_ARCH_X86_64
#define RS_ELF_MACHINE EM_X86_64
#define RS_RELOCATION_JUMP_SLOT R_X86_64_JUMP_SLOT
#define RS_RELOCATION_GLOBAL_DATA R_X86_64_GLOB_DAT
#define RS_CPU_CLOCKSOURCE "tsc"
#define RS_LOADER_PATH "/lib64/ld-linux-x86-64.so.2"
#define RS_SYS_access SYS_access
#define RS_SYS_readlink SYS_readlink
#define RS_SYS_unlink SYS_unlink
/* Makes a call on a path, such as access, relative to the current folder. */
#define rs_path_syscall(name, ...) rs_syscall (RS_SYS_##name, __VA_ARGS__)

enum
{
  RS_PAGE_SIZE = 4096,
  RS_HAS_LINK_REGISTER = 0, /* Whether a call leaves its return address there, and not on the stack. */
  RS_CALL_PUSH_SIZE = 8,
  RS_CODE_ALIGNMENT = 1,
  RS_HAS_SYSCALL_DISPATCH = 1, /* Whether counting system calls rests on that feature of the kernel. */
  RS_RED_ZONE = 128,
  RS_ADDRESS_BITS = 47,
  /* Of the instruction that a traced site gets, and of those that may move to make room for it. */
  RS_JUMP_SIZE = 5,
  RS_MAX_MOVED_SIZE = 16,
  /* For rs-glibc.h. */
  RS_PTHREAD_TID_OFFSET = 0x2d0,
  RS_PTHREAD_ALIGNMENT = 64,
  /* Two words of a struct pthread that point to the same place within it. */
  RS_PTHREAD_FIRST_LINK_OFFSET = 0,
  RS_PTHREAD_SECOND_LINK_OFFSET = 16,
  RS_PTHREAD_LINKED_OFFSET = 0,
  RS_PTHREAD_VECTOR_OFFSET = 8, /* Of the pointer to its vector of thread-local blocks. */
  RS_JMP_BUF_STACK_POINTER = 6,
};

/* The registers of a sample, by DWARF number: rax rdx rcx rbx rsi rdi rbp rsp r8-r15 rip. */
enum
{
  RS_SAMPLE_FP = 6,
  RS_SAMPLE_SP = 7,
  RS_SAMPLE_PC = 16,
  RS_SAMPLE_N_REGISTERS,
  RS_SAMPLE_RA = RS_SAMPLE_PC, /* The column of the return address in unwind tables. */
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

/* A return address or a function's as it is found in memory, without its signature and tag. */
static inline uintptr_t
rs_strip_code_pointer (uintptr_t pointer)
{
  return pointer;
}

/* An address of data without its tag. */
static inline uintptr_t
rs_strip_data_pointer (uintptr_t pointer)
{
  return pointer;
}

/* After code was written, and before it runs. */
static inline void
rs_sync_code (const void *start, size_t size)
{
}

/* What the loader gave the code of the module that has these segments. */
static inline int
rs_code_protection (const Elf64_Phdr *segments, size_t n_segments, uintptr_t bias)
{
  return PROT_READ | PROT_EXEC;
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

enum
{
  RS_MAX_SIGNAL_FRAME = 16 << 10,
  RS_LEAST_SIGNAL_STACK = 2048, /* That sigaltstack takes. */
  RS_SIGNAL_CONTEXT_START = sizeof (void *),
};

/* The code through which handlers return, or NULL if libc brings its own. */
static inline void *
rs_find_kernel_restorer (void)
{
  return NULL;
}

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

/* Whether the signal may have come during a page fault. The processor sets its resume flag on a fault. */
static inline _Bool
rs_context_may_follow_fault (const ucontext_t *context)
{
  return (context->uc_mcontext.gregs[REG_EFL] & 0x10000) != 0;
}

static inline uintptr_t
rs_signal_frame_end (const ucontext_t *context)
{
  const struct _fpx_sw_bytes *extension = (const void *) ((uint8_t *) (context->uc_mcontext.fpregs + 1) - 48);

  return (uintptr_t) context->uc_mcontext.fpregs
         + (extension->magic1 == FP_XSTATE_MAGIC1 ? extension->extended_size : sizeof (struct _libc_fpstate));
}

/* Whether @context is in a frame. A stray copy of the restorer's address is not enough. */
static inline _Bool
rs_signal_frame_is_plausible (const ucontext_t *context, _Bool starts_with_restorer)
{
  return starts_with_restorer && (uintptr_t) context->uc_mcontext.fpregs - (uintptr_t) context < 1024;
}

/* Moves the frame to just below @top and enters @handler there, as if the kernel had delivered it so. Unless
 * @caller is NULL, that is entered instead, with the handler as its fourth argument. */
__attribute__ ((noreturn)) static inline void
rs_signal_frame_move_and_enter (uintptr_t top, void *caller, void *handler, void *restorer, int number,
                                siginfo_t *info, ucontext_t *context)
{
  uintptr_t start = (uintptr_t) context - RS_SIGNAL_CONTEXT_START, end = rs_signal_frame_end (context);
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

/* What libc adds to the flags of an action. */
#define RS_SA_RESTORER 0x04000000
/* The flags without which the kernel passes a handler no context. */
#define RS_SA_CONTEXT 0
