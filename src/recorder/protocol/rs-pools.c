#include "recorder/protocol/rs-pools.h"

#include "recorder/protocol/rs-arch.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/shm.h>

#define LARGEST_POOL (RS_N_POOLS - 1)

/* Where each pool is, or was when the process left it. */
static uint8_t *_Atomic bases[RS_N_POOLS];
static bool is_mapped[RS_N_POOLS];
static _Atomic int current_pool;

static size_t
get_size (int pool)
{
  size_t size = 0;

  for (int i = 0; i < RS_N_BLOCK_CLASSES; i++)
    size += (size_t) rs_pools[pool][i].size * rs_pools[pool][i].count;
  return size;
}

/* Its index in block_owners. */
static uint32_t
get_first_block (int pool)
{
  uint32_t index = 0;

  while (pool-- > 0)
    for (int i = 0; i < RS_N_BLOCK_CLASSES; i++)
      index += rs_pools[pool][i].count;
  return index;
}

size_t
rs_session_get_segment_size (void)
{
  return sizeof (RsSession) + get_size (0);
}

size_t
rs_session_size (void)
{
  size_t size = sizeof (RsSession);

  for (int pool = 0; pool < RS_N_POOLS; pool++)
    size += get_size (pool);
  return size;
}

size_t
rs_session_get_pool_size (void)
{
  return get_size (current_pool);
}

bool
rs_session_has_largest_pool (void)
{
  return current_pool == LARGEST_POOL;
}

size_t
rs_session_get_max_record_size (void)
{
  return rs_pools[current_pool][RS_N_BLOCK_CLASSES - 1].size - sizeof (RsBlock);
}

uint32_t
rs_session_get_max_backlog (void)
{
  return rs_pools[current_pool][RS_BUSY_BLOCK_CLASS].count / 4;
}

size_t
rs_session_get_max_pool_size (void)
{
  struct rlimit limit = { RLIM_INFINITY };

  rs_syscall (SYS_prlimit64, 0, RLIMIT_AS, NULL, &limit);
  return limit.rlim_cur / RS_ADDRESS_SPACE_SHARE;
}

/* ---- Blocks ---- */

RsBlock *
rs_session_get_block (uint32_t number, uint32_t *out_capacity)
{
  uint32_t index = number - 1;

  for (int pool = 0; pool < RS_N_POOLS; pool++)
    {
      size_t offset = 0;

      for (const RsBlockClass *class = rs_pools[pool]; class < rs_pools[pool] + RS_N_BLOCK_CLASSES; class ++)
        {
          if (index < class->count)
            {
              *out_capacity = class->size - sizeof (RsBlock);
              return bases[pool] != NULL ? (RsBlock *) (bases[pool] + offset + (size_t) index * class->size)
                                         : NULL;
            }
          index -= class->count;
          offset += (size_t) class->size * class->count;
        }
    }
  return NULL;
}

/* Lowest first, which keeps the memory in use small and warm. */
static uint32_t
claim_in_class (RsSession *self, uint32_t owner, int pool, int class)
{
  uint32_t first = get_first_block (pool);

  for (int i = 0; i < class; i++)
    first += rs_pools[pool][i].count;
  for (uint32_t i = first; i < first + rs_pools[pool][class].count; i++)
    {
      uint32_t unowned = 0;

      if (atomic_load_explicit (&self->block_owners[i], memory_order_relaxed) == 0
          && atomic_compare_exchange_strong (&self->block_owners[i], &unowned, owner))
        return i + 1;
    }
  return 0;
}

uint32_t
rs_session_claim_block (RsSession *self, const RsRing *ring, int preferred_class, size_t size)
{
  for (;;)
    {
      int pool = current_pool;
      uint32_t number = 0;

      for (int i = 0; i < RS_N_BLOCK_CLASSES && number == 0; i++)
        {
          int class = (preferred_class + i) % RS_N_BLOCK_CLASSES;

          if (size <= rs_pools[pool][class].size - sizeof (RsBlock))
            number = claim_in_class (self, (const uint8_t *) ring - (uint8_t *) self, pool, class);
        }
      /* Otherwise another thread is leaving the pool, and may have missed this claim. */
      if (number == 0 || pool == current_pool)
        return number;
      self->block_owners[number - 1] = 0;
    }
}

void
rs_session_warm_pool (RsSession *self, RsPoolWarmth *warmth)
{
  enum
  {
    MAX_WARM = 256,
    MAX_AHEAD = 32,
    AHEAD_PER_NEW_BLOCK = 8
  };
  _Static_assert(RS_BUSY_BLOCK_CLASS == 1, "one class lies before it");
  uint32_t first = get_first_block (LARGEST_POOL) + rs_pools[LARGEST_POOL][0].count, n_reached = MAX_WARM,
           n_ahead, capacity;

  if (!rs_session_has_largest_pool ())
    return;
  while (n_reached > warmth->n_reached
         && atomic_load_explicit (&self->block_owners[first + n_reached - 1], memory_order_relaxed) == 0)
    n_reached--;
  /* One block more is what any ring needs now and then. */
  n_ahead = n_reached > warmth->n_reached + 1
                ? MIN (AHEAD_PER_NEW_BLOCK * (n_reached - warmth->n_reached), MAX_AHEAD)
                : 0;
  warmth->n_reached = n_reached;
  for (warmth->n_warm = MAX (warmth->n_warm, n_reached); warmth->n_warm < MIN (n_reached + n_ahead, MAX_WARM);
       warmth->n_warm++)
    madvise (rs_session_get_block (first + warmth->n_warm + 1, &capacity),
             rs_pools[LARGEST_POOL][RS_BUSY_BLOCK_CLASS].size, MADV_POPULATE_WRITE);
}

/* ---- Mapping ---- */

void *
rs_map_segment (int id, size_t size)
{
  long address = rs_syscall (SYS_shmat, id, 0, 0);

  if (address < 0)
    return NULL;
  /* Other processes' stacks have no place in a core file. */
  rs_syscall (SYS_madvise, address, size, MADV_DONTDUMP);
  return (void *) address;
}

void *
rs_create_segment (size_t size, int *out_id)
{
  int id = shmget (IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
  void *segment;

  *out_id = -1;
  if (id < 0)
    return NULL;
  segment = rs_map_segment (id, size);
  shmctl (id, IPC_RMID, NULL);
  if (segment != NULL)
    *out_id = id;
  else
    errno = ENOMEM;
  return segment;
}

static void
start_with_first_pool (RsSession *self)
{
  for (int pool = 0; pool < RS_N_POOLS; pool++)
    {
      bases[pool] = pool == 0 ? (uint8_t *) (self + 1) : NULL;
      is_mapped[pool] = pool == 0;
    }
  current_pool = 0;
}

void
rs_session_create_pools (RsSession *self)
{
  start_with_first_pool (self);
  for (int pool = 0; pool < RS_N_POOLS; pool++)
    {
      self->pool_ids[pool] = -1;
      if (pool > 0 && get_size (pool) <= rs_session_get_max_pool_size ())
        bases[pool] = (uint8_t *) rs_create_segment (get_size (pool), &self->pool_ids[pool]);
      if (self->pool_ids[pool] >= 0)
        {
          is_mapped[pool] = true;
          current_pool = pool;
        }
    }
}

void
rs_session_attach_pools (RsSession *self)
{
  start_with_first_pool (self);
  rs_session_choose_pool (self, rs_session_get_max_pool_size (), NULL);
}

void
rs_session_empty_pools (void)
{
  for (int pool = 0; pool < RS_N_POOLS; pool++)
    if (is_mapped[pool])
      madvise (bases[pool], get_size (pool), MADV_REMOVE);
}

void
rs_session_detach_pools (void)
{
  for (int pool = 1; pool < RS_N_POOLS; pool++)
    if (is_mapped[pool])
      rs_syscall (SYS_shmdt, bases[pool]);
}

void
rs_session_unlock_memory (RsSession *self)
{
  rs_syscall (SYS_munlock, self, rs_session_get_segment_size ());
  rs_syscall (SYS_munlock, bases[current_pool], get_size (current_pool));
}

static bool
belongs_to (const RsSession *self, uint32_t owner, const RsProcessSlot *process)
{
  size_t thread = (owner - offsetof (RsSession, threads)) / sizeof (RsThreadSlot);

  if (owner == 0 || process == NULL)
    return false;
  if (thread < RS_MAX_THREADS)
    return self->threads[thread].process == process - self->processes;
  return (size_t) ((const uint8_t *) self + owner - (const uint8_t *) process) < sizeof *process;
}

/* Other threads go on writing to the blocks that they hold. */
static void
leave_pool (RsSession *self, int pool, const RsProcessSlot *process)
{
  uint8_t *unused = bases[pool], *block = unused;
  uint32_t index = get_first_block (pool);

  for (int class = 0; class < RS_N_BLOCK_CLASSES; class ++)
    for (uint32_t i = 0; i < rs_pools[pool][class].count; i++, block += rs_pools[pool][class].size)
      if (belongs_to (self, self->block_owners[index++], process))
        {
          rs_syscall (SYS_munmap, unused, block - unused);
          unused = block + rs_pools[pool][class].size;
        }
  rs_syscall (SYS_munmap, unused, block - unused);
  is_mapped[pool] = false;
}

static bool
attach_pool (const RsSession *self, int pool)
{
  uint8_t *base = self->pool_ids[pool] >= 0 ? rs_map_segment (self->pool_ids[pool], get_size (pool)) : NULL;

  if (base != NULL)
    bases[pool] = base;
  return is_mapped[pool] = base != NULL;
}

void
rs_session_choose_pool (RsSession *self, size_t max_size, const RsProcessSlot *process)
{
  static _Atomic bool is_choosing;
  int old, pool = LARGEST_POOL;

  if (atomic_exchange (&is_choosing, true))
    return;
  while (pool > 0 && (get_size (pool) > max_size || (!is_mapped[pool] && !attach_pool (self, pool))))
    pool--;
  old = atomic_exchange (&current_pool, pool);
  if (old != pool && old != 0)
    leave_pool (self, old, process);
  is_choosing = false;
}
