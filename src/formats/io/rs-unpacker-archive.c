/* Everything but gzip goes through libarchive. It is loaded when a file needs it: through libxml2 it brings
 * ICU and libstdc++, which would slow the start of every command. */
#include "formats/io/rs-unpacker.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <glib/gi18n-lib.h>

#define LIBRARY "libarchive.so.13"
#define CALL(self, function, ...) ((typeof (function) *) dlsym ((self)->library, #function)) (__VA_ARGS__)

typedef struct
{
  RsUnpacker base;
  void *library;
  struct archive *archive;
} Archive;

static gboolean
fail_damaged (Archive *self, GError **error)
{
  const char *cause = CALL (self, archive_error_string, self->archive);
  g_autofree char *valid = g_utf8_make_valid (cause ?: _ ("it gave no reason"), -1);

  g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT,
               _ ("The packed data is cut short or damaged. libarchive says: %s"), g_strchomp (valid));
  return FALSE;
}

static gssize
read_archive (RsUnpacker *base, char *buffer, gsize size, GError **error)
{
  Archive *self = (Archive *) base;
  gssize n_read = CALL (self, archive_read_data, self->archive, buffer, size);

  base->offset = MAX (CALL (self, archive_filter_bytes, self->archive, -1), 0);
  return n_read >= 0 || fail_damaged (self, error) ? n_read : -1;
}

static void
free_archive (RsUnpacker *base)
{
  Archive *self = (Archive *) base;

  CALL (self, archive_read_free, self->archive);
  g_free (self);
}

static void
drop_archive (Archive *self)
{
  free_archive (&self->base);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Archive, drop_archive)

static Archive *
open_archive (const char *data, gsize size, gboolean has_files, GError **error)
{
  void *library = dlopen (LIBRARY, RTLD_LAZY);
  g_autoptr (Archive) self = NULL;

  if (library == NULL)
    {
      g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_FOREIGN,
                   _ ("It is packed, but not with gzip. Unpack it first, or install %s"), LIBRARY);
      return NULL;
    }
  self = g_new (Archive, 1);
  *self = (Archive){ { read_archive, free_archive }, library };
  self->archive = CALL (self, archive_read_new, );
  if (has_files)
    {
      CALL (self, archive_read_support_format_zip, self->archive);
      CALL (self, archive_read_support_format_tar, self->archive);
    }
  else
    {
      CALL (self, archive_read_support_filter_zstd, self->archive);
      CALL (self, archive_read_support_filter_xz, self->archive);
      CALL (self, archive_read_support_filter_bzip2, self->archive);
      CALL (self, archive_read_support_filter_lz4, self->archive);
      CALL (self, archive_read_support_format_raw, self->archive);
      CALL (self, archive_read_support_format_empty, self->archive);
    }
  if (CALL (self, archive_read_open_memory, self->archive, data, size) == ARCHIVE_OK)
    return g_steal_pointer (&self);
  fail_damaged (self, error);
  return NULL;
}

/* Moves to the next file, and gives a status of libarchive. macOS adds a file of attributes for each. */
static int
find_file (Archive *self)
{
  struct archive_entry *entry;
  int status;

  /* The warning is about a name that the locale cannot spell. */
  while ((status = CALL (self, archive_read_next_header, self->archive, &entry)) == ARCHIVE_OK
         || status == ARCHIVE_WARN)
    if (CALL (self, archive_entry_filetype, entry) == AE_IFREG
        && !g_str_has_prefix (CALL (self, archive_entry_pathname, entry) ?: "", "__MACOSX/"))
      return ARCHIVE_OK;
  return status;
}

static RsUnpacker *
open_first_file (const char *data, gsize size, gboolean has_files, GError **error)
{
  g_autoptr (Archive) self = open_archive (data, size, has_files, error);
  int status;

  if (self == NULL)
    return NULL;
  if ((status = find_file (self)) == ARCHIVE_OK)
    return &g_steal_pointer (&self)->base;
  if (status == ARCHIVE_EOF)
    g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_FOREIGN, _ ("The file is empty"));
  else
    fail_damaged (self, error);
  return NULL;
}

RsUnpacker *
rs_stream_unpacker_new (const char *data, gsize size, GError **error)
{
  return open_first_file (data, size, FALSE, error);
}

RsUnpacker *
rs_archive_unpacker_new (const char *data, gsize size, GError **error)
{
  g_autoptr (Archive) listing = (Archive *) open_first_file (data, size, TRUE, error);

  if (listing == NULL)
    return NULL;
  if (find_file (listing) != ARCHIVE_OK)
    return open_first_file (data, size, TRUE, error);
  g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_FOREIGN,
                       _ ("The archive holds several files. Unpack the one that you want to open"));
  return NULL;
}
