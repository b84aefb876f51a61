#include "formats/io/rs-file-bytes.h"

#include <gio/gunixinputstream.h>
#include <glib/gi18n-lib.h>
#include <isa-l/igzip_lib.h>
#include <sys/mman.h>

#include "model/base/rs-column-memory.h"
#include "symbols/rs-file-map.h"

#define STEP_SIZE RS_FILE_BYTES_HEAD_SIZE

/* Memory that grows without copying. */
typedef struct
{
  char *data;
  gsize size;
  gsize capacity;
} Region;

gboolean
rs_fail_with_errno (GError **error)
{
  int code = errno;

  g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (code), g_strerror (code));
  return FALSE;
}

static void
region_free (Region *region)
{
  if (region->data != NULL)
    rs_column_memory_free (region->data, region->capacity);
  g_free (region);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Region, region_free)

static GBytes *
region_to_bytes (Region *region)
{
  rs_column_memory_rest ();
  return g_bytes_new_with_free_func (region->data, region->size, (GDestroyNotify) region_free, region);
}

/* Makes room for STEP_SIZE more bytes and the NUL. */
static gboolean
region_reserve (Region *region, GError **error)
{
  gsize capacity =
      region->size + STEP_SIZE * 3 / 2 + MIN (region->size, MAX (region->size / 16, 8 * STEP_SIZE));
  char *data;

  if (region->capacity - region->size > STEP_SIZE)
    return TRUE;
  data = region->data == NULL ? rs_column_memory_new (capacity)
                              : rs_column_memory_grow (region->data, region->capacity, capacity);
  if (data == NULL)
    {
      g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                           _ ("There is not enough memory for a file this large"));
      return FALSE;
    }
  region->data = data;
  region->capacity = capacity;
  return TRUE;
}

static gboolean
region_grow (Region *region, gsize added, RsCheckHeadFunc check_head, GError **error)
{
  gboolean had_head = region->size >= RS_FILE_BYTES_HEAD_SIZE;

  region->size += added;
  region->data[region->size] = '\0';
  if (region->size > RS_FILE_BYTES_MAX_SIZE)
    {
      g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                   _ ("It holds more than %zu GB, the limit for a pipe or a gzip file"),
                   RS_FILE_BYTES_MAX_SIZE >> 30);
      return FALSE;
    }
  return had_head || region->size < RS_FILE_BYTES_HEAD_SIZE || check_head (region->data, region->size, error);
}

static void
unmap (gpointer guard)
{
  gsize size;
  gpointer start = (gpointer) g_bytes_get_data (guard, &size);

  g_bytes_unref (guard);
  munmap (start, size + 1);
}

GBytes *
rs_file_bytes_map (int fd, gsize size, GError **error)
{
  gsize whole_pages = size - size % getpagesize ();
  char *data = mmap (NULL, size + 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  g_autoptr (GBytes) bytes =
      data != MAP_FAILED ? g_bytes_new_with_free_func (data, size, unmap, rs_guard_mapping (data, size))
                         : NULL;

  /* The last page is a copy, so the NUL stays whatever becomes of the file. */
  if (bytes != NULL && mmap (data, whole_pages, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) != MAP_FAILED
      && mprotect (data + whole_pages, 1, PROT_READ | PROT_WRITE) == 0
      && pread (fd, data + whole_pages, size - whole_pages, whole_pages) >= 0)
    return g_steal_pointer (&bytes);
  rs_fail_with_errno (error);
  return NULL;
}

GBytes *
rs_file_bytes_read (int fd, RsCheckHeadFunc check_head, GCancellable *cancellable, GError **error)
{
  g_autoptr (GInputStream) stream = g_unix_input_stream_new (fd, FALSE);
  g_autoptr (Region) region = g_new0 (Region, 1);
  gssize n_read;

  do
    if (!region_reserve (region, error)
        || (n_read = g_input_stream_read (stream, region->data + region->size, STEP_SIZE, cancellable, error))
               < 0
        || !region_grow (region, n_read, check_head, error))
      return NULL;
  while (n_read > 0);
  return region_to_bytes (g_steal_pointer (&region));
}

static gboolean
check_inflated (int status, gboolean starved, gsize offset, GError **error)
{
  if (status == ISAL_INCORRECT_CHECKSUM)
    g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT,
                         _ ("The gzip data is damaged: its checksum is wrong"));
  else if (status != ISAL_DECOMP_OK)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT,
                 _ ("The gzip data is damaged near byte %zu"), offset);
  else if (starved)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_TRUNCATED,
                 _ ("The gzip data is truncated: it ends after %zu bytes"), offset);
  return status == ISAL_DECOMP_OK && !starved;
}

/* Unpacks one gzip member, and moves @offset past it. */
static gboolean
inflate_member (RsInput *packed, gsize *offset, Region *region, gsize max_size, RsCheckHeadFunc check_head,
                GError **error)
{
  g_autofree struct inflate_state *state = g_new (struct inflate_state, 1);

  isal_inflate_init (state);
  state->crc_flag = ISAL_GZIP;
  while (state->block_state != ISAL_BLOCK_FINISH)
    {
      gboolean starved;
      int status;

      if (!region_reserve (region, error) || !rs_input_poll (packed, *offset, error))
        return FALSE;
      state->next_in = (guint8 *) packed->data + *offset;
      state->avail_in = MIN (packed->size - *offset, G_MAXINT32);
      state->next_out = (guint8 *) region->data + region->size;
      state->avail_out = STEP_SIZE;
      status = isal_inflate (state);
      *offset = (const char *) state->next_in - packed->data;
      starved = *offset == packed->size && state->avail_out > 0 && state->block_state != ISAL_BLOCK_FINISH;
      if (!check_inflated (status, starved, *offset, error)
          || !region_grow (region, STEP_SIZE - state->avail_out, check_head, error))
        return FALSE;
      if (region->size > MIN (max_size, MAX (RS_FILE_BYTES_FREE_SIZE, *offset * RS_FILE_BYTES_MAX_RATIO)))
        {
          g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                       _ ("It unpacks to more than %d times its size, as no profile does. If you trust it, "
                          "unpack it with gunzip first"),
                       RS_FILE_BYTES_MAX_RATIO);
          return FALSE;
        }
    }
  return TRUE;
}

GBytes *
rs_file_bytes_gunzip (RsInput *packed, gsize max_size, RsCheckHeadFunc check_head, GError **error)
{
  g_autoptr (Region) region = g_new0 (Region, 1);
  gsize offset = 0;

  do
    if (!inflate_member (packed, &offset, region, max_size, check_head, error))
      return NULL;
  while (strncmp (packed->data + offset, "\x1f\x8b", 2) == 0);
  return region_to_bytes (g_steal_pointer (&region));
}
