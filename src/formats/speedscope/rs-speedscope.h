/* Reads speedscope's JSON, which py-spy, pyinstrument, rbspy, dotnet-trace and others write. */
#pragma once

#include "formats/io/rs-input.h"

G_BEGIN_DECLS

gboolean rs_speedscope_read (RsInput *input, RsBuilder *builder, GError **error);

G_END_DECLS
