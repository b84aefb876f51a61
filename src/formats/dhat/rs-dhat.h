/* Reads the JSON of Valgrind's DHAT and of Rust's dhat crate. It holds sums by stack, and no times. */
#pragma once

#include "formats/io/rs-input.h"

G_BEGIN_DECLS

gboolean rs_dhat_read (RsInput *input, RsBuilder *builder, GError **error);

G_END_DECLS
