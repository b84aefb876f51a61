#include "collector/arch/rs-call-sites-private.h"

#include "recorder/protocol/rs-arm64-code.h"

#define FIRST_CALLEE_SAVED 19
#define N_REGISTERS 32
#define FAR_JUMP_LENGTH 3
#define MAX_PLT_ENTRY_SIZE 24
#define AUTHENTICATE_IP1 0xd503219fU  /* autia1716 */
#define SIGN_WITH_ADDRESS 0xd50324ffU /* pacm */

/* The address for a result is in x8. */
const RsCallingConvention rs_calling_convention = { .passes_large_by_pointer = TRUE };

/* 0 beyond the end. */
static guint32
fetch (RsSlice code, gsize offset)
{
  return rs_slice_get_field (code, offset, RS_A64_SIZE);
}

static RsSlice
get_code (RsModule *module, guint64 start, guint64 size)
{
  return rs_slice_cut (rs_elf_get_loaded (rs_module_get_elf (module), start), 0, size);
}

static gsize
measure_bti (RsSlice code)
{
  return (fetch (code, 0) & ~0x80U) == RS_A64_BTI_C ? RS_A64_SIZE : 0;
}

static gboolean
is_branch_or_system (guint32 instruction)
{
  return (instruction & 0x1c000000) == 0x14000000;
}

/* ---- An address takes several instructions, with others between them ---- */

/* What a register holds if the code is run straight through. Both are 0 if that is unknown. */
typedef struct
{
  guint64 address;
  guint64 slot; /* That it was loaded from. */
} Content;

static void
follow (Content registers[N_REGISTERS], guint32 instruction, guint64 address)
{
  Content *to = &registers[rs_a64_get_destination (instruction)];
  guint64 base = registers[rs_a64_get_source (instruction)].address, constant = instruction >> 10 & 0xfff;

  if ((instruction & 0x1f000000) == RS_A64_ADR)
    *to = (Content){ rs_a64_decode_address (instruction, address) };
  else if ((instruction & 0xffc00000) == RS_A64_ADD)
    *to = (Content){ base != 0 ? base + constant : 0 };
  else if ((instruction & 0xffc00000) == RS_A64_LDR && base != 0)
    *to = (Content){ .slot = base + 8 * constant };
  else if ((instruction & 0xffe0ffe0) == 0xaa0003e0) /* mov */
    *to = registers[instruction >> 16 & 31];
  else if ((instruction & 0x7c000000) == RS_A64_B || (instruction & 0xfe000000) == 0xd6000000)
    memset (registers, 0, FIRST_CALLEE_SAVED * sizeof *registers);
  else if ((instruction & 0x3e400000)
           == 0x28400000) /* ldp. An epilogue's is not on the way to what follows. */
    for (int shift = 0; shift <= 10; shift += 10)
      {
        if ((instruction >> shift & 31) < FIRST_CALLEE_SAVED)
          registers[instruction >> shift & 31] = (Content){ 0 };
      }
  else if (!is_branch_or_system (instruction) && (instruction & 0x0a400000) != 0x08000000) /* A store. */
    *to = (Content){ 0 };
  registers[N_REGISTERS - 1] = (Content){ 0 };
}

/* The register that the PLT entry or the linker's veneer at @address jumps through. */
static Content
follow_jump (RsModule *module, guint64 address)
{
  RsSlice code = get_code (module, address, MAX_PLT_ENTRY_SIZE);
  Content registers[N_REGISTERS] = { 0 };

  for (gsize offset = 0; offset < code.size; offset += RS_A64_SIZE)
    {
      guint32 instruction = fetch (code, offset), through = rs_a64_get_source (instruction);

      if (rs_a64_is_register_branch (instruction, RS_A64_BR))
        return through == RS_A64_IP0 || through == RS_A64_IP1 ? registers[through] : (Content){ 0 };
      if (is_branch_or_system (instruction) && instruction >> 12 != RS_A64_NOP >> 12)
        break;
      follow (registers, instruction, address + offset);
    }
  return (Content){ 0 };
}

/* The import that the instruction at @address calls, or NULL. */
static const char *
decode_import_call (RsModule *module, const Content *registers, guint32 instruction, guint64 address)
{
  Content callee = { 0 };

  if (rs_a64_is_register_branch (instruction, RS_A64_BLR))
    callee = registers[rs_a64_get_source (instruction)];
  else if ((instruction & 0xfc000000) == RS_A64_BL)
    callee = follow_jump (module, address + (gint64) ((gint32) (instruction << 6) >> 6) * RS_A64_SIZE);
  if (callee.address != 0)
    callee = follow_jump (module, callee.address);
  return callee.slot != 0 ? rs_symbol_table_get_import (rs_module_get_symbols (module), callee.slot) : NULL;
}

/* Where @function begins by calling an import that @is_wanted, or 0. */
static guint64
find_hook_call (RsModule *module, const RsCodeExtent *function, gboolean (*is_wanted) (const char *),
                Content *out_argument)
{
  RsSlice code =
      get_code (module, function->start, MIN (function->end - function->start, RS_MAX_HOOK_DISTANCE));
  Content registers[N_REGISTERS] = { 0 };

  for (gsize offset = 0; offset < code.size; offset += RS_A64_SIZE)
    {
      guint32 instruction = fetch (code, offset);

      *out_argument = registers[0];
      if (is_wanted (decode_import_call (module, registers, instruction, function->start + offset)))
        return function->start + offset;
      follow (registers, instruction, function->start + offset);
    }
  return 0;
}

/* ---- Functions ---- */

static gboolean
is_movable (guint32 instruction)
{
  if (instruction >> 12 == RS_A64_NOP >> 12)
    return instruction != SIGN_WITH_ADDRESS;
  return !is_branch_or_system (instruction) && (instruction & 0x9f000000) != RS_A64_ADR
         && (instruction & 0x3b000000) != 0x18000000  /* A load of a literal. */
         && (instruction & 0xfffff800) != 0xdac1a000; /* paciasppc, pacibsppc */
}

/* One instruction makes room for a jump. One that is also the landing pad makes room for another pad. */
static gboolean
find_first_instructions (RsModule *module, guint64 start, RsCallSite *site)
{
  RsSlice code = get_code (module, start, 3 * RS_A64_SIZE);
  gsize pad = measure_bti (code);
  gsize last = pad + (rs_a64_signs_return_address (fetch (code, pad)) ? RS_A64_SIZE : 0);

  *site = (RsCallSite){ start + pad, .shape = RS_SITE_MOVED, .size = last + RS_A64_SIZE - pad };
  return is_movable (fetch (code, last));
}

/* No site has the shape RS_SITE_PROLOGUE. */
gboolean
rs_begins_with_frame_record (RsModule *module, guint64 start)
{
  return FALSE;
}

/* mcount is an ordinary call here, which comes after the arguments are gone and the return address is signed.
 * So it only marks a function, whose first instructions are patched instead. */
gboolean
rs_find_function_site (RsModule *module, RsInstrumentation instrumentation, const RsCodeExtent *function,
                       RsCallSite *site)
{
  RsSlice code = get_code (module, function->start, function->end - function->start);
  gsize pad = measure_bti (code), n_nops = 0;
  Content argument;
  guint64 call;

  *site = (RsCallSite){ function->start, .shape = RS_SITE_FUNCTION };
  if (instrumentation & RS_INSTRUMENTED_HOOKED)
    return TRUE;
  call = instrumentation & RS_INSTRUMENTED_PROFILED
             ? find_hook_call (module, function, rs_is_mcount, &argument)
             : 0;
  if (call != 0)
    {
      site->role = find_first_instructions (module, function->start, site) ? RS_ROLE_TRACE : RS_ROLE_REMOVE;
      site->slot = call;
      return TRUE;
    }
  while (n_nops < FAR_JUMP_LENGTH && fetch (code, pad + n_nops * RS_A64_SIZE) == RS_A64_NOP)
    n_nops++;
  *site = (RsCallSite){ function->start + pad, .shape = RS_SITE_ENTRY, .size = n_nops * RS_A64_SIZE };
  return (instrumentation & RS_INSTRUMENTED_PATCHABLE) && n_nops > 0;
}

gboolean
rs_find_empty_function_site (RsModule *module, guint64 start, RsCallSite *site)
{
  RsSlice code = get_code (module, start, 2 * RS_A64_SIZE);
  gsize pad = measure_bti (code);

  *site = (RsCallSite){ start + pad, .shape = RS_SITE_JUMP, .size = RS_A64_SIZE };
  return fetch (code, pad) == RS_A64_RET;
}

static gboolean
is_enter_hook (const char *name)
{
  return g_strcmp0 (name, RS_ENTER_HOOK) == 0;
}

static gboolean
is_address_of (RsModule *module, Content content, const RsSymbol *function)
{
  if (content.slot == 0)
    return content.address == function->start;
  return rs_slice_get_field (get_code (module, content.slot, 8), 0, 8) == function->start
         || g_strcmp0 (rs_symbol_table_get_import (rs_module_get_symbols (module), content.slot),
                       function->name)
                == 0;
}

/* A function that first gives its own address to the hook has no jump to before that. */
gboolean
rs_find_moved_site (RsModule *module, const RsSymbol *symbol, RsCallSite *site, gboolean *out_is_refused)
{
  Content argument;

  if (find_hook_call (module, &(RsCodeExtent){ symbol->start, symbol->end }, is_enter_hook, &argument) == 0
      || !is_address_of (module, argument, symbol))
    return FALSE;
  if (find_first_instructions (module, symbol->start, site))
    return TRUE;
  *out_is_refused = TRUE;
  return FALSE;
}

/* ---- Calls into libraries ---- */

/* How much of a PLT entry comes before its jump at @offset: adrp, ldr, add, and perhaps a check. Else 0. */
static gsize
measure_plt_entry (RsSlice code, gsize offset)
{
  gsize size = (fetch (code, offset - RS_A64_SIZE) == AUTHENTICATE_IP1 ? 4 : 3) * RS_A64_SIZE;
  gsize start = offset - size;

  return offset >= size && (fetch (code, start) & 0x9f00001f) == (RS_A64_ADRP | RS_A64_IP0)
                 && (fetch (code, start + 4) & 0xffc003ff) == (RS_A64_LDR | RS_A64_IP0 << 5 | RS_A64_IP1)
                 && (fetch (code, start + 8) & 0xffc003ff) == (RS_A64_ADD | RS_A64_IP0 << 5 | RS_A64_IP0)
             ? size
             : 0;
}

/* Outside the PLT, the site is the branch alone, and its stub checks that the callee is the slot's. */
void
rs_scan_for_imports (RsSlice code, guint64 address, GHashTable *templates, GArray *sites)
{
  Content registers[N_REGISTERS] = { 0 };

  for (gsize offset = 0; offset < code.size; offset += RS_A64_SIZE)
    {
      guint32 instruction = fetch (code, offset), through = rs_a64_get_source (instruction);
      /* A tail call has restored the callee-saved registers. */
      gboolean jumps = rs_a64_is_register_branch (instruction, RS_A64_BR) && through < FIRST_CALLEE_SAVED;
      gboolean calls = rs_a64_is_register_branch (instruction, RS_A64_BLR) && through != RS_SAMPLE_RA;
      const RsCallSite *template =
          jumps || calls ? g_hash_table_lookup (templates, GSIZE_TO_POINTER (registers[through].slot)) : NULL;

      if (template != NULL)
        {
          RsCallSite site = *template;
          gsize before = jumps ? measure_plt_entry (code, offset) : 0;

          site.address = address + offset - before;
          site.slot = registers[through].slot;
          site.shape = jumps ? RS_SITE_JUMP : RS_SITE_CALL;
          site.size = before + RS_A64_SIZE;
          g_array_append_val (sites, site);
        }
      follow (registers, instruction, address + offset);
    }
}
