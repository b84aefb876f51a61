/* Runs a test with each Python: the system's, and those that RINGSIDE_TEST_PYTHONS lists with colons between.
 */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* @func gets the interpreter's path. */
void rs_test_add_for_each_python (const char *path, GTestDataFunc func);
/* The path of one of tests/runtimes/scripts. */
const char *rs_test_script (const char *name);

G_END_DECLS
