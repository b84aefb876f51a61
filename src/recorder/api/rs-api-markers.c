/* Markers, their stacks, counters and allocations. */
#include "recorder/api/rs-api-markers.h"

#include "recorder/core/rs-real.h"

enum
{
  MAX_NUMBER_SIZE = 1 + sizeof (uint64_t)
};

static inline bool
is_text (const RingsideValue *value)
{
  return value->kind == RINGSIDE_VALUE_TEXT || value->kind == RINGSIDE_VALUE_JSON;
}

static inline uint8_t *
put_number (uint8_t *at, unsigned tag, uint64_t number)
{
  unsigned size = number != 0 ? sizeof number - __builtin_clzll (number) / 8 : 0;

  *at = tag | size << RS_MARKER_TAG_BITS;
  *(RsUnalignedWord *) (at + 1) = number;
  return at + 1 + size;
}

static inline uint8_t *
put_value (uint8_t *at, const RingsideValue *value, const uint32_t *length)
{
  if (!is_text (value))
    return put_number (at, value->kind <= RINGSIDE_VALUE_JSON ? value->kind + 1 : RINGSIDE_VALUE_NULL + 1,
                       value->as.integer);
  if (value->as.text == NULL)
    return put_number (at, RINGSIDE_VALUE_NULL + 1, 0);
  at = put_number (at, value->kind + 1, *length);
  return (uint8_t *) RS_REAL (memcpy) (at, value->as.text, *length) + *length;
}

static inline uint8_t *
put_head (uint8_t *at, const RingsideMarker *marker, RingsideStack stack)
{
  bool has_extras = (marker->start_ns | marker->end_ns | stack | marker->thread | marker->context) != 0;

  at = put_number (put_number (at, marker->timing, marker->name), has_extras, marker->type);
  if (has_extras)
    {
      const uint64_t extras[RS_N_EXTRAS] = { marker->start_ns, marker->end_ns, stack, marker->thread,
                                             marker->context };

      for (int i = 0; i < RS_N_EXTRAS; i++)
        at = put_number (at, 0, extras[i]);
    }
  return at;
}

static bool
write_marker (RsThreadState *thread, const RingsideMarker *marker, const RingsideValue *values,
              size_t n_values)
{
  uint32_t lengths[RINGSIDE_MAX_FIELDS];
  size_t text_size = 0;
  RingsideStack stack = marker->stack;
  uint8_t *start, *at;

  for (size_t i = 0; i < n_values; i++)
    if (is_text (&values[i]) && values[i].as.text != NULL)
      text_size += lengths[i] = RS_REAL (strnlen) (values[i].as.text, RINGSIDE_MAX_MARKER_BYTES + 1);
  if (text_size > RINGSIDE_MAX_MARKER_BYTES)
    return false;

  if (rs_unlikely (stack != 0)
      && (!(rs_session_flags () & RS_SESSION_MARKER_STACKS)
          || (stack == RINGSIDE_STACK_HERE && !rs_emit_stack (thread, stack))))
    stack = 0;

  start = rs_emit_open (thread, RS_EVENT_MARKER, (3 + RS_N_EXTRAS + n_values) * MAX_NUMBER_SIZE + text_size);
  if (start == NULL)
    return false;
  at = put_head (start, marker, stack);
  for (size_t i = 0; i < n_values; i++)
    at = put_value (at, &values[i], &lengths[i]);
  *(RsUnalignedWord *) at = 0;
  rs_emit_commit (thread, rs_align8 (at - start));
  return true;
}

/* The collector drops the others. They are still written, since it may not have seen a new name yet. */
static bool
takes_markers (const RsThreadState *thread)
{
  const RsThreadSlot *slot = thread->slot;

  return slot != NULL && !thread->unregistered && !slot->left_out;
}

bool
ringside_marker (const RingsideMarker *marker, const RingsideValue *values, size_t n_values)
{
  RsThreadState *thread = rs_markers_begin ();
  bool stored;

  if (thread == NULL)
    return false;
  stored = marker != NULL && marker->timing <= RINGSIDE_END && n_values <= RINGSIDE_MAX_FIELDS
           && write_marker (thread, marker, values, n_values)
           && (marker->thread != 0 || takes_markers (thread));
  rs_emit_end (thread);
  return stored;
}

bool
ringside_mark (RingsideName name, const char *text)
{
  RingsideMarker marker = { name, text != NULL ? RINGSIDE_TYPE_TEXT : 0 };
  RingsideValue value = ringside_text (text);

  return ringside_marker (&marker, &value, text != NULL);
}

RingsideStack
ringside_stack_capture (void)
{
  RsThreadState *thread = rs_session_flags () & RS_SESSION_MARKER_STACKS ? rs_markers_begin () : NULL;
  RingsideStack stack;

  if (thread == NULL)
    return 0;
  stack = rs_emit_new_id (thread);
  if (!rs_emit_stack (thread, stack))
    stack = 0;
  rs_emit_end (thread);
  return stack;
}

void
ringside_count (RingsideCounter counter, double change, uint32_t n_operations)
{
  RsCountEvent event = { counter, n_operations, change };

  rs_markers_emit (RS_EVENT_COUNT, &event, sizeof event, NULL);
}

void
ringside_allocated (const void *address, uint64_t bytes)
{
  RsAllocationEvent event = { (uintptr_t) address, bytes };
  RsThreadState *thread = rs_markers_begin ();

  if (thread == NULL)
    return;
  if (rs_emit_stack (thread, RINGSIDE_STACK_HERE))
    rs_emit_event (thread, RS_EVENT_ALLOCATION, &event, sizeof event, NULL);
  rs_emit_end (thread);
}

void
ringside_freed (const void *address, uint64_t bytes)
{
  RsAllocationEvent event = { (uintptr_t) address, -bytes };

  rs_markers_emit (RS_EVENT_ALLOCATION, &event, sizeof event, NULL);
}
