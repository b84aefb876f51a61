#include "reader-helpers.h"

#include "model/stacks/rs-function-list.h"

RsProfile *
load_bytes (GBytes *bytes)
{
  g_autoptr (GError) error = NULL;
  RsProfile *profile = rs_profile_load_bytes (bytes, NULL, &error);

  g_assert_no_error (error);
  return profile;
}

void
assert_bytes_refused (GBytes *bytes, RsFormatError code)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (rs_profile_load_bytes (bytes, NULL, &error));
  g_assert_error (error, RS_FORMAT_ERROR, (int) code);
}

/* Folded stacks would round times. */
static char *
describe_functions (const RsProfile *profile, RsWeight weight)
{
  GString *text = g_string_new (NULL);

  for (RsThreadIndex thread = 0; thread < profile->n_threads && rs_profile_has_weight (profile, weight);
       thread++)
    {
      g_autoptr (RsStackWeights) weights =
          rs_stack_weights_new (profile, &(RsScope){ &thread, 1, RS_RANGE_ALL, weight });
      g_autoptr (GArray) list = rs_function_list_new (rs_profile_get_plain_paths (profile), weights);

      for (const RsFunctionRow *row = (RsFunctionRow *) list->data;
           row < (RsFunctionRow *) list->data + list->len; row++)
        g_string_append_printf (text, "%s %.0f %.0f|", rs_profile_get_func_name (profile, row->func),
                                row->self, row->total);
    }
  return g_string_free (text, FALSE);
}

void
assert_survives_saving (const RsProfile *profile)
{
  static const RsFormat formats[] = { RS_FORMAT_CAPTURE, RS_FORMAT_PROCESSED };
  RsWeight first = rs_profile_get_default_weight (profile);

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    {
      g_autoptr (RsProfile) saved = save_and_load (profile, formats[i], first);

      g_assert_cmpuint (rs_profile_get_default_weight (saved), ==, first);
      g_assert_cmpuint (rs_profile_count_weights (saved), ==, rs_profile_count_weights (profile));
      g_assert_cmpuint (saved->n_counters, ==, profile->n_counters);
      for (RsWeight weight = 0; weight < rs_profile_count_weights (profile); weight++)
        {
          g_autofree char *before = describe_functions (profile, weight),
                          *after = describe_functions (saved, weight);

          g_assert_cmpstr (after, ==, before);
        }
      for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
        {
          g_autofree char *markers = describe_markers (profile, thread);

          assert_markers (saved, thread, markers);
        }
    }
}

void
assert_counter (const RsProfile *profile, guint32 counter, const char *name, const char *levels)
{
  g_autoptr (GString) text = g_string_new (NULL);
  double level = 0;

  g_assert_cmpuint (counter, <, profile->n_counters);
  for (guint32 i = 0; i < profile->counters[counter]->samples.rows.length; i++)
    g_string_append_printf (text, "%s%g", i > 0 ? " " : "",
                            level += profile->counters[counter]->samples.delta[i]);
  g_assert_cmpstr (rs_profile_get_string (profile, profile->counters[counter]->name), ==, name);
  g_assert_cmpstr (text->str, ==, levels);
}
