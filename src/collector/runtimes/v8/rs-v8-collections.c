#include "collector/runtimes/v8/rs-v8-collections.h"

#include "collector/host/rs-proc.h"

#define WORD 8
#define PAGE_ALIGNMENT (256 << 10)
#define HEAP_SEARCH_SIZE 4096
#define N_EVENTS 2
#define N_STATES 4
#define MAX_TRACER_SIZE 4096
#define MAX_THREADS 4096
#define MAX_FAILED_SEARCHES 16
#define LINGER_NS (100 * RS_NS_PER_MS)
#define RETRY_NS RS_NS_PER_S

/* The types of events. The last is that of the one with which a tracer starts. */
static const struct
{
  const char *kind;
  gboolean is_full;
} types[] = { { "Scavenge" },         { "Mark-Compact", TRUE }, { "Mark-Compact", TRUE },
              { "Minor collection" }, { "Minor collection" },   { NULL } };

typedef struct
{
  RsRange range; /* Of its pause. The end is 0 until that is over. */
  guint32 type;
} Event;

typedef struct
{
  Event events[N_EVENTS]; /* In the order of their ends. */
  guint32 full_cycle;     /* Changes when a full collection begins to mark. */
} Reading;

typedef struct
{
  guint64 serial;
  RsRange range;
} Epoch;

struct RsV8Tracer
{
  guint64 heap, address;
  Reading reading;
  gint64 read_ns;
  gint64 listed_ns;    /* The end of the last pause that was listed. */
  guint32 ended_cycle; /* The last full one that is known to be over. */
  Epoch previous, epoch;
};

struct RsV8Collections
{
  const RsV8Layout *layout;
  pid_t pid;
  GHashTable *tracers;   /* By heap. */
  GHashTable *by_thread; /* In another pid namespace, a thread goes by two numbers. */
  guint64 n_epochs;
  guint n_failed_searches; /* In a row. */
  gint64 searched_ns;
};

RsV8Collections *
rs_v8_collections_new (const RsV8Layout *layout, pid_t pid)
{
  RsV8Collections *self = g_new (RsV8Collections, 1);

  *self = (RsV8Collections){ layout, pid, g_hash_table_new_full (NULL, NULL, NULL, g_free),
                             g_hash_table_new (NULL, NULL) };
  return self;
}

void
rs_v8_collections_free (RsV8Collections *self)
{
  g_hash_table_unref (self->by_thread);
  g_hash_table_unref (self->tracers);
  g_free (self);
}

/* ---- Reading ---- */

static gsize
read_bytes (const RsV8Collections *self, guint64 address, void *buffer, gsize size)
{
  return rs_proc_read_memory (address, buffer, size, GINT_TO_POINTER (self->pid));
}

static guint64
read_word (const RsV8Collections *self, guint64 address)
{
  guint64 word;

  return read_bytes (self, address, &word, WORD) == WORD ? word : 0;
}

/* V8's clock is ours. 0 if the time is unset; negative if it is invalid or in the future. */
static gint64
get_time (const RsV8Layout *layout, RsSlice event, guint32 offset)
{
  union
  {
    guint64 us;
    double ms;
  } time = { rs_slice_get_field (event, offset, WORD) };
  double ns = layout->has_times_in_ms ? time.ms * RS_NS_PER_MS : (double) time.us * RS_NS_PER_US;

  return ns >= 0 && ns <= (double) rs_now_ns () ? (gint64) ns : -1;
}

/* A tracer starts with its heap, and then has the events. FALSE if there is no tracer of that heap there. */
static gboolean
read_tracer (const RsV8Collections *self, guint64 heap, guint64 address, Reading *out_reading)
{
  const RsV8Layout *layout = self->layout;
  guint8 bytes[MAX_TRACER_SIZE];
  RsSlice memory = { bytes, layout->tracer_full_cycle + sizeof (guint32) };
  Event events[N_EVENTS];
  gboolean is_reversed;

  if (read_bytes (self, address, bytes, memory.size) != memory.size
      || rs_slice_get_field (memory, 0, WORD) != heap)
    return FALSE;
  for (guint i = 0; i < N_EVENTS; i++)
    {
      RsSlice event = rs_slice_cut (memory, WORD + i * layout->event_size, layout->event_size);

      events[i] = (Event){ { get_time (layout, event, layout->event_start),
                             get_time (layout, event, layout->event_start + WORD) },
                           rs_slice_get_field (event, 0, 4) };
      if (events[i].type >= G_N_ELEMENTS (types) || rs_slice_get_field (event, 4, 4) >= N_STATES
          || events[i].range.start_ns < 0 || events[i].range.end_ns < 0)
        return FALSE;
    }
  is_reversed = events[0].range.end_ns > events[1].range.end_ns;
  *out_reading = (Reading){ { events[is_reversed], events[!is_reversed] },
                            rs_slice_get_field (memory, layout->tracer_full_cycle, 4) };
  return out_reading->events[1].range.end_ns > RS_NS_PER_S;
}

/* Where in a heap its tracer is depends on the build, so each of its pointers is tried. */
static guint64
search_heap (const RsV8Collections *self, guint64 heap)
{
  guint64 words[HEAP_SEARCH_SIZE / WORD];
  gsize n_words = read_bytes (self, heap, words, sizeof words) / WORD;
  Reading reading;

  for (gsize i = 0; i < n_words; i++)
    if (words[i] % WORD == 0 && words[i] > G_MAXUINT16 && read_word (self, words[i]) == heap
        && read_tracer (self, heap, words[i], &reading))
      return words[i];
  return 0;
}

static RsV8Tracer *
search_tracer (RsV8Collections *self, guint64 object)
{
  const RsV8Layout *layout = self->layout;
  guint64 page = object - object % PAGE_ALIGNMENT, heap, address;
  RsV8Tracer *tracer;

  if (self->n_failed_searches >= MAX_FAILED_SEARCHES && rs_now_ns () - self->searched_ns < RETRY_NS)
    return NULL;
  self->searched_ns = rs_now_ns ();
  heap = read_word (self, (layout->page_metadata != 0 ? read_word (self, page + layout->page_metadata) : page)
                              + layout->page_heap);
  address = search_heap (self, heap);
  self->n_failed_searches = address == 0 ? self->n_failed_searches + 1 : 0;
  if (address == 0)
    return NULL;
  tracer = g_hash_table_lookup (self->tracers, GSIZE_TO_POINTER (heap));
  if (tracer == NULL)
    g_hash_table_insert (self->tracers, GSIZE_TO_POINTER (heap), tracer = g_new0 (RsV8Tracer, 1));
  /* It may lie where that of an earlier thread did, so it starts with an epoch of its own. */
  *tracer = (RsV8Tracer){ heap, address, .listed_ns = tracer->listed_ns, .epoch.serial = ++self->n_epochs };
  return tracer;
}

/* ---- Epochs ---- */

/* A full collection has ended somewhere in @range. */
static void
begin_epoch (RsV8Collections *self, RsV8Tracer *tracer, RsRange range)
{
  tracer->previous = (Epoch){ tracer->epoch.serial, { tracer->epoch.range.start_ns, range.start_ns } };
  tracer->epoch = (Epoch){ ++self->n_epochs, { range.end_ns } };
}

static void
take_reading (RsV8Collections *self, RsV8Tracer *tracer, const Reading *reading)
{
  gint64 known_ns = tracer->reading.events[N_EVENTS - 1].range.end_ns;
  const Event *older = &reading->events[0], *newer = &reading->events[1];
  gboolean is_marking = types[older->type].is_full && older->range.end_ns == 0;
  const Event *first_over = older->range.end_ns != 0 ? older : newer;
  gboolean is_same_cycle =
      reading->full_cycle == (is_marking ? tracer->reading.full_cycle : tracer->ended_cycle);

  /* Unless the first is known, others may have come and gone before it. */
  if (first_over->range.end_ns > known_ns && !is_same_cycle)
    begin_epoch (self, tracer, (RsRange){ tracer->read_ns, first_over->range.start_ns });
  for (const Event *event = older; event <= newer; event++)
    if (types[event->type].is_full && event->range.end_ns > known_ns)
      begin_epoch (self, tracer, (RsRange){ event->range.end_ns, event->range.end_ns });
  if (!is_marking)
    tracer->ended_cycle = reading->full_cycle;
  tracer->reading = *reading;
}

RsV8Tracer *
rs_v8_collections_find (RsV8Collections *self, guint64 thread, guint64 object, gint64 time_ns)
{
  RsV8Tracer *tracer = g_hash_table_lookup (self->by_thread, GSIZE_TO_POINTER (thread));
  gint64 now_ns;
  Reading reading;

  if (tracer == NULL && object != 0)
    {
      if (g_hash_table_size (self->by_thread) >= MAX_THREADS)
        {
          g_hash_table_remove_all (self->by_thread);
          g_hash_table_remove_all (self->tracers);
        }
      tracer = search_tracer (self, object);
      if (tracer != NULL)
        g_hash_table_insert (self->by_thread, GSIZE_TO_POINTER (thread), tracer);
    }
  if (tracer == NULL || tracer->read_ns >= time_ns)
    return tracer;
  now_ns = rs_now_ns ();
  if (read_tracer (self, tracer->heap, tracer->address, &reading))
    {
      take_reading (self, tracer, &reading);
      tracer->read_ns = now_ns;
    }
  /* The thread may go on with another heap. */
  else if (time_ns - tracer->read_ns >= LINGER_NS)
    g_hash_table_remove (self->by_thread, GSIZE_TO_POINTER (thread));
  return tracer;
}

void
rs_v8_tracer_list_pauses (RsV8Tracer *self, pid_t tid, GArray *pauses)
{
  for (const Event *event = self->reading.events; event < self->reading.events + N_EVENTS; event++)
    if (types[event->type].kind != NULL && event->range.start_ns > self->listed_ns
        && event->range.end_ns > event->range.start_ns)
      {
        g_array_append_val (pauses, ((RsPause){ event->range, types[event->type].kind, .tid = tid }));
        self->listed_ns = event->range.end_ns;
      }
}

gboolean
rs_v8_tracer_is_idle (const RsV8Tracer *self, RsRange range)
{
  return self->read_ns >= range.end_ns && self->reading.events[N_EVENTS - 1].range.end_ns < range.start_ns;
}

RsV8Epoch
rs_v8_tracer_find_epoch (const RsV8Tracer *self, gint64 time_ns)
{
  /* A heap's last samples are read after it has gone. */
  if (time_ns >= self->epoch.range.start_ns)
    return time_ns - self->read_ns < LINGER_NS ? (RsV8Epoch){ self->epoch.serial, TRUE } : (RsV8Epoch){ 0 };
  if (time_ns >= self->previous.range.start_ns && time_ns < self->previous.range.end_ns)
    return (RsV8Epoch){ self->previous.serial };
  return (RsV8Epoch){ 0 };
}
