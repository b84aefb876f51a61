/* What a user of the program would feel: slow turns of event loops, missed frames, and a runtime's pauses. */
#include "model/analysis/rs-summary-private.h"

#include <glib/gi18n.h>
#include <math.h>

#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-waits.h"
#include "model/stacks/rs-breakdown.h"
#include "model/waits/rs-causes.h"
#include "model/waits/rs-frame-times.h"
#include "model/waits/rs-loop-turns.h"

#define MIN_TURN_NS (8 * RS_NS_PER_MS)
/* Turns that do the same make one line, so more are looked at than are shown. */
#define MAX_TURNS 32
#define MAX_TURN_LINES 3
#define DWARFING_FACTOR 10
#define MAX_DRAWING_THREADS 2
#define STARTUP_CAUSES 2
/* Pauses matter if they take this share of the time, or if one is noticeable. */
#define MIN_PAUSE_SHARE 0.02
#define NOTICEABLE_NS (50 * RS_NS_PER_MS)

static void
point_at (RsSummaryLine *line, RsThreadIndex thread, RsRange range, guint32 marker)
{
  line->proof.thread = thread;
  line->proof.range = range;
  line->proof.marker = marker;
  line->proof.weight = RS_WEIGHT_WALL;
}

/* NULL if the thread has no samples there. */
static char *
describe_range (const RsProfile *profile, RsThreadIndex thread, RsRange range)
{
  RsActivity activity = rs_activity_find_in_range (profile, thread, range);

  return activity.stack != RS_NONE ? rs_activity_dup_text (profile, activity) : NULL;
}

static void
add_turn (RsSummary *self, const RsLoopTurn *turn, const char *activity, guint count)
{
  g_autofree char *thread = rs_profile_dup_thread_title (self->profile, turn->thread);
  GString *detail = g_string_new (NULL);

  if (activity != NULL)
    /* Translators: "It was computing in parse. From 2 s". */
    g_string_append_printf (detail, _ ("It was %s. "), activity);
  g_string_append_printf (detail, _ ("From %s"), rs_summary_format_time (self, turn->range.start_ns).text);
  if (count > 1)
    g_string_append_printf (detail,
                            ngettext ("; %u more of the longest turns did the same",
                                      "; %u more of the longest turns did the same", count - 1),
                            count - 1);
  point_at (rs_summary_add_line (self, turn->marker != RS_NONE ? RS_SUMMARY_LATENCY : RS_SUMMARY_STALLS,
                                 rs_format_duration ((double) rs_range_get_length (turn->range)),
                                 g_strdup_printf (_ ("%s did not answer events"), thread),
                                 g_string_free (detail, FALSE), RS_PROOF_STACK_CHART),
            turn->thread, turn->range, turn->marker);
}

/* A busy machine makes any turn long. */
static gboolean
is_long_by_itself (const RsProfile *profile, const RsLoopTurn *turn)
{
  double state_ns[RS_N_STATES] = { 0 };

  rs_samples_split_time (&profile->threads[turn->thread]->samples, turn->range, NULL, state_ns);
  return (double) rs_range_get_length (turn->range) - state_ns[RS_STATE_RUNNABLE] >= MIN_TURN_NS;
}

/* The line about frames names the slowest. */
static gboolean
draws_frame (const RsProfile *profile, const RsLoopTurn *turn)
{
  const RsFrameTimes *times = rs_profile_get_frame_times (profile, turn->thread);
  RsFrameStats stats;

  if (times == NULL)
    return FALSE;
  rs_frame_stats_compute (&stats, times, turn->range);
  return stats.durations.total_ns > (double) rs_range_get_length (turn->range) / 2;
}

void
rs_summary_add_turns (RsSummary *self, const RsScope *scope)
{
  g_autoptr (GArray) found = rs_loop_turns_find (self->profile, scope, MAX_TURNS);
  g_autoptr (GPtrArray) activities = g_ptr_array_new_with_free_func (g_free);
  RsLoopTurn *turns = (RsLoopTurn *) found->data;
  gboolean is_told[MAX_TURNS] = { FALSE };

  for (guint i = 0; i < found->len; i++)
    if (is_long_by_itself (self->profile, &turns[i]) && !draws_frame (self->profile, &turns[i]))
      {
        turns[activities->len] = turns[i];
        g_ptr_array_add (activities, describe_range (self->profile, turns[i].thread, turns[i].range));
      }
  for (guint i = 0, n_lines = 0; i < activities->len && n_lines < MAX_TURN_LINES; i++)
    if (!is_told[i]
        && rs_range_get_length (turns[i].range)
               >= MIN (NOTICEABLE_NS, rs_range_get_length (turns[0].range) / 2))
      {
        guint count = 0;

        for (guint j = i; j < activities->len; j++)
          if (turns[j].thread == turns[i].thread
              && g_strcmp0 (activities->pdata[j], activities->pdata[i]) == 0)
            {
              is_told[j] = TRUE;
              count++;
            }
        add_turn (self, &turns[i], activities->pdata[i], count);
        n_lines++;
      }
}

static void
add_startup (RsSummary *self, const RsScope *scope, RsThreadIndex thread, RsRange startup)
{
  g_autoptr (GArray) causes =
      rs_causes_find (self->profile, &(RsScope){ scope->threads, scope->n_threads, startup });
  g_autofree char *title = rs_profile_dup_thread_title (self->profile, thread);
  GString *detail = g_string_new (NULL);
  RsSummaryLine *line;

  for (guint i = 0; i < MIN (causes->len, STARTUP_CAUSES)
                    && g_array_index (causes, RsCause, i).total_ns * DWARFING_FACTOR
                           >= g_array_index (causes, RsCause, 0).total_ns;
       i++)
    {
      const RsCause *cause = &g_array_index (causes, RsCause, i);
      g_autofree char *text = rs_cause_dup_text (self->profile, cause);

      g_string_append_printf (
          detail, "%s%s %s", i > 0 ? "; " : "",
          rs_format_estimate (cause->total_ns, cause->estimated_ns, RS_UNIT_NANOSECONDS).text, text);
    }
  line = rs_summary_add_line (self, RS_SUMMARY_LATENCY,
                              rs_format_duration ((double) rs_range_get_length (startup)),
                              g_strdup_printf (_ ("until %s had drawn its first frame"), title),
                              g_string_free (detail, causes->len == 0), RS_PROOF_FLAME);
  line->proof.range = startup;
  line->proof.weight = RS_WEIGHT_CRITICAL;
}

static char *
describe_longest (const RsSummary *self, RsFigure length, RsRange range)
{
  return g_strdup_printf (_ ("The longest took %s, from %s"), length.text,
                          rs_summary_format_time (self, range.start_ns).text);
}

static void
add_missed_frames (RsSummary *self, RsThreadIndex thread, const RsFrameTimes *times,
                   const RsFrameStats *stats)
{
  const RsDrawnFrame *longest = &times->frames[stats->longest];
  g_autofree char *title = rs_profile_dup_thread_title (self->profile, thread);
  g_autofree char *activity = describe_range (self->profile, thread, longest->range);
  g_autofree char *length =
      describe_longest (self, rs_format_duration ((double) stats->durations.max_ns), longest->range);

  point_at (rs_summary_add_line (
                self, RS_SUMMARY_LATENCY, rs_format_count (stats->n_missed),
                g_strdup_printf (ngettext ("of %s frames of %s missed the budget of %s",
                                           "of %s frames of %s missed the budget of %s", stats->n_missed),
                                 rs_format_count ((double) stats->durations.count).text, title,
                                 rs_format_duration ((double) times->budget_ns).text),
                g_strjoin (", ", length, activity, NULL), RS_PROOF_STACK_CHART),
            thread, longest->range, longest->marker);
}

void
rs_summary_add_frames (RsSummary *self, const RsScope *scope)
{
  for (guint32 i = 0, n_told = 0; i < scope->n_threads && n_told < MAX_DRAWING_THREADS; i++)
    {
      const RsFrameTimes *times = rs_profile_get_frame_times (self->profile, scope->threads[i]);
      RsFrameStats stats;

      if (times == NULL)
        continue;
      n_told++;
      if (rs_range_get_length (times->startup) > 0 && rs_ranges_overlap (times->startup, scope->range))
        add_startup (self, scope, scope->threads[i], times->startup);
      rs_frame_stats_compute (&stats, times, scope->range);
      if (stats.n_missed > 0)
        add_missed_frames (self, scope->threads[i], times, &stats);
    }
}

/* The pauses of one category. */
typedef struct
{
  double count, total_ns, longest_ns;
  RsMarkerRef longest;
  gboolean is_estimate;
} Pauses;

static void
add_pause (Pauses *pauses, const RsProfile *profile, RsMarkerRef marker, gint64 length_ns)
{
  double count = fmax (rs_marker_get_number (profile, marker, "count"), 1);

  pauses->count += count;
  pauses->total_ns += (double) length_ns;
  pauses->is_estimate |= g_str_has_suffix (rs_marker_get_name (profile, marker), " (estimated)");
  if ((double) length_ns / count >= pauses->longest_ns)
    {
      pauses->longest_ns = (double) length_ns / count;
      pauses->longest = marker;
    }
}

static void
add_pauses_line (RsSummary *self, const Pauses *pauses, RsCategoryIndex category)
{
  const RsProfile *profile = self->profile;
  gulong count = (gulong) fmin (pauses->count, G_MAXUINT32);
  const char *title =
      g_str_equal (rs_profile_get_string (profile, profile->categories.name[category]), "GC")
          ? ngettext ("Garbage collection paused it %s time", "Garbage collection paused it %s times", count)
          : ngettext ("JIT compilation paused it %s time", "JIT compilation paused it %s times", count);
  RsRange longest = rs_marker_get_range (profile, pauses->longest);

  point_at (
      rs_summary_add_line (
          self, RS_SUMMARY_LATENCY,
          rs_mark_estimate (rs_format_duration (pauses->total_ns), pauses->is_estimate),
          g_strdup_printf (title, rs_format_count (pauses->count).text),
          describe_longest (
              self, rs_mark_estimate (rs_format_duration (pauses->longest_ns), pauses->is_estimate), longest),
          RS_PROOF_MARKERS),
      pauses->longest.thread, longest, pauses->longest.row);
}

void
rs_summary_add_pauses (RsSummary *self, const RsScope *scope)
{
  const RsProfile *profile = self->profile;
  RsSchemaIndex schema =
      profile->meta.flags & RS_PROFILE_RECORDED ? rs_profile_find_schema (profile, RS_PAUSE_TYPE) : RS_NONE;
  g_autofree Pauses *all = g_new0 (Pauses, profile->categories.rows.length);
  double least_ns = rs_scope_get_elapsed (scope, profile) * MIN_PAUSE_SHARE;

  for (guint32 i = 0; schema != RS_NONE && i < scope->n_threads; i++)
    {
      const RsMarkerTable *markers = &profile->threads[scope->threads[i]]->markers;

      for (RsMarkerRef marker = { scope->threads[i], 0 }; marker.row < markers->rows.length; marker.row++)
        if (markers->schema[marker.row] == schema
            && rs_ranges_overlap (rs_marker_get_range (profile, marker), scope->range))
          add_pause (&all[markers->category[marker.row]], profile, marker,
                     rs_range_get_length (
                         rs_ranges_intersect (rs_marker_get_range (profile, marker), scope->range)));
    }
  for (RsCategoryIndex category = 0; category < profile->categories.rows.length; category++)
    if (all[category].total_ns > least_ns || all[category].longest_ns >= NOTICEABLE_NS)
      add_pauses_line (self, &all[category], category);
}
