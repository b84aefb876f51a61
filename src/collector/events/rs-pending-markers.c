/* Getting markers to their threads: finding targets and stacks, and pairing starts with ends. */
#include "collector/events/rs-events-private.h"

/* Past this, starts are written without waiting for their ends. */
#define MAX_STARTED (1 << 18)

static void
copy_to (RsPendingMarker *to, const RsPendingMarker *self)
{
  memcpy (to, self, offsetof (RsPendingMarker, fields) + self->n_fields * sizeof (RsPendingMarkerField));
}

RsPendingMarker *
rs_pending_marker_copy (const RsPendingMarker *self)
{
  return g_memdup2 (self,
                    offsetof (RsPendingMarker, fields) + self->n_fields * sizeof (RsPendingMarkerField));
}

void
rs_pending_marker_write (RsPendingMarker *self, RsBuilder *builder)
{
  rs_pending_marker_write_to (self, rs_builder_get_thread (builder, self->thread));
}

void
rs_pending_marker_write_until (const RsPendingMarker *self, RsBuilder *builder, gint64 end_ns,
                               RsMarkerPhase phase)
{
  RsPendingMarker ended;

  copy_to (&ended, self);
  ended.marker.end_ns = MAX (end_ns, self->marker.start_ns);
  ended.marker.phase = phase;
  rs_pending_marker_write (&ended, builder);
}

static gpointer
get_pairing_key (const RsPendingMarker *pending)
{
  return GSIZE_TO_POINTER ((gsize) pending->thread << 32 | pending->marker.name);
}

static void
start (RsEvents *self, const RsPendingMarker *pending)
{
  GPtrArray *open = g_hash_table_lookup (self->started, get_pairing_key (pending));

  if (self->n_started >= MAX_STARTED)
    {
      rs_pending_marker_write_until (pending, self->builder, pending->marker.start_ns, RS_MARKER_UNENDED);
      return;
    }
  if (open == NULL)
    g_hash_table_insert (self->started, get_pairing_key (pending),
                         open = g_ptr_array_new_with_free_func (g_free));
  g_ptr_array_add (open, rs_pending_marker_copy (pending));
  self->n_started++;
}

/* As in Gecko, the end's fields win. */
static void
merge_end (RsPendingMarker *self, const RsPendingMarker *end)
{
  if (self->marker.schema == RS_NONE)
    self->marker.schema = end->marker.schema;
  if (self->marker.stack == RS_NONE)
    self->marker.stack = end->marker.stack;
  for (guint i = 0; i < end->n_fields; i++)
    {
      guint place = 0;

      while (place < self->n_fields && self->fields[place].key != end->fields[i].key)
        place++;
      if (place == G_N_ELEMENTS (self->fields)
          || (place < self->n_fields && end->fields[i].kind == RS_VALUE_NULL))
        continue;
      self->fields[place] = end->fields[i];
      self->n_fields = MAX (self->n_fields, place + 1);
    }
}

static void
end (RsEvents *self, RsPendingMarker *pending)
{
  GPtrArray *open = g_hash_table_lookup (self->started, get_pairing_key (pending));
  gint64 end_ns = pending->marker.end_ns;
  RsPendingMarker paired;

  if (open == NULL)
    {
      pending->marker.start_ns =
          MIN (rs_builder_get_thread (self->builder, pending->thread)->start_ns, end_ns);
      rs_pending_marker_write_until (pending, self->builder, end_ns, RS_MARKER_UNSTARTED);
      return;
    }
  copy_to (&paired, open->pdata[open->len - 1]);
  merge_end (&paired, pending);
  rs_pending_marker_write_until (&paired, self->builder, end_ns, RS_MARKER_INTERVAL);

  self->n_started--;
  if (open->len > 1)
    g_ptr_array_remove_index (open, open->len - 1);
  else
    g_hash_table_remove (self->started, get_pairing_key (pending));
}

void
rs_events_write_started (RsEvents *self, RsBuilder *builder, gint64 end_ns)
{
  GHashTableIter iter;
  GPtrArray *open;

  g_hash_table_iter_init (&iter, self->started);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &open))
    for (guint i = 0; i < open->len; i++)
      {
        const RsPendingMarker *pending = open->pdata[i];
        gint64 thread_end_ns = rs_builder_get_thread (builder, pending->thread)->end_ns;

        rs_pending_marker_write_until (pending, builder, thread_end_ns != RS_NO_TIME ? thread_end_ns : end_ns,
                                       RS_MARKER_UNENDED);
      }
}

void
rs_events_forget_started (RsEvents *self, gint64 time_ns)
{
  GHashTableIter iter;
  GPtrArray *open;

  g_hash_table_iter_init (&iter, self->started);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &open))
    {
      gint64 end_ns =
          rs_builder_get_thread (self->builder, ((RsPendingMarker *) open->pdata[0])->thread)->end_ns;

      if (end_ns != RS_NO_TIME && end_ns < time_ns)
        {
          self->n_started -= open->len;
          g_hash_table_iter_remove (&iter);
        }
    }
}

void
rs_events_copy_started_names (RsEvents *self, RsCopier *copier)
{
  g_autoptr (GList) lists = g_hash_table_get_values (self->started);

  g_hash_table_steal_all (self->started);
  for (GList *link = lists; link != NULL; link = link->next)
    {
      GPtrArray *open = link->data;

      for (guint i = 0; i < open->len; i++)
        rs_pending_marker_copy_names (open->pdata[i], copier);
      g_hash_table_insert (self->started, get_pairing_key (open->pdata[0]), open);
    }
}

/* A marker for a thread that was never seen stays with the one that wrote it. */
static RsThreadIndex
find_target (RsEvents *self, const RsPendingMarker *pending)
{
  RsLiveThread *live = rs_roster_find_thread (self->roster, pending->target);
  const RsProfile *profile = rs_builder_peek (self->builder);
  RsStringIndex tid;

  if (live != NULL)
    return rs_events_are_wanted (live) ? rs_live_thread_get_index (live) : RS_NONE;
  tid = rs_live_profile_intern_id (self->profile, pending->target);
  for (guint32 i = profile->n_threads; i-- > 0;)
    if (profile->threads[i]->tid == tid)
      return i;
  return pending->thread;
}

static int
compare_pending (gconstpointer a, gconstpointer b)
{
  gint64 left = (*(RsPendingMarker *const *) a)->written_ns,
         right = (*(RsPendingMarker *const *) b)->written_ns;

  return (left > right) - (left < right);
}

void
rs_events_place_deferred (RsEvents *self)
{
  g_ptr_array_sort (self->deferred, compare_pending);
  for (guint i = 0; i < self->deferred->len; i++)
    {
      g_autofree RsPendingMarker *pending = self->deferred->pdata[i];

      if (pending->target != 0)
        pending->thread = find_target (self, pending);
      if (pending->stack != 0)
        pending->marker.stack = rs_recent_map_lookup (&self->stacks, pending->stack);

      if (pending->thread == RS_NONE)
        continue;
      if (pending->timing == RINGSIDE_START)
        start (self, pending);
      else if (pending->timing == RINGSIDE_END)
        end (self, pending);
      else
        rs_pending_marker_write (pending, self->builder);
    }
  g_ptr_array_set_size (self->deferred, 0);
}
