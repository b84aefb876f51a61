#include "model/base/rs-spreadsheet.h"

#include <string.h>

static const char *
skip_space (const char *text)
{
  while (*text != '\0' && g_unichar_isspace (g_utf8_get_char (text)))
    text = g_utf8_next_char (text);
  return text;
}

/* Spreadsheets skip white space before a formula's sign, and the East Asian ones take wide signs too. */
gboolean
rs_could_be_formula (const char *text)
{
  const char *sign = skip_space (text);

  return *text == '\t' || *text == '\r' || *text == '\n'
         || (*sign != '\0' && g_utf8_strchr ("=+-@＝＋－＠", -1, g_utf8_get_char (sign)) != NULL);
}

static gboolean
is_signed_number (const char *text)
{
  return (*text == '+' || *text == '-') && g_ascii_isdigit (text[1])
         && text[1 + strspn (text + 1, "0123456789.,%")] == '\0';
}

void
rs_append_pasted_cell (GString *line, const char *text)
{
  g_autofree char *cell = g_utf8_make_valid (text, -1);

  for (char *at = cell; *at != '\0'; at++)
    if (g_ascii_iscntrl (*at))
      *at = ' ';
  /* A leading quote would be taken off what it encloses, and could enclose the cells that follow. */
  if ((rs_could_be_formula (cell) && !is_signed_number (cell)) || *skip_space (cell) == '"')
    g_string_append_c (line, '\'');
  g_string_append (line, cell);
}
