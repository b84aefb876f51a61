#include "collector/events/rs-heap-ledger.h"

#include <math.h>

#define WINDOW_NS (4 * RS_NS_PER_MS)
#define MAX_CHANGES (1 << RS_HEAP_CHANGE_BITS)
#define BUSY_CHANGES 1024
#define LEVEL_STEP_NS (100 * RS_NS_PER_US)
#define SUM_BITS 12

typedef struct
{
  RsHeapOrigin origin;
  guint64 address;
  gint64 bytes;
  guint32 count;
  guint32 partner; /* The change that ends or began the same block, if it is in the window; else RS_NONE. */
} Change;

/* The row that takes the window's brief blocks of one stack. The next row frees them. */
typedef struct
{
  guint32 window;
  RsThreadIndex thread;
  RsStackIndex stack;
  guint32 row;
  double variance;
} Sum;

struct RsHeapLedger
{
  RsBuilder *builder;
  RsHeapLevelFunc on_level;
  gpointer user_data;
  RsHeapBlocks blocks;

  Change *changes;
  guint32 n_changes, capacity;

  guint32 window; /* From 1. */
  gint64 last_ns;
  Sum sums[1 << SUM_BITS];
};

RsHeapLedger *
rs_heap_ledger_new (RsBuilder *builder, RsHeapLevelFunc on_level, gpointer user_data)
{
  RsHeapLedger *self = g_new0 (RsHeapLedger, 1);

  self->builder = builder;
  self->on_level = on_level;
  self->user_data = user_data;
  self->window = 1;
  rs_heap_blocks_init (&self->blocks);
  return self;
}

void
rs_heap_ledger_free (RsHeapLedger *self)
{
  rs_heap_blocks_clear (&self->blocks);
  g_free (self->changes);
  g_free (self);
}

void
rs_heap_ledger_copy_names (RsHeapLedger *self, RsCopier *copier)
{
  for (guint32 i = 0; i < self->n_changes; i++)
    self->changes[i].origin.stack = rs_copy_stack (copier, self->changes[i].origin.stack);
}

/* ---- Rows ---- */

/* Tells the level's changes. Returns how many of them lead up to the highest. */
static guint32
follow_level (const RsHeapLedger *self)
{
  double level = 0, highest = 0, told = 0, n_operations = 0;
  gint64 step_ns = self->changes[0].origin.time_ns;
  guint32 n_to_highest = 0;

  for (guint32 i = 0; i < self->n_changes; i++)
    {
      const Change *change = &self->changes[i];

      level += (double) change->bytes;
      n_operations += change->count;
      if (level > highest)
        {
          highest = level;
          n_to_highest = i + 1;
        }
      if (i + 1 == self->n_changes || change[1].origin.time_ns - step_ns >= LEVEL_STEP_NS)
        {
          step_ns = change[i + 1 < self->n_changes].origin.time_ns;
          self->on_level (change->origin.time_ns, level - told, n_operations, self->user_data);
          told = level;
          n_operations = 0;
        }
    }
  return n_to_highest;
}

/* A block that had one chance in @count to be seen. */
static inline double
get_relative_variance (guint32 count)
{
  return count > 1 ? 1 - 1.0 / count : 0;
}

static void
add_row (RsThread *thread, const Change *change, guint64 address)
{
  rs_thread_add_allocation (thread,
                            &(RsAllocation){ change->origin.time_ns, change->origin.stack, change->bytes,
                                             address, .count = change->count,
                                             .error = (float) sqrt (get_relative_variance (change->count)),
                                             .is_remainder = change->count == 0 });
}

static inline void
add_to_sum (RsHeapLedger *self, RsThread *thread, const Change *change)
{
  const RsHeapOrigin *origin = &change->origin;
  Sum *sum = &self->sums[(origin->stack + origin->thread * 0x1001U) * 0x9e3779b1U >> (32 - SUM_BITS)];
  RsAllocationTable *rows = &thread->allocations;
  double variance = (double) change->bytes * (double) change->bytes * get_relative_variance (change->count);

  if (sum->window != self->window || sum->stack != origin->stack || sum->thread != origin->thread
      || rows->count[sum->row] > G_MAXUINT32 - change->count)
    {
      *sum = (Sum){ self->window, origin->thread, origin->stack, rows->rows.length, variance };
      add_row (thread, change, 0);
      add_row (thread, &(Change){ { origin->time_ns, origin->thread, RS_NONE }, 0, -change->bytes, 1 }, 0);
      return;
    }
  rows->bytes[sum->row] += change->bytes;
  rows->bytes[sum->row + 1] -= change->bytes;
  rows->count[sum->row] += change->count;
  sum->variance += variance;
  if (sum->variance > 0)
    rows->error[sum->row] = (float) (sqrt (sum->variance) / (double) rows->bytes[sum->row]);
}

void
rs_heap_ledger_flush (RsHeapLedger *self)
{
  guint32 n_to_highest = self->n_changes > 0 ? follow_level (self) : 0;
  RsThreadIndex index = RS_NONE;
  RsThread *thread = NULL;

  for (guint32 i = 0; i < self->n_changes; i++)
    {
      const Change *change = &self->changes[i];
      gboolean is_brief =
          change->partner != RS_NONE && (i < n_to_highest) == (change->partner < n_to_highest);

      if (change->origin.thread == RS_NONE || (is_brief && (change->bytes < 0 || change->count == 0)))
        continue;
      if (change->origin.thread != index)
        thread = rs_builder_get_thread (self->builder, index = change->origin.thread);
      if (is_brief || change->bytes == 0)
        add_to_sum (self, thread, change);
      else
        add_row (thread, change, change->address);
    }

  self->n_changes = 0;
  self->window++;
}

void
rs_heap_ledger_flush_unless_busy (RsHeapLedger *self, gint64 time_ns)
{
  if (self->n_changes < BUSY_CHANGES || time_ns - self->changes[0].origin.time_ns >= WINDOW_NS)
    rs_heap_ledger_flush (self);
}

/* ---- Changes ---- */

/* No two have the same time, so that rows of different threads keep their order. */
static inline Change *
add_change (RsHeapLedger *self, const RsHeapOrigin *origin)
{
  Change *change;

  self->last_ns = MAX (origin->time_ns, self->last_ns + 1);
  if (self->n_changes > 0
      && (self->n_changes == MAX_CHANGES || self->last_ns - self->changes[0].origin.time_ns >= WINDOW_NS))
    rs_heap_ledger_flush (self);
  if (G_UNLIKELY (self->n_changes == self->capacity))
    {
      self->capacity = MAX (2 * self->capacity, 256);
      self->changes = g_renew (Change, self->changes, self->capacity);
    }
  change = &self->changes[self->n_changes++];
  change->origin = (RsHeapOrigin){ self->last_ns, origin->thread, origin->stack };
  change->partner = RS_NONE;
  return change;
}

/* The change that began @block, if it is still held. */
static inline Change *
find_beginning (const RsHeapLedger *self, const RsHeapBlock *block)
{
  guint32 index = block->change;

  return index < self->n_changes && self->changes[index].address == block->address
                 && self->changes[index].bytes > 0
             ? &self->changes[index]
             : NULL;
}

/* The end goes to the thread that has the block's row, since the one that frees it may have none. */
static inline void
add_end (RsHeapLedger *self, gint64 time_ns, const RsHeapBlock *block)
{
  Change *end = add_change (self, &(RsHeapOrigin){ time_ns, (RsThreadIndex) block->thread - 1, RS_NONE }),
         *beginning;

  end->address = block->address;
  end->bytes = -(gint64) block->bytes;
  end->count = 1;
  beginning = find_beginning (self, block);
  if (beginning == NULL)
    return;
  end->count = beginning->count;
  end->partner = beginning - self->changes;
  beginning->partner = end - self->changes;
}

void
rs_heap_ledger_begin_block (RsHeapLedger *self, const RsHeapOrigin *origin, guint64 address, gint64 bytes,
                            guint32 count)
{
  RsHeapBlock *place = address != 0 ? rs_heap_blocks_find (&self->blocks, address) : NULL, block;
  Change *change;

  if (place != NULL && place->address != 0)
    add_end (self, origin->time_ns, place);
  change = add_change (self, origin);
  change->address = address;
  change->bytes = bytes;
  change->count = count;
  if (place == NULL)
    return;
  block = (RsHeapBlock){ address, self->n_changes - 1, bytes, origin->thread + 1 };
  if (place->address != 0)
    *place = block;
  else
    rs_heap_blocks_add (&self->blocks, place, block);
}

void
rs_heap_ledger_end_block (RsHeapLedger *self, const RsHeapOrigin *origin, guint64 address)
{
  RsHeapBlock *block = rs_heap_blocks_find (&self->blocks, address);

  if (block->address == 0)
    return;
  add_end (self, origin->time_ns, block);
  rs_heap_blocks_remove (&self->blocks, block);
}

void
rs_heap_ledger_revoke_block (RsHeapLedger *self, const RsHeapOrigin *origin, guint64 address)
{
  RsHeapBlock *block = rs_heap_blocks_find (&self->blocks, address);
  Change *beginning = block->address != 0 ? find_beginning (self, block) : NULL;

  if (beginning == NULL)
    {
      rs_heap_ledger_end_block (self, origin, address);
      return;
    }
  *beginning = (Change){ { beginning->origin.time_ns, RS_NONE, RS_NONE }, .partner = RS_NONE };
  rs_heap_blocks_remove (&self->blocks, block);
}

void
rs_heap_ledger_end_all (RsHeapLedger *self, gint64 time_ns)
{
  for (gsize i = 0; i < self->blocks.n_places; i++)
    if (self->blocks.places[i].address != 0)
      add_end (self, time_ns, &self->blocks.places[i]);
  rs_heap_blocks_clear (&self->blocks);
  rs_heap_blocks_init (&self->blocks);
}

void
rs_heap_ledger_prefetch (const RsHeapLedger *self, guint64 address)
{
  __builtin_prefetch (rs_heap_blocks_get_home (&self->blocks, address));
}
