#include "model/base/rs-units.h"

#include <glib/gi18n.h>
#include <math.h>
#include <stdio.h>

/* Figures have three digits. */
#define LEAST_MARKED_SHARE 0.001

G_GNUC_PRINTF (1, 2)
static RsFigure
figure (const char *format, ...)
{
  RsFigure result;
  va_list arguments;

  va_start (arguments, format);
  vsnprintf (result.text, sizeof result.text, format, arguments);
  va_end (arguments);
  return result;
}

/* @units are each a thousand times the one before, and the first is never split. */
static RsFigure
scaled (double value, const char *const *units)
{
  guint unit = 0;

  for (; fabs (value) >= 999.5 && units[unit + 1] != NULL; unit++)
    value /= 1000;
  if (unit == 0 || fabs (value) >= 99.95)
    return figure ("%.0f %s", value, units[unit]);
  return figure ("%.*f %s", fabs (value) >= 9.995 ? 1 : 2, value, units[unit]);
}

RsFigure
rs_format_duration (double ns)
{
  static const char *const units[] = { "ns", "µs", "ms", "s", NULL };
  double seconds = round (fabs (ns) / RS_NS_PER_S);
  const char *sign = ns < 0 ? "-" : "";

  if (ns == 0)
    return figure ("0 s");
  if (seconds >= 3600)
    return figure ("%s%.0f h %.0f min", sign, floor (seconds / 3600), floor (fmod (seconds, 3600) / 60));
  if (seconds >= 120)
    return figure ("%s%.0f min %.0f s", sign, floor (seconds / 60), fmod (seconds, 60));
  return scaled (ns, units);
}

RsFigure
rs_format_bytes (double bytes)
{
  static const char *const units[] = { "B", "kB", "MB", "GB", "TB", "PB", NULL };

  return scaled (bytes, units);
}

RsFigure
rs_format_count (double count)
{
  if (fabs (count) >= 1e18)
    return figure ("%.3g", count);
  return figure ("%'.*f", count == round (count) ? 0 : 2, count);
}

RsFigure
rs_format_share (double part, double whole)
{
  /* Translators: a percentage, such as 12.3%. */
  return figure (_ ("%.1f%%"), whole != 0 ? 100 * part / whole : 0);
}

RsFigure
rs_format_weight (double weight, RsUnit unit)
{
  switch (unit)
    {
    case RS_UNIT_NANOSECONDS:
      return rs_format_duration (weight);
    case RS_UNIT_MILLISECONDS:
      return rs_format_duration (weight * RS_NS_PER_MS);
    case RS_UNIT_BYTES:
      return rs_format_bytes (weight);
    default:
      return rs_format_count (weight);
    }
}

gboolean
rs_is_estimate (double weight, double estimated)
{
  return estimated != 0 && fabs (estimated) >= fabs (weight) * LEAST_MARKED_SHARE;
}

RsFigure
rs_mark_estimate (RsFigure unmarked, gboolean is_estimate)
{
  return is_estimate ? figure ("~%s", unmarked.text) : unmarked;
}

RsFigure
rs_format_estimate (double weight, double estimated, RsUnit unit)
{
  return rs_mark_estimate (rs_format_weight (weight, unit), rs_is_estimate (weight, estimated));
}

RsFigure
rs_format_estimated_sides (double before, double after, RsUnit unit)
{
  return figure ("%s → %s", rs_format_estimate (before, before, unit).text,
                 rs_format_estimate (after, after, unit).text);
}

double
rs_parse_time_unit (const char *text, double bare_ns)
{
  static const struct
  {
    const char *name;
    double ns;
  } units[] = { { "ns", 1 },  { "us", 1e3 }, { "µs", 1e3 },   { "ms", 1e6 },
                { "s", 1e9 }, { "m", 6e10 }, { "min", 6e10 }, { "h", 36e11 } };

  text += strspn (text, " ");
  for (guint i = 0; i < G_N_ELEMENTS (units); i++)
    if (g_ascii_strcasecmp (text, units[i].name) == 0)
      return units[i].ns;
  return *text == '\0' ? bare_ns : NAN;
}

gboolean
rs_parse_duration (const char *text, gint64 *out_ns)
{
  char *unit;
  double number = g_ascii_strtod (text, &unit), ns = number * rs_parse_time_unit (unit, RS_NS_PER_S);

  if (unit == text || !(ns >= 0 && ns < (double) RS_MAX_TIME))
    return FALSE;
  *out_ns = llround (ns);
  return TRUE;
}
