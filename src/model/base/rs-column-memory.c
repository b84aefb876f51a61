#include "model/base/rs-column-memory.h"

#include <sys/mman.h>

#define HUGE_PAGE ((gsize) 2 << 20)
#define SMALL_PAGE 4096
/* A block of this size is made of whole huge pages. For a smaller one that would waste too much. */
#define HUGE_BLOCK (8 * HUGE_PAGE)
#define SMALL_STEP ((gsize) 32 << 10)

/* The part of a block that has no pages yet. */
typedef struct
{
  char *block;
  gsize start, end;
} Tail;

static GMutex lock; /* For all of these. */
static GCond piece_done;
static GQueue tails; /* Newest first. */
static gconstpointer busy_block;
static gboolean has_helper;

/* A block is a little longer than asked, so that a new tail begins ahead of the writer. The kernel aligns a
 * mapping of whole huge pages, so they stay whole when it moves. */
static gsize
round_up (gsize size)
{
  gsize step = size < HUGE_BLOCK ? SMALL_STEP : HUGE_PAGE;

  return (size + size / 32 + step - 1) & ~(step - 1);
}

/* Adding 0 atomically loses nothing that the writer stores meanwhile. MADV_POPULATE_WRITE would lock all of
 * the address space, and so hold up the growth of other blocks. */
static void
touch (char *start, gsize size)
{
  for (gsize i = 0; i < size; i += SMALL_PAGE)
    g_atomic_int_add ((int *) (start + i), 0);
}

/* The helper thread faults pages in from the end of a tail, so that it crosses the writer's path only once.
 */
static gpointer
supply_pages (gpointer unused)
{
  g_mutex_lock (&lock);
  for (Tail *tail; (tail = g_queue_peek_head (&tails)) != NULL;)
    {
      gsize size = MIN (tail->end - tail->start, HUGE_PAGE);
      char *start = tail->block + (tail->end -= size);

      busy_block = tail->block;
      if (tail->end == tail->start)
        g_free (g_queue_pop_head (&tails));
      g_mutex_unlock (&lock);
      touch (start, size);
      g_mutex_lock (&lock);
      busy_block = NULL;
      g_cond_broadcast (&piece_done);
    }
  has_helper = FALSE;
  g_mutex_unlock (&lock);
  return NULL;
}

static void
add_tail (Tail tail)
{
  g_mutex_lock (&lock);
  if (!has_helper && g_get_num_processors () > 1)
    {
      g_autoptr (GThread) helper = g_thread_try_new ("pages", supply_pages, NULL, NULL);

      has_helper = helper != NULL;
    }
  if (has_helper)
    g_queue_push_head (&tails, g_memdup2 (&tail, sizeof tail));
  g_mutex_unlock (&lock);
}

/* Afterwards the helper does not touch @block. */
static void
drop_tail (gconstpointer block)
{
  g_mutex_lock (&lock);
  for (GList *link = tails.head; link != NULL; link = link->next)
    if (((Tail *) link->data)->block == block)
      {
        g_free (link->data);
        g_queue_delete_link (&tails, link);
        break;
      }
  while (busy_block == block)
    g_cond_wait (&piece_done, &lock);
  g_mutex_unlock (&lock);
}

gpointer
rs_column_memory_new (gsize size)
{
  gpointer block = mmap (NULL, round_up (size), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  if (block == MAP_FAILED)
    return NULL;
  madvise (block, round_up (size), MADV_HUGEPAGE);
  return block;
}

gpointer
rs_column_memory_grow (gpointer block, gsize old_size, gsize size)
{
  Tail tail = { block, round_up (old_size), round_up (size) };

  if (tail.end == tail.start)
    return block;
  drop_tail (block);
  tail.block = mremap (block, tail.start, tail.end, MREMAP_MAYMOVE);
  if (tail.block == MAP_FAILED)
    return NULL;
  add_tail (tail);
  return tail.block;
}

void
rs_column_memory_free (gpointer block, gsize size)
{
  drop_tail (block);
  munmap (block, round_up (size));
}

void
rs_column_memory_rest (void)
{
  g_mutex_lock (&lock);
  g_queue_clear_full (&tails, g_free);
  g_mutex_unlock (&lock);
}
