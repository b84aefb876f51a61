/* The table of functions that Go 1.18 and later keep for their own tracebacks. It survives stripping, and it
 * alone says where the runtime switches stacks. */
#pragma once

#include "symbols/rs-elf.h"

G_BEGIN_DECLS

/* All zeros for a file that has none. */
typedef struct
{
  RsSlice names;
  RsSlice pc_values;
  RsSlice functions;
  guint64 n_functions;
  guint64 text;
  guint pc_quantum; /* The size of the smallest instruction. */
  guint flags_offset;
} RsGoTable;

typedef struct
{
  const char *name;
  guint64 start;
  guint64 end;
  gint32 frame_size; /* Below the return address, at the address asked for; negative if unknown. */
  gboolean is_root;  /* No caller is on this stack. */
} RsGoFunction;

RsGoTable rs_go_table_read (const RsElf *elf);
gboolean rs_go_table_find (const RsGoTable *self, guint64 address, RsGoFunction *out_function);

G_END_DECLS
