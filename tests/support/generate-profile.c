/* Writes a made-up profile of any size, for benchmarks. */
#include "formats/rs-save.h"
#include "rs-test-profiles.h"

int
main (int argc, char **argv)
{
  RsTestShape shape = {
    .seed = 1, .n_threads = 4, .n_funcs = 5000, .n_stacks = 100000, .max_depth = 80, .n_samples = 100000
  };
  const GOptionEntry entries[] = {
    { "seed", 0, 0, G_OPTION_ARG_INT, &shape.seed },
    { "threads", 0, 0, G_OPTION_ARG_INT, &shape.n_threads },
    { "functions", 0, 0, G_OPTION_ARG_INT, &shape.n_funcs },
    { "stacks", 0, 0, G_OPTION_ARG_INT, &shape.n_stacks },
    { "depth", 0, 0, G_OPTION_ARG_INT, &shape.max_depth },
    { "samples", 0, 0, G_OPTION_ARG_INT, &shape.n_samples },
    { "markers", 0, 0, G_OPTION_ARG_INT, &shape.n_markers },
    { "spans", 0, 0, G_OPTION_ARG_INT, &shape.n_spans },
    { "allocations", 0, 0, G_OPTION_ARG_INT, &shape.n_allocations },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = g_option_context_new ("OUT");
  g_autoptr (GError) error = NULL;
  g_autoptr (RsProfile) profile = NULL;

  g_option_context_add_main_entries (context, entries, NULL);
  if (g_option_context_parse (context, &argc, &argv, &error) && argc == 2)
    {
      profile = rs_test_profile_generate (&shape);
      if (rs_profile_save (profile, argv[1], &(RsSaveOptions){ .format = rs_format_for_path (argv[1]) },
                           &error))
        return 0;
    }
  g_printerr ("%s\n", error != NULL ? error->message : "Name one file to write");
  return 1;
}
