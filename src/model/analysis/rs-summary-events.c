/* The summary's slowest markers and tasks, and peak memory. */
#include "model/analysis/rs-summary-private.h"

#include <glib/gi18n.h>

#include "model/markers/rs-marker-stats.h"
#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-recorded-names.h"
#include "model/markers/rs-tasks.h"
#include "model/markers/rs-waits.h"
#include "model/memory/rs-counter-peak.h"
#include "model/profile/rs-process-labels.h"
#include "model/profile/rs-runs.h"

#define MAX_TASKS 3
#define MAX_COUNTERS 3

static void
point_at_marker (RsSummaryLine *line, const RsProfile *profile, RsMarkerRef marker)
{
  line->proof.thread = marker.thread;
  line->proof.marker = marker.row;
  line->proof.range = rs_marker_get_range (profile, marker);
}

static int
compare_longest (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const RsMarkerStats *) b)->durations.max_ns,
                     ((const RsMarkerStats *) a)->durations.max_ns);
}

/* These have sections of their own, or only tell that time passed. */
static gboolean
is_told_elsewhere (const RsProfile *profile, RsMarkerRef marker)
{
  static const char *const types[] = { RS_WAIT_TYPE,
                                       RS_LONG_WAIT_TYPE,
                                       RS_LOOP_TURN_TYPE,
                                       RS_PAUSE_TYPE,
                                       RS_SYSCALL_TYPE,
                                       RS_SCREENSHOT_TYPE,
                                       "Awake",
                                       "Timer",
                                       "CSSAnimation",
                                       "CSSTransition",
                                       NULL };
  RsCategoryIndex category = profile->threads[marker.thread]->markers.category[marker.row];

  return profile->categories.color[category] == RS_COLOR_TRANSPARENT
         || g_strv_contains (types, rs_marker_get_type_name (profile, marker))
         || rs_profile_find_task (profile, marker) != NULL;
}

void
rs_summary_add_markers (RsSummary *self, const RsScope *scope)
{
  const RsProfile *profile = self->profile;
  g_autoptr (RsMarkerSet) set =
      rs_marker_set_new (profile, &(RsMarkerFilter){ scope->threads, scope->n_threads, scope->range }, NULL);
  g_autoptr (GArray) stats = rs_marker_stats_new (set, NULL);

  self->titles[RS_SUMMARY_MARKERS] = g_strdup (_ ("Slowest markers"));
  g_array_sort (stats, compare_longest);
  for (guint i = 0; i < stats->len && self->lines[RS_SUMMARY_MARKERS]->len < RS_SUMMARY_LINES; i++)
    {
      const RsMarkerStats *row = &g_array_index (stats, RsMarkerStats, i);
      GString *detail;

      if (row->durations.max_ns == 0 || is_told_elsewhere (profile, row->longest))
        continue;
      detail = g_string_new (rs_profile_get_thread_name (profile, row->longest.thread));
      if (row->durations.count > 1)
        g_string_append_printf (detail, _ (", longest of %s, median %s"),
                                rs_format_count ((double) row->durations.count).text,
                                rs_format_duration ((double) row->durations.median_ns).text);
      point_at_marker (rs_summary_add_line (self, RS_SUMMARY_MARKERS,
                                            rs_format_duration ((double) row->durations.max_ns),
                                            g_strdup (rs_marker_get_title (profile, row->longest)),
                                            g_string_free (detail, FALSE), RS_PROOF_MARKERS),
                       profile, row->longest);
    }
}

typedef struct
{
  double figure;
  guint32 index;
  gint64 time_ns;
} Candidate;

/* Keeps the @length greatest in @best, greatest first. */
static void
offer (Candidate *best, guint length, Candidate candidate)
{
  for (guint i = 0; i < length; i++)
    if (candidate.figure > best[i].figure)
      {
        Candidate displaced = best[i];

        best[i] = candidate;
        candidate = displaced;
      }
}

static void
add_task (RsSummary *self, const RsTask *task, double total_ns)
{
  const RsProfile *profile = self->profile;
  char *detail = g_strdup_printf (_ ("%s in the queue, %s running on %s"),
                                  rs_format_duration ((double) task->queued_ns).text,
                                  rs_marker_format_duration (profile, task->run).text,
                                  rs_profile_get_thread_name (profile, task->run.thread));
  RsSummaryLine *line =
      rs_summary_add_line (self, RS_SUMMARY_TASKS, rs_format_duration (total_ns),
                           g_strdup (rs_marker_get_title (profile, task->run)), detail, RS_PROOF_MARKERS);

  point_at_marker (line, profile, task->run);
  line->proof.range.start_ns -= task->queued_ns;
  line->proof.other_thread = task->dispatch.thread;
}

void
rs_summary_add_tasks (RsSummary *self, const RsScope *scope)
{
  /* These markers last as long as the thread or process that they start, however idle it is. */
  static const char *const lifetimes[] = { "Thread start", "Process start", NULL };
  const RsTasks *tasks = rs_profile_get_tasks (self->profile);
  g_autofree guint8 *in_scope = g_malloc0 (self->profile->n_threads);
  Candidate best[MAX_TASKS] = { 0 };

  self->titles[RS_SUMMARY_TASKS] = g_strdup (_ ("Slowest tasks, queueing included"));
  for (guint32 i = 0; i < scope->n_threads; i++)
    in_scope[scope->threads[i]] = TRUE;
  for (guint32 i = 0; i < tasks->n_tasks; i++)
    if (tasks->tasks[i].queued_ns >= 0 && in_scope[tasks->tasks[i].run.thread]
        && !g_strv_contains (lifetimes, rs_marker_get_name (self->profile, tasks->tasks[i].run)))
      {
        RsRange run = rs_marker_get_range (self->profile, tasks->tasks[i].run);

        if (run.start_ns < scope->range.end_ns && run.end_ns > scope->range.start_ns)
          offer (best, MAX_TASKS,
                 (Candidate){ (double) (run.end_ns - run.start_ns + tasks->tasks[i].queued_ns), i });
      }
  for (guint i = 0; i < MAX_TASKS && best[i].figure > 0; i++)
    add_task (self, &tasks->tasks[best[i].index], best[i].figure);
}

static void
add_peak (RsSummary *self, const Candidate *peak)
{
  const RsProfile *profile = self->profile;
  const RsCounter *counter = profile->counters[peak->index];
  RsRange whole = rs_profile_get_range (profile);
  gint64 reach_ns = (whole.end_ns - whole.start_ns) / 20 + 1;
  RsSummaryLine *line = rs_summary_add_line (
      self, RS_SUMMARY_MEMORY, rs_format_bytes (peak->figure),
      g_strdup_printf (_ ("%s of %s, at %s"), rs_profile_get_string (profile, counter->name),
                       rs_profile_get_process_label (profile, counter->process),
                       rs_format_duration ((double) MAX (peak->time_ns - whole.start_ns, 0)).text),
      NULL, RS_PROOF_FLAME);

  /* What led up to the peak. */
  line->proof.range = (RsRange){ MAX (peak->time_ns - reach_ns, whole.start_ns),
                                 MAX (peak->time_ns, whole.start_ns + reach_ns) };
}

static gboolean
has_ended (const RsProcess *process, gint64 time_ns)
{
  return process->end_ns != RS_NO_TIME && process->end_ns <= time_ns;
}

/* rs_summary_add_heap () has a line for it. */
static gboolean
is_recorded_heap (const RsProfile *profile, const RsCounter *counter)
{
  return profile->meta.flags & RS_PROFILE_RECORDED
         && g_str_equal (rs_profile_get_string (profile, counter->name), RS_HEAP_COUNTER_NAME)
         && rs_profile_has_weight (profile, RS_WEIGHT_BYTES);
}

void
rs_summary_add_memory (RsSummary *self, const RsScope *scope)
{
  const RsProfile *profile = self->profile;
  g_autofree guint8 *in_scope = g_malloc0 (profile->n_processes);
  Candidate best[MAX_COUNTERS] = { 0 };

  self->titles[RS_SUMMARY_MEMORY] = g_strdup (_ ("Peak memory"));
  for (guint32 i = 0; i < scope->n_threads; i++)
    in_scope[profile->threads[scope->threads[i]]->process] = TRUE;
  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      const RsCounter *counter = profile->counters[i];

      if (counter->flags & RS_COUNTER_ACCUMULATED && in_scope[counter->process]
          && !is_recorded_heap (profile, counter)
          && !has_ended (profile->processes[counter->process], scope->range.start_ns)
          && g_str_equal (rs_profile_get_string (profile, counter->unit), "bytes"))
        {
          RsCounterPeak peak = rs_counter_find_peak (counter, scope->range);

          offer (best, MAX_COUNTERS, (Candidate){ peak.level, i, peak.time_ns });
        }
    }
  /* Each run of a repeated recording has the same peak. */
  for (guint i = 0; i < (rs_profile_get_runs (profile)->n_runs > 1 ? 1 : MAX_COUNTERS) && best[i].figure > 0;
       i++)
    add_peak (self, &best[i]);
}
