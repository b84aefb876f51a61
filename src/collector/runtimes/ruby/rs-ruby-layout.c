#include "collector/runtimes/ruby/rs-ruby-layout.h"

#include "collector/runtimes/core/rs-exports.h"
#include "collector/runtimes/core/rs-site-lister.h"
#include "symbols/rs-isa.h"

/* Each row holds from its release to the next row of the same minor version. */
static const struct
{
  guint8 major, minor, patch;
  guint16 context_thread, thread_context, frame_size, body_lines, line_entry_size;
  guint16 class_path, class_attached, singleton_flag;
  guint16 ractor_context, heap_flags;
  guint16 thread_name, thread_queue, thread_native, native_id;
} versions[] = {
  { 3, 0, 0, 56, 40, 56, 120, 8, 0, 0, 0, 520, 16, 384, 96, 0, 0 },
  { 3, 1, 0, 48, 40, 64, 120, 12, 0, 0, 0, 520, 16, 352, 104, 0, 88 },
  { 3, 2, 0, 48, 48, 64, 112, 12, 0, 0, 0, 520, 16, 304, 56, 40, 16 },
  { 3, 3, 0, 48, 48, 56, 112, 12, 152, 128, 0x1000, 384, 16, 432, 72, 40, 24 },
  { 3, 4, 0, 48, 48, 56, 112, 12, 152, 128, 0x2000, 384, 20, 448, 72, 40, 24 },
  { 4, 0, 0, 48, 48, 56, 112, 12, 152, 136, 0x2000, 312, 28, 448, 72, 40, 24 },
  { 4, 0, 6, 48, 48, 56, 112, 12, 152, 136, 0x2000, 320, 28, 456, 72, 40, 24 },
};

static RsSlice
get_exported_code (RsModule *module, const char *name, guint64 *out_address)
{
  const RsElf *elf = rs_module_get_elf (module);
  RsFde fde;

  *out_address = rs_elf_find_export (elf, name);
  if (*out_address == 0 || !rs_module_find_fde (module, *out_address, &fde))
    return (RsSlice){ 0 };
  return rs_slice_cut (rs_elf_get_loaded (elf, *out_address), 0, fde.end - *out_address);
}

/* The offsets of the last two fields that an exported function reads. */
static void
find_last_loads (RsModule *module, const char *name, guint32 out_offsets[2])
{
  guint64 address;
  RsSlice code = get_exported_code (module, name, &address);
  guint32 field;

  out_offsets[0] = out_offsets[1] = 0;
  for (gsize at = 0; rs_isa_next_field_load (code, &at, &field);)
    {
      out_offsets[0] = out_offsets[1];
      out_offsets[1] = field;
    }
}

/* The VM and its heap are too large for their offsets to hold from one build to the next. */
static void
describe_heap (RsModule *module, guint32 expected_flags, RsRubyRecipe *recipe)
{
  guint32 flags[2], count[2];

  find_last_loads (module, "rb_during_gc", flags);
  find_last_loads (module, "rb_gc_count", count);
  if (flags[1] != expected_flags)
    return;
  recipe->vm_heap = flags[0];
  recipe->heap_flags = flags[1];
  recipe->heap_count = count[1];
}

static int
find_version (const RsElf *elf)
{
  const char *text =
      rs_slice_get_string (rs_elf_get_loaded (elf, rs_elf_find_export (elf, "ruby_version")), 0);
  g_auto (GStrv) parts = g_strsplit (text ?: "", ".", 3);
  guint64 numbers[3];

  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    if (parts[i] == NULL || !g_ascii_string_to_unsigned (parts[i], 10, 0, G_MAXUINT8, &numbers[i], NULL))
      return -1;
  /* A preview has the number of its release, but not always the layout. */
  if ((gint32) rs_slice_get_field (rs_elf_get_loaded (elf, rs_elf_find_export (elf, "ruby_patchlevel")), 0, 4)
      < 0)
    return -1;
  for (int i = G_N_ELEMENTS (versions) - 1; i >= 0; i--)
    if (versions[i].major == numbers[0] && versions[i].minor == numbers[1] && versions[i].patch <= numbers[2])
      return i;
  return -1;
}

gboolean
rs_ruby_layout_init (RsRubyLayout *self, RsModule *module)
{
  int i = find_version (rs_module_get_elf (module));
  gboolean is_before_3_2;

  if (i < 0)
    return FALSE;
  is_before_3_2 = versions[i].major == 3 && versions[i].minor < 2;
  *self = (RsRubyLayout){
    .recipe = { .context = rs_module_get_thread_locals (module),
                .context_thread = versions[i].context_thread,
                .thread_context = versions[i].thread_context,
                .frame_size = versions[i].frame_size,
                .body_lines = versions[i].body_lines,
                .line_entry_size = versions[i].line_entry_size,
                .first_line_shift = is_before_3_2,
                .embedded_text = is_before_3_2 ? RS_RUBY_LENGTH : RS_RUBY_STRING_POINTER,
                .class_path = versions[i].class_path,
                .class_attached = versions[i].class_attached,
                .singleton_flag = versions[i].singleton_flag,
                .ractor_context = versions[i].ractor_context },
    .thread_name = versions[i].thread_name,
    .thread_queue = versions[i].thread_queue,
    .thread_native = versions[i].thread_native,
    .native_id = versions[i].native_id,
  };
  describe_heap (module, versions[i].heap_flags, &self->recipe);
  return TRUE;
}

/* From 3.3 on it is not exported. rb_iseq_eval () pushes a frame and then goes there, and the rest of what it
 * calls is small. */
RsFunctionParts
rs_ruby_find_loop (RsModule *module)
{
  guint64 loop = rs_elf_find_export (rs_module_get_elf (module), "rb_vm_exec"), address, target, largest = 0;
  RsSlice code = loop == 0 ? get_exported_code (module, "rb_iseq_eval", &address) : (RsSlice){ 0 };
  RsFde fde;

  for (gsize at = 0; code.size > 0 && rs_isa_next_far_branch (code, address, &at, &target);)
    if (rs_module_find_fde (module, target, &fde) && fde.start == target && fde.end - target > largest)
      {
        largest = fde.end - target;
        loop = target;
      }
  return rs_function_parts_find (module, loop);
}
