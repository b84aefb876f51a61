/* One libdw handle and what has been indexed through it. libdw is not safe for threads, so each has its own.
 */
#pragma once

#include "symbols/rs-dwarf-package.h"
#include "symbols/rs-dwarf.h"
#include "symbols/rs-extents.h"

G_BEGIN_DECLS

typedef struct RsDwarfReader RsDwarfReader;

/* The files are not compressed, and @shared and @package may be NULL. NULL if libdw refuses @elf. */
RsDwarfReader *rs_dwarf_reader_new (const RsElf *elf, const RsElf *shared, const RsDwarfPackage *package);
void rs_dwarf_reader_free (RsDwarfReader *self);

/* The code of each unit, sorted, with the unit's offset. */
RsCodeExtents rs_dwarf_reader_list_units (RsDwarfReader *self);
/* As in rs-dwarf.h, for an address in the unit at @unit_offset. */
void rs_dwarf_reader_describe (RsDwarfReader *self, Dwarf_Off unit_offset, guint64 address, GArray *frames);
void rs_dwarf_reader_describe_function (RsDwarfReader *self, Dwarf_Off unit_offset, RsDwarfPlace *places,
                                        gsize n_places, GArray *scopes);
gboolean rs_dwarf_reader_find_function (RsDwarfReader *self, Dwarf_Off unit_offset, guint64 address,
                                        Dwarf_Die *out_function);

G_END_DECLS
