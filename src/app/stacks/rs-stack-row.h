/* A function or a node with its figures, and how every stack view words them. */
#pragma once

#include "app/document/rs-view.h"
#include "app/table/rs-table-view.h"
#include "app/widgets/rs-tip.h"
#include "model/base/rs-units.h"
#include "model/compare/rs-weight-comparison.h"
#include "model/stacks/rs-call-stats.h"
#include "model/stacks/rs-function-list.h"

G_BEGIN_DECLS

/* The document's results at one moment. It holds references, and any thread may read it. */
typedef struct
{
  RsCallPaths *paths;
  RsStackWeights *weights;
  RsScope scope;
  double total;                   /* Of the stacks that are shown: the base of percentages. */
  const RsComparison *comparison; /* Or NULL. Sums then add both sides, and only differences are shown. */
  GHashTable *func_notes;
} RsBasis;

/* The document must have a tree. */
void rs_basis_init (RsBasis *self, RsDocument *document);
void rs_basis_clear (RsBasis *self);
/* Whether the weights come from traced calls, and so are exact. */
gboolean rs_basis_is_traced (const RsBasis *self);
/* Whether they are times that come from samples. */
gboolean rs_basis_is_sampled (const RsBasis *self);
/* Whether entries have the figures of their calls. */
gboolean rs_basis_has_calls (const RsBasis *self);
/* Whether entries have a waiting part. */
gboolean rs_basis_mixes_waits (const RsBasis *self);
/* The waiting part of such weights. This reads every sample in the range. */
RsStackWeights *rs_basis_weigh_waits (const RsBasis *self);
/* Whether the search finds @func. While a view lags behind the document, nothing is found. */
gboolean rs_basis_matches (const RsBasis *self, RsDocument *document, RsFuncIndex func);
/* "+12.0 ms" */
RsFigure rs_basis_format_difference (const RsBasis *self, const RsDifference *difference);
/* The title of a view that has nothing to show. */
const char *rs_basis_get_empty_title (const RsBasis *self);

typedef struct
{
  RsFunctionRow sums; /* Its func is RS_NONE for the whole tree. */
  RsCategoryIndex category;
  gboolean inlined;
  double wait;                /* The part of the total that was spent waiting, where that is known. */
  const RsCallFigures *calls; /* Or NULL. */
  gboolean compared;
  RsDifference total_difference;
  RsDifference self_difference;
} RsStackRow;

static inline RsStackRow
rs_stack_row_from_node (RsCallNode node)
{
  return (
      RsStackRow){ { node.func, node.self, node.total, node.self_count, node.total_count, node.estimated },
                   node.category,
                   node.inlined };
}

/* Sets the differences from the entry's @sums in each layer of @change. */
void rs_stack_row_compare (RsStackRow *self, const RsWeightComparison *change, const RsFunctionRow *sums);
/* Orange for more, blue for less, the stronger the greater the change; grey within the noise. */
GdkRGBA rs_difference_get_fill (const RsDifference *difference);

const char *rs_stack_row_get_name (const RsStackRow *self, const RsBasis *basis);
/* The note on its function, behind a sign that says so; or NULL. */
char *rs_stack_row_dup_note (const RsStackRow *self, const RsBasis *basis);
GdkRGBA rs_stack_row_get_fill (const RsStackRow *self, const RsBasis *basis);
gboolean rs_stack_row_is_waiting (const RsStackRow *self);
/* The name of a function's library, or else of its file. */
const char *rs_func_get_home (const RsCallPaths *paths, RsFuncIndex index);
/* Per function, the category of its first path. */
RsCategoryIndex *rs_call_paths_dup_func_categories (const RsCallPaths *paths);

/* Calls @add for each figure of the entry. */
void rs_stack_row_list_figures (const RsStackRow *self, const RsBasis *basis, RsFactFunc add,
                                gpointer target);
/* The same for the function's library, file and category. */
void rs_stack_row_list_origin (const RsStackRow *self, const RsBasis *basis, RsFactFunc add, gpointer target);
void rs_stack_row_fill_tip (const RsStackRow *self, const RsBasis *basis, RsTip *tip);
/* The name and the figures on one line, for the clipboard and for screen readers. */
char *rs_stack_row_dup_summary (const RsStackRow *self, const RsBasis *basis);

G_END_DECLS
