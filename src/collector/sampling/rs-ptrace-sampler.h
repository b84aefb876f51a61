/* The ptrace source: attaches to a running thread, stops it, and lets go of it at once. A stop acts on a
 * system call as a signal would, so this undoes what the program could notice: it restarts calls that failed
 * with EINTR and completes transfers that were cut short. x86-64 only. */
#pragma once

#include "collector/unwind/rs-unwinder.h"

G_BEGIN_DECLS

typedef struct RsPtraceSampler RsPtraceSampler;

/* Called while the thread is stopped. @call is the system call that it is leaving, or negative; @broken says
 * that it was still waiting in it. */
typedef void (*RsStopFunc) (pid_t tid, const RsRegisters *registers, gint64 call, gboolean broken,
                            gpointer user_data);

RsPtraceSampler *rs_ptrace_sampler_new (RsStopFunc on_stop, gpointer user_data);
void rs_ptrace_sampler_free (RsPtraceSampler *self);

/* Asks for a stop, which comes once the thread has a CPU. FALSE with errno set if that is refused. */
gboolean rs_ptrace_sampler_interrupt (RsPtraceSampler *self, pid_t tid);
gboolean rs_ptrace_sampler_holds (const RsPtraceSampler *self, pid_t tid);
/* Those that have yet to stop. */
guint rs_ptrace_sampler_count_pending (const RsPtraceSampler *self);
guint rs_ptrace_sampler_count_held (const RsPtraceSampler *self);
/* Every status from waitpid () must come here. */
void rs_ptrace_sampler_handle_status (RsPtraceSampler *self, pid_t tid, int status);
/* Ends the transfers that are being completed, so that every thread soon reports and is let go. */
void rs_ptrace_sampler_hurry (RsPtraceSampler *self);

G_END_DECLS
