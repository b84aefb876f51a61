#include <string.h>
#include <zstd.h>

#include "formats/capture/rs-capture.h"
#include "formats/io/rs-format-error.h"
#include "formats/rs-load.h"
#include "model/profile/rs-profile-records.h"
#include "model/stacks/rs-stack-weights.h"
#include "rs-test-profiles.h"

static GBytes *
encode (const RsProfile *profile)
{
  g_autoptr (GOutputStream) stream = g_memory_output_stream_new_resizable ();

  g_assert_true (rs_capture_write (profile, stream, NULL, NULL));
  g_assert_true (g_output_stream_close (stream, NULL, NULL));
  return g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (stream));
}

static RsProfile *
decode (const guint8 *data, gsize size, gsize piece, GError **error)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsCaptureDecoder) decoder = rs_capture_decoder_new (builder);

  for (gsize done = 0; done < size; done += piece)
    if (!rs_capture_decoder_feed (decoder, data + done, MIN (piece, size - done), error))
      return NULL;
  return rs_capture_decoder_finish (decoder, error) ? rs_builder_finish (builder, error) : NULL;
}

static void
test_round_trip (void)
{
  for (guint32 seed = 0; seed < 12; seed++)
    {
      /* The first is large enough to need several sections and chunks. */
      guint rows = seed == 0 ? 300000 : seed * 97;
      g_autoptr (RsProfile) profile = rs_test_profile_generate (
          &(RsTestShape){ seed, 1 + seed, 50, rows, 20, rows, rows, rows, rows / 10 });
      g_autoptr (GBytes) bytes = encode (profile);
      g_autoptr (RsProfile) read = decode (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes),
                                           seed == 0 ? G_MAXINT : seed * seed, NULL);

      rs_test_assert_same_profile (read, profile);
    }
}

/* One batch as a collector makes it, with a payload and a span too long for its duration column. */
static void
add_batch (RsBuilder *builder, guint number)
{
  g_autofree char *name = g_strdup_printf ("step%u", number);
  RsStackIndex stack = rs_test_intern_stack (builder, name);
  RsThread *thread = rs_builder_get_thread (builder, 0);
  RsMarker marker = RS_MARKER_INIT (rs_builder_intern_string (builder, name, -1));
  RsSpanLevel *level = rs_thread_ensure_level (thread, 0);
  gint64 time_ns = number * 10 * RS_NS_PER_S;

  thread->name = marker.name;
  rs_thread_add_sample (thread, &(RsSample){ time_ns, stack, 1, 1, 1 });
  marker.first_field = thread->fields.rows.length;
  marker.n_fields = 1;
  rs_thread_add_field (thread, marker.name, RS_VALUE_INTEGER, (RsValue){ .integer = number });
  rs_thread_add_marker (thread, &marker);
  rs_span_level_add (level, time_ns, time_ns + 5 * RS_NS_PER_S, stack);
  rs_span_level_add_note (level, marker.first_field, 1, 0);
}

static RsBuilder *
builder_with_thread (void)
{
  RsBuilder *builder = rs_builder_new ();

  rs_builder_add_thread (builder, rs_builder_add_process (builder, 0, 0), 0, 0);
  return builder;
}

/* Five batches, of which the events of the first @n_dropped are left out. */
static GByteArray *
record_batches (guint n_dropped)
{
  g_autoptr (RsBuilder) builder = builder_with_thread ();
  g_autoptr (RsCaptureEncoder) encoder = rs_capture_encoder_new ();
  g_autoptr (GByteArray) dropped = g_byte_array_new ();
  GByteArray *stream = g_byte_array_new ();

  rs_capture_encode_header (stream);
  for (guint i = 0; i < 5; i++)
    {
      add_batch (builder, i);
      rs_capture_encode_names (encoder, rs_builder_peek (builder), stream);
      rs_capture_encode_events (encoder, rs_builder_peek (builder), i < n_dropped ? dropped : stream);
      rs_builder_drop_events (builder);
    }
  rs_capture_encode_end (encoder, stream);
  return stream;
}

static void
test_batches (void)
{
  for (guint n_dropped = 0; n_dropped < 3; n_dropped++)
    {
      g_autoptr (GByteArray) stream = record_batches (n_dropped);
      g_autoptr (RsProfile) read = decode (stream->data, stream->len, 7, NULL);
      g_autoptr (RsBuilder) whole = builder_with_thread ();

      for (guint i = 0; i < 5; i++)
        {
          if (i == n_dropped)
            rs_builder_drop_events (whole);
          add_batch (whole, i);
        }
      rs_test_assert_same_profile (read, rs_builder_peek (whole));
    }
}

static void
test_cut_anywhere (void)
{
  g_autoptr (GByteArray) stream = record_batches (0);
  guint n_samples = 0;

  for (guint size = 0; size < stream->len; size++)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (RsProfile) read = decode (stream->data, size, G_MAXINT, &error);

      if (read == NULL)
        {
          g_assert_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_TRUNCATED);
          g_assert_cmpuint (n_samples, ==, 0);
          continue;
        }
      g_assert_nonnull (strstr (rs_profile_get_string (read, read->warnings.text[0]), "truncated"));
      g_assert_cmpuint (read->threads[0]->samples.rows.length, >=, n_samples);
      n_samples = read->threads[0]->samples.rows.length;
    }
  g_assert_cmpuint (n_samples, ==, 5);
}

static void
test_cut_inside_calls (void)
{
  g_autoptr (RsBuilder) builder = builder_with_thread ();
  g_autoptr (RsCaptureEncoder) encoder = rs_capture_encoder_new ();
  g_autoptr (GByteArray) stream = g_byte_array_new ();
  g_autoptr (RsProfile) read = NULL;
  RsSpanLevel *level = rs_thread_ensure_level (rs_builder_get_thread (builder, 0), 2);

  rs_span_level_add (level, 10, 20, rs_test_intern_stack (builder, "main;loop;step"));
  rs_span_level_add (level, 30, 45, rs_test_intern_stack (builder, "main;loop;step"));
  rs_capture_encode_header (stream);
  rs_capture_encode_names (encoder, rs_builder_peek (builder), stream);
  rs_capture_encode_events (encoder, rs_builder_peek (builder), stream);
  read = decode (stream->data, stream->len, G_MAXINT, NULL);

  level = &read->threads[0]->levels[0];
  g_assert_cmpuint (level->spans.rows.length, ==, 1);
  g_assert_cmpuint (level->spans.stack[0], ==, rs_test_intern_stack (builder, "main"));
  g_assert_cmpint (rs_span_level_get_end (level, 0) - level->spans.start_ns[0], ==, 35);
  g_assert_true (level->notes.flags[0] & RS_SPAN_UNENDED);
}

static void
test_damage_is_noticed (void)
{
  g_autoptr (GByteArray) stream = record_batches (0);
  g_autoptr (RsProfile) whole = decode (stream->data, stream->len, G_MAXINT, NULL);

  for (guint i = 0; i < stream->len; i++)
    {
      g_autoptr (RsProfile) read = NULL;

      stream->data[i] ^= 0x21;
      read = decode (stream->data, stream->len, G_MAXINT, NULL);
      stream->data[i] ^= 0x21;
      if (read != NULL && read->warnings.rows.length == 0)
        rs_test_assert_same_profile (read, whole);
    }
}

/* Changes one byte inside chunk @target and gives the chunk a right checksum again. */
static GByteArray *
forge (const guint8 *data, gsize size, guint target, GRand *random)
{
  GByteArray *forged = g_byte_array_new ();
  static guint8 plain[1 << 16], packed[1 << 17];

  g_byte_array_append (forged, data, strlen (RS_CAPTURE_MAGIC) + sizeof (guint32));
  for (gsize at = forged->len, number = 0; at < size; number++)
    {
      guint32 length;
      gsize n_plain;

      memcpy (&length, data + at, 4);
      n_plain = ZSTD_decompress (plain, sizeof plain, data + at + 4, length);
      at += 4 + length;
      if (number == target)
        plain[g_rand_int_range (random, 0, n_plain)] = g_rand_int (random);
      length = ZSTD_compress (packed, sizeof packed, plain, n_plain, -5);
      g_byte_array_append (g_byte_array_append (forged, (guint8 *) &length, 4), packed, length);
    }
  return forged;
}

static void
test_forged_chunks (gconstpointer name)
{
  g_autoptr (GFile) file = g_file_new_for_path (g_test_get_filename (G_TEST_DIST, "formats", name, NULL));
  g_autoptr (GBytes) bytes = g_file_load_bytes (file, NULL, NULL, NULL);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  guint n_refused = 0;

  for (guint i = 0; i < 3000; i++)
    {
      g_autoptr (GByteArray) forged =
          forge (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), i % 2, random);
      g_autoptr (GError) error = NULL;
      g_autoptr (RsProfile) read = decode (forged->data, forged->len, G_MAXINT, &error);

      n_refused += read == NULL;
      g_assert_true (read != NULL || error->domain == RS_FORMAT_ERROR);
      for (RsWeight weight = 0; read != NULL && weight < rs_profile_count_weights (read); weight++)
        rs_stack_weights_unref (rs_stack_weights_new (
            read, &(RsScope){ &(RsThreadIndex){ 0 }, read->n_threads > 0, RS_RANGE_ALL, weight }));
    }
  g_assert_cmpuint (n_refused, >, 500);
}

/* Writers copy such text into their output as it is. */
static void
test_false_json (void)
{
  for (guint is_field = FALSE; is_field <= TRUE; is_field++)
    {
      g_autoptr (RsBuilder) builder = builder_with_thread ();
      g_autoptr (GError) error = NULL;
      g_autoptr (GBytes) bytes = NULL;

      if (is_field)
        rs_thread_add_field (rs_builder_get_thread (builder, 0), RS_EMPTY_STRING, RS_VALUE_JSON,
                             (RsValue){ .string = rs_builder_intern_string (builder, "[],\"type\":[]", -1) });
      else
        rs_builder_set_property (builder, "pages", "[", -1);
      bytes = encode (rs_builder_peek (builder));
      g_assert_null (decode (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), G_MAXINT, &error));
      g_assert_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT);
    }
}

static void
test_late_names (void)
{
  g_autoptr (RsBuilder) builder = builder_with_thread (), received = rs_builder_new ();
  g_autoptr (RsCaptureEncoder) encoder = rs_capture_encoder_new ();
  g_autoptr (RsCaptureDecoder) decoder = rs_capture_decoder_new (received);
  g_autoptr (GByteArray) stream = g_byte_array_new ();
  g_autoptr (RsProfile) early = NULL;
  RsProfile *profile = rs_builder_peek (builder);

  rs_test_intern_stack (builder, "main;0x10");
  rs_capture_encode_header (stream);
  rs_capture_encode_names (encoder, profile, stream);
  g_assert_true (rs_capture_decoder_feed (decoder, stream->data, stream->len, NULL));
  early = rs_builder_snapshot (received);

  profile->funcs.name[1] = rs_builder_intern_string (builder, "compiled", -1);
  rs_capture_encoder_resend (encoder, &rs_func_layout, 1);
  rs_capture_encode_names (encoder, profile, g_byte_array_set_size (stream, 0));
  g_assert_true (rs_capture_decoder_feed (decoder, stream->data, stream->len, NULL));
  g_assert_cmpstr (rs_profile_get_func_name (rs_builder_peek (received), 1), ==, "compiled");
  g_assert_cmpstr (rs_profile_get_func_name (early, 1), ==, "0x10");
}

/* A capture of one chunk with this content. */
static RsProfile *
decode_chunk (const guint8 *content, gsize size, GError **error)
{
  g_autoptr (GByteArray) stream = g_byte_array_new ();
  guint8 packed[512];
  guint32 length = ZSTD_compress (packed, sizeof packed, content, size, 1);

  rs_capture_encode_header (stream);
  g_byte_array_append (g_byte_array_append (stream, (guint8 *) &length, 4), packed, length);
  return decode (stream->data, stream->len, G_MAXINT, error);
}

#define SECTION(kind, ...) kind, sizeof ((guint8[]){ __VA_ARGS__ }), __VA_ARGS__

/* Written by hand from docs/capture.md, as a later Ringside might. Whatever has the number 99 is unknown. */
static void
test_later_writer (void)
{
  /* clang-format off */
  const guint8 content[] = {
    SECTION (99, 0, 0xff, 0xff),
    SECTION (1, 'm', 'a', 'i', 'n', 0),
    SECTION (3, 99, 0,  1, 0xff, 0x7f),
    SECTION (3, 0, 0,  99, 0xff, 0x7f,  2, 2),  /* A process with a name alone. */
    SECTION (3, 1, 0,  2, 2,  99, 1),           /* A thread. */
    SECTION (2, 99, 0xff),
    SECTION (4, 99, 0xff),
    SECTION (5, 99, 0xff),
    SECTION (6, 99, 0xff),
    SECTION (4, 0, 0, 0, 2,                     /* Two samples: */
             7, 1, 0, RS_STATE_SLEEP + 1, 99,   /* their states, */
             99, 2, 0, 1, 2, 3, 4,
             1, 17, 10, 0, 10),                 /* and their times, out of the usual order. */
    7, 0,
    0, 0,
  };
  /* clang-format on */
  g_autoptr (RsProfile) read = decode_chunk (content, sizeof content, NULL);
  const RsSampleTable *samples = &read->threads[0]->samples;

  g_assert_cmpuint (read->warnings.rows.length, ==, 0);
  g_assert_cmpstr (rs_profile_get_string (read, read->processes[0]->name), ==, "main");
  g_assert_cmpint (read->processes[0]->exit_code, ==, -1);
  g_assert_cmpstr (rs_profile_get_string (read, read->threads[0]->name), ==, "main");
  g_assert_cmpint (read->threads[0]->start_ns, ==, RS_NO_TIME);
  g_assert_cmpuint (samples->rows.length, ==, 2);
  g_assert_cmpint (samples->time_ns[1], ==, 15);
  g_assert_cmpuint (samples->state[0], ==, RS_STATE_SLEEP);
  g_assert_cmpuint (samples->state[1], ==, RS_STATE_BLOCKED);
  g_assert_cmpuint (samples->stack[1], ==, RS_NONE);
  g_assert_cmpfloat (samples->weight[1], ==, 1);
  g_assert_cmpuint (samples->count[1], ==, 1);
}

static void
assert_corrupt (const guint8 *content, gsize size)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (decode_chunk (content, size, &error));
  g_assert_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT);
}

static void
test_wrong_sections (void)
{
  const guint8 past_the_chunk[] = { 99, 3, 0, 0 };
  const guint8 past_the_section[] = { SECTION (2, 9, 0, 2, 99, 1, 0, 1), 0, 0 };
  const guint8 column_twice[] = { SECTION (2, 9, 0, 1, 1, 1, 0, 1, 1, 1, 0, 1) };
  const guint8 stack_without_frame[] = { SECTION (2, 5, 0, 1) };

  assert_corrupt (past_the_chunk, sizeof past_the_chunk);
  assert_corrupt (past_the_section, sizeof past_the_section);
  assert_corrupt (column_twice, sizeof column_twice);
  assert_corrupt (stack_without_frame, sizeof stack_without_frame);
}

/* What the decoder takes for granted of a layout. */
static void
assert_sound_layout (const RsTableLayout *layout, gboolean is_table)
{
  g_assert_cmpuint (layout->n_columns, <=, 64);
  for (guint i = 0; i < layout->n_columns; i++)
    {
      g_assert_true (!is_table || layout->columns[i].limit == 0 || layout->columns[i].size == 1);
      for (guint j = 0; j < i; j++)
        g_assert_cmpuint (layout->columns[i].id, !=, layout->columns[j].id);
    }
}

static void
test_distinct_ids (void)
{
  const RsTableSlot *lists[] = { rs_profile_slots, rs_thread_slots, rs_span_level_slots, rs_counter_slots };

  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    for (const RsTableSlot *slot = lists[i]; slot->layout != NULL; slot++)
      {
        assert_sound_layout (slot->layout, TRUE);
        for (const RsTableSlot *other = lists[i]; other < slot && slot->id != RS_NONE; other++)
          g_assert_cmpuint (slot->id, !=, other->id);
      }
  for (RsRecord kind = 0; kind < RS_N_RECORDS; kind++)
    assert_sound_layout (&rs_record_layouts[kind], FALSE);
}

/* That file stays as it is: what people have saved must open for ever. */
static void
test_version_1 (void)
{
  static const double totals[RS_N_BUILTIN_WEIGHTS] = {
    [RS_WEIGHT_CPU] = 8999999742, [RS_WEIGHT_WAIT] = 999999649, [RS_WEIGHT_TRACED] = 8250000000,
    [RS_WEIGHT_CALLS] = 100,      [RS_WEIGHT_BYTES] = 5384,     [RS_WEIGHT_SAMPLES] = 20,
  };
  g_autoptr (RsProfile) read =
      rs_profile_load (g_test_get_filename (G_TEST_DIST, "formats", "version-1.ringside", NULL), NULL, NULL);

  g_assert_cmpuint (read->warnings.rows.length, ==, 0);
  g_assert_cmpuint (read->n_threads, ==, 2);
  g_assert_cmpstr (rs_profile_get_string (read, read->threads[1]->name), ==, "worker 1");
  g_assert_cmpstr (rs_profile_get_func_name (read, 3), ==, "module3::step_3");
  g_assert_cmpuint (read->threads[0]->markers.rows.length, ==, 10);
  g_assert_cmpstr (rs_profile_get_string (read, read->schemas.chart_label[0]), ==, "{marker.data.size}");
  g_assert_cmpfloat (read->counters[0]->samples.delta[0], ==, 1e7);
  for (RsWeight weight = 0; weight < RS_N_BUILTIN_WEIGHTS; weight++)
    {
      g_autoptr (RsStackWeights) weights =
          rs_stack_weights_new (read, &(RsScope){ &(RsThreadIndex){ 0 }, 1, RS_RANGE_ALL, weight });

      if (totals[weight] != 0)
        g_assert_cmpfloat (weights->total, ==, totals[weight]);
    }
}

/* Nor does this file change. It is the first with all that version 2 added. */
static void
test_version_2 (void)
{
  g_autoptr (RsProfile) first =
      rs_profile_load (g_test_get_filename (G_TEST_DIST, "formats", "version-1.ringside", NULL), NULL, NULL);
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (first);
  RsThread *thread = rs_builder_get_thread (builder, 1);
  RsStringIndex bytes = rs_builder_intern_string (builder, "bytes", -1);
  RsNamedWeight weight = { rs_builder_intern_string (builder, "mapped", -1), bytes, bytes,
                           RS_NAMED_WEIGHT_DEFAULT };
  g_autoptr (RsProfile) read = NULL;

  thread->samplers = rs_builder_intern_string (builder, "timer, perf", -1);
  rs_builder_intern_scope (builder, bytes, rs_builder_intern_string (builder, "bytes of text", -1), RS_NONE);
  rs_thread_add_sample (thread, &(RsSample){ 20 * RS_NS_PER_S, 1, 5, .state = RS_STATE_STOPPED });
  rs_thread_add_amount (thread, &(RsAmount){ 7, 2, rs_builder_add_named_weight (builder, &weight), 4096, 3 });
  read =
      rs_profile_load (g_test_get_filename (G_TEST_DIST, "formats", "version-2.ringside", NULL), NULL, NULL);
  rs_test_assert_same_profile (read, rs_builder_peek (builder));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/capture/round-trip", test_round_trip);
  g_test_add_func ("/capture/batches", test_batches);
  g_test_add_func ("/capture/cut-anywhere", test_cut_anywhere);
  g_test_add_func ("/capture/cut-inside-calls", test_cut_inside_calls);
  g_test_add_func ("/capture/damage-is-noticed", test_damage_is_noticed);
  g_test_add_data_func ("/capture/forged-chunks/version-1", "version-1.ringside", test_forged_chunks);
  g_test_add_data_func ("/capture/forged-chunks/version-2", "version-2.ringside", test_forged_chunks);
  g_test_add_func ("/capture/false-json", test_false_json);
  g_test_add_func ("/capture/late-names", test_late_names);
  g_test_add_func ("/capture/later-writer", test_later_writer);
  g_test_add_func ("/capture/wrong-sections", test_wrong_sections);
  g_test_add_func ("/capture/distinct-ids", test_distinct_ids);
  g_test_add_func ("/capture/version-1", test_version_1);
  g_test_add_func ("/capture/version-2", test_version_2);
  return g_test_run ();
}
