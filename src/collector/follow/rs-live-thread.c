#include "collector/follow/rs-live-thread.h"

#include "collector/follow/rs-sibling-estimates.h"
#include "collector/follow/rs-thread-pauses.h"
#include "collector/follow/rs-thread-rows.h"
#include "collector/follow/rs-thread-waits.h"
#include "recorder/include/ringside.h"

/* A clock that is off by more than this has been swapped, as when a second thread calls exec. */
#define MAX_CLOCK_ERROR_NS (50 * RS_NS_PER_MS)
#define MAX_SCRIPT_NAME_INTERVAL_NS (2 * RS_NS_PER_S)

RsLiveThread *
rs_live_thread_new (RsLiveProcess *process, pid_t tid, const RsReading *first)
{
  RsRoster *roster = process->roster;
  RsLiveThread *self = g_new (RsLiveThread, 1);

  *self = (RsLiveThread){
    .link.data = self,
    .active_index = RS_NONE,
    .roster = roster,
    .profile = roster->profile,
    .process = process,
    .process_link.data = self,
    .tid = tid,
    .index = RS_NONE,
    .schedstat = RS_PROC_FILE_INIT (process->pid, tid, "schedstat"),
    .comm = RS_PROC_FILE_INIT (process->pid, tid, "comm"),
    .wanted = rs_filter_accepts (roster->options->thread_patterns, "", tid),
    .start_ns = first->time_ns,
    .exit_stack = RS_NONE,
    .last_stack = RS_NONE,
    .pause.stack = RS_NONE,
    .reading = *first,
    .cpu_ns = first->cpu_ns,
    .known_ns = first->time_ns,
    .last_run_ns = first->time_ns,
    .children_read_ns = first->time_ns,
    .ledger = rs_ledger_new (first),
    .open_wait.what = RS_NO_WAIT,
    .last_exact_wait.row = RS_WAIT_ROW_INIT,
  };
  g_hash_table_insert (roster->threads, GINT_TO_POINTER (tid), self);
  g_queue_push_tail_link (&roster->thread_list, &self->link);
  g_queue_push_tail_link (&process->threads, &self->process_link);
  rs_live_thread_activate (self);
  process->start_ns = MIN (process->start_ns, first->time_ns);
  if (tid == process->pid)
    process->leader_ended = FALSE;
  /* So that threads are listed in the order of their birth. */
  if (rs_live_thread_is_recorded (self))
    rs_live_thread_get_index (self);
  return self;
}

void
rs_live_thread_free (RsLiveThread *self, gboolean exited)
{
  RsLiveProcess *process = self->process;
  RsRoster *roster = self->roster;
  gint64 end_ns;

  rs_live_thread_close_off (self, self->exiting ? "[exit]" : NULL);
  rs_usage_finish_thread (self, exited);
  end_ns = rs_ledger_get_settled_time (self->ledger);
  if (self->index != RS_NONE && exited)
    rs_builder_get_thread (self->profile->builder, self->index)->end_ns =
        rs_live_profile_time (self->profile, end_ns);
  if (self->index != RS_NONE)
    rs_wait_log_note_thread_end (roster->waits, self->tid, self->index);
  process->end_ns = MAX (process->end_ns, end_ns);
  process->has_run = TRUE;
  process->leader_ended |= self->tid == process->pid;
  roster->last_end_ns = MAX (roster->last_end_ns, end_ns);

  g_hash_table_remove (roster->threads, GINT_TO_POINTER (self->tid));
  if (self->active_index != RS_NONE)
    roster->active->pdata[self->active_index] = NULL;
  g_queue_unlink (&roster->thread_list, &self->link);
  g_queue_unlink (&process->threads, &self->process_link);
  rs_proc_file_close (&self->schedstat);
  rs_proc_file_close (&self->comm);
  g_free (self->own_name);
  g_free (self->script_name);
  g_clear_pointer (&self->exact_waits, g_array_unref);
  rs_ledger_free (self->ledger);
  g_free (self);
}

/* ---- Identity ---- */

gboolean
rs_live_thread_is_recorded (const RsLiveThread *self)
{
  guint32 widening = RINGSIDE_CPU_OF_ALL_THREADS | RINGSIDE_SAMPLES_OF_ALL_THREADS;

  return (self->wanted || (self->roster->options->features & widening)) && !self->unregistered
         && rs_live_process_is_recorded (self->process);
}

gboolean
rs_live_thread_wants_stacks (const RsLiveThread *self)
{
  guint32 features = self->roster->options->features;

  return !(features & RINGSIDE_NO_STACK_SAMPLING)
         && (self->wanted || (features & RINGSIDE_SAMPLES_OF_ALL_THREADS));
}

gboolean
rs_live_thread_may_have_new_slot (const RsLiveThread *self)
{
  const RsSession *session = self->process->image->set->session;

  return self->slot_reader == NULL && !self->process->closed_to_library && session != NULL
         && session->last_serial != self->roster->seen_serial;
}

pid_t
rs_live_thread_get_inner_id (RsLiveThread *self)
{
  if (self->inner_tid == 0)
    self->inner_tid = rs_proc_read_inner_id (self->tid);
  return self->inner_tid;
}

/* A name that the program gave the kernel wins over the runtime's, unless it is the same one cut short. */
static const char *
get_name (const RsLiveThread *self)
{
  if (self->own_name != NULL)
    return self->own_name;
  if (self->script_name != NULL
      && (g_str_has_prefix (self->script_name, self->name)
          || g_strcmp0 (self->name, self->process->name) == 0))
    return self->script_name;
  return self->name;
}

/* The oldest thread of the process that made @self, or NULL. */
static const RsLiveThread *
find_likely_creator (const RsLiveThread *self)
{
  RsLiveProcess *process = self->tid != self->process->pid
                               ? self->process
                               : rs_roster_find_process (self->roster, self->process->parent_pid);
  const RsLiveThread *first = process != NULL ? g_queue_peek_head (&process->threads) : NULL;

  return first != NULL && first->start_ns < self->start_ns ? first : NULL;
}

RsThreadIndex
rs_live_thread_get_index (RsLiveThread *self)
{
  const RsLiveThread *creator;
  RsThread *thread;

  if (self->index != RS_NONE)
    return self->index;

  creator = find_likely_creator (self);
  self->index = rs_row_reuse_add_thread (
      self->profile->rows, creator != NULL ? creator->index : RS_NONE,
      rs_live_process_get_index (self->process), rs_live_profile_intern_id (self->profile, self->tid),
      rs_builder_intern_string (self->profile->builder, get_name (self), -1));
  thread = rs_builder_get_thread (self->profile->builder, self->index);
  thread->flags = RS_THREAD_HAS_CPU | (self->tid == self->process->pid ? RS_THREAD_MAIN : 0);
  thread->start_ns = rs_live_profile_time (self->profile, self->start_ns);
  /* libringside tells of the creator later, where it is there. Without it, only a sole candidate is certain.
   */
  if (creator != NULL && creator->process->threads.length == (creator->process == self->process ? 2 : 1))
    thread->creator = creator->index;
  return self->index;
}

void
rs_live_thread_apply_filter (RsLiveThread *self)
{
  const char *name = get_name (self);

  self->wanted = rs_filter_accepts (self->roster->options->thread_patterns, name, self->tid)
                 || (name == self->script_name
                     && rs_filter_accepts (self->roster->options->thread_patterns, self->name, self->tid));
  if (self->index != RS_NONE && (self->wanted || self->roster->options->features != 0))
    rs_builder_get_thread (self->profile->builder, self->index)->name =
        rs_builder_intern_string (self->profile->builder, name, -1);
}

void
rs_live_thread_set_name (RsLiveThread *self, const char name[16])
{
  if (name[0] == '\0' || strncmp (self->name, name, sizeof self->name - 1) == 0)
    return;
  memcpy (self->name, name, sizeof self->name - 1);
  self->siblings = NULL;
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

void
rs_live_thread_read_name (RsLiveThread *self)
{
  char name[16];

  if (rs_proc_read_name (&self->comm, name))
    rs_live_thread_set_name (self, name);
  /* A thread that the filter leaves out has no stacks that would lead to its name. */
  if (!self->wanted && self->process->image->runtime != NULL && rs_now_ns () >= self->script_name_due_ns)
    rs_live_thread_read_script_name (self,
                                     rs_image_copy_chain (self->process->image, self->tid, &self->chain));
}

void
rs_live_thread_read_script_name (RsLiveThread *self, RsSlice chain)
{
  RsRuntime *runtime = self->process->image->runtime;
  g_autofree char *name = NULL;
  gint64 now_ns;

  if (runtime == NULL || (chain.size == 0 && runtime->recipe.interpreters_address != 0)
      || self->tid == self->process->pid || (now_ns = rs_now_ns ()) < self->script_name_due_ns)
    return;
  /* Most threads that are renamed are young. */
  self->script_name_due_ns = now_ns + MIN (now_ns - self->start_ns, MAX_SCRIPT_NAME_INTERVAL_NS);
  name = rs_runtime_dup_thread_name (runtime, self->tid, chain);
  if (name == NULL || name[0] == '\0' || g_strcmp0 (name, self->script_name) == 0)
    return;
  g_free (self->script_name);
  self->script_name = g_steal_pointer (&name);
  rs_live_thread_apply_filter (self);
}

/* ---- Time ---- */

void
rs_live_thread_backdate (RsLiveThread *self, gint64 start_ns)
{
  if (start_ns >= self->start_ns || start_ns < self->profile->origin_ns || self->roster->is_attached
      || rs_ledger_get_settled_time (self->ledger) != self->start_ns)
    return;
  rs_ledger_backdate (self->ledger, start_ns);
  self->start_ns = start_ns;
  if (self->index != RS_NONE)
    rs_builder_get_thread (self->profile->builder, self->index)->start_ns =
        rs_live_profile_time (self->profile, start_ns);
}

void
rs_live_thread_activate (RsLiveThread *self)
{
  GPtrArray *active = self->roster->active;

  if (self->active_index != RS_NONE)
    return;
  self->active_index = active->len;
  g_ptr_array_add (active, self);
}

gboolean
rs_live_thread_is_overdue (const RsLiveThread *self, gint64 time_ns)
{
  const RsRoster *roster = self->roster;
  gint64 due_ns = MAX (self->known_ns, self->next_poll_ns);

  /* An idle thread waits for a survey, even in the round that ends a delay. */
  if (due_ns + RS_POLL_GRACE_NS < roster->resumed_ns && roster->resumed_ns <= time_ns)
    return TRUE;
  return time_ns - MAX (due_ns, roster->poll_due_ns) > RS_POLL_GRACE_NS;
}

void
rs_live_thread_add_reading (RsLiveThread *self, const RsReading *reading)
{
  gint64 used_ns = reading->cpu_ns - self->cpu_ns;
  RsReading checked = *reading;

  if (reading->time_ns < self->known_ns)
    return;
  if (used_ns < -MAX_CLOCK_ERROR_NS || used_ns > reading->time_ns - self->known_ns + MAX_CLOCK_ERROR_NS)
    {
      rs_live_thread_close_off (self, NULL);
      rs_ledger_free (self->ledger);
      self->ledger = rs_ledger_new (reading);
      rs_ledger_backdate (self->ledger, self->known_ns);
      self->cpu_ns = reading->cpu_ns;
      self->known_ns = reading->time_ns;
      return;
    }
  if (used_ns > 0)
    {
      self->cpu_ns = reading->cpu_ns;
      self->process->cpu_ns += used_ns;
      self->roster->cpu_ns += used_ns;
    }
  checked.is_late = rs_live_thread_is_overdue (self, reading->time_ns);
  self->known_ns = reading->time_ns;
  rs_ledger_add_reading (self->ledger, &checked);
}

void
rs_live_thread_note_clock (RsLiveThread *self, gint64 time_ns, gint64 cpu_ns)
{
  rs_live_thread_add_reading (self, &(RsReading){ time_ns, cpu_ns, -1, self->reading.turns, RS_NO_WAIT });
}

void
rs_live_thread_extend_wait (RsLiveThread *self, gint64 time_ns)
{
  self->reading.time_ns = MAX (self->reading.time_ns, time_ns);
  rs_live_thread_add_reading (self, &self->reading);
}

void
rs_live_thread_add_sample (RsLiveThread *self, const RsLedgerSample *sample)
{
  rs_ledger_add_sample (self->ledger, sample);
  self->n_samples++;
  self->n_new_samples++;
  self->roster->n_samples++;
}

void
rs_live_thread_settle (RsLiveThread *self)
{
  GArray *rows = g_array_set_size (self->roster->rows, 0);

  rs_ledger_settle (self->ledger, rows);
  rs_estimate_from_siblings (self, rows);
  rs_thread_rows_write (self, rows);
  rs_thread_waits_release (self, FALSE);
}

void
rs_live_thread_close_off (RsLiveThread *self, const char *label)
{
  GArray *rows = g_array_set_size (self->roster->rows, 0);

  rs_ledger_settle_all (self->ledger, rows);
  if (label != NULL && self->n_samples == 0)
    rs_thread_rows_relabel (rows, rs_live_profile_intern_label (self->profile, self->exit_stack, label));
  else
    rs_estimate_from_siblings (self, rows);
  rs_thread_rows_write (self, rows);
  rs_thread_waits_release (self, TRUE);
  rs_thread_pauses_close_off (self);
  self->n_samples = 0;
}

void
rs_live_thread_copy_names (RsLiveThread *self, RsCopier *copier)
{
  self->exit_stack = rs_copy_stack (copier, self->exit_stack);
  self->last_stack = rs_copy_stack (copier, self->last_stack);
  self->pause.stack = rs_copy_stack (copier, self->pause.stack);
  self->siblings = NULL;
  rs_thread_wait_copy_names (&self->reading.wait, copier);
  rs_thread_wait_copy_names (&self->open_wait.what, copier);
  for (guint i = 0; self->exact_waits != NULL && i < self->exact_waits->len; i++)
    rs_ended_wait_copy_names (&g_array_index (self->exact_waits, RsEndedWait, i), copier);
  rs_ended_wait_copy_names (&self->last_exact_wait, copier);
  self->address_name = RS_EMPTY_STRING;
  rs_ledger_copy_names (self->ledger, copier);
}
