/* Copies the names that the event decoder holds into a compacted builder, and empties its caches of them. */
#include "collector/events/rs-events-private.h"

static void
copy_field (RsCopier *copier, RsStringIndex *key, RsValueKind kind, RsValue *value)
{
  *key = rs_copy_string (copier, *key);
  if (rs_value_kind_has_string (kind))
    value->string = rs_copy_string (copier, value->string);
}

void
rs_pending_marker_copy_names (RsPendingMarker *self, RsCopier *copier)
{
  self->marker.name = rs_copy_string (copier, self->marker.name);
  self->marker.stack = rs_copy_stack (copier, self->marker.stack);
  for (guint i = 0; i < self->n_fields; i++)
    copy_field (copier, &self->fields[i].key, self->fields[i].kind, &self->fields[i].value);
}

static void
copy_type (RsMarkerType *type, RsCopier *copier)
{
  for (guint i = 0; type != NULL && i < type->n_keys; i++)
    type->keys[i] = rs_copy_string (copier, type->keys[i]);
}

static void
copy_names (RsEventNames *self, RsCopier *copier)
{
  rs_heap_copy_names (self->allocations, copier);
  for (guint i = 0; i < self->names->len; i++)
    {
      RsEventName *name = self->names->pdata[i];

      if (name == NULL)
        continue;
      name->string = rs_copy_string (copier, name->string);
      name->frame = rs_copy_frame (copier, name->frame);
      name->last_stack = RS_NONE;
      copy_type (name->type, copier);
    }
  g_hash_table_remove_all (self->functions);
  g_clear_pointer (&self->calls, g_free);
}

static void
copy_reader (RsEventReader *self, RsCopier *copier)
{
  memset (self->wait_places, 0, sizeof self->wait_places);
  for (guint32 i = 0; i < self->n_spans; i++)
    self->spans[i].stack = rs_copy_stack (copier, self->spans[i].stack);
  for (gsize i = 0; i < self->n_call_fields; i++)
    {
      RsCallField *field = &self->call_fields[i];

      copy_field (copier, &field->key, field->kind, &field->value);
    }
  self->last_stack = rs_copy_stack (copier, self->last_stack);
  rs_event_tasks_copy_names (self, copier);
}

void
rs_events_copy_names (RsEvents *self, RsCopier *copier)
{
  GHashTableIter processes;
  RsLiveProcess *process;

  for (guint i = 0; i < RS_N_BUILTIN_TYPES; i++)
    copy_type (self->builtin_types[i], copier);
  for (guint i = 0; i < self->deferred->len; i++)
    rs_pending_marker_copy_names (self->deferred->pdata[i], copier);
  rs_events_copy_started_names (self, copier);
  rs_recent_map_copy_stacks (&self->stacks, copier);
  memset (self->recent_texts, 0, sizeof self->recent_texts);

  g_hash_table_iter_init (&processes, self->roster->processes);
  while (g_hash_table_iter_next (&processes, NULL, (gpointer *) &process))
    if (process->image->names != NULL)
      copy_names (process->image->names, copier);
  for (GList *link = self->roster->thread_list.head; link != NULL; link = link->next)
    if (((RsLiveThread *) link->data)->event_reader != NULL)
      copy_reader (((RsLiveThread *) link->data)->event_reader, copier);
}
