#include "collector/sampling/rs-sampler-warnings.h"

#include <glib/gi18n.h>

#include "collector/host/rs-permission-hint.h"

const char *
rs_ptrace_status_describe (RsPtraceStatus status)
{
  static const char *const clauses[] = {
    [RS_PTRACE_NO_SAFE_STOP] =
        N_ ("ptrace found no moment at which to stop it without cutting a system call short"),
    [RS_PTRACE_NO_SIGNAL] = N_ ("ptrace needs SIGWINCH or SIGURG, and it blocks or handles both"),
    [RS_PTRACE_HAS_CHILDREN] = N_ ("under ptrace, the end of one of its children would interrupt it"),
    [RS_PTRACE_OTHER_TRACER] = N_ ("ptrace is in use by a debugger or another tracer"),
    [RS_PTRACE_SANDBOXED] = N_ ("its seccomp filter might punish the timer that ptrace needs"),
    [RS_PTRACE_COUNTS_CALLS] = N_ ("ptrace cannot be used while its system calls are counted"),
    [RS_PTRACE_UNSUPPORTED] = N_ ("ptrace cannot give this kind of process a timer"),
    [RS_PTRACE_REFUSED] = N_ ("ptrace is refused"),
  };

  return clauses[status];
}

/* libringside lets the collector in wherever it is no ancestor. */
static gboolean
names_us (const RsLiveThread *thread)
{
  return thread->process->image->slot != NULL;
}

static char *
dup_warning (const RsLiveThread *thread, RsShortfall shortfall, int perf_error, RsPtraceStatus status,
             int ptrace_error)
{
  RsSampler requested = thread->roster->options->sampler;
  gboolean blames_ptrace = shortfall == RS_SHORTFALL_UNSAMPLED && status != RS_PTRACE_REFUSED
                           && status != RS_PTRACE_SAMPLING
                           && (requested == RS_SAMPLER_AUTO || requested == RS_SAMPLER_PTRACE);
  g_autofree char *refusal = rs_describe_refusal (requested, thread->tid, names_us (thread), perf_error,
                                                  status == RS_PTRACE_REFUSED ? ptrace_error : 0);
  const char *clause = blames_ptrace ? _ (rs_ptrace_status_describe (status)) : NULL;
  g_autofree char *cause = refusal != NULL
                               ? g_strjoin ("; ", refusal, clause, NULL)
                               : g_strdup (clause ?: _ ("perf events cannot see its whole stack"));

  if (blames_ptrace && status < RS_PTRACE_SANDBOXED)
    return g_strdup_printf (_ ("“%s” is partly unsampled: %s"), thread->process->name, cause);
  if (shortfall == RS_SHORTFALL_UNSAMPLED)
    return g_strdup_printf (_ ("“%s” could not be sampled: %s"), thread->process->name, cause);
  return g_strdup_printf (shortfall == RS_SHORTFALL_TICK_RATE
                              ? _ ("“%s” was sampled at the kernel’s tick only: %s")
                              : _ ("“%s” keeps step with the kernel’s tick, so its shares may be wrong: %s"),
                          thread->process->name, cause);
}

static void
add_warning (RsLiveThread *thread, const char *english, const char *translated)
{
  rs_i18n_remember (english, translated);
  rs_builder_add_warning_text (thread->profile->builder, english);
}

void
rs_warn_of_shortfall (RsLiveThread *thread, RsShortfall shortfall, int perf_error,
                      RsPtraceStatus ptrace_status, int ptrace_error)
{
  g_autofree char *translated = dup_warning (thread, shortfall, perf_error, ptrace_status, ptrace_error);
  locale_t users = rs_i18n_enter_english ();
  g_autofree char *english = dup_warning (thread, shortfall, perf_error, ptrace_status, ptrace_error);

  rs_i18n_leave_english (users);
  add_warning (thread, english, translated);
}

static char *
dup_hidden_waits (const RsLiveThread *thread)
{
  g_autofree char *cause = rs_describe_ptrace_refusal (thread->tid, names_us (thread), EACCES);

  return g_strdup_printf (thread->process->closed_to_library ? _ ("The waits of “%s” have no stacks: %s")
                                                             : _ ("Some waits of “%s” have no stacks: %s"),
                          thread->process->name, cause);
}

void
rs_warn_of_hidden_waits (RsLiveThread *thread)
{
  g_autofree char *translated = dup_hidden_waits (thread);
  locale_t users = rs_i18n_enter_english ();
  g_autofree char *english = dup_hidden_waits (thread);

  rs_i18n_leave_english (users);
  add_warning (thread, english, translated);
}
