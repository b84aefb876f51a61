/* Profiles for tests and benchmarks: written as text, or made up from a seed. */
#pragma once

#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

/* The stack of "main;run;work", outermost first. A name that ends in ".js" is a script function. */
RsStackIndex rs_test_intern_stack (RsBuilder *builder, const char *names);
/* One thread, "main", with a running sample of 1 ms for each stack in @stacks, which spaces separate. */
RsProfile *rs_test_profile_from_text (const char *stacks);

typedef struct
{
  guint32 seed;
  guint n_threads;
  guint n_funcs;
  guint n_stacks;
  guint max_depth;
  /* Each of these is shared among the threads. */
  guint n_samples;
  guint n_markers;
  guint n_spans;
  guint n_allocations;
} RsTestShape;

/* Has something in every table, and the same for the same shape. */
RsProfile *rs_test_profile_generate (const RsTestShape *shape);

/* Fails the test unless the two hold the same rows. */
void rs_test_assert_same_profile (const RsProfile *actual, const RsProfile *expected);

G_END_DECLS
