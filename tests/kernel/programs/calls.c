/* Makes system calls in each way that counting them could get wrong, and checks that all is as the kernel
 * promises. Every case calls getppid a known number of times. usage: calls CASE */
#include "processor.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

/* The one that counting takes for itself. */
#define TRAP_SIGNAL ON_EACH_PROCESSOR (SIGSYS, SIGILL)
#define CHECK(condition) ((condition) ? (void) 0 : (fprintf (stderr, "line %d\n", __LINE__), _exit (1)))

static char *self;
static volatile sig_atomic_t n_signals;
static int channel[2];

static void
call (long n)
{
  while (n-- > 0)
    getppid ();
}

static void
handle (int number, void (*handler) (int, siginfo_t *, void *), int flags)
{
  struct sigaction action = { .sa_sigaction = handler, .sa_flags = flags | SA_SIGINFO }, set;

  sigfillset (&action.sa_mask);
  CHECK (sigaction (number, &action, NULL) == 0 && sigaction (number, NULL, &set) == 0);
  CHECK (set.sa_sigaction == handler && sigismember (&set.sa_mask, TRAP_SIGNAL));
}

static int
blocks_trap_signal (void)
{
  sigset_t mask;

  sigprocmask (SIG_BLOCK, NULL, &mask);
  return sigismember (&mask, TRAP_SIGNAL);
}

static void
change_all (int how)
{
  sigset_t all;

  sigfillset (&all);
  sigprocmask (how, &all, NULL);
}

static void
alarm_in (long us, long interval_us)
{
  setitimer (ITIMER_REAL, &(struct itimerval){ { 0, interval_us }, { 0, us } }, NULL);
}

static void
await (pid_t child, int expected)
{
  int status;

  CHECK (waitpid (child, &status, 0) == child && status == expected);
}

static void
on_signal (int number, siginfo_t *info, void *context)
{
  CHECK (blocks_trap_signal ());
  n_signals++;
}

/* ---- Tasks ---- */

static void *
work (void *unused)
{
  call (100);
  return NULL;
}

static void
threads (void)
{
  pthread_t ids[10];

  for (int i = 0; i < 10; i++)
    CHECK (pthread_create (&ids[i], NULL, work, NULL) == 0);
  /* This goes to every thread by a signal of libc's. */
  CHECK (setgid (getgid ()) == 0);
  for (int i = 0; i < 10; i++)
    pthread_join (ids[i], NULL);
}

static void
blocked (void)
{
  CHECK (blocks_trap_signal ());
  call (100);
}

static void
children (void)
{
  char *arguments[] = { self, "blocked", NULL };
  struct clone_args request = { .flags = CLONE_CLEAR_SIGHAND, .exit_signal = SIGCHLD };
  pid_t child;

  change_all (SIG_BLOCK);
  CHECK (posix_spawn (&child, self, NULL, NULL, arguments, NULL) == 0);
  await (child, 0);
  CHECK (posix_spawn (&child, "/nowhere", NULL, NULL, arguments, NULL) == ENOENT);
  if ((child = vfork ()) == 0) /* NOLINT(*vfork) */
    _exit (execv (self, arguments));
  await (child, 0);
  if ((child = fork ()) == 0)
    {
      blocked ();
      kill (getpid (), SIGKILL);
    }
  await (child, SIGKILL);
  if ((child = (pid_t) syscall (SYS_clone3, &request, sizeof request)) < 0)
    child = fork_without_libc ();
  if (child == 0)
    {
      blocked ();
      _exit (0);
    }
  await (child, 0);
  CHECK (execv ("/nowhere", arguments) < 0 && errno == ENOENT);
  execv (self, arguments);
}

static void
raw_exec (void)
{
  char *arguments[] = { self, "blocked", NULL };

  change_all (SIG_BLOCK);
  CHECK (syscall (SYS_execve, 8, arguments, 8) < 0 && errno == EFAULT);
  CHECK (syscall (SYS_execve, self, arguments, environ) == 0);
}

static void
note_cleanup (void *unused)
{
  call (7);
}

static void *
read_for_ever (void *unused)
{
  pthread_cleanup_push (note_cleanup, NULL);
  CHECK (read (channel[0], &(char){ 0 }, 1) == -2);
  pthread_cleanup_pop (0);
  return NULL;
}

static void
cancel (void)
{
  pthread_t thread;
  void *result;

  pthread_create (&thread, NULL, read_for_ever, NULL);
  usleep (20000);
  pthread_cancel (thread);
  CHECK (pthread_join (thread, &result) == 0 && result == PTHREAD_CANCELED);
}

/* ---- Signals ---- */

static sigjmp_buf way_out;

static void
write_from_handler (int number, siginfo_t *info, void *context)
{
  CHECK (write (channel[1], "x", 1) == 1);
}

static void
jump_from_handler (int number, siginfo_t *info, void *context)
{
  siglongjmp (way_out, 1);
}

static void
interruptions (void)
{
  sigset_t all_but_alarm;
  char byte;

  handle (SIGALRM, write_from_handler, SA_RESTART);
  alarm_in (5000, 0);
  CHECK (read (channel[0], &byte, 1) == 1);
  handle (SIGALRM, on_signal, 0);
  alarm_in (5000, 5000);
  CHECK (read (channel[0], &byte, 1) < 0 && errno == EINTR);
  sigfillset (&all_but_alarm);
  sigdelset (&all_but_alarm, SIGALRM);
  CHECK (sigsuspend (&all_but_alarm) < 0 && ppoll (NULL, 0, NULL, &all_but_alarm) < 0 && errno == EINTR);
  alarm_in (0, 0);
  CHECK (!blocks_trap_signal ());
  handle (SIGALRM, jump_from_handler, 0);
  if (sigsetjmp (way_out, 1) == 0)
    {
      alarm_in (5000, 0);
      pause ();
    }
  CHECK (!blocks_trap_signal ());
  CHECK (syscall (SYS_rt_sigprocmask, SIG_BLOCK, 8, NULL, 8) < 0 && errno == EFAULT);
  CHECK (syscall (SYS_rt_sigaction, SIGUSR1, NULL, 8, 8) < 0 && errno == EFAULT);
  call (1);
}

/* Signals land on every instruction around the call, and two may come at once. */
static void
storm (void)
{
  static char stack[1 << 16];
  struct sigaction other = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO };
  long parent = getppid ();
  timer_t timer;

  sigaltstack (&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
  handle (SIGALRM, on_signal, SA_ONSTACK);
  sigaddset (&other.sa_mask, TRAP_SIGNAL);
  sigaction (SIGUSR1, &other, NULL);
  timer_create (CLOCK_MONOTONIC, &(struct sigevent){ .sigev_signo = SIGUSR1 }, &timer);
  timer_settime (timer, 0, &(struct itimerspec){ { 0, 173000 }, { 0, 173000 } }, NULL);
  alarm_in (131, 131);
  for (long i = 1; i < 100000; i++)
    {
#ifdef __aarch64__
      register long number __asm__("x8") = SYS_getppid, result __asm__("x0");
      register long a __asm__("x1") = i, b __asm__("x16") = i + 1, c __asm__("x17") = i + 2;

      __asm__ volatile("svc #0" : "=r"(result), "+r"(a), "+r"(b), "+r"(c) : "r"(number));
#else
      long result = SYS_getppid, a = i, b = i + 1, c = i + 2;

      __asm__ volatile("syscall" : "+a"(result), "+D"(a), "+S"(b), "+d"(c) : : "rcx", "r11");
#endif
      CHECK (result == parent && a == i && b == i + 1 && c == i + 2);
    }
  CHECK (n_signals > 0 && !blocks_trap_signal ());
}

static void
own_sigsys (void)
{
  pid_t child;

  if ((child = fork ()) == 0)
    {
      prctl (PR_SET_DUMPABLE, 0);
      _exit (raise (TRAP_SIGNAL));
    }
  await (child, TRAP_SIGNAL);
  signal (TRAP_SIGNAL, SIG_IGN);
  raise (TRAP_SIGNAL);
  handle (TRAP_SIGNAL, on_signal, 0);
  raise (TRAP_SIGNAL);
  CHECK (n_signals == 1 && !blocks_trap_signal ());
  call (5);
}

static void
pending_sigsys (void)
{
  handle (TRAP_SIGNAL, on_signal, 0);
  call (5);
  change_all (SIG_BLOCK);
  raise (TRAP_SIGNAL);
  CHECK (n_signals == 0);
  change_all (SIG_UNBLOCK);
  CHECK (n_signals == 1);
}

/* ---- Others ---- */

static void
sandbox (void)
{
  struct sock_filter only_exit[] = {
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, 0),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
  };

  call (5);
  prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  CHECK (prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, only_exit }) == 0);
}

static void
stack_end (void)
{
  char *pages = mmap (NULL, 2 * MAX_PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  long result = SYS_getppid;

  mprotect (pages, MAX_PAGE_SIZE, PROT_NONE);
#ifdef __aarch64__
  __asm__ volatile("mov x1, sp; mov sp, %1; mov x8, %0; svc #0; mov sp, x1; mov %0, x0"
                   : "+r"(result)
                   : "r"(pages + MAX_PAGE_SIZE)
                   : "x0", "x1", "x8");
#else
  __asm__ volatile("xchg %%rsp, %1; syscall; xchg %%rsp, %1"
                   : "+a"(result)
                   : "b"(pages + MAX_PAGE_SIZE)
                   : "rcx", "r11");
#endif
  CHECK (result == getppid ());
}

__attribute__ ((noinline)) static void
wait_for_writer (const char *path)
{
  CHECK (open (path, O_RDONLY) >= 0);
}

static void
slow_open (void)
{
  const char *path = getenv ("FIFO") ?: "";
  pid_t child;

  CHECK (mknodat (AT_FDCWD, path, S_IFIFO | 0600, 0) == 0);
  if ((child = fork ()) == 0)
    {
      while (usleep (30000), open (path, O_WRONLY | O_NONBLOCK) < 0)
        ;
      _exit (0);
    }
  wait_for_writer (path);
  await (child, 0);
}

static void
many (void)
{
  call (600000);
}

int
main (int argc, char **argv)
{
#define CASE(name)                                                                                           \
  {                                                                                                          \
#name, name                                                                                              \
  }
  static const struct
  {
    const char *name;
    void (*run) (void);
  } cases[] = { CASE (threads),   CASE (blocked),    CASE (children),       CASE (cancel),
                CASE (storm),     CASE (own_sigsys), CASE (pending_sigsys), CASE (sandbox),
                CASE (stack_end), CASE (slow_open),  CASE (interruptions),  CASE (raw_exec),
                CASE (many) };

  self = argv[0];
  CHECK (argc == 2 && pipe (channel) == 0);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    if (strcmp (cases[i].name, argv[1]) == 0)
      {
        cases[i].run ();
        _exit (0);
      }
  return 2;
}
