/* The collector's rounds: drain the rings, poll the threads, survey the processes, flush the output. */
#include <glib/gi18n.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/events/rs-syscall-reader.h"
#include "collector/host/rs-permission-hint.h"
#include "collector/host/rs-signal-inbox.h"
#include "collector/rs-collector-private.h"
#include "collector/rs-control-commands.h"
#include "collector/rs-name-compaction.h"
#include "collector/rs-requests.h"
#include "collector/sampling/rs-thread-sampler.h"

/* Rounds come at random times with these means, so that no program aliases with them. The clocks give exact
 * totals at any pace, so the slow one does while no thread begins to wait. */
#define FAST_ROUND_NS (3 * RS_NS_PER_MS)
#define SLOW_ROUND_NS (10 * RS_NS_PER_MS)
#define STOPPED_ROUND_NS (200 * RS_NS_PER_MS)
#define CALM_AFTER_NS (100 * RS_NS_PER_MS)
/* Samples are scaled to the clock over this long. */
#define SETTLE_INTERVAL_NS (200 * RS_NS_PER_MS)
/* With many threads, rounds are spaced out to about this many times their cost. */
#define COST_RATIO 12
#define MAX_SPACING_NS (50 * RS_NS_PER_MS)
/* The end of a thread can be noticed, and flushed, this much later. */
#define ROW_REUSE_MARGIN_NS (3 * RS_NS_PER_S)
#define SHORTEST_SLICE_NS (100 * RS_NS_PER_US)
/* A program may first restore the terminal, or not stop at all. */
#define SUSPEND_PATIENCE_NS (100 * RS_NS_PER_MS)

/* When each chore was last done. */
typedef struct
{
  gint64 round_ns;
  gint64 survey_ns;
  gint64 settle_ns;
  gint64 flush_ns;
  gint64 aging_ns;
  gint64 round_cost_ns; /* A running mean. */
  gsize compacted_bytes;
  guint32 n_seen_warnings;
} Chores;

void
rs_collector_catch_up (RsCollector *self)
{
  rs_session_reader_drain (self->session_reader);
  rs_roster_begin_polls (self->roster, rs_now_ns ());
  rs_discovery_poll_all (&self->discovery);
}

static void
close_off_all (RsCollector *self)
{
  rs_collector_catch_up (self);
  rs_syscall_reader_drain (self->roster->syscalls);
  rs_usage_check_all (self->roster);
  for (GList *link = self->roster->thread_list.head; link != NULL; link = link->next)
    rs_live_thread_close_off (link->data, NULL);
}

void
rs_collector_set_paused (RsCollector *self, gboolean paused)
{
  RsLiveProfile *profile = self->profile;
  gint64 now_ns;

  if (paused == rs_live_profile_is_paused (profile))
    return;
  close_off_all (self);
  now_ns = rs_now_ns ();
  if (!paused)
    rs_builder_add_gap (profile->builder, RS_GAP_PAUSED, RS_NONE, RS_NONE,
                        rs_live_profile_range (profile, profile->paused_since_ns, now_ns));
  profile->paused_since_ns = paused ? now_ns : RS_NO_TIME;
  if (self->session != NULL && paused)
    self->session->flags &= ~(RS_SESSION_SAMPLING | RS_SESSION_EVENTS);
  else if (self->session != NULL)
    self->session->flags |= RS_SESSION_SAMPLING | RS_SESSION_EVENTS;
  rs_collector_reset_samplers (self, now_ns);
}

void
rs_collector_reset_samplers (RsCollector *self, gint64 now_ns)
{
  for (GList *link = self->roster->thread_list.head; link != NULL; link = link->next)
    {
      RsLiveThread *thread = link->data;

      rs_thread_sampler_reset (thread->sampler);
      if (thread->event_reader != NULL)
        rs_event_reader_review (thread->event_reader, now_ns);
    }
}

void
rs_collector_flush_all (RsCollector *self)
{
  close_off_all (self);
  rs_wait_log_write (self->roster->waits, G_MAXINT64);
  rs_events_describe_recording (self->events);
  rs_live_profile_flush_for_saving (self->profile);
}

static gboolean
have_all_stopped (const RsRoster *roster)
{
  for (GList *link = roster->thread_list.head; link != NULL; link = link->next)
    if (((RsLiveThread *) link->data)->reading.wait.state != RS_STATE_STOPPED)
      return FALSE;
  return TRUE;
}

/* We cannot look while we are stopped. But the threads that we saw stop are continued along with us. */
void
rs_collector_suspend (RsCollector *self)
{
  gint64 now_ns, deadline_ns = rs_now_ns () + SUSPEND_PATIENCE_NS;

  while (!self->roster->is_attached && !have_all_stopped (self->roster) && rs_now_ns () < deadline_ns)
    {
      g_usleep (G_TIME_SPAN_MILLISECOND);
      rs_program_reap (&self->program);
      rs_collector_catch_up (self);
    }
  rs_signal_inbox_suspend ();
  now_ns = rs_now_ns ();
  for (GList *link = self->roster->thread_list.head; link != NULL && !self->roster->is_attached;
       link = link->next)
    if (((RsLiveThread *) link->data)->reading.wait.state == RS_STATE_STOPPED)
      rs_live_thread_extend_wait (link->data, now_ns);
}

/* ---- Rounds ---- */

/* On a busy machine a late collector would poll only at ticks and switches. A short slice, which anyone may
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

static gboolean
is_due (gint64 *done_ns, gint64 interval_ns, gint64 now_ns)
{
  if (now_ns - *done_ns < interval_ns)
    return FALSE;
  *done_ns = now_ns;
  return TRUE;
}

/* Right after a flush. */
static void
forget_the_past (RsCollector *self, Chores *chores)
{
  RsFlightBuffer *buffer = rs_output_get_flight_buffer (self->profile->output);
  gint64 horizon_ns = buffer != NULL ? rs_flight_buffer_get_horizon (buffer) : RS_NO_TIME;

  if (horizon_ns != RS_NO_TIME)
    {
      rs_events_forget_started (self->events, horizon_ns - ROW_REUSE_MARGIN_NS);
      rs_row_reuse_collect (self->profile->rows, horizon_ns - ROW_REUSE_MARGIN_NS);
      if (is_due (&chores->aging_ns, ROW_REUSE_MARGIN_NS, chores->flush_ns))
        rs_wait_log_age (self->roster->waits);
    }
  rs_collector_compact_names_if_due (self, &chores->compacted_bytes);
}

static void
write_rows (RsCollector *self, Chores *chores, gint64 now_ns)
{
  RsLiveProfile *profile = self->profile;
  gboolean flushes = rs_symbolizer_catch_up (profile->symbolizer)
                     && is_due (&chores->flush_ns, rs_output_get_interval (profile->output), now_ns);

  if (is_due (&chores->settle_ns, flushes ? 0 : SETTLE_INTERVAL_NS, now_ns))
    for (GList *link = self->roster->thread_list.head; link != NULL; link = link->next)
      if (flushes || ((RsLiveThread *) link->data)->last_run_ns > now_ns - SETTLE_INTERVAL_NS)
        rs_live_thread_settle (link->data);
  if (chores->settle_ns == now_ns)
    rs_wait_log_write (self->roster->waits, chores->survey_ns - RS_SURVEY_INTERVAL_NS);
  if (flushes && rs_live_profile_try_flush (profile))
    forget_the_past (self, chores);
}

/* Returns when the next is due. */
static gint64
do_round (RsCollector *self, Chores *chores)
{
  gint64 now_ns, interval_ns, wanted_ns;
  const char *refusal;

  rs_session_reader_drain_active (self->session_reader);
  chores->round_ns = now_ns = rs_now_ns ();
  rs_roster_begin_polls (self->roster, now_ns);
  rs_discovery_poll (&self->discovery, now_ns);
  /* The first reading of a file's symbols is no measure of the rounds to come. */
  chores->round_cost_ns +=
      (MIN (rs_now_ns () - now_ns, 2 * chores->round_cost_ns + SHORTEST_SLICE_NS) - chores->round_cost_ns)
      / 8;

  if (is_due (&chores->survey_ns, RS_SURVEY_INTERVAL_NS, now_ns))
    {
      rs_session_reader_drain (self->session_reader);
      rs_syscall_reader_drain_if_due (self->roster->syscalls, now_ns);
      rs_discovery_survey (&self->discovery, now_ns);
      rs_control_obey_commands (self->control);
    }
  write_rows (self, chores, now_ns);
  while ((refusal = rs_next_refusal (rs_collector_get_profile (self), &chores->n_seen_warnings)) != NULL)
    self->say (refusal, FALSE);

  interval_ns = now_ns - MAX (self->samplers->last_new_wait_ns, self->profile->origin_ns) < CALM_AFTER_NS
                    ? FAST_ROUND_NS
                    : SLOW_ROUND_NS;
  interval_ns = CLAMP (chores->round_cost_ns * COST_RATIO, interval_ns, MAX_SPACING_NS);
  wanted_ns = rs_samplers_finish_round (self->samplers);
  interval_ns = rs_requests_have_stopped (self->requests) ? STOPPED_ROUND_NS : MIN (interval_ns, wanted_ns);
  return now_ns + (gint64) ((double) interval_ns * g_random_double_range (0.5, 1.5));
}

static gboolean
is_over (RsCollector *self)
{
  if (rs_program_follow_into_background (&self->program))
    self->say (_ ("The program has gone into the background, and is followed until it ends; Ctrl+C stops"),
               FALSE);
  return rs_program_is_over (&self->program) || rs_control_wants_stop (self->control)
         || rs_output_has_failed (self->profile->output);
}

void
rs_collector_run_loop (RsCollector *self)
{
  const RsRecordOptions *options = &self->options;
  gboolean is_attached = self->roster->is_attached;
  gint64 origin_ns = self->profile->origin_ns;
  gint64 start_ns = options->delay_ns > 0 ? origin_ns + options->delay_ns : G_MAXINT64;
  gint64 end_ns =
      options->duration_ns > 0 ? origin_ns + options->delay_ns + options->duration_ns : G_MAXINT64;
  /* The first flush comes early, so that a live view has something to show. */
  Chores chores = { origin_ns, is_attached ? 0 : origin_ns, origin_ns,
                    origin_ns - rs_output_get_interval (self->profile->output) * 3 / 4 };
  gint64 next_round_ns = is_attached ? origin_ns : origin_ns + FAST_ROUND_NS / 2;

  ask_to_wake_on_time ();
  while (!is_over (self) && rs_now_ns () < end_ns)
    {
      gboolean rung;

      self->roster->poll_due_ns = next_round_ns;
      rung = rs_signal_inbox_sleep (MIN (next_round_ns, MIN (start_ns, end_ns)));
      rs_control_obey_signals (self->control);
      if (rung)
        rs_session_reader_drain (self->session_reader);
      rs_requests_serve (self->requests);
      if (!rs_live_profile_is_paused (self->profile))
        next_round_ns = MIN (next_round_ns, chores.round_ns + 2 * SLOW_ROUND_NS);
      if (rs_now_ns () >= start_ns)
        {
          rs_collector_set_paused (self, FALSE);
          start_ns = G_MAXINT64;
        }
      if (rs_now_ns () >= next_round_ns && !rs_program_is_over (&self->program))
        next_round_ns = do_round (self, &chores);
    }
}
