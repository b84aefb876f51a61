#include "symbols/rs-build-id.h"

#include <string.h>

gboolean
rs_is_build_id (const char *text)
{
  return strlen (text) >= 4 && text[strspn (text, "0123456789abcdef")] == '\0';
}

char *
rs_build_id_to_breakpad (const char *build_id)
{
  /* The first 16 bytes as a little-endian GUID, and an age of 0. */
  static const guint8 order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
  gsize length = strlen (build_id);
  char *id = g_strnfill (length > 0 ? 2 * G_N_ELEMENTS (order) + 1 : 0, '0');

  for (gsize i = 0; i < 2 * G_N_ELEMENTS (order); i++)
    if (2 * order[i / 2] + i % 2 < length)
      id[i] = g_ascii_toupper (build_id[2 * order[i / 2] + i % 2]);
  return id;
}
