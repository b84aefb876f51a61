/* Finds script functions in a profile. A path is names with semicolons between, which a stack must have in
 * that order. Each may have its class or package in front. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* Of the stack's innermost function. */
const char *rs_test_get_name (const RsProfile *profile, RsStackIndex stack);
const char *rs_test_get_file (const RsProfile *profile, RsStackIndex stack);
gboolean rs_test_is_named (const char *name, const char *wanted);

/* The first of @stacks that has the path, up to the end of that; or RS_NONE. */
RsStackIndex rs_test_find_path (const RsProfile *profile, const RsStackIndex *stacks, guint32 n_stacks,
                                const char *path);
/* The same among the samples of the first thread, where it must be. */
RsStackIndex rs_test_find_sampled (const RsProfile *profile, const char *path);

typedef struct
{
  const char *category;
  guint32 line; /* Of the last function of the path. */
  gboolean counts_waits;
} RsTestFilter;

double rs_test_sum_path_ms (const RsProfile *profile, const char *path, RsTestFilter filter);

G_END_DECLS
