/* Writing to the calling thread's events ring. No libc function but the clock is called, and errno is kept.
 *
 *   if (rs_emit_begin (thread, RS_SESSION_EVENTS)) { ...write events...; rs_emit_end (thread); } */
#pragma once

#include "recorder/core/rs-thread.h"
#include "recorder/protocol/rs-events.h"

#define rs_likely(condition) __builtin_expect (!!(condition), 1)
#define rs_unlikely(condition) __builtin_expect (!!(condition), 0)

/* A block comes back from the collector's cache, and is fetched this far ahead of the cursor. */
#define RS_WRITE_AHEAD 1024

/* RsSessionFlags; none unless the process is in a session. */
static inline uint32_t
rs_session_flags (void)
{
  return __atomic_load_n (__atomic_load_n (&ringside_flags_, __ATOMIC_ACQUIRE), __ATOMIC_RELAXED);
}

static inline bool
rs_session_wants_automatic_markers (void)
{
  return (~rs_session_flags () & (RS_SESSION_EVENTS | RS_SESSION_AUTOMATIC)) == 0;
}

void rs_emit_set_session (RsSession *session);

static inline uint64_t
rs_read_ticks (void)
{
  return rs_likely (rs_process.uses_tsc) ? rs_read_cpu_ticks () : (uint64_t) ringside_now ();
}

/* Registers the thread if need be. NULL once it is ending. */
static inline RsThreadState *
rs_emit_get_thread (void)
{
  return rs_likely (rs_current_thread != NULL) ? rs_current_thread : rs_thread_adopt ();
}

static inline void
rs_emit_end (RsThreadState *thread)
{
  atomic_signal_fence (memory_order_seq_cst);
  atomic_store_explicit (&thread->emitting, false, memory_order_release);
}

/* False unless the session has @flag; and in a signal handler that interrupted another event, which counts as
 * a loss. */
static inline bool
rs_emit_begin (RsThreadState *thread, RsSessionFlags flag)
{
  if (!(rs_session_flags () & flag))
    return false;
  if (rs_unlikely (atomic_load_explicit (&thread->emitting, memory_order_relaxed)))
    {
      if (thread->writers->events.ring != NULL)
        thread->writers->events.ring->lost++;
      return false;
    }
  atomic_store_explicit (&thread->emitting, true, memory_order_relaxed);
  atomic_signal_fence (memory_order_seq_cst);
  return true;
}

/* Whether an event of @size bytes can be written without waiting for the collector. */
bool rs_emit_has_room (RsThreadState *thread, size_t size);

/* Begins, for an event of @size bytes that is better left out than waited for or counted as lost. */
static inline bool
rs_emit_try_begin (RsThreadState *thread, size_t size)
{
  if (atomic_load_explicit (&thread->emitting, memory_order_relaxed)
      || !rs_emit_begin (thread, RS_SESSION_EVENTS))
    return false;
  if (rs_emit_has_room (thread, size))
    return true;
  rs_emit_end (thread);
  return false;
}

/* Makes room for @n_words and writes a TIME word. It waits for a living collector if the pool is empty; if
 * that does not help it counts the loss and returns NULL. */
RsWord *rs_emit_prepare (RsThreadState *thread, size_t n_words);

/* Starts an event of at most @n_words, and returns its first word with the time filled in; or NULL. */
static inline RsWord *
rs_emit_reserve (RsThreadState *thread, size_t n_words, uint64_t *out_first)
{
  RsRingWriter *writer = &thread->writers->events;
  uint64_t now = rs_read_ticks (), delta = now - thread->last_ticks;

  *out_first = 0;
  if (rs_unlikely (delta >> RS_WORD_DELTA_BITS != 0
                   || (size_t) (writer->limit - writer->cursor) < 8 * n_words))
    return rs_emit_prepare (thread, n_words);
  thread->last_ticks = now;
  *out_first = delta << (RS_WORD_KIND_BITS + RS_WORD_PAYLOAD_BITS);
  return (RsWord *) writer->cursor;
}

/* Begins and writes an event of one word, if nothing unusual is needed; the caller then ends it. It makes no
 * call, so its caller need save no register. */
static inline bool
rs_emit_begin_with_word (RsThreadState *thread, RsWordKind kind, uint64_t payload)
{
  RsRingWriter *writer = &thread->writers->events;
  uint64_t now, delta;

  if (rs_unlikely (!rs_process.uses_tsc || atomic_load_explicit (&thread->emitting, memory_order_relaxed)))
    return false;
  atomic_store_explicit (&thread->emitting, true, memory_order_relaxed);
  atomic_signal_fence (memory_order_seq_cst);
  now = rs_read_cpu_ticks ();
  delta = now - thread->last_ticks;
  if (rs_unlikely (delta >> RS_WORD_DELTA_BITS != 0 || writer->cursor == writer->limit))
    {
      rs_emit_end (thread);
      return false;
    }
  rs_prefetch_for_writing (writer->cursor + RS_WRITE_AHEAD);
  thread->last_ticks = now;
  *(RsWord *) writer->cursor = (delta << RS_WORD_PAYLOAD_BITS | payload) << RS_WORD_KIND_BITS | kind;
  rs_ring_writer_commit (writer, 8);
  return true;
}

/* The same, with its end. */
static inline bool
rs_emit_word_quickly (RsThreadState *thread, RsWordKind kind, uint64_t payload)
{
  if (!rs_emit_begin_with_word (thread, kind, payload))
    return false;
  rs_emit_end (thread);
  return true;
}

/* An event of one word. */
static inline bool
rs_emit_word (RsThreadState *thread, RsWordKind kind, uint64_t payload)
{
  uint64_t first;
  RsWord *word = rs_emit_reserve (thread, 1, &first);

  if (rs_unlikely (word == NULL))
    return false;
  *word = first | payload << RS_WORD_KIND_BITS | kind;
  rs_ring_writer_commit (&thread->writers->events, 8);
  return true;
}

/* Room for up to @size bytes after the first word, or NULL. Once there is room the event must be committed.
 */
static inline void *
rs_emit_open (RsThreadState *thread, RsEventType type, size_t size)
{
  uint64_t first;
  RsWord *word = rs_emit_reserve (thread, 1 + rs_align8 (size) / 8, &first);

  if (rs_unlikely (word == NULL))
    return NULL;
  *word = first | type << RS_WORD_KIND_BITS | RS_WORD_EVENT;
  return word + 1;
}

/* @size is a multiple of 8. */
static inline void
rs_emit_commit (RsThreadState *thread, size_t size)
{
  RsRingWriter *writer = &thread->writers->events;

  rs_prefetch_for_writing (writer->cursor + RS_WRITE_AHEAD);
  rs_prefetch_for_writing (writer->cursor + RS_WRITE_AHEAD + 64);
  *(RsWord *) writer->cursor |= (uint64_t) size / 8 << (RS_WORD_KIND_BITS + RS_EVENT_TYPE_BITS);
  rs_ring_writer_commit (writer, 8 + size);
}

/* Room in another of the thread's rings, or NULL. A wait for it shows like one for room for an event. */
void *rs_emit_reserve_beside (RsThreadState *thread, RsRingWriter *writer, size_t size, bool may_wait);

/* A whole event: @size bytes of @fixed, then @label unless it is NULL. */
bool rs_emit_event (RsThreadState *thread, RsEventType type, const void *fixed, size_t size,
                    const char *label);
/* The caller's stack, as a STACK event. */
bool rs_emit_stack (RsThreadState *thread, RingsideStack id);
/* The same for the code that has these registers, such as what a signal interrupted. */
bool rs_emit_stack_at (RsThreadState *thread, RingsideStack id, const uint64_t *registers);
/* An event of @size bytes of @head and then that stack, unless it would have to wait. Returns the size of the
 * stack, or 0. */
size_t rs_emit_with_stack_if_room (RsThreadState *thread, RsEventType type, const void *head, size_t size);

/* An id that no other thread of the session makes. */
uint64_t rs_emit_new_id (RsThreadState *thread);

/* Tells the collector the thread's name and open scopes again, after a time when it heard nothing of them.
 * Another thread may do so while the session's scopes are off. */
void rs_emit_thread_state (RsThreadState *thread);
