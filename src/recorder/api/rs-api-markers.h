/* What markers share with tasks. */
#pragma once

#include "recorder/core/rs-emit.h"

/* The calling thread, after rs_emit_begin (); or NULL if no event can be written. */
static inline RsThreadState *
rs_markers_begin (void)
{
  RsThreadState *thread = ringside_is_active () ? rs_emit_get_thread () : NULL;

  return thread != NULL && rs_emit_begin (thread, RS_SESSION_EVENTS) ? thread : NULL;
}

/* rs_emit_event () with its beginning and end. */
static inline void
rs_markers_emit (RsEventType type, const void *fixed, size_t size, const char *label)
{
  RsThreadState *thread = rs_markers_begin ();

  if (thread == NULL)
    return;
  rs_emit_event (thread, type, fixed, size, label);
  rs_emit_end (thread);
}
