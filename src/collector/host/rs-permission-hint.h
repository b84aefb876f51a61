/* Says why the system refused a source of samples, and what would allow it. */
#pragma once

#include "collector/options/rs-record-options.h"

G_BEGIN_DECLS

/* Each gives a clause, already translated. @needs_kernel: the event also counts while the kernel runs. */
char *rs_describe_perf_refusal (int error, gboolean needs_kernel);
/* An error of 0 is a source that was not tried. */
char *rs_describe_refusal (RsSampler sampler, pid_t tid, int perf_error, int ptrace_error);

G_END_DECLS
