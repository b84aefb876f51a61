/* Builds the programs in fixtures/ the way a test needs them. */
#pragma once

#include "rs-test-command.h"
#include "symbols/rs-symbolizer.h"

/* Runs @script in the test's scratch folder, with $SRC naming the folder of fixtures. */
void rs_fixture_run (const char *script);
/* Marks the test as skipped, and returns TRUE, if @tool is not installed. */
gboolean rs_fixture_skip_without (const char *tool);

/* Loads the library and calls @function, which returns an address after a call. Gives the address of that
 * call in the library. */
guint64 rs_fixture_find_place (const char *library, const char *function);

/* From the living process. */
void rs_fixture_read_maps (RsAddressSpace *space, gint64 time_ns);

/* "name:line;name:line", outermost first; a line of 0 is left out. */
char *rs_fixture_format_stack (const RsProfile *profile, RsStackIndex stack);
