/* What a thread's system call says of its wait. Each processor numbers the calls in its own way, and has some
 * that others lack. */
#pragma once

#include "collector/arch/rs-registers.h"
#include "model/profile/rs-profile-tables.h"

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
gboolean rs_registers_follow_syscall (const guint64 registers[RS_N_REGISTERS]);

/* RS_STATE_BLOCKED for a call that is not known to wait. */
RsState rs_classify_call (gint64 number);
/* Whether the kernel resumes the call after a stop, with the same deadline and nothing half done. */
gboolean rs_call_survives_stop (gint64 number);

G_END_DECLS
