#include "model/base/rs-json-tree.h"

/* Whole pairs and all other escapes are passed over. */
#define LONE_SURROGATE "\\\\(?:uD[89AB]..\\\\uD[C-F]..|[^u])(*SKIP)(*FAIL)|\\\\uD[89A-F].."

JsonNode *
rs_json_to_tree (const char *text)
{
  static GRegex *lone_surrogate;
  g_autofree char *mended = NULL;

  /* JavaScript writes those where it has cut a text short, and json-glib aborts on some. */
  if (g_once_init_enter (&lone_surrogate))
    g_once_init_leave (&lone_surrogate,
                       g_regex_new (LONE_SURROGATE, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
  mended = g_regex_replace_literal (lone_surrogate, text, -1, 0, "\\uFFFD", 0, NULL);
  return mended != NULL ? json_from_string (mended, NULL) : NULL;
}
