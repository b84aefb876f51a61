/* What the tests of runtimes share. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* Runs @func with the path of the system's Python, and of each that RINGSIDE_TEST_PYTHONS lists with colons
 * between. */
void rs_test_add_for_each_python (const char *path, GTestDataFunc func);
/* The path of one of tests/runtimes/scripts. */
const char *rs_test_script (const char *name);

/* For functions made_N that ran one after another, each from a file of its own name, and were gone when they
 * were named. Asserts that no sample has another's name, and returns how many were seen. */
guint rs_test_count_made_functions (const RsProfile *profile);

G_END_DECLS
