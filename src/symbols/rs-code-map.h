/* Where a module's code is entered from afar, which tells the bounds of functions that have no symbols. It
 * comes from a search for byte patterns, so it has a few places too many, and lacks those that only data
 * points to. Only x86-64 is searched. */
#pragma once

#include "symbols/rs-elf.h"

G_BEGIN_DECLS

typedef struct RsCodeMap RsCodeMap;

/* Whether the code that lacks CFI in @elf is likely to come from a compiler. */
gboolean rs_code_map_suits (const RsElf *elf);

RsCodeMap *rs_code_map_new (const RsElf *elf);
void rs_code_map_free (RsCodeMap *self);

/* Whether a function, or a part of one that lies apart from it, begins at @address. */
gboolean rs_code_map_is_boundary (const RsCodeMap *self, guint64 address);
/* The last function that begins at or not far before @address. */
gboolean rs_code_map_find_entry (const RsCodeMap *self, guint64 address, guint64 *out_entry);

G_END_DECLS
