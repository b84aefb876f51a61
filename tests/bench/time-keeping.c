/* time-keeping CAPTURE: prints the CPU time, in milliseconds, that keeping the hot code took of the
 * capture's recording. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "code/rs-code-keeper.h"
#include "formats/rs-load.h"
#include "model/profile/rs-removal.h"
#include "model/stacks/rs-source-file.h"

/* By the end of a recording, the collector has read the files that name its frames. */
static void
open_modules (RsModuleCache *modules, const RsProfile *profile)
{
  for (RsFrameIndex frame = 0; frame < profile->frames.rows.length; frame++)
    {
      RsLibIndex lib = profile->funcs.lib[profile->frames.func[frame]];
      RsModule *module =
          lib != RS_NONE
              ? rs_module_cache_open (modules, rs_profile_get_string (profile, profile->libs.path[lib]))
              : NULL;

      if (module != NULL)
        {
          rs_module_find_symbol (module, profile->frames.address[frame] + rs_module_get_elf (module)->base,
                                 &(RsSymbol){ 0 });
          rs_module_get_dwarf (module);
        }
    }
}

int
main (int argc, char **argv)
{
  g_autoptr (RsProfile) profile = argc == 2 ? rs_profile_load (argv[1], NULL, NULL) : NULL;
  g_autoptr (RsBuilder) builder = profile != NULL ? rs_builder_new_from_profile (profile) : NULL;
  g_autoptr (RsModuleCache) modules = rs_module_cache_new ();
  g_autoptr (RsCodeHeat) heat = rs_code_heat_new ();
  clock_t start;

  if (profile == NULL)
    g_error ("Usage: time-keeping CAPTURE");
  rs_builder_remove_property (builder, RS_KEPT_CODE_PROPERTY);
  open_modules (modules, profile);

  start = clock ();
  rs_code_heat_add (heat, profile);
  rs_builder_keep_hot_code (builder, heat, modules, getuid ());
  printf ("%.2f\n", 1000.0 * (clock () - start) / CLOCKS_PER_SEC);
  return 0;
}
