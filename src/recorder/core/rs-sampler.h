/* Copies a thread's registers, stack and chain of script frames into its ring. All of it is safe in a signal
 * handler. */
#pragma once

#include "recorder/core/rs-thread.h"

#include <ucontext.h>

typedef struct
{
  RsSampleArea areas[RS_MAX_STACK_AREAS];
  int n_areas;
  bool end_is_unknown; /* The last area is on a stack whose end is unknown, such as a coroutine's. */
  size_t size;         /* The most that the record will take. */

  RsThreadState *thread;
  const RsChainRecipe *recipe; /* NULL unless the record is to have a chain. */
  RsChainThread chain;         /* The thread's own may change meanwhile, in a signal handler. */
} RsStackCopy;

/* For @sample, whose type and registers are set. @kernel_stack is the alternate stack that the kernel knows.
 */
void rs_stack_copy_plan (RsStackCopy *self, RsThreadState *thread, const stack_t *kernel_stack,
                         RsSampleRecord *sample);
/* Writes the record and returns its size; or 0 if the chain needs more room, which the next plan will have.
 */
size_t rs_stack_copy_fill (RsStackCopy *self, RsSampleRecord *sample, void *record);

/* The thread must have its slot. */
void rs_sampler_start_timer (RsThreadState *thread, int64_t interval_ns);
/* 0 stops it. */
void rs_sampler_set_timer (RsThreadState *thread, int64_t interval_ns);
void rs_sampler_delete_timer (RsThreadState *thread);

/* While the calling thread, which may be NULL, has the sample signal blocked: nothing raises it for a sample,
 * and the collector samples from outside. True if it was being sampled until now. */
bool rs_sampler_suspend (RsThreadState *thread);
void rs_sampler_resume (RsThreadState *thread);
/* The same for good, and for any thread. */
void rs_sampler_stop (RsThreadState *thread);

/* Whether a sample signal comes from the library's timer or the collector's perf event. */
bool rs_sampler_raised (const siginfo_t *info);
void rs_sampler_take_sample (RsThreadState *thread, const siginfo_t *info, const ucontext_t *context);
/* As the process ends: gives the collector a moment, if that needs its memory to read what it has written. */
void rs_sampler_linger (RsSession *session);
/* With the sample signal blocked. */
void rs_sampler_record_exit (RsThreadState *thread);
void rs_sampler_record_crash (RsThreadState *thread, const siginfo_t *info, const ucontext_t *context);
