#include "collector/lifecycle/rs-discovery.h"

#include <errno.h>
#include <unistd.h>

#include "collector/lifecycle/rs-slot-reader.h"
#include "collector/sampling/rs-thread-poller.h"

/* A thread that has long been idle is polled less often: after this part of the time that it has been idle,
 * or this much time for each thread that there is. A sample or an event from it brings the poll forward. */
#define IDLE_POLL_DIVISOR 2
#define IDLE_POLL_NS_PER_THREAD (250 * RS_NS_PER_US)
/* The same for one that keeps waiting for the GIL, which wakes all the time and so is dearer to poll. */
#define QUEUED_POLL_NS_PER_THREAD (2 * RS_NS_PER_MS)
#define MAX_EAGERLY_POLLED_THREADS 8
/* Shorter delays are not worth skipping a round for. */
#define POLL_LEAD_NS (3 * RS_NS_PER_MS)
#define SURVEY_NS_PER_THREAD (2 * RS_NS_PER_MS)
#define NAME_INTERVAL_NS (100 * RS_NS_PER_MS)
/* What libringside should have announced is still looked for this often, in case a program went round it. */
#define RECHECK_INTERVAL_NS (100 * RS_NS_PER_MS)
#define MAPS_HISTORY_NS (10 * RS_NS_PER_S)

/* ---- New threads and processes ---- */

static void
add_thread (RsDiscovery *self, RsLiveProcess *process, pid_t tid)
{
  const RsRoster *roster = self->follower->roster;
  RsProcFile schedstat = RS_PROC_FILE_INIT (process->pid, tid, "schedstat");
  RsReading reading = { .wait = RS_NO_WAIT };
  RsLiveThread *thread;
  RsProcStat stat;
  gboolean is_alive = rs_proc_read_schedstat (&schedstat, &reading)
                      && rs_proc_read_stat (process->pid, tid, &stat) && !stat.exiting;
  gint64 latest_birth_ns = reading.time_ns - reading.cpu_ns - reading.queued_ns,
         origin_ns = roster->profile->origin_ns;

  rs_proc_file_close (&schedstat);
  if (!is_alive)
    return;
  if ((!roster->is_attached || (self->has_surveyed && latest_birth_ns > origin_ns))
      && !rs_live_process_has_new_leader (process, tid))
    reading = *RS_FIRST_READING (MAX (latest_birth_ns, origin_ns), 0);
  thread = rs_thread_begin (self->follower, process, tid, &reading);
  rs_live_thread_read_name (thread);
  if (reading.cpu_ns > 0)
    rs_usage_skip_thread_past (thread);
}

static void
add_threads (RsDiscovery *self, RsLiveProcess *process)
{
  g_autoptr (GArray) tids = g_array_new (FALSE, FALSE, sizeof (pid_t));

  rs_proc_list_threads (process->pid, tids);
  for (guint i = 0; i < tids->len; i++)
    if (rs_roster_find_thread (process->roster, g_array_index (tids, pid_t, i)) == NULL)
      add_thread (self, process, g_array_index (tids, pid_t, i));
}

RsLiveProcess *
rs_discovery_add_process (RsDiscovery *self, pid_t pid, pid_t parent_pid)
{
  const RsLiveThread *first;
  RsLiveProcess *process;
  RsProcStat stat;

  if (!rs_proc_read_stat (pid, 0, &stat) || (stat.exiting && rs_proc_count_threads (pid) <= 1))
    return NULL;
  process = rs_process_begin (self->follower, pid, parent_pid, NULL, rs_now_ns ());
  rs_live_process_describe (process);
  add_threads (self, process);
  first = g_queue_peek_head (&process->threads);
  if (first != NULL && first->cpu_ns > 0)
    {
      rs_unseen_cpu_skip_past (process);
      rs_usage_skip_process_past (process);
    }
  return process;
}

static void
add_children (RsDiscovery *self, pid_t pid, pid_t tid)
{
  g_autoptr (GArray) children = g_array_new (FALSE, FALSE, sizeof (pid_t));

  rs_proc_list_children (pid, tid, children);
  for (guint i = 0; i < children->len; i++)
    {
      pid_t child = g_array_index (children, pid_t, i);

      if (child != getpid () && rs_roster_find_process (self->follower->roster, child) == NULL)
        rs_discovery_add_process (self, child, pid);
    }
}

void
rs_discovery_add_orphans (RsDiscovery *self)
{
  self->n_ended = self->follower->roster->n_ended;
  if (!self->follower->roster->is_attached)
    add_children (self, getpid (), getpid ());
}

/* Whether its threads, children and execs can be expected to come to us through the session. Go goes round
 * libc. */
static gboolean
announces_itself (const RsLiveProcess *process)
{
  RsImage *image = process->image;

  return image->slot != NULL && image->set->session->n_absences == 0 && !rs_image_is_go (image);
}

static gboolean
has_unknown_threads (const RsLiveProcess *process)
{
  return process->has_run
         && rs_proc_count_threads (process->pid) > process->threads.length + process->leader_ended;
}

/* ---- Execs ---- */

/* An exec that bypasses libc is not announced, but it takes the session out of the process's memory. */
static gboolean
has_lost_session (const RsLiveProcess *process)
{
  const RsProcessSlot *slot = process->image->slot;
  guint64 serial;

  errno = 0;
  if (slot->own_address == 0)
    return FALSE;
  if (rs_proc_read_memory (slot->own_address + G_STRUCT_OFFSET (RsProcessSlot, serial), &serial,
                           sizeof serial, GINT_TO_POINTER (process->pid))
      == sizeof serial)
    return serial != slot->serial;
  return errno == EFAULT;
}

static gboolean
has_new_executable (const RsLiveProcess *process)
{
  const char *known = process->image->executable;
  g_autofree char *executable = rs_proc_read_link (process->pid, "exe");

  if (executable == NULL)
    return FALSE;
  if (known == NULL || !g_str_has_prefix (executable, known))
    return TRUE;
  return !g_str_equal (executable, known) && !g_str_equal (executable + strlen (known), " (deleted)");
}

static void
check_image (RsDiscovery *self, RsLiveProcess *process, gint64 now_ns)
{
  gboolean is_new = process->image->slot != NULL ? has_lost_session (process) : has_new_executable (process);

  if (is_new && !rs_session_reader_has_news (self->session, process->pid))
    rs_process_replace_image (process, NULL, now_ns);
}

/* ---- Rounds ---- */

static gint64
get_queued_poll_delay (const RsLiveThread *thread, gint64 now_ns)
{
  gint64 n_more = (gint64) thread->process->threads.length - MAX_EAGERLY_POLLED_THREADS;

  /* libringside times such waits itself, and the polls only read the clocks. */
  if (thread->event_reader != NULL)
    return n_more * QUEUED_POLL_NS_PER_THREAD;
  return MIN ((now_ns - thread->queued_since_ns) / IDLE_POLL_DIVISOR, n_more * QUEUED_POLL_NS_PER_THREAD);
}

static void
poll_thread (RsDiscovery *self, RsLiveThread *thread, gint64 now_ns)
{
  gint64 longest_ns = thread->roster->thread_list.length * IDLE_POLL_NS_PER_THREAD;
  RsPollResult result = rs_thread_poller_poll (thread->poller);

  if (result == RS_POLL_EXITED)
    {
      if (!rs_session_reader_has_news (self->session, thread->process->pid))
        rs_thread_end (thread, TRUE);
      return;
    }
  /* The child may be one that libringside cannot enter, and too short-lived for a survey. */
  if (result == RS_POLL_AWAITS_CHILD && !announces_itself (thread->process))
    add_children (self, thread->process->pid, thread->tid);
  if (thread->reading.wait.state == RS_STATE_RUNNING)
    thread->next_poll_ns = 0;
  else if (thread->reading.wait.awaited == RS_WAIT_ON_RUNTIME_LOCK)
    thread->next_poll_ns = now_ns + get_queued_poll_delay (thread, now_ns) - POLL_LEAD_NS;
  else
    thread->next_poll_ns =
        now_ns + MIN ((now_ns - thread->last_run_ns) / IDLE_POLL_DIVISOR, longest_ns) - POLL_LEAD_NS;
}

void
rs_discovery_poll (RsDiscovery *self, gint64 now_ns)
{
  RsRoster *roster = self->follower->roster;
  g_autoptr (GList) processes = g_hash_table_get_values (roster->processes);

  for (GList *link = processes; link != NULL; link = link->next)
    {
      RsLiveProcess *process = link->data;

      if (process->exec_ns != 0)
        check_image (self, process, now_ns);
      rs_live_process_describe (process);
      if (process->closed_to_library && has_unknown_threads (process))
        add_threads (self, process);
    }
  for (guint i = 0; i < roster->active->len; i++)
    {
      RsLiveThread *thread = roster->active->pdata[i];

      if (thread != NULL && thread->next_poll_ns <= now_ns && !rs_slot_reader_is_behind (thread->slot_reader))
        poll_thread (self, thread, now_ns);
    }
}

void
rs_discovery_poll_all (RsDiscovery *self)
{
  for (GList *link = self->follower->roster->thread_list.head, *next; link != NULL; link = next)
    {
      next = link->next;
      poll_thread (self, link->data, rs_now_ns ());
    }
}

/* ---- Surveys ---- */

static void
survey_thread (RsDiscovery *self, RsLiveThread *thread, gint64 now_ns)
{
  const RsRoster *roster = thread->roster;
  gint64 spacing_ns =
      thread->tid == thread->process->pid ? 0 : roster->thread_list.length * SURVEY_NS_PER_THREAD;

  rs_usage_check_thread (thread, now_ns);
  /* Only a thread that runs can fork, but another can rename it. */
  if (thread->children_read_ns <= thread->last_run_ns && !thread->exiting
      && now_ns - thread->children_read_ns
             >= MAX (spacing_ns, announces_itself (thread->process) ? RECHECK_INTERVAL_NS : 0))
    {
      thread->children_read_ns = now_ns;
      add_children (self, thread->process->pid, thread->tid);
    }
  if (thread->name_read_ns < thread->last_run_ns + NAME_INTERVAL_NS
      && (now_ns - thread->name_read_ns >= MAX (NAME_INTERVAL_NS, spacing_ns)
          || roster->options->thread_patterns != NULL))
    {
      rs_live_thread_read_name (thread);
      thread->name_read_ns = now_ns;
    }
}

static void
survey_process (RsDiscovery *self, RsLiveProcess *process, gint64 now_ns)
{
  gboolean is_young = announces_itself (process) && now_ns - process->start_ns < RECHECK_INTERVAL_NS;

  if (process->has_run && !is_young && process->exit_ns == 0)
    check_image (self, process, now_ns);
  if (g_queue_is_empty (&process->threads) ? process->exit_ns == 0
                                           : !is_young && has_unknown_threads (process))
    add_threads (self, process);
  if (g_queue_is_empty (&process->threads))
    {
      if (!rs_session_reader_has_news (self->session, process->pid))
        rs_process_end (process, TRUE);
      return;
    }

  if (process->has_run && process->closed_to_library)
    rs_image_refresh (process->image);
  if (process->has_run)
    rs_address_space_forget (process->image->space, now_ns - MAPS_HISTORY_NS);
  if (process->closed_to_library)
    rs_unseen_cpu_check (process, now_ns);
  rs_live_process_read_title (process, now_ns);
  rs_usage_check_process (process, now_ns);
  rs_live_process_feed_counters (process, now_ns);
  /* What it did while it was young is still to be looked at. */
  process->has_run &= is_young;
}

void
rs_discovery_survey (RsDiscovery *self, gint64 now_ns)
{
  RsRoster *roster = self->follower->roster;
  g_autoptr (GList) processes = NULL;

  for (guint i = 0; i < roster->active->len; i++)
    if (roster->active->pdata[i] != NULL)
      survey_thread (self, roster->active->pdata[i], now_ns);
  g_ptr_array_set_size (roster->active, 0);
  for (GList *link = roster->thread_list.head; link != NULL; link = link->next)
    {
      RsLiveThread *thread = link->data;

      thread->active_index = RS_NONE;
      if (thread->next_poll_ns < now_ns + RS_SURVEY_INTERVAL_NS)
        rs_live_thread_activate (thread);
    }
  if (self->n_ended != roster->n_ended)
    rs_discovery_add_orphans (self);

  processes = g_hash_table_get_values (roster->processes);
  for (GList *link = processes; link != NULL; link = link->next)
    survey_process (self, link->data, now_ns);
  self->has_surveyed = TRUE;
}
