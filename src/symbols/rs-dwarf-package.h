/* A DWARF package (.dwp): the split units of a program's .dwo files in one file, with an index.
 *
 * libdw reads packages only from elfutils 0.191 on, and only beside a file that it opened itself. So each
 * unit is shown to libdw as a .dwo file of its own. libdw cannot link that to its skeleton unit, which holds
 * the bases of its addresses and range lists, and those are applied here. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/rs-elf.h"

G_BEGIN_DECLS

/* Immutable, so that threads can share it. */
typedef struct RsDwarfPackage RsDwarfPackage;

/* Takes @file. @program has the skeleton units, uncompressed, and must outlive the result. NULL if @file is
 * no package. */
RsDwarfPackage *rs_dwarf_package_new (RsElf *file, const RsElf *program);
void rs_dwarf_package_free (RsDwarfPackage *self);

typedef struct RsPackagedUnit RsPackagedUnit;

/* The split unit that belongs to @skeleton, or NULL. Its file numbers count in the skeleton's line table. */
RsPackagedUnit *rs_dwarf_package_open_unit (const RsDwarfPackage *self, Dwarf_Die *skeleton,
                                            Dwarf_Die *out_root);
void rs_packaged_unit_free (RsPackagedUnit *self);

/* Like dwarf_ranges (), for a DIE of the unit. */
ptrdiff_t rs_packaged_unit_next_range (const RsPackagedUnit *self, Dwarf_Die *die, ptrdiff_t offset,
                                       Dwarf_Addr *base, Dwarf_Addr *out_start, Dwarf_Addr *out_end);

G_END_DECLS
