#include "model/rs-thread-load.h"

/* A main thread is preferred to a helper that does up to this many times as much. */
#define MAIN_THREAD_BONUS 10

static RsThreadLoad
measure_thread (const RsThread *thread)
{
  const RsSampleTable *samples = &thread->samples;
  RsThreadLoad load = { 0 };
  gint64 waited_ns = 0;

  for (guint32 row = 0; row < samples->rows.length; row++)
    {
      RsState state = samples->state[row];

      load.busy_ns += samples->cpu_ns[row];
      if (state == RS_STATE_LOCK || state == RS_STATE_IO || state == RS_STATE_RUNNABLE)
        waited_ns = MIN (waited_ns + samples->wall_ns[row], RS_MAX_TIME);
      else
        {
          load.stall_ns = MAX (load.stall_ns, waited_ns);
          waited_ns = 0;
        }
    }

  if (samples->rows.length == 0 && thread->n_levels > 0)
    for (guint32 span = 0; span < thread->levels->spans.rows.length; span++)
      load.busy_ns += rs_span_level_get_end (thread->levels, span) - thread->levels->spans.start_ns[span];
  return load;
}

static gpointer
derive_loads (const RsProfile *profile, guint32 unused)
{
  RsThreadLoad *loads = g_new (RsThreadLoad, profile->n_threads + 1);

  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    loads[thread] = measure_thread (profile->threads[thread]);
  return loads;
}

const RsThreadLoad *
rs_profile_get_thread_loads (const RsProfile *profile)
{
  return rs_profile_derive (profile, derive_loads, 0, g_free);
}

static RsThreadIndex
find_leading_thread (const RsProfile *profile)
{
  const RsThreadLoad *loads = rs_profile_get_thread_loads (profile);
  RsThreadIndex leading = 0;
  double best = -1;

  for (RsThreadIndex index = 0; index < profile->n_threads; index++)
    {
      const RsThread *thread = profile->threads[index];
      double score = loads[index].busy_ns + thread->markers.rows.length + thread->allocations.rows.length;

      if (thread->flags & RS_THREAD_MAIN)
        score *= MAIN_THREAD_BONUS;
      if (score > best)
        {
          best = score;
          leading = index;
        }
    }
  return leading;
}

GArray *
rs_profile_list_default_threads (const RsProfile *profile, RsWeight weight)
{
  GArray *threads = g_array_new (FALSE, FALSE, sizeof (RsThreadIndex));

  if ((profile->meta.flags & RS_PROFILE_RECORDED) && weight != RS_WEIGHT_WALL && weight != RS_WEIGHT_WAIT)
    {
      for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
        g_array_append_val (threads, thread);
    }
  else if (profile->n_threads > 0)
    {
      RsThreadIndex leading = find_leading_thread (profile);

      g_array_append_val (threads, leading);
    }
  return threads;
}
