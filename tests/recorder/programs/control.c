/* Controls its own recording. The first further argument is where to save. */
#include <dirent.h>
#include <ringside.h>
#include <semaphore.h>
#include <sys/stat.h>

#include "scenario.h"

#define MS INT64_C (1000000)
#define DO(call) CHECK ((call) || !fprintf (stderr, "%s\n", ringside_get_error ()))

static sem_t ready, done;

static NOINLINE void
burn (void)
{
  BURN_MS (60);
}

static void
save_as_gecko (void)
{
  size_t size;
  char *profile = ringside_get_profile (RINGSIDE_GECKO_JSON, &size);
  FILE *file = fopen (scenario_arguments[0], "w");

  DO (profile != NULL);
  CHECK (strlen (profile) == size && fputs (profile, file) >= 0 && fclose (file) == 0);
  free (profile);
}

static int
count_entries (const char *path)
{
  DIR *folder = opendir (path);
  int n = 0;

  while (readdir (folder) != NULL)
    n++;
  closedir (folder);
  return n;
}

static void
idle (void)
{
  RINGSIDE_SCOPE ("scope");
  RingsideTask outer = ringside_task_begin (ringside_task_dispatch (RINGSIDE_NAME ("task"), NULL, 0));
  RingsideSettings settings;

  ringside_task_label ("label");
  ringside_task_end (outer);
  RINGSIDE_COUNT ("count", 1);
  CHECK (!ringside_is_active () && ringside_get_state () == RINGSIDE_STOPPED
         && !ringside_thread_is_recorded ());
  CHECK (!RINGSIDE_MARK ("mark") && ringside_stack_capture () == 0 && ringside_stack_of_thread (1) == 0);
  CHECK (ringside_stop () && !ringside_pause () && !ringside_flush () && !ringside_get_settings (&settings));
  CHECK (!ringside_save (scenario_arguments[0])
         && strstr (ringside_get_error (), "not been started") != NULL);
  CHECK (ringside_get_available_features () & RINGSIDE_NO_MARKER_STACKS);
}

static NOINLINE void *
wait_in_scope (void *unused)
{
  ringside_thread_register ("early thread");
  RINGSIDE_SCOPE_TEXT ("opened", "early");

  sem_post (&ready);
  CHECK (sem_wait (&done) == 0);
  return unused;
}

static void
refuse_signal (int number)
{
  abort ();
}

static NOINLINE void
by_itself (void)
{
  pthread_t early = start_thread_at (wait_in_scope, NULL);
  int n_descriptors = count_entries ("/proc/self/fd");
  RINGSIDE_SCOPE ("before");
  RingsideSettings settings;
  RingsideBufferUse use;

  signal (SIGCHLD, refuse_signal);
  sem_wait (&ready);
  DO (ringside_start (
      &(RingsideSettings){ .buffer_bytes = 1 << 20, .duration_ns = 30000 * MS, .interval_ns = 10 * MS }));
  CHECK (ringside_get_state () == RINGSIDE_RECORDING && RINGSIDE_MARK ("first"));
  ringside_marker (&(RingsideMarker){ RINGSIDE_NAME ("under way"), 0, RINGSIDE_START }, NULL, 0);
  burn ();
  usleep (50000);

  DO (ringside_flush () && ringside_get_settings (&settings) && ringside_get_buffer_use (&use));
  CHECK (settings.interval_ns == 10 * MS && settings.duration_ns == 30000 * MS
         && settings.buffer_bytes == 1 << 20);
  CHECK (use.used_bytes > 0 && use.limit_bytes == 1 << 20 && use.lost_records == 0);
  save_as_gecko ();

  CHECK (RINGSIDE_MARK ("second"));
  DO (ringside_stop ());
  CHECK (!RINGSIDE_MARK ("stopped"));
  DO (ringside_save (scenario_arguments[1]));
  CHECK (count_entries ("/proc/self/fd") == n_descriptors && waitpid (-1, NULL, WNOHANG | __WALL) < 0);
  sem_post (&done);
  join_thread (early);
}

static void
log_state (RingsideState state, void *log)
{
  strcat (log, state == RINGSIDE_RECORDING ? "R" : state == RINGSIDE_PAUSED ? "P" : "S");
  CHECK (ringside_get_state () == state);
}

static NOINLINE void
burn_unseen (void)
{
  RINGSIDE_SCOPE ("unseen");

  BURN_MS (40);
}

static NOINLINE void
pauses (void)
{
  char log[16] = "";

  RINGSIDE_MARK ("before start");
  DO (ringside_start (NULL));
  CHECK (ringside_add_state_callback (log_state, log));
  {
    RINGSIDE_SCOPE ("across");

    DO (ringside_pause ());
    CHECK (!RINGSIDE_MARK ("unseen"));
    burn_unseen ();
    RINGSIDE_SCOPE ("begun in the pause");

    DO (ringside_resume ());
    burn ();
  }
  DO (ringside_ensure_started (NULL));
  DO (ringside_stop ());
  burn_unseen ();
  ringside_remove_state_callback (log_state, log);
  DO (ringside_ensure_started (NULL));
  RINGSIDE_MARK ("restarted");
  puts (log);
}

static void
restarts (void)
{
  RingsideSettings settings = { .features = RINGSIDE_NO_STACK_SAMPLING | RINGSIDE_NO_MARKER_STACKS };

  DO (ringside_start (NULL));
  RINGSIDE_MARK ("old");
  DO (ringside_ensure_started (&settings));
  ringside_marker (&(RingsideMarker){ RINGSIDE_NAME ("new"), .stack = RINGSIDE_STACK_HERE }, NULL, 0);
  DO (ringside_ensure_started (&settings));
  burn ();
  CHECK (!ringside_start (&(RingsideSettings){ .features = 1 << 30 })
         && !ringside_start (&(RingsideSettings){ .interval_ns = -1 }));
  save_as_gecko ();
}

static void
recent_past (void)
{
  DO (ringside_start (&(RingsideSettings){ .duration_ns = 200 * MS }));
  RINGSIDE_SCOPE ("all along");

  RINGSIDE_MARK ("old");
  DO (ringside_get_buffer_use (&(RingsideBufferUse){ 0 }));
  usleep (500000);
  RINGSIDE_MARK ("recent");
  save_as_gecko ();
}

static void *
work_by_name (void *name)
{
  pthread_setname_np (pthread_self (), name);
  printf ("%d", ringside_thread_is_recorded ());
  RINGSIDE_MARK (name);
  RINGSIDE_SCOPE (name);

  burn ();
  return NULL;
}

/* The second further argument is the features. */
static void
filters (void)
{
  DO (ringside_start (
      &(RingsideSettings){ .features = atoi (scenario_arguments[1]), .threads = "nobody, want*" }));
  join_thread (start_thread_at (work_by_name, "wanted"));
  join_thread (start_thread_at (work_by_name, "other"));
  save_as_gecko ();
}

static void
failed_saves (void)
{
  const char *path = scenario_arguments[0];
  char *folder = strndup (path, strrchr (path, '/') - path);
  struct stat before, after;
  int n_entries;

  DO (ringside_start (NULL) && ringside_save (path));
  CHECK (stat (path, &before) == 0 && (before.st_mode & 0777) == 0600);
  n_entries = count_entries (folder);

  CHECK (!ringside_save ("/no/such/folder/x.json") && strstr (ringside_get_error (), "No such file") != NULL);
  signal (SIGXFSZ, SIG_IGN);
  CHECK (setrlimit (RLIMIT_FSIZE, &(struct rlimit){ 100, 100 }) == 0);
  CHECK (!ringside_save (path) && strstr (ringside_get_error (), "too large") != NULL);
  CHECK (stat (path, &after) == 0 && after.st_ino == before.st_ino && after.st_size == before.st_size);
  CHECK (count_entries (folder) == n_entries);
}

/* Under `ringside record`, the collector is the parent. */
static void
outlive_collector (void)
{
  pid_t collector = getppid ();

  CHECK (kill (collector, SIGKILL) == 0);
  for (int i = 0; i < 10000000; i++)
    {
      RINGSIDE_SCOPE ("unread");
    }
  while (getppid () == collector)
    usleep (1000);
  burn ();
  CHECK (ringside_get_state () == RINGSIDE_STOPPED && !ringside_flush () && system ("exit 0") == 0);
  say_ok ();
}

SCENARIO_MAIN (SCENARIO (idle), SCENARIO (by_itself), SCENARIO (pauses), SCENARIO (restarts),
               SCENARIO (recent_past), SCENARIO (filters), SCENARIO (failed_saves),
               SCENARIO (outlive_collector))
