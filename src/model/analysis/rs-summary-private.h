/* The parts of rs_summary_new (). */
#pragma once

#include "model/analysis/rs-summary.h"

G_BEGIN_DECLS

/* How many lines a section has at most. */
#define RS_SUMMARY_LINES 5

RsSummary *rs_summary_new_empty (const RsProfile *profile);
/* The weights by which a summary ranks functions. */
RsStackWeights *rs_summary_weigh (const RsProfile *profile, const RsScope *scope);

/* Takes @title and @detail. The line stays where it is until the next is added. */
RsSummaryLine *rs_summary_add_line (RsSummary *self, RsSummarySection section, RsFigure figure, char *title,
                                    char *detail, RsProofView view);

/* Also writes the headline. */
void rs_summary_add_time (RsSummary *self, const RsScope *scope);
/* Returns the length of the longest that was not a wait for other work to end. */
gint64 rs_summary_add_stalls (RsSummary *self, const RsScope *scope);
/* The hottest functions and path, and the caveats about their stacks. Returns the hottest function's own
 * time, or 0 if the weight is no time. */
double rs_summary_add_functions (RsSummary *self, const RsScope *scope, guint n_functions);
void rs_summary_add_losses (RsSummary *self, const RsScope *scope);
void rs_summary_add_stack_caveats (RsSummary *self, const RsStackWeights *weights);
void rs_summary_add_markers (RsSummary *self, const RsScope *scope);
void rs_summary_add_tasks (RsSummary *self, const RsScope *scope);
void rs_summary_add_memory (RsSummary *self, const RsScope *scope);

G_END_DECLS
