#include "collector/output/rs-sink.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

struct RsSink
{
  int fd;
  GThread *thread;
  GMutex lock;
  GCond changed;
  GQueue queue; /* GBytes */
  gsize backlog;
  gboolean closing;
  int error;
};

static int
write_all (int fd, GBytes *bytes)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (bytes, &size);

  while (size > 0)
    {
      gssize n_written = write (fd, data, size);

      if (n_written >= 0)
        {
          data += n_written;
          size -= n_written;
        }
      else if (errno == EAGAIN)
        poll (&(struct pollfd){ fd, POLLOUT }, 1, -1);
      else if (errno != EINTR)
        return errno;
    }
  return 0;
}

static gpointer
write_queue (gpointer data)
{
  RsSink *self = data;

  g_mutex_lock (&self->lock);
  while (!self->closing || self->queue.length > 0)
    {
      g_autoptr (GBytes) bytes = g_queue_pop_head (&self->queue);
      int error = self->error;

      if (bytes == NULL)
        {
          g_cond_wait (&self->changed, &self->lock);
          continue;
        }
      g_mutex_unlock (&self->lock);
      if (error == 0)
        error = write_all (self->fd, bytes);
      g_mutex_lock (&self->lock);
      self->error = error;
      self->backlog -= g_bytes_get_size (bytes);
      g_cond_broadcast (&self->changed);
    }
  g_mutex_unlock (&self->lock);
  return NULL;
}

RsSink *
rs_sink_new (int fd)
{
  RsSink *self = g_new0 (RsSink, 1);
  sigset_t all, before;

  self->fd = fd;
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  /* Signals are the collector's; and SIGPIPE and SIGXFSZ become errors. */
  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &before);
  self->thread = g_thread_new ("writer", write_queue, self);
  pthread_sigmask (SIG_SETMASK, &before, NULL);
  return self;
}

void
rs_sink_push (RsSink *self, GBytes *bytes)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (g_bytes_get_size (bytes) == 0)
    return;
  g_queue_push_tail (&self->queue, g_bytes_ref (bytes));
  self->backlog += g_bytes_get_size (bytes);
  g_cond_broadcast (&self->changed);
}

gsize
rs_sink_get_backlog (RsSink *self)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->backlog;
}

int
rs_sink_get_error (RsSink *self)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->error;
}

void
rs_sink_wait (RsSink *self)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (self->backlog > 0)
    g_cond_wait (&self->changed, &self->lock);
}

int
rs_sink_close (RsSink *self)
{
  int error;

  g_mutex_lock (&self->lock);
  self->closing = TRUE;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);
  g_thread_join (self->thread);

  error = close (self->fd) != 0 && self->error == 0 ? errno : self->error;
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->changed);
  g_free (self);
  return error;
}
