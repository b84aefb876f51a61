#include "interpreters.h"

#include "model/profile/rs-builder.h"

void
rs_test_add_for_each_python (const char *path, GTestDataFunc func)
{
  g_autofree char *list = g_strjoin (":", "/usr/bin/python3", g_getenv ("RINGSIDE_TEST_PYTHONS"), NULL);
  g_auto (GStrv) pythons = g_strsplit (list, ":", -1);

  for (char **python = pythons; *python != NULL; python++)
    if (**python != '\0')
      {
        g_autofree char *name = g_strdelimit (g_strdup (*python), "/", '-');
        g_autofree char *full_path = g_strconcat (path, "/", name + (name[0] == '-'), NULL);

        g_test_add_data_func (full_path, g_intern_string (*python), func);
      }
}

const char *
rs_test_script (const char *name)
{
  return g_test_get_filename (G_TEST_DIST, "runtimes", "scripts", name, NULL);
}

guint
rs_test_count_made_functions (const RsProfile *profile)
{
  const RsSampleTable *samples = &profile->threads[0]->samples;
  const char *last = "";
  guint n_names = 0;

  for (guint32 row = 0; row < samples->rows.length; row++)
    for (RsStackIndex stack = samples->stack[row]; stack != RS_NONE; stack = profile->stacks.prefix[stack])
      {
        RsFunc func = rs_profile_get_func (profile, rs_profile_get_stack_func (profile, stack));
        const char *name = rs_profile_get_string (profile, func.name);

        if (!g_str_has_prefix (name, "made_") || samples->count[row] == 0)
          continue;
        g_assert_cmpuint (func.name, ==, func.file);
        g_assert_cmpstr (name, >=, last);
        n_names += name != last;
        last = name;
      }
  return n_names;
}
