#include "collector/arch/rs-call-sites-private.h"

gboolean
rs_is_mcount (const char *name)
{
  return g_strcmp0 (name, "mcount") == 0 || g_strcmp0 (name, "_mcount") == 0;
}

gboolean
rs_is_fentry (const char *name)
{
  return g_strcmp0 (name, "__fentry__") == 0;
}

RsInstrumentation
rs_find_instrumentation (RsModule *module)
{
  RsSymbolTable *symbols = rs_module_get_symbols (module);
  const RsCodeExtents *slots = rs_symbol_table_get_slots (symbols);
  RsInstrumentation found = 0;

  if (rs_elf_find_section (rs_module_get_elf (module), "__patchable_function_entries") != NULL)
    found |= RS_INSTRUMENTED_PATCHABLE;
  for (gsize i = 0; i < slots->length; i++)
    {
      const char *name = rs_symbol_table_get_import (symbols, slots->items[i].start);

      if (rs_is_mcount (name) || rs_is_fentry (name))
        found |= RS_INSTRUMENTED_PROFILED;
      else if (g_strcmp0 (name, RS_ENTER_HOOK) == 0)
        found |= RS_INSTRUMENTED_HOOKED;
    }
  return found;
}

/* Code outside the PLT uses only slots that are bound at load time. */
static gboolean
has_eager_slot (RsModule *module, GHashTable *templates)
{
  GHashTableIter iter;
  gpointer slot;

  g_hash_table_iter_init (&iter, templates);
  while (g_hash_table_iter_next (&iter, &slot, NULL))
    if (!rs_symbol_table_is_plt_slot (rs_module_get_symbols (module), GPOINTER_TO_SIZE (slot)))
      return TRUE;
  return FALSE;
}

void
rs_find_import_sites (RsModule *module, GHashTable *templates, GArray *sites)
{
  const RsElf *elf = rs_module_get_elf (module);
  gboolean scans_all = has_eager_slot (module, templates);

  for (gsize i = 0; i < elf->n_sections && g_hash_table_size (templates) > 0; i++)
    {
      const Elf64_Shdr *section = &elf->sections[i];
      const char *name = rs_slice_get_string (elf->section_names, section->sh_name);
      RsSlice code = rs_slice_cut (rs_elf_get_loaded (elf, section->sh_addr), 0, section->sh_size);

      if ((section->sh_flags & SHF_EXECINSTR) && code.size > 0
          && (scans_all || (name != NULL && g_str_has_prefix (name, ".plt"))))
        rs_scan_for_imports (code, section->sh_addr, templates, sites);
    }
}
