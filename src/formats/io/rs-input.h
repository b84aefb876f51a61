/* What a format's reader is given: the whole file, unpacked, and as UTF-8 without a byte-order mark if it is
 * text. rs-load.c picks the reader. */
#pragma once

#include "formats/io/rs-format-error.h"
#include "model/profile/rs-builder.h"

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
  /* The process does nothing but work on the profile, so the loader may tune malloc () for that. */
  gboolean owns_heap;
  /* If not NULL, it is set for a plain capture of which every byte was understood. Saving the profile over
   * such a file loses nothing. */
  gboolean *out_is_replaceable;
} RsLoadOptions;

typedef struct RsUnpacking RsUnpacking;

typedef struct
{
  const char *data; /* data[size] is a NUL. */
  gsize size;
  const char *path; /* The regular file that holds exactly these bytes, or NULL. */
  RsLoadOptions options;

  double progress_from; /* The share of the work that unpacking took. */
  gsize reported;
  gsize polled;
  gboolean mapped; /* From a file, so that pages which were read can be given back. */

  /* Of JSON that is still being unpacked, which only RsJson may read. Until it is whole, size is too large.
   */
  RsUnpacking *unpacking;
  gsize ready; /* RsJson must poll when it gets here. */
} RsInput;

/* Fills @builder, which is new. The loader finishes it, and adds the file's name to an error. */
typedef gboolean (*RsReadFunc) (RsInput *input, RsBuilder *builder, GError **error);

/* Readers call rs_input_poll () about this often. RsJson does it for them. */
#define RS_INPUT_POLL_BYTES (1 << 20)

/* Reports that reading has come to @offset. Fails if it was cancelled. */
gboolean rs_input_poll (RsInput *input, gsize offset, GError **error);
/* A reader may say that it will not come back to these bytes, which may then become zeros. */
void rs_input_discard (RsInput *input, const char *from, const char *to);

G_END_DECLS
