#include "formats/pprof/rs-pprof-wire.h"

#include <glib/gi18n-lib.h>

#include "formats/io/rs-file-bytes.h"
#include "formats/pprof/rs-pprof.h"
#include "symbols/rs-cursor.h"

/* protobuf-c unpacks a file whole. A real one then takes 5 to 20 times its size, and one of empty samples 60.
 */
#define MAX_GROWTH 24
#define MIN_BUDGET ((gsize) 64 << 20)
#define MAX_FILE_SIZE (1 << 30)

/* The format has no signature. This asks whether it is a run of a profile's fields, each of the right wire
 * type, that text is unlikely to be. */
gboolean
rs_pprof_sniff (const char *data, gsize size)
{
  static const char wire_types[] = "-LLLLLLVVVVLV*VV"; /* By field: of a length, a varint, or either. */
  RsCursor cursor = rs_cursor_at ((RsSlice){ (const guint8 *) data, size }, 0);
  guint n_fields = 0;

  for (; rs_cursor_has_more (&cursor); n_fields++)
    {
      guint8 tag = rs_cursor_read (&cursor, 1);
      guint64 value = rs_cursor_read_uleb (&cursor);
      char type = (tag & 7) == 2 ? 'L' : (tag & 7) == 0 ? 'V' : '?';

      if (tag >= 0x80 || type == '?' || (wire_types[tag >> 3] != type && wire_types[tag >> 3] != '*'))
        return FALSE;
      rs_cursor_take (&cursor, type == 'L' ? value : 0);
      if (cursor.failed)
        return n_fields >= 8;
    }
  return n_fields >= 3 && (size >= RS_FILE_BYTES_HEAD_SIZE || memmem (data, size, "\x32", 2) != NULL);
}

typedef struct
{
  gssize left;
  gboolean lacks_memory;
} Budget;

static void *
allocate (void *data, size_t size)
{
  Budget *budget = data;
  void *memory;

  budget->left -= (gssize) size;
  if (budget->left < 0)
    return NULL;
  memory = malloc (size);
  budget->lacks_memory |= memory == NULL;
  return memory;
}

static void
release (void *budget, void *memory)
{
  free (memory);
}

RsPprof__Profile *
rs_pprof_unpack (const RsInput *input, GError **error)
{
  Budget budget = { MIN_BUDGET + input->size * MAX_GROWTH };
  ProtobufCAllocator allocator = { allocate, release, &budget };
  g_autofree guint8 *copy = NULL;
  RsPprof__Profile *file;

  if (input->size > MAX_FILE_SIZE)
    {
      g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT, _ ("The pprof file is larger than 1 GB"));
      return NULL;
    }
  /* protobuf-c counts a list and then reads it, so the bytes must not change in between, as a file's may. */
  copy = input->mapped ? g_memdup2 (input->data, input->size) : NULL;
  file = rs_pprof__profile__unpack (&allocator, input->size, copy ?: (const guint8 *) input->data);
  if (file == NULL && budget.lacks_memory)
    g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                         _ ("There is not enough memory for a file this large"));
  else if (file == NULL && budget.left < 0)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                 _ ("The pprof file would take more than %d times its size in memory"), MAX_GROWTH);
  else if (file == NULL)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT,
                 _ ("The pprof file is cut short or damaged"));
  return file;
}
