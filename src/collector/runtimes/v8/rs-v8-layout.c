#include "collector/runtimes/v8/rs-v8-layout.h"

#include "collector/runtimes/core/rs-exports.h"

#define N_OPERAND_WIDTHS 3

typedef struct
{
  guint32 major, minor;
  guint32 n_bytecodes;
  RsV8Layout unpublished;
} Version;

#define COMMON_FIELDS                                                                                        \
  .shared_data = 8, .script_line_offset = 24, .script_id = 64, .stream_code = 8, .stream_relocations = 16

/* Node.js 20, 22 and 24. */
static const Version versions[] = {
  { 11,
    3,
    198,
    { { .last_function_type = 2082, .scope_flags_shift = 32, .debug_info_script = 24 },
      COMMON_FIELDS,
      .bytecode_positions = 32,
      .code_data = 16,
      .code_positions = 24,
      .code_start = 40,
      .code_flags = 48,
      .code_size = 56,
      .page_heap = 16,
      .event_size = 1456,
      .tracer_full_cycle = 2932,
      .event_start = 24,
      .has_times_in_ms = TRUE } },
  { 12,
    4,
    203,
    { { .scope_flags_shift = 32 },
      COMMON_FIELDS,
      .bytecode_positions = 24,
      .code_data = 8,
      .code_positions = 16,
      .page_heap = 24,
      .script_offset_mode = 15,
      .event_size = 1536,
      .tracer_full_cycle = 3100,
      .event_start = 24 } },
  { 13,
    6,
    208,
    { { 0 },
      COMMON_FIELDS,
      .scope_start = 32,
      .bytecode_positions = 24,
      .code_data = 8,
      .code_positions = 16,
      .page_metadata = 8,
      .page_heap = 64,
      .script_offset_mode = 17,
      .safepoint_count = 4,
      .event_size = 1624,
      .tracer_full_cycle = 3276,
      .event_start = 32 } },
};

/* A field's symbol ends in its type, which changes from version to version. */
static const struct
{
  gsize field;
  const char *names[3];
} published[] = {
#define FIELD(name) G_STRUCT_OFFSET (RsV8Layout, name)
  { FIELD (recipe.map_type), { "class_Map__instance_type__uint16_t" } },
  { FIELD (recipe.first_function_type), { "type_JSFunction__JS_FUNCTION_TYPE" } },
  { FIELD (recipe.last_function_type), { "LastJSFunctionType" } },
  { FIELD (recipe.shared_type), { "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE" } },
  { FIELD (recipe.scope_type), { "type_ScopeInfo__SCOPE_INFO_TYPE" } },
  { FIELD (recipe.script_type), { "type_Script__SCRIPT_TYPE" } },
  { FIELD (recipe.debug_info_type), { "type_DebugInfo__DEBUG_INFO_TYPE" } },
  { FIELD (recipe.function_shared), { "class_JSFunction__shared__SharedFunctionInfo" } },
  { FIELD (recipe.shared_scope),
    { "class_SharedFunctionInfo__name_or_scope_info__Object",
      "class_SharedFunctionInfo__name_or_scope_info__Tagged_Object_",
      "class_SharedFunctionInfo__name_or_scope_info__Tagged_NameOrScopeInfoT_" } },
  { FIELD (recipe.shared_script),
    { "class_SharedFunctionInfo__script_or_debug_info__HeapObject",
      "class_SharedFunctionInfo__script__Tagged_HeapObject_" } },
  { FIELD (recipe.scope_locals), { "scopeinfo_idx_first_vars" } },
  { FIELD (recipe.script_name), { "class_Script__name__Object" } },
  { FIELD (shared_literal_id), { "class_SharedFunctionInfo__flags__int" } },
  { FIELD (script_source), { "class_Script__source__Object" } },
  /* The scripts of WebAssembly use the same field for another purpose. */
  { FIELD (script_functions),
    { "class_Script__wasm_weak_instance_list__WeakArrayList",
      "class_Script__wasm_weak_instance_list__Tagged_WeakArrayList_" } },
  { FIELD (bytecode_type), { "type_BytecodeArray__BYTECODE_ARRAY_TYPE" } },
  { FIELD (bytecode_start), { "class_BytecodeArray__data__uintptr_t" } },
  { FIELD (array_length), { "class_FixedArrayBase__length__SMI" } },
  { FIELD (array_start), { "class_FixedArray__data__uintptr_t" } },
  { FIELD (code_type), { "type_Code__CODE_TYPE" } },
  { FIELD (code_start), { "class_Code__instruction_start__Address" } },
  { FIELD (code_flags), { "class_Code__flags__uint32_t" } },
  { FIELD (code_size), { "class_Code__instruction_size__int" } },
  { FIELD (stream_start), { "class_InstructionStream__instruction_start__uintptr_t" } },
  { FIELD (kind_mask), { "CodeKindFieldMask" } },
  { FIELD (baseline_kind), { "CodeKindBaseline" } },
  { FIELD (literals_index), { "DeoptimizationDataLiteralArrayIndex" } },
  { FIELD (inlinings_index), { "DeoptimizationDataInliningPositionsIndex" } },
  { FIELD (shared_index),
    { "DeoptimizationDataSharedFunctionInfoIndex", "DeoptimizationDataWrappedSharedFunctionInfoIndex" } },
#undef FIELD
};

static RsSlice
get_export (const RsElf *elf, const char *name)
{
  guint64 address = rs_elf_find_export (elf, name);

  return address != 0 ? rs_elf_get_loaded (elf, address) : (RsSlice){ 0 };
}

/* Newer builds do not export the table. Only symbols of its size are compared, which spares reading the
 * names.
 */
static RsSlice
find_bytecode_sizes (const RsElf *elf, gsize size)
{
  static const char name[] = "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE";
  const Elf64_Shdr *section = rs_elf_find_section_of_type (elf, SHT_SYMTAB);
  RsSlice found = get_export (elf, name),
          symbols = section != NULL ? rs_elf_get_section (elf, section) : (RsSlice){ 0 };
  Elf64_Sym symbol;

  for (gsize at = 0; found.size == 0 && at + sizeof symbol <= symbols.size; at += sizeof symbol)
    {
      memcpy (&symbol, symbols.data + at, sizeof symbol);
      if (symbol.st_size == size
          && g_strcmp0 (rs_slice_get_string (rs_elf_get_linked_section (elf, section), symbol.st_name), name)
                 == 0)
        found = rs_elf_get_loaded (elf, symbol.st_value);
    }
  return rs_slice_cut (found, 0, size);
}

/* 0 if there is none. */
static guint32
read_constant (const RsElf *elf, const char *prefix, const char *name)
{
  g_autofree char *symbol = g_strconcat (prefix, name, NULL);

  return rs_slice_get_field (get_export (elf, symbol), 0, sizeof (guint32));
}

static const Version *
find_version (const RsElf *elf)
{
  guint32 major = read_constant (elf, "_ZN2v88internal7Version", "6major_E");
  guint32 minor = read_constant (elf, "_ZN2v88internal7Version", "6minor_E");

  for (guint i = 0; i < G_N_ELEMENTS (versions); i++)
    if (versions[i].major == major && versions[i].minor == minor)
      return &versions[i];
  return NULL;
}

/* A build with compressed pointers has other objects. */
static gboolean
is_usual_build (const RsElf *elf)
{
  return read_constant (elf, "v8dbg_", "TaggedSize") == 8
         && (gint32) read_constant (elf, "v8dbg_", "off_fp_function") == -8 * RS_V8_FUNCTION_SLOT
         && (gint32) read_constant (elf, "v8dbg_", "off_fp_bytecode_offset") == -8 * RS_V8_OFFSET_SLOT;
}

gboolean
rs_v8_layout_init (RsV8Layout *self, const RsElf *elf)
{
  const Version *version = find_version (elf);

  if (version == NULL || !is_usual_build (elf))
    return FALSE;
  *self = version->unpublished;
  for (guint i = 0; i < G_N_ELEMENTS (published); i++)
    {
      guint32 *field = G_STRUCT_MEMBER_P (self, published[i].field);

      for (guint j = 0; *field == 0 && j < G_N_ELEMENTS (published[i].names) && published[i].names[j] != NULL;
           j++)
        *field = read_constant (elf, "v8dbg_", published[i].names[j]);
      if (*field == 0)
        return FALSE;
    }

  /* The first is published as an index after the map, and the second follows the flags. */
  self->recipe.scope_locals = 8 * (self->recipe.scope_locals + 1);
  self->shared_literal_id += sizeof (guint32);
  self->wrapper_shared = read_constant (
      elf, "v8dbg_", "class_SharedFunctionInfoWrapper__shared_info__Tagged_SharedFunctionInfo_");
  self->bytecode_sizes = find_bytecode_sizes (elf, (gsize) N_OPERAND_WIDTHS * version->n_bytecodes);
  return TRUE;
}
