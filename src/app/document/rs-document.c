/* The document's choices and their history. */
#include "app/document/rs-document-private.h"
#include "model/profile/rs-compared-runs.h"
#include "model/timeline/rs-thread-load.h"

#define MAX_HISTORY 200
#define BURST_PAUSE_US (700 * G_TIME_SPAN_MILLISECOND)

G_DEFINE_FINAL_TYPE (RsDocument, rs_document, G_TYPE_OBJECT)

static guint changed_signal;

void
rs_document_emit (RsDocument *self, RsChange changes)
{
  if (changes != 0)
    g_signal_emit (self, changed_signal, 0, changes);
}

/* Takes @state, and returns the previous one. */
static RsViewState *
swap_state (RsDocument *self, RsViewState *state, RsChange changes)
{
  RsViewState *previous = self->state;
  RsStale stale = 0;

  self->state = state;
  if (changes & (RS_CHANGE_THREADS | RS_CHANGE_RANGE | RS_CHANGE_WEIGHT))
    stale |= RS_STALE_WEIGHTS;
  if (!rs_view_state_has_same_paths (previous, state))
    stale |= RS_STALE_PATHS;
  if (previous->inverted != state->inverted)
    stale |= RS_STALE_TREE;
  if (changes & RS_CHANGE_FILTER)
    self->is_reshaping = TRUE;
  if (changes & RS_CHANGE_THREADS)
    self->has_default_threads = FALSE;
  rs_document_recompute (self, stale);
  return previous;
}

/* Makes @state, a changed copy of the current one, the next step of the history. */
static void
step_to (RsDocument *self, RsViewState *state, gboolean may_burst)
{
  RsChange changes = rs_view_state_compare (self->state, state);
  gint64 now_us = g_get_monotonic_time ();
  RsViewState *previous;

  if (changes == 0)
    {
      rs_view_state_free (state);
      return;
    }

  previous = swap_state (self, state, changes);
  if (self->burst_held ? self->burst != 0
                       : may_burst && self->burst == changes && now_us - self->burst_time_us < BURST_PAUSE_US)
    rs_view_state_free (previous);
  else
    {
      if (self->past->len == MAX_HISTORY)
        g_ptr_array_remove_index (self->past, 0);
      g_ptr_array_add (self->past, previous);
      g_ptr_array_set_size (self->future, 0);
      changes |= RS_CHANGE_STATUS;
    }
  self->burst = may_burst || self->burst_held ? changes & ~RS_CHANGE_STATUS : 0;
  self->burst_time_us = now_us;
  rs_document_emit (self, changes);
}

static void
travel (RsDocument *self, GPtrArray *from, GPtrArray *to)
{
  RsViewState *state;
  RsChange changes;

  if (from->len == 0)
    return;
  g_array_set_size (self->typed_ahead, 0);
  state = g_ptr_array_steal_index (from, from->len - 1);
  changes = rs_view_state_compare (self->state, state);
  g_ptr_array_add (to, swap_state (self, state, changes));
  self->burst = 0;
  rs_document_emit (self, changes | RS_CHANGE_STATUS);
}

void
rs_document_hold_step (RsDocument *self, gboolean held)
{
  self->burst = 0;
  self->burst_held = held;
}

gboolean
rs_document_can_go_back (RsDocument *self)
{
  return self->past->len > 0;
}

gboolean
rs_document_can_go_forward (RsDocument *self)
{
  return self->future->len > 0;
}

void
rs_document_go_back (RsDocument *self)
{
  travel (self, self->past, self->future);
}

void
rs_document_go_forward (RsDocument *self)
{
  travel (self, self->future, self->past);
}

/* ---- The profile ---- */

static void
rs_document_finalize (GObject *object)
{
  RsDocument *self = RS_DOCUMENT (object);

  rs_profile_unref (self->profile);
  rs_view_state_free (self->state);
  g_free (self->search);
  g_ptr_array_unref (self->past);
  g_ptr_array_unref (self->future);
  g_array_unref (self->typed_ahead);
  g_clear_pointer (&self->tree, rs_call_tree_unref);
  g_clear_pointer (&self->matches, rs_matches_free);
  g_clear_pointer (&self->selected_path, g_array_unref);
  rs_notes_unref (self->notes);
  rs_notes_unref (self->saved_notes);
  g_clear_pointer (&self->func_notes, g_hash_table_unref);

  G_OBJECT_CLASS (rs_document_parent_class)->finalize (object);
}

static void
rs_document_class_init (RsDocumentClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = rs_document_finalize;

  changed_signal = g_signal_new ("changed", RS_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 1, G_TYPE_UINT);
}

static void
rs_document_init (RsDocument *self)
{
  self->state = rs_view_state_new ();
  self->has_default_threads = TRUE;
  self->search = g_strdup ("");
  self->past = g_ptr_array_new_with_free_func ((GDestroyNotify) rs_view_state_free);
  self->future = g_ptr_array_new_with_free_func ((GDestroyNotify) rs_view_state_free);
  self->selection.func = RS_NONE;
  self->pending_stack = RS_NONE;
  self->typed_ahead = g_array_new (FALSE, FALSE, sizeof (RsTransformKind));
  self->source = RS_NONE;
  self->notes = rs_notes_new (NULL, 0);
  self->saved_notes = rs_notes_ref (self->notes);
  self->chosen_note = RS_NONE;
}

/* A comparison opens on the critical path: a sum over threads can shrink while the run gets slower. */
static RsWeight
choose_first_weight (const RsProfile *profile)
{
  RsWeight weight = rs_profile_get_default_weight (profile);

  return rs_profile_get_comparison (profile) != NULL && rs_weight_is_sampled_time (weight)
                 && rs_profile_has_weight (profile, RS_WEIGHT_CRITICAL)
             ? RS_WEIGHT_CRITICAL
             : weight;
}

/* For every snapshot. The threads follow the default until the user picks some. */
static RsChange
apply_defaults (RsDocument *self, gboolean choose_weight)
{
  RsViewState *state = rs_view_state_copy (self->state);
  RsChange changes;

  if ((choose_weight && self->profile->n_threads > 0)
      || state->weight >= rs_profile_count_weights (self->profile))
    state->weight = choose_first_weight (self->profile);
  if (self->has_default_threads)
    {
      g_array_unref (state->threads);
      state->threads = rs_profile_list_default_threads (self->profile, state->weight);
    }
  changes = rs_view_state_compare (self->state, state);
  rs_view_state_free (self->state);
  self->state = state;
  return changes;
}

RsDocument *
rs_document_new (RsProfile *profile)
{
  RsDocument *self = g_object_new (RS_TYPE_DOCUMENT, NULL);

  self->profile = rs_profile_ref (profile);
  apply_defaults (self, TRUE);
  rs_document_read_notes (self);
  rs_document_recompute (self, RS_STALE_PATHS | RS_STALE_WEIGHTS);
  return self;
}

RsProfile *
rs_document_get_profile (RsDocument *self)
{
  return self->profile;
}

void
rs_document_replace_profile (RsDocument *self, RsProfile *profile)
{
  g_autoptr (RsProfile) previous = self->profile;
  RsRange bounds = rs_document_get_bounds (self);
  RsRange viewport = rs_document_get_viewport (self);
  RsChange changes = RS_CHANGE_PROFILE;

  self->profile = rs_profile_ref (profile);
  changes |= apply_defaults (self, FALSE) | rs_document_drop_lost_wait (self);
  if (profile->notes.rows.length != previous->notes.rows.length)
    changes |= rs_document_read_notes (self);
  if (!rs_range_equal (bounds, rs_document_get_bounds (self)))
    changes |= RS_CHANGE_BOUNDS | RS_CHANGE_RANGE;
  if (!rs_range_equal (viewport, rs_document_get_viewport (self)))
    changes |= RS_CHANGE_VIEWPORT;
  rs_document_recompute (self, RS_STALE_PATHS | RS_STALE_WEIGHTS);
  rs_document_emit (self, changes);
}

void
rs_document_restore_defaults (RsDocument *self)
{
  RsChange changes = rs_document_can_go_back (self) ? 0 : apply_defaults (self, TRUE);

  if (changes != 0)
    rs_document_recompute (self, RS_STALE_WEIGHTS);
  rs_document_emit (self, changes);
}

/* ---- Threads ---- */

static const RsThreadIndex *
get_threads (RsDocument *self, guint32 *out_n_threads)
{
  *out_n_threads = self->state->threads->len;
  return (const RsThreadIndex *) self->state->threads->data;
}

static int
compare_threads (gconstpointer a, gconstpointer b)
{
  RsThreadIndex first = *(const RsThreadIndex *) a, second = *(const RsThreadIndex *) b;

  return RS_COMPARE (first, second);
}

gboolean
rs_document_has_thread (RsDocument *self, RsThreadIndex thread)
{
  return g_array_binary_search (self->state->threads, &thread, compare_threads, NULL);
}

void
rs_document_set_threads (RsDocument *self, const RsThreadIndex *threads, guint32 n_threads)
{
  RsViewState *state;

  if (n_threads == 0)
    return;
  state = rs_view_state_copy (self->state);
  g_array_set_size (state->threads, 0);
  g_array_append_vals (state->threads, threads, n_threads);
  g_array_sort (state->threads, compare_threads);
  step_to (self, state, FALSE);
}

void
rs_document_select_all_threads (RsDocument *self)
{
  g_autofree RsThreadIndex *threads = rs_profile_list_threads (self->profile);

  rs_document_set_threads (self, threads, self->profile->n_threads);
}

void
rs_document_toggle_thread (RsDocument *self, RsThreadIndex thread)
{
  g_autoptr (GArray) threads = g_array_copy (self->state->threads);
  guint position;

  if (g_array_binary_search (threads, &thread, compare_threads, &position))
    g_array_remove_index (threads, position);
  else
    g_array_append_val (threads, thread);
  rs_document_set_threads (self, (const RsThreadIndex *) threads->data, threads->len);
}

/* ---- Time ---- */

RsRange
rs_document_get_bounds (RsDocument *self)
{
  GArray *ranges = self->state->ranges;

  return ranges->len > 0 ? g_array_index (ranges, RsRange, ranges->len - 1)
                         : rs_profile_get_range (self->profile);
}

RsRange
rs_document_get_range (RsDocument *self)
{
  return rs_range_is_empty (self->state->preview) ? rs_document_get_bounds (self) : self->state->preview;
}

RsRange
rs_document_open_range (RsDocument *self, RsRange range)
{
  return rs_range_equal (range, rs_profile_get_range (self->profile)) ? RS_RANGE_ALL : range;
}

RsScope
rs_document_get_scope (RsDocument *self)
{
  RsScope scope = { .range = rs_document_get_range (self), .weight = self->state->weight };

  scope.threads = get_threads (self, &scope.n_threads);
  return scope;
}

RsRange
rs_document_get_viewport (RsDocument *self)
{
  return rs_range_is_empty (self->state->viewport) ? rs_document_get_bounds (self) : self->state->viewport;
}

void
rs_document_set_viewport (RsDocument *self, RsRange viewport)
{
  RsViewState *state = rs_view_state_copy (self->state);
  RsRange bounds = rs_document_get_bounds (self);
  gint64 length_ns = MAX (viewport.end_ns - viewport.start_ns, RS_MIN_VIEWPORT_NS);

  state->viewport = (RsRange){ 0 };
  if (length_ns < bounds.end_ns - bounds.start_ns)
    {
      state->viewport.start_ns = CLAMP (viewport.start_ns, bounds.start_ns, bounds.end_ns - length_ns);
      state->viewport.end_ns = state->viewport.start_ns + length_ns;
    }
  step_to (self, state, TRUE);
}

void
rs_document_reveal (RsDocument *self, RsRange range)
{
  RsRange viewport = rs_document_get_viewport (self);
  gint64 needed_ns = range.end_ns - range.start_ns;
  gint64 length_ns = MAX (viewport.end_ns - viewport.start_ns, needed_ns + needed_ns / 10);
  gint64 start_ns = range.start_ns - (length_ns - needed_ns) / 2;

  if (range.start_ns < viewport.start_ns || range.end_ns > viewport.end_ns)
    rs_document_set_viewport (self, (RsRange){ start_ns, start_ns + length_ns });
}

RsFlameZoom
rs_document_get_flame_zoom (RsDocument *self)
{
  GArray *path = self->state->flame_path;

  return (RsFlameZoom){ (const RsFuncIndex *) path->data, path->len, self->state->flame_extent };
}

void
rs_document_set_flame_zoom (RsDocument *self, RsFlameZoom zoom)
{
  RsViewState *state = rs_view_state_copy (self->state);

  g_array_append_vals (g_array_set_size (state->flame_path, 0), zoom.path, zoom.path_length);
  state->flame_extent = zoom.extent;
  step_to (self, state, TRUE);
}

static RsRange
cut_range (RsRange range, RsRange bounds)
{
  RsRange cut = { MAX (range.start_ns, bounds.start_ns), MIN (range.end_ns, bounds.end_ns) };

  return rs_range_is_empty (cut) ? (RsRange){ 0 } : cut;
}

gboolean
rs_document_get_preview (RsDocument *self, RsRange *out_range)
{
  if (out_range != NULL)
    *out_range = self->state->preview;
  return !rs_range_is_empty (self->state->preview);
}

void
rs_document_set_preview (RsDocument *self, RsRange range)
{
  RsViewState *state = rs_view_state_copy (self->state);

  state->preview = cut_range (range, rs_document_get_bounds (self));
  step_to (self, state, TRUE);
}

void
rs_document_clear_preview (RsDocument *self)
{
  RsViewState *state = rs_view_state_copy (self->state);

  state->preview = (RsRange){ 0 };
  step_to (self, state, FALSE);
}

static gboolean
range_contains (RsRange outer, RsRange inner)
{
  return outer.start_ns <= inner.start_ns && inner.end_ns <= outer.end_ns;
}

void
rs_document_commit_range (RsDocument *self, RsRange range)
{
  RsRange whole = rs_profile_get_range (self->profile);
  RsViewState *state;
  guint depth = 0;

  range = cut_range (range, whole);
  if (rs_range_is_empty (range))
    return;

  /* Breadcrumbs nest, so a range that reaches outside the bounds replaces those that do not hold it. */
  state = rs_view_state_copy (self->state);
  while (depth < state->ranges->len && range_contains (g_array_index (state->ranges, RsRange, depth), range))
    depth++;
  g_array_set_size (state->ranges, depth);
  if (!rs_range_equal (range, depth > 0 ? g_array_index (state->ranges, RsRange, depth - 1) : whole))
    g_array_append_val (state->ranges, range);
  state->viewport = state->preview = (RsRange){ 0 };
  step_to (self, state, FALSE);
}

const RsRange *
rs_document_get_committed_ranges (RsDocument *self, guint *out_n_ranges)
{
  *out_n_ranges = self->state->ranges->len;
  return (const RsRange *) self->state->ranges->data;
}

void
rs_document_pop_ranges (RsDocument *self, guint n_ranges)
{
  RsViewState *state = rs_view_state_copy (self->state);

  g_array_set_size (state->ranges, MIN (n_ranges, state->ranges->len));
  state->viewport = state->preview = (RsRange){ 0 };
  step_to (self, state, FALSE);
}

/* ---- Weight and filters ---- */

RsWeight
rs_document_get_weight (RsDocument *self)
{
  return self->state->weight;
}

void
rs_document_set_weight (RsDocument *self, RsWeight weight)
{
  RsViewState *state = rs_view_state_copy (self->state);

  state->weight = weight;
  step_to (self, state, FALSE);
}

gboolean
rs_document_get_inverted (RsDocument *self)
{
  return self->state->inverted;
}

void
rs_document_set_inverted (RsDocument *self, gboolean inverted)
{
  RsViewState *state = rs_view_state_copy (self->state);

  state->inverted = !!inverted;
  step_to (self, state, FALSE);
}

RsFrameFilter
rs_document_get_frames (RsDocument *self)
{
  return self->state->frames;
}

void
rs_document_set_frames (RsDocument *self, RsFrameFilter frames)
{
  RsViewState *state = rs_view_state_copy (self->state);

  state->frames = frames;
  step_to (self, state, FALSE);
}

const RsTransform *
rs_document_get_transforms (RsDocument *self, guint *out_n_transforms)
{
  *out_n_transforms = self->state->transforms->len;
  return (const RsTransform *) self->state->transforms->data;
}

void
rs_document_add_transform (RsDocument *self, const RsTransform *transform)
{
  RsViewState *state = rs_view_state_copy (self->state);

  rs_view_state_add_transform (state, transform);
  step_to (self, state, FALSE);
}

/* A collapsed library is a function that exists only after its transform, numbered in their order. Later
 * transforms that name it go with it, and those that name a later one are renumbered. */
static gboolean
forget_collapsed_func (RsTransform *transform, RsFuncIndex collapsed)
{
  RsFuncIndex *path = (RsFuncIndex *) transform->path;

  for (guint32 i = 0; i <= transform->path_length; i++)
    {
      RsFuncIndex *func = i < transform->path_length ? &path[i] : &transform->func;

      if (*func == collapsed)
        return FALSE;
      if (*func > collapsed && *func != RS_NONE)
        (*func)--;
    }
  return TRUE;
}

void
rs_document_remove_transform (RsDocument *self, guint position)
{
  RsViewState *state;
  RsTransform *transforms;

  g_return_if_fail (position < self->state->transforms->len);

  state = rs_view_state_copy (self->state);
  transforms = (RsTransform *) state->transforms->data;
  if (transforms[position].kind == RS_TRANSFORM_COLLAPSE_LIBRARY)
    {
      RsFuncIndex collapsed = rs_document_get_paths (self)->profile->funcs.rows.length;

      for (guint i = 0; i < position; i++)
        collapsed += transforms[i].kind == RS_TRANSFORM_COLLAPSE_LIBRARY;
      for (guint i = state->transforms->len - 1; i > position; i--)
        if (!forget_collapsed_func (&transforms[i], collapsed))
          g_array_remove_index (state->transforms, i);
    }
  g_array_remove_index (state->transforms, position);
  step_to (self, state, FALSE);
}

void
rs_document_clear_filters (RsDocument *self)
{
  RsViewState *state = rs_view_state_copy (self->state);

  g_array_set_size (state->transforms, 0);
  state->frames = RS_FRAMES_MIXED;
  step_to (self, state, FALSE);
}

const char *
rs_document_get_search (RsDocument *self)
{
  return self->search;
}

void
rs_document_set_search (RsDocument *self, const char *search)
{
  char *previous = self->search;

  if (g_str_equal (search, previous))
    return;
  self->search = g_strdup (search);
  g_free (previous);
  rs_document_recompute (self, self->search_filters ? RS_STALE_PATHS : RS_STALE_MATCHES);
  rs_document_emit (self, RS_CHANGE_SEARCH);
}

gboolean
rs_document_get_search_filters (RsDocument *self)
{
  return self->search_filters;
}

void
rs_document_set_search_filters (RsDocument *self, gboolean filters)
{
  if (self->search_filters == !!filters)
    return;
  self->search_filters = !!filters;
  if (*self->search != '\0')
    rs_document_recompute (self, RS_STALE_PATHS);
  rs_document_emit (self, RS_CHANGE_SEARCH);
}
