/* The functions that the library wraps, as the next library defines them. Also a few that it calls
 * before a sanitizer, which replaces them, is ready. */
#pragma once

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define RS_EXPORT __attribute__ ((visibility ("default")))
/* A second name for a function, whose types may be named otherwise. */
#define RS_ALIAS(name, original) __asm__(".globl " #name "; .set " #name ", " #original)

/* libc exports these without declaring them. */
int __register_atfork (void (*prepare) (void), void (*parent) (void), void (*child) (void), void *library);
int __open_2 (const char *path, int flags);
int __openat_2 (int directory_fd, const char *path, int flags);
ssize_t __read_chk (int fd, void *data, size_t size, size_t room);
ssize_t __pread_chk (int fd, void *data, size_t size, off_t at, size_t room);
size_t __fread_chk (void *data, size_t room, size_t size, size_t n, FILE *stream);
int __ppoll_chk (struct pollfd *fds, nfds_t n, const struct timespec *timeout, const sigset_t *mask,
                 size_t room);
int __poll_chk (struct pollfd *fds, nfds_t n, int timeout, size_t room);
ssize_t __recv_chk (int fd, void *data, size_t size, size_t room, int flags);
ssize_t __recvfrom_chk (int fd, void *data, size_t size, size_t room, int flags, __SOCKADDR_ARG from,
                        socklen_t *length);
int _IO_file_close (FILE *stream);
ssize_t _IO_file_read (FILE *stream, void *data, ssize_t size);
ssize_t _IO_file_write (FILE *stream, const void *data, ssize_t size);
sighandler_t bsd_signal (int number, sighandler_t handler);

/* clang-format off */
#define RS_REAL_FUNCTIONS(X) \
  X (_Fork) X (_IO_file_close) X (_IO_file_jumps) X (_IO_file_read) X (_IO_file_write) X (__fread_chk) \
  X (__open_2) X (__openat_2) X (__poll_chk) X (__ppoll_chk) X (__pread_chk) X (__read_chk) X (__recv_chk) \
  X (__recvfrom_chk) X (__register_atfork) X (__sysv_signal) X (_exit) X (abort) X (accept) X (accept4) \
  X (clock_gettime) X (clock_nanosleep) X (clone) X (close) X (cnd_broadcast) X (cnd_signal) \
  X (cnd_timedwait) X (cnd_wait) X (connect) X (copy_file_range) X (dl_iterate_phdr) X (dlclose) X (dup2) \
  X (dup3) X (epoll_ctl) X (epoll_pwait) X (epoll_pwait2) X (epoll_wait) X (eventfd) X (eventfd_read) \
  X (eventfd_write) X (execve) X (execveat) X (execvpe) X (fclose) X (fcntl) X (fdatasync) X (fdopen) \
  X (fexecve) X (flock) X (fopen) X (fread) X (fsync) X (fwrite) X (ioctl) X (kill) X (memcpy) X (mlockall) \
  X (mtx_lock) X (mtx_timedlock) X (mtx_unlock) X (nanosleep) X (on_exit) X (open) X (openat) X (pause) \
  X (pclose) X (poll) X (popen) X (posix_spawn) X (posix_spawnp) X (ppoll) X (prctl) X (pread) X (prlimit) \
  X (pselect) X (pthread_barrier_wait) X (pthread_clockjoin_np) X (pthread_cond_broadcast) \
  X (pthread_cond_clockwait) X (pthread_cond_destroy) X (pthread_cond_init) X (pthread_cond_signal) \
  X (pthread_cond_timedwait) X (pthread_cond_wait) X (pthread_create) X (pthread_join) \
  X (pthread_key_create) X (pthread_mutex_clocklock) X (pthread_mutex_lock) X (pthread_mutex_timedlock) \
  X (pthread_mutex_unlock) X (pthread_rwlock_clockrdlock) X (pthread_rwlock_clockwrlock) \
  X (pthread_rwlock_rdlock) X (pthread_rwlock_timedrdlock) X (pthread_rwlock_timedwrlock) \
  X (pthread_rwlock_unlock) X (pthread_rwlock_wrlock) X (pthread_setspecific) X (pthread_sigmask) \
  X (pthread_timedjoin_np) X (ptrace) X (pwrite) X (read) X (readv) X (recv) X (recvfrom) X (recvmsg) \
  X (select) X (sem_clockwait) X (sem_post) X (sem_timedwait) X (sem_wait) X (send) X (sendfile) X (sendmsg) \
  X (sendto) X (setrlimit) X (sigaction) X (sigaltstack) X (signal) X (signalfd) X (sigpending) X (sigqueue) \
  X (sigsuspend) X (sigtimedwait) X (sigwait) X (sigwaitinfo) X (sleep) X (socketpair) X (strnlen) \
  X (syscall) X (system) X (thrd_create) X (thrd_join) X (thrd_sleep) X (usleep) X (wait) X (wait3) \
  X (wait4) X (waitid) X (waitpid) X (write) X (writev)
/* clang-format on */

typedef enum
{
#define RS_REAL_INDEX(name) RS_REAL_##name,
  RS_REAL_FUNCTIONS (RS_REAL_INDEX)
#undef RS_REAL_INDEX
      RS_N_REAL_FUNCTIONS
} RsRealFunction;

extern __attribute__ ((visibility ("hidden"))) void *rs_real_functions[RS_N_REAL_FUNCTIONS];

/* From the constructor. */
void rs_real_init (void);
/* Safe in a signal handler, and before the constructor. */
void rs_real_resolve (RsRealFunction function);

/* Also knows of threads that libc started by itself, from glibc 2.32 on. */
bool rs_real_has_had_threads (void);
/* False if the program finds libc first, as when it has loaded the library with dlopen. */
bool rs_real_is_interposed (void);

static inline void *
rs_real_get (RsRealFunction function)
{
  if (__builtin_expect (rs_real_functions[function] == NULL, 0))
    rs_real_resolve (function);
  return rs_real_functions[function];
}

#define RS_REAL(name) ((__typeof__ (&name)) rs_real_get (RS_REAL_##name))
