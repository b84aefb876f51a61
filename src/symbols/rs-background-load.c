#include "symbols/rs-background-load.h"

#define MEANWHILE_INTERVAL_US 3000

struct RsBackgroundLoad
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
rs_background_load_set_meanwhile (RsMeanwhileFunc meanwhile, gpointer user_data)
{
  meanwhile_func = meanwhile;
  meanwhile_data = user_data;
}

static gpointer
run (gpointer data)
{
  RsBackgroundLoad *self = data;

  self->result = self->work (self->data);
  g_async_queue_push (self->done, self);
  return NULL;
}

RsBackgroundLoad *
rs_background_load_start (GThreadFunc work, gpointer data)
{
  RsBackgroundLoad *self = g_new (RsBackgroundLoad, 1);

  *self = (RsBackgroundLoad){ work, data, .done = g_async_queue_new () };
  self->thread = g_thread_try_new ("symbols", run, self, NULL);
  if (self->thread == NULL)
    run (self);
  return self;
}

gboolean
rs_background_load_is_done (RsBackgroundLoad *self)
{
  return g_async_queue_length (self->done) > 0;
}

gpointer
rs_background_load_finish (RsBackgroundLoad *self)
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
