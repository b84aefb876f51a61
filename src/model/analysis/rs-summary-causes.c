/* Why it took so long: the critical path, the chain of jobs on it, and the stalls. */
#include "model/analysis/rs-summary-private.h"

#include <glib/gi18n.h>

#include "model/markers/rs-marker-text.h"
#include "model/profile/rs-process-labels.h"
#include "model/profile/rs-runs.h"
#include "model/timeline/rs-jobs.h"
#include "model/waits/rs-causes.h"
#include "model/waits/rs-stalls.h"

#define CALLER_FUNCS 2
#define WAITER_FUNCS 2
/* Less than this share of the path is not worth a line. */
#define MIN_SHARE 0.03
#define NOTABLE_RUNNABLE_SHARE 0.1
#define MAX_STALLS 4
/* A stall that costs less is left out if it is also this many times below the costliest, or too small a
 * share. */
#define NOTICEABLE_NS (50 * RS_NS_PER_MS)
#define DWARFING_FACTOR 10

/* “The lock” if only its address is known. */
static const char *
name_lock (const RsProfile *profile, RsWaitRef wait)
{
  RsWaitTarget target = rs_wait_get_target (profile, wait);
  const char *object = rs_profile_get_string (profile, rs_wait_get_lock (profile, wait, target));

  if (target == RS_WAIT_ON_RUNTIME_LOCK)
    return rs_wait_target_get_noun (profile, target, rs_wait_get_table (profile, wait)->stack[wait.row]);
  return g_ascii_isalpha (*object) ? object : _ ("the lock");
}

static char *
dup_cause_title (const RsProfile *profile, const RsCause *cause)
{
  g_autofree char *text = rs_cause_dup_text (profile, cause);
  g_autofree char *waiter = NULL;

  if (cause->n_held_up == 0)
    return g_steal_pointer (&text);
  if (cause->n_held_up > 1)
    /* Translators: "asleep in flush, holding the lock that 3 threads need". */
    return g_strdup_printf (ngettext ("%s, holding %s that %u thread needs",
                                      "%s, holding %s that %u threads need", cause->n_held_up),
                            text, name_lock (profile, cause->held_up), cause->n_held_up);
  waiter = rs_profile_dup_thread_title (profile, cause->held_up.thread);
  return g_strdup_printf (_ ("%s, holding %s that %s needs"), text, name_lock (profile, cause->held_up),
                          waiter);
}

static char *
dup_cause_detail (const RsProfile *profile, const RsCause *cause, double whole_ns)
{
  GString *text = g_string_new (rs_format_share (cause->total_ns, whole_ns).text);
  g_autofree char *threads = rs_summary_dup_threads_title (profile, cause->thread, cause->n_threads);
  g_autofree char *callers =
      cause->stack != RS_NONE && cause->has_one_caller
          ? rs_profile_dup_callers (profile, profile->stacks.prefix[cause->stack], CALLER_FUNCS)
          : NULL;

  if (cause->runnable_ns >= cause->total_ns * NOTABLE_RUNNABLE_SHARE)
    g_string_append_printf (text, _ (", %s of it without a CPU"),
                            rs_format_duration (cause->runnable_ns).text);
  if (cause->wake == RS_WAKE_OUTSIDE || cause->wake == RS_WAKE_UNKNOWN)
    g_string_append (text, cause->wake == RS_WAKE_OUTSIDE ? _ (", ended from outside the recording")
                                                          : _ (", waker unknown"));
  if (profile->n_threads > 1)
    g_string_append_printf (text, ", %s", threads);
  if (callers != NULL)
    g_string_append_printf (text, _ (", called from %s"), callers);
  return g_string_free (text, FALSE);
}

void
rs_summary_add_causes (RsSummary *self, const RsScope *scope)
{
  const RsProfile *profile = self->profile;
  g_autoptr (GArray) causes = rs_causes_find (profile, scope);
  double whole_ns = 0;

  for (guint i = 0; i < causes->len; i++)
    whole_ns += g_array_index (causes, RsCause, i).total_ns;
  self->titles[RS_SUMMARY_CAUSES] = g_strdup_printf (
      scope->n_threads == profile->n_threads ? _ ("Why it took %s")
                                             : _ ("These threads’ %s on the critical path"),
      rs_format_duration (scope->n_threads == profile->n_threads ? rs_scope_get_elapsed (scope, profile)
                                                                 : whole_ns)
          .text);
  for (guint i = 0; i < MIN (causes->len, RS_SUMMARY_LINES)
                    && g_array_index (causes, RsCause, i).total_ns >= whole_ns * MIN_SHARE;
       i++)
    {
      const RsCause *cause = &g_array_index (causes, RsCause, i);
      RsSummaryLine *line;

      line = rs_summary_add_line (
          self, RS_SUMMARY_CAUSES,
          rs_format_estimate (cause->total_ns, cause->estimated_ns, RS_UNIT_NANOSECONDS),
          dup_cause_title (profile, cause), dup_cause_detail (profile, cause, whole_ns), RS_PROOF_FLAME);
      line->share = cause->total_ns / whole_ns;
      line->proof.weight = RS_WEIGHT_CRITICAL;
      line->proof.stack = cause->stack;
    }
}

static int
compare_critical_times (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const RsChainedJob *) b)->critical_ns, ((const RsChainedJob *) a)->critical_ns);
}

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const RsChainedJob *) a)->job, ((const RsChainedJob *) b)->job);
}

static void
add_job (RsSummary *self, const RsJob *job, gint64 critical_ns, gint64 whole_ns)
{
  RsSummaryLine *line = rs_summary_add_line (
      self, RS_SUMMARY_JOBS, rs_format_duration ((double) critical_ns),
      g_strdup (rs_profile_get_process_label (self->profile, job->busiest)),
      g_strdup_printf (_ ("from %s"), rs_summary_format_time (self, job->range.start_ns).text),
      RS_PROOF_PROCESSES);

  line->share = (double) critical_ns / (double) whole_ns;
  line->proof.thread = job->thread;
  line->proof.range = job->range;
}

static char *
dup_jobs_title (const RsJobs *jobs, RsRange range)
{
  double busy_ns = 0;
  guint n_jobs = 0;

  for (guint32 i = 0; i < jobs->n_jobs; i++)
    if (rs_ranges_overlap (jobs->jobs[i].range, range))
      {
        busy_ns += (double) rs_range_get_length (rs_ranges_intersect (jobs->jobs[i].range, range));
        n_jobs++;
      }
  return g_strdup_printf (ngettext ("The jobs that decided the end (of %u job, %.1f at a time)",
                                    "The jobs that decided the end (of %u jobs, %.1f at a time)", n_jobs),
                          n_jobs, busy_ns / (double) rs_range_get_length (range));
}

void
rs_summary_add_jobs (RsSummary *self, const RsScope *scope)
{
  const RsProfile *profile = self->profile;
  const RsJobs *jobs = profile->n_processes > 2 && scope->n_threads == profile->n_threads
                           ? rs_profile_get_jobs (profile)
                           : NULL;
  RsRange range = rs_ranges_intersect (scope->range, rs_profile_get_range (profile));
  g_autoptr (GArray) chain = NULL;
  gint64 chain_ns = 0, in_one_go_ns = 0, longest_ns;
  guint n_chained, n_shown = 0;

  if (jobs == NULL || jobs->n_jobs < 2 || rs_profile_get_runs (profile)->n_runs > 1)
    return;
  chain = rs_jobs_find_chain (profile, 0, scope->range);
  n_chained = chain->len;
  for (guint i = 0; i < chain->len; i++)
    {
      const RsChainedJob *link = &g_array_index (chain, RsChainedJob, i);

      chain_ns += link->critical_ns;
      in_one_go_ns += link->n_visits == 1 ? link->critical_ns : 0;
    }
  /* A server and its clients take turns, and make no chain. */
  if (in_one_go_ns <= rs_range_get_length (range) / 2)
    return;
  g_array_sort (chain, compare_critical_times);
  longest_ns = g_array_index (chain, RsChainedJob, 0).critical_ns;
  while (n_shown < MIN (n_chained, RS_SUMMARY_LINES)
         && (double) g_array_index (chain, RsChainedJob, n_shown).critical_ns
                >= (double) longest_ns * MIN_SHARE)
    n_shown++;
  g_array_sort (g_array_set_size (chain, n_shown), compare_starts);

  self->titles[RS_SUMMARY_JOBS] = dup_jobs_title (jobs, range);
  for (const RsChainedJob *link = (RsChainedJob *) chain->data; link < (RsChainedJob *) chain->data + n_shown;
       link++)
    {
      add_job (self, &jobs->jobs[link->job], link->critical_ns, rs_range_get_length (range));
      chain_ns -= link->critical_ns;
    }
  if (n_chained > n_shown)
    rs_summary_add_line (self, RS_SUMMARY_JOBS, rs_format_duration ((double) chain_ns),
                         g_strdup_printf (ngettext ("%u shorter job", "%u shorter jobs", n_chained - n_shown),
                                          n_chained - n_shown),
                         NULL, RS_PROOF_PROCESSES);
}

static char *
dup_stall_title (const RsProfile *profile, const RsStall *stall)
{
  g_autofree char *threads = rs_summary_dup_threads_title (profile, stall->longest.thread, stall->n_threads);
  g_autofree char *place =
      rs_profile_dup_place (profile, rs_stack_skip_waiting (profile, stall->wait.waiter.stack), WAITER_FUNCS);

  /* Translators: threads, a noun such as "a lock", and a function. */
  return g_strdup_printf (
      ngettext ("%s waited for %s in %s", "%s waited for %s in %s", stall->n_threads), threads,
      rs_wait_target_get_noun (profile, stall->wait.waiter.doing, stall->wait.waiter.stack), place);
}

static char *
dup_stall_detail (const RsSummary *self, const RsStall *stall)
{
  g_autofree char *holder = rs_wait_dup_holder_text (self->profile, &stall->wait);
  RsRange longest = rs_wait_get_range (self->profile, stall->longest);
  GString *text = g_string_new (holder);

  if (holder != NULL)
    g_string_append (text, ". ");
  if (stall->count == 1)
    g_string_append_printf (text, _ ("From %s"), rs_summary_format_time (self, longest.start_ns).text);
  else
    g_string_append_printf (text,
                            ngettext ("%s wait; the longest took %s, from %s",
                                      "%s waits; the longest took %s, from %s", stall->count),
                            rs_format_count (stall->count).text,
                            rs_format_duration ((double) rs_range_get_length (longest)).text,
                            rs_summary_format_time (self, longest.start_ns).text);
  if (stall->cost_ns > stall->total_ns * (1 + MIN_SHARE))
    g_string_append_printf (text, _ (". Others waited %s behind it"),
                            rs_format_duration (stall->cost_ns - stall->total_ns).text);
  return g_string_free (text, FALSE);
}

void
rs_summary_add_stalls (RsSummary *self, const RsScope *scope)
{
  g_autoptr (GArray) stalls = rs_stalls_find (self->profile, scope, MAX_STALLS);
  double most_ns = stalls->len > 0 ? g_array_index (stalls, RsStall, 0).cost_ns : 0;
  double least_ns = MIN (NOTICEABLE_NS, MAX (most_ns / DWARFING_FACTOR,
                                             rs_scope_get_elapsed (scope, self->profile) * MIN_SHARE));

  for (guint i = 0; i < stalls->len && g_array_index (stalls, RsStall, i).cost_ns >= least_ns; i++)
    {
      const RsStall *stall = &g_array_index (stalls, RsStall, i);
      RsSummaryLine *line = rs_summary_add_line (
          self, RS_SUMMARY_STALLS, rs_format_duration (stall->total_ns),
          dup_stall_title (self->profile, stall), dup_stall_detail (self, stall), RS_PROOF_STACK_CHART);

      line->proof.thread = stall->longest.thread;
      line->proof.other_thread = stall->wait.holder;
      line->proof.range = rs_wait_get_range (self->profile, stall->longest);
      line->proof.weight = RS_WEIGHT_WALL;
      line->proof.wait = stall->longest.row;
      line->proof.marker = rs_wait_find_marker (self->profile, stall->longest);
    }
}
