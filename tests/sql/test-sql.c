/* `ringside query`: the manual's questions, scans against SQLite's own copies, and what a query may not do.
 */
#include "formats/rs-save.h"
#include "model/stacks/rs-stack-weights.h"
#include "rs-test-command.h"
#include "rs-test-markers.h"
#include "rs-test-profiles.h"
#include "rs-test-story.h"
#include "sql/rs-sql-table.h"
#include "sql/rs-sql.h"

#define MS RS_NS_PER_MS

static const char *
save_story (void)
{
  const char *path = rs_test_scratch_path ("story.ringside");
  g_autoptr (RsBuilder) story = rs_story_new ();
  RsThreadIndex first = rs_story_start_process (story, "app", RS_NONE, 100);
  RsThreadIndex second = rs_story_start_thread (story, "worker", first, 100);
  RsThread *thread = rs_builder_get_thread (story, first);
  RsCounter *queue = rs_builder_add_counter (story, 0, rs_builder_intern_string (story, "queue", -1));
  g_autoptr (RsProfile) profile = NULL;

  rs_story_work (story, first, 10, "main;parse;parse");
  rs_story_wait (story, first, 20, "main;lock", RS_WAIT_ON_MUTEX, second);
  rs_story_work (story, first, 5, "main;draw");
  rs_story_work (story, second, 30, "run;hash");
  rs_test_add_text (story, thread, "url", "/slow");
  rs_test_add_marker (story, thread, "request", RS_NONE, (RsRange){ 110 * MS, 135 * MS });
  rs_span_level_add (rs_thread_ensure_level (thread, 0), 101 * MS, 109 * MS,
                     rs_test_intern_stack (story, "parse"));
  rs_test_add_text (story, thread, "file", "a.c");
  rs_span_level_add_note (&thread->levels[0], 1, 1, 0);
  rs_thread_add_allocation (thread,
                            &(RsAllocation){ 101 * MS, rs_test_intern_stack (story, "main"), 64, 0x100 });
  rs_thread_add_allocation (thread, &(RsAllocation){ 102 * MS, RS_NONE, -64, 0x100 });
  rs_thread_add_allocation (
      thread, &(RsAllocation){ 131 * MS, rs_test_intern_stack (story, "main;draw"), 32, 0x100 });
  rs_counter_add_sample (queue, 101 * MS, 3, 0);
  rs_counter_add_sample (queue, 102 * MS, 4, 0);
  rs_counter_add_sample (queue, 103 * MS, -6, 0);
  profile = rs_builder_finish (story, NULL);
  g_assert_true (rs_profile_save (profile, path, &(RsSaveOptions){ .format = RS_FORMAT_CAPTURE }, NULL));
  return path;
}

static void
assert_answer (const char *path, const char *format, const char *sql, const char *expected)
{
  g_auto (RsTestRun) run = rs_test_ringside ("query", path, "--format", format, sql);

  g_assert_cmpstr (run.err, ==, "");
  g_assert_cmpstr (run.out, ==, expected);
  g_assert_cmpint (run.status, ==, 0);
}

static char *
read_manual (void)
{
  char *manual = NULL;

  g_assert_true (
      g_file_get_contents (g_test_get_filename (G_TEST_DIST, "../docs/sql.md", NULL), &manual, NULL, NULL));
  return manual;
}

static void
test_questions (void)
{
  static const char *const answers[] = {
    "function,ms\nhash,30.0\nparse,10.0\ndraw,5.0\n",
    "function,ms\nhash,30.0\nrun,30.0\nmain,15.0\nparse,10.0\ndraw,5.0\n",
    "name,state,ms\napp,lock,20.0\napp,running,15.0\nworker,running,30.0\n",
    "label,ms\napp,45.0\n",
    "url,count,max_ms\n/slow,1,25.0\n",
    "stack,ms\n\"main;lock\",20.0\n\"main;draw\",5.0\n",
    "name,ms,arguments\nparse,8.0,file=a.c\n",
    "waiter,kind,waker,count,ms\napp,mutex,worker,1,20.0\n",
    "stack,bytes\n\"main;draw\",32\n",
    "name,highest,unit\nqueue,7.0,\n",
  };
  const char *path = save_story ();
  g_autofree char *manual = read_manual ();
  g_auto (GStrv) questions = g_strsplit (manual, "```sql\n", -1);

  g_assert_cmpuint (g_strv_length (questions), ==, 1 + G_N_ELEMENTS (answers));
  for (guint i = 0; i < G_N_ELEMENTS (answers); i++)
    assert_answer (path, "csv", g_strdelimit (questions[i + 1], "`", '\0'), answers[i]);
  assert_answer (path, "csv", "SELECT m.start_ns, tid FROM markers m, threads t ON t.id = thread",
                 "start_ns,tid\n10000000,10\n");
}

static void
test_manual_has_columns (void)
{
  g_autofree char *manual = read_manual ();

  for (const RsSqlTable *table = rs_sql_tables; table->name != NULL; table++)
    {
      g_autoptr (GString) row = g_string_new (NULL);

      g_string_printf (row, "^\\| `%s` \\|.*\\| ", table->name);
      for (const RsSqlColumn *column = table->columns + (table->find_item == NULL); column->name != NULL;
           column++)
        g_string_append_printf (row, "`%s`,? ", column->name);
      g_assert_true (g_regex_match_simple (g_string_append (row, "\\|$")->str, manual, G_REGEX_MULTILINE, 0));
    }
}

static gint64 G_GNUC_PRINTF (2, 3) ask (RsSql *sql, const char *format, ...)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (sqlite3_stmt) statement = NULL;
  g_autofree char *text = NULL;
  va_list arguments;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  statement = rs_sql_prepare (sql, text, &error);
  g_assert_no_error (error);
  g_assert_true (rs_sql_step (statement, NULL));
  return sqlite3_column_int64 (statement, 0);
}

/* A unary plus hides a condition from the table, so that SQLite tests every row. */
static void
check_conditions (RsSql *sql, const char *table, const char *column, GRand *random)
{
  static const char *const operators[] = { "=", "<", "<=", ">", ">=" };
  static const char *const offsets[] = { "0", "1", "-1", "0.5", "-0.5", "0.0", "NULL", "1e300", "-1e300" };
  gint64 n_rows = ask (sql, "SELECT count(*) FROM %s", table);

  for (guint i = 0; i < 40 && n_rows > 0; i++)
    {
      gint64 value = ask (sql, "SELECT %s FROM %s LIMIT 1 OFFSET %d", column, table,
                          g_rand_int_range (random, 0, (int) n_rows));
      g_autofree char *condition =
          g_strdup_printf ("%s %s %" G_GINT64_FORMAT " + %s", column, operators[i % G_N_ELEMENTS (operators)],
                           value, offsets[g_rand_int_range (random, 0, G_N_ELEMENTS (offsets))]);

      g_assert_cmpint (ask (sql, "SELECT sum(rowid + 1) FROM %s WHERE %s", table, condition), ==,
                       ask (sql, "SELECT sum(rowid + 1) FROM %s WHERE +%s", table, condition));
    }
}

static void
check_order (RsSql *sql, const char *table, const char *column)
{
  g_assert_true (ask (sql,
                      "SELECT (SELECT group_concat(n) FROM (SELECT sum(id) n FROM %s GROUP BY %s))"
                      " IS (SELECT group_concat(n) FROM (SELECT sum(id) n FROM %s GROUP BY +%s))",
                      table, column, table, column));
}

static void
test_scans (void)
{
  g_autoptr (RsProfile) profile =
      rs_test_profile_generate (&(RsTestShape){ 7, 4, 30, 100, 8, 500, 200, 300, 200 });
  g_autoptr (RsSql) sql = rs_sql_new (profile, NULL);
  g_autoptr (GRand) random = g_rand_new_with_seed (7);
  g_autofree RsThreadIndex *threads = rs_profile_list_threads (profile);
  g_autoptr (RsStackWeights) weights =
      rs_stack_weights_new (profile, &(RsScope){ threads, profile->n_threads, RS_RANGE_ALL, RS_WEIGHT_CPU });

  g_assert_cmpfloat (weights->total, >, 0);
  g_assert_cmpint (ask (sql, "SELECT sum(cpu_ns) FROM samples WHERE stack NOTNULL"), ==,
                   (gint64) weights->total);
  g_assert_cmpint (ask (sql, "SELECT count(*) FROM samples a, samples b ON b.thread = a.thread AND b.time_ns "
                             "> a.time_ns AND b.id < 300"),
                   ==,
                   ask (sql, "SELECT count(*) FROM samples a, samples b ON +b.thread = +a.thread AND "
                             "+b.time_ns > +a.time_ns AND +b.id < 300"));
  for (const RsSqlTable *table = rs_sql_tables; table->name != NULL; table++)
    {
      g_assert_cmpint (ask (sql, "SELECT count(*) FROM (SELECT DISTINCT rowid, * FROM %s)", table->name), ==,
                       ask (sql, "SELECT count(DISTINCT rowid) FROM %s", table->name));
      for (const RsSqlColumn *column = table->columns; column->name != NULL; column++)
        if (column->order == RS_SQL_REPETITIVE)
          check_order (sql, table->name, column->name);
        else if (column->order != RS_SQL_UNORDERED)
          check_conditions (sql, table->name, column->name, random);
    }
}

static void
test_only_reads (void)
{
  const char *path = save_story (), *other = rs_test_scratch_path ("other.db");
  static const char *const refused[][3] = {
    { "ATTACH '", "' AS other", "only read" },
    { "VACUUM INTO '", "'", "only read" },
    { "SELECT load_extension('", "')", "only read" },
    { "PRAGMA temp_store_directory = '", "'", "only read" },
    { "CREATE TEMP TABLE t AS SELECT '", "'", "only read" },
    { "DROP TABLE samples --", "", "only read" },
    { "SELECT 1; ATTACH '", "' AS other", "one SQL statement" },
    { "/*", "*/", "one SQL statement" },
    { "SELECT \"cpu\" FROM samples --", "", "no such column: \"?cpu" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (refused); i++)
    {
      g_autofree char *sql = g_strconcat (refused[i][0], other, refused[i][1], NULL);
      g_auto (RsTestRun) run = rs_test_ringside ("query", path, sql);

      g_assert_true (g_regex_match_simple (refused[i][2], run.err, 0, 0));
      g_assert_cmpint (run.status, ==, 2);
      g_assert_cmpstr (run.out, ==, "");
      g_assert_false (g_file_test (other, G_FILE_TEST_EXISTS));
    }
  assert_answer (path, "csv", "SELECT sum(value) AS n FROM json_each('[1,2]'); -- Three.", "n\n3\n");
}

static void
test_text_stays_text (void)
{
  const char *path = save_story ();

  assert_answer (path, "csv", "SELECT '=1+1' AS \"@a\", ' -1' b, -1 c, 'x;=1' d, 'q\"' e, NULL f",
                 "'@a,b,c,d,e,f\n'=1+1,' -1,-1,\"x;=1\",\"q\"\"\",\n");
  assert_answer (path, "text",
                 "SELECT char(27) || '[2J' AS a, 100 AS n, NULL z UNION ALL SELECT '日本', 2, NULL",
                 "a          n  z\n\\x1b[2J  100\n日本       2\n");
  assert_answer (path, "json", "SELECT 1 a, 0.5 a, NULL b, x'00ff' c, CAST(x'ff22' AS TEXT) d",
                 "[{\"a\":1,\"a:2\":0.5,\"b\":null,\"c\":\"00ff\",\"d\":\"\xef\xbf\xbd\\\"\"}]\n");
  assert_answer (path, "json", "SELECT * FROM syscalls", "[]\n");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/sql/questions", test_questions);
  g_test_add_func ("/sql/manual-has-columns", test_manual_has_columns);
  g_test_add_func ("/sql/scans", test_scans);
  g_test_add_func ("/sql/only-reads", test_only_reads);
  g_test_add_func ("/sql/text-stays-text", test_text_stays_text);
  return g_test_run ();
}
