#include "collector/rs-name-compaction.h"

#include "collector/rs-collector-private.h"
#include "collector/sampling/rs-thread-sampler.h"

/* Afterwards each place in the code is looked up again, which less than this would not be worth. */
#define LEAST_GAIN_BYTES (256 << 10)
/* What an open file is taken to cost, without its symbols. */
#define MODULE_BYTES (4 << 10)

static gsize
measure_names (RsCollector *self)
{
  gsize size = (gsize) rs_module_cache_count (self->images->modules) * MODULE_BYTES;

  for (const RsTableSlot *slot = rs_profile_slots; slot->layout != NULL; slot++)
    for (guint i = 0; i < slot->layout->n_columns; i++)
      size += (gsize) rs_table_slot_get (slot, rs_builder_peek (self->profile->builder))->length
              * slot->layout->columns[i].size;
  return size;
}

static void
copy_kinds (RsCopier *copier)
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
copy_notes (RsCopier *copier, gint64 horizon_ns)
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
copy_strings (RsCopier *copier, RsStringIndex *const *strings)
{
  for (; *strings != NULL; strings++)
    **strings = rs_copy_string (copier, **strings);
}

#define COPY_STRINGS(copier, ...) copy_strings (copier, (RsStringIndex *const[]){ __VA_ARGS__, NULL })

static void
copy_records (RsCopier *copier)
{
  RsProfile *profile = rs_builder_peek (copier->builder);

  COPY_STRINGS (copier, &profile->meta.product, &profile->meta.imported_from);
  for (guint32 i = 0; i < profile->n_processes; i++)
    {
      RsProcess *process = profile->processes[i];

      COPY_STRINGS (copier, &process->pid, &process->name, &process->type, &process->command_line);
    }
  for (guint32 i = 0; i < profile->n_threads; i++)
    COPY_STRINGS (copier, &profile->threads[i]->tid, &profile->threads[i]->name,
                  &profile->threads[i]->samplers);
  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      RsCounter *counter = profile->counters[i];

      COPY_STRINGS (copier, &counter->name, &counter->category, &counter->description, &counter->unit,
                    &counter->color);
    }
}

static void
copy_threads (RsRoster *roster, RsCopier *copier)
{
  for (GList *link = roster->thread_list.head; link != NULL; link = link->next)
    rs_live_thread_copy_names (link->data, copier);
  rs_wait_log_copy_names (roster->waits, copier);
  g_hash_table_remove_all (roster->siblings);
}

/* Call it once the symbolizer refers to no module. */
static void
close_unused_modules (RsCollector *self)
{
  g_autoptr (GHashTable) used = g_hash_table_new (NULL, NULL);
  GHashTableIter processes;
  RsLiveProcess *process;

  for (GList *link = self->roster->thread_list.head; link != NULL; link = link->next)
    rs_thread_sampler_forget_modules (((RsLiveThread *) link->data)->sampler);
  g_hash_table_iter_init (&processes, self->roster->processes);
  while (g_hash_table_iter_next (&processes, NULL, (gpointer *) &process))
    rs_address_space_list_modules (process->image->space, used);
  rs_image_set_keep_only (self->images, used);
}

static void
compact (RsCollector *self, RsFlightBuffer *buffer)
{
  RsLiveProfile *profile = self->profile;
  g_autoptr (RsProfile) old = rs_builder_snapshot (profile->builder);
  g_auto (RsCopier) copier = { 0 };

  rs_builder_drop_names (profile->builder);
  rs_code_heat_reset (profile->heat);
  rs_copier_init (&copier, old, profile->builder, 0);
  copy_kinds (&copier);
  copy_notes (&copier, rs_flight_buffer_get_horizon (buffer));
  copy_records (&copier);
  copy_threads (self->roster, &copier);
  rs_events_copy_names (self->events, &copier);
  rs_output_change_names (profile->output, old, rs_symbolizer_restart (profile->symbolizer, &copier),
                          profile->builder);

  /* Traced functions keep their numbers, and so their modules, for the whole run. */
  if (self->calls != NULL)
    rs_call_tracer_forget_frames (self->calls);
  else
    close_unused_modules (self);
}

void
rs_collector_compact_names_if_due (RsCollector *self, gsize *compacted_bytes)
{
  RsFlightBuffer *buffer = rs_output_get_flight_buffer (self->profile->output);
  gsize size = buffer != NULL ? measure_names (self) : 0;

  if (size > 2 * *compacted_bytes + LEAST_GAIN_BYTES && rs_flight_buffer_wants_names (buffer, size))
    {
      compact (self, buffer);
      *compacted_bytes = measure_names (self);
    }
}
