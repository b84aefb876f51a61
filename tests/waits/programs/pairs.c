/* For each kind of wait in turn: await_KIND blocks until wake_KIND, in another thread or process, ends it. */
#include "work.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <threads.h>

static struct
{
  atomic_int is_prepared, is_awaited;
  sem_t semaphore;
} * shared;

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static mtx_t c11_lock;
static cnd_t c11_changed;
static pthread_barrier_t barrier;
static pthread_t other_thread;
static pid_t waiter, other_process;
static atomic_int word;
static int ends[2], spare[2], listener, epoll;
static struct sockaddr_storage address;
static socklen_t address_length;
static char bytes[1 << 17];

#define STEP(name, body)                                                                                     \
  static NOINLINE void name (void) { body; }
#define READ(fd) CHECK (read (fd, bytes, 8) > 0)
#define WRITE(fd) CHECK (write (fd, "12345678", 8) == 8)

static void
listen_at (const void *wanted, socklen_t length)
{
  listener = socket (((const struct sockaddr *) wanted)->sa_family, SOCK_STREAM, 0);
  address_length = sizeof address;
  CHECK (bind (listener, wanted, length) == 0 && listen (listener, 1) == 0
         && getsockname (listener, (struct sockaddr *) &address, &address_length) == 0);
}

static void
watch (int fd)
{
  epoll = epoll_create1 (0);
  CHECK (epoll_ctl (epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN }) == 0);
}

static sigset_t
block_signal (void)
{
  sigset_t set;

  sigemptyset (&set);
  sigaddset (&set, SIGUSR1);
  sigprocmask (SIG_BLOCK, &set, NULL);
  return set;
}

static void
await_readable (int fd)
{
  fd_set set;

  FD_ZERO (&set);
  FD_SET (fd, &set);
  CHECK (select (fd + 1, &set, NULL, NULL, NULL) == 1);
}

/* clang-format off */
STEP (nothing, )
STEP (make_pipe, CHECK (pipe (ends) == 0 && pipe (spare) == 0))
STEP (make_full_pipe, make_pipe (); CHECK (write (ends[1], bytes, fcntl (ends[1], F_GETPIPE_SZ)) > 0))
STEP (make_pair, CHECK (socketpair (AF_UNIX, SOCK_STREAM, 0, ends) == 0))
STEP (make_eventfd, ends[0] = ends[1] = eventfd (0, 0))
STEP (make_blocking_again, make_pair (); fcntl (ends[0], F_SETFL, O_NONBLOCK); CHECK (recv (ends[0], bytes, 8, 0) < 0); fcntl (ends[0], F_SETFL, 0))
STEP (make_watched_pair, make_pair (); watch (ends[0]))
STEP (make_signalfd, sigset_t set = block_signal (); watch (ends[0] = signalfd (-1, &set, 0));
      epoll_ctl (epoll_create1 (0), EPOLL_CTL_ADD, ends[0], &(struct epoll_event){ EPOLLIN }))
STEP (make_c11, mtx_init (&c11_lock, mtx_plain); cnd_init (&c11_changed))
STEP (make_barrier, pthread_barrier_init (&barrier, NULL, 2))
STEP (make_file, ends[0] = open ("/proc/self/exe", O_RDONLY); ends[1] = open ("/proc/self/exe", O_RDONLY))
STEP (listen_locally, listen_at (&(sa_family_t){ AF_UNIX }, sizeof (sa_family_t)))
STEP (listen_on_loopback, listen_at (&(struct sockaddr_in){ AF_INET, 0, { htonl (INADDR_LOOPBACK) } }, sizeof (struct sockaddr_in)))

STEP (take_mutex, pthread_mutex_lock (&queue_lock))
STEP (take_c11, mtx_lock (&c11_lock))
STEP (take_rwlock, pthread_rwlock_wrlock (&table_lock))
STEP (take_file, CHECK (flock (ends[1], LOCK_EX) == 0))
STEP (dial, ends[1] = socket (address.ss_family, SOCK_STREAM, 0);
      CHECK (connect (ends[1], (struct sockaddr *) &address, address_length) == 0))

STEP (await_mutex, pthread_mutex_lock (&queue_lock); pthread_mutex_unlock (&queue_lock))
STEP (wake_mutex, pthread_mutex_unlock (&queue_lock))
STEP (await_rwlock, pthread_rwlock_rdlock (&table_lock); pthread_rwlock_unlock (&table_lock))
STEP (wake_rwlock, pthread_rwlock_unlock (&table_lock))
STEP (await_condition, take_mutex (); pthread_cond_wait (&changed, &queue_lock); pthread_mutex_unlock (&queue_lock))
STEP (wake_condition, pthread_cond_signal (&changed))
STEP (await_mtx, mtx_lock (&c11_lock); mtx_unlock (&c11_lock))
STEP (wake_mtx, mtx_unlock (&c11_lock))
STEP (await_cnd, take_c11 (); cnd_wait (&c11_changed, &c11_lock); mtx_unlock (&c11_lock))
STEP (wake_cnd, cnd_signal (&c11_changed))
STEP (await_semaphore, CHECK (sem_wait (&shared->semaphore) == 0))
STEP (wake_semaphore, sem_post (&shared->semaphore))
STEP (await_barrier, pthread_barrier_wait (&barrier))
STEP (wake_barrier, pthread_barrier_wait (&barrier))
STEP (await_futex, syscall (SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL))
STEP (wake_futex, word = 1; syscall (SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1))
STEP (await_join, pthread_join (other_thread, NULL); other_thread = 0)
STEP (await_child, CHECK (waitpid (-1, NULL, 0) == other_process); other_process = 0)
STEP (await_pipe, READ (ends[0]))
STEP (wake_pipe, WRITE (ends[1]))
STEP (await_room, WRITE (ends[1]))
STEP (wake_room, CHECK (read (ends[0], bytes, sizeof bytes) > 0))
STEP (await_end, close (ends[1]); CHECK (read (ends[0], bytes, 1) == 0))
STEP (await_stream, FILE *stream = fdopen (ends[0], "r"); CHECK (getc (stream) == 'a'); fclose (stream))
STEP (wake_stream, FILE *stream = fdopen (ends[1], "w"); putc ('a', stream); fflush (stream))
STEP (await_closed_stream, close (ends[1]); CHECK (read (ends[0], bytes, 1) == 0))
STEP (wake_closed_stream, fclose (fdopen (ends[1], "w")))
STEP (await_pair, CHECK (recv (ends[0], bytes, 8, 0) > 0))
STEP (await_blocking_again, CHECK (recv (ends[0], bytes, 4, 0) > 0))
STEP (wake_pair, CHECK (send (ends[1], "1", 1, 0) == 1))
STEP (wake_blocking_again, CHECK (send (ends[1], "12", 2, 0) == 2))
STEP (await_client, CHECK (accept (listener, NULL, NULL) >= 0))
STEP (wake_client, dial ())
STEP (await_local, READ (accept (listener, NULL, NULL)))
STEP (wake_local, WRITE (ends[1]))
STEP (await_loopback, READ (accept (listener, NULL, NULL)))
STEP (wake_loopback, WRITE (ends[1]))
STEP (await_eventfd, READ (ends[0]))
STEP (wake_eventfd, eventfd_write (ends[1], 1))
STEP (await_poll, CHECK (poll ((struct pollfd[]){ { spare[0], POLLIN }, { ends[0], POLLIN } }, 2, -1) == 1))
STEP (wake_poll, WRITE (ends[1]))
STEP (await_select, await_readable (ends[0]))
STEP (wake_select, WRITE (ends[1]))
STEP (await_epoll, CHECK (epoll_wait (epoll, &(struct epoll_event){ 0 }, 1, -1) == 1))
STEP (wake_epoll, WRITE (ends[1]))
STEP (await_signal, sigset_t set = block_signal (); sigwait (&set, &(int){ 0 }))
STEP (wake_signal, kill (waiter, SIGUSR1))
STEP (await_signalfd, CHECK (epoll_wait (epoll, &(struct epoll_event){ 0 }, 1, -1) == 1))
STEP (wake_signalfd, kill (waiter, SIGUSR1))
STEP (await_file, CHECK (flock (ends[0], LOCK_EX) == 0); flock (ends[0], LOCK_UN))
STEP (wake_file, flock (ends[1], LOCK_UN))
STEP (await_timeout, CHECK (poll (&(struct pollfd){ spare[0], POLLIN }, 1, 20) == 0))
STEP (wake_timeout, WRITE (ends[1]))
/* clang-format on */

typedef struct
{
  void (*set_up) (void), (*prepare) (void), (*await) (void), (*wake) (void);
  int forks;
} Pair;

static const Pair pairs[] = {
  { nothing, take_mutex, await_mutex, wake_mutex },
  { nothing, take_rwlock, await_rwlock, wake_rwlock },
  { nothing, nothing, await_condition, wake_condition },
  { make_c11, take_c11, await_mtx, wake_mtx },
  { nothing, nothing, await_cnd, wake_cnd },
  { nothing, nothing, await_semaphore, wake_semaphore, 1 },
  { make_barrier, nothing, await_barrier, wake_barrier },
  { nothing, nothing, await_futex, wake_futex },
  { nothing, nothing, await_join, nothing },
  { nothing, nothing, await_child, nothing, 1 },
  { make_pipe, nothing, await_pipe, wake_pipe, 1 },
  { make_full_pipe, nothing, await_room, wake_room, 1 },
  { make_pipe, nothing, await_end, nothing, 1 },
  { make_pipe, nothing, await_stream, wake_stream, 1 },
  { make_pipe, nothing, await_closed_stream, wake_closed_stream, 1 },
  { make_pair, nothing, await_pair, wake_pair, 1 },
  { make_blocking_again, nothing, await_blocking_again, wake_blocking_again, 1 },
  { listen_locally, nothing, await_client, wake_client, 1 },
  { listen_locally, dial, await_local, wake_local, 1 },
  { listen_on_loopback, dial, await_loopback, wake_loopback, 1 },
  { make_eventfd, nothing, await_eventfd, wake_eventfd, 1 },
  { make_pipe, nothing, await_poll, wake_poll, 1 },
  { make_pipe, nothing, await_select, wake_select },
  { make_watched_pair, nothing, await_epoll, wake_epoll, 1 },
  { nothing, nothing, await_signal, wake_signal, 1 },
  { make_signalfd, nothing, await_signalfd, wake_signalfd, 1 },
  { make_file, take_file, await_file, wake_file, 1 },
  { make_pipe, nothing, await_timeout, wake_timeout },
};

static int
waiter_sleeps (void)
{
  char path[64], text[256] = "";
  int fd;

  snprintf (path, sizeof path, "/proc/%d/stat", waiter);
  fd = open (path, O_RDONLY);
  CHECK (read (fd, text, sizeof text - 1) > 0 && close (fd) == 0);
  return strstr (text, ") S") != NULL;
}

static void *
run_waker (void *data)
{
  const Pair *pair = data;

  pair->prepare ();
  shared->is_prepared = 1;
  while (!shared->is_awaited || !waiter_sleeps ())
    usleep (200);
  usleep (5000);
  pair->wake ();
  return NULL;
}

int
main (void)
{
  waiter = getpid ();
  shared = mmap (NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  sem_init (&shared->semaphore, 1, 0);
  for (const Pair *pair = pairs; pair < pairs + sizeof pairs / sizeof *pairs; pair++)
    {
      shared->is_prepared = shared->is_awaited = 0;
      pair->set_up ();
      if (!pair->forks)
        CHECK (pthread_create (&other_thread, NULL, run_waker, (void *) pair) == 0);
      else if ((other_process = fork ()) == 0)
        {
          /* As a child whose output is being read has it. */
          CHECK (pair->await != await_end || dup2 (ends[1], STDOUT_FILENO) == STDOUT_FILENO);
          _exit (run_waker ((void *) pair) != NULL);
        }
      while (!shared->is_prepared)
        usleep (200);
      shared->is_awaited = 1;
      pair->await ();
      if (other_thread != 0)
        pthread_join (other_thread, NULL);
      if (other_process != 0)
        waitpid (other_process, NULL, 0);
      other_thread = other_process = 0;
    }
  return 0;
}
