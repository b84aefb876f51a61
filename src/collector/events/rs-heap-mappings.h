/* The anonymous mappings of one process. Each stretch that can be used is a block of the ledger's. */
#pragma once

#include "collector/events/rs-heap-ledger.h"

G_BEGIN_DECLS

typedef struct RsHeapMappings RsHeapMappings;

typedef enum
{
  RS_PAGES_UNKNOWN, /* Unmapped, a file's, or an allocator's. */
  RS_PAGES_RESERVED,
  RS_PAGES_USABLE,
} RsPagesState;

/* @ledger must outlive it. */
RsHeapMappings *rs_heap_mappings_new (RsHeapLedger *ledger);
void rs_heap_mappings_free (RsHeapMappings *self);
void rs_heap_mappings_copy_names (RsHeapMappings *self, RsCopier *copier);

RsPagesState rs_heap_mappings_get_state (const RsHeapMappings *self, guint64 address);
/* The pages from @start up to @end are new, whatever was there. */
void rs_heap_mappings_replace (RsHeapMappings *self, const RsHeapOrigin *origin, guint64 start, guint64 end,
                               RsPagesState state);
/* Those of them that are known change their state. */
void rs_heap_mappings_protect (RsHeapMappings *self, const RsHeapOrigin *origin, guint64 start, guint64 end,
                               RsPagesState state);
/* A mapping that holds a block is an allocator's arena, and would be counted twice. */
void rs_heap_mappings_note_block (RsHeapMappings *self, const RsHeapOrigin *origin, guint64 address);

G_END_DECLS
