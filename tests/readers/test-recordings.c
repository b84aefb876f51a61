/* The formats that have stacks give back those of the run; and what is special to JFR, Sysprof and
 * simpleperf. */
#include "model/stacks/rs-stack-weights.h"
#include "reader-helpers.h"

#define N_RUNS 40

/* The run as folded stacks, whose reader is tested elsewhere. */
static char *
describe_run (const SampleRun *run, guint divisor)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (RsProfile) profile = NULL;
  g_autofree char *stacks = NULL;
  g_auto (GStrv) parts = NULL;

  for (guint i = 0; i < run->order->len; i++)
    {
      const SampleStack *stack = sample_run_get (run, i);

      for (guint depth = 0; depth < stack->depth; depth++)
        g_string_append_printf (text, "%sf%u", depth > 0 ? ";" : "", stack->funcs[depth]);
      g_string_append_printf (text, " %u\n", divisor > 0 ? stack->weight / divisor : 1);
    }
  profile = load_text (text->str);
  stacks = describe_stacks (profile, RS_WEIGHT_SAMPLES);
  parts = g_strsplit (stacks, rs_profile_get_string (profile, profile->threads[0]->name), -1);
  return g_strjoinv ("main", parts);
}

static void
test_stacks (gconstpointer data)
{
  const SampleFormat *format = data;

  for (guint32 seed = 1; seed <= N_RUNS; seed++)
    {
      g_auto (SampleRun) run = sample_run_make (seed, 1 + seed * 5, seed, 60, TRUE);
      g_autoptr (GBytes) bytes = format->write (&run);
      g_autoptr (RsProfile) profile = load_bytes (bytes);
      g_autofree char *counted = describe_run (&run, 0);
      g_autofree char *weighed = describe_run (&run, g_str_equal (format->weight, "bytes") ? 1 : 1000);

      assert_stacks (profile, RS_WEIGHT_SAMPLES, counted);
      assert_named (profile, format->weight, weighed);
      g_assert_cmpuint (profile->warnings.rows.length, ==, 0);
      if (seed % 10 == 0)
        assert_survives_saving (profile);
    }
}

static void
test_cuts_are_told (gconstpointer data)
{
  g_auto (SampleRun) run = sample_run_make (1, 4, 3, 4, TRUE);
  g_autoptr (GBytes) bytes = ((const SampleFormat *) data)->write (&run);

  for (gsize missing = 1; missing < 10; missing++)
    {
      g_autoptr (GBytes) cut = g_bytes_new_from_bytes (bytes, 0, g_bytes_get_size (bytes) - missing);
      g_autoptr (GError) error = NULL;
      g_autoptr (RsProfile) profile = rs_profile_load_bytes (cut, NULL, &error);

      if (profile != NULL)
        g_assert_true (has_warning (profile, "cut short"));
      else
        g_assert_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_TRUNCATED);
    }
}

static void
test_jfr (void)
{
  g_auto (SampleRun) run = sample_run_make (1, 1, 1, 2, FALSE);
  g_autoptr (GBytes) bytes = write_jfr (&run);
  g_autoptr (RsProfile) profile = load_bytes (bytes);

  assert_offered (profile, "Allocated bytes|Samples|ThreadPark");
  g_assert_cmpuint (rs_profile_get_default_weight (profile), ==, RS_WEIGHT_SAMPLES);
  assert_named (profile, "ThreadPark", "main;f0 3000");
  assert_markers (profile, 0, "ThreadPark 1000-4000 lock=java.util.Lock note=é😀 load=0.5");
  assert_counter (profile, 0, "Java heap", "100 400");
  g_assert_cmpuint (rs_profile_find_string (profile, "secret"), ==, RS_NONE);
  g_assert_cmpfloat (profile->meta.start_time_ms, ==, 1700000000000);
}

static void
test_jfr_chunks (void)
{
  g_auto (SampleRun) run = sample_run_make (1, 1, 1, 2, FALSE);
  g_autoptr (GBytes) chunk = write_jfr (&run);
  gsize size = g_bytes_get_size (chunk);
  g_autofree char *data = g_malloc (3 * size);
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, 3 * size - 1);
  g_autoptr (RsProfile) profile = NULL;

  for (gsize i = 0; i < 3; i++)
    memcpy (data + i * size, g_bytes_get_data (chunk, NULL), size);
  profile = load_bytes (bytes);
  assert_stacks (profile, RS_WEIGHT_SAMPLES, "main;f0 4");
  g_assert_cmpuint (profile->n_threads, ==, 1);
  g_assert_true (has_warning (profile, "cut short"));
  data[5] = 0;
  assert_bytes_refused (bytes, RS_FORMAT_ERROR_VERSION);
}

static void
test_sysprof (void)
{
  g_auto (SampleRun) run = sample_run_make (1, 1, 1, 3, FALSE);
  g_autoptr (GBytes) bytes = write_sysprof (&run);
  g_autoptr (RsProfile) profile = load_bytes (bytes);
  g_autofree char *retained = g_strdup_printf ("main;f0 %u", 2 * sample_run_get (&run, 0)->weight);
  const char *start = g_bytes_get_data (bytes, NULL);
  const char *symbols = memmem (start, g_bytes_get_size (bytes), "__symbols__", 11);
  g_autoptr (GBytes) stripped = g_bytes_new_from_bytes (bytes, 0, symbols - 28 - start);
  g_autoptr (RsProfile) unnamed = load_bytes (stripped);

  g_assert_false (rs_profile_has_weight (profile, RS_WEIGHT_CPU));
  g_assert_false (rs_profile_has_weight (profile, RS_WEIGHT_WALL));
  assert_stacks (profile, RS_WEIGHT_RETAINED, retained);
  assert_markers (profile, 0, "layout 2-7 message=box");
  assert_counter (profile, 0, "Memory: Used", "4096");
  g_assert_cmpfloat (profile->meta.start_time_ms, ==, 1700000000000);

  assert_stacks (unnamed, RS_WEIGHT_SAMPLES, "main;0x5 3");
  g_assert_cmpstr (rs_profile_get_string (unnamed, unnamed->libs.code_id[0]), ==, "abcd");
}

static void
test_sysprof_stray_frames (void)
{
  g_auto (SampleRun) run = sample_run_make (1, 1, 1, 1, FALSE);
  g_autoptr (GBytes) bytes = NULL;
  g_autoptr (RsProfile) profile = NULL;

  g_array_index (run.stacks, SampleStack, 0) = (SampleStack){ { 0, 999, 0 }, 3, 1000 };
  bytes = write_sysprof (&run);
  profile = load_bytes (bytes);
  assert_stacks (profile, RS_WEIGHT_SAMPLES, "main;[incomplete stack];f0 1");
}

static RsProfile *
load_simpleperf (const char *events, const char *samples)
{
  g_autoptr (GString) record = g_string_new (NULL);
  GString *file = g_string_new_len ("SIMPLEPERF\1", 12);
  g_autoptr (GBytes) bytes = NULL;

  put_proto (record, "5{%s} %s 3{1:0 2:'a.so' 3:'run' 3:'nap'} 4{1:7 2:7 3:'main'} 2{2:9}", events, samples);
  put_fixed (file, record->len, 4);
  put_fixed (g_string_append_len (file, record->str, (gssize) record->len), 0, 4);
  bytes = g_string_free_to_bytes (file);
  return load_bytes (bytes);
}

static void
test_simpleperf (void)
{
  g_autoptr (RsProfile) counted =
      load_simpleperf ("1:'cpu-cycles' 1:'page-faults'",
                       "1{1:1000 2:7 3{3:0} 4:900 5:0} 1{1:2000 2:7 3{1:0x40 3:-1} 4:3 5:1}");
  g_autoptr (RsProfile) waiting = load_simpleperf (
      "1:'cpu-clock' 1:'sched:sched_switch' 6:1",
      "1{1:1000 2:7 3{3:0} 4:2000 5:0} 1{1:3000 2:7 3{3:1} 4:1 5:1} 6{1:0 2:3100 3:7} 6{1:1 2:53000 3:7}");

  assert_offered (counted, "Samples|cpu-cycles|page-faults");
  assert_stacks (counted, rs_profile_get_default_weight (counted), "main;run 900");
  assert_named (counted, "page-faults", "main;0x40 3");
  g_assert_cmpuint (counted->meta.lost_records, ==, 9);
  assert_stacks (waiting, RS_WEIGHT_CPU, "main;run 2");
  assert_stacks (waiting, RS_WEIGHT_WAIT, "main;nap 50");
  assert_survives_saving (counted);
  assert_survives_saving (waiting);
}

static void
test_frames_named_like_signatures (void)
{
  static const char *const stacks[] = { "PERFILE2 3",   "PERFILE2;f 3",   "PERFILE2_parse;f 3",
                                        "2ELIFREP;f 3", "SIMPLEPERF;f 3", "FLR;f 3" };

  for (gsize i = 0; i < G_N_ELEMENTS (stacks); i++)
    {
      g_autoptr (RsProfile) profile = load_text (stacks[i]);
      g_autofree char *expected = g_strconcat ("all;", stacks[i], NULL);

      assert_stacks (profile, RS_WEIGHT_SAMPLES, expected);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (const SampleFormat *format = sample_formats; format->name != NULL; format++)
    if (format->has_stacks)
      {
        g_autofree char *stacks = g_strdup_printf ("/%s/stacks", format->name);
        g_autofree char *cuts = g_strdup_printf ("/%s/cuts-are-told", format->name);

        g_test_add_data_func (stacks, format, test_stacks);
        g_test_add_data_func (cuts, format, test_cuts_are_told);
      }
  g_test_add_func ("/jfr/events", test_jfr);
  g_test_add_func ("/jfr/chunks", test_jfr_chunks);
  g_test_add_func ("/sysprof/frames", test_sysprof);
  g_test_add_func ("/sysprof/stray-frames", test_sysprof_stray_frames);
  g_test_add_func ("/simpleperf/events", test_simpleperf);
  g_test_add_func ("/folded/frames-named-like-signatures", test_frames_named_like_signatures);
  return g_test_run ();
}
