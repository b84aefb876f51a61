/* Copies a thread's registers and stack into its ring. All of it is safe in a signal handler. */
#pragma once

#include "recorder/rs-thread.h"

#include <ucontext.h>

/* As pthread_getcpuclockid () makes it. */
static inline clockid_t
rs_thread_cpu_clock (int tid)
{
  return (clockid_t) (~(unsigned) tid << 3 | 6);
}

bool rs_sampler_start_timer (RsThreadState *thread, int64_t interval_ns);
void rs_sampler_delete_timer (RsThreadState *thread);

void rs_sampler_take_sample (RsThreadState *thread, const siginfo_t *info, const ucontext_t *context);
void rs_sampler_record_crash (RsThreadState *thread, const siginfo_t *info, const ucontext_t *context);
