#include "rs-test-pprof.h"

#include <string.h>

enum
{
  FIELD_TYPE = 1,
  FIELD_SAMPLE = 2,
  FIELD_LOCATION = 4,
  FIELD_FUNCTION = 5,
  FIELD_STRING = 6,
};

static void
append_varint (GString *out, guint64 value)
{
  for (; value >= 0x80; value >>= 7)
    g_string_append_c (out, (char) (value | 0x80));
  g_string_append_c (out, (char) value);
}

static GString *
append_number (GString *out, guint field, guint64 value)
{
  append_varint (out, field << 3);
  append_varint (out, value);
  return out;
}

/* Takes @part. */
static GString *
append_part (GString *out, guint field, GString *part)
{
  append_varint (out, field << 3 | 2);
  append_varint (out, part->len);
  g_string_append_len (out, part->str, (gssize) part->len);
  g_string_free (part, TRUE);
  return out;
}

static GString *
new_message (guint64 first_field)
{
  return append_number (g_string_new (NULL), 1, first_field);
}

GBytes *
rs_test_pprof_new (const char *types, const char *samples)
{
  g_auto (GStrv) type_words = g_strsplit_set (types, " /", -1);
  g_auto (GStrv) lines = g_strsplit (samples, "|", -1);
  GString *out = g_string_new (NULL);
  guint n_type_words = g_strv_length (type_words);

  for (guint i = 0; i < n_type_words; i += 2)
    append_part (out, FIELD_TYPE, append_number (new_message (i + 1), 2, i + 2));
  append_part (out, FIELD_STRING, g_string_new (""));
  for (guint i = 0; i < n_type_words; i++)
    append_part (out, FIELD_STRING, g_string_new (type_words[i]));
  for (guint id = 1; lines[id - 1] != NULL; id++)
    {
      g_auto (GStrv) words = g_strsplit (lines[id - 1], " ", -1);
      GString *sample = new_message (id);

      append_part (out, FIELD_STRING, g_string_new (words[0]));
      append_part (out, FIELD_FUNCTION, append_number (new_message (id), 2, n_type_words + id));
      append_part (out, FIELD_LOCATION, append_part (new_message (id), 4, new_message (id)));
      for (guint i = 1; words[i] != NULL; i++)
        append_number (sample, 2, g_ascii_strtoull (words[i], NULL, 10));
      append_part (out, FIELD_SAMPLE, sample);
    }
  return g_string_free_to_bytes (out);
}
