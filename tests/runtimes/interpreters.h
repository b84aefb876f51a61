/* What the tests of runtimes share. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* Runs @func with the path of the system's Python, and of each that RINGSIDE_TEST_PYTHONS lists with colons
 * between. */
void rs_test_add_for_each_python (const char *path, GTestDataFunc func);
/* Skips the test and returns FALSE where they are refused. */
gboolean rs_test_needs_perf_events (void);
/* The path of one of tests/runtimes/scripts. */
const char *rs_test_script (const char *name);

/* For functions made_N that ran one after another, each from a file of its own name, and were gone when they
 * were named. Asserts that no sample has another's name, and returns how many were seen. */
guint rs_test_count_made_functions (const RsProfile *profile);

typedef struct
{
  guint count;
  double total_ms;
} RsTestPauses;

/* The markers of pauses that have that name, with the space-separated @callers on their stacks, which may be
 * "" for any, and whose field @key starts with @value unless that is NULL. */
RsTestPauses rs_test_sum_pauses (const RsProfile *profile, const char *name, const char *callers,
                                 const char *key, const char *value);
/* Whether the stack of some marker of that type has @callers. */
gboolean rs_test_has_marker (const RsProfile *profile, const char *type, const char *callers);
gboolean rs_test_has_allocation (const RsProfile *profile, const char *callers);
/* The waits with @callers on their stacks and @label innermost, of the thread @waiter for the thread @holder.
 */
guint rs_test_count_lock_waits (const RsProfile *profile, const char *callers, const char *label,
                                const char *waiter, const char *holder);
/* Records a command that prints only numbers, and returns their sum. */
RsProfile *rs_test_record_timed (const char *const *command, double *out_sum);

G_END_DECLS
