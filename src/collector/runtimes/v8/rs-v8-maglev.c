#include "collector/runtimes/v8/rs-v8-maglev.h"

#include "symbols/rs-isa.h"

#define SAFEPOINT_HEADER_SIZE 16
#define MAX_SAFEPOINTS 65536
#define LONG_TAG 3
#define PC_DELTA_BITS 6

/* The modes of relocations that are followed by data, counted from that of a position in a script. */
enum
{
  MODE_FIRST_POOL = -2,
  MODE_POSITION = 0,
  MODE_INLINING,
  MODE_REASON,
  MODE_PC_JUMP = 5,
};

/* By offset. Relocations are written backwards, and each tells how far it is from the last. */
static GArray *
read_exits (const RsV8Heap *heap, const RsV8Code *code)
{
  const RsV8Layout *layout = heap->layout;
  guint64 stream = code->start - layout->stream_start + RS_V8_OBJECT_TAG;
  g_autoptr (GBytes) table = rs_v8_read_bytes (
      heap, rs_v8_read_object (heap, stream, layout->stream_relocations), layout->array_start);
  RsSlice backwards = rs_v8_slice_bytes (table);
  g_autofree guint8 *bytes = g_malloc (backwards.size);
  RsCursor cursor = rs_cursor_at ((RsSlice){ bytes, backwards.size }, 0);
  GArray *exits = g_array_new (FALSE, FALSE, sizeof (RsV8Position));
  guint32 offset = 0;

  for (gsize i = 0; i < backwards.size; i++)
    bytes[i] = backwards.data[backwards.size - 1 - i];
  while (rs_cursor_has_more (&cursor))
    {
      guint first = rs_cursor_read (&cursor, 1);
      int mode = (int) (first >> 2) - (int) layout->script_offset_mode;
      gint32 data;

      if (first % 4 != LONG_TAG)
        offset += first >> 2;
      else if (mode == MODE_PC_JUMP)
        offset += rs_cursor_read_uleb (&cursor) << PC_DELTA_BITS;
      else
        {
          offset += rs_cursor_read (&cursor, 1);
          data = (gint32) rs_cursor_read (&cursor, mode < MODE_FIRST_POOL ? 0 : mode == MODE_REASON ? 1 : 4);
          if (mode == MODE_POSITION)
            g_array_append_val (exits, ((RsV8Position){ (gint32) offset, data, -1 }));
          else if (mode == MODE_INLINING && exits->len > 0)
            g_array_index (exits, RsV8Position, exits->len - 1).inlining = data;
        }
    }
  return exits;
}

/* Notes that the instruction which ends at @end may leave by the exit at @exit_offset. */
static void
add_user (GArray *users, const GArray *exits, guint64 end, guint64 exit_offset)
{
  const RsV8Position *exit = rs_v8_search_positions (exits, (gint64) exit_offset);

  if (exit != NULL && (guint64) exit->offset == exit_offset && end <= G_MAXINT32)
    g_array_append_val (users, ((RsV8Position){ (gint32) end, exit->position, exit->inlining }));
}

static void
find_checks (const RsV8Heap *heap, const RsV8Code *code, const GArray *exits, GArray *users)
{
  gsize size = MIN ((guint32) g_array_index (exits, RsV8Position, 0).offset, code->size), offset = 0;
  g_autofree guint8 *bytes = g_malloc (size);
  guint64 target;

  if (rs_v8_read (heap, code->start + RS_V8_OBJECT_TAG, 0, bytes, size))
    while (rs_isa_next_jump ((RsSlice){ bytes, size }, 0, &offset, &target))
      add_user (users, exits, offset, target);
}

/* The table of safepoints follows the instructions. Its header says how wide the fields of an entry are: the
 * return address, the exit's number and offset plus 1 if there are exits, one byte, and registers. */
static void
find_calls (const RsV8Heap *heap, const RsV8Code *code, const GArray *exits, GArray *users)
{
  guint64 table = code->start + RS_V8_OBJECT_TAG, fields = code->size + heap->layout->safepoint_count;
  guint32 count = MIN (rs_v8_read_int (heap, table, fields), MAX_SAFEPOINTS),
          widths = rs_v8_read_int (heap, table, fields + 4);
  gsize pc_size = widths >> 4 & 7, index_size = widths >> 7 & 7,
        entry_size = 2 * pc_size + index_size + 1 + (widths >> 1 & 7);
  g_autofree guint8 *bytes = g_malloc (count * entry_size);
  RsSlice entries = { bytes, count * entry_size };

  if ((widths & 1) && rs_v8_read (heap, table, code->size + SAFEPOINT_HEADER_SIZE, bytes, entries.size))
    for (gsize at = 0; at < entries.size; at += entry_size)
      add_user (users, exits, rs_slice_get_field (entries, at, pc_size),
                rs_slice_get_field (entries, at + pc_size + index_size, pc_size) - 1);
}

static int
compare_offsets (gconstpointer a, gconstpointer b)
{
  return ((const RsV8Position *) a)->offset - ((const RsV8Position *) b)->offset;
}

GArray *
rs_v8_read_maglev_positions (const RsV8Heap *heap, const RsV8Code *code)
{
  g_autoptr (GArray) exits = heap->layout->script_offset_mode != 0 ? read_exits (heap, code) : NULL;
  GArray *users = g_array_new (FALSE, FALSE, sizeof (RsV8Position));
  gint32 start = 0;

  if (exits == NULL || exits->len == 0)
    return users;
  find_checks (heap, code, exits, users);
  find_calls (heap, code, exits, users);
  g_array_sort (users, compare_offsets);
  /* Nothing is known of what follows the last. */
  g_array_append_val (users, ((RsV8Position){ 0, -1, -1 }));
  for (guint i = 0; i < users->len; i++)
    {
      gint32 end = g_array_index (users, RsV8Position, i).offset;

      g_array_index (users, RsV8Position, i).offset = start;
      start = end;
    }
  return users;
}
