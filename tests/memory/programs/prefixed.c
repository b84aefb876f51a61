/* An allocator with jemalloc's names in the executable, whose entry points begin with each kind of
 * instruction that must be moved. */
#include <stddef.h>
#include <sys/mman.h>

void *je_malloc (size_t size);
void *je_calloc (size_t n, size_t size);
void *je_mallocx (size_t size, int flags);
void je_free (void *address);
void *zcalloc (size_t size);
void zfree_part (void *address) __asm__("zfree.part.0");
void *carve (size_t size);

static void *volatile sink;
__attribute__ ((used)) static volatile int n_frees, is_ready = 1;

__attribute__ ((noinline, used)) void *
carve (size_t size)
{
  static char *next;

  if (next == NULL)
    next = mmap (NULL, 1 << 24, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  next += (size + 15) / 16 * 16;
  return next - (size + 15) / 16 * 16;
}

#define FUNCTION(name, body)                                                                                 \
  __asm__(".text; .globl " name "; .type " name ", @function; " name ": .cfi_startproc; " body               \
          "; .cfi_endproc; .size " name ", . - " name)

#ifdef __aarch64__
#define COUNT_FREE                                                                                           \
  "adrp x1, n_frees; ldr w2, [x1, :lo12:n_frees]; add w2, w2, #1; str w2, [x1, :lo12:n_frees];"

FUNCTION (
    "je_malloc",
    "paciasp; .cfi_negate_ra_state; stp x29, x30, [sp, #-16]!; .cfi_def_cfa_offset 16; .cfi_offset x29, -16;"
    ".cfi_offset x30, -8; bl carve; ldp x29, x30, [sp], #16; autiasp; ret");
FUNCTION ("je_calloc",
          "adrp x2, is_ready; ldr w2, [x2, :lo12:is_ready]; mul x0, x0, x1; mul x0, x0, x2; b carve");
FUNCTION ("je_mallocx", "hint #34; b carve");
FUNCTION ("je_free", "cbz x0, 1f;" COUNT_FREE "1: ret");
FUNCTION ("zcalloc", "tbz x0, #0, 1f; brk #0; 1: b carve");
FUNCTION ("zfree.part.0", COUNT_FREE "ret");
#else
FUNCTION ("je_malloc", "push %rax; .cfi_def_cfa_offset 16; call carve; pop %rcx; .cfi_def_cfa_offset 8; ret");
FUNCTION ("je_calloc", "cmpl $1, is_ready(%rip); jne 1f; imul %rsi, %rdi; jmp carve; 1: ud2");
FUNCTION ("je_mallocx", "endbr64; .byte 0xe9; .long carve - . - 4");
FUNCTION ("je_free", "test %rdi, %rdi; je 1f; incl n_frees(%rip); 1: ret");
FUNCTION ("zcalloc", "xor %esi, %esi; xor %edx, %edx; nop; jmp carve");
FUNCTION ("zfree.part.0", "incl n_frees(%rip); ret");
#endif

/* As in Redis, whose wrappers that begin with z have jemalloc inlined. */
FUNCTION ("zmalloc_used_memory", "ret");

__attribute__ ((noinline)) static void
use_allocator (void)
{
  sink = je_malloc (1000);
  sink = je_calloc (20, 10);
  sink = je_mallocx (30, 0);
  je_free (je_malloc (4));
  je_free (NULL);
  zfree_part (zcalloc (50000));
}

int
main (void)
{
  use_allocator ();
  return n_frees != 2;
}
