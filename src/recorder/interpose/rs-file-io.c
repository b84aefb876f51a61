/* Markers for file I/O that took time. Small transfers are not timed, since reading the clock would cost them
 * several percent; if one blocks, the collector sees it from outside. */
#include "recorder/core/rs-emit.h"
#include "recorder/core/rs-real.h"
#include "recorder/protocol/rs-glibc.h"
#include "recorder/waits/rs-transfers.h"

#include <stdarg.h>

enum
{
  MIN_TIMED_BYTES = 16 << 10,
  /* A marker with its stack costs about 2% of this. */
  MIN_DURATION_NS = 250 * 1000,
  MAX_PATH_BYTES = 512,
};

/* 0 if the call is not to be timed. */
static inline int64_t
begin_call (size_t size)
{
  return size >= MIN_TIMED_BYTES && rs_session_wants_automatic_markers () ? ringside_now () : 0;
}

/* Not inlined, so that the wrappers take little of the program's stack. */
__attribute__ ((noinline)) static void
add_marker (const void *function, const char *operation, int fd, int64_t n_bytes, int64_t start_ns,
            int64_t end_ns)
{
  RingsideMarker marker = { RS_NAME_FILE_IO, RINGSIDE_TYPE_FILE_IO, RINGSIDE_INTERVAL, start_ns,
                            end_ns,          RINGSIDE_STACK_HERE };
  char path[MAX_PATH_BYTES];
  RsTimedWait wait;

  if (rs_process_check_confined () || !rs_endpoint_find_path (fd, path, sizeof path))
    return;
  if (rs_timed_wait_after_call (&wait, function, start_ns))
    rs_timed_wait_write_with_text (&wait, RS_BLOCKER_FILE, 0, path, RS_REAL (strnlen) (path, sizeof path));
  ringside_marker (
      &marker,
      (RingsideValue[]){ ringside_text (operation), ringside_text (path), ringside_integer (n_bytes) },
      n_bytes >= 0 ? 3 : 2);
}

/* @n_bytes is negative if there is no such figure. */
static inline void
end_call (const void *function, int64_t start_ns, const char *operation, int fd, int64_t n_bytes)
{
  int64_t end_ns = ringside_now ();

  if (end_ns - start_ns >= MIN_DURATION_NS)
    add_marker (function, operation, fd, n_bytes, start_ns, end_ns);
}

/* An untimed call is a tail call. @fd and @n_bytes may use result. */
#define TIME_CALL(name, arguments, size, operation, fd, n_bytes)                                             \
  int64_t start_ns = begin_call (size);                                                                      \
  __typeof__ (name arguments) result;                                                                        \
                                                                                                             \
  if (start_ns == 0)                                                                                         \
    return RS_REAL (name) arguments;                                                                         \
  result = RS_REAL (name) arguments;                                                                         \
  end_call (RS_REAL (name), start_ns, operation, fd, n_bytes);                                               \
  return result

#define WRAP(type, name, parameters, arguments, size, operation, fd, n_bytes)                                \
  RS_EXPORT type name parameters { TIME_CALL (name, arguments, size, operation, fd, n_bytes); }

/* For the calls that also serve pipes, sockets and terminals. */
#define WRAP_TRANSFER(name, parameters, arguments, operation, direction)                                     \
  __attribute__ ((noinline)) static ssize_t transfer_##name parameters                                       \
  {                                                                                                          \
    RS_TIME_TRANSFER (RS_REAL (name), arguments, fd, direction, 0);                                          \
  }                                                                                                          \
  RS_EXPORT ssize_t name parameters                                                                          \
  {                                                                                                          \
    if (!rs_endpoint_is_known_file (fd) && rs_endpoint_get (fd) != NULL)                                     \
      return transfer_##name arguments;                                                                      \
    TIME_CALL (name, arguments, size, operation, fd, result);                                                \
  }

#define ALWAYS SIZE_MAX

static inline int
get_descriptor (const FILE *stream)
{
  return stream != NULL ? rs_glibc_stream_descriptor (stream) : -1;
}

/* clang-format off */
WRAP_TRANSFER (read, (int fd, void *data, size_t size), (fd, data, size), "read", RS_TRANSFER_IN)
WRAP_TRANSFER (write, (int fd, const void *data, size_t size), (fd, data, size), "write", RS_TRANSFER_OUT)
WRAP (ssize_t, pread, (int fd, void *data, size_t size, off_t at), (fd, data, size, at), size, "read", fd, result)
WRAP (ssize_t, pwrite, (int fd, const void *data, size_t size, off_t at), (fd, data, size, at), size, "write", fd, result)
WRAP_TRANSFER (__read_chk, (int fd, void *data, size_t size, size_t room), (fd, data, size, room), "read", RS_TRANSFER_IN)
WRAP (ssize_t, __pread_chk, (int fd, void *data, size_t size, off_t at, size_t room), (fd, data, size, at, room),
      size, "read", fd, result)
WRAP (ssize_t, copy_file_range, (int from, off64_t *from_at, int to, off64_t *to_at, size_t size, unsigned flags),
      (from, from_at, to, to_at, size, flags), size, "copy", to, result)
WRAP (ssize_t, sendfile, (int to, int from, off_t *at, size_t size), (to, from, at, size), size, "send", from, result)
WRAP (int, fsync, (int fd), (fd), ALWAYS, "fsync", fd, -1)
WRAP (int, fdatasync, (int fd), (fd), ALWAYS, "fdatasync", fd, -1)
WRAP (int, __open_2, (const char *path, int flags), (path, flags), ALWAYS, "open", rs_endpoint_note_opened (result), -1)
WRAP (int, __openat_2, (int directory_fd, const char *path, int flags), (directory_fd, path, flags), ALWAYS, "open",
      rs_endpoint_note_opened (result), -1)
WRAP (FILE *, fopen, (const char *path, const char *mode), (path, mode), ALWAYS, "open",
      rs_endpoint_note_opened (get_descriptor (result)), -1)
WRAP (size_t, fread, (void *data, size_t size, size_t n, FILE *stream), (data, size, n, stream),
      size * n, "read", get_descriptor (stream), (int64_t) (size * result))
WRAP (size_t, __fread_chk, (void *data, size_t room, size_t size, size_t n, FILE *stream), (data, room, size, n, stream),
      size * n, "read", get_descriptor (stream), (int64_t) (size * result))
WRAP (size_t, fwrite, (const void *data, size_t size, size_t n, FILE *stream), (data, size, n, stream),
      size * n, "write", get_descriptor (stream), (int64_t) (size * result))
/* clang-format on */

static inline mode_t
take_mode (int flags, va_list rest)
{
  return __OPEN_NEEDS_MODE (flags) ? va_arg (rest, mode_t) : 0;
}

RS_EXPORT int
open (const char *path, int flags, ...)
{
  va_list rest;
  mode_t mode;

  va_start (rest, flags);
  mode = take_mode (flags, rest);
  va_end (rest);
  TIME_CALL (open, (path, flags, mode), ALWAYS, "open", rs_endpoint_note_opened (result), -1);
}

RS_EXPORT int
openat (int directory_fd, const char *path, int flags, ...)
{
  va_list rest;
  mode_t mode;

  va_start (rest, flags);
  mode = take_mode (flags, rest);
  va_end (rest);
  TIME_CALL (openat, (directory_fd, path, flags, mode), ALWAYS, "open", rs_endpoint_note_opened (result), -1);
}

RS_ALIAS (open64, open);
RS_ALIAS (openat64, openat);
RS_ALIAS (__open64_2, __open_2);
RS_ALIAS (__openat64_2, __openat_2);
RS_ALIAS (fopen64, fopen);
RS_ALIAS (pread64, pread);
RS_ALIAS (__pread64_chk, __pread_chk);
RS_ALIAS (pwrite64, pwrite);
RS_ALIAS (sendfile64, sendfile);
