/* The kernel's share, where it matters. */
#include "model/analysis/rs-summary-private.h"

#include <glib/gi18n.h>

#include "model/waits/rs-kernel-share.h"

#define MIN_SYSTEM_SHARE 0.2
#define MIN_SYSTEM_NS (20 * RS_NS_PER_MS)
#define MAX_CALLS 3

static void
add_usage (RsSummary *self, const RsUsage *usage, gboolean has_calls)
{
  GString *detail = g_string_new (NULL);
  double faults = (double) usage->minor_faults + (double) usage->major_faults;

  g_string_printf (
      detail, _ ("%s of the CPU time; page faults: %s"),
      rs_format_share ((double) usage->system_ns, (double) usage->system_ns + (double) usage->user_ns).text,
      rs_format_count (faults).text);
  if (!has_calls)
    g_string_append (detail, _ ("; record --syscalls names the calls"));
  rs_summary_add_line (self, RS_SUMMARY_KERNEL, rs_format_duration ((double) usage->system_ns),
                       g_strdup (_ ("System time")), g_string_free (detail, FALSE), RS_PROOF_THREADS);
}

static void
add_call (RsSummary *self, const RsSyscallTotal *call)
{
  rs_summary_add_line (self, RS_SUMMARY_KERNEL, rs_format_duration (call->total_ns),
                       g_strdup (rs_profile_get_string (self->profile, call->name)),
                       g_strdup_printf (ngettext ("%s call", "%s calls", call->count),
                                        rs_format_count ((double) call->count).text),
                       RS_PROOF_SYSCALLS);
}

void
rs_summary_add_kernel (RsSummary *self, const RsScope *scope)
{
  RsUsage usage = rs_scope_sum_usage (scope, self->profile);
  g_autoptr (GArray) found = rs_syscalls_list (self->profile, scope);
  const RsSyscallTotal *calls = (const RsSyscallTotal *) found->data;
  guint commonest = 0;

  self->titles[RS_SUMMARY_KERNEL] = g_strdup (_ ("In the kernel"));
  if (usage.system_ns >= MIN_SYSTEM_NS
      && (double) usage.system_ns >= ((double) usage.system_ns + (double) usage.user_ns) * MIN_SYSTEM_SHARE)
    add_usage (self, &usage, found->len > 0);
  /* The calls that take longest are often only idle. */
  for (guint i = 0; i < found->len; i++)
    commonest = calls[i].count > calls[commonest].count ? i : commonest;
  for (guint i = 0; i < found->len; i++)
    if (i < MAX_CALLS || i == commonest)
      add_call (self, &calls[i]);
}
