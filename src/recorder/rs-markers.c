/* Markers, their stacks, counters and allocations. */
#include "recorder/rs-markers.h"

#include "recorder/rs-real.h"

RsThreadState *
rs_markers_begin (void)
{
  RsThreadState *thread = ringside_is_active () ? rs_emit_get_thread () : NULL;

  return thread != NULL && rs_emit_begin (thread, RS_SESSION_EVENTS) ? thread : NULL;
}

static bool
is_text (const RingsideValue *value)
{
  return (value->kind == RINGSIDE_VALUE_TEXT || value->kind == RINGSIDE_VALUE_JSON) && value->as.text != NULL;
}

static bool
has_extras (const RingsideMarker *marker)
{
  return (marker->start_ns | marker->end_ns | marker->stack | marker->context) != 0;
}

static RsWord *
write_values (RsWord *word, const RingsideValue *values, size_t n_values, const uint32_t *lengths)
{
  uint8_t *kinds = (uint8_t *) word;

  word += rs_align8 (n_values) / 8;
  for (size_t i = 0; i < n_values; i++)
    {
      kinds[i] = values[i].kind;
      if (is_text (&values[i]))
        {
          *word++ = lengths[i];
          RS_REAL (memcpy) (word, values[i].as.text, lengths[i]);
          word += rs_align8 (lengths[i]) / 8;
        }
      else if (values[i].kind == RINGSIDE_VALUE_TEXT || values[i].kind == RINGSIDE_VALUE_JSON)
        {
          kinds[i] = RINGSIDE_VALUE_NULL;
          *word++ = 0;
        }
      else
        *word++ = values[i].as.integer;
    }
  return word;
}

static bool
write_marker (RsThreadState *thread, const RingsideMarker *marker, const RingsideValue *values,
              size_t n_values)
{
  uint32_t lengths[RINGSIDE_MAX_FIELDS];
  size_t text_size = 0;
  RingsideStack stack = marker->stack;
  RsMarkerEvent *event;
  RsWord *word;

  for (size_t i = 0; i < n_values; i++)
    if (is_text (&values[i]))
      text_size += lengths[i] = RS_REAL (strnlen) (values[i].as.text, RINGSIDE_MAX_MARKER_BYTES + 1);
  if (text_size > RINGSIDE_MAX_MARKER_BYTES)
    return false;

  if (rs_unlikely (stack != 0)
      && (!(rs_session_flags () & RS_SESSION_MARKER_STACKS)
          || (stack == RINGSIDE_STACK_HERE && !rs_emit_stack (thread, stack))))
    stack = 0;

  event = rs_emit_open (thread, RS_EVENT_MARKER,
                        sizeof *event + sizeof (RsMarkerExtras) + rs_align8 (n_values) + 16 * n_values
                            + text_size);
  if (event == NULL)
    return false;
  *event = (RsMarkerEvent){ marker->name,  marker->type, marker->timing, n_values, has_extras (marker), 0,
                            marker->thread };
  word = (RsWord *) (event + 1);
  if (has_extras (marker))
    {
      *(RsMarkerExtras *) word = (RsMarkerExtras){ marker->start_ns, marker->end_ns, stack, marker->context };
      word += sizeof (RsMarkerExtras) / 8;
    }
  rs_emit_commit (thread, (char *) write_values (word, values, n_values, lengths) - (char *) event);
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
rs_markers_emit (RsEventType type, const void *fixed, size_t size, const char *label)
{
  RsThreadState *thread = rs_markers_begin ();

  if (thread == NULL)
    return;
  rs_emit_event (thread, type, fixed, size, label);
  rs_emit_end (thread);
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
