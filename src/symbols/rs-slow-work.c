#include "symbols/rs-slow-work.h"

#define MEANWHILE_INTERVAL_US 3000

typedef struct
{
  GThreadFunc work;
  gpointer data;
  GAsyncQueue *done;
} Job;

static _Thread_local RsMeanwhileFunc meanwhile_func;
static _Thread_local gpointer meanwhile_data;

void
rs_slow_work_set_meanwhile (RsMeanwhileFunc meanwhile, gpointer user_data)
{
  meanwhile_func = meanwhile;
  meanwhile_data = user_data;
}

static gpointer
run_job (gpointer data)
{
  Job *job = data;
  gpointer result = job->work (job->data);

  g_async_queue_push (job->done, job);
  return result;
}

gpointer
rs_slow_work_do (GThreadFunc work, gpointer data)
{
  g_autoptr (GAsyncQueue) done = g_async_queue_new ();
  Job job = { work, data, done };
  GThread *thread = meanwhile_func != NULL ? g_thread_try_new ("symbols", run_job, &job, NULL) : NULL;

  if (thread == NULL)
    return work (data);
  while (g_async_queue_timeout_pop (done, MEANWHILE_INTERVAL_US) == NULL)
    meanwhile_func (meanwhile_data);
  return g_thread_join (thread);
}
