/* A whole chain at a glance: a row for each of its threads, stretched over the time that it takes. */
#pragma once

#include "app/chart/rs-chart.h"
#include "model/markers/rs-chain.h"

G_BEGIN_DECLS

#define RS_TYPE_CHAIN_CHART (rs_chain_chart_get_type ())
G_DECLARE_FINAL_TYPE (RsChainChart, rs_chain_chart, RS, CHAIN_CHART, RsChart)

/* Borrows both until the next call; @chain may be NULL. Returns the height that the rows take. */
int rs_chain_chart_set_chain (RsChainChart *self, const RsProfile *profile, const RsChain *chain);

G_END_DECLS
