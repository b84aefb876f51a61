#include "collector/sampling/rs-event-buffers.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "collector/host/rs-proc.h"
#include "model/markers/rs-marker.h"

/* Buffers count as locked memory, of which a user has 8 MB, and 512 KB more for each CPU. */
#define ALL_BUFFERS_BYTES (4 << 20)
#define LEAST_BUFFER_BYTES (256 << 10)
#define MAX_QUEUED_BYTES (128 << 20)
/* Samples that nobody has taken by then are of a thread that came and went unseen. */
#define QUEUE_PATIENCE_NS (5 * RS_NS_PER_S)

typedef struct
{
  RsEventKind kind;
  RsPerfEvent *event;
} Source;

struct RsEventBuffers
{
  GArray *buffered; /* Source: one for each kind and CPU. */
  GArray *others;   /* Source: those of further threads, which write into the same buffers. */
  GThread *emptier;
  int quit_fd;

  GMutex lock;        /* For reading the buffers, and for the rest. */
  GHashTable *queues; /* By tid, a GPtrArray of RsEventSample. */
  gsize queued_bytes;
  gint64 swept_ns;
};

/* ---- Queues ---- */

static gsize
get_size (const RsPerfRecord *record)
{
  return sizeof (RsEventSample) + record->n_kernel_frames * sizeof (guint64) + record->stack.length;
}

static void
enqueue (RsEventBuffers *self, RsEventKind kind, const RsPerfRecord *record)
{
  GPtrArray *queue = g_hash_table_lookup (self->queues, GINT_TO_POINTER (record->tid));
  RsEventSample *sample = g_malloc (get_size (record));

  *sample = (RsEventSample){ kind, *record };
  sample->record.kernel_frames =
      memcpy (sample->words, record->kernel_frames, record->n_kernel_frames * sizeof (guint64));
  sample->record.stack.bytes =
      memcpy (sample->words + record->n_kernel_frames, record->stack.bytes, record->stack.length);
  if (queue == NULL)
    g_hash_table_insert (self->queues, GINT_TO_POINTER (record->tid),
                         queue = g_ptr_array_new_with_free_func (g_free));
  g_ptr_array_add (queue, sample);
  self->queued_bytes += get_size (record);
}

static void
discount (RsEventBuffers *self, const GPtrArray *samples)
{
  for (guint i = 0; i < samples->len; i++)
    self->queued_bytes -= get_size (&((const RsEventSample *) samples->pdata[i])->record);
}

static gboolean
drop_if_abandoned (gpointer tid, gpointer value, gpointer data)
{
  RsEventBuffers *self = data;
  const GPtrArray *queue = value;
  const RsEventSample *last = queue->pdata[queue->len - 1];

  if (self->swept_ns - last->record.time_ns < QUEUE_PATIENCE_NS)
    return FALSE;
  discount (self, queue);
  return TRUE;
}

/* What is lost or dropped here is still in the totals. */
static void
empty_buffers (RsEventBuffers *self)
{
  gint64 now_ns = rs_now_ns ();
  RsPerfRecord record;

  for (guint i = 0; i < self->buffered->len; i++)
    {
      const Source *source = &g_array_index (self->buffered, Source, i);

      while (rs_perf_event_next (source->event, &record))
        if (record.type == RS_PERF_SAMPLE && self->queued_bytes < MAX_QUEUED_BYTES)
          enqueue (self, source->kind, &record);
    }
  if (now_ns - self->swept_ns > QUEUE_PATIENCE_NS / 4)
    {
      self->swept_ns = now_ns;
      g_hash_table_foreach_remove (self->queues, drop_if_abandoned, self);
    }
}

static gpointer
keep_emptying (gpointer data)
{
  RsEventBuffers *self = data;
  guint n_buffers = self->buffered->len;
  g_autofree struct pollfd *files = g_new (struct pollfd, n_buffers + 1);

  for (guint i = 0; i < n_buffers; i++)
    files[i] =
        (struct pollfd){ rs_perf_event_get_fd (g_array_index (self->buffered, Source, i).event), POLLIN };
  files[n_buffers] = (struct pollfd){ self->quit_fd, POLLIN };
  while (TEMP_FAILURE_RETRY (poll (files, n_buffers + 1, -1)) > 0 && files[n_buffers].revents == 0)
    {
      G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

      empty_buffers (self);
      /* POLLHUP stays set once an event's threads have ended, so polling it again would spin. */
      for (guint i = 0; i < n_buffers; i++)
        if (files[i].revents & POLLHUP)
          files[i].fd = -1;
    }
  return NULL;
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE ((*(RsEventSample *const *) a)->record.time_ns,
                     (*(RsEventSample *const *) b)->record.time_ns);
}

GPtrArray *
rs_event_buffers_take (RsEventBuffers *self, pid_t tid, gint64 end_ns)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GPtrArray *taken, *kept;

  empty_buffers (self);
  if (!g_hash_table_steal_extended (self->queues, GINT_TO_POINTER (tid), NULL, (gpointer *) &taken))
    return NULL;
  g_ptr_array_sort (taken, compare_times);
  kept = g_ptr_array_new_with_free_func (g_free);
  while (taken->len > 0 && ((RsEventSample *) taken->pdata[taken->len - 1])->record.time_ns >= end_ns)
    g_ptr_array_add (kept, g_ptr_array_steal_index (taken, taken->len - 1));
  if (kept->len > 0)
    g_hash_table_insert (self->queues, GINT_TO_POINTER (tid), kept);
  else
    g_ptr_array_unref (kept);
  discount (self, taken);
  return taken;
}

/* ---- Events ---- */

static void
list_family (pid_t pid, GArray *tids)
{
  g_autoptr (GArray) pids = g_array_new (FALSE, FALSE, sizeof (pid_t));

  g_array_append_val (pids, pid);
  for (guint i = 0; i < pids->len; i++)
    {
      guint first = tids->len;

      pid = g_array_index (pids, pid_t, i);
      if (pid != getpid ())
        rs_proc_list_threads (pid, tids);
      for (guint thread = first; thread < tids->len; thread++)
        rs_proc_list_children (pid, g_array_index (tids, pid_t, thread), pids);
    }
}

/* Threads may have ended and children may be another user's, so only the first must succeed. A CPU may be
 * offline. */
static gboolean
open_on_cpu (RsEventBuffers *self, RsInheritedEvent *wanted, const GArray *tids, gsize buffer_bytes)
{
  RsPerfEvent *first = NULL;

  for (guint i = 0; i < tids->len; i++)
    {
      Source source = { wanted->kind };

      wanted->tid = g_array_index (tids, pid_t, i);
      source.event = first != NULL ? rs_perf_event_new_beside (wanted, first)
                                   : rs_perf_event_new_inherited (wanted, buffer_bytes);
      if (source.event != NULL)
        g_array_append_val (first != NULL ? self->others : self->buffered, source);
      else if (errno != ESRCH && (first == NULL || errno != EACCES))
        return errno == ENODEV && wanted->cpu > 0;
      first = first ?: source.event;
    }
  return TRUE;
}

static void
clear_source (gpointer source)
{
  rs_perf_event_free (((Source *) source)->event);
}

static GArray *
sources_new (void)
{
  GArray *sources = g_array_new (FALSE, FALSE, sizeof (Source));

  g_array_set_clear_func (sources, clear_source);
  return sources;
}

RsEventBuffers *
rs_event_buffers_new (guint kinds, pid_t pid, int rate, RsEventKind *out_failed)
{
  RsEventBuffers *self = g_new0 (RsEventBuffers, 1);
  g_autoptr (GArray) tids = g_array_new (FALSE, FALSE, sizeof (pid_t));
  int n_cpus = (int) sysconf (_SC_NPROCESSORS_CONF);
  gsize share = MAX (ALL_BUFFERS_BYTES / (n_cpus * __builtin_popcount (kinds)), LEAST_BUFFER_BYTES);

  self->buffered = sources_new ();
  self->others = sources_new ();
  self->queues = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
  self->quit_fd = eventfd (0, EFD_CLOEXEC);
  g_mutex_init (&self->lock);
  /* All are listed first: a thread that had inherited an event would be counted twice. */
  if (pid != 0)
    list_family (pid, tids);
  else
    g_array_append_val (tids, pid);
  for (RsEventKind kind = 0; kind < RS_N_EVENT_KINDS; kind++)
    for (int cpu = 0; cpu < n_cpus && (kinds & 1U << kind); cpu++)
      if (self->quit_fd < 0
          || !open_on_cpu (self, &(RsInheritedEvent){ kind, rate, cpu }, tids,
                           (gsize) 1 << (g_bit_storage (share) - 1)))
        {
          int cause = errno;

          rs_event_buffers_free (self);
          *out_failed = kind;
          errno = cause;
          return NULL;
        }
  self->emptier = g_thread_new ("events", keep_emptying, self);
  return self;
}

void
rs_event_buffers_free (RsEventBuffers *self)
{
  if (self->emptier != NULL && eventfd_write (self->quit_fd, 1) == 0)
    g_thread_join (self->emptier);
  if (self->quit_fd >= 0)
    close (self->quit_fd);
  g_array_unref (self->others);
  g_array_unref (self->buffered);
  g_hash_table_unref (self->queues);
  g_mutex_clear (&self->lock);
  g_free (self);
}

RsPerfCount
rs_event_buffers_count (RsEventBuffers *self, RsEventKind kind)
{
  const GArray *lists[] = { self->buffered, self->others };
  RsPerfCount sum = { 0 };

  for (guint list = 0; list < G_N_ELEMENTS (lists); list++)
    for (guint i = 0; i < lists[list]->len; i++)
      if (g_array_index (lists[list], Source, i).kind == kind)
        {
          RsPerfCount count = rs_perf_event_read_count (g_array_index (lists[list], Source, i).event);

          sum.value += count.value;
          sum.running_ns += count.running_ns;
        }
  return sum;
}
