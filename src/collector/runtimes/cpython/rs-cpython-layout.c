#include "collector/runtimes/cpython/rs-cpython-layout.h"

#include "collector/runtimes/core/rs-exports.h"

#define ABSENT RS_CHAIN_ABSENT
#define WORD 8
#define GENERATION_STATS_SIZE 24
#define FINAL_RELEASE 0xf
#define RELEASE_CANDIDATE 0xc

/* The offsets are the same in every release of a minor version. */
/* clang-format off */
static const RsCpythonLayout fixed_layouts[] = {
  { .minor = 9,
    .runtime = { .interpreters = 32, .gil = 352 },
    .interpreter = { .next = 0, .threads = 8, .gil = ABSENT, .collecting = 816 },
    .thread = { .next = 8, .interpreter = 16, .thread_id = 176, .native_thread_id = ABSENT, .frame = 24,
                .base_frame = ABSENT, .frame_in_cframe = ABSENT },
    .frame = { .previous = 24, .code = 32, .instruction = 104, .bytecode_index = ABSENT, .locals = 360,
               .kind = ABSENT },
    .code = { .name = 112, .file = 104, .lines = 120, .first_line = 40, .bytecode = ABSENT,
              .thread_bytecodes = ABSENT },
    .string = { .length = 16, .state = 32, .ascii_data = 48, .wide_data = 72, .kind_shift = 2 },
    .bytes = { .length = 16, .data = 32 } },
  { .minor = 10,
    .runtime = { .interpreters = 32, .gil = 352 },
    .interpreter = { .next = 0, .threads = 8, .gil = ABSENT, .collecting = 816 },
    .thread = { .next = 8, .interpreter = 16, .thread_id = 176, .native_thread_id = ABSENT, .frame = 24,
                .base_frame = ABSENT, .frame_in_cframe = ABSENT },
    .frame = { .previous = 24, .code = 32, .instruction = 96, .bytecode_index = ABSENT, .locals = 352,
               .kind = ABSENT },
    .code = { .name = 112, .file = 104, .lines = 120, .first_line = 40, .bytecode = ABSENT,
              .thread_bytecodes = ABSENT },
    .string = { .length = 16, .state = 32, .ascii_data = 48, .wide_data = 72, .kind_shift = 2 },
    .bytes = { .length = 16, .data = 32 } },
  { .minor = 11,
    .runtime = { .interpreters = 40, .gil = 360 },
    .interpreter = { .next = 0, .threads = 16, .gil = ABSENT, .collecting = 848 },
    .thread = { .next = 8, .interpreter = 16, .thread_id = 152, .native_thread_id = 160, .frame = 56,
                .base_frame = ABSENT, .frame_in_cframe = 8 },
    .frame = { .previous = 48, .code = 32, .instruction = 56, .bytecode_index = ABSENT, .locals = 72,
               .kind = 68 },
    .code = { .name = 128, .file = 112, .lines = 136, .first_line = 72, .bytecode = 184,
              .thread_bytecodes = ABSENT },
    .string = { .length = 16, .state = 32, .ascii_data = 48, .wide_data = 72, .kind_shift = 2 },
    .bytes = { .length = 16, .data = 32 } },
  { .minor = 12,
    .runtime = { .interpreters = 40, .gil = ABSENT },
    .interpreter = { .next = 0, .threads = 72, .gil = 384, .collecting = 312 },
    .thread = { .next = 8, .interpreter = 16, .thread_id = 136, .native_thread_id = 144, .frame = 56,
                .base_frame = ABSENT, .frame_in_cframe = 0 },
    .frame = { .previous = 8, .code = 0, .instruction = 56, .bytecode_index = ABSENT, .locals = 72,
               .kind = 70 },
    .code = { .name = 128, .file = 112, .lines = 136, .first_line = 68, .bytecode = 192,
              .thread_bytecodes = ABSENT },
    .string = { .length = 16, .state = 32, .ascii_data = 40, .wide_data = 56, .kind_shift = 2 },
    .bytes = { .length = 16, .data = 32 } },
};
/* clang-format on */

/* _Py_DebugOffsets is an array of words with no names, in which each minor version moves things. These are
 * the indexes of its groups, and of the members whose place within a group has changed. */
typedef struct
{
  guint8 interpreter_gc, interpreter_gil, thread, thread_id, frame, code, bytes, string, gc;
} DebugOffsetsShape;

static const DebugOffsetsShape shapes[] = {
  { 10, 14, 19, 24, 28, 34, 64, 67, 71 }, /* 3.13 */
  { 11, 15, 22, 27, 31, 39, 74, 77, 81 },
  { 11, 15, 22, 30, 39, 47, 86, 89, 94 },
};

G_STATIC_ASSERT (G_N_ELEMENTS (fixed_layouts) + G_N_ELEMENTS (shapes)
                 == RS_CPYTHON_NEWEST_MINOR - RS_CPYTHON_OLDEST_MINOR + 1);

static guint32
get_entry (RsSlice offsets, guint index)
{
  return rs_slice_get_field (offsets, index * WORD, WORD);
}

static void
read_debug_offsets (RsCpythonLayout *self, RsSlice offsets, const DebugOffsetsShape *at)
{
  gboolean has_thread_bytecodes;

  self->is_free_threaded = get_entry (offsets, 2) != 0;
  has_thread_bytecodes = self->is_free_threaded && self->minor >= 14;
  self->runtime.interpreters = get_entry (offsets, 5);
  self->runtime.gil = ABSENT;

  self->interpreter.next = get_entry (offsets, 8);
  self->interpreter.threads = get_entry (offsets, 9);
  self->interpreter.gil = get_entry (offsets, at->interpreter_gil);
  self->interpreter.collecting = get_entry (offsets, at->interpreter_gc) + get_entry (offsets, at->gc + 1);

  self->thread.next = get_entry (offsets, at->thread + 2);
  self->thread.interpreter = get_entry (offsets, at->thread + 3);
  self->thread.frame = get_entry (offsets, at->thread + 4);
  self->thread.base_frame = self->minor >= 15 ? get_entry (offsets, at->thread + 5) : ABSENT;
  self->thread.thread_id = get_entry (offsets, at->thread_id);
  self->thread.native_thread_id = get_entry (offsets, at->thread_id + 1);
  self->thread.frame_in_cframe = ABSENT;

  self->frame.previous = get_entry (offsets, at->frame + 1);
  self->frame.code = get_entry (offsets, at->frame + 2);
  self->frame.instruction = get_entry (offsets, at->frame + 3);
  self->frame.locals = get_entry (offsets, at->frame + 4);
  self->frame.kind = get_entry (offsets, at->frame + 5);
  self->frame.bytecode_index = has_thread_bytecodes ? get_entry (offsets, at->frame + 7) : ABSENT;

  self->code.file = get_entry (offsets, at->code + 1);
  self->code.name = get_entry (offsets, at->code + 3);
  self->code.lines = get_entry (offsets, at->code + 4);
  self->code.first_line = get_entry (offsets, at->code + 5);
  self->code.bytecode = get_entry (offsets, at->code + 9);
  self->code.thread_bytecodes = has_thread_bytecodes ? get_entry (offsets, at->code + 10) : ABSENT;

  self->bytes.length = get_entry (offsets, at->bytes + 1);
  self->bytes.data = get_entry (offsets, at->bytes + 2);

  self->string.state = get_entry (offsets, at->string + 1);
  self->string.length = get_entry (offsets, at->string + 2);
  self->string.ascii_data = get_entry (offsets, at->string + 3);
  self->string.wide_data = self->string.ascii_data + 2 * WORD;
  self->string.kind_shift = has_thread_bytecodes ? 8 : 2;

  if (self->minor >= 15)
    {
      self->gc.timed_stats_size = get_entry (offsets, at->gc + 3);
      self->gc.stats = get_entry (offsets, at->interpreter_gc) + get_entry (offsets, at->gc + 4);
    }
}

/* No version publishes all of these. Without the GIL, every object's header is two words longer. */
static void
describe_objects (RsCpythonLayout *self)
{
  guint32 more = self->is_free_threaded ? 2 * WORD : 0;

  self->object.type = 8 + more;
  self->object.flags = 168 + more;
  self->object.basic_size = 32 + more;
  self->object.dict_offset = 288 + more;
  self->object.shared_keys = (self->minor <= 11 ? 872 : self->minor <= 14 ? 880 : 888) + more;
  self->object.keys = 32 + more;
  self->object.values = 40 + more;

  self->gil.last_holder = self->is_free_threaded ? 16 : 8;
  self->gil.locked = self->gil.last_holder + WORD;
  self->gil.switch_number = self->gil.locked + WORD;
  self->gil.size = self->gil.last_holder + 200;

  if (self->gc.timed_stats_size == 0)
    self->gc.stats = self->interpreter.collecting - RS_CPYTHON_N_GENERATIONS * GENERATION_STATS_SIZE;
  /* In a release that has moved it, no thread finds its own state there. */
  self->gc.world_stopper = self->minor == 13 ? 10760 : 10864;
}

/* As PY_VERSION_HEX, or 0. Before 3.11 only the functions that a version added tell it. */
static guint32
find_version (const RsElf *elf)
{
  guint64 address = rs_elf_find_export (elf, "Py_Version");

  if (address != 0)
    return rs_slice_get_field (rs_elf_get_loaded (elf, address), 0, sizeof (guint32));
  if (rs_elf_find_export (elf, "Py_NewRef") != 0)
    return 0x030a00f0;
  return rs_elf_find_export (elf, "PyCMethod_New") != 0 ? 0x030900f0 : 0;
}

gboolean
rs_cpython_layout_init (RsCpythonLayout *self, const RsElf *elf)
{
  guint32 version = find_version (elf), minor = (version >> 16) & 0xff, level = (version >> 4) & 0xf;
  guint index = minor - RS_CPYTHON_OLDEST_MINOR;
  guint64 runtime = rs_elf_find_export (elf, "_PyRuntime");
  RsSlice offsets = rs_elf_get_loaded (elf, runtime);

  /* Layouts change between alphas and betas. */
  if (version >> 24 != 3 || minor < RS_CPYTHON_OLDEST_MINOR || minor > RS_CPYTHON_NEWEST_MINOR
      || (level != FINAL_RELEASE && level != RELEASE_CANDIDATE) || runtime == 0)
    return FALSE;
  *self = (RsCpythonLayout){ minor };
  /* A build with Py_TRACE_REFS had two more words in every object. */
  if (index < G_N_ELEMENTS (fixed_layouts) && rs_elf_find_export (elf, "_Py_ForgetReference") == 0)
    *self = fixed_layouts[index];
  else if (index >= G_N_ELEMENTS (fixed_layouts) && RS_SLICE_STARTS_WITH (offsets, "xdebugpy"))
    read_debug_offsets (self, offsets, &shapes[index - G_N_ELEMENTS (fixed_layouts)]);
  else
    return FALSE;
  describe_objects (self);
  return TRUE;
}

/* ---- The recipe ---- */

/* The size that covers a word at each of the offsets. */
static guint32
measure (const guint32 *offsets, guint n_offsets)
{
  guint32 size = 0;

  for (guint i = 0; i < n_offsets; i++)
    if (offsets[i] != ABSENT)
      size = MAX (size, offsets[i] + WORD);
  return size;
}

static RsChainPart
describe_string (const RsCpythonLayout *self, guint32 pointer, guint32 usual_length)
{
  return (RsChainPart){ .pointer = pointer,
                        .length = self->string.length,
                        .width_field = self->string.state,
                        .width_shift = self->string.kind_shift,
                        .width = 7,
                        .header_size = self->string.wide_data,
                        .usual_size = self->string.wide_data + usual_length };
}

static void
describe_code (const RsCpythonLayout *self, RsChainRecipe *recipe)
{
  const guint32 fields[] = { self->code.name, self->code.file, self->code.lines, self->code.first_line,
                             self->code.thread_bytecodes };

  recipe->code_size = measure (fields, G_N_ELEMENTS (fields));
  recipe->parts[RS_CPYTHON_NAME] = describe_string (self, self->code.name, 64);
  recipe->parts[RS_CPYTHON_FILE] = describe_string (self, self->code.file, 128);
  recipe->parts[RS_CPYTHON_LINES] = (RsChainPart){
    self->code.lines, self->bytes.length, ABSENT, .width = 1, .header_size = self->bytes.data,
    .usual_size = 512
  };
  recipe->parts[RS_CPYTHON_THREAD_BYTECODES] =
      (RsChainPart){ self->code.thread_bytecodes, 0, ABSENT, .width = WORD, .header_size = WORD,
                     .usual_size = 17 * WORD };
  recipe->n_parts = RS_CPYTHON_THREAD_BYTECODES + (self->code.thread_bytecodes != ABSENT);
}

static RsChainPath
describe_interpreter_field (const RsCpythonLayout *self, guint32 offset)
{
  return (RsChainPath){ 0, 2, { self->thread.interpreter, offset } };
}

static void
describe_probes (const RsCpythonLayout *self, guint64 runtime_address, RsChainRecipe *recipe)
{
  RsChainPath *collector = &recipe->probes[RS_CPYTHON_COLLECTOR];

  recipe->probes[RS_CPYTHON_TOP_LINK] = (RsChainPath){ 0, 1, { self->thread.frame } };
  recipe->probes[RS_CPYTHON_COLLECTING] = describe_interpreter_field (self, self->interpreter.collecting);
  if (self->is_free_threaded)
    *collector = describe_interpreter_field (self, self->gc.world_stopper);
  else if (self->runtime.gil != ABSENT)
    *collector = (RsChainPath){ runtime_address, 1, { self->runtime.gil + self->gil.last_holder } };
  else
    *collector =
        (RsChainPath){ 0, 3, { self->thread.interpreter, self->interpreter.gil, self->gil.last_holder } };
  recipe->n_probes = RS_CPYTHON_N_COLLECTIONS;
  for (guint i = 0; i < RS_CPYTHON_N_GENERATIONS && self->gc.timed_stats_size == 0; i++)
    recipe->probes[recipe->n_probes++] =
        describe_interpreter_field (self, self->gc.stats + i * GENERATION_STATS_SIZE);
}

RsChainRecipe
rs_cpython_layout_make_recipe (const RsCpythonLayout *self, guint64 runtime_address)
{
  const guint32 fields[] = { self->frame.previous, self->frame.code, self->frame.instruction,
                             self->frame.bytecode_index, self->frame.kind };
  RsChainRecipe recipe = {
    .interpreters_address = runtime_address + self->runtime.interpreters,
    .next_interpreter = self->interpreter.next,
    .first_state = self->interpreter.threads,
    .next_state = self->thread.next,
    .owner = self->thread.thread_id,
    .top = { 0,
             self->thread.frame_in_cframe != ABSENT ? 2 : 1,
             { self->thread.frame, self->thread.frame_in_cframe } },
    .bottom = self->thread.base_frame,
    .frame_size = measure (fields, G_N_ELEMENTS (fields)),
    .caller = self->frame.previous,
    .code = self->frame.code,
    .position = self->frame.instruction,
    .variant = self->frame.bytecode_index,
    .kind = self->frame.kind,
    .code_tag_bits = 3,
    .first_codeless_kind = RS_CPYTHON_ENTRY_OWNER,
  };

  describe_code (self, &recipe);
  describe_probes (self, runtime_address, &recipe);
  return recipe;
}
