/* Makes known calls. The argument names the scene. */
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define TRACED __attribute__ ((noinline))
#define KEEP() __asm__ volatile("" : : : "memory")

static sigjmp_buf target;
static volatile int n_handled;
static ucontext_t scheduler, coroutine;

TRACED void
leaf (void)
{
  KEEP ();
}

TRACED int
fib (int n)
{
  volatile int sum = n < 2 ? n : fib (n - 1) + fib (n - 2);

  KEEP ();
  return sum;
}

TRACED void *
worker (void *unused)
{
  return fib (15) == 610 ? NULL : "wrong";
}

TRACED void
threads (void)
{
  pthread_t all[8];

  for (int i = 0; i < 8; i++)
    pthread_create (&all[i], NULL, worker, NULL);
  for (int i = 0; i < 8; i++)
    pthread_join (all[i], NULL);
}

TRACED void
tail_callee (void)
{
  leaf ();
  KEEP ();
}

TRACED void
tail_caller (void)
{
  tail_callee ();
}

TRACED void
jump_inner (void)
{
  siglongjmp (target, 1);
}

TRACED void
jump_outer (void)
{
  jump_inner ();
  KEEP ();
}

TRACED void
jumps (void)
{
  if (sigsetjmp (target, 0) == 0)
    jump_outer ();
  leaf ();
  tail_caller ();
  KEEP ();
}

TRACED void
handler (int number)
{
  leaf ();
  n_handled++;
}

TRACED void
escaping_handler (int number)
{
  n_handled++;
  siglongjmp (target, 1);
}

/* Most of these signals come in the middle of the tracer's own code. */
TRACED void
storm (void (*handle) (int))
{
  signal (SIGALRM, handle);
  sigsetjmp (target, 1);
  while (n_handled < 300)
    {
      int before = n_handled;

      setitimer (ITIMER_REAL, &(struct itimerval){ .it_value = { 0, 30 } }, NULL);
      while (n_handled == before)
        fib (5);
    }
  tail_caller ();
  KEEP ();
}

TRACED void
forks (void)
{
  if (fork () == 0)
    {
      tail_callee ();
      return;
    }
  wait (NULL);
  leaf ();
  KEEP ();
}

TRACED void
die (int number)
{
  number == 0 ? exit (0) : (void) raise (number);
  KEEP ();
}

TRACED void
yield (void)
{
  swapcontext (&coroutine, &scheduler);
  KEEP ();
}

TRACED void
generate (void)
{
  for (int i = 0; i < 3; i++)
    yield ();
}

TRACED void
resume (void)
{
  swapcontext (&scheduler, &coroutine);
  KEEP ();
}

TRACED void
coroutines (void)
{
  getcontext (&coroutine);
  coroutine.uc_stack = (stack_t){ .ss_sp = malloc (1 << 16), .ss_size = 1 << 16 };
  coroutine.uc_link = &scheduler;
  makecontext (&coroutine, generate, 0);
  for (int i = 0; i < 4; i++)
    resume ();
  leaf ();
  KEEP ();
}

TRACED void
nap (void)
{
  nanosleep (&(struct timespec){ 0, 300000000 }, NULL);
  KEEP ();
}

TRACED void
slow_and_quick (void)
{
  nap ();
  for (clock_t start = clock (); clock () - start < CLOCKS_PER_SEC / 10;)
    fib (12);
  KEEP ();
}

TRACED void
plugin (void)
{
  for (int i = 0; i < 3; i++)
    {
      void *library = dlopen ("./plugin.so", RTLD_NOW);

      ((void (*) (void)) dlsym (library, "tail_callee")) ();
      dlclose (library);
    }
}

typedef enum
{
  RED = -1,
  GREEN = 7,
} Colour;

typedef struct
{
  long a, b, c;
} Large;

TRACED double
typed (signed char small, unsigned long big, Colour colour, float ratio, const char *text, const char *bad,
       double real, Large large, void *none)
{
  KEEP ();
  return small + ratio + real + large.c + (big > 0) + colour + (text != bad) + (none != NULL);
}

TRACED void
values (void)
{
  /* Enough calls to fill several blocks of the ring, each of which must keep every register. */
  for (int i = 0; i < 3000; i++)
    if (typed (-3, -1UL, RED, 0.25F, "héllo", (const char *) 0x123456, 1.5, (Large){ 1, 2, 3 }, NULL) != 2.75)
      abort ();
}

TRACED void
describe (const void *object, const char *text)
{
  KEEP ();
}

TRACED void
objects (void)
{
  static const long object = 1;
  char text[16];

  for (int i = 0; i < 1000; i++)
    {
      snprintf (text, sizeof text, "row %d", i);
      describe (i < 100 ? (const void *) &object : text, text);
    }
}

TRACED void
walk_back (void)
{
  void *frames[64];
  int n_frames = backtrace (frames, 64);
  Dl_info last;

  if (!dladdr (frames[n_frames - 1], &last) || strcmp (last.dli_sname ?: "", "_start") != 0)
    abort ();
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    void (*play) (void);
  } scenes[] = { { "threads", threads },       { "jumps", jumps },         { "forks", forks },
                 { "coroutines", coroutines }, { "slow", slow_and_quick }, { "plugin", plugin },
                 { "values", values },         { "backtrace", walk_back }, { "objects", objects } };

  for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
    if (strcmp (argv[1], scenes[i].name) == 0)
      scenes[i].play ();
  if (strcmp (argv[1], "fib") == 0)
    printf ("%d\n", fib (atoi (argv[2])));
  else if (strcmp (argv[1], "storm") == 0)
    storm (argc > 2 ? escaping_handler : handler);
  else if (strcmp (argv[1], "die") == 0)
    die (atoi (argv[2]));
  return 0;
}
