/* A function's return is caught by putting rs_hook_return in the slot of its return address. The true one
 * goes to that slot's shadow, which stays valid for exactly as long as the slot does: so longjmp, exceptions,
 * coroutines and fork need no bookkeeping for the program to run right, only for the tree to be right. */
#include "recorder/calls/rs-call-hooks.h"

#include "recorder/calls/rs-call-stack.h"
#include "recorder/core/rs-hooks.h"
#include "recorder/core/rs-sampler.h"
#include "recorder/protocol/rs-glibc.h"

enum
{
  /* Past this many tail calls in a row, each takes the place of the one before. */
  MAX_TAIL_CALLS = 16,
  LOWEST_STRING = 1 << 16,
};

RsShadow *_Atomic *rs_shadow_chunks;

#define RETURN_HOOK ((uintptr_t) rs_hook_return)

bool
rs_hooks_init (void)
{
  rs_shadow_chunks = rs_map_memory (sizeof *rs_shadow_chunks << (RS_ADDRESS_BITS - RS_SHADOW_CHUNK_BITS));
  return rs_shadow_chunks != NULL;
}

static inline RsShadow *
find_shadow (uintptr_t slot)
{
  RsShadow *chunk =
      slot >> RS_ADDRESS_BITS == 0
          ? atomic_load_explicit (&rs_shadow_chunks[slot >> RS_SHADOW_CHUNK_BITS], memory_order_relaxed)
          : NULL;

  return chunk != NULL ? chunk + rs_low_bits (slot, RS_SHADOW_CHUNK_BITS) / sizeof slot : NULL;
}

__attribute__ ((noinline)) static RsShadow *
make_shadow (uintptr_t slot)
{
  size_t size = sizeof (RsShadow) / sizeof slot << RS_SHADOW_CHUNK_BITS;
  RsShadow *chunk =
               rs_max_call_depth != 0 && slot >> RS_ADDRESS_BITS == 0 ? rs_calls_map_memory (size) : NULL,
           *none = NULL;

  if (chunk != NULL
      && !atomic_compare_exchange_strong (&rs_shadow_chunks[slot >> RS_SHADOW_CHUNK_BITS], &none, chunk))
    rs_syscall (SYS_munmap, chunk, size);
  return find_shadow (slot);
}

/* ---- Values ---- */

typedef struct
{
  RsCallAccess access;
  RsValuesType type;
  const RsValueSource *sources;
  uint32_t n_sources;
  uint64_t words[RS_MAX_ARGUMENTS];
} Values;

/* The kernel does the reading, so a bad pointer only fails. */
static void
add_string (RsValueWriter *writer, uintptr_t address)
{
  uint8_t *text = writer->record + writer->size + 4;
  size_t size = address >= LOWEST_STRING ? rs_read_own_memory (text, address, RS_MAX_VALUE_TEXT) : 0;
  size_t length = 0;

  if (size == 0)
    return;
  while (length < size && text[length] != '\0')
    length++;
  rs_values_add_number (writer, RS_TAG_STRING, 1);
  rs_values_add_number (writer, length == size ? RS_TEXT_CUT : 0, 1);
  rs_values_add_number (writer, length, 2);
  writer->size += length;
}

static void
write_values (void *data)
{
  const Values *values = data;
  RsValueWriter writer;

  if (!rs_values_begin (&values->access, &writer, values->type, values->n_sources * (RS_MAX_VALUE_TEXT + 16)))
    return;
  for (uint32_t i = 0; i < values->n_sources; i++)
    {
      rs_values_add_number (&writer, RS_TAG_WORD, 1);
      rs_values_add_number (&writer, values->words[i], 8);
      if (values->sources[i].has_text)
        add_string (&writer, values->words[i]);
    }
  rs_values_commit (&values->access, &writer);
}

__attribute__ ((noinline)) static void
record_arguments (RsCallAccess access, const RsCallSite *site, const RsHookRegisters *registers,
                  uintptr_t slot)
{
  Values values = { access, RS_VALUES_ARGUMENTS, site->arguments, site->n_arguments };

  for (uint32_t i = 0; i < site->n_arguments; i++)
    {
      uint32_t source = site->arguments[i].source;

      /* A format may claim more arguments than the stack has room for. */
      if (source >= RS_ARGUMENT_IN_STACK)
        values.words[i] =
            rs_stack_contains (access.thread->stack, slot)
                    || slot % RS_PAGE_SIZE + 8 * (source - RS_ARGUMENT_IN_STACK + 2) <= RS_PAGE_SIZE
                ? ((const uint64_t *) slot)[1 + source - RS_ARGUMENT_IN_STACK]
                : 0;
      else
        values.words[i] = source >= RS_ARGUMENT_IN_FLOAT
                              ? rs_read_float_register (source - RS_ARGUMENT_IN_FLOAT)
                              : registers->arguments[source];
    }
  rs_call_keeping_vectors (&access.stack->vectors, write_values, &values);
}

/* Functions that ended in a tail call return together, with the same result. */
__attribute__ ((noinline)) static void
record_results (RsCallAccess access, uint32_t depth, const RsHookRegisters *registers)
{
  for (uint32_t i = access.stack->depth; i-- > depth;)
    {
      const RsOpenCall *call = &access.stack->calls[i];
      Values values = { access, RS_VALUES_RESULT, NULL, 1 };

      if (call->site == NULL || call->position != (uintptr_t) &registers->return_address)
        continue;
      if (i + 1 < access.stack->depth)
        rs_calls_pop_to (&access, i + 1);
      values.sources = &call->site->result;
      values.words[0] =
          values.sources->source == RS_ARGUMENT_IN_FLOAT ? rs_read_float_register (0) : registers->result;
      rs_call_keeping_vectors (&access.stack->vectors, write_values, &values);
    }
}

/* ---- Patched sites ---- */

static inline bool
is_open (const RsCallStack *stack, uint32_t depth, uintptr_t slot)
{
  return depth < stack->depth && stack->calls[depth].position == slot;
}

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
  if (*slot != RETURN_HOOK || !is_open (stack, shadow->depth, (uintptr_t) slot))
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
  RsShadow *shadow = find_shadow ((uintptr_t) slot);
  bool diverts = false;
  RsCallAccess access;

  registers->next = registers->stub->code + RS_STUB_LANDING;
  if (rs_unlikely (site->role != RS_ROLE_TRACE))
    {
      serve_role (site->role, registers);
      return false;
    }
  if (rs_unlikely (shadow == NULL))
    shadow = make_shadow ((uintptr_t) slot);
  if (rs_unlikely (shadow == NULL) || !rs_calls_acquire (&access, (uintptr_t) slot))
    return false;

  make_way (&access, slot, shadow);
  if (rs_likely (rs_calls_push (&access, (RsOpenCall){ (uintptr_t) slot, site->has_result ? site : NULL,
                                                       site->name, true, site->shape == RS_SITE_MOVED })))
    {
      diverts = *slot != RETURN_HOOK;
      if (rs_likely (diverts))
        shadow->return_address = *slot;
      if (rs_likely (diverts) || !is_open (access.stack, shadow->depth, (uintptr_t) slot))
        shadow->depth = access.stack->depth - 1;
      atomic_signal_fence (memory_order_seq_cst);
      *slot = RETURN_HOOK;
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
  RsShadow shadow = *find_shadow (slot);
  RsCallAccess access;

  registers->return_address = shadow.return_address;
  if (!rs_calls_acquire (&access, slot))
    return;
  if (rs_likely (is_open (access.stack, shadow.depth, slot)))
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

/* ---- Samples ---- */

static uintptr_t
get_true_return (uintptr_t slot)
{
  const RsShadow *shadow = find_shadow (slot);

  return shadow != NULL ? shadow->return_address : RETURN_HOOK;
}

uintptr_t
rs_calls_read_return (uintptr_t slot)
{
  return *(const RsWord *) slot == RETURN_HOOK ? get_true_return (slot) : *(const RsWord *) slot;
}

void
rs_calls_restore_stack (uint8_t *copy, uintptr_t address, size_t size)
{
  for (size_t offset = 0; rs_shadow_chunks != NULL && offset < size; offset += sizeof (RsWord))
    if (*(RsWord *) (copy + offset) == RETURN_HOOK)
      *(RsWord *) (copy + offset) = get_true_return (address + offset);
}

/* A stub has no unwind table, so a sample in one is moved to a place that has. */
void
rs_calls_restore_registers (uint64_t registers[RS_SAMPLE_N_REGISTERS])
{
  uintptr_t pc = registers[RS_SAMPLE_PC], self = 0;
  const RsStub *stub = (const RsStub *) (pc - pc % sizeof (RsStub));

  if (rs_shadow_chunks == NULL)
    return;
  if (pc == RETURN_HOOK)
    registers[RS_SAMPLE_PC] = get_true_return (registers[RS_SAMPLE_SP] - sizeof pc);
  if (pc % sizeof *stub < sizeof stub->code
      && rs_read_own_memory (&self, (uintptr_t) &stub->self, sizeof self) > 0 && self == (uintptr_t) stub)
    rs_stub_move_sample (stub, registers, (uintptr_t) rs_hook_function_enter);
}
