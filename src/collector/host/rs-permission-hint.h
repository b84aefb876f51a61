/* Says why the system refused a source of samples, and the least change of a setting that would allow it. */
#pragma once

#include "collector/options/rs-record-options.h"
#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* The highest kernel.perf_event_paranoid that allows events in one's own programs. */
#define RS_PERF_PARANOID_FOR_USER_CODE 2

/* 0 where the kernel has no such setting. */
int rs_read_perf_paranoid (void);
int rs_read_ptrace_scope (void);

/* Each gives a clause, already translated. @needs_kernel: the event also counts while the kernel runs. */
char *rs_describe_perf_refusal (int error, gboolean needs_kernel);
/* For ptrace, or for reading memory, which has the same rules. @names_us: the process has let us in. */
char *rs_describe_ptrace_refusal (pid_t tid, gboolean names_us, int error);
/* An error of 0 is a source that was not tried. */
char *rs_describe_refusal (RsSampler sampler, pid_t tid, gboolean names_us, int perf_error, int ptrace_error);

/* The next warning from *@row on that has such a clause, translated; or NULL. The user is told of these at
 * once, so as not to sit through a recording that lacks what they need. */
const char *rs_next_refusal (const RsProfile *profile, guint32 *row);

G_END_DECLS
