/* Makes known numbers of page faults: faults SCENE [PAGES]. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__ ((noinline))

static size_t n_pages = 10000, page_size;

static char *
map_pages (size_t count)
{
  char *pages = mmap (NULL, count * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  madvise (pages, count * page_size, MADV_NOHUGEPAGE);
  return pages;
}

static inline __attribute__ ((always_inline)) void
touch (size_t count)
{
  volatile char *pages = map_pages (count);

  for (size_t i = 0; i < count; i++)
    pages[i * page_size] = 1;
  munmap ((void *) pages, count * page_size);
}

NOINLINE static void
touch_much (size_t count)
{
  touch (3 * count);
}

NOINLINE static void
touch_little (size_t count)
{
  touch (count);
}

NOINLINE static void
compute (size_t count)
{
  for (volatile size_t i = 0; i < count * 1000; i++)
    ;
}

NOINLINE static void
read_zeros (size_t count)
{
  int fd = open ("/dev/zero", O_RDONLY);

  if (read (fd, map_pages (count), count * page_size) < 0)
    exit (1);
  close (fd);
}

static void *
run_little (void *unused)
{
  touch_little (n_pages);
  return NULL;
}

static void
run_family (const char *program)
{
  char pages[32];
  pthread_t thread;

  snprintf (pages, sizeof pages, "%zu", n_pages);
  pthread_create (&thread, NULL, run_little, NULL);
  pthread_join (thread, NULL);
  if (fork () == 0)
    _exit (execl (program, program, "much", pages, NULL));
  wait (NULL);
}

int
main (int argc, char **argv)
{
  const char *scene = argc > 1 ? argv[1] : "";

  page_size = sysconf (_SC_PAGESIZE);
  n_pages = argc > 2 ? strtoul (argv[2], NULL, 10) : n_pages;
  if (strcmp (scene, "attached") == 0)
    {
      touch_little (n_pages);
      puts ("ok");
      fflush (stdout);
      getchar ();
    }
  if (strcmp (scene, "family") == 0 || strcmp (scene, "attached") == 0)
    run_family (argv[0]);
  else if (strcmp (scene, "much") == 0)
    touch_much (n_pages);
  else if (strcmp (scene, "read") == 0)
    read_zeros (n_pages);
  else
    for (size_t round = 0, n_rounds = strcmp (scene, "mixed") == 0 ? n_pages / 50 : 1; round < n_rounds;
         round++)
      {
        touch_much (n_pages / n_rounds);
        compute (n_pages / n_rounds * 10);
        touch_little (n_pages / n_rounds);
      }
  return 0;
}
