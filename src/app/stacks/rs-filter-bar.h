/* The weight, inversion and frame filter of a page of stacks, and a chip for each transform. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

typedef enum
{
  RS_PAGE_WEIGHT = 1 << 0, /* The bar above the page offers the choice of weight, */
  RS_PAGE_INVERT = 1 << 1, /* inversion, */
  RS_PAGE_FRAMES = 1 << 2, /* and the frame filter and the transforms' chips. */
  RS_PAGE_STACKS = RS_PAGE_WEIGHT | RS_PAGE_INVERT | RS_PAGE_FRAMES,
} RsPageFlags;

#define RS_TYPE_FILTER_BAR (rs_filter_bar_get_type ())
G_DECLARE_FINAL_TYPE (RsFilterBar, rs_filter_bar, RS, FILTER_BAR, RsView)

void rs_filter_bar_set_flags (RsFilterBar *self, RsPageFlags flags);
void rs_filter_bar_set_narrow (RsFilterBar *self, gboolean narrow);

G_END_DECLS
