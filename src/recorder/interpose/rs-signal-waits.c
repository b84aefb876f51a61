/* The calls with which a program waits for signals, or looks for them. */
#include "recorder/core/rs-real.h"
#include "recorder/core/rs-sample-signal.h"
#include "recorder/core/rs-signal-mask.h"

/* These unblock signals for as long as they last. The handler of the sample signal only learns the mask from
 * before such a wait, so that must be the true one if the program has a handler of its own to be run. */
#define WRAP(name, parameters, arguments, has_mask)                                                          \
  RS_EXPORT int name parameters                                                                              \
  {                                                                                                          \
    int result;                                                                                              \
                                                                                                             \
    if (!(has_mask) || !rs_sample_signal_has_program_handler () || !rs_mask_reveal ())                       \
      return RS_REAL (name) arguments;                                                                       \
    result = RS_REAL (name) arguments;                                                                       \
    rs_mask_hide ();                                                                                         \
    return result;                                                                                           \
  }

/* clang-format off */
WRAP (sigsuspend, (const sigset_t *mask), (mask), true)
WRAP (ppoll, (struct pollfd *fds, nfds_t n, const struct timespec *timeout, const sigset_t *mask),
      (fds, n, timeout, mask), mask != NULL)
WRAP (__ppoll_chk, (struct pollfd *fds, nfds_t n, const struct timespec *timeout, const sigset_t *mask, size_t room),
      (fds, n, timeout, mask, room), mask != NULL)
WRAP (pselect, (int n, fd_set *in, fd_set *out, fd_set *urgent, const struct timespec *timeout, const sigset_t *mask),
      (n, in, out, urgent, timeout, mask), mask != NULL)
WRAP (epoll_pwait, (int fd, struct epoll_event *events, int n, int timeout, const sigset_t *mask),
      (fd, events, n, timeout, mask), mask != NULL)
WRAP (epoll_pwait2, (int fd, struct epoll_event *events, int n, const struct timespec *timeout, const sigset_t *mask),
      (fd, events, n, timeout, mask), mask != NULL)
/* clang-format on */

/* A sample may be pending if the thread has blocked signals where no wrapper saw it. */
#define WRAP_SEARCH(name, parameters, arguments)                                                             \
  RS_EXPORT int name parameters                                                                              \
  {                                                                                                          \
    rs_sample_signal_discard_pending ();                                                                     \
    return RS_REAL (name) arguments;                                                                         \
  }

/* clang-format off */
WRAP_SEARCH (sigpending, (sigset_t *set), (set))
WRAP_SEARCH (sigwait, (const sigset_t *set, int *number), (set, number))
WRAP_SEARCH (sigwaitinfo, (const sigset_t *set, siginfo_t *info), (set, info))
WRAP_SEARCH (sigtimedwait, (const sigset_t *set, siginfo_t *info, const struct timespec *timeout), (set, info, timeout))
/* clang-format on */
