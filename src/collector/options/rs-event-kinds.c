#include "collector/options/rs-event-kinds.h"

#include <glob.h>

const char *const rs_event_names[] = { "page-faults",  "minor-faults", "major-faults",  "cycles",
                                       "instructions", "cache-misses", "branch-misses", NULL };

G_STATIC_ASSERT (G_N_ELEMENTS (rs_event_names) == RS_N_EVENT_KINDS + 1);

gboolean
rs_machine_has_counters (void)
{
  glob_t units = { 0 };
  /* Where cores can be of several kinds, each kind has a unit that lists its own. */
  gboolean has_any = glob ("/sys/bus/event_source/devices/{cpu,*/cpus}", GLOB_BRACE, NULL, &units) == 0;

  globfree (&units);
  return has_any;
}
