/* The costs of functions and of the calls between them, from a format that has no stacks; and the stacks that
 * are inferred from those.
 *
 * The stacks add up to each function's own cost and its total, and to the cost of each call whose callee
 * is in no cycle. Where a function has several callers, the file does not say which of them led to which of
 * its callees: each caller then gets the same mix, and the frames below are of the category
 * RS_INFERRED_CATEGORY.
 */
#pragma once

#include "formats/io/rs-input.h"
#include "model/profile/rs-weight.h"

G_BEGIN_DECLS

typedef struct RsCallGraph RsCallGraph;

/* Functions are rows of @builder. Its named weights so far are what the costs measure, the default first. */
RsCallGraph *rs_call_graph_new (RsBuilder *builder);
void rs_call_graph_free (RsCallGraph *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsCallGraph, rs_call_graph_free)

/* For a format that gives each cost once, which spares looking for it among the earlier ones. */
void rs_call_graph_expect_no_repeats (RsCallGraph *self);

/* A reader stops once it is, and rs_call_graph_finish () then fails. */
gboolean rs_call_graph_is_full (const RsCallGraph *self);

/* These two give the sums to add to, one for each weight. They move at the next call of either. */
double *rs_call_graph_get_own_costs (RsCallGraph *self, RsFuncIndex func, guint32 line);
/* What @n_calls from that line cost, with all that the callee called. */
double *rs_call_graph_add_calls (RsCallGraph *self, RsFuncIndex func, guint32 line, RsFuncIndex callee,
                                 double n_calls);
/* Calls whose caller the file does not have. */
void rs_call_graph_add_outside_calls (RsCallGraph *self, RsFuncIndex callee, double n_calls);

/* The calls within a cycle count the same cost many times, so its functions' totals do not follow from them.
 * These say what a file knows besides: the total in the default weight, or that @func never runs within
 * itself. */
void rs_call_graph_set_total (RsCallGraph *self, RsFuncIndex func, double total);
void rs_call_graph_set_not_recursive (RsCallGraph *self, RsFuncIndex func);

/* For a graph without calls: makes one function of those that differ only in their file. The costliest file
 * keeps its lines. */
void rs_call_graph_merge_namesakes (RsCallGraph *self);

/* Gives @thread the stacks, and the profile a weight for calls if any were counted. */
gboolean rs_call_graph_finish (RsCallGraph *self, RsThread *thread, GCancellable *cancellable,
                               GError **error);

G_END_DECLS
