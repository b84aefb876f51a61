/* Chrome traces, SVG and pprof as they are written, and profiles cut, stripped and merged. */
#include <math.h>

#include "import-helpers.h"
#include "model/analysis/rs-excerpt.h"
#include "model/markers/rs-marker.h"
#include "model/profile/rs-scrub.h"
#include "rs-test-command.h"
#include "rs-test-profiles.h"

/* The formatter would break JSON in the middle of words. */
/* clang-format off */

static RsProfile *
generate (guint32 seed)
{
  return rs_test_profile_generate (&(RsTestShape){ seed, .n_threads = 3, .n_funcs = 20, .n_stacks = 60,
                                                   .max_depth = 6, .n_samples = 300, .n_markers = 60,
                                                   .n_spans = 90, .n_allocations = 30 });
}

static void
assert_same_stacks (const RsProfile *actual, const RsProfile *expected, RsWeight weight)
{
  g_autofree char *stacks = describe_stacks (expected, weight);

  g_assert_cmpstr (stacks, !=, "");
  assert_stacks (actual, weight, stacks);
}

static double
get_total (const RsProfile *profile, RsThreadIndex thread, RsRange range, RsWeight weight)
{
  g_autoptr (RsStackWeights) weights =
      rs_stack_weights_new (profile, &(RsScope){ &thread, 1, range, weight });

  return weights->total;
}

static void
test_chrome (void)
{
  g_autoptr (RsProfile) source = load_text ("[{'ph':'X','name':'a\\'<','pid':1,'ts':1,'dur':9},"
      "{'ph':'X','name':'b','pid':1,'ts':1,'dur':9,'args':{'n':1}},"
      "{'ph':'b','name':'op','pid':1,'ts':2,'id':7,'args':{'in':{'a':1}}},"
      "{'ph':'e','name':'op','pid':1,'ts':3,'id':7},{'ph':'i','name':'m','pid':1,'ts':4.5},"
      "{'ph':'s','name':'hop','pid':1,'ts':5,'id':1},{'ph':'f','name':'hop','pid':1,'ts':6,'id':1},"
      "{'ph':'C','name':'c','pid':1,'ts':1,'args':{'value':4}},"
      "{'ph':'C','name':'c','pid':1,'ts':2,'args':{'value':1}}]");
  g_autoptr (RsProfile) saved = save_and_load (source, RS_FORMAT_CHROME, RS_WEIGHT_TRACED);

  assert_stacks (saved, RS_WEIGHT_TRACED, "1;a\"<;b 9");
  g_assert_cmpuint (saved->threads[0]->levels[1].notes.n_fields[0], ==, 1);
  assert_markers (saved, 0,
                  "hop 5-5 flow=Other:0.1-0.2|hop 6-6 flow=Other:0.1-0.2|m 4.5-4.5|op 2-3 in={\"a\":1}");
  g_assert_cmpstr (rs_profile_get_string (saved, saved->counters[0]->name), ==, "c");
  g_assert_cmpfloat (saved->counters[0]->samples.delta[1], ==, -3);
}

/* Viewers of V8 profiles give a sample the time until the next. */
static void
test_chrome_samples (void)
{
  g_autoptr (RsProfile) source = load_text ("a 7 5.000: 1000000 cpu-clock: \n\t1 g\n\t2 f\n\n"
                                            "a 7 5.001: 1000000 cpu-clock: \n\t2 f\n\n"
                                            "a 7 5.100: 1000000 cpu-clock: \n\t3 h\n\n");
  g_autoptr (RsProfile) saved = save_and_load (source, RS_FORMAT_CHROME, RS_WEIGHT_CPU);

  g_assert_cmpint (saved->threads[0]->samples.wall_ns[2], ==, 98 * RS_NS_PER_MS);
  assert_offered (saved, "CPU time|Samples");
  assert_stacks (saved, RS_WEIGHT_CPU, "a;f 1000|a;f;g 1000|a;h 1000");
  assert_stacks (saved, RS_WEIGHT_SAMPLES, "a;f 1|a;f;g 1|a;h 1");
}

static void
test_part (void)
{
  g_autoptr (RsProfile) profile = load_text ("a 7 5.000: 1000000 cpu-clock: \n\t1 f\n\n"
                                             "b 8 5.001: 1000000 cpu-clock: \n\t2 g\n\n"
                                             "b 8 5.100: 1000000 cpu-clock: \n\t3 h\n\n");
  RsScope part = { &(RsThreadIndex){ 1 }, 1, { 0, 5050 * RS_NS_PER_MS }, RS_WEIGHT_CPU };
  const char *path = rs_test_scratch_path ("part");
  g_autoptr (RsProfile) saved = NULL;

  g_assert_true (rs_profile_save (profile, path, &(RsSaveOptions){ RS_FORMAT_PPROF, RS_WEIGHT_CPU, .part = &part }, NULL));
  saved = rs_profile_load (path, NULL, NULL);
  assert_stacks (saved, RS_WEIGHT_CPU, "b;g 1000");
}

static void
test_chrome_generated (void)
{
  for (guint32 seed = 1; seed <= 5; seed++)
    {
      g_autoptr (RsProfile) source = generate (seed);
      g_autoptr (RsProfile) saved = save_and_load (source, RS_FORMAT_CHROME, RS_WEIGHT_TRACED);

      assert_same_stacks (saved, source, RS_WEIGHT_CALLS);
      for (RsThreadIndex i = 0; i < source->n_threads; i++)
        g_assert_cmpfloat (get_total (saved, i, RS_RANGE_ALL, RS_WEIGHT_TRACED), ==,
                           get_total (source, i, RS_RANGE_ALL, RS_WEIGHT_TRACED));
    }
}

static void
collect_text (GMarkupParseContext *context, const char *text, gsize length, gpointer titles, GError **error)
{
  if (g_strcmp0 (g_markup_parse_context_get_element (context), "title") == 0)
    g_string_append_printf (titles, "%.*s|", (int) length, text);
}

static void
test_svg (void)
{
  g_autoptr (RsProfile) profile = load_text ("main;]]></script><b>&\x01 3\nmain 1\n");
  g_autoptr (GBytes) svg = write_bytes (profile, RS_FORMAT_SVG, RS_WEIGHT_SAMPLES);
  g_autoptr (GString) titles = g_string_new (NULL);
  GMarkupParser parser = { .text = collect_text };
  g_autoptr (GMarkupParseContext) context = g_markup_parse_context_new (&parser, 0, titles, NULL);
  g_autoptr (GError) error = NULL;

  if (g_markup_parse_context_parse (context, g_bytes_get_data (svg, NULL), g_bytes_get_size (svg), &error))
    g_markup_parse_context_end_parse (context, &error);
  g_assert_no_error (error);
  g_assert_true (g_pattern_match_simple ("all\n4*|main\n4*|]]></script><b>& \n3 (75*%)|", titles->str));
}

static void
test_pprof (void)
{
  g_autoptr (RsProfile) source = generate (1);
  g_autoptr (RsProfile) saved = save_and_load (source, RS_FORMAT_PPROF, RS_WEIGHT_WALL);
  g_autoptr (RsProfile) heap = save_and_load (source, RS_FORMAT_PPROF, RS_WEIGHT_BYTES);
  g_autoptr (GBytes) bytes = write_bytes (source, RS_FORMAT_PPROF, RS_WEIGHT_WALL);
  g_autoptr (GBytes) cut = g_bytes_new_from_bytes (bytes, 0, g_bytes_get_size (bytes) - 1);
  g_autoptr (GError) error = NULL;

  assert_same_stacks (saved, source, RS_WEIGHT_SAMPLES);
  for (RsThreadIndex i = 0; i < source->n_threads; i++)
    for (RsWeight weight = RS_WEIGHT_CPU; weight <= RS_WEIGHT_WALL; weight++)
      g_assert_cmpfloat (get_total (saved, i, RS_RANGE_ALL, weight), ==,
                         get_total (source, i, RS_RANGE_ALL, weight));
  assert_same_stacks (heap, source, RS_WEIGHT_BYTES);
  g_assert_cmpuint (rs_profile_get_default_weight (heap), ==, RS_WEIGHT_BYTES);
  assert_same_stacks (heap, source, RS_WEIGHT_SAMPLES);
  g_assert_null (rs_profile_load_bytes (cut, NULL, &error));
  g_assert_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT);
}

static void
test_losses (void)
{
  g_autoptr (RsProfile) rich = generate (1);
  g_autoptr (RsProfile) plain = load_text ("a;b 1\n");
  g_auto (GStrv) none = rs_format_list_losses (RS_FORMAT_FOLDED, plain);
  g_auto (GStrv) folded = rs_format_list_losses (RS_FORMAT_FOLDED, rich);
  g_auto (GStrv) chrome = rs_format_list_losses (RS_FORMAT_CHROME, rich);

  g_assert_null (none[0]);
  g_assert_true (g_strv_contains ((const char *const *) folded, "Markers are left out."));
  g_assert_false (g_strv_contains ((const char *const *) chrome, "Markers are left out."));
  g_assert_true (g_strv_contains ((const char *const *) chrome, "Allocations are left out."));
}

static void
test_cut (void)
{
  static const RsWeight weights[] = { RS_WEIGHT_CPU, RS_WEIGHT_WALL, RS_WEIGHT_TRACED, RS_WEIGHT_BYTES,
                                      RS_WEIGHT_SAMPLES };

  for (guint32 seed = 1; seed <= 20; seed++)
    {
      g_autoptr (RsProfile) source = generate (seed);
      g_autoptr (GRand) random = g_rand_new_with_seed (seed);
      RsRange whole = rs_profile_get_range (source);
      gint64 half_ns = (whole.end_ns - whole.start_ns) / 2;
      RsRange range = { whole.start_ns + (gint64) (g_rand_double (random) * half_ns),
                        whole.end_ns - (gint64) (g_rand_double (random) * half_ns) };
      RsThreadIndex thread = seed % source->n_threads;
      g_autoptr (RsProfile) cut = rs_profile_cut (source, &thread, 1, range, NULL);
      g_autoptr (RsProfile) saved = save_and_load (cut, RS_FORMAT_CAPTURE, RS_WEIGHT_WALL);

      g_assert_cmpuint (saved->n_threads, ==, 1);
      g_assert_cmpint (rs_profile_get_range (saved).start_ns, ==, range.start_ns);
      for (gsize i = 0; i < G_N_ELEMENTS (weights); i++)
        g_assert_cmpfloat_with_epsilon (get_total (saved, 0, RS_RANGE_ALL, weights[i]),
                                        get_total (source, thread, range, weights[i]), 1.5);
    }
}

static void
test_cut_leaves_nothing_else (void)
{
  g_autoptr (RsProfile) source = load_text ("[{'ph':'X','name':'early','pid':1,'ts':0,'dur':2},"
      "{'ph':'X','name':'other','pid':2,'ts':5,'dur':2},{'ph':'i','name':'in','pid':1,'ts':6},"
      "{'ph':'i','name':'late','pid':1,'ts':8},{'ph':'C','name':'c','pid':1,'ts':1,'args':{'value':4}},"
      "{'ph':'C','name':'c','pid':1,'ts':7,'args':{'value':5}}]");
  g_autoptr (RsProfile) cut =
      rs_profile_cut (source, &(RsThreadIndex){ 0 }, 1, (RsRange){ 4000, 8000 }, NULL);

  assert_markers (cut, 0, "in 6-6");
  g_assert_cmpuint (rs_profile_find_string (cut, "early"), ==, RS_NONE);
  g_assert_cmpuint (rs_profile_find_string (cut, "other"), ==, RS_NONE);
  g_assert_cmpfloat (cut->counters[0]->samples.delta[0], ==, 4);
  g_assert_cmpfloat (cut->counters[0]->samples.delta[1], ==, 1);
}

static void
test_scrub (void)
{
  static const char *const cases[][2] = {
    { "Load 3: https://a.example/b?c=d", "Load 3: <URL>" },
    { "f(http://localhost:8081/a.js:1:1)", "f(<URL>)" },
    { "LazyCompile:*f /home/Jo Smith/a b/c.js:1", "LazyCompile:*f <path>" },
    { "py::f:/srv/a.py", "py::f:<path>" },
    { "(lambda at ../a/b.cc:1:2)", "(lambda at <path>)" },
    { "f (app/views.py:12)", "f (<path>:12)" },
    { "open C:\\Users\\jo\\a.txt", "open <path>" },
    { "~/notes", "<path>" },
    { "data:image/png;base64,AAAA", "<URL>" },
    { "net/http.(*conn).serve" },
    { "github.com/a/b.Run" },
    { "java/util/Map.get" },
    { "a::operator/(int)" },
    { "data::load" },
    { "GC / CC" },
    { "kworker/0:1" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *scrubbed = rs_scrub_text (cases[i][0]);

      g_assert_cmpstr (scrubbed != NULL ? scrubbed : cases[i][0], ==, cases[i][cases[i][1] != NULL]);
    }
}

static void
test_strip (void)
{
  static const char *const sources[] = {
    "{'metadata':{'command_line':'app --secret'},"
        "'traceEvents':[{'ph':'X','name':'read /secret/a','pid':1,'ts':0,'dur':2,'args':{'secret':'secret'}},"
        "{'ph':'i','name':'m','pid':1,'ts':1,'args':{'text':'secret','pin':1234,'data':{'a':'secret'}}},"
        "{'ph':'s','name':'hop','pid':1,'ts':1,'id':'secret'},"
        "{'ph':'O','name':'Screenshot','pid':1,'ts':1,"
        "'args':{'snapshot':'/9j/wAARCAACAAMDASIAAhEBAxEBsecret'}}]}",
    "{'nodes':[{'id':1,'callFrame':{'functionName':'f','url':'secret.js'}}],'samples':[1],'timeDeltas':[1]}",
    "# cmdline : perf record secret\napp 7 5.1: 1 cycles: \n\t124c f (/secret/app)\n  secret.c:1\n",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (sources); i++)
    {
      g_autoptr (RsProfile) source = load_text (sources[i]);
      g_autoptr (RsProfile) stripped = rs_profile_strip (source, NULL);
      RsWeight weight = rs_profile_get_default_weight (source);

      g_assert_nonnull (memmem (source->text.byte, source->text.rows.length, "secret", 6));
      g_assert_null (memmem (stripped->text.byte, stripped->text.rows.length, "secret", 6));
      g_assert_cmpfloat (get_total (stripped, 0, RS_RANGE_ALL, weight), ==,
                         get_total (source, 0, RS_RANGE_ALL, weight));
      if (i == 0)
        {
          g_assert_cmpuint (stripped->threads[0]->markers.rows.length, ==, 2);
          g_assert_true (isnan (rs_marker_get_number (stripped, (RsMarkerRef){ 0, 0 }, "pin")));
        }
    }
}

static void
test_merge (void)
{
  g_autoptr (RsProfile) first =
      load_text ("{'beginningOfTime':1000000,'traceEvents':[{'ph':'i','name':'a','pid':1,'ts':5}]}");
  g_autoptr (RsProfile) near =
      load_text ("{'beginningOfTime':1002000,'traceEvents':[{'ph':'i','name':'b','pid':1,'ts':7}]}");
  g_autoptr (RsProfile) far =
      load_text ("{'beginningOfTime':900000000,'traceEvents':[{'ph':'i','name':'c','pid':2,'ts':9}]}");
  g_autoptr (RsProfile) by_clock = rs_profile_merge (
      (const RsProfile *[]){ first, near }, (const char *[]){ "one", "two" }, 2, RS_ALIGN_AUTO, NULL);
  g_autoptr (RsProfile) by_start =
      rs_profile_merge ((const RsProfile *[]){ first, far }, NULL, 2, RS_ALIGN_AUTO, NULL);

  assert_markers (by_clock, 0, "a 5-5");
  assert_markers (by_clock, 1, "b 2007-2007");
  g_assert_cmpstr (rs_profile_get_string (by_clock, by_clock->processes[1]->pid), ==, "1.1");
  g_assert_cmpstr (rs_profile_get_string (by_clock, by_clock->processes[1]->name), ==, "two");
  assert_markers (by_start, 1, "c 5-5");
  g_assert_cmpstr (rs_profile_get_string (by_start, by_start->processes[1]->pid), ==, "2");
}

static void
test_chrome_keeps_last_stretch (void)
{
  g_autoptr (RsProfile) even = rs_test_profile_from_text ("f f g"), source = NULL, saved = NULL;
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (even);

  rs_builder_get_thread (builder, 0)->samples.wall_ns[2] = 5 * RS_NS_PER_S;
  source = rs_builder_finish (builder, NULL);
  saved = save_and_load (source, RS_FORMAT_CHROME, RS_WEIGHT_WALL);
  assert_stacks (saved, RS_WEIGHT_WALL, "main;f 2000|main;g 5000000");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/export/chrome", test_chrome);
  g_test_add_func ("/export/chrome-samples", test_chrome_samples);
  g_test_add_func ("/export/chrome-generated", test_chrome_generated);
  g_test_add_func ("/export/svg", test_svg);
  g_test_add_func ("/export/pprof", test_pprof);
  g_test_add_func ("/export/losses", test_losses);
  g_test_add_func ("/export/cut", test_cut);
  g_test_add_func ("/export/cut-leaves-nothing-else", test_cut_leaves_nothing_else);
  g_test_add_func ("/export/scrub", test_scrub);
  g_test_add_func ("/export/strip", test_strip);
  g_test_add_func ("/export/merge", test_merge);
  g_test_add_func ("/export/part", test_part);
  g_test_add_func ("/exports/chrome-keeps-last-stretch", test_chrome_keeps_last_stretch);
  return g_test_run ();
}
