/* Runs the built `ringside`, and other programs, from a test. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct
{
  int status; /* 128 + the signal, if one ended it. */
  char *out;
  char *err;
} RsTestRun;

RsTestRun rs_test_run (const char *const *argv);
#define rs_test_ringside(...)                                                                                \
  rs_test_run ((const char *[]){ g_getenv ("RINGSIDE_TEST_COMMAND"), __VA_ARGS__, NULL })

void rs_test_run_clear (RsTestRun *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RsTestRun, rs_test_run_clear)

/* A path in a folder that is removed after the test case, which frees it too. */
const char *rs_test_scratch_path (const char *name);

/* Whether RINGSIDE_TEST_EMULATED is set. */
gboolean rs_test_is_emulated (void);
/* What to add to a bound on time: nothing, unless the machine is emulated. A process then takes tens of
 * milliseconds to start. */
double rs_test_get_slack_ms (void);
/* Skips the case and returns TRUE in an emulated machine. It is for those that need the collector to act
 * within microseconds. */
gboolean rs_test_skip_if_emulated (void);

G_END_DECLS
