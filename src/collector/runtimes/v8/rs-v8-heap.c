#include "collector/runtimes/v8/rs-v8-heap.h"

#include "collector/host/rs-proc.h"

#define WEAK_TAG 2
#define MAX_ARRAY_SIZE (16 << 20)
#define MAX_STRING_PARTS 4096
#define MAX_STRING_DEPTH 256

static gboolean
read_copied (const RsV8Heap *heap, guint64 object, guint64 offset, guint8 *buffer, gsize size)
{
  while (size > 0)
    {
      guint64 within = offset % RS_V8_CHUNK_SIZE, length = MIN (size, RS_V8_CHUNK_SIZE - within);
      guint64 address = offset < RS_V8_CHUNK_SIZE ? object : object - RS_V8_OBJECT_TAG + offset - within;
      const RsV8Chunk *chunk = g_hash_table_lookup (heap->chunks, GSIZE_TO_POINTER (address));

      if (chunk == NULL || within + length > MIN (chunk->size, RS_V8_CHUNK_SIZE))
        return FALSE;
      memcpy (buffer, (const guint8 *) chunk->words + within, length);
      buffer += length;
      offset += length;
      size -= length;
    }
  return TRUE;
}

static gboolean
read_process (const RsV8Heap *heap, guint64 address, void *buffer, gsize size)
{
  return heap->chunks == NULL
         && rs_proc_read_memory (address, buffer, size, GINT_TO_POINTER (heap->pid)) == size;
}

gboolean
rs_v8_read (const RsV8Heap *heap, guint64 object, guint64 offset, void *buffer, gsize size)
{
  if (!rs_v8_is_object (object))
    return FALSE;
  return heap->chunks != NULL ? read_copied (heap, object, offset, buffer, size)
                              : read_process (heap, object - RS_V8_OBJECT_TAG + offset, buffer, size);
}

guint64
rs_v8_read_word (const RsV8Heap *heap, guint64 object, guint64 offset)
{
  guint64 word;

  return rs_v8_read (heap, object, offset, &word, sizeof word) ? word : 0;
}

guint32
rs_v8_read_int (const RsV8Heap *heap, guint64 object, guint64 offset)
{
  guint32 value;

  return rs_v8_read (heap, object, offset, &value, sizeof value) ? value : 0;
}

gint32
rs_v8_read_smi (const RsV8Heap *heap, guint64 object, guint64 offset)
{
  return (gint32) (rs_v8_read_word (heap, object, offset) >> 32);
}

guint64
rs_v8_follow_move (const RsV8Heap *heap, guint64 object)
{
  /* In the process, the new place may have been reused as well. */
  guint64 map = heap->chunks != NULL ? rs_v8_read_word (heap, object, 0) : 0;

  return map != 0 && map % 8 == 0 ? map + RS_V8_OBJECT_TAG : object;
}

guint64
rs_v8_read_object (const RsV8Heap *heap, guint64 object, guint64 offset)
{
  guint64 word = rs_v8_read_word (heap, object, offset) & ~(guint64) WEAK_TAG;

  return rs_v8_is_object (word) ? rs_v8_follow_move (heap, word) : 0;
}

guint64
rs_v8_read_element (const RsV8Heap *heap, guint64 array, guint32 index)
{
  if ((gint64) index >= rs_v8_read_smi (heap, array, heap->layout->array_length))
    return 0;
  return rs_v8_read_object (heap, array, heap->layout->array_start + (guint64) index * 8);
}

guint32
rs_v8_get_type (const RsV8Heap *heap, guint64 object)
{
  guint64 map = rs_v8_read_word (heap, object, 0), offset = heap->layout->recipe.map_type;
  guint16 type;

  if (!rs_v8_is_object (map))
    return RS_V8_NO_TYPE;
  return (heap->chunks != NULL
              ? read_copied (heap, map - RS_V8_OBJECT_TAG, offset, (guint8 *) &type, sizeof type)
              : rs_v8_read (heap, map, offset, &type, sizeof type))
             ? type
             : RS_V8_NO_TYPE;
}

GBytes *
rs_v8_read_bytes (const RsV8Heap *heap, guint64 array, guint32 start)
{
  gint32 size = rs_v8_read_smi (heap, array, heap->layout->array_length);
  g_autofree guint8 *bytes = size > 0 && size <= MAX_ARRAY_SIZE ? g_malloc (size) : NULL;

  if (bytes == NULL || !rs_v8_read (heap, array, start, bytes, size))
    return NULL;
  return g_bytes_new_take (g_steal_pointer (&bytes), size);
}

RsSlice
rs_v8_slice_bytes (GBytes *bytes)
{
  return bytes != NULL ? (RsSlice){ g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes) }
                       : (RsSlice){ 0 };
}

/* ---- Strings ---- */

/* A range of a string's characters, and where they go. */
typedef struct
{
  guint64 string;
  guint32 start, length;
  gunichar2 *to;
} Part;

static gboolean
read_characters (const RsV8Heap *heap, Part part, guint32 type)
{
  gsize width = type & RS_V8_ONE_BYTE ? 1 : 2, offset = part.start * width, size = part.length * width;
  const guint8 *narrow = (const guint8 *) part.to;

  if ((type & RS_V8_STRING_FORM) == RS_V8_SEQUENTIAL
          ? !rs_v8_read (heap, part.string, RS_V8_STRING_FIRST + offset, part.to, size)
          : (type & RS_V8_UNCACHED)
                || !read_process (heap, rs_v8_read_word (heap, part.string, RS_V8_STRING_SECOND) + offset,
                                  part.to, size))
    return FALSE;
  for (guint32 i = part.length; width == 1 && i-- > 0;)
    part.to[i] = narrow[i];
  return TRUE;
}

/* Returns the part that lies in the second half of a concatenation, and leaves the other in @part. */
static Part
split_cons (const RsV8Heap *heap, Part *part)
{
  guint64 first = rs_v8_read_object (heap, part->string, RS_V8_STRING_FIRST);
  guint32 first_length = rs_v8_read_int (heap, first, RS_V8_STRING_LENGTH);
  guint32 skipped = MIN (part->start, first_length), taken = MIN (part->length, first_length - skipped);
  Part second = { rs_v8_read_object (heap, part->string, RS_V8_STRING_SECOND), part->start - skipped,
                  part->length - taken, part->to + taken };

  *part = (Part){ first, skipped, taken, part->to };
  return second;
}

static gboolean
read_parts (const RsV8Heap *heap, Part whole)
{
  Part pending[MAX_STRING_DEPTH] = { whole };
  guint n_pending = 1;

  for (guint step = 0; n_pending > 0 && n_pending < MAX_STRING_DEPTH && step < MAX_STRING_PARTS; step++)
    {
      Part *part = &pending[n_pending - 1];
      guint32 type = rs_v8_get_type (heap, part->string), form = type & RS_V8_STRING_FORM;

      if (part->length == 0)
        {
          n_pending--;
          continue;
        }
      if (type >= RS_V8_FIRST_NONSTRING_TYPE
          || (guint64) part->start + part->length > rs_v8_read_int (heap, part->string, RS_V8_STRING_LENGTH))
        return FALSE;
      if (form == RS_V8_CONS)
        pending[n_pending++] = split_cons (heap, part);
      else if (form == RS_V8_THIN || form == RS_V8_SLICED)
        {
          part->start += form == RS_V8_SLICED ? rs_v8_read_smi (heap, part->string, RS_V8_STRING_SECOND) : 0;
          part->string = rs_v8_read_object (heap, part->string, RS_V8_STRING_FIRST);
        }
      else if (read_characters (heap, *part, type))
        n_pending--;
      else
        break;
    }
  return n_pending == 0;
}

GArray *
rs_v8_read_string (const RsV8Heap *heap, guint64 string, guint32 max_length)
{
  guint32 length = rs_v8_read_int (heap, string, RS_V8_STRING_LENGTH);
  g_autoptr (GArray) text = NULL;

  if (rs_v8_get_type (heap, string) >= RS_V8_FIRST_NONSTRING_TYPE || length > max_length)
    return NULL;
  text = g_array_set_size (g_array_sized_new (TRUE, FALSE, sizeof (gunichar2), length), length);
  return read_parts (heap, (Part){ string, 0, length, &g_array_index (text, gunichar2, 0) })
             ? g_steal_pointer (&text)
             : NULL;
}

char *
rs_v8_dup_name (const RsV8Heap *heap, guint64 string)
{
  g_autoptr (GArray) text = rs_v8_read_string (heap, string, RS_V8_MAX_NAME_LENGTH);

  return text != NULL ? g_utf16_to_utf8 (&g_array_index (text, gunichar2, 0), text->len, NULL, NULL, NULL)
                      : NULL;
}
