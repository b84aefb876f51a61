#include "symbols/rs-background-load.h"

struct RsBackgroundLoad
{
  GThreadFunc work;
  gpointer data;
  gpointer result;
  GThread *thread; /* NULL if none could be started. */
  gint is_done;
};

static gpointer
run (gpointer data)
{
  RsBackgroundLoad *self = data;

  self->result = self->work (self->data);
  g_atomic_int_set (&self->is_done, TRUE);
  return NULL;
}

RsBackgroundLoad *
rs_background_load_start (GThreadFunc work, gpointer data)
{
  RsBackgroundLoad *self = g_new (RsBackgroundLoad, 1);

  *self = (RsBackgroundLoad){ work, data };
  self->thread = g_thread_try_new ("symbols", run, self, NULL);
  if (self->thread == NULL)
    run (self);
  return self;
}

gboolean
rs_background_load_is_done (RsBackgroundLoad *self)
{
  return g_atomic_int_get (&self->is_done);
}

gpointer
rs_background_load_finish (RsBackgroundLoad *self)
{
  gpointer result;

  g_clear_pointer (&self->thread, g_thread_join);
  result = self->result;
  g_free (self);
  return result;
}
