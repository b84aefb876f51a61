/* Uses SIGURG, with which the library samples, for itself. What it prints must be the same when recorded. */
#include <fcntl.h>
#include <poll.h>
#include <setjmp.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "processor.h"
#include "scenario.h"

static NOINLINE void
burn (void)
{
  BURN_MS (40);
}

static NOINLINE void
burn_last (void)
{
  BURN_MS (40);
}

static _Atomic int n_received, last_code;

static void
count_signal (int number, siginfo_t *info, void *context)
{
  last_code = info->si_code;
  n_received++;
}

static void
catch_signal (int number, void (*handler) (int, siginfo_t *, void *), int flags)
{
  CHECK (
      sigaction (number, &(struct sigaction){ .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags }, NULL)
      == 0);
}

static sigset_t
set_of (int number)
{
  sigset_t set;

  sigemptyset (&set);
  sigaddset (&set, number);
  return set;
}

static sigset_t
everything (void)
{
  sigset_t set;

  sigfillset (&set);
  return set;
}

static void
change_mask (int how, sigset_t set)
{
  CHECK (pthread_sigmask (how, &set, NULL) == 0);
}

static void
describe (void)
{
  struct sigaction action;
  sigset_t mask, pending;

  CHECK (sigprocmask (SIG_BLOCK, NULL, &mask) == 0 && sigpending (&pending) == 0
         && sigaction (SIGURG, NULL, &action) == 0);
  printf ("blocked %lx, pending %lx, action %d %x %lx, received %d with code %d\n", mask.__val[0],
          pending.__val[0], action.sa_handler == SIG_DFL ? 0 : 1 + (action.sa_handler != SIG_IGN),
          action.sa_flags, action.sa_mask.__val[0], n_received, last_code);
  fflush (stdout);
}

static void
work_in_handler (int number, siginfo_t *info, void *context)
{
  stack_t stack;

  burn ();
  CHECK (sigaltstack (NULL, &stack) == 0);
  printf ("on its stack: %d\n", stack.ss_flags);
  describe ();
  if (++n_received == 1)
    raise (SIGURG);
}

static NOINLINE void
catches (void)
{
  CHECK (sigaltstack (&(stack_t){ guarded_stack (1 << 16), 0, 1 << 16 }, NULL) == 0);
  describe ();
  catch_signal (SIGURG, work_in_handler, 0);
  raise (SIGURG);
  catch_signal (SIGURG, work_in_handler, SA_ONSTACK | SA_NODEFER | SA_RESETHAND);
  kill (getpid (), SIGURG);
  raise (SIGURG);
  describe ();
  CHECK (signal (SIGURG, SIG_IGN) == SIG_DFL);
  describe ();
  catch_signal (SIGURG, count_signal, 0);
  burn_last ();
  describe ();
}

/* A timer of its own, and out-of-band data. */
static NOINLINE void
has_other_sources (void)
{
  struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG };
  timer_t timer;
  int ends[2];

  catch_signal (SIGURG, count_signal, 0);
  CHECK (timer_create (CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0
         && timer_settime (timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1000000 }, NULL) == 0);
  burn ();
  describe ();
  CHECK (socketpair (AF_UNIX, SOCK_STREAM, 0, ends) == 0 && fcntl (ends[0], F_SETOWN, getpid ()) == 0);
  printf ("%zd\n", send (ends[1], "!", 1, MSG_OOB));
  burn_last ();
  describe ();
}

static void
await_in_each_way (sigset_t set)
{
  struct signalfd_siginfo record;
  sigset_t others = everything ();
  siginfo_t info;
  pid_t child;
  int fd = signalfd (-1, &set, SFD_NONBLOCK);

  change_mask (SIG_SETMASK, set);
  burn ();
  describe ();
  CHECK (read (fd, &record, sizeof record) < 0 && sigtimedwait (&set, NULL, &(struct timespec){ 0 }) < 0);

  change_mask (SIG_SETMASK, set);
  CHECK (sigqueue (getpid (), SIGURG, (union sigval){ 7 }) == 0);
  burn ();
  describe ();
  CHECK (read (fd, &record, sizeof record) > 0 && record.ssi_int == 7
         && read (fd, &record, sizeof record) < 0);

  change_mask (SIG_SETMASK, set);
  CHECK (raise (SIGURG) == 0 && sigwaitinfo (&set, &info) == SIGURG && info.si_pid == getpid ());

  change_mask (SIG_SETMASK, set);
  catch_signal (SIGURG, count_signal, 0);
  sigdelset (&others, SIGURG);
  burn ();
  CHECK (ppoll (NULL, 0, &(struct timespec){ 0, 1000 }, &others) == 0);
  if ((child = fork ()) == 0)
    _exit (usleep (20000) || kill (getppid (), SIGURG));
  sigsuspend (&others);
  join_process (child);
  /* Discards the pending one. */
  signal (SIGCHLD, SIG_DFL);
  describe ();
}

static NOINLINE void
awaits (void)
{
  await_in_each_way (set_of (SIGURG));
  await_in_each_way (everything ());
  change_mask (SIG_UNBLOCK, everything ());
  burn_last ();
}

static void
raise_once_more (int number, siginfo_t *info, void *context)
{
  if (++n_received % 2 == 1)
    raise (SIGURG);
}

/* Often enough for many ticks to come while one of its own signals is on its way. */
static NOINLINE void
raises_often (void)
{
  sigset_t set = set_of (SIGURG);
  siginfo_t info;

  for (int64_t end_ns = cpu_ns () + 100 * NS_PER_MS; cpu_ns () < end_ns;)
    {
      change_mask (SIG_SETMASK, everything ());
      CHECK (raise (SIGURG) == 0 && sigtimedwait (&set, &info, &(struct timespec){ 0 }) == SIGURG
             && info.si_pid == getpid ());
    }
  change_mask (SIG_UNBLOCK, everything ());
  catch_signal (SIGURG, raise_once_more, 0);
  for (int64_t end_ns = cpu_ns () + 100 * NS_PER_MS; cpu_ns () < end_ns;)
    CHECK (raise (SIGURG) == 0 && n_received % 2 == 0);
  burn_last ();
}

static void
await_nothing (void)
{
  sigset_t set = everything ();

  describe ();
  CHECK (sigtimedwait (&set, NULL, &(struct timespec){ 0 }) < 0);
  change_mask (SIG_UNBLOCK, set);
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static NOINLINE void
blocks_in_other_ways (void)
{
  volatile int has_switched = 0;
  ucontext_t context;

  sigblock (~0);
  burn_last ();
  printf ("%x\n", sigsetmask (0));
  CHECK (sigset (SIGURG, SIG_HOLD) == SIG_DFL);
  burn ();
  await_nothing ();

  getcontext (&context);
  context.uc_sigmask = everything ();
  if (has_switched++ == 0)
    setcontext (&context);
  burn ();
  await_nothing ();
}

static void
run_traced (const char *program)
{
  pid_t child = fork ();
  int status;

  if (child == 0)
    {
      CHECK (ptrace (PTRACE_TRACEME, 0, NULL, NULL) == 0);
      burn ();
      _exit (execl (program, program, "burn", NULL));
    }
  while (waitpid (child, &status, 0) == child && WIFSTOPPED (status))
    {
      printf ("stopped by %d\n", WSTOPSIG (status));
      ptrace (PTRACE_CONT, child, NULL, NULL);
    }
  printf ("%x\n", status);
}

static NOINLINE void
traces_child (void)
{
  run_traced (realpath ("/proc/self/exe", NULL));
  burn_last ();
}

static sigjmp_buf jump;

static void
describe_in_handler (int number)
{
  burn ();
  describe ();
}

static void *
describe_in_thread (void *unused)
{
  burn ();
  describe ();
  return unused;
}

/* Every order of changes to SIGURG and its proxy, and the ways in which masks come back unseen. */
static NOINLINE void
changes_masks (void)
{
  struct sigaction action = { .sa_handler = describe_in_handler, .sa_mask = everything () };
  sigset_t sets[] = { set_of (SIGURG), set_of (SIGSTKFLT), set_of (SIGUSR2), everything () }, old;

  srandom (1);
  for (int i = 0; i < 300; i++)
    {
      CHECK (sigprocmask ((int) (random () % 3), &sets[random () % 4], &old) == 0);
      printf ("%lx ", old.__val[0]);
    }
  change_mask (SIG_SETMASK, everything ());
  join_thread (start_thread_at (describe_in_thread, NULL));
  if (sigsetjmp (jump, 1) == 0)
    {
      change_mask (SIG_UNBLOCK, everything ());
      siglongjmp (jump, 1);
    }
  describe ();
  change_mask (SIG_UNBLOCK, everything ());
  CHECK (sigaction (SIGUSR1, &action, NULL) == 0 && sigaction (SIGUSR1, NULL, &action) == 0);
  printf ("%lx\n", action.sa_mask.__val[0]);
  raise (SIGUSR1);
  describe ();
}

/* grep, which the library does not enter, shows what the kernel really handed on. */
static NOINLINE void
hands_on (void)
{
  char *arguments[] = { "grep", "^Sig[BI]", "/proc/self/status", NULL };
  char *self[] = { realpath ("/proc/self/exe", NULL), "describe", NULL };
  pid_t child;

  change_mask (SIG_SETMASK, everything ());
  signal (SIGURG, SIG_IGN);
  CHECK (posix_spawn (&child, self[0], NULL, NULL, self, environ) == 0);
  join_process (child);
  if ((child = fork ()) == 0)
    _exit ((int) syscall (SYS_execve, "/bin/grep", arguments, environ));
  join_process (child);
  CHECK (execv ("/", self) < 0);
  burn_last ();
  execv (self[0], self);
}

enum
{
  N_ROUNDS = 2000
};

static void *
spin_until_done (void *unused)
{
  while (n_received < N_ROUNDS)
    sched_yield ();
  return unused;
}

static void
signals_threads (void)
{
  pthread_t thread;

  catch_signal (SIGURG, count_signal, 0);
  burn ();
  thread = start_thread_at (spin_until_done, NULL);
  for (int i = 0; i < N_ROUNDS; i++)
    for (pthread_kill (thread, SIGURG); n_received == i;)
      sched_yield ();
  join_thread (thread);
  describe ();
}

static void
reset_without_libc (int number, sighandler_t handler)
{
  unsigned long action[4] = { (unsigned long) handler };

  call_without_libc (SYS_rt_sigaction, number, (long) action, NULL, 8);
}

static NOINLINE void
resets_all (void)
{
  for (int number = 1; number < NSIG; number++)
    syscall (SYS_rt_sigaction, number, (unsigned long[4]){ 0 }, NULL, 8);
  burn_last ();
  for (int number = 1; number < NSIG; number++)
    reset_without_libc (number, SIG_DFL);
  burn ();
  for (int number = 1; number < NSIG; number++)
    reset_without_libc (number, SIG_IGN);
  burn ();
  describe ();
}

SCENARIO_MAIN (SCENARIO (describe), SCENARIO (burn), SCENARIO (blocks_in_other_ways), SCENARIO (traces_child),
               SCENARIO (catches), SCENARIO (has_other_sources), SCENARIO (awaits), SCENARIO (raises_often),
               SCENARIO (changes_masks), SCENARIO (hands_on), SCENARIO (signals_threads),
               SCENARIO (resets_all))
