#include <libdeflate.h>
#include <zstd.h>

#include "model/stacks/rs-stack-weights.h"
#include "perfetto-traces.h"
#include "reader-helpers.h"

static RsProfile *
load_trace (const char *text)
{
  g_autoptr (GBytes) bytes = write_proto (text);
  RsProfile *profile = load_bytes (bytes);

  assert_survives_saving (profile);
  return profile;
}

static void
test_slices (void)
{
  g_autoptr (RsProfile) profile = load_trace (SLICES_TRACE);

  assert_offered (profile, "Traced time|Calls");
  assert_stacks (profile, RS_WEIGHT_TRACED, "main;last 3|main;outer 3|main;outer;inner 1");
  assert_markers (profile, 0,
                  "Flow 2-2 flow=ab name=inner|Flow 8-8 flow=ab name=tick|request 2-9 track=Network|"
                  "tick 8-8 d.v[0]=-1 d.v[1]=x");
  g_assert_cmpuint (profile->threads[0]->levels[0].notes.flags[1], ==, RS_SPAN_UNENDED);
  g_assert_true (has_warning (profile, "1 slice has an end but no begin"));
}

static void
test_tracks_without_threads (void)
{
  g_autoptr (RsProfile) profile = load_trace (
      "1{10:1 60{1:5 2:'Stage'}} 1{10:1 8:1000 11{9:1 11:5 23:'build'}} 1{10:1 8:4000 11{9:2 11:5}}");

  assert_stacks (profile, RS_WEIGHT_TRACED, "Stage;build 3");
}

static void
test_counters (void)
{
  g_autoptr (RsProfile) profile = load_trace (COUNTERS_TRACE);

  g_assert_cmpuint (profile->n_counters, ==, 2);
  assert_counter (profile, 0, "Heap", "2048 3072 1024");
  assert_counter (profile, 1, "Load", "7 0.5");
  g_assert_cmpstr (rs_profile_get_string (profile, profile->counters[0]->unit), ==, "bytes");
}

static void
test_clocks (void)
{
  g_autoptr (RsProfile) profile = load_trace (CLOCKS_TRACE);

  assert_markers (profile, 0, "after 121-121|before 101-101|one 103-103|two 105-105");
  g_assert_cmpfloat (profile->meta.start_time_ms, ==, 1700000000000);
}

static void
test_interning (void)
{
  g_autoptr (RsProfile) profile = load_trace (INTERNING_TRACE);

  assert_markers (profile, 0, "a 1-1|a 3-3|b 2-2|c 5-5");
  g_assert_true (has_warning (profile, "was lost"));
}

static void
test_thread_states (void)
{
  g_autoptr (RsProfile) profile = load_trace (KERNEL_TRACE);
  const RsSampleTable *samples = &profile->threads[0]->samples;
  gint64 by_state[RS_N_STATES] = { 0 };

  g_assert_cmpuint (rs_profile_get_default_weight (profile), ==, RS_WEIGHT_CPU);
  assert_stacks (profile, RS_WEIGHT_CPU,
                 "main;[running outside slices] 2|main;draw 3|other;[running outside slices] 7");
  for (guint32 i = 0; i < samples->rows.length; i++)
    by_state[samples->state[i]] += samples->wall_ns[i];
  g_assert_cmpint (by_state[RS_STATE_RUNNING], ==, 5000);
  g_assert_cmpint (by_state[RS_STATE_IO], ==, 5000);
  g_assert_cmpint (by_state[RS_STATE_RUNNABLE], ==, 2000);
  assert_markers (profile, 0, "load 11-13");
  assert_counter (profile, 0, "queue", "3");
  assert_counter (profile, 2, "Resident memory", "2048");
  g_assert_cmpstr (rs_profile_get_string (profile, profile->processes[0]->command_line), ==, "/bin/app -v");
}

static void
test_legacy_events (void)
{
  g_autoptr (RsProfile) profile = load_trace (LEGACY_TRACE);

  assert_stacks (profile, RS_WEIGHT_TRACED, "main;task 5");
  assert_markers (profile, 0, "io 102-108");
  assert_counter (profile, 0, "n v", "2");
  assert_stacks (profile, RS_WEIGHT_SAMPLES, "main;spin 2");
}

static void
test_samples (void)
{
  g_autoptr (RsProfile) profile = load_trace (SAMPLES_TRACE);

  assert_stacks (profile, rs_profile_get_default_weight (profile), "app;main;0x40 1000");
  assert_named (profile, "heap", "app;new 64");
  g_assert_false (rs_profile_has_weight (profile, RS_WEIGHT_WALL));
  g_assert_cmpuint (profile->meta.lost_records, ==, 3);
  g_assert_cmpstr (rs_profile_get_string (profile, profile->libs.path[0]), ==, "/bin/app");
  g_assert_cmpstr (rs_profile_get_string (profile, profile->libs.code_id[0]), ==, "7879");
}

static GBytes *
pack (GBytes *trace, gboolean with_zstd)
{
  gsize size, room = g_bytes_get_size (trace) + 1000;
  const char *data = g_bytes_get_data (trace, &size);
  g_autofree char *packed = g_malloc (room);
  struct libdeflate_compressor *deflater = libdeflate_alloc_compressor (1);
  g_autoptr (GString) packet = g_string_new (NULL);
  GString *out = g_string_new (NULL);

  put_proto_bytes (packet, with_zstd ? 133 : 50, packed,
                   with_zstd ? ZSTD_compress (packed, room, data, size, 1)
                             : libdeflate_zlib_compress (deflater, data, size, packed, room));
  put_proto_bytes (out, 1, packet->str, packet->len);
  libdeflate_free_compressor (deflater);
  return g_string_free_to_bytes (out);
}

static void
test_packed (void)
{
  g_auto (SampleRun) run = sample_run_make (1, 20, 20, 1500, TRUE);
  g_autoptr (GBytes) plain = write_perfetto (&run);
  g_autoptr (RsProfile) expected = load_bytes (plain);
  g_autofree char *stacks = describe_stacks (expected, RS_WEIGHT_TRACED);

  for (gboolean with_zstd = FALSE; with_zstd <= TRUE; with_zstd++)
    {
      g_autoptr (GBytes) once = pack (plain, with_zstd), twice = pack (once, with_zstd);
      g_autoptr (RsProfile) profile = load_bytes (once);

      assert_stacks (profile, RS_WEIGHT_TRACED, stacks);
      assert_bytes_refused (twice, RS_FORMAT_ERROR_CORRUPT);
    }
}

static void
test_foreign (void)
{
  static const char *const messages[] = { "1{1{1{1:'service.name'}} 2{2{5:'span'}}}", "1{10:1 33{}}" };

  for (gsize i = 0; i < G_N_ELEMENTS (messages); i++)
    {
      g_autoptr (GBytes) bytes = write_proto (messages[i]);

      assert_bytes_refused (bytes, RS_FORMAT_ERROR_FOREIGN);
    }
  assert_refused ("\n\nPaPaPaPaPa\n", RS_FORMAT_ERROR_FOREIGN, "Not a profile");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/perfetto/slices", test_slices);
  g_test_add_func ("/perfetto/tracks-without-threads", test_tracks_without_threads);
  g_test_add_func ("/perfetto/counters", test_counters);
  g_test_add_func ("/perfetto/clocks", test_clocks);
  g_test_add_func ("/perfetto/interning", test_interning);
  g_test_add_func ("/perfetto/thread-states", test_thread_states);
  g_test_add_func ("/perfetto/legacy-events", test_legacy_events);
  g_test_add_func ("/perfetto/samples", test_samples);
  g_test_add_func ("/perfetto/packed", test_packed);
  g_test_add_func ("/perfetto/foreign", test_foreign);
  return g_test_run ();
}
