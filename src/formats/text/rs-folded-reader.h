/* Reads folded stacks: lines of `outermost;...;innermost COUNT`. With two counts a line, as difffolded.pl
 * writes them, the file is a comparison. */
#pragma once

#include "formats/io/rs-input.h"

G_BEGIN_DECLS

gboolean rs_folded_sniff (const char *data, gsize size);
gboolean rs_folded_read (RsInput *input, RsBuilder *builder, GError **error);

G_END_DECLS
