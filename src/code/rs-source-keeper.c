#include "code/rs-source-keeper.h"

#include <libdeflate.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/stacks/rs-source-file.h"
#include "symbols/rs-file-map.h"

#define MAX_FILES 64
#define MAX_TAKEN_BYTES (64 << 10)

typedef struct
{
  char *path;
  gboolean has_changed;
  GBytes *bytes;       /* NULL if nothing may be kept. */
  GArray *line_starts; /* guint32, and then the file's size. */
  guint8 *is_taken;    /* By line, from 0. */
} File;

struct RsSourceKeeper
{
  GHashTable *by_path;
  GPtrArray *files;
  guint n_read;
  gsize n_read_bytes;
  gsize n_taken_bytes;
};

static void
file_free (gpointer data)
{
  File *file = data;

  g_free (file->path);
  g_bytes_unref (file->bytes);
  g_clear_pointer (&file->line_starts, g_array_unref);
  g_free (file->is_taken);
  g_free (file);
}

RsSourceKeeper *
rs_source_keeper_new (void)
{
  RsSourceKeeper self = { g_hash_table_new (g_str_hash, g_str_equal),
                          g_ptr_array_new_with_free_func (file_free) };

  return g_memdup2 (&self, sizeof self);
}

void
rs_source_keeper_free (RsSourceKeeper *self)
{
  g_hash_table_unref (self->by_path);
  g_ptr_array_unref (self->files);
  g_free (self);
}

/* It goes by the file that was opened, since a link may have any name. */
static gboolean
is_named_as_source (int fd)
{
  static const char *const extensions[] = { "c",   "h",   "cc",  "cpp", "cxx", "c++",   "hh",   "hpp", "hxx",
                                            "inl", "ipp", "tcc", "cu",  "m",   "mm",    "s",    "asm", "y",
                                            "l",   "rs",  "go",  "d",   "zig", "nim",   "vala", "f",   "f90",
                                            "f95", "adb", "pas", "hs",  "ml",  "swift", "pyx",  "py",  "rb",
                                            "js",  "mjs", "cjs", "ts",  "php", "pl",    "pm",   NULL };
  g_autofree char *link = g_strdup_printf ("/proc/self/fd/%d", fd);
  g_autofree char *path = g_file_read_link (link, NULL);
  const char *dot = path != NULL ? strrchr (path, '.') : NULL;
  g_autofree char *extension = dot != NULL ? g_ascii_strdown (dot + 1, -1) : NULL;

  return extension != NULL && g_strv_contains (extensions, extension);
}

static gboolean
may_read (const RsSourceKeeper *self, int fd, const struct stat *status, RsSourceOrigin origin)
{
  return (origin.owner == status->st_uid || origin.owner == geteuid () || origin.owner == 0)
         && self->n_read < MAX_FILES && (gsize) status->st_size <= RS_SOURCE_MAX_BYTES - self->n_read_bytes
         && is_named_as_source (fd);
}

static void
index_lines (File *file)
{
  gsize size;
  const char *text = g_bytes_get_data (file->bytes, &size);

  file->line_starts = g_array_new (FALSE, FALSE, sizeof (guint32));
  for (const char *line = text; line < text + size;
       line = (memchr (line, '\n', text + size - line) ?: (void *) (text + size - 1)) + 1)
    g_array_append_vals (file->line_starts, &(guint32){ line - text }, 1);
  file->is_taken = g_new0 (guint8, file->line_starts->len);
  g_array_append_vals (file->line_starts, &(guint32){ size }, 1);
}

static void
read_file (RsSourceKeeper *self, File *file, RsSourceOrigin origin)
{
  int fd = file->path[0] == '/' ? rs_open_regular_file (file->path) : -1;
  struct stat status;

  if (fd < 0)
    return;
  if (fstat (fd, &status) == 0 && may_read (self, fd, &status, origin))
    {
      file->has_changed = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000 > origin.built_ms;
      file->bytes = file->has_changed ? NULL : rs_map_file (fd);
      self->n_read++;
      self->n_read_bytes += status.st_size;
    }
  close (fd);
  if (file->bytes != NULL)
    index_lines (file);
}

/* @line counts from 0. It is cut to the length that is shown, and lacks its end. */
static RsSlice
get_line (const File *file, guint32 line)
{
  const guint32 *starts = &g_array_index (file->line_starts, guint32, line);
  const guint8 *text = g_bytes_get_data (file->bytes, NULL);
  gsize size = starts[1] - starts[0] - (text[starts[1] - 1] == '\n');

  return (RsSlice){ text + starts[0], MIN (size, RS_SOURCE_MAX_LINE_BYTES) };
}

void
rs_source_keeper_take (RsSourceKeeper *self, const char *path, RsSourceOrigin origin, guint32 line,
                       guint32 context)
{
  File *file = g_hash_table_lookup (self->by_path, path);

  if (line == 0 || self->n_taken_bytes == MAX_TAKEN_BYTES)
    return;
  if (file == NULL)
    {
      file = g_memdup2 (&(File){ g_strdup (path) }, sizeof *file);
      g_ptr_array_add (self->files, file);
      g_hash_table_insert (self->by_path, file->path, file);
      read_file (self, file, origin);
    }
  if (file->bytes == NULL)
    return;
  for (guint64 i = MAX (line - 1, context) - context;
       i < MIN ((guint64) line + context, file->line_starts->len - 1); i++)
    if (!file->is_taken[i])
      {
        self->n_taken_bytes = MIN (self->n_taken_bytes + get_line (file, i).size + 1, MAX_TAKEN_BYTES);
        file->is_taken[i] = self->n_taken_bytes < MAX_TAKEN_BYTES;
      }
}

static void
add_passages (const File *file, RsKeptSource *source)
{
  guint32 n_lines = file->line_starts->len - 1;

  for (guint32 line = 0; line < n_lines; line++)
    if (file->is_taken[line])
      {
        g_autoptr (GString) text = g_string_new (NULL);
        RsSourcePassage passage = { line + 1 };

        for (; line < n_lines && file->is_taken[line]; line++)
          {
            RsSlice bytes = get_line (file, line);

            g_string_append_c (g_string_append_len (text, (const char *) bytes.data, (gssize) bytes.size),
                               '\n');
          }
        passage.text = g_utf8_make_valid (text->str, (gssize) text->len);
        g_array_append_val (source->passages, passage);
      }
}

static guint32
compute_crc (GBytes *bytes)
{
  return libdeflate_crc32 (0, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

void
rs_source_keeper_finish (RsSourceKeeper *self, RsKeptCode *code)
{
  for (guint i = 0; i < self->files->len; i++)
    {
      const File *file = self->files->pdata[i];
      RsKeptSource *source =
          file->bytes != NULL || file->has_changed ? rs_kept_code_add_source (code, file->path) : NULL;

      if (file->bytes == NULL)
        continue;
      source->size = (gint64) g_bytes_get_size (file->bytes);
      source->crc = compute_crc (file->bytes);
      add_passages (file, source);
    }
}

gboolean
rs_kept_source_matches (const RsKeptSource *self, const char *path)
{
  int fd = rs_open_regular_file (path);
  g_autoptr (GBytes) bytes = NULL;

  if (fd < 0)
    return FALSE;
  bytes = rs_map_file (fd);
  close (fd);
  return bytes != NULL && (gint64) g_bytes_get_size (bytes) == self->size && compute_crc (bytes) == self->crc;
}
