/* Shared by the document's files. Every func here is one of the current results' paths. */
#pragma once

#include "app/document/rs-view-state.h"

G_BEGIN_DECLS

/* What has to be computed again. */
typedef enum
{
  RS_STALE_PATHS = 1 << 0,
  RS_STALE_WEIGHTS = 1 << 1,
  RS_STALE_TREE = 1 << 2,
  RS_STALE_MATCHES = 1 << 3,
  RS_STALE_NOTES = 1 << 4, /* Those on functions. Views learn of them with a new tree. */
} RsStale;

struct _RsDocument
{
  GObject parent_instance;

  RsProfile *profile;
  RsViewState *state;
  gboolean has_default_threads; /* Not chosen by the user, so new threads of a recording join them. */
  char *search;
  gboolean search_filters;

  GPtrArray *past; /* RsViewState, the nearest last. */
  GPtrArray *future;
  RsChange burst; /* What the last step changed, if more of the same may join it. */
  gint64 burst_time_us;
  gboolean burst_held;

  RsCallTree *tree;
  RsMatches *matches;
  RsStale stale;
  gboolean computing;
  gboolean is_reshaping; /* The tree is not yet that of the transforms, frames and direction. */
  guint n_works;

  RsSelection selection;
  GArray *selected_path;      /* Of a node; it outlasts ranges in which the node does not occur. */
  RsStackIndex pending_stack; /* To be selected in the next tree. */
  GArray *typed_ahead;        /* RsTransformKind, for the selection in the tree that is to come. */
  RsFuncIndex source;
  RsCodeView code_view;
  RsCodeCursor code_cursor;

  RsNotes *notes;
  RsNotes *saved_notes;
  guint chosen_note;
  GHashTable *func_notes; /* From a function to an RsNotes with its one note. */
};

void rs_document_emit (RsDocument *self, RsChange changes);

/* rs-document-results.c */
void rs_document_recompute (RsDocument *self, RsStale stale);
void rs_matches_free (RsMatches *self);

/* rs-document-notes.c. The first two return what changed. */
RsChange rs_document_read_notes (RsDocument *self);
/* After functions of @before have got other names in @after. */
RsChange rs_document_rename_notes (RsDocument *self, const RsProfile *before, const RsProfile *after,
                                   const RsFuncMap *map);
/* Any thread may call it. */
GHashTable *rs_func_notes_new (const RsNotes *notes, const RsProfile *profile);

/* rs-document-selection.c. Finds the selection in the tree that has replaced @old_tree, which may be NULL,
 * as may @map. Returns what changed. */
RsChange rs_document_follow_selection (RsDocument *self, RsCallTree *old_tree, const RsFuncMap *map);
/* The last snapshot of a recording settles its waits. Returns what changed. */
RsChange rs_document_drop_lost_wait (RsDocument *self);
/* Applies what was asked for while the tree lagged behind. */
void rs_document_catch_up (RsDocument *self);

G_END_DECLS
