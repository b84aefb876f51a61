#include "recorder/heap/rs-heap-sampler.h"

#include "recorder/heap/rs-python-heap.h"

#include <sys/param.h>

enum
{
  /* No report stands for more than one part in so many of its thread's blocks, or bytes. A site with 1% of
   * them then has 3,000 reports at worst and usually twice that, so 5% are three or four standard errors,
   * however it is mixed with others. */
  THREAD_PARTS = 300 * 1000,
  /* Nor of its stratum, so that a small leak shows beside any amount of churn. */
  STRATUM_PARTS = 512,
  /* Nor for more than these, so that a small heap keeps its shape in a long run. */
  MAX_STRIDE = 256,
  MAX_REPORTED_BYTES = 256 << 10,
  /* Stacks that must be copied are thinned once more, after so many. */
  COSTLY_STACK_PARTS = 16 << 10,
};

_Static_assert(MAX_STRIDE *MAX_STRIDE <= RS_MAX_HEAP_COUNT && MAX_STRIDE - 1 <= UINT8_MAX, "counts must fit");

__thread RsHeapCaller rs_heap_caller;

/* By thread slot, so that a later thread takes over the memory and the totals. */
static RsHeapSampler *samplers[RS_MAX_THREADS];

/* From 0 to @limit - 1. */
static uint32_t
draw (RsHeapSampler *self, uint32_t limit)
{
  self->random = self->random * UINT64_C (6364136223846793005) + UINT64_C (1442695040888963407);
  return (self->random >> 32) * limit >> 32;
}

static inline RsHeapSampler *
get_sampler (RsHeapView *out_view)
{
  RsHeapSampler **sampler;

  if (!ringside_heap_look_ (out_view))
    return NULL;
  sampler = &samplers[out_view->slot_index];
  if (*sampler == NULL && (*sampler = ringside_heap_map_ (sizeof **sampler)) != NULL)
    (*sampler)->random = rs_read_cpu_ticks ();
  return rs_heap_caller.sampler = *sampler;
}

/* A stride's length is chosen before any of its blocks is seen, so no block is favoured. */
static void
begin_stride (RsHeapSampler *self, RsStratum *stratum, unsigned size_class)
{
  uint64_t bytes = MIN (self->n_bytes / THREAD_PARTS, MAX_REPORTED_BYTES);
  uint64_t for_size = bytes >> (RS_LEAST_SIZE_BITS + size_class);
  uint64_t for_number = MIN (self->n_blocks / THREAD_PARTS, stratum->n_blocks / STRATUM_PARTS);
  uint32_t length = MAX (MIN (MIN (for_size, for_number), MAX_STRIDE), 1), n_before = draw (self, length);

  stratum->n_to_skip = stratum->n_after + n_before;
  stratum->n_others = length - 1;
  stratum->n_after = length - 1 - n_before;
  stratum->n_blocks = MIN ((uint64_t) stratum->n_blocks + length, UINT32_MAX);
}

/* How many samples one stands for whose stack must be copied, or 0 if it is dropped. */
static uint32_t
thin_costly_stack (RsHeapSampler *self, uint64_t bytes)
{
  uint64_t for_size = MAX_REPORTED_BYTES / MAX (bytes, 1);
  uint64_t for_number = self->n_costly_stacks++ / COSTLY_STACK_PARTS;
  uint32_t odds = MAX (MIN (MIN (for_size, for_number), MAX_STRIDE), 1);

  return draw (self, odds) == 0 ? odds : 0;
}

void
rs_heap_sample (const RsFrameRecord *frame, const void *address, size_t size)
{
  RsHeapView view;
  RsHeapSampler *self = get_sampler (&view);
  RsStratum *stratum;
  RsHeapSite site;
  uint32_t count;

  if (self == NULL)
    return;
  rs_python_heap_keep_hooks ();
  stratum = rs_heap_find_stratum (self, frame, size);
  count = stratum->n_others + 1;
  self->n_blocks += count;
  self->n_bytes += count * size;
  if (!view.records_every_allocation)
    begin_stride (self, stratum, rs_heap_size_class (size));

  site = rs_heap_sites_find (&self->sites, &view, frame);
  if (site.state == RS_SITE_COSTLY && !view.records_every_allocation)
    count *= thin_costly_stack (self, count * size);
  if (count == 0 || (site.state != RS_SITE_KNOWN && !rs_heap_sites_define (&self->sites, &view, frame, site)))
    return;
  if (size == 0 || !rs_reported_blocks_add ((uintptr_t) address))
    address = NULL;
  ringside_heap_report_ (RS_HEAP_BLOCK, (uintptr_t) address, size, site.number, count);
}

void
rs_heap_report_free (const void *address)
{
  rs_reported_blocks_remove ((uintptr_t) address);
  ringside_heap_report_free_ ((uintptr_t) address);
}

/* False if the collector has not been told the site. */
static bool
find_site (const RsFrameRecord *frame, uint32_t *out_number)
{
  RsHeapView view;
  RsHeapSampler *self = get_sampler (&view);
  RsHeapSite site;

  if (self == NULL)
    return false;
  site = rs_heap_sites_find (&self->sites, &view, frame);
  *out_number = site.number;
  return site.state == RS_SITE_KNOWN || rs_heap_sites_define (&self->sites, &view, frame, site);
}

void
rs_heap_report_range (const RsFrameRecord *frame, RsHeapEventKind kind, const void *address, size_t size)
{
  uint32_t site = 0;

  if ((kind != RS_HEAP_MAP && kind != RS_HEAP_COMMIT && kind != RS_HEAP_REMAP) || find_site (frame, &site))
    ringside_heap_report_ (kind, (uintptr_t) address, roundup (size, RS_PAGE_SIZE), site, 1);
}
