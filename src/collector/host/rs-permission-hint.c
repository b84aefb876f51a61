#include "collector/host/rs-permission-hint.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <linux/capability.h>
#include <unistd.h>

#include "collector/host/rs-proc.h"

#define PERF_PARANOID_FOR_KERNEL 1

/* Who may use ptrace at each value of kernel.yama.ptrace_scope. */
enum
{
  SCOPE_SAME_USER,
  SCOPE_ANCESTORS,
  SCOPE_ADMINISTRATORS,
  SCOPE_NOBODY,
};

static int
read_setting (const char *path)
{
  g_autofree char *text = NULL;

  return g_file_get_contents (path, &text, NULL, NULL) ? (int) g_ascii_strtoll (text, NULL, 10) : 0;
}

int
rs_read_perf_paranoid (void)
{
  return read_setting ("/proc/sys/kernel/perf_event_paranoid");
}

int
rs_read_ptrace_scope (void)
{
  return read_setting ("/proc/sys/kernel/yama/ptrace_scope");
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
  int level = rs_read_perf_paranoid ();
  int needed = needs_kernel ? PERF_PARANOID_FOR_KERNEL : RS_PERF_PARANOID_FOR_USER_CODE;

  if (error == ENOMEM)
    return g_strdup (_ ("perf events need more locked memory than “ulimit -l” allows"));
  if (error != EACCES && error != EPERM)
    return g_strdup_printf (_ ("perf events are not available (%s)"), g_strerror (error));
  if (level > needed)
    return g_strdup_printf (_ ("perf events need kernel.perf_event_paranoid at %d or less, and it is %d"),
                            needed, level);
  return g_strdup (_ ("perf events are forbidden by a container or a security policy"));
}

static int
find_needed_scope (pid_t tid, gboolean names_us)
{
  if (rs_proc_read_status (getpid (), "CapEff", 16) & (1 << CAP_SYS_PTRACE))
    return SCOPE_ADMINISTRATORS;
  return names_us || rs_proc_is_descendant (tid) ? SCOPE_ANCESTORS : SCOPE_SAME_USER;
}

static char *
describe_privacy (void)
{
  return g_strdup (_ ("it belongs to another user or has made itself unreadable, which only root can pass"));
}

char *
rs_describe_ptrace_refusal (pid_t tid, gboolean names_us, int error)
{
  int scope = rs_read_ptrace_scope (), needed = find_needed_scope (tid, names_us);

  if (error != EACCES && error != EPERM)
    return g_strdup_printf (_ ("ptrace is not available (%s)"), g_strerror (error));
  if (is_private (tid))
    return describe_privacy ();
  if (scope <= needed)
    return g_strdup (_ ("ptrace is forbidden by a container or a security policy"));
  return g_strdup_printf (
      scope == SCOPE_NOBODY
          ? _ ("ptrace needs kernel.yama.ptrace_scope at %d, and it is %d, which only a reboot can lower")
          : _ ("ptrace needs kernel.yama.ptrace_scope at %d, and it is %d"),
      needed, scope);
}

static char *
describe_ptrace (pid_t tid, gboolean names_us, int error)
{
  int tracer = (int) rs_proc_read_status (tid, "TracerPid", 10);

  return tracer != 0 ? g_strdup_printf (_ ("ptrace is taken by process %d"), tracer)
                     : rs_describe_ptrace_refusal (tid, names_us, error);
}

char *
rs_describe_refusal (RsSampler sampler, pid_t tid, gboolean names_us, int perf_error, int ptrace_error)
{
  g_autofree char *perf = perf_error != 0 ? rs_describe_perf_refusal (perf_error, FALSE) : NULL;
  g_autofree char *ptrace = ptrace_error != 0 ? describe_ptrace (tid, names_us, ptrace_error) : NULL;

  if (sampler == RS_SAMPLER_TIMER)
    return g_strdup (_ ("libringside’s timer does not run in it; try --sampler auto"));
  if (is_private (tid))
    return describe_privacy ();
  if (perf != NULL && ptrace != NULL)
    return g_strconcat (perf, "; ", ptrace, NULL);
  return perf != NULL ? g_steal_pointer (&perf) : g_steal_pointer (&ptrace);
}

/* A profile holds its warnings in English, whoever recorded it. */
const char *
rs_next_refusal (const RsProfile *profile, guint32 *row)
{
  static const char *const causes[] = { "kernel.perf_event_paranoid", "kernel.yama.ptrace_scope", "ulimit -l",
                                        "a security policy", "only root" };

  while (*row < profile->warnings.rows.length)
    {
      RsStringIndex text = profile->warnings.text[(*row)++];

      for (gsize i = 0; i < G_N_ELEMENTS (causes); i++)
        if (strstr (rs_profile_get_string (profile, text), causes[i]) != NULL)
          return rs_profile_translate (profile, text);
    }
  return NULL;
}
