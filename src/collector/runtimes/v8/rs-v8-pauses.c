#include "collector/runtimes/v8/rs-v8-pauses.h"

#include "collector/host/rs-proc.h"

#define WORD 8
#define PAGE_ALIGNMENT (256 << 10)
#define HEAP_SEARCH_SIZE 4096
#define N_EVENTS 2
#define N_STATES 4
#define MAX_EVENT_SIZE 2048
#define MAX_THREADS 4096
#define MAX_FAILED_SEARCHES 16
#define RETRY_NS RS_NS_PER_S

/* By an event's type. The last is that of the event with which a tracer starts. */
static const char *const kinds[] = { "Scavenge",         "Mark-Compact",     "Mark-Compact",
                                     "Minor collection", "Minor collection", NULL };

typedef struct
{
  guint64 heap, tracer; /* 0 until they are found. */
  guint n_failed_searches;
  gint64 searched_ns, read_ns;
  gint64 listed_ns; /* The end of the last pause that was listed. */
} Thread;

struct RsV8Pauses
{
  const RsV8Layout *layout;
  GHashTable *threads; /* By id. */
};

RsV8Pauses *
rs_v8_pauses_new (const RsV8Layout *layout)
{
  RsV8Pauses *self = g_new (RsV8Pauses, 1);

  *self = (RsV8Pauses){ layout, g_hash_table_new_full (NULL, NULL, NULL, g_free) };
  return self;
}

void
rs_v8_pauses_free (RsV8Pauses *self)
{
  g_hash_table_unref (self->threads);
  g_free (self);
}

static guint64
read_word (pid_t tid, guint64 address)
{
  guint64 word;

  return rs_proc_read_memory (address, &word, WORD, GINT_TO_POINTER (tid)) == WORD ? word : 0;
}

/* V8's clock is ours. Negative unless the time is past, or unset. */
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

/* A tracer starts with its heap, and then has the events. They come out in the order of their ends, which is
 * 0 for one that goes on. FALSE if the memory is no tracer. */
static gboolean
read_events (const RsV8Layout *layout, pid_t tid, guint64 heap, guint64 tracer, RsPause out_events[N_EVENTS])
{
  guint8 bytes[WORD + N_EVENTS * MAX_EVENT_SIZE];
  RsSlice memory = { bytes, WORD + (N_EVENTS - 1) * layout->event_size + layout->event_start + 2 * WORD };

  if (rs_proc_read_memory (tracer, bytes, memory.size, GINT_TO_POINTER (tid)) != memory.size
      || rs_slice_get_field (memory, 0, WORD) != heap)
    return FALSE;
  for (guint i = 0; i < N_EVENTS; i++)
    {
      RsSlice event = rs_slice_cut (memory, WORD + i * layout->event_size, layout->event_size);
      RsRange range = { get_time (layout, event, layout->event_start),
                        get_time (layout, event, layout->event_start + WORD) };
      guint32 type = rs_slice_get_field (event, 0, 4), state = rs_slice_get_field (event, 4, 4);

      if (type >= G_N_ELEMENTS (kinds) || state >= N_STATES || range.start_ns < 0 || range.end_ns < 0)
        return FALSE;
      out_events[i] = (RsPause){ range, kinds[type], .tid = tid };
    }
  if (out_events[0].range.end_ns > out_events[1].range.end_ns)
    {
      RsPause later = out_events[0];

      out_events[0] = out_events[1];
      out_events[1] = later;
    }
  return out_events[1].range.end_ns > RS_NS_PER_S;
}

/* Where in the heap its tracer is depends on the build, so each of its pointers is tried. */
static void
search_tracer (const RsV8Layout *layout, pid_t tid, guint64 object, Thread *thread)
{
  guint64 page = object - object % PAGE_ALIGNMENT, words[HEAP_SEARCH_SIZE / WORD];
  RsPause events[N_EVENTS];
  gsize size;

  if (layout->page_metadata != 0)
    page = read_word (tid, page + layout->page_metadata);
  thread->heap = read_word (tid, page + layout->page_heap);
  size = rs_proc_read_memory (thread->heap, words, sizeof words, GINT_TO_POINTER (tid));
  for (gsize i = 0; i < size / WORD && thread->tracer == 0; i++)
    if (words[i] % WORD == 0 && words[i] > G_MAXUINT16 && read_word (tid, words[i]) == thread->heap
        && read_events (layout, tid, thread->heap, words[i], events))
      thread->tracer = words[i];
  thread->searched_ns = rs_now_ns ();
  thread->n_failed_searches += thread->tracer == 0;
}

/* NULL for one that has never been seen to run JavaScript. */
static Thread *
find_thread (RsV8Pauses *self, pid_t tid, guint64 object)
{
  Thread *thread = g_hash_table_lookup (self->threads, GINT_TO_POINTER (tid));

  if (thread == NULL && object != 0)
    {
      if (g_hash_table_size (self->threads) >= MAX_THREADS)
        g_hash_table_remove_all (self->threads);
      thread = g_new0 (Thread, 1);
      g_hash_table_insert (self->threads, GINT_TO_POINTER (tid), thread);
    }
  if (object != 0 && thread->tracer == 0
      && (thread->n_failed_searches < MAX_FAILED_SEARCHES || rs_now_ns () - thread->searched_ns > RETRY_NS))
    search_tracer (self->layout, tid, object, thread);
  return thread;
}

/* Its id may have passed to a thread with another heap. */
static gboolean
read_thread (RsV8Pauses *self, pid_t tid, Thread *thread, RsPause out_events[N_EVENTS])
{
  if (thread == NULL || thread->tracer == 0)
    return FALSE;
  if (!read_events (self->layout, tid, thread->heap, thread->tracer, out_events))
    thread->tracer = 0;
  return thread->tracer != 0;
}

void
rs_v8_pauses_list (RsV8Pauses *self, pid_t tid, gint64 time_ns, guint64 object, GArray *pauses)
{
  Thread *thread = find_thread (self, tid, object);
  RsPause events[N_EVENTS];

  if (thread == NULL || time_ns <= thread->read_ns)
    return;
  thread->read_ns = rs_now_ns ();
  if (!read_thread (self, tid, thread, events))
    return;
  for (guint i = 0; i < N_EVENTS; i++)
    if (events[i].kind != NULL && events[i].range.start_ns > thread->listed_ns
        && events[i].range.end_ns > events[i].range.start_ns)
      {
        g_array_append_val (pauses, events[i]);
        thread->listed_ns = events[i].range.end_ns;
      }
}

gboolean
rs_v8_pauses_have_spared (RsV8Pauses *self, pid_t tid, gint64 time_ns, guint64 object)
{
  RsPause events[N_EVENTS];

  return read_thread (self, tid, find_thread (self, tid, object), events)
         && events[N_EVENTS - 1].range.end_ns < time_ns;
}
