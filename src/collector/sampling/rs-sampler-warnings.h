/* Tells the user why a thread is sampled less well than was asked, and what would allow more. */
#pragma once

#include "collector/follow/rs-live-thread.h"
#include "collector/sampling/rs-ptrace-sampler.h"
#include "collector/sampling/rs-sampler-policy.h"

G_BEGIN_DECLS

/* An error of 0 is a sampler that was not tried. */
void rs_warn_of_shortfall (RsLiveThread *thread, RsShortfall shortfall, int perf_error,
                           RsPtraceStatus ptrace_status, int ptrace_error);
void rs_warn_of_hidden_waits (RsLiveThread *thread);
/* An untranslated clause; NULL for RS_PTRACE_SAMPLING. */
const char *rs_ptrace_status_describe (RsPtraceStatus status);

G_END_DECLS
