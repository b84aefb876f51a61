/* A block may be freed by another thread than made it, and rings are read one after another. So each thread's
 * events wait in a queue until all rings have been read that far, and are then taken in the order of their
 * ticks. */
#include "collector/events/rs-events-private.h"
#include "collector/events/rs-heap-mappings.h"
#include "collector/events/rs-heap-stacks.h"
#include "model/memory/rs-counter-peak.h"

/* A thread with a backlog settles this often, which keeps its queue in the processor's cache. */
#define EVENTS_PER_SETTLING (1 << 13)
#define PREFETCH_EVENTS 12
/* A terabyte. Anything larger is only address space. */
#define MAX_BYTES (G_GUINT64_CONSTANT (1) << RS_HEAP_BYTES_BITS)

typedef struct
{
  guint64 ticks;
  RsHeapOrigin origin;
  guint64 address, bytes;
  guint32 count;
  RsHeapEventKind kind;
} Event;

struct RsHeapThread
{
  RsEventReader *reader; /* NULL once it is closed. */
  Event *queue;
  gsize first, end, capacity;
  RsHeapStacks *stacks;
  RsPagesState last_unmapped;
};

struct RsHeap
{
  RsEventNames *names;
  RsLiveProcess *process;
  RsHeapLedger *ledger;
  RsHeapMappings *mappings;
  GPtrArray *threads; /* RsHeapThread */

  gint64 exec_ns; /* When the image was replaced, or 0. */
};

static void
count_level (gint64 time_ns, double change, double n_operations, gpointer user_data)
{
  static const char texts[] = RS_HEAP_COUNTER_NAME "\0Memory\0Bytes allocated and not yet freed";
  RsEventNames *names = ((RsHeap *) user_data)->names;

  if (names->heap == NULL)
    names->heap = rs_event_names_add_counter (
        names, &(RsEventName){ .texts = (char *) texts, .length = sizeof texts - 1 });
  g_array_append_val (names->events->counts, ((RsCount){ names->heap, time_ns, change, n_operations }));
}

static void
free_thread (gpointer data)
{
  RsHeapThread *thread = data;

  rs_heap_stacks_free (thread->stacks);
  g_free (thread->queue);
  g_free (thread);
}

static RsHeap *
heap_new (const RsEventReader *reader)
{
  RsHeap *self = g_new0 (RsHeap, 1);

  self->names = reader->names;
  self->process = reader->live->process;
  self->ledger = rs_heap_ledger_new (reader->events->builder, count_level, self);
  self->mappings = rs_heap_mappings_new (self->ledger);
  self->threads = g_ptr_array_new_with_free_func (free_thread);

  return self;
}

static inline RsHeapThread *
get_thread (RsEventReader *self)
{
  if (G_LIKELY (self->heap_thread != NULL))
    return self->heap_thread;
  if (self->names->allocations == NULL)
    self->names->allocations = heap_new (self);
  self->events->has_seen_allocations = TRUE;
  self->heap_thread = g_new0 (RsHeapThread, 1);
  self->heap_thread->reader = self;
  self->heap_thread->stacks = rs_heap_stacks_new ();
  g_ptr_array_add (self->names->allocations->threads, self->heap_thread);
  return self->heap_thread;
}

/* ---- Settling ---- */

static void
apply_to_pages (RsHeap *self, RsHeapThread *thread, const Event *event)
{
  guint64 start = event->address,
          end = MIN (start + event->bytes, (G_GUINT64_CONSTANT (1) << RS_HEAP_ADDRESS_BITS) - 1);
  RsPagesState state = event->kind == RS_HEAP_MAP || event->kind == RS_HEAP_COMMIT ? RS_PAGES_USABLE
                       : event->kind == RS_HEAP_UNMAP                              ? RS_PAGES_UNKNOWN
                       : event->kind == RS_HEAP_REMAP                              ? thread->last_unmapped
                                                                                   : RS_PAGES_RESERVED;

  if (state == RS_PAGES_USABLE && event->bytes >= MAX_BYTES)
    state = RS_PAGES_RESERVED;
  if (event->kind == RS_HEAP_UNMAP)
    thread->last_unmapped = rs_heap_mappings_get_state (self->mappings, start);
  if (event->kind == RS_HEAP_COMMIT || event->kind == RS_HEAP_DECOMMIT)
    rs_heap_mappings_protect (self->mappings, &event->origin, start, end, state);
  else
    rs_heap_mappings_replace (self->mappings, &event->origin, start, end, state);
}

static inline void
apply (RsHeap *self, RsHeapThread *thread, const Event *event)
{
  if (event->kind == RS_HEAP_BLOCK)
    {
      rs_heap_mappings_note_block (self->mappings, &event->origin, event->address);
      rs_heap_ledger_begin_block (self->ledger, &event->origin, event->address, (gint64) event->bytes,
                                  event->count);
    }
  else if (event->kind != RS_HEAP_FREE)
    apply_to_pages (self, thread, event);
  else if (event->address != 0)
    rs_heap_ledger_end_block (self->ledger, &event->origin, event->address);
  /* An allocator of the program's own may give no addresses. */
  else if (event->bytes > 0)
    rs_heap_ledger_begin_block (self->ledger, &event->origin, 0, -(gint64) event->bytes, 1);
}

/* A ring that has been read to its end holds nothing that led to an event of another's. */
static gint64
find_horizon (const RsHeap *self, const RsEventReader *reading)
{
  gint64 horizon_ns = self->names->events->adopted_ns;

  for (GList *link = self->process->threads.head; link != NULL; link = link->next)
    {
      RsEventReader *reader = ((RsLiveThread *) link->data)->event_reader;

      if (reader != NULL && (reader == reading || rs_event_reader_has_news (reader)))
        horizon_ns = MIN (horizon_ns, MAX (reader->time_ns, reader == reading ? 0 : reader->advanced_ns));
    }
  return horizon_ns;
}

static inline guint64
get_next_ticks (const RsHeapThread *thread)
{
  return thread->first < thread->end ? thread->queue[thread->first].ticks : G_MAXUINT64;
}

/* Restores a binary heap of @n_threads in which the one at @index may be too late for its place. */
static void
sift_down (RsHeapThread **threads, guint n_threads, guint index)
{
  for (guint child; (child = 2 * index + 1) < n_threads; index = child)
    {
      RsHeapThread *thread = threads[index];

      child += child + 1 < n_threads && get_next_ticks (threads[child + 1]) < get_next_ticks (threads[child]);
      if (get_next_ticks (thread) <= get_next_ticks (threads[child]))
        return;
      threads[index] = threads[child];
      threads[child] = thread;
    }
}

static void
settle (RsHeap *self, gint64 horizon_ns)
{
  RsHeapThread **threads = (RsHeapThread **) self->threads->pdata;
  guint n_threads = self->threads->len;

  for (guint i = n_threads / 2; i-- > 0;)
    sift_down (threads, n_threads, i);
  while (n_threads > 0 && threads[0]->first < threads[0]->end
         && threads[0]->queue[threads[0]->first].origin.time_ns <= horizon_ns)
    {
      RsHeapThread *thread = threads[0];

      rs_heap_ledger_prefetch (self->ledger,
                               thread->queue[MIN (thread->first + PREFETCH_EVENTS, thread->end - 1)].address);
      apply (self, thread, &thread->queue[thread->first++]);
      sift_down (threads, n_threads, 0);
    }
  for (guint i = n_threads; i-- > 0;)
    if (threads[i]->reader == NULL && threads[i]->first == threads[i]->end)
      g_ptr_array_remove_index_fast (self->threads, i);
}

void
rs_events_settle_heaps (RsEvents *self)
{
  GHashTableIter processes;
  RsLiveProcess *process;

  if (!self->has_seen_allocations)
    return;
  g_hash_table_iter_init (&processes, self->roster->processes);
  while (g_hash_table_iter_next (&processes, NULL, (gpointer *) &process))
    if (process->image->names != NULL && process->image->names->allocations != NULL)
      {
        RsHeap *heap = process->image->names->allocations;
        gint64 horizon_ns = find_horizon (heap, NULL);

        settle (heap, horizon_ns);
        rs_heap_ledger_flush_unless_busy (heap->ledger, horizon_ns);
      }
}

void
rs_event_heap_close_thread (RsEventReader *self)
{
  const RsLiveProcess *process = self->live->process;

  if (self->heap_thread == NULL)
    return;
  self->heap_thread->reader = NULL;
  if (process->exec_ns != 0)
    self->names->allocations->exec_ns = rs_live_profile_time (self->events->profile, process->exec_ns);
}

void
rs_heap_free (RsHeap *self)
{
  if (self == NULL)
    return;
  settle (self, G_MAXINT64);
  /* The process goes on without any of it. */
  if (self->exec_ns != 0)
    rs_heap_ledger_end_all (self->ledger, self->exec_ns);
  rs_heap_ledger_flush (self->ledger);
  rs_heap_mappings_free (self->mappings);
  rs_heap_ledger_free (self->ledger);
  g_ptr_array_unref (self->threads);

  g_free (self);
}

void
rs_heap_copy_names (RsHeap *self, RsCopier *copier)
{
  if (self == NULL)
    return;
  rs_heap_ledger_copy_names (self->ledger, copier);
  rs_heap_mappings_copy_names (self->mappings, copier);
  for (guint i = 0; i < self->threads->len; i++)
    {
      RsHeapThread *thread = self->threads->pdata[i];

      for (gsize j = thread->first; j < thread->end; j++)
        thread->queue[j].origin.stack = rs_copy_stack (copier, thread->queue[j].origin.stack);
      rs_heap_stacks_copy_names (thread->stacks, copier);
    }
}

/* ---- Reading ---- */

G_GNUC_NO_INLINE static void
make_room (RsEventReader *self, RsHeapThread *thread)
{
  if (thread->capacity >= EVENTS_PER_SETTLING)
    settle (self->names->allocations, find_horizon (self->names->allocations, self));
  if (thread->first > 0)
    memmove (thread->queue, thread->queue + thread->first, (thread->end - thread->first) * sizeof (Event));
  thread->end -= thread->first;
  thread->first = 0;
  if (thread->end < thread->capacity / 2)
    return;
  thread->capacity = MAX (2 * thread->capacity, 64);
  thread->queue = g_renew (Event, thread->queue, thread->capacity);
}

static inline void
enqueue (RsEventReader *self, RsHeapEventKind kind, guint64 address, guint64 bytes, guint32 count,
         RsStackIndex stack)
{
  RsHeapThread *thread = self->heap_thread;

  if (!self->live->process->wanted)
    return;
  address = rs_low_bits (address, RS_HEAP_ADDRESS_BITS);
  if (G_UNLIKELY (thread->end == thread->capacity))
    make_room (self, thread);
  thread->queue[thread->end++] =
      (Event){ self->ticks, { self->time_ns, self->thread != NULL ? self->live->index : RS_NONE, stack },
               address,     bytes,
               count,       kind };
}

static inline gboolean
is_sound (const RsHeapEvent *event)
{
  if (event->size >> RS_HEAP_ADDRESS_BITS != 0)
    return FALSE;
  if (event->kind == RS_HEAP_BLOCK)
    return event->count > 0 && event->count <= RS_MAX_HEAP_COUNT && event->size * event->count < MAX_BYTES;
  return event->kind < RS_HEAP_FRAMES && event->count == 1;
}

void
rs_event_read_heap (RsEventReader *self, const guint8 *data, gsize size)
{
  RsHeapStacks *stacks = get_thread (self)->stacks;
  RsHeapEvent event = { 0 };

  if (!rs_event_copy (&event, sizeof (guint64), data, size))
    return;
  if (event.kind >= RS_HEAP_FRAMES)
    rs_heap_stacks_read (stacks, self, event.kind, event.address,
                         (RsSlice){ data + sizeof (guint64), size - sizeof (guint64) });
  else if (event.kind == RS_HEAP_FREE)
    enqueue (self, RS_HEAP_FREE, event.address, 0, 1, RS_NONE);
  else if (rs_event_copy (&event, sizeof event, data, size) && is_sound (&event))
    enqueue (self, event.kind, event.size > 0 ? event.address : 0, event.size * event.count, event.count,
             rs_heap_stacks_get_site (stacks, event.site));
}

void
rs_event_read_allocation (RsEventReader *self, const guint8 *data, gsize size)
{
  RsAllocationEvent event;

  get_thread (self);
  if (!rs_event_copy (&event, sizeof event, data, size))
    return;
  if (event.bytes > 0 && (guint64) event.bytes < MAX_BYTES)
    enqueue (self, RS_HEAP_BLOCK, event.address, event.bytes, 1, self->last_stack);
  else if (event.bytes < 0 && -(guint64) event.bytes < MAX_BYTES)
    enqueue (self, RS_HEAP_FREE, event.address, -event.bytes, 1, RS_NONE);
}
