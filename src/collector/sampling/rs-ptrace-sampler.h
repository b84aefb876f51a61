/* Samples threads that libringside does not serve, where perf events are refused.
 *
 * Each thread gets a CPU timer whose signal is ignored by default. The kernel raises such a signal only on
 * the way back to user mode, so it cannot cut a system call short. As the thread's tracer we see it as a
 * stop, read the stack and discard the signal. If we die, the signal is ignored. */
#pragma once

#include <sys/types.h>

#include "collector/arch/rs-registers.h"

G_BEGIN_DECLS

typedef struct RsPtraceSampler RsPtraceSampler;

typedef enum
{
  RS_PTRACE_SAMPLING,
  /* These may pass. */
  RS_PTRACE_NO_SAFE_STOP,
  RS_PTRACE_NO_SIGNAL,    /* It blocks or handles each signal that could be used. */
  RS_PTRACE_HAS_CHILDREN, /* A traced thread is interrupted even by the SIGCHLD that it ignores. */
  RS_PTRACE_OTHER_TRACER,
  RS_PTRACE_COUNTS_CALLS, /* Each of its system calls raises a signal, which would be a stop. */
  /* These are final. */
  RS_PTRACE_SANDBOXED,
  RS_PTRACE_UNSUPPORTED,
  RS_PTRACE_REFUSED,
} RsPtraceStatus;

typedef struct
{
  pid_t pid, tid;
  gboolean is_go; /* Its runtime handles every signal, and passes over those that the program does not use. */
  gboolean is_running;
} RsPtraceTarget;

RsPtraceSampler *rs_ptrace_sampler_new (gint64 tick_ns);
void rs_ptrace_sampler_free (RsPtraceSampler *self);
/* For the timers to come. 1 fires at every tick. */
void rs_ptrace_sampler_set_interval (RsPtraceSampler *self, gint64 interval_ns);

/* For a child that is about to exec, which is a harmless place for its first stop. */
void rs_ptrace_sampler_await_exec (RsPtraceSampler *self, pid_t pid);
/* Call it at each poll of a thread that is to be sampled. With RS_PTRACE_REFUSED, errno says why. */
RsPtraceStatus rs_ptrace_sampler_keep (RsPtraceSampler *self, const RsPtraceTarget *target);
/* It is let go at its next stop. */
void rs_ptrace_sampler_release (RsPtraceSampler *self, pid_t tid);
/* After it has exited. */
void rs_ptrace_sampler_forget (RsPtraceSampler *self, pid_t tid);
/* Whether a ptrace stop of @tid is ours, and will be over in a moment. */
gboolean rs_ptrace_sampler_holds (const RsPtraceSampler *self, pid_t tid);
/* Once all are released: works on deleting their timers. FALSE if no stop is to be expected soon. */
gboolean rs_ptrace_sampler_tidy (RsPtraceSampler *self);

typedef enum
{
  RS_STOP_OTHER,
  RS_STOP_TICK,
  RS_STOP_EXEC,
} RsStopKind;

/* For each stop that waitid () reports, with its si_status. Leave the report unconsumed (WNOWAIT), so that
 * the thread would get its signal even if we died. A tick comes with its registers. */
RsStopKind rs_ptrace_sampler_begin_stop (RsPtraceSampler *self, pid_t tid, int status,
                                         RsRegisters *out_registers);
/* Lets that thread run on. */
void rs_ptrace_sampler_end_stop (RsPtraceSampler *self);

G_END_DECLS
