#include "heap-queries.h"

#include "model/analysis/rs-summary.h"
#include "recording.h"

static RsThreadIndex *
list_threads (const RsProfile *profile)
{
  RsThreadIndex *threads = g_new (RsThreadIndex, profile->n_threads);

  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    threads[i] = i;
  return threads;
}

static double
sum_stacks (RsStackWeights *weights, const char *names)
{
  double sum = 0;

  for (guint32 i = 0; i < weights->n_stacks; i++)
    if (*names == '\0' || rs_test_stack_has (weights->profile, weights->stacks[i], names))
      sum += weights->weight[weights->stacks[i]];
  rs_stack_weights_unref (weights);
  return sum;
}

RsTestAmount
rs_test_weigh_range (const RsProfile *profile, RsWeight weight, const char *names, RsRange range)
{
  g_autofree RsThreadIndex *threads = list_threads (profile);
  RsScope scope = { threads, profile->n_threads, range, weight };

  return (RsTestAmount){ sum_stacks (rs_stack_weights_new (profile, &scope), names),
                         sum_stacks (rs_stack_weights_new_heap_variances (profile, &scope), names) };
}

double
rs_test_weigh (const RsProfile *profile, RsWeight weight, const char *names)
{
  return rs_test_weigh_range (profile, weight, names, (RsRange){ 0, RS_MAX_TIME }).weight;
}

char *
rs_test_summarize (const RsProfile *profile)
{
  g_autofree RsThreadIndex *threads = list_threads (profile);
  RsScope scope = { threads, profile->n_threads, rs_profile_get_range (profile), RS_WEIGHT_CPU };
  g_autoptr (RsSummary) summary = rs_summary_new (profile, &scope, 5);
  GString *text = g_string_new (NULL);

  rs_summary_append_text (summary, text, NULL);
  return g_string_free (text, FALSE);
}
