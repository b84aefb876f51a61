/* The summary's account of wall time: the headline, and how threads split theirs. */
#include "model/analysis/rs-summary-private.h"

#include <glib/gi18n.h>

#include "model/profile/rs-compared-runs.h"
#include "model/profile/rs-runs.h"
#include "model/stacks/rs-breakdown.h"

#define MAX_THREADS 4
/* Less than this share of a thread's time is not worth a mention. */
#define MIN_SHARE 0.02
#define OVERLOAD_SHARE 0.2
#define LEAST_OVERLOAD_NS (50 * RS_NS_PER_MS)

typedef struct
{
  RsThreadIndex thread;
  gboolean leads;
  guint n_others; /* Threads that were added to it. */
  double state_ns[RS_N_SHOWN_STATES];
  double total_ns;
} Split;

static Split
split_time (const RsProfile *profile, RsThreadIndex thread, RsRange range)
{
  Split split = { thread };

  rs_profile_split_shown_time (profile, thread, range, NULL, split.state_ns);
  for (RsShownState state = 0; state < RS_N_SHOWN_STATES; state++)
    split.total_ns += split.state_ns[state];
  return split;
}

static int
compare_splits (gconstpointer a_data, gconstpointer b_data)
{
  const Split *a = a_data, *b = b_data;

  return a->leads != b->leads ? b->leads - a->leads
                              : RS_COMPARE (b->state_ns[RS_STATE_RUNNING], a->state_ns[RS_STATE_RUNNING]);
}

static void
append_reasons (GString *text, const Split *split)
{
  guint n_reasons = 0;

  for (RsShownState state = RS_STATE_BLOCKED + 1; state < RS_N_SHOWN_STATES; state++)
    if (split->state_ns[state] >= split->total_ns * MIN_SHARE)
      g_string_append_printf (text, "%s%s %s", n_reasons++ == 0 ? " (" : ", ",
                              rs_shown_state_get_label (state),
                              rs_format_duration (split->state_ns[state]).text);
  if (n_reasons > 0)
    g_string_append_c (text, ')');
}

static void
add_split (RsSummary *self, const Split *split)
{
  double running_ns = split->state_ns[RS_STATE_RUNNING], runnable_ns = split->state_ns[RS_STATE_RUNNABLE];
  double blocked_ns = MAX (split->total_ns - running_ns - runnable_ns, 0);
  GString *detail = g_string_new (NULL);
  RsSummaryLine *line;

  if (self->profile->meta.flags & RS_PROFILE_RECORDED)
    g_string_printf (detail, _ ("%s running, %s waiting for a CPU, %s blocked"),
                     rs_format_duration (running_ns).text, rs_format_duration (runnable_ns).text,
                     rs_format_duration (blocked_ns).text);
  else
    g_string_printf (detail, _ ("%s running, %s not running"), rs_format_duration (running_ns).text,
                     rs_format_duration (runnable_ns + blocked_ns).text);
  append_reasons (detail, split);
  line =
      rs_summary_add_line (self, RS_SUMMARY_TIME, rs_format_duration (split->total_ns),
                           rs_summary_dup_threads_title (self->profile, split->thread, 1 + split->n_others),
                           g_string_free (detail, FALSE), RS_PROOF_FLAME);
  for (RsShownState state = 0; state < RS_N_SHOWN_STATES; state++)
    line->states[state] = split->state_ns[state] / split->total_ns;
  line->wall_ns = split->total_ns;
  line->proof.thread = split->n_others == 0 ? split->thread : RS_NONE;
  line->proof.weight = RS_WEIGHT_WALL;
}

static void
write_headline (RsSummary *self, const RsScope *scope, double cpu_ns)
{
  const RsProfile *profile = self->profile;
  const RsProcess *first = profile->n_processes > 0 ? profile->processes[0] : NULL;
  const RsRuns *runs = rs_profile_get_runs (profile);
  GString *text = g_string_new (NULL);

  if (runs->n_runs > 1 && rs_profile_get_comparison (profile) == NULL)
    {
      g_autofree char *description = rs_runs_describe (runs);

      g_string_append_printf (text, _ ("%s; in all "), description);
    }
  if (!(profile->meta.flags & RS_PROFILE_UNTIMED))
    g_string_append_printf (text, _ ("%s elapsed, "),
                            rs_format_duration (rs_scope_get_elapsed (scope, profile)).text);
  if (cpu_ns > 0)
    g_string_append_printf (text, _ ("%s of CPU time, "), rs_format_duration (cpu_ns).text);
  g_string_append_printf (text, ngettext ("%u thread", "%u threads", scope->n_threads), scope->n_threads);
  if (first != NULL && first->exit_signal != 0)
    g_string_append_printf (text, _ (", ended by signal %d (%s)"), first->exit_signal,
                            g_strsignal (first->exit_signal));
  else if (first != NULL && first->exit_code > 0)
    g_string_append_printf (text, _ (", exit status %d"), first->exit_code);
  self->headline = g_string_free (text, FALSE);
}

/* Threads also wait for a CPU behind each other. Other programs are to blame for no more than they used. */
static void
note_overload (RsSummary *self, const RsScope *scope, double cpu_ns, double runnable_ns)
{
  const RsRuns *runs = rs_profile_get_runs (self->profile);
  double elapsed_ns = rs_scope_get_elapsed (scope, self->profile), load = 0;

  for (guint run = 0; run < runs->n_runs; run++)
    load += MAX (runs->runs[run].other_load, 0) / 1000.0 / runs->n_runs;
  if (MIN (runnable_ns, MIN (runnable_ns / (runnable_ns + cpu_ns + 1), load) * elapsed_ns)
          >= elapsed_ns * OVERLOAD_SHARE
      && runnable_ns >= LEAST_OVERLOAD_NS)
    rs_summary_add_line (
        self, RS_SUMMARY_TIME, rs_format_duration (runnable_ns), g_strdup (_ ("The machine was overloaded")),
        g_strdup_printf (_ ("Threads waited this long for a CPU, while other programs kept %.1f CPUs busy"),
                         load),
        RS_PROOF_NONE);
}

/* The runs of a repeated recording each have the same threads. @by_name has 1 + the place of each name's
 * split. */
static gboolean
add_to_namesake (GArray *splits, GHashTable *by_name, RsStringIndex name, const Split *split)
{
  guint number = GPOINTER_TO_UINT (g_hash_table_lookup (by_name, GUINT_TO_POINTER (name)));
  Split *sum;

  if (number == 0)
    {
      g_hash_table_insert (by_name, GUINT_TO_POINTER (name), GUINT_TO_POINTER (splits->len + 1));
      return FALSE;
    }
  sum = &g_array_index (splits, Split, number - 1);
  sum->n_others++;
  sum->total_ns += split->total_ns;
  for (RsShownState state = 0; state < RS_N_SHOWN_STATES; state++)
    sum->state_ns[state] += split->state_ns[state];
  return TRUE;
}

/* Adding up all threads would let idle workers swamp the split, so it is given for the main thread and the
 * busiest. */
void
rs_summary_add_time (RsSummary *self, const RsScope *scope)
{
  const RsProfile *profile = self->profile;
  g_autoptr (GArray) splits = g_array_new (FALSE, FALSE, sizeof (Split));
  g_autoptr (GHashTable) by_name = g_hash_table_new (NULL, NULL);
  gboolean is_repeated = rs_profile_get_runs (profile)->n_runs > 1;
  gboolean has_leader = FALSE;
  double cpu_ns = 0, runnable_ns = 0;

  for (guint32 i = 0; i < scope->n_threads && !(profile->meta.flags & RS_PROFILE_UNTIMED); i++)
    if (profile->threads[scope->threads[i]]->flags & RS_THREAD_HAS_CPU)
      {
        Split split = split_time (profile, scope->threads[i], scope->range);

        if (split.total_ns == 0)
          continue;
        split.leads = !has_leader && profile->threads[split.thread]->flags & RS_THREAD_MAIN;
        has_leader |= split.leads;
        cpu_ns += split.state_ns[RS_STATE_RUNNING];
        runnable_ns += split.state_ns[RS_STATE_RUNNABLE];
        if (!is_repeated || !add_to_namesake (splits, by_name, profile->threads[split.thread]->name, &split))
          g_array_append_val (splits, split);
      }
  write_headline (self, scope, cpu_ns);
  self->titles[RS_SUMMARY_TIME] = g_strdup (_ ("Wall time"));
  g_array_sort (splits, compare_splits);
  for (guint i = 0; i < MIN (splits->len, MAX_THREADS); i++)
    if (i == 0 || g_array_index (splits, Split, i).state_ns[RS_STATE_RUNNING] > cpu_ns * MIN_SHARE)
      add_split (self, &g_array_index (splits, Split, i));
  note_overload (self, scope, cpu_ns, runnable_ns);
}
