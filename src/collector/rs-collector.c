/* Setting a recording up and ending it. rs-collector-loop.c has what lies between. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/host/rs-permission-hint.h"
#include "collector/rs-collector-private.h"
#include "collector/rs-control-commands.h"
#include "collector/rs-preload.h"
#include "formats/io/rs-file-bytes.h"
#include "recorder/protocol/rs-injection.h"

/* A thread that ptrace has asked to stop may be long in getting a CPU. Our exit lets go of it too. */
#define RELEASE_PATIENCE_NS RS_NS_PER_S
#define NOTABLE_MISS_NS (50 * RS_NS_PER_MS)
#define IDLE_SLEEP_NS (50 * RS_NS_PER_MS)

RsCollector *
rs_collector_new (const RsRecordOptions *options, RsSayFunc say, GError **error)
{
  g_autoptr (RsCollector) self = g_new0 (RsCollector, 1);
  sigset_t signals;

  self->options = options;
  self->say = say;
  self->builder = rs_builder_new ();
  self->recycler = rs_row_reuse_new (self->builder);
  self->modules = rs_module_cache_new ();
  self->unwinder = rs_unwinder_new ();
  self->symbolizer = rs_symbolizer_new (self->builder);
  rs_symbolizer_limit_waiting (self->symbolizer, RS_SYMBOLIZER_QUICK_DWARF_SIZE);
  self->sources = rs_samplers_new (self);
  self->events = rs_events_new (self);
  self->requests = rs_requests_new (self);
  self->processes = g_hash_table_new (NULL, NULL);
  self->threads = g_hash_table_new (NULL, NULL);
  self->kin = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->active = g_ptr_array_new ();
  self->rows = g_array_new (FALSE, FALSE, sizeof (RsLedgerRow));
  self->root_process = RS_NONE;
  self->paused_since_ns = RS_NO_TIME;

  if (access ("/proc/self/schedstat", R_OK) != 0)
    {
      g_set_error_literal (
          error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
          _ ("Recording needs /proc, and a kernel that has /proc/self/schedstat (CONFIG_SCHED_INFO)"));
      return NULL;
    }
  if ((self->control = rs_control_new (self, error)) == NULL
      || (self->output = rs_output_new (options, self->builder, error)) == NULL)
    return NULL;
  rs_control_get_signals (&signals);
  rs_inheritance_set_aside (&self->inheritance, &signals);
  return g_steal_pointer (&self);
}

static void
end_session (RsCollector *self)
{
  if (self->session == NULL)
    return;
  rs_control_forget_session (self->control);
  g_clear_pointer (&self->pool, rs_session_reader_free);
  g_clear_pointer (&self->session, rs_session_destroy);
}

void
rs_collector_free (RsCollector *self)
{
  end_session (self);
  g_clear_pointer (&self->output, rs_output_free);
  g_clear_pointer (&self->control, rs_control_free);
  g_array_unref (self->rows);
  g_ptr_array_unref (self->active);
  g_hash_table_unref (self->kin);
  g_hash_table_unref (self->threads);
  g_hash_table_unref (self->processes);
  rs_requests_free (self->requests);
  rs_events_free (self->events);
  rs_samplers_free (self->sources);
  g_clear_pointer (&self->calls, rs_call_tracer_free);
  rs_symbolizer_free (self->symbolizer);
  rs_unwinder_free (self->unwinder);
  rs_module_cache_free (self->modules);
  rs_row_reuse_free (self->recycler);
  rs_builder_free (self->builder);
  g_free (self);
}

RsStackIndex
rs_collector_intern_label (RsCollector *self, RsStackIndex prefix, const char *label)
{
  RsStringIndex name = rs_builder_intern_string (self->builder, label, -1);

  return rs_builder_intern_stack (self->builder, prefix,
                                  rs_builder_intern_label (self->builder, name, RS_NONE));
}

RsStringIndex
rs_collector_intern_id (RsCollector *self, pid_t id)
{
  return rs_builder_intern_printf (self->builder, "%d", id);
}

gboolean
rs_filter_accepts (GStrv patterns, const char *name, pid_t id)
{
  char number[16];

  if (patterns == NULL)
    return TRUE;
  g_snprintf (number, sizeof number, "%d", id);
  for (; *patterns != NULL; patterns++)
    if (fnmatch (*patterns, name, FNM_CASEFOLD) == 0 || g_str_equal (*patterns, number))
      return TRUE;
  return FALSE;
}

static gint64
get_children_cpu_ns (void)
{
  struct rusage usage;

  getrusage (RUSAGE_CHILDREN, &usage);
  return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * RS_NS_PER_S
         + (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * RS_NS_PER_US;
}

static void
start_clock (RsCollector *self)
{
  RsProfileMeta *meta = &rs_builder_peek (self->builder)->meta;

  self->earlier_children_cpu_ns = get_children_cpu_ns ();
  self->origin_ns = rs_now_ns ();
  meta->start_time_ms = (double) g_get_real_time () / 1000;
  meta->start_ns = 0;
  meta->flags = RS_PROFILE_RECORDED;
  if (self->options->delay_ns > 0)
    rs_collector_set_paused (self, TRUE);
}

static gboolean
start_session (RsCollector *self, GError **error)
{
  if (!rs_preload_create_session (self->options, rs_samplers_get_timer_interval (self->sources),
                                  &self->session, error))
    return FALSE;
  if (self->session != NULL)
    self->pool = rs_session_reader_new (self);
  else
    rs_builder_add_warning (
        self->builder,
        N_ ("Shared memory was refused (%s), so short threads and the program’s own markers "
            "are missing"),
        strerrordesc_np (errno));
  return TRUE;
}

/* The environment that brings libringside into @program, if it can go there. It may lie in @out_buffer. */
static char **
prepare_environment (RsCollector *self, const char *program, gpointer *out_buffer)
{
  g_autofree char *path = g_find_program_in_path (program);
  RsInjection injection = { .possible = FALSE };

  if (self->session != NULL && self->options->trace.enabled)
    {
      self->calls = rs_call_tracer_new (&self->options->trace, self->modules, self->symbolizer, path);
      self->session->traces_calls = TRUE;
    }
  if (self->session != NULL && path != NULL)
    rs_injection_plan (&injection, self->session, AT_FDCWD, path);
  if (!injection.possible)
    return environ;
  *out_buffer = g_malloc (rs_injection_size (environ));
  return rs_injection_build (&injection, self->session, 0, environ, *out_buffer);
}

gboolean
rs_collector_launch (RsCollector *self, const char *const *arguments, GError **error)
{
  g_autofree char *name = g_path_get_basename (arguments[0]);
  g_autofree gpointer buffer = NULL;
  RsLiveThread *thread;
  char **environment, thread_name[16];

  if (!start_session (self, error))
    return FALSE;
  environment = prepare_environment (self, arguments[0], &buffer);
  start_clock (self);
  self->root_pid = rs_launch (arguments, (const char *const *) environment, &self->inheritance, error);
  if (self->root_pid < 0)
    return FALSE;

  rs_builder_peek (self->builder)->meta.product = rs_builder_intern_string (self->builder, name, -1);
  thread =
      rs_live_thread_new (rs_live_process_new_launched (self, arguments), self->root_pid, self->origin_ns, 0);
  g_strlcpy (thread_name, name, sizeof thread_name);
  rs_live_thread_set_name (thread, thread_name);
  return TRUE;
}

gboolean
rs_collector_attach (RsCollector *self, pid_t pid, GError **error)
{
  g_autofree char *maps = rs_proc_read_file (pid, "maps", NULL);
  g_autofree char *cause = NULL;
  RsLiveProcess *process = NULL;

  self->attached = TRUE;
  self->root_pid = (pid_t) rs_proc_read_status (pid, "Tgid", 10);
  start_clock (self);
  if (self->root_pid == 0 || self->root_pid == getpid ())
    cause = g_strdup (_ ("there is no such process"));
  else if (maps == NULL)
    cause = rs_describe_refusal (RS_SAMPLER_AUTO, pid, 0, EACCES);
  else if ((process = rs_live_process_discover (self, self->root_pid, 0)) == NULL)
    cause = g_strdup (_ ("it has ended"));

  if (process == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, _ ("Cannot record process %d: %s"), pid, cause);
      return FALSE;
    }
  rs_builder_peek (self->builder)->meta.product = rs_builder_intern_string (self->builder, process->name, -1);
  return TRUE;
}

/* Standard output is the pipe on which the program waits. Nothing else of the program's is kept open. */
gboolean
rs_collector_serve (RsCollector *self, pid_t pid, GError **error)
{
  if (!start_session (self, error))
    return FALSE;
  if (self->session == NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, _ ("Shared memory was refused"));
      return FALSE;
    }
  self->paused_since_ns = rs_now_ns ();
  self->session->flags = 0;
  if (!rs_collector_attach (self, pid, error))
    return FALSE;
  self->paused_since_ns = self->origin_ns;
  printf ("%d\n", self->session->id);
  return (freopen ("/dev/null", "w", stdout) && freopen ("/dev/null", "w", stderr) && chdir ("/") == 0)
         || rs_fail_with_errno (error);
}

static void
release_tracees (RsCollector *self)
{
  RsPtraceSampler *tracer = rs_samplers_get_tracer (self->sources);
  gint64 deadline_ns = rs_now_ns () + RELEASE_PATIENCE_NS;

  rs_ptrace_sampler_hurry (tracer);
  while (rs_ptrace_sampler_count_held (tracer) > 0 && rs_now_ns () < deadline_ns)
    {
      rs_control_sleep (self->control, deadline_ns);
      rs_control_obey_signals (self->control);
    }
}

static void
stop_following (RsCollector *self)
{
  g_autoptr (GList) processes = NULL;

  rs_collector_catch_up (self);
  processes = g_hash_table_get_values (self->processes);
  for (GList *link = processes; link != NULL; link = link->next)
    rs_live_process_end (link->data, ((RsLiveProcess *) link->data)->n_threads == 0);
}

/* The kernel sums the CPU time of all the children that were waited for. */
static void
check_cpu_total (RsCollector *self)
{
  gint64 total_ns = get_children_cpu_ns () - self->earlier_children_cpu_ns,
         missed_ns = total_ns - self->cpu_ns;

  if (self->root_ended && !self->attached && missed_ns > MAX (total_ns / 10, NOTABLE_MISS_NS))
    rs_builder_add_warning (
        self->builder,
        N_ ("%.2f s of CPU time is missing: it went to threads or processes that ended before it "
            "could be read"),
        (double) missed_ns / RS_NS_PER_S);
}

static void
note_outcome (RsCollector *self, gint64 end_ns)
{
  RsProfile *profile = rs_builder_peek (self->builder);

  profile->meta.end_ns = rs_collector_to_profile_time (self, end_ns);
  if (self->root_process != RS_NONE && self->root_ended && !self->attached)
    {
      RsProcess *root = profile->processes[self->root_process];

      root->exit_code = WIFEXITED (self->root_status) ? WEXITSTATUS (self->root_status) : -1;
      root->exit_signal = WIFSIGNALED (self->root_status) ? WTERMSIG (self->root_status) : 0;
    }
  if (self->calls != NULL && self->session != NULL)
    rs_call_tracer_finish (self->calls, self->session);
  check_cpu_total (self);
  if (self->n_bad_rules > 0)
    rs_builder_add_plural_warning (self->builder,
                                   "%lu stack is incomplete because of broken or unusual unwind data",
                                   "%lu stacks are incomplete because of broken or unusual unwind data",
                                   self->n_bad_rules, self->n_bad_rules);
  if (self->session != NULL && self->session->slots_refused > 0)
    rs_builder_add_warning (self->builder,
                            N_ ("There were too many threads or processes at once for the timer"));
  if (profile->n_threads == 0
      && (self->options->thread_patterns != NULL || self->options->process_patterns != NULL))
    rs_builder_add_warning (self->builder,
                            N_ ("Nothing was recorded, because no thread matched the filters"));
  else if (profile->n_threads == 0 && self->options->delay_ns > 0)
    rs_builder_add_warning (self->builder,
                            N_ ("Nothing was recorded, because the program ended during the delay"));
}

gboolean
rs_collector_record (RsCollector *self, GError **error)
{
  rs_output_set_completer (self->output, rs_events_complete_snapshot, self->events);
  rs_output_begin (self->output);
  rs_control_start (self->control);
  self->recording = TRUE;
  rs_collector_run_loop (self);
  self->recording = FALSE;

  release_tracees (self);
  stop_following (self);
  rs_events_finish (self->events);
  rs_collector_set_paused (self, FALSE);
  note_outcome (self, rs_now_ns ());
  rs_output_resend_frames (self->output, rs_symbolizer_apply_late_names (self->symbolizer));
  rs_collector_flush (self);
  end_session (self);

  if (!rs_output_finish (self->output, error))
    return FALSE;
  if (self->sampling_refused && self->n_samples == 0)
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
  return rs_builder_peek (self->builder);
}

int
rs_collector_wait (RsCollector *self)
{
  /* Whoever reads the live stream need not wait with us. */
  g_clear_pointer (&self->output, rs_output_free);
  while (!self->attached && !self->root_ended)
    {
      rs_control_sleep (self->control, rs_now_ns () + IDLE_SLEEP_NS);
      rs_control_obey_signals (self->control);
      rs_control_obey_commands (self->control);
    }
  return WIFSIGNALED (self->root_status) ? 128 + WTERMSIG (self->root_status)
                                         : WEXITSTATUS (self->root_status);
}
