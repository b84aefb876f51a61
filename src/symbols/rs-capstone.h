/* Capstone, the disassembler. It is loaded when it is first needed, since relocating its tables would slow
 * every start of Ringside. Any thread. */
#pragma once

#include <capstone/capstone.h>
#include <glib.h>

G_BEGIN_DECLS

typedef struct
{
  typeof (cs_open) *open;
  typeof (cs_close) *close;
  typeof (cs_option) *option;
  typeof (cs_malloc) *malloc;
  typeof (cs_free) *free;
  typeof (cs_disasm_iter) *disasm_iter;
  typeof (cs_regs_access) *regs_access;
} RsCapstone;

/* NULL if the library is not installed. */
const RsCapstone *rs_capstone_get (GError **error);

G_END_DECLS
