/* Reads a profile on a worker: a file, or a stream whose capture can be shown while it grows. Each profile
 * that it gives is ready to be shown. */
#pragma once

#include "model/rs-profile.h"

G_BEGIN_DECLS

/* On the main thread, and never after cancellation. */
typedef struct
{
  void (*progress) (gpointer owner, double fraction);
  void (*grown) (gpointer owner, RsProfile *snapshot);
  /* Last, with either a profile or an error. */
  void (*finished) (gpointer owner, RsProfile *profile, const GError *error);
} RsLoaderFuncs;

void rs_load_file (const char *path, GCancellable *cancellable, const RsLoaderFuncs *funcs, gpointer owner);
/* Takes @fd. */
void rs_load_stream (int fd, GCancellable *cancellable, const RsLoaderFuncs *funcs, gpointer owner);

G_END_DECLS
