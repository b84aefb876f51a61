/* What `ringside report` was asked for, and its ways to print it. */
#pragma once

#include "cli/rs-subject.h"
#include "formats/io/rs-json-writer.h"
#include "model/stacks/rs-call-tree.h"

G_BEGIN_DECLS

typedef struct
{
  const RsSubject *subject;
  RsCallPaths *paths;
  const RsProfile *with_scopes; /* If it shows markers, frames or the summary: the subject's, with its scopes
                                   among them. */
  const char *search;
  guint top; /* How many functions, tree nodes or marker names to list. */
  gboolean top_was_named;
  gboolean inverted;
  gboolean shows_functions;
  gboolean shows_tree;
  gboolean shows_markers;
  gboolean shows_processes;
  gboolean shows_threads;
  gboolean shows_locks;
  gboolean shows_latency;
  gboolean shows_syscalls;
} RsReport;

/* Whether it shows any list that is not one of stacks. */
static inline gboolean
rs_report_shows_tables (const RsReport *self)
{
  return self->shows_markers || self->shows_processes || self->shows_threads || self->shows_locks
         || self->shows_latency || self->shows_syscalls;
}

/* The profile's warnings are part of it. */
gboolean rs_report_print_summary (const RsReport *self, GError **error);
gboolean rs_report_print_text (const RsReport *self, GError **error);
gboolean rs_report_print_json (const RsReport *self, GError **error);

/* The parts of the text. */
void rs_report_append_summary (const RsReport *self, GString *out,
                               void (*append) (GString *out, const char *untrusted));
void rs_report_append_processes (const RsReport *self, GString *out);
void rs_report_append_threads (const RsReport *self, GString *out);
void rs_report_append_locks (const RsReport *self, GString *out);
void rs_report_append_latency (const RsReport *self, GString *out);
void rs_report_append_syscalls (const RsReport *self, GString *out);

/* The members of the JSON. */
void rs_report_write_processes (const RsReport *self, RsJsonWriter *out);
void rs_report_write_locks (const RsReport *self, RsJsonWriter *out);
void rs_report_write_latency (const RsReport *self, RsJsonWriter *out);
void rs_report_write_syscalls (const RsReport *self, RsJsonWriter *out);
void rs_report_write_usage (const RsUsage *usage, RsJsonWriter *out);

RsStackWeights *rs_report_weigh_thread (const RsReport *self, RsThreadIndex thread);
/* The RsNodeIndex of the heaviest nodes, each before its children and after its parent. */
GArray *rs_report_list_nodes (const RsReport *self, RsCallTree *tree);
/* RsMarkerStats of those threads. */
GArray *rs_report_list_markers (const RsReport *self, const RsThreadIndex *threads, guint32 n_threads);

G_END_DECLS
