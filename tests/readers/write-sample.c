/* Writes a large file for the benchmarks to standard output. */
#include <stdio.h>

#include "sample-files.h"

int
main (int argc, char **argv)
{
  for (const SampleFormat *format = sample_formats; argc == 5 && format->name != NULL; format++)
    if (g_str_equal (argv[1], format->name))
      {
        g_auto (SampleRun) run =
            sample_run_make (1, g_ascii_strtoull (argv[2], NULL, 10), g_ascii_strtoull (argv[3], NULL, 10),
                             g_ascii_strtoull (argv[4], NULL, 10), FALSE);
        g_autoptr (GBytes) bytes = format->write (&run);

        return fwrite (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), 1, stdout) != 1;
      }
  g_printerr ("Usage: write-sample FORMAT FUNCTIONS STACKS SAMPLES\n");
  return 2;
}
