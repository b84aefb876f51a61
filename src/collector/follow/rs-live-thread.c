#include "collector/follow/rs-live-thread.h"

#include <errno.h>
#include <glib/gi18n.h>

#include "collector/calls/rs-call-returns.h"
#include "collector/follow/rs-thread-rows.h"
#include "collector/follow/rs-wait-reasons.h"
#include "collector/rs-collector-private.h"

/* Time for the new image to be noticed: the old one would give false frames. */
#define EXEC_GRACE_NS (100 * RS_NS_PER_MS)
#define SURVEY_NS_PER_THREAD (2 * RS_NS_PER_MS)
#define NAME_INTERVAL_NS (100 * RS_NS_PER_MS)
/* A clock that is off by more than this has been swapped, as when a second thread calls exec. */
#define MAX_CLOCK_ERROR_NS (50 * RS_NS_PER_MS)
#define GLIMPSED_STACK_BYTES (128 << 10)

typedef struct
{
  RsReading reading;
  gboolean is_waiting;
  RsSyscall call;
  RsLockClues clues;
  RsStackArea stack; /* Empty unless it had newly blocked. */
} Glimpse;

RsLiveThread *
rs_live_thread_new (RsLiveProcess *process, pid_t tid, gint64 start_ns, gint64 cpu_ns)
{
  RsCollector *collector = process->collector;
  RsLiveThread *self = g_new (RsLiveThread, 1);

  *self = (RsLiveThread){
    .link.data = self,
    .active_index = RS_NONE,
    .process = process,
    .tid = tid,
    .index = RS_NONE,
    .wanted = rs_filter_accepts (collector->options->thread_patterns, "", tid),
    .start_ns = start_ns,
    .schedstat = RS_PROC_FILE_INIT (process->pid, tid, "schedstat"),
    .syscall = RS_PROC_FILE_INIT (process->pid, tid, "syscall"),
    .comm = RS_PROC_FILE_INIT (process->pid, tid, "comm"),
    .reading = { .time_ns = start_ns, .cpu_ns = cpu_ns, .wait = RS_NO_WAIT },
    .open_wait.what = RS_NO_WAIT,
    .exit_stack = RS_NONE,
    .last_call = -1,
    .cpu_ns = cpu_ns,
    .known_ns = start_ns,
    .last_run_ns = start_ns,
    .children_read_ns = start_ns,
  };
  self->ledger = rs_ledger_new (&self->reading);
  rs_samplers_reset (collector->sources, self);
  g_hash_table_insert (collector->threads, GINT_TO_POINTER (tid), self);
  g_queue_push_tail_link (&collector->thread_list, &self->link);
  rs_live_thread_activate (self);
  process->n_threads++;
  process->start_ns = MIN (process->start_ns, start_ns);
  if (tid == process->pid)
    process->leader_ended = FALSE;
  /* So that threads are listed in the order of their birth. */
  if (rs_live_thread_is_recorded (self))
    rs_live_thread_get_index (self);
  return self;
}

static void
restart_ledger (RsLiveThread *self, const RsReading *reading)
{
  rs_ledger_free (self->ledger);
  self->ledger = rs_ledger_new (reading);
  self->cpu_ns = reading->cpu_ns;
  self->known_ns = reading->time_ns;
}

void
rs_live_thread_read_name (RsLiveThread *self)
{
  char name[16];

  if (rs_proc_read_name (&self->comm, name))
    rs_live_thread_set_name (self, name);
}

RsLiveThread *
rs_live_thread_discover (RsLiveProcess *process, pid_t tid)
{
  RsCollector *collector = process->collector;
  RsProcFile schedstat = RS_PROC_FILE_INIT (process->pid, tid, "schedstat");
  RsReading reading = { .wait = RS_NO_WAIT };
  RsLiveThread *self;
  RsProcStat stat;
  gboolean alive = rs_proc_read_schedstat (&schedstat, &reading)
                   && rs_proc_read_stat (process->pid, tid, &stat) && !stat.exiting;
  gint64 start_ns = reading.time_ns - reading.cpu_ns - reading.queued_ns;

  rs_proc_file_close (&schedstat);
  if (!alive)
    return NULL;

  /* The latest time at which it can have been born. */
  if ((!collector->attached || (collector->surveyed && start_ns > collector->origin_ns))
      && !rs_live_process_has_new_leader (process, tid))
    self = rs_live_thread_new (process, tid, MAX (start_ns, collector->origin_ns), 0);
  else
    {
      self = rs_live_thread_new (process, tid, reading.time_ns, reading.cpu_ns);
      restart_ledger (self, &reading);
      self->reading = reading;
    }
  rs_live_thread_read_name (self);
  return self;
}

gboolean
rs_live_thread_is_recorded (const RsLiveThread *self)
{
  guint32 widening = RINGSIDE_CPU_OF_ALL_THREADS | RINGSIDE_SAMPLES_OF_ALL_THREADS;

  return (self->wanted || (self->process->collector->options->features & widening)) && !self->unregistered
         && self->process->wanted && !rs_collector_is_paused (self->process->collector);
}

RsThreadIndex
rs_live_thread_get_index (RsLiveThread *self)
{
  RsCollector *collector = self->process->collector;
  RsThread *thread;

  if (self->index != RS_NONE)
    return self->index;

  self->index = rs_row_reuse_add_thread (
      collector->recycler, rs_live_process_get_index (self->process),
      rs_collector_intern_id (collector, self->tid),
      rs_builder_intern_string (collector->builder, self->own_name ?: self->name, -1));
  thread = rs_builder_get_thread (collector->builder, self->index);
  thread->flags = RS_THREAD_HAS_CPU | (self->tid == self->process->pid ? RS_THREAD_MAIN : 0);
  thread->start_ns = rs_collector_to_profile_time (collector, self->start_ns);
  return self->index;
}

void
rs_live_thread_apply_filter (RsLiveThread *self)
{
  RsCollector *collector = self->process->collector;
  const char *name = self->own_name ?: self->name;

  self->wanted = rs_filter_accepts (collector->options->thread_patterns, name, self->tid);
  if (self->index != RS_NONE && (self->wanted || collector->options->features != 0))
    rs_builder_get_thread (collector->builder, self->index)->name =
        rs_builder_intern_string (collector->builder, name, -1);
}

void
rs_live_thread_set_name (RsLiveThread *self, const char name[16])
{
  if (name[0] == '\0' || strncmp (self->name, name, sizeof self->name - 1) == 0)
    return;
  memcpy (self->name, name, sizeof self->name - 1);
  rs_live_thread_apply_filter (self);
}

void
rs_live_thread_set_own_name (RsLiveThread *self, const char *name)
{
  g_free (self->own_name);
  self->own_name = g_strdup (name);
  rs_live_thread_apply_filter (self);
}

void
rs_live_thread_set_unregistered (RsLiveThread *self, gboolean unregistered)
{
  if (unregistered != self->unregistered)
    rs_live_thread_close_off (self, NULL);
  self->unregistered = unregistered;
}

static void
add_reading (RsLiveThread *self, const RsReading *reading)
{
  gint64 used_ns = reading->cpu_ns - self->cpu_ns;

  if (reading->time_ns < self->known_ns)
    return;
  if (used_ns < -MAX_CLOCK_ERROR_NS || used_ns > reading->time_ns - self->known_ns + MAX_CLOCK_ERROR_NS)
    {
      rs_live_thread_close_off (self, NULL);
      restart_ledger (self, reading);
      return;
    }
  if (used_ns > 0)
    {
      self->cpu_ns = reading->cpu_ns;
      self->process->cpu_ns += used_ns;
      self->process->collector->cpu_ns += used_ns;
    }
  self->known_ns = reading->time_ns;
  rs_ledger_add_reading (self->ledger, reading);
}

void
rs_live_thread_activate (RsLiveThread *self)
{
  GPtrArray *active = self->process->collector->active;

  if (self->active_index != RS_NONE)
    return;
  self->active_index = active->len;
  g_ptr_array_add (active, self);
}

static gboolean
has_not_run (const RsReading *before, const RsReading *after)
{
  return before->turns == after->turns && before->cpu_ns == after->cpu_ns;
}

static gboolean
is_still_asleep (RsLiveThread *self, const RsReading *reading)
{
  RsReading now;

  return rs_proc_read_schedstat (&self->schedstat, &now) && has_not_run (reading, &now);
}

static void
follow_holder (RsLiveThread *self, RsReading *reading)
{
  RsLockClues clues = rs_lock_clues_read (self);
  RsThreadWait wait = reading->wait;

  if (rs_wait_update_holder (&wait, self, &clues) && is_still_asleep (self, reading))
    {
      reading->wait = wait;
      reading->wait.serial = ++self->last_serial;
    }
}

static void
begin_wait (RsLiveThread *self, RsReading *reading, const RsWalk *walk, const RsLockClues *clues)
{
  reading->wait.stack = rs_events_intern_walk (self, walk);
  reading->wait.serial = ++self->last_serial;
  rs_wait_explain (&reading->wait, self, walk, clues);
  rs_samplers_note_wait (self, reading->cpu_ns);
  self->process->collector->last_new_wait_ns = reading->time_ns;
}

static gboolean
wants_wait (const RsLiveThread *self, const RsReading *reading)
{
  return rs_live_thread_is_recorded (self) && reading->time_ns - self->process->exec_ns > EXEC_GRACE_NS;
}

/* Leaves @reading as it is if the thread woke up meanwhile, since its stack may have changed under us. */
static void
examine_wait (RsLiveThread *self, RsReading *reading)
{
  RsCollector *collector = self->process->collector;
  RsUnwindInput input = { .time_ns = reading->time_ns,
                          .read = rs_proc_read_memory,
                          .user_data = GINT_TO_POINTER (self->tid) };
  RsLockClues clues = rs_lock_clues_read (self);
  const RsWalk *walk;

  rs_syscall_get_registers (&self->call, &input.registers);
  walk = rs_image_walk (self->process->image, &input);
  if (!is_still_asleep (self, reading))
    return;

  begin_wait (self, reading, walk, &clues);
  /* The child may be one that libringside cannot enter, and too short-lived for a survey. */
  if (reading->wait.state == RS_STATE_CHILD)
    rs_discover_children (collector, self->process->pid, self->tid);
}

/* Where its system calls are hidden from us, its state still shows. */
static void
examine_hidden (RsLiveThread *self, RsReading *reading)
{
  RsProcStat stat;

  if (!rs_proc_read_stat (self->process->pid, self->tid, &stat) || stat.state == 'R')
    return;
  reading->wait.state = stat.state == 'D' ? RS_STATE_IO : RS_STATE_BLOCKED;
  reading->wait.serial = ++self->last_serial;
  rs_builder_add_warning (self->process->collector->builder,
                          N_ ("The waits of “%s” have no stacks, because the system does not let us read it"),
                          self->process->name);
}

/* A want of descriptors or memory says nothing of the thread. */
static gboolean
is_gone (int error)
{
  return error != EMFILE && error != ENFILE && error != ENOMEM;
}

static gboolean
has_exited (const RsLiveThread *self)
{
  RsProcStat stat;

  if (!rs_proc_read_stat (self->process->pid, self->tid, &stat))
    return is_gone (errno);
  return stat.state == 'Z' || stat.state == 'X';
}

/* Nothing tells when a thread exited, so it is taken to have run on without a break. */
static void
add_last_reading (RsLiveThread *self, RsReading *reading)
{
  if (self->reading.wait.state == RS_STATE_RUNNING)
    reading->time_ns = MIN (reading->time_ns, self->known_ns + MAX (reading->cpu_ns - self->cpu_ns, 0)
                                                  + MAX (reading->queued_ns - self->reading.queued_ns, 0));
  add_reading (self, reading);
}

static void
glimpse_free (gpointer data)
{
  Glimpse *glimpse = data;

  g_free ((gpointer) glimpse->stack.bytes);
  g_free (glimpse);
}

static void
copy_wait (RsLiveThread *self, Glimpse *glimpse)
{
  /* The thread's own call may be in the middle of being explained. */
  RsLiveThread as_now = *self;
  guint8 *bytes = g_malloc (GLIMPSED_STACK_BYTES);
  gsize length = rs_proc_read_memory (glimpse->call.stack_pointer, bytes, GLIMPSED_STACK_BYTES,
                                      GINT_TO_POINTER (self->tid));

  rs_mend_traced_returns (self->process->image->slot, self->tid, glimpse->call.stack_pointer, bytes, length);
  as_now.call = glimpse->call;
  glimpse->clues = rs_lock_clues_read (&as_now);
  glimpse->is_waiting = is_still_asleep (self, &glimpse->reading);
  if (!glimpse->is_waiting)
    length = 0;
  glimpse->stack = (RsStackArea){ glimpse->call.stack_pointer, g_realloc (bytes, length), length };
}

void
rs_live_thread_glimpse (RsLiveThread *self)
{
  const Glimpse *last = g_queue_peek_tail (&self->glimpses);
  Glimpse glimpse = { .reading.wait = RS_NO_WAIT };
  gboolean was_waiting = last != NULL ? last->is_waiting : self->reading.wait.state != RS_STATE_RUNNING;

  if (rs_ptrace_sampler_holds (rs_samplers_get_tracer (self->process->collector->sources), self->tid)
      || !rs_proc_read_schedstat (&self->schedstat, &glimpse.reading))
    return;
  glimpse.is_waiting =
      was_waiting && has_not_run (last != NULL ? &last->reading : &self->reading, &glimpse.reading);
  if (!glimpse.is_waiting)
    {
      RsProcActivity activity = rs_proc_read_syscall (&self->syscall, &glimpse.call);

      if (activity >= RS_PROC_EXITED)
        return;
      if (activity == RS_PROC_BLOCKED)
        copy_wait (self, &glimpse);
    }
  g_queue_push_tail (&self->glimpses, g_memdup2 (&glimpse, sizeof glimpse));
}

static void
take_glimpse (RsLiveThread *self, Glimpse *glimpse)
{
  RsReading *reading = &glimpse->reading;
  RsUnwindInput input = { .time_ns = reading->time_ns, .areas = &glimpse->stack, .n_areas = 1 };

  if (!has_not_run (&self->reading, reading))
    {
      self->last_run_ns = reading->time_ns;
      self->process->has_run = TRUE;
    }
  if (has_not_run (&self->reading, reading) && self->reading.wait.state != RS_STATE_RUNNING)
    reading->wait = self->reading.wait;
  else if (glimpse->stack.length > 0 && wants_wait (self, reading))
    {
      self->call = glimpse->call;
      rs_syscall_get_registers (&self->call, &input.registers);
      begin_wait (self, reading, rs_image_walk (self->process->image, &input), &glimpse->clues);
    }
  add_reading (self, reading);
  self->reading = *reading;
}

static void
take_glimpses (RsLiveThread *self, gint64 until_ns)
{
  Glimpse *glimpse;

  while ((glimpse = g_queue_peek_head (&self->glimpses)) != NULL && glimpse->reading.time_ns <= until_ns)
    {
      if (glimpse->reading.time_ns >= self->known_ns)
        take_glimpse (self, glimpse);
      glimpse_free (g_queue_pop_head (&self->glimpses));
    }
}

void
rs_live_thread_note_clock (RsLiveThread *self, gint64 time_ns, gint64 cpu_ns)
{
  take_glimpses (self, time_ns);
  add_reading (self, &(RsReading){ time_ns, cpu_ns, -1, self->reading.turns, RS_NO_WAIT });
}

gboolean
rs_live_thread_poll (RsLiveThread *self)
{
  RsReading reading = { .wait = RS_NO_WAIT };
  gboolean still;

  take_glimpses (self, G_MAXINT64);
  if (!rs_proc_read_schedstat (&self->schedstat, &reading))
    return !is_gone (errno);
  still = has_not_run (&self->reading, &reading);
  if (!still)
    {
      self->last_run_ns = reading.time_ns;
      self->process->has_run = TRUE;
    }

  if (still && self->reading.wait.state != RS_STATE_RUNNING)
    {
      reading.wait = self->reading.wait;
      if (reading.wait.awaited == RS_AWAITED_MUTEX || reading.wait.awaited == RS_AWAITED_RWLOCK)
        follow_holder (self, &reading);
    }
  else
    {
      RsProcActivity activity = rs_proc_read_syscall (&self->syscall, &self->call);

      if (activity >= RS_PROC_EXITED && has_exited (self))
        {
          add_last_reading (self, &reading);
          return FALSE;
        }
      if (activity == RS_PROC_BLOCKED && wants_wait (self, &reading))
        examine_wait (self, &reading);
      else if (activity == RS_PROC_HIDDEN && rs_live_thread_is_recorded (self))
        examine_hidden (self, &reading);
    }

  add_reading (self, &reading);
  self->reading = reading;
  rs_samplers_update (self->process->collector->sources, self, !still);
  return TRUE;
}

void
rs_live_thread_survey (RsLiveThread *self, gint64 now_ns)
{
  RsCollector *collector = self->process->collector;
  gint64 spacing_ns =
      self->tid == self->process->pid ? 0 : collector->thread_list.length * SURVEY_NS_PER_THREAD;

  /* Only a thread that runs can fork, but another can rename it. */
  if (self->children_read_ns <= self->last_run_ns && now_ns - self->children_read_ns >= spacing_ns)
    {
      self->children_read_ns = now_ns;
      rs_discover_children (collector, self->process->pid, self->tid);
    }
  if (self->name_read_ns < self->last_run_ns + NAME_INTERVAL_NS
      && (now_ns - self->name_read_ns >= MAX (NAME_INTERVAL_NS, spacing_ns)
          || collector->options->thread_patterns != NULL))
    {
      rs_live_thread_read_name (self);
      self->name_read_ns = now_ns;
    }
}

void
rs_live_thread_add_sample (RsLiveThread *self, const RsLedgerSample *sample)
{
  rs_ledger_add_sample (self->ledger, sample);
  self->n_samples++;
  self->n_new_samples++;
  self->process->collector->n_samples++;
}

void
rs_live_thread_settle (RsLiveThread *self)
{
  GArray *rows = g_array_set_size (self->process->collector->rows, 0);

  rs_ledger_settle (self->ledger, rows);
  rs_thread_rows_share_with_kin (self, rows);
  rs_thread_rows_write (self, rows);
}

void
rs_live_thread_close_off (RsLiveThread *self, const char *label)
{
  RsCollector *collector = self->process->collector;
  GArray *rows = g_array_set_size (collector->rows, 0);

  rs_ledger_settle_all (self->ledger, rows);
  if (label != NULL && self->n_samples == 0)
    rs_thread_rows_relabel (rows, rs_collector_intern_label (collector, self->exit_stack, label));
  else
    rs_thread_rows_share_with_kin (self, rows);
  rs_thread_rows_write (self, rows);
  rs_thread_rows_end_wait (self);
  self->n_samples = 0;
}

void
rs_live_thread_end (RsLiveThread *self, gboolean exited)
{
  RsLiveProcess *process = self->process;
  RsCollector *collector = process->collector;
  gint64 end_ns;

  rs_samplers_drain (collector->sources, self);
  rs_session_reader_close_thread (collector->pool, self, exited);
  if (self->reading.wait.state != RS_STATE_RUNNING && self->reading.time_ns == self->known_ns)
    {
      self->reading.time_ns = rs_now_ns ();
      add_reading (self, &self->reading);
    }
  rs_live_thread_close_off (self, self->exiting ? "[exit]" : NULL);

  rs_samplers_reset (collector->sources, self);
  end_ns = rs_ledger_get_settled_time (self->ledger);
  if (self->index != RS_NONE && exited)
    rs_builder_get_thread (collector->builder, self->index)->end_ns =
        rs_collector_to_profile_time (collector, end_ns);
  process->end_ns = MAX (process->end_ns, end_ns);
  process->n_threads--;
  process->has_run = TRUE;
  process->leader_ended |= self->tid == process->pid;

  g_hash_table_remove (collector->threads, GINT_TO_POINTER (self->tid));
  if (self->active_index != RS_NONE)
    collector->active->pdata[self->active_index] = NULL;
  g_queue_unlink (&collector->thread_list, &self->link);
  rs_proc_file_close (&self->schedstat);
  rs_proc_file_close (&self->syscall);
  rs_proc_file_close (&self->comm);
  g_queue_clear_full (&self->glimpses, glimpse_free);
  g_free (self->own_name);
  rs_ledger_free (self->ledger);
  g_free (self);
}
