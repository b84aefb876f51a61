/* libringside-allocations, preloaded for --allocations: samples the program's allocator by bytes.
 *
 * Each thread counts down a random number of bytes, and the block that reaches zero stands for them all. A
 * block as large as the mean stands for itself. The mean grows while samples come fast, which bounds their
 * cost. */
#include "recorder/include/ringside.h"
#include "recorder/protocol/rs-arch.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#define EXPORT __attribute__ ((visibility ("default")))
#define likely(condition) __builtin_expect (!!(condition), 1)

enum
{
  LEAST_MEAN_BYTES = 8 << 10,
  /* The mean doubles with each so many samples that a thread has taken beyond one in each SAMPLE_NS, */
  SAMPLES_PER_DOUBLING = 512,
  SAMPLE_NS = 200 * 1000,
  /* and with each so many sampled blocks that are alive. */
  BLOCKS_PER_DOUBLING = 16 << 10,
  MAX_DOUBLINGS = 24,
  BUCKET_BITS = 15,
  BUCKET_SIZE = 8,
};

typedef struct
{
  _Atomic uintptr_t address;
  uint64_t bytes;
} Block;

/* The sampled blocks that are alive. Most frees look at the small array of counts only. */
typedef struct
{
  _Atomic uint8_t counts[1 << BUCKET_BITS];
  Block buckets[1 << BUCKET_BITS][BUCKET_SIZE];
  _Atomic uint32_t n_blocks;
} __attribute__ ((aligned (RS_PAGE_SIZE))) Table;

static Table table;

static __thread struct
{
  size_t countdown, interval, mean;
  uint64_t random;
  int64_t busy_until_ns;
} sampler;

/* ---- The real allocator ---- */

#define FUNCTIONS(X)                                                                                         \
  X (malloc) X (calloc) X (realloc) X (free) X (memalign) X (aligned_alloc) X (posix_memalign) X (valloc)

static struct
{
#define MEMBER(name) __typeof__ (&name) name;
  FUNCTIONS (MEMBER)
} real;

/* False for what dlsym itself allocates, which it can do without. */
__attribute__ ((cold)) static bool
resolve (void)
{
  static __thread volatile bool resolving;

  if (resolving)
    return false;
  resolving = true;
#define RESOLVE(name) real.name = dlsym (RTLD_NEXT, #name);
  FUNCTIONS (RESOLVE)
  resolving = false;
  return true;
}

/* A forked child's heap starts from nothing, as its track does. */
__attribute__ ((constructor)) static void
start (void)
{
  rs_syscall (SYS_madvise, &table, sizeof table, MADV_WIPEONFORK);
}

/* ---- Sampling ---- */

static inline size_t
find_bucket (const void *address)
{
  return (uintptr_t) address * UINT64_C (0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS);
}

static bool
remember (const void *address, uint64_t bytes)
{
  size_t bucket = find_bucket (address);

  for (Block *block = table.buckets[bucket]; block < table.buckets[bucket] + BUCKET_SIZE; block++)
    if (atomic_compare_exchange_strong (&block->address, &(uintptr_t){ 0 }, (uintptr_t) address))
      {
        block->bytes = bytes;
        table.counts[bucket]++;
        table.n_blocks++;
        return true;
      }
  return false;
}

__attribute__ ((noinline)) static void
forget (const void *address)
{
  size_t bucket = find_bucket (address);

  for (Block *block = table.buckets[bucket]; address != NULL && block < table.buckets[bucket] + BUCKET_SIZE;
       block++)
    if (block->address == (uintptr_t) address)
      {
        ringside_freed (address, block->bytes);
        block->address = 0;
        table.counts[bucket]--;
        table.n_blocks--;
        return;
      }
}

static inline bool
may_be_sampled (const void *address)
{
  return __builtin_expect (atomic_load_explicit (&table.counts[find_bucket (address)], memory_order_relaxed),
                           0);
}

static size_t
choose_mean (void)
{
  int64_t now_ns = ringside_now ();
  int64_t excess_ns = sampler.busy_until_ns > now_ns ? sampler.busy_until_ns - now_ns : 0;
  int64_t for_rate = excess_ns / SAMPLE_NS / SAMPLES_PER_DOUBLING,
          for_room = table.n_blocks / BLOCKS_PER_DOUBLING;
  int64_t n_doublings = for_rate > for_room ? for_rate : for_room;

  sampler.busy_until_ns = now_ns + excess_ns + SAMPLE_NS;
  return (size_t) LEAST_MEAN_BYTES << (n_doublings < MAX_DOUBLINGS ? n_doublings : MAX_DOUBLINGS);
}

static size_t
draw_interval (size_t mean)
{
  sampler.random = (sampler.random ?: (uintptr_t) &sampler) * UINT64_C (6364136223846793005) + 1;
  return mean / 2 + (sampler.random >> 20) % mean;
}

/* How many bytes a block that reaches the end of the countdown stands for; 0 if it turns out not to. */
static uint64_t
weigh (size_t size)
{
  size_t mean = sampler.mean ?: LEAST_MEAN_BYTES;
  uint64_t bytes = 0;

  sampler.mean = choose_mean ();
  /* A new thread starts somewhere within an interval, so that short threads get their share. */
  if (sampler.interval == 0)
    {
      sampler.interval = mean;
      sampler.countdown = draw_interval (mean) - mean / 2 + 1;
    }
  if (size >= mean)
    return size;
  for (; size >= sampler.countdown; sampler.countdown = sampler.interval = draw_interval (sampler.mean))
    {
      size -= sampler.countdown;
      bytes += sampler.interval;
    }
  sampler.countdown -= size;
  return bytes;
}

__attribute__ ((noinline)) static void *
sample (void *address, size_t size)
{
  uint64_t bytes = address != NULL ? weigh (size) : 0;

  if (bytes > 0 && ringside_is_active () && remember (address, bytes))
    ringside_allocated (address, bytes);
  return address;
}

/* A thread's first call never passes, since its countdown starts at 0. */
static inline bool
passes_unsampled (size_t size)
{
  if (!likely (size < sampler.countdown && size < sampler.mean))
    return false;
  sampler.countdown -= size;
  return true;
}

#define ALLOCATE(name, arguments, size)                                                                      \
  if (passes_unsampled (size))                                                                               \
    return real.name arguments;                                                                              \
  return real.valloc != NULL || resolve () ? sample (real.name arguments, size) : NULL

EXPORT void *
malloc (size_t size)
{
  ALLOCATE (malloc, (size), size);
}

EXPORT void *
calloc (size_t n, size_t size)
{
  ALLOCATE (calloc, (n, size), n * size);
}

EXPORT void *
realloc (void *address, size_t size)
{
  if (may_be_sampled (address))
    forget (address);
  ALLOCATE (realloc, (address, size), size);
}

EXPORT void *
memalign (size_t alignment, size_t size)
{
  ALLOCATE (memalign, (alignment, size), size);
}

EXPORT void *
aligned_alloc (size_t alignment, size_t size)
{
  ALLOCATE (aligned_alloc, (alignment, size), size);
}

EXPORT void *
valloc (size_t size)
{
  ALLOCATE (valloc, (size), size);
}

EXPORT int
posix_memalign (void **out_address, size_t alignment, size_t size)
{
  int error = real.valloc != NULL || resolve () ? real.posix_memalign (out_address, alignment, size) : ENOMEM;

  if (error == 0 && !passes_unsampled (size))
    sample (*out_address, size);
  return error;
}

EXPORT void
free (void *address)
{
  if (may_be_sampled (address))
    forget (address);
  if (likely (real.free != NULL) || resolve ())
    real.free (address);
}
