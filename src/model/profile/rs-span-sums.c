#include "model/profile/rs-span-sums.h"

#include "model/base/rs-parallel.h"
#include "model/base/rs-sparse.h"

/* This keeps the sums within a quarter of the size of the spans. */
#define MAX_SUMS (RS_SPAN_BLOCK_LENGTH / 8)
#define LEAST_SHARE 32

typedef struct
{
  const RsSpanLevel *level;
  guint32 first_span;
} Source;

typedef struct
{
  const RsProfile *profile;
  guint32 *first_level; /* Per thread: its place in first_block. */
  GArray *first_block;  /* Per level of every thread. */
  GArray *sources;      /* Per block. */
  RsSpanBlock *blocks;
  guint n_workers;
} Index;

/* @places has 1 + the place of each stack's sum, and is all 0 between calls. */
static RsSpanBlock
sum_block (Source source, guint16 *places)
{
  const RsSpanLevel level = *source.level;
  RsSpanSum sums[MAX_SUMS];
  guint32 n_sums = 0, span, end = source.first_span + RS_SPAN_BLOCK_LENGTH;

  for (span = source.first_span; span < end; span++)
    {
      RsStackIndex stack = level.spans.stack[span];
      gint64 duration_ns = rs_span_level_get_duration (&level, span);
      RsSpanSum *sum;

      if (G_UNLIKELY (places[stack] == 0))
        {
          if (n_sums == MAX_SUMS)
            break;
          sums[n_sums] = (RsSpanSum){ stack, .slowest = span };
          places[stack] = ++n_sums;
        }
      sum = &sums[places[stack] - 1];
      sum->count++;
      sum->total_ns += duration_ns;
      if (G_UNLIKELY (duration_ns > sum->max_ns))
        {
          sum->max_ns = duration_ns;
          sum->slowest = span;
        }
    }
  for (guint32 i = 0; i < n_sums; i++)
    places[sums[i].stack] = 0;
  return (RsSpanBlock){ span == end ? g_memdup2 (sums, n_sums * sizeof *sums) : NULL, n_sums };
}

static void
sum_blocks (guint worker, gpointer data)
{
  Index *self = data;
  guint16 *places = rs_sparse_new (guint16, self->profile->stacks.rows.length);

  for (guint block = worker; block < self->sources->len; block += self->n_workers)
    self->blocks[block] = sum_block (g_array_index (self->sources, Source, block), places);
  rs_sparse_free (places);
}

static void
list_blocks (Index *self, const RsSpanLevel *level)
{
  g_array_append_val (self->first_block, self->sources->len);
  for (guint32 block = 0; block < level->spans.rows.length / RS_SPAN_BLOCK_LENGTH; block++)
    g_array_append_val (self->sources, ((Source){ level, block * RS_SPAN_BLOCK_LENGTH }));
}

static gpointer
derive_index (const RsProfile *profile, guint32 unused)
{
  Index *self = g_new (Index, 1);

  *self = (Index){ profile, g_new (guint32, profile->n_threads), g_array_new (FALSE, FALSE, sizeof (guint)),
                   g_array_new (FALSE, FALSE, sizeof (Source)) };
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    {
      self->first_level[thread] = self->first_block->len;
      for (guint32 depth = 0; depth < profile->threads[thread]->n_levels; depth++)
        list_blocks (self, &profile->threads[thread]->levels[depth]);
    }
  self->blocks = g_new (RsSpanBlock, self->sources->len + 1);
  self->n_workers = rs_count_workers (self->sources->len, LEAST_SHARE);
  rs_parallel_for (self->n_workers, sum_blocks, self);
  return self;
}

static void
free_index (gpointer data)
{
  Index *self = data;

  for (guint block = 0; block < self->sources->len; block++)
    g_free (self->blocks[block].sums);
  g_free (self->blocks);
  g_array_unref (self->sources);
  g_array_unref (self->first_block);
  g_free (self->first_level);
  g_free (self);
}

const RsSpanBlock *
rs_profile_get_span_blocks (const RsProfile *profile, RsThreadIndex thread, guint32 depth)
{
  const Index *self = rs_profile_derive (profile, derive_index, 0, free_index);

  return self->blocks + g_array_index (self->first_block, guint, self->first_level[thread] + depth);
}
