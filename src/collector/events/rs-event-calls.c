/* Traced calls in a thread's events ring: their spans and their values. */
#include "collector/events/rs-events-private.h"

#define CALL_CACHE_BITS 14

/* The stack of a call, by its caller's. All zeros is free, since no name is 0. */
struct RsCachedCall
{
  RsStackIndex prefix;
  guint32 name;
  RsStackIndex stack;
};

static inline RsCachedCall *
find_cached (RsCachedCall *cache, RsStackIndex prefix, guint32 name)
{
  return &cache[(prefix * 0x9e3779b1U + name * 0x85ebca6bU) >> (32 - CALL_CACHE_BITS)];
}

static RsFrameIndex
find_frame (RsEventReader *self, guint32 number)
{
  RsCallTracer *tracer = self->events->calls;
  const RsEventName *name = NULL;
  RsFrameIndex frame = RS_NONE;

  if (tracer != NULL && (number & RS_CALL_NATIVE))
    frame = rs_call_tracer_get_frame (tracer, number & RS_CALL_NAME_MASK);
  else if (tracer != NULL && (name = rs_event_names_find (self->names, number, RS_NAME_SCRIPT)) != NULL)
    frame = name->frame;
  return frame != RS_NONE ? frame : rs_builder_intern_label (self->events->builder, RS_EMPTY_STRING, RS_NONE);
}

RsFrameIndex
rs_event_intern_script (RsEvents *events, const RsEventName *name)
{
  const char *texts[RS_N_SCRIPT_TEXTS] = { name->texts };

  for (guint i = 1; i < RS_N_SCRIPT_TEXTS; i++)
    texts[i] = rs_event_name_next_text (name, texts[i - 1]);
  return rs_call_tracer_intern_script (events->calls, name->argument, texts);
}

static void
enter_call (RsEventReader *self, guint64 payload)
{
  RsStackIndex prefix = rs_event_spans_get_stack (self);
  guint32 name = payload;
  RsCachedCall *cached;

  if (self->names->calls == NULL)
    self->names->calls = g_new0 (RsCachedCall, 1 << CALL_CACHE_BITS);
  cached = find_cached (self->names->calls, prefix, name);
  if (cached->name != name || cached->prefix != prefix || name == 0)
    *cached =
        (RsCachedCall){ prefix, name,
                        rs_builder_intern_stack (self->events->builder, prefix, find_frame (self, name)) };
  rs_event_spans_open (self, (RsOpenSpan){ self->time_ns, cached->stack,
                                           .flags = payload & RS_CALL_WAS_OPEN ? RS_SPAN_UNSTARTED : 0 });
}

static guint32
count_calls (const RsEventReader *self)
{
  return self->n_spans + self->n_too_deep[TRUE] - self->n_scopes;
}

void
rs_event_calls_return (RsEventReader *self, guint64 n_staying)
{
  while (self->n_too_deep[FALSE] > 0 && count_calls (self) + self->n_too_deep[FALSE] > n_staying)
    self->n_too_deep[FALSE]--;
  /* Scopes that a call leaves open end with it, since spans must nest. */
  while (count_calls (self) > n_staying)
    rs_event_spans_close (self, self->spans[self->n_spans - 1].name != NULL ? RS_SPAN_UNENDED : 0);
}

void
rs_event_read_call (RsEventReader *self, RsWordKind kind, guint64 payload)
{
  if (kind == RS_WORD_CALL)
    enter_call (self, payload);
  else
    rs_event_calls_return (self, payload);
}

/* ---- Values ---- */

static inline RsCallField *
reserve_fields (RsEventReader *self)
{
  if (G_UNLIKELY (self->n_call_fields + RS_MAX_CALL_FIELDS > self->call_fields_capacity))
    {
      self->call_fields_capacity = 2 * self->call_fields_capacity + RS_MAX_CALL_FIELDS;
      self->call_fields = g_renew (RsCallField, self->call_fields, self->call_fields_capacity);
    }
  return self->call_fields + self->n_call_fields;
}

/* Gives those that were last reserved to the innermost of @depth open spans, if that is a call. */
static inline void
keep_fields (RsEventReader *self, guint32 depth, guint n_fields)
{
  RsOpenSpan *span = depth > 0 ? &self->spans[depth - 1] : NULL;

  if (span == NULL || span->name != NULL || span->n_fields + n_fields > G_MAXUINT8)
    return;
  span->n_fields += n_fields;
  self->n_call_fields += n_fields;
}

static inline void
read_value_words (RsEventReader *self, guint32 depth, guint64 payload, const volatile guint64 *words)
{
  if (self->events->calls != NULL)
    keep_fields (self, depth,
                 rs_call_tracer_read_words (self->events->calls, payload, words, reserve_fields (self)));
}

void
rs_event_read_value_words (RsEventReader *self, guint64 payload, const volatile guint64 *words)
{
  read_value_words (self, self->n_spans, payload, words);
}

void
rs_event_read_values (RsEventReader *self, const guint8 *data, gsize size)
{
  RsCallTracer *tracer = self->events->calls;
  guint64 serial;

  if (tracer != NULL && rs_event_copy (&serial, sizeof serial, data, size))
    keep_fields (self, self->n_spans,
                 rs_call_tracer_read_values (tracer, &self->values, serial, reserve_fields (self)));
}

/* The span's values are the @n_fields that come before @end. */
static inline void
write_note (const RsEventReader *self, RsThread *thread, RsSpanLevel *level, gsize end, guint32 n_fields,
            guint32 flags)
{
  rs_span_level_add_note (level, n_fields > 0 ? thread->fields.rows.length : 0, n_fields, flags);
  for (gsize i = end - n_fields; i < end; i++)
    rs_thread_add_field (thread, self->call_fields[i].key, self->call_fields[i].kind,
                         self->call_fields[i].value);
}

void
rs_event_calls_write_note (const RsEventReader *self, RsThread *thread, RsSpanLevel *level, guint32 depth,
                           guint32 flags)
{
  gsize end = self->n_call_fields;

  for (guint32 deeper = depth + 1; self->spans[depth].n_fields > 0 && deeper < self->n_spans; deeper++)
    end -= self->spans[deeper].n_fields;
  write_note (self, thread, level, end, self->spans[depth].n_fields, flags);
}

/* ---- The usual words ---- */

/* Tens of millions of words a second come this way, so all that it needs is in local variables. */
gsize
rs_event_read_plain_calls (RsEventReader *self, const volatile guint64 *words, gsize n_words, gint64 until_ns)
{
  const RsTickClock clock = self->events->clock;
  const gint64 min_ns = self->events->options->trace.min_duration_ns;
  const guint32 n_scopes = self->n_scopes;
  RsCachedCall *cache = self->names->calls;
  RsOpenSpan *spans = self->spans;
  guint32 depth = self->n_spans, max_depth;
  gint64 time_ns = self->time_ns;
  guint64 ticks = self->ticks;
  RsSpanLevel *levels;
  gsize i;

  if (cache == NULL || self->thread == NULL || depth >= self->spans_capacity
      || self->n_too_deep[FALSE] + self->n_too_deep[TRUE] > 0)
    return 0;
  levels = self->thread->levels;
  max_depth = self->spans_capacity;
  for (i = 0; i < n_words; i++)
    {
      guint64 word = words[i], payload = rs_low_bits (word >> RS_WORD_KIND_BITS, RS_WORD_PAYLOAD_BITS);
      guint64 now_ticks = ticks + (word >> (RS_WORD_KIND_BITS + RS_WORD_PAYLOAD_BITS));
      gint64 now_ns = MAX (rs_tick_clock_to_ns (&clock, now_ticks), time_ns);

      if (G_UNLIKELY (now_ns > until_ns))
        break;
      if (rs_low_bits (word, RS_WORD_KIND_BITS) == RS_WORD_CALL)
        {
          RsStackIndex prefix = depth > 0 ? spans[depth - 1].stack : RS_NONE;
          const RsCachedCall *cached = find_cached (cache, prefix, payload);

          if (G_UNLIKELY (cached->name != payload || cached->prefix != prefix || payload == 0
                          || depth == max_depth))
            break;
          spans[depth++] = (RsOpenSpan){ now_ns, cached->stack };
        }
      else if (rs_low_bits (word, RS_WORD_KIND_BITS) == RS_WORD_VALUES)
        {
          if (G_UNLIKELY (payload >> RS_VALUES_COUNT_SHIFT >= n_words - i))
            break;
          read_value_words (self, depth, payload, words + i + 1);
          i += payload >> RS_VALUES_COUNT_SHIFT;
        }
      else
        {
          const RsOpenSpan *span = &spans[depth - (depth > 0)];

          if (G_UNLIKELY (rs_low_bits (word, RS_WORD_KIND_BITS) != RS_WORD_RETURN
                          || payload + n_scopes + 1 != depth || span->name != NULL || span->flags != 0))
            break;
          if (now_ns - span->start_ns >= min_ns || rs_event_spans_has_child (self, depth - 1))
            {
              if (G_UNLIKELY (depth > self->thread->n_levels))
                break;
              rs_span_level_add (&levels[depth - 1], span->start_ns, now_ns, span->stack);
              if (span->n_fields > 0)
                write_note (self, self->thread, &levels[depth - 1], self->n_call_fields, span->n_fields, 0);
            }
          self->n_call_fields -= span->n_fields;
          depth--;
        }
      ticks = now_ticks;
      time_ns = now_ns;
    }
  self->n_spans = depth;
  self->ticks = ticks;
  self->time_ns = time_ns;
  return i;
}
