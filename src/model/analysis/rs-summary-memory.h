/* The summary's lines on the heap: who holds the peak, who leaks and who churns. */
#pragma once

#include "model/analysis/rs-summary.h"

G_BEGIN_DECLS

/* Adds to RS_SUMMARY_MEMORY, after the peaks of the counters. */
void rs_summary_add_heap (RsSummary *self, const RsScope *scope);
/* Says so if the heap that was seen is far below the resident size. */
void rs_summary_add_heap_caveats (RsSummary *self, const RsScope *scope);

G_END_DECLS
