/* Names what a module's code calls and refers to: functions, PLT entries, slots of the GOT and variables. The
 * module may be for another processor than ours. */
#pragma once

#include "code/rs-machine-code.h"
#include "symbols/rs-module.h"

G_BEGIN_DECLS

typedef struct RsTargetNames RsTargetNames;

/* @module must outlive it. */
RsTargetNames *rs_target_names_new (RsModule *module, RsMachine machine);
void rs_target_names_free (RsTargetNames *self);

/* "malloc@plt", "parse+0x1c", or for stripped code the name that a profile gives it. NULL if there is none.
 */
char *rs_target_names_dup_for_code (RsTargetNames *self, guint64 address);
/* The same for an operand. */
char *rs_target_names_dup_for_data (RsTargetNames *self, guint64 address);

/* Whether @symbol is that of the rarely run part that a compiler has split off a function. */
static inline gboolean
rs_symbol_is_cold (const RsSymbol *symbol)
{
  return g_str_has_suffix (symbol->name, ".cold") || strstr (symbol->name, ".cold.") != NULL;
}

G_END_DECLS
