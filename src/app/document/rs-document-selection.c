/* The document's one selection, and how it is found again in each new tree. */
#include "app/document/rs-document-private.h"

#include "app/document/rs-wakers.h"

#define NO_SELECTION ((RsSelection){ .kind = RS_SELECTION_NONE, .func = RS_NONE })

const char *const rs_selection_kind_names[] = { "none", "node", "function", "marker",
                                                "span", "wait", "wake",     NULL };

static gboolean
selections_equal (const RsSelection *a, const RsSelection *b)
{
  return a->kind == b->kind && a->func == b->func && a->node == b->node && a->thread == b->thread
         && a->row == b->row && a->depth == b->depth && a->wait.thread == b->wait.thread
         && a->wait.row == b->wait.row;
}

static RsSelection
describe_node (RsDocument *self, RsNodeIndex node)
{
  if (node == RS_NODE_TOP)
    return NO_SELECTION;
  return (RsSelection){ RS_SELECTION_NODE, rs_call_tree_get_node (self->tree, node).func, node };
}

static void
store_selection (RsDocument *self, RsSelection selection)
{
  g_clear_pointer (&self->selected_path, g_array_unref);
  if (selection.kind == RS_SELECTION_NODE)
    self->selected_path = rs_call_tree_get_path (self->tree, selection.node);
  self->pending_stack = RS_NONE;
  self->selection = selection;
}

static void
set_selection (RsDocument *self, RsSelection selection)
{
  RsChange changes = (selections_equal (&self->selection, &selection) ? 0 : RS_CHANGE_SELECTION)
                     | (self->chosen_note != RS_NONE ? RS_CHANGE_NOTES : 0);

  store_selection (self, selection);
  g_array_set_size (self->typed_ahead, 0);
  self->chosen_note = RS_NONE;
  rs_document_emit (self, changes);
}

/* The tree may still be that of an earlier snapshot. */
static RsNodeIndex
find_stack (RsDocument *self, RsStackIndex stack)
{
  if (self->tree == NULL || stack >= rs_document_get_paths (self)->profile->stacks.rows.length)
    return RS_NODE_TOP;
  return rs_call_tree_find_stack (self->tree, stack);
}

/* Adds the function and the node of @stack, which may be RS_NONE. */
static RsSelection
place_event (RsDocument *self, RsSelection selection, RsStackIndex stack)
{
  const RsCallPaths *paths = rs_document_get_paths (self);

  if (paths != NULL && stack < paths->profile->stacks.rows.length)
    {
      selection.func = rs_profile_get_stack_func (paths->profile, stack);
      selection.node = find_stack (self, stack);
    }
  return selection;
}

static RsSelection
describe_span (RsDocument *self, RsThreadIndex thread, guint32 depth, guint32 span)
{
  return place_event (self, (RsSelection){ RS_SELECTION_SPAN, RS_NONE, RS_NODE_TOP, thread, span, depth },
                      self->profile->threads[thread]->levels[depth].spans.stack[span]);
}

static RsSelection
describe_wait (RsDocument *self, RsSelectionKind kind, RsWaitRef wait)
{
  const RsWaitTable *waits = rs_wait_get_table (self->profile, wait);
  RsSelection selection = { kind, RS_NONE, RS_NODE_TOP, wait.thread, .wait = wait };

  if (kind == RS_SELECTION_WAIT)
    return place_event (self, selection, waits->stack[wait.row]);
  selection.thread = waits->waker[wait.row];
  return place_event (self, selection, waits->waker_stack[wait.row]);
}

/* ---- Following ---- */

RsChange
rs_document_drop_lost_wait (RsDocument *self)
{
  RsWaitRef wait = self->selection.wait;

  if (!rs_selection_has_wait (&self->selection)
      || (wait.thread < self->profile->n_threads
          && wait.row < rs_wait_get_table (self->profile, wait)->rows.length
          && (self->selection.kind == RS_SELECTION_WAIT
              || rs_wait_get_table (self->profile, wait)->waker[wait.row] == self->selection.thread)))
    return 0;
  store_selection (self, NO_SELECTION);
  return RS_CHANGE_SELECTION;
}

static RsStackIndex
find_heaviest_stack (RsCallTree *tree, RsNodeIndex node)
{
  const RsStackWeights *weights = rs_call_tree_get_weights (tree);
  g_autofree guint8 *matches = rs_call_tree_match_stacks (tree, node);
  RsStackIndex heaviest = RS_NONE;

  for (RsStackIndex stack = 0; stack < weights->profile->stacks.rows.length; stack++)
    if (matches[stack] && (heaviest == RS_NONE || weights->weight[stack] > weights->weight[heaviest]))
      heaviest = stack;
  return heaviest;
}

/* New symbols renumber stacks and leave samples in their rows. */
static RsStackIndex
find_renamed_stack (const RsProfile *before, const RsProfile *after, RsStackIndex stack)
{
  for (RsThreadIndex thread = 0; thread < MIN (before->n_threads, after->n_threads); thread++)
    {
      const RsSampleTable *old_samples = &before->threads[thread]->samples;
      const RsSampleTable *new_samples = &after->threads[thread]->samples;

      for (guint32 row = 0; row < MIN (old_samples->rows.length, new_samples->rows.length); row++)
        if (old_samples->stack[row] == stack)
          return new_samples->stack[row];
    }
  return RS_NONE;
}

/* Of @leaf and its ancestors, the one whose function comes latest in @path. */
static RsNodeIndex
find_nearest_ancestor (RsCallTree *tree, RsNodeIndex leaf, GArray *path)
{
  g_autoptr (GHashTable) nodes = g_hash_table_new (NULL, NULL);

  for (RsNodeIndex node = leaf; node != RS_NODE_TOP; node = rs_call_tree_get_node (tree, node).parent)
    g_hash_table_insert (nodes, GUINT_TO_POINTER (rs_call_tree_get_node (tree, node).func),
                         GUINT_TO_POINTER (node));

  for (guint i = path->len; i-- > 0;)
    {
      gpointer node = g_hash_table_lookup (nodes, GUINT_TO_POINTER (g_array_index (path, RsFuncIndex, i)));

      if (node != NULL)
        return GPOINTER_TO_UINT (node);
    }
  return leaf;
}

/* After a transform, an inversion or new names the path is another, but the node's stacks lead to it. */
static RsNodeIndex
find_moved_node (RsDocument *self, RsCallTree *old_tree, const RsFuncMap *map)
{
  RsStackIndex stack = find_heaviest_stack (old_tree, self->selection.node);

  if (stack != RS_NONE && map != NULL && !rs_func_map_is_growth (map))
    stack = find_renamed_stack (rs_call_tree_get_paths (old_tree)->profile,
                                rs_document_get_paths (self)->profile, stack);
  return find_nearest_ancestor (self->tree, find_stack (self, stack), self->selected_path);
}

static RsChange
follow_node (RsDocument *self, RsCallTree *old_tree, const RsFuncMap *map)
{
  GArray *path = self->selected_path;
  gboolean same_direction = rs_call_tree_is_inverted (old_tree) == rs_call_tree_is_inverted (self->tree);
  gboolean same_paths = rs_call_tree_get_paths (old_tree) == rs_document_get_paths (self);
  guint32 old_depth = rs_call_tree_get_node (old_tree, self->selection.node).depth;
  RsNodeIndex node = RS_NODE_TOP;
  guint32 depth;

  for (guint i = 0; map != NULL && i < path->len; i++)
    g_array_index (path, RsFuncIndex, i) = rs_func_map_get (map, g_array_index (path, RsFuncIndex, i));
  if (same_direction)
    node = rs_call_tree_find_path (self->tree, (const RsFuncIndex *) path->data, path->len);
  depth = rs_call_tree_get_node (self->tree, node).depth;

  if (same_direction && (same_paths || depth == path->len))
    {
      self->selection = describe_node (self, node);
      return depth != old_depth ? RS_CHANGE_SELECTION : 0;
    }

  if (old_depth > 0)
    {
      RsNodeIndex moved = find_moved_node (self, old_tree, map);

      node = moved != RS_NODE_TOP ? moved : node;
    }
  store_selection (self, describe_node (self, node));
  return RS_CHANGE_SELECTION;
}

static RsFuncIndex
follow_func (RsDocument *self, RsFuncIndex func, const RsFuncMap *map)
{
  if (map != NULL)
    func = rs_func_map_get (map, func);
  return func < rs_document_get_paths (self)->n_funcs ? func : RS_NONE;
}

RsChange
rs_document_follow_selection (RsDocument *self, RsCallTree *old_tree, const RsFuncMap *map)
{
  RsSelection previous = self->selection;
  RsFuncIndex source = follow_func (self, self->source, map);
  RsChange changes = source != self->source ? RS_CHANGE_SOURCE : 0;

  self->source = source;
  if (self->pending_stack != RS_NONE && self->stale == 0)
    {
      store_selection (self, describe_node (self, find_stack (self, self->pending_stack)));
      return changes | RS_CHANGE_SELECTION;
    }
  if (self->selected_path != NULL)
    return changes | follow_node (self, old_tree, map);

  if (previous.kind == RS_SELECTION_SPAN)
    self->selection = describe_span (self, previous.thread, previous.depth, previous.row);
  else if (rs_selection_has_wait (&previous))
    self->selection = describe_wait (self, previous.kind, previous.wait);
  else if (previous.kind == RS_SELECTION_FUNCTION)
    {
      self->selection.func = follow_func (self, previous.func, map);
      if (self->selection.func == RS_NONE)
        self->selection = NO_SELECTION;
    }
  return changes | (self->selection.func != previous.func ? RS_CHANGE_SELECTION : 0);
}

/* ---- Selecting ---- */

RsSelection
rs_document_get_selection (RsDocument *self)
{
  return self->selection;
}

void
rs_document_select_node (RsDocument *self, RsNodeIndex node)
{
  set_selection (self, describe_node (self, node));
}

void
rs_document_select_stack (RsDocument *self, RsStackIndex stack)
{
  set_selection (self, describe_node (self, find_stack (self, stack)));
  if (self->computing)
    {
      self->pending_stack = stack;
      rs_document_recompute (self, RS_STALE_TREE);
    }
}

void
rs_document_select_function (RsDocument *self, RsFuncIndex func)
{
  set_selection (self, func != RS_NONE ? (RsSelection){ RS_SELECTION_FUNCTION, func } : NO_SELECTION);
}

static void
include_thread (RsDocument *self, RsThreadIndex thread)
{
  if (!rs_document_has_thread (self, thread))
    rs_document_set_threads (self, &thread, 1);
}

void
rs_document_select_marker (RsDocument *self, RsThreadIndex thread, guint32 marker)
{
  include_thread (self, thread);
  set_selection (self, (RsSelection){ RS_SELECTION_MARKER, RS_NONE, RS_NODE_TOP, thread, marker });
}

void
rs_document_select_span (RsDocument *self, RsThreadIndex thread, guint32 depth, guint32 span)
{
  include_thread (self, thread);
  set_selection (self, describe_span (self, thread, depth, span));
}

void
rs_document_select_wait (RsDocument *self, RsWaitRef wait)
{
  include_thread (self, wait.thread);
  set_selection (self, describe_wait (self, RS_SELECTION_WAIT, wait));
}

void
rs_document_select_wake (RsDocument *self, RsWaitRef wait)
{
  include_thread (self, rs_wait_get_table (self->profile, wait)->waker[wait.row]);
  set_selection (self, describe_wait (self, RS_SELECTION_WAKE, wait));
}

void
rs_document_clear_selection (RsDocument *self)
{
  set_selection (self, NO_SELECTION);
}

gboolean
rs_document_get_selection_range (RsDocument *self, RsRange *out_range)
{
  const RsSelection *selection = &self->selection;

  if (selection->kind == RS_SELECTION_MARKER)
    {
      const RsMarkerTable *markers = &self->profile->threads[selection->thread]->markers;

      *out_range = (RsRange){ markers->start_ns[selection->row], markers->end_ns[selection->row] };
      return TRUE;
    }
  if (selection->kind == RS_SELECTION_SPAN)
    {
      const RsSpanLevel *level = &self->profile->threads[selection->thread]->levels[selection->depth];

      *out_range =
          (RsRange){ level->spans.start_ns[selection->row], rs_span_level_get_end (level, selection->row) };
      return TRUE;
    }
  if (rs_selection_has_wait (selection))
    *out_range = selection->kind == RS_SELECTION_WAIT ? rs_wait_get_range (self->profile, selection->wait)
                                                      : rs_wake_get_range (self->profile, selection->wait);
  return rs_selection_has_wait (selection);
}

RsFuncIndex
rs_document_get_source (RsDocument *self)
{
  return self->source;
}

void
rs_document_set_source (RsDocument *self, RsFuncIndex func)
{
  if (self->source == func)
    return;
  self->source = func;
  self->code_cursor = (RsCodeCursor){ 0 };
  rs_document_emit (self, RS_CHANGE_SOURCE);
}

RsCodeCursor
rs_document_get_code_cursor (RsDocument *self)
{
  return self->code_cursor;
}

void
rs_document_set_code_cursor (RsDocument *self, RsCodeCursor cursor)
{
  self->code_cursor = cursor;
}

const char *const rs_code_view_names[] = { "automatic", "source", "instructions", "both", NULL };

RsCodeView
rs_document_get_code_view (RsDocument *self)
{
  return self->code_view;
}

void
rs_document_set_code_view (RsDocument *self, RsCodeView view)
{
  if (self->code_view == view)
    return;
  self->code_view = view;
  rs_document_emit (self, RS_CHANGE_SOURCE);
}

/* ---- Transforms of the selection ---- */

gboolean
rs_document_can_transform (RsDocument *self, RsTransformKind kind)
{
  const RsSelection *selection = &self->selection;
  RsFunc func;

  if (selection->func == RS_NONE)
    return FALSE;
  func = rs_call_paths_get_func (rs_document_get_paths (self), selection->func);
  switch (kind)
    {
    case RS_TRANSFORM_MERGE_NODE:
    case RS_TRANSFORM_FOCUS_SUBTREE:
    case RS_TRANSFORM_FOCUS_CATEGORY:
      return selection->node != RS_NODE_TOP;
    case RS_TRANSFORM_COLLAPSE_LIBRARY:
      return selection->func < rs_document_get_paths (self)->profile->funcs.rows.length
             && (func.lib != RS_NONE || ((func.flags & RS_FUNC_JS) && func.file != RS_EMPTY_STRING));
    default:
      return TRUE;
    }
}

static void
transform_selection (RsDocument *self, RsTransformKind kind)
{
  RsTransform transform = { .kind = kind, .func = self->selection.func, .frames = self->state->frames };
  g_autoptr (GArray) path = NULL;

  if (!rs_document_can_transform (self, kind))
    return;

  transform.inverted = rs_call_tree_is_inverted (self->tree);
  if (kind == RS_TRANSFORM_FOCUS_CATEGORY)
    transform.category = rs_call_tree_get_node (self->tree, self->selection.node).category;
  if (kind == RS_TRANSFORM_FOCUS_SUBTREE || kind == RS_TRANSFORM_MERGE_NODE)
    {
      path = rs_call_tree_get_path (self->tree, self->selection.node);
      transform.path = (const RsFuncIndex *) path->data;
      transform.path_length = path->len;
    }
  rs_document_add_transform (self, &transform);
}

void
rs_document_catch_up (RsDocument *self)
{
  while (self->typed_ahead->len > 0 && !self->is_reshaping && self->pending_stack == RS_NONE)
    {
      RsTransformKind kind = g_array_index (self->typed_ahead, RsTransformKind, 0);

      g_array_remove_index (self->typed_ahead, 0);
      transform_selection (self, kind);
    }
}

void
rs_document_transform_selection (RsDocument *self, RsTransformKind kind)
{
  g_array_append_val (self->typed_ahead, kind);
  rs_document_catch_up (self);
}
