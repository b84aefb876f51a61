#include "rs-test-markers.h"

const RsThreadIndex rs_test_threads[RS_TEST_THREADS] = { 0, 1, 2 };

void
rs_test_add_text (RsBuilder *builder, RsThread *thread, const char *key, const char *text)
{
  rs_thread_add_field (thread, rs_builder_intern_string (builder, key, -1), RS_VALUE_STRING,
                       (RsValue){ .string = rs_builder_intern_string (builder, text, -1) });
}

void
rs_test_add_real (RsBuilder *builder, RsThread *thread, const char *key, double real)
{
  rs_thread_add_field (thread, rs_builder_intern_string (builder, key, -1), RS_VALUE_REAL,
                       (RsValue){ .real = real });
}

guint32
rs_test_add_marker (RsBuilder *builder, RsThread *thread, const char *name, RsSchemaIndex schema,
                    RsRange range)
{
  RsMarker marker = RS_MARKER_INIT (rs_builder_intern_string (builder, name, -1));
  guint32 length = thread->markers.rows.length;

  marker.start_ns = range.start_ns;
  marker.end_ns = range.end_ns;
  marker.phase = range.start_ns == range.end_ns ? RS_MARKER_INSTANT : RS_MARKER_INTERVAL;
  marker.schema = schema;
  if (length > 0)
    marker.first_field = thread->markers.first_field[length - 1] + thread->markers.n_fields[length - 1];
  marker.n_fields = thread->fields.rows.length - marker.first_field;
  return rs_thread_add_marker (thread, &marker);
}

RsSchemaIndex
rs_test_add_type (RsBuilder *builder, const char *name)
{
  return rs_builder_intern_schema (
      builder, &(RsSchema){ .name = rs_builder_intern_string (builder, name, -1) }, NULL, 0);
}

static RsSchemaIndex
add_job_type (RsBuilder *builder)
{
  const RsSchemaField fields[] = {
    { rs_builder_intern_string (builder, "what", -1), rs_builder_intern_string (builder, "Purpose", -1) },
    { rs_builder_intern_string (builder, "size", -1), .format = RS_FIELD_FORMAT_BYTES },
    { rs_builder_intern_string (builder, "flow", -1), .format = RS_FIELD_FORMAT_FLOW_ID },
    { rs_builder_intern_string (builder, "last", -1), .format = RS_FIELD_FORMAT_TERMINATING_FLOW_ID },
  };
  const RsSchema schema = { .name = rs_builder_intern_string (builder, "Job", -1),
                            .table_label = rs_builder_intern_string (builder, "{marker.data.what}", -1),
                            .declared = TRUE };

  return rs_builder_intern_schema (builder, &schema, fields, G_N_ELEMENTS (fields));
}

static void
add_job_fields (RsBuilder *builder, RsThread *thread, GRand *random)
{
  static const char *const purposes[] = { "Apple", "banana", "CHERRY", "Äpfel", "a::b" };
  char flow[16];

  rs_test_add_text (builder, thread, "what", purposes[g_rand_int (random) % G_N_ELEMENTS (purposes)]);
  if (g_rand_int (random) % 8 == 0)
    rs_test_add_text (builder, thread, "size", "unknown");
  else if (g_rand_int (random) % 8 != 0)
    rs_test_add_real (builder, thread, "size", g_rand_int_range (random, -20, 200) / 2.0);
  g_snprintf (flow, sizeof flow, "#%c", 'q' + g_rand_int_range (random, 0, 9));
  rs_test_add_text (builder, thread, g_rand_int (random) % 4 == 0 ? "last" : "flow", flow);
}

RsProfile *
rs_test_markers_generate (guint32 seed, guint n_markers, gint64 span_ns)
{
  static const char *const names[] = { "Paint", "layout", "GC", "Repaint", "tick" };
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsProcessIndex process =
      rs_builder_add_process (builder, rs_builder_intern_string (builder, "1", -1), RS_EMPTY_STRING);
  RsCategoryIndex graphics = rs_builder_intern_category (builder, "Graphics", RS_COLOR_GREEN);
  RsSchemaIndex job = add_job_type (builder);

  for (guint i = 0; i < RS_TEST_THREADS; i++)
    rs_builder_add_thread (builder, process, rs_builder_intern_printf (builder, "%u", i + 1),
                           rs_builder_intern_printf (builder, "worker-%c", 'z' - i));
  for (guint i = 0; i < n_markers; i++)
    {
      RsThread *thread = rs_builder_get_thread (builder, g_rand_int (random) % RS_TEST_THREADS);
      gint64 start_ns = (gint64) (g_rand_double (random) * (double) span_ns) - span_ns / 10;
      gint64 duration_ns =
          (gint64) (g_rand_double (random) * (double) span_ns) >> g_rand_int_range (random, 3, 20);
      gboolean is_job = g_rand_boolean (random);
      guint32 row;

      if (is_job)
        add_job_fields (builder, thread, random);
      row = rs_test_add_marker (builder, thread, names[g_rand_int (random) % G_N_ELEMENTS (names)],
                                is_job ? job : RS_NONE,
                                (RsRange){ start_ns, start_ns + (i % 5 == 0 ? 0 : duration_ns) });
      thread->markers.category[row] = i % 3 == 0 ? graphics : RS_CATEGORY_OTHER;
      if (i % 50 == 1)
        thread->markers.phase[row] = RS_MARKER_UNENDED;
    }
  return rs_builder_finish (builder, NULL);
}

RsMarkerSet *
rs_test_markers_filter (const RsProfile *profile, RsRange range, const char *search)
{
  return rs_marker_set_new (profile, &(RsMarkerFilter){ rs_test_threads, RS_TEST_THREADS, range, search },
                            NULL);
}

GArray *
rs_test_markers_list (const RsProfile *profile)
{
  GArray *markers = g_array_new (FALSE, FALSE, sizeof (RsMarkerRef));

  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    for (guint32 row = 0; row < profile->threads[thread]->markers.rows.length; row++)
      g_array_append_val (markers, ((RsMarkerRef){ thread, row }));
  return markers;
}
