#include "collector/lifecycle/rs-session-reader.h"

#include "collector/lifecycle/rs-slot-reader.h"
#include "collector/sampling/rs-thread-sampler.h"

struct RsSessionReader
{
  const RsFollower *follower;
  RsRoster *roster;
  RsSession *session;
  RsCallTracer *calls;
  guint64 scanned_serial;  /* Every slot up to this one has been taken in. */
  guint64 tried_serial;    /* The last, at the latest scan. */
  guint32 n_plan_requests; /* That have been answered. */
  guint8 thread_slot_taken[RS_MAX_THREADS];
};

RsSessionReader *
rs_session_reader_new (const RsFollower *follower, RsSession *session, RsCallTracer *calls)
{
  return g_memdup2 (&(RsSessionReader){ follower, follower->roster, session, calls },
                    sizeof (RsSessionReader));
}

void
rs_session_reader_free (RsSessionReader *self)
{
  g_free (self);
}

static void
adopt_process (RsSessionReader *self, RsProcessSlot *slot)
{
  pid_t pid = slot->pid;
  gint64 start_ns = rs_check_time (self->roster->profile, slot->start_ns);
  RsLiveProcess *process = rs_roster_find_process (self->roster, pid);

  /* Only an exec gives a process a second slot, so this id has been used again. */
  if (process != NULL && process->image->slot != NULL && slot->forked)
    rs_process_end (g_steal_pointer (&process), TRUE);

  if (process == NULL)
    rs_live_process_describe (rs_process_begin (self->follower, pid, slot->parent_pid, slot, start_ns));
  else
    rs_process_replace_image (process, slot, start_ns);
}

static RsLiveThread *
follow_thread (RsSessionReader *self, RsLiveProcess *process, const RsThreadSlot *slot)
{
  pid_t tid = slot->tid;
  gint64 start_ns = rs_check_time (process->profile, slot->start_ns),
         cpu_ns = rs_check_cpu_time (slot->start_cpu_ns);
  RsLiveThread *thread = rs_roster_find_thread (self->roster, tid);

  if (thread != NULL && (thread->slot_reader != NULL || thread->process != process))
    rs_thread_end (g_steal_pointer (&thread), TRUE);
  if (thread == NULL && start_ns - cpu_ns >= process->profile->origin_ns
      && !rs_live_process_has_new_leader (process, tid))
    thread = rs_thread_begin (self->follower, process, tid, RS_FIRST_READING (start_ns - cpu_ns, 0));
  else if (thread == NULL)
    thread = rs_thread_begin (self->follower, process, tid, RS_FIRST_READING (start_ns, cpu_ns));

  rs_live_thread_set_name (thread, slot->name);
  /* A new thread is often named at once, but a new program hardly ever. */
  if (tid == process->pid)
    thread->name_read_ns = start_ns;
  thread->start_routine = slot->start_routine;
  thread->siblings = NULL;
  thread->exiting = FALSE;
  rs_thread_sampler_drain (thread->sampler);
  /* The kernel's clone or exec, and the dynamic loader, come before any timer. */
  if (thread->cpu_ns <= cpu_ns)
    {
      rs_live_thread_note_clock (thread, start_ns, cpu_ns);
      rs_live_thread_close_off (thread, "[start-up]");
    }
  return thread;
}

/* FALSE if its process has yet to be adopted. */
static gboolean
adopt_thread (RsSessionReader *self, RsThreadSlot *slot)
{
  guint32 process_index = slot->process;
  RsLiveProcess *process = rs_roster_find_process (self->roster, slot->pid);

  if (process == NULL || process_index >= RS_MAX_PROCESSES
      || process->image->slot != &self->session->processes[process_index])
    return FALSE;
  rs_slot_reader_open (follow_thread (self, process, slot), slot, self->follower->events,
                       &self->thread_slot_taken[slot - self->session->threads]);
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
      if (state == RS_SLOT_LIVE && !self->follower->images->slot_taken[i] && slot->pid > 0)
        g_array_append_val (arrivals, ((Arrival){ slot->serial, slot, NULL }));
    }
  for (guint32 i = 0, n = session->n_threads; i < MIN (n, RS_MAX_THREADS); i++)
    {
      RsThreadSlot *slot = &session->threads[i];
      guint32 state = self->thread_slot_taken[i] ? RS_SLOT_FREE : slot->state;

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
  /* A slot that is still being filled in gets one more scan. Its process may have been killed. */
  if (complete || serial == self->tried_serial)
    self->roster->seen_serial = serial;
  self->tried_serial = serial;
}

/* A program that asks what to trace waits for the answer. */
static void
answer_plan_requests (RsSessionReader *self)
{
  guint32 n_requests = self->session->n_plan_requests;
  GHashTableIter iter;
  RsLiveProcess *process;

  if (n_requests == self->n_plan_requests || self->calls == NULL)
    return;
  self->n_plan_requests = n_requests;
  adopt_arrivals (self);
  g_hash_table_iter_init (&iter, self->roster->processes);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &process))
    {
      RsImage *image = process->image;
      int request = image->slot != NULL ? atomic_exchange (&image->slot->plan_request, 0) : 0;

      if (request <= 0)
        continue;
      rs_image_drain (image);
      rs_call_tracer_answer (self->calls, process->pid, request - 1, image->space, rs_now_ns ());
    }
}

void
rs_session_reader_drain (RsSessionReader *self)
{
  gint64 now_ns = rs_now_ns ();

  if (self == NULL)
    return;
  rs_events_begin_pass (self->follower->events);
  answer_plan_requests (self);
  adopt_arrivals (self);
  rs_events_note_arrivals (self->follower->events, now_ns);
  for (GList *link = self->roster->thread_list.head; link != NULL; link = link->next)
    if (((RsLiveThread *) link->data)->slot_reader != NULL)
      rs_slot_reader_drain (((RsLiveThread *) link->data)->slot_reader, now_ns);
  rs_events_end_pass (self->follower->events);
  self->session->n_drains++;
}

void
rs_session_reader_drain_active (RsSessionReader *self)
{
  gint64 now_ns = rs_now_ns ();

  if (self == NULL)
    return;
  rs_events_begin_pass (self->follower->events);
  adopt_arrivals (self);
  rs_events_note_arrivals (self->follower->events, now_ns);
  for (guint i = 0; i < self->roster->active->len; i++)
    {
      RsLiveThread *thread = self->roster->active->pdata[i];

      if (thread != NULL && thread->slot_reader != NULL)
        rs_slot_reader_drain (thread->slot_reader, now_ns);
    }
}
