/* What the tests of memory ask of a profile. */
#pragma once

#include "model/profile/rs-weight.h"

G_BEGIN_DECLS

typedef struct
{
  double weight, variance;
} RsTestAmount;

/* Over all threads, of the stacks that have the space-separated @names, outermost first. */
RsTestAmount rs_test_weigh_range (const RsProfile *profile, RsWeight weight, const char *names,
                                  RsRange range);
double rs_test_weigh (const RsProfile *profile, RsWeight weight, const char *names);
/* Over all threads and all time, as text. */
char *rs_test_summarize (const RsProfile *profile);

G_END_DECLS
