/* What libringside exports for libringside-allocations alone. All of it keeps errno. */
#pragma once

#include "recorder/core/rs-thread.h"
#include "recorder/protocol/rs-heap-events.h"

/* The calling thread, as the session knows it. */
typedef struct
{
  uint32_t slot_index; /* No other living thread has it. */
  uint32_t generation; /* Of the process's modules. */
  uint64_t serial;     /* Of its slot. A new one has new rings. */
  bool records_every_allocation;
  RsStackBounds stack;
  const RsChainRecipe *recipe; /* NULL unless script frames lie off the native stack. */
  const RingsideOpenScopes_ *scopes;
} RsHeapView;

#pragma GCC visibility push(default)

/* False while the thread cannot write events. */
bool ringside_heap_look_ (RsHeapView *out_view);
/* An RsHeapEvent. */
void ringside_heap_report_ (RsHeapEventKind kind, uintptr_t address, size_t size, uint32_t site,
                            uint32_t count);
void ringside_heap_report_free_ (uintptr_t address);
/* Any other event, with the bytes of @parts after its first word. Their sizes are multiples of 8. With
 * @may_overrun they may end in memory that cannot be read. */
bool ringside_heap_send_ (RsHeapEventKind kind, uint64_t address, const struct iovec *parts, size_t n_parts,
                          bool may_overrun);
/* Gives the collector a moment to say how script frames are found. */
void ringside_heap_await_recipe_ (void);
/* As rs_map_memory (). */
void *ringside_heap_map_ (size_t size);

#pragma GCC visibility pop
