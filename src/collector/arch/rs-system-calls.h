/* What a thread's system call says of its wait. Each processor numbers the calls in its own way, and has some
 * that others lack. */
#pragma once

#include "collector/arch/rs-registers.h"
#include "model/profile/rs-profile-tables.h"
#include "symbols/rs-address-space.h"

G_BEGIN_DECLS

typedef struct
{
  gint64 number; /* Negative if the thread is blocked outside any call, as in a page fault. */
  guint64 arguments[6];
  guint64 stack_pointer;
  guint64 instruction_pointer;
} RsSyscall;

/* The registers that @call gives away. */
void rs_syscall_get_registers (const RsSyscall *call, RsRegisters *out_registers);
/* Whether a thread with these registers, all known, has just come back from a system call. */
gboolean rs_has_returned_from_syscall (const guint64 registers[RS_N_REGISTERS], RsAddressSpace *space,
                                       gint64 time_ns);

/* RS_STATE_BLOCKED for a call that is not known to wait. */
RsState rs_classify_call (gint64 number);
/* Whether the kernel resumes the call after a stop, with the same deadline and nothing half done. */
gboolean rs_call_survives_stop (const RsSyscall *call);
/* Whether it does so even after a signal's handler, if that asks for it as libringside's does. */
gboolean rs_call_survives_handler (const RsSyscall *call);
/* Whether making the call again, with the same registers, would wait for too long. Only on ARM64. */
gboolean rs_call_keeps_deadline_in_kernel (const RsSyscall *call);

/* The call that newer processors have in the place of this one, such as ppoll for poll; or else the same. */
gint64 rs_call_get_successor (gint64 number);
/* For the calls from before processors came to share their numbers; else NULL. */
const char *rs_call_get_early_name (guint number);

G_END_DECLS
