#include "collector/runtimes/v8/rs-v8-code.h"

#include "collector/host/rs-proc.h"
#include "collector/runtimes/v8/rs-v8-maglev.h"

#define BLOCK_SIZE 4096
#define CODE_ALIGNMENT 32
#define MAX_CODE_SIZE (1 << 20)
#define MAX_MISSES 65536
#define MAX_INLININGS 4096
#define RETRY_NS (200 * RS_NS_PER_MS)
#define REGEXP_KIND 3
#define ENTRY_OFFSET (-1)
#define UNKNOWN_OFFSET (-2)
/* The first two bytecodes are prefixes that widen the operands of the next. */
#define N_PREFIXES 2

typedef struct
{
  RsV8Function *function;
  RsV8Position call;
} Inlining;

/* ---- Tables of positions ---- */

static RsCursor
open_bytes (GBytes *bytes)
{
  return rs_cursor_at (rs_v8_slice_bytes (bytes), 0);
}

static gint64
read_zigzag (RsCursor *cursor)
{
  guint64 value = rs_cursor_read_uleb (cursor);

  return (gint64) ((value >> 1) ^ -(value & 1));
}

/* V8's SourcePosition. Its lowest bit marks a place in V8's own source. */
static RsV8Position
unpack_position (gint32 offset, guint64 bits)
{
  return (RsV8Position){ offset, bits & 1 ? -1 : (gint32) (bits >> 1 & 0x3fffffff) - 1,
                         (gint32) (bits >> 31 & 0xffff) - 1 };
}

/* Each entry has the differences from the one before. The first one's sign tells statements from expressions.
 */
static GArray *
read_positions (const RsV8Heap *heap, guint64 table)
{
  g_autoptr (GBytes) bytes = rs_v8_read_bytes (heap, table, heap->layout->array_start);
  GArray *positions = g_array_new (FALSE, FALSE, sizeof (RsV8Position));
  RsCursor cursor = open_bytes (bytes);
  guint32 offset = ENTRY_OFFSET;
  guint64 bits = 0;

  while (rs_cursor_has_more (&cursor))
    {
      gint64 step = read_zigzag (&cursor);
      RsV8Position position;

      offset += step >= 0 ? step : ~step;
      bits += read_zigzag (&cursor);
      position = unpack_position ((gint32) offset, bits);
      g_array_append_val (positions, position);
    }
  return positions;
}

/* The table has the size of the prologue, and then that of the code for each bytecode. */
static GArray *
read_baseline_positions (const RsV8Heap *heap, const RsV8Code *code)
{
  RsSlice sizes = heap->layout->bytecode_sizes;
  gsize n_bytecodes = sizes.size / (N_PREFIXES + 1);
  g_autoptr (GBytes) table = rs_v8_read_bytes (heap, code->table, heap->layout->array_start);
  g_autoptr (GBytes) bytecode = rs_v8_read_bytes (heap, code->data, heap->layout->bytecode_start);
  GArray *positions = g_array_new (FALSE, FALSE, sizeof (RsV8Position));
  RsCursor steps = open_bytes (table), bytecodes = open_bytes (bytecode);
  guint32 offset = rs_cursor_read_uleb (&steps), position = 0;

  g_array_append_val (positions, ((RsV8Position){ 0, ENTRY_OFFSET }));
  while (rs_cursor_has_more (&steps) && rs_cursor_has_more (&bytecodes))
    {
      guint first = rs_cursor_read (&bytecodes, 1), row = first < N_PREFIXES ? first + 1 : 0;
      guint opcode = row > 0 ? rs_cursor_read (&bytecodes, 1) : first;
      guint size = opcode < n_bytecodes ? sizes.data[row * n_bytecodes + opcode] : 0;

      if (size == 0)
        break;
      g_array_append_val (positions, ((RsV8Position){ (gint32) offset, (gint32) position }));
      rs_cursor_take (&bytecodes, size - 1);
      position += size + (row > 0);
      offset += rs_cursor_read_uleb (&steps);
    }
  /* The two end together if they were understood. */
  if (rs_cursor_has_more (&steps) || rs_cursor_has_more (&bytecodes) || bytecodes.failed || position == 0)
    g_array_set_size (positions, 0);
  return positions;
}

const RsV8Position *
rs_v8_search_positions (const GArray *positions, gint64 offset)
{
  guint low = 0, high = positions != NULL ? positions->len : 0;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (g_array_index (positions, RsV8Position, middle).offset <= offset)
        low = middle + 1;
      else
        high = middle;
    }
  return low > 0 ? &g_array_index (positions, RsV8Position, low - 1) : NULL;
}

static guint64
find_bytecode_table (const RsV8Heap *heap, guint64 shared)
{
  const RsV8Layout *layout = heap->layout;
  guint64 data = rs_v8_read_object (heap, shared, layout->shared_data);

  if (rs_v8_get_type (heap, data) == layout->code_type)
    data = rs_v8_read_object (heap, data, layout->code_data);
  return rs_v8_get_type (heap, data) == layout->bytecode_type
             ? rs_v8_read_object (heap, data, layout->bytecode_positions)
             : 0;
}

gint32
rs_v8_find_bytecode_position (RsV8Functions *functions, RsV8Function *function, guint64 shared, gint32 offset)
{
  const RsV8Heap *heap = &functions->process;
  const RsV8Position *found;

  /* V8 may make the table only later. */
  if (function->positions == NULL && rs_now_ns () - function->positions_read_ns > RETRY_NS)
    {
      guint64 table = find_bytecode_table (heap, shared);
      g_autoptr (GArray) positions = read_positions (heap, table);

      function->positions_read_ns = rs_now_ns ();
      if (positions->len > 0 && find_bytecode_table (heap, shared) == table
          && rs_v8_functions_find (functions, heap, shared) == function)
        function->positions = g_steal_pointer (&positions);
    }
  found = rs_v8_search_positions (function->positions, offset);
  return found != NULL ? found->position : -1;
}

/* ---- Generated code ---- */

static void
free_code (gpointer data)
{
  RsV8Code *code = data;

  g_array_unref (code->positions);
  g_array_unref (code->inlinings);
  g_free (code);
}

static int
compare_addresses (gconstpointer a, gconstpointer b, gpointer user_data)
{
  return (GPOINTER_TO_SIZE (a) > GPOINTER_TO_SIZE (b)) - (GPOINTER_TO_SIZE (a) < GPOINTER_TO_SIZE (b));
}

void
rs_v8_codes_init (RsV8Codes *self, RsV8Functions *functions, RsV8Collections *collections)
{
  *self = (RsV8Codes){ functions, collections, g_tree_new_full (compare_addresses, NULL, NULL, free_code),
                       g_hash_table_new (NULL, NULL) };
}

void
rs_v8_codes_clear (RsV8Codes *self)
{
  g_clear_pointer (&self->by_start, g_tree_unref);
  g_clear_pointer (&self->misses, g_hash_table_unref);
}

/* Instructions follow a header that points to a Code object, which points back to them. */
static gboolean
read_description (const RsV8Heap *heap, guint64 start, RsV8Code *out_code)
{
  const RsV8Layout *layout = heap->layout;
  guint64 object =
      rs_v8_read_object (heap, start - layout->stream_start + RS_V8_OBJECT_TAG, layout->stream_code);
  guint8 bytes[64];
  RsSlice fields = { bytes, sizeof bytes };
  guint32 kind, rank;

  if (!rs_v8_read (heap, object, 0, bytes, sizeof bytes)
      || rs_slice_get_field (fields, layout->code_start, 8) != start)
    return FALSE;
  kind = rs_slice_get_field (fields, layout->code_flags, 2) & layout->kind_mask;
  rank = kind - layout->baseline_kind;
  *out_code = (RsV8Code){
    .tier = rank <= RS_V8_TURBOFAN - RS_V8_BASELINE ? RS_V8_BASELINE + rank : RS_V8_UNKNOWN_TIER,
    .is_regexp = kind == REGEXP_KIND,
    .data = rs_slice_get_field (fields, layout->code_data, 8),
    .start = start,
    .size = rs_slice_get_field (fields, layout->code_size, 4),
    .table = rs_slice_get_field (fields, layout->code_positions, 8),
  };
  return TRUE;
}

static gboolean
is_unchanged (const RsV8Heap *heap, const RsV8Code *code)
{
  RsV8Code now;

  return read_description (heap, code->start, &now) && now.tier == code->tier && now.data == code->data
         && now.size == code->size && now.table == code->table;
}

/* Looks for the nearest header before @address. */
static gboolean
search_description (const RsV8Heap *heap, guint64 address, RsV8Code *out_code)
{
  guint64 words[BLOCK_SIZE / 8], header_size = heap->layout->stream_start;

  for (guint64 block = address - address % BLOCK_SIZE;
       address - block < MAX_CODE_SIZE && rs_v8_read (heap, block + RS_V8_OBJECT_TAG, 0, words, sizeof words);
       block -= BLOCK_SIZE)
    for (guint64 end = BLOCK_SIZE; end >= CODE_ALIGNMENT; end -= CODE_ALIGNMENT)
      {
        const guint64 *header = &words[(end - MIN (header_size, CODE_ALIGNMENT)) / 8];

        if (block + end <= address && rs_v8_is_object (header[0]) && rs_v8_is_object (header[1])
            && read_description (heap, block + end, out_code))
          return address - out_code->start < out_code->size;
      }
  return FALSE;
}

/* An entry has the position of the call, and the callee's index among the code's literals. */
static void
read_inlinings (RsV8Functions *functions, RsV8Code *code)
{
  const RsV8Heap *heap = &functions->process;
  const RsV8Layout *layout = heap->layout;
  guint64 literals = rs_v8_read_element (heap, code->data, layout->literals_index);
  guint64 shared = rs_v8_read_element (heap, code->data, layout->shared_index);
  g_autoptr (GBytes) table = rs_v8_read_bytes (
      heap, rs_v8_read_element (heap, code->data, layout->inlinings_index), layout->array_start);
  RsCursor cursor = open_bytes (table);

  if (layout->wrapper_shared != 0)
    shared = rs_v8_read_object (heap, shared, layout->wrapper_shared);
  code->function = rs_v8_functions_find (functions, heap, shared);
  while (code->function != NULL && rs_cursor_has_more (&cursor) && code->inlinings->len < MAX_INLININGS)
    {
      Inlining inlining = { code->function, unpack_position (0, rs_cursor_read (&cursor, 8)) };
      gint32 index = (gint32) rs_cursor_read (&cursor, 8);

      if (index != -1)
        inlining.function =
            rs_v8_functions_find (functions, heap, rs_v8_read_element (heap, literals, index));
      g_array_append_val (code->inlinings, inlining);
    }
}

/* Whether no full collection has ended since the stack's epoch was found. */
static gboolean
is_same_epoch (RsV8Codes *self)
{
  gint64 now_ns = rs_now_ns ();
  const RsV8Tracer *tracer =
      self->has_epochs ? rs_v8_collections_find (self->collections, self->functions->thread, 0, now_ns)
                       : NULL;

  return tracer == NULL || rs_v8_tracer_find_epoch (tracer, now_ns).serial == self->epoch.serial;
}

static RsV8Code *
read_code (RsV8Codes *self, guint64 address)
{
  const RsV8Heap *heap = &self->functions->process;
  gint64 now_ns = rs_now_ns ();
  RsV8Code description, *code;

  if (!search_description (heap, address, &description))
    return NULL;
  code = g_memdup2 (&description, sizeof description);
  code->checked_ns = now_ns;
  code->epoch = self->epoch.serial;
  code->inlinings = g_array_new (FALSE, FALSE, sizeof (Inlining));
  if (code->tier == RS_V8_BASELINE)
    code->positions = read_baseline_positions (heap, code);
  else if (code->tier == RS_V8_MAGLEV)
    code->positions = rs_v8_read_maglev_positions (heap, code);
  else
    code->positions = read_positions (heap, code->tier == RS_V8_TURBOFAN ? code->table : 0);
  if (code->tier > RS_V8_BASELINE)
    read_inlinings (self->functions, code);
  if (!is_unchanged (heap, code) || !is_same_epoch (self))
    {
      free_code (code);
      return NULL;
    }
  g_tree_replace (self->by_start, GSIZE_TO_POINTER (code->start), code);
  return code;
}

/* Without epochs, all that can be done is to compare it with the process, unless that has ended. */
static gboolean
seems_unchanged (const RsV8Heap *heap, RsV8Code *code, gint64 time_ns)
{
  guint8 byte;

  if (code->checked_ns >= time_ns)
    return TRUE;
  code->checked_ns = rs_now_ns ();
  return is_unchanged (heap, code) || !rs_v8_read (heap, code->start + RS_V8_OBJECT_TAG, 0, &byte, 1);
}

static RsV8Code *
recall_code (RsV8Codes *self, guint64 address, gint64 time_ns)
{
  GTreeNode *next = g_tree_upper_bound (self->by_start, GSIZE_TO_POINTER (address));
  GTreeNode *node = next != NULL ? g_tree_node_previous (next) : g_tree_node_last (self->by_start);
  RsV8Code *code = node != NULL ? g_tree_node_value (node) : NULL;

  if (code == NULL)
    return NULL;
  if (self->has_epochs ? code->epoch == self->epoch.serial
                       : seems_unchanged (&self->functions->process, code, time_ns))
    return address - code->start < code->size ? code : NULL;
  /* It would hide newer code that starts before it. */
  if (!self->has_epochs || self->epoch.is_current)
    g_tree_remove (self->by_start, GSIZE_TO_POINTER (code->start));
  return NULL;
}

RsV8Code *
rs_v8_codes_find (RsV8Codes *self, guint64 address, gint64 time_ns)
{
  RsV8Code *code;
  gpointer missed_ns;

  if (self->has_epochs && self->epoch.serial == 0)
    return NULL;
  code = recall_code (self, address, time_ns);
  if (code != NULL || (self->has_epochs && !self->epoch.is_current)
      || (g_hash_table_lookup_extended (self->misses, GSIZE_TO_POINTER (address), NULL, &missed_ns)
          && time_ns - (gint64) GPOINTER_TO_SIZE (missed_ns) < RETRY_NS))
    return code;
  code = read_code (self, address);
  if (g_hash_table_size (self->misses) >= MAX_MISSES)
    g_hash_table_remove_all (self->misses);
  if (code == NULL)
    g_hash_table_insert (self->misses, GSIZE_TO_POINTER (address), GSIZE_TO_POINTER (time_ns));
  return code;
}

gint32
rs_v8_code_find_bytecode_offset (const RsV8Code *self, guint64 address)
{
  const RsV8Position *found = rs_v8_search_positions (self->positions, (gint64) (address - self->start));

  return found != NULL ? found->position : UNKNOWN_OFFSET;
}

void
rs_v8_code_list_places (const RsV8Code *self, guint64 address, GArray *places)
{
  const RsV8Position *at = rs_v8_search_positions (self->positions, (gint64) (address - self->start));

  /* A caller is listed before its callees. */
  for (guint limit = self->inlinings->len; at != NULL && (guint) at->inlining < limit;)
    {
      const Inlining *inlining = &g_array_index (self->inlinings, Inlining, at->inlining);

      g_array_append_val (places, ((RsV8Place){ inlining->function, at->position }));
      limit = at->inlining;
      at = &inlining->call;
    }
  g_array_append_val (places,
                      ((RsV8Place){ self->function, at != NULL && at->inlining < 0 ? at->position : -1 }));
}
