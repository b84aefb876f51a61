/* What the readers and the writers of Gecko's formats agree on. */
#pragma once

#include <math.h>

#include "formats/gecko/rs-gecko.h"
#include "formats/io/rs-import.h"
#include "model/markers/rs-marker.h"
#include "model/profile/rs-profile-records.h"

G_BEGIN_DECLS

/* The versions written. The Firefox Profiler raises them when it saves a file again, and renumbers rows, so a
 * `ringside` member counts only in a file of one of these. */
#define RS_GECKO_RAW_VERSION 31
#define RS_GECKO_PROCESSED_VERSION 60

#define RS_GECKO_MAIN_THREAD "GeckoMain"
#define RS_GECKO_JS_ALLOCATION_TYPE "JS allocation"
#define RS_GECKO_NATIVE_ALLOCATION_TYPE "Native allocation"
/* The types under which spans, and markers that have fields but no type, are written. */
#define RS_GECKO_SPAN_TYPE "RingsideSpan"
#define RS_GECKO_UNTYPED_TYPE "RingsideFields"
/* Goes before a field's key if the format has its own use for that key. */
#define RS_GECKO_KEY_ESCAPE "ringside."
/* Of the keys of properties. */
#define RS_GECKO_META_PREFIX "meta."
#define RS_GECKO_OVERHEAD_PREFIX "profilerOverhead." /* Then a pid. */

/* From milliseconds to nanoseconds. */
#define RS_GECKO_TIME_DECIMALS 6

typedef enum
{
  RS_GECKO_INSTANT,
  RS_GECKO_INTERVAL,
  RS_GECKO_START,
  RS_GECKO_END,
  RS_GECKO_N_PHASES,
} RsGeckoPhase;

/* Members of `meta` that are no properties: the model holds them, or they would not survive a change. */
extern const char *const rs_gecko_structural_meta[];

/* Whether a column of a thread's table, or a member of a thread or a process, is written by its layout. The
 * first few have a place of their own in the file. New ones take higher ids, and so need no code. */
static inline gboolean
rs_gecko_is_own_column (const RsTableLayout *layout, const RsColumn *column)
{
  const struct
  {
    const RsTableLayout *layout;
    guint last_id;
  } placed[] = {
    { &rs_sample_layout, 8 },
    { &rs_marker_layout, 9 },
    { &rs_field_layout, 3 },
    { &rs_allocation_layout, 6 },
    { &rs_record_layouts[RS_RECORD_THREAD], 8 },
    { &rs_record_layouts[RS_RECORD_PROCESS], 9 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (placed); i++)
    if (layout == placed[i].layout)
      return column->id > placed[i].last_id;
  return TRUE;
}

static inline gboolean
rs_gecko_has_own_columns (const RsTableLayout *layout)
{
  return rs_gecko_is_own_column (layout, &layout->columns[layout->n_columns - 1]);
}

static inline gboolean
rs_gecko_format_is_string_index (RsFieldFormat format)
{
  return format == RS_FIELD_FORMAT_UNIQUE_STRING || format == RS_FIELD_FORMAT_FLOW_ID
         || format == RS_FIELD_FORMAT_TERMINATING_FLOW_ID;
}

static inline gint64
rs_gecko_round_duration (double ns)
{
  const gint64 longest_ns = RS_MAX_TIME / 2;

  return ns > 0 ? (gint64) (MIN (ns, (double) longest_ns) + 0.5) : 0;
}

/* The time that a sample stands for, unless the file says more. */
static inline gint64
rs_gecko_nominal_time (RsUnit unit, double weight, gint64 interval_ns)
{
  if (unit == RS_UNIT_MILLISECONDS)
    return rs_gecko_round_duration (weight * RS_NS_PER_MS);
  return unit == RS_UNIT_SAMPLES && weight != 1 ? rs_gecko_round_duration (weight * interval_ns)
                                                : interval_ns;
}

/* How many samples a row is taken to be. */
static inline guint32
rs_gecko_nominal_count (RsUnit unit, double weight)
{
  return unit == RS_UNIT_SAMPLES ? rs_import_count_samples (weight) : 1;
}

G_END_DECLS
