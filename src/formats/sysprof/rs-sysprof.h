/* Reads the captures of Sysprof, GNOME's profiler. */
#pragma once

#include "formats/io/rs-input.h"

G_BEGIN_DECLS

#define RS_SYSPROF_MAGIC "\x5e\x97\xca\xfd"

gboolean rs_sysprof_read (RsInput *input, RsBuilder *builder, GError **error);

G_END_DECLS
