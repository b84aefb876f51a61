/* Sockets, eventfds and the like: the calls that make and close them, and the transfers that files lack. */
#include "recorder/core/rs-hooks.h"
#include "recorder/core/rs-real.h"
#include "recorder/waits/rs-streams.h"
#include "recorder/waits/rs-transfers.h"

#include <stdarg.h>

#define WRAP(type, name, parameters, arguments, direction, flags)                                            \
  RS_EXPORT type name parameters                                                                             \
  {                                                                                                          \
    RS_TIME_TRANSFER (RS_REAL (name), arguments, fd, RS_TRANSFER_##direction, flags);                        \
  }

/* clang-format off */
WRAP (ssize_t, readv, (int fd, const struct iovec *parts, int n), (fd, parts, n), IN, 0)
WRAP (ssize_t, writev, (int fd, const struct iovec *parts, int n), (fd, parts, n), OUT, 0)
WRAP (ssize_t, recv, (int fd, void *data, size_t size, int flags), (fd, data, size, flags), IN, flags)
WRAP (ssize_t, __recv_chk, (int fd, void *data, size_t size, size_t room, int flags), (fd, data, size, room, flags), IN, flags)
WRAP (ssize_t, recvfrom, (int fd, void *data, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *length),
      (fd, data, size, flags, from, length), IN, flags)
WRAP (ssize_t, __recvfrom_chk, (int fd, void *data, size_t size, size_t room, int flags, __SOCKADDR_ARG from, socklen_t *length),
      (fd, data, size, room, flags, from, length), IN, flags)
WRAP (ssize_t, recvmsg, (int fd, struct msghdr *message, int flags), (fd, message, flags), IN, flags)
WRAP (ssize_t, send, (int fd, const void *data, size_t size, int flags), (fd, data, size, flags), OUT, flags)
WRAP (ssize_t, sendto, (int fd, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t length),
      (fd, data, size, flags, to, length), OUT, flags)
WRAP (ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags), (fd, message, flags), OUT, flags)
WRAP (int, eventfd_write, (int fd, eventfd_t value), (fd, value), OUT, MSG_DONTWAIT)
/* clang-format on */

/* For calls whose result of 0 is no hangup. */
#define WRAP_SUCCESS(name, parameters, arguments, made)                                                      \
  RS_EXPORT int name parameters                                                                              \
  {                                                                                                          \
    RsTimedWait wait;                                                                                        \
    bool is_timed = rs_transfer_begin (&wait, RS_REAL (name), fd, RS_TRANSFER_IN, 0);                        \
    int result = RS_REAL (name) arguments;                                                                   \
                                                                                                             \
    if (is_timed)                                                                                            \
      rs_transfer_end (&wait, fd, result < 0 ? -1 : 1);                                                      \
    rs_endpoint_forget (made);                                                                               \
    return result;                                                                                           \
  }

/* clang-format off */
WRAP_SUCCESS (eventfd_read, (int fd, eventfd_t *value), (fd, value), -1)
WRAP_SUCCESS (accept, (int fd, __SOCKADDR_ARG from, socklen_t *length), (fd, from, length), result)
WRAP_SUCCESS (accept4, (int fd, __SOCKADDR_ARG from, socklen_t *length, int flags), (fd, from, length, flags), result)
/* clang-format on */

RS_EXPORT int
connect (int fd, __CONST_SOCKADDR_ARG to, socklen_t length)
{
  RsTimedWait wait;
  int result;

  /* A bad address is for the kernel to refuse. */
  if (rs_wakes_get_table () != NULL && length <= sizeof (struct sockaddr_storage)
      && rs_measure_readable ((uintptr_t) to.__sockaddr__, length) == length)
    rs_wake (rs_key_for_listener (to.__sockaddr__, length));
  rs_timed_wait_begin (&wait, RS_REAL (connect), 0);
  wait.may_compute = true;
  result = RS_REAL (connect) (fd, to, length);
  rs_endpoint_forget (fd);
  rs_transfer_end (&wait, fd, result < 0 ? -1 : 1);
  return result;
}

RS_EXPORT int
socketpair (int domain, int type, int protocol, int fds[2])
{
  int result = RS_REAL (socketpair) (domain, type, protocol, fds);

  if (result == 0)
    rs_endpoint_note_pair (fds);
  return result;
}

/* Each of GLib's main contexts has one. A forked child inherits the key with the descriptor. */
RS_EXPORT int
eventfd (unsigned count, int flags)
{
  static _Atomic uint32_t n_made;

  rs_late_glib_check ();
  return rs_endpoint_note_anonymous (RS_REAL (eventfd) (count, flags), RS_BLOCKER_EVENTFD,
                                     rs_key_make (RS_KEY_EVENTFD, rs_process.pid, ++n_made));
}

RS_EXPORT int
signalfd (int fd, const sigset_t *mask, int flags)
{
  return rs_signal_descriptor = rs_endpoint_note_anonymous (
             RS_REAL (signalfd) (fd, mask, flags), RS_BLOCKER_SIGNAL, rs_key_for_signals (rs_process.pid));
}

RS_EXPORT FILE *
fdopen (int fd, const char *mode)
{
  rs_streams_follow (rs_endpoint_forget (fd));
  return RS_REAL (fdopen) (fd, mode);
}

RS_EXPORT int
close (int fd)
{
  rs_endpoint_close (fd);
  return RS_REAL (close) (fd);
}

static int
note_replaced (int fd)
{
  rs_endpoint_forget (fd);
  if (fd >= STDIN_FILENO && fd <= STDERR_FILENO)
    rs_streams_follow (fd);
  return fd;
}

RS_EXPORT int
dup2 (int from, int to)
{
  return note_replaced (RS_REAL (dup2) (from, to));
}

RS_EXPORT int
dup3 (int from, int to, int flags)
{
  return note_replaced (RS_REAL (dup3) (from, to, flags));
}

/* Whether a descriptor blocks may change, as it does after a connect with a timeout. */
#define WRAP_CONTROL(name, type, changing_request)                                                           \
  RS_EXPORT int name (int fd, type request, ...)                                                             \
  {                                                                                                          \
    va_list rest;                                                                                            \
    void *argument;                                                                                          \
                                                                                                             \
    va_start (rest, request);                                                                                \
    argument = va_arg (rest, void *);                                                                        \
    va_end (rest);                                                                                           \
    if (request == (changing_request))                                                                       \
      rs_endpoint_doubt (fd);                                                                                \
    return RS_REAL (name) (fd, request, argument);                                                           \
  }

WRAP_CONTROL (fcntl, int, F_SETFL)
WRAP_CONTROL (ioctl, unsigned long, FIONBIO)
RS_ALIAS (fcntl64, fcntl);
