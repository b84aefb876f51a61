/* Writes down what a workspace shows. */
#include "app/workspace/rs-kept-view.h"

#include "app/document/rs-view-state.h"
#include "formats/io/rs-json-writer.h"

typedef struct
{
  RsJsonWriter out;
  RsDocument *document;
  const RsProfile *profile;
  GArray *funcs;      /* RsFuncIndex: those that the view names, which it does by their places here. */
  GHashTable *places; /* From a function to 1 + its place. */
} Writer;

static void
write_func (Writer *self, RsFuncIndex func)
{
  if (!g_hash_table_contains (self->places, GUINT_TO_POINTER (func)))
    g_hash_table_insert (self->places, GUINT_TO_POINTER (func),
                         GUINT_TO_POINTER (g_array_append_val (self->funcs, func)->len));
  rs_json_write_uint (&self->out,
                      GPOINTER_TO_UINT (g_hash_table_lookup (self->places, GUINT_TO_POINTER (func))) - 1);
}

static void
write_func_member (Writer *self, const char *key, RsFuncIndex func)
{
  if (func == RS_NONE)
    return;
  rs_json_key (&self->out, key);
  write_func (self, func);
}

static void
write_path (Writer *self, const RsFuncIndex *path, guint32 length)
{
  rs_json_open (rs_json_key (&self->out, "path"), '[');
  for (guint32 step = 0; step < length; step++)
    write_func (self, path[step]);
  rs_json_close (&self->out, ']');
}

static void
write_funcs (Writer *self)
{
  RsJsonWriter *out = &self->out;

  rs_json_open (rs_json_key (out, "functions"), '[');
  for (guint i = 0; i < self->funcs->len; i++)
    {
      const RsProfile *profile = rs_document_get_paths (self->document)->profile;
      RsFuncIndex func = g_array_index (self->funcs, RsFuncIndex, i);

      rs_json_open (out, '{');
      if (func >= profile->funcs.rows.length)
        rs_json_write_uint (rs_json_key (out, "collapsed"), func - profile->funcs.rows.length);
      else
        {
          RsFuncKey key = rs_profile_get_func_key (profile, func);

          rs_json_write_string (rs_json_key (out, "name"), key.name);
          rs_json_write_string (rs_json_key (out, "library"), key.library);
          rs_json_write_string (rs_json_key (out, "file"), key.file);
          rs_json_write_uint (rs_json_key (out, "line"), key.line);
          rs_json_write_uint (rs_json_key (out, "column"), key.column);
        }
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
}

static void
write_thread (Writer *self, RsThreadIndex index)
{
  const RsThread *thread = self->profile->threads[index];
  const RsProcess *process = self->profile->processes[thread->process];
  RsJsonWriter *out = &self->out;

  rs_json_open (out, '{');
  rs_json_write_interned (rs_json_key (out, "name"), self->profile, thread->name);
  rs_json_write_interned (rs_json_key (out, "process"), self->profile, process->name);
  rs_json_write_bool (rs_json_key (out, "main"), (thread->flags & RS_THREAD_MAIN) != 0);
  rs_json_write_interned (rs_json_key (out, "pid"), self->profile, process->pid);
  rs_json_write_interned (rs_json_key (out, "tid"), self->profile, thread->tid);
  rs_json_write_uint (rs_json_key (out, "index"), index);
  rs_json_close (out, '}');
}

static void
write_threads (Writer *self, RsKeptParts parts)
{
  RsScope scope = rs_document_get_scope (self->document);

  if (parts == RS_KEEP_FOR_EXCERPT || scope.n_threads == self->profile->n_threads)
    {
      rs_json_write_string (rs_json_key (&self->out, "threads"), "all");
      return;
    }
  rs_json_open (rs_json_key (&self->out, "threads"), '[');
  for (guint32 i = 0; i < scope.n_threads; i++)
    write_thread (self, scope.threads[i]);
  rs_json_close (&self->out, ']');
}

static void
write_range (RsJsonWriter *out, RsRange range)
{
  rs_json_open (out, '{');
  rs_json_write_int (rs_json_key (out, "start"), range.start_ns);
  rs_json_write_int (rs_json_key (out, "end"), range.end_ns);
  rs_json_close (out, '}');
}

static void
write_times (Writer *self)
{
  guint n_ranges;
  const RsRange *ranges = rs_document_get_committed_ranges (self->document, &n_ranges);
  RsRange viewport = rs_document_get_viewport (self->document), preview;

  rs_json_open (rs_json_key (&self->out, "ranges"), '[');
  for (guint i = 0; i < n_ranges; i++)
    write_range (&self->out, ranges[i]);
  rs_json_close (&self->out, ']');
  if (!rs_range_equal (viewport, rs_document_get_bounds (self->document)))
    write_range (rs_json_key (&self->out, "viewport"), viewport);
  if (rs_document_get_preview (self->document, &preview))
    write_range (rs_json_key (&self->out, "preview"), preview);
}

static void
write_filters (Writer *self)
{
  guint n_transforms;
  const RsTransform *transforms = rs_document_get_transforms (self->document, &n_transforms);
  RsJsonWriter *out = &self->out;

  rs_json_write_string (rs_json_key (out, "frames"),
                        rs_frame_filter_names[rs_document_get_frames (self->document)]);
  rs_json_open (rs_json_key (out, "transforms"), '[');
  for (const RsTransform *transform = transforms; transform < transforms + n_transforms; transform++)
    {
      const RsProfile *profile = rs_document_get_paths (self->document)->profile;

      rs_json_open (out, '{');
      rs_json_write_string (rs_json_key (out, "kind"), rs_transform_names[transform->kind]);
      write_func_member (self, "function", transform->func);
      if (transform->kind == RS_TRANSFORM_FOCUS_CATEGORY)
        rs_json_write_interned (rs_json_key (out, "category"), profile,
                                profile->categories.name[transform->category]);
      write_path (self, transform->path, transform->path_length);
      rs_json_write_bool (rs_json_key (out, "inverted"), transform->inverted);
      rs_json_write_string (rs_json_key (out, "frames"), rs_frame_filter_names[transform->frames]);
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
}

static void
write_flame_zoom (Writer *self)
{
  RsFlameZoom zoom = rs_document_get_flame_zoom (self->document);

  rs_json_open (rs_json_key (&self->out, "flame"), '{');
  write_path (self, zoom.path, zoom.path_length);
  rs_json_write_double (rs_json_key (&self->out, "start"), zoom.extent.start);
  rs_json_write_double (rs_json_key (&self->out, "end"), zoom.extent.end);
  rs_json_close (&self->out, '}');
}

/* An event goes by its time, since a file's rows may come back in another order. */
static void
write_event (Writer *self, const RsSelection *selection)
{
  gboolean has_wait = rs_selection_has_wait (selection);
  RsJsonWriter *out = &self->out;
  RsRange range;

  if (has_wait)
    range = rs_wait_get_range (self->profile, selection->wait);
  else
    rs_document_get_selection_range (self->document, &range);
  write_range (rs_json_key (out, "time"), range);
  rs_json_open (rs_json_key (out, "threads"), '[');
  write_thread (self, has_wait ? selection->wait.thread : selection->thread);
  rs_json_close (out, ']');
  if (selection->kind == RS_SELECTION_MARKER)
    rs_json_write_interned (rs_json_key (out, "name"), self->profile,
                            self->profile->threads[selection->thread]->markers.name[selection->row]);
  else if (selection->kind == RS_SELECTION_SPAN)
    rs_json_write_uint (rs_json_key (out, "depth"), selection->depth);
}

static void
write_selection (Writer *self)
{
  RsSelection selection = rs_document_get_selection (self->document);

  rs_json_open (rs_json_key (&self->out, "selection"), '{');
  rs_json_write_string (rs_json_key (&self->out, "kind"), rs_selection_kind_names[selection.kind]);
  write_func_member (self, "function", selection.func);
  if (selection.kind == RS_SELECTION_NODE)
    {
      g_autoptr (GArray) path = rs_call_tree_get_path (rs_document_get_tree (self->document), selection.node);

      write_path (self, (const RsFuncIndex *) path->data, path->len);
    }
  else if (rs_selection_is_event (&selection))
    write_event (self, &selection);
  rs_json_close (&self->out, '}');
}

char *
rs_workspace_dup_view (RsWorkspace *workspace, RsKeptParts parts)
{
  RsDocument *document = rs_view_get_document (workspace);
  g_autoptr (GOutputStream) memory = g_memory_output_stream_new_resizable ();
  g_autoptr (GArray) funcs = g_array_new (FALSE, FALSE, sizeof (RsFuncIndex));
  g_autoptr (GHashTable) places = g_hash_table_new (NULL, NULL);
  g_autofree char *page = rs_workspace_dup_page_name (workspace);
  Writer self = {
    .document = document, .profile = rs_document_get_profile (document), .funcs = funcs, .places = places
  };
  RsJsonWriter *out = &self.out;

  rs_json_writer_init (out, memory, NULL);
  rs_json_open (out, '{');
  rs_json_write_string (rs_json_key (out, "page"), page);
  rs_json_write_string (rs_json_key (out, "weight"),
                        rs_weight_get_name (self.profile, rs_document_get_weight (document)));
  rs_json_write_bool (rs_json_key (out, "inverted"), rs_document_get_inverted (document));
  rs_json_write_string (rs_json_key (out, "search"), rs_document_get_search (document));
  rs_json_write_bool (rs_json_key (out, "searchFilters"), rs_document_get_search_filters (document));
  write_threads (&self, parts);
  if (parts != RS_KEEP_FOR_EXCERPT)
    {
      write_times (&self);
      write_filters (&self);
    }
  write_flame_zoom (&self);
  write_selection (&self);
  write_func_member (&self, "source", rs_document_get_source (document));
  rs_json_write_string (rs_json_key (out, "codeView"),
                        rs_code_view_names[rs_document_get_code_view (document)]);
  if (parts != RS_KEEP_FOR_NEXT_RUN)
    {
      rs_json_write_uint (rs_json_key (out, "line"), rs_document_get_code_cursor (document).line);
      rs_json_write_int (rs_json_key (out, "address"),
                         (gint64) rs_document_get_code_cursor (document).address);
    }
  write_funcs (&self);
  rs_json_close (out, '}');
  rs_json_writer_finish (out, NULL);
  rs_json_writer_clear (out);
  return g_strndup (g_memory_output_stream_get_data (G_MEMORY_OUTPUT_STREAM (memory)),
                    g_memory_output_stream_get_data_size (G_MEMORY_OUTPUT_STREAM (memory)));
}
