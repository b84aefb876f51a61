#include "formats/rs-pprof-wire.h"

#include <glib/gi18n-lib.h>

#include "formats/rs-pprof.h"
#include "formats/rs-source.h"

/* protobuf-c unpacks a file whole. A real one then takes 5 to 20 times its size, and one of empty samples 60.
 */
#define MAX_GROWTH 24
#define MIN_BUDGET ((gsize) 64 << 20)
#define MAX_FILE_SIZE (1 << 30)

static gboolean
skip_varint (const guint8 **at, const guint8 *end, guint64 *out_value)
{
  *out_value = 0;
  for (guint shift = 0; *at < end && shift < 64; shift += 7)
    {
      guint8 byte = *(*at)++;

      *out_value |= (guint64) (byte & 0x7f) << shift;
      if (byte < 0x80)
        return TRUE;
    }
  return FALSE;
}

/* The format has no signature. This asks whether it is a run of a profile's fields, each of the right wire
 * type, that text is unlikely to be. */
gboolean
rs_pprof_sniff (const char *data, gsize size)
{
  static const char wire_types[] = "-LLLLLLVVVVLV*VV"; /* By field: of a length, a varint, or either. */
  const guint8 *at = (const guint8 *) data, *end = at + size;
  guint n_fields = 0;

  for (guint64 value; at < end; n_fields++)
    {
      guint8 tag = *at++;
      char type = (tag & 7) == 2 ? 'L' : (tag & 7) == 0 ? 'V' : '?';

      if (tag >= 0x80 || type == '?' || (wire_types[tag >> 3] != type && wire_types[tag >> 3] != '*'))
        return FALSE;
      if (!skip_varint (&at, end, &value) || (type == 'L' && value > (guint64) (end - at)))
        return n_fields >= 8;
      at += type == 'L' ? value : 0;
    }
  return n_fields >= 3 && (size >= RS_SOURCE_HEAD_SIZE || memmem (data, size, "\x32", 2) != NULL);
}

static void *
allocate (void *budget, size_t size)
{
  gssize *left = budget;

  *left -= (gssize) size;
  return *left >= 0 ? malloc (size) : NULL;
}

static void
release (void *budget, void *memory)
{
  free (memory);
}

RsPprof__Profile *
rs_pprof_unpack (const RsInput *input, GError **error)
{
  gssize budget = MIN_BUDGET + input->size * MAX_GROWTH;
  ProtobufCAllocator allocator = { allocate, release, &budget };
  RsPprof__Profile *file;

  if (input->size > MAX_FILE_SIZE)
    {
      g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT, _ ("The pprof file is larger than 1 GB"));
      return NULL;
    }
  file = rs_pprof__profile__unpack (&allocator, input->size, (const uint8_t *) input->data);
  if (file == NULL && budget < 0)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                 _ ("The pprof file would take more than %d times its size in memory"), MAX_GROWTH);
  else if (file == NULL)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT,
                 _ ("The pprof file is cut short or damaged"));
  return file;
}
