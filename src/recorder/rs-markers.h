/* What markers share with tasks. */
#pragma once

#include "recorder/rs-emit.h"

/* The calling thread, after rs_emit_begin (); or NULL if no event can be written. */
RsThreadState *rs_markers_begin (void);
/* rs_emit_event () with its beginning and end. */
void rs_markers_emit (RsEventType type, const void *fixed, size_t size, const char *label);
