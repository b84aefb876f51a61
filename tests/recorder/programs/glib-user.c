/* Knows nothing of Ringside: a timeout hands work to a pool, which hands its result back to the main loop. */
#include <gio/gio.h>

static GMainLoop *loop;
static GThreadPool *pool;

static void
on_task_done (GObject *source, GAsyncResult *result, gpointer data)
{
  g_main_loop_quit (loop);
}

static void
task_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  g_task_return_boolean (task, TRUE);
}

static gboolean
on_idle (gpointer data)
{
  g_autoptr (GTask) task = g_task_new (NULL, NULL, on_task_done, NULL);

  g_task_run_in_thread (task, task_in_thread);
  return G_SOURCE_REMOVE;
}

static void
pool_job (gpointer job, gpointer data)
{
  g_idle_add (on_idle, NULL);
}

static gboolean
on_timeout (gpointer data)
{
  g_thread_pool_push (pool, &pool, NULL);
  return G_SOURCE_REMOVE;
}

static gboolean
never_called (gpointer data)
{
  g_assert_not_reached ();
}

int
main (void)
{
  loop = g_main_loop_new (NULL, FALSE);
  pool = g_thread_pool_new (pool_job, NULL, 1, FALSE, NULL);
  g_idle_add (never_called, &loop);
  g_assert_true (g_idle_remove_by_data (&loop));
  g_timeout_add (20, on_timeout, NULL);
  g_main_loop_run (loop);
  g_thread_pool_free (pool, FALSE, TRUE);
  return 0;
}
