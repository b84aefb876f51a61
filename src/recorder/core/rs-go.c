#include "recorder/core/rs-go.h"

#include "recorder/core/rs-memory.h"
#include "recorder/protocol/rs-arch.h"
#include "recorder/protocol/rs-text.h"

#include <link.h>
#include <sys/auxv.h>

/* Go's linker always writes this among the data, for `go version`. Its build id note can be left out. */
#define BUILD_INFO_MAGIC "\xff Go buildinf:"

enum
{
  BUILD_INFO_ALIGNMENT = 16,
  MAX_MODULES = 1 << 16,
};

/* Another thread may be unloading the module. */
static bool
read_whole (void *to, uintptr_t address, size_t size)
{
  return rs_read_own_memory (to, address, size) == size;
}

/* A module's dynamic section follows its code. */
static bool
find_module (uintptr_t code, struct link_map *out_module)
{
  struct link_map module = { .l_next = _r_debug.r_map };

  out_module->l_ld = NULL;
  for (int i = 0; i < MAX_MODULES && module.l_next != NULL
                  && read_whole (&module, (uintptr_t) module.l_next, sizeof module);
       i++)
    if (module.l_addr <= code && code < (uintptr_t) module.l_ld
        && (out_module->l_ld == NULL || module.l_ld < out_module->l_ld))
      *out_module = module;
  return out_module->l_ld != NULL;
}

static bool
has_build_info (uintptr_t start, size_t size)
{
  uintptr_t end = start + rs_measure_readable (start, size);

  for (uintptr_t at = (start + BUILD_INFO_ALIGNMENT - 1) & -(uintptr_t) BUILD_INFO_ALIGNMENT;
       at + BUILD_INFO_ALIGNMENT <= end; at += BUILD_INFO_ALIGNMENT)
    if (rs_text_after ((const char *) at, BUILD_INFO_MAGIC) != NULL)
      return true;
  return false;
}

static bool
is_go_module (const struct link_map *module)
{
  uintptr_t segments = getauxval (AT_PHDR);
  Elf64_Ehdr header = { .e_phnum = getauxval (AT_PHNUM) };
  Elf64_Phdr segment;

  if (module->l_prev != NULL)
    {
      if (!read_whole (&header, module->l_addr, sizeof header)
          || rs_text_after ((const char *) header.e_ident, ELFMAG) == NULL)
        return false;
      segments = module->l_addr + header.e_phoff;
    }
  for (int i = 0; i < header.e_phnum && read_whole (&segment, segments + i * sizeof segment, sizeof segment);
       i++)
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W)
        && has_build_info (module->l_addr + segment.p_vaddr, segment.p_filesz))
      return true;
  return false;
}

bool
rs_is_go_code (const void *code)
{
  /* A runtime sets one handler for many signals. */
  static const void *_Atomic last_answered[2];
  struct link_map module;
  bool is_go = code == last_answered[true];

  if (is_go || code == last_answered[false])
    return is_go;
  is_go = find_module ((uintptr_t) code, &module) && is_go_module (&module);
  last_answered[is_go] = code;
  return is_go;
}
