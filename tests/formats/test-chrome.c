/* Chrome traces and V8 profiles. */
#include "import-helpers.h"
#include "model/markers/rs-flows.h"

/* The formatter would break JSON in the middle of words. */
/* clang-format off */

#define EVENT(phase, name, time) "{'ph':'" phase "','name':'" name "','pid':1,'tid':1,'ts':" #time "},"
#define BEGIN(name, time) EVENT ("B", name, time)
#define END(name, time) EVENT ("E", name, time)
#define SLICE(name, time, duration)                                                                          \
  "{'ph':'X','name':'" name "','pid':1,'tid':1,'ts':" #time ",'dur':" #duration "},"

static void
test_slices (void)
{
  static const struct
  {
    const char *text, *stacks, *markers;
  } cases[] = {
    /* Out of order, mixed, and with an end that has no name. */
    { "[" END ("a", 10) SLICE ("c", 3, 2) BEGIN ("b", 1) END ("", 8) BEGIN ("a", 0) "]",
      "1;a 3|1;a;b 5|1;a;b;c 2", "" },
    /* Written as they end: of equal slices, the later is the caller. */
    { "[" SLICE ("x", 2, 1) SLICE ("in", 0, 9) SLICE ("out", 0, 9), "1;out;in 8|1;out;in;x 1", "" },
    { "[" SLICE ("out", 0, 9) SLICE ("in", 0, 9) SLICE ("x", 2, 1), "1;out;in 8|1;out;in;x 1", "" },
    /* A stray end closes nothing. */
    { "[" BEGIN ("a", 0) END ("stray", 2) END ("a", 5), "1;a 5", "stray 2-2" },
    { "[" BEGIN ("a", 0) END ("done", 5), "1;a 5", "" },
    { "[" EVENT ("i", "m", 1) END ("early", 3) BEGIN ("a", 4) END ("a", 6), "1;a 2", "early 1-3|m 1-1" },
    /* What never ends lasts as long as its caller, or the trace. */
    { "[" BEGIN ("a", 0) BEGIN ("thrown", 1) END ("a", 5) BEGIN ("b", 6) EVENT ("i", "m", 9),
      "1;a 1|1;a;thrown 4|1;b 3", "m 9-9" },
    /* Rounding by a microsecond is no overlap. */
    { "[" SLICE ("a", 0, 10) SLICE ("b", 5, 6) SLICE ("c", 20, 10) SLICE ("d", 29, 11),
      "1;a 5|1;a;b 5|1;c 10|1;d 10", "" },
    { "[" SLICE ("a", 0, 10) SLICE ("b", 5, 10), "1 (overlapping);b 10|1;a 10", "" },
    /* A slice that overlaps takes its callees along. */
    { "[" SLICE ("a", 0, 10) SLICE ("b", 5, 20) SLICE ("in", 12, 3) SLICE ("c", 30, 1),
      "1 (overlapping);b 17|1 (overlapping);b;in 3|1;a 10|1;c 1", "" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (RsProfile) profile = load_text (cases[i].text);

      assert_stacks (profile, RS_WEIGHT_TRACED, cases[i].stacks);
      assert_markers (profile, 0, cases[i].markers);
    }
}

static void
test_slices_without_length (void)
{
  g_autoptr (RsProfile) profile = load_text ("[" BEGIN ("a", 0) BEGIN ("last", 5) END ("last", 5) END (
      "a", 5) BEGIN ("between", 5) END ("between", 5) BEGIN ("b", 5) END ("b", 7));

  assert_stacks (profile, RS_WEIGHT_CALLS, "1;a 1|1;a;last 1|1;b 1|1;between 1");
}

static void
test_slice_args (void)
{
  g_autoptr (RsProfile) profile =
      load_text ("[{'args':{'x':1,'y':2},'ts':1798862416773284.125,'name':'a','ph':'B'},"
                 "{'ph':'E','ts':1798862416773290,'args':{'y':3}}]");
  const RsThread *thread = profile->threads[0];
  guint32 first = thread->levels[0].notes.first_field[0];

  g_assert_cmpint (thread->levels[0].spans.start_ns[0], ==, G_GINT64_CONSTANT (1798862416773284125));
  g_assert_cmpuint (thread->levels[0].notes.n_fields[0], ==, 2);
  g_assert_cmpint (thread->fields.value[first].integer, ==, 1);
  g_assert_cmpint (thread->fields.value[first + 1].integer, ==, 3);
}

static void
test_quoted_times (void)
{
  g_autoptr (RsProfile) profile = load_text ("[{'ph':'X','name':'a','ts':'1790000000000000.125','dur':'0.125'}]");

  g_assert_cmpint (profile->threads[0]->levels[0].spans.start_ns[0], ==, G_GINT64_CONSTANT (1790000000000000125));
}

static void
test_invalid_json (void)
{
  static const char *const texts[] = {
    "{'rate':NaN,'traceEvents':[" SLICE ("a", 0, 5) "{}]}",
    "[" SLICE ("a", 0, 5) "]",
    "[{'ph':'X','name':'a','tid':1,'ts':0,'dur':5,'args':{'x':[inf,-Infinity,],'y':'\1\n C:\\dir',},}]",
    "[" SLICE ("a", 0, 5) "{'ph':'X','name':'b','ts':1,'dur':nan}]",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    {
      g_autoptr (RsProfile) profile = load_text (texts[i]);

      assert_stacks (profile, RS_WEIGHT_TRACED, "1;a 5");
      g_assert_true (has_warning (profile, "not valid JSON"));
      assert_weights_survive (profile);
    }
  assert_refused ("{'x':NaN,'nodes':[]}", RS_FORMAT_ERROR_CORRUPT, "Line 1, column 6");
}

static void
test_stale_events (void)
{
  g_autoptr (RsProfile) stated = load_text ("[" SLICE ("old", 0, 1) EVENT ("I", "TracingStartedInBrowser", 9000000)
      SLICE ("a", 9000100, 900));
  g_autoptr (RsProfile) unstated = load_text ("[" EVENT ("R", "navigationStart", 0) SLICE ("a", 90000000, 900));
  g_autoptr (RsProfile) slept = load_text ("[" EVENT ("i", "begin", 0) SLICE ("a", 9000000, 900));

  g_assert_cmpint (rs_profile_get_range (stated).start_ns, ==, 9 * RS_NS_PER_S);
  g_assert_cmpint (rs_profile_get_range (unstated).start_ns, ==, 90 * RS_NS_PER_S);
  g_assert_cmpint (rs_profile_get_range (slept).start_ns, ==, 0);
}

static void
test_totals (void)
{
  g_autoptr (RsProfile) profile = load_text ("[" SLICE ("Total cost", 0, 9)
      "{'ph':'X','name':'Total Source','pid':1,'tid':2,'ts':0,'dur':5,'args':{'count':2,'avg ms':0}}]");

  g_assert_false (profile->threads[0]->flags & RS_THREAD_TOTALS);
  g_assert_true (profile->threads[1]->flags & RS_THREAD_TOTALS);
}

/* The format gives every sample a length, also those of a profile that has no times. */
static void
test_export_makes_up_no_time (void)
{
  g_autoptr (RsProfile) folded = load_text ("a;b 1000\na 7\n");
  g_autoptr (RsProfile) saved = save_and_load (folded, RS_FORMAT_CHROME, RS_WEIGHT_SAMPLES);

  assert_offered (saved, "Samples");
  assert_stacks (saved, RS_WEIGHT_SAMPLES, "all;a 7|all;a;b 1000");
}

static void
test_threads (void)
{
  g_autoptr (RsProfile) profile = load_text ("{'traceEvents':[{'ph':'M','pid':12,'name':'thread_name',"
      "'args':{'name':'worker'}},{'ph':'X','name':'a','pid':1,'ts':0,'dur':1},"
      "{'ph':'X','name':'b','pid':1,'tid':12,'ts':0,'dur':2},"
      "{'ph':'X','name':'c','pid':1,'tid':123,'ts':'0','dur':'3'},"
      "{'ph':'X','name':'d','pid':1,'tid':'io','ts':0,'dur':4},"
      "{'ph':'M','pid':1,'name':'process_name','args':{'name':'app'}},{}]}");

  assert_stacks (profile, RS_WEIGHT_TRACED, "123;c 3|app;a 1|io;d 4|worker;b 2");
  g_assert_cmpuint (profile->n_processes, ==, 1);
}

static void
test_async_and_flows (void)
{
  g_autoptr (RsProfile) profile = load_text ("[{'ph':'b','name':'op','pid':1,'ts':1,'id':7,'args':{'in':1}},"
      "{'ph':'b','name':'op','pid':2,'ts':2,'id':7},"
      "{'ph':'e','name':'op','pid':1,'ts':3,'id':7,'args':{'out':[1, 2]}},"
      "{'ph':'e','name':'op','pid':2,'ts':4,'id':7},{'ph':'S','name':'far','pid':1,'ts':5,'id':8},"
      "{'ph':'F','name':'far','pid':2,'ts':6,'id':8},"
      "{'ph':'b','name':'own','pid':1,'ts':7,'id2':{'local':9}},"
      "{'ph':'e','name':'own','pid':2,'ts':8,'id2':{'local':9}},"
      "{'ph':'s','name':'hop','pid':1,'ts':9,'id':1},{'ph':'f','name':'hop','pid':2,'ts':10,'id':1}]");

  assert_markers (profile, 0, "far 5-6|hop 9-9 flow=:1|op 1-3 in=1 out=[1,2]|own 7-10");
  assert_markers (profile, 1, "hop 10-10 flow=:1|op 2-4|own 1-8");
  g_assert_true (rs_marker_equal (rs_flows_step (rs_profile_get_flows (profile), (RsMarkerRef){ 0, 0 }, TRUE),
                                  (RsMarkerRef){ 1, 0 }));
}

static void
test_counters (void)
{
  g_autoptr (RsProfile) profile =
      load_text ("[{'ph':'C','name':'heap','pid':1,'ts':5,'args':{'used':4,'free':'1'}},"
                 "{'ph':'C','name':'heap','pid':1,'ts':1,'args':{'used':10,'note':'x'}}]");

  g_assert_cmpuint (profile->n_counters, ==, 2);
  g_assert_cmpstr (rs_profile_get_string (profile, profile->counters[0]->name), ==, "heap used");
  g_assert_cmpfloat (profile->counters[0]->samples.delta[0], ==, 10);
  g_assert_cmpfloat (profile->counters[0]->samples.delta[1], ==, -6);
}

#define NODE(id, name, more) "{'id':" #id ",'callFrame':{'functionName':'" name "'}" more "}"

static void
test_samples (void)
{
  g_autoptr (RsProfile) chunks = load_text ("[{'ph':'P','name':'ProfileChunk','pid':1,'tid':9,'id':1,'ts':90,"
      "'args':{'data':{'timeDeltas':[30,10],"
      "'cpuProfile':{'samples':[3,44],'nodes':[" NODE (3, "g", ",'parent':2") "]}}}},"
      "{'ph':'P','name':'ProfileChunk','pid':1,'tid':9,'id':1,'ts':50,"
      "'args':{'data':{'timeDeltas':[5],"
      "'cpuProfile':{'samples':[2],'nodes':[" NODE (1, "(root)", "") "," NODE (2, "f", ",'parent':1") "]}}}},"
      "{'ph':'P','name':'Profile','pid':1,'tid':2,'id':1,'ts':0,'args':{'data':{'startTime':0}}}]");
  g_autoptr (RsProfile) frames =
      load_text ("{'stackFrames':{'2':{'name':'g','parent':'1'},'1':{'name':'f'}},"
                 "'samples':[{'tid':1,'ts':'1','sf':2,'weight':'3'},{'tid':1,'ts':2,'sf':1}]}");

  assert_stacks (chunks, RS_WEIGHT_WALL, "2;f 30|2;f;g 10");
  g_assert_true (has_warning (chunks, "1 sample"));
  assert_stacks (frames, RS_WEIGHT_SAMPLES, "1;f 1|1;f;g 3");
}

static void
test_cpuprofile (void)
{
  g_autoptr (RsProfile) profile = load_text ("{'samples':[2,9,3,2],'timeDeltas':[0,20,-5,15],'startTime':100,"
      "'endTime':135,'nodes':[" NODE (9, "", "") "," NODE (1, "(root)", ",'children':[2,3]") "," NODE (2,
      "f", ",'children':[9]") "," NODE (3, "(idle)", "") "]}");
  g_autoptr (RsProfile) old =
      load_text ("{'head':{'functionName':'(root)','children':[{'functionName':'f','id':2}],"
                 "'id':1},'startTime':1,'samples':[2,2],'timestamps':[1000000,1000007]}");
  g_autoptr (RsProfile) counted = load_text ("{'nodes':[" NODE (1, "f", ",'hitCount':4") "]}");

  assert_stacks (profile, RS_WEIGHT_WALL, "JavaScript;(idle) 5|JavaScript;f 20|JavaScript;f;(anonymous) 10");
  assert_stacks (profile, RS_WEIGHT_CPU, "JavaScript;f 20|JavaScript;f;(anonymous) 10");
  assert_stacks (old, RS_WEIGHT_WALL, "JavaScript;f 14");
  assert_stacks (counted, RS_WEIGHT_SAMPLES, "JavaScript;f 4");
}

static void
test_heap_profile (void)
{
  g_autoptr (RsProfile) profile = load_text (
      "{'samples':[{'size':48,'nodeId':2}],'head':{'callFrame':{'functionName':'(root)'},'selfSize':0,'id':1,"
      "'children':[{'callFrame':{'functionName':'f','url':'a.js','lineNumber':0},'selfSize':48,'id':2}]}}");

  assert_stacks (profile, RS_WEIGHT_BYTES, "JavaScript;f 48");
  g_assert_cmpuint (profile->funcs.line[0], ==, 1);
}

static void
test_cut_short (void)
{
  g_autoptr (RsProfile) unclosed = load_text ("[" SLICE ("a", 0, 1) "\n");
  g_autoptr (RsProfile) cut =
      load_text ("{'traceEvents':[" SLICE ("a", 0, 1) "{'ph':'X','name':'b','ts':2,'dur':1");

  g_assert_cmpuint (unclosed->warnings.rows.length, ==, 0);
  assert_stacks (cut, RS_WEIGHT_TRACED, "1;a 1");
  g_assert_true (has_warning (cut, "cut short"));
}

static void
test_refusals (void)
{
  g_autoptr (GString) deep = g_string_new ("[");
  g_autoptr (GString) deep_head = g_string_new ("{'head':");

  assert_refused ("[{'name':'Ada'}]", RS_FORMAT_ERROR_FOREIGN, "no trace events");
  assert_refused ("[" SLICE ("a", 0, 1) "\n{'ph':'X','ts':true}]", RS_FORMAT_ERROR_CORRUPT, "Line 2");
  assert_refused ("{'samples':[{'ts':1,'sf':1}],'stackFrames':{'1':{'parent':2},'2':{'parent':1}}}",
                  RS_FORMAT_ERROR_CORRUPT, "cycle");
  assert_refused ("{'nodes':[" NODE (1, "f", ",'children':[1]") "]}", RS_FORMAT_ERROR_CORRUPT, "cycle");
  assert_refused ("{'nodes':[" NODE (1, "f", "") "],'samples':[1,2]}", RS_FORMAT_ERROR_CORRUPT, "Sample 1");

  for (int i = 0; i < 100001; i++)
    {
      g_string_append (deep, "{'ph':'B','ts':0},");
      g_string_append (deep_head, "{'children':[");
    }
  assert_refused (deep->str, RS_FORMAT_ERROR_LIMIT, "nested");
  assert_refused (deep_head->str, RS_FORMAT_ERROR_LIMIT, "nested");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/chrome/slices", test_slices);
  g_test_add_func ("/chrome/slices-without-length", test_slices_without_length);
  g_test_add_func ("/chrome/slice-args", test_slice_args);
  g_test_add_func ("/chrome/quoted-times", test_quoted_times);
  g_test_add_func ("/chrome/invalid-json", test_invalid_json);
  g_test_add_func ("/chrome/stale-events", test_stale_events);
  g_test_add_func ("/chrome/totals", test_totals);
  g_test_add_func ("/chrome/export-makes-up-no-time", test_export_makes_up_no_time);
  g_test_add_func ("/chrome/threads", test_threads);
  g_test_add_func ("/chrome/async-and-flows", test_async_and_flows);
  g_test_add_func ("/chrome/counters", test_counters);
  g_test_add_func ("/chrome/samples", test_samples);
  g_test_add_func ("/chrome/cpuprofile", test_cpuprofile);
  g_test_add_func ("/chrome/heap-profile", test_heap_profile);
  g_test_add_func ("/chrome/cut-short", test_cut_short);
  g_test_add_func ("/chrome/refusals", test_refusals);
  return g_test_run ();
}
