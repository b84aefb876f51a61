/* The outcome of `ringside diff`, and its ways to print it. */
#pragma once

#include "cli/rs-subject.h"
#include "model/analysis/rs-comparison.h"

G_BEGIN_DECLS

typedef struct
{
  const RsCallPaths *paths;
  const RsSubject *subject; /* The comparison as one profile. */
  RsWeight weight;
  RsUnit unit;
  RsDifference whole;
  GArray *functions; /* RsFunctionDifference */
  guint top;
  gboolean is_regression;
} RsDiff;

gboolean rs_diff_print_text (const RsDiff *self, GError **error);
gboolean rs_diff_print_json (const RsDiff *self, GError **error);

G_END_DECLS
