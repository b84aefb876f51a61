#include "collector/host/rs-permission-hint.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

#include "collector/host/rs-proc.h"

static int
read_setting (const char *path)
{
  g_autofree char *text = NULL;

  return g_file_get_contents (path, &text, NULL, NULL) ? (int) g_ascii_strtoll (text, NULL, 10) : 0;
}

static gboolean
is_private (pid_t tid)
{
  g_autofree char *executable = rs_proc_read_link (tid, "exe");

  return executable == NULL && errno == EACCES;
}

char *
rs_describe_perf_refusal (int error, gboolean needs_kernel)
{
  int level = read_setting ("/proc/sys/kernel/perf_event_paranoid"), needed = needs_kernel ? 1 : 2;

  if (error == ENOMEM)
    return g_strdup (_ ("perf events need more locked memory than “ulimit -l” allows"));
  if (error != EACCES && error != EPERM)
    return g_strdup_printf (_ ("perf events are not available (%s)"), g_strerror (error));
  if (level > needed)
    return g_strdup_printf (_ ("perf events need kernel.perf_event_paranoid at %d or less, and it is %d"),
                            needed, level);
  return g_strdup (_ ("perf events are forbidden by a container or a security policy"));
}

static char *
describe_ptrace (pid_t tid, int error)
{
  int scope = read_setting ("/proc/sys/kernel/yama/ptrace_scope");
  guint64 tracer = rs_proc_read_status (tid, "TracerPid", 10);

  if (tracer != 0)
    return g_strdup_printf (_ ("ptrace is taken by process %d"), (int) tracer);
  if (error != EACCES && error != EPERM)
    return g_strdup_printf (_ ("ptrace is not available (%s)"), g_strerror (error));
  if (scope > 0)
    return g_strdup_printf (_ ("ptrace needs kernel.yama.ptrace_scope at 0, and it is %d"), scope);
  return g_strdup (_ ("ptrace is forbidden by a container or a security policy"));
}

char *
rs_describe_refusal (RsSampler sampler, pid_t tid, int perf_error, int ptrace_error)
{
  g_autofree char *perf = perf_error != 0 ? rs_describe_perf_refusal (perf_error, FALSE) : NULL;
  g_autofree char *ptrace = ptrace_error != 0 ? describe_ptrace (tid, ptrace_error) : NULL;

  if (sampler == RS_SAMPLER_TIMER)
    return g_strdup (_ ("libringside’s timer does not run in it; try --sampler auto"));
  if (is_private (tid))
    return g_strdup (
        _ ("it belongs to another user or has made itself unreadable, which only root can pass"));
  if (perf != NULL && ptrace != NULL)
    return g_strconcat (perf, "; ", ptrace, NULL);
  return perf != NULL ? g_steal_pointer (&perf) : g_steal_pointer (&ptrace);
}
