/* The kernel has no syscall user dispatch for ARM64. But instructions have one size, so each svc in a
 * module's code can be found, and replaced by one that is undefined. Code and constants share a segment, and
 * only the file's sections tell them apart. */
#include "recorder/protocol/rs-text.h"
#include "recorder/syscalls/rs-dispatch-private.h"

#include <link.h>
#include <sys/param.h>

enum
{
  MAX_RANGES = 1024,
};

typedef struct
{
  uint32_t *_Atomic start;
  size_t length;
  int protection;
} Range;

/* A part of a file, and where it is mapped. */
typedef struct
{
  int fd;
  uint64_t offset, size;
  uintptr_t address;
  int protection;
} Mapping;

/* Those that had a call. Their modules may be gone. */
static Range ranges[MAX_RANGES];
static _Atomic size_t n_ranges;
static bool is_enabled;

/* Unwinders know the way out of a signal handler by its instructions. */
static size_t
find_word (const uint32_t *code, size_t at, size_t length, uint32_t word)
{
  while (at < length && (code[at] != word || (at > 0 && code[at - 1] == RS_ARM64_CHOOSE_SIGRETURN)))
    at++;
  return at;
}

static bool
replace_words (uint32_t *code, size_t length, int protection, uint32_t old, uint32_t new)
{
  size_t at = find_word (code, 0, length, old);
  uintptr_t start = (uintptr_t) (code + at) & -(uintptr_t) RS_PAGE_SIZE,
            size = (uintptr_t) (code + length) - start;

  if (at == length)
    return true;
  if (rs_syscall (SYS_mprotect, start, size, protection | PROT_WRITE) != 0)
    return false;
  for (; at < length; at = find_word (code, at, length, old))
    {
      code[at] = new;
      rs_sync_code (&code[at], sizeof *code);
    }
  return rs_syscall (SYS_mprotect, start, size, protection) == 0;
}

static bool
remember (uint32_t *code, size_t length, int protection)
{
  size_t i;

  for (i = 0; i < MIN (n_ranges, MAX_RANGES); i++)
    if (ranges[i].start == code && ranges[i].length == length)
      break;
  if ((i >= MAX_RANGES || ranges[i].start != code) && (i = n_ranges++) >= MAX_RANGES)
    return false;
  ranges[i].length = length;
  ranges[i].protection = protection;
  ranges[i].start = code;
  return true;
}

static bool
patch_section (const Mapping *mapping, const Elf64_Shdr *section)
{
  uint64_t start = MAX (section->sh_offset, mapping->offset);
  uint64_t end = MIN (section->sh_offset + section->sh_size, mapping->offset + mapping->size);
  uint32_t *code = (uint32_t *) (mapping->address + start - mapping->offset);
  size_t length = (end - start) / sizeof *code;

  if (section->sh_type != SHT_PROGBITS || !(section->sh_flags & SHF_EXECINSTR) || start >= end
      || start % sizeof *code != 0 || find_word (code, 0, length, RS_ARM64_SVC) == length)
    return true;
  return remember (code, length, mapping->protection)
         && replace_words (code, length, mapping->protection, RS_ARM64_SVC, RS_ARM64_TRAP);
}

static bool
read_file (int fd, void *to, size_t size, uint64_t offset)
{
  return rs_syscall (SYS_pread64, fd, to, size, offset) == (long) size;
}

/* A file that is not ELF is a JIT's, whose calls go uncounted. */
static bool
patch_mapping (const Mapping *mapping)
{
  Elf64_Ehdr header = { 0 };
  Elf64_Shdr section = { 0 };
  char last;

  if (!read_file (mapping->fd, &header, sizeof header, 0)
      || rs_text_after ((char *) header.e_ident, ELFMAG) == NULL)
    return true;
  for (size_t i = 0; i < header.e_shnum; i++)
    if (!read_file (mapping->fd, &section, sizeof section, header.e_shoff + i * sizeof section)
        || ((section.sh_flags & SHF_EXECINSTR) && section.sh_size > 0
            && !read_file (mapping->fd, &last, 1, section.sh_offset + section.sh_size - 1))
        || !patch_section (mapping, &section))
      return false;
  return header.e_shnum > 0;
}

/* The vDSO has no file. Returns 1 on failure. */
static int
patch_module (struct dl_phdr_info *module, size_t info_size, void *unused)
{
  const char *path = module->dlpi_name[0] != '\0' ? module->dlpi_name : "/proc/self/exe";
  Mapping mapping = { .protection =
                          rs_code_protection (module->dlpi_phdr, module->dlpi_phnum, module->dlpi_addr) };
  bool is_patched = true;

  if (rs_dispatch_is_own_code ((const char *) module->dlpi_phdr)
      || module->dlpi_addr == getauxval (AT_SYSINFO_EHDR))
    return 0;
  mapping.fd = (int) rs_syscall (SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (mapping.fd < 0)
    return 1;
  for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
       segment++)
    if (segment->p_type == PT_LOAD && segment->p_flags == (PF_R | PF_X))
      {
        mapping.offset = segment->p_offset;
        mapping.size = segment->p_filesz;
        mapping.address = module->dlpi_addr + segment->p_vaddr;
        is_patched &= patch_mapping (&mapping);
      }
  rs_syscall (SYS_close, mapping.fd);
  return !is_patched;
}

/* A new task has its parent's code. */
bool
rs_traps_enable (void)
{
  if (!is_enabled && !(is_enabled = dl_iterate_phdr (patch_module, NULL) == 0))
    rs_traps_disable ();
  return is_enabled;
}

bool
rs_traps_disable_task (void)
{
  return false;
}

/* A filter is only about to be installed, so these calls are still allowed. */
void
rs_traps_disable (void)
{
  for (const Range *range = ranges; range < ranges + MIN (n_ranges, MAX_RANGES); range++)
    if (range->start != NULL)
      replace_words (range->start,
                     rs_measure_readable ((uintptr_t) range->start, range->length * sizeof (uint32_t))
                         / sizeof (uint32_t),
                     range->protection, RS_ARM64_TRAP, RS_ARM64_SVC);
}

/* Another thread may have put the call back since. */
bool
rs_traps_accept (const siginfo_t *info, ucontext_t *context)
{
  const uint32_t *pc = (const uint32_t *) rs_context_pc (context);

  if (info->si_code != ILL_ILLOPC || info->si_addr != pc || (*pc != RS_ARM64_TRAP && *pc != RS_ARM64_SVC))
    return false;
  context->uc_mcontext.pc += sizeof *pc;
  return true;
}

/* This is how the loader maps a library's code. */
bool
rs_traps_may_miss_code_after (const RsCall *call)
{
  return call->number == SYS_mmap && (call->arguments[2] & ~PROT_BTI) == (PROT_READ | PROT_EXEC)
         && (call->arguments[3] & (MAP_TYPE | MAP_ANONYMOUS)) == MAP_PRIVATE;
}

bool
rs_traps_add_code (const RsCall *call, long result)
{
  const long *a = call->arguments;
  bool is_patched = result < 0 || patch_mapping (&(Mapping){ (int) a[4], a[5], a[1], result, (int) a[2] });

  /* Another thread may have stopped the counting meanwhile. */
  atomic_thread_fence (memory_order_seq_cst);
  if (!rs_dispatch_selector)
    rs_traps_disable ();
  return is_patched;
}
