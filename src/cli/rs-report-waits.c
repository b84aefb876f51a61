/* `ringside report --locks` and `--latency`, as text and as JSON. */
#include "cli/rs-report.h"

#include <glib/gi18n.h>

#include "cli/rs-cli.h"
#include "cli/rs-print.h"
#include "model/markers/rs-marker-text.h"
#include "model/waits/rs-frame-times.h"
#include "model/waits/rs-locks.h"
#include "model/waits/rs-loop-turns.h"

#define INDENT "    "
#define PLACE_FUNCS 3
#define STACK_FUNCS 5
/* Of a lock's waiters and holders and of a turn's stacks, in text. */
#define MAX_DETAILS 4

static void
append_parties (GString *out, const RsProfile *profile, const GArray *parties, gboolean are_holders)
{
  for (guint i = 0; i < MIN (parties->len, MAX_DETAILS); i++)
    {
      const RsLockParty *party = &g_array_index (parties, RsLockParty, i);
      g_autofree char *thread =
          party->thread != RS_NONE ? rs_profile_dup_thread_with_id (profile, party->thread) : NULL;
      g_autofree char *place =
          rs_profile_dup_place (profile, rs_stack_skip_waiting (profile, party->stack), PLACE_FUNCS);

      rs_print_cells (out, (const char *[]){ rs_format_duration (party->total_ns).text,
                                             rs_format_count (party->count).text, "", NULL });
      g_string_append (out, INDENT);
      if (thread == NULL)
        rs_print_line (out, "%s", _ ("held by a thread that is unknown or not recorded"));
      else if (!are_holders)
        rs_print_line (out, _ ("%s waited in %s"), thread, place);
      else if (party->stack != RS_NONE)
        rs_print_line (out, _ ("%s held it, and released it in %s"), thread, place);
      else
        rs_print_line (out, _ ("%s held it"), thread);
    }
  if (parties->len > MAX_DETAILS)
    {
      guint n_more = parties->len - MAX_DETAILS;

      rs_print_cells (out, (const char *[]){ "", "", "", NULL });
      rs_print_line (g_string_append (out, INDENT), ngettext ("and %u more", "and %u more", n_more), n_more);
    }
}

void
rs_report_append_locks (const RsReport *self, GString *out)
{
  const RsProfile *profile = self->subject->profile;
  g_autoptr (GArray) locks = rs_locks_list (profile, &self->subject->scope);

  if (locks->len == 0)
    {
      rs_print_line (out, "%s", _ ("No thread waited for a lock."));
      return;
    }
  rs_print_cells (out, (const char *[]){ _ ("Total"), _ ("Count"), _ ("Maximum"), NULL });
  rs_print_line (out, "  %s", _ ("Lock"));
  for (guint i = 0; i < MIN (locks->len, self->top); i++)
    {
      const RsContendedLock *lock = &g_array_index (locks, RsContendedLock, i);
      g_autofree char *name = rs_contended_lock_dup_name (profile, lock);

      rs_print_cells (out, (const char *[]){ rs_format_duration (lock->total_ns).text,
                                             rs_format_count (lock->count).text,
                                             rs_format_duration ((double) lock->longest_ns).text, NULL });
      rs_print_line (out, "  %s  [%s]", name, rs_wait_target_get_name (lock->target));
      append_parties (out, profile, lock->waiters, FALSE);
      append_parties (out, profile, lock->holders, TRUE);
    }
  rs_print_omitted (out, locks->len, self->top);
}

static void
write_thread (RsJsonWriter *out, const RsProfile *profile, RsThreadIndex thread)
{
  if (thread == RS_NONE)
    {
      rs_json_write_null (rs_json_key (out, "thread"));
      return;
    }
  rs_json_write_interned (rs_json_key (out, "thread"), profile, profile->threads[thread]->name);
  rs_json_write_id (rs_json_key (out, "tid"), profile, profile->threads[thread]->tid);
}

static void
write_parties (RsJsonWriter *out, const RsReport *report, const GArray *parties)
{
  rs_json_open (out, '[');
  for (guint i = 0; i < MIN (parties->len, report->top); i++)
    {
      const RsLockParty *party = &g_array_index (parties, RsLockParty, i);

      rs_json_open (out, '{');
      write_thread (out, report->subject->profile, party->thread);
      rs_json_write_uint (rs_json_key (out, "count"), party->count);
      rs_print_json_weight (out, "total", party->total_ns, RS_UNIT_NANOSECONDS);
      rs_print_json_stack (out, report->subject->profile, party->stack);
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
}

void
rs_report_write_locks (const RsReport *self, RsJsonWriter *out)
{
  const RsProfile *profile = self->subject->profile;
  g_autoptr (GArray) locks = rs_locks_list (profile, &self->subject->scope);

  rs_json_open (rs_json_key (out, "locks"), '[');
  for (guint i = 0; i < MIN (locks->len, self->top); i++)
    {
      const RsContendedLock *lock = &g_array_index (locks, RsContendedLock, i);
      g_autofree char *name = rs_contended_lock_dup_name (profile, lock);

      rs_json_open (out, '{');
      rs_json_write_string (rs_json_key (out, "name"), name);
      rs_json_write_string (rs_json_key (out, "kind"), rs_wait_target_get_name (lock->target));
      rs_json_write_uint (rs_json_key (out, "count"), lock->count);
      rs_print_json_weight (out, "total", lock->total_ns, RS_UNIT_NANOSECONDS);
      rs_print_json_weight (out, "max", (double) lock->longest_ns, RS_UNIT_NANOSECONDS);
      write_parties (rs_json_key (out, "waiters"), self, lock->waiters);
      write_parties (rs_json_key (out, "holders"), self, lock->holders);
      rs_print_json_omitted (out, "waiters_omitted", lock->waiters->len, self->top);
      rs_print_json_omitted (out, "holders_omitted", lock->holders->len, self->top);
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
  rs_print_json_omitted (out, "locks_omitted", locks->len, self->top);
}

static double
get_offset (const RsProfile *profile, gint64 time_ns)
{
  return (double) MAX (time_ns - rs_profile_get_range (profile).start_ns, 0);
}

static gboolean
is_estimated (const RsProfile *profile, RsStackIndex stack)
{
  const guint8 *estimated = rs_profile_get_estimated_stacks (profile);

  return estimated != NULL && estimated[stack];
}

static void
append_turn (GString *out, const RsProfile *profile, const RsLoopTurn *turn)
{
  g_autoptr (GArray) stacks = rs_loop_turn_list_stacks (profile, turn);
  g_autofree char *thread = rs_profile_dup_thread_title (profile, turn->thread);

  rs_print_cells (out, (const char *[]){ rs_format_duration ((double) rs_range_get_length (turn->range)).text,
                                         rs_format_duration (get_offset (profile, turn->range.start_ns)).text,
                                         NULL });
  rs_print_line (out, "  %s", thread);
  for (guint i = 0; i < MIN (stacks->len, MAX_DETAILS); i++)
    {
      const RsTurnStack *stack = &g_array_index (stacks, RsTurnStack, i);
      g_autofree char *place = rs_profile_dup_place (profile, stack->stack, STACK_FUNCS);

      rs_print_cells (out, (const char *[]){ "", "",
                                             rs_mark_estimate (rs_format_duration (stack->wall_ns),
                                                               is_estimated (profile, stack->stack))
                                                 .text,
                                             NULL });
      rs_print_line (out, "  %s", place);
    }
}

static void
append_frames (GString *out, const RsProfile *profile, const RsScope *scope)
{
  for (guint32 i = 0, n_rows = 0; i < scope->n_threads; i++)
    {
      const RsFrameTimes *times = rs_profile_get_frame_times (profile, scope->threads[i]);
      g_autofree char *thread = NULL;
      RsFrameStats stats;

      if (times == NULL)
        continue;
      if (n_rows++ == 0)
        {
          rs_print_cells (g_string_append_c (out, '\n'),
                          (const char *[]){ _ ("Frames"), _ ("Missed"), _ ("Budget"), _ ("Median"), _ ("p95"),
                                            _ ("Maximum"), _ ("First"), NULL });
          rs_print_line (out, "  %s", _ ("Thread"));
        }
      thread = rs_profile_dup_thread_title (profile, scope->threads[i]);
      rs_frame_stats_compute (&stats, times, scope->range);
      rs_print_cells (
          out, (const char *[]){ rs_format_count ((double) stats.durations.count).text,
                                 rs_format_count (stats.n_missed).text,
                                 rs_format_duration ((double) times->budget_ns).text,
                                 rs_format_duration ((double) stats.durations.median_ns).text,
                                 rs_format_duration ((double) stats.durations.p95_ns).text,
                                 rs_format_duration ((double) stats.durations.max_ns).text,
                                 rs_range_get_length (times->startup) > 0
                                     ? rs_format_duration ((double) rs_range_get_length (times->startup)).text
                                     : "",
                                 NULL });
      rs_print_line (out, "  %s", thread);
    }
}

void
rs_report_append_latency (const RsReport *self, GString *out)
{
  const RsProfile *profile = self->subject->profile;
  g_autoptr (GArray) turns = rs_loop_turns_find (profile, &self->subject->scope, self->top);

  if (turns->len > 0)
    rs_print_cells (out, (const char *[]){ _ ("Busy"), _ ("From"), NULL });
  rs_print_line (out, "%s%s", turns->len > 0 ? "  " : "",
                 turns->len > 0 ? _ ("Event loop, and its stacks") : _ ("No event loop was busy for long."));
  for (guint i = 0; i < turns->len; i++)
    append_turn (out, profile, &g_array_index (turns, RsLoopTurn, i));
  append_frames (out, self->with_scopes, &self->subject->scope);
}

static void
write_turn (RsJsonWriter *out, const RsReport *report, const RsLoopTurn *turn)
{
  const RsProfile *profile = report->subject->profile;
  g_autoptr (GArray) stacks = rs_loop_turn_list_stacks (profile, turn);

  rs_json_open (out, '{');
  write_thread (out, profile, turn->thread);
  rs_print_json_weight (out, "start_us", get_offset (profile, turn->range.start_ns), RS_UNIT_NANOSECONDS);
  rs_print_json_weight (out, "duration_us", (double) rs_range_get_length (turn->range), RS_UNIT_NANOSECONDS);
  rs_json_open (rs_json_key (out, "stacks"), '[');
  for (guint i = 0; i < MIN (stacks->len, report->top); i++)
    {
      const RsTurnStack *stack = &g_array_index (stacks, RsTurnStack, i);

      rs_json_open (out, '{');
      rs_print_json_weight (out, "total", stack->wall_ns, RS_UNIT_NANOSECONDS);
      rs_print_json_estimated (out, "total_estimated",
                               is_estimated (profile, stack->stack) ? stack->wall_ns : 0,
                               RS_UNIT_NANOSECONDS);
      rs_print_json_stack (out, profile, stack->stack);
      rs_json_close (out, '}');
    }
  rs_json_close (out, ']');
  rs_print_json_omitted (out, "stacks_omitted", stacks->len, report->top);
  rs_json_close (out, '}');
}

static void
write_frames (RsJsonWriter *out, const RsProfile *profile, RsThreadIndex thread, RsRange range)
{
  const RsFrameTimes *times = rs_profile_get_frame_times (profile, thread);
  RsFrameStats stats;

  if (times == NULL)
    return;
  rs_frame_stats_compute (&stats, times, range);
  rs_json_open (out, '{');
  write_thread (out, profile, thread);
  rs_json_write_uint (rs_json_key (out, "count"), stats.durations.count);
  rs_json_write_uint (rs_json_key (out, "missed"), stats.n_missed);
  rs_print_json_weight (out, "budget", (double) times->budget_ns, RS_UNIT_NANOSECONDS);
  rs_print_json_weight (out, "median", (double) stats.durations.median_ns, RS_UNIT_NANOSECONDS);
  rs_print_json_weight (out, "p95", (double) stats.durations.p95_ns, RS_UNIT_NANOSECONDS);
  rs_print_json_weight (out, "max", (double) stats.durations.max_ns, RS_UNIT_NANOSECONDS);
  if (rs_range_get_length (times->startup) > 0)
    rs_print_json_weight (out, "first_frame_us", (double) rs_range_get_length (times->startup),
                          RS_UNIT_NANOSECONDS);
  rs_json_close (out, '}');
}

void
rs_report_write_latency (const RsReport *self, RsJsonWriter *out)
{
  const RsScope *scope = &self->subject->scope;
  g_autoptr (GArray) turns = rs_loop_turns_find (self->subject->profile, scope, self->top);

  rs_json_open (rs_json_key (out, "turns"), '[');
  for (guint i = 0; i < turns->len; i++)
    write_turn (out, self, &g_array_index (turns, RsLoopTurn, i));
  rs_json_close (out, ']');
  rs_json_open (rs_json_key (out, "frames"), '[');
  for (guint32 i = 0; i < scope->n_threads; i++)
    write_frames (out, self->with_scopes, scope->threads[i], scope->range);
  rs_json_close (out, ']');
}
