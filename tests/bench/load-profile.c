/* Opens a profile and does nothing with it, so that a reader can be timed alone. */
#include "formats/rs-load.h"

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (RsProfile) profile = argc == 2 ? rs_profile_load (argv[1], NULL, &error) : NULL;

  if (profile == NULL)
    g_printerr ("%s\n", error != NULL ? error->message : "Usage: load-profile FILE");
  return profile == NULL;
}
