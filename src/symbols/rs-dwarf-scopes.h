/* Full names for the C++ functions that DWARF gives no linkage name: lambdas, and all else that is private to
 * its unit. Their bare names, such as "operator()", say little. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

G_BEGIN_DECLS

typedef struct RsDwarfScopes RsDwarfScopes;

RsDwarfScopes *rs_dwarf_scopes_new (void);
void rs_dwarf_scopes_free (RsDwarfScopes *self);

/* The name of @function after those of the namespaces, types and functions around it. It lasts as long as
 * @self. */
const char *rs_dwarf_scopes_qualify (RsDwarfScopes *self, Dwarf_Die *function);
/* NULL if it has none. */
const char *rs_dwarf_get_linkage_name (Dwarf_Die *function);

G_END_DECLS
