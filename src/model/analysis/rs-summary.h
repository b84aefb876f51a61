/* The answers that a profile gives without being asked, as lines of text that each lead to their proof. The
 * window and `ringside report` only lay them out. Immutable. */
#pragma once

#include "model/markers/rs-marker.h"
#include "model/profile/rs-notes.h"
#include "model/stacks/rs-call-paths.h"
#include "model/stacks/rs-shown-state.h"
#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

typedef enum
{
  RS_SUMMARY_NOTES,
  RS_SUMMARY_CAUSES,
  RS_SUMMARY_JOBS,
  RS_SUMMARY_LATENCY,
  RS_SUMMARY_STALLS,
  RS_SUMMARY_TIME,
  RS_SUMMARY_FUNCTIONS,
  RS_SUMMARY_LIBRARIES,
  RS_SUMMARY_PATH,
  RS_SUMMARY_EVENTS,
  RS_SUMMARY_KERNEL,
  RS_SUMMARY_MARKERS,
  RS_SUMMARY_TASKS,
  RS_SUMMARY_MEMORY,
  RS_SUMMARY_CAVEATS,
  RS_N_SUMMARY_SECTIONS,
} RsSummarySection;

/* Whether its lines are short enough to have their detail beside them. */
static inline gboolean
rs_summary_section_is_brief (RsSummarySection section)
{
  return section == RS_SUMMARY_CAUSES || section == RS_SUMMARY_JOBS || section == RS_SUMMARY_KERNEL
         || section == RS_SUMMARY_FUNCTIONS || section == RS_SUMMARY_PATH || section == RS_SUMMARY_MARKERS
         || section == RS_SUMMARY_MEMORY || section == RS_SUMMARY_EVENTS || section == RS_SUMMARY_LIBRARIES;
}

typedef enum
{
  RS_PROOF_NONE,
  RS_PROOF_FLAME,
  RS_PROOF_FUNCTIONS,
  RS_PROOF_STACK_CHART,
  RS_PROOF_MARKERS,
  RS_PROOF_PROCESSES,
  RS_PROOF_THREADS,
  RS_PROOF_SYSCALLS,
  RS_PROOF_NOTE,
} RsProofView;

/* What to show. The rest is RS_NONE, or an empty range, where it does not matter. */
typedef struct
{
  RsProofView view;
  RsThreadIndex thread; /* RS_NONE: all of the summary's. */
  RsThreadIndex other_thread;
  RsRange range;
  RsWeight weight;
  RsFuncIndex func;
  RsStackIndex stack;
  guint32 marker; /* In `thread`. */
  guint32 wait;   /* In `thread`. */
  RsFrameFilter frames;
  gboolean offers_names; /* Downloading symbols might mend what the line tells of. */
  guint note;            /* For RS_PROOF_NOTE. */
} RsProof;

#define RS_PROOF_INIT(view_)                                                                                 \
  ((RsProof){ (view_), RS_NONE, RS_NONE, { 0, 0 }, RS_NONE, RS_NONE, RS_NONE, RS_NONE, RS_NONE })

/* Texts are plain and may come from the profile, so escape them for markup or a terminal. */
typedef struct
{
  RsFigure figure; /* May be empty. */
  char *title;
  char *detail;                     /* Or NULL. */
  double share;                     /* From 0 to 1, for a bar; 0 for none. */
  double states[RS_N_SHOWN_STATES]; /* In RS_SUMMARY_TIME, the shares of the thread's wall time, */
  double wall_ns;                   /* which is this. */
  RsProof proof;
} RsSummaryLine;

typedef struct
{
  RsProfile *profile;
  char *headline; /* Elapsed and CPU time, threads, and how the program ended. */
  char *titles[RS_N_SUMMARY_SECTIONS];
  GArray *lines[RS_N_SUMMARY_SECTIONS]; /* RsSummaryLine; a section may be empty. */
} RsSummary;

/* The scope's weight ranks the functions, of which there are at most @n_functions. */
RsSummary *rs_summary_new (const RsProfile *profile, const RsScope *scope, guint n_functions);
void rs_summary_free (RsSummary *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsSummary, rs_summary_free)

/* Lists those of @notes that concern @range, in place of the profile's own. */
void rs_summary_set_notes (RsSummary *self, const RsNotes *notes, RsRange range);

/* The summary's caveats alone, as sentences, and without the profile's own warnings. */
GStrv rs_summary_list_caveats (const RsProfile *profile, const RsScope *scope);
/* The caveat for figures that are marked as estimates; @estimated is the whole of such weight. */
char *rs_summary_describe_estimate (RsFigure estimated);

/* As plain text. @append adds each text that may come from the profile; NULL adds it as it is. */
void rs_summary_append_text (const RsSummary *self, GString *text,
                             void (*append) (GString *text, const char *untrusted));

G_END_DECLS
