#include "model/base/rs-parallel.h"

typedef struct
{
  RsPartFunc func;
  gpointer user_data;
  guint n_parts;
  guint next_part; /* Atomic. */
} Job;

static gpointer
work (gpointer data)
{
  Job *job = data;

  for (guint part; (part = g_atomic_int_add (&job->next_part, 1)) < job->n_parts;)
    job->func (part, job->user_data);
  return NULL;
}

guint
rs_count_workers (guint64 n_items, guint64 least_share)
{
  if (n_items / least_share < 2)
    return 1;
  return MIN (n_items / least_share, MIN (g_get_num_processors (), RS_MAX_WORKERS));
}

void
rs_parallel_for (guint n_parts, RsPartFunc func, gpointer user_data)
{
  Job job = { func, user_data, n_parts };
  GThread *helpers[RS_MAX_WORKERS] = { NULL };

  /* A thread that the system refuses leaves its parts to the others. */
  for (guint i = rs_count_workers (n_parts, 1); i-- > 1;)
    helpers[i] = g_thread_try_new ("helper", work, &job, NULL);
  work (&job);
  for (guint i = 1; i < RS_MAX_WORKERS; i++)
    if (helpers[i] != NULL)
      g_thread_join (helpers[i]);
}
