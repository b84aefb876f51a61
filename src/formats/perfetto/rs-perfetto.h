/* Reads Perfetto's protobuf traces, which Chromium, Android and programs with its SDK write. */
#pragma once

#include "formats/io/rs-input.h"

G_BEGIN_DECLS

gboolean rs_perfetto_sniff (const char *data, gsize size);
gboolean rs_perfetto_read (RsInput *input, RsBuilder *builder, GError **error);

G_END_DECLS
