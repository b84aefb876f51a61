#include "collector/events/rs-event-heap.h"

void
rs_event_read_heap (RsEventReader *self, const guint8 *data, gsize size)
{
}

void
rs_event_heap_close_thread (RsEventReader *self)
{
}

void
rs_events_settle_heaps (RsEvents *self)
{
}

void
rs_heap_copy_names (RsHeap *self, RsCopier *copier)
{
}

void
rs_heap_free (RsHeap *self)
{
}
