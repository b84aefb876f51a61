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

/* The frame's file, made absolute where its directory is known; or NULL. */
char *rs_source_frame_dup_path (const RsSourceFrame *self);

/* A function's body, or a call that was inlined into it. */
typedef struct
{
  RsSourceFrame function; /* Without line and column. */
  guint32 parent;         /* An earlier scope, or G_MAXUINT32 for the first. */
  guint32 call_line;      /* In the parent's file. */
} RsDwarfScope;

typedef struct
{
  guint64 address;
  guint32 scope; /* The innermost. */
  guint32 line;  /* In its file. */
} RsDwarfPlace;

/* NULL if the debug data of @elf cannot be read. @shared is the file that dwz moved common data to, or NULL.
 * Both must outlive the result. It takes @package, the .dwp file or NULL. For a large program this takes a
 * second or more. */
RsDwarf *rs_dwarf_new (const RsElf *elf, const RsElf *shared, RsElf *package);
void rs_dwarf_free (RsDwarf *self);

/* Appends an RsSourceFrame for the function at @address and one for each call inlined there, outermost first.
 * Nothing, if the address is not described. */
void rs_dwarf_describe (RsDwarf *self, guint64 address, GArray *frames);
/* The same for ascending @places of one function, in one walk of it. It fills in their scopes and lines,
 * which come as 0, and the empty array of RsDwarfScope @scopes. */
void rs_dwarf_describe_function (RsDwarf *self, RsDwarfPlace *places, gsize n_places, GArray *scopes);
/* Describes many addresses on all processors, and keeps the results for rs_dwarf_describe (). */
void rs_dwarf_prefetch (RsDwarf *self, const guint64 *addresses, gsize n_addresses,
                        GCancellable *cancellable);
gboolean rs_dwarf_find_function (RsDwarf *self, guint64 address, Dwarf_Die *out_function);

G_END_DECLS
