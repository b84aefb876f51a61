/* Turns a column of markers into numbers that order as it does. Once made, any thread may read them. */
#pragma once

#include "model/markers/rs-label-order.h"
#include "model/markers/rs-marker-list.h"

G_BEGIN_DECLS

typedef struct
{
  const RsMarkerSet *set;
  RsMarkerOrder order;
  guint32 *first_id; /* Per thread, and one more. An id is a marker's place among all of the profile's. */
  guint32 *ranks;    /* Per string, or per thread: its place in the order of the texts. */
  gint64 origin_ns;
  guint time_shift;
  RsLabelOrder *labels;
} RsMarkerKeys;

/* Borrows @set. FALSE if cancelled; clear it either way. */
gboolean rs_marker_keys_init (RsMarkerKeys *self, const RsMarkerSet *set, RsMarkerOrder order,
                              GCancellable *cancellable);
void rs_marker_keys_clear (RsMarkerKeys *self);

gint64 rs_marker_keys_get (const RsMarkerKeys *self, RsMarkerRef marker);
/* The key and the start in one number. It never contradicts their order, though it may miss a difference. */
gint64 rs_marker_keys_get_rough (const RsMarkerKeys *self, RsMarkerRef marker);
/* The same for the next markers of @iter, at most @length. Returns how many there were. */
guint rs_marker_keys_read_rough (const RsMarkerKeys *self, RsThreadIndex thread, RsMarkerIter *iter,
                                 gint64 *keys, guint length);

G_END_DECLS
