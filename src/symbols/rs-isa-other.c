/* A processor that has no recorder. Nothing is known of its code, so its PLT entries have no names. */
#include "symbols/rs-isa.h"

gsize
rs_isa_find_plt_entry (RsSlice plt, gsize offset, gsize *out_start)
{
  *out_start = offset;
  return 0;
}

gboolean
rs_isa_decode_plt_entry (RsSlice code, guint64 address, guint64 *out_slot)
{
  return FALSE;
}

RsCallKind
rs_isa_decode_call (RsSlice before, guint64 return_address, guint64 *out_operand)
{
  return RS_CALL_NONE;
}
