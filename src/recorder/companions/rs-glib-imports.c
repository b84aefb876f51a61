/* When the companion is loaded late, the modules before it are bound to GLib already. */
#include "recorder/companions/rs-glib.h"
#include "recorder/protocol/rs-arch.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

typedef struct
{
  const struct dl_phdr_info *module;
  const Elf64_Dyn *dynamic;
  uintptr_t sealed_start, sealed_end; /* What the loader has made read-only. */
} Importer;

static uint64_t
get_entry (const Importer *self, Elf64_Sxword tag)
{
  for (const Elf64_Dyn *entry = self->dynamic; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag)
      return entry->d_un.d_val;
  return 0;
}

/* The loader has added the bias to these, unless the table is read-only. */
static const void *
get_table (const Importer *self, Elf64_Sxword tag)
{
  uintptr_t address = get_entry (self, tag);

  return (const void *) (address < self->module->dlpi_addr ? address + self->module->dlpi_addr : address);
}

/* Any other module may mean a copy of GLib of its own. */
static bool
needs_glib (const Importer *self)
{
  for (const Elf64_Dyn *entry = self->dynamic; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == DT_NEEDED
        && strcmp ((const char *) get_table (self, DT_STRTAB) + entry->d_un.d_val, "libglib-2.0.so.0") == 0)
      return true;
  return false;
}

static void
bind_slot (const Importer *self, void **slot, void *function)
{
  uintptr_t page = (uintptr_t) slot & -(uintptr_t) RS_PAGE_SIZE;
  bool is_sealed = page >= self->sealed_start && page < self->sealed_end;

  if (*slot == function
      || (is_sealed && rs_syscall (SYS_mprotect, page, RS_PAGE_SIZE, PROT_READ | PROT_WRITE) != 0))
    return;
  *slot = function;
  if (is_sealed)
    rs_syscall (SYS_mprotect, page, RS_PAGE_SIZE, PROT_READ);
}

static void
bind_all (const Importer *self, Elf64_Sxword table_tag, Elf64_Sxword size_tag)
{
  const Elf64_Rela *relocations = get_table (self, table_tag);
  const Elf64_Sym *symbols = get_table (self, DT_SYMTAB);
  const char *names = get_table (self, DT_STRTAB);
  size_t n_relocations = get_entry (self, size_tag) / sizeof *relocations;

  for (const Elf64_Rela *relocation = relocations; relocation < relocations + n_relocations; relocation++)
    if (ELF64_R_TYPE (relocation->r_info) == RS_RELOCATION_JUMP_SLOT
        || ELF64_R_TYPE (relocation->r_info) == RS_RELOCATION_GLOBAL_DATA)
      {
        void *wrapper = rs_glib_find_wrapper (names + symbols[ELF64_R_SYM (relocation->r_info)].st_name);

        if (wrapper != NULL)
          bind_slot (self, (void **) (self->module->dlpi_addr + relocation->r_offset), wrapper);
      }
}

static int
bind_module (struct dl_phdr_info *module, size_t size, void *unused)
{
  Importer self = { module };

  for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
       segment++)
    if (segment->p_type == PT_DYNAMIC)
      self.dynamic = (const Elf64_Dyn *) (module->dlpi_addr + segment->p_vaddr);
    else if (segment->p_type == PT_GNU_RELRO)
      {
        self.sealed_start = (module->dlpi_addr + segment->p_vaddr) & -(uintptr_t) RS_PAGE_SIZE;
        self.sealed_end =
            (module->dlpi_addr + segment->p_vaddr + segment->p_memsz) & -(uintptr_t) RS_PAGE_SIZE;
      }
  if (self.dynamic != NULL && needs_glib (&self))
    {
      bind_all (&self, DT_JMPREL, DT_PLTRELSZ);
      bind_all (&self, DT_RELA, DT_RELASZ);
    }
  return 0;
}

void
ringside_glib_bind_imports_ (void)
{
  dl_iterate_phdr (bind_module, NULL);
}
