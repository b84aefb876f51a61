/* The collector's rounds: drain the rings, poll the threads, survey the processes, flush the output. */
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/rs-collector-private.h"
#include "collector/rs-control-commands.h"
#include "collector/rs-name-compaction.h"
#include "symbols/rs-background-load.h"

/* Rounds come at random times with these means, so that no program keeps step with them. The clocks give
 * exact totals at any pace, so the slow one does while no thread begins to wait. */
#define FAST_ROUND_NS (3 * RS_NS_PER_MS)
#define SLOW_ROUND_NS (10 * RS_NS_PER_MS)
#define STOPPED_ROUND_NS (200 * RS_NS_PER_MS)
#define CALM_AFTER_NS (100 * RS_NS_PER_MS)
#define SURVEY_INTERVAL_NS (20 * RS_NS_PER_MS)
/* Samples are scaled to the clock over this long. */
#define SETTLE_INTERVAL_NS (200 * RS_NS_PER_MS)
/* A thread that has long been idle is polled less often: after this part of the time that it has been idle,
 * or this much time for each thread that there is. A sample or an event from it brings the poll forward. */
#define IDLE_POLL_DIVISOR 2
#define IDLE_POLL_NS_PER_THREAD (250 * RS_NS_PER_US)
/* With many threads, rounds are spaced out to about this many times their cost. */
#define COST_RATIO 12
#define MAX_SPACING_NS (50 * RS_NS_PER_MS)
/* The end of a thread can be noticed, and flushed, this much later. */
#define RECYCLING_MARGIN_NS (3 * RS_NS_PER_S)
#define SHORTEST_SLICE_NS (100 * RS_NS_PER_US)

static void
poll_thread (RsCollector *self, RsLiveThread *thread, gint64 now_ns)
{
  gint64 longest_ns = self->thread_list.length * IDLE_POLL_NS_PER_THREAD;

  if (!rs_live_thread_poll (thread))
    {
      if (!rs_session_reader_has_news (self->pool, thread->process->pid))
        rs_live_thread_end (thread, TRUE);
    }
  else if (thread->reading.wait.state == RS_STATE_RUNNING)
    thread->next_poll_ns = 0;
  else
    thread->next_poll_ns =
        now_ns + MIN ((now_ns - thread->last_run_ns) / IDLE_POLL_DIVISOR, longest_ns) - FAST_ROUND_NS;
}

static void
poll_active_threads (RsCollector *self, gint64 now_ns)
{
  for (guint i = 0; i < self->active->len; i++)
    {
      RsLiveThread *thread = self->active->pdata[i];

      if (thread != NULL && thread->next_poll_ns <= now_ns)
        poll_thread (self, thread, now_ns);
    }
}

static void
glimpse_active_threads (gpointer user_data)
{
  RsCollector *self = user_data;

  rs_events_warm_pool (self->events);
  for (guint i = 0; i < self->active->len; i++)
    if (self->active->pdata[i] != NULL)
      rs_live_thread_glimpse (self->active->pdata[i]);
}

static void
visit_processes (RsCollector *self, void (*visit) (RsLiveProcess *process, gint64 now_ns), gint64 now_ns)
{
  g_autoptr (GList) processes = g_hash_table_get_values (self->processes);

  for (GList *link = processes; link != NULL; link = link->next)
    visit (link->data, now_ns);
}

static void
survey (RsCollector *self, gint64 now_ns)
{
  for (guint i = 0; i < self->active->len; i++)
    if (self->active->pdata[i] != NULL)
      rs_live_thread_survey (self->active->pdata[i], now_ns);
  g_ptr_array_set_size (self->active, 0);
  for (GList *link = self->thread_list.head; link != NULL; link = link->next)
    {
      RsLiveThread *thread = link->data;

      thread->active_index = RS_NONE;
      if (thread->next_poll_ns < now_ns + SURVEY_INTERVAL_NS)
        rs_live_thread_activate (thread);
    }
  /* Orphans come to us. */
  if (!self->attached && self->orphans_possible)
    rs_discover_children (self, getpid (), getpid ());
  self->orphans_possible = FALSE;
  visit_processes (self, rs_live_process_survey, now_ns);
  self->surveyed = TRUE;
}

void
rs_collector_catch_up (RsCollector *self)
{
  rs_session_reader_drain (self->pool);
  for (GList *link = self->thread_list.head, *next; link != NULL; link = next)
    {
      next = link->next;
      poll_thread (self, link->data, rs_now_ns ());
    }
}

static void
close_off_all (RsCollector *self)
{
  rs_collector_catch_up (self);
  for (GList *link = self->thread_list.head; link != NULL; link = link->next)
    rs_live_thread_close_off (link->data, NULL);
}

void
rs_collector_flush (RsCollector *self)
{
  rs_symbolizer_settle (self->symbolizer);
  rs_output_flush (self->output, rs_collector_to_profile_time (self, rs_now_ns ()));
}

/* Right after a flush. */
static void
forget_the_past (RsCollector *self)
{
  RsFlightBuffer *history = rs_output_get_flight_history (self->output);
  gint64 horizon_ns = history != NULL ? rs_flight_buffer_get_horizon (history) : RS_NO_TIME;

  if (horizon_ns != RS_NO_TIME)
    {
      rs_events_forget_started (self->events, horizon_ns - RECYCLING_MARGIN_NS);
      rs_row_reuse_collect (self->recycler, horizon_ns - RECYCLING_MARGIN_NS);
    }
  rs_collector_renew_if_due (self);
}

void
rs_collector_set_paused (RsCollector *self, gboolean paused)
{
  gint64 now_ns;

  if (paused == rs_collector_is_paused (self))
    return;
  close_off_all (self);
  now_ns = rs_now_ns ();
  if (!paused)
    rs_builder_add_gap (self->builder, RS_GAP_PAUSED, RS_NONE, RS_NONE,
                        (RsRange){ rs_collector_to_profile_time (self, self->paused_since_ns),
                                   rs_collector_to_profile_time (self, now_ns) });
  self->paused_since_ns = paused ? now_ns : RS_NO_TIME;
  if (self->session != NULL && paused)
    self->session->flags &= ~(RS_SESSION_SAMPLING | RS_SESSION_EVENTS);
  else if (self->session != NULL)
    self->session->flags |= RS_SESSION_SAMPLING | RS_SESSION_EVENTS;
  rs_collector_reset_sources (self, now_ns);
}

void
rs_collector_reset_sources (RsCollector *self, gint64 now_ns)
{
  for (GList *link = self->thread_list.head; link != NULL; link = link->next)
    {
      RsLiveThread *thread = link->data;
      gboolean has_timer = thread->source.has_timer;

      rs_samplers_reset (self->sources, thread);
      thread->source.has_timer = has_timer;
      if (thread->reader != NULL)
        rs_event_reader_review (thread->reader->events, now_ns);
    }
}

void
rs_collector_flush_all (RsCollector *self)
{
  close_off_all (self);
  rs_events_describe_recording (self->events);
  rs_output_resend_frames (self->output, rs_symbolizer_apply_late_names (self->symbolizer));
  rs_collector_flush (self);
}

void
rs_collector_reap (RsCollector *self)
{
  siginfo_t child;
  int status;

  while (waitid (P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && child.si_pid != 0)
    {
      /* Until it is reaped, its clocks can be read for the last time. */
      if (child.si_code != CLD_TRAPPED)
        {
          RsLiveThread *thread;

          rs_session_reader_drain (self->pool);
          if ((thread = rs_collector_find_thread (self, child.si_pid)) != NULL)
            rs_live_thread_poll (thread);
        }
      if (waitpid (child.si_pid, &status, WNOHANG | __WALL) <= 0)
        break;
      rs_samplers_handle_status (self->sources, child.si_pid, status);
      if (child.si_pid == self->root_pid && !WIFSTOPPED (status) && !self->root_ended)
        {
          self->root_ended = TRUE;
          self->root_status = self->attached ? 0 : status;
        }
    }
}

/* On a busy machine a late collector would look only at ticks and switches. A short slice, which anyone may
 * ask for since Linux 6.12, lets it in on time and gives it no more CPU. */
static void
ask_to_wake_on_time (void)
{
  struct
  {
    guint32 size, policy;
    guint64 flags;
    gint32 nice;
    guint32 priority;
    guint64 runtime_ns, deadline_ns, period_ns;
  } attributes;

  prctl (PR_SET_TIMERSLACK, 1L);
  if (syscall (SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0
      && attributes.policy == SCHED_OTHER)
    {
      attributes.runtime_ns = SHORTEST_SLICE_NS;
      syscall (SYS_sched_setattr, 0, &attributes, 0);
    }
}

/* When each chore was last done. */
typedef struct
{
  gint64 round_ns;
  gint64 survey_ns;
  gint64 settle_ns;
  gint64 flush_ns;
  gint64 round_cost_ns; /* A running mean. */
} Chores;

static gboolean
is_due (gint64 *done_ns, gint64 interval_ns, gint64 now_ns)
{
  if (now_ns - *done_ns < interval_ns)
    return FALSE;
  *done_ns = now_ns;
  return TRUE;
}

/* Returns when the next is due. */
static gint64
do_round (RsCollector *self, Chores *chores, gint64 now_ns)
{
  gint64 interval_ns, wanted_ns, flush_interval_ns = rs_output_get_interval (self->output);
  gboolean flushes =
      rs_symbolizer_catch_up (self->symbolizer) && is_due (&chores->flush_ns, flush_interval_ns, now_ns);

  rs_session_reader_drain_active (self->pool);
  now_ns = rs_now_ns ();
  visit_processes (self, rs_live_process_glance, now_ns);
  poll_active_threads (self, now_ns);
  /* A first look at a file's symbols is no measure of the rounds to come. */
  chores->round_cost_ns +=
      (MIN (rs_now_ns () - now_ns, 2 * chores->round_cost_ns + SHORTEST_SLICE_NS) - chores->round_cost_ns)
      / 8;

  if (is_due (&chores->survey_ns, SURVEY_INTERVAL_NS, now_ns))
    {
      rs_session_reader_drain (self->pool);
      survey (self, now_ns);
      rs_control_obey_commands (self->control);
      self->stop_requested |= rs_output_has_failed (self->output);
    }
  if (is_due (&chores->settle_ns, flushes ? 0 : SETTLE_INTERVAL_NS, now_ns))
    for (GList *link = self->thread_list.head; link != NULL; link = link->next)
      if (flushes || ((RsLiveThread *) link->data)->last_run_ns > now_ns - SETTLE_INTERVAL_NS)
        rs_live_thread_settle (link->data);
  /* This round may have met a large file's code for the first time. */
  if (flushes && rs_symbolizer_catch_up (self->symbolizer))
    {
      rs_collector_flush (self);
      forget_the_past (self);
    }

  interval_ns = now_ns - self->last_new_wait_ns < CALM_AFTER_NS ? FAST_ROUND_NS : SLOW_ROUND_NS;
  interval_ns = CLAMP (chores->round_cost_ns * COST_RATIO, interval_ns, MAX_SPACING_NS);
  /* Last, so that no stopped thread waits for our other work. */
  wanted_ns = rs_samplers_finish_round (self->sources, now_ns - chores->round_ns);
  interval_ns = MIN (interval_ns, wanted_ns);
  chores->round_ns = now_ns;
  if (rs_requests_have_stopped (self->requests))
    interval_ns = STOPPED_ROUND_NS;
  return now_ns + (gint64) ((double) interval_ns * g_random_double_range (0.5, 1.5));
}

void
rs_collector_run_loop (RsCollector *self)
{
  const RsRecordOptions *options = self->options;
  gint64 start_ns = options->delay_ns > 0 ? self->origin_ns + options->delay_ns : G_MAXINT64;
  gint64 end_ns =
      options->duration_ns > 0 ? self->origin_ns + options->delay_ns + options->duration_ns : G_MAXINT64;
  /* The first flush comes early, so that a live view has something to show. */
  Chores chores = { self->origin_ns, self->attached ? 0 : self->origin_ns, self->origin_ns,
                    self->origin_ns - rs_output_get_interval (self->output) * 3 / 4 };
  gint64 next_round_ns = self->attached ? 0 : self->origin_ns + FAST_ROUND_NS / 2;

  ask_to_wake_on_time ();
  rs_background_load_set_meanwhile (glimpse_active_threads, self);
  self->last_new_wait_ns = self->origin_ns;
  while (!self->root_ended && !self->stop_requested && rs_now_ns () < end_ns)
    {
      gboolean rung = rs_control_sleep (self->control, MIN (next_round_ns, MIN (start_ns, end_ns)));

      rs_control_obey_signals (self->control);
      if (rung)
        rs_session_reader_drain (self->pool);
      rs_requests_serve (self->requests);
      if (!rs_collector_is_paused (self))
        next_round_ns = MIN (next_round_ns, chores.round_ns + 2 * SLOW_ROUND_NS);
      if (rs_now_ns () >= start_ns)
        {
          rs_collector_set_paused (self, FALSE);
          start_ns = G_MAXINT64;
        }
      if (rs_now_ns () >= next_round_ns && !self->root_ended)
        next_round_ns = do_round (self, &chores, rs_now_ns ());
    }
  rs_background_load_set_meanwhile (NULL, NULL);
}
