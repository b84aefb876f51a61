#include "app/document/rs-worker.h"

struct RsWorker
{
  gpointer view; /* NULL once the worker is freed and only waits for its job. */
  RsDocument *document;
  const RsJobFuncs *funcs;
  gpointer running;
  gpointer waiting;
};

static void start (RsWorker *self, gpointer job);

RsWorker *
rs_worker_new (gpointer view, const RsJobFuncs *funcs)
{
  RsWorker *self = g_new0 (RsWorker, 1);

  self->view = view;
  self->document = g_object_ref (rs_view_get_document (view));
  self->funcs = funcs;
  return self;
}

void
rs_worker_free (RsWorker *self)
{
  self->view = NULL;
  g_clear_pointer (&self->waiting, self->funcs->free);
  if (self->running == NULL)
    {
      g_object_unref (self->document);
      g_free (self);
    }
}

static void
run_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  RsWorker *self = data;

  self->funcs->run (self->running);
  g_task_return_boolean (task, TRUE);
}

static void
job_done (GObject *source, GAsyncResult *result, gpointer data)
{
  RsWorker *self = data;
  g_autoptr (RsDocument) document = g_object_ref (self->document);

  /* The job still counts as running, so the view may submit another or free the worker. */
  if (self->view != NULL)
    self->funcs->finish (self->view, self->running);
  else
    self->funcs->free (self->running);
  self->running = NULL;

  if (self->view == NULL)
    rs_worker_free (self);
  else if (self->waiting != NULL)
    start (self, g_steal_pointer (&self->waiting));
  rs_document_end_work (document);
}

static void
start (RsWorker *self, gpointer job)
{
  g_autoptr (GTask) task = g_task_new (NULL, NULL, job_done, self);

  self->running = job;
  g_task_set_task_data (task, self, NULL);
  g_task_run_in_thread (task, run_in_thread);
  rs_document_begin_work (self->document);
}

void
rs_worker_submit (RsWorker *self, gpointer job)
{
  if (self->running == NULL)
    start (self, job);
  else
    {
      g_clear_pointer (&self->waiting, self->funcs->free);
      self->waiting = job;
    }
}
