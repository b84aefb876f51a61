#include "model/markers/rs-label-order.h"

#include <string.h>

#include "model/base/rs-row-index.h"
#include "model/base/rs-sparse.h"

#define LEAST_SHARE 10000
#define N_RECENT_KEYS 256

typedef struct
{
  RsLabelOrder *order;
  GCancellable *cancellable;
  const char **templates; /* Of each schema, after that of none. */
} Job;

typedef struct
{
  guint32 schema_place;
  RsStringIndex key;
  gboolean is_shown;
} KeyUse;

typedef struct
{
  const Job *job;
  GArray *leads;
  RsRowIndex index;
  KeyUse recent_keys[N_RECENT_KEYS];
} Worker;

/* A false positive is harmless: it costs only time. */
static inline gboolean
template_shows (Worker *worker, guint32 schema_place, RsStringIndex key)
{
  KeyUse *use = &worker->recent_keys[(schema_place * 31 + key) % N_RECENT_KEYS];

  if (G_UNLIKELY (use->schema_place != schema_place || use->key != key))
    *use = (KeyUse){ schema_place, key,
                     strstr (worker->job->templates[schema_place],
                             rs_profile_get_string (worker->job->order->set->profile, key))
                         != NULL };
  return use->is_shown;
}

static inline guint64
hash_ingredients (Worker *worker, const RsThread *thread, guint32 row)
{
  const RsMarkerTable *markers = &thread->markers;
  const RsFieldTable *fields = &thread->fields;
  guint32 schema_place = markers->schema[row] + 1, first = markers->first_field[row];
  gboolean has_template = worker->job->templates[schema_place] != NULL;
  guint64 hash = schema_place;

  if (has_template)
    hash = rs_hash_add (hash << 32 | markers->category[row], 0) + markers->name[row];
  for (guint32 field = first; field < first + markers->n_fields[row]; field++)
    if (!has_template || template_shows (worker, schema_place, fields->key[field]))
      {
        guint64 kind = fields->kind[field];
        guint64 value = rs_value_kind_has_string (kind) ? fields->value[field].string
                                                        : (guint64) rs_field_is_truthy (fields, field);

        hash = rs_hash_add (rs_hash_add (hash, kind << 32), value << 32 | fields->key[field]);
      }
  return rs_hash_add (hash, 0);
}

static gboolean
lead_equal (gconstpointer hash, guint32 row, gconstpointer leads)
{
  return g_array_index ((const GArray *) leads, RsRankedLead, row).hash == *(const guint64 *) hash;
}

/* RS_NONE if cancelled. */
static inline guint32
intern_lead (Worker *worker, const RsProfile *profile, RsMarkerRef marker)
{
  guint64 hash = hash_ingredients (worker, profile->threads[marker.thread], marker.row);
  RsRowSlot *slot = rs_row_index_find (&worker->index, hash, lead_equal, &hash, worker->leads);

  if (G_UNLIKELY (slot->row == RS_NONE) && !g_cancellable_is_cancelled (worker->job->cancellable))
    {
      RsRankedLead lead = { rs_marker_dup_label_lead (profile, marker), hash };

      rs_row_index_fill (&worker->index, slot, hash, worker->leads->len);
      g_array_append_val (worker->leads, lead);
    }
  return slot->row;
}

static void
find_leads (guint part, gpointer data)
{
  const Job *job = data;
  RsLabelOrder *self = job->order;
  Worker worker = { job, self->leads[part] };

  for (guint32 i = 0; i < self->set->n_threads; i++)
    {
      RsMarkerRef marker = { self->set->threads[i] };
      RsMarkerIter iter = rs_marker_set_iterate_part (self->set, marker.thread, part, self->n_workers);
      guint32 *places = self->places[marker.thread], lead;

      while (rs_marker_iter_next (&iter, &marker.row)
             && (lead = intern_lead (&worker, self->set->profile, marker)) != RS_NONE)
        places[marker.row] = lead * RS_MAX_WORKERS + part;
    }
  rs_row_index_clear (&worker.index);
}

static int
compare_leads (gconstpointer a, gconstpointer b)
{
  return g_ascii_strcasecmp ((*(RsRankedLead *const *) a)->lead.text,
                             (*(RsRankedLead *const *) b)->lead.text);
}

static void
rank_leads (RsLabelOrder *self)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new ();
  guint32 rank = 0;

  for (guint part = 0; part < self->n_workers; part++)
    for (guint i = 0; i < self->leads[part]->len; i++)
      g_ptr_array_add (all, &g_array_index (self->leads[part], RsRankedLead, i));
  g_ptr_array_sort (all, compare_leads);
  for (guint i = 0; i < all->len; i++)
    {
      rank += i > 0 && compare_leads (&all->pdata[i - 1], &all->pdata[i]) != 0;
      ((RsRankedLead *) all->pdata[i])->rank = rank;
    }
  self->rank_bits = g_bit_storage (rank);
}

static void
clear_lead (gpointer lead)
{
  g_free (((RsRankedLead *) lead)->lead.text);
}

RsLabelOrder *
rs_label_order_new (const RsMarkerSet *set, GCancellable *cancellable)
{
  const RsProfile *profile = set->profile;
  g_autoptr (RsLabelOrder) self = g_new0 (RsLabelOrder, 1);
  g_autofree const char **templates = g_new0 (const char *, profile->schemas.rows.length + 1);

  self->set = set;
  self->n_workers = rs_count_workers (set->count, LEAST_SHARE);
  self->places = g_new0 (guint32 *, profile->n_threads);
  for (guint32 i = 0; i < set->n_threads; i++)
    self->places[set->threads[i]] =
        rs_dense_new (guint32, profile->threads[set->threads[i]]->markers.rows.length);
  for (guint part = 0; part < self->n_workers; part++)
    {
      self->leads[part] = g_array_new (FALSE, FALSE, sizeof (RsRankedLead));
      g_array_set_clear_func (self->leads[part], clear_lead);
    }
  for (RsSchemaIndex schema = 0; schema < profile->schemas.rows.length; schema++)
    templates[schema + 1] = rs_profile_get_label_template (profile, schema, RS_MARKER_LABEL_TABLE);

  rs_parallel_for (self->n_workers, find_leads, &(Job){ self, cancellable, templates });
  if (g_cancellable_is_cancelled (cancellable))
    return NULL;
  rank_leads (self);
  return g_steal_pointer (&self);
}

void
rs_label_order_free (RsLabelOrder *self)
{
  for (guint32 i = 0; i < self->set->n_threads; i++)
    g_free (self->places[self->set->threads[i]]);
  for (guint part = 0; part < self->n_workers; part++)
    g_array_unref (self->leads[part]);
  g_free (self->places);
  g_free (self);
}
