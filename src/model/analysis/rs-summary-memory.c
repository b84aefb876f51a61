#include "model/analysis/rs-summary-memory.h"

void
rs_summary_add_heap (RsSummary *self, const RsScope *scope)
{
}

void
rs_summary_add_heap_caveats (RsSummary *self, const RsScope *scope)
{
}
