#include "collector/rs-name-compaction.h"

#include "collector/rs-collector-private.h"

/* Afterwards each place in the code is looked up again, which less than this would not be worth. */
#define LEAST_GAIN_BYTES (256 << 10)
/* What an open file is taken to cost, without its symbols. */
#define MODULE_BYTES (4 << 10)

static gsize
measure_names (RsCollector *self)
{
  gsize size = (gsize) rs_module_cache_count (self->modules) * MODULE_BYTES;

  for (const RsTableSlot *slot = rs_profile_slots; slot->layout != NULL; slot++)
    for (guint i = 0; i < slot->layout->n_columns; i++)
      size += (gsize) rs_table_slot_get (slot, rs_builder_peek (self->builder))->length
              * slot->layout->columns[i].size;
  return size;
}

static void
renew_kinds (RsCopier *copier)
{
  const RsProfile *old = copier->source;

  for (RsCategoryIndex i = 0; i < old->categories.rows.length; i++)
    rs_copy_category (copier, i);
  for (guint32 i = 0; i < old->subcategories.rows.length; i++)
    rs_copy_subcategory (copier, i);
  for (RsSchemaIndex i = 0; i < old->schemas.rows.length; i++)
    rs_copy_schema (copier, i);
  for (guint32 i = 0; i < old->named_weights.rows.length; i++)
    rs_copy_named_weight (copier, i);
}

static void
renew_notes (RsCopier *copier, gint64 horizon_ns)
{
  const RsProfile *old = copier->source;
  const RsGapTable *gaps = &old->gaps;

  for (guint32 i = old->properties.rows.length; i-- > 0;)
    {
      const char *key = rs_profile_get_string (old, old->properties.key[i]);

      if (rs_profile_get_property (rs_builder_peek (copier->builder), key) == NULL)
        rs_builder_set_property (copier->builder, key, rs_profile_get_string (old, old->properties.json[i]),
                                 -1);
    }
  for (guint32 i = 0; i < old->warnings.rows.length; i++)
    rs_builder_add_warning_text (copier->builder, rs_profile_get_string (old, old->warnings.text[i]));
  for (guint32 i = 0; i < gaps->rows.length; i++)
    if (gaps->end_ns[i] >= horizon_ns)
      rs_builder_add_gap (copier->builder, gaps->kind[i], gaps->process[i], gaps->thread[i],
                          (RsRange){ gaps->start_ns[i], gaps->end_ns[i] });
}

static void
renew_strings (RsCopier *copier, RsStringIndex *const *strings)
{
  for (; *strings != NULL; strings++)
    **strings = rs_copy_string (copier, **strings);
}

#define RENEW_STRINGS(copier, ...) renew_strings (copier, (RsStringIndex *const[]){ __VA_ARGS__, NULL })

static void
renew_records (RsCopier *copier)
{
  RsProfile *profile = rs_builder_peek (copier->builder);

  RENEW_STRINGS (copier, &profile->meta.product, &profile->meta.imported_from);
  for (guint32 i = 0; i < profile->n_processes; i++)
    {
      RsProcess *process = profile->processes[i];

      RENEW_STRINGS (copier, &process->pid, &process->name, &process->type, &process->command_line);
    }
  for (guint32 i = 0; i < profile->n_threads; i++)
    RENEW_STRINGS (copier, &profile->threads[i]->tid, &profile->threads[i]->name,
                   &profile->threads[i]->samplers);
  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      RsCounter *counter = profile->counters[i];

      RENEW_STRINGS (copier, &counter->name, &counter->category, &counter->description, &counter->unit,
                     &counter->color);
    }
}

static void
renew_threads (RsCollector *self, RsCopier *copier)
{
  for (GList *link = self->thread_list.head; link != NULL; link = link->next)
    {
      RsLiveThread *thread = link->data;

      thread->exit_stack = rs_copy_stack (copier, thread->exit_stack);
      thread->kin = NULL;
      rs_thread_wait_renew (&thread->reading.wait, copier);
      rs_thread_wait_renew (&thread->open_wait.what, copier);
      rs_ledger_renew (thread->ledger, copier);
    }
  g_hash_table_remove_all (self->kin);
}

/* Call it once nothing but the address spaces and the unwinder refers to modules. */
static void
close_unused_modules (RsCollector *self)
{
  g_autoptr (GHashTable) used = g_hash_table_new (NULL, NULL);
  GHashTableIter processes;
  RsLiveProcess *process;

  g_hash_table_iter_init (&processes, self->processes);
  while (g_hash_table_iter_next (&processes, NULL, (gpointer *) &process))
    rs_address_space_list_modules (process->image->space, used);
  rs_unwinder_free (self->unwinder);
  self->unwinder = rs_unwinder_new ();
  rs_module_cache_keep_only (self->modules, used);
}

static void
renew (RsCollector *self, RsFlightBuffer *history)
{
  g_autoptr (RsProfile) old = rs_builder_snapshot (self->builder);
  g_auto (RsCopier) copier = { 0 };

  rs_builder_drop_names (self->builder);
  rs_copier_init (&copier, old, self->builder, 0);
  renew_kinds (&copier);
  renew_notes (&copier, rs_flight_buffer_get_horizon (history));
  renew_records (&copier);
  renew_threads (self, &copier);
  rs_events_renew (self->events, &copier);
  rs_output_change_names (self->output, old, rs_symbolizer_restart (self->symbolizer, &copier),
                          self->builder);

  /* Traced functions keep their numbers, and so their modules, for the whole run. */
  if (self->calls != NULL)
    rs_call_tracer_forget_frames (self->calls);
  else
    close_unused_modules (self);
}

void
rs_collector_renew_if_due (RsCollector *self)
{
  RsFlightBuffer *history = rs_output_get_flight_history (self->output);
  gsize size = history != NULL ? measure_names (self) : 0;

  if (size > 2 * self->renewed_bytes + LEAST_GAIN_BYTES && rs_flight_buffer_wants_names (history, size))
    {
      renew (self, history);
      self->renewed_bytes = measure_names (self);
    }
}
