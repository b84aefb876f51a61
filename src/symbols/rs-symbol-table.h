/* The functions that a module's symbol tables and PLT name, by address. */
#pragma once

#include "symbols/rs-elf.h"

G_BEGIN_DECLS

typedef struct RsSymbolTable RsSymbolTable;

typedef struct
{
  const char *name; /* As the linker has it. */
  guint64 start;
  guint64 end;
  gboolean is_stub;    /* A PLT entry that leads to the named function. */
  gboolean is_unsized; /* A label in assembly: end is only where the next symbol starts. */
} RsSymbol;

/* Both files must outlive it. @debug may be NULL. */
RsSymbolTable *rs_symbol_table_new (const RsElf *elf, const RsElf *debug);
void rs_symbol_table_free (RsSymbolTable *self);

/* Of several names for one function, it gives the public one. */
gboolean rs_symbol_table_find (RsSymbolTable *self, guint64 address, RsSymbol *out_symbol);

G_END_DECLS
