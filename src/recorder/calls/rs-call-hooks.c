#include "recorder/calls/rs-call-hooks.h"

#include "recorder/calls/rs-call-shadow.h"
#include "recorder/calls/rs-call-stack.h"
#include "recorder/core/rs-hooks.h"
#include "recorder/core/rs-sampler.h"
#include "recorder/protocol/rs-glibc.h"

enum
{
  /* Past this many tail calls in a row, each takes the place of the one before. */
  MAX_TAIL_CALLS = 16,
  LOWEST_STRING = 1 << 16,
  /* Reading takes a system call. After this many reads that found no text, only one in as many is made. */
  MAX_VAIN_READS = 64,
  WORD_VALUE_SIZE = 1 + 8,
  TEXT_VALUE_SIZE = 4 + RS_MAX_VALUE_TEXT,
};

/* ---- Shadows ---- */

RsShadow *_Atomic *rs_shadow_chunks;

bool
rs_shadow_init (void)
{
  rs_shadow_chunks = rs_map_memory (sizeof *rs_shadow_chunks << (RS_ADDRESS_BITS - RS_SHADOW_CHUNK_BITS));
  return rs_shadow_chunks != NULL;
}

static void
map_chunk (void *place)
{
  size_t size = sizeof (RsShadow) / sizeof (uintptr_t) << RS_SHADOW_CHUNK_BITS;
  RsShadow *chunk = rs_calls_map_memory (size), *none = NULL;

  if (chunk != NULL && !atomic_compare_exchange_strong ((RsShadow * _Atomic *) place, &none, chunk))
    rs_syscall (SYS_munmap, chunk, size);
}

__attribute__ ((noinline)) RsShadow *
rs_shadow_make (uintptr_t slot)
{
  if (rs_max_call_depth != 0 && slot >> RS_ADDRESS_BITS == 0)
    rs_call_keeping_vectors_on_stack (map_chunk, (void *) &rs_shadow_chunks[slot >> RS_SHADOW_CHUNK_BITS]);
  return rs_shadow_find (slot);
}

/* ---- Values ---- */

typedef struct
{
  RsCallAccess access;
  RsValuesType type;
  const RsValueSource *sources;
  uint32_t n_sources, n_texts;
  uint32_t texts; /* A bit for each source whose string is to be read. */
  const uint64_t *words;
} Values;

static inline RsTextHistory *
get_history (const Values *values, uint32_t index)
{
  const RsValueSource *source = &values->sources[index];
  RsTextHistory *history =
      &values->access.calls
           ->text_history[(uintptr_t) source * 0x9e3779b97f4a7c15 >> (64 - RS_TEXT_HISTORY_BITS)];

  if (history->source != source)
    *history = (RsTextHistory){ source };
  return history;
}

static inline bool
is_worth_reading (const Values *values, uint32_t index)
{
  uint32_t n_since_text;

  if (values->sources[index].copying == RS_COPY_NEVER || values->words[index] < LOWEST_STRING)
    return false;
  if (values->sources[index].copying == RS_COPY_ALWAYS)
    return true;
  n_since_text = get_history (values, index)->n_since_text++;
  return n_since_text < MAX_VAIN_READS || n_since_text % MAX_VAIN_READS == 0;
}

/* The collector judges what is shown as text. This need only tell it from the pointers and numbers that
 * objects begin with, which seldom look like UTF-8. */
static bool
may_be_text (const uint8_t *bytes, size_t length)
{
  for (size_t i = 0, previous = ' '; i < length && i < 8; previous = bytes[i++])
    {
      bool is_control = bytes[i] < '\t' || (bytes[i] > '\r' && bytes[i] < ' ') || bytes[i] == 0x7f;
      bool continues = (bytes[i] & 0xc0) == 0x80;

      if (is_control || (continues ? previous < 0x80 : previous >= 0xc0))
        return false;
    }
  return length > 1;
}

static inline size_t
get_max_size (const Values *values)
{
  return values->n_sources * WORD_VALUE_SIZE + values->n_texts * TEXT_VALUE_SIZE;
}

/* The kernel does the reading, so a bad pointer only fails. Returns whether it may be text. */
static bool
add_string (RsValueWriter *writer, uintptr_t address)
{
  uint8_t *text = writer->record + writer->size + 4;
  size_t size = rs_read_own_memory (text, address, RS_MAX_VALUE_TEXT);
  size_t length = 0;

  if (size == 0)
    return false;
  while (length < size && text[length] != '\0')
    length++;
  rs_values_add_number (writer, RS_TAG_STRING, 1);
  rs_values_add_number (writer, length == size ? RS_TEXT_CUT : 0, 1);
  rs_values_add_number (writer, length, 2);
  writer->size += length;
  return may_be_text (text, length);
}

static void
write_values (void *data)
{
  const Values *values = data;
  RsValueWriter writer;

  if (!rs_values_begin (&values->access, &writer, values->type, get_max_size (values)))
    return;
  for (uint32_t i = 0; i < values->n_sources; i++)
    {
      rs_values_add_number (&writer, RS_TAG_WORD, 1);
      rs_values_add_number (&writer, values->words[i], 8);
      if (values->texts >> i & 1 && add_string (&writer, values->words[i]))
        get_history (values, i)->n_since_text = 0;
    }
  rs_values_commit (&values->access, &writer);
}

/* Saving the vector registers takes longer than all the rest. */
static inline void
record_values (Values *values)
{
  for (uint32_t i = 0; i < values->n_sources; i++)
    if (is_worth_reading (values, i))
      {
        values->texts |= 1 << i;
        values->n_texts++;
      }
  if (values->n_texts > 0
      || !rs_values_write_words (&values->access, values->type, values->words, values->n_sources))
    rs_call_keeping_vectors (&values->access.stack->vectors, write_values, values);
}

__attribute__ ((noinline)) static void
record_arguments (RsCallAccess access, const RsCallSite *site, const RsHookRegisters *registers,
                  uintptr_t slot)
{
  uint64_t words[RS_MAX_ARGUMENTS];
  Values values = { access, RS_VALUES_ARGUMENTS, site->arguments, site->n_arguments, .words = words };

  for (uint32_t i = 0; i < site->n_arguments; i++)
    {
      uint32_t source = site->arguments[i].source;

      /* A format may claim more arguments than the stack has room for. */
      if (source >= RS_ARGUMENT_IN_STACK)
        words[i] =
            rs_stack_contains (access.thread->stack, slot)
                    || slot % RS_MIN_PAGE_SIZE + 8 * (source - RS_ARGUMENT_IN_STACK + 2) <= RS_MIN_PAGE_SIZE
                ? ((const uint64_t *) slot)[1 + source - RS_ARGUMENT_IN_STACK]
                : 0;
      else
        words[i] = source >= RS_ARGUMENT_IN_FLOAT ? rs_read_float_register (source - RS_ARGUMENT_IN_FLOAT)
                                                  : registers->arguments[source];
    }
  record_values (&values);
}

/* Functions that ended in a tail call return together, with the same result. */
__attribute__ ((noinline)) static void
record_results (RsCallAccess access, uint32_t depth, const RsHookRegisters *registers)
{
  for (uint32_t i = access.stack->depth; i-- > depth;)
    {
      const RsOpenCall *call = &access.stack->calls[i];
      uint64_t word;
      Values values = { access, RS_VALUES_RESULT, NULL, 1, .words = &word };

      if (call->site == NULL || call->position != (uintptr_t) &registers->return_address)
        continue;
      if (i + 1 < access.stack->depth)
        rs_calls_pop_to (&access, i + 1);
      values.sources = &call->site->result;
      word = values.sources->source == RS_ARGUMENT_IN_FLOAT ? rs_read_float_register (0) : registers->result;
      record_values (&values);
    }
}

/* ---- Patched sites ---- */

__attribute__ ((noinline)) static void
serve_role (RsSiteRole role, const RsHookRegisters *registers)
{
  if (role == RS_ROLE_START)
    rs_call_keeping_vectors_on_stack (rs_load_runtime_module, NULL);
  else if (role == RS_ROLE_LONGJMP)
    rs_calls_jump (rs_glibc_jump_target ((const uint64_t *) registers->arguments[0]) - sizeof (uintptr_t));
  else
    rs_calls_jump ((uintptr_t) &registers->return_address);
}

static inline void
make_way (const RsCallAccess *access, uintptr_t *slot, const RsShadow *shadow)
{
  RsCallStack *stack = access->stack;

  if (rs_likely (stack->depth == 0 || stack->calls[stack->depth - 1].position > (uintptr_t) slot))
    return;
  if (*slot != rs_hook_get_return () || !rs_calls_is_open (stack, shadow->depth, (uintptr_t) slot))
    rs_calls_drop_dead (access->thread, stack, (uintptr_t) slot);
  else if (stack->depth - shadow->depth > MAX_TAIL_CALLS)
    rs_calls_pop_to (access, stack->depth - 1);
}

/* Returns whether the hook must call the function, and not just jump to it. */
bool
rs_hook_enter (RsHookRegisters *registers)
{
  const RsCallSite *site = &registers->stub->site;
  uintptr_t *slot = rs_hook_find_return_slot (registers);
  RsShadow *shadow = rs_shadow_find ((uintptr_t) slot);
  bool diverts = false;
  RsCallAccess access;

  registers->next = registers->stub->code + RS_STUB_LANDING;
  if (rs_unlikely (site->role != RS_ROLE_TRACE))
    {
      serve_role (site->role, registers);
      return false;
    }
  if (rs_unlikely (shadow == NULL))
    shadow = rs_shadow_make ((uintptr_t) slot);
  if (rs_unlikely (shadow == NULL) || !rs_calls_acquire (&access, (uintptr_t) slot))
    return false;

  make_way (&access, slot, shadow);
  if (rs_likely (rs_calls_push (&access, (RsOpenCall){ (uintptr_t) slot, site->has_result ? site : NULL,
                                                       site->name, true, site->shape == RS_SITE_MOVED })))
    {
      diverts = *slot != rs_hook_get_return ();
      if (rs_likely (diverts))
        shadow->return_address = *slot;
      if (RS_RETURN_ADDRESS_MOVES)
        shadow->frame_tag = rs_shadow_tag_frame (registers->frame_pointer);
      if (rs_likely (diverts) || !rs_calls_is_open (access.stack, shadow->depth, (uintptr_t) slot))
        shadow->depth = access.stack->depth - 1;
      atomic_signal_fence (memory_order_seq_cst);
      *slot = rs_hook_get_return ();
      if (rs_unlikely (site->n_arguments > 0))
        record_arguments (access, site, registers, (uintptr_t) slot);
    }
  rs_calls_release (&access);
  return diverts;
}

void
rs_hook_leave (RsHookRegisters *registers)
{
  uintptr_t slot = (uintptr_t) &registers->return_address;
  RsShadow shadow = *rs_shadow_find (slot);
  RsCallAccess access;

  registers->return_address = shadow.return_address;
  if (RS_RETURN_ADDRESS_MOVES)
    {
      atomic_signal_fence (memory_order_seq_cst);
      rs_shadow_find (slot)->frame_tag = 0;
    }
  if (!rs_calls_acquire (&access, slot))
    return;
  if (rs_likely (rs_calls_is_open (access.stack, shadow.depth, slot)))
    {
      if (rs_unlikely (access.stack->calls[shadow.depth].site != NULL
                       || access.stack->depth > shadow.depth + 1))
        record_results (access, shadow.depth, registers);
      rs_calls_pop_to (&access, shadow.depth);
    }
  rs_calls_release (&access);
}

/* ---- -finstrument-functions ---- */

void
rs_hook_function_enter (uintptr_t function, uintptr_t caller, const RsHookedFunctions *table)
{
  uint32_t name = table->buckets[rs_function_table_find (table, function - table->bias)].name;
  uintptr_t position = (uintptr_t) __builtin_dwarf_cfa ();
  RsCallAccess access;
  RsOpenCall *top;

  if (name == 0 || !rs_calls_acquire (&access, position))
    return;
  top = access.stack->depth > 0 ? &access.stack->calls[access.stack->depth - 1] : NULL;
  if (rs_unlikely (top != NULL && top->awaits_hook && top->name == name))
    top->awaits_hook = false;
  else
    rs_calls_push (&access, (RsOpenCall){ position, NULL, name });
  rs_calls_release (&access);
}

void
rs_hook_function_leave (uintptr_t function, uintptr_t caller, const RsHookedFunctions *table)
{
  uint32_t name = table->buckets[rs_function_table_find (table, function - table->bias)].name;
  RsCallAccess access;

  if (name == 0 || !rs_calls_acquire (&access, (uintptr_t) __builtin_dwarf_cfa ()))
    return;
  rs_calls_pop_name (&access, name);
  rs_calls_release (&access);
}
