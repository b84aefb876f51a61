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

G_END_DECLS
