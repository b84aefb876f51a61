/* Gzips what is written to it, with ISA-L, which is many times faster than GIO's zlib. */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

G_DECLARE_FINAL_TYPE (RsGzipStream, rs_gzip_stream, RS, GZIP_STREAM, GFilterOutputStream)

GOutputStream *rs_gzip_stream_new (GOutputStream *base);
/* Writes the end of the data. Closing does not, so what a failed writer leaves never looks whole. */
gboolean rs_gzip_stream_finish (RsGzipStream *self, GCancellable *cancellable, GError **error);

G_END_DECLS
