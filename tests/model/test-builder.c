#include "model/base/rs-units.h"
#include "rs-test-profiles.h"

static void
test_strings (void)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  const RsProfile *profile = rs_builder_peek (builder);
  RsStringIndex mended = rs_builder_intern_string (builder, "caf\xe9\0!", 6);
  RsStringIndex tail;

  g_assert_cmpstr (rs_profile_get_string (profile, mended), ==, "caf��!");
  g_assert_cmpuint (rs_builder_intern_string (builder, "caf\xff\0!", 6), ==, mended);
  g_assert_cmpuint (rs_builder_intern_string (builder, NULL, -1), ==, RS_EMPTY_STRING);
  g_assert_cmpuint (rs_builder_intern_string (builder, "", -1), ==, RS_EMPTY_STRING);

  /* Each tail is read from the table while the table grows. */
  tail = rs_builder_intern_printf (builder, "%0500d", 7);
  for (gsize length = 499; length > 0; length--)
    {
      tail = rs_builder_intern_string (builder, rs_profile_get_string (profile, tail) + 1, -1);
      g_assert_cmpuint (rs_profile_get_string_length (profile, tail), ==, length);
    }
  g_assert_cmpuint (rs_profile_find_string (profile, "7"), ==, tail);
  g_assert_cmpuint (rs_profile_find_string (profile, "8"), ==, RS_NONE);
}

static void
test_interning_sees_added_rows (void)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsFunc func = RS_FUNC_INIT (rs_builder_intern_string (builder, "parse", -1));
  RsFuncIndex first = rs_builder_add_func (builder, &func);

  g_assert_cmpuint (rs_builder_add_func (builder, &func), !=, first);
  g_assert_cmpuint (rs_builder_intern_func (builder, &func), ==, first);
  func.line = 3;
  g_assert_cmpuint (rs_builder_intern_func (builder, &func), ==, first + 2);
}

static void
add_sample (RsBuilder *builder, gint64 time_ns)
{
  rs_thread_add_sample (rs_builder_get_thread (builder, 0), &(RsSample){ time_ns, RS_NONE });
}

static void
test_snapshots_never_change (void)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsBuilder) branch = NULL;
  g_autoptr (RsProfile) early = NULL;
  g_autoptr (RsProfile) whole = NULL;

  rs_builder_add_thread (builder, rs_builder_add_process (builder, 0, 0), 0, 0);
  add_sample (builder, 10);
  add_sample (builder, 20);
  early = rs_builder_snapshot (builder);
  branch = rs_builder_new_from_profile (early);
  add_sample (builder, 5);
  add_sample (branch, 99);
  for (guint i = 0; i < 1000; i++)
    add_sample (builder, 30 + i);
  whole = rs_builder_finish (builder, NULL);
  rs_builder_drop_events (builder);
  add_sample (builder, 77);

  g_assert_cmpmem (early->threads[0]->samples.time_ns,
                   early->threads[0]->samples.rows.length * sizeof (gint64), ((gint64[]){ 10, 20 }),
                   2 * sizeof (gint64));
  g_assert_cmpmem (whole->threads[0]->samples.time_ns, 4 * sizeof (gint64), ((gint64[]){ 5, 10, 20, 30 }),
                   4 * sizeof (gint64));
  g_assert_cmpint (rs_builder_get_thread (branch, 0)->samples.time_ns[2], ==, 99);
}

/* Another thread touches the pages of a large column while it is filled, moved and shared. */
static void
test_large_columns (void)
{
  const guint32 length = 1500000;
  RsLongSpanTable table = { 0 }, copy = { 0 };

  for (guint32 i = 0; i < length; i++)
    {
      guint32 row = rs_table_append (&table.rows, &rs_long_span_layout);

      table.end_ns[row] = i;
      if (i == length / 2)
        rs_table_share (&copy.rows, &table.rows, &rs_long_span_layout);
    }
  for (guint32 i = 0; i < length; i++)
    g_assert_true (table.end_ns[i] == i && (i >= copy.rows.length || copy.end_ns[i] == i));
  g_assert_false (rs_table_try_reserve (&table.rows, &rs_long_span_layout, G_MAXUINT32 - 1));
  rs_table_clear (&table.rows, &rs_long_span_layout);
  rs_table_clear (&copy.rows, &rs_long_span_layout);
}

static void
test_long_spans (void)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsThreadIndex thread = rs_builder_add_thread (builder, rs_builder_add_process (builder, 0, 0), 0, 0);
  RsSpanLevel *level = rs_thread_ensure_level (rs_builder_get_thread (builder, thread), 0);

  rs_span_level_add (level, 0, G_MAXINT32, 0);
  rs_span_level_add (level, 10 * RS_NS_PER_S, 5000 * RS_NS_PER_S, 0);
  g_assert_cmpint (rs_span_level_get_end (level, 0), ==, G_MAXINT32);
  g_assert_cmpint (rs_span_level_get_end (level, 1), ==, 5000 * RS_NS_PER_S);
  g_assert_cmpuint (rs_span_level_find (level, G_MAXINT32 - 1), ==, 0);
  g_assert_cmpuint (rs_span_level_find (level, G_MAXINT32), ==, 1);
  g_assert_cmpuint (rs_span_level_find (level, 5000 * RS_NS_PER_S), ==, 2);
}

static void
test_units (void)
{
  gint64 ns;

  g_assert_cmpstr (rs_format_duration (1.3e9).text, ==, "1.30 s");
  g_assert_cmpstr (rs_format_duration (999.6e6).text, ==, "1.00 s");
  g_assert_cmpstr (rs_format_duration (-12e3).text, ==, "-12.0 µs");
  g_assert_cmpstr (rs_format_duration (179.7e9).text, ==, "3 min 0 s");
  g_assert_cmpstr (rs_format_bytes (399e6).text, ==, "399 MB");
  g_assert_cmpstr (rs_format_share (1, 8).text, ==, "12.5%");
  g_assert_true (rs_parse_duration ("1.5min", &ns) && ns == 90 * RS_NS_PER_S);
  g_assert_true (rs_parse_duration ("2", &ns) && ns == 2 * RS_NS_PER_S);
  g_assert_false (rs_parse_duration ("-1s", &ns) || rs_parse_duration ("nan", &ns)
                  || rs_parse_duration ("3x", &ns));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/builder/strings", test_strings);
  g_test_add_func ("/builder/interning-sees-added-rows", test_interning_sees_added_rows);
  g_test_add_func ("/builder/snapshots-never-change", test_snapshots_never_change);
  g_test_add_func ("/builder/large-columns", test_large_columns);
  g_test_add_func ("/builder/long-spans", test_long_spans);
  g_test_add_func ("/builder/units", test_units);
  return g_test_run ();
}
