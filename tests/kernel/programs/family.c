/* Processes and threads with known page faults, memory, kinds of time and ends. usage: family ROLE */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MB (1L << 20)
#define BUSY_NS 200000000

/* One fault for each page. */
static void
touch (long size, int keeps)
{
  char *memory = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  madvise (memory, size, MADV_NOHUGEPAGE);
  for (long i = 0; i < size; i += 4096)
    memory[i] = 1;
  if (!keeps)
    munmap (memory, size);
}

static int
is_done (void)
{
  struct timespec used;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &used);
  return used.tv_sec > 0 || used.tv_nsec >= BUSY_NS;
}

static void *
compute (void *unused)
{
  pthread_setname_np (pthread_self (), "user");
  while (!is_done ())
    for (volatile int i = 0; i < 1000000; i++)
      ;
  return NULL;
}

static void *
read_zeros (void *unused)
{
  static char buffer[MB];
  int fd = open ("/dev/zero", O_RDONLY);

  pthread_setname_np (pthread_self (), "system");
  touch (16 * MB, 0);
  while (!is_done () && read (fd, buffer, sizeof buffer) > 0)
    ;
  return NULL;
}

static void
run (char *program, char *role)
{
  pid_t child;

  if (posix_spawn (&child, program, NULL, NULL, (char *[]){ program, role, NULL }, NULL) == 0)
    waitpid (child, NULL, 0);
}

static void
say_ok_and_wait (void)
{
  puts ("ok");
  fflush (stdout);
  getchar ();
}

int
main (int argc, char **argv)
{
  const char *role = argc > 1 ? argv[1] : "";
  pthread_t threads[2];

  if (strcmp (role, "parent") == 0)
    {
      touch (64 * MB, 1);
      run (argv[0], "small");
      run (argv[0], "killed");
      run (argv[0], "execs");
    }
  else if (strcmp (role, "small") == 0)
    {
      touch (8 * MB, 0);
      return 3;
    }
  else if (strcmp (role, "killed") == 0)
    raise (SIGTERM);
  else if (strcmp (role, "execs") == 0)
    {
      touch (24 * MB, 0);
      execl (argv[0], argv[0], "execed", NULL);
    }
  else if (strcmp (role, "execed") == 0)
    {
      touch (4 * MB, 0);
      _exit (5);
    }
  else if (strcmp (role, "server") == 0 && fork () == 0)
    {
      strncpy (argv[0], "family: worker", strlen (argv[0]));
      usleep (1500000);
    }
  else if (strcmp (role, "server") == 0)
    wait (NULL);
  else if (strcmp (role, "large") == 0)
    touch (96 * MB, 0);
  else if (strcmp (role, "threads") == 0)
    {
      pthread_create (&threads[0], NULL, compute, NULL);
      pthread_create (&threads[1], NULL, read_zeros, NULL);
      pthread_join (threads[0], NULL);
      pthread_join (threads[1], NULL);
    }
  else if (strcmp (role, "phases") == 0)
    {
      touch (64 * MB, 0);
      say_ok_and_wait ();
      touch (8 * MB, 1);
      say_ok_and_wait ();
    }
  return 0;
}
