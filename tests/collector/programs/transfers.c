/* Makes the calls that a signal would cut short or fail with EINTR. It handles no signal, so each must be
 * complete, and every byte must arrive once and in order. */
#include "work.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum
{
  SIZE = 1 << 20,
  SPLIT = 300001
};

static char pattern[SIZE];

static NOINLINE void *
receive (void *socket)
{
  static char received[SIZE];
  ssize_t length;

  while ((length = recv (*(int *) socket, received, SIZE, MSG_WAITALL)) != 0)
    CHECK (length == SIZE && memcmp (received, pattern, SIZE) == 0);
  return NULL;
}

int
main (void)
{
  static char scratch[SIZE];
  struct iovec parts[] = { { pattern, SPLIT }, { pattern + SPLIT, SIZE - SPLIT } };
  int zero = open ("/dev/zero", O_RDONLY), set = epoll_create1 (0), ends[2];
  struct epoll_event event;
  pthread_t receiver;

  CHECK (socketpair (AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  CHECK (getrandom (pattern, SIZE, 0) == SIZE);
  receiver = start_thread_at (receive, &ends[1]);
  FOR_CPU_MS (300)
  {
    CHECK (write (ends[0], pattern, SIZE) == SIZE);
    CHECK (writev (ends[0], parts, 2) == SIZE);
    CHECK (send (ends[0], pattern, SIZE, 0) == SIZE);
    CHECK (sendmsg (ends[0], &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, 0) == SIZE);
    CHECK (read (zero, scratch, SIZE) == SIZE);
    CHECK (getrandom (scratch, SIZE / 4, 0) == SIZE / 4);
    CHECK (epoll_wait (set, &event, 1, 1) == 0);
  }
  close (ends[0]);
  join_thread (receiver);
  return say_ok ();
}
