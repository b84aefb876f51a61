#include "formats/io/rs-file-bytes.h"

#include <gio/gunixinputstream.h>
#include <glib/gi18n-lib.h>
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

gboolean
rs_file_bytes_check_size (gsize size, GError **error)
{
  if (size > RS_FILE_BYTES_MAX_SIZE)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                 _ ("It holds more than %zu GB, the limit for a pipe or a packed file"),
                 RS_FILE_BYTES_MAX_SIZE >> 30);
  return size <= RS_FILE_BYTES_MAX_SIZE;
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
rs_file_bytes_gather (RsFillFunc fill, gpointer source, RsCheckHeadFunc check_head, gpointer user_data,
                      GError **error)
{
  g_autoptr (Region) region = g_new0 (Region, 1);
  gssize n_read;

  do
    {
      gboolean had_head = region->size >= RS_FILE_BYTES_HEAD_SIZE;

      if (!region_reserve (region, error)
          || (n_read = fill (source, region->data + region->size, STEP_SIZE, error)) < 0)
        return NULL;
      region->size += n_read;
      region->data[region->size] = '\0';
      if (!rs_file_bytes_check_size (region->size, error)
          || (!had_head && region->size >= RS_FILE_BYTES_HEAD_SIZE
              && !check_head (region->data, region->size, user_data, error)))
        return NULL;
    }
  while (n_read > 0);
  return region_to_bytes (g_steal_pointer (&region));
}

typedef struct
{
  GInputStream *stream;
  GCancellable *cancellable;
} Pipe;

static gssize
read_pipe (gpointer source, char *buffer, gsize size, GError **error)
{
  const Pipe *pipe = source;

  return g_input_stream_read (pipe->stream, buffer, size, pipe->cancellable, error);
}

GBytes *
rs_file_bytes_read (int fd, RsCheckHeadFunc check_head, GCancellable *cancellable, GError **error)
{
  g_autoptr (GInputStream) stream = g_unix_input_stream_new (fd, FALSE);

  return rs_file_bytes_gather (read_pipe, &(Pipe){ stream, cancellable }, check_head, NULL, error);
}
