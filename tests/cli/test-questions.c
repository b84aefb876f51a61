/* The narrow questions of `report`: lines, callers, events, processes, own code and searches. */
#include <json-glib/json-glib.h>

#include "formats/rs-save.h"
#include "rs-test-command.h"
#include "rs-test-markers.h"
#include "rs-test-profiles.h"
#include "rs-test-story.h"

#define MS RS_NS_PER_MS
#define TEXT(...) rs_test_ringside ("report", __VA_ARGS__)
#define JSON(...) TEXT ("--format", "json", __VA_ARGS__)

static const char *
save (RsBuilder *story)
{
  const char *path = rs_test_scratch_path ("story.ringside");
  g_autoptr (RsProfile) profile = rs_builder_finish (story, NULL);

  g_assert_true (rs_profile_save (profile, path, &(RsSaveOptions){ RS_FORMAT_CAPTURE }, NULL));
  return path;
}

/* @expected has ' for ". */
static void
assert_values (RsTestRun run, const char *query, const char *expected)
{
  g_autoptr (JsonNode) root = json_from_string (run.out, NULL);
  g_autoptr (JsonNode) found = json_path_query (query, root, NULL);
  g_autofree char *text = json_to_string (found, FALSE);

  g_assert_cmpstr (g_strdelimit (text, "\"", '\''), ==, expected);
  rs_test_run_clear (&run);
}

static void
assert_mentions (RsTestRun run, int status, const char *words)
{
  g_assert_cmpint (run.status, ==, status);
  g_assert_nonnull (strstr (status == 0 ? run.out : run.err, words));
  rs_test_run_clear (&run);
}

typedef struct
{
  const char *name, *lib, *file;
  guint32 line;
  RsFuncFlags flags;
} Frame;

/* A millisecond in @frames, which end with one that has no name. */
static void
add_sample (RsBuilder *story, const Frame *frames)
{
  RsThread *thread = rs_builder_get_thread (story, 0);
  RsStackIndex stack = RS_NONE;

  for (; frames->name != NULL; frames++)
    {
      RsFunc func = RS_FUNC_INIT (rs_builder_intern_string (story, frames->name, -1));
      RsFrame frame;

      func.file = rs_builder_intern_string (story, frames->file, -1);
      func.flags = frames->flags;
      if (frames->lib != NULL)
        func.lib = rs_builder_intern_lib (
            story, &(RsLib){ .name = rs_builder_intern_string (story, strrchr (frames->lib, '/') + 1, -1),
                             .path = rs_builder_intern_string (story, frames->lib, -1) });
      frame = RS_FRAME_INIT (rs_builder_intern_func (story, &func));
      frame.line = frames->line;
      stack = rs_builder_intern_stack (story, stack, rs_builder_intern_frame (story, &frame));
    }
  rs_thread_add_sample (thread, &(RsSample){ thread->end_ns, stack, MS, MS, 1, .count = 1 });
  thread->end_ns += MS;
}

#define SAMPLE(...) add_sample (story, (const Frame[]){ __VA_ARGS__, { NULL } })

static const char *
save_program (void)
{
  const Frame start = { "__libc_start_main", "/usr/lib/libc.so.6", "" },
              outer = { "main", "/w/app", "app.cc", 3 };
  const Frame loop = { "app::parse(int)", "/w/app", "app.cc", 10 },
              call = { "app::parse(int)", "/w/app", "app.cc", 12 };
  const Frame sort = { "void sort<int>()", "/w/app", "/usr/include/c++/12/algorithm", 99 };
  const Frame zlib = { "inflate", "/usr/lib/libz.so.1", "" };
  g_autoptr (RsBuilder) story = rs_story_new ();

  rs_story_start_process (story, "app", RS_NONE, 0);
  SAMPLE (start, outer, loop);
  SAMPLE (start, outer, call, call, sort);
  SAMPLE (start, outer, call, zlib);
  SAMPLE (start, outer, call, { "0x1234", "/w/app", "", 0, RS_FUNC_UNNAMED });
  SAMPLE (start, outer, call, sort, { "compare", "/w/build/libmine.so", "" });
  SAMPLE ({ "__init__", NULL, "/w/a.py", 1, RS_FUNC_JS },
          { "loads", NULL, "/usr/lib/python3/json.py", 1, RS_FUNC_JS });
  SAMPLE (start, zlib);
  return save (story);
}

static void
test_lines (void)
{
  const char *path = save_program ();

  assert_values (JSON (path, "--lines", "parse"), "$.lines[*]",
                 "[{'file':'app.cc','line':10,'self':1000,'total':1000},{'file':'app.cc','line':12,'self':0,'"
                 "total':4000}]");
  assert_values (JSON (path, "--lines", "app::parse", "--own-code"), "$.lines[*].self", "[1000,3000]");
  assert_values (JSON (path, "--lines", "parse", "--top", "1"), "$.lines[*].line", "[12]");
  assert_values (JSON (path, "--lines", "parse", "--top", "1"), "$.lines_omitted", "[1]");
  assert_mentions (TEXT (path, "--lines", "parse", "--top", "1"), 0, "1 more is left out");
  assert_mentions (TEXT (path, "--lines", "inflate"), 0, "no line numbers");
  assert_mentions (TEXT (path, "--lines", "PARS"), 2, "Similar names: app::parse(int)");
}

static void
test_neighbours (void)
{
  const char *path = save_program ();

  assert_values (JSON (path, "--callers", "parse"), "$.callers[*].name", "['main','app::parse(int)']");
  assert_values (JSON (path, "--callers", "parse"), "$.callers[*].total", "[5000,1000]");
  assert_values (JSON (path, "--callees", "parse", "--own-code"), "$.callees[*].total", "[1000,1000]");
  assert_values (JSON (path, "--callees", "main"), "$.threads", "[]");
  assert_mentions (TEXT (path, "--callees", "parse", "--top", "1"), 0, "3 more are left out");
  assert_mentions (TEXT (path, "--tree", "--top", "1"), 0, "branches are left out");
  assert_values (JSON (path, "--tree", "--top", "7"), "$.threads[0].tree_is_cut", "[]");
}

static void
test_own_code (void)
{
  const char *path = save_program ();

  assert_values (JSON (path, "--own-code"), "$.total", "[7000]");
  assert_values (JSON (path, "--own-code"), "$.functions[*].name",
                 "['app::parse(int)','__init__','compare','inflate','main','__libc_start_main']");
  assert_values (JSON (path, "--own-code"), "$.functions[*].self", "[4000,1000,1000,1000,0,0]");
  assert_values (JSON (path, "--own-code", "--transform", "focus-subtree:main;app::parse(int);compare"),
                 "$.total", "[1000]");
}

static const char *
save_library_calls (guint n_sorts)
{
  const Frame outer = { "main", "/w/app", "app.cc" }, rank = { "rank", "/w/app", "app.cc" };
  const Frame copy = { "copy", "/w/app", "app.cc" };
  const Frame sort = { "std::__cxx11::list<int, std::allocator<int> >::sort(bool)", "/w/app",
                       "/usr/include/c++/12/list" };
  g_autoptr (RsBuilder) story = rs_story_new ();

  rs_story_start_process (story, "app", RS_NONE, 0);
  for (guint i = 0; i < n_sorts; i++)
    SAMPLE (outer, rank, sort, { "merge_runs", "/usr/lib/libstdc++.so.6", "" });
  SAMPLE (outer, copy);
  for (guint i = 0; i < 3; i++)
    SAMPLE (outer, copy, { "__memcpy_avx_unaligned_erms", "/usr/lib/libc.so.6", "" });
  return save (story);
}

static void
test_library_calls (void)
{
  const char *path = save_library_calls (2);

  assert_mentions (TEXT (path), 0, "4.00 ms  copy, 75% in memcpy  (66.7%, app)");
  assert_mentions (TEXT (path), 0, "2.00 ms  rank, in std::list::sort  (33.3%, app)");
  assert_values (JSON (path, "--callers", "memcpy"), "$.callers[*].name", "['copy']");
  assert_values (JSON (path, "--callers", "std::list::sort"), "$.callers[*].name", "['rank']");
  assert_values (JSON (path, "--callers", "list::sort"), "$.callers[*].name", "['rank']");
  assert_mentions (TEXT (save_library_calls (20)), 0, "within libraries\n   20.0 ms  merge_runs");
}

static void
test_addresses (void)
{
  g_autoptr (RsBuilder) story = rs_story_new ();
  RsThread *thread = rs_builder_get_thread (story, rs_story_start_process (story, "app", RS_NONE, 0));
  const char *path;

  rs_span_level_add (rs_thread_ensure_level (thread, 0), 0, MS, rs_test_intern_stack (story, "free"));
  rs_thread_add_field (thread, rs_builder_intern_string (story, "ptr", -1), RS_VALUE_ADDRESS,
                       (RsValue){ 0x7f12abc0 });
  rs_span_level_add_note (&thread->levels[0], 0, 1, 0);
  path = save (story);

  assert_values (JSON (path, "--events", "--search", "ptr=0x7f12"), "$.events[*].fields",
                 "[{'ptr':'0x7f12abc0'}]");
  assert_values (JSON (path, "--events", "--search", "ptr>0x7f000000"), "$.events[*].name", "['free']");
  assert_values (JSON (path, "--events", "--search", "0x7f13, 7"), "$.events[*]", "[]");
  assert_mentions (TEXT (path, "--events"), 0, "ptr: 0x7f12abc0");
  assert_mentions (rs_test_ringside ("query", path, "SELECT value FROM span_fields"), 0, "0x7f12abc0");
}

static void
test_function_search (void)
{
  const char *path = save_program ();

  assert_values (JSON (path, "--search", "lib:libz"), "$.total", "[2000]");
  assert_values (JSON (path, "--search", "file:app.cc, -inflate"), "$.total", "[4000]");
  assert_values (JSON (path, "--search", "sort<int>"), "$.total", "[2000]");
}

static void
test_events (void)
{
  g_autoptr (RsBuilder) story = rs_story_new ();
  RsThreadIndex parent = rs_story_start_process (story, "make all", RS_NONE, 100);
  RsThreadIndex child = rs_story_start_process (story, "cc a.c", parent, 100);
  RsThread *thread = rs_builder_get_thread (story, parent);
  const char *path;

  rs_story_work (story, parent, 10, "main;plan");
  rs_story_wait (story, parent, 20, "main;reap", RS_WAIT_ON_CHILD, child);
  rs_story_wait (story, parent, 3, "main;nap", RS_WAIT_ON_TIMER, RS_NONE);
  rs_story_work (story, child, 30, "compile");
  rs_test_add_marker (story, thread, "Sleep", rs_test_add_type (story, "LongWait"),
                      (RsRange){ 130 * MS, 133 * MS });
  thread->markers.stack[0] = rs_test_intern_stack (story, "main;nap");
  rs_test_add_text (story, thread, "target", "all");
  rs_test_add_marker (story, thread, "build", RS_NONE, (RsRange){ 101 * MS, 131 * MS });
  for (gint64 i = 0; i < 1000; i++)
    rs_span_level_add (rs_thread_ensure_level (thread, 0), 100 * MS + i * 1000,
                       100 * MS + i * 1000 + i * 7 % 1000, rs_test_intern_stack (story, "tick"));
  rs_span_level_add (&thread->levels[0], 102 * MS, 109 * MS, rs_test_intern_stack (story, "plan"));
  rs_test_add_real (story, thread, "jobs", 4);
  rs_span_level_add_note (&thread->levels[0], 1, 1, 0);
  path = save (story);

  assert_values (JSON (path, "--events", "--top", "4"), "$.events[*].name",
                 "['build','child','plan','Sleep']");
  assert_values (JSON (path, "--events", "--top", "4"), "$.events_omitted", "[1000]");
  assert_values (JSON (path, "--events", "--top", "2", "--search", "tick"), "$.events[*].start_us",
                 "[857,714]");
  assert_values (JSON (path, "--events", "--search", "jobs>3"), "$.events[*]",
                 "[{'name':'plan','kind':'call','thread':'make "
                 "all','tid':10,'start_us':2000,'duration_us':7000,'fields':{'jobs':4},'stack':['plan']}]");
  assert_values (JSON (path, "--events", "--search", "duration>5ms, -target=all"), "$.events[*].stack",
                 "[['main','reap'],['plan']]");
  assert_values (JSON (path, "--events", "--search", "reap"), "$.events[*].name", "['child']");
  assert_values (JSON (path, "--events", "--search", "main"), "$.events[*].name", "['child','Sleep']");
  assert_values (JSON (path, "--events", "--search", "stack:main, -nap"), "$.events[*].name", "['child']");
  assert_values (JSON (path, "--events", "--search", "stack:plan"), "$.events[*].name", "['plan']");
  assert_values (JSON (path, "--events", "--search", "name:reap"), "$.events[*].name", "[]");
  assert_values (JSON (path, "--events", "--range", "15ms..16ms"), "$.events[1].waker_tid", "[11]");
  assert_mentions (TEXT (path, "--events"), 0, "target: all");

  assert_values (JSON (path, "--process", "cc*"), "$.threads[*].tid", "[11]");
  assert_values (JSON (path, "--process", "10"), "$.threads[*].tid", "[10]");
  assert_mentions (TEXT (path, "--process", "ld"), 2, "No process");
  assert_mentions (TEXT (path, "--process", "10", "--thread", "11"), 2, "None of the chosen threads");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/questions/lines", test_lines);
  g_test_add_func ("/questions/neighbours", test_neighbours);
  g_test_add_func ("/questions/own-code", test_own_code);
  g_test_add_func ("/questions/library-calls", test_library_calls);
  g_test_add_func ("/questions/addresses", test_addresses);
  g_test_add_func ("/questions/function-search", test_function_search);
  g_test_add_func ("/questions/events", test_events);
  return g_test_run ();
}
