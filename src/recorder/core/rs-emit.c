#include "recorder/core/rs-emit.h"

#include "recorder/core/rs-real.h"
#include "recorder/core/rs-sampler.h"
#include "recorder/protocol/rs-text.h"

enum
{
  N_SPARE_WORDS = 3, /* For the time and a stall, which may have to come before an event. */
  WAIT_STEP_NS = 1000 * 1000,
  MAX_WAIT_NS = 1000 * 1000 * 1000,
};

_Static_assert(RS_SESSION_EVENTS == 2 && RS_SESSION_SCOPES == 4, "ringside.h tests these bits");

static const uint32_t no_flags;
const uint32_t *ringside_flags_ = &no_flags;

void
rs_emit_set_session (RsSession *session)
{
  rs_process.uses_tsc = session != NULL && session->uses_tsc;
  __atomic_store_n (&ringside_flags_, session != NULL ? (const uint32_t *) &session->flags : &no_flags,
                    __ATOMIC_RELEASE);
}

int64_t
ringside_now (void)
{
  struct timespec now;

  RS_REAL (clock_gettime) (CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C (1000000000) + now.tv_nsec;
}

static void *
try_reserve (RsRingWriter *writer, size_t size)
{
  if (size <= (size_t) (writer->limit - writer->cursor))
    return writer->cursor;
  if (rs_ring_count_blocks (writer->ring) >= rs_session_get_max_backlog ())
    return NULL;
  if (rs_ring_writer_advance (writer, size) == NULL)
    return NULL;
  /* A busy ring will fill the block, and faulting its pages in one by one costs far more. */
  if (writer->n_blocks > 2 && (uintptr_t) writer->block > rs_process.local->populated_until)
    {
      rs_process.local->populated_until = (uintptr_t) writer->block;
      rs_syscall (SYS_madvise, writer->block, writer->limit - (uint8_t *) writer->block, MADV_POPULATE_READ);
    }
  return writer->cursor;
}

bool
rs_emit_has_room (RsThreadState *thread, size_t size)
{
  RsRingWriter *writer = &thread->writers->events;

  return writer->session != NULL && !thread->lost_events
         && try_reserve (writer, rs_align8 (size) + 8 * (1 + N_SPARE_WORDS)) != NULL;
}

static void *
wait_for_room (RsRingWriter *writer, size_t size)
{
  int64_t deadline_ns = rs_read_clock (CLOCK_MONOTONIC) + MAX_WAIT_NS;
  void *room = NULL;

  while (room == NULL && rs_session_is_served (writer->session)
         && rs_read_clock (CLOCK_MONOTONIC) < deadline_ns)
    {
      rs_session_ring_doorbell (writer->session);
      rs_syscall (SYS_nanosleep, (&(struct timespec){ 0, WAIT_STEP_NS }), NULL);
      room = try_reserve (writer, size);
    }
  return room;
}

static void
write_time (RsThreadState *thread)
{
  RsRingWriter *writer = &thread->writers->events;

  thread->last_ticks = rs_read_ticks ();
  *(RsWord *) writer->cursor = thread->last_ticks << RS_WORD_KIND_BITS | RS_WORD_TIME;
  rs_ring_writer_commit (writer, 8);
}

static void
write_stall (RsThreadState *thread, uint64_t since_ticks)
{
  RsWord *words = (RsWord *) thread->writers->events.cursor;

  words[0] = RS_EVENT_STALL << RS_WORD_KIND_BITS | RS_WORD_EVENT;
  words[1] = since_ticks;
  rs_emit_commit (thread, 8);
}

static RsWord *
lose_event (RsThreadState *thread)
{
  RsRingWriter *writer = &thread->writers->events;

  if (!rs_session_is_served (writer->session))
    rs_emit_set_session (NULL);
  writer->ring->lost++;
  thread->lost_events = true;
  thread->last_ticks = 0; /* So the next event comes this way too. */
  return NULL;
}

RsWord *
rs_emit_prepare (RsThreadState *thread, size_t n_words)
{
  RsRingWriter *writer = &thread->writers->events;
  size_t size = 8 * (n_words + N_SPARE_WORDS);
  uint64_t stalled_since = 0;

  if (writer->session == NULL)
    return NULL;
  if (try_reserve (writer, size) == NULL)
    {
      /* One wait in vain is enough: the program runs on at full speed until there is room. */
      stalled_since = rs_read_ticks ();
      if (thread->lost_events || wait_for_room (writer, size) == NULL)
        return lose_event (thread);
    }

  write_time (thread);
  if (stalled_since != 0)
    write_stall (thread, stalled_since);
  if (!thread->lost_events)
    return (RsWord *) writer->cursor;

  thread->lost_events = false;
  rs_emit_thread_state (thread);
  return thread->lost_events ? lose_event (thread) : rs_emit_prepare (thread, n_words);
}

void *
rs_emit_reserve_beside (RsThreadState *thread, RsRingWriter *writer, size_t size, bool may_wait)
{
  void *room = try_reserve (writer, size);
  uint64_t stalled_since;

  if (room != NULL || !may_wait || thread->lost_events)
    return room;
  stalled_since = rs_read_ticks ();
  room = wait_for_room (writer, size);
  rs_emit_event (thread, RS_EVENT_STALL, &stalled_since, sizeof stalled_since, NULL);
  return room;
}

bool
rs_emit_event (RsThreadState *thread, RsEventType type, const void *fixed, size_t size, const char *label)
{
  char *room = rs_emit_open (thread, type, size + (label != NULL ? RINGSIDE_MAX_LABEL_BYTES + 8 : 0));

  if (room == NULL)
    return false;
  for (size_t i = 0; i < size / 8; i++)
    ((RsWord *) room)[i] = ((const RsWord *) fixed)[i];
  if (label != NULL)
    for (size = rs_text_append_label (room + size, label, RINGSIDE_MAX_LABEL_BYTES) - room; size % 8 != 0;
         size++)
      room[size] = '\0';
  rs_emit_commit (thread, size);
  return true;
}

static size_t
emit_with_stack (RsThreadState *thread, RsEventType type, const void *head, size_t head_size,
                 const uint64_t *registers, bool may_wait)
{
  RsSampleRecord sample = { .header.type = RS_RECORD_SAMPLE };
  RsStackCopy copy;
  size_t size = 0;

  if (thread->writers->events.session == NULL)
    return 0;
  rs_copy_unchecked (sample.registers, registers, sizeof sample.registers);
  while (size == 0)
    {
      uint8_t *room;

      rs_stack_copy_plan (&copy, thread, &thread->signal_stack, &sample);
      if (!may_wait && !rs_emit_has_room (thread, head_size + copy.size))
        return 0;
      room = rs_emit_open (thread, type, head_size + copy.size);
      if (room == NULL)
        return 0;
      for (size_t i = 0; i < head_size / 8; i++)
        ((RsWord *) room)[i] = ((const RsWord *) head)[i];
      size = rs_stack_copy_fill (&copy, &sample, room + head_size);
      /* The collector will not see this event's time, so the next must state its own in full. */
      if (size == 0)
        thread->last_ticks = 0;
    }
  rs_emit_commit (thread, head_size + size);
  rs_ring_writer_leave_large_block (&thread->writers->events, head_size + copy.size);
  return size;
}

bool
rs_emit_stack_at (RsThreadState *thread, RingsideStack id, const uint64_t *registers)
{
  return emit_with_stack (thread, RS_EVENT_STACK, &id, sizeof id, registers, true) > 0;
}

size_t
rs_emit_with_stack_if_room (RsThreadState *thread, RsEventType type, const void *head, size_t size)
{
  uint64_t registers[RS_SAMPLE_N_REGISTERS] = { 0 };

  rs_capture_registers (registers);
  return emit_with_stack (thread, type, head, size, registers, false);
}

bool
rs_emit_stack (RsThreadState *thread, RingsideStack id)
{
  uint64_t registers[RS_SAMPLE_N_REGISTERS] = { 0 };

  rs_capture_registers (registers);
  return rs_emit_stack_at (thread, id, registers);
}

uint64_t
rs_emit_new_id (RsThreadState *thread)
{
  /* A forked child that ran no handler has its parent's slot, but no rings. */
  if (thread->writers->events.session == NULL)
    return 0;
  if ((uint32_t) thread->last_id == 0)
    thread->last_id = (uint64_t) ++thread->writers->events.session->last_id_range << 32;
  return ++thread->last_id;
}
