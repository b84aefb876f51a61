/* poll, select and epoll: what each waits for, what ended it, and the turns of event loops between them. */
#include "recorder/core/rs-real.h"
#include "recorder/interpose/rs-signal-waits.h"
#include "recorder/waits/rs-endpoints.h"

#include <sys/param.h>

enum
{
  /* Of one call. Beyond these, wakers are unknown. */
  MAX_WATCHED = 256,
  MIN_TURN_NS = 1000 * 1000,
};

typedef struct
{
  RsTimedWait wait;
  bool is_revealed;
  bool is_loop; /* Else it awaits one answer, as within a turn of a loop. */
} Poll;

static void
end_turn (RsThreadState *thread)
{
  RsTurnEvent event = { thread->waits.turn_start_ns };

  if (event.start_ns == 0 || ringside_now () - event.start_ns < MIN_TURN_NS
      || !rs_emit_try_begin (thread, sizeof event))
    return;
  rs_emit_event (thread, RS_EVENT_TURN, &event, sizeof event, NULL);
  rs_emit_end (thread);
}

static void
begin_poll (Poll *self, const void *function, uint64_t key, bool may_block, const sigset_t *mask)
{
  self->wait.thread = NULL;
  self->is_revealed = rs_masked_wait_begin (mask);
  if (self->is_loop && rs_current_thread != NULL && rs_session_wants_automatic_markers ())
    end_turn (rs_current_thread);
  if (may_block)
    rs_timed_wait_begin (&self->wait, function, key);
}

static bool
end_poll (Poll *self, int n_ready, bool has_hangup)
{
  unsigned flags = n_ready == 0 ? RS_WAIT_EVENT_TIMED_OUT : rs_wait_flags_for_result (n_ready);

  rs_masked_wait_end (self->is_revealed);
  if (self->is_loop && rs_current_thread != NULL)
    rs_current_thread->waits.turn_start_ns = rs_wakes_get_table () != NULL ? ringside_now () : 0;
  return rs_timed_wait_end (&self->wait,
                            flags | RS_WAIT_EVENT_POLL | (has_hangup ? RS_WAIT_EVENT_HANGUP : 0));
}

/* @fd is one that became ready, or -1. */
static void
write_poll (Poll *self, int fd, bool has_descriptors)
{
  RsTimedWait *wait = &self->wait;

  if (!has_descriptors)
    rs_timed_wait_write (wait, RS_BLOCKER_TIMER, 0);
  else if (wait->event.flags & RS_WAIT_EVENT_INTERRUPTED)
    rs_timed_wait_write (wait, RS_BLOCKER_SIGNAL, 0);
  else
    rs_endpoint_write_wait (wait, fd);
}

/* Whether @fd is of a kind that only event loops wait for. */
static bool
watch (int fd, uint64_t watcher, bool reads, bool writes)
{
  const RsEndpoint *endpoint = rs_endpoint_get (fd);

  if (endpoint == NULL)
    return false;
  rs_wakes_watch (endpoint->in_key, reads ? watcher : 0, fd);
  if (writes)
    rs_wakes_watch (rs_key_for_room (endpoint->out_key), watcher, fd);
  return endpoint->blocker == RS_BLOCKER_EVENTFD;
}

/* A bad address is for the kernel to refuse. */
static bool
is_readable (const void *address, size_t size)
{
  const RsThreadState *thread = rs_current_thread;
  uintptr_t start = (uintptr_t) address, frame = (uintptr_t) __builtin_frame_address (0);

  if (address == NULL || thread == NULL || rs_wakes_get_table () == NULL)
    return false;
  return (rs_stack_contains (thread->stack, frame) && start > frame && start < thread->stack.high
          && size <= thread->stack.high - start)
         || rs_measure_readable (start, size) == size;
}

static uint64_t
get_poll_key (void)
{
  return rs_current_thread != NULL ? rs_key_make (RS_KEY_POLL, 0, rs_current_thread->tid) : 0;
}

static bool
is_zero (const struct timespec *timeout)
{
  return is_readable (timeout, sizeof *timeout) && timeout->tv_sec == 0 && timeout->tv_nsec == 0;
}

/* ---- poll ---- */

static void
begin_list (Poll *self, const void *function, const struct pollfd *fds, nfds_t n, bool may_block,
            const sigset_t *mask)
{
  self->is_loop = n > 1;
  if (n > 0 && (may_block || n == 1) && is_readable (fds, MIN (n, MAX_WATCHED) * sizeof *fds))
    for (nfds_t i = 0; i < MIN (n, MAX_WATCHED); i++)
      self->is_loop |= watch (fds[i].fd, get_poll_key (), fds[i].events & POLLIN, fds[i].events & POLLOUT);
  begin_poll (self, function, get_poll_key (), may_block, mask);
}

static void
end_list (Poll *self, const struct pollfd *fds, nfds_t n, int n_ready)
{
  int fd = n == 1 && n_ready >= 0 ? fds[0].fd : -1;
  bool has_hangup = false, has_stamp_fd = false;

  for (nfds_t i = 0; i < n && n_ready > 0 && self->wait.thread != NULL; i++)
    has_hangup |= (fds[i].revents & POLLHUP) != 0;
  if (!end_poll (self, n_ready, has_hangup))
    return;
  for (nfds_t i = 0; i < n && n_ready > 0 && !has_stamp_fd; i++)
    if (fds[i].revents != 0)
      {
        fd = fds[i].fd;
        has_stamp_fd = fd == self->wait.stamp_fd;
      }
  /* An earlier poll of this thread may have watched what was stamped. */
  if (n_ready > 0 && !has_stamp_fd)
    self->wait.event.stamp = 0;
  write_poll (self, fd, n > 0);
}

#define WRAP_LIST(name, parameters, arguments, may_block, mask)                                              \
  RS_EXPORT int name parameters                                                                              \
  {                                                                                                          \
    Poll self;                                                                                               \
    int n_ready;                                                                                             \
                                                                                                             \
    begin_list (&self, RS_REAL (name), fds, n, may_block, mask);                                             \
    n_ready = RS_REAL (name) arguments;                                                                      \
    end_list (&self, fds, n, n_ready);                                                                       \
    return n_ready;                                                                                          \
  }

/* glibc declares that poll only writes the list, which is not so. */
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
/* clang-format off */
WRAP_LIST (poll, (struct pollfd *fds, nfds_t n, int timeout), (fds, n, timeout), timeout != 0, NULL)
WRAP_LIST (__poll_chk, (struct pollfd *fds, nfds_t n, int timeout, size_t room), (fds, n, timeout, room), timeout != 0, NULL)
WRAP_LIST (ppoll, (struct pollfd *fds, nfds_t n, const struct timespec *timeout, const sigset_t *mask),
           (fds, n, timeout, mask), !is_zero (timeout), mask)
WRAP_LIST (__ppoll_chk, (struct pollfd *fds, nfds_t n, const struct timespec *timeout, const sigset_t *mask, size_t room),
           (fds, n, timeout, mask, room), !is_zero (timeout), mask)
/* clang-format on */
#pragma GCC diagnostic pop

/* ---- select ---- */

static bool
has_descriptor (const fd_set *set, int fd)
{
  return set != NULL && (((const uint8_t *) set)[fd / 8] >> fd % 8 & 1);
}

static const fd_set *
check_set (const fd_set *set, int n)
{
  return n > 0 && is_readable (set, (n + 7) / 8) ? set : NULL;
}

static void
begin_sets (Poll *self, const void *function, int n, const fd_set *in, const fd_set *out,
            const sigset_t *mask)
{
  int n_watched = 0;

  n = MIN (n, RS_MAX_ENDPOINTS);
  in = check_set (in, n);
  out = check_set (out, n);
  self->is_loop = false;
  for (int fd = 0; fd < n && n_watched < MAX_WATCHED; fd++)
    if (has_descriptor (in, fd) || has_descriptor (out, fd))
      {
        self->is_loop |= watch (fd, get_poll_key (), has_descriptor (in, fd), has_descriptor (out, fd));
        self->is_loop |= n_watched++ > 0;
      }
  begin_poll (self, function, get_poll_key (), true, mask);
}

static void
end_sets (Poll *self, int n, const fd_set *in, const fd_set *out, int n_ready)
{
  int fd = -1;

  /* The sets do not tell a hangup from data. */
  if (!end_poll (self, n_ready, true))
    return;
  for (int i = 0; i < MIN (n, RS_MAX_ENDPOINTS) && n_ready > 0 && (fd < 0 || fd != self->wait.stamp_fd); i++)
    if (has_descriptor (in, i) || has_descriptor (out, i))
      fd = i;
  if (n_ready > 0 && fd != self->wait.stamp_fd)
    self->wait.event.stamp = 0;
  write_poll (self, fd, n > 0);
}

#define WRAP_SETS(name, parameters, arguments, mask)                                                         \
  RS_EXPORT int name parameters                                                                              \
  {                                                                                                          \
    Poll self;                                                                                               \
    int n_ready;                                                                                             \
                                                                                                             \
    begin_sets (&self, RS_REAL (name), n, in, out, mask);                                                    \
    n_ready = RS_REAL (name) arguments;                                                                      \
    end_sets (&self, n, in, out, n_ready);                                                                   \
    return n_ready;                                                                                          \
  }

/* clang-format off */
WRAP_SETS (select, (int n, fd_set *in, fd_set *out, fd_set *urgent, struct timeval *timeout),
           (n, in, out, urgent, timeout), NULL)
WRAP_SETS (pselect, (int n, fd_set *in, fd_set *out, fd_set *urgent, const struct timespec *timeout, const sigset_t *mask),
           (n, in, out, urgent, timeout, mask), mask)
/* clang-format on */

/* ---- epoll ---- */

static uint64_t
get_epoll_key (int fd)
{
  return rs_key_make (RS_KEY_EPOLL, rs_process.pid, fd);
}

RS_EXPORT int
epoll_ctl (int fd, int operation, int member, struct epoll_event *event)
{
  int result = RS_REAL (epoll_ctl) (fd, operation, member, event);
  uint32_t events = result == 0 && operation != EPOLL_CTL_DEL ? event->events : 0;

  if (result == 0)
    watch (member, get_epoll_key (fd), events & EPOLLIN, events & EPOLLOUT);
  return result;
}

static void
end_epoll (Poll *self, const struct epoll_event *events, int n_ready)
{
  bool has_hangup = n_ready > 0 && (events[0].events & (EPOLLHUP | EPOLLRDHUP));

  if (!end_poll (self, n_ready, has_hangup))
    return;
  /* A key has one watcher, and PostgreSQL has its signalfd in several sets. */
  if (self->wait.event.stamp == 0 && rs_signal_descriptor >= 0)
    {
      rs_timed_wait_consider_signals (&self->wait);
      self->wait.stamp_fd = rs_signal_descriptor;
    }
  write_poll (self, self->wait.event.stamp != 0 ? self->wait.stamp_fd : -1, true);
}

#define WRAP_EPOLL(name, parameters, arguments, may_block, mask)                                             \
  RS_EXPORT int name parameters                                                                              \
  {                                                                                                          \
    Poll self;                                                                                               \
    int n_ready;                                                                                             \
                                                                                                             \
    self.is_loop = true;                                                                                     \
    begin_poll (&self, RS_REAL (name), get_epoll_key (fd), may_block, mask);                                 \
    n_ready = RS_REAL (name) arguments;                                                                      \
    end_epoll (&self, events, n_ready);                                                                      \
    return n_ready;                                                                                          \
  }

/* clang-format off */
WRAP_EPOLL (epoll_wait, (int fd, struct epoll_event *events, int n, int timeout), (fd, events, n, timeout),
            timeout != 0, NULL)
WRAP_EPOLL (epoll_pwait, (int fd, struct epoll_event *events, int n, int timeout, const sigset_t *mask),
            (fd, events, n, timeout, mask), timeout != 0, mask)
WRAP_EPOLL (epoll_pwait2, (int fd, struct epoll_event *events, int n, const struct timespec *timeout, const sigset_t *mask),
            (fd, events, n, timeout, mask), !is_zero (timeout), mask)
/* clang-format on */
