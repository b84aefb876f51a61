/* The start page's lists of unsaved recordings and recent profiles. Any of them can be opened, or put on one
 * side of a comparison. */
#pragma once

#include <adwaita.h>

G_BEGIN_DECLS

#define RS_TYPE_PAST_RUNS (rs_past_runs_get_type ())
G_DECLARE_FINAL_TYPE (RsPastRuns, rs_past_runs, RS, PAST_RUNS, AdwBin)

G_END_DECLS
