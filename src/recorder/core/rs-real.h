/* The functions that the library wraps, as the next library defines them. Also a few that it calls
 * before a sanitizer, which replaces them, is ready. */
#pragma once

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define RS_EXPORT __attribute__ ((visibility ("default")))
/* A second name for a function, whose types may be named otherwise. */
#define RS_ALIAS(name, original) __asm__(".globl " #name "; .set " #name ", " #original)

/* libc exports these without declaring them. */
int __register_atfork (void (*prepare) (void), void (*parent) (void), void (*child) (void), void *library);
ssize_t __read_chk (int fd, void *data, size_t size, size_t room);
ssize_t __pread_chk (int fd, void *data, size_t size, off_t at, size_t room);
size_t __fread_chk (void *data, size_t room, size_t size, size_t n, FILE *stream);
int __ppoll_chk (struct pollfd *fds, nfds_t n, const struct timespec *timeout, const sigset_t *mask,
                 size_t room);
sighandler_t bsd_signal (int number, sighandler_t handler);

/* clang-format off */
#define RS_REAL_FUNCTIONS(X) \
  X (_Fork) X (__fread_chk) X (__ppoll_chk) X (__pread_chk) X (__read_chk) X (__register_atfork) \
  X (__sysv_signal) X (_exit) X (clock_gettime) X (clone) X (copy_file_range) X (dl_iterate_phdr) \
  X (dlclose) X (epoll_pwait) X (epoll_pwait2) X (eventfd) X (execve) X (execveat) X (execvpe) X (fclose) \
  X (fdatasync) X (fexecve) X (fopen) X (fread) X (fsync) X (fwrite) X (memcpy) X (mlockall) X (open) \
  X (openat) X (pclose) X (popen) X (posix_spawn) X (posix_spawnp) X (ppoll) X (prctl) X (pread) \
  X (prlimit) X (pselect) X (pthread_create) X (pthread_key_create) X (pthread_setspecific) \
  X (pthread_sigmask) X (ptrace) X (pwrite) X (read) X (sendfile) X (setrlimit) X (sigaction) \
  X (sigaltstack) X (signal) X (sigpending) X (sigsuspend) X (sigtimedwait) X (sigwait) X (sigwaitinfo) \
  X (strnlen) X (syscall) X (system) X (thrd_create) X (write)
/* clang-format on */

typedef enum
{
#define RS_REAL_INDEX(name) RS_REAL_##name,
  RS_REAL_FUNCTIONS (RS_REAL_INDEX)
#undef RS_REAL_INDEX
      RS_N_REAL_FUNCTIONS
} RsRealFunction;

extern void *rs_real_functions[RS_N_REAL_FUNCTIONS];

/* Looks them all up at once, since dlsym is not safe in a signal handler. */
void rs_real_resolve (void);

/* Also knows of threads that libc started by itself, from glibc 2.32 on. */
bool rs_real_has_had_threads (void);
/* False if the program finds libc first, as when it has loaded the library with dlopen. */
bool rs_real_is_interposed (void);

static inline void *
rs_real_get (RsRealFunction function)
{
  if (__builtin_expect (rs_real_functions[function] == NULL, 0))
    rs_real_resolve ();
  return rs_real_functions[function];
}

#define RS_REAL(name) ((__typeof__ (&name)) rs_real_get (RS_REAL_##name))
