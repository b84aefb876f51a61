#include "collector/calls/rs-call-sites.h"

#include "collector/unwind/rs-unwind-rule.h"
#include "symbols/rs-x86.h"

#define THROUGH_SLOT_SIZE 6
/* Clang moves arguments to safety before it calls mcount. */
#define MAX_PROLOGUE 256

static gboolean
is_mcount (const char *name)
{
  return g_strcmp0 (name, "mcount") == 0 || g_strcmp0 (name, "_mcount") == 0;
}

static gboolean
is_fentry (const char *name)
{
  return g_strcmp0 (name, "__fentry__") == 0;
}

RsInstrumentation
rs_find_instrumentation (RsModule *module)
{
  RsSymbolTable *symbols = rs_module_get_symbols (module);
  const RsExtents *slots = rs_symbol_table_get_slots (symbols);
  RsInstrumentation found = 0;

  if (rs_elf_find_section (rs_module_get_elf (module), "__patchable_function_entries") != NULL)
    found |= RS_INSTRUMENTED_PATCHABLE;
  for (gsize i = 0; i < slots->length; i++)
    {
      const char *name = rs_symbol_table_get_import (symbols, slots->items[i].start);

      if (is_mcount (name) || is_fentry (name))
        found |= RS_INSTRUMENTED_PROFILED;
      else if (g_strcmp0 (name, "__cyg_profile_func_enter") == 0)
        found |= RS_INSTRUMENTED_HOOKED;
    }
  return found;
}

/* The import that the instruction at @address calls, directly or through the PLT; or NULL. */
static const char *
decode_import_call (RsModule *module, guint64 address, guint8 *out_size)
{
  const RsElf *elf = rs_module_get_elf (module);
  RsSlice code = rs_elf_get_loaded (elf, address);
  gboolean direct = RS_SLICE_STARTS_WITH (code, "\xe8");
  guint64 slot;

  if (!direct && !RS_SLICE_STARTS_WITH (code, "\xff\x15"))
    return NULL;
  *out_size = direct ? RS_JUMP_SIZE : THROUGH_SLOT_SIZE;
  slot = rs_x86_get_relative_operand (code, address, *out_size);
  if (direct && !rs_x86_decode_stub (rs_elf_get_loaded (elf, slot), slot, &slot))
    return NULL;
  return rs_symbol_table_get_import (rs_module_get_symbols (module), slot);
}

/* A function that realigns its stack has only a copy of its return address above the frame pointer. */
static gboolean
has_plain_frame (RsModule *module, guint64 address, RsSlice entry)
{
  RsUnwindRule rule;
  RsFde fde;

  if (!rs_module_find_fde (module, address, &fde))
    return RS_SLICE_STARTS_WITH (entry, "\x55\x48\x89\xe5");
  rule = rs_unwind_rule_from_fde (&fde, address, NULL);
  return rule.kind == RS_RULE_SIMPLE && rule.cfa_register == RS_REGISTER_RBP
         && rule.cfa_offset == 2 * sizeof (guint64);
}

static gboolean
find_profiling_call (RsModule *module, guint64 start, RsSlice code, RsCallSite *site)
{
  for (gsize offset = 0; offset < MIN (code.size, MAX_PROLOGUE); offset++)
    {
      const char *name =
          code.data[offset] >= 0xe8 ? decode_import_call (module, start + offset, &site->size) : NULL;

      if (!is_mcount (name) && !is_fentry (name))
        continue;
      site->address = start + offset;
      site->shape = is_fentry (name) ? RS_SITE_ENTRY : RS_SITE_PROLOGUE;
      if (is_fentry (name) ? offset > 0 : !has_plain_frame (module, site->address, code))
        site->role = RS_ROLE_REMOVE;
      return TRUE;
    }
  return FALSE;
}

gboolean
rs_find_function_site (RsModule *module, RsInstrumentation instrumentation, const RsExtent *function,
                       RsCallSite *site)
{
  RsSlice whole = rs_slice_cut (rs_elf_get_loaded (rs_module_get_elf (module), function->start), 0,
                                function->end - function->start);
  gsize pad = rs_x86_measure_landing_pad (whole);
  RsSlice code = rs_slice_cut (whole, pad, G_MAXUINT64);

  *site = (RsCallSite){ function->start, .shape = RS_SITE_FUNCTION };
  if (instrumentation & RS_INSTRUMENTED_HOOKED)
    return TRUE;
  if ((instrumentation & RS_INSTRUMENTED_PROFILED)
      && find_profiling_call (module, function->start + pad, code, site))
    return TRUE;
  *site = (RsCallSite){ function->start + pad, .shape = RS_SITE_ENTRY, .size = RS_JUMP_SIZE };
  if (!(instrumentation & RS_INSTRUMENTED_PATCHABLE))
    return FALSE;
  site->size = rs_x86_measure_nops (rs_slice_cut (code, 0, G_MAXUINT8), RS_JUMP_SIZE);
  return site->size > 0;
}

/* Six bytes that name a wanted slot exactly are that instruction, so there is no need to decode the rest. */
static void
scan_for_imports (RsSlice code, guint64 address, GHashTable *templates, GArray *sites)
{
  const guint8 *end = code.data + code.size;

  for (const guint8 *at = code.data;
       (at = memchr (at, 0xff, end - at)) != NULL && end - at >= THROUGH_SLOT_SIZE; at++)
    {
      guint64 here = address + (at - code.data), slot;
      const RsCallSite *template;
      RsCallSite site;

      if (at[1] != 0x15 && at[1] != 0x25)
        continue;
      slot = rs_x86_get_relative_operand ((RsSlice){ at, THROUGH_SLOT_SIZE }, here, THROUGH_SLOT_SIZE);
      template = g_hash_table_lookup (templates, GSIZE_TO_POINTER (slot));
      if (template == NULL)
        continue;
      site = *template;
      site.address = here;
      site.slot = slot;
      site.shape = at[1] == 0x15 ? RS_SITE_CALL : RS_SITE_JUMP;
      site.size = THROUGH_SLOT_SIZE;
      g_array_append_val (sites, site);
    }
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
        scan_for_imports (code, section->sh_addr, templates, sites);
    }
}
