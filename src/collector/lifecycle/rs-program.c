#include "collector/lifecycle/rs-program.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/host/rs-permission-hint.h"
#include "collector/host/rs-signal-inbox.h"
#include "collector/sampling/rs-thread-poller.h"
#include "collector/sampling/rs-thread-sampler.h"

#define NOTABLE_MISS_NS (50 * RS_NS_PER_MS)
/* A program that ends within these has done next to nothing. An interpreter needs about that to start. */
#define BACKGROUND_ELAPSED_NS (500 * RS_NS_PER_MS)
#define BACKGROUND_CPU_NS (100 * RS_NS_PER_MS)
/* A descendant that ends within this was only tidying up, as a sandbox's first process does. */
#define BACKGROUND_NOTICE_NS (100 * RS_NS_PER_MS)
/* The last process of a pipeline, or one that was just told to end, needs a moment more than the program. */
#define SURVIVOR_GRACE_NS (20 * RS_NS_PER_MS)
#define MAX_NAMED_SURVIVORS 8

static gint64
get_children_cpu_ns (void)
{
  struct rusage usage;

  getrusage (RUSAGE_CHILDREN, &usage);
  return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * RS_NS_PER_S
         + (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * RS_NS_PER_US;
}

void
rs_program_init (RsProgram *self, RsDiscovery *discovery)
{
  sigset_t signals;

  *self = (RsProgram){ discovery, discovery->follower->roster,
                       .earlier_children_cpu_ns = get_children_cpu_ns () };
  rs_signal_inbox_get_signals (&signals);
  rs_inheritance_set_aside (&self->inheritance, &signals);
}

static void
set_product (RsProgram *self, const char *name)
{
  RsBuilder *builder = self->roster->profile->builder;

  rs_builder_peek (builder)->meta.product = rs_builder_intern_string (builder, name, -1);
}

static void
await_exec (pid_t pid, gpointer ptrace_sampler)
{
  rs_ptrace_sampler_await_exec (ptrace_sampler, pid);
}

gboolean
rs_program_launch (RsProgram *self, const char *const *arguments, const char *const *environment,
                   gboolean is_traced, GError **error)
{
  const RsFollower *follower = self->discovery->follower;
  gint64 start_ns = self->roster->profile->origin_ns;
  pid_t pid = rs_launch (arguments, environment, &self->inheritance, is_traced ? await_exec : NULL,
                         follower->samplers->ptrace, error);
  RsLiveProcess *process;
  char thread_name[16];

  if (pid < 0)
    return FALSE;
  self->roster->root_pid = pid;
  process = rs_process_begin (follower, pid, 0, NULL, start_ns);
  rs_live_process_describe_launch (process, arguments);
  set_product (self, process->name);
  g_strlcpy (thread_name, process->name, sizeof thread_name);
  rs_live_thread_set_name (rs_thread_begin (follower, process, pid, RS_FIRST_READING (start_ns, 0)),
                           thread_name);
  return TRUE;
}

gboolean
rs_program_attach (RsProgram *self, pid_t pid, GError **error)
{
  g_autofree char *maps = rs_proc_read_file (pid, "maps", NULL);
  g_autofree char *cause = NULL;
  RsLiveProcess *process = NULL;
  RsRoster *roster = self->roster;

  roster->is_attached = TRUE;
  roster->root_pid = (pid_t) rs_proc_read_status (pid, "Tgid", 10);
  if (roster->root_pid == 0 || roster->root_pid == getpid ())
    cause = g_strdup (_ ("there is no such process"));
  else if (maps == NULL)
    cause = rs_describe_ptrace_refusal (pid, FALSE, EACCES);
  else if ((process = rs_discovery_add_process (self->discovery, roster->root_pid, 0)) == NULL)
    cause = g_strdup (_ ("it has ended"));

  if (process == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, _ ("Cannot record process %d: %s"), pid, cause);
      return FALSE;
    }
  set_product (self, process->name);
  return TRUE;
}

/* ---- Children ---- */

static void
take_stop (RsProgram *self, pid_t tid, int status)
{
  RsPtraceSampler *ptrace = self->discovery->follower->samplers->ptrace;
  RsRegisters registers;
  RsStopKind kind = rs_ptrace_sampler_begin_stop (ptrace, tid, status, &registers);
  RsLiveThread *thread = rs_roster_find_thread (self->roster, tid);
  RsLiveProcess *process;

  if (kind == RS_STOP_TICK && thread != NULL)
    {
      rs_thread_sampler_take_stop (thread->sampler, &registers);
      return;
    }
  if (kind == RS_STOP_EXEC)
    rs_session_reader_drain (self->discovery->session);
  if (kind == RS_STOP_EXEC && (process = rs_roster_find_process (self->roster, tid)) != NULL)
    rs_process_replace_image (process, NULL, rs_now_ns ());
  rs_ptrace_sampler_end_stop (ptrace);
}

static gboolean
take_exit (RsProgram *self, pid_t tid)
{
  RsLiveProcess *process;
  RsLiveThread *thread;
  struct rusage usage, own_usage;
  RsProcStat stat;
  gboolean had_children;
  int status;

  /* Until it is reaped, its clocks can be read for the last time. */
  rs_session_reader_drain (self->discovery->session);
  if ((thread = rs_roster_find_thread (self->roster, tid)) != NULL)
    {
      rs_thread_poller_poll (thread->poller);
      rs_usage_read_zombie (thread);
    }
  had_children = !rs_proc_read_stat (tid, 0, &stat) || stat.has_reaped;
  if (wait4 (tid, &status, WNOHANG | __WALL, &usage) <= 0)
    return FALSE;
  /* The kernel's figure also covers the children that it reaped, and the copy of us that it began as. */
  getrusage (RUSAGE_SELF, &own_usage);
  if (had_children || tid != self->roster->root_pid || usage.ru_maxrss <= own_usage.ru_maxrss)
    usage.ru_maxrss = 0;
  if ((process = rs_roster_find_process (self->roster, tid)) != NULL)
    rs_usage_note_reaped (process, status, usage.ru_maxrss * 1024);
  rs_ptrace_sampler_forget (self->discovery->follower->samplers->ptrace, tid);
  if (tid == self->roster->root_pid && !self->roster->is_attached && !self->has_exited)
    {
      self->has_exited = TRUE;
      self->status = status;
    }
  return TRUE;
}

void
rs_program_reap (RsProgram *self)
{
  siginfo_t child;

  while (waitid (P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && child.si_pid != 0)
    if (child.si_code == CLD_TRAPPED)
      take_stop (self, child.si_pid, child.si_status);
    else if (!take_exit (self, child.si_pid))
      break;
}

/* Every descendant becomes our child when its parent ends. */
static gboolean
has_children (void)
{
  siginfo_t child;

  return waitid (P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

gboolean
rs_program_follow_into_background (RsProgram *self)
{
  if (self->has_exited && !self->has_gone_to_background && self->status == 0 && has_children ()
      && rs_now_ns () - self->roster->profile->origin_ns <= BACKGROUND_ELAPSED_NS
      && get_children_cpu_ns () - self->earlier_children_cpu_ns <= BACKGROUND_CPU_NS)
    {
      rs_discovery_add_orphans (self->discovery);
      self->has_gone_to_background = TRUE;
      self->notice_due_ns = rs_now_ns () + BACKGROUND_NOTICE_NS;
    }
  if (self->notice_due_ns == 0 || rs_now_ns () < self->notice_due_ns || !has_children ())
    return FALSE;
  self->notice_due_ns = 0;
  return TRUE;
}

gboolean
rs_program_is_over (const RsProgram *self)
{
  if (self->roster->is_attached)
    return rs_roster_find_process (self->roster, self->roster->root_pid) == NULL;
  return self->has_gone_to_background ? !has_children () : self->has_exited;
}

/* ---- Signals ---- */

gboolean
rs_program_takes_signals (const RsProgram *self)
{
  return !self->roster->is_attached && !self->has_exited;
}

void
rs_program_send_signal (RsProgram *self, int signal)
{
  pid_t root = self->roster->root_pid, group = getpgid (root);
  GHashTableIter iter;
  RsLiveProcess *process;

  if (group < 0)
    return;
  kill (root, signal);
  g_hash_table_iter_init (&iter, self->roster->processes);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &process))
    if (process->pid != root && getpgid (process->pid) == group && rs_proc_is_descendant (process->pid))
      kill (process->pid, signal);
}

gboolean
rs_program_may_have_signalled_group (RsProgram *self, pid_t sender)
{
  pid_t group = getpgid (sender);

  if (sender == 0 || (group >= 0 && group != getpgrp ()))
    return FALSE;
  if (rs_proc_is_descendant (sender))
    return TRUE;
  /* It may be gone already. */
  rs_session_reader_drain (self->discovery->session);
  return rs_roster_knows_process (self->roster, sender);
}

/* ---- The end ---- */

void
rs_program_warn_of_survivors (RsProgram *self)
{
  gint64 deadline_ns = rs_now_ns () + SURVIVOR_GRACE_NS;
  RsBuilder *builder = self->roster->profile->builder;
  guint n_survivors = 0;

  if (!self->has_exited || self->has_gone_to_background)
    return;
  while (has_children () && rs_now_ns () < deadline_ns)
    {
      g_usleep (G_TIME_SPAN_MILLISECOND);
      rs_program_reap (self);
    }
  if (!has_children ())
    return;
  rs_session_reader_drain (self->discovery->session);
  rs_discovery_add_orphans (self->discovery);
  rs_discovery_poll_all (self->discovery);
  for (GList *link = self->roster->thread_list.head; link != NULL; link = link->next)
    {
      RsLiveProcess *process = ((RsLiveThread *) link->data)->process;

      if (link->data == g_queue_peek_head (&process->threads) && n_survivors++ < MAX_NAMED_SURVIVORS)
        rs_builder_add_warning (builder,
                                N_ ("“%s” (process %d) outlived the program, and was not waited for"),
                                process->name, process->pid);
    }
  if (n_survivors > MAX_NAMED_SURVIVORS)
    rs_builder_add_warning (builder, N_ ("Further processes outlived the program"));
}

void
rs_program_note_outcome (RsProgram *self)
{
  RsBuilder *builder = self->roster->profile->builder;
  RsProcess *root = self->roster->root_process != RS_NONE
                        ? rs_builder_peek (builder)->processes[self->roster->root_process]
                        : NULL;
  /* The kernel sums the CPU time of all the children that were waited for. */
  gint64 total_ns = get_children_cpu_ns () - self->earlier_children_cpu_ns,
         missed_ns = total_ns - self->roster->cpu_ns;

  if (!self->has_exited)
    return;
  /* A flight recording gives the row of a program that went into the background to another. */
  if (root != NULL && root->pid == rs_live_profile_intern_id (self->roster->profile, self->roster->root_pid))
    {
      root->exit_code = WIFEXITED (self->status) ? WEXITSTATUS (self->status) : -1;
      root->exit_signal = WIFSIGNALED (self->status) ? WTERMSIG (self->status) : 0;
    }
  if (missed_ns > MAX (total_ns / 10, NOTABLE_MISS_NS))
    rs_builder_add_warning (
        builder,
        N_ ("%.2f s of CPU time is missing: it went to threads or processes that ended before it "
            "could be read"),
        (double) missed_ns / RS_NS_PER_S);
}
