#include "model/profile/rs-name-syntax.h"

#include <string.h>

static gboolean
is_word_char (char c)
{
  return g_ascii_isalnum (c) || c == '_' || (guchar) c >= 0x80;
}

/* The length of the symbol that follows the word "operator", if it has a bracket. */
static gsize
measure_operator (const char *at)
{
  static const char *const symbols[] = { "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=",
                                         ">=",  "->",  "()",  "[]",  "<",  ">" };

  for (gsize i = 0; i < G_N_ELEMENTS (symbols); i++)
    if (g_str_has_prefix (at, symbols[i]))
      {
        gsize length = strlen (symbols[i]);

        /* In "operator<<int>", the last bracket opens the template's arguments. */
        return length - (at[length - 1] == '<' && is_word_char (at[length]));
      }
  return 0;
}

const char *
rs_name_skip_token (const char *at)
{
  const char *end = at;

  if (at[0] == '-' && at[1] == '>')
    return at + 2;
  while (is_word_char (*end))
    end++;
  if (end - at == strlen ("operator") && g_str_has_prefix (at, "operator"))
    return end + measure_operator (end);
  return end > at ? end : at + 1;
}

static gboolean
is_opening (const char *at)
{
  return *at == '(' || *at == '[' || *at == '{' || (*at == '<' && at[1] != ' ');
}

/* Angle brackets within these may be comparisons, so they are not counted. */
static const char *
find_closing_bracket (const char *open)
{
  char close = *open == '(' ? ')' : *open == '[' ? ']' : '}';
  gsize depth = 0;

  for (const char *at = open; *at != '\0'; at++)
    if (*at == *open)
      depth++;
    else if (*at == close && --depth == 0)
      return at;
  return NULL;
}

static const char *
find_closing_angle (const char *open)
{
  gsize depth = 0;

  for (const char *at = open; *at != '\0'; at = rs_name_skip_token (at))
    if (*at == '>' && at[1] != '=' && --depth == 0)
      return at;
    else if (*at == '<' && is_opening (at))
      depth++;
    else if (is_opening (at))
      {
        at = find_closing_bracket (at);
        if (at == NULL)
          return NULL;
        /* A comparison or shift in a template's argument, as in "(1)<(2)". */
        if (*at == ')')
          at += strspn (at + 1, "<");
      }
  return NULL;
}

const char *
rs_name_find_closing (const char *open)
{
  return !is_opening (open) ? NULL : *open == '<' ? find_closing_angle (open) : find_closing_bracket (open);
}

const char *
rs_name_skip_group (const char *at)
{
  const char *close;

  if (!is_opening (at))
    return rs_name_skip_token (at);
  close = rs_name_find_closing (at);
  return close != NULL ? close + 1 : at + strlen (at);
}

/* The last place up to @end that lies in no group and no operator. */
static const char *
find_cut (const char *at, const char *end)
{
  for (const char *next; at < end; at = next)
    if ((next = rs_name_skip_group (at)) > end)
      return is_word_char (*at) && is_word_char (end[-1]) ? end : at;
  return end;
}

void
rs_name_append_elided (GString *out, const char *name, const char *end)
{
  const char *close = rs_name_find_closing (name), *cut;

  /* Nothing would be left before the bracket of "[incomplete stack]", so that one is closed again. */
  if (close != NULL && close >= end && end - name > 1)
    cut = find_cut (name + 1, g_utf8_prev_char (end));
  else
    {
      cut = find_cut (name, end);
      close = NULL;
    }
  g_string_append_len (out, name, cut - name);
  g_string_append (out, "…");
  if (close != NULL)
    g_string_append_c (out, *close);
}
