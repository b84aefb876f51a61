/* The options that reshape stacks, and their translation from names to a profile's functions. */
#pragma once

#include "model/stacks/rs-call-paths.h"
#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

typedef struct
{
  GStrv transforms;
  char *frames;
  char *search;
  gboolean inverted;
  gboolean keeps_own_code;
} RsFilterOptions;

void rs_filter_options_add (RsFilterOptions *self, GOptionContext *context);
/* Refuses what no profile could make right, before any time is spent on one. */
gboolean rs_filter_options_check (const RsFilterOptions *self, GError **error);
void rs_filter_options_clear (RsFilterOptions *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RsFilterOptions, rs_filter_options_clear)

/* Names are looked for in what @scope holds after the transforms before them. */
RsCallPaths *rs_filter_options_apply (const RsFilterOptions *self, const RsProfile *profile,
                                      const RsScope *scope, GError **error);

G_END_DECLS
