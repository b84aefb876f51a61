#include "cli/rs-query-output.h"

#include <gio/gunixoutputstream.h>
#include <unistd.h>

#include "cli/rs-cli.h"
#include "formats/io/rs-json-writer.h"
#include "model/base/rs-spreadsheet.h"

/* A table's columns are as wide as these first rows need. */
#define MEASURED_ROWS 1000
/* A longer cell is whole too, but the others are not padded to it. */
#define MAX_PADDED_WIDTH 80

typedef struct
{
  sqlite3_stmt *statement;
  int n_columns;
  gboolean has_row;
  GError *error;
  RsJsonWriter out;
} Printer;

static void
step (Printer *self)
{
  self->has_row = !rs_json_writer_failed (&self->out) && rs_sql_step (self->statement, &self->error);
}

static gboolean
print_with (void (*write) (Printer *self), sqlite3_stmt *statement, GError **error)
{
  g_autoptr (GOutputStream) stream = g_unix_output_stream_new (STDOUT_FILENO, FALSE);
  Printer self = { statement, sqlite3_column_count (statement) };
  gboolean is_written;

  rs_json_writer_init (&self.out, stream, NULL);
  step (&self);
  if (self.error == NULL)
    write (&self);
  is_written = rs_json_writer_finish (&self.out, self.error == NULL ? error : NULL);
  rs_json_writer_clear (&self.out);
  if (self.error != NULL)
    g_propagate_error (error, self.error);
  return is_written && self.error == NULL;
}

static gboolean
is_number (const Printer *self, int column)
{
  int type = sqlite3_column_type (self->statement, column);

  return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static char *
dup_name (const Printer *self, int column)
{
  return g_utf8_make_valid (sqlite3_column_name (self->statement, column), -1);
}

/* Valid UTF-8. NULL is empty, and a blob is in hex. */
static char *
dup_cell (const Printer *self, int column)
{
  gboolean is_blob = sqlite3_column_type (self->statement, column) == SQLITE_BLOB;
  const guint8 *bytes = sqlite3_column_text (self->statement, column);
  int length = sqlite3_column_bytes (self->statement, column);
  GString *hex;

  if (!is_blob)
    return g_utf8_make_valid (length > 0 ? (const char *) bytes : "", length);
  hex = g_string_new (NULL);
  for (int i = 0; i < length; i++)
    g_string_append_printf (hex, "%02x", bytes[i]);
  return g_string_free (hex, FALSE);
}

/* ---- A table ---- */

typedef struct
{
  int width;
  gboolean has_text;
} Column;

/* Takes @text. */
static void
add_cell (GPtrArray *cells, char *text)
{
  GString *safe = g_string_new (NULL);

  rs_cli_append_text (safe, text);
  g_ptr_array_add (cells, g_string_free (safe, FALSE));
  g_free (text);
}

static void
write_lines (Printer *self, const Column *columns, GPtrArray *cells)
{
  int n_spaces = 0; /* Held back, so that no line ends in them. */

  for (guint i = 0; i < cells->len; i++)
    {
      const char *text = cells->pdata[i];
      const Column *column = &columns[i % self->n_columns];
      int missing = MAX (column->width - rs_cli_measure_text (text), 0);

      n_spaces += column->has_text ? 0 : missing;
      for (; *text != '\0' && n_spaces > 0; n_spaces--)
        rs_json_writer_append (&self->out, " ", 1);
      rs_json_writer_append (&self->out, text, -1);
      n_spaces += 2 + (column->has_text ? missing : 0);
      if (column == &columns[self->n_columns - 1])
        {
          rs_json_writer_append (&self->out, "\n", 1);
          n_spaces = 0;
        }
    }
  g_ptr_array_set_size (cells, 0);
}

static void
write_table (Printer *self)
{
  g_autofree Column *columns = g_new0 (Column, self->n_columns);
  g_autoptr (GPtrArray) cells = g_ptr_array_new_with_free_func (g_free);

  for (int i = 0; i < self->n_columns; i++)
    add_cell (cells, dup_name (self, i));
  for (guint n_rows = 0; self->has_row && n_rows < MEASURED_ROWS; n_rows++, step (self))
    for (int i = 0; i < self->n_columns; i++)
      {
        columns[i].has_text |= sqlite3_column_type (self->statement, i) == SQLITE_TEXT;
        add_cell (cells, dup_cell (self, i));
      }
  for (guint i = 0; i < cells->len; i++)
    {
      Column *column = &columns[i % self->n_columns];
      int width = rs_cli_measure_text (cells->pdata[i]);

      column->width = CLAMP (width, column->width, MAX_PADDED_WIDTH);
    }
  write_lines (self, columns, cells);
  for (; self->has_row; step (self))
    {
      for (int i = 0; i < self->n_columns; i++)
        add_cell (cells, dup_cell (self, i));
      write_lines (self, columns, cells);
    }
}

gboolean
rs_query_print_table (sqlite3_stmt *statement, GError **error)
{
  return print_with (write_table, statement, error);
}

/* ---- CSV ---- */

/* Takes @text. Semicolons and tabs are quoted too, as some spreadsheets split cells there. */
static void
write_csv_text (Printer *self, char *text, gboolean is_for_terminal)
{
  g_autoptr (GString) cell = g_string_new (rs_could_be_formula (text) ? "'" : "");

  if (is_for_terminal)
    rs_cli_append_text (cell, text);
  else
    g_string_append (cell, text);
  if (strpbrk (cell->str, ",;\"\t\r\n") != NULL)
    {
      g_auto (GStrv) pieces = g_strsplit (cell->str, "\"", -1);
      g_autofree char *doubled = g_strjoinv ("\"\"", pieces);

      g_string_printf (cell, "\"%s\"", doubled);
    }
  rs_json_writer_append (&self->out, cell->str, (gssize) cell->len);
  g_free (text);
}

static void
write_csv (Printer *self)
{
  gboolean is_for_terminal = isatty (STDOUT_FILENO);

  for (int i = 0; i < self->n_columns; i++)
    {
      write_csv_text (self, dup_name (self, i), is_for_terminal);
      rs_json_writer_append (&self->out, i + 1 < self->n_columns ? "," : "\n", 1);
    }
  for (; self->has_row; step (self))
    for (int i = 0; i < self->n_columns; i++)
      {
        if (is_number (self, i))
          rs_json_writer_append (&self->out, (const char *) sqlite3_column_text (self->statement, i), -1);
        else
          write_csv_text (self, dup_cell (self, i), is_for_terminal);
        rs_json_writer_append (&self->out, i + 1 < self->n_columns ? "," : "\n", 1);
      }
}

gboolean
rs_query_print_csv (sqlite3_stmt *statement, GError **error)
{
  return print_with (write_csv, statement, error);
}

/* ---- JSON ---- */

/* A reader would keep only one of two members with the same name, so later ones get a number. */
static GStrv
list_keys (const Printer *self)
{
  GStrv keys = g_new0 (char *, self->n_columns + 1);

  for (int i = 0; i < self->n_columns; i++)
    {
      g_autofree char *name = dup_name (self, i);
      char *key = g_strdup (name);

      for (guint n = 2; g_strv_contains ((const char *const *) keys, key); n++)
        {
          g_free (key);
          key = g_strdup_printf ("%s:%u", name, n);
        }
      keys[i] = key;
    }
  return keys;
}

static void
write_json_cell (Printer *self, RsJsonWriter *out, int column)
{
  int type = sqlite3_column_type (self->statement, column);

  if (type == SQLITE_NULL)
    rs_json_write_null (out);
  else if (type == SQLITE_INTEGER)
    rs_json_write_int (out, sqlite3_column_int64 (self->statement, column));
  else if (type == SQLITE_FLOAT)
    rs_json_write_double (out, sqlite3_column_double (self->statement, column));
  else
    {
      g_autofree char *text = dup_cell (self, column);

      rs_json_write_string (out, text);
    }
}

static void
write_json (Printer *self)
{
  g_auto (GStrv) keys = list_keys (self);

  rs_json_open (&self->out, '[');
  for (; self->has_row; step (self))
    {
      rs_json_open (&self->out, '{');
      for (int i = 0; i < self->n_columns; i++)
        write_json_cell (self, rs_json_key (&self->out, keys[i]), i);
      rs_json_close (&self->out, '}');
    }
  /* Left open after an error, so that no reader takes a part for the whole. */
  if (self->error == NULL)
    rs_json_close (&self->out, ']');
  rs_json_writer_append (&self->out, "\n", 1);
}

gboolean
rs_query_print_json (sqlite3_stmt *statement, GError **error)
{
  return print_with (write_json, statement, error);
}
