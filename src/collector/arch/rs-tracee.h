/* A thread in a ptrace stop: its registers, and the way to have it make a CPU timer.
 *
 * Only a process can make its own timers. So a small routine goes into the unused end of the vDSO, and its
 * arguments and the thread's registers go below the thread's stack. One write of the registers then sends the
 * thread there, and the routine puts them all back by itself. The tracer may die at any point of that. */
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include "collector/arch/rs-registers.h"

G_BEGIN_DECLS

typedef struct
{
  pid_t tid;
  struct user_regs_struct saved;
} RsTracee;

/* FALSE if it has died, or is not 64-bit code. */
gboolean rs_tracee_init (RsTracee *self, pid_t tid);
RsRegisters rs_tracee_get_registers (const RsTracee *self);
/* Some waits fail with EINTR even where no handler runs. This has the kernel resume such a one. */
void rs_tracee_resume_interrupted_call (RsTracee *self);

/* Returns the routine's address, or 0 if the vDSO at @vdso has no room. */
guint64 rs_tracee_install_timer_routine (const RsTracee *self, guint64 vdso);

typedef struct
{
  int old_timer; /* To be deleted; or -1. */
  pid_t tid;     /* Whose CPU time a new timer counts and whom it signals, in the tracee's namespace; or 0. */
  int signal;
  guint64 value; /* The signal's si_value. */
  gint64 interval_ns;
} RsTimerOrder;

/* The thread runs the routine once it is resumed. FALSE, with nothing changed, where that is not safe now. */
gboolean rs_tracee_run_timer_routine (RsTracee *self, guint64 routine, const RsTimerOrder *order);

G_END_DECLS
