/* Turns the heap events of a process's threads into rows of allocations and the Heap counter. */
#pragma once

#include "collector/events/rs-program-events.h"

G_BEGIN_DECLS

/* Of one image. */
typedef struct RsHeap RsHeap;
/* One thread's part of it. */
typedef struct RsHeapThread RsHeapThread;

/* Takes what follows the first word of an RS_EVENT_HEAP. */
void rs_event_read_heap (RsEventReader *self, const guint8 *data, gsize size);
/* After the reader's last event. */
void rs_event_heap_close_thread (RsEventReader *self);
/* Writes the rows of all heaps, as far as no ring can still hold an earlier event. */
void rs_events_settle_heaps (RsEvents *self);

/* These two take NULL. The readers of the image must have been closed before it is freed. */
void rs_heap_copy_names (RsHeap *self, RsCopier *copier);
void rs_heap_free (RsHeap *self);

G_END_DECLS
