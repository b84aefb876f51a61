#include "recorder/calls/rs-call-stack.h"

#include "recorder/core/rs-hooks.h"

uint32_t rs_max_call_depth;

__attribute__ ((noinline)) RS_ALIGNS_STACK void
rs_call_keeping_vectors (RsSavedVectors *saved, void (*function) (void *), void *data)
{
  rs_save_vectors (saved);
  function (data);
  rs_restore_vectors (saved);
}

__attribute__ ((noinline)) RS_ALIGNS_STACK void
rs_call_keeping_vectors_on_stack (void (*function) (void *), void *data)
{
  rs_call_keeping_vectors (__builtin_alloca (rs_measure_vectors ()), function, data);
}

void *
rs_calls_map_memory (size_t size)
{
  void *memory = rs_map_memory (size);

  if (memory == NULL)
    rs_calls_stop ("there is no more memory");
  return memory;
}

static void
adopt_thread (void)
{
  static __thread bool adopting;

  /* This calls libc, whose calls may be traced. */
  if (adopting)
    return;
  adopting = true;
  rs_thread_adopt ();
  adopting = false;
}

static void
prepare_thread (void *unused)
{
  RsThreadCalls *calls;

  if (rs_current_thread == NULL)
    adopt_thread ();
  calls = rs_current_thread != NULL && rs_current_thread->calls == NULL ? rs_calls_map_memory (sizeof *calls)
                                                                        : NULL;
  if (calls == NULL)
    return;
  calls->own.calls = calls->storage[0];
  calls->aside.calls = calls->storage[1];
  atomic_signal_fence (memory_order_seq_cst);
  rs_current_thread->calls = calls;
}

RsCallAccess
rs_calls_acquire_slowly (void)
{
  RsThreadState *thread;

  if (rs_max_call_depth != 0 && (rs_current_thread == NULL || rs_current_thread->calls == NULL))
    rs_call_keeping_vectors_on_stack (prepare_thread, NULL);
  thread = rs_current_thread;
  if (thread == NULL || thread->calls == NULL)
    return (RsCallAccess){ 0 };
  if (!atomic_exchange (&thread->emitting, true))
    return (RsCallAccess){ thread, thread->calls, &thread->calls->own };
  if (thread->calls->aside_busy)
    return (RsCallAccess){ 0 };
  thread->calls->aside_busy = true;
  atomic_signal_fence (memory_order_seq_cst);
  return (RsCallAccess){ thread, thread->calls, &thread->calls->aside };
}

/* ---- Events ---- */

static bool
is_recording (const RsThreadState *thread)
{
  return thread->writers->events.session != NULL && (rs_session_flags () & RS_SESSION_SCOPES);
}

static void
put_aside (RsThreadState *thread, RsWordKind kind, uint64_t payload)
{
  RsThreadCalls *calls = thread->calls;
  uint32_t room = RS_N_ASIDE_EVENTS - (calls->n_aside_written - calls->n_aside_read);

  /* The last place is for the return that ends them all. */
  if (room <= (kind == RS_WORD_RETURN && payload == 0 ? 0 : 1))
    thread->writers->events.ring->lost++;
  else
    calls->aside_events[calls->n_aside_written++ % RS_N_ASIDE_EVENTS] =
        (RsAsideEvent){ rs_read_ticks (), payload, kind };
}

/* The words are those of the ring, with the times at which they were put aside. */
static void
write_aside_events (RsThreadState *thread)
{
  RsThreadCalls *calls = thread->calls;
  RsRingWriter *writer = &thread->writers->events;

  for (; calls->n_aside_read != calls->n_aside_written; calls->n_aside_read++)
    {
      RsAsideEvent event = calls->aside_events[calls->n_aside_read % RS_N_ASIDE_EVENTS];
      RsWord *words = rs_ring_writer_reserve (writer, 16);

      if (words == NULL)
        {
          writer->ring->lost++;
          thread->lost_events = true;
          continue;
        }
      if (event.kind == RS_WORD_RETURN)
        event.payload += calls->own.depth < rs_max_call_depth ? calls->own.depth : rs_max_call_depth;
      words[0] = event.ticks << RS_WORD_KIND_BITS | RS_WORD_TIME;
      words[1] = event.payload << RS_WORD_KIND_BITS | event.kind;
      rs_ring_writer_commit (writer, 16);
      thread->last_ticks = 0;
    }
}

typedef struct
{
  RsThreadState *thread;
  bool is_aside;
  RsWordKind kind;
  uint64_t payload;
} Event;

static void
write_event (void *data)
{
  const Event *event = data;

  if (event->is_aside)
    {
      put_aside (event->thread, event->kind, event->payload);
      return;
    }
  write_aside_events (event->thread);
  rs_emit_word (event->thread, event->kind, event->payload);
}

void
rs_calls_write_slowly (RsThreadState *thread, RsCallStack *stack, RsWordKind kind, uint64_t payload)
{
  if (is_recording (thread))
    rs_call_keeping_vectors (&stack->vectors, write_event,
                             &(Event){ thread, stack != &thread->calls->own, kind, payload });
}

void
rs_calls_emit_state (RsThreadState *thread)
{
  const RsThreadCalls *calls = thread->calls;

  for (uint32_t i = 0; calls != NULL && i < calls->own.depth && i < rs_max_call_depth; i++)
    rs_emit_word (thread, RS_WORD_CALL, calls->own.calls[i].name | RS_CALL_WAS_OPEN);
}

void
rs_calls_end_thread (RsThreadState *thread)
{
  RsThreadCalls *calls = thread->calls;

  if (calls == NULL)
    return;
  if (rs_emit_begin (thread, RS_SESSION_SCOPES))
    {
      rs_calls_write_slowly (thread, &calls->own, RS_WORD_RETURN, 0);
      rs_emit_end (thread);
    }
  thread->calls = NULL;
  atomic_signal_fence (memory_order_seq_cst);
  rs_syscall (SYS_munmap, calls, sizeof *calls);
}

/* ---- Calls that end without returning ---- */

void
rs_calls_drop_dead (RsThreadState *thread, RsCallStack *stack, uintptr_t position)
{
  bool on_own_stack = rs_stack_contains (thread->stack, position);
  uint32_t depth = stack->depth;

  /* A coroutine's or a handler's stack may lie above the thread's own, and ends nothing there. */
  while (depth > 0 && stack->calls[depth - 1].position <= position
         && (on_own_stack || !rs_stack_contains (thread->stack, stack->calls[depth - 1].position)))
    depth--;
  if (depth < stack->depth)
    rs_calls_pop_to (&(RsCallAccess){ thread, thread->calls, stack }, depth);
}

void
rs_calls_jump (uintptr_t position)
{
  RsCallAccess access;
  uint32_t depth;

  if (!rs_calls_acquire (&access, position))
    return;
  if (!rs_stack_contains (access.thread->stack, position))
    {
      rs_calls_drop_dead (access.thread, access.stack, position);
      rs_calls_release (&access);
      return;
    }
  if (rs_calls_is_aside (&access) && position >= access.calls->busy_position)
    {
      rs_calls_pop_to (&access, 0);
      rs_calls_release (&access);
      access.stack = &access.calls->own;
    }
  /* Calls on other stacks, such as a handler's, are left too. */
  for (depth = access.stack->depth; depth > 0; depth--)
    if (access.stack->calls[depth - 1].position > position
        && (access.stack->calls[depth - 1].position == UINTPTR_MAX
            || rs_stack_contains (access.thread->stack, access.stack->calls[depth - 1].position)))
      break;
  rs_calls_pop_to (&access, depth);
  rs_calls_release (&access);
}

/* ---- Values ---- */

/* It needs no time of its own, which would cost more than all else. */
static void
emit_serial (RsThreadState *thread)
{
  RsRingWriter *writer = &thread->writers->events;
  RsWord *words = (RsWord *) writer->cursor;

  if ((size_t) (writer->limit - writer->cursor) < 2 * sizeof *words)
    {
      rs_emit_event (thread, RS_EVENT_VALUES, &thread->calls->last_serial, sizeof (uint64_t), NULL);
      return;
    }
  words[0] = RS_EVENT_VALUES << RS_WORD_KIND_BITS | RS_WORD_EVENT;
  words[1] = thread->calls->last_serial;
  rs_emit_commit (thread, sizeof (uint64_t));
}

static inline bool
takes_values (const RsCallAccess *access)
{
  return !rs_calls_is_aside (access) && access->stack->depth > 0 && access->stack->depth <= rs_max_call_depth
         && is_recording (access->thread) && (rs_session_flags () & RS_SESSION_EVENTS);
}

bool
rs_values_write_words (const RsCallAccess *access, RsValuesType type, const uint64_t *words, uint32_t n_words)
{
  RsRingWriter *writer = &access->thread->writers->events;
  size_t size = (1 + n_words) * sizeof *words;
  RsWord *out = (RsWord *) writer->cursor;
  uint64_t payload;

  if (!takes_values (access) || (size_t) (writer->limit - writer->cursor) < size)
    return false;
  payload = access->stack->calls[access->stack->depth - 1].name
            | (type == RS_VALUES_RESULT ? RS_VALUES_ARE_RESULT : 0)
            | (uint64_t) n_words << RS_VALUES_COUNT_SHIFT;
  rs_prefetch_for_writing (writer->cursor + RS_WRITE_AHEAD);
  out[0] = payload << RS_WORD_KIND_BITS | RS_WORD_VALUES;
  for (uint32_t i = 0; i < n_words; i++)
    out[1 + i] = words[i];
  rs_ring_writer_commit (writer, size);
  return true;
}

bool
rs_values_begin (const RsCallAccess *access, RsValueWriter *writer, RsValuesType type, size_t max_size)
{
  RsRingWriter *ring = &access->thread->writers->values;
  uint32_t depth = access->stack->depth;
  size_t size = rs_align8 (sizeof (RsValuesRecord) + max_size);
  RsValuesRecord *record;

  if (!takes_values (access))
    return false;
  access->calls->last_serial++;
  /* One wait in vain is enough. */
  record = size <= (size_t) (ring->limit - ring->cursor)
               ? (void *) ring->cursor
               : rs_emit_reserve_beside (access->thread, ring, size, !access->calls->lost_values);
  access->calls->lost_values = record == NULL;
  if (record == NULL)
    {
      emit_serial (access->thread);
      return false;
    }
  *record = (RsValuesRecord){ .header.type = type,
                              .serial = access->calls->last_serial,
                              .name = access->stack->calls[depth - 1].name };
  *writer = (RsValueWriter){ (uint8_t *) record, sizeof *record };
  return true;
}

void
rs_values_add (RsValueWriter *writer, const void *bytes, size_t size)
{
  if (writer->record != NULL)
    rs_copy_unchecked (writer->record + writer->size, bytes, size);
  writer->size += size;
}

void
rs_values_commit (const RsCallAccess *access, RsValueWriter *writer)
{
  while (writer->size % 8 != 0)
    writer->record[writer->size++] = RS_TAG_END;
  rs_prefetch_for_writing (writer->record + RS_WRITE_AHEAD);
  ((RsValuesRecord *) writer->record)->header.size = writer->size;
  rs_ring_writer_commit (&access->thread->writers->values, writer->size);
  emit_serial (access->thread);
}
