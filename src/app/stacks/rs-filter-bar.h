/* The weight, inversion and frame filter of a page of stacks, and a chip for each transform. */
#pragma once

#include "app/workspace/rs-page-registry.h"

G_BEGIN_DECLS

#define RS_TYPE_FILTER_BAR (rs_filter_bar_get_type ())
G_DECLARE_FINAL_TYPE (RsFilterBar, rs_filter_bar, RS, FILTER_BAR, RsView)

void rs_filter_bar_set_flags (RsFilterBar *self, RsPageFlags flags);

G_END_DECLS
