/* A thread's open traced calls, and their events.
 *
 * This code runs between a caller and its callee, so it keeps every vector register: it is built without
 * them, and saves them before it calls anything else, the kernel too. A signal handler that interrupts an
 * event keeps its calls on a second stack and its events aside, and they join the ring with the next event.
 */
#pragma once

#include "recorder/arch/rs-call-arch.h"
#include "recorder/core/rs-emit.h"
#include "recorder/protocol/rs-call-events.h"
#include "recorder/protocol/rs-call-plan.h"

enum
{
  RS_CALL_STACK_CAPACITY = 1 << 20,
  RS_N_ASIDE_EVENTS = 1 << 16,
  RS_TEXT_HISTORY_BITS = 12,
};

typedef struct
{
  uintptr_t position;     /* The call is over once the stack pointer has passed this. */
  const RsCallSite *site; /* If it has a result to record. */
  uint32_t name;
  /* A function that has both a patched site and the hooks of -finstrument-functions is told of twice. */
  bool has_site, awaits_hook;
} RsOpenCall;

typedef struct
{
  RsOpenCall *calls;
  uint32_t depth;
  RsSavedVectors vectors; /* Here, since the thread may have almost no stack left. */
} RsCallStack;

typedef struct
{
  uint64_t ticks, payload;
  RsWordKind kind;
} RsAsideEvent;

typedef struct
{
  const RsValueSource *source;
  uint32_t n_since_text; /* Of its values that might have pointed to some. */
} RsTextHistory;

struct RsThreadCalls
{
  RsCallStack own, aside;
  uintptr_t busy_position; /* Of the code that is writing an event. */
  uint32_t n_aside_written, n_aside_read;
  bool aside_busy, lost_values;
  uint64_t last_serial;
  RsTextHistory text_history[1 << RS_TEXT_HISTORY_BITS];
  RsAsideEvent aside_events[RS_N_ASIDE_EVENTS];
  RsOpenCall storage[2][RS_CALL_STACK_CAPACITY];
};

/* The right to change one of the calling thread's stacks. */
typedef struct
{
  RsThreadState *thread;
  RsThreadCalls *calls;
  RsCallStack *stack;
} RsCallAccess;

/* Deeper calls are not recorded. 0 while nothing is traced. */
extern __attribute__ ((visibility ("hidden"))) uint32_t rs_max_call_depth;

/* Calls @function with the vector registers saved in @saved. */
void rs_call_keeping_vectors (RsSavedVectors *saved, void (*function) (void *), void *data);
/* The same, with them on the stack. */
void rs_call_keeping_vectors_on_stack (void (*function) (void *), void *data);
/* rs_map_memory (), which on failure ends tracing. The vector registers must be saved. */
void *rs_calls_map_memory (size_t size);

RsCallAccess rs_calls_acquire_slowly (void);
void rs_calls_write_slowly (RsThreadState *thread, RsCallStack *stack, RsWordKind kind, uint64_t payload);
/* Ends the calls that a longjmp or an exception has left, given that the stack is in use down to @position.
 */
void rs_calls_drop_dead (RsThreadState *thread, RsCallStack *stack, uintptr_t position);
/* For a longjmp to @position, which may leave a signal handler and the event that it interrupted. */
void rs_calls_jump (uintptr_t position);

static inline bool
rs_calls_acquire (RsCallAccess *access, uintptr_t position)
{
  RsThreadState *thread = rs_current_thread;

  if (rs_unlikely (thread == NULL || thread->calls == NULL
                   || atomic_load_explicit (&thread->emitting, memory_order_relaxed)))
    {
      *access = rs_calls_acquire_slowly ();
      return access->stack != NULL;
    }
  thread->calls->busy_position = position;
  atomic_store_explicit (&thread->emitting, true, memory_order_relaxed);
  atomic_signal_fence (memory_order_seq_cst);
  *access = (RsCallAccess){ thread, thread->calls, &thread->calls->own };
  return true;
}

static inline bool
rs_calls_is_open (const RsCallStack *stack, uint32_t depth, uintptr_t slot)
{
  return depth < stack->depth && stack->calls[depth].position == slot;
}

static inline bool
rs_calls_is_aside (const RsCallAccess *access)
{
  return access->stack != &access->calls->own;
}

static inline void
rs_calls_release (const RsCallAccess *access)
{
  atomic_signal_fence (memory_order_seq_cst);
  if (rs_unlikely (rs_calls_is_aside (access)))
    access->calls->aside_busy = false;
  else
    rs_emit_end (access->thread);
}

/* The stack must still be as it was before the event. */
static inline void
rs_calls_write (const RsCallAccess *access, RsWordKind kind, uint64_t payload)
{
  RsThreadState *thread = access->thread;
  RsRingWriter *writer = &thread->writers->events;
  uint64_t now = rs_read_cpu_ticks (), delta = now - thread->last_ticks;

  /* A handler that came before the time was read must be written first. */
  atomic_signal_fence (memory_order_seq_cst);
  if (rs_unlikely (rs_calls_is_aside (access) || !rs_process.uses_tsc || delta >> RS_WORD_DELTA_BITS != 0
                   || writer->cursor == writer->limit
                   || access->calls->n_aside_written != access->calls->n_aside_read
                   || !(rs_session_flags () & RS_SESSION_SCOPES)))
    {
      rs_calls_write_slowly (thread, access->stack, kind, payload);
      return;
    }
  thread->last_ticks = now;
  *(RsWord *) writer->cursor = (delta << RS_WORD_PAYLOAD_BITS | payload) << RS_WORD_KIND_BITS | kind;
  rs_ring_writer_commit (writer, 8);
}

static inline bool
rs_calls_push (const RsCallAccess *access, RsOpenCall call)
{
  uint32_t depth = access->stack->depth;

  if (rs_likely (depth < rs_max_call_depth))
    rs_calls_write (access, RS_WORD_CALL, call.name);
  else if (rs_max_call_depth == RS_MAX_CALL_DEPTH && access->thread->writers->events.ring != NULL)
    access->thread->writers->events.ring->lost++;
  if (rs_unlikely (depth == RS_CALL_STACK_CAPACITY))
    return false;
  access->stack->calls[depth] = call;
  access->stack->depth = depth + 1;
  return true;
}

static inline void
rs_calls_pop_to (const RsCallAccess *access, uint32_t depth)
{
  if (rs_likely (depth < rs_max_call_depth))
    rs_calls_write (access, RS_WORD_RETURN, depth);
  access->stack->depth = depth;
}

/* Ends the innermost call of @name, unless its return will, and any within it. It does nothing if there is
 * none. */
static inline void
rs_calls_pop_name (const RsCallAccess *access, uint32_t name)
{
  for (uint32_t depth = access->stack->depth; depth-- > 0;)
    if (rs_likely (access->stack->calls[depth].name == name))
      {
        depth += access->stack->calls[depth].has_site;
        if (rs_likely (depth < access->stack->depth))
          rs_calls_pop_to (access, depth);
        return;
      }
}

/* ---- Values, for the innermost call ---- */

typedef struct
{
  uint8_t *record; /* NULL to measure only. */
  size_t size;
} RsValueWriter;

/* False if there is nothing to write to: the values have then been noted as expired, if they are wanted. */
bool rs_values_begin (const RsCallAccess *access, RsValueWriter *writer, RsValuesType type, size_t max_size);
void rs_values_add (RsValueWriter *writer, const void *bytes, size_t size);
void rs_values_commit (const RsCallAccess *access, RsValueWriter *writer);

/* For values without a text. False if there is no room: it makes no call out of this code. */
bool rs_values_write_words (const RsCallAccess *access, RsValuesType type, const uint64_t *words,
                            uint32_t n_words);

/* The low @size bytes of @number. */
static inline void
rs_values_add_number (RsValueWriter *writer, uint64_t number, size_t size)
{
  if (writer->record != NULL)
    __builtin_memcpy (writer->record + writer->size, &number, size);
  writer->size += size;
}
