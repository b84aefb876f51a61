#include "app/recording/rs-kept-view.h"

#include "app/document/rs-view-state.h"
#include "model/compare/rs-comparison.h"

struct RsKeptView
{
  char *page;
  RsProfile *profile; /* That the indexes below are of, until they are mapped. */
  RsViewState *state;
  char *search;
  gboolean search_filters;
  RsFuncIndex selected_func;
  GArray *selected_path; /* RsFuncIndex; NULL unless a node is selected. */
  RsFuncIndex source;

  gboolean is_applied; /* All but the selection, which waits for the tree. */
};

typedef struct
{
  const RsProfile *old;
  const RsProfile *new;
  GHashTable *funcs; /* From an identity to 1 + the function in the new profile. */
  gboolean has_lost_library;
} Mapping;

static RsViewState *
copy_state (RsDocument *document)
{
  RsViewState *state = rs_view_state_new ();
  RsFlameZoom zoom = rs_document_get_flame_zoom (document);
  RsScope scope = rs_document_get_scope (document);
  guint n_ranges, n_transforms;
  const RsRange *ranges = rs_document_get_committed_ranges (document, &n_ranges);
  const RsTransform *transforms = rs_document_get_transforms (document, &n_transforms);

  g_array_append_vals (state->threads, scope.threads, scope.n_threads);
  g_array_append_vals (state->ranges, ranges, n_ranges);
  for (guint i = 0; i < n_transforms; i++)
    rs_view_state_add_transform (state, &transforms[i]);
  if (!rs_range_equal (rs_document_get_viewport (document), rs_document_get_bounds (document)))
    state->viewport = rs_document_get_viewport (document);
  rs_document_get_preview (document, &state->preview);
  g_array_append_vals (state->flame_path, zoom.path, zoom.path_length);
  state->flame_extent = zoom.extent;
  state->weight = scope.weight;
  state->frames = rs_document_get_frames (document);
  state->inverted = rs_document_get_inverted (document);
  return state;
}

RsKeptView *
rs_kept_view_new (RsWorkspace *workspace)
{
  RsDocument *document = rs_view_get_document (workspace);
  g_autoptr (GVariant) page = g_action_group_get_action_state (rs_workspace_get_actions (workspace), "page");
  RsSelection selection = rs_document_get_selection (document);
  RsKeptView *self = g_new (RsKeptView, 1);

  *self = (RsKeptView){
    g_variant_dup_string (page, NULL),
    rs_profile_ref (rs_document_get_profile (document)),
    copy_state (document),
    g_strdup (rs_document_get_search (document)),
    rs_document_get_search_filters (document),
    selection.func,
    selection.kind == RS_SELECTION_NODE
        ? rs_call_tree_get_path (rs_document_get_tree (document), selection.node)
        : NULL,
    rs_document_get_source (document),
  };
  return self;
}

void
rs_kept_view_free (RsKeptView *self)
{
  g_free (self->page);
  rs_profile_unref (self->profile);
  rs_view_state_free (self->state);
  g_free (self->search);
  g_clear_pointer (&self->selected_path, g_array_unref);
  g_free (self);
}

const char *
rs_kept_view_get_page (const RsKeptView *self)
{
  return self->page;
}

/* Changes @func to the new profile's, or to RS_NONE. Returns whether nothing was lost. */
static gboolean
map_func (const Mapping *map, RsFuncIndex *func)
{
  guint32 n_old = map->old->funcs.rows.length;
  g_autofree char *identity = NULL;

  if (*func == RS_NONE)
    return TRUE;
  /* Collapsed libraries follow the profile's functions, in the order of their transforms. */
  if (*func >= n_old)
    *func = map->has_lost_library ? RS_NONE : *func - n_old + map->new->funcs.rows.length;
  else
    {
      identity = rs_func_dup_identity (map->old, rs_profile_get_func (map->old, *func));
      *func = GPOINTER_TO_UINT (g_hash_table_lookup (map->funcs, identity)) - 1;
    }
  return *func != RS_NONE;
}

static gboolean
map_path (const Mapping *map, RsFuncIndex *path, guint32 length)
{
  for (guint32 step = 0; step < length; step++)
    if (!map_func (map, &path[step]))
      return FALSE;
  return TRUE;
}

static gboolean
map_category (const Mapping *map, RsCategoryIndex *category)
{
  const char *name = rs_profile_get_string (map->old, map->old->categories.name[*category]);

  for (*category = 0; *category < map->new->categories.rows.length; ++*category)
    if (g_str_equal (name, rs_profile_get_string (map->new, map->new->categories.name[*category])))
      return TRUE;
  return FALSE;
}

static void
restore_transforms (RsKeptView *self, RsDocument *document, Mapping *map)
{
  for (guint i = 0; i < self->state->transforms->len; i++)
    {
      RsTransform *transform = &g_array_index (self->state->transforms, RsTransform, i);

      if (transform->kind == RS_TRANSFORM_FOCUS_CATEGORY
              ? map_category (map, &transform->category)
              : map_func (map, &transform->func)
                    && map_path (map, (RsFuncIndex *) transform->path, transform->path_length))
        rs_document_add_transform (document, transform);
      else
        map->has_lost_library |= transform->kind == RS_TRANSFORM_COLLAPSE_LIBRARY;
    }
}

static char *
identify_thread (const RsProfile *profile, RsThreadIndex index)
{
  const RsThread *thread = profile->threads[index];

  return g_strdup_printf ("%u%s\n%s", thread->flags & RS_THREAD_MAIN,
                          rs_profile_get_string (profile, thread->name),
                          rs_profile_get_string (profile, profile->processes[thread->process]->name));
}

static void
restore_threads (const GArray *old_threads, RsDocument *document, const Mapping *map)
{
  g_autoptr (GHashTable) chosen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GArray) threads = g_array_new (FALSE, FALSE, sizeof (RsThreadIndex));

  for (guint i = 0; i < old_threads->len; i++)
    g_hash_table_add (chosen, identify_thread (map->old, g_array_index (old_threads, RsThreadIndex, i)));
  for (RsThreadIndex thread = 0; thread < map->new->n_threads; thread++)
    {
      g_autofree char *identity = identify_thread (map->new, thread);

      if (old_threads->len == map->old->n_threads || g_hash_table_contains (chosen, identity))
        g_array_append_val (threads, thread);
    }
  rs_document_set_threads (document, (const RsThreadIndex *) threads->data, threads->len);
}

static void
restore_times (const RsViewState *state, RsDocument *document)
{
  for (guint i = 0; i < state->ranges->len; i++)
    rs_document_commit_range (document, g_array_index (state->ranges, RsRange, i));
  if (!rs_range_is_empty (state->viewport))
    rs_document_set_viewport (document, state->viewport);
  rs_document_set_preview (document, state->preview);
}

static void
apply (RsKeptView *self, RsDocument *document)
{
  const RsProfile *profile = rs_document_get_profile (document);
  g_autoptr (GHashTable) funcs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Mapping map = { self->profile, profile, funcs };
  RsViewState *state = self->state;
  RsWeight weight = rs_profile_find_weight (profile, rs_weight_get_name (self->profile, state->weight));

  /* A function that got its name late leaves a row that no frame has. */
  for (RsFrameIndex frame = 0; frame < profile->frames.rows.length; frame++)
    g_hash_table_insert (
        funcs, rs_func_dup_identity (profile, rs_profile_get_func (profile, profile->frames.func[frame])),
        GUINT_TO_POINTER (profile->frames.func[frame] + 1));

  rs_document_hold_step (document, TRUE);
  if (rs_profile_has_weight (profile, weight))
    rs_document_set_weight (document, weight);
  restore_threads (state->threads, document, &map);
  restore_times (state, document);
  rs_document_set_frames (document, state->frames);
  rs_document_set_inverted (document, state->inverted);
  restore_transforms (self, document, &map);
  if (map_path (&map, (RsFuncIndex *) state->flame_path->data, state->flame_path->len))
    rs_document_set_flame_zoom (document, (RsFlameZoom){ (const RsFuncIndex *) state->flame_path->data,
                                                         state->flame_path->len, state->flame_extent });
  rs_document_hold_step (document, FALSE);
  rs_document_set_search_filters (document, self->search_filters);
  rs_document_set_search (document, self->search);

  map_func (&map, &self->selected_func);
  map_func (&map, &self->source);
  if (self->selected_path != NULL
      && !map_path (&map, (RsFuncIndex *) self->selected_path->data, self->selected_path->len))
    g_clear_pointer (&self->selected_path, g_array_unref);
}

static void
restore_selection (const RsKeptView *self, RsDocument *document)
{
  if (self->selected_path != NULL)
    rs_document_select_node (document,
                             rs_call_tree_find_path (rs_document_get_tree (document),
                                                     (const RsFuncIndex *) self->selected_path->data,
                                                     self->selected_path->len));
  else if (self->selected_func != RS_NONE)
    rs_document_select_function (document, self->selected_func);
  if (self->source != RS_NONE)
    rs_document_set_source (document, self->source);
}

/* While the document computes, it would take the new functions for those of its previous snapshot. */
static void
on_changed (RsDocument *document, RsChange changes, RsKeptView *self)
{
  if (rs_document_is_computing (document))
    return;
  g_signal_handlers_block_by_func (document, on_changed, self);
  if (!self->is_applied)
    apply (self, document);
  self->is_applied = TRUE;
  if (rs_document_is_computing (document))
    {
      g_signal_handlers_unblock_by_func (document, on_changed, self);
      return;
    }
  restore_selection (self, document);
  g_signal_handlers_disconnect_by_func (document, on_changed, self);
}

static void
free_closure_data (gpointer self, GClosure *closure)
{
  rs_kept_view_free (self);
}

void
rs_kept_view_restore (RsKeptView *self, RsDocument *document)
{
  g_signal_connect_data (document, "changed", G_CALLBACK (on_changed), self, free_closure_data,
                         G_CONNECT_AFTER);
  on_changed (document, 0, self);
}
