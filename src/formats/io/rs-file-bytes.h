/* Brings a file's bytes into memory. A NUL follows the bytes that each function returns. */
#pragma once

#include "formats/io/rs-input.h"

G_BEGIN_DECLS

/* The most that is taken from a pipe or unpacked. */
#define RS_FILE_BYTES_MAX_SIZE ((gsize) 8 << 30)
/* A gzip file may grow to RS_FILE_BYTES_FREE_SIZE, or RS_FILE_BYTES_MAX_RATIO times, whichever is more.
 * Profiles grow 5 to 50 times. */
#define RS_FILE_BYTES_FREE_SIZE ((gsize) 128 << 20)
#define RS_FILE_BYTES_MAX_RATIO 400
/* So much of the start tells what a file is. */
#define RS_FILE_BYTES_HEAD_SIZE ((gsize) 1 << 20)

/* Sees the start of a long stream, to refuse it before the rest is read. */
typedef gboolean (*RsCheckHeadFunc) (const char *data, gsize size, GError **error);

/* @size is a page or more. What the file loses afterwards reads as zeros. */
GBytes *rs_file_bytes_map (int fd, gsize size, GError **error);
GBytes *rs_file_bytes_read (int fd, RsCheckHeadFunc check_head, GCancellable *cancellable, GError **error);
/* Fails rather than return more than @max_size bytes. */
GBytes *rs_file_bytes_gunzip (RsInput *packed, gsize max_size, RsCheckHeadFunc check_head, GError **error);

/* Sets @error from errno, and returns FALSE. */
gboolean rs_fail_with_errno (GError **error);

G_END_DECLS
