/* The parts of rs_summary_new (). */
#pragma once

#include "model/analysis/rs-summary.h"

G_BEGIN_DECLS

/* The most causes, jobs, markers or leaks that are listed. */
#define RS_SUMMARY_LINES 5

RsSummary *rs_summary_new_empty (const RsProfile *profile);

/* Takes @title and @detail. The line stays where it is until the next is added. */
RsSummaryLine *rs_summary_add_line (RsSummary *self, RsSummarySection section, RsFigure figure, char *title,
                                    char *detail, RsProofView view);

/* How long after the profile's start. */
RsFigure rs_summary_format_time (const RsSummary *self, gint64 time_ns);
/* "worker and 2 other threads" */
char *rs_summary_dup_threads_title (const RsProfile *profile, RsThreadIndex thread, guint n_threads);

void rs_summary_add_causes (RsSummary *self, const RsScope *scope);
void rs_summary_add_jobs (RsSummary *self, const RsScope *scope);
void rs_summary_add_stalls (RsSummary *self, const RsScope *scope);
void rs_summary_add_frames (RsSummary *self, const RsScope *scope);
void rs_summary_add_turns (RsSummary *self, const RsScope *scope);
void rs_summary_add_pauses (RsSummary *self, const RsScope *scope);
/* Also writes the headline. */
void rs_summary_add_time (RsSummary *self, const RsScope *scope);
/* The hottest functions and path, and the caveats about their stacks. */
void rs_summary_add_functions (RsSummary *self, const RsScope *scope, guint n_functions);
void rs_summary_add_kernel (RsSummary *self, const RsScope *scope);
void rs_summary_add_losses (RsSummary *self, const RsScope *scope);
void rs_summary_add_stack_caveats (RsSummary *self, const RsStackWeights *weights);
void rs_summary_add_estimate_caveat (RsSummary *self, const RsStackWeights *weights);
void rs_summary_add_markers (RsSummary *self, const RsScope *scope);
void rs_summary_add_tasks (RsSummary *self, const RsScope *scope);
void rs_summary_add_memory (RsSummary *self, const RsScope *scope);

G_END_DECLS
