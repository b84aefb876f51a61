/* One open profile and everything that its views agree on. Main thread only.
 *
 * Time has three levels. The bounds are the innermost committed range, or the whole profile. Within them the
 * viewport is what the time axis shows, and the preview is the range that was dragged out. Queries cover
 * the preview if there is one, else the bounds; zooming never changes a total.
 *
 * Every setter emits "changed" (RsChange flags) at once. Paths, weights and the tree follow from a worker
 * thread, as RS_CHANGE_TREE; until then the previous ones stay valid, on their own snapshot. So describe a
 * function with rs_document_get_paths (), and its profile, never with rs_document_get_profile (). */
#pragma once

#include "model/profile/rs-notes.h"
#include "model/stacks/rs-call-tree.h"
#include "model/stacks/rs-flame-layout.h"
#include "model/stacks/rs-wait-targets.h"

G_BEGIN_DECLS

typedef enum
{
  /* A new snapshot. Threads, markers and spans keep their indexes; after new symbols, functions do not. */
  RS_CHANGE_PROFILE = 1 << 0,
  RS_CHANGE_THREADS = 1 << 1,
  RS_CHANGE_BOUNDS = 1 << 2,
  RS_CHANGE_VIEWPORT = 1 << 3,
  RS_CHANGE_RANGE = 1 << 4, /* The preview, or the bounds. */
  RS_CHANGE_WEIGHT = 1 << 5,
  RS_CHANGE_FILTER = 1 << 6, /* Transforms, the frame filter or inversion. */
  RS_CHANGE_SEARCH = 1 << 7,
  RS_CHANGE_SELECTION = 1 << 8,
  RS_CHANGE_TREE = 1 << 9,     /* New paths, weights or tree. */
  RS_CHANGE_MATCHES = 1 << 10, /* The functions that the search finds. */
  RS_CHANGE_SOURCE = 1 << 11,
  RS_CHANGE_STATUS = 1 << 12, /* Busy, or whether Back and Forward lead anywhere. */
  RS_CHANGE_NOTES = 1 << 13,  /* The notes, which of them is chosen, or whether they are saved. */
  RS_CHANGE_ALL = (1 << 14) - 1,
} RsChange;

typedef enum
{
  RS_SELECTION_NONE,
  RS_SELECTION_NODE,
  RS_SELECTION_FUNCTION,
  RS_SELECTION_MARKER,
  RS_SELECTION_SPAN,
  RS_SELECTION_WAIT,
  RS_SELECTION_WAKE, /* What a wait's waker did, from its own last wait until it woke the other. */
} RsSelectionKind;

/* By RsSelectionKind, and then NULL. */
extern const char *const rs_selection_kind_names[];

typedef struct
{
  RsSelectionKind kind;
  RsFuncIndex func;     /* In the document's paths; RS_NONE for a marker or nothing. */
  RsNodeIndex node;     /* In the document's tree, or RS_NODE_TOP. */
  RsThreadIndex thread; /* Of an event: a marker, span, wait or wake. */
  guint32 row;          /* In the thread's markers, or in the span's level. */
  guint32 depth;        /* The span's level. */
  RsWaitRef wait;       /* Of a wait or wake. */
} RsSelection;

static inline gboolean
rs_selection_has_wait (const RsSelection *self)
{
  return self->kind == RS_SELECTION_WAIT || self->kind == RS_SELECTION_WAKE;
}

static inline gboolean
rs_selection_is_event (const RsSelection *self)
{
  return self->kind == RS_SELECTION_MARKER || self->kind == RS_SELECTION_SPAN || rs_selection_has_wait (self);
}

#define RS_TYPE_DOCUMENT (rs_document_get_type ())
G_DECLARE_FINAL_TYPE (RsDocument, rs_document, RS, DOCUMENT, GObject)

RsDocument *rs_document_new (RsProfile *profile);

RsProfile *rs_document_get_profile (RsDocument *self);
/* For a recording that has grown, or names that came late. Ranges, transforms and the selection stay. */
void rs_document_replace_profile (RsDocument *self, RsProfile *profile);
/* Chooses the weight and threads anew, as for a file, unless the user has begun to explore. */
void rs_document_restore_defaults (RsDocument *self);

/* ---- Threads. At least one is selected if the profile has any. They are in ascending order. ---- */

gboolean rs_document_has_thread (RsDocument *self, RsThreadIndex thread);
void rs_document_set_threads (RsDocument *self, const RsThreadIndex *threads, guint32 n_threads);
void rs_document_select_all_threads (RsDocument *self);
void rs_document_toggle_thread (RsDocument *self, RsThreadIndex thread);

/* ---- Time ---- */

RsRange rs_document_get_bounds (RsDocument *self);
/* What queries cover. */
RsRange rs_document_get_range (RsDocument *self);
/* @range, or RS_RANGE_ALL if it is the whole profile: that also has what lies on its very end. */
RsRange rs_document_open_range (RsDocument *self, RsRange range);
/* The threads, range and weight together. It is valid until the next change. */
RsScope rs_document_get_scope (RsDocument *self);

#define RS_MIN_VIEWPORT_NS 100

RsRange rs_document_get_viewport (RsDocument *self);
/* Moved and cut to fit the bounds. A burst of these is one step of the history. */
void rs_document_set_viewport (RsDocument *self, RsRange viewport);
/* Pans, and zooms out if it must, until @range is in view. */
void rs_document_reveal (RsDocument *self, RsRange range);

/* What the flame graph shows, measured by a node, so that it follows that node into other trees. */
typedef struct
{
  const RsFuncIndex *path;
  guint32 path_length;
  RsFlameExtent extent; /* The node's own box runs from 0 to 1. */
} RsFlameZoom;

/* It is valid until the next change, and counts as RS_CHANGE_VIEWPORT. */
RsFlameZoom rs_document_get_flame_zoom (RsDocument *self);
void rs_document_set_flame_zoom (RsDocument *self, RsFlameZoom zoom);

gboolean rs_document_get_preview (RsDocument *self, RsRange *out_range);
/* A burst of these is one step of the history. */
void rs_document_set_preview (RsDocument *self, RsRange range);
void rs_document_clear_preview (RsDocument *self);

/* Makes @range the bounds, as a new breadcrumb. */
void rs_document_commit_range (RsDocument *self, RsRange range);
const RsRange *rs_document_get_committed_ranges (RsDocument *self, guint *out_n_ranges);
/* Keeps the first @n_ranges breadcrumbs. */
void rs_document_pop_ranges (RsDocument *self, guint n_ranges);

/* ---- What stacks weigh and how they are shown ---- */

RsWeight rs_document_get_weight (RsDocument *self);
void rs_document_set_weight (RsDocument *self, RsWeight weight);
gboolean rs_document_get_inverted (RsDocument *self);
void rs_document_set_inverted (RsDocument *self, gboolean inverted);
RsFrameFilter rs_document_get_frames (RsDocument *self);
void rs_document_set_frames (RsDocument *self, RsFrameFilter frames);

const RsTransform *rs_document_get_transforms (RsDocument *self, guint *out_n_transforms);
/* Copies @transform. */
void rs_document_add_transform (RsDocument *self, const RsTransform *transform);
/* Whether the selection gives @kind something to work on. */
gboolean rs_document_can_transform (RsDocument *self, RsTransformKind kind);
/* If an earlier transform is still being computed, this waits for what that leaves selected. */
void rs_document_transform_selection (RsDocument *self, RsTransformKind kind);
void rs_document_remove_transform (RsDocument *self, guint position);
/* Removes all transforms and the frame filter. */
void rs_document_clear_filters (RsDocument *self);

/* Never NULL. Views highlight what matches, and hide the rest only if the search filters. */
const char *rs_document_get_search (RsDocument *self);
void rs_document_set_search (RsDocument *self, const char *search);
gboolean rs_document_get_search_filters (RsDocument *self);
void rs_document_set_search_filters (RsDocument *self, gboolean filters);

/* ---- Results. Each is NULL until the first has been computed. Take a reference to keep one past the next
 * change. Paths and weights may go to any thread; the tree must stay on the main one. ---- */

RsCallPaths *rs_document_get_paths (RsDocument *self);
RsStackWeights *rs_document_get_weights (RsDocument *self);
RsCallTree *rs_document_get_tree (RsDocument *self);

typedef struct
{
  guint8 *funcs;    /* A flag per func of the paths. */
  guint8 *stacks;   /* A flag per stack: its path has such a func. */
  guint32 n_funcs;  /* Those that match and have any weight. */
  double weight;    /* Of the stacks that match. */
  double estimated; /* The part of that whose stacks are estimated. */
} RsMatches;

/* NULL without a search. */
const RsMatches *rs_document_get_matches (RsDocument *self);

/* Whether a result is still to come, the document's own or a view's. A view that computes on a worker
 * brackets that with begin and end, so that the spinner, the tests and the benchmark wait for it too. */
gboolean rs_document_is_busy (RsDocument *self);
/* Whether the document's own results lag behind its settings. */
gboolean rs_document_is_computing (RsDocument *self);
void rs_document_begin_work (RsDocument *self);
void rs_document_end_work (RsDocument *self);

/* ---- The one selection. A node is found again in each new tree, and RS_CHANGE_SELECTION then comes with
 * RS_CHANGE_TREE only if it is another node than before. ---- */

RsSelection rs_document_get_selection (RsDocument *self);
void rs_document_select_node (RsDocument *self, RsNodeIndex node);
/* Selects the node that shows @stack, as soon as there is a tree that has it. */
void rs_document_select_stack (RsDocument *self, RsStackIndex stack);
void rs_document_select_function (RsDocument *self, RsFuncIndex func);
/* These also select the event's thread alone, unless it is among the selected threads. */
void rs_document_select_marker (RsDocument *self, RsThreadIndex thread, guint32 marker);
void rs_document_select_span (RsDocument *self, RsThreadIndex thread, guint32 depth, guint32 span);
void rs_document_select_wait (RsDocument *self, RsWaitRef wait);
/* @wait must have a waker. */
void rs_document_select_wake (RsDocument *self, RsWaitRef wait);
void rs_document_clear_selection (RsDocument *self);
/* The time that a selected event takes. */
gboolean rs_document_get_selection_range (RsDocument *self, RsRange *out_range);

/* The function whose source is open, or RS_NONE. */
RsFuncIndex rs_document_get_source (RsDocument *self);
void rs_document_set_source (RsDocument *self, RsFuncIndex func);

/* The line and the instruction that are selected there, each 0 until one is. */
typedef struct
{
  guint32 line;
  guint64 address;
} RsCodeCursor;

/* Nothing is emitted: the pane reads it when a function's code arrives. Another source clears it. */
RsCodeCursor rs_document_get_code_cursor (RsDocument *self);
void rs_document_set_code_cursor (RsDocument *self, RsCodeCursor cursor);

typedef enum
{
  RS_CODE_VIEW_AUTOMATIC, /* Both, where there is room. */
  RS_CODE_VIEW_SOURCE,
  RS_CODE_VIEW_INSTRUCTIONS,
  RS_CODE_VIEW_BOTH,
} RsCodeView;

/* By RsCodeView, and then NULL. */
extern const char *const rs_code_view_names[];

/* What is shown of that function. It counts as RS_CHANGE_SOURCE. */
RsCodeView rs_document_get_code_view (RsDocument *self);
void rs_document_set_code_view (RsDocument *self, RsCodeView view);

/* ---- Notes. The document's are the ones that count, not its profile's. ---- */

const RsNotes *rs_document_get_notes (RsDocument *self);
/* As rs_notes_new_edited (). It chooses the note that it adds. */
void rs_document_edit_notes (RsDocument *self, guint removed, const RsNote *added);
gboolean rs_document_has_unsaved_notes (RsDocument *self);
void rs_document_set_saved_notes (RsDocument *self, const RsNotes *notes);
void rs_document_discard_unsaved_notes (RsDocument *self);
/* The one that the user has gone to since the last selection, else the selected function's; or RS_NONE. */
guint rs_document_get_chosen_note (RsDocument *self);
void rs_document_choose_note (RsDocument *self, guint note);
/* The notes on the functions of the paths, or NULL. They come with the tree. Any thread may hold a reference.
 */
GHashTable *rs_document_get_func_notes (RsDocument *self);
/* NULL if @func has none. @func_notes may be NULL. */
const RsNote *rs_func_notes_get (GHashTable *func_notes, RsFuncIndex func);

/* ---- History: ranges, zoom, threads, weight, inversion, frame filter and transforms ---- */

/* While it is held, as during a drag or a jump to another place, all changes make one step. */
void rs_document_hold_step (RsDocument *self, gboolean held);
gboolean rs_document_can_go_back (RsDocument *self);
gboolean rs_document_can_go_forward (RsDocument *self);
void rs_document_go_back (RsDocument *self);
void rs_document_go_forward (RsDocument *self);

G_END_DECLS
