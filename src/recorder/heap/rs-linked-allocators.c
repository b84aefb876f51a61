/* Allocators that the loader cannot put a wrapper in front of: one in the executable, and a library's own
 * entry points, such as mallocx and its operator new. They are found by their symbols, and patched before
 * main. */
#include "recorder/api/rs-api-heap.h"
#include "recorder/arch/rs-call-arch.h"
#include "recorder/arch/rs-near-memory.h"
#include "recorder/heap/rs-allocator-calls.h"
#include "recorder/heap/rs-reported-blocks.h"
#include "recorder/protocol/rs-text.h"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum
{
  DETOURS_SIZE = 4 * RS_MIN_PAGE_SIZE,
  /* Anything shorter is a jump to another entry point, perhaps after a landing pad. */
  MIN_FUNCTION_SIZE = 4 + RS_JUMP_SIZE,
};

typedef struct
{
  const struct dl_phdr_info *module;
  const Elf64_Sym *symbols;
  size_t n_symbols;
  const char *names; /* The last is terminated. */
  size_t names_size;
} SymbolTable;

typedef struct
{
  const RsAllocatorCall *call;
  uint8_t *code;
  size_t size;
  const Elf64_Phdr *segment;
} EntryPoint;

typedef struct
{
  EntryPoint items[DETOURS_SIZE / sizeof (RsDetour)];
  size_t length;
} EntryPoints;

/* ---- Symbols ---- */

static bool
lies_within (uint64_t offset, uint64_t size, size_t whole)
{
  return offset <= whole && size <= whole - offset;
}

/* Whether @file is what was loaded, and not a newer build or the loader. */
static bool
is_loaded_from (const struct dl_phdr_info *module, const uint8_t *file, size_t size)
{
  const Elf64_Ehdr *header = (const Elf64_Ehdr *) file;
  size_t length = module->dlpi_phnum * sizeof (Elf64_Phdr), n_equal = 0;

  if (size < sizeof *header || !lies_within (header->e_phoff, length, size))
    return false;
  while (n_equal < length
         && file[header->e_phoff + n_equal] == ((const uint8_t *) module->dlpi_phdr)[n_equal])
    n_equal++;
  return n_equal == length;
}

/* The full table, or else that of the exports. */
static bool
open_symbols (SymbolTable *self, const uint8_t *file, size_t size)
{
  const Elf64_Ehdr *header = (const Elf64_Ehdr *) file;
  const Elf64_Shdr *sections = (const Elf64_Shdr *) (file + header->e_shoff), *table = NULL, *names;

  if (!lies_within (header->e_shoff, header->e_shnum * sizeof *sections, size))
    return false;
  for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++)
    if (section->sh_type == SHT_SYMTAB || (section->sh_type == SHT_DYNSYM && table == NULL))
      table = section;
  if (table == NULL || table->sh_link >= header->e_shnum)
    return false;
  names = &sections[table->sh_link];
  self->symbols = (const Elf64_Sym *) (file + table->sh_offset);
  self->n_symbols = table->sh_size / sizeof *self->symbols;
  self->names = (const char *) file + names->sh_offset;
  self->names_size = names->sh_size;
  return lies_within (table->sh_offset, table->sh_size, size)
         && lies_within (names->sh_offset, names->sh_size, size) && names->sh_size > 0
         && self->names[names->sh_size - 1] == '\0';
}

static const Elf64_Phdr *
find_code_segment (const struct dl_phdr_info *module, const Elf64_Sym *symbol)
{
  for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
       segment++)
    if (segment->p_type == PT_LOAD && segment->p_flags == (PF_R | PF_X)
        && lies_within (symbol->st_value - segment->p_vaddr, symbol->st_size, segment->p_filesz))
      return segment;
  return NULL;
}

static void
add_entry_point (EntryPoints *self, EntryPoint point)
{
  for (size_t i = 0; i < self->length; i++)
    if (self->items[i].code == point.code)
      return;
  if (point.segment != NULL && self->length < sizeof self->items / sizeof *self->items)
    self->items[self->length++] = point;
}

/* "" unless it is a function that the module defines. */
static const char *
get_function_name (const SymbolTable *table, const Elf64_Sym *symbol)
{
  return ELF64_ST_TYPE (symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF
                 && symbol->st_name < table->names_size
             ? table->names + symbol->st_name
             : "";
}

static bool
has_function (const SymbolTable *table, const char *prefix)
{
  for (const Elf64_Sym *symbol = table->symbols; symbol < table->symbols + table->n_symbols; symbol++)
    if (rs_text_after (get_function_name (table, symbol), prefix) != NULL)
      return true;
  return false;
}

/* False unless the module has an allocator. */
static bool
list_entry_points (const SymbolTable *table, bool is_redis, EntryPoints *points)
{
  bool has_malloc = false;

  points->length = 0;
  for (const Elf64_Sym *symbol = table->symbols; symbol < table->symbols + table->n_symbols; symbol++)
    {
      const char *name = get_function_name (table, symbol);
      const RsAllocatorCall *call = *name != '\0' ? rs_allocator_call_find (name, is_redis) : NULL;

      if (call == NULL)
        continue;
      has_malloc |= rs_allocator_call_is_malloc (call);
      add_entry_point (points, (EntryPoint){ call, (uint8_t *) (table->module->dlpi_addr + symbol->st_value),
                                             symbol->st_size, find_code_segment (table->module, symbol) });
    }
  return has_malloc && points->length > 0;
}

/* Most programs have none, and for them the symbols are read once. A sanitizer's is left alone. */
static bool
find_allocator (const SymbolTable *table, EntryPoints *points)
{
  return list_entry_points (table, false, points) && !has_function (table, "__sanitizer_")
         && (!has_function (table, RS_REDIS_SYMBOL) || list_entry_points (table, true, points));
}

/* ---- Patching ---- */

/* Returns how many there are; none if a way to free a block would go unseen, which would look like a leak. */
static size_t
prepare_detours (const EntryPoints *points, RsDetour *detours)
{
  size_t n_detours = 0;

  for (const EntryPoint *point = points->items; point < points->items + points->length; point++)
    if (point->segment == points->items[0].segment
        && rs_detour_prepare (&detours[n_detours], point->code, point->size, rs_allocator_call_hook,
                              point->call))
      n_detours++;
    else if (point->call->freed != 0 && point->size >= MIN_FUNCTION_SIZE)
      return 0;
  return n_detours;
}

static void
patch (const struct dl_phdr_info *module, const EntryPoints *points)
{
  const Elf64_Phdr *segment = points->items[0].segment;
  uintptr_t start = (module->dlpi_addr + segment->p_vaddr) & -(uintptr_t) RS_PAGE_SIZE;
  size_t size = module->dlpi_addr + segment->p_vaddr + segment->p_filesz - start, n_detours;
  RsDetour *detours = (RsDetour *) rs_map_near ((RsNeighbours){ start, start + size, RS_JUMP_REACH },
                                                (DETOURS_SIZE + RS_PAGE_SIZE - 1) & -RS_PAGE_SIZE);

  if (detours == NULL)
    return;
  n_detours = prepare_detours (points, detours);
  if (n_detours == 0 || rs_syscall (SYS_mprotect, detours, DETOURS_SIZE, PROT_READ | PROT_EXEC) != 0
      || rs_syscall (SYS_mprotect, start, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
    {
      rs_syscall (SYS_munmap, detours, DETOURS_SIZE);
      return;
    }
  for (size_t i = 0; i < n_detours; i++)
    rs_detour_apply (&detours[i]);
  rs_syscall (SYS_mprotect, start, size,
              rs_code_protection (module->dlpi_phdr, module->dlpi_phnum, module->dlpi_addr));
}

/* NULL if it cannot be read. */
static const uint8_t *
map_file (const char *path, size_t *out_size)
{
  long fd = rs_syscall (SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), address = -1;
  struct stat status = { 0 };

  if (fd < 0)
    return NULL;
  if (rs_syscall (SYS_fstat, fd, &status) == 0)
    address = rs_syscall (SYS_mmap, 0, status.st_size, PROT_READ, MAP_PRIVATE, fd);
  rs_syscall (SYS_close, fd);
  *out_size = status.st_size;
  return address >= 0 ? (const uint8_t *) address : NULL;
}

static bool
is_allocator_library (const char *path)
{
  const char *name = rs_text_get_file_name (path);

  return rs_text_after (name, "libjemalloc") != NULL || rs_text_after (name, "libmimalloc") != NULL
         || rs_text_after (name, "libtcmalloc") != NULL;
}

static int
visit_module (struct dl_phdr_info *module, size_t info_size, void *unused)
{
  bool is_program = module->dlpi_name[0] == '\0';
  SymbolTable table = { module };
  EntryPoints points;
  const uint8_t *file;
  size_t size;

  if ((!is_program && !is_allocator_library (module->dlpi_name))
      || (file = map_file (is_program ? "/proc/self/exe" : module->dlpi_name, &size)) == NULL)
    return 0;
  if (is_loaded_from (module, file, size) && open_symbols (&table, file, size)
      && find_allocator (&table, &points))
    patch (module, &points);
  rs_syscall (SYS_munmap, file, size);
  return 0;
}

/* A thread that a library's constructor started could be within the instructions that move. */
__attribute__ ((constructor)) static void
start (void)
{
  if (rs_heap_is_single_threaded ())
    dl_iterate_phdr (visit_module, NULL);
}
