/* ARM64's part of rs-arch.h. See rs-arch-x86-64.h for what each name is for. */
#pragma once

#include <pthread.h>
#include <setjmp.h>
#include <sys/auxv.h>

#define RS_AUDIT_ARCH AUDIT_ARCH_AARCH64
#define RS_ELF_MACHINE EM_AARCH64
#define RS_RELOCATION_JUMP_SLOT R_AARCH64_JUMP_SLOT
#define RS_RELOCATION_GLOBAL_DATA R_AARCH64_GLOB_DAT
#define RS_CPU_CLOCKSOURCE "arch_sys_counter"
#define RS_LOADER_PATH "/lib/ld-linux-aarch64.so.1"
#define RS_SYS_access SYS_faccessat
#define RS_SYS_readlink SYS_readlinkat
#define RS_SYS_unlink SYS_unlinkat
#define rs_path_syscall(name, ...) rs_syscall (RS_SYS_##name, AT_FDCWD, __VA_ARGS__)

/* 4, 16 or 64 KB, as the kernel was built. */
#define RS_PAGE_SIZE rs_get_page_size ()

static inline size_t
rs_get_page_size (void)
{
  static size_t known;
  size_t size = __atomic_load_n (&known, __ATOMIC_RELAXED);

  if (__builtin_expect (size == 0, 0))
    __atomic_store_n (&known, size = getauxval (AT_PAGESZ), __ATOMIC_RELAXED);
  return size;
}

enum
{
  RS_HAS_LINK_REGISTER = 1,
  RS_CALL_PUSH_SIZE = 0,
  RS_CODE_ALIGNMENT = 4,
  RS_HAS_SYSCALL_DISPATCH = 0,
  RS_RED_ZONE = 0,
  RS_ADDRESS_BITS = 48, /* A program gets higher addresses only by asking for them. */
  RS_JUMP_SIZE = 4,
  RS_MAX_MOVED_SIZE = 8,
  RS_PTHREAD_TID_OFFSET = 0xd0,
  RS_PTHREAD_ALIGNMENT = 16,
  /* The two ends of its list of robust mutexes, while that is empty. */
  RS_PTHREAD_FIRST_LINK_OFFSET = 0xd8,
  RS_PTHREAD_SECOND_LINK_OFFSET = 0xe0,
  RS_PTHREAD_LINKED_OFFSET = 0xe0,
  RS_JMP_BUF_STACK_POINTER = 13,
};

/* The vector follows the struct, whose size depends on glibc's version. A process with another glibc than the
 * collector's is read rightly only from within. */
#define RS_PTHREAD_VECTOR_OFFSET ((uintptr_t) __builtin_thread_pointer () - pthread_self ())

/* x0-x30 sp pc. */
enum
{
  RS_SAMPLE_FP = 29,
  RS_SAMPLE_RA = 30,
  RS_SAMPLE_SP = 31,
  RS_SAMPLE_PC = 32,
  RS_SAMPLE_N_REGISTERS,
};

enum
{
  RS_ARGUMENT_IN_INTEGER = 0,
  RS_ARGUMENT_IN_FLOAT = 8,
  RS_ARGUMENT_IN_STACK = 16,
};

static inline uint64_t
rs_read_cpu_ticks (void)
{
  uint64_t ticks;

  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
}

/* Only the processor knows which bits hold a signature. One that makes none takes xpaclri for a no-op. */
static inline uintptr_t
rs_strip_code_pointer (uintptr_t pointer)
{
  register uintptr_t link __asm__("x30") = pointer;

  __asm__("hint #7" : "+r"(link));
  return link << 8 >> 8;
}

static inline uintptr_t
rs_strip_data_pointer (uintptr_t pointer)
{
  return pointer << 8 >> 8;
}

static inline void
rs_sync_code (const void *start, size_t size)
{
  __builtin___clear_cache ((char *) start, (char *) start + size);
}

/* The loader guards the branch targets of a module whose first property says that it has marked them. */
static inline int
rs_code_protection (const Elf64_Phdr *segments, size_t n_segments, uintptr_t bias)
{
  for (size_t i = 0; i < n_segments && (getauxval (AT_HWCAP2) & HWCAP2_BTI); i++)
    if (segments[i].p_type == PT_GNU_PROPERTY)
      {
        const uint32_t *note = (const uint32_t *) (bias + segments[i].p_vaddr);
        size_t n_words = segments[i].p_memsz / sizeof *note;

        /* After the note's header, each property has a type, a size and its padded data. */
        for (size_t at = 4; at + 2 < n_words; at += 2 + (note[at + 1] + 7) / 8 * 2)
          if (note[at] == GNU_PROPERTY_AARCH64_FEATURE_1_AND
              && (note[at + 2] & GNU_PROPERTY_AARCH64_FEATURE_1_BTI))
            return PROT_READ | PROT_EXEC | PROT_BTI;
      }
  return PROT_READ | PROT_EXEC;
}

/* The guard is private to the loader, but shows in a stack pointer that it has mangled. */
__attribute__ ((noinline, unused)) static uintptr_t
rs_demangle_pointer (uint64_t mangled)
{
  jmp_buf buffer;
  uintptr_t stack_pointer;

  _setjmp (buffer);
  __asm__ volatile("mov %0, sp" : "=r"(stack_pointer));
  return mangled ^ buffer->__jmpbuf[RS_JMP_BUF_STACK_POINTER] ^ stack_pointer;
}

static inline long
rs_syscall6 (long number, long a, long b, long c, long d, long e, long f)
{
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = a;
  register long x1 __asm__("x1") = b;
  register long x2 __asm__("x2") = c;
  register long x3 __asm__("x3") = d;
  register long x4 __asm__("x4") = e;
  register long x5 __asm__("x5") = f;

  __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
  return x0;
}

static inline void
rs_copy_unchecked (void *to, const void *from, size_t size)
{
  uint64_t a, b, c, d;

  __asm__ volatile(
      "   b 2f\n"
      "1: ldp %3, %4, [%1], #16; ldp %5, %6, [%1], #16; stp %3, %4, [%0], #16; stp %5, %6, [%0], #16\n"
      "2: subs %2, %2, #32; b.hs 1b\n"
      "   add %2, %2, #32; b 4f\n"
      "3: ldr %3, [%1], #8; str %3, [%0], #8\n"
      "4: subs %2, %2, #8; b.hs 3b\n"
      "   add %2, %2, #8; b 6f\n"
      "5: ldrb %w3, [%1], #1; strb %w3, [%0], #1\n"
      "6: subs %2, %2, #1; b.hs 5b"
      : "+r"(to), "+r"(from), "+r"(size), "=&r"(a), "=&r"(b), "=&r"(c), "=&r"(d)
      :
      : "cc", "memory");
}

static inline void
rs_prefetch_for_writing (const void *address)
{
  __builtin_prefetch (address, 1);
}

static inline void
rs_read_registers (const ucontext_t *context, uint64_t *registers)
{
  rs_copy_unchecked (registers, context->uc_mcontext.regs, sizeof context->uc_mcontext.regs);
  registers[RS_SAMPLE_SP] = context->uc_mcontext.sp;
  registers[RS_SAMPLE_PC] = context->uc_mcontext.pc;
}

__attribute__ ((always_inline)) static inline void
rs_capture_registers (uint64_t *registers)
{
  __asm__ volatile("stp x19, x20, [%0, #152]; stp x21, x22, [%0, #168]; stp x23, x24, [%0, #184];"
                   "stp x25, x26, [%0, #200]; stp x27, x28, [%0, #216]; stp x29, x30, [%0, #232];"
                   "mov x16, sp; adr x17, .; stp x16, x17, [%0, #248]"
                   :
                   : "r"(registers)
                   : "x16", "x17", "memory");
}

/* ---- Signal frames: the siginfo, the context, any records that it has no room for, and a frame record ----
 */

enum
{
  RS_MAX_SIGNAL_FRAME = 96 << 10, /* With the largest vectors of SVE and the largest matrix of SME. */
  RS_LEAST_SIGNAL_STACK = 5120,
  RS_SIGNAL_CONTEXT_START = sizeof (siginfo_t),
};

#define RS_SA_RESTORER 0
#define RS_SA_CONTEXT SA_SIGINFO

#define RS_ARM64_SVC 0xd4000001
#define RS_ARM64_CHOOSE_SIGRETURN (0xd2800008 | SYS_rt_sigreturn << 5) /* mov x8, #number */

/* It is in the vDSO, which ends with its section headers. */
static inline void *
rs_find_kernel_restorer (void)
{
  const Elf64_Ehdr *vdso = (const Elf64_Ehdr *) getauxval (AT_SYSINFO_EHDR);
  uint32_t *code = (uint32_t *) vdso;

  for (size_t i = 0; vdso != NULL && i + 1 < vdso->e_shoff / sizeof *code; i++)
    if (code[i] == RS_ARM64_CHOOSE_SIGRETURN && code[i + 1] == RS_ARM64_SVC)
      return &code[i];
  return NULL;
}

static inline uintptr_t
rs_context_sp (const ucontext_t *context)
{
  return context->uc_mcontext.sp;
}

static inline _Bool
rs_context_sent_signal (const ucontext_t *context, long tid, int number)
{
  const unsigned long long *x = context->uc_mcontext.regs;

  return (int) x[8] == SYS_tgkill && x[0] == 0 && (int) x[1] == tid && (int) x[2] == number;
}

/* The context does not tell. */
static inline _Bool
rs_context_may_follow_fault (const ucontext_t *context)
{
  return 1;
}

/* The record that says where the others go on, or NULL. */
static inline struct extra_context *
rs_context_find_extra (const ucontext_t *context)
{
  const struct _aarch64_ctx *record = (const void *) context->uc_mcontext.__reserved;

  while (record->magic != 0 && record->magic != EXTRA_MAGIC)
    record = (const void *) ((const uint8_t *) record + record->size);
  return record->magic != 0 ? (struct extra_context *) record : NULL;
}

static inline uintptr_t
rs_signal_frame_end (const ucontext_t *context)
{
  const struct extra_context *extra = rs_context_find_extra (context);
  uintptr_t end = (uintptr_t) (context + 1);

  if (extra != NULL && extra->datap + extra->size > end)
    end = extra->datap + extra->size;
  return end + 2 * sizeof (void *);
}

/* The restorer's address is only in the link register. */
static inline _Bool
rs_signal_frame_is_plausible (const ucontext_t *context, _Bool starts_with_restorer)
{
  const struct _aarch64_ctx *record = (const void *) context->uc_mcontext.__reserved;

  return (uintptr_t) context % 16 == 0 && record->magic == FPSIMD_MAGIC
         && record->size == sizeof (struct fpsimd_context);
}

__attribute__ ((noreturn)) static inline void
rs_signal_frame_move_and_enter (uintptr_t top, void *caller, void *handler, void *restorer, int number,
                                siginfo_t *info, ucontext_t *context)
{
  uintptr_t start = (uintptr_t) context - RS_SIGNAL_CONTEXT_START, end = rs_signal_frame_end (context);
  uintptr_t shift = (top - end) & ~(uintptr_t) 15;
  struct extra_context *extra = rs_context_find_extra (context);

  if (extra != NULL)
    extra->datap += shift;
  rs_copy_unchecked ((void *) (start + shift), (void *) start, end - start);
  {
    register long x0 __asm__("x0") = number;
    register uintptr_t x1 __asm__("x1") = (uintptr_t) info + shift;
    register uintptr_t x2 __asm__("x2") = (uintptr_t) context + shift;
    register void *x3 __asm__("x3") = handler;
    register uintptr_t x6 __asm__("x6") = start + shift;
    register uintptr_t x4 __asm__("x4") = end + shift - 2 * sizeof (void *);
    register void *x5 __asm__("x5") = restorer;
    /* A jump through x16 may land where a call may. */
    register void *x16 __asm__("x16") = caller != NULL ? caller : handler;

    __asm__ volatile("mov sp, x6; mov x29, x4; mov x30, x5; br x16"
                     :
                     : "r"(x0), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x6), "r"(x16)
                     : "memory");
  }
  __builtin_unreachable ();
}
