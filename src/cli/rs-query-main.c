/* ringside-query, which `ringside query` becomes. As a program of its own, it spares every other command the
 * loading of SQLite. */
#include <glib/gi18n.h>

#include "cli/rs-cli.h"
#include "cli/rs-query-output.h"
#include "cli/rs-subject.h"

static gboolean
query (int argc, char **argv, GError **error)
{
  static const char *const format_names[] = { "text", "csv", "json", NULL };
  static gboolean (*const printers[]) (
      sqlite3_stmt *, GError **) = { rs_query_print_table, rs_query_print_csv, rs_query_print_json };
  g_auto (RsSubjectOptions) options = { 0 };
  g_auto (RsSubject) subject = { 0 };
  g_autoptr (RsSql) sql = NULL;
  g_autoptr (sqlite3_stmt) statement = NULL;
  g_autofree char *format_name = NULL;
  g_autofree char *tables = rs_sql_describe_tables ();
  g_autofree char *description = g_strconcat (_ ("Tables:"), "\n", tables, NULL);
  g_auto (GStrv) words = NULL;
  guint format = 0;
  const GOptionEntry entries[] = {
    { "format", 0, 0, G_OPTION_ARG_STRING, &format_name, N_ ("text, csv or json"), N_ ("FORMAT") },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &words },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context =
      rs_cli_context_new ("query", _ ("FILE SQL"),
                          _ ("Ask a profile a question in SQL. A FILE of - is standard input."), entries);

  g_option_context_set_description (context, description);
  rs_subject_options_add_symbols (&options, context);
  if (!g_option_context_parse (context, &argc, &argv, error) || !rs_subject_options_check (&options, error)
      || !rs_cli_choose ("--format", format_name, format_names, &format, error))
    return FALSE;
  if (words == NULL || g_strv_length (words) != 2)
    return rs_cli_refuse (error, _ ("Name one profile, and give the SQL as one argument"));
  if (!rs_subject_load (&subject, words[0], &options, error))
    return FALSE;
  sql = rs_sql_new (subject.profile, error);
  statement = sql != NULL ? rs_sql_prepare (sql, words[1], error) : NULL;
  if (statement == NULL || !printers[format](statement, error))
    return FALSE;
  rs_subject_say_warnings (&subject);
  return TRUE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  rs_cli_init ();
  /* Its statistics take a lock for each allocation. */
  sqlite3_config (SQLITE_CONFIG_MEMSTATUS, 0);
  if (query (argc, argv, &error))
    return 0;
  if (!g_error_matches (error, RS_SQL_ERROR, RS_SQL_ERROR_BAD_QUERY))
    return rs_cli_fail (error);
  rs_cli_say ("%s", error->message);
  rs_cli_say (_ ("“ringside query --help” lists the tables and their columns."));
  return RS_EXIT_BAD_USAGE;
}
