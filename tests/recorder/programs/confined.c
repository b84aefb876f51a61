/* Limits and confines itself. What it prints must be the same when recorded. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "processor.h"
#include "scenario.h"

static NOINLINE void
burn (void)
{
  BURN_MS (40);
}

/* With no system call and no clock. */
static NOINLINE void
count (void)
{
  for (volatile int i = 0; i < 60000000; i++)
    ;
}

/* ---- Limits ---- */

static _Atomic int is_done;

static void *
burn_until_done (void *unused)
{
  while (!is_done)
    burn ();
  return unused;
}

static NOINLINE void
lowers_limit_by_steps (void)
{
  pthread_t thread = start_thread_at (burn_until_done, NULL);

  for (rlim_t size = 4UL << 30; size >= 64 << 20; size /= 4)
    {
      void *most;

      CHECK (setrlimit (RLIMIT_AS, &(struct rlimit){ size, size }) == 0);
      most = mmap (NULL, size / 2, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      CHECK (most != MAP_FAILED && munmap (most, size / 2) == 0);
      CHECK (system ("ulimit -v") == 0);
      burn ();
    }
  is_done = 1;
  join_thread (thread);
  count ();
}

static void *
idle (void *unused)
{
  pause ();
  return unused;
}

static void
lock_all_memory (void)
{
  struct rlimit limit;

  CHECK (getrlimit (RLIMIT_MEMLOCK, &limit) == 0);
  limit.rlim_cur = limit.rlim_max < 8 << 20 ? limit.rlim_max : 8 << 20;
  /* Root has no limit. */
  CHECK (setrlimit (RLIMIT_MEMLOCK, &limit) == 0 && (getuid () != 0 || setuid (65534) == 0));
  printf ("%d\n", mlockall (MCL_CURRENT | MCL_FUTURE));
}

/* That leaves no room for the session. */
static NOINLINE void
locks_most_of_allowance (void)
{
  CHECK (mmap (NULL, 4 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
  burn ();
  lock_all_memory ();
  CHECK (fopen ("/dev/null", "re") != NULL && system ("true") == 0);
}

static NOINLINE void
locks_many_threads (void)
{
  pthread_attr_t attributes;
  pthread_t thread;
  int n = 0;

  lock_all_memory ();
  pthread_attr_init (&attributes);
  pthread_attr_setstacksize (&attributes, 64 << 10);
  while (n < 60 && pthread_create (&thread, &attributes, idle, NULL) == 0)
    n++;
  printf ("%d\n", n);
  burn ();
}

static void *
spawn_with_large_environment (void *unused)
{
  static char *environment[3000];
  pid_t child;

  for (int i = 0; i < 2999; i++)
    environment[i] = "A=1";
  CHECK (posix_spawnp (&child, "true", NULL, NULL, (char *[]){ "true", NULL }, environment) == 0);
  join_process (child);
  return unused;
}

static void
spawns_on_small_stack (void)
{
  pthread_attr_t attributes;
  pthread_t thread;

  pthread_attr_init (&attributes);
  pthread_attr_setstacksize (&attributes, PTHREAD_STACK_MIN);
  CHECK (pthread_create (&thread, &attributes, spawn_with_large_environment, NULL) == 0);
  join_thread (thread);
}

/* ---- Sandboxes ---- */

#define LOAD_CALL BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr))
#define RETURN(action) BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_##action)
#define ON(name, action) BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), RETURN (action)

static void
filter_without_libc (struct sock_filter *steps, size_t size)
{
  CHECK (prctl (PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
  CHECK (call_without_libc (SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0,
                            &(struct sock_fprog){ size / sizeof *steps, steps }, 0)
         == 0);
}

/* The first three are all that a sample of an ordinary stack needs. */
static NOINLINE void
allows_few_calls (void)
{
  struct sock_filter steps[] = { LOAD_CALL,
                                 ON (clock_gettime, ALLOW),
                                 ON (rt_sigprocmask, ALLOW),
                                 ON (rt_sigreturn, ALLOW),
                                 ON (exit_group, ALLOW),
                                 RETURN (KILL_PROCESS) };

  filter_without_libc (steps, sizeof steps);
  count ();
  call_without_libc (SYS_exit_group, 0, 0, NULL, 0);
}

static void *
burn_in_thread (void *unused)
{
  burn ();
  return unused;
}

static NOINLINE void
forbids_some_calls (void)
{
  struct sock_filter steps[] = { LOAD_CALL,
                                 ON (process_vm_readv, KILL_PROCESS),
                                 ON (timer_create, KILL_PROCESS),
                                 ON (shmctl, KILL_PROCESS),
                                 ON (getppid, KILL_PROCESS),
                                 ON (gettid, KILL_PROCESS),
                                 RETURN (ALLOW) };
  ucontext_t here, coroutine;
  pid_t child;

  filter_without_libc (steps, sizeof steps);
  getcontext (&coroutine);
  coroutine.uc_stack = (stack_t){ guarded_stack (1 << 16), 0, 1 << 16 };
  coroutine.uc_link = &here;
  makecontext (&coroutine, burn, 0);
  swapcontext (&here, &coroutine);
  join_thread (start_thread_at (burn_in_thread, NULL));
  if ((child = fork ()) == 0)
    _exit (execl ("/bin/true", "true", NULL));
  join_process (child);
  burn ();
}

static void
forbids_counter (void)
{
  burn ();
  if (syscall (SYS_prctl, PR_SET_TSC, PR_TSC_SIGSEGV) == 0)
    count ();
  CHECK (fopen ("/dev/null", "re") != NULL);
}

static void
traps_calls (void)
{
  static volatile char selector = SYSCALL_DISPATCH_FILTER_ALLOW;

  burn ();
  printf ("%d\n", prctl (PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0L, 0L, &selector));
  selector = SYSCALL_DISPATCH_FILTER_BLOCK;
  count ();
  selector = SYSCALL_DISPATCH_FILTER_ALLOW;
}

/* As bubblewrap does. The second child has the id 2, and a parent that it can see. */
static void
forks_in_namespace (void)
{
  pid_t child = (pid_t) syscall (SYS_clone, CLONE_NEWUSER | CLONE_NEWPID | SIGCHLD, NULL, NULL, NULL, NULL);

  if (child == 0 && (child = fork ()) == 0)
    _exit (0);
  join_process (child);
}

SCENARIO_MAIN (SCENARIO (forks_in_namespace), SCENARIO (lowers_limit_by_steps), SCENARIO (locks_many_threads),
               SCENARIO (locks_most_of_allowance), SCENARIO (spawns_on_small_stack),
               SCENARIO (allows_few_calls), SCENARIO (forbids_some_calls), SCENARIO (forbids_counter),
               SCENARIO (traps_calls))
