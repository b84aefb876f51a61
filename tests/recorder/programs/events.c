/* Uses each kind of event of ringside.h. */
#include <fcntl.h>
#include <math.h>
#include <ringside.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/syscall.h>

#include "scenario.h"

#define MS INT64_C (1000000)
#define LENGTH(array) (sizeof (array) / sizeof *(array))

static sem_t ready, done;
static int other_tid;
static RingsideStack other_stack;

static void
timings (void)
{
  RingsideCategory layout = RINGSIDE_CATEGORY ("Layout", RINGSIDE_PURPLE);
  int64_t now = ringside_now ();
  char dynamic[] = "dynamic 0";

  CHECK (RINGSIDE_MARK ("plain"));
  RINGSIDE_MARK_TEXT ("text", "<b>\"é\xff\"");
  for (int i = 0; i < 2; i++, dynamic[8]++)
    RINGSIDE_MARK (dynamic);
  ringside_marker (&(RingsideMarker){ ringside_name ("given", layout), .start_ns = now + 7 * MS }, NULL, 0);
  ringside_marker (&(RingsideMarker){ ringside_name ("interval", ringside_subcategory (layout, "Reflow")), 0,
                                      RINGSIDE_INTERVAL, now, now + 5 * MS, .context = 42 },
                   NULL, 0);

  ringside_marker (&(RingsideMarker){ RINGSIDE_NAME ("pair"), RINGSIDE_TYPE_TEXT, RINGSIDE_START, now },
                   (RingsideValue[]){ ringside_text ("outer") }, 1);
  ringside_marker (&(RingsideMarker){ RINGSIDE_NAME ("pair"), RINGSIDE_TYPE_TEXT, RINGSIDE_START, now + MS },
                   (RingsideValue[]){ ringside_text ("inner") }, 1);
  ringside_marker (&(RingsideMarker){ RINGSIDE_NAME ("pair"), 0, RINGSIDE_END, .end_ns = now + 2 * MS }, NULL,
                   0);
  ringside_marker (&(RingsideMarker){ RINGSIDE_NAME ("pair"), 0, RINGSIDE_END, .end_ns = now + 9 * MS }, NULL,
                   0);
  ringside_marker (&(RingsideMarker){ RINGSIDE_NAME ("lone start"), 0, RINGSIDE_START }, NULL, 0);
  ringside_marker (&(RingsideMarker){ RINGSIDE_NAME ("lone end"), 0, RINGSIDE_END }, NULL, 0);

  now = ringside_now ();
  RINGSIDE_MARK ("by ticks");
  ringside_marker (&(RingsideMarker){ RINGSIDE_NAME ("around"), 0, RINGSIDE_INTERVAL, now, ringside_now () },
                   NULL, 0);
}

static void
types (void)
{
  static const RingsideField fields[] = {
    { "nothing", "Nothing", RINGSIDE_FORMAT_STRING },
    { "yes", "Yes", RINGSIDE_FORMAT_STRING, RINGSIDE_FIELD_HIDDEN },
    { NULL, "Help", RINGSIDE_FORMAT_FIXED, 0, "A fixed text" },
    { "size", "Size", RINGSIDE_FORMAT_BYTES },
    { "share", "Share", RINGSIDE_FORMAT_PERCENTAGE },
    { "path", "Path", RINGSIDE_FORMAT_FILE_PATH, RINGSIDE_FIELD_SEARCHABLE },
    { "kind", "Kind", RINGSIDE_FORMAT_UNIQUE_STRING },
    { "flow", "Flow", RINGSIDE_FORMAT_FLOW },
    { "list", "List", RINGSIDE_FORMAT_LIST },
    { "table", "Table", RINGSIDE_FORMAT_TABLE, 0, "[{\"type\":\"integer\",\"label\":\"N\"}]" },
    { "broken", "Broken", RINGSIDE_FORMAT_LIST },
    { "nan", "Not a number", RINGSIDE_FORMAT_DECIMAL },
    { "due", "Due", RINGSIDE_FORMAT_TIME },
  };
  RingsideTypeInfo info = { "Everything",
                            fields,
                            LENGTH (fields),
                            "chart",
                            "tooltip",
                            "table",
                            RINGSIDE_DISPLAY_TABLE | RINGSIDE_DISPLAY_MEMORY };
  RingsideMarker marker = { RINGSIDE_NAME ("typed"), ringside_type (&info), .start_ns = ringside_now () };
  RingsideValue values[] = { ringside_null (),         ringside_bool (true),
                             ringside_integer (-4096), ringside_double (0.25),
                             ringside_text ("/a b"),   ringside_interned (RINGSIDE_NAME ("shared")),
                             ringside_flow (0xabc),    ringside_json ("[1,\"x\"]"),
                             ringside_json ("[[3]]"),  ringside_json ("[1,"),
                             ringside_double (NAN),    ringside_time (marker.start_ns + 3 * MS) };
  char *huge = calloc (RINGSIDE_MAX_MARKER_BYTES + 2, 1);

  CHECK (ringside_type (&info) == marker.type && ringside_marker (&marker, values, LENGTH (values)));
  CHECK (ringside_type (&(RingsideTypeInfo){ "Unused" }) != 0);
  ringside_marker (&(RingsideMarker){ RINGSIDE_NAME ("log"), RINGSIDE_TYPE_LOG },
                   (RingsideValue[]){ ringside_text ("net"), ringside_text ("hello") }, 2);
  ringside_marker (&(RingsideMarker){ RINGSIDE_NAME ("io"), RINGSIDE_TYPE_FILE_IO },
                   (RingsideValue[]){ ringside_text ("read"), ringside_text ("/x"), ringside_integer (9) },
                   3);
  ringside_marker (
      &(RingsideMarker){ RINGSIDE_NAME ("load"), RINGSIDE_TYPE_NETWORK, RINGSIDE_INTERVAL, marker.start_ns },
      (RingsideValue[]){ ringside_text ("https://example.org/"), ringside_text ("GET"),
                         ringside_integer (200) },
      3);

  memset (huge, 'x', RINGSIDE_MAX_MARKER_BYTES);
  CHECK (RINGSIDE_MARK_TEXT ("largest", huge));
  huge[RINGSIDE_MAX_MARKER_BYTES] = 'x';
  CHECK (!RINGSIDE_MARK_TEXT ("too large", huge));
  free (huge);
}

static NOINLINE void *
capture_and_wait (void *unused)
{
  ringside_thread_register ("other");
  other_tid = gettid ();
  other_stack = ringside_stack_capture ();
  sem_post (&ready);
  sem_wait (&done);
  return unused;
}

static NOINLINE void *
spin_until_done (void *unused)
{
  other_tid = gettid ();
  sem_post (&ready);
  while (sem_trywait (&done) != 0)
    BURN_US (500);
  return unused;
}

static NOINLINE void
stacks (void)
{
  pthread_t other = start_thread_at (capture_and_wait, NULL);
  RINGSIDE_SCOPE ("around");

  sem_wait (&ready);
  ringside_marker (&(RingsideMarker){ RINGSIDE_NAME ("here"), .stack = RINGSIDE_STACK_HERE }, NULL, 0);
  ringside_marker (&(RingsideMarker){ RINGSIDE_NAME ("earlier"), .stack = other_stack }, NULL, 0);
  ringside_marker (&(RingsideMarker){ RINGSIDE_NAME ("aimed"), .thread = other_tid }, NULL, 0);
  ringside_marker (
      &(RingsideMarker){ RINGSIDE_NAME ("waiting"), .stack = ringside_stack_of_thread (other_tid) }, NULL, 0);
  sem_post (&done);
  join_thread (other);

  other = start_thread_at (spin_until_done, NULL);
  sem_wait (&ready);
  ringside_marker (
      &(RingsideMarker){ RINGSIDE_NAME ("running"), .stack = ringside_stack_of_thread (other_tid) }, NULL, 0);
  sem_post (&done);
  join_thread (other);
  CHECK (ringside_stack_of_thread (1) == 0);
}

static NOINLINE void
burn (void)
{
  BURN_MS (60);
}

static inline __attribute__ ((always_inline)) void
inlined_work (void)
{
  RINGSIDE_SCOPE ("inlined scope");

  burn ();
}

static NOINLINE void
recurse (int depth)
{
  RINGSIDE_SCOPE_TEXT ("depth", depth == 0 ? "0" : "1");

  if (depth == 0)
    inlined_work ();
  else
    recurse (depth - 1);
}

static NOINLINE void
scopes (void)
{
  char long_text[2 * RINGSIDE_MAX_LABEL_BYTES + 1] = "";
  RINGSIDE_SCOPE_IN (RINGSIDE_CATEGORY ("Layout", RINGSIDE_PURPLE), "outer");
  RingsideScope abandoned;

  recurse (1);
  {
    RINGSIDE_SCOPE ("nap");

    usleep (100000);
  }
  for (int i = 0; i < RINGSIDE_MAX_LABEL_BYTES; i++)
    strcat (long_text, "é");
  {
    RINGSIDE_SCOPE (long_text);
  }
  abandoned = ringside_scope_enter (RINGSIDE_NAME ("left"), NULL);
  ringside_scope_enter (RINGSIDE_NAME ("skipped"), NULL);
  ringside_scope_leave (abandoned);

  ringside_thread_sleep ();
  usleep (100000);
  ringside_thread_wake ();
  _exit (0);
}

static void *
count_up (void *unused)
{
  RingsideCounter bytes = ringside_counter ("Cache", "Memory", "Bytes in the cache");

  for (int i = 0; i < 1000; i++)
    {
      ringside_count (bytes, 3, 2);
      RINGSIDE_COUNT ("Hits", 1);
    }
  return unused;
}

static void
counters (void)
{
  pthread_t other = start_thread_at (count_up, NULL);

  count_up (NULL);
  join_thread (other);
  RINGSIDE_COUNT ("Hits", -500);
}

static NOINLINE void
follow_up (void)
{
  ringside_task_label ("step");
}

static void *
run_task (void *queued)
{
  RingsideTask outer, child;

  ringside_thread_register ("worker");
  outer = ringside_task_begin (*(RingsideTask *) queued);
  child = ringside_task_dispatch (0, follow_up, 0);
  ringside_task_end (outer);

  outer = ringside_task_begin (child);
  CHECK (ringside_task_current ().id == child.id);
  follow_up ();
  ringside_task_end (outer);
  return NULL;
}

static void
tasks (void)
{
  RingsideTask outer = ringside_source_event_begin (RINGSIDE_NAME ("click"));
  RingsideTask task = ringside_task_dispatch (RINGSIDE_NAME ("load"), NULL, 2 * MS);

  ringside_task_end (outer);
  CHECK (ringside_task_current ().id == 0);
  join_thread (start_thread_at (run_task, &task));
}

static void *
come_and_go (void *unused)
{
  ringside_thread_register ("a name longer than the kernel allows");
  ringside_thread_register ("nested");
  ringside_thread_unregister ();
  CHECK (RINGSIDE_MARK ("still there") && ringside_thread_is_recorded ());
  ringside_thread_unregister ();
  CHECK (!RINGSIDE_MARK ("gone") && !ringside_thread_is_recorded ());
  ringside_thread_register ("a name longer than the kernel allows");
  RINGSIDE_MARK ("back");
  return unused;
}

static void
threads (void)
{
  join_thread (start_thread_at (come_and_go, NULL));
}

static NOINLINE void
forks (void)
{
  RINGSIDE_SCOPE ("inherited");
  RingsideName name = RINGSIDE_NAME ("named before the fork");
  pid_t child = fork ();

  if (child == 0)
    {
      ringside_mark (name, "child");
      burn ();
      _exit (0);
    }
  join_process (child);

  /* No handler of libc's tells the library of this child. */
  child = syscall (SYS_clone, SIGCHLD, 0, 0, 0, 0);
  if (child == 0)
    _exit (ringside_mark (name, "raw child"));
  join_process (child);
  ringside_mark (name, "parent");
}

static NOINLINE void
save_file (void)
{
  static char data[8 << 20];
  int fd = open (scenario_arguments[0], O_WRONLY | O_CREAT, 0600), ends[2];
  pid_t child;

  CHECK (write (fd, data, sizeof data) == sizeof data && write (fd, data, 1) == 1 && close (fd) == 0);

  /* A pipe is no file, however long it takes. */
  CHECK (pipe (ends) == 0
         && posix_spawnp (&child, "sleep", NULL, NULL, (char *[]){ "sleep", "0.15", NULL }, environ) == 0);
  CHECK (close (ends[1]) == 0 && read (ends[0], data, sizeof data) == 0);
  join_process (child);
}

/* What _FORTIFY_SOURCE puts in place of open, openat, pread and fread. */
int __open_2 (const char *path, int flags);
int __openat_2 (int directory_fd, const char *path, int flags);
ssize_t __pread_chk (int fd, void *data, size_t size, off_t at, size_t room);
size_t __fread_chk (void *data, size_t room, size_t size, size_t n, FILE *stream);

/* An open takes time if it has a large file to empty. */
static NOINLINE void
fortified_calls (void)
{
  static char data[32 << 20];
  const char *path = scenario_arguments[0];
  FILE *file = fopen (path, "w+");

  CHECK (file != NULL && pwrite (fileno (file), data, sizeof data, 0) == sizeof data);
  CHECK (__pread_chk (fileno (file), data, 16 << 20, 0, sizeof data) == 16 << 20);
  CHECK (__fread_chk (data, sizeof data, 1 << 20, 24, file) == 24);
  CHECK (close (__open_2 (path, O_WRONLY | O_TRUNC)) == 0);
  CHECK (pwrite (fileno (file), data, sizeof data, 0) == sizeof data);
  CHECK (close (__openat_2 (AT_FDCWD, path, O_WRONLY | O_TRUNC)) == 0);
  CHECK (fclose (file) == 0);
}

/* The child has no environment, so it is recorded only if the call is followed. */
static void
spawns_with_pidfd (void)
{
#if __GLIBC_PREREQ(2, 39)
  char *arguments[] = { "events", "timings", NULL };
  siginfo_t info;
  int pidfd;

  if (pidfd_spawn (&pidfd, "/proc/self/exe", NULL, NULL, arguments, NULL) == ENOSYS)
    return;
  CHECK (waitid (P_PIDFD, pidfd, &info, WEXITED) == 0 && info.si_status == 0);
  CHECK (pidfd_spawnp (&pidfd, "/proc/self/exe", NULL, NULL, arguments, NULL) == 0);
  CHECK (waitid (P_PIDFD, pidfd, &info, WEXITED) == 0 && info.si_status == 0);
  say_ok ();
#endif
}

static NOINLINE void *
allocate (size_t size)
{
  void *block = malloc (size);

  KEEP (block);
  return block;
}

static NOINLINE void
keep_small (void)
{
  for (int i = 0; i < 20000; i++)
    allocate (100);
}

static NOINLINE void
churn (void)
{
  for (int i = 0; i < 30000; i++)
    {
      void *block = realloc (allocate (20), 80);

      KEEP (block);
      free (block);
    }
}

static NOINLINE void
keep_large (void)
{
  void *block;

  CHECK (posix_memalign (&block, 64, 5000000) == 0);
  KEEP (block);
}

static void
allocations (void)
{
  keep_small ();
  churn ();
  keep_large ();
}

static _Atomic int n_alarms;

static void
on_alarm (int number)
{
  RINGSIDE_SCOPE ("handler");

  RINGSIDE_COUNT ("Alarms", 1);
  /* A slow machine might otherwise do nothing but handle them. */
  if (++n_alarms == 2000)
    ualarm (0, 0);
}

static void *
make_scopes (void *unused)
{
  for (int i = 0; i < 300000; i++)
    {
      RINGSIDE_SCOPE ("outer");
      RINGSIDE_SCOPE ("inner");
    }
  return unused;
}

static void
flood (void)
{
  sigset_t alarm_only;
  pthread_t other;

  /* A thread that is ending records nothing, so the other one takes no alarms. */
  sigemptyset (&alarm_only);
  sigaddset (&alarm_only, SIGALRM);
  pthread_sigmask (SIG_BLOCK, &alarm_only, NULL);
  other = start_thread_at (make_scopes, NULL);
  pthread_sigmask (SIG_UNBLOCK, &alarm_only, NULL);
  sigaction (SIGALRM, &(struct sigaction){ .sa_handler = on_alarm, .sa_flags = SA_RESTART }, NULL);
  on_alarm (0); /* A handler that interrupts the making of a name cannot make its own. */
  ualarm (100, 100);
  make_scopes (NULL);
  ualarm (0, 0);
  join_thread (other);
  printf ("%d\n", n_alarms);
}

SCENARIO_MAIN (SCENARIO (timings), SCENARIO (types), SCENARIO (stacks), SCENARIO (scopes),
               SCENARIO (counters), SCENARIO (tasks), SCENARIO (threads), SCENARIO (forks),
               SCENARIO (save_file), SCENARIO (fortified_calls), SCENARIO (spawns_with_pidfd),
               SCENARIO (allocations), SCENARIO (flood))
