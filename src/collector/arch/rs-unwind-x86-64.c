#include "collector/arch/rs-unwind-arch.h"

#include "symbols/rs-location.h"

int
rs_find_frameless_cfa_offset (RsLocation next)
{
  RsSlice code = rs_location_get_code (next);
  guint64 slot;

  if (rs_isa_measure_landing_pad (code) > 0 || RS_SLICE_STARTS_WITH (code, "\x55") /* push %rbp */
      || RS_SLICE_STARTS_WITH (code, "\xc3")                                       /* ret */
      || rs_isa_decode_plt_entry (code, 0, &slot))
    return 8;
  return RS_SLICE_STARTS_WITH (code, "\x48\x89\xe5") ? 16 : -1; /* mov %rsp, %rbp */
}

RsRegisters
rs_registers_from_signal_context (const guint64 *saved)
{
  RsRegisters registers = { .known = RS_ALL_REGISTERS };
  ucontext_t context;

  memcpy (context.uc_mcontext.gregs, saved, RS_SIGNAL_CONTEXT_SIZE);
  rs_read_registers (&context, registers.value);
  return registers;
}
