/* Prints the CPU time in nanoseconds of one use of the API, or does work for the benchmark to time. */
#include <fcntl.h>
#include <pthread.h>
#include <ringside.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "recorder/protocol/rs-arch.h"

#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define MAX_THREADS 1000

typedef struct
{
  const char *name;
  void (*run) (long n);
} Job;

static const Job *job;
static long n_repeats;

static void
read_two_ticks (long n)
{
  for (long i = 0; i < n; i++)
    {
      KEEP (rs_read_cpu_ticks ());
      KEEP (rs_read_cpu_ticks ());
    }
}

static void
scope (long n)
{
  for (long i = 0; i < n; i++)
    {
      RINGSIDE_SCOPE ("scope");
    }
}

static void
mark (long n)
{
  for (long i = 0; i < n; i++)
    RINGSIDE_MARK ("mark");
}

static void
typed_marker (long n)
{
  static const RingsideField fields[] = { { "size", "Size", RINGSIDE_FORMAT_BYTES },
                                          { "share", "Share", RINGSIDE_FORMAT_PERCENTAGE },
                                          { "path", "Path", RINGSIDE_FORMAT_FILE_PATH } };
  RingsideMarker marker = { RINGSIDE_NAME ("typed"),
                            ringside_type (&(RingsideTypeInfo){ "Typed", fields, 3 }) };

  for (long i = 0; i < n; i++)
    ringside_marker (
        &marker,
        (RingsideValue[]){ ringside_integer (i), ringside_double (0.5), ringside_text ("/etc/hosts") }, 3);
}

static void
count (long n)
{
  for (long i = 0; i < n; i++)
    RINGSIDE_COUNT ("count", 1);
}

static void
task (long n)
{
  for (long i = 0; i < n; i++)
    ringside_task_end (ringside_task_begin (ringside_task_dispatch (RINGSIDE_NAME ("task"), NULL, 0)));
}

/* Small and large transfers on a file in the page cache, opened again and again. */
static void
file_io (long n)
{
  static char data[64 << 10];

  for (long i = 0; i < n; i++)
    {
      int fd = open ("io-file", O_RDWR | O_CREAT, 0600);

      KEEP (write (fd, data, sizeof data));
      for (int part = 0; part < 16; part++)
        KEEP (pread (fd, data, 512, part * 4096L));
      close (fd);
    }
}

static void
allocate (long n)
{
  static __thread void *blocks[4096];

  for (unsigned long i = 0; i < (unsigned long) n; i++)
    {
      unsigned long hash = i * 2654435761U >> 7;

      free (blocks[hash % 4096]);
      blocks[hash % 4096] = malloc (16 + hash % 500);
    }
}

static void *
time_job (void *out_ns)
{
  struct timespec start, end;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &start);
  job->run (n_repeats);
  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &end);
  *(double *) out_ns = ((double) (end.tv_sec - start.tv_sec) * 1e9 + (double) (end.tv_nsec - start.tv_nsec))
                       / (double) n_repeats;
  return NULL;
}

int
main (int argc, char **argv)
{
  static const Job jobs[] = { { "ticks", read_two_ticks }, { "scope", scope }, { "mark", mark },
                              { "typed", typed_marker },   { "io", file_io },  { "allocate", allocate },
                              { "count", count },          { "task", task },   { NULL } };
  double times_ns[MAX_THREADS], sum_ns = 0;
  pthread_t threads[MAX_THREADS];
  int n_threads = argc > 3 ? atoi (argv[3]) : 1;

  for (job = jobs; argc > 2 && job->name != NULL && strcmp (job->name, argv[1]) != 0; job++)
    ;
  if (argc < 3 || job->name == NULL || n_threads < 1 || n_threads > MAX_THREADS)
    {
      fputs ("Usage: api-costs JOB REPEATS [THREADS]\n", stderr);
      return 2;
    }
  n_repeats = atol (argv[2]);
  for (int i = 1; i < n_threads; i++)
    pthread_create (&threads[i], NULL, time_job, &times_ns[i]);
  time_job (&times_ns[0]);
  for (int i = 1; i < n_threads; i++)
    pthread_join (threads[i], NULL);
  for (int i = 0; i < n_threads; i++)
    sum_ns += times_ns[i];
  printf ("%.2f\n", sum_ns / n_threads);
  return 0;
}
