/* Sums over spans, by stack. Whole blocks of them are summed once for a profile, so a range costs little more
 * than its ends. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

#define RS_SPAN_BLOCK_LENGTH 16384

/* Some spans of one level that have the same stack. */
typedef struct
{
  RsStackIndex stack;
  guint32 count;
  guint32 slowest; /* The first span that takes max_ns. */
  gint64 max_ns;
  guint64 total_ns;
} RsSpanSum;

typedef struct
{
  RsSpanSum *sums; /* NULL if the block has too many stacks to gain by them. */
  guint32 n_sums;
} RsSpanBlock;

/* The whole blocks of a level. Derived data: the first call reads every span of the profile. */
const RsSpanBlock *rs_profile_get_span_blocks (const RsProfile *profile, RsThreadIndex thread, guint32 depth);

/* Calls @add with sums that cover each span from @first up to @end once. */
G_ALWAYS_INLINE static inline void
rs_spans_sum (const RsProfile *profile, RsThreadIndex thread, guint32 depth, guint32 first, guint32 end,
              void (*add) (RsSpanSum sum, gpointer user_data), gpointer user_data)
{
  const RsSpanLevel *level = &profile->threads[thread]->levels[depth];
  const RsSpanBlock *blocks =
      end >= first + RS_SPAN_BLOCK_LENGTH ? rs_profile_get_span_blocks (profile, thread, depth) : NULL;

  for (guint32 stop; first < end; first = stop)
    {
      guint32 block = first / RS_SPAN_BLOCK_LENGTH;

      stop = MIN ((block + 1) * RS_SPAN_BLOCK_LENGTH, end);
      if (blocks != NULL && stop - first == RS_SPAN_BLOCK_LENGTH && blocks[block].sums != NULL)
        for (guint32 i = 0; i < blocks[block].n_sums; i++)
          add (blocks[block].sums[i], user_data);
      else
        for (guint32 span = first; span < stop; span++)
          {
            gint64 duration_ns = rs_span_level_get_duration (level, span);

            add ((RsSpanSum){ level->spans.stack[span], 1, span, duration_ns, duration_ns }, user_data);
          }
    }
}

G_END_DECLS
