#include "app/workspace/rs-page-registry.h"

#include <glib/gi18n.h>

#include "app/listings/rs-listing-page.h"
#include "app/markers/rs-marker-page.h"
#include "app/stacks/rs-flame-graph.h"
#include "app/stacks/rs-functions-page.h"
#include "app/stacks/rs-sides-page.h"
#include "app/stacks/rs-stack-chart.h"
#include "app/stacks/rs-tree-page.h"
#include "app/workspace/rs-summary-page.h"

/* clang-format off */
const RsPage rs_pages[] = {
  { "summary", N_("Summary"), rs_summary_page_get_type, 0 },
  { "tree", N_("Tree"), rs_tree_page_get_type, RS_PAGE_STACKS },
  { "flame", N_("Flame"), rs_flame_graph_get_type, RS_PAGE_STACKS },
  { "sides", N_("Side by Side"), rs_sides_page_get_type, RS_PAGE_STACKS, rs_sides_page_applies },
  { "functions", N_("Functions"), rs_functions_page_get_type, RS_PAGE_WEIGHT | RS_PAGE_FRAMES },
  { "stacks", N_("Over Time"), rs_stack_chart_get_type, RS_PAGE_WEIGHT | RS_PAGE_FRAMES },
  { "markers", N_("Markers"), rs_marker_page_get_type, 0, rs_marker_page_applies },
  { "waits", N_("Waits"), rs_waits_page_get_type, 0, rs_waits_page_applies },
  { "processes", N_("Processes"), rs_processes_page_get_type, 0, rs_processes_page_applies },
  { NULL },
};
/* clang-format on */
