#include "import-helpers.h"

#include "model/markers/rs-marker.h"

static RsProfile *
try_text (const char *text, GError **error)
{
  g_autoptr (GBytes) bytes = g_bytes_new_take (g_strdelimit (g_strdup (text), "'", '"'), strlen (text));

  return rs_profile_load_bytes (bytes, NULL, error);
}

RsProfile *
load_text (const char *text)
{
  g_autoptr (GError) error = NULL;
  RsProfile *profile = try_text (text, &error);

  g_assert_no_error (error);
  return profile;
}

void
assert_refused (const char *text, RsFormatError code, const char *message_part)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (try_text (text, &error));
  g_assert_error (error, RS_FORMAT_ERROR, (int) code);
  if (strstr (error->message, message_part) == NULL)
    g_error ("“%s” does not say “%s”", error->message, message_part);
}

GBytes *
write_bytes (const RsProfile *profile, RsFormat format, RsWeight weight)
{
  g_autoptr (GOutputStream) stream = g_memory_output_stream_new_resizable ();
  g_autoptr (GError) error = NULL;

  rs_profile_write (profile, stream, &(RsSaveOptions){ format, weight }, &error);
  g_assert_no_error (error);
  g_output_stream_close (stream, NULL, NULL);
  return g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (stream));
}

RsProfile *
save_and_load (const RsProfile *profile, RsFormat format, RsWeight weight)
{
  g_autoptr (GBytes) bytes = write_bytes (profile, format, weight);
  g_autoptr (GError) error = NULL;
  RsProfile *loaded = rs_profile_load_bytes (bytes, NULL, &error);

  g_assert_no_error (error);
  return loaded;
}

static int
compare_lines (const void *a, const void *b)
{
  return strcmp (*(const char *const *) a, *(const char *const *) b);
}

static char *
sort_lines (char *text)
{
  g_auto (GStrv) lines = g_strsplit (g_strchomp (text), "\n", -1);

  qsort (lines, g_strv_length (lines), sizeof (char *), compare_lines);
  return g_strjoinv ("|", lines);
}

char *
describe_stacks (const RsProfile *profile, RsWeight weight)
{
  g_autoptr (GBytes) bytes = write_bytes (profile, RS_FORMAT_FOLDED, weight);
  gsize size = g_bytes_get_size (bytes);
  g_autofree char *text = g_strndup (size > 0 ? g_bytes_get_data (bytes, NULL) : "", size);

  return sort_lines (text);
}

char *
describe_markers (const RsProfile *profile, RsThreadIndex thread)
{
  const RsMarkerTable *markers = &profile->threads[thread]->markers;
  const RsFieldTable *fields = &profile->threads[thread]->fields;
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint32 row = 0; row < markers->rows.length; row++)
    {
      g_string_append_printf (text, "%s %g-%g", rs_profile_get_string (profile, markers->name[row]),
                              (double) markers->start_ns[row] / RS_NS_PER_US,
                              (double) markers->end_ns[row] / RS_NS_PER_US);
      for (guint32 i = markers->first_field[row]; i < markers->first_field[row] + markers->n_fields[row]; i++)
        {
          g_string_append_printf (text, " %s=", rs_profile_get_string (profile, fields->key[i]));
          if (rs_value_kind_has_string (fields->kind[i]))
            g_string_append (text, rs_profile_get_string (profile, fields->value[i].string));
          else
            g_string_append_printf (text, "%g", rs_field_get_number (fields, i));
        }
      g_string_append_c (text, '\n');
    }
  return sort_lines (text->str);
}

gboolean
has_warning (const RsProfile *profile, const char *part)
{
  for (guint32 i = 0; i < profile->warnings.rows.length; i++)
    if (strstr (rs_profile_get_string (profile, profile->warnings.text[i]), part) != NULL)
      return TRUE;
  return FALSE;
}

void
assert_named (const RsProfile *profile, const char *name, const char *stacks)
{
  g_assert_true (rs_profile_has_weight (profile, rs_profile_find_weight (profile, name)));
  assert_stacks (profile, rs_profile_find_weight (profile, name), stacks);
}

static char *
describe_weights (const RsProfile *profile, gboolean with_stacks)
{
  g_autoptr (GArray) weights = rs_profile_list_weights (profile);
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < weights->len; i++)
    {
      RsWeight weight = g_array_index (weights, RsWeight, i);
      g_autofree char *label = rs_weight_dup_label (profile, weight);
      g_autofree char *stacks = with_stacks ? describe_stacks (profile, weight) : NULL;

      g_string_append_printf (text, "%s%s%s", i > 0 ? "|" : "", label, stacks ?: "");
    }
  return g_string_free (text, FALSE);
}

void
assert_offered (const RsProfile *profile, const char *expected)
{
  g_autofree char *labels = describe_weights (profile, FALSE);

  g_assert_cmpstr (labels, ==, expected);
}

void
assert_weights_survive (const RsProfile *profile)
{
  static const RsFormat formats[] = { RS_FORMAT_CAPTURE, RS_FORMAT_PROCESSED, RS_FORMAT_GECKO,
                                      RS_FORMAT_PPROF };
  g_autofree char *expected = describe_weights (profile, TRUE);

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    {
      g_autoptr (RsProfile) saved =
          save_and_load (profile, formats[i], rs_profile_get_default_weight (profile));
      g_autofree char *actual = describe_weights (saved, TRUE);

      g_assert_cmpstr (actual, ==, expected);
    }
}
