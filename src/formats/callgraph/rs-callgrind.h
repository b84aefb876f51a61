/* Reads the format of Valgrind's callgrind and cachegrind, which Xdebug and others write too. */
#pragma once

#include "formats/io/rs-input.h"

G_BEGIN_DECLS

#define RS_CALLGRIND_MAX_EVENTS 64

gboolean rs_callgrind_sniff (const char *data, gsize size);
gboolean rs_callgrind_read (RsInput *input, RsBuilder *builder, GError **error);

G_END_DECLS
