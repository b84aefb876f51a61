#include "symbols/rs-location.h"

RsSlice
rs_location_get_code (RsLocation location)
{
  return location.module != NULL ? rs_elf_get_loaded (rs_module_get_elf (location.module), location.address)
                                 : (RsSlice){ 0 };
}

RsCallKind
rs_location_decode_call (RsLocation return_address, guint64 *out_operand)
{
  RsLocation before = { return_address.module, return_address.address - RS_ISA_MAX_CALL_SIZE };

  return rs_isa_decode_call (rs_location_get_code (before), return_address.address, out_operand);
}

gboolean
rs_location_find_call_target (RsLocation return_address, RsLocation *out_target)
{
  *out_target = (RsLocation){ return_address.module };
  return rs_location_decode_call (return_address, &out_target->address) == RS_CALL_DIRECT;
}

/* The CFI comes first, since stripped files keep it. */
static gboolean
find_function_start (RsLocation location, guint64 *out_start)
{
  RsSymbol symbol;
  RsFde fde;

  if (rs_module_find_fde (location.module, location.address, &fde))
    *out_start = fde.start;
  else if (rs_module_find_symbol (location.module, location.address, &symbol) && !symbol.is_unsized)
    *out_start = symbol.start;
  else
    return FALSE;
  return TRUE;
}

gboolean
rs_locations_share_function (RsLocation a, RsLocation b)
{
  guint64 start_of_a, start_of_b;

  return a.module != NULL && a.module == b.module && find_function_start (a, &start_of_a)
         && find_function_start (b, &start_of_b) && start_of_a == start_of_b;
}
