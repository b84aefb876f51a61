/* Opens a profile of any format, recognised by content. Blocking; any thread may call it. */
#pragma once

#include "formats/io/rs-format-error.h"
#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* Called on a loading thread, with 0 to 1. */
typedef void (*RsProgressFunc) (double fraction, gpointer user_data);

typedef struct
{
  GCancellable *cancellable;
  RsProgressFunc progress;
  gpointer user_data;
  /* A Gecko file that Ringside wrote repeats its spans as samples, for other tools. Read those too. */
  gboolean keeps_traced_samples;
} RsLoadOptions;

/* A @path of "-" is standard input. @options may be NULL. Names stay as the file has them. */
RsProfile *rs_profile_load (const char *path, const RsLoadOptions *options, GError **error);
RsProfile *rs_profile_load_bytes (GBytes *bytes, const RsLoadOptions *options, GError **error);

G_END_DECLS
