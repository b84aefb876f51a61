#include "interpreters.h"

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
