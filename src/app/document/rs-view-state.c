#include "app/document/rs-view-state.h"

#include <string.h>

static void
clear_transform (gpointer data)
{
  RsTransform *transform = data;

  g_free ((gpointer) transform->path);
}

RsViewState *
rs_view_state_new (void)
{
  RsViewState *self = g_new0 (RsViewState, 1);

  self->threads = g_array_new (FALSE, FALSE, sizeof (RsThreadIndex));
  self->ranges = g_array_new (FALSE, FALSE, sizeof (RsRange));
  self->transforms = g_array_new (FALSE, FALSE, sizeof (RsTransform));
  g_array_set_clear_func (self->transforms, clear_transform);
  self->flame_path = g_array_new (FALSE, FALSE, sizeof (RsFuncIndex));
  self->flame_extent = RS_FLAME_EXTENT_ALL;
  return self;
}

RsViewState *
rs_view_state_copy (const RsViewState *self)
{
  RsViewState *copy = rs_view_state_new ();

  g_array_append_vals (copy->threads, self->threads->data, self->threads->len);
  g_array_append_vals (copy->ranges, self->ranges->data, self->ranges->len);
  for (guint i = 0; i < self->transforms->len; i++)
    rs_view_state_add_transform (copy, &g_array_index (self->transforms, RsTransform, i));
  copy->viewport = self->viewport;
  copy->preview = self->preview;
  g_array_append_vals (copy->flame_path, self->flame_path->data, self->flame_path->len);
  copy->flame_extent = self->flame_extent;
  copy->weight = self->weight;
  copy->frames = self->frames;
  copy->inverted = self->inverted;
  return copy;
}

void
rs_view_state_free (RsViewState *self)
{
  g_array_unref (self->threads);
  g_array_unref (self->ranges);
  g_array_unref (self->transforms);
  g_array_unref (self->flame_path);
  g_free (self);
}

void
rs_view_state_add_transform (RsViewState *self, const RsTransform *transform)
{
  RsTransform copy = *transform;

  copy.path = g_memdup2 (transform->path, transform->path_length * sizeof (RsFuncIndex));
  g_array_append_val (self->transforms, copy);
}

static void
map_path (RsFuncIndex *path, guint32 length, const RsFuncMap *map)
{
  for (guint32 step = 0; step < length; step++)
    path[step] = rs_func_map_get (map, path[step]);
}

void
rs_view_state_map_funcs (RsViewState *self, const RsFuncMap *map)
{
  for (guint i = 0; i < self->transforms->len; i++)
    {
      RsTransform *transform = &g_array_index (self->transforms, RsTransform, i);

      transform->func = rs_func_map_get (map, transform->func);
      map_path ((RsFuncIndex *) transform->path, transform->path_length, map);
    }
  map_path ((RsFuncIndex *) self->flame_path->data, self->flame_path->len, map);
}

static gboolean
bytes_equal (gconstpointer a, gconstpointer b, gsize size)
{
  return size == 0 || memcmp (a, b, size) == 0;
}

static gboolean
arrays_equal (GArray *a, GArray *b)
{
  return a->len == b->len && bytes_equal (a->data, b->data, a->len * g_array_get_element_size (a));
}

static gboolean
transforms_equal (const RsTransform *a, const RsTransform *b)
{
  return a->kind == b->kind && a->func == b->func && a->category == b->category && a->inverted == b->inverted
         && a->frames == b->frames && a->path_length == b->path_length
         && bytes_equal (a->path, b->path, a->path_length * sizeof (RsFuncIndex));
}

gboolean
rs_view_state_has_same_paths (const RsViewState *a, const RsViewState *b)
{
  if (a->frames != b->frames || a->transforms->len != b->transforms->len)
    return FALSE;
  for (guint i = 0; i < a->transforms->len; i++)
    if (!transforms_equal (&g_array_index (a->transforms, RsTransform, i),
                           &g_array_index (b->transforms, RsTransform, i)))
      return FALSE;
  return TRUE;
}

RsChange
rs_view_state_compare (const RsViewState *a, const RsViewState *b)
{
  RsChange changes = 0;

  if (!arrays_equal (a->threads, b->threads))
    changes |= RS_CHANGE_THREADS;
  if (!arrays_equal (a->ranges, b->ranges))
    changes |= RS_CHANGE_BOUNDS | RS_CHANGE_VIEWPORT | RS_CHANGE_RANGE;
  if (!rs_range_equal (a->viewport, b->viewport) || !arrays_equal (a->flame_path, b->flame_path)
      || a->flame_extent.start != b->flame_extent.start || a->flame_extent.end != b->flame_extent.end)
    changes |= RS_CHANGE_VIEWPORT;
  if (!rs_range_equal (a->preview, b->preview))
    changes |= RS_CHANGE_RANGE;
  if (a->weight != b->weight)
    changes |= RS_CHANGE_WEIGHT;
  if (a->inverted != b->inverted || !rs_view_state_has_same_paths (a, b))
    changes |= RS_CHANGE_FILTER;
  return changes;
}
