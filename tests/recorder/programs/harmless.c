/* Knows nothing of Ringside. Each scenario prints what it can observe, which must be the same when recorded.
 */
#include <aio.h>
#include <dirent.h>
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <setjmp.h>
#include <spawn.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <threads.h>

#include "processor.h"
#include "scenario.h"

#define SELF "/proc/self/exe"

/* Long enough for some ticks. Each use is a frame of its own name. */
#define DEFINE_BURNER(name)                                                                                  \
  static NOINLINE void name (void) { BURN_MS (40); }

DEFINE_BURNER (burn)
DEFINE_BURNER (burn_in_handler)
DEFINE_BURNER (burn_in_child)

/* ---- Processes ---- */

static void
describe (void)
{
  DIR *descriptors = opendir ("/proc/self/fd");
  sigset_t mask;

  for (char **entry = environ; *entry != NULL; entry++)
    puts (*entry);
  for (struct dirent *entry; (entry = readdir (descriptors)) != NULL;)
    printf ("%s ", entry->d_name);
  sigprocmask (SIG_BLOCK, NULL, &mask);
  for (int number = 1; number < NSIG; number++)
    {
      struct sigaction action;

      if (sigaction (number, NULL, &action) == 0)
        printf ("%d:%d:%d:%x ", number, sigismember (&mask, number), (int) (intptr_t) action.sa_handler,
                action.sa_flags);
    }
  printf ("%d\n", waitpid (-1, NULL, WNOHANG));
}

/* As language runtimes do it. */
static void
find_auxiliary_vector (void)
{
  char **end = environ;
  const Elf64_auxv_t *entry;

  while (*end != NULL)
    end++;
  for (entry = (const Elf64_auxv_t *) (end + 1); entry->a_type != AT_PAGESZ; entry++)
    CHECK (entry->a_type != AT_NULL);
  printf ("%d\n", (int) entry->a_un.a_val);
}

static void
child (void)
{
  describe ();
  find_auxiliary_vector ();
  pthread_setname_np (pthread_self (), scenario_arguments[0]);
  burn_in_child ();
}

static char *const bare[] = { "A=1", "LD_PRELOAD=libm.so.6", "B=2", NULL };

static pid_t
start_by (const char *way, char *self)
{
  char *arguments[] = { self, "child", (char *) way, NULL };
  pid_t pid;

  if (strcmp (way, "posix_spawn") == 0)
    return posix_spawn (&pid, self, NULL, NULL, arguments, bare) == 0 ? pid : -1;
  if (strcmp (way, "posix_spawnp") == 0)
    return posix_spawnp (&pid, "harmless", NULL, NULL, arguments, NULL) == 0 ? pid : -1;
  if (strcmp (way, "vfork") == 0)
    {
      if ((pid = vfork ()) == 0)
        _exit (execve (self, arguments, bare));
      return pid;
    }

  if ((pid = fork ()) != 0)
    return pid;
  CHECK (execv ("/no/such/program", arguments) == -1 && errno == ENOENT);
  if (strcmp (way, "execlp") == 0)
    execlp ("harmless", "harmless", "child", way, NULL);
  else if (strcmp (way, "execle") == 0)
    execle (self, self, "child", way, NULL, bare);
  else if (strcmp (way, "fexecve") == 0)
    fexecve (open (self, O_PATH | O_CLOEXEC), arguments, bare);
  else if (clearenv () == 0)
    execv (self, arguments);
  _exit (1);
}

static void
programs (void)
{
  static const char *const ways[] = { "posix_spawn", "posix_spawnp", "vfork",   "execlp",
                                      "execle",      "fexecve",      "clearenv" };
  char *self = realpath (SELF, NULL), *path;

  CHECK (asprintf (&path, "/no/such/folder:%.*s:/bin", (int) (strrchr (self, '/') - self), self) > 0);
  setenv ("PATH", path, 1);
  for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
    join_process (start_by (ways[i], self));
  CHECK (system ("print-environment") == 0);
  execlp ("print-environment", "print-environment", NULL);
}

static void
shells (void)
{
  char line[4096];
  FILE *first, *second;

  setvbuf (stdout, NULL, _IONBF, 0);
  setenv ("SELF", realpath (SELF, NULL), 1);
  printf ("%x %x %d\n", system ("exit 3"), system ("kill -INT $PPID; kill -TERM $$"), system (NULL));
  printf ("%x\n", system ("\"$SELF\" child system"));

  /* The second must not hold the first's pipe open. */
  first = popen ("cat; exit 5", "w");
  second = popen ("\"$SELF\" child popen", "re");
  printf ("%d %d\n", fcntl (fileno (first), F_GETFD), fcntl (fileno (second), F_GETFD));
  while (fgets (line, sizeof line, second) != NULL)
    fputs (line, first);
  printf ("%x\n", pclose (first));
  printf ("%x %d\n", pclose (second), popen ("true", "rw") == NULL && errno == EINVAL);
  describe ();
}

static int
run_cloned (void *name)
{
  burn_in_child ();
  return 0;
}

static int
run_c11_thread (void *unused)
{
  burn ();
  return 7;
}

static void
clones (void)
{
  enum
  {
    SIZE = 256 << 10
  };
  thrd_t thread;
  int result;

  join_process (clone (run_cloned, (char *) guarded_stack (SIZE) + SIZE, SIGCHLD, NULL));
  join_process (clone (run_cloned, (char *) guarded_stack (SIZE) + SIZE, CLONE_VM | SIGCHLD, NULL));
  CHECK (thrd_create (&thread, run_c11_thread, NULL) == thrd_success
         && thrd_join (thread, &result) == thrd_success);
  printf ("%d\n", result);
}

static void
small_address_space (void)
{
  struct rlimit limit = { 200 << 20, 200 << 20 };

  CHECK (setrlimit (RLIMIT_AS, &limit) == 0 && getrlimit (RLIMIT_AS, &limit) == 0);
  CHECK (execl ("/no/such/program", "program", NULL) < 0);
  printf ("%ld %d %d\n", (long) limit.rlim_cur, malloc (100 << 20) != NULL, malloc (400 << 20) != NULL);
  fflush (stdout);
  burn ();
  execl ("/bin/sh", "sh", "-c", "ulimit -v", NULL);
}

static void
locks_memory (void)
{
  struct rusage usage;

  /* It may be refused, but then also without the library. */
  if (mlockall (MCL_CURRENT | MCL_FUTURE) == 0)
    puts ("locked");
  burn ();
  CHECK (getrusage (RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss < 100 << 10);
}

#define ALLOW(name)                                                                                          \
  BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static void
install_filter (struct sock_filter *steps, unsigned short n_steps)
{
  CHECK (prctl (PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
  CHECK (syscall (SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){ n_steps, steps }) == 0);
}

static void
confines_itself (void)
{
  struct sock_filter steps[] = { BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr)),
                                 ALLOW (write), ALLOW (exit_group),
                                 BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS) };

  burn ();
  install_filter (steps, sizeof steps / sizeof *steps);
  for (volatile int i = 0; i < 50000000; i++)
    ;
  say_ok ();
}

/* ---- Threads and signals ---- */

static void
note_cleanup (void *unused)
{
  puts ("cleaned up");
}

static void *
wait_for_ever (void *unused)
{
  static char buffer[1 << 16];
  int ends[2];

  CHECK (pipe (ends) == 0);
  pthread_cleanup_push (note_cleanup, NULL);
  CHECK (read (ends[0], buffer, sizeof buffer) < 0);
  pthread_cleanup_pop (0);
  return unused;
}

/* libc starts its first thread by itself, and then uses its reserved signals for setgid and for cancelling.
 */
static void
libc_signals (void)
{
  char byte;
  struct aiocb request = { .aio_fildes = open (SELF, O_RDONLY), .aio_buf = &byte, .aio_nbytes = 1 };
  pthread_t waiter;
  void *result;

  CHECK (aio_read (&request) == 0 && aio_suspend ((const struct aiocb *[]){ &request }, 1, NULL) == 0);
  burn ();
  waiter = start_thread_at (wait_for_ever, NULL);
  CHECK (setgid (getgid ()) == 0);
  /* From 2.41 on, glibc loses a cancellation that finds the thread still in its handler for setgid. */
  usleep (50000);
  CHECK (pthread_cancel (waiter) == 0 && pthread_join (waiter, &result) == 0);
  CHECK (result == PTHREAD_CANCELED);
}

static void
refuse_signal (int number)
{
  _exit (100 + number);
}

static void
all_signals (void)
{
  struct signalfd_siginfo info;
  sigset_t everything;
  int fd;

  for (int number = 1; number < NSIG; number++)
    signal (number, refuse_signal);
  burn_in_handler ();
  memset (&everything, 0xff, sizeof everything);
  CHECK (sigprocmask (SIG_SETMASK, &everything, NULL) == 0
         && (fd = signalfd (-1, &everything, SFD_NONBLOCK)) >= 0);
  errno = EDOM;
  burn ();
  CHECK (errno == EDOM && read (fd, &info, sizeof info) < 0);
}

static stack_t own_stack;
static sigjmp_buf recovery;

static bool
is_on_own_stack (void)
{
  stack_t now;

  CHECK (sigaltstack (NULL, &now) == 0 && now.ss_sp == own_stack.ss_sp);
  CHECK (((uintptr_t) &now - (uintptr_t) own_stack.ss_sp < own_stack.ss_size)
         == (now.ss_flags == SS_ONSTACK));
  return now.ss_flags == SS_ONSTACK;
}

static void
set_handler (int number, void (*handler) (int, siginfo_t *, void *))
{
  struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK }, old;

  CHECK (sigaction (number, &action, NULL) == 0 && sigaction (number, NULL, &old) == 0
         && old.sa_sigaction == handler);
}

static void
install_own_stack (void)
{
  own_stack = (stack_t){ guarded_stack (1 << 16), 0, 1 << 16 };
  CHECK (sigaltstack (&(stack_t){ own_stack.ss_sp, 0, 100 }, NULL) < 0 && errno == ENOMEM);
  CHECK (sigaltstack (&own_stack, NULL) == 0);
}

static void
on_nested (int number, siginfo_t *info, void *context)
{
  printf ("%d %d\n", info->si_signo, is_on_own_stack ());
}

/* Leaves no room for one more signal frame. */
static NOINLINE void
fill_signal_stack (int number, siginfo_t *info, void *context)
{
  CHECK (raise (SIGUSR2) == 0 && sigaltstack (&own_stack, NULL) < 0 && errno == EPERM);
  char filler[(uintptr_t) &number - (uintptr_t) own_stack.ss_sp - 768];

  KEEP (filler);
  burn_in_handler ();
  KEEP (filler);
}

static NOINLINE void
full_signal_stack (void)
{
  register double kept = (double) getpid () / 3;

  burn ();
  set_handler (SIGUSR2, on_nested);
  CHECK (raise (SIGUSR2) == 0);
  install_own_stack ();
  set_handler (SIGUSR1, fill_signal_stack);
  CHECK (raise (SIGUSR1) == 0 && kept == (double) getpid () / 3);
}

static NOINLINE void
on_signal_like_go (int number, siginfo_t *info, void *context)
{
  burn_in_handler ();
  printf ("%d\n", is_on_own_stack ());
}

/* With the flags and the mask that Go's runtime uses. */
static NOINLINE void
looks_like_go (void)
{
  struct sigaction action = { .sa_sigaction = on_signal_like_go,
                              .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART };

  install_own_stack ();
  sigfillset (&action.sa_mask);
  CHECK (sigaction (SIGUSR1, &action, NULL) == 0 && raise (SIGUSR1) == 0);
}

static NOINLINE int
overflow (volatile char *previous)
{
  volatile char frame[4000];

  frame[0] = 1;
  return previous == NULL ? 0 : overflow (frame) + frame[0];
}

static void
on_overflow (int number, siginfo_t *info, void *context)
{
  burn_in_handler ();
  siglongjmp (recovery, 1 + is_on_own_stack ());
}

static void
recovers (void)
{
  install_own_stack ();
  set_handler (SIGSEGV, on_overflow);
  for (volatile int i = 0; i < 3; i++)
    if (sigsetjmp (recovery, 1) != 2)
      overflow (&(char){ 0 });
  burn ();
  printf ("%d\n", signal (SIGSEGV, SIG_DFL) == (sighandler_t) (void *) on_overflow);
  printf ("%d\n", signal (SIGSEGV, SIG_DFL) == SIG_DFL);
}

static NOINLINE void
count_far_down (void)
{
  SPIN (200000000);
}

/* A fixed amount of work, which the limit ends if samples keep the program from it. */
static NOINLINE void
works_far_down (void)
{
  char room[6 << 20];

  CHECK (setrlimit (RLIMIT_CPU, &(struct rlimit){ 20, 20 }) == 0);
  memset (room, 1, sizeof room);
  KEEP (room);
  count_far_down ();
  KEEP (room);
}

static void *
protect_page (void *page)
{
  CHECK (syscall (SYS_mprotect, page, MAX_PAGE_SIZE, PROT_NONE) == 0);
  return NULL;
}

/* In ways that no wrapper of the thread's own calls would see. */
static NOINLINE void
guards_its_stack (void)
{
  char room[5 * MAX_PAGE_SIZE];
  char *guard = room + -(uintptr_t) room % MAX_PAGE_SIZE;

  join_thread (start_thread_at (protect_page, guard));
  CHECK (mmap (guard + 2 * MAX_PAGE_SIZE, MAX_PAGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
               -1, 0)
         != MAP_FAILED);
  burn ();
  CHECK (mprotect (guard, 3 * MAX_PAGE_SIZE, PROT_READ | PROT_WRITE) == 0);
}

static NOINLINE void
forbids_kernel_copies (void)
{
  struct sock_filter steps[] = { BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr)),
                                 BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
                                 BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                 BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW) };

  install_filter (steps, sizeof steps / sizeof *steps);
  guards_its_stack ();
}

/* As Boost.Context starts one: the function returns to a place with no unwind table and no call before it. */
void run_on_stack (void (*function) (void), void *top);
__asm__(".text; .balign 4; .type run_on_stack, @function; run_on_stack:" ON_EACH_PROCESSOR (
    "push %rbx; mov %rsp, %rbx; mov %rsi, %rsp; lea 1f(%rip), %rax; push %rax; jmp *%rdi; 1: mov %rbx, %rsp; "
    "pop %rbx;",
    "stp x19, x30, [sp, #-16]!; mov x19, sp; mov sp, x1; adr x30, 1f; mov x16, x0; br x16;"
    "1: mov sp, x19; ldp x19, x30, [sp], #16;") "ret; .size run_on_stack, . - run_on_stack");

static void
runs_fiber (void)
{
  run_on_stack (burn, (char *) guarded_stack (1 << 16) + (1 << 16));
}

/* Two methods as the JVM compiles them, with no frame pointer. The inner one calls its argument. */
static NOINLINE void
generates_code (void)
{
#ifdef __aarch64__
  /* Each saves its frame record, spoils x29, calls, and returns. */
  static const uint32_t methods[] = { 0xa9bf7bfd, 0xd280003d, 0x94000003, 0xa8c17bfd, 0xd65f03c0,
                                      0xa9bf7bfd, 0xd280005d, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 };
#else
  static const char methods[] = "\x89\x84\x24\x00\xc0\xfe\xff\x55\x48\x83\xec\x20" /* Probe, push, sub. */
                                "\xbd\x01\x00\x00\x00\xe8\x06\x00\x00\x00"         /* Spoil rbp, and call. */
                                "\x48\x83\xc4\x20\x5d\xc3"
                                "\x48\x81\xec\x18\x00\x00\x00\x48\x89\x6c\x24\x10" /* sub, and save rbp. */
                                "\xbd\x02\x00\x00\x00\xff\xd7"
                                "\x48\x83\xc4\x10\x5d\xc3";
#endif
  void *code = mmap (NULL, sizeof methods, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  CHECK (mprotect (memcpy (code, methods, sizeof methods), sizeof methods, PROT_READ | PROT_EXEC) == 0);
  ((void (*) (void (*) (void))) code) (burn);
  /* The code is read from the living process. */
  CHECK (usleep (200000) == 0);
}

static void *
overflow_in_thread (void *unused)
{
  overflow (&(char){ 0 });
  return unused;
}

static void
crash_by_overflow (void)
{
  forbid_core_file ();
  join_thread (start_thread_at (overflow_in_thread, NULL));
}

static NOINLINE void
crash_by_abort (void)
{
  forbid_core_file ();
  signal (SIGABRT, refuse_signal);
  signal (SIGABRT, SIG_DFL);
  abort ();
}

SCENARIO_MAIN (SCENARIO (child), SCENARIO (programs), SCENARIO (shells), SCENARIO (clones),
               SCENARIO (small_address_space), SCENARIO (locks_memory), SCENARIO (confines_itself),
               SCENARIO (libc_signals), SCENARIO (all_signals), SCENARIO (full_signal_stack),
               SCENARIO (looks_like_go), SCENARIO (recovers), SCENARIO (works_far_down),
               SCENARIO (guards_its_stack), SCENARIO (forbids_kernel_copies), SCENARIO (runs_fiber),
               SCENARIO (generates_code), SCENARIO (crash_by_overflow), SCENARIO (crash_by_abort))
