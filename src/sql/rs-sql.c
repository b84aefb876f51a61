#include "sql/rs-sql.h"

#include <glib/gi18n.h>

#include "model/profile/rs-placeholders.h"
#include "model/stacks/rs-stack-weights.h"
#include "sql/rs-sql-table.h"

/* How much of a query an error quotes. */
#define MAX_QUOTED_CHARACTERS 30

struct RsSql
{
  RsSqlSource source;
  sqlite3 *database;
  gboolean has_refused;
};

G_DEFINE_QUARK (rs_sql_error, rs_sql_error)

static gboolean
is_allowed (int action, const char *first, const char *second)
{
  switch (action)
    {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
      return TRUE;
    case SQLITE_FUNCTION: /* These two run code from a file and from an address. */
      return g_ascii_strcasecmp (second, "load_extension") != 0
             && g_ascii_strcasecmp (second, "fts3_tokenizer") != 0;
    case SQLITE_PRAGMA:
      return g_ascii_strcasecmp (first, "table_info") == 0;
    case SQLITE_UPDATE: /* SQLite asks this when it first meets json_each (), and writes nothing. */
      return g_str_equal (first, "sqlite_master");
    default:
      return FALSE;
    }
}

static int
authorize (void *data, int action, const char *first, const char *second, const char *schema,
           const char *trigger)
{
  RsSql *self = data;

  if (is_allowed (action, first, second))
    return SQLITE_OK;
  self->has_refused = TRUE;
  return SQLITE_DENY;
}

/* stack_text (stack): the names of its functions, outermost first, as in folded stacks. */
static void
write_stack_text (sqlite3_context *context, int argc, sqlite3_value **argv)
{
  const RsProfile *profile = sqlite3_user_data (context);
  const RsCallPaths *paths = rs_profile_get_plain_paths (profile);
  gint64 stack = sqlite3_value_type (argv[0]) == SQLITE_INTEGER ? sqlite3_value_int64 (argv[0]) : -1;
  RsPathIndex path = stack >= 0 && stack < profile->stacks.rows.length ? paths->stack_path[stack] : RS_NONE;
  g_autofree const char **names = NULL;

  if (path == RS_NONE)
    return;
  names = g_new0 (const char *, (gsize) paths->depth[path] + 2);
  for (; path != RS_NONE; path = paths->prefix[path])
    names[paths->depth[path]] = rs_call_paths_get_func_name (paths, paths->func[path]);
  sqlite3_result_text (context, g_strjoinv (";", (char **) names), -1, g_free);
}

static int
set_up (RsSql *self)
{
  int status =
      sqlite3_open_v2 (":memory:", &self->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);

  for (const RsSqlTable *table = rs_sql_tables; table->name != NULL && status == SQLITE_OK; table++)
    status = rs_sql_table_create (table, &self->source, self->database);
  if (status == SQLITE_OK)
    status = sqlite3_create_function (self->database, "stack_text", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                      self->source.profile, write_stack_text, NULL, NULL);
  /* A large sort would otherwise spill into a temporary file. */
  if (status == SQLITE_OK)
    status =
        sqlite3_exec (self->database, "PRAGMA temp_store = MEMORY; PRAGMA query_only = ON", NULL, NULL, NULL);
  if (status != SQLITE_OK)
    return status;
  sqlite3_limit (self->database, SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_db_config (self->database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
  /* A mistyped "column" is an error, and not a text. */
  sqlite3_db_config (self->database, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
  return sqlite3_set_authorizer (self->database, authorize, self);
}

RsSql *
rs_sql_new (const RsProfile *profile, GError **error)
{
  g_autoptr (RsSql) self = g_new0 (RsSql, 1);
  int status;

  self->source = (RsSqlSource){ .profile = rs_profile_ref (profile),
                                .origin_ns = rs_profile_get_range (profile).start_ns,
                                .has_cpu = rs_profile_has_weight (profile, RS_WEIGHT_CPU),
                                .has_wall = rs_profile_has_weight (profile, RS_WEIGHT_WALL),
                                .estimated_stacks = rs_profile_get_estimated_stacks (profile) };
  status = set_up (self);
  if (status == SQLITE_OK)
    return g_steal_pointer (&self);
  g_set_error_literal (error, RS_SQL_ERROR, RS_SQL_ERROR_FAILED, sqlite3_errstr (status));
  return NULL;
}

void
rs_sql_free (RsSql *self)
{
  sqlite3_close (self->database);
  rs_profile_unref (self->source.profile);
  g_free (self);
}

static void
explain_failure (sqlite3 *database, const char *text, GError **error)
{
  int offset = text != NULL ? sqlite3_error_offset (database) : -1;
  RsSqlError code = sqlite3_errcode (database) == SQLITE_NOMEM ? RS_SQL_ERROR_FAILED : RS_SQL_ERROR_BAD_QUERY;
  g_autofree char *rest = offset >= 0 ? g_utf8_make_valid (text + offset, -1) : NULL;

  if (rest != NULL && g_utf8_strlen (rest, -1) > MAX_QUOTED_CHARACTERS)
    *g_utf8_offset_to_pointer (rest, MAX_QUOTED_CHARACTERS) = '\0';
  if (rest != NULL)
    g_set_error (error, RS_SQL_ERROR, code, _ ("The query failed at “%s”: %s"), rest,
                 sqlite3_errmsg (database));
  else
    g_set_error (error, RS_SQL_ERROR, code, _ ("The query failed: %s"), sqlite3_errmsg (database));
}

sqlite3_stmt *
rs_sql_prepare (RsSql *self, const char *text, GError **error)
{
  g_autoptr (sqlite3_stmt) statement = NULL;
  g_autoptr (sqlite3_stmt) second = NULL;
  const char *rest;
  int status;

  self->has_refused = FALSE;
  status = sqlite3_prepare_v2 (self->database, text, -1, &statement, &rest);
  if (self->has_refused || !sqlite3_stmt_readonly (statement))
    g_set_error_literal (
        error, RS_SQL_ERROR, RS_SQL_ERROR_BAD_QUERY,
        _ ("A query can only read the profile: it cannot change anything, or use other files"));
  else if (status != SQLITE_OK)
    explain_failure (self->database, text, error);
  else if (statement == NULL || sqlite3_prepare_v2 (self->database, rest, -1, &second, NULL) != SQLITE_OK
           || second != NULL)
    g_set_error_literal (error, RS_SQL_ERROR, RS_SQL_ERROR_BAD_QUERY, _ ("Give exactly one SQL statement"));
  else
    return g_steal_pointer (&statement);
  return NULL;
}

gboolean
rs_sql_step (sqlite3_stmt *statement, GError **error)
{
  int status = sqlite3_step (statement);

  if (status != SQLITE_ROW && status != SQLITE_DONE)
    explain_failure (sqlite3_db_handle (statement), NULL, error);
  return status == SQLITE_ROW;
}

char *
rs_sql_describe_tables (void)
{
  GString *text = g_string_new (NULL);

  for (const RsSqlTable *table = rs_sql_tables; table->name != NULL; table++)
    {
      g_string_append_printf (text, "  %s (", table->name);
      for (const RsSqlColumn *column = table->columns; column->name != NULL; column++)
        g_string_append_printf (text, "%s%s", column->name, column[1].name != NULL ? ", " : ")\n");
    }
  return g_string_free (text, FALSE);
}
