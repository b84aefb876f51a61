/* Reads a kept view and applies it. Every member may be missing, or hold anything. */
#include "app/workspace/rs-kept-view.h"

#include "formats/io/rs-json-variant.h"

#define MAX_VIEW_BYTES (2 << 20)
#define MAX_SEARCH_BYTES 4096
/* Of ranges and transforms. Each transform costs a pass over all stacks. */
#define MAX_STEPS 200
#define MAX_FLAME_EXTENT 1e15

struct RsKeptView
{
  GVariant *members;
  GArray *funcs;       /* RsFuncIndex, for each of the view's. NULL until all but the selection is applied. */
  guint32 n_own_funcs; /* Collapsed libraries follow these, */
  guint32 n_collapsed; /* as far as their transforms were applied. */
};

RsKeptView *
rs_kept_view_new (const char *json)
{
  g_autoptr (GVariant) members =
      json != NULL && strlen (json) <= MAX_VIEW_BYTES ? rs_json_to_variant (json) : NULL;
  RsKeptView *self;

  if (members == NULL || !g_variant_is_of_type (members, G_VARIANT_TYPE_VARDICT))
    return NULL;
  self = g_new0 (RsKeptView, 1);
  self->members = g_steal_pointer (&members);
  return self;
}

void
rs_kept_view_free (RsKeptView *self)
{
  g_variant_unref (self->members);
  g_clear_pointer (&self->funcs, g_array_unref);
  g_free (self);
}

const char *
rs_kept_view_get_page (const RsKeptView *self)
{
  return rs_variant_get_text (self->members, "page");
}

static guint
get_choice (GVariant *object, const char *key, const char *const *names, guint fallback)
{
  return rs_names_find (names, rs_variant_get_text (object, key), fallback);
}

/* ---- Functions ---- */

static void
find_funcs (RsKeptView *self, const RsProfile *profile)
{
  g_autoptr (GPtrArray) entries = rs_variant_list (self->members, "functions", G_VARIANT_TYPE_VARDICT);
  g_autofree RsFuncKey *keys = g_new (RsFuncKey, entries->len);
  g_autofree RsFuncIndex *found = NULL;

  for (guint i = 0; i < entries->len; i++)
    keys[i] = (RsFuncKey){ rs_variant_get_text (entries->pdata[i], "name"),
                           rs_variant_get_text (entries->pdata[i], "library"),
                           rs_variant_get_text (entries->pdata[i], "file"),
                           (guint32) rs_variant_get_integer (entries->pdata[i], "line", 0),
                           (guint32) rs_variant_get_integer (entries->pdata[i], "column", 0) };
  found = rs_profile_find_func_keys (profile, keys, entries->len);
  self->n_own_funcs = profile->funcs.rows.length;
  for (guint i = 0; i < entries->len; i++)
    {
      guint64 collapsed = rs_variant_get_integer (entries->pdata[i], "collapsed", -1);

      if (collapsed < MAX_STEPS)
        found[i] = self->n_own_funcs + collapsed;
    }
  self->funcs = g_array_append_vals (g_array_new (FALSE, FALSE, sizeof (RsFuncIndex)), found, entries->len);
}

static RsFuncIndex
get_func_at (const RsKeptView *self, guint64 place)
{
  RsFuncIndex func = place < self->funcs->len ? g_array_index (self->funcs, RsFuncIndex, place) : RS_NONE;

  return func < self->n_own_funcs + self->n_collapsed ? func : RS_NONE;
}

static RsFuncIndex
get_func (const RsKeptView *self, GVariant *object, const char *key)
{
  return get_func_at (self, rs_variant_get_integer (object, key, -1));
}

/* NULL if one of its functions is lost. */
static GArray *
get_path (const RsKeptView *self, GVariant *object)
{
  g_autoptr (GPtrArray) places = rs_variant_list (object, "path", G_VARIANT_TYPE_INT64);
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (RsFuncIndex));

  for (guint i = 0; i < places->len; i++)
    {
      RsFuncIndex func = get_func_at (self, g_variant_get_int64 (places->pdata[i]));

      if (func == RS_NONE)
        return NULL;
      g_array_append_val (path, func);
    }
  return g_steal_pointer (&path);
}

/* ---- Transforms ---- */

static RsCategoryIndex
find_category (const RsProfile *profile, const char *name)
{
  for (RsCategoryIndex category = 0; category < profile->categories.rows.length; category++)
    if (g_str_equal (name, rs_profile_get_string (profile, profile->categories.name[category])))
      return category;
  return RS_NONE;
}

static gboolean
transform_fits (const RsTransform *transform, const RsProfile *profile)
{
  switch (transform->kind)
    {
    case RS_N_TRANSFORMS:
      return FALSE;
    case RS_TRANSFORM_FOCUS_CATEGORY:
      return transform->category != RS_NONE;
    case RS_TRANSFORM_COLLAPSE_LIBRARY:
      return transform->func < profile->funcs.rows.length
             && (profile->funcs.lib[transform->func] != RS_NONE
                 || profile->funcs.file[transform->func] != RS_EMPTY_STRING);
    case RS_TRANSFORM_FOCUS_SUBTREE:
    case RS_TRANSFORM_MERGE_NODE:
      return transform->func != RS_NONE && transform->path_length > 0;
    default:
      return transform->func != RS_NONE;
    }
}

static void
restore_transforms (RsKeptView *self, RsDocument *document)
{
  const RsProfile *profile = rs_document_get_profile (document);
  g_autoptr (GPtrArray) entries = rs_variant_list (self->members, "transforms", G_VARIANT_TYPE_VARDICT);
  gboolean has_lost_library = FALSE;

  for (guint i = 0; i < entries->len && entries->len <= MAX_STEPS; i++)
    {
      GVariant *entry = entries->pdata[i];
      g_autoptr (GArray) path = get_path (self, entry);
      RsTransform transform = { .kind = get_choice (entry, "kind", rs_transform_names, RS_N_TRANSFORMS),
                                .func = get_func (self, entry, "function"),
                                .path = path != NULL ? (const RsFuncIndex *) path->data : NULL,
                                .path_length = path != NULL ? path->len : 0,
                                .inverted = rs_variant_get_flag (entry, "inverted"),
                                .frames =
                                    get_choice (entry, "frames", rs_frame_filter_names, RS_FRAMES_MIXED) };
      gboolean fits;

      if (transform.kind == RS_TRANSFORM_FOCUS_CATEGORY)
        transform.category = find_category (profile, rs_variant_get_text (entry, "category"));
      fits = transform_fits (&transform, profile);
      if (fits)
        rs_document_add_transform (document, &transform);
      /* Collapsed libraries are numbered in order, so those after a lost one cannot be named. */
      if (transform.kind == RS_TRANSFORM_COLLAPSE_LIBRARY && !(has_lost_library |= !fits))
        self->n_collapsed++;
    }
}

static void
restore_flame_zoom (const RsKeptView *self, RsDocument *document)
{
  g_autoptr (GVariant) flame = rs_variant_get_object (self->members, "flame");
  g_autoptr (GArray) path = get_path (self, flame);
  RsFlameExtent extent = { rs_variant_get_real (flame, "start"), rs_variant_get_real (flame, "end") };

  if (path != NULL && -MAX_FLAME_EXTENT < extent.start && extent.start < extent.end
      && extent.end < MAX_FLAME_EXTENT)
    rs_document_set_flame_zoom (document,
                                (RsFlameZoom){ (const RsFuncIndex *) path->data, path->len, extent });
}

/* ---- Threads and times ---- */

/* How much of a thread must agree. Another format may reorder threads, and another run has other ids. */
typedef enum
{
  BY_INDEX,
  BY_IDS,
  BY_NAMES,
} ThreadMatch;

static char *
spell_thread (ThreadMatch match, gint64 index, const char *pid, const char *tid, gboolean is_main,
              const char *name, const char *process)
{
  return g_strdup_printf ("%" G_GINT64_FORMAT "\n%s\n%s\n%d\n%s\n%s", match == BY_INDEX ? index : 0,
                          match <= BY_IDS ? pid : "", match <= BY_IDS ? tid : "", is_main, name, process);
}

static GArray *
match_threads (const GPtrArray *entries, const RsProfile *profile, ThreadMatch match)
{
  g_autoptr (GHashTable) wanted = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GArray *threads = g_array_new (FALSE, FALSE, sizeof (RsThreadIndex));

  for (guint i = 0; i < entries->len; i++)
    {
      GVariant *entry = entries->pdata[i];

      g_hash_table_add (
          wanted, spell_thread (match, rs_variant_get_integer (entry, "index", -1),
                                rs_variant_get_text (entry, "pid"), rs_variant_get_text (entry, "tid"),
                                rs_variant_get_flag (entry, "main"), rs_variant_get_text (entry, "name"),
                                rs_variant_get_text (entry, "process")));
    }
  for (RsThreadIndex index = 0; index < profile->n_threads; index++)
    {
      const RsThread *thread = profile->threads[index];
      const RsProcess *process = profile->processes[thread->process];
      g_autofree char *spelled = spell_thread (
          match, index, rs_profile_get_string (profile, process->pid),
          rs_profile_get_string (profile, thread->tid), (thread->flags & RS_THREAD_MAIN) != 0,
          rs_profile_get_string (profile, thread->name), rs_profile_get_string (profile, process->name));

      if (g_hash_table_contains (wanted, spelled))
        g_array_append_val (threads, index);
    }
  return threads;
}

static GArray *
find_threads (GVariant *object, const RsProfile *profile)
{
  g_autoptr (GPtrArray) entries = rs_variant_list (object, "threads", G_VARIANT_TYPE_VARDICT);

  for (ThreadMatch match = BY_INDEX;; match++)
    {
      g_autoptr (GArray) threads = match_threads (entries, profile, match);

      if (threads->len >= entries->len || match == BY_NAMES)
        return g_steal_pointer (&threads);
    }
}

static RsRange
read_range (GVariant *object)
{
  gint64 start_ns = rs_variant_get_integer (object, "start", 0),
         end_ns = rs_variant_get_integer (object, "end", 0);

  return (RsRange){ CLAMP (start_ns, -RS_MAX_TIME, RS_MAX_TIME), CLAMP (end_ns, -RS_MAX_TIME, RS_MAX_TIME) };
}

static RsRange
get_range (GVariant *object, const char *key)
{
  g_autoptr (GVariant) range = rs_variant_get_object (object, key);

  return read_range (range);
}

static void
restore_scope (const RsKeptView *self, RsDocument *document)
{
  const RsProfile *profile = rs_document_get_profile (document);
  RsWeight weight = rs_profile_find_weight (profile, rs_variant_get_text (self->members, "weight"));
  g_autoptr (GArray) threads = find_threads (self->members, profile);
  g_autoptr (GPtrArray) ranges = rs_variant_list (self->members, "ranges", G_VARIANT_TYPE_VARDICT);
  RsRange viewport = get_range (self->members, "viewport");

  if (rs_profile_has_weight (profile, weight))
    rs_document_set_weight (document, weight);
  if (g_str_equal (rs_variant_get_text (self->members, "threads"), "all"))
    rs_document_select_all_threads (document);
  else
    rs_document_set_threads (document, (const RsThreadIndex *) threads->data, threads->len);
  for (guint i = 0; i < ranges->len && ranges->len <= MAX_STEPS; i++)
    rs_document_commit_range (document, read_range (ranges->pdata[i]));
  if (rs_range_get_length (viewport) > 0)
    rs_document_set_viewport (document, viewport);
  rs_document_set_preview (document, get_range (self->members, "preview"));
}

/* ---- The selection ---- */

static void
select_marker (RsDocument *document, RsThreadIndex thread, RsRange time, const char *name)
{
  const RsProfile *profile = rs_document_get_profile (document);
  const RsMarkerTable *markers = &profile->threads[thread]->markers;

  for (guint32 row = 0; row < markers->rows.length; row++)
    if (markers->start_ns[row] == time.start_ns && markers->end_ns[row] == time.end_ns
        && g_str_equal (rs_profile_get_string (profile, markers->name[row]), name))
      {
        rs_document_select_marker (document, thread, row);
        return;
      }
}

/* The one of @length ascending times that is @time_ns, or RS_NONE. */
static guint32
find_time (const gint64 *times_ns, guint32 length, gint64 time_ns)
{
  guint32 row = rs_times_lower_bound (times_ns, length, time_ns);

  return row < length && times_ns[row] == time_ns ? row : RS_NONE;
}

static void
select_event (RsDocument *document, RsSelectionKind kind, RsThreadIndex index, GVariant *selection)
{
  const RsThread *thread = rs_document_get_profile (document)->threads[index];
  RsRange time = get_range (selection, "time");
  guint64 depth = rs_variant_get_integer (selection, "depth", -1);
  const RsSpanTable *spans = depth < thread->n_levels ? &thread->levels[depth].spans : NULL;
  guint32 span = spans != NULL ? find_time (spans->start_ns, spans->rows.length, time.start_ns) : RS_NONE;
  RsWaitRef wait = { index, find_time (thread->waits.start_ns, thread->waits.rows.length, time.start_ns) };

  if (kind == RS_SELECTION_MARKER)
    select_marker (document, index, time, rs_variant_get_text (selection, "name"));
  else if (kind == RS_SELECTION_SPAN && span != RS_NONE)
    rs_document_select_span (document, index, depth, span);
  else if (kind == RS_SELECTION_WAIT && wait.row != RS_NONE)
    rs_document_select_wait (document, wait);
  else if (kind == RS_SELECTION_WAKE && wait.row != RS_NONE && thread->waits.waker[wait.row] != RS_NONE)
    rs_document_select_wake (document, wait);
}

/* Where the node or the event is gone, its function is selected. */
static void
restore_selection (const RsKeptView *self, RsDocument *document)
{
  g_autoptr (GVariant) selection = rs_variant_get_object (self->members, "selection");
  RsSelectionKind kind = get_choice (selection, "kind", rs_selection_kind_names, RS_SELECTION_NONE);
  g_autoptr (GArray) threads = find_threads (selection, rs_document_get_profile (document));
  g_autoptr (GArray) path = get_path (self, selection);

  if (kind == RS_SELECTION_NODE && path != NULL)
    rs_document_select_node (document, rs_call_tree_find_path (rs_document_get_tree (document),
                                                               (const RsFuncIndex *) path->data, path->len));
  else if (threads->len > 0)
    select_event (document, kind, g_array_index (threads, RsThreadIndex, 0), selection);
  if (rs_document_get_selection (document).kind == RS_SELECTION_NONE)
    rs_document_select_function (document, get_func (self, selection, "function"));
  rs_document_set_code_view (
      document, get_choice (self->members, "codeView", rs_code_view_names, RS_CODE_VIEW_AUTOMATIC));
  rs_document_set_source (document, get_func (self, self->members, "source"));
  rs_document_set_code_cursor (document,
                               (RsCodeCursor){ (guint32) rs_variant_get_integer (self->members, "line", 0),
                                               rs_variant_get_integer (self->members, "address", 0) });
}

/* ---- Restoring ---- */

static void
restore_all_but_selection (RsKeptView *self, RsDocument *document)
{
  const char *search = rs_variant_get_text (self->members, "search");

  find_funcs (self, rs_document_get_profile (document));
  rs_document_hold_step (document, TRUE);
  restore_scope (self, document);
  rs_document_set_frames (document,
                          get_choice (self->members, "frames", rs_frame_filter_names, RS_FRAMES_MIXED));
  rs_document_set_inverted (document, rs_variant_get_flag (self->members, "inverted"));
  restore_transforms (self, document);
  restore_flame_zoom (self, document);
  rs_document_hold_step (document, FALSE);
  rs_document_set_search_filters (document, rs_variant_get_flag (self->members, "searchFilters"));
  if (strlen (search) <= MAX_SEARCH_BYTES)
    rs_document_set_search (document, search);
}

/* While the document computes, it would take the functions for those of its previous snapshot. */
static void
on_changed (RsDocument *document, RsChange changes, RsKeptView *self)
{
  if (rs_document_is_computing (document))
    return;
  g_signal_handlers_block_by_func (document, on_changed, self);
  if (self->funcs == NULL)
    restore_all_but_selection (self, document);
  if (rs_document_is_computing (document))
    {
      g_signal_handlers_unblock_by_func (document, on_changed, self);
      return;
    }
  /* Meanwhile names may have come, or the user may have removed a transform. */
  g_array_unref (self->funcs);
  find_funcs (self, rs_document_get_profile (document));
  self->n_collapsed = MIN (self->n_collapsed, rs_document_get_paths (document)->collapsed_funcs->len);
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
