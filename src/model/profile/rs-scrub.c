#include "model/profile/rs-scrub.h"

#include <string.h>

/* Later words belong to a path if a separator follows in them, as in "/home/Jo Smith/a.js". A closing bracket
 * or quote at the very end does not. */
#define PATH_REST "\\S*(?:(?:\\s+[^\\s/\\\\]+){0,4}?\\s+[^\\s/\\\\]+[/\\\\]\\S*){0,16}(?<![)\\]\"'])"
#define SOURCE_SUFFIX                                                                                        \
  "(?:[cm]?[jt]sx?|py|rb|php|lua|[ch](?:c|h|pp|xx)?|rs|go|java|kt|cs|swift|so|html|css|json|txt)"

static const char pattern[] =
    "(?<url>(?<![\\w+.-])(?:[a-z][a-z0-9+.-]{0,31}://|(?:data|blob|about|mailto|jar|view-source):(?=[^\\s:]))"
    "\\S*(?<![)\\]\"']))"
    /* From the root, a home, a drive or the working folder. */
    "|(?<![\\w/\\\\>)\\].-])(?:(?:~\\w{0,32}|\\.\\.?)?/|(?<!:)[a-z]:[/\\\\]|\\\\\\\\)(?=[^\\s/"
    "=(<*])" PATH_REST
    /* A relative path is told from a Go package or a Java class by the kind of file at its end. */
    "|(?<![\\w./\\\\@-])[\\w.@-]++[/\\\\][\\w./\\\\@-]{0,512}\\.(?-i:" SOURCE_SUFFIX ")(?![\\w.(])";

static gboolean
append_placeholder (const GMatchInfo *match, GString *result, gpointer user_data)
{
  int url_start = -1;

  g_match_info_fetch_named_pos (match, "url", &url_start, NULL);
  g_string_append (result, url_start >= 0 ? "<URL>" : "<path>");
  return FALSE;
}

static gboolean
may_be_private (const char *text)
{
  for (const char *at = text; (at = strpbrk (at, "/\\:")) != NULL; at += 2)
    if (at[0] != ':' || at[1] != ':')
      return TRUE;
  return FALSE;
}

char *
rs_scrub_text (const char *text)
{
  static GRegex *regex;
  char *scrubbed;

  if (!may_be_private (text))
    return NULL;
  if (g_once_init_enter (&regex))
    g_once_init_leave (&regex, g_regex_new (pattern, G_REGEX_CASELESS, G_REGEX_MATCH_DEFAULT, NULL));
  scrubbed = g_regex_replace_eval (regex, text, -1, 0, G_REGEX_MATCH_DEFAULT, append_placeholder, NULL, NULL);
  /* A text that is too much for the matcher is not known to be harmless. */
  return scrubbed != NULL ? scrubbed : g_strdup ("<path>");
}
