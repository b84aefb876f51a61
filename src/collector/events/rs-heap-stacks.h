/* The stacks of one thread's allocations: its numbered sites, and the lists of frames from which they are
 * made. */
#pragma once

#include "collector/events/rs-program-events.h"
#include "recorder/protocol/rs-heap-events.h"

G_BEGIN_DECLS

typedef struct RsHeapStacks RsHeapStacks;

RsHeapStacks *rs_heap_stacks_new (void);
void rs_heap_stacks_free (RsHeapStacks *self);
void rs_heap_stacks_copy_names (RsHeapStacks *self, RsCopier *copier);

/* An event of a kind from RS_HEAP_FRAMES on. @data follows its first word. */
void rs_heap_stacks_read (RsHeapStacks *self, RsEventReader *reader, RsHeapEventKind kind, guint64 address,
                          RsSlice data);
/* Or RS_NONE. */
RsStackIndex rs_heap_stacks_get_site (const RsHeapStacks *self, guint32 site);

G_END_DECLS
