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

FUNCTION ("je_malloc", "push %rax; .cfi_def_cfa_offset 16; call carve; pop %rcx; .cfi_def_cfa_offset 8; ret");
FUNCTION ("je_calloc", "cmpl $1, is_ready(%rip); jne 1f; imul %rsi, %rdi; jmp carve; 1: ud2");
FUNCTION ("je_mallocx", "endbr64; .byte 0xe9; .long carve - . - 4");
FUNCTION ("je_free", "test %rdi, %rdi; je 1f; incl n_frees(%rip); 1: ret");

/* As in Redis, whose wrappers have jemalloc inlined. */
FUNCTION ("zmalloc_used_memory", "ret");
FUNCTION ("zcalloc", "xor %esi, %esi; xor %edx, %edx; nop; jmp carve");
FUNCTION ("zfree.part.0", "incl n_frees(%rip); ret");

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
