/* The functions and variables that a module's symbol tables and PLT name, by address. */
#pragma once

#include "symbols/rs-elf.h"
#include "symbols/rs-extents.h"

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
/* A variable or a constant of known size, such as a lock. */
gboolean rs_symbol_table_find_variable (RsSymbolTable *self, guint64 address, RsSymbol *out_symbol);

/* Adds each function whose size is known, once for each of its names. */
void rs_symbol_table_list (RsSymbolTable *self, RsCodeExtents *functions);

/* The slots of the GOT that hold imported symbols. */
const RsCodeExtents *rs_symbol_table_get_slots (RsSymbolTable *self);
/* The symbol that the loader binds @slot to, or NULL. */
const char *rs_symbol_table_get_import (RsSymbolTable *self, guint64 slot);
gboolean rs_symbol_table_is_plt_slot (RsSymbolTable *self, guint64 slot);
/* Finds what other modules can use. *@out_address is 0 if the loader chooses among several. */
gboolean rs_symbol_table_find_export (RsSymbolTable *self, const char *name, guint64 *out_address);

G_END_DECLS
