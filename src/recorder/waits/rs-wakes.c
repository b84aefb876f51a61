#include "recorder/waits/rs-wakes.h"

#include "recorder/waits/rs-wait-stacks.h"

/* A thread that wakes the same waiter again within this time adds nothing. */
#define REPEAT_NS 200000
/* How long someone who takes no cell is taken to have waited. */
#define UNANNOUNCED_WAIT_NS 1000000

/* Waiters keep their cells longest, and then what a poll watches. */
static int
rank_cell (const RsWakeCell *cell)
{
  return 2 * (cell->n_waiters != 0) + (cell->watcher != 0);
}

static RsWakeCell *
take_cell (RsWakeTable *table, uint64_t key)
{
  RsWakeCell *cell = rs_wakes_find (table, key), *first;
  uint64_t old_key;

  if (cell != NULL || table == NULL || key == 0)
    return cell;
  cell = first = &table->cells[rs_key_get_first_cell (key)];
  for (RsWakeCell *other = first + 1; other < first + RS_WAKE_WAYS; other++)
    if (rank_cell (other) < rank_cell (cell)
        || (rank_cell (other) == rank_cell (cell) && other->since_ns < cell->since_ns))
      cell = other;
  old_key = table->keys[cell - table->cells];
  if (old_key == key)
    return cell;
  cell->stamp = 0;
  cell->watcher = 0;
  cell->n_waiters = 0;
  cell->since_ns = ringside_now ();
  atomic_compare_exchange_strong (&table->keys[cell - table->cells], &old_key, key);
  return rs_wakes_find (table, key);
}

RsStamp
rs_wakes_enter (uint64_t key, int64_t now_ns)
{
  RsWakeCell *cell = take_cell (rs_wakes_get_table (), key);

  if (cell == NULL)
    return 0;
  atomic_store_explicit (&cell->is_stamped, false, memory_order_relaxed);
  if (cell->n_waiters++ == 0)
    atomic_store_explicit (&cell->since_ns, now_ns, memory_order_relaxed);
  return cell->stamp;
}

RsStamp
rs_wakes_leave (uint64_t key, int *out_fd)
{
  /* The recording may have been paused meanwhile. */
  RsWakeCell *cell = rs_wakes_find (rs_process.session != NULL ? &rs_process.session->wakes : NULL, key);
  uint16_t n_waiters;

  if (cell == NULL)
    return 0;
  n_waiters = cell->n_waiters;
  while (n_waiters > 0 && !atomic_compare_exchange_weak (&cell->n_waiters, &n_waiters, n_waiters - 1))
    ;
  atomic_store_explicit (&cell->is_stamped, false, memory_order_relaxed);
  *out_fd = cell->fd;
  return cell->stamp;
}

RsStamp
rs_wakes_peek (uint64_t key)
{
  const RsWakeCell *cell = rs_wakes_find (rs_wakes_get_table (), key);

  return cell != NULL ? cell->stamp : 0;
}

void
rs_wakes_watch (uint64_t key, uint64_t watcher, int fd)
{
  RsWakeCell *cell = (watcher != 0 ? take_cell : rs_wakes_find) (rs_wakes_get_table (), key);

  if (cell != NULL && (cell->watcher != watcher || cell->fd != fd))
    {
      cell->fd = fd;
      cell->watcher = watcher;
    }
}

static bool
is_awaited (const RsWakeCell *cell)
{
  return cell != NULL && cell->n_waiters != 0;
}

static void
put_stamp (RsWakeCell *cell, RsStamp stamp)
{
  atomic_store_explicit (&cell->stamp, stamp, memory_order_release);
  atomic_store_explicit (&cell->is_stamped, true, memory_order_relaxed);
}

/* To a waiter that has been woken already, and has yet to run. */
static bool
adds_nothing (RsStamp stamp, const RsThreadState *thread, int64_t now_ns, RsStampFlags flags)
{
  return (flags & RS_STAMP_HANGUP)
         || (rs_stamp_get_tid (stamp) == thread->tid && rs_stamp_get_age (stamp, now_ns) < REPEAT_NS);
}

/* @waiting is the one of the two whose waiter has the best claim to a stack. */
static void
stamp_cells (RsWakeCell *cell, RsWakeCell *watcher, const RsWakeCell *waiting, RsStampFlags flags)
{
  RsThreadState *thread = rs_current_thread;
  int64_t now_ns = ringside_now ();
  RsStamp stamp;

  if (rs_thread_get_slot (thread) == NULL
      || (is_awaited (waiting) && waiting->is_stamped
          && adds_nothing (waiting->stamp, thread, now_ns, flags)))
    return;
  stamp = rs_stamp_make (thread->tid, now_ns, flags);
  /* First, so that the collector has the stack by the time it reads the wait. */
  if (!(flags & RS_STAMP_EXIT))
    rs_wait_stacks_write_wake (thread, stamp, now_ns,
                               is_awaited (waiting) ? now_ns - waiting->since_ns : UNANNOUNCED_WAIT_NS);
  put_stamp (cell, stamp);
  if (watcher != NULL)
    {
      atomic_store_explicit (&watcher->fd, cell->fd, memory_order_relaxed);
      put_stamp (watcher, stamp);
    }
}

void
rs_wakes_stamp (RsWakeCell *cell, RsStampFlags flags)
{
  RsWakeCell *watcher = rs_wakes_find (rs_wakes_get_table (), cell->watcher);

  if (is_awaited (watcher))
    stamp_cells (cell, watcher, watcher, flags);
  else if (is_awaited (cell))
    stamp_cells (cell, NULL, cell, flags);
}

void
rs_wake_unawaited (uint64_t key, RsStampFlags flags)
{
  RsWakeTable *table = rs_wakes_get_table ();
  RsWakeCell *cell = take_cell (table, key), *watcher;

  if (cell == NULL)
    return;
  watcher = rs_wakes_find (table, cell->watcher);
  stamp_cells (cell, watcher, is_awaited (watcher) ? watcher : cell, flags);
}
