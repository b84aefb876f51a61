#include "collector/runtimes/ruby/rs-ruby-layout.h"

#include <pthread.h>

#include "collector/runtimes/core/rs-exports.h"
#include "collector/runtimes/core/rs-site-lister.h"
#include "symbols/rs-isa.h"

/* The offsets below are those of x86-64, where a mutex has 40 bytes. */
#define MUTEX_EXCESS (sizeof (pthread_mutex_t) - 40)

#define SINCE_3_3                                                                                            \
  .context_thread = 48, .thread_context = 48, .thread_native = 40, .native_condition = 40,                   \
  .thread_queue = 72, .frame_size = 56, .body_lines = 112, .line_entry_size = 12, .embedded_text = 24,       \
  .class_path = 152

/* Each holds from its release to the next of the same minor version. */
/* clang-format off */
static const struct
{
  guint8 major, minor, patch;
  RsRubyLayout layout;
} versions[] = {
  { 3, 0, 0, { { .context_thread = 56, .thread_context = 40, .native_condition = 112, .thread_queue = 96,
                 .frame_size = 56, .body_lines = 120, .line_entry_size = 8, .first_line_shift = 1,
                 .embedded_text = 16, .ractor_context = 520, .heap_flags = 16 },
               .thread_name = 384 } },
  { 3, 1, 0, { { .context_thread = 48, .thread_context = 40, .native_condition = 120, .thread_queue = 104,
                 .frame_size = 64, .body_lines = 120, .line_entry_size = 12, .first_line_shift = 1,
                 .embedded_text = 16, .ractor_context = 520, .heap_flags = 16 },
               .thread_name = 352, .native_id = 88 } },
  { 3, 2, 0, { { .context_thread = 48, .thread_context = 48, .thread_native = 40, .native_condition = 32,
                 .thread_queue = 56, .frame_size = 64, .body_lines = 112, .line_entry_size = 12,
                 .embedded_text = 24, .ractor_context = 520, .heap_flags = 16 },
               .thread_name = 304, .native_id = 16 } },
  { 3, 3, 0, { { SINCE_3_3, .thread_unblock = 328, .class_attached = 128, .singleton_flag = 0x1000,
                 .ractor_context = 384, .heap_flags = 16 },
               .thread_name = 432, .native_id = 24 } },
  { 3, 4, 0, { { SINCE_3_3, .thread_unblock = 328, .class_attached = 128, .singleton_flag = 0x2000,
                 .ractor_context = 384, .heap_flags = 20 },
               .thread_name = 448, .native_id = 24 } },
  { 4, 0, 0, { { SINCE_3_3, .thread_unblock = 336, .class_attached = 136, .singleton_flag = 0x2000,
                 .ractor_context = 312, .heap_flags = 28 },
               .thread_name = 448, .native_id = 24 } },
  { 4, 0, 6, { { SINCE_3_3, .thread_unblock = 344, .class_attached = 136, .singleton_flag = 0x2000,
                 .ractor_context = 320, .heap_flags = 28 },
               .thread_name = 456, .native_id = 24 } },
};
/* clang-format on */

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
describe_heap (RsModule *module, RsRubyRecipe *recipe)
{
  guint32 flags[2], count[2];

  find_last_loads (module, "rb_during_gc", flags);
  find_last_loads (module, "rb_gc_count", count);
  if (flags[1] != recipe->heap_flags)
    return;
  recipe->vm_heap = flags[0];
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

  if (i < 0)
    return FALSE;
  *self = versions[i].layout;
  /* A thread has one mutex before these fields, and a ractor has two. */
  self->thread_name += MUTEX_EXCESS;
  self->recipe.thread_unblock += self->recipe.thread_unblock != 0 ? MUTEX_EXCESS : 0;
  self->recipe.ractor_context += 2 * MUTEX_EXCESS;
  self->recipe.context = rs_module_get_thread_locals (module);
  describe_heap (module, &self->recipe);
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
