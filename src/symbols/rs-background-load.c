#include "symbols/rs-background-load.h"

#define MEANWHILE_INTERVAL_US 3000

struct RsSlowWork
{
  GThreadFunc work;
  gpointer data;
  gpointer result;
  GThread *thread; /* NULL if none could be started. */
  GAsyncQueue *done;
};

static _Thread_local RsMeanwhileFunc meanwhile_func;
static _Thread_local gpointer meanwhile_data;

void
rs_slow_work_set_meanwhile (RsMeanwhileFunc meanwhile, gpointer user_data)
{
  meanwhile_func = meanwhile;
  meanwhile_data = user_data;
}

static gpointer
run (gpointer data)
{
  RsSlowWork *self = data;

  self->result = self->work (self->data);
  g_async_queue_push (self->done, self);
  return NULL;
}

RsSlowWork *
rs_slow_work_start (GThreadFunc work, gpointer data)
{
  RsSlowWork *self = g_new (RsSlowWork, 1);

  *self = (RsSlowWork){ work, data, .done = g_async_queue_new () };
  self->thread = g_thread_try_new ("symbols", run, self, NULL);
  if (self->thread == NULL)
    run (self);
  return self;
}

gboolean
rs_slow_work_is_done (RsSlowWork *self)
{
  return g_async_queue_length (self->done) > 0;
}

gpointer
rs_slow_work_finish (RsSlowWork *self)
{
  gpointer result;

  while (meanwhile_func != NULL && g_async_queue_timeout_pop (self->done, MEANWHILE_INTERVAL_US) == NULL)
    meanwhile_func (meanwhile_data);
  g_clear_pointer (&self->thread, g_thread_join);
  result = self->result;
  g_async_queue_unref (self->done);
  g_free (self);
  return result;
}
