/* A set of markers in the order of a column. Making the list only deals the markers into ordered buckets;
 * each is sorted when it is first read. So make it on any thread, then use it from one. */
#pragma once

#include "model/markers/rs-marker-set.h"

G_BEGIN_DECLS

typedef enum
{
  RS_MARKER_COLUMN_START,
  RS_MARKER_COLUMN_DURATION,
  RS_MARKER_COLUMN_NAME,
  RS_MARKER_COLUMN_THREAD,
  RS_MARKER_COLUMN_CATEGORY,
  RS_MARKER_COLUMN_LABEL, /* As rs-label-order.h describes. */
  RS_MARKER_COLUMN_FIELD,
  RS_MARKER_COLUMN_QUEUED, /* Of its task. */
} RsMarkerColumn;

/* Ties go by start. In a field, numbers come before texts, and markers that lack it always come last. */
typedef struct
{
  RsMarkerColumn column;
  RsStringIndex key; /* For RS_MARKER_COLUMN_FIELD. */
  gboolean descending;
} RsMarkerOrder;

typedef struct RsMarkerList RsMarkerList;

/* NULL if cancelled. */
RsMarkerList *rs_marker_list_new (const RsMarkerSet *set, RsMarkerOrder order, GCancellable *cancellable);
void rs_marker_list_free (RsMarkerList *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsMarkerList, rs_marker_list_free)

RsMarkerRef rs_marker_list_get (RsMarkerList *self, guint32 position);
/* The position of @marker, or RS_NONE. */
guint32 rs_marker_list_find (RsMarkerList *self, RsMarkerRef marker);

/* A column for a table of these markers. */
typedef struct
{
  RsStringIndex key;
  RsStringIndex label;
  gboolean numeric;
} RsFieldColumn;

/* RsFieldColumn: the fields that the set's markers show, those of the commonest type first. */
GArray *rs_marker_set_list_columns (const RsMarkerSet *set, guint max_columns);

G_END_DECLS
