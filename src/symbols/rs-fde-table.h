/* A module's call frame information (CFI), from .eh_frame or .debug_frame: finds the frame description entry
 * (FDE) for an address. */
#pragma once

#include "symbols/rs-elf.h"
#include "symbols/rs-extents.h"

G_BEGIN_DECLS

typedef struct RsFdeTable RsFdeTable;

typedef struct
{
  guint64 start; /* The code that it covers. */
  guint64 end;
  guint64 address; /* Of the entry itself in the module; 0 in .debug_frame, which is not loaded. */
  RsSlice initial_instructions;
  RsSlice instructions;
  guint64 code_factor;
  guint64 data_factor;
  guint64 return_register;
  gboolean is_signal_frame;
} RsFde;

/* @elf must outlive the table. A file without the section gives an empty one. */
RsFdeTable *rs_fde_table_new_eh_frame (const RsElf *elf);
RsFdeTable *rs_fde_table_new_debug_frame (const RsElf *elf);
void rs_fde_table_free (RsFdeTable *self);

gboolean rs_fde_table_find (const RsFdeTable *self, guint64 address, RsFde *out_fde);

/* Adds the code that each entry covers. */
void rs_fde_table_list (const RsFdeTable *self, RsCodeExtents *functions);

G_END_DECLS
