#include "model/stacks/rs-breakdown.h"

#include <math.h>

#include "model/profile/rs-placeholders.h"

static gboolean
is_counted (const RsCallPaths *paths, const guint8 *stacks, RsStackIndex stack)
{
  return paths->stack_path[stack] != RS_NONE && (stacks == NULL || stacks[stack]);
}

static int
compare_shares (gconstpointer a, gconstpointer b)
{
  const RsShare *left = a, *right = b;

  return (fabs (left->weight) < fabs (right->weight)) - (fabs (left->weight) > fabs (right->weight));
}

typedef struct
{
  double weight;
  double estimated;
} Sum;

static inline void
add_stack (Sum *sum, const RsStackWeights *weights, RsStackIndex stack)
{
  sum->weight += weights->weight[stack];
  sum->estimated += rs_stack_weights_get_estimated (weights, stack);
}

static GArray *
list_shares (const Sum *sums, guint32 length)
{
  GArray *shares = g_array_new (FALSE, FALSE, sizeof (RsShare));

  for (guint32 key = 0; key < length; key++)
    if (sums[key].weight != 0)
      {
        RsShare share = { key, RS_NONE, sums[key].weight, sums[key].estimated };

        g_array_append_val (shares, share);
      }
  g_array_sort (shares, compare_shares);
  return shares;
}

GArray *
rs_breakdown_by_category (const RsCallPaths *paths, const RsStackWeights *weights, const guint8 *stacks)
{
  const RsProfile *profile = paths->profile;
  const RsCategoryIndex *categories = rs_profile_get_stack_categories (profile);
  g_autofree Sum *sums = g_new0 (Sum, profile->categories.rows.length);
  g_autofree Sum *part_sums = g_new0 (Sum, profile->subcategories.rows.length);
  g_autofree guint32 *subcategories = g_new (guint32, profile->stacks.rows.length);
  g_autoptr (GArray) wholes = NULL;
  g_autoptr (GArray) parts = NULL;
  GArray *shares = g_array_new (FALSE, FALSE, sizeof (RsShare));

  for (RsStackIndex stack = 0; stack < profile->stacks.rows.length; stack++)
    {
      RsFrameIndex frame = profile->stacks.frame[stack];
      RsStackIndex caller = profile->stacks.prefix[stack];
      gboolean inherits = profile->frames.category[frame] == RS_NONE && caller != RS_NONE;

      subcategories[stack] = inherits ? subcategories[caller] : profile->frames.subcategory[frame];
      if (!is_counted (paths, stacks, stack))
        continue;
      add_stack (&sums[categories[stack]], weights, stack);
      if (subcategories[stack] != RS_NONE)
        add_stack (&part_sums[subcategories[stack]], weights, stack);
    }

  wholes = list_shares (sums, profile->categories.rows.length);
  parts = list_shares (part_sums, profile->subcategories.rows.length);
  for (guint i = 0; i < wholes->len; i++)
    {
      RsShare whole = g_array_index (wholes, RsShare, i);

      g_array_append_val (shares, whole);
      for (guint j = 0; j < parts->len; j++)
        {
          const RsShare *part = &g_array_index (parts, RsShare, j);
          RsShare share = { whole.key, part->key, part->weight, part->estimated };

          if (profile->subcategories.category[part->key] == whole.key)
            g_array_append_val (shares, share);
        }
    }
  return shares;
}

GArray *
rs_breakdown_by_library (const RsCallPaths *paths, const RsStackWeights *weights, const guint8 *stacks)
{
  const RsProfile *profile = paths->profile;
  guint32 n_libs = profile->libs.rows.length;
  g_autofree Sum *sums = g_new0 (Sum, n_libs + 1);
  GArray *shares;

  for (RsStackIndex stack = 0; stack < profile->stacks.rows.length; stack++)
    if (weights->weight[stack] != 0 && is_counted (paths, stacks, stack))
      add_stack (&sums[MIN (profile->funcs.lib[rs_profile_get_stack_func (profile, stack)], n_libs)], weights,
                 stack);

  shares = list_shares (sums, n_libs + 1);
  for (guint i = 0; i < shares->len; i++)
    if (g_array_index (shares, RsShare, i).key == n_libs)
      g_array_index (shares, RsShare, i).key = RS_NONE;
  return shares;
}

/* Without @targets, those of @waits, nothing is parked. */
static inline void
split_time (const RsSampleTable *samples, const RsWaitTable *waits, const guint8 *targets, RsRange range,
            const guint8 *stacks, double *state_ns)
{
  guint32 first = rs_times_lower_bound (samples->time_ns, samples->rows.length, range.start_ns);
  guint32 end = rs_times_lower_bound (samples->time_ns, samples->rows.length, range.end_ns);
  double running_ns = 0;

  for (guint32 row = first - (first > 0); row < end; row++)
    {
      gint64 wall_ns = samples->wall_ns[row], cpu_ns = samples->cpu_ns[row];
      double share = 1;

      if (stacks != NULL && (samples->stack[row] == RS_NONE || !stacks[samples->stack[row]]))
        continue;
      /* As for weights, only the samples at the ends are cut. */
      if (G_UNLIKELY (row < first || row + 1 == end))
        share = rs_samples_get_share (samples, row, range);
      running_ns += (double) cpu_ns * share;
      if (wall_ns > cpu_ns)
        {
          RsShownState state =
              samples->state[row] == RS_STATE_RUNNING ? RS_STATE_BLOCKED : samples->state[row];

          if (targets != NULL && state == RS_STATE_LOCK
              && rs_waits_are_parked (waits, targets, samples->time_ns[row] + wall_ns / 2))
            state = RS_STATE_PARKED;
          state_ns[state] += (double) (wall_ns - cpu_ns) * share;
        }
    }
  state_ns[RS_STATE_RUNNING] += running_ns;
}

void
rs_samples_split_time (const RsSampleTable *samples, RsRange range, const guint8 *stacks,
                       double state_ns[RS_N_STATES])
{
  split_time (samples, NULL, NULL, range, stacks, state_ns);
}

void
rs_profile_split_shown_time (const RsProfile *profile, RsThreadIndex thread, RsRange range,
                             const guint8 *stacks, double state_ns[RS_N_SHOWN_STATES])
{
  const RsWaitTable *waits = &profile->threads[thread]->waits;

  split_time (&profile->threads[thread]->samples, waits,
              waits->rows.length > 0 ? rs_profile_get_wait_targets (profile, thread) : NULL, range, stacks,
              state_ns);
}

GArray *
rs_breakdown_by_state (const RsCallPaths *paths, const RsScope *scope, const guint8 *stacks)
{
  const RsProfile *profile = paths->profile;
  g_autofree guint8 *counted = g_new (guint8, profile->stacks.rows.length + 1);
  const guint8 *estimated = rs_profile_get_estimated_stacks (profile);
  double state_ns[RS_N_SHOWN_STATES] = { 0 }, estimated_ns[RS_N_SHOWN_STATES] = { 0 };
  Sum sums[RS_N_SHOWN_STATES];

  for (RsStackIndex stack = 0; stack < profile->stacks.rows.length; stack++)
    counted[stack] = is_counted (paths, stacks, stack);
  for (guint32 i = 0; i < scope->n_threads; i++)
    rs_profile_split_shown_time (profile, scope->threads[i], scope->range, counted, state_ns);
  for (RsStackIndex stack = 0; estimated != NULL && stack < profile->stacks.rows.length; stack++)
    counted[stack] = counted[stack] && estimated[stack];
  for (guint32 i = 0; estimated != NULL && i < scope->n_threads; i++)
    rs_profile_split_shown_time (profile, scope->threads[i], scope->range, counted, estimated_ns);
  for (RsShownState state = 0; state < RS_N_SHOWN_STATES; state++)
    sums[state] = (Sum){ state_ns[state], estimated_ns[state] };
  return list_shares (sums, RS_N_SHOWN_STATES);
}
