#include "model/timeline/rs-sample-runs.h"

#define BLOCK_BITS 4
#define BLOCK_SIZE (1U << BLOCK_BITS)
#define MAX_LEVELS (32 / BLOCK_BITS)

/* No run holds this. */
#define BROKEN ((RsKeyRange){ 0, G_MAXUINT64 })

struct RsSampleRuns
{
  const RsSampleTable *samples;
  const guint32 *stack_numbers;
  gint64 tolerance_ns;
  /* Link i joins samples i and i + 1. blocks[n] sums up whole groups of BLOCK_SIZE^n links, from n = 1. */
  guint32 n_links;
  RsKeyRange *blocks[MAX_LEVELS];
};

static inline gboolean
is_paused_after (const RsSampleRuns *self, guint32 sample)
{
  const RsSampleTable *samples = self->samples;
  gint64 stretch_ns = samples->time_ns[sample + 1] - samples->time_ns[sample];

  /* Gecko's samples are irregular, and each is given the stretch before it. */
  return stretch_ns - samples->wall_ns[sample] > self->tolerance_ns
         && stretch_ns != samples->wall_ns[sample + 1];
}

static inline guint64
get_key (const RsSampleRuns *self, guint32 sample)
{
  RsStackIndex stack = self->samples->stack[sample];

  return rs_sample_key (stack == RS_NONE ? RS_NONE : self->stack_numbers[stack],
                        self->samples->state[sample]);
}

static inline RsKeyRange
join (RsKeyRange a, RsKeyRange b)
{
  return (RsKeyRange){ MIN (a.least, b.least), MAX (a.greatest, b.greatest) };
}

static inline RsKeyRange
summarize_links (const RsSampleRuns *self, guint32 first, guint32 length)
{
  guint64 key = get_key (self, first);
  RsKeyRange keys = { key, key };
  gboolean paused = FALSE;

  for (guint32 i = first; i < first + length; i++)
    {
      key = get_key (self, i + 1);
      keys = join (keys, (RsKeyRange){ key, key });
      paused |= is_paused_after (self, i);
    }
  return paused ? BROKEN : keys;
}

static RsKeyRange
summarize_blocks (const RsKeyRange *blocks)
{
  RsKeyRange keys = blocks[0];

  for (guint i = 1; i < BLOCK_SIZE; i++)
    keys = join (keys, blocks[i]);
  return keys;
}

RsSampleRuns *
rs_sample_runs_new (const RsSampleTable *samples, const guint32 *stack_numbers, gint64 tolerance_ns)
{
  RsSampleRuns *self = g_new (RsSampleRuns, 1);

  *self = (RsSampleRuns){ samples, stack_numbers, tolerance_ns, MAX (samples->rows.length, 1) - 1 };
  for (guint level = 1; level < MAX_LEVELS; level++)
    {
      guint32 length = self->n_links >> (level * BLOCK_BITS);

      self->blocks[level] = g_new (RsKeyRange, length);
      for (guint32 i = 0; i < length; i++)
        self->blocks[level][i] = level == 1 ? summarize_links (self, i * BLOCK_SIZE, BLOCK_SIZE)
                                            : summarize_blocks (self->blocks[level - 1] + i * BLOCK_SIZE);
    }
  return self;
}

void
rs_sample_runs_free (RsSampleRuns *self)
{
  for (guint level = 1; level < MAX_LEVELS; level++)
    g_free (self->blocks[level]);
  g_free (self);
}

gint64
rs_sample_runs_get_end (const RsSampleRuns *self, guint32 sample)
{
  if (sample == self->n_links || is_paused_after (self, sample))
    return self->samples->time_ns[sample] + self->samples->wall_ns[sample];
  return self->samples->time_ns[sample + 1];
}

/* Whether the block of @level that begins or ends at @sample lies within @keys. */
static gboolean
can_cross (const RsSampleRuns *self, guint level, guint32 sample, RsKeyRange keys, int direction)
{
  guint32 block = (sample >> (level * BLOCK_BITS)) - (direction < 0);
  RsKeyRange found;

  if (block >= self->n_links >> (level * BLOCK_BITS))
    return FALSE;
  found = level == 0 ? summarize_links (self, block, 1) : self->blocks[level][block];
  return found.least >= keys.least && found.greatest <= keys.greatest;
}

guint32
rs_sample_runs_extend (const RsSampleRuns *self, guint32 sample, RsKeyRange keys, int direction)
{
  /* Strides grow while they succeed and @sample is aligned, and shrink for good after the first failure. */
  for (guint limit = MAX_LEVELS - 1;;)
    {
      guint aligned = sample == 0 ? limit : (guint) __builtin_ctz (sample) / BLOCK_BITS;
      guint level = MIN (aligned, limit);

      if (can_cross (self, level, sample, keys, direction))
        sample += (guint32) direction << (level * BLOCK_BITS);
      else if (level == 0)
        return sample;
      else
        limit = level - 1;
    }
}
