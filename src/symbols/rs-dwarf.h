/* Source lines and inlined calls from DWARF. A compilation unit is indexed when an address first falls in it.
 */
#pragma once

#include <elfutils/libdw.h>
#include <gio/gio.h>

#include "symbols/rs-elf.h"

G_BEGIN_DECLS

typedef struct RsDwarf RsDwarf;

/* Strings last as long as the RsDwarf. Any may be NULL, and numbers 0. */
typedef struct
{
  const char *symbol;    /* Perhaps mangled. */
  const char *directory; /* What a relative file starts from. */
  const char *file;
  guint32 first_line;
  guint32 line;
  guint32 column;
} RsSourceFrame;

/* NULL if the debug data of @elf cannot be read. @shared is the file that dwz moved common data to, or NULL.
 * Both must outlive the result. It takes @package, the .dwp file or NULL. For a large program this takes a
 * second or more. */
RsDwarf *rs_dwarf_new (const RsElf *elf, const RsElf *shared, RsElf *package);
void rs_dwarf_free (RsDwarf *self);

/* Appends an RsSourceFrame for the function at @address and one for each call inlined there, outermost first.
 * Nothing, if the address is not described. */
void rs_dwarf_describe (RsDwarf *self, guint64 address, GArray *frames);
/* Describes many addresses on all processors, and keeps the results for rs_dwarf_describe (). */
void rs_dwarf_prefetch (RsDwarf *self, const guint64 *addresses, gsize n_addresses,
                        GCancellable *cancellable);
gboolean rs_dwarf_find_function (RsDwarf *self, guint64 address, Dwarf_Die *out_function);

G_END_DECLS
