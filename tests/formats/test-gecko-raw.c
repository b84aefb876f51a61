/* Reading raw Gecko profiles. */
#include "gecko-texts.h"
#include "import-helpers.h"
#include "model/markers/rs-marker.h"
#include "model/profile/rs-builder.h"

/* The formatter would break JSON in the middle of words. */
/* clang-format off */

static const char *
text_of (const RsProfile *profile, RsStringIndex string)
{
  return rs_profile_get_string (profile, string);
}

static RsFrame
get_leaf (const RsProfile *profile, guint32 sample)
{
  return rs_profile_get_frame (profile, profile->stacks.frame[profile->threads[0]->samples.stack[sample]]);
}

static void
test_locations (void)
{
  static const struct
  {
    const char *location, *name, *place;
    guint32 line, column;
    guint8 flags;
  } cases[] = {
    { "f(int) (in libx.so) + 12", "f(int)", "libx.so" },
    { "non-virtual thunk to g (in a) (in b) (g.c:3)", "g (in a)", "b" },
    { "run (fast) (http://h:80/a.js:3:4)[2]", "run (fast)", "http://h:80/a.js", 3, 4, RS_FUNC_JS },
    { "go (a.jsm -> b.js:7)", "go", "b.js", 7, 0, RS_FUNC_JS },
    { "http://h/a.js:1:2", "(root scope) http://h/a.js", "http://h/a.js", 1, 2, RS_FUNC_JS },
    { "Startup::Main (phase two)", "Startup::Main (phase two)", "", 0, 0, RS_FUNC_LABEL },
    { "0x10", "0x10", "", 0, 0, RS_FUNC_UNNAMED },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *text = g_strdup_printf (
          RAW ("'stringTable':['%s']," FRAMES ("[0]") "," STACKS ("[null,0]") "," SAMPLES ("[0,1]")),
          cases[i].location);
      g_autoptr (RsProfile) profile = load_text (text);
      RsFunc func = rs_profile_get_func (profile, get_leaf (profile, 0).func);

      g_assert_cmpstr (text_of (profile, func.name), ==, cases[i].name);
      g_assert_cmpstr (text_of (profile, func.lib != RS_NONE ? profile->libs.name[func.lib] : func.file), ==,
                       cases[i].place);
      g_assert_cmpuint (func.line, ==, cases[i].line);
      g_assert_cmpuint (func.column, ==, cases[i].column);
      g_assert_cmpuint (func.flags, ==, cases[i].flags);
    }
}

static void
test_functions_and_frames (void)
{
  g_autoptr (RsProfile) profile = load_text (RAW ("'stringTable':['f (a.js:1)[0]','f (a.js:1)[1]','ion'],"
      FRAMES ("[0],[0,2,1,2,9],[1]") "," STACKS ("[null,0],[null,1],[null,2]") ","
      SAMPLES ("[0,1],[1,2],[2,3]")));
  RsFrame optimised = get_leaf (profile, 1);

  g_assert_cmpuint (get_leaf (profile, 0).func, ==, optimised.func);
  g_assert_cmpuint (get_leaf (profile, 2).func, !=, optimised.func);
  g_assert_cmpstr (text_of (profile, optimised.tier), ==, "ion");
  g_assert_cmpuint (optimised.line, ==, 9);
  g_assert_cmpstr (text_of (profile, profile->categories.name[optimised.category]), ==, "Layout");
  g_assert_cmpstr (text_of (profile, profile->subcategories.name[optimised.subcategory]), ==, "Reflow");
}

static void
assert_addresses (const RsProfile *profile)
{
  const RsStackTable *stacks = &profile->stacks;
  RsFunc func = rs_profile_get_func (profile, get_leaf (profile, 0).func);

  g_assert_cmpuint (func.flags, ==, RS_FUNC_UNNAMED);
  g_assert_cmpstr (text_of (profile, profile->libs.code_id[func.lib]), ==, "abcd");
  g_assert_cmphex (get_leaf (profile, 0).address, ==, 0x110);
  g_assert_cmphex (
      profile->frames.address[stacks->frame[stacks->prefix[profile->threads[0]->samples.stack[1]]]], ==,
      0x10f);
}

static void
test_addresses (void)
{
  g_autoptr (RsProfile) profile = load_text ("{'libs':[{'start':8192,'end':9000,'name':'other'},"
      "{'start':4096,'end':8192,'offset':256,'name':'x','codeId':'abcd'}]," META ("") ","
      THREADS ("'stringTable':['0x1010','leaf']," FRAMES ("[0],[1]") "," STACKS ("[null,0],[0,1]") ","
      SAMPLES ("[0,1],[1,2]")) "}");
  g_autoptr (RsProfile) processed = save_and_load (profile, RS_FORMAT_PROCESSED, 0);
  g_autoptr (RsProfile) raw = save_and_load (profile, RS_FORMAT_GECKO, 0);

  assert_addresses (profile);
  assert_addresses (processed);
  assert_addresses (raw);
}

static void
test_cpu_time (void)
{
  g_autoptr (RsProfile) measured = load_text ("{" META (",'configuration':{},"
      "'sampleUnits':{'threadCPUDelta':'µs'}") ","
      THREADS (NAMES "," SAMPLES ("[0,1,90000],[1,4,2500],[0,6,0],[0,9000,0]")) "}");
  g_autoptr (RsProfile) cycles = load_text ("{" META (",'sampleUnits':{'threadCPUDelta':'variable CPU cycles'}") ","
      THREADS (NAMES "," SAMPLES ("[0,1,0],[1,2,3000],[0,3,750]")) "}");
  g_autoptr (RsProfile) idle = load_text (RAW ("'stringTable':['main','wait']," FRAMES ("[0],[1,0]") ","
      STACKS ("[null,0],[0,1]") "," SAMPLES ("[0,1],[1,2]")));

  assert_stacks (measured, RS_WEIGHT_CPU, "T;main 1000|T;main;work 2500");
  assert_stacks (measured, RS_WEIGHT_WALL, "T;main 4000|T;main;work 3000");
  assert_stacks (cycles, RS_WEIGHT_CPU, "T;main 250|T;main;work 1000");
  assert_stacks (idle, RS_WEIGHT_CPU, "T;main 1000");
}

static void
test_pairing (void)
{
  g_autoptr (RsProfile) profile = load_text (RAW (NAMES "," SAMPLES ("[0,1],[0,19]") ","
      MARKERS ("[2,0,9,3,1,{'type':'X','b':2,'c':2}],[2,3,0,2,1,{'type':'X','a':1,'b':1}],[2,4,null,2],"
      "[2,null,5,3],[3,0,2,3],[3,12,0,2],[3,7,0,0],[3,7,8,1]")));

  assert_markers (profile, 0,
                  "A 3000-9000 a=1 b=2 c=2|A 4000-5000|B 1000-2000|B 12000-20000|B 7000-7000|B 7000-8000");
}

static void
test_network_and_screenshots (void)
{
  g_autoptr (RsProfile) profile = load_text (
      RAW (NAMES "," MARKERS ("[2,1,2,1,1,{'type':'Network','id':4294967297,'status':'STATUS_START'}],"
                              "[2,1.5,3,1,1,{'type':'Network','id':1,'status':'STATUS_START'}],"
                              "[2,2,6,1,1,{'type':'Network','id':4294967297,'status':'STATUS_STOP'}],"
                              "[3,4,0,0,1,{'type':'CompositorScreenshot','windowID':1,'url':0}],"
                              "[3,5,0,0,1,{'type':'CompositorScreenshot','windowID':1,'url':1}]")));

  assert_markers (
      profile, 0,
      "A 1000-6000 id=4.29497e+09 status=STATUS_STOP fetchStart=2|A 1500-6000 id=1 status=STATUS_START|"
      "B 4000-5000 windowID=1 url=main|B 5000-6000 windowID=1 url=work");
}

#define BACKTRACE(stack) "'stack':{'tid':2," SAMPLES ("[" stack ",1]") "}"

static void
test_stacks_and_allocations (void)
{
  g_autoptr (RsProfile) profile = load_text (RAW (NAMES ","
      MARKERS ("[2,1,0,0,1,{" BACKTRACE ("1") ",'type':'X'}],[3,1,0,0,1,{'stack':{'depth':3}}],"
      "[2,2,0,0,1,{'type':'Native allocation','size':64,'memoryAddress':8," BACKTRACE ("1") "}],"
      "[2,3,0,0,1,{'type':'Native allocation','size':10,'memoryAddress':16," BACKTRACE ("0") "}],"
      "[2,4,0,0,1,{'type':'Native allocation','size':-64,'memoryAddress':8," BACKTRACE ("0") "}]")));

  assert_markers (profile, 0, "A 1000-1000|B 1000-1000 stack={\"depth\":3}");
  g_assert_cmpstr (rs_profile_get_func_name (
                       profile, rs_profile_get_stack_func (profile, profile->threads[0]->markers.stack[0])),
                   ==, "work");
  assert_stacks (profile, RS_WEIGHT_BYTES, "T;main 10|T;main;work 64");
  assert_stacks (profile, RS_WEIGHT_RETAINED, "T;main 10");
}

#define CHILD_META                                                                                           \
  "'meta':{'startTime':1010,'markerSchema':[{'name':'X','data':[{'key':'s','format':'unique-string'},{'key'" \
  ":'t','format':'time'}]}]}"
#define CHILD_THREADS                                                                                        \
  "'threads':[{'name':'GeckoMain','pid':7," NAMES                                                            \
  "," SAMPLES ("[1,1]") "," MARKERS ("[2,1,2,1,1,{'type':'X','s':1,'t':5,'n':1}]") "}]"
#define CHILD_DETAILS                                                                                        \
  "'pages':[{'url':'b'}],'pausedRanges':[{'startTime':2,'endTime':3,'reason':'collecting'}],"                \
  "'counters':[{'name':'malloc','category':'Memory'," TABLE ("samples", "'count':0,'time':1",                \
                                                             "[5,1],[-2,2]") "}]"
#define PARENT THREADS (NAMES "," SAMPLES ("[0,1]"))

static void
test_subprocesses (gconstpointer text)
{
  g_autoptr (RsProfile) profile = load_text (text);
  const RsCounter *counter = profile->counters[0];

  assert_stacks (profile, RS_WEIGHT_SAMPLES, "GeckoMain;main;work 1|T;main 1");
  g_assert_cmpint (profile->threads[1]->samples.time_ns[0], ==, 11 * RS_NS_PER_MS);
  assert_markers (profile, 1, "A 11000-12000 s=work t=15 n=1");
  g_assert_cmpuint (profile->processes[1]->parent, ==, 0);
  g_assert_cmpuint (counter->process, ==, 1);
  g_assert_cmpuint (counter->flags, ==, RS_COUNTER_ACCUMULATED);
  g_assert_cmpint (counter->samples.time_ns[1], ==, 12 * RS_NS_PER_MS);
  g_assert_cmpfloat (counter->samples.delta[1], ==, -2);
  g_assert_cmpint (profile->gaps.start_ns[0], ==, 12 * RS_NS_PER_MS);
  g_assert_cmpuint (profile->gaps.kind[0], ==, RS_GAP_COLLECTING);
  g_assert_cmpstr (rs_profile_get_property (profile, "pages"), ==, "[{\"url\":\"a\"},{\"url\":\"b\"}]");
  g_assert_cmpstr (rs_profile_get_property (profile, "meta.oscpu"), ==, "\"Linux\"");
}

static void
test_version_3 (void)
{
  g_autoptr (RsProfile) profile = load_text ("{'duration':1,"
      "'profile':{'meta':{'version':3,'startTime':5},"
      "'libs':'[{\\'name\\':\\'/lib/x\\',\\'start\\':1,\\'end\\':99}]',"
      "'threads':['{\\'meta\\':{\\'startTime\\':6},"
      "\\'threads\\':[{\\'name\\':\\'Content\\',"
      "\\'samples\\':{\\'schema\\':{\\'time\\':0},\\'data\\':[[1]]}}]}',"
      "{'name':'T','stringTable':['0x10','A']," FRAMES ("[0,64]") "," STACKS ("[null,0]") ","
      SAMPLES ("[0,1]") "," TABLE ("markers", "'name':0,'time':1,'data':2",
      "[1,1,{'type':'tracing','interval':'start'}],[1,2,{'type':'tracing','interval':'end'}],"
      "[1,9,{'startTime':3,'endTime':4}],[1,5]") "}]}}");

  g_assert_cmpstr (text_of (profile, profile->threads[1]->name), ==, "GeckoMain");
  g_assert_cmpint (profile->threads[1]->samples.time_ns[0], ==, 2 * RS_NS_PER_MS);
  g_assert_cmpstr (text_of (profile, profile->libs.name[0]), ==, "x");
  g_assert_cmpstr (text_of (profile, profile->categories.name[get_leaf (profile, 0).category]), ==,
                   "JavaScript");
  assert_markers (profile, 0, "A 1000-2000 interval=end|A 3000-4000 startTime=3 endTime=4|A 5000-5000");
}

static void
test_versions (void)
{
  g_autoptr (RsProfile) newer =
      load_text ("{'meta':{'version':99}," THREADS (NAMES "," SAMPLES ("[1,1]")) "}");

  g_assert_true (has_warning (newer, "version 99"));
  assert_stacks (newer, RS_WEIGHT_SAMPLES, "T;main;work 1");
  assert_refused ("{'meta':{'version':2},'threads':[]}", RS_FORMAT_ERROR_VERSION, "too old");
}

static void
test_bad_input (void)
{
  static const char *const cases[][2] = {
    { RAW (NAMES "," SAMPLES ("[2,1]")),
      "“stack” index in this table is out of range: it is 2, and there are 2" },
    { RAW (NAMES "," SAMPLES ("[0]")), "no valid time" },
    { RAW (NAMES "," SAMPLES ("[0,'soon']")), "Expected a number" },
    { RAW (NAMES "," MARKERS ("[4,1,0,0]")), "“string” index" },
    { RAW (NAMES "," MARKERS ("[2,1,0,4]")), "“phase” index" },
    { RAW (NAMES "," MARKERS ("[2,1,0,0,3]")), "“category” index" },
    { RAW (NAMES "," MARKERS ("[2,null,null,1]")), "has no time" },
    { RAW (NAMES "," MARKERS ("[2,1,0,0,0,{" BACKTRACE ("9") "}]")), "“stack” index" },
    { RAW (FRAMES ("[0]") "," STACKS ("[1,0],[0,0]") "," SAMPLES ("")), "does not come before it" },
    { RAW (FRAMES ("[0]") "," STACKS ("[null,1]") "," SAMPLES ("")), "“frame” index" },
    { RAW ("'samples':{'data':[]}"), "no “schema”" },
    { RAW (NAMES), "neither" },
    { RAW (SAMPLES ("")) "x", "the end of the file" },
    { "{'threads':[{'samples':[1}]]," META ("") "}", "column 26" },
  };
  g_autoptr (GString) nested = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_refused (cases[i][0], RS_FORMAT_ERROR_CORRUPT, cases[i][1]);
  for (guint i = 0; i < 100; i++)
    g_string_append (nested, "{'libs':[]," META ("") ",'threads':[],'processes':[");
  assert_refused (nested->str, RS_FORMAT_ERROR_LIMIT, "nested");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/gecko/raw/locations", test_locations);
  g_test_add_func ("/gecko/raw/functions-and-frames", test_functions_and_frames);
  g_test_add_func ("/gecko/raw/addresses", test_addresses);
  g_test_add_func ("/gecko/raw/cpu-time", test_cpu_time);
  g_test_add_func ("/gecko/raw/pairing", test_pairing);
  g_test_add_func ("/gecko/raw/network-and-screenshots", test_network_and_screenshots);
  g_test_add_func ("/gecko/raw/stacks-and-allocations", test_stacks_and_allocations);
  g_test_add_data_func ("/gecko/raw/children/usual-order",
      "{'libs':[]," META (",'oscpu':'Linux'") ",'pages':[{'url':'a'}],"
      PARENT ",'processes':[{'libs':[]," CHILD_META "," CHILD_DETAILS "," CHILD_THREADS "}]}",
      test_subprocesses);
  g_test_add_data_func ("/gecko/raw/children/reverse-order",
                        "{'processes':[{" CHILD_THREADS "," CHILD_DETAILS "," CHILD_META "}]," PARENT
                        ",'pages':[{'url':'a'}]," META (",'oscpu':'Linux'") "}",
                        test_subprocesses);
  g_test_add_func ("/gecko/raw/version-3", test_version_3);
  g_test_add_func ("/gecko/raw/versions", test_versions);
  g_test_add_func ("/gecko/raw/bad-input", test_bad_input);
  return g_test_run ();
}
