#include <zstd.h>

#include "formats/capture/rs-capture-private.h"
#include "formats/rs-load.h"
#include "fuzz.h"
#include "perfetto-traces.h"
#include "rs-test-profiles.h"
#include "sample-files.h"

/* The form that rs_fuzz_capture () takes. */
static GBytes *
unpack_capture (GBytes *capture)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (capture, &size);
  GByteArray *chunks = g_byte_array_new ();

  for (gsize at = RS_CAPTURE_HEADER_SIZE; at < size;)
    {
      guint8 chunk[G_MAXUINT16];
      guint32 frame_size;
      gsize length;

      memcpy (&frame_size, data + at, sizeof frame_size);
      at += sizeof frame_size;
      length = ZSTD_decompress (chunk, sizeof chunk, data + at, GUINT32_FROM_LE (frame_size));
      g_assert_false (ZSTD_isError (length));
      g_byte_array_append (chunks, (const guint8[]){ length & 0xff, length >> 8 }, 2);
      g_byte_array_append (chunks, chunk, length);
      at += GUINT32_FROM_LE (frame_size);
    }
  return g_byte_array_free_to_bytes (chunks);
}

/* The smaller a seed is, the faster it runs and the more of it each mutation reaches. */
static RsProfile *
make_small_profile (void)
{
  RsTestShape shape = { .seed = 1,
                        .n_threads = 2,
                        .n_funcs = 4,
                        .n_stacks = 6,
                        .max_depth = 3,
                        .n_samples = 6,
                        .n_markers = 6,
                        .n_spans = 6,
                        .n_allocations = 4 };
  g_autoptr (RsProfile) profile = rs_test_profile_generate (&shape);
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (profile);

  for (guint32 i = 0; i < profile->n_counters; i++)
    rs_table_select (&rs_builder_peek (builder)->counters[i]->samples.rows, &rs_counter_sample_layout,
                     (guint32[]){ 0, 1 }, 2);
  /* The raw Gecko form repeats a sample at the interval. */
  rs_builder_peek (builder)->meta.interval_ns = rs_profile_get_range (profile).end_ns / 4;
  return rs_builder_finish (builder, NULL);
}

static void
list_written (RsSeedFunc add, gpointer user_data)
{
  g_autoptr (RsProfile) profile = make_small_profile ();

  for (RsFormat format = 0; format < RS_N_FORMATS; format++)
    {
      g_autoptr (GBytes) bytes = format != RS_FORMAT_SVG ? rs_fuzz_write (profile, format) : NULL;
      g_autoptr (GBytes) chunks = format == RS_FORMAT_CAPTURE ? unpack_capture (bytes) : NULL;
      g_autofree char *name = g_strconcat (rs_format_names[format], "-written", NULL);

      g_assert_true (bytes != NULL || format == RS_FORMAT_SVG);
      if (bytes != NULL)
        add (chunks != NULL ? "capture" : "load", name, chunks != NULL ? chunks : bytes, user_data);
    }
}

static void
list_only_read (RsSeedFunc add, gpointer user_data)
{
  static const char *const traces[] = { SLICES_TRACE, KERNEL_TRACE COUNTERS_TRACE, LEGACY_TRACE,
                                        CLOCKS_TRACE INTERNING_TRACE SAMPLES_TRACE };
  g_auto (SampleRun) run = sample_run_make (3, 5, 5, 6, TRUE);

  for (const SampleFormat *format = sample_formats; format->name != NULL; format++)
    {
      g_autofree char *name = g_strconcat (format->name, "-written", NULL);
      g_autoptr (GBytes) bytes = format->write (&run);

      add ("load", name, bytes, user_data);
    }
  for (gsize i = 0; i < G_N_ELEMENTS (traces); i++)
    {
      g_autofree char *name = g_strdup_printf ("perfetto-%zu", i);
      g_autoptr (GBytes) bytes = write_proto (traces[i]);

      add ("load", name, bytes, user_data);
    }
}

/* An imported profile has what a generated one lacks, such as properties and fields that hold JSON. */
static void
list_converted (GBytes *source, RsSeedFunc add, gpointer user_data)
{
  g_autoptr (RsProfile) profile = rs_profile_load_bytes (source, NULL, NULL);
  g_autoptr (GBytes) capture = rs_fuzz_write (profile, RS_FORMAT_CAPTURE), chunks = unpack_capture (capture);
  g_autoptr (GBytes) processed = rs_fuzz_write (profile, RS_FORMAT_PROCESSED);

  add ("capture", "capture-converted", chunks, user_data);
  add ("load", "processed-converted", processed, user_data);
}

static void
list_elf (RsSeedFunc add, gpointer user_data)
{
  g_autoptr (GFile) file = g_file_new_for_path (ELF_SEED);
  g_autoptr (GBytes) bytes = g_file_load_bytes (file, NULL, NULL, NULL);

  g_assert_nonnull (bytes);
  add ("elf", "elf-library", bytes, user_data);
}

/* A processed profile with a column in a slab of bytes, and a table in a slab of JSON. */
static GBytes *
make_jslb (void)
{
  static const guint8 stacks[] = { 0, 1, 1, 0 };
  static const char table[] = "{\"frame\":[0,0],\"prefix\":[null,0],\"length\":2}";
  static const char root[] =
      "{\"meta\":{\"preprocessedProfileVersion\":55,\"interval\":1},\"threads\":[{\"stringArray\":[\"f\"],"
      "\"samples\":{\"stack\":{\"$s\":0},\"time\":{\"$s\":0},\"length\":4},\"stackTable\":{\"$s\":1},"
      "\"frameTable\":{\"func\":[0],\"length\":1},\"funcTable\":{\"name\":[0],\"length\":1}}]}";
  enum
  {
    BYTES = 1,
    TEXT = 10,
    FIRST = 8 + 12 * sizeof (guint32),
    SECOND = FIRST + sizeof stacks,
    THIRD = SECOND + sizeof table - 1,
  };
  const guint32 header[] = {
    1, 3, 2, BYTES, FIRST, sizeof stacks, TEXT, SECOND, sizeof table - 1, TEXT, THIRD, sizeof root - 1
  };
  GString *file = g_string_new_len ("\xdc\xdfJSLB\x01\x00", 8);

  for (gsize i = 0; i < G_N_ELEMENTS (header); i++)
    g_string_append_len (file, (const char *) &(guint32){ GUINT32_TO_LE (header[i]) }, sizeof header[i]);
  g_string_append_len (file, (const char *) stacks, sizeof stacks);
  g_string_append (file, table);
  return g_string_free_to_bytes (g_string_append (file, root));
}

void
rs_fuzz_list_seeds (const char *folder, RsSeedFunc add, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GDir) dir = g_dir_open (folder, 0, &error);
  g_autoptr (GBytes) jslb = make_jslb ();
  g_autoptr (GBytes) ring = rs_fuzz_make_ring_seed ();
  const char *name;

  g_assert_no_error (error);
  while ((name = g_dir_read_name (dir)) != NULL)
    {
      g_autoptr (GFile) file = g_file_new_build_filename (folder, name, NULL);
      g_autoptr (GBytes) bytes = g_file_load_bytes (file, NULL, NULL, &error);

      g_assert_no_error (error);
      add ("load", name, bytes, user_data);
      if (g_str_equal (name, "perf-chains.txt"))
        add ("perf-data", "perfdata-chains", bytes, user_data);
      if (g_str_equal (name, "gecko-31.json"))
        list_converted (bytes, add, user_data);
    }
  list_written (add, user_data);
  list_only_read (add, user_data);
  list_elf (add, user_data);
  add ("load", "jslb-slabs", jslb, user_data);
  add ("ring", "ring-events", ring, user_data);
}
