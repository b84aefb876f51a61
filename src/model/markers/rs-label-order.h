/* Orders markers by their table labels: by the text before the first number, then by that number. Markers
 * that agree in all that such a text is made from share it, so few labels are formatted. Immutable. */
#pragma once

#include "model/base/rs-parallel.h"
#include "model/markers/rs-marker-set.h"
#include "model/markers/rs-marker-text.h"

G_BEGIN_DECLS

typedef struct
{
  RsLabelLead lead;
  guint64 hash; /* Of what the text is made from. */
  guint32 rank;
} RsRankedLead;

typedef struct
{
  const RsMarkerSet *set;
  guint32 **places;              /* Per thread and marker: which of the leads it has. */
  GArray *leads[RS_MAX_WORKERS]; /* RsRankedLead, as each worker found them. */
  guint n_workers;
  guint rank_bits;
} RsLabelOrder;

/* Borrows @set. NULL if cancelled. */
RsLabelOrder *rs_label_order_new (const RsMarkerSet *set, GCancellable *cancellable);
void rs_label_order_free (RsLabelOrder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsLabelOrder, rs_label_order_free)

static inline const RsRankedLead *
rs_label_order_get_lead (const RsLabelOrder *self, RsMarkerRef marker)
{
  guint32 place = self->places[marker.thread][marker.row];

  return &g_array_index (self->leads[place % RS_MAX_WORKERS], RsRankedLead, place / RS_MAX_WORKERS);
}

G_END_DECLS
