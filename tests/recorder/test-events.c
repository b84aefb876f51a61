/* What programs record through ringside.h, and what is recorded of them unasked, as the Gecko export has it.
 */
#include <gio/gio.h>

#include "gecko.h"

#define record_scenario(...) gecko_record ("--", recorder_program ("events"), __VA_ARGS__)
#define assert_ms(a, b) g_assert_cmpfloat_with_epsilon (a, b, 1e-4)

static void
test_timings (void)
{
  g_autoptr (Gecko) gecko = record_scenario ("timings");
  const GeckoMarker *interval =
      gecko_get_marker (gecko, "*|interval|Layout|interval|*innerWindowID=42 subcategory=Reflow");
  const GeckoMarker *inner = gecko_get_marker (gecko, "*|pair|Other|interval|type=Text name=inner");
  const GeckoMarker *outer = gecko_get_marker (gecko, "*|pair|Other|interval|type=Text name=outer");
  const GeckoMarker *around = gecko_get_marker (gecko, "*|around|*");
  double by_ticks_ms = gecko_get_marker (gecko, "*|by ticks|*")->start_ms;

  gecko_get_marker (gecko, "GeckoMain|plain|Other|instant|");
  gecko_get_marker (gecko, "*|text|Other|instant|type=Text name=<b>\"é\uFFFD\"");
  gecko_get_marker (gecko, "*|dynamic 0|*");
  gecko_get_marker (gecko, "*|dynamic 1|*");
  gecko_get_marker (gecko, "*|lone start|Other|start|");
  gecko_get_marker (gecko, "*|lone end|Other|end|");
  assert_ms (gecko_get_marker (gecko, "*|given|Layout|instant|")->start_ms - interval->start_ms, 7);
  assert_ms (interval->end_ms - interval->start_ms, 5);
  assert_ms (inner->end_ms - inner->start_ms, 1);
  assert_ms (outer->end_ms - outer->start_ms, 9);
  g_assert_cmpfloat (by_ticks_ms, >, around->start_ms - 0.005);
  g_assert_cmpfloat (by_ticks_ms, <, around->end_ms + 0.005);
}

static void
test_types (void)
{
  g_autoptr (Gecko) gecko = record_scenario ("types");
  const GeckoMarker *typed = gecko_get_marker (
      gecko, "*|typed|Other|instant|type=Everything nothing=null yes=true size=-4096 share=0.25 path=/a b "
             "kind=shared flow=abc list=[1,\"x\"] table=[[3]] broken=[1, nan=null due=*");
  const char *schemas = gecko_query (gecko, "$.meta.markerSchema");
  static const char *const parts[] = {
    "\"display\":[\"marker-table\",\"timeline-memory\"]",
    "\"chartLabel\":\"chart\"",
    "\"tooltipLabel\":\"tooltip\"",
    "\"tableLabel\":\"table\"",
    "{\"label\":\"Help\",\"value\":\"A fixed text\"}",
    "\"key\":\"path\",\"format\":\"file-path\",\"searchable\":true",
    "\"hidden\":true",
    "\"columns\":[{\"type\":\"integer\",\"label\":\"N\"}]",
  };

  assert_ms (g_ascii_strtod (gecko_field (typed, "due"), NULL) - typed->start_ms, 3);
  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    if (strstr (schemas, parts[i]) == NULL)
      g_error ("No %s in %s", parts[i], schemas);
  g_assert_null (strstr (schemas, "Unused"));

  gecko_get_marker (gecko, "*|log|*|type=Log module=net message=hello");
  gecko_get_marker (gecko, "*|io|*|type=FileIO operation=read filename=/x bytes=9");
  gecko_get_marker (
      gecko,
      "*|load|*|type=Network *URI=https://example.org/ requestMethod=GET responseStatus=200*STATUS_STOP*");
  g_assert_cmpuint (strlen (gecko_field (gecko_get_marker (gecko, "*|largest|*"), "name")), ==, 65536);
  g_assert_cmpuint (gecko_count_markers (gecko, "*|too large|*"), ==, 0);
}

static void
test_stacks (void)
{
  g_autoptr (Gecko) gecko = record_scenario ("stacks");

  gecko_get_marker (gecko, "GeckoMain|here|*stack=;_start;*;main;stacks;around");
  gecko_get_marker (gecko, "GeckoMain|earlier|*stack=*;capture_and_wait");
  gecko_get_marker (gecko, "other|aimed|*");
  gecko_get_marker (gecko, "GeckoMain|waiting|*stack=*;capture_and_wait*");
  gecko_get_marker (gecko, "GeckoMain|running|*stack=*;spin_until_done*");
}

static void
test_scopes (void)
{
  g_autoptr (Gecko) gecko = record_scenario ("scopes");
  const GeckoMarker *nap = gecko_get_marker (gecko, "*|nap|Layout|interval|*");
  const GeckoMarker *cut = gecko_get_marker (gecko, "*|éé*é…|*");
  guint n_burning = gecko_count_samples (gecko, "*;burn*");
  guint n_scoped = gecko_count_samples (
      gecko, "*;main;scopes;outer;recurse;depth 1;recurse;depth 0;inlined_work;inlined scope;burn*");

  g_assert_cmpuint (n_scoped, >, 0);
  /* An emulated process starts so slowly that it is at first sampled from outside, without its scopes. */
  if (!rs_test_is_emulated ())
    g_assert_cmpuint (n_scoped, ==, n_burning);
  g_assert_cmpuint (gecko_count_samples (gecko, "*;scopes;outer;nap;usleep*"), >, 0);
  g_assert_cmpuint (gecko_count_samples (gecko, "*;scopes;outer;Asleep;usleep*"), >, 0);

  g_assert_cmpfloat (nap->end_ms - nap->start_ms, >=, 100);
  g_assert_cmpuint (strcspn (strchr (cut->line, '|') + 1, "|"), ==, 511);
  g_assert_cmpfloat (gecko_get_marker (gecko, "*|skipped|*")->end_ms, ==,
                     gecko_get_marker (gecko, "*|left|*")->end_ms);
  gecko_get_marker (gecko, "*|Asleep|Idle|interval|*");
  gecko_get_marker (gecko, "*|outer|Layout|*");
}

static void
test_counters (void)
{
  g_autoptr (Gecko) gecko = record_scenario ("counters");

  g_assert_cmpfloat (gecko_sum_counter (gecko, "Cache", "count"), ==, 6000);
  g_assert_cmpfloat (gecko_sum_counter (gecko, "Cache", "number"), ==, 4000);
  g_assert_cmpfloat (gecko_sum_counter (gecko, "Hits", "count"), ==, 1500);
  g_assert_cmpfloat (gecko_sum_counter (gecko, "Hits", "number"), ==, 2001);
  g_assert_nonnull (strstr (gecko_query (gecko, "$.counters[*].description"), "Bytes in the cache"));
  g_assert_nonnull (strstr (gecko_query (gecko, "$.counters[*].category"), "Memory"));
}

/* Checks that the task which @pattern matches was dispatched once and ran once, and returns its dispatch. */
static const GeckoMarker *
get_task (const Gecko *gecko, const char *pattern)
{
  const GeckoMarker *dispatch = gecko_get_marker (gecko, pattern);
  g_autofree char *run = g_strdup_printf ("*|interval|type=Task task=%s*", gecko_field (dispatch, "task"));

  g_assert_cmpfloat (gecko_get_marker (gecko, run)->start_ms, >=, dispatch->start_ms);
  return dispatch;
}

static void
test_tasks (void)
{
  g_autoptr (Gecko) gecko = record_scenario ("tasks");
  const GeckoMarker *click = get_task (gecko, "GeckoMain|click|*type=TaskDispatch*");
  const GeckoMarker *load = get_task (gecko, "GeckoMain|load|*type=TaskDispatch*sourceKind=click delay=2*");
  const GeckoMarker *child = get_task (gecko, "worker|follow_up|*type=TaskDispatch*sourceKind=click");

  g_assert_cmpstr (gecko_field (load, "parent"), ==, gecko_field (click, "task"));
  g_assert_cmpstr (gecko_field (child, "parent"), ==, gecko_field (load, "task"));
  g_assert_cmpstr (gecko_field (child, "source"), ==, gecko_field (click, "task"));
  g_assert_cmpstr (gecko_field (gecko_get_marker (gecko, "worker|*type=TaskLabel*label=step"), "task"), ==,
                   gecko_field (child, "task"));
  gecko_get_marker (gecko, "worker|load|*type=Task *");
  get_task (gecko, "GeckoMain|Thread start|*type=TaskDispatch*function=run_task");
}

static void
test_threads (void)
{
  g_autoptr (Gecko) gecko = record_scenario ("threads");

  gecko_get_marker (gecko, "a name longer than the kernel allows|still there|*");
  gecko_get_marker (gecko, "*|Thread registered again|*name=nested");
  gecko_get_marker (gecko, "*|back|*");
  g_assert_cmpuint (gecko_count_markers (gecko, "*|gone|*"), ==, 0);
}

static void
test_forks (void)
{
  g_autoptr (Gecko) gecko = record_scenario ("forks");

  gecko_get_marker (gecko, "*|named before the fork|*name=child");
  gecko_get_marker (gecko, "*|named before the fork|*name=parent");
  g_assert_cmpuint (gecko_count_markers (gecko, "*raw child"), ==, 0);
  g_assert_cmpuint (gecko_count_samples (gecko, "*;forks;inherited;burn*"), >, 0);
  get_task (gecko, "*|Process start|*type=TaskDispatch*");
}

static void
test_fortified_calls (void)
{
  g_autoptr (Gecko) gecko = record_scenario ("fortified_calls", rs_test_scratch_path ("large"));

  gecko_get_marker (gecko, "*|FileIO|*operation=read filename=/*/large bytes=16777216 *;fortified_calls");
  gecko_get_marker (gecko, "*|FileIO|*operation=read filename=/*/large bytes=25165824 *;fortified_calls");
  /* The fopen may have been slow too. */
  g_assert_cmpuint (gecko_count_markers (gecko, "*|FileIO|*operation=open filename=/*/large *"), >=, 2);
}

static void
test_pidfd_spawn (void)
{
  g_autoptr (Gecko) gecko = record_scenario ("spawns_with_pidfd");

  if (gecko->out[0] == '\0')
    g_test_skip ("This needs glibc 2.39, and leave to call clone3");
  else
    g_assert_cmpuint (gecko_count_markers (gecko, "*|by ticks|*"), ==, 2);
}

static void
test_automatic (void)
{
  g_autoptr (Gecko) gecko = record_scenario ("save_file", rs_test_scratch_path ("slow file"));

  gecko_get_marker (gecko, "*|FileIO|*|interval|type=FileIO operation=write filename=/*/slow file "
                           "bytes=8388608 stack=*;main;save_file");
  g_assert_cmpuint (gecko_count_markers (gecko, "*filename=pipe*"), ==, 0);
  g_assert_cmpuint (gecko_count_markers (gecko, "*Wait|*stack=*;save_file;*"), >, 0);
  get_task (gecko, "*|Process start|*type=TaskDispatch*");
}

static void
check_glib (const Gecko *gecko)
{
  const GeckoMarker *timeout = get_task (gecko, "GeckoMain|on_timeout|*type=TaskDispatch*delay=*");
  const GeckoMarker *job = get_task (gecko, "GeckoMain|pool_job|*type=TaskDispatch*");
  const GeckoMarker *idle = get_task (gecko, "*|on_idle|*type=TaskDispatch*");

  g_assert_cmpstr (gecko_field (job, "parent"), ==, gecko_field (timeout, "task"));
  g_assert_cmpstr (gecko_field (idle, "parent"), ==, gecko_field (job, "task"));
  g_assert_cmpstr (gecko_field (gecko_get_marker (gecko, "*|task_in_thread|*type=TaskDispatch*"), "parent"),
                   ==, gecko_field (idle, "task"));
  g_assert_cmpuint (gecko_count_markers (gecko, "*|never_called|*type=Task *"), ==, 0);
}

static void
test_glib (void)
{
  g_autoptr (Gecko) gecko = gecko_record ("--", recorder_program ("glib-user"));

  check_glib (gecko);
}

static void
test_glib_in_plugin (void)
{
  g_autoptr (Gecko) gecko =
      gecko_record ("--", recorder_program ("plugin-host"), recorder_program ("libglib-user.so"));

  check_glib (gecko);
}

static guint
count_within_frames (const Gecko *gecko, const char *pattern)
{
  GeckoMarker **markers = (GeckoMarker **) gecko->markers->pdata;
  guint n = 0;

  for (guint i = 0; i < gecko->markers->len; i++)
    for (guint j = 0; j < gecko->markers->len && g_pattern_match_simple (pattern, markers[i]->line); j++)
      n += g_pattern_match_simple ("*|Frame|GTK|interval|", markers[j]->line)
           && markers[j]->start_ms <= markers[i]->start_ms && markers[j]->end_ms >= markers[i]->end_ms;
  return n;
}

static void
test_gtk (void)
{
  g_autoptr (GSubprocess) server = NULL;
  g_autoptr (Gecko) gecko = NULL;
  char display[32] = "DISPLAY=:";

  if (!g_file_test (recorder_program ("gtk-user"), G_FILE_TEST_EXISTS))
    {
      g_test_skip ("This build has no GTK");
      return;
    }
  server = g_subprocess_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL, "Xvfb",
                             "-displayfd", "1", "-nolisten", "tcp", "-terminate", NULL);
  g_assert_nonnull (server);
  for (char *end = display + strlen (display); !g_str_has_suffix (display, "\n"); end++)
    g_assert_cmpint (g_input_stream_read (g_subprocess_get_stdout_pipe (server), end, 1, NULL, NULL), ==, 1);
  gecko = gecko_record ("--", "env", g_strchomp (display), "GDK_BACKEND=x11", "GSK_RENDERER=cairo",
                        "GTK_A11Y=none", "DBUS_SESSION_BUS_ADDRESS=disabled:", recorder_program ("gtk-user"));
  g_subprocess_send_signal (server, SIGTERM);

  g_assert_cmpuint (count_within_frames (gecko, "*|Update|GTK|interval|"), ==, 3);
  g_assert_cmpuint (count_within_frames (gecko, "*|Layout|GTK|interval|"), >=, 3);
  g_assert_cmpuint (count_within_frames (gecko, "*|Paint|GTK|interval|"), >=, 3);
}

static double
sum_allocations (const Gecko *gecko, const char *pattern)
{
  double bytes = 0;

  for (guint i = 0; i < gecko->markers->len; i++)
    {
      const GeckoMarker *marker = gecko->markers->pdata[i];

      if (g_pattern_match_simple (pattern, marker->line))
        bytes += g_ascii_strtod (gecko_field (marker, "size"), NULL);
    }
  return bytes;
}

static void
test_allocations (void)
{
  g_autoptr (Gecko) gecko = gecko_record ("--allocations", "--", recorder_program ("events"), "allocations");

  g_assert_cmpfloat_with_epsilon (sum_allocations (gecko, "*Native allocation*;keep_small;allocate*"), 2e6,
                                  1e5);
  g_assert_cmpfloat_with_epsilon (sum_allocations (gecko, "*Native allocation*;churn*"), 3e6, 1e5);
  g_assert_cmpfloat (sum_allocations (gecko, "*Native allocation*;keep_large*"), ==, 5e6);
  g_assert_cmpfloat_with_epsilon (sum_allocations (gecko, "*Native allocation*"), 7e6, 1e5);
  g_assert_cmpfloat_with_epsilon (gecko_sum_counter (gecko, "Heap", "count"), 7e6, 1e5);
}

static gint64
sum_handler_calls (const char *folded)
{
  static const char leaf[] = ";handler ";
  gint64 sum = 0;

  for (const char *at = folded; (at = strstr (at, leaf)) != NULL; at++)
    sum += g_ascii_strtoll (at + strlen (leaf), NULL, 10);
  return sum;
}

/* A signal handler that interrupts an event loses its own three, and no others. */
static void
test_flood (void)
{
  const char *capture = rs_test_scratch_path ("flood.ringside");
  g_auto (RsTestRun) run =
      rs_test_ringside ("record", "-o", capture, "--", recorder_program ("events"), "flood");
  g_auto (RsTestRun) report = rs_test_ringside ("report", capture, "--format", "folded", "--weight", "calls");
  g_auto (RsTestRun) json = rs_test_ringside ("report", capture, "--format", "json");
  const char *lost = strstr (json.out, "\"lost_records\":");

  g_assert_cmpint (run.status, ==, 0);
  g_assert_nonnull (lost);
  g_assert_cmpint (g_ascii_strtoll (strchr (lost, ':') + 1, NULL, 10), ==,
                   3 * (g_ascii_strtoll (run.out, NULL, 10) - sum_handler_calls (report.out)));
  g_assert_true (g_pattern_match_simple ("*;outer;inner 300000\n*;outer;inner 300000\n*", report.out));
}

static void
test_scribbled (void)
{
  g_autofree char *seed = g_strdup_printf ("%d", g_test_rand_int ());
  const char *capture = rs_test_scratch_path ("scribbled.ringside");
  g_auto (RsTestRun) run =
      rs_test_ringside ("record", "-o", capture, "--", recorder_program ("scribbler"), seed);
  g_auto (RsTestRun) convert = rs_test_ringside ("convert", capture, rs_test_scratch_path ("scribbled.json"));
  g_auto (RsTestRun) report = rs_test_ringside ("report", rs_test_scratch_path ("scribbled.json"));

  g_assert_cmpint (run.status, ==, 0);
  g_assert_nonnull (strstr (run.err, "wrote over its own events"));
  g_assert_cmpint (convert.status, ==, 0);
  g_assert_null (strstr (convert.err, "damaged"));
  g_assert_cmpint (report.status, ==, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/markers/timings", test_timings);
  g_test_add_func ("/markers/types", test_types);
  g_test_add_func ("/markers/stacks", test_stacks);
  g_test_add_func ("/scopes/depth", test_scopes);
  g_test_add_func ("/scopes/flood", test_flood);
  g_test_add_func ("/counters", test_counters);
  g_test_add_func ("/tasks", test_tasks);
  g_test_add_func ("/threads", test_threads);
  g_test_add_func ("/forks", test_forks);
  g_test_add_func ("/automatic/io-and-waits", test_automatic);
  g_test_add_func ("/automatic/fortified-calls", test_fortified_calls);
  g_test_add_func ("/automatic/pidfd-spawn", test_pidfd_spawn);
  g_test_add_func ("/automatic/glib", test_glib);
  g_test_add_func ("/automatic/glib-in-plugin", test_glib_in_plugin);
  g_test_add_func ("/automatic/gtk", test_gtk);
  g_test_add_func ("/scribbled", test_scribbled);
  g_test_add_func ("/allocations", test_allocations);
  return g_test_run ();
}
