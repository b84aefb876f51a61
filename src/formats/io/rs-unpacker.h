/* Gives what a packed file holds, a piece at a time. One thread uses it at a time. */
#pragma once

#include "formats/io/rs-format-error.h"

G_BEGIN_DECLS

typedef struct RsUnpacker RsUnpacker;

struct RsUnpacker
{
  /* Returns 0 at the end, and -1 after an error. */
  gssize (*read) (RsUnpacker *self, char *buffer, gsize size, GError **error);
  void (*free) (RsUnpacker *self);
  gsize offset; /* How far it has come in the packed bytes. */
};

/* A NUL follows @data, which must outlast the unpacker. */
typedef RsUnpacker *(*RsUnpackerNewFunc) (const char *data, gsize size, GError **error);

RsUnpacker *rs_gzip_unpacker_new (const char *data, gsize size, GError **error);
/* For zstd, xz, bzip2 and lz4. */
RsUnpacker *rs_stream_unpacker_new (const char *data, gsize size, GError **error);
/* For a zip or tar file. It must hold one file. */
RsUnpacker *rs_archive_unpacker_new (const char *data, gsize size, GError **error);

G_END_DECLS
