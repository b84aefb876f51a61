/* Two threads sleep, and then work in and under libc's own functions. It is built with musl. */
#include "work.h"

static int
compare (const void *a, const void *b)
{
  return strcmp (a, b);
}

static NOINLINE void
sort_words (void)
{
  char words[300][16];

  for (int i = 0; i < 300; i++)
    snprintf (words[i], sizeof words[i], "%x", i * 2654435761U);
  qsort (words, 300, sizeof *words, compare);
  for (int i = 1; i < 300; i++)
    CHECK (strcmp (words[i - 1], words[i]) < 0);
}

static NOINLINE void *
work (void *unused)
{
  CHECK (usleep (250000) == 0);
  FOR_CPU_MS (200)
  sort_words ();
  return unused;
}

int
main (void)
{
  pthread_t thread = start_thread_at (work, NULL);

  work (NULL);
  join_thread (thread);
  return say_ok ();
}
