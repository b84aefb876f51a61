/* Finds a moment at which a thread may be stopped without harm.
 *
 * A stop acts on a system call as a signal does: it cuts a transfer short. The ptrace sampler needs one to
 * give a process its first timer, unless it saw the process start. Two places are harmless: a wait that the
 * kernel resumes, and the program's own code. */
#pragma once

#include <glib.h>
#include <sys/types.h>

G_BEGIN_DECLS

/* The upper half of the si_value of the ptrace sampler's timers. The lower half is a serial number. */
#define RS_PTRACE_TIMER_TAG 0x52696e67

/* A thread of @pid that is in such a wait, or 0. Stop it at once. */
pid_t rs_safe_stop_find_sleeper (pid_t pid);

/* What is known of a process's latest ticks. All zeros at first. */
typedef struct
{
  gint64 system_ns;
  gint64 user_ns; /* When system_ns last rose. */
  gint64 next_try_ns;
  guint n_tries;
} RsTickWatch;

/* Whether several ticks in a row have found the process in user mode, and the last found @tid there just
 * now. Stop it at once. This may sleep for a tick. */
gboolean rs_safe_stop_await_user_tick (RsTickWatch *watch, pid_t pid, pid_t tid, gint64 tick_ns);

G_END_DECLS
