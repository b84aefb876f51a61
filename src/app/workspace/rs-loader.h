/* Reads a profile on a worker: a file, or a stream whose capture can be shown while it grows. Each profile
 * that it gives is ready to be shown. */
#pragma once

#include "app/document/rs-worker.h"
#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* On the main thread, and never after cancellation. */
typedef struct
{
  void (*progress) (gpointer owner, double fraction); /* May be NULL. */
  void (*grown) (gpointer owner, RsProfile *snapshot);
  /* Last, with either a profile or an error. */
  void (*finished) (gpointer owner, RsProfile *profile, const GError *error);
  /* Before that, for a file that could be saved over without loss while it has this version. May be NULL. */
  void (*replaceable) (gpointer owner, const char *version);
} RsLoaderFuncs;

/* It starts at once, even before the toolkit has, and frees itself when it is done. */
typedef struct RsLoader RsLoader;

/* A @path of "-" is standard input. */
RsLoader *rs_load_file (const char *path);
/* Takes @fd. */
RsLoader *rs_load_stream (int fd);
/* Call one of these before the main loop runs again. The first returns a reference to what cancels it. */
GCancellable *rs_loader_follow (RsLoader *self, const RsLoaderFuncs *funcs, gpointer owner);
void rs_loader_abandon (RsLoader *self);

/* Ends a worker's task with @profile, made ready to be shown, or if that is NULL with @error. Takes either.
 */
void rs_task_return_profile (GTask *task, RsProfile *profile, GError *error);

/* A text that changes when the file does, or NULL. */
char *rs_file_dup_version (const char *path);

G_END_DECLS
