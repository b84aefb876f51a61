/* A Gecko thread's marker table. After the markers it holds the allocations, in the raw form, and then the
 * spans, level by level. */
#include "formats/gecko/rs-gecko-writer.h"
#include "model/markers/rs-marker.h"

typedef enum
{
  ROW_MARKER,
  ROW_REQUEST_START, /* A network marker is two rows: until the request is sent, and from then on. */
  ROW_ALLOCATION,
  ROW_SPAN,
} RowKind;

typedef struct
{
  RowKind kind;
  RsMarker marker;
  const RsGeckoType *type; /* NULL for a row without a payload. */
  guint32 index;           /* In the table that it comes from. */
  guint32 depth;
  guint8 span_flags;
} Row;

typedef struct
{
  RsGeckoWriter *writer;
  const RsThread *thread;
  RsJsonWriter *out;
} Context;

typedef void (*VisitFunc) (const Context *context, const Row *row);

static guint32
find_field (const Context *context, const RsMarker *marker, const char *key)
{
  for (guint32 field = marker->first_field; field < marker->first_field + marker->n_fields; field++)
    if (g_str_equal (rs_profile_get_string (context->writer->profile, context->thread->fields.key[field]),
                     key))
      return field;
  return RS_NONE;
}

/* Visits the first row, and makes @row the second. */
static void
split_request (const Context *context, Row *row, VisitFunc visit)
{
  guint32 field = find_field (context, &row->marker, "fetchStart");
  gint64 sent_ns =
      field != RS_NONE ? rs_time_from_ms (rs_field_get_number (&context->thread->fields, field)) : RS_NO_TIME;
  Row start = *row;

  start.kind = ROW_REQUEST_START;
  start.marker.end_ns = row->marker.start_ns = CLAMP (sent_ns, row->marker.start_ns, row->marker.end_ns);
  visit (context, &start);
}

G_ALWAYS_INLINE static inline void
visit_markers (const Context *context, VisitFunc visit)
{
  const RsMarkerTable *table = &context->thread->markers;

  for (guint32 i = 0; i < table->rows.length && !rs_json_writer_failed (context->out); i++)
    {
      Row row = { ROW_MARKER,
                  { table->start_ns[i], table->end_ns[i], table->name[i], table->category[i],
                    table->schema[i], table->stack[i], table->first_field[i], table->n_fields[i],
                    table->phase[i] } };

      if (row.marker.schema != RS_NONE || row.marker.n_fields > 0 || row.marker.stack != RS_NONE)
        row.type = rs_gecko_get_type (context->writer, row.marker.schema);
      if (G_UNLIKELY (row.type != NULL && row.type->is_network) && row.marker.phase == RS_MARKER_INTERVAL)
        split_request (context, &row, visit);
      visit (context, &row);
    }
}

static RsCategoryIndex
find_span_category (const RsGeckoWriter *self, RsStackIndex stack)
{
  RsStringIndex tier = self->profile->frames.tier[self->profile->stacks.frame[stack]];

  if (tier == RS_EMPTY_STRING)
    return self->stack_categories[stack];
  return GPOINTER_TO_UINT (g_hash_table_lookup (self->category_of_tier, GUINT_TO_POINTER (tier)));
}

G_ALWAYS_INLINE static inline void
visit_spans (const Context *context, VisitFunc visit)
{
  const RsGeckoWriter *self = context->writer;

  for (guint32 depth = 0; depth < context->thread->n_levels; depth++)
    {
      const RsSpanLevel *level = &context->thread->levels[depth];

      for (guint32 i = 0, note = 0; i < level->spans.rows.length && !rs_json_writer_failed (context->out);
           i++)
        {
          RsStackIndex stack = level->spans.stack[i];
          Row row = { ROW_SPAN, .type = rs_gecko_get_span_type (self), .depth = depth };

          row.marker =
              (RsMarker){ level->spans.start_ns[i],
                          rs_span_level_get_end (level, i),
                          self->profile->funcs.name[rs_profile_get_stack_func (self->profile, stack)],
                          find_span_category (self, stack),
                          .stack = stack,
                          .phase = RS_MARKER_INTERVAL };
          for (; note < level->notes.rows.length && level->notes.span[note] <= i; note++)
            {
              row.marker.first_field = level->notes.first_field[note];
              row.marker.n_fields = level->notes.n_fields[note];
              row.span_flags = level->notes.flags[note];
            }
          visit (context, &row);
        }
    }
}

static const char *
get_allocation_type (gboolean is_js)
{
  return is_js ? RS_GECKO_JS_ALLOCATION_TYPE : RS_GECKO_NATIVE_ALLOCATION_TYPE;
}

static void
visit_allocations (const Context *context, VisitFunc visit)
{
  const RsAllocationTable *table = &context->thread->allocations;
  RsStringIndex names[2];

  for (guint is_js = FALSE; is_js <= TRUE && table->rows.length > 0; is_js++)
    names[is_js] = rs_builder_intern_string (context->writer->builder, get_allocation_type (is_js), -1);
  for (guint32 i = 0; i < table->rows.length; i++)
    visit (context, &(Row){ ROW_ALLOCATION,
                            { table->time_ns[i], table->time_ns[i], names[table->is_js[i] != 0],
                              .stack = table->stack[i] },
                            .index = i });
}

static inline void
write_name (const Context *context, const Row *row)
{
  rs_json_write_uint (context->out, rs_gecko_number_string (context->writer, row->marker.name));
}

/* A lone half has both times too. Other readers ignore the one that its phase does not use. */
static inline void
write_start (const Context *context, const Row *row)
{
  rs_gecko_write_time (context->out, row->marker.start_ns);
}

static inline void
write_end (const Context *context, const Row *row)
{
  gboolean has_end = row->marker.phase != RS_MARKER_INSTANT || (row->type != NULL && row->type->is_network);

  rs_gecko_write_time (context->out, has_end ? row->marker.end_ns : RS_NO_TIME);
}

static inline void
write_phase (const Context *context, const Row *row)
{
  static const guint8 phases[] = { RS_GECKO_INSTANT, RS_GECKO_INTERVAL, RS_GECKO_START, RS_GECKO_END };

  rs_json_write_uint (context->out, phases[row->marker.phase]);
}

static inline void
write_category (const Context *context, const Row *row)
{
  rs_json_write_uint (context->out, row->marker.category);
}

/* Where the schema promises a string's index, a plain number would be taken for one. */
static RsStringIndex
to_string (RsGeckoWriter *self, RsValueKind kind, RsValue value)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  if (kind == RS_VALUE_STRING)
    return value.string;
  if (kind == RS_VALUE_INTEGER)
    return rs_builder_intern_printf (self->builder, "%" G_GINT64_FORMAT, value.integer);
  return rs_builder_intern_string (self->builder, g_ascii_dtostr (text, sizeof text, value.real), -1);
}

static void
write_field (const Context *context, const RsGeckoType *type, guint32 field)
{
  const RsFieldTable *fields = &context->thread->fields;
  RsGeckoWriter *self = context->writer;
  RsValueKind kind = fields->kind[field];
  RsValue value = fields->value[field];

  rs_json_interned_key (context->out, self->profile, rs_gecko_escape_key (self, fields->key[field]));
  if (kind >= RS_VALUE_INTEGER && kind <= RS_VALUE_STRING
      && rs_gecko_has_key (type->index_keys, fields->key[field]))
    rs_json_write_uint (context->out, rs_gecko_number_string (self, to_string (self, kind, value)));
  else if (kind == RS_VALUE_JSON && type->gc_phases != NULL)
    rs_gecko_write_gc_timings (self, type, rs_profile_get_string (self->profile, value.string));
  else
    rs_json_write_value (context->out, self->profile, kind, value);
}

static void
write_stack (const Context *context, const RsMarker *marker)
{
  static const char *const columns[] = { "stack", "time", NULL };
  guint32 stack = rs_gecko_number_stack (context->writer, marker->stack);
  RsJsonWriter *out = context->out;

  if (marker->stack == RS_NONE)
    return;
  rs_json_open (rs_json_key (out, context->writer->processed ? "cause" : "stack"), '{');
  if (context->writer->processed)
    rs_json_write_uint (rs_json_key (out, "stack"), stack);
  else
    {
      rs_gecko_open_rows (out, "samples", columns);
      rs_json_open (out, '[');
      rs_json_write_uint (out, stack);
      rs_gecko_write_time (out, marker->start_ns);
      rs_json_close (out, ']');
      rs_gecko_close_rows (out);
    }
  rs_json_close (out, '}');
}

static void
write_request_start (const Context *context, const Row *row)
{
  static const char *const keys[] = { "id", "URI", "pri" };

  rs_json_write_string (rs_json_key (context->out, "status"), "STATUS_START");
  rs_gecko_write_time (rs_json_key (context->out, "startTime"), row->marker.start_ns);
  rs_gecko_write_time (rs_json_key (context->out, "endTime"), row->marker.end_ns);
  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      guint32 field = find_field (context, &row->marker, keys[i]);

      if (field != RS_NONE)
        write_field (context, row->type, field);
    }
}

static void
write_thread_id (const Context *context)
{
  rs_json_write_id (context->out, context->writer->profile, context->thread->tid);
}

static void
write_allocation (const Context *context, const Row *row)
{
  const RsAllocationTable *table = &context->thread->allocations;
  RsJsonWriter *out = context->out;

  rs_json_write_int (rs_json_key (out, "size"), table->bytes[row->index]);
  rs_gecko_write_optional_text (context->writer, "className", table->class_name[row->index]);
  rs_json_write_uint (rs_json_key (out, "memoryAddress"), table->address[row->index]);
  rs_json_key (out, "threadId");
  write_thread_id (context);
  write_stack (context, &row->marker);
}

static void
write_data (const Context *context, const Row *row)
{
  const RsMarker *marker = &row->marker;

  if (row->type == NULL && row->kind != ROW_ALLOCATION)
    {
      rs_json_write_null (context->out);
      return;
    }
  rs_json_open (context->out, '{');
  rs_gecko_write_text (context->writer, "type", row->type != NULL ? row->type->name : marker->name);
  if (row->kind == ROW_ALLOCATION)
    write_allocation (context, row);
  else if (row->kind == ROW_REQUEST_START)
    write_request_start (context, row);
  else
    for (guint32 field = marker->first_field; field < marker->first_field + marker->n_fields; field++)
      write_field (context, row->type, field);
  if (row->kind == ROW_MARKER)
    write_stack (context, marker);
  else if (row->kind == ROW_SPAN)
    rs_gecko_number_stack (context->writer, marker->stack);
  rs_json_close (context->out, '}');
}

static void
write_raw_row (const Context *context, const Row *row)
{
  rs_json_open (context->out, '[');
  write_name (context, row);
  write_start (context, row);
  write_end (context, row);
  write_phase (context, row);
  write_category (context, row);
  write_data (context, row);
  rs_json_close (context->out, ']');
}

G_ALWAYS_INLINE static inline void
write_column (const Context *context, const char *key, VisitFunc write, gboolean has_markers)
{
  rs_json_open (rs_json_key (context->out, key), '[');
  if (has_markers)
    visit_markers (context, write);
  visit_spans (context, write);
  rs_json_close (context->out, ']');
}

static guint32
count_rows (const Context *context)
{
  const RsThread *thread = context->thread;
  const RsMarkerTable *markers = &thread->markers;
  guint32 count = markers->rows.length;

  for (guint32 i = 0; i < markers->rows.length; i++)
    count += rs_gecko_get_type (context->writer, markers->schema[i])->is_network
             && markers->phase[i] == RS_MARKER_INTERVAL;
  for (guint32 depth = 0; depth < thread->n_levels; depth++)
    count += thread->levels[depth].spans.rows.length;
  return count;
}

static void
write_allocation_table (const Context *context, gboolean is_js)
{
  const RsAllocationTable *table = &context->thread->allocations;
  g_autofree guint32 *rows = g_new (guint32, table->rows.length);
  RsGeckoWriter *self = context->writer;
  RsJsonWriter *out = context->out;
  gboolean has_addresses = FALSE;
  guint32 n = 0;

  for (guint32 i = 0; i < table->rows.length; i++)
    if (!table->is_js[i] == !is_js)
      has_addresses |= table->address[rows[n++] = i] != 0;
  if (n == 0)
    return;
  rs_json_open (rs_json_key (out, is_js ? "jsAllocations" : "nativeAllocations"), '{');
  RS_GECKO_WRITE_COLUMN (out, "time", n, rs_gecko_write_time (out, table->time_ns[rows[row]]));
  RS_GECKO_WRITE_COLUMN (out, "stack", n,
                         rs_gecko_write_index (out, rs_gecko_number_stack (self, table->stack[rows[row]])));
  RS_GECKO_WRITE_COLUMN (out, "weight", n, rs_json_write_int (out, table->bytes[rows[row]]));
  if (is_js)
    {
      RS_GECKO_WRITE_COLUMN (out, "className", n,
                             rs_json_write_interned (out, self->profile, table->class_name[rows[row]]));
      RS_GECKO_WRITE_COLUMN (out, "typeName", n, rs_json_write_string (out, ""));
      RS_GECKO_WRITE_COLUMN (out, "coarseType", n, rs_json_write_string (out, ""));
      RS_GECKO_WRITE_COLUMN (out, "inNursery", n, rs_json_write_bool (out, FALSE));
    }
  if (has_addresses)
    {
      RS_GECKO_WRITE_COLUMN (out, "memoryAddress", n, rs_json_write_uint (out, table->address[rows[row]]));
      RS_GECKO_WRITE_COLUMN (out, "threadId", n, write_thread_id (context));
    }
  rs_json_write_string (rs_json_key (out, "weightType"), "bytes");
  rs_gecko_close_columns (out, n);
}

void
rs_gecko_write_markers (RsGeckoWriter *self, const RsThread *thread)
{
  static const char *const columns[] = { "name", "startTime", "endTime", "phase", "category", "data", NULL };
  Context context = { self, thread, self->out };

  if (!self->processed)
    {
      rs_gecko_open_rows (self->out, "markers", columns);
      visit_markers (&context, write_raw_row);
      visit_allocations (&context, write_raw_row);
      visit_spans (&context, write_raw_row);
      rs_gecko_close_rows (self->out);
      return;
    }
  rs_json_open (rs_json_key (self->out, "markers"), '{');
  write_column (&context, "name", write_name, TRUE);
  write_column (&context, "startTime", write_start, TRUE);
  write_column (&context, "endTime", write_end, TRUE);
  write_column (&context, "phase", write_phase, TRUE);
  write_column (&context, "category", write_category, TRUE);
  write_column (&context, "data", write_data, TRUE);
  rs_gecko_close_columns (self->out, count_rows (&context));
  write_allocation_table (&context, FALSE);
  write_allocation_table (&context, TRUE);
}

static inline void
write_depth (const Context *context, const Row *row)
{
  rs_json_write_uint (context->out, row->depth);
}

static inline void
write_span_stack (const Context *context, const Row *row)
{
  rs_json_write_uint (context->out, rs_gecko_number_stack (context->writer, row->marker.stack));
}

static inline void
write_span_flags (const Context *context, const Row *row)
{
  rs_json_write_uint (context->out, row->span_flags);
}

void
rs_gecko_write_own_spans (RsGeckoWriter *self, const RsThread *thread)
{
  Context context = { self, thread, self->out };

  if (thread->n_levels == 0)
    return;
  rs_json_open (rs_json_key (self->out, "spans"), '{');
  write_column (&context, "depth", write_depth, FALSE);
  write_column (&context, "stack", write_span_stack, FALSE);
  write_column (&context, "flags", write_span_flags, FALSE);
  rs_json_close (self->out, '}');
}
