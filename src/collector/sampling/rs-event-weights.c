#include "collector/sampling/rs-event-weights.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/resource.h>

#include "collector/host/rs-permission-hint.h"
#include "model/profile/rs-placeholders.h"
#include "model/profile/rs-weight.h"

#define DEFAULT_RATE 2000
/* Less of a total than this is only what each thread did after its last sample or reading. */
#define NOTABLE_REST 0.005
#define LEAST_COUNTED_SHARE 0.8
#define LEAST_JUDGED_CPU_NS (200 * RS_NS_PER_MS)

static guint64
count_children_faults (void)
{
  struct rusage usage;

  getrusage (RUSAGE_CHILDREN, &usage);
  return usage.ru_minflt + usage.ru_majflt;
}

static gboolean
refuse (RsEventKind kind, int cause, GError **error)
{
  g_autofree char *refusal = rs_describe_perf_refusal (cause, FALSE);
  gboolean lacks_counter = rs_event_needs_counter (kind)
                           && (cause == ENOENT || cause == EOPNOTSUPP || !rs_machine_has_counters ());

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, _ ("Cannot sample %s: %s"), rs_event_names[kind],
               lacks_counter ? _ ("this machine has no counter for that, as is usual in a virtual one. "
                                  "“--event page-faults” needs none.")
                             : refusal);
  return FALSE;
}

static gboolean
open_events (RsEventWeights *self, char **out_notice, GError **error)
{
  const RsRecordOptions *options = self->roster->options;
  g_autofree char *refusal = NULL;
  RsEventKind failed;
  int cause;

  self->buffers =
      rs_event_buffers_new (options->events, options->pid, options->rate ?: DEFAULT_RATE, &failed);
  cause = errno;
  if (self->buffers != NULL)
    return TRUE;
  if (failed != RS_EVENT_PAGE_FAULTS)
    return refuse (failed, cause, error);
  if (options->events != 1U << RS_EVENT_PAGE_FAULTS)
    return refuse (g_bit_nth_msf (options->events, -1), cause, error);
  refusal = rs_describe_perf_refusal (cause, FALSE);
  *out_notice =
      g_strdup_printf (_ ("Page faults are counted, but where they happen is estimated: %s"), refusal);
  return TRUE;
}

RsEventWeights *
rs_event_weights_new (RsRoster *roster, char **out_notice, GError **error)
{
  RsBuilder *builder = roster->profile->builder;
  RsEventWeights self = { roster, .earlier_children_faults = count_children_faults () };

  if (!open_events (&self, out_notice, error))
    return NULL;
  for (RsEventKind kind = 0; kind < RS_N_EVENT_KINDS; kind++)
    self.row[kind] =
        roster->options->events & 1U << kind ? rs_builder_add_named_weight (
            builder, &(RsNamedWeight){ rs_builder_intern_string (builder, rs_event_names[kind], -1),
                                       rs_builder_intern_string (builder, RS_UNIT_NAME_COUNT, -1) })
                                             : RS_NONE;
  return g_memdup2 (&self, sizeof self);
}

void
rs_event_weights_free (RsEventWeights *self)
{
  g_clear_pointer (&self->buffers, rs_event_buffers_free);
  g_free (self);
}

void
rs_event_weights_add (RsEventWeights *self, RsThreadIndex thread, RsEventKind kind, RsAmount amount)
{
  amount.weight = self->row[kind];
  rs_thread_add_amount (rs_builder_get_thread (self->roster->profile->builder, thread), &amount);
  self->written[kind] += (guint64) amount.value;
}

/* ---- The end ---- */

/* The kernel's totals know nothing of filters and pauses. */
static gboolean
is_all_recorded (const RsRoster *roster)
{
  const RsRecordOptions *options = roster->options;
  const RsGapTable *gaps = &rs_builder_peek (roster->profile->builder)->gaps;

  for (guint32 row = 0; row < gaps->rows.length; row++)
    if (gaps->kind[row] == RS_GAP_PAUSED)
      return FALSE;
  return options->thread_patterns == NULL && options->process_patterns == NULL && options->keep_last == NULL
         && roster->root_process != RS_NONE;
}

/* A process's count has its unseen threads, and ours has every child that was waited for. */
static guint64
count_all_faults (const RsEventWeights *self)
{
  const RsProfile *profile = rs_builder_peek (self->roster->profile->builder);
  guint64 in_processes = 0, in_children = count_children_faults () - self->earlier_children_faults;

  for (RsProcessIndex i = 0; i < profile->n_processes; i++)
    in_processes += profile->processes[i]->usage.minor_faults + profile->processes[i]->usage.major_faults;
  return MAX (in_processes, in_children);
}

static RsThreadIndex
add_thread_for_rest (RsRoster *roster)
{
  RsBuilder *builder = roster->profile->builder;

  return rs_row_reuse_add_thread (roster->profile->rows, RS_NONE, roster->root_process,
                                  rs_builder_intern_printf (builder, "%d.0", roster->root_pid),
                                  rs_builder_intern_string (builder, "[unsampled events]", -1));
}

static void
warn_if_shared (const RsEventWeights *self, RsEventKind kind, RsPerfCount count)
{
  double share = (double) count.running_ns / (double) MAX (self->roster->cpu_ns, 1);

  if (rs_event_needs_counter (kind) && self->roster->cpu_ns > LEAST_JUDGED_CPU_NS
      && share < LEAST_COUNTED_SHARE)
    rs_builder_add_warning (
        self->roster->profile->builder,
        N_ ("The count of %s covers only %d%% of the CPU time, since the processor has too "
            "few counters"),
        rs_event_names[kind], (int) (share * 100));
}

void
rs_event_weights_finish (RsEventWeights *self)
{
  RsLiveProfile *profile = self->roster->profile;
  RsThreadIndex thread = RS_NONE;

  for (RsEventKind kind = 0; kind < RS_N_EVENT_KINDS; kind++)
    {
      RsPerfCount count =
          self->buffers != NULL ? rs_event_buffers_count (self->buffers, kind) : (RsPerfCount){ 0 };
      double total = (double) (kind == RS_EVENT_PAGE_FAULTS ? count_all_faults (self) : count.value);
      double rest = total - (double) self->written[kind];

      if (self->row[kind] == RS_NONE)
        continue;
      warn_if_shared (self, kind, count);
      if (rest <= total * NOTABLE_REST || !is_all_recorded (self->roster))
        continue;
      if (thread == RS_NONE)
        thread = add_thread_for_rest (self->roster);
      rs_event_weights_add (self, thread, kind,
                            (RsAmount){ rs_builder_peek (profile->builder)->meta.end_ns - 1,
                                        rs_live_profile_intern_label (profile, RS_NONE, RS_UNSAMPLED_LABEL),
                                        .value = rest });
    }
}
