#include "collector/arch/rs-call-sites-private.h"

#include "symbols/rs-isa.h"

#define THROUGH_SLOT_SIZE 6

const RsCallingConvention rs_calling_convention = { .has_result_argument = TRUE,
                                                    .fills_spare_registers = TRUE };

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
  slot = rs_isa_get_relative_operand (code, address, *out_size);
  if (direct && !rs_isa_decode_plt_entry (rs_elf_get_loaded (elf, slot), slot, &slot))
    return NULL;
  return rs_symbol_table_get_import (rs_module_get_symbols (module), slot);
}

gboolean
rs_begins_with_frame_record (RsModule *module, guint64 start)
{
  RsSlice code = rs_elf_get_loaded (rs_module_get_elf (module), start);

  return RS_SLICE_STARTS_WITH (rs_slice_cut (code, rs_isa_measure_landing_pad (code), G_MAXUINT8),
                               "\x55\x48\x89\xe5");
}

static gboolean
find_profiling_call (RsModule *module, guint64 start, RsSlice code, RsCallSite *site)
{
  for (gsize offset = 0; offset < MIN (code.size, RS_MAX_HOOK_DISTANCE); offset++)
    {
      const char *name =
          code.data[offset] >= 0xe8 ? decode_import_call (module, start + offset, &site->size) : NULL;

      if (!rs_is_mcount (name) && !rs_is_fentry (name))
        continue;
      site->address = start + offset;
      site->shape = rs_is_fentry (name) ? RS_SITE_ENTRY : RS_SITE_PROLOGUE;
      if (rs_is_fentry (name) && offset > 0)
        site->role = RS_ROLE_REMOVE;
      return TRUE;
    }
  return FALSE;
}

gboolean
rs_find_function_site (RsModule *module, RsInstrumentation instrumentation, const RsCodeExtent *function,
                       RsCallSite *site)
{
  RsSlice whole = rs_slice_cut (rs_elf_get_loaded (rs_module_get_elf (module), function->start), 0,
                                function->end - function->start);
  gsize pad = rs_isa_measure_landing_pad (whole);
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
  site->size = rs_isa_measure_nops (rs_slice_cut (code, 0, G_MAXUINT8), RS_JUMP_SIZE);
  return site->size > 0;
}

gboolean
rs_find_empty_function_site (RsModule *module, guint64 start, RsCallSite *site)
{
  RsSlice code;

  start += rs_isa_measure_landing_pad (rs_elf_get_loaded (rs_module_get_elf (module), start));
  code = rs_elf_get_loaded (rs_module_get_elf (module), start);
  *site = (RsCallSite){ start, .shape = RS_SITE_JUMP, .size = RS_JUMP_SIZE };
  return RS_SLICE_STARTS_WITH (code, "\xc3")
         && rs_isa_measure_nops (rs_slice_cut (code, 1, G_MAXUINT8), RS_JUMP_SIZE - 1) > 0;
}

/* ---- The first instructions of a function that was built with -finstrument-functions ---- */

/* Whether @function gives its own address to the hook. That comes first, so nothing jumps to before it. */
static gboolean
begins_with_hook (RsModule *module, const RsSymbol *function, RsSlice code)
{
  gboolean names_itself = FALSE;
  guint8 size;

  for (gsize offset = 0; offset < MIN (code.size, RS_MAX_HOOK_DISTANCE); offset++)
    {
      guint64 operand = rs_isa_get_relative_operand (code, function->start, offset + 4);
      RsCursor absolute = rs_cursor_at (code, offset);

      if (g_strcmp0 (decode_import_call (module, function->start + offset, &size), RS_ENTER_HOOK) == 0)
        return names_itself;
      names_itself |=
          operand == function->start || rs_cursor_read (&absolute, 4) == function->start
          || g_strcmp0 (rs_symbol_table_get_import (rs_module_get_symbols (module), operand), function->name)
                 == 0;
    }
  return FALSE;
}

static gboolean
is_one_of (guint byte, const char *set)
{
  return byte != 0 && strchr (set, (int) byte) != NULL;
}

/* Passes over a ModRM operand. Returns whether it is relative to the instruction. */
static gboolean
skip_operand (RsCursor *code)
{
  guint operand = rs_cursor_read (code, 1), mode = operand >> 6;
  guint base = (mode != 3 && (operand & 7) == 4 ? rs_cursor_read (code, 1) : operand) & 7;

  rs_cursor_take (code, mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
  return (operand & 0xc7) == 5;
}

/* Knows what prologues are made of: pushes, pops, moves, and arithmetic with a constant. */
static gboolean
skip_movable (RsCursor *code, guint8 *out_ends_in_offset)
{
  guint opcode = rs_cursor_read (code, 1);
  gboolean is_wide = FALSE, has_prefix = is_one_of (opcode, "\x66\xf2\xf3");

  if (has_prefix)
    opcode = rs_cursor_read (code, 1);
  if (opcode >> 4 == 4) /* REX */
    {
      is_wide = (opcode & 8) != 0;
      opcode = rs_cursor_read (code, 1);
    }
  if (opcode == 0x0f || opcode == 0xc5)
    {
      rs_cursor_take (code, opcode == 0xc5);
      code->failed |=
          !is_one_of (rs_cursor_read (code, 1), "\x10\x11\x28\x29\x6e\x6f\x7e\xd6\xb6\xb7\xbe\xbf");
      *out_ends_in_offset = skip_operand (code);
    }
  else if (is_one_of (opcode, "\x31\x63\x88\x89\x8b\x8d"))
    *out_ends_in_offset = skip_operand (code);
  else if (!has_prefix && (opcode == 0x81 || opcode == 0x83) && !skip_operand (code))
    rs_cursor_take (code, opcode == 0x81 ? 4 : 1);
  else if (!has_prefix && opcode >> 3 == 0xb8 >> 3)
    rs_cursor_take (code, is_wide ? 8 : 4);
  else
    return opcode >> 4 == 0x50 >> 4;
  return !code->failed;
}

gboolean
rs_find_moved_site (RsModule *module, const RsSymbol *symbol, RsCallSite *site, gboolean *out_is_refused)
{
  RsSlice whole = rs_slice_cut (rs_elf_get_loaded (rs_module_get_elf (module), symbol->start), 0,
                                symbol->end - symbol->start);
  gsize pad = rs_isa_measure_landing_pad (whole);
  RsCursor code = rs_cursor_at (rs_slice_cut (whole, pad, RS_MAX_MOVED_SIZE), 0);

  *site = (RsCallSite){ symbol->start + pad, .shape = RS_SITE_MOVED };
  if (!begins_with_hook (module, symbol, whole))
    return FALSE;
  while (code.offset < RS_JUMP_SIZE)
    if (!skip_movable (&code, &site->ends_in_offset))
      {
        *out_is_refused = TRUE;
        return FALSE;
      }
  site->size = code.offset;
  return TRUE;
}

/* ---- Calls into libraries ---- */

/* Six bytes that name a wanted slot exactly are that instruction, so there is no need to decode the rest. */
void
rs_scan_for_imports (RsSlice code, guint64 address, GHashTable *templates, GArray *sites)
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
      slot = rs_isa_get_relative_operand ((RsSlice){ at, THROUGH_SLOT_SIZE }, here, THROUGH_SLOT_SIZE);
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
