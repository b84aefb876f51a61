/* Brings a file's bytes into memory. A NUL follows the bytes that each function returns. */
#pragma once

#include "formats/io/rs-input.h"

G_BEGIN_DECLS

/* The most that is taken from a pipe or unpacked. */
#define RS_FILE_BYTES_MAX_SIZE ((gsize) 8 << 30)
/* So much of the start tells what a file is. */
#define RS_FILE_BYTES_HEAD_SIZE ((gsize) 1 << 20)

/* Puts up to @size bytes in @buffer. Returns 0 at the end, and -1 after an error. */
typedef gssize (*RsFillFunc) (gpointer source, char *buffer, gsize size, GError **error);
/* Sees the start of a long stream. It returns FALSE to leave the rest unread, with or without an error. */
typedef gboolean (*RsCheckHeadFunc) (const char *data, gsize size, gpointer user_data, GError **error);

/* @size is a page or more. What the file loses afterwards reads as zeros. */
GBytes *rs_file_bytes_map (int fd, gsize size, GError **error);
GBytes *rs_file_bytes_read (int fd, RsCheckHeadFunc check_head, GCancellable *cancellable, GError **error);
GBytes *rs_file_bytes_gather (RsFillFunc fill, gpointer source, RsCheckHeadFunc check_head,
                              gpointer user_data, GError **error);
/* Fails beyond RS_FILE_BYTES_MAX_SIZE. */
gboolean rs_file_bytes_check_size (gsize size, GError **error);

/* Sets @error from errno, and returns FALSE. */
gboolean rs_fail_with_errno (GError **error);

G_END_DECLS
