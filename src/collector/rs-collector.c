/* Setting a recording up and ending it. rs-collector-loop.c has what lies between. */
#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "code/rs-code-keeper.h"
#include "collector/events/rs-syscall-reader.h"
#include "collector/host/rs-signal-inbox.h"
#include "collector/lifecycle/rs-absences.h"
#include "collector/rs-collector-private.h"
#include "collector/rs-control-commands.h"
#include "collector/rs-preload.h"
#include "collector/rs-requests.h"
#include "formats/io/rs-file-bytes.h"
#include "recorder/protocol/rs-injection.h"

#define TIDY_PATIENCE_NS RS_NS_PER_S
#define IDLE_SLEEP_NS (50 * RS_NS_PER_MS)

RsCollector *
rs_collector_new (const RsRecordOptions *options, RsSayFunc say, GError **error)
{
  g_autoptr (RsCollector) self = g_memdup2 (&(RsCollector){ *options, say }, sizeof *self);

  if (access ("/proc/self/schedstat", R_OK) != 0)
    {
      g_set_error_literal (
          error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
          _ ("Recording needs /proc, and a kernel that has /proc/self/schedstat (CONFIG_SCHED_INFO)"));
      return NULL;
    }
  if ((self->control = rs_control_new (self, error)) == NULL
      || (self->profile = rs_live_profile_new (&self->options, error)) == NULL)
    return NULL;
  self->images = rs_image_set_new (self->profile->builder);
  self->roster = rs_roster_new (&self->options, self->profile);
  self->events = rs_events_new (self->roster);
  self->samplers = rs_samplers_new (self->roster);
  self->follower = (RsFollower){ self->roster, self->images, self->events, self->samplers };
  self->discovery = (RsDiscovery){ &self->follower };
  self->requests = rs_requests_new (self, options);
  rs_program_init (&self->program, &self->discovery);
  return rs_samplers_start_events (self->samplers, say, error) ? g_steal_pointer (&self) : NULL;
}

static void
end_session (RsCollector *self)
{
  rs_signal_inbox_forget_session ();
  self->discovery.session = NULL;
  g_clear_pointer (&self->session_reader, rs_session_reader_free);
  if (self->roster != NULL)
    g_clear_pointer (&self->roster->syscalls, rs_syscall_reader_free);
  g_clear_pointer (&self->session, rs_session_destroy);
}

void
rs_collector_free (RsCollector *self)
{
  end_session (self);
  g_clear_pointer (&self->control, rs_control_free);
  g_clear_pointer (&self->requests, rs_requests_free);
  g_clear_pointer (&self->samplers, rs_samplers_free);
  g_clear_pointer (&self->events, rs_events_free);
  g_clear_pointer (&self->roster, rs_roster_free);
  g_clear_pointer (&self->calls, rs_call_tracer_free);
  g_clear_pointer (&self->profile, rs_live_profile_free);
  g_clear_pointer (&self->images, rs_image_set_free);
  g_free (self);
}

/* ---- Starting ---- */

void
rs_collector_set_session (RsCollector *self, RsSession *session)
{
  self->session = self->images->session = session;
  session->traces_calls = self->calls != NULL;
  rs_events_start (self->events, session, self->calls);
  self->session_reader = self->discovery.session =
      rs_session_reader_new (&self->follower, session, self->calls);
}

/* @program is the path of the one to launch, or NULL. */
static gboolean
start_session (RsCollector *self, const char *program, GError **error)
{
  RsSession *session;

  if (!rs_preload_create_session (&self->options, rs_samplers_get_timer_interval (self->samplers), &session,
                                  error))
    return FALSE;
  if (self->options.syscalls
      && (self->roster->syscalls = rs_syscall_reader_new (self->roster, session, error)) == NULL)
    {
      g_clear_pointer (&session, rs_session_destroy);
      return FALSE;
    }
  if (session == NULL)
    {
      rs_builder_add_warning (
          self->profile->builder,
          N_ ("Shared memory was refused (%s), so short threads and the program’s own markers "
              "are missing"),
          strerrordesc_np (errno));
      return TRUE;
    }
  if (self->options.trace.enabled)
    self->calls =
        rs_call_tracer_new (&self->options.trace, self->images->modules, self->profile->symbolizer, program);
  rs_collector_set_session (self, session);
  return TRUE;
}

static void
start_clock (RsCollector *self)
{
  rs_load_meter_start (&self->load);
  rs_live_profile_start_clock (self->profile);
  if (self->options.delay_ns > 0)
    rs_collector_set_paused (self, TRUE);
}

gboolean
rs_collector_launch (RsCollector *self, const char *const *arguments, GError **error)
{
  g_autofree char *path = g_find_program_in_path (arguments[0]);
  g_autofree char *name = g_path_get_basename (arguments[0]);
  g_autofree gpointer buffer = NULL;
  RsInjection injection = { .possible = FALSE };
  char **environment = environ;
  gboolean is_traced;

  if (!start_session (self, path, error))
    return FALSE;
  if (self->session != NULL && path != NULL)
    rs_injection_plan (&injection, self->session, AT_FDCWD, path);
  if (injection.possible)
    environment = rs_injection_build (&injection, self->session, 0, environ,
                                      buffer = g_malloc (rs_injection_size (environ)));
  else
    rs_warn_of_obstacle (self->profile->builder, name, injection.obstacle);
  /* Under ptrace an exec would gain no privileges. */
  is_traced = (injection.possible || injection.obstacle == RS_OBSTACLE_STATIC
               || injection.obstacle == RS_OBSTACLE_MUSL || injection.obstacle == RS_OBSTACLE_OTHER_LOADER)
              && rs_samplers_will_need_ptrace (self->samplers, injection.possible);

  rs_note_launch (self->profile->builder, &self->options, arguments);
  start_clock (self);
  return rs_program_launch (&self->program, arguments, (const char *const *) environment, is_traced, error);
}

gboolean
rs_collector_attach (RsCollector *self, pid_t pid, GError **error)
{
  g_autofree char *folder = g_strdup_printf ("/proc/%d", pid);
  struct stat status;

  if (stat (folder, &status) == 0)
    self->profile->user = status.st_uid;
  start_clock (self);
  return rs_program_attach (&self->program, pid, error);
}

/* Standard output is the pipe on which the program waits. Nothing else of the program's is kept open. */
gboolean
rs_collector_serve (RsCollector *self, pid_t pid, GError **error)
{
  if (!start_session (self, NULL, error))
    return FALSE;
  if (self->session == NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, _ ("Shared memory was refused"));
      return FALSE;
    }
  self->profile->paused_since_ns = rs_now_ns ();
  self->session->flags = 0;
  if (!rs_collector_attach (self, pid, error))
    return FALSE;
  self->profile->paused_since_ns = self->profile->origin_ns;
  printf ("%d\n", self->session->id);
  return (freopen ("/dev/null", "w", stdout) && freopen ("/dev/null", "w", stderr) && chdir ("/") == 0)
         || rs_fail_with_errno (error);
}

/* ---- Ending ---- */

/* Returns when the recording ended. If the program has, that is when its last thread did, however late we saw
 * it. */
static gint64
stop_following (RsCollector *self)
{
  g_autoptr (GList) processes = NULL;

  self->samplers->is_over = TRUE;
  rs_program_warn_of_survivors (&self->program);
  rs_collector_catch_up (self);
  processes = g_hash_table_get_values (self->roster->processes);
  /* Those that have exited come first, since their time is in their parents' totals. */
  for (GList *link = processes; link != NULL; link = link->next)
    if (g_queue_is_empty (&((RsLiveProcess *) link->data)->threads))
      rs_process_end (g_steal_pointer (&link->data), TRUE);
  for (GList *link = processes; link != NULL; link = link->next)
    if (link->data != NULL)
      rs_process_end (link->data, FALSE);
  return rs_live_profile_is_paused (self->profile)
             ? rs_now_ns ()
             : MAX (self->roster->last_end_ns, self->profile->origin_ns + 1);
}

/* A thread that does not stop in time is let go by our exit. */
static void
release_tracees (RsCollector *self)
{
  gint64 deadline_ns = rs_now_ns () + TIDY_PATIENCE_NS;

  while (rs_ptrace_sampler_tidy (self->samplers->ptrace) && rs_now_ns () < deadline_ns)
    {
      rs_signal_inbox_sleep (rs_now_ns () + self->samplers->rate.tick_ns);
      rs_control_obey_signals (self->control);
    }
}

static void
add_last_warnings (RsCollector *self)
{
  RsBuilder *builder = self->profile->builder;
  gulong n_bad_rules = self->images->n_bad_rules;
  gboolean is_empty = rs_builder_peek (builder)->n_threads == 0;

  if (self->calls != NULL)
    rs_call_tracer_finish (self->calls, self->session);
  if (self->session != NULL)
    rs_warn_of_absences (builder, self->session);
  if (n_bad_rules > 0)
    rs_builder_add_plural_warning (
        builder, "%lu stack is incomplete because of broken or unusual unwind data",
        "%lu stacks are incomplete because of broken or unusual unwind data", n_bad_rules, n_bad_rules);
  if (is_empty && (self->options.thread_patterns != NULL || self->options.process_patterns != NULL))
    rs_builder_add_warning (builder, N_ ("Nothing was recorded, because no thread matched the filters"));
  else if (is_empty && self->options.delay_ns > 0)
    rs_builder_add_warning (builder, N_ ("Nothing was recorded, because the program ended during the delay"));
}

/* Or -1 if the program did not come to its own end while it was recorded. */
static int
get_own_exit_code (const RsProgram *program)
{
  return program->has_exited && rs_program_is_over (program) && WIFEXITED (program->status)
             ? WEXITSTATUS (program->status)
             : -1;
}

static void
complete_snapshot (RsBuilder *snapshot, gpointer data)
{
  RsCollector *self = data;
  g_autoptr (RsCodeHeat) heat = rs_code_heat_new ();

  rs_events_complete_snapshot (snapshot, self->events);
  rs_code_heat_add (heat, rs_builder_peek (snapshot));
  rs_builder_keep_hot_code (snapshot, heat, self->images->modules, self->profile->user);
}

/* After the last samples. What is saved as a snapshot gets its code then. */
static void
keep_hot_code (RsCollector *self)
{
  RsLiveProfile *profile = self->profile;

  if (rs_output_get_flight_buffer (profile->output) != NULL && !self->options.is_relayed)
    return;
  rs_builder_keep_hot_code (profile->builder, profile->heat, self->images->modules, profile->user);
  rs_live_profile_flush (profile);
}

gboolean
rs_collector_record (RsCollector *self, GError **error)
{
  RsLiveProfile *profile = self->profile;
  gint64 end_ns;

  rs_output_set_completer (profile->output, complete_snapshot, self);
  rs_output_begin (profile->output);
  rs_control_start (self->control);
  profile->is_recording = TRUE;
  rs_collector_run_loop (self);
  profile->is_recording = FALSE;

  end_ns = stop_following (self);
  release_tracees (self);
  rs_wait_log_write (self->roster->waits, G_MAXINT64);
  rs_events_finish (self->events, end_ns);
  rs_collector_set_paused (self, FALSE);
  rs_builder_peek (profile->builder)->meta.end_ns = rs_live_profile_time (profile, end_ns);
  rs_program_note_outcome (&self->program);
  rs_samplers_finish_events (self->samplers);
  rs_note_run (profile->builder, &self->load, self->roster->cpu_ns, get_own_exit_code (&self->program));
  add_last_warnings (self);
  rs_live_profile_flush_for_saving (profile);
  keep_hot_code (self);
  end_session (self);

  if (!rs_output_finish (profile->output, error))
    return FALSE;
  if (self->samplers->has_been_refused && self->roster->n_samples == 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                           _ ("Recording failed: nothing could be sampled"));
      return FALSE;
    }
  return TRUE;
}

const RsProfile *
rs_collector_get_profile (RsCollector *self)
{
  return rs_builder_peek (self->profile->builder);
}

int
rs_collector_wait (RsCollector *self)
{
  const RsProgram *program = &self->program;

  /* Whoever reads the live stream need not wait with us. */
  g_clear_pointer (&self->profile->output, rs_output_free);
  while (rs_program_takes_signals (program))
    {
      rs_signal_inbox_sleep (rs_now_ns () + IDLE_SLEEP_NS);
      rs_control_obey_signals (self->control);
      rs_control_obey_commands (self->control);
    }
  return rs_get_shell_status (program->status);
}
