#include "model/timeline/rs-jobs.h"

#include "model/markers/rs-marker.h"
#include "model/stacks/rs-critical-path.h"
#include "model/waits/rs-process-list.h"

/* A compiler's driver has two or three, one after the other. */
#define MANY_CHILDREN 8

static GArray *
list_processes (const RsProfile *profile)
{
  g_autofree RsThreadIndex *threads = rs_profile_list_threads (profile);

  return rs_process_list_new (profile, &(RsScope){ threads, profile->n_threads, RS_RANGE_ALL }, NULL);
}

/* A flag per process. */
static guint8 *
find_dispatchers (const RsProfile *profile, const GArray *rows)
{
  g_autofree guint32 *n_children = g_new0 (guint32, profile->n_processes);
  g_autofree gint64 *busy_until_ns = g_new (gint64, profile->n_processes);
  guint8 *dispatches = g_new0 (guint8, profile->n_processes);

  for (guint i = 0; i < rows->len; i++)
    {
      const RsProcessRow *row = &g_array_index (rows, RsProcessRow, i);
      RsProcessIndex parent = profile->processes[row->process]->parent;

      if (parent >= row->process)
        continue;
      if (n_children[parent]++ > 0)
        dispatches[parent] |=
            row->life.start_ns < busy_until_ns[parent] || n_children[parent] >= MANY_CHILDREN;
      busy_until_ns[parent] = row->life.end_ns;
    }
  for (RsProcessIndex i = profile->n_processes; i-- > 0;)
    if (profile->processes[i]->parent >= i)
      dispatches[i] = TRUE;
    else
      dispatches[profile->processes[i]->parent] |= dispatches[i];
  return dispatches;
}

static void
find_jobs (RsJobs *self, const RsProfile *profile, const GArray *rows)
{
  g_autofree guint8 *dispatches = find_dispatchers (profile, rows);
  g_autofree RsProcessIndex *tops = g_new (RsProcessIndex, profile->n_processes);
  g_autofree gint64 *most_cpu_ns = g_new (gint64, rows->len);

  for (RsProcessIndex i = 0; i < profile->n_processes; i++)
    {
      tops[i] = dispatches[i] || dispatches[profile->processes[i]->parent]
                    ? i
                    : tops[profile->processes[i]->parent];
      self->process_job[i] = RS_NONE;
    }
  for (guint i = 0; i < rows->len; i++)
    {
      const RsProcessRow *row = &g_array_index (rows, RsProcessRow, i);
      guint32 *index = &self->process_job[tops[row->process]];
      RsJob *job;

      if (dispatches[row->process])
        continue;
      if (*index == RS_NONE)
        {
          *index = self->n_jobs++;
          self->jobs[*index] = (RsJob){ tops[row->process], .range = row->life };
          most_cpu_ns[*index] = -1;
        }
      self->process_job[row->process] = *index;
      job = &self->jobs[*index];
      job->range.end_ns = MAX (job->range.end_ns, row->life.end_ns);
      job->cpu_ns = MIN (job->cpu_ns + row->cpu_ns, RS_MAX_TIME);
      if (row->cpu_ns > most_cpu_ns[*index])
        {
          most_cpu_ns[*index] = row->cpu_ns;
          job->busiest = row->process;
          job->thread = row->thread;
        }
    }
}

static int
compare_ends (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE ((*(RsJob *const *) a)->range.end_ns, (*(RsJob *const *) b)->range.end_ns);
}

static int
compare_lanes (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (GPOINTER_TO_UINT (a), GPOINTER_TO_UINT (b));
}

/* Goes through all starts and ends in order. */
static void
pack_lanes (RsJobs *self)
{
  g_autoptr (GPtrArray) by_end = g_ptr_array_sized_new (self->n_jobs);
  g_autoptr (GTree) free_lanes = g_tree_new (compare_lanes);
  gint64 *time_ns = g_new (gint64, 2 * (gsize) self->n_jobs);
  double *count = g_new (double, 2 * (gsize) self->n_jobs);

  for (guint32 i = 0; i < self->n_jobs; i++)
    g_ptr_array_add (by_end, &self->jobs[i]);
  g_ptr_array_sort (by_end, compare_ends);
  for (guint32 n_started = 0, n_ended = 0; n_ended < self->n_jobs;)
    {
      RsJob *starting = &self->jobs[n_started], *ending = by_end->pdata[n_ended];
      guint32 point = n_started + n_ended;

      if (n_started == self->n_jobs
          || (ending < starting && ending->range.end_ns <= starting->range.start_ns))
        {
          g_tree_insert (free_lanes, GUINT_TO_POINTER (ending->lane), NULL);
          time_ns[point] = ending->range.end_ns;
          n_ended++;
        }
      else
        {
          GTreeNode *lowest = g_tree_node_first (free_lanes);

          starting->lane = lowest != NULL ? GPOINTER_TO_UINT (g_tree_node_key (lowest)) : self->n_lanes++;
          g_tree_remove (free_lanes, GUINT_TO_POINTER (starting->lane));
          time_ns[point] = starting->range.start_ns;
          n_started++;
        }
      count[point] = n_started - n_ended;
    }
  self->running = rs_series_new (time_ns, count, 2 * self->n_jobs);
}

static gpointer
derive_jobs (const RsProfile *profile, guint32 unused)
{
  g_autoptr (GArray) rows = list_processes (profile);
  RsJobs *self = g_new0 (RsJobs, 1);

  self->jobs = g_new (RsJob, rows->len);
  self->process_job = g_new (guint32, profile->n_processes);
  find_jobs (self, profile, rows);
  pack_lanes (self);
  return self;
}

static void
jobs_free (gpointer data)
{
  RsJobs *self = data;

  rs_series_free (self->running);
  g_free (self->process_job);
  g_free (self->jobs);
  g_free (self);
}

const RsJobs *
rs_profile_get_jobs (const RsProfile *profile)
{
  return rs_profile_derive (profile, derive_jobs, 0, jobs_free);
}

GArray *
rs_jobs_find_chain (const RsProfile *profile, guint run, RsRange range)
{
  const RsJobs *jobs = rs_profile_get_jobs (profile);
  g_autoptr (RsCriticalPath) path = rs_critical_path_find (profile, run, range);
  g_autofree RsChainedJob *links = g_new0 (RsChainedJob, jobs->n_jobs);
  GArray *chain = g_array_new (FALSE, FALSE, sizeof (RsChainedJob));

  for (guint32 i = 0, previous = RS_NONE; i < path->n_stretches && jobs->n_jobs > 0; i++)
    {
      const RsStretch *stretch = &path->stretches[i];
      guint32 job = jobs->process_job[profile->threads[stretch->thread]->process];

      if (job == RS_NONE)
        continue;
      links[job] = (RsChainedJob){ job, links[job].critical_ns + stretch->end_ns - stretch->start_ns,
                                   links[job].n_visits + (job != previous) };
      previous = job;
    }
  for (guint32 job = 0; job < jobs->n_jobs; job++)
    if (links[job].n_visits > 0)
      g_array_append_val (chain, links[job]);
  return chain;
}
