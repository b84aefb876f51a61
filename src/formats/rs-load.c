/* Takes the wrappers off a file, and gives it to the reader that rs-recognise.h names. */
#include "formats/rs-load.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <malloc.h>
#include <sys/stat.h>

#include "formats/chrome/rs-chrome-reader.h"
#include "formats/io/rs-file-bytes.h"
#include "formats/io/rs-json-mend.h"
#include "formats/io/rs-unpacking.h"
#include "formats/rs-recognise.h"
#include "model/analysis/rs-note-markers.h"
#include "model/base/rs-sparse.h"

/* A gzipped file with a byte-order mark and old line ends, gzipped again by a browser, has four wrappers. */
#define MAX_WRAPPERS 4
/* The share of the progress that unpacking takes, where it comes before reading. */
#define UNPACKING_SHARE 0.25
/* From this size on, a file is worth huge pages for the heap. */
#define LARGE_FILE_SIZE (4 << 20)
#define HUGE_HEAP_SIZE (128 << 20)

typedef struct
{
  RsInput input;
  GBytes *bytes; /* Owns input.data, unless input.unpacking does. */
  gsize max_unpacked;
  RsUnpacking *unpacking;
} Loader;

/* Replaces the loader's input by what it wraps. */
typedef gboolean (*UnwrapFunc) (Loader *loader, GError **error);

static gboolean unwrap_utf8 (Loader *loader, GError **error);
static gboolean unwrap_utf16 (Loader *loader, GError **error);
static gboolean unwrap_lone_returns (Loader *loader, GError **error);

typedef struct
{
  const char *magic;
  gsize length;
  RsUnpackerNewFunc new_unpacker;
  UnwrapFunc unwrap;
  gsize offset; /* Of the magic. */
} Wrapper;

#define MAGIC(bytes) bytes, sizeof (bytes) - 1

static const Wrapper wrappers[] = {
  { MAGIC ("\x1f\x8b"), rs_gzip_unpacker_new },
  { MAGIC ("\x28\xb5\x2f\xfd"), rs_stream_unpacker_new }, /* zstd */
  { MAGIC ("\x50\x2a\x4d\x18"), rs_stream_unpacker_new }, /* pzstd */
  { MAGIC ("\xfd\x37zXZ\0"), rs_stream_unpacker_new },
  { MAGIC ("\x04\x22\x4d\x18"), rs_stream_unpacker_new },    /* lz4 */
  { MAGIC ("1AY&SY"), rs_stream_unpacker_new, .offset = 4 }, /* bzip2 */
  { MAGIC ("PK\3\4"), rs_archive_unpacker_new },
  { MAGIC ("ustar\0"), rs_archive_unpacker_new, .offset = 257 },
  { MAGIC ("ustar  \0"), rs_archive_unpacker_new, .offset = 257 },
  { MAGIC ("\xef\xbb\xbf"), .unwrap = unwrap_utf8 },
  { MAGIC ("\xff\xfe"), .unwrap = unwrap_utf16 },
  { MAGIC ("\xfe\xff"), .unwrap = unwrap_utf16 },
};

/* Whether it is text whose first line ends in CR alone. */
static gboolean
has_lone_returns (const char *data, gsize size)
{
  gsize head_size = MIN (size, RS_FILE_BYTES_HEAD_SIZE);
  const char *end = memchr (data, '\r', head_size);

  if (end == NULL || memchr (data, '\n', end - data) != NULL || end[strspn (end, "\r")] == '\n'
      || rs_recognise_json (data, size))
    return FALSE;
  for (gsize i = 0; i < head_size; i++)
    if ((guchar) data[i] < ' ' && !g_ascii_isspace (data[i]))
      return FALSE;
  return TRUE;
}

static const Wrapper *
find_wrapper (const char *data, gsize size)
{
  static const Wrapper lone_returns = { .unwrap = unwrap_lone_returns };

  for (const Wrapper *row = wrappers; row < wrappers + G_N_ELEMENTS (wrappers); row++)
    if (size >= row->offset + row->length && memcmp (data + row->offset, row->magic, row->length) == 0)
      return row;
  return has_lone_returns (data, size) ? &lone_returns : NULL;
}

static gboolean
check_head (const char *data, gsize size, gpointer unused, GError **error)
{
  return find_wrapper (data, size) != NULL || rs_recognise_head (data, size, error);
}

static gboolean
replace_bytes (Loader *loader, GBytes *bytes)
{
  if (bytes == NULL)
    return FALSE;
  g_bytes_unref (loader->bytes);
  g_clear_pointer (&loader->unpacking, rs_unpacking_free);
  loader->bytes = bytes;
  loader->input = (RsInput){ .options = loader->input.options, .progress_from = loader->input.progress_from };
  loader->input.data = g_bytes_get_data (bytes, &loader->input.size);
  return TRUE;
}

static void
report_unpacking (double fraction, gpointer user_data)
{
  const RsLoadOptions *options = user_data;

  options->progress (fraction * UNPACKING_SHARE, options->user_data);
}

static gboolean
check_unpacked_head (const char *data, gsize size, gpointer user_data, GError **error)
{
  Loader *loader = user_data;

  if (rs_recognise_json (data, size))
    return !rs_unpacking_start (loader->unpacking, data, size, &loader->input);
  return check_head (data, size, NULL, error);
}

static gboolean
unpack (Loader *loader, RsUnpackerNewFunc new_unpacker, GError **error)
{
  RsInput packed = loader->input;
  RsUnpacker *unpacker = new_unpacker (packed.data, packed.size, error);

  if (unpacker == NULL)
    return FALSE;
  if (packed.options.progress != NULL)
    packed.options.progress = packed.progress_from == 0 ? report_unpacking : NULL;
  packed.options.user_data = &loader->input.options;
  loader->input.progress_from = UNPACKING_SHARE;
  loader->unpacking = rs_unpacking_new (unpacker, &packed, loader->bytes, loader->max_unpacked);
  return replace_bytes (loader, rs_file_bytes_gather (rs_unpacking_read, loader->unpacking,
                                                      check_unpacked_head, loader, error))
         || loader->input.unpacking != NULL;
}

static gboolean
unwrap_utf8 (Loader *loader, GError **error)
{
  loader->input.data += 3;
  loader->input.size -= 3;
  loader->input.path = NULL;
  return TRUE;
}

static gboolean
unwrap_utf16 (Loader *loader, GError **error)
{
  gsize size;
  char *text = g_convert (loader->input.data, loader->input.size, "UTF-8", "UTF-16", NULL, &size, error);

  g_prefix_error_literal (error, _ ("It is marked as UTF-16: "));
  return text != NULL && replace_bytes (loader, g_bytes_new_take (text, size));
}

static gboolean
unwrap_lone_returns (Loader *loader, GError **error)
{
  char *text = g_memdup2 (loader->input.data, loader->input.size + 1);

  return replace_bytes (loader, g_bytes_new_take (g_strdelimit (text, "\r", '\n'), loader->input.size));
}

static gboolean
unwrap_all (Loader *loader, GError **error)
{
  const RsInput *input = &loader->input;
  const Wrapper *wrapper;

  for (guint n_wrappers = 0;
       input->unpacking == NULL && (wrapper = find_wrapper (input->data, input->size)) != NULL; n_wrappers++)
    {
      if (n_wrappers == MAX_WRAPPERS)
        {
          g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                               _ ("It is packed too many times over"));
          return FALSE;
        }
      if (!(wrapper->unwrap != NULL ? wrapper->unwrap (loader, error)
                                    : unpack (loader, wrapper->new_unpacker, error)))
        return FALSE;
    }
  return TRUE;
}

static RsBuilder *
read_with (RsReadFunc read, RsInput *input, GError **error)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();

  if (read (input, builder, error) && rs_input_poll (input, input->size, error))
    return g_steal_pointer (&builder);
  return NULL;
}

/* Tracers print their JSON by hand, so a trace that is not valid is mended and read again. NULL without an
 * error if that is not what the file is. */
static RsBuilder *
read_mended_trace (Loader *loader, GError **error)
{
  RsInput *input = &loader->input;
  RsBuilder *builder;

  input->options.progress = NULL;
  if (!rs_input_poll (input, input->size, error) || !rs_recognise_json (input->data, input->size)
      || !replace_bytes (loader, rs_json_mend ((RsText){ input->data, input->size }))
      || rs_recognise (input, NULL) != rs_chrome_read)
    return NULL;
  builder = read_with (rs_chrome_read, input, error);
  if (builder != NULL)
    rs_chrome_warn_of_invalid_json (builder);
  return builder;
}

static RsBuilder *
read_unwrapped (Loader *loader, GError **error)
{
  g_autoptr (GError) first = NULL, second = NULL;
  RsReadFunc read = rs_recognise (&loader->input, &first);
  RsBuilder *builder = read != NULL ? read_with (read, &loader->input, &first) : NULL;

  if (g_error_matches (first, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT)
      && (read == NULL || read == rs_chrome_read))
    builder = read_mended_trace (loader, &second);
  if (builder == NULL)
    g_propagate_error (error, second != NULL ? g_steal_pointer (&second) : g_steal_pointer (&first));
  return builder;
}

/* Takes @bytes. @input has all but the data. */
static RsProfile *
load (GBytes *bytes, RsInput input, GError **error)
{
  Loader loader = { input, bytes,
                    MAX (RS_UNPACKING_FREE_SIZE, g_bytes_get_size (bytes) * RS_UNPACKING_MAX_RATIO) };
  g_autoptr (RsBuilder) builder = NULL;

  loader.input.data = g_bytes_get_data (bytes, &loader.input.size);
  builder = unwrap_all (&loader, error) ? read_unwrapped (&loader, error) : NULL;
  g_clear_pointer (&loader.unpacking, rs_unpacking_free);
  g_bytes_unref (loader.bytes);
  if (builder == NULL)
    return NULL;
  rs_builder_take_note_markers (builder);
  return rs_builder_finish (builder, error);
}

RsProfile *
rs_profile_load_bytes (GBytes *bytes, const RsLoadOptions *options, GError **error)
{
  gsize size = g_bytes_get_size (bytes);
  char *copy = g_malloc (size + 1);

  if (size > 0)
    memcpy (copy, g_bytes_get_data (bytes, NULL), size);
  copy[size] = '\0';
  return load (g_bytes_new_take (copy, size),
               (RsInput){ .options = options ? *options : (RsLoadOptions){ 0 } }, error);
}

/* A file that only grew may be a capture that is still being recorded. */
static gboolean
was_rewritten (int fd, const struct stat *before, gboolean was_read)
{
  struct stat after;

  if (fstat (fd, &after) != 0 || (was_read && after.st_size > before->st_size))
    return FALSE;
  return after.st_size != before->st_size
         || memcmp (&after.st_mtim, &before->st_mtim, sizeof after.st_mtim) != 0;
}

/* The columns of hundreds of threads are each too small for a huge page. Faulting them in a page at a time
 * takes a seventh of the time of a report, so the heap that they share gets huge pages. */
static void
grow_huge_heap (void)
{
  char *start = sbrk (0);

  mallopt (M_MMAP_THRESHOLD, HUGE_HEAP_SIZE / 4);
  mallopt (M_TRIM_THRESHOLD, 2 * HUGE_HEAP_SIZE);
  mallopt (M_TOP_PAD, HUGE_HEAP_SIZE);
  g_free (g_try_malloc (LARGE_FILE_SIZE));
  mallopt (M_TOP_PAD, 128 << 10);
  rs_expect_dense (start, (char *) sbrk (0) - start);
}

static RsProfile *
load_file (int fd, const struct stat *status, RsInput input, GError **error)
{
  gboolean is_file = S_ISREG (status->st_mode) && status->st_size > 0 && lseek (fd, 0, SEEK_CUR) == 0;
  g_autoptr (RsProfile) profile = NULL;
  GBytes *bytes;

  if (input.options.owns_heap && status->st_size >= LARGE_FILE_SIZE)
    grow_huge_heap ();
  input.path = is_file ? input.path : NULL;
  input.mapped = is_file && (gsize) status->st_size > RS_FILE_BYTES_HEAD_SIZE;
  bytes = input.mapped ? rs_file_bytes_map (fd, status->st_size, error)
                       : rs_file_bytes_read (fd, check_head, input.options.cancellable, error);
  profile = bytes != NULL ? load (bytes, input, error) : NULL;
  if (!is_file || g_cancellable_is_cancelled (input.options.cancellable)
      || !was_rewritten (fd, status, profile != NULL))
    return g_steal_pointer (&profile);
  g_clear_error (error);
  g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_TRUNCATED,
                       _ ("The file was changed while it was being read. Open it again"));
  return NULL;
}

RsProfile *
rs_profile_load (const char *path, const RsLoadOptions *options, GError **error)
{
  gboolean is_stdin = g_str_equal (path, "-");
  RsInput input = { .path = is_stdin ? NULL : path,
                    .options = options != NULL ? *options : (RsLoadOptions){ 0 } };
  g_autofree char *name = is_stdin ? g_strdup (_ ("Standard input")) : g_filename_display_name (path);
  int fd = is_stdin ? dup (STDIN_FILENO) : open (path, O_RDONLY | O_CLOEXEC);
  RsProfile *profile = NULL;
  struct stat status;

  if (fd < 0 || fstat (fd, &status) != 0)
    rs_fail_with_errno (error);
  else if (S_ISDIR (status.st_mode))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_IS_DIRECTORY, _ ("It is a folder, not a profile"));
  else
    profile = load_file (fd, &status, input, error);
  if (fd >= 0)
    close (fd);
  if (profile == NULL)
    g_prefix_error (error, "%s: ", name);
  return profile;
}
