/* The bytes of a pprof file, as structs. */
#pragma once

#include "formats/io/rs-input.h"
#include "formats/pprof/pprof.pb-c.h"

G_BEGIN_DECLS

/* Free it with rs_pprof__profile__free_unpacked () and no allocator. */
RsPprof__Profile *rs_pprof_unpack (const RsInput *input, GError **error);

G_END_DECLS
