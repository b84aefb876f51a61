/* The readers of the formats whose first bytes leave no doubt. rs-recognise.c tries them before all others.
 */
#pragma once

#include "formats/io/rs-input.h"

G_BEGIN_DECLS

/* Or NULL. @data is the start of an unpacked file, and may end anywhere. */
RsReadFunc rs_readers_find (const char *data, gsize size);

G_END_DECLS
