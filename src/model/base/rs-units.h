/* Units, and figures as people read them, in the user's locale. Never for files. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define RS_NS_PER_US G_GINT64_CONSTANT (1000)
#define RS_NS_PER_MS G_GINT64_CONSTANT (1000000)
#define RS_NS_PER_S G_GINT64_CONSTANT (1000000000)
/* Times and durations stay within this (73 years), so that sums and differences cannot overflow. A double
 * holds it exactly. */
#define RS_MAX_TIME ((G_GINT64_CONSTANT (1) << 61) - 1024)

typedef enum
{
  RS_UNIT_SAMPLES,
  RS_UNIT_MILLISECONDS,
  RS_UNIT_BYTES,
  RS_UNIT_CALLS,
  RS_UNIT_NANOSECONDS, /* From here on, only of query results: files store the numbers of those before. */
  RS_UNIT_COUNT,       /* Of anything else. */
} RsUnit;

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

/* Whether enough of @weight has estimated stacks to show in its digits. */
gboolean rs_is_estimate (double weight, double estimated);
/* @unmarked with "~" before it if @is_estimate. */
RsFigure rs_mark_estimate (RsFigure unmarked, gboolean is_estimate);
/* A weight of which the part @estimated has estimated stacks. */
RsFigure rs_format_estimate (double weight, double estimated, RsUnit unit);

/* The estimated parts of the two sides of a comparison: "~12.0 ms → 0 s". */
RsFigure rs_format_estimated_sides (double before, double after, RsUnit unit);

/* The other way, and in no locale: "1.5s", "250ms", "2min". A bare number is seconds. */
gboolean rs_parse_duration (const char *text, gint64 *out_ns);
/* The nanoseconds in the unit that follows a number: @bare_ns if there is none, and NAN if it is unknown. */
double rs_parse_time_unit (const char *text, double bare_ns);

G_END_DECLS
