/* What `ringside report` was asked for, and its ways to print it. */
#pragma once

#include "cli/rs-subject.h"
#include "formats/io/rs-json-writer.h"
#include "model/stacks/rs-call-tree.h"
#include "model/stacks/rs-function-list.h"

G_BEGIN_DECLS

typedef enum
{
  RS_QUESTION_LINES,
  RS_QUESTION_INSTRUCTIONS,
  RS_QUESTION_CALLERS,
  RS_QUESTION_CALLEES,
  RS_N_QUESTIONS,
} RsQuestionKind;

/* A question about one function. */
typedef struct
{
  char *name; /* NULL if it was not asked. */
  RsFunctionRow row;
  guint n_namesakes; /* Lighter functions that the name fits too. */
} RsQuestion;

typedef struct
{
  const RsSubject *subject;
  RsCallPaths *paths;
  RsCallPaths *unsearched_paths; /* If it shows events, which are searched themselves. */
  RsStackWeights *weights;       /* If there are questions. */
  RsQuestion questions[RS_N_QUESTIONS];
  const RsProfile *with_scopes; /* If it shows markers, frames or the summary: the subject's, with its scopes
                                   among them. */
  const char *const *symbol_folders; /* Or NULL. */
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
  gboolean shows_events;
} RsReport;

static inline gboolean
rs_report_asks_about_functions (const RsReport *self)
{
  for (RsQuestionKind kind = 0; kind < RS_N_QUESTIONS; kind++)
    if (self->questions[kind].name != NULL)
      return TRUE;
  return FALSE;
}

static inline gboolean
rs_report_shows_totals (const RsReport *self)
{
  return self->shows_markers || self->shows_processes || self->shows_threads || self->shows_locks
         || self->shows_latency || self->shows_syscalls;
}

/* Whether it shows any list that is not one of all stacks. */
static inline gboolean
rs_report_shows_tables (const RsReport *self)
{
  return rs_report_shows_totals (self) || self->shows_events || rs_report_asks_about_functions (self);
}

/* Whether JSON has the summary and every thread. A narrow question gets only its answer. */
static inline gboolean
rs_report_has_overview (const RsReport *self)
{
  return self->shows_functions || self->shows_tree || rs_report_shows_totals (self)
         || !rs_report_shows_tables (self);
}

/* Finds the functions that the questions name, and sets the weights. */
gboolean rs_report_find_functions (RsReport *self, GError **error);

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
void rs_report_append_events (const RsReport *self, GString *out);
void rs_report_append_answer (const RsReport *self, RsQuestionKind kind, GString *out);
void rs_report_append_instructions (const RsReport *self, GString *out);
/* The columns of self and total weight, as shares of @whole. */
void rs_report_append_cost_heading (GString *out, const char *last);
void rs_report_append_costs (const RsReport *self, const RsFunctionRow *whole, const RsFunctionRow *row,
                             GString *out);

/* The members of the JSON. */
void rs_report_write_instructions (const RsReport *self, RsJsonWriter *out);
void rs_report_write_events (const RsReport *self, RsJsonWriter *out);
void rs_report_write_answer (const RsReport *self, RsQuestionKind kind, RsJsonWriter *out);
void rs_report_write_processes (const RsReport *self, RsJsonWriter *out);
void rs_report_write_locks (const RsReport *self, RsJsonWriter *out);
void rs_report_write_latency (const RsReport *self, RsJsonWriter *out);
void rs_report_write_syscalls (const RsReport *self, RsJsonWriter *out);
void rs_report_write_usage (const RsUsage *usage, RsJsonWriter *out);

RsStackWeights *rs_report_weigh_thread (const RsReport *self, RsThreadIndex thread);
/* The RsNodeIndex of the heaviest nodes, each before its children and after its parent. */
GArray *rs_report_list_nodes (const RsReport *self, RsCallTree *tree);
/* Whether @tree has more than those @nodes. */
gboolean rs_report_omits_branches (RsCallTree *tree, const GArray *nodes);
/* RsMarkerStats of those threads. */
GArray *rs_report_list_markers (const RsReport *self, const RsThreadIndex *threads, guint32 n_threads);

G_END_DECLS
