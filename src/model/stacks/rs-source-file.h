/* Finds and reads the source file that a profile names. Blocking; it never uses the network. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* With a file's name after it, the key of a property that holds the file's text. */
#define RS_SOURCE_PROPERTY_PREFIX "source."
/* The key of the property that holds a recording's hottest machine code and source. A merged profile has a
 * row of it for each recording. */
#define RS_KEPT_CODE_PROPERTY "keptCode"
#define RS_SOURCE_MAX_BYTES (32 << 20)
/* Longer lines, as in minified scripts, are cut to this. */
#define RS_SOURCE_MAX_LINE_BYTES 2000

typedef struct
{
  char *path;
  char *text; /* Valid UTF-8, in which only "\n" ends a line. */
  guint32 n_lines;
  gint64 modified_ms; /* Since 1970; 0 for a text from the profile. */
} RsSourceFile;

/* Takes the text from @profile if it is there. Otherwise it looks in each of @folders for the longest ending
 * of
 * @name's path, and then at the path itself if it is a local one. Fails with G_IO_ERROR_NOT_FOUND if it finds
 * no regular file. */
RsSourceFile *rs_source_file_load (const RsProfile *profile, const char *name, const char *const *folders,
                                   GError **error);
RsSourceFile *rs_source_file_new (const char *path, const char *bytes, gsize length, gint64 modified_ms);
void rs_source_file_free (RsSourceFile *self);
/* At most @n_lines lines, from line @first on. The first line is 1. */
char *rs_source_file_dup_lines (const RsSourceFile *self, guint32 first, guint32 n_lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsSourceFile, rs_source_file_free)

G_END_DECLS
