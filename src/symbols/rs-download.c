#include "symbols/rs-download.h"

#include <dlfcn.h>
#include <glib/gi18n.h>
#include <unistd.h>

/* The library is loaded on demand, as libdw does it: with libcurl, it would slow every start of Ringside. */
#define LIBRARY "libdebuginfod.so.1"

typedef struct debuginfod_client Client;
typedef int (*ProgressFunc) (Client *client, long done, long total);

struct RsDownloader
{
  Client *client;
  GCancellable *cancellable;
  Client *(*begin) (void);
  void (*end) (Client *client);
  void (*set_progress) (Client *client, ProgressFunc progress);
  int (*find) (Client *client, const unsigned char *build_id, int length, char **out_path);
};

static int
should_stop (Client *client, long done, long total)
{
  return g_cancellable_is_cancelled (g_cancellable_get_current ());
}

RsDownloader *
rs_downloader_new (GCancellable *cancellable, GError **error)
{
  const char *urls = g_getenv ("DEBUGINFOD_URLS");
  g_autofree RsDownloader *self = g_new0 (RsDownloader, 1);
  void *library;

  if (urls == NULL || urls[strspn (urls, " ")] == '\0')
    {
      g_set_error_literal (
          error, G_IO_ERROR, G_IO_ERROR_NOT_INITIALIZED,
          _ ("To download symbols, set DEBUGINFOD_URLS to your distribution’s debuginfod server"));
      return NULL;
    }
  library = dlopen (LIBRARY, RTLD_LAZY);
  if (library != NULL)
    {
      self->begin = dlsym (library, "debuginfod_begin");
      self->end = dlsym (library, "debuginfod_end");
      self->set_progress = dlsym (library, "debuginfod_set_progressfn");
      self->find = dlsym (library, "debuginfod_find_debuginfo");
      self->client = self->begin ();
    }
  if (self->client == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                   _ ("To download symbols, install %s (part of elfutils)"), LIBRARY);
      return NULL;
    }
  self->cancellable = cancellable;
  self->set_progress (self->client, should_stop);
  return g_steal_pointer (&self);
}

void
rs_downloader_free (RsDownloader *self)
{
  self->end (self->client);
  g_free (self);
}

char *
rs_downloader_fetch (RsDownloader *self, const char *build_id, GError **error)
{
  char *path = NULL;
  int result;

  if (self->cancellable != NULL)
    g_cancellable_push_current (self->cancellable);
  result = self->find (self->client, (const unsigned char *) build_id, 0, &path);
  if (self->cancellable != NULL)
    g_cancellable_pop_current (self->cancellable);

  if (result < 0)
    {
      g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (-result), g_strerror (-result));
      return NULL;
    }
  close (result);
  return path;
}
