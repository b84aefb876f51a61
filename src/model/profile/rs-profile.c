#include "model/profile/rs-profile-private.h"

#include <string.h>

#include "model/base/rs-row-index.h"

const RsTableSlot rs_profile_slots[] = {
  { &rs_text_layout, offsetof (RsProfile, text), RS_NONE },
  { &rs_string_layout, offsetof (RsProfile, strings), RS_NONE },
  { &rs_category_layout, offsetof (RsProfile, categories), 0 },
  { &rs_subcategory_layout, offsetof (RsProfile, subcategories), 1 },
  { &rs_lib_layout, offsetof (RsProfile, libs), 2 },
  { &rs_func_layout, offsetof (RsProfile, funcs), 3 },
  { &rs_frame_layout, offsetof (RsProfile, frames), 4 },
  { &rs_stack_layout, offsetof (RsProfile, stacks), 5 },
  { &rs_schema_layout, offsetof (RsProfile, schemas), 6 },
  { &rs_schema_field_layout, offsetof (RsProfile, schema_fields), 7 },
  { &rs_property_layout, offsetof (RsProfile, properties), 8 },
  { &rs_warning_layout, offsetof (RsProfile, warnings), 9 },
  { &rs_gap_layout, offsetof (RsProfile, gaps), 10 },
  { &rs_named_weight_layout, offsetof (RsProfile, named_weights), 11 },
  { &rs_note_layout, offsetof (RsProfile, notes), 12 },
  { NULL },
};

const RsTableSlot rs_thread_slots[] = {
  { &rs_sample_layout, offsetof (RsThread, samples), 0 },
  { &rs_field_layout, offsetof (RsThread, fields), 1 },
  { &rs_marker_layout, offsetof (RsThread, markers), 2 },
  { &rs_allocation_layout, offsetof (RsThread, allocations), 3 },
  { &rs_amount_layout, offsetof (RsThread, amounts), 4 },
  { &rs_wait_layout, offsetof (RsThread, waits), 5 },
  { &rs_syscall_layout, offsetof (RsThread, syscalls), 6 },
  { NULL },
};

const RsTableSlot rs_span_level_slots[] = {
  { &rs_long_span_layout, offsetof (RsSpanLevel, long_spans), 0 },
  { &rs_span_layout, offsetof (RsSpanLevel, spans), 1 },
  { &rs_span_note_layout, offsetof (RsSpanLevel, notes), 2 },
  { NULL },
};

const RsTableSlot rs_counter_slots[] = {
  { &rs_counter_sample_layout, offsetof (RsCounter, samples), 0 },
  { NULL },
};

typedef struct
{
  RsDeriveFunc derive;
  guint32 argument;
  GDestroyNotify destroy;
  gsize made;
  gpointer data;
} Derived;

struct RsProfileCache
{
  GMutex lock;
  GHashTable *derived;
  RsProfile *source; /* Or NULL. */
};

G_DEFINE_BOXED_TYPE (RsProfile, rs_profile, rs_profile_ref, rs_profile_unref)

static void
share_tables (gpointer copy, gconstpointer source, const RsTableSlot *slots)
{
  for (const RsTableSlot *slot = slots; slot->layout != NULL; slot++)
    rs_table_share (rs_table_slot_get (slot, copy), rs_table_slot_get (slot, source), slot->layout);
}

static void
foreach_table (gpointer holder, const RsTableSlot *slots, RsTableFunc func)
{
  for (const RsTableSlot *slot = slots; slot->layout != NULL; slot++)
    func (rs_table_slot_get (slot, holder), slot->layout);
}

static RsThread *
share_thread (const RsThread *source)
{
  RsThread *copy = g_memdup2 (source, sizeof *source);

  share_tables (copy, source, rs_thread_slots);
  copy->levels = g_new (RsSpanLevel, rs_count_level_room (source->n_levels));
  for (guint32 i = 0; i < source->n_levels; i++)
    share_tables (&copy->levels[i], &source->levels[i], rs_span_level_slots);
  return copy;
}

void
rs_profile_init_shared (RsProfile *copy, const RsProfile *source)
{
  *copy = *source;
  copy->cache = NULL;
  share_tables (copy, source, rs_profile_slots);

  copy->processes = g_new (RsProcess *, source->n_processes);
  for (guint32 i = 0; i < source->n_processes; i++)
    copy->processes[i] = g_memdup2 (source->processes[i], sizeof (RsProcess));

  copy->threads = g_new (RsThread *, source->n_threads);
  for (guint32 i = 0; i < source->n_threads; i++)
    copy->threads[i] = share_thread (source->threads[i]);

  copy->counters = g_new (RsCounter *, source->n_counters);
  for (guint32 i = 0; i < source->n_counters; i++)
    {
      copy->counters[i] = g_memdup2 (source->counters[i], sizeof (RsCounter));
      share_tables (copy->counters[i], source->counters[i], rs_counter_slots);
    }
}

void
rs_profile_foreach_event_table (RsProfile *self, RsTableFunc func)
{
  for (guint32 i = 0; i < self->n_threads; i++)
    {
      RsThread *thread = self->threads[i];

      foreach_table (thread, rs_thread_slots, func);
      for (guint32 depth = 0; depth < thread->n_levels; depth++)
        foreach_table (&thread->levels[depth], rs_span_level_slots, func);
    }
  for (guint32 i = 0; i < self->n_counters; i++)
    foreach_table (self->counters[i], rs_counter_slots, func);
}

void
rs_profile_foreach_table (RsProfile *self, RsTableFunc func)
{
  foreach_table (self, rs_profile_slots, func);
  rs_profile_foreach_event_table (self, func);
}

void
rs_profile_clear (RsProfile *self)
{
  if (self->cache != NULL)
    {
      g_hash_table_unref (self->cache->derived);
      g_clear_pointer (&self->cache->source, rs_profile_unref);
      g_mutex_clear (&self->cache->lock);
      g_free (self->cache);
    }
  rs_profile_foreach_table (self, rs_table_clear);

  for (guint32 i = 0; i < self->n_processes; i++)
    g_free (self->processes[i]);
  for (guint32 i = 0; i < self->n_threads; i++)
    {
      g_free (self->threads[i]->levels);
      g_free (self->threads[i]);
    }
  for (guint32 i = 0; i < self->n_counters; i++)
    g_free (self->counters[i]);
  g_free (self->processes);
  g_free (self->threads);
  g_free (self->counters);
}

static guint
derived_hash (gconstpointer data)
{
  const Derived *derived = data;

  return rs_hash_add ((guintptr) derived->derive, derived->argument);
}

static gboolean
derived_equal (gconstpointer a, gconstpointer b)
{
  const Derived *left = a, *right = b;

  return left->derive == right->derive && left->argument == right->argument;
}

static void
derived_free (gpointer data)
{
  Derived *derived = data;

  if (derived->data != NULL && derived->destroy != NULL)
    derived->destroy (derived->data);
  g_free (derived);
}

RsProfile *
rs_profile_new_snapshot (const RsProfile *source)
{
  RsProfile *self = g_atomic_rc_box_new (RsProfile);

  rs_profile_init_shared (self, source);
  self->cache = g_new0 (struct RsProfileCache, 1);
  g_mutex_init (&self->cache->lock);
  self->cache->derived = g_hash_table_new_full (derived_hash, derived_equal, derived_free, NULL);
  return self;
}

RsProfile *
rs_profile_ref (const RsProfile *self)
{
  return g_atomic_rc_box_acquire ((RsProfile *) self);
}

void
rs_profile_unref (RsProfile *self)
{
  g_atomic_rc_box_release_full (self, (GDestroyNotify) rs_profile_clear);
}

void
rs_profile_set_source (RsProfile *self, const RsProfile *source)
{
  self->cache->source = rs_profile_ref (source);
}

const RsProfile *
rs_profile_get_source (const RsProfile *self)
{
  return self->cache->source != NULL ? self->cache->source : self;
}

gconstpointer
rs_profile_derive (const RsProfile *self, RsDeriveFunc derive, guint32 argument, GDestroyNotify destroy)
{
  Derived key = { derive, argument, destroy };
  Derived *derived;

  g_mutex_lock (&self->cache->lock);
  derived = g_hash_table_lookup (self->cache->derived, &key);
  if (derived == NULL)
    {
      derived = g_memdup2 (&key, sizeof key);
      g_hash_table_add (self->cache->derived, derived);
    }
  g_mutex_unlock (&self->cache->lock);

  if (g_once_init_enter (&derived->made))
    {
      derived->data = derive (self, argument);
      g_once_init_leave (&derived->made, TRUE);
    }
  return derived->data;
}
