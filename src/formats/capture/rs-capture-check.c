/* Establishes the model's invariants on rows that came from a capture. */
#include "formats/capture/rs-capture-private.h"

#include <math.h>
#include <string.h>

#include "formats/io/rs-json.h"

/* The loops have no early exit, so that they vectorise. */
static gboolean
indexes_are_below (const guint32 *cells, guint32 n_rows, guint32 limit, gboolean nullable)
{
  guint32 wrong = 0;

  for (guint32 i = 0; i < n_rows; i++)
    wrong |= cells[i] + nullable >= limit + nullable;
  return !wrong;
}

static gboolean
times_are_within (const gint64 *cells, guint32 n_rows, gint64 lowest)
{
  guint64 wrong = 0;

  for (guint32 i = 0; i < n_rows; i++)
    wrong |= ((guint64) cells[i] - lowest) | (RS_MAX_TIME - (guint64) cells[i]);
  return wrong >> 63 == 0;
}

static gboolean
check_cells (const RsProfile *profile, const RsColumn *column, gconstpointer cells, guint32 n_rows)
{
  gboolean right = TRUE;

  switch (column->kind)
    {
    case RS_COLUMN_PLAIN:
    case RS_COLUMN_FIELD:
      return TRUE;
    case RS_COLUMN_REAL:
      for (guint32 i = 0; i < n_rows; i++)
        right &= isfinite (column->size == 4 ? ((const float *) cells)[i] : ((const double *) cells)[i]) != 0;
      return right;
    case RS_COLUMN_TIME:
      return times_are_within (cells, n_rows, -RS_MAX_TIME);
    case RS_COLUMN_DURATION:
      return times_are_within (cells, n_rows, 0);
    default:
      return indexes_are_below (cells, n_rows, rs_profile_count_rows (profile, column->kind),
                                column->nullable);
    }
}

gboolean
rs_capture_check_member (const RsProfile *profile, const RsColumn *member, guint64 value)
{
  union
  {
    gint64 time_ns;
    guint32 index;
    double real;
  } cell;

  memcpy (&cell, &value, sizeof value);
  if (member->limit != 0)
    return value < member->limit;
  return (member->kind == RS_COLUMN_TIME && cell.time_ns == RS_NO_TIME)
         || check_cells (profile, member, &cell, 1);
}

static const char *
check_stacks (const RsStackTable *stacks, guint32 first)
{
  for (guint32 i = first; i < stacks->rows.length; i++)
    if (stacks->prefix[i] != RS_NONE && stacks->prefix[i] >= i)
      return "prefix";
  return NULL;
}

static const char *
check_ascending (const guint32 *cells, guint32 first, guint32 length, const char *name)
{
  for (guint32 i = MAX (first, 1); i < length; i++)
    if (cells[i] < cells[i - 1])
      return name;
  return NULL;
}

static const char *
check_fields (const RsProfile *profile, const RsFieldTable *fields, guint32 first)
{
  for (guint32 i = first; i < fields->rows.length; i++)
    if ((rs_value_kind_has_string (fields->kind[i])
         && fields->value[i].string >= profile->strings.rows.length)
        || (fields->kind[i] == RS_VALUE_REAL && !isfinite (fields->value[i].real)))
      return "value";
  return NULL;
}

static const char *
place_payloads (const RsThread *thread, guint32 *first_field, const guint32 *n_fields, guint32 length,
                RsSectionPlace place)
{
  for (guint32 i = place.first; i < length; i++)
    {
      first_field[i] = n_fields[i] == 0 ? 0 : first_field[i] + place.field_base;
      if ((guint64) first_field[i] + n_fields[i] > thread->fields.rows.length)
        return "first_field";
    }
  return NULL;
}

static const char *
check_markers (const RsThread *thread, RsMarkerTable *markers, RsSectionPlace place)
{
  for (guint32 i = place.first; i < markers->rows.length; i++)
    if (markers->end_ns[i] < markers->start_ns[i])
      return "end_ns";
  return place_payloads (thread, markers->first_field, markers->n_fields, markers->rows.length, place);
}

/* Their order is settled when the builder finishes. A waker may have acted just before the wait began. */
static const char *
check_waits (RsWaitTable *waits, guint32 first)
{
  for (guint32 i = first; i < waits->rows.length; i++)
    {
      if (waits->end_ns[i] < waits->start_ns[i])
        return "end_ns";
      waits->delay_ns[i] = MIN (waits->delay_ns[i], waits->end_ns[i] - waits->start_ns[i]);
    }
  return NULL;
}

static const char *
check_spans (const RsSpanLevel *level, RsSpanTable *spans, RsSectionPlace place)
{
  for (guint32 i = place.first; i < spans->rows.length; i++)
    {
      /* A clock that steps back when a thread changes CPU is no reason to refuse a recording. */
      if (G_UNLIKELY (i > 0 && spans->start_ns[i] < spans->start_ns[i - 1]))
        spans->start_ns[i] = spans->start_ns[i - 1];
      if (G_UNLIKELY (spans->duration[i] & RS_SPAN_LONG))
        {
          guint64 row = (guint64) (spans->duration[i] & ~RS_SPAN_LONG) + place.level_base;

          if (row >= level->long_spans.rows.length || level->long_spans.end_ns[row] < spans->start_ns[i])
            return "duration";
          spans->duration[i] = RS_SPAN_LONG | row;
        }
    }
  return NULL;
}

static const char *
check_notes (const RsThread *thread, const RsSpanLevel *level, RsSpanNoteTable *notes, RsSectionPlace place)
{
  for (guint32 i = place.first; i < notes->rows.length; i++)
    notes->span[i] += place.level_base;
  if (!indexes_are_below (notes->span + place.first, notes->rows.length - place.first,
                          level->spans.rows.length, FALSE))
    return "span";
  return check_ascending (notes->span, place.first, notes->rows.length, "span")
             ?: place_payloads (thread, notes->first_field, notes->n_fields, notes->rows.length, place);
}

const char *
rs_capture_check_rows (const RsProfile *profile, const RsThread *thread, const RsSpanLevel *level,
                       RsRows *table, const RsTableLayout *layout, RsSectionPlace place)
{
  for (guint i = 0; i < layout->n_columns; i++)
    {
      const RsColumn *column = &layout->columns[i];

      if (!check_cells (profile, column,
                        rs_table_get_column (table, column) + (gsize) place.first * column->size,
                        table->length - place.first))
        return column->name;
    }

  if (layout == &rs_stack_layout)
    return check_stacks (&profile->stacks, place.first);
  if (layout == &rs_schema_field_layout)
    return check_ascending (profile->schema_fields.schema, place.first, table->length, "schema");
  if (layout == &rs_field_layout)
    return check_fields (profile, &thread->fields, place.first);
  if (layout == &rs_marker_layout)
    return check_markers (thread, (RsMarkerTable *) table, place);
  if (layout == &rs_wait_layout)
    return check_waits ((RsWaitTable *) table, place.first);
  if (layout == &rs_span_layout)
    return check_spans (level, (RsSpanTable *) table, place);
  if (layout == &rs_span_note_layout)
    return check_notes (thread, level, (RsSpanNoteTable *) table, place);
  return NULL;
}

static gboolean
is_json (const RsProfile *profile, RsStringIndex string, GArray *known)
{
  g_auto (RsJson) json = { 0 };

  if (string >= known->len)
    g_array_set_size (known, string + 1);
  if (known->data[string])
    return TRUE;
  rs_json_init (&json, rs_profile_get_string (profile, string),
                rs_profile_get_string_length (profile, string));
  rs_json_skip (&json);
  return known->data[string] = (char) rs_json_finish (&json, NULL);
}

const char *
rs_capture_check_json (const RsProfile *profile, const RsRows *table, const RsTableLayout *layout,
                       guint32 first, GArray *known)
{
  const RsSchemaFieldTable *declared = &profile->schema_fields;
  const RsFieldTable *fields = (const RsFieldTable *) table;

  for (guint32 i = first; layout == &rs_field_layout && i < table->length; i++)
    if (fields->kind[i] == RS_VALUE_JSON && !is_json (profile, fields->value[i].string, known))
      return "value";
  for (guint32 i = first; layout == &rs_property_layout && i < table->length; i++)
    if (!is_json (profile, profile->properties.json[i], known))
      return "json";
  for (guint32 i = first; layout == &rs_schema_field_layout && i < table->length; i++)
    if (declared->format[i] == RS_FIELD_FORMAT_TABLE && declared->text[i] != RS_EMPTY_STRING
        && !is_json (profile, declared->text[i], known))
      return "text";
  return NULL;
}
