/* One thread's events ring: the words, and the spans that they open and close. */
#include <glib/gi18n.h>

#include "collector/events/rs-events-private.h"
#include "collector/events/rs-syscall-reader.h"
#include "recorder/protocol/rs-text.h"

/* Deeper spans are not shown. */
#define MAX_DEPTH (1 << 16)
/* An event that claims to be this far ahead was overwritten by the program. */
#define MAX_LEAD_NS RS_NS_PER_S
/* The words are in the writer's cache, or in none. */
#define READ_AHEAD 512

RsEventReader *
rs_event_reader_new (RsEvents *events, RsLiveThread *thread, RsThreadSlot *slot)
{
  RsImage *image = thread->process->image;
  RsEventReader *self = g_new0 (RsEventReader, 1);

  if (image->names == NULL)
    image->names = rs_event_names_new (events, image);
  self->events = events;
  self->live = thread;
  self->names = image->names;
  self->slot = slot;
  self->time_ns = self->advanced_ns = MAX (rs_live_profile_time (self->events->profile, thread->start_ns), 0);
  self->hidden_since_ns = self->time_ns;
  self->last_stack = RS_NONE;
  rs_ring_reader_init (&self->ring, self->events->session, &slot->events);
  rs_ring_reader_init (&self->values, self->events->session, &slot->values);
  return self;
}

gboolean
rs_events_are_wanted (const RsLiveThread *thread)
{
  return (thread->wanted || (thread->roster->options->features & RINGSIDE_MARKERS_OF_ALL_THREADS))
         && !thread->unregistered && rs_live_process_is_recorded (thread->process);
}

/* ---- Spans ---- */

G_ALWAYS_INLINE static inline void
write_span (const RsEventReader *self, RsThread *thread, guint32 depth, gint64 end_ns, guint32 flags)
{
  const RsOpenSpan *span = &self->spans[depth];
  RsSpanLevel *level =
      G_LIKELY (depth < thread->n_levels) ? &thread->levels[depth] : rs_thread_ensure_level (thread, depth);

  rs_span_level_add (level, span->start_ns, MAX (end_ns, span->start_ns), span->stack);
  if (G_UNLIKELY (flags | span->flags | span->n_fields))
    rs_event_calls_write_note (self, thread, level, depth, flags | span->flags);
}

/* While events are hidden, only what was open before that is written, and only up to then. */
static void
write_span_unless_hidden (const RsEventReader *self, RsBuilder *builder, guint32 depth, gint64 end_ns,
                          guint32 flags)
{
  if (self->thread != NULL)
    write_span (self, rs_builder_get_thread (builder, self->live->index), depth, end_ns, flags);
  else if (self->spans[depth].start_ns < self->hidden_since_ns && self->live->index != RS_NONE)
    write_span (self, rs_builder_get_thread (builder, self->live->index), depth, self->hidden_since_ns,
                RS_SPAN_UNENDED);
}

gboolean
rs_event_spans_grow (RsEventReader *self)
{
  if (self->n_spans == MAX_DEPTH)
    return FALSE;
  self->spans_capacity = MAX (2 * self->spans_capacity, 16);
  self->spans = g_renew (RsOpenSpan, self->spans, self->spans_capacity);
  return TRUE;
}

static gboolean
is_too_short (const RsEventReader *self, guint32 depth)
{
  return self->time_ns - self->spans[depth].start_ns < self->events->options->trace.min_duration_ns
         && !rs_event_spans_has_child (self, depth);
}

inline void
rs_event_spans_close (RsEventReader *self, RsSpanFlags flags)
{
  guint32 depth = --self->n_spans;

  self->n_scopes -= self->spans[depth].name != NULL;
  if (G_UNLIKELY (self->thread == NULL))
    write_span_unless_hidden (self, self->events->builder, depth, self->time_ns, flags);
  else if (G_LIKELY (self->spans[depth].name != NULL) || !is_too_short (self, depth))
    write_span (self, self->thread, depth, self->time_ns, flags);
  self->n_call_fields -= self->spans[depth].n_fields;
}

void
rs_event_spans_write_open (const RsEventReader *self, RsBuilder *builder, gint64 end_ns)
{
  for (guint32 depth = 0; depth < self->n_spans; depth++)
    write_span_unless_hidden (self, builder, depth, MAX (end_ns, self->time_ns), RS_SPAN_UNENDED);
}

static void
update_shown (RsEventReader *self, gint64 time_ns)
{
  gboolean wanted = rs_events_are_wanted (self->live);

  self->slot->left_out = !wanted && !rs_live_profile_is_paused (self->events->profile);
  if (wanted == (self->thread != NULL))
    return;
  self->time_ns = MAX (self->time_ns, time_ns);
  if (!wanted)
    {
      self->thread = NULL;
      self->hidden_since_ns = self->time_ns;
      return;
    }
  self->thread = rs_builder_get_thread (self->events->builder, rs_live_thread_get_index (self->live));
  for (guint32 depth = 0; depth < self->n_spans; depth++)
    if (self->spans[depth].start_ns >= self->hidden_since_ns)
      {
        self->spans[depth].start_ns = self->time_ns;
        self->spans[depth].flags |= RS_SPAN_UNSTARTED;
      }
}

/* ---- Scopes ---- */

static RsFrameIndex
intern_scope_frame (RsBuilder *builder, const RsEventName *name, RsStringIndex text)
{
  RsFrame frame = rs_profile_get_frame (
      rs_builder_peek (builder), rs_builder_intern_scope (builder, name->string, text, name->category));

  frame.subcategory = name->subcategory;
  return rs_builder_intern_frame (builder, &frame);
}

G_ALWAYS_INLINE static inline void
enter (RsEventReader *self, RingsideName number, guint32 position, guint32 flags)
{
  RsEventName *name = rs_event_names_get_text (self->names, number);
  RsStackIndex prefix = rs_event_spans_get_stack (self);

  if (G_UNLIKELY (name->last_prefix != prefix || name->last_stack == RS_NONE))
    {
      if (name->frame == RS_NONE)
        name->frame = intern_scope_frame (self->events->builder, name, name->string);
      name->last_prefix = prefix;
      name->last_stack = rs_builder_intern_stack (self->events->builder, prefix, name->frame);
    }
  rs_event_spans_open (self, (RsOpenSpan){ self->time_ns, name->last_stack, position, name, flags });
}

static void
read_enter (RsEventReader *self, const guint8 *data, gsize size)
{
  RsBuilder *builder = self->events->builder;
  char text[2 * RINGSIDE_MAX_LABEL_BYTES + 16];
  const RsEventName *name;
  RsEnterEvent event;
  RsFrameIndex frame;
  gsize length;

  if (!rs_event_copy (&event, sizeof event, data, size))
    return;
  size = MIN (size - sizeof event, RINGSIDE_MAX_LABEL_BYTES);
  if (size == 0)
    {
      enter (self, event.name, event.position, event.was_open ? RS_SPAN_UNSTARTED : 0);
      return;
    }

  name = rs_event_names_get_text (self->names, event.name);
  length = rs_text_append_bounded (text, name->texts, RINGSIDE_MAX_LABEL_BYTES) - text;
  if (length > 0)
    text[length++] = ' ';
  rs_event_copy (text + length, size, data + sizeof event, size);
  text[length + size] = '\0';
  frame = intern_scope_frame (builder, name, rs_builder_intern_string (builder, text, -1));
  rs_event_spans_open (
      self,
      (RsOpenSpan){ self->time_ns, rs_builder_intern_stack (builder, rs_event_spans_get_stack (self), frame),
                    event.position, name, event.was_open ? RS_SPAN_UNSTARTED : 0 });
}

static inline void
leave (RsEventReader *self, guint64 n_staying, RsSpanFlags flags)
{
  for (; G_UNLIKELY (self->n_too_deep[TRUE] > 0) && self->n_scopes > n_staying; self->n_scopes--)
    self->n_too_deep[TRUE]--;
  while (self->n_scopes > n_staying)
    rs_event_spans_close (self, flags);
}

/* Nothing is known of the time since the last event. */
static void
reset (RsEventReader *self, gint64 known_until_ns)
{
  gint64 now_ns = self->time_ns;

  self->time_ns = known_until_ns;
  while (self->n_spans > 0)
    rs_event_spans_close (self, RS_SPAN_UNENDED);
  self->n_scopes = self->n_too_deep[FALSE] = self->n_too_deep[TRUE] = 0;
  self->time_ns = now_ns;
}

/* ---- Other events ---- */

static void
add_own_marker (RsEventReader *self, const char *name, RsStringIndex text, gint64 start_ns)
{
  const RsMarkerType *type =
      text != RS_EMPTY_STRING ? rs_events_get_builtin_type (self->events, RINGSIDE_TYPE_TEXT) : NULL;
  RsPendingMarker pending;

  if (self->thread == NULL)
    return;
  rs_pending_marker_init (&pending, rs_event_names_get_text (self->names, 0), type, start_ns);
  pending.marker.name = rs_builder_intern_string (self->events->builder, name, -1);
  pending.thread = self->live->index;
  if (type != NULL)
    rs_pending_marker_add (&pending, type->keys[0], RS_VALUE_STRING, (RsValue){ .string = text });
  rs_pending_marker_write_until (&pending, self->events->builder, self->time_ns,
                                 start_ns < self->time_ns ? RS_MARKER_INTERVAL : RS_MARKER_INSTANT);
}

static void
read_registration (RsEventReader *self, const guint8 *data, gsize size)
{
  const RsEventName *name;
  RsRegisterEvent event;

  if (!rs_event_copy (&event, sizeof event, data, size))
    return;
  name = rs_event_names_get_text (self->names, event.name);
  if (event.depth > 1 && event.name != 0)
    add_own_marker (self, "Thread registered again", name->string, self->time_ns);
  else if (name->string != RS_EMPTY_STRING)
    rs_live_thread_set_own_name (self->live, name->texts);

  rs_live_thread_set_unregistered (self->live, event.depth <= 0);
  update_shown (self, self->time_ns);
}

static void
read_stall (RsEventReader *self, const guint8 *data, gsize size, gint64 previous_ns)
{
  guint64 ticks;
  gint64 start_ns;

  if (!rs_event_copy (&ticks, sizeof ticks, data, size))
    return;
  start_ns = rs_tick_clock_to_ns (&self->events->clock, ticks);
  start_ns = CLAMP (start_ns, previous_ns, self->time_ns);
  self->events->stalled_ns += self->time_ns - start_ns;
  add_own_marker (self, "Waiting for the collector", RS_EMPTY_STRING, start_ns);
}

G_GNUC_NO_INLINE static void
read_event (RsEventReader *self, RsEventType type, const guint8 *data, gsize size, gint64 previous_ns)
{
  switch (type)
    {
    case RS_EVENT_RESET:
      reset (self, previous_ns);
      break;
    case RS_EVENT_ENTER:
      read_enter (self, data, size);
      break;
    case RS_EVENT_MARKER:
      rs_event_read_marker (self, data, size);
      break;
    case RS_EVENT_STACK:
      rs_event_read_stack (self, data, size);
      break;
    case RS_EVENT_COUNT:
      rs_event_read_count (self, data, size);
      break;
    case RS_EVENT_ALLOCATION:
      rs_event_read_allocation (self, data, size);
      break;
    case RS_EVENT_TASK_DISPATCH:
    case RS_EVENT_TASK_BEGIN:
    case RS_EVENT_TASK_END:
    case RS_EVENT_TASK_LABEL:
      rs_event_read_task (self, type, data, size);
      break;
    case RS_EVENT_REGISTER:
      read_registration (self, data, size);
      break;
    case RS_EVENT_VALUES:
      rs_event_read_values (self, data, size);
      break;
    case RS_EVENT_HEAP:
      rs_event_read_heap (self, data, size);
      break;
    case RS_EVENT_WAIT:
      rs_event_read_wait (self, data, size);
      break;
    case RS_EVENT_WAKE:
      rs_event_read_wake (self, data, size);
      break;
    case RS_EVENT_TURN:
      rs_event_read_turn (self, data, size);
      break;
    case RS_EVENT_SYSCALL:
      rs_syscall_reader_read_event (self->events->roster->syscalls, self, data, size);
      break;
    case RS_EVENT_STALL:
      read_stall (self, data, size, previous_ns);
      break;
    default:
      break;
    }
}

/* ---- Words ---- */

/* Returns how many of the words it took: fewer than all if it met one from after @until_ns. */
static gsize
read_words (RsEventReader *self, const volatile guint64 *words, gsize n_words, gint64 until_ns)
{
  const RsTickClock clock = self->events->clock;

  for (gsize i = 0; i < n_words; i++)
    {
      guint64 word = words[i], payload = rs_low_bits (word >> RS_WORD_KIND_BITS, RS_WORD_PAYLOAD_BITS);
      RsWordKind kind = rs_low_bits (word, RS_WORD_KIND_BITS);
      guint64 ticks = G_UNLIKELY (kind == RS_WORD_TIME)
                          ? word >> RS_WORD_KIND_BITS
                          : self->ticks + (word >> (RS_WORD_KIND_BITS + RS_WORD_PAYLOAD_BITS));
      gint64 time_ns = rs_tick_clock_to_ns (&clock, ticks), previous_ns = self->time_ns;

      if (G_UNLIKELY (time_ns > until_ns))
        {
          self->ring.broken =
              time_ns > rs_live_profile_time (self->events->profile, rs_now_ns ()) + MAX_LEAD_NS;
          return i;
        }
      self->ticks = ticks;
      if (G_UNLIKELY (kind == RS_WORD_TIME))
        continue;
      self->time_ns = MAX (time_ns, previous_ns);

      if (kind == RS_WORD_LEAVE)
        leave (self, payload, 0);
      else if (kind == RS_WORD_ENTER)
        enter (self, rs_low_bits (payload, RS_ENTER_NAME_BITS), payload >> RS_ENTER_NAME_BITS, 0);
      else if (kind == RS_WORD_CALL || kind == RS_WORD_RETURN)
        {
          rs_event_read_call (self, kind, payload);
          i += rs_event_read_plain_calls (self, words + i + 1, n_words - i - 1, until_ns);
        }
      else if (kind == RS_WORD_VALUES && payload >> RS_VALUES_COUNT_SHIFT < n_words - i)
        {
          rs_event_read_value_words (self, payload, words + i + 1);
          i += payload >> RS_VALUES_COUNT_SHIFT;
        }
      else if (kind == RS_WORD_EVENT && payload >> RS_EVENT_TYPE_BITS < n_words - i)
        {
          __builtin_prefetch ((const guint8 *) &words[i] + READ_AHEAD);
          read_event (self, rs_low_bits (payload, RS_EVENT_TYPE_BITS), (const guint8 *) &words[i + 1],
                      8 * (payload >> RS_EVENT_TYPE_BITS), previous_ns);
          i += payload >> RS_EVENT_TYPE_BITS;
        }
      else
        {
          self->ring.broken = TRUE;
          return i;
        }
    }
  return n_words;
}

void
rs_event_reader_review (RsEventReader *self, gint64 time_ns)
{
  update_shown (self, rs_live_profile_time (self->events->profile, time_ns));
}

gboolean
rs_event_reader_has_news (RsEventReader *self)
{
  return rs_ring_reader_peek (&self->ring, &(size_t){ 0 }) != NULL;
}

void
rs_event_reader_advance (RsEventReader *self, gint64 until_ns)
{
  const guint64 *words;
  size_t size;

  /* A thread often names itself just before its first events, which the filter must not miss. */
  if (!self->live->wanted && rs_event_reader_has_news (self))
    rs_live_thread_read_name (self->live);
  if (rs_events_are_wanted (self->live) != (self->thread != NULL) || !self->live->wanted)
    update_shown (self, self->advanced_ns);
  until_ns = rs_live_profile_time (self->events->profile, until_ns);

  /* A ring holds no more than the pool, so this bounds the stay with a writer whose clock stands still. */
  for (gsize budget = rs_session_size ();
       (words = rs_ring_reader_peek (&self->ring, &size)) != NULL && size < budget; budget -= size)
    {
      gsize n_read = read_words (self, words, size / 8, until_ns);

      rs_ring_reader_consume (&self->ring, 8 * n_read);
      self->events->n_words += n_read;
      if (n_read < size / 8)
        break;
      /* A backlog must not grow the tables, whose fresh pages would cost more than the events. */
      rs_events_flush_if_full (self->events);
    }
  self->advanced_ns = MAX (self->advanced_ns, until_ns);
}

void
rs_event_reader_close (RsEventReader *self, gboolean exited)
{
  gint64 end_ns;

  rs_event_reader_advance (self, rs_now_ns ());
  rs_event_heap_close_thread (self);
  end_ns = MAX (rs_live_profile_time (self->events->profile, self->live->known_ns), self->time_ns);
  /* Calls end with an exit or an exec, and stay open after a crash. */
  self->time_ns = end_ns;
  if ((self->live->exiting || self->live->process->exec_ns != 0) && self->live->process->crash_signal == 0)
    rs_event_calls_return (self, 0);
  rs_event_spans_write_open (self, self->events->builder, end_ns);
  rs_event_tasks_write_running (self, self->events->builder, end_ns, exited);

  if (self->ring.broken)
    rs_builder_add_warning (self->events->builder, N_ ("“%s” wrote over its own events, so some are missing"),
                            self->live->process->name);
  if (exited)
    {
      rs_ring_reader_close (&self->ring);
      rs_ring_reader_close (&self->values);
    }
  g_free (self->call_fields);
  g_clear_pointer (&self->tasks, g_array_unref);
  g_free (self->spans);
  g_free (self);
}
