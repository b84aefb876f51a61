/* Pairs the rows of a Gecko thread's marker table, and sorts out those that are allocations or spans. */
#include <glib/gi18n-lib.h>

#include "formats/gecko/rs-gecko-reader.h"
#include "model/markers/rs-marker.h"

enum
{
  MARKER_NAME,
  MARKER_START,
  MARKER_END,
  MARKER_PHASE,
  MARKER_CATEGORY,
  MARKER_DATA,
  MARKER_TIME
};

static const RsCellColumn marker_columns[] = {
  { "name" },     { "startTime", RS_CELL_TIME }, { "endTime", RS_CELL_TIME }, { "phase" },
  { "category" }, { "data", RS_CELL_PAYLOAD },   { "time", RS_CELL_TIME },    { NULL },
};

enum
{
  SPAN_DEPTH,
  SPAN_STACK,
  SPAN_FLAGS
};

static const RsCellColumn span_columns[] = { { "depth" }, { "stack" }, { "flags" }, { NULL } };

typedef struct
{
  RsRange range; /* Until a start or an end is known, it equals the other. */
  const RsGeckoPayload *payload;
  RsStringIndex name;
  guint32 link;  /* Of a start: the end that closes it; while it is open, the one opened before it. */
  guint8 phase;  /* RsGeckoPhase */
  guint8 closed; /* An end that has its start. */
} Row;

void
rs_gecko_read_markers (RsGeckoReader *self)
{
  rs_gecko_read_table (self, &self->markers, marker_columns);
}

void
rs_gecko_read_own_spans (RsGeckoReader *self)
{
  rs_cell_table_read_columns (&self->spans, span_columns, &self->source);
}

static gboolean
has_type (const RsGeckoReader *self, const Row *row, RsGeckoWord type)
{
  return row->payload->type == self->words[type];
}

/* RS_CELL_NULL if there is no such field. */
static gint64
get_bits (const RsGeckoReader *self, const Row *row, RsGeckoWord key, RsValueKind kind)
{
  const RsFieldTable *fields = &self->scratch.fields;
  guint32 field = rs_gecko_find_field (self, row->payload, key);

  return field != RS_NONE && fields->kind[field] == kind ? fields->value[field].integer : RS_CELL_NULL;
}

static double
get_number (const RsGeckoReader *self, const Row *row, RsGeckoWord key)
{
  guint32 field = rs_gecko_find_field (self, row->payload, key);

  return field != RS_NONE ? rs_field_get_number (&self->scratch.fields, field) : NAN;
}

/* Before phases, a marker had one time and its payload told the rest. */
static void
time_old_row (const RsGeckoReader *self, Row *row, gint64 time_ns)
{
  gint64 half = get_bits (self, row, RS_WORD_INTERVAL, RS_VALUE_STRING);
  RsRange stated = { rs_time_from_ms (get_number (self, row, RS_WORD_START_TIME)),
                     rs_time_from_ms (get_number (self, row, RS_WORD_END_TIME)) };

  row->range = (RsRange){ time_ns, time_ns };
  row->phase = RS_GECKO_INSTANT;
  if (has_type (self, row, RS_WORD_TRACING) && half == self->words[RS_WORD_START])
    row->phase = RS_GECKO_START;
  else if (has_type (self, row, RS_WORD_TRACING) && half == self->words[RS_WORD_END])
    row->phase = RS_GECKO_END;
  else if (stated.start_ns != RS_NO_TIME && stated.end_ns != RS_NO_TIME)
    {
      row->range = stated;
      row->phase = stated.start_ns != stated.end_ns ? RS_GECKO_INTERVAL : RS_GECKO_INSTANT;
    }
}

static void
time_row (RsGeckoReader *self, Row *row, guint32 index)
{
  const RsCellTable *table = &self->markers;
  gint64 phase = rs_cell_get (table, MARKER_PHASE, index, RS_GECKO_INSTANT);
  RsRange *range = &row->range;

  if (rs_cell_table_has (table, MARKER_TIME))
    time_old_row (self, row, rs_cell_get (table, MARKER_TIME, index, RS_NO_TIME));
  else if (rs_gecko_check_index (self, table, "phase", phase, RS_GECKO_N_PHASES))
    {
      row->phase = phase;
      *range = (RsRange){ rs_cell_get (table, MARKER_START, index, RS_NO_TIME),
                          rs_cell_get (table, MARKER_END, index, RS_NO_TIME) };
    }
  /* Other writers leave junk in the time that a phase does not use. */
  if (range->start_ns == RS_NO_TIME
      || (row->phase == RS_GECKO_END && !self->own && range->end_ns != RS_NO_TIME))
    range->start_ns = range->end_ns;
  if (row->phase == RS_GECKO_INSTANT || (row->phase == RS_GECKO_START && !self->own))
    range->end_ns = range->start_ns;
  if (range->start_ns == RS_NO_TIME)
    rs_gecko_fail (self, table->place, _ ("Marker %u of this table has no time"), index);
  *range = (RsRange){ rs_gecko_shift (self, range->start_ns),
                      rs_gecko_shift (self, MAX (range->start_ns, range->end_ns)) };
}

static void
load_row (RsGeckoReader *self, Row *row, guint32 index)
{
  static const RsGeckoPayload no_payload = { .stack = -1 };
  const RsCellTable *table = &self->markers;
  gint64 payload = rs_cell_get (table, MARKER_DATA, index, -1);

  *row = (Row){
    .payload = payload >= 0 ? &g_array_index (self->payloads, RsGeckoPayload, payload) : &no_payload,
    .name = rs_gecko_get_string (self, table, rs_cell_get (table, MARKER_NAME, index, -1)),
    .link = RS_NONE,
  };
  time_row (self, row, index);
}

/* The rows that are open, each table holding the newest under its key. */
typedef struct
{
  Row *rows;
  GHashTable *by_name, *requests, *windows;
} Pairing;

static Row *
swap_open (GHashTable *open, gint64 key, Row *row)
{
  /* g_direct_hash () uses only the low 32 bits, so the high ones are mixed in. */
  gpointer folded = GSIZE_TO_POINTER ((guint64) key ^ (guint64) key >> 32);
  Row *old = g_hash_table_lookup (open, folded);

  if (row != NULL)
    g_hash_table_insert (open, folded, row);
  else
    g_hash_table_remove (open, folded);
  return old;
}

static void
join (const Pairing *pairing, Row *start, Row *end)
{
  start->link = end - pairing->rows;
  start->range.end_ns = MAX (end->range.end_ns, start->range.start_ns);
  start->phase = RS_GECKO_INTERVAL;
  end->closed = TRUE;
}

static gint64
get_key (const RsGeckoReader *self, const Row *row, RsGeckoWord key)
{
  guint32 field = rs_gecko_find_field (self, row->payload, key);

  return field != RS_NONE ? self->scratch.fields.value[field].integer : 0;
}

/* A network request has two rows: one for the time before it is sent, and one for after. */
static void
pair_request (RsGeckoReader *self, const Pairing *pairing, Row *row)
{
  gboolean opens = get_bits (self, row, RS_WORD_STATUS, RS_VALUE_STRING) == self->words[RS_WORD_STATUS_START];
  Row *start = swap_open (pairing->requests, get_key (self, row, RS_WORD_ID), opens ? row : NULL);

  if (opens)
    row->phase = RS_GECKO_START;
  else if (start != NULL)
    join (pairing, start, row);
}

/* A screenshot lasts until the next of its window. Newer files instead have a start and an end row for each,
 * with the window in their name. */
static void
pair_screenshot (RsGeckoReader *self, const Pairing *pairing, Row *row)
{
  gboolean is_last = row->name == self->words[RS_WORD_WINDOW_DESTROYED];
  Row *previous = swap_open (pairing->windows, get_key (self, row, RS_WORD_WINDOW_ID), is_last ? NULL : row);

  if (!is_last)
    row->phase = RS_GECKO_START;
  if (previous != NULL)
    {
      previous->range.end_ns = MAX (row->range.start_ns, previous->range.start_ns);
      previous->phase = RS_GECKO_INTERVAL;
    }
}

static void
pair_halves (const Pairing *pairing, Row *row)
{
  Row *open = swap_open (pairing->by_name, row->name, row);

  if (row->phase == RS_GECKO_START)
    {
      row->link = open != NULL ? (guint32) (open - pairing->rows) : RS_NONE;
      return;
    }
  swap_open (pairing->by_name, row->name,
             open != NULL && open->link != RS_NONE ? &pairing->rows[open->link] : NULL);
  if (open != NULL)
    join (pairing, open, row);
}

static gboolean
needs_pairing (const RsGeckoReader *self, const Row *row)
{
  return row->phase == RS_GECKO_START || row->phase == RS_GECKO_END || has_type (self, row, RS_WORD_NETWORK)
         || has_type (self, row, RS_WORD_SCREENSHOT);
}

static int
compare_ends (gconstpointer a, gconstpointer b)
{
  const Row *left = *(Row *const *) a, *right = *(Row *const *) b;

  return RS_COMPARE (left->range.end_ns, right->range.end_ns);
}

static void
pair_rows (RsGeckoReader *self, Row *rows, guint32 n_rows)
{
  g_autoptr (GPtrArray) order = g_ptr_array_new ();
  g_autoptr (GHashTable) by_name = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) requests = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) windows = g_hash_table_new (NULL, NULL);
  Pairing pairing = { rows, by_name, requests, windows };

  for (guint32 i = 0; i < n_rows; i++)
    if (needs_pairing (self, &rows[i]))
      g_ptr_array_add (order, &rows[i]);
  if (!self->processed)
    g_ptr_array_sort (order, compare_ends);
  for (guint i = 0; i < order->len; i++)
    {
      Row *row = order->pdata[i];

      if (has_type (self, row, RS_WORD_NETWORK))
        pair_request (self, &pairing, row);
      else if (has_type (self, row, RS_WORD_SCREENSHOT)
               && (row->phase < RS_GECKO_START || row->name == self->words[RS_WORD_SCREENSHOT]))
        pair_screenshot (self, &pairing, row);
      else
        pair_halves (&pairing, row);
    }
}

/* Ringside writes a paired marker as one row, so a start or end row in its files has no partner. Only a
 * network request is two rows, side by side. */
static void
pair_own_rows (RsGeckoReader *self, Row *rows, guint32 n_rows)
{
  for (guint32 i = 0; i + 1 < n_rows; i++)
    if (has_type (self, &rows[i], RS_WORD_NETWORK) && rows[i].phase == RS_GECKO_INTERVAL && !rows[i].closed)
      join (&(Pairing){ rows }, &rows[i], &rows[i + 1]);
}

static RsRange
find_extent (const RsThread *thread, const Row *rows, guint32 n_rows)
{
  const RsSampleTable *samples = &thread->samples;
  RsRange extent = { RS_MAX_TIME, -RS_MAX_TIME };
  guint32 last = samples->rows.length - 1;

  if (samples->rows.length > 0)
    extent =
        (RsRange){ samples->time_ns[0], MIN (samples->time_ns[last] + samples->wall_ns[last], RS_MAX_TIME) };
  for (guint32 i = 0; i < n_rows; i++)
    extent =
        (RsRange){ MIN (extent.start_ns, rows[i].range.start_ns), MAX (extent.end_ns, rows[i].range.end_ns) };
  return extent;
}

static void
add_allocation (RsGeckoReader *self, RsThread *thread, const Row *row)
{
  gint64 whole_address = get_bits (self, row, RS_WORD_ADDRESS, RS_VALUE_INTEGER);
  gint64 class_name = get_bits (self, row, RS_WORD_CLASS_NAME, RS_VALUE_STRING);
  double bytes = get_number (self, row, RS_WORD_SIZE), address = get_number (self, row, RS_WORD_ADDRESS);
  RsAllocation allocation = {
    .time_ns = row->range.start_ns,
    .stack = rs_gecko_get_stack (self, &self->markers, row->payload->stack, FALSE),
    .bytes = fabs (bytes) < 0x1p62 ? (gint64) bytes : 0,
    .address = whole_address != RS_CELL_NULL     ? (guint64) whole_address
               : address > 0 && address < 0x1p64 ? (guint64) address
                                                 : 0,
    .class_name = MAX (class_name, RS_EMPTY_STRING),
    .is_js = has_type (self, row, RS_WORD_JS_ALLOCATION),
  };

  rs_thread_add_allocation (thread, &allocation);
}

/* The second row's own start is when the request was sent. */
static void
add_request_fields (RsGeckoReader *self, RsThread *thread, const Row *start, const Row *end)
{
  RsFieldTable *fields = &thread->fields;
  guint32 first = fields->rows.length;

  rs_gecko_add_fields (self, thread, end->payload, NULL);
  if (self->own)
    return;
  for (guint32 field = first; field < fields->rows.length; field++)
    if (fields->key[field] == self->words[RS_WORD_START_TIME])
      {
        fields->kind[field] = RS_VALUE_REAL;
        fields->value[field].real = (double) start->range.start_ns / RS_NS_PER_MS;
      }
  if (rs_gecko_find_field (self, end->payload, RS_WORD_FETCH_START) == RS_NONE)
    rs_thread_add_field (thread, self->words[RS_WORD_FETCH_START], RS_VALUE_REAL,
                         (RsValue){ .real = (double) end->range.start_ns / RS_NS_PER_MS });
}

static void
add_marker (RsGeckoReader *self, RsThread *thread, const Row *rows, guint32 index, RsRange extent)
{
  static const guint8 phases[] = { RS_MARKER_INSTANT, RS_MARKER_INTERVAL, RS_MARKER_UNENDED,
                                   RS_MARKER_UNSTARTED };
  const Row *row = &rows[index];
  const Row *end = row->phase == RS_GECKO_INTERVAL && row->link != RS_NONE ? &rows[row->link] : row;
  const RsCellTable *table = &self->markers;
  RsCategoryIndex category =
      rs_gecko_get_category (self, table, rs_cell_get (table, MARKER_CATEGORY, index, -1));
  RsMarker marker = {
    .start_ns = row->phase == RS_GECKO_END && !self->own ? extent.start_ns : row->range.start_ns,
    .end_ns = row->phase == RS_GECKO_START && !self->own ? extent.end_ns : row->range.end_ns,
    .name = end->name,
    .category = category != RS_NONE ? category : RS_CATEGORY_OTHER,
    .schema = end->payload->type != RS_EMPTY_STRING ? end->payload->type : row->payload->type,
    .stack = rs_gecko_get_stack (self, table, (end->payload->stack >= 0 ? end : row)->payload->stack, FALSE),
    .first_field = thread->fields.rows.length,
    .phase = phases[row->phase],
  };

  if (end != row && has_type (self, row, RS_WORD_NETWORK))
    add_request_fields (self, thread, row, end);
  else
    {
      if (end != row)
        rs_gecko_add_fields (self, thread, row->payload, end->payload);
      rs_gecko_add_fields (self, thread, end->payload, NULL);
    }
  marker.n_fields = thread->fields.rows.length - marker.first_field;
  rs_thread_add_marker (thread, &marker);
}

/* Ringside writes spans as the last markers, level by level. */
static void
add_span (RsGeckoReader *self, RsThread *thread, const Row *row, guint32 index)
{
  const RsCellTable *table = &self->spans;
  gint64 depth = rs_cell_get (table, SPAN_DEPTH, index, -1),
         stack = rs_cell_get (table, SPAN_STACK, index, -1);
  guint8 flags = rs_cell_get (table, SPAN_FLAGS, index, 0) & (RS_SPAN_UNENDED | RS_SPAN_UNSTARTED);
  guint32 first_field = thread->fields.rows.length;
  RsSpanLevel *level;

  if (!rs_gecko_check_index (self, table, "depth", depth, self->names.stacks.length + table->length)
      || !rs_gecko_check_index (self, table, "stack", stack, self->names.stacks.length))
    return;
  level = rs_thread_ensure_level (thread, depth);
  if (level->spans.rows.length > 0
      && row->range.start_ns < level->spans.start_ns[level->spans.rows.length - 1])
    {
      rs_gecko_fail (self, table->place, _ ("Span %u of this table starts before the one before it"), index);
      return;
    }
  rs_span_level_add (level, row->range.start_ns, row->range.end_ns,
                     rs_gecko_get_stack (self, table, stack, FALSE));
  rs_gecko_add_fields (self, thread, row->payload, NULL);
  if (flags != 0 || row->payload->n_fields > 0)
    rs_span_level_add_note (level, first_field, row->payload->n_fields, flags);
}

void
rs_gecko_add_markers (RsGeckoReader *self, RsThread *thread)
{
  guint32 n_rows = self->markers.length - MIN (self->spans.length, self->markers.length);
  g_autofree Row *rows = NULL;
  RsRange extent;

  if (!rs_import_reserve (self->json, &thread->markers.rows, &rs_marker_layout, n_rows)
      || !rs_import_reserve (self->json, &thread->fields.rows, &rs_field_layout,
                             self->scratch.fields.rows.length))
    return;
  rows = g_new (Row, n_rows);

  for (guint32 i = 0; i < n_rows && !rs_json_failed (self->json); i++)
    load_row (self, &rows[i], i);
  if (rs_json_failed (self->json))
    return;
  extent = find_extent (thread, rows, n_rows);
  (self->own ? pair_own_rows : pair_rows) (self, rows, n_rows);

  for (guint32 i = 0; i < n_rows; i++)
    if (!self->processed
        && (has_type (self, &rows[i], RS_WORD_JS_ALLOCATION)
            || has_type (self, &rows[i], RS_WORD_NATIVE_ALLOCATION)))
      add_allocation (self, thread, &rows[i]);
    else if (!rows[i].closed)
      add_marker (self, thread, rows, i, extent);

  for (guint32 i = n_rows; i < self->markers.length && !rs_json_failed (self->json); i++)
    {
      Row row;

      load_row (self, &row, i);
      if (!rs_json_failed (self->json))
        add_span (self, thread, &row, i - n_rows);
    }
}
