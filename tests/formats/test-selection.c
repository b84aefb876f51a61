/* An export of the selection has what the screen shows, in every format. */
#include "formats/rs-export.h"
#include "import-helpers.h"
#include "model/profile/rs-func-key.h"
#include "rs-test-profiles.h"
#include "rs-test-story.h"

static GBytes *
export_bytes (RsCallPaths *paths, const RsScope *scope, RsFormat format, gboolean for_sharing)
{
  RsSaveOptions options = { format,         scope->weight,   .part = scope,
                            .paths = paths, .search = "lex", .follows_screen = TRUE };
  g_autoptr (RsProfile) prepared =
      rs_export_prepare (&(RsExport){ for_sharing }, paths->profile, &options, NULL);
  g_autoptr (GOutputStream) stream = g_memory_output_stream_new_resizable ();

  g_assert_true (rs_profile_write (prepared, stream, &options, NULL));
  g_output_stream_close (stream, NULL, NULL);
  return g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (stream));
}

static RsProfile *
export_and_load (RsCallPaths *paths, const RsScope *scope, RsFormat format, gboolean for_sharing)
{
  g_autoptr (GBytes) bytes = export_bytes (paths, scope, format, for_sharing);
  g_autoptr (GError) error = NULL;
  RsProfile *profile = rs_profile_load_bytes (bytes, NULL, &error);

  g_assert_no_error (error);
  return profile;
}

static RsFuncIndex
find_func (const RsProfile *profile, const char *name)
{
  g_autofree RsFuncIndex *func = rs_profile_find_func_keys (profile, &(RsFuncKey){ name, "", "" }, 1);

  g_assert_cmpuint (*func, !=, RS_NONE);
  return *func;
}

static RsProfile *
make_recording (void)
{
  g_autoptr (RsBuilder) story = rs_story_new ();
  RsThreadIndex main_thread = rs_story_start_process (story, "app", RS_NONE, 0);

  rs_story_work (story, rs_story_start_thread (story, "other", main_thread, 0), 60, "run;parse;lex");
  rs_story_work (story, main_thread, 10, "main;parse;skip;lex");
  rs_story_spend (story, main_thread, 10, RS_STATE_IO, "main;parse;read");
  rs_story_work (story, main_thread, 10, "main;parse;log");
  rs_story_work (story, main_thread, 10, "main;parse;pad");
  rs_story_work (story, main_thread, 20, "main;draw;lex");
  return rs_builder_finish (story, NULL);
}

static void
test_formats (void)
{
  static const RsFormat formats[] = { RS_FORMAT_CAPTURE, RS_FORMAT_PROCESSED, RS_FORMAT_GECKO,
                                      RS_FORMAT_CHROME, RS_FORMAT_PPROF };
  g_autoptr (RsProfile) profile = make_recording ();
  RsTransform transforms[] = { { RS_TRANSFORM_FOCUS_FUNCTION, find_func (profile, "parse") },
                               { RS_TRANSFORM_MERGE_FUNCTION, find_func (profile, "skip") },
                               { RS_TRANSFORM_DROP_FUNCTION, find_func (profile, "log") } };
  g_autoptr (RsCallPaths) paths =
      rs_call_paths_new (profile, &(RsStackFilter){ transforms, 3, .search = "lex,read,log" });
  RsScope scope = { (RsThreadIndex[]){ 0 }, 1, { 4 * RS_NS_PER_MS, 50 * RS_NS_PER_MS }, RS_WEIGHT_WALL };

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    {
      g_autoptr (RsProfile) saved = export_and_load (paths, &scope, formats[i], FALSE);

      /* A V8 profile has no other word for a sample without a stack. */
      assert_stacks (saved, RS_WEIGHT_WALL,
                     formats[i] == RS_FORMAT_CHROME
                         ? "app;(idle) 30000|app;parse;lex 6000|app;parse;read 10000"
                         : "app;parse;lex 6000|app;parse;read 10000");
    }
  for (gboolean for_sharing = FALSE; for_sharing <= TRUE; for_sharing++)
    {
      g_autoptr (GBytes) folded = export_bytes (paths, &scope, RS_FORMAT_FOLDED, for_sharing);
      g_autoptr (GBytes) svg = export_bytes (paths, &scope, RS_FORMAT_SVG, for_sharing);
      g_autofree char *lines = g_strndup (g_bytes_get_data (folded, NULL), g_bytes_get_size (folded));
      g_autofree char *picture = g_strndup (g_bytes_get_data (svg, NULL), g_bytes_get_size (svg));

      g_assert_true (g_regex_match_simple ("^([^;]+;parse;(lex 6000|read 10000)\n){2}$", lines, 0, 0));
      g_assert_nonnull (strstr (picture, "<g class=\"found\"><title>lex\n6.00"));
      g_assert_nonnull (strstr (picture, "<g><title>parse\n16.0"));
    }
}

/* Other tools see the weight of the screen, as does the weight "samples". Ringside still reads the times. */
static void
test_gecko_weights (void)
{
  static const struct
  {
    RsWeight weight;
    const char *column, *seen;
  } cases[] = {
    { RS_WEIGHT_WALL, "\"weight\":[10,10],\"weightType\":\"tracing-ms\"",
      "app;main;parse;read 10|app;main;parse;skip;lex 10" },
    { RS_WEIGHT_CPU, "\"weight\":[10,0],\"weightType\":\"tracing-ms\"", "app;main;parse;skip;lex 10" },
    { RS_WEIGHT_WAIT, "\"weight\":[0,10],\"weightType\":\"tracing-ms\"", "app;main;parse;read 10" },
    { RS_WEIGHT_SAMPLES, "\"weightType\":\"samples\"", "app;main;parse;read 1|app;main;parse;skip;lex 1" }
  };
  g_autoptr (RsProfile) profile = make_recording ();
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, NULL);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      RsScope scope = { (RsThreadIndex[]){ 0 }, 1, { 0, 20 * RS_NS_PER_MS }, cases[i].weight };
      g_autoptr (GBytes) bytes = export_bytes (paths, &scope, RS_FORMAT_PROCESSED, FALSE);

      g_assert_nonnull (memmem (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), cases[i].column,
                                strlen (cases[i].column)));
      for (RsFormat format = RS_FORMAT_PROCESSED; format <= RS_FORMAT_GECKO; format++)
        {
          g_autoptr (RsProfile) saved = export_and_load (paths, &scope, format, FALSE);

          assert_stacks (saved, RS_WEIGHT_CPU, "app;main;parse;skip;lex 10000");
          assert_stacks (saved, RS_WEIGHT_WAIT, "app;main;parse;read 10000");
          if (format == RS_FORMAT_PROCESSED)
            assert_stacks (saved, RS_WEIGHT_SAMPLES, cases[i].seen);
        }
    }
}

static void
test_traced_calls (void)
{
  g_autoptr (RsProfile) profile = load_text (
      "[{'ph':'X','name':'main','pid':1,'ts':0,'dur':100},{'ph':'X','name':'run','pid':1,'ts':10,'dur':80},"
      "{'ph':'X','name':'wrap','pid':1,'ts':20,'dur':30},{'ph':'X','name':'work','pid':1,'ts':25,'dur':20},"
      "{'ph':'X','name':'log','pid':1,'ts':60,'dur':15},{'ph':'X','name':'put','pid':1,'ts':61,'dur':5}]");
  RsTransform transforms[] = { { RS_TRANSFORM_FOCUS_FUNCTION, find_func (profile, "run") },
                               { RS_TRANSFORM_MERGE_FUNCTION, find_func (profile, "wrap") },
                               { RS_TRANSFORM_DROP_FUNCTION, find_func (profile, "log") } };
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, &(RsStackFilter){ transforms, 3 });
  RsScope scope = { (RsThreadIndex[]){ 0 }, 1, RS_RANGE_ALL, RS_WEIGHT_TRACED };
  g_autoptr (RsProfile) trace = export_and_load (paths, &scope, RS_FORMAT_CHROME, FALSE);
  g_autoptr (RsProfile) sums = export_and_load (paths, &scope, RS_FORMAT_PPROF, FALSE);

  assert_stacks (trace, RS_WEIGHT_TRACED, "1;run 45|1;run;[dropped] 15|1;run;work 20");
  assert_stacks (sums, RS_WEIGHT_TRACED, "1;run 45|1;run;work 20");
}

static void
test_estimates_stay_marked (void)
{
  g_autoptr (RsProfile) profile = rs_test_profile_from_text ("main;work main;[estimated];work");
  RsTransform focus = { RS_TRANSFORM_FOCUS_FUNCTION, find_func (profile, "work") };
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, &(RsStackFilter){ &focus, 1 });
  RsScope scope = { (RsThreadIndex[]){ 0 }, 1, RS_RANGE_ALL, RS_WEIGHT_WALL };
  g_autoptr (RsProfile) saved = export_and_load (paths, &scope, RS_FORMAT_CAPTURE, FALSE);

  assert_stacks (saved, RS_WEIGHT_WALL, "main;[estimated];work 1000|main;work 1000");
}

static RsTransform
make_up_transform (GRand *random, const RsProfile *profile)
{
  RsTransform transform = { .func = g_rand_int_range (random, 0, (gint32) profile->funcs.rows.length) };

  do
    transform.kind = g_rand_int_range (random, 0, RS_N_TRANSFORMS);
  while (transform.kind == RS_TRANSFORM_FOCUS_SUBTREE || transform.kind == RS_TRANSFORM_MERGE_NODE);
  transform.category = g_rand_int_range (random, 0, (gint32) profile->categories.rows.length);
  return transform;
}

static int
compare_lines (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

static char *
dup_sorted_folded (RsCallPaths *paths, const RsScope *scope)
{
  g_autoptr (GBytes) bytes = export_bytes (paths, scope, RS_FORMAT_FOLDED, FALSE);
  g_autofree char *text = g_strndup (g_bytes_get_data (bytes, NULL) ?: "", g_bytes_get_size (bytes));
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);

  qsort (lines, g_strv_length (lines), sizeof *lines, compare_lines);
  return g_strjoinv ("\n", lines);
}

/* Folded stacks are written straight from what the screen is drawn from. */
static void
test_any_transforms (void)
{
  for (guint32 seed = 0; seed < 150; seed++)
    {
      g_autoptr (GRand) random = g_rand_new_with_seed (seed);
      g_autoptr (RsProfile) profile =
          rs_test_profile_generate (&(RsTestShape){ seed, 2, 8, 60, 6, 300, 20, 40, 60 });
      RsTransform transforms[] = { make_up_transform (random, profile), make_up_transform (random, profile) };
      RsStackFilter filter = { transforms, 1 + seed % 2, seed % (RS_FRAMES_OWN + 1),
                               seed % 3 == 0 ? "1,2,-3" : NULL };
      g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, &filter);
      RsScope scope = { (RsThreadIndex[]){ 1 }, 1, RS_RANGE_ALL,
                        seed % 4 == 0 ? RS_WEIGHT_BYTES : RS_WEIGHT_SAMPLES };
      g_autoptr (RsProfile) saved = export_and_load (paths, &scope, RS_FORMAT_CAPTURE, FALSE);
      g_autoptr (RsCallPaths) plain = rs_call_paths_new (saved, NULL);
      g_autofree char *expected = dup_sorted_folded (paths, &scope);
      g_autofree char *actual =
          dup_sorted_folded (plain, &(RsScope){ (RsThreadIndex[]){ 0 }, 1, RS_RANGE_ALL, scope.weight });

      g_assert_cmpstr (actual, ==, expected);
    }
}

static void
test_lines_stay (void)
{
  g_autoptr (RsProfile) bare = rs_test_profile_from_text ("main;wrap;work;memcpy");
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (bare);
  g_autoptr (RsProfile) profile = NULL;
  g_autoptr (RsProfile) saved = NULL;
  g_autoptr (RsCallPaths) paths = NULL;
  RsTransform transforms[] = { { RS_TRANSFORM_MERGE_FUNCTION, find_func (bare, "wrap") },
                               { RS_TRANSFORM_MERGE_FUNCTION, find_func (bare, "memcpy") } };
  RsFrameTable *frames = &rs_builder_peek (builder)->frames;
  RsStackIndex leaf;

  rs_table_unshare (&frames->rows, &rs_frame_layout);
  for (RsFrameIndex frame = 0; frame < frames->rows.length; frame++)
    frames->line[frame] = 10 + frame;
  profile = rs_builder_finish (builder, NULL);
  paths = rs_call_paths_new (profile, &(RsStackFilter){ transforms, 2 });
  saved = export_and_load (paths, &(RsScope){ (RsThreadIndex[]){ 0 }, 1, RS_RANGE_ALL }, RS_FORMAT_CAPTURE,
                           FALSE);
  leaf = saved->threads[0]->samples.stack[0];
  g_assert_cmpuint (saved->frames.line[saved->stacks.frame[leaf]], ==, 12);
  g_assert_cmpuint (saved->frames.line[saved->stacks.frame[saved->stacks.prefix[leaf]]], ==, 10);
  g_assert_cmpuint (rs_profile_find_string (saved, "memcpy"), ==, RS_NONE);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/selection/formats", test_formats);
  g_test_add_func ("/selection/gecko-weights", test_gecko_weights);
  g_test_add_func ("/selection/traced-calls", test_traced_calls);
  g_test_add_func ("/selection/estimates-stay-marked", test_estimates_stay_marked);
  g_test_add_func ("/selection/any-transforms", test_any_transforms);
  g_test_add_func ("/selection/lines-stay", test_lines_stay);
  return g_test_run ();
}
