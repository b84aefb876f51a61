/* Figures as people read them, in the user's locale. Never for files. */
#pragma once

#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

/* Returned by value, so that a call can stand in an argument list: rs_format_duration (t).text */
typedef struct
{
  char text[48];
} RsFigure;

/* Three significant digits: "1.30 s", "399 ms", "12.0 µs", "2 min 5 s". */
RsFigure rs_format_duration (double ns);
RsFigure rs_format_bytes (double bytes);
/* With digit grouping, and decimals only if it has any. */
RsFigure rs_format_count (double count);
/* @part of @whole, as "12.3%". */
RsFigure rs_format_share (double part, double whole);
RsFigure rs_format_weight (double weight, RsUnit unit);
/* "CPU time" and so on, translated. */
const char *rs_weight_get_label (RsWeight weight);
/* "Lock", "Waiting for a CPU" and so on, translated. */
const char *rs_state_get_label (RsState state);

/* The other way, and in no locale: "1.5s", "250ms", "2min". A bare number is seconds. */
gboolean rs_parse_duration (const char *text, gint64 *out_ns);

G_END_DECLS
