/* A value over time, with a level-of-detail index: a counter, or a field of markers. Each value holds until
 * the next. Immutable. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* Empty if low > high. */
typedef struct
{
  double low, high;
} RsExtent;

typedef struct
{
  guint32 length;
  gint64 *time_ns;
  double *value;
  RsExtent extent;
  RsExtent *blocks;
} RsSeries;

/* Takes both arrays. Times ascend. */
RsSeries *rs_series_new (gint64 *time_ns, double *value, guint32 length);
/* The rate per second, or the running sum, which holds until @end_ns; as the counter asks. */
RsSeries *rs_series_new_for_counter (const RsCounter *counter, gint64 end_ns);
void rs_series_free (RsSeries *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsSeries, rs_series_free)

/* The value that holds at @time_ns, or RS_NONE before the first. */
guint32 rs_series_find (const RsSeries *self, gint64 time_ns);
/* Fills @n_columns equal columns that divide @range. Those outside the series' times are empty. */
void rs_series_measure (const RsSeries *self, RsRange range, RsExtent *columns, guint n_columns);

G_END_DECLS
