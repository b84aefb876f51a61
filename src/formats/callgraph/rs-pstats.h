/* Reads what Python's cProfile and profile save for the pstats module. */
#pragma once

#include "formats/io/rs-input.h"

G_BEGIN_DECLS

gboolean rs_pstats_sniff (const char *data, gsize size);
gboolean rs_pstats_read (RsInput *input, RsBuilder *builder, GError **error);

G_END_DECLS
