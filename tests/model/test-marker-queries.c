/* Filtering, sorting and statistics of markers, against naive versions. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/analysis/rs-excerpt.h"
#include "model/markers/rs-marker-list.h"
#include "model/markers/rs-marker-stats.h"
#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-scope-markers.h"
#include "rs-test-markers.h"
#include "rs-test-profiles.h"

#define N_SEEDS 20

typedef struct
{
  const char *name, *category, *type, *thread, *what;
  double size;
  gint64 start_ns, duration_ns;
} Facts;

static Facts
get_facts (const RsProfile *profile, RsMarkerRef marker)
{
  const RsThread *thread = profile->threads[marker.thread];
  const char *what = rs_marker_get_string (profile, marker, "what");
  RsRange range = rs_marker_get_range (profile, marker);

  return (
      Facts){ rs_marker_get_name (profile, marker),
              rs_profile_get_string (profile, profile->categories.name[thread->markers.category[marker.row]]),
              rs_marker_get_type_name (profile, marker),
              rs_profile_get_string (profile, thread->name),
              what != NULL ? what : "",
              rs_marker_get_number (profile, marker, "size"),
              range.start_ns,
              range.end_ns - range.start_ns };
}

static const char *const searches[] = {
  " , name:, -",
  "paint",
  "PAINT, gc",
  "-paint",
  "cat:graph, -name:re",
  "type:job",
  "thread:-y",
  "purpose: an",
  "äPFEL",
  "a::b",
  "size:>=50, tick, layout",
  "size:7.5",
  "12",
  "duration:>2us, duration:<0.03",
  "-size:<0",
  "size >= 50",
  "what=ban",
  "nowhere:tick",
};

static gboolean
matches_naively (guint search, const Facts *f)
{
  gboolean paints = g_str_equal (f->name, "Paint") || g_str_equal (f->name, "Repaint");
  const gboolean verdicts[G_N_ELEMENTS (searches)] = {
    TRUE,
    paints,
    paints || g_str_equal (f->name, "GC"),
    !paints,
    g_str_equal (f->category, "Graphics") && !g_str_equal (f->name, "Repaint"),
    g_str_equal (f->type, "Job"),
    g_str_equal (f->thread, "worker-y"),
    g_str_equal (f->what, "banana"),
    g_str_equal (f->what, "Äpfel"),
    g_str_equal (f->what, "a::b"),
    f->size >= 50 && (g_str_equal (f->name, "tick") || g_str_equal (f->name, "layout")),
    f->size == 7.5,
    f->size == 12,
    f->duration_ns > 2000 && f->duration_ns < 30000,
    !(f->size < 0),
    f->size >= 50,
    g_str_equal (f->what, "banana"),
    FALSE,
  };

  return verdicts[search];
}

static void
test_search (void)
{
  g_autoptr (RsProfile) profile = rs_test_markers_generate (1, 4000, RS_NS_PER_MS);
  g_autoptr (GArray) all = rs_test_markers_list (profile);

  for (guint search = 0; search < G_N_ELEMENTS (searches); search++)
    {
      g_autoptr (RsMarkerSet) set = rs_test_markers_filter (profile, RS_RANGE_ALL, searches[search]);
      guint count = 0;

      g_test_message ("%s", searches[search]);
      for (guint i = 0; i < all->len; i++)
        {
          RsMarkerRef marker = g_array_index (all, RsMarkerRef, i);
          Facts facts = get_facts (profile, marker);

          g_assert_cmpint (rs_marker_set_contains (set, marker), ==, matches_naively (search, &facts));
          count += matches_naively (search, &facts);
        }
      g_assert_cmpuint (set->count, ==, count);
      g_assert_cmpuint (set->n_searched, ==, all->len);
      g_assert_true (count > 0 || search == G_N_ELEMENTS (searches) - 1);
    }
}

/* Enough markers to be shared among processors. */
static void
test_large_search (void)
{
  g_autoptr (RsProfile) profile = rs_test_markers_generate (5, 210000, RS_NS_PER_MS);
  g_autoptr (GArray) all = rs_test_markers_list (profile);
  g_autoptr (RsMarkerSet) set = rs_test_markers_filter (profile, RS_RANGE_ALL, "name:gc");
  guint count = 0;

  for (guint i = 0; i < all->len; i++)
    {
      RsMarkerRef marker = g_array_index (all, RsMarkerRef, i);
      gboolean matches = g_str_equal (rs_marker_get_name (profile, marker), "GC");

      g_assert_cmpint (rs_marker_set_contains (set, marker), ==, matches);
      count += matches;
    }
  g_assert_cmpuint (set->count, ==, count);
  g_assert_cmpuint (set->n_searched, ==, all->len);
}

static void
test_filter (void)
{
  for (guint seed = 0; seed < N_SEEDS; seed++)
    {
      g_autoptr (RsProfile) profile = rs_test_markers_generate (seed, seed * 40, 100);
      g_autoptr (GArray) all = rs_test_markers_list (profile);
      RsMarkerFilter filter = {
        (RsThreadIndex[]){ 2, 0, 2 }, 3, { seed, seed * 3 + 1 }, NULL, seed % 2 ? "Job" : NULL
      };
      g_autoptr (RsMarkerSet) set = rs_marker_set_new (profile, &filter, NULL);

      for (guint i = 0; i < all->len; i++)
        {
          RsMarkerRef marker = g_array_index (all, RsMarkerRef, i);
          Facts facts = get_facts (profile, marker);
          gboolean inside = FALSE;

          for (gint64 ns = facts.start_ns; ns < facts.start_ns + MAX (facts.duration_ns, 1); ns++)
            inside |= ns >= filter.range.start_ns && ns < filter.range.end_ns;
          g_assert_cmpint (rs_marker_set_contains (set, marker), ==,
                           inside && marker.thread != 1 && (filter.type == NULL || *facts.type != '\0'));
        }
    }
}

static void
test_step (void)
{
  g_autoptr (RsProfile) profile = rs_test_markers_generate (2, 900, 100);
  g_autoptr (RsMarkerSet) set = rs_test_markers_filter (profile, RS_RANGE_ALL, "paint");
  RsMarkerRef previous = RS_NO_MARKER, next;
  guint count = 0;

  while ((next = rs_marker_set_step (set, previous, TRUE)).thread != RS_NONE)
    {
      g_assert_true (rs_marker_set_contains (set, next));
      g_assert_true (rs_marker_equal (rs_marker_set_step (set, next, FALSE), previous));
      if (count++ > 0)
        g_assert_cmpint (get_facts (profile, previous).start_ns, <=, get_facts (profile, next).start_ns);
      previous = next;
    }
  g_assert_cmpuint (count, ==, set->count);
  g_assert_true (rs_marker_equal (rs_marker_set_step (set, RS_NO_MARKER, FALSE), previous));
}

static int
compare_naively (const RsProfile *profile, RsMarkerOrder order, RsMarkerRef a_marker, RsMarkerRef b_marker)
{
  Facts a = get_facts (profile, a_marker), b = get_facts (profile, b_marker);
  gboolean a_lacks = rs_marker_find_field (profile, a_marker, "size") == RS_NONE;
  gboolean b_lacks = rs_marker_find_field (profile, b_marker, "size") == RS_NONE;
  const int results[] = {
    [RS_MARKER_COLUMN_START] = RS_COMPARE (a.start_ns, b.start_ns),
    [RS_MARKER_COLUMN_DURATION] = RS_COMPARE (a.duration_ns, b.duration_ns),
    [RS_MARKER_COLUMN_NAME] = g_ascii_strcasecmp (a.name, b.name),
    [RS_MARKER_COLUMN_THREAD] = strcmp (a.thread, b.thread),
    [RS_MARKER_COLUMN_CATEGORY] = strcmp (a.category, b.category),
    [RS_MARKER_COLUMN_LABEL] = g_ascii_strcasecmp (a.what, b.what),
    [RS_MARKER_COLUMN_FIELD] = RS_COMPARE (isnan (a.size) ? 1e9 : a.size, isnan (b.size) ? 1e9 : b.size),
  };

  if (order.column == RS_MARKER_COLUMN_FIELD && a_lacks != b_lacks)
    return a_lacks - b_lacks;
  if (results[order.column] != 0)
    return order.descending ? -results[order.column] : results[order.column];
  return RS_COMPARE (a.start_ns, b.start_ns);
}

static void
check_order (const RsMarkerSet *set, RsMarkerOrder order)
{
  g_autoptr (RsMarkerList) list = rs_marker_list_new (set, order, NULL);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  for (guint32 i = set->count; i-- > 0;)
    {
      RsMarkerRef marker = rs_marker_list_get (list, i);

      g_assert_true (rs_marker_set_contains (set, marker));
      g_assert_true (
          g_hash_table_add (seen, GUINT_TO_POINTER (marker.row * RS_TEST_THREADS + marker.thread)));
      if (i > 0)
        g_assert_cmpint (compare_naively (set->profile, order, rs_marker_list_get (list, i - 1), marker), <=,
                         0);
      if (i % 97 == 0)
        g_assert_cmpuint (rs_marker_list_find (list, marker), ==, i);
    }
  g_assert_cmpuint (rs_marker_list_find (list, RS_NO_MARKER), ==, RS_NONE);
}

static void
test_sort (void)
{
  /* Empty, one bucket, several buckets, and several buckets of nearly equal keys. */
  const struct
  {
    guint n_markers;
    gint64 span_ns;
  } cases[] = { { 0, 1 }, { 300, 100 }, { 28000, RS_NS_PER_S }, { 24000, 2 } };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (RsProfile) profile = rs_test_markers_generate (i, cases[i].n_markers, cases[i].span_ns);
      g_autoptr (RsMarkerSet) set = rs_test_markers_filter (profile, RS_RANGE_ALL, "-tick");

      for (RsMarkerColumn column = 0; column <= RS_MARKER_COLUMN_FIELD; column++)
        check_order (set,
                     (RsMarkerOrder){ column, rs_profile_find_string (profile, "size"), (i + column) % 2 });
    }
}

static void
test_sort_by_label (void)
{
  static const struct
  {
    const char *what;
    double size;
  } given[] = { { "read", 10 },   { "Write", -3 }, { "read", 9 },
                { "open", 2000 }, { "read", 0 },   { "read all", 1 } };
  static const guint32 expected[] = { 3, 4, 2, 0, 5, 1 };

  for (gboolean has_template = FALSE; has_template <= TRUE; has_template++)
    {
      g_autoptr (RsBuilder) builder = rs_builder_new ();
      RsThread *thread = rs_builder_get_thread (
          builder, rs_builder_add_thread (builder, rs_builder_add_process (builder, 0, 0), 0, 0));
      RsSchema type = { .table_label = rs_builder_intern_string (
                            builder, "{marker.data.what} {marker.data.size} B", -1) };
      RsSchemaIndex schema = has_template ? rs_builder_intern_schema (builder, &type, NULL, 0) : RS_NONE;
      g_autoptr (RsProfile) profile = NULL;
      g_autoptr (RsMarkerSet) set = NULL;
      g_autoptr (RsMarkerList) list = NULL;

      for (guint i = 0; i < G_N_ELEMENTS (given); i++)
        {
          /* As labels, "read all, size" comes before "read, size". */
          rs_test_add_text (builder, thread, "what", i == 5 && !has_template ? "reads" : given[i].what);
          rs_test_add_real (builder, thread, "size", given[i].size);
          rs_test_add_marker (builder, thread, "I/O", schema, (RsRange){ i, i });
        }
      profile = rs_builder_finish (builder, NULL);
      set = rs_marker_set_new (profile, &(RsMarkerFilter){ rs_test_threads, 1, RS_RANGE_ALL }, NULL);
      list = rs_marker_list_new (set, (RsMarkerOrder){ RS_MARKER_COLUMN_LABEL }, NULL);
      for (guint i = 0; i < G_N_ELEMENTS (expected); i++)
        g_assert_cmpuint (rs_marker_list_get (list, i).row, ==, expected[i]);
    }
}

static void
test_scopes (void)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsThread *thread = rs_builder_get_thread (
      builder, rs_builder_add_thread (builder, rs_builder_add_process (builder, 0, 0), 0, 0));
  RsStackIndex call = rs_test_intern_stack (builder, "run");
  RsStackIndex scope = rs_builder_intern_stack (
      builder, call,
      rs_builder_intern_label (builder, rs_builder_intern_string (builder, "Parse", -1), RS_NONE));
  g_autoptr (RsProfile) profile = NULL, shown = NULL, too_many = NULL, cut = NULL;
  g_autoptr (RsMarkerSet) set = NULL;
  g_autoptr (GArray) stats = NULL;

  rs_test_add_marker (builder, thread, "Tick", RS_NONE, (RsRange){ 5, 5 });
  rs_span_level_add (rs_thread_ensure_level (thread, 0), 0, 100, call);
  rs_span_level_add (rs_thread_ensure_level (thread, 1), 10, 30, scope);
  rs_span_level_add (&thread->levels[1], 40, 100, scope);
  rs_test_add_text (builder, thread, "file", "a.txt");
  rs_span_level_add_note (&thread->levels[1], 0, 1, RS_SPAN_UNENDED);
  profile = rs_builder_finish (builder, NULL);
  shown = rs_profile_with_scope_markers (profile, 2);
  too_many = rs_profile_with_scope_markers (profile, 1);
  cut = rs_profile_cut (shown, NULL, 0, RS_RANGE_ALL, NULL);
  set = rs_marker_set_new (shown, &(RsMarkerFilter){ rs_test_threads, 1, RS_RANGE_ALL, "type:scope" }, NULL);
  stats = rs_marker_stats_new (set, NULL);

  g_assert_true (rs_profile_get_source (shown) == profile && too_many == profile);
  g_assert_cmpuint (profile->threads[0]->markers.rows.length, ==, 1);
  g_assert_cmpuint (cut->threads[0]->markers.rows.length, ==, 1);
  g_assert_cmpstr (rs_marker_get_name (shown, (RsMarkerRef){ 0, 0 }), ==, "Tick");
  g_assert_cmpstr (rs_marker_get_string (shown, (RsMarkerRef){ 0, 2 }, "file"), ==, "a.txt");
  g_assert_cmpuint (stats->len, ==, 1);
  g_assert_cmpuint (g_array_index (stats, RsMarkerStats, 0).count, ==, 2);
  g_assert_cmpfloat (g_array_index (stats, RsMarkerStats, 0).durations.total_ns, ==, 20);
}

static void
test_columns (void)
{
  g_autoptr (RsProfile) profile = rs_test_markers_generate (3, 100, 100);
  g_autoptr (RsMarkerSet) jobs = rs_test_markers_filter (profile, RS_RANGE_ALL, NULL);
  g_autoptr (RsMarkerSet) others = rs_test_markers_filter (profile, RS_RANGE_ALL, "-type:job");
  g_autoptr (GArray) columns = rs_marker_set_list_columns (jobs, 3);
  g_autoptr (GArray) none = rs_marker_set_list_columns (others, 3);

  g_assert_cmpuint (columns->len, ==, 3);
  g_assert_cmpstr (rs_profile_get_string (profile, g_array_index (columns, RsFieldColumn, 0).label), ==,
                   "Purpose");
  g_assert_false (g_array_index (columns, RsFieldColumn, 0).numeric);
  g_assert_true (g_array_index (columns, RsFieldColumn, 1).numeric);
  g_assert_cmpuint (none->len, ==, 0);
}

static int
compare_durations (const void *a, const void *b)
{
  return RS_COMPARE (*(const gint64 *) a, *(const gint64 *) b);
}

static void
check_durations (const RsDurationStats *stats, GArray *durations)
{
  const gint64 *sorted = (const gint64 *) durations->data;
  double total_ns = 0;

  g_assert_cmpuint (stats->count, ==, durations->len);
  if (durations->len == 0)
    return;
  g_array_sort (durations, compare_durations);
  for (guint i = 0; i < durations->len; i++)
    total_ns += (double) sorted[i];
  g_assert_cmpfloat (stats->total_ns, ==, total_ns);
  g_assert_cmpfloat (stats->mean_ns, ==, total_ns / durations->len);
  g_assert_cmpint (stats->min_ns, ==, sorted[0]);
  g_assert_cmpint (stats->max_ns, ==, sorted[durations->len - 1]);
  g_assert_cmpint (stats->median_ns, ==, sorted[(guint) ceil (durations->len / 2.0) - 1]);
  g_assert_cmpint (stats->p95_ns, ==, sorted[(guint) ceil (durations->len * 19 / 20.0) - 1]);
  for (guint bin = 0; bin < RS_HISTOGRAM_BINS; bin++)
    {
      gint64 low_ns = rs_duration_stats_get_bin_start (stats, bin);
      gint64 high_ns = rs_duration_stats_get_bin_start (stats, bin + 1);
      guint count = 0;

      for (guint i = 0; i < durations->len; i++)
        count += sorted[i] >= low_ns && sorted[i] < high_ns;
      g_assert_cmpuint (stats->histogram[bin], ==, count);
    }
}

static void
check_stats (const RsMarkerSet *set, const RsMarkerStats *stats)
{
  g_autoptr (GArray) all = rs_test_markers_list (set->profile);
  g_autoptr (GArray) durations = g_array_new (FALSE, FALSE, sizeof (gint64));
  guint count = 0;

  for (guint i = 0; i < all->len; i++)
    {
      RsMarkerRef marker = g_array_index (all, RsMarkerRef, i);
      const RsMarkerTable *markers = &set->profile->threads[marker.thread]->markers;
      gint64 duration_ns = get_facts (set->profile, marker).duration_ns;

      if (!rs_marker_set_contains (set, marker) || markers->name[marker.row] != stats->name)
        continue;
      count++;
      if (markers->phase[marker.row] == RS_MARKER_INTERVAL)
        g_array_append_val (durations, duration_ns);
    }
  g_assert_cmpuint (stats->count, ==, count);
  check_durations (&stats->durations, durations);
  if (durations->len > 0)
    g_assert_cmpint (get_facts (set->profile, stats->longest).duration_ns, ==, stats->durations.max_ns);
}

static void
test_stats (void)
{
  for (guint seed = 0; seed < N_SEEDS; seed++)
    {
      gint64 span_ns = seed % 2 ? 300 : 1000 * RS_NS_PER_S;
      g_autoptr (RsProfile) profile = rs_test_markers_generate (seed, seed * seed * 10, span_ns);
      g_autoptr (RsMarkerSet) set = rs_test_markers_filter (profile, (RsRange){ 0, span_ns / 2 }, NULL);
      g_autoptr (GArray) stats = rs_marker_stats_new (set, NULL);
      guint64 count = 0;

      for (guint i = 0; i < stats->len; i++)
        {
          const RsMarkerStats *row = &g_array_index (stats, RsMarkerStats, i);

          check_stats (set, row);
          g_assert_true (i == 0 || row[-1].durations.total_ns >= row->durations.total_ns);
          count += row->count;
        }
      g_assert_cmpuint (count, ==, set->count);
    }
}

static void
test_cancel (void)
{
  g_autoptr (RsProfile) profile = rs_test_markers_generate (4, 100, 100);
  g_autoptr (RsMarkerSet) set = rs_test_markers_filter (profile, RS_RANGE_ALL, NULL);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();

  g_cancellable_cancel (cancellable);
  g_assert_null (
      rs_marker_set_new (profile, &(RsMarkerFilter){ rs_test_threads, 1, RS_RANGE_ALL }, cancellable));
  g_assert_null (rs_marker_stats_new (set, cancellable));
  g_assert_null (rs_marker_list_new (set, (RsMarkerOrder){ RS_MARKER_COLUMN_START }, cancellable));
  g_assert_null (rs_marker_list_new (set, (RsMarkerOrder){ RS_MARKER_COLUMN_LABEL }, cancellable));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/markers/search", test_search);
  g_test_add_func ("/markers/large-search", test_large_search);
  g_test_add_func ("/markers/filter", test_filter);
  g_test_add_func ("/markers/step", test_step);
  g_test_add_func ("/markers/sort", test_sort);
  g_test_add_func ("/markers/sort-by-label", test_sort_by_label);
  g_test_add_func ("/markers/scopes", test_scopes);
  g_test_add_func ("/markers/columns", test_columns);
  g_test_add_func ("/markers/stats", test_stats);
  g_test_add_func ("/markers/cancel", test_cancel);
  return g_test_run ();
}
