#include "recorder/protocol/rs-ruby-copy.h"

enum
{
  WORD = sizeof (uint64_t),

  TYPE_CLASS = 2,
  TYPE_MODULE = 3,
  /* The VM's own objects have a second type. */
  INTERNAL_TYPE_MASK = 0xf000 | RS_RUBY_TYPE_MASK,
  TYPE_SPECIAL_VARIABLES = 0x201a,
  TYPE_METHOD = 0x601a,
  TYPE_CODE = 0x701a,

  USUAL_STRING_SIZE = 80,
  CLASS_SIZE = 160,

  /* rb_execution_context_t. Values fill its stack from the start, and frames from the end. */
  CONTEXT_STACK = 0,
  CONTEXT_STACK_LENGTH = 8,
  CONTEXT_FRAME = 16,
  CONTEXT_INTERRUPTS = 32,
  CONTEXT_SIZE = 64,
  MAX_STACK_LENGTH = 1 << 30,
  INTERRUPTS_THAT_WAKE = 2 | 8,

  THREAD_VM = 32,
  THREAD_SIZE = 352,
  HEAP_IS_COLLECTING = 1 << 5,

  /* rb_control_frame_t. Its environment points to the last of three words. */
  FRAME_POSITION = 0,
  FRAME_CODE = 16,
  FRAME_ENVIRONMENT = 32,
  ENVIRONMENT_METHOD = 0,
  ENVIRONMENT_FLAGS = 16,
  ENVIRONMENT_SIZE = 24,

  FRAME_IS_ENTRY = 0x20,
  FRAME_IS_NATIVE = 0x80,
  FRAME_KIND_MASK = 0x7fff0001,
  FRAME_OF_METHOD = 0x11110001,
  FRAME_OF_FILE = 0x44440001,
  FRAME_OF_BUILTIN = 0x55550001,
  FRAME_DUMMY = 0x79990001,

  /* rb_iseq_t and its body. */
  CODE_BODY = 16,
  BODY_LENGTH = 4,
  BODY_INSTRUCTIONS = 8,
  BODY_PATH = 64,
  BODY_LABEL = 80,
  BODY_FIRST_LINE = 88,
  LINES_LENGTH = 16,
  LINES_INDEX = 24,
  LINES_SIZE = 32,

  /* rb_method_entry_t and its definition. A frame's special variables take the method's place. */
  SPECIAL_VARIABLES_METHOD = 8,
  METHOD_DEFINITION = 16,
  METHOD_SYMBOL = 24,
  METHOD_OWNER = 32,
  DEFINITION_CODE = 8, /* Its instructions, or its C function. */
};

/* ---- Objects ---- */

static inline uint64_t
get_flags (RsFetched object)
{
  return rs_fetched_get_word (object, 0);
}

static inline uint64_t
get_type (RsFetched object)
{
  return get_flags (object) & RS_RUBY_TYPE_MASK;
}

bool
rs_ruby_locate_text (const RsRubyRecipe *recipe, RsFetched object, uint64_t *out_address,
                     uint64_t *out_length)
{
  bool is_outside = get_flags (object) & RS_RUBY_STRING_IS_OUTSIDE;

  *out_address = is_outside ? rs_fetched_get_word (object, RS_RUBY_STRING_POINTER)
                            : object.address + recipe->embedded_text;
  /* Before 3.2 an embedded text lies in place of the length, which is among the flags. */
  *out_length = is_outside || recipe->embedded_text > RS_RUBY_LENGTH
                    ? rs_fetched_get_word (object, RS_RUBY_LENGTH)
                    : get_flags (object) >> 14 & 0x1f;
  return get_type (object) == RS_RUBY_STRING;
}

bool
rs_ruby_locate_elements (RsFetched object, uint64_t *out_address, uint64_t *out_length)
{
  bool is_embedded = get_flags (object) & RS_RUBY_ARRAY_IS_EMBEDDED;

  *out_address =
      is_embedded ? object.address + RS_RUBY_LENGTH : rs_fetched_get_word (object, RS_RUBY_ARRAY_POINTER);
  *out_length = is_embedded ? get_flags (object) >> 15 & 0x7f : rs_fetched_get_word (object, RS_RUBY_LENGTH);
  return get_type (object) == RS_RUBY_ARRAY;
}

static RsChainSpan
peek_string (RsSiteCopier *copier, const RsRubyRecipe *recipe, uint64_t value)
{
  RsFetched object = rs_site_copier_peek (copier, value, USUAL_STRING_SIZE);
  uint64_t address, length;

  if (!rs_ruby_locate_text (recipe, object, &address, &length))
    return (RsChainSpan){ 0 };
  return rs_site_copier_peek_text (copier, object, address, length);
}

/* It is a string, or a pair of the path as it was given and the real path, which may be nil. */
static RsChainSpan
peek_path (RsSiteCopier *copier, const RsRubyRecipe *recipe, uint64_t value)
{
  RsFetched object = rs_site_copier_peek (copier, value, USUAL_STRING_SIZE);
  uint64_t address, length;

  if (rs_ruby_locate_elements (object, &address, &length))
    {
      uint64_t real_path = rs_fetched_get_word (object, address - value + WORD);

      value = real_path > WORD ? real_path : rs_fetched_get_word (object, address - value);
    }
  return peek_string (copier, recipe, value);
}

/* ---- Sites. The key is the code, the next instruction, and the method. ---- */

/* A bit marks each instruction that begins an entry of the line table. The index counts the bits up to any
 * @offset: outright for the first few, and then by blocks, each with the counts up to its eight words. */
static uint64_t
count_line_entries (RsSiteCopier *copier, uint64_t index, uint64_t offset)
{
  enum
  {
    N_OUTRIGHT = 54,
    OUTRIGHT_PER_WORD = 9,
    BLOCK_LENGTH = 512,
    BLOCK_SIZE = 10 * WORD,
  };
  uint64_t bit = (offset - N_OUTRIGHT) % BLOCK_LENGTH, word = bit / 64;
  RsFetched block;

  if (offset < N_OUTRIGHT)
    return rs_site_copier_peek_word (copier, index + offset / OUTRIGHT_PER_WORD * WORD)
               >> (offset % OUTRIGHT_PER_WORD * 7)
           & 0x7f;
  index += (uint64_t) N_OUTRIGHT / OUTRIGHT_PER_WORD * WORD;
  block = rs_site_copier_peek (copier, index + (offset - N_OUTRIGHT) / BLOCK_LENGTH * BLOCK_SIZE, BLOCK_SIZE);
  return rs_fetched_get_int (block, 0)
         + (word > 0 ? rs_fetched_get_word (block, WORD) >> ((word - 1) * 9) & 0x1ff : 0)
         + __builtin_popcountll (rs_fetched_get_word (block, (2 + word) * WORD) << (63 - bit % 64));
}

static uint32_t
find_line (RsSiteCopier *copier, const RsRubyRecipe *recipe, RsFetched body, uint64_t position)
{
  uint64_t offset = (position - rs_fetched_get_word (body, BODY_INSTRUCTIONS)) / WORD;
  uint64_t length = rs_fetched_get_int (body, recipe->body_lines + LINES_LENGTH), n_entries = 1;
  uint64_t entries = rs_fetched_get_word (body, recipe->body_lines);

  /* Compiled code notes its position only when it has to. */
  if (offset > rs_fetched_get_int (body, BODY_LENGTH))
    return 0;
  if (length > 1 && offset > 1)
    n_entries =
        count_line_entries (copier, rs_fetched_get_word (body, recipe->body_lines + LINES_INDEX), offset - 1);
  if (n_entries - 1 >= length)
    return 0;
  return rs_fetched_get_int (
      rs_site_copier_peek (copier, entries + (n_entries - 1) * recipe->line_entry_size, sizeof (uint32_t)),
      0);
}

static RsFetched
peek_method (RsSiteCopier *copier, uint64_t address)
{
  RsFetched method = rs_site_copier_peek (copier, address, RS_RUBY_OBJECT_SIZE);

  if ((get_flags (method) & INTERNAL_TYPE_MASK) == TYPE_SPECIAL_VARIABLES)
    method = rs_site_copier_peek (copier, rs_fetched_get_word (method, SPECIAL_VARIABLES_METHOD),
                                  RS_RUBY_OBJECT_SIZE);
  return (get_flags (method) & INTERNAL_TYPE_MASK) == TYPE_METHOD ? method : (RsFetched){ 0 };
}

static void
describe_owner (RsSiteCopier *copier, const RsRubyRecipe *recipe, RsFetched method, RsSite *site)
{
  RsFetched owner;

  if (recipe->class_path == 0)
    return;
  owner = rs_site_copier_peek (copier, rs_fetched_get_word (method, METHOD_OWNER), CLASS_SIZE);
  site->is_static = get_type (owner) == TYPE_CLASS && (get_flags (owner) & recipe->singleton_flag);
  if (site->is_static)
    owner = rs_site_copier_peek (copier, rs_fetched_get_word (owner, recipe->class_attached), CLASS_SIZE);
  if (get_type (owner) == TYPE_CLASS || get_type (owner) == TYPE_MODULE)
    site->scope = peek_string (copier, recipe, rs_fetched_get_word (owner, recipe->class_path));
}

static void
describe_code (RsSiteCopier *copier, const RsRubyRecipe *recipe, RsSite *site)
{
  RsFetched code = rs_site_copier_peek (copier, site->key.code, CODE_BODY + WORD), body;

  if ((get_flags (code) & INTERNAL_TYPE_MASK) != TYPE_CODE)
    return;
  body = rs_site_copier_peek (copier, rs_fetched_get_word (code, CODE_BODY), recipe->body_lines + LINES_SIZE);
  site->name = peek_string (copier, recipe, rs_fetched_get_word (body, BODY_LABEL));
  site->file = peek_path (copier, recipe, rs_fetched_get_word (body, BODY_PATH));
  site->first_line = rs_fetched_get_int (body, BODY_FIRST_LINE) >> (recipe->first_line_shift & 1);
  site->line = find_line (copier, recipe, body, site->key.position);
  if (site->name.size > 0 && site->file.size > 0)
    site->kind = RS_SITE_FUNCTION;
}

static uint64_t
peek_definition (RsSiteCopier *copier, RsFetched method)
{
  return rs_site_copier_peek_word (copier, rs_fetched_get_word (method, METHOD_DEFINITION) + DEFINITION_CODE);
}

static void
describe_site (RsSiteCopier *copier, RsSite *site, const void *data)
{
  const RsRubyRecipe *recipe = data;
  RsFetched method = peek_method (copier, site->key.context);

  describe_owner (copier, recipe, method, site);
  if (site->key.code == 0)
    {
      site->kind = RS_SITE_BUILTIN;
      site->symbol = rs_fetched_get_word (method, METHOD_SYMBOL);
      site->routine = peek_definition (copier, method);
      return;
    }
  describe_code (copier, recipe, site);
  /* The first YJIT links a frame in while that still has the code of an earlier call. */
  if (recipe->class_path == 0 && site->key.context != 0 && peek_definition (copier, method) != site->key.code)
    site->kind = RS_SITE_HIDDEN;
}

/* ---- Frames ---- */

/* An environment moves from the stack to the heap when a block outlives it. */
static RsFetched
read_environment (RsSiteCopier *copier, RsFetched context, RsFetched frame)
{
  uint64_t address = rs_fetched_get_word (frame, FRAME_ENVIRONMENT) - ENVIRONMENT_FLAGS;

  if (address >= rs_fetched_get_word (context, CONTEXT_STACK) && address < frame.address)
    return rs_site_copier_read_frame (copier, address, ENVIRONMENT_SIZE, RS_TOWARDS_LOWER);
  return rs_site_copier_read (copier, address, ENVIRONMENT_SIZE);
}

/* False if no more fit. */
static bool
add_frame (RsSiteCopier *copier, const RsRubyRecipe *recipe, RsFetched frame, RsFetched environment)
{
  uint64_t flags = rs_fetched_get_word (environment, ENVIRONMENT_FLAGS), kind = flags & FRAME_KIND_MASK;
  uint64_t method = rs_fetched_get_word (environment, ENVIRONMENT_METHOD);
  bool needs_method = recipe->class_path != 0 || copier->header->n_frames == 0;
  RsSiteKey key = { rs_fetched_get_word (frame, FRAME_CODE), rs_fetched_get_word (frame, FRAME_POSITION),
                    kind == FRAME_OF_METHOD && needs_method ? method : 0 };

  if (kind == FRAME_OF_BUILTIN)
    return rs_site_copier_add_frame (copier, (RsSiteKey){ .context = method }, false) != NULL;
  /* An extension is loaded in the frame of a file that has no instructions. */
  if ((flags & FRAME_IS_NATIVE) || kind == FRAME_DUMMY || (kind == FRAME_OF_FILE && key.position == 0)
      || key.code == 0)
    return true;
  return rs_site_copier_add_frame (copier, key, flags & FRAME_IS_ENTRY) != NULL;
}

/* 0 unless the current frame is one of that stack. */
static uint64_t
find_stack_end (const RsRubyRecipe *recipe, RsFetched context)
{
  uint64_t start = rs_fetched_get_word (context, CONTEXT_STACK),
           frame = rs_fetched_get_word (context, CONTEXT_FRAME);
  uint64_t length = rs_fetched_get_word (context, CONTEXT_STACK_LENGTH), end = start + length * WORD;

  if (length > MAX_STACK_LENGTH || frame < start || frame >= end || recipe->frame_size == 0)
    return 0;
  return (end - frame) % recipe->frame_size == 0 ? end : 0;
}

static void
list_frames (RsSiteCopier *copier, const RsRubyRecipe *recipe, RsFetched context)
{
  uint64_t address = rs_fetched_get_word (context, CONTEXT_FRAME), end = find_stack_end (recipe, context);

  /* Some frames are not listed, so the room alone would not end a walk through garbage. */
  for (unsigned n = 0; address < end && n < 4 * RS_CHAIN_MAX_FRAMES; n++, address += recipe->frame_size)
    {
      RsFetched frame = rs_site_copier_read_frame (copier, address, recipe->frame_size, RS_TOWARDS_HIGHER);

      if (frame.size == 0 || !add_frame (copier, recipe, frame, read_environment (copier, context, frame)))
        break;
    }
  copier->header->chain.is_cut = address < end;
}

/* ---- The thread ---- */

static bool
is_context (RsSiteCopier *copier, uint64_t address, const void *data)
{
  const RsRubyRecipe *recipe = data;
  RsFetched context = rs_site_copier_read (copier, address, CONTEXT_SIZE);
  uint64_t thread = rs_fetched_get_word (context, recipe->context_thread);

  return find_stack_end (recipe, context) != 0
         && rs_site_copier_read_word (copier, thread + recipe->thread_context) == address;
}

/* A thread that has let go of the lock may run on while another collects. */
static void
probe_collection (RsSiteCopier *copier, const RsRubyRecipe *recipe, RsFetched context, RsFetched thread)
{
  uint64_t *probes = copier->header->chain.probes;
  uint64_t heap =
      rs_site_copier_peek_word (copier, rs_fetched_get_word (thread, THREAD_VM) + recipe->vm_heap);
  uint64_t ractor = rs_fetched_get_word (thread, RS_RUBY_THREAD_RACTOR);

  if (!(rs_site_copier_peek_word (copier, heap + recipe->heap_flags) & HEAP_IS_COLLECTING))
    return;
  probes[RS_RUBY_IS_COLLECTING] =
      rs_site_copier_peek_word (copier, ractor + recipe->ractor_context) == context.address;
  probes[RS_RUBY_N_COLLECTIONS] = rs_site_copier_peek_word (copier, heap + recipe->heap_count);
}

/* A thread sleeps on the condition on which it waits for the lock. Where the waker takes it out of the queue,
 * a sleep shows afterwards by its means of being ended, or by the interrupt that has used those. */
static uint64_t
find_lock_condition (const RsRubyRecipe *recipe, RsFetched context, RsFetched thread)
{
  uint64_t next = rs_fetched_get_word (thread, recipe->thread_queue);
  bool is_queued = next != 0 && next != thread.address + recipe->thread_queue;
  bool may_have_slept = recipe->thread_unblock == 0
                        || rs_fetched_get_word (thread, recipe->thread_unblock) != 0
                        || (rs_fetched_get_int (context, CONTEXT_INTERRUPTS) & INTERRUPTS_THAT_WAKE);

  if (thread.size == 0 || (!is_queued && may_have_slept))
    return 0;
  return (recipe->thread_native != 0 ? rs_fetched_get_word (thread, recipe->thread_native) : thread.address)
         + recipe->native_condition;
}

static void
probe_thread (RsSiteCopier *copier, const RsRubyRecipe *recipe, RsFetched context)
{
  RsFetched thread =
      rs_site_copier_peek (copier, rs_fetched_get_word (context, recipe->context_thread), THREAD_SIZE);

  copier->header->chain.probes[RS_RUBY_LOCK_CONDITION] = find_lock_condition (recipe, context, thread);
  if (recipe->vm_heap != 0)
    probe_collection (copier, recipe, context, thread);
}

size_t
rs_ruby_copy (const RsRubyRecipe *recipe, RsChainThread *thread, void *to)
{
  RsSiteCopier copier;
  RsFetched context;

  rs_site_copier_init (&copier, thread, to);
  context = rs_site_copier_read (
      &copier, rs_site_copier_find_state (&copier, recipe->context, is_context, recipe), CONTEXT_SIZE);
  copier.header->chain.state_address = context.address;
  if (!thread->wants_only_probes)
    list_frames (&copier, recipe, context);
  do
    probe_thread (&copier, recipe, context);
  while (rs_site_copier_describe (&copier, describe_site, recipe));
  return rs_site_copier_finish (&copier);
}
