#include "collector/rs-session-reader.h"

#include <glib/gi18n.h>

#include "collector/follow/rs-builtin-markers.h"
#include "collector/rs-collector-private.h"

/* Less is not worth reading the symbols of a program that may have had no sample. */
#define NOTABLE_EXIT_NS RS_NS_PER_MS

struct RsSessionReader
{
  RsCollector *collector;
  RsSession *session;
  guint64 scanned_serial;  /* Every slot up to this one has been taken in. */
  guint32 n_plan_requests; /* That have been answered. */
  guint32 n_readers;       /* No later slot has one. */
  RsSlotReader *readers[RS_MAX_THREADS];
};

RsSessionReader *
rs_session_reader_new (RsCollector *collector)
{
  RsSessionReader *self = g_new0 (RsSessionReader, 1);

  self->collector = collector;
  self->session = collector->session;
  rs_events_start (collector->events, self->session);
  return self;
}

void
rs_session_reader_free (RsSessionReader *self)
{
  g_free (self);
}

/* ---- Records ---- */

static gint64
check_time (const RsSessionReader *self, gint64 time_ns)
{
  gint64 now_ns = rs_now_ns ();

  return CLAMP (time_ns, self->collector->origin_ns, now_ns);
}

/* No thread has run for longer than the machine. */
static gint64
check_cpu_time (gint64 cpu_ns)
{
  gint64 now_ns = rs_now_ns ();

  return CLAMP (cpu_ns, 0, now_ns);
}

static const RsWalk *
walk_sample (RsSlotReader *reader, const RsSampleRecord *sample, const guint8 *const *areas)
{
  const RsWalk *walk = rs_image_walk_record (reader->thread->process->image, sample, areas, FALSE);

  if (walk->end == RS_WALK_NO_MEMORY && (sample->flags & RS_SAMPLE_FOREIGN))
    reader->slot->foreign_stack_bytes = MIN (sample->areas[0].size * 4, RS_MAX_STACK_BYTES);
  return walk;
}

static RsStackIndex
intern_stack (RsSlotReader *reader, const RsSampleRecord *sample, const guint8 *const *areas)
{
  return rs_events_intern_walk (reader->thread, walk_sample (reader, sample, areas));
}

static void
take_sample (RsSessionReader *self, RsSlotReader *reader, const void *record, RsRecordHeader header)
{
  RsLiveThread *thread = reader->thread;
  const guint8 *areas[RS_MAX_STACK_AREAS];
  RsSampleRecord sample;
  RsLedgerSample weighed;
  RsStackArea stack;

  if (!rs_sample_record_parse (record, header.size, &sample, areas))
    return;
  sample.time_ns = check_time (self, sample.time_ns);
  sample.cpu_ns = check_cpu_time (sample.cpu_ns);
  stack = (RsStackArea){ sample.areas[0].address, areas[0], sample.areas[0].size };

  if (header.type == RS_RECORD_CRASH)
    {
      thread->process->crash_signal = CLAMP (sample.signal, 1, SIGRTMAX);
      rs_live_thread_note_clock (thread, sample.time_ns, sample.cpu_ns);
      rs_live_thread_close_off (thread, NULL);
      thread->exiting = TRUE;
      thread->exit_stack = intern_stack (reader, &sample, areas);
      rs_builtin_markers_add_crash (thread, &sample, thread->exit_stack);
    }
  else if (rs_samplers_weigh_record (self->collector->sources, thread, &sample, &stack, &weighed)
           && rs_live_thread_is_recorded (thread))
    {
      const RsWalk *walk = walk_sample (reader, &sample, areas);

      rs_samplers_note_walk (self->collector->sources, thread, walk, &stack);
      /* In case it is killed before the next poll. */
      reader->last_sample_ns = sample.time_ns;
      reader->last_sample_cpu_ns = sample.cpu_ns;
      weighed.stack = rs_events_intern_walk (thread, walk);
      rs_live_thread_add_sample (thread, &weighed);
    }
}

static void
take_end (RsSessionReader *self, RsLiveThread *thread, const void *record, RsRecordHeader header)
{
  RsEndRecord end;

  if (header.size < sizeof end)
    return;
  memcpy (&end, record, sizeof end);
  rs_live_thread_set_name (thread, end.name);
  rs_live_process_describe (thread->process);
  rs_live_thread_note_clock (thread, check_time (self, end.time_ns), check_cpu_time (end.cpu_ns));
  if (header.type != RS_RECORD_EXEC_FAILED)
    rs_live_thread_close_off (thread, thread->exiting ? "[exit]" : NULL);
  if (header.type != RS_RECORD_THREAD_END)
    thread->process->exec_ns = header.type == RS_RECORD_EXEC ? thread->known_ns : 0;
  thread->exiting = header.type == RS_RECORD_THREAD_END || header.type == RS_RECORD_PROCESS_END;
}

static void
count_losses (RsSessionReader *self, RsSlotReader *reader, gint64 now_ns)
{
  RsCollector *collector = self->collector;
  RsLiveThread *thread = reader->thread;
  guint32 lost = reader->slot->samples.lost + reader->slot->events.lost + reader->slot->values.lost;

  if (lost != reader->lost)
    {
      rs_builder_peek (collector->builder)->meta.lost_records += lost - reader->lost;
      rs_builder_add_gap (collector->builder, RS_GAP_LOST, rs_live_process_get_index (thread->process),
                          rs_live_thread_get_index (thread),
                          (RsRange){ rs_collector_to_profile_time (collector, reader->drained_ns),
                                     rs_collector_to_profile_time (collector, now_ns) });
    }
  reader->lost = lost;
  reader->drained_ns = now_ns;
}

static void
drain_thread (RsSessionReader *self, RsSlotReader *reader, gint64 now_ns)
{
  RsRecordHeader header;
  const void *record;

  /* A ring holds no more than the pool, so this bounds the stay with a writer that outruns us. */
  for (gsize budget = rs_session_size (); (record = rs_ring_reader_next (&reader->samples, &header)) != NULL;
       budget -= header.size)
    {
      if (header.type == RS_RECORD_SAMPLE || header.type == RS_RECORD_CRASH)
        take_sample (self, reader, record, header);
      else if (header.type == RS_RECORD_EXIT_STACK && reader->exit_record == NULL)
        reader->exit_record = g_bytes_new (record, header.size);
      else if (header.type >= RS_RECORD_EXEC && header.type <= RS_RECORD_PROCESS_END)
        take_end (self, reader->thread, record, header);
      reader->thread->next_poll_ns = 0;
      rs_live_thread_activate (reader->thread);
      if (header.size >= budget)
        break;
    }
  if (rs_event_reader_has_news (reader->events))
    {
      /* Samples take their scopes from the events, so they must not fall behind them. */
      rs_samplers_drain (self->collector->sources, reader->thread);
      rs_event_reader_advance (reader->events, now_ns);
    }
  count_losses (self, reader, now_ns);
}

/* The kernel's work of taking a process down belongs to the call that asked for it. */
static void
take_exit_stack (RsSessionReader *self, RsSlotReader *reader)
{
  g_autoptr (GBytes) record = g_steal_pointer (&reader->exit_record);
  const guint8 *areas[RS_MAX_STACK_AREAS];
  RsSampleRecord sample;

  if (record == NULL
      || !rs_sample_record_parse (g_bytes_get_data (record, NULL), g_bytes_get_size (record), &sample, areas))
    return;
  sample.time_ns = check_time (self, sample.time_ns);
  if (reader->thread->cpu_ns - check_cpu_time (sample.cpu_ns) >= NOTABLE_EXIT_NS)
    reader->thread->exit_stack = intern_stack (reader, &sample, areas);
}

void
rs_session_reader_close_thread (RsSessionReader *self, RsLiveThread *thread, gboolean exited)
{
  RsSlotReader *reader = thread->reader;
  guint32 index;

  if (reader == NULL)
    return;
  index = reader->slot - self->session->threads;
  rs_events_begin_pass (self->collector->events);
  drain_thread (self, reader, rs_now_ns ());
  rs_live_thread_note_clock (thread, reader->last_sample_ns, reader->last_sample_cpu_ns);
  take_exit_stack (self, reader);
  rs_event_reader_close (reader->events, exited);
  if (reader->samples.broken)
    rs_builder_add_warning (self->collector->builder,
                            N_ ("“%s” wrote over its own samples, so some are missing"),
                            thread->process->name);
  if (exited)
    {
      rs_ring_reader_close (&reader->samples);
      rs_session_free_thread (self->session, index);
    }
  self->readers[index] = NULL;
  g_clear_pointer (&thread->reader, g_free);
}

void
rs_session_reader_close_process (RsSessionReader *self, RsLiveProcess *process, gboolean exited)
{
  for (guint32 i = 0; process->image->slot != NULL && i < self->n_readers; i++)
    if (self->readers[i] != NULL && self->readers[i]->thread->process == process)
      rs_session_reader_close_thread (self, self->readers[i]->thread, exited);
}

/* ---- New slots ---- */

static void
adopt_process (RsSessionReader *self, RsProcessSlot *slot)
{
  RsCollector *collector = self->collector;
  pid_t pid = slot->pid;
  gint64 start_ns = check_time (self, slot->start_ns);
  RsLiveProcess *process = rs_collector_find_process (collector, pid);

  /* Only an exec gives a process a second slot, so this id has been used again. */
  if (process != NULL && process->image->slot != NULL && slot->forked)
    rs_live_process_end (g_steal_pointer (&process), TRUE);

  if (process == NULL)
    rs_live_process_new (collector, pid, slot->parent_pid, slot, start_ns);
  else
    rs_live_process_replace_image (process, slot, start_ns);
}

static RsLiveThread *
follow_thread (RsSessionReader *self, RsLiveProcess *process, const RsThreadSlot *slot)
{
  pid_t tid = slot->tid;
  gint64 start_ns = check_time (self, slot->start_ns), cpu_ns = check_cpu_time (slot->start_cpu_ns);
  RsLiveThread *thread = rs_collector_find_thread (self->collector, tid);

  if (thread != NULL && (thread->reader != NULL || thread->process != process))
    rs_live_thread_end (g_steal_pointer (&thread), TRUE);
  if (thread == NULL && start_ns - cpu_ns >= self->collector->origin_ns
      && !rs_live_process_has_new_leader (process, tid))
    thread = rs_live_thread_new (process, tid, start_ns - cpu_ns, 0);
  else if (thread == NULL)
    thread = rs_live_thread_new (process, tid, start_ns, cpu_ns);

  rs_live_thread_set_name (thread, slot->name);
  thread->start_routine = slot->start_routine;
  thread->kin = NULL;
  thread->exiting = FALSE;
  rs_samplers_drain (self->collector->sources, thread);
  /* The kernel's clone or exec, and the dynamic loader, come before any timer. */
  if (thread->cpu_ns <= cpu_ns)
    {
      rs_live_thread_note_clock (thread, start_ns, cpu_ns);
      rs_live_thread_close_off (thread, "[start-up]");
    }
  rs_samplers_reset (self->collector->sources, thread);
  thread->source.has_timer = slot->has_timer != 0;
  return thread;
}

/* FALSE if its process has yet to be adopted. */
static gboolean
adopt_thread (RsSessionReader *self, RsThreadSlot *slot)
{
  guint32 index = slot - self->session->threads, process_index = slot->process;
  RsLiveProcess *process = rs_collector_find_process (self->collector, slot->pid);
  RsSlotReader *reader;

  if (process == NULL || process_index >= RS_MAX_PROCESSES
      || process->image->slot != &self->session->processes[process_index])
    return FALSE;

  reader = g_new0 (RsSlotReader, 1);
  reader->thread = follow_thread (self, process, slot);
  reader->thread->reader = reader;
  reader->slot = slot;
  reader->drained_ns = reader->thread->start_ns;
  rs_ring_reader_init (&reader->samples, self->session, &slot->samples);
  reader->events = rs_event_reader_new (reader->thread, slot);
  self->readers[index] = reader;
  self->n_readers = MAX (self->n_readers, index + 1);
  return TRUE;
}

typedef struct
{
  guint64 serial;
  RsProcessSlot *process; /* One of these two is NULL. */
  RsThreadSlot *thread;
} Arrival;

static int
compare_arrivals (gconstpointer a, gconstpointer b)
{
  guint64 left = ((const Arrival *) a)->serial, right = ((const Arrival *) b)->serial;

  return (left > right) - (left < right);
}

/* Processes come first: the threads of an image are then all seen before the exec that ends it. FALSE if
 * some slot is still being filled in. */
static gboolean
list_arrivals (RsSessionReader *self, GArray *arrivals)
{
  RsSession *session = self->session;
  gboolean complete = TRUE;

  for (guint32 i = 0, n = session->n_processes; i < MIN (n, RS_MAX_PROCESSES); i++)
    {
      RsProcessSlot *slot = &session->processes[i];
      guint32 state = slot->state;

      complete &= state != RS_SLOT_CLAIMED;
      if (state == RS_SLOT_LIVE && !self->collector->process_slot_taken[i] && slot->pid > 0)
        g_array_append_val (arrivals, ((Arrival){ slot->serial, slot, NULL }));
    }
  for (guint32 i = 0, n = session->n_threads; i < MIN (n, RS_MAX_THREADS); i++)
    {
      RsThreadSlot *slot = &session->threads[i];
      guint32 state = self->readers[i] == NULL ? slot->state : RS_SLOT_FREE;

      complete &= state != RS_SLOT_CLAIMED;
      if ((state == RS_SLOT_LIVE || state == RS_SLOT_ENDED) && slot->tid > 0)
        g_array_append_val (arrivals, ((Arrival){ slot->serial, NULL, slot }));
    }
  g_array_sort (arrivals, compare_arrivals);
  return complete;
}

gboolean
rs_session_reader_has_news (RsSessionReader *self, pid_t pid)
{
  g_autoptr (GArray) arrivals = NULL;

  if (self == NULL || self->session->last_serial == self->scanned_serial)
    return FALSE;
  arrivals = g_array_new (FALSE, FALSE, sizeof (Arrival));
  list_arrivals (self, arrivals);
  for (guint i = 0; i < arrivals->len; i++)
    {
      const Arrival *arrival = &g_array_index (arrivals, Arrival, i);

      if ((arrival->process != NULL ? arrival->process->pid : arrival->thread->pid) == pid)
        return TRUE;
    }
  return FALSE;
}

static void
adopt_arrivals (RsSessionReader *self)
{
  guint64 serial = self->session->last_serial;
  g_autoptr (GArray) arrivals = NULL;
  gboolean complete;

  if (serial == self->scanned_serial)
    return;
  arrivals = g_array_new (FALSE, FALSE, sizeof (Arrival));
  complete = list_arrivals (self, arrivals);
  for (guint i = 0; i < arrivals->len; i++)
    {
      const Arrival *arrival = &g_array_index (arrivals, Arrival, i);

      if (arrival->process != NULL)
        adopt_process (self, arrival->process);
      else
        complete &= adopt_thread (self, arrival->thread);
    }
  if (complete)
    self->scanned_serial = serial;
}

/* A program that asks what to trace waits for the answer. */
static void
answer_plan_requests (RsSessionReader *self)
{
  guint32 n_requests = self->session->n_plan_requests;
  GHashTableIter iter;
  RsLiveProcess *process;

  if (n_requests == self->n_plan_requests || self->collector->calls == NULL)
    return;
  self->n_plan_requests = n_requests;
  adopt_arrivals (self);
  g_hash_table_iter_init (&iter, self->collector->processes);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &process))
    {
      RsImage *image = process->image;
      int request = image->slot != NULL ? atomic_exchange (&image->slot->plan_request, 0) : 0;

      if (request <= 0)
        continue;
      rs_image_drain (image);
      rs_call_tracer_answer (self->collector->calls, process->pid, request - 1, image->space, rs_now_ns ());
    }
}

void
rs_session_reader_drain (RsSessionReader *self)
{
  gint64 now_ns = rs_now_ns ();

  if (self == NULL)
    return;
  rs_events_begin_pass (self->collector->events);
  answer_plan_requests (self);
  adopt_arrivals (self);
  for (guint32 i = 0; i < self->n_readers; i++)
    if (self->readers[i] != NULL)
      drain_thread (self, self->readers[i], now_ns);
  rs_events_end_pass (self->collector->events);
}

void
rs_session_reader_drain_active (RsSessionReader *self)
{
  gint64 now_ns = rs_now_ns ();

  if (self == NULL)
    return;
  adopt_arrivals (self);
  for (guint i = 0; i < self->collector->active->len; i++)
    {
      RsLiveThread *thread = self->collector->active->pdata[i];

      if (thread != NULL && thread->reader != NULL)
        drain_thread (self, thread->reader, now_ns);
    }
}
