/* What `ringside report` was asked for, and its ways to print it. */
#pragma once

#include "cli/rs-subject.h"
#include "model/stacks/rs-call-tree.h"

G_BEGIN_DECLS

typedef struct
{
  const RsSubject *subject;
  RsCallPaths *paths;
  const RsProfile *with_scopes; /* If it shows markers: the subject's, with its scopes among them. */
  const char *search;
  guint top; /* How many functions, tree nodes or marker names to list. */
  gboolean inverted;
  gboolean shows_functions;
  gboolean shows_tree;
  gboolean shows_markers;
} RsReport;

/* The profile's warnings are part of it. */
gboolean rs_report_print_summary (const RsReport *self, GError **error);
gboolean rs_report_print_text (const RsReport *self, GError **error);
gboolean rs_report_print_json (const RsReport *self, GError **error);

RsStackWeights *rs_report_weigh_thread (const RsReport *self, RsThreadIndex thread);
/* The RsNodeIndex of the heaviest nodes, each before its children and after its parent. */
GArray *rs_report_list_nodes (const RsReport *self, RsCallTree *tree);
/* RsMarkerStats of those threads. */
GArray *rs_report_list_markers (const RsReport *self, const RsThreadIndex *threads, guint32 n_threads);

G_END_DECLS
