#include "recorder/rs-sampler.h"

#include "recorder/rs-signals.h"

#include <sys/uio.h>

typedef struct
{
  RsSampleArea area;
  bool readable; /* Known to be; otherwise the kernel copies it, and stops where it is not. */
} AreaPlan;

bool
rs_sampler_start_timer (RsThreadState *thread, int64_t interval_ns)
{
  struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
                            .sigev_signo = RS_SAMPLE_SIGNAL,
                            ._sigev_un._tid = thread->tid };
  /* Expiring at the very first tick gives a thread that lives for less than one its fair chance. */
  struct itimerspec times = { { interval_ns / 1000000000, interval_ns % 1000000000 }, { 0, 1 } };

  return interval_ns > 0
         && rs_syscall (SYS_timer_create, rs_thread_cpu_clock (thread->tid), &event, &thread->timer) == 0
         && rs_syscall (SYS_timer_settime, thread->timer, 0, &times, NULL) == 0;
}

void
rs_sampler_delete_timer (RsThreadState *thread)
{
  if (thread->timer >= 0)
    rs_syscall (SYS_timer_delete, thread->timer);
  thread->timer = -1;
}

/* An epilogue's unwind rules can point into the red zone. The page below the stack pointer may not exist. */
static uintptr_t
area_start (uintptr_t sp, RsStackBounds stack, bool below_is_mapped)
{
  uintptr_t start = (sp - RS_RED_ZONE) & ~(uintptr_t) 7;
  uintptr_t floor = below_is_mapped ? stack.low : sp & -(uintptr_t) RS_PAGE_SIZE;

  return start > floor ? start : floor;
}

static AreaPlan
plan_area (RsThreadState *thread, uintptr_t sp, size_t budget, uint32_t *flags)
{
  bool known = rs_stack_contains (thread->stack, sp);
  uintptr_t start = area_start (sp, thread->stack, known);
  size_t size = known ? thread->stack.high - start : thread->slot->foreign_stack_bytes;

  if (!known)
    *flags |= RS_SAMPLE_FOREIGN;
  if (size > budget)
    {
      size = budget;
      *flags |= RS_SAMPLE_CUT;
    }
  return (AreaPlan){ { start, size & ~(size_t) 7 }, known };
}

/* A handler's frames are on an alternate stack, and their callers where the signal interrupted them. */
static int
plan_areas (RsThreadState *thread, const stack_t *kernel_stack, uintptr_t sp, AreaPlan *plans,
            uint32_t *flags)
{
  const stack_t *candidates[] = { kernel_stack, &thread->program_signal_stack };
  size_t budget = RS_MAX_STACK_BYTES;
  int n = 0;

  for (int i = 0; i < 2; i++)
    {
      RsStackBounds stack = rs_stack_bounds (candidates[i]);
      uintptr_t start = rs_align8 (area_start (sp, stack, true));

      if (!rs_stack_contains (stack, sp) || start > stack.high || stack.high - start > budget)
        continue;
      plans[n] = (AreaPlan){ { start, (stack.high - start) & ~(size_t) 7 }, true };
      budget -= plans[n++].area.size;
      sp = rs_signals_find_interrupted_sp (stack, sp);
      if (sp == 0)
        return n;
    }
  plans[n] = plan_area (thread, sp, budget, flags);
  return n + 1;
}

/* Returns how much could be read. */
static size_t
copy_through_kernel (uint8_t *to, RsSampleArea area)
{
  struct iovec local = { to, area.size }, remote = { (void *) area.address, area.size };
  long size = rs_syscall (SYS_process_vm_readv, rs_syscall (SYS_gettid), &local, 1, &remote, 1, 0);

  return size > 0 ? size & ~7 : 0;
}

/* After an overflow the stack pointer is in the guard, and the frames begin at the first page above it. */
static RsSampleArea
copy_after_crash (uint8_t *to, RsSampleArea area)
{
  enum
  {
    MAX_GUARD_PAGES = 512
  };
  size_t size = 0;

  for (int i = 0; i < MAX_GUARD_PAGES && (size = copy_through_kernel (to, area)) == 0; i++)
    {
      size_t skip = RS_PAGE_SIZE - area.address % RS_PAGE_SIZE;

      if (skip >= area.size)
        break;
      area = (RsSampleArea){ area.address + skip, area.size - skip };
    }
  return (RsSampleArea){ area.address, size };
}

/* Completes @sample, whose type and registers are set, and writes it. */
static bool
write_sample (RsThreadState *thread, RsRingWriter *writer, RsSampleRecord *sample,
              const stack_t *kernel_stack)
{
  AreaPlan plans[RS_MAX_STACK_AREAS];
  int n_areas = plan_areas (thread, kernel_stack, sample->registers[RS_SAMPLE_SP], plans, &sample->flags);
  size_t size = sizeof *sample;
  uint8_t *record;

  for (int i = 0; i < n_areas; i++)
    size += plans[i].area.size;
  record = rs_ring_writer_reserve (writer, size);
  if (record == NULL)
    {
      writer->ring->lost++;
      return false;
    }

  size = sizeof *sample;
  for (int i = 0; i < n_areas; i++)
    {
      RsSampleArea area = plans[i].area;

      if (sample->header.type == RS_RECORD_CRASH)
        area = copy_after_crash (record + size, area);
      else if (plans[i].readable)
        rs_copy_unchecked (record + size, (void *) area.address, area.size);
      else
        area.size = copy_through_kernel (record + size, area);
      sample->areas[i] = area;
      size += area.size;
    }
  sample->header.size = size;
  sample->generation = rs_process.local->slot->generation;
  rs_copy_unchecked (record, sample, sizeof *sample);
  rs_ring_writer_commit (writer, size);
  return true;
}

static void
write_interrupted (RsThreadState *thread, RsSampleRecord *sample, const ucontext_t *context)
{
  rs_read_registers (context, sample->registers);
  sample->time_ns = rs_read_clock (CLOCK_MONOTONIC);
  sample->cpu_ns = rs_read_clock (CLOCK_THREAD_CPUTIME_ID);
  write_sample (thread, &thread->writers->samples, sample, &context->uc_stack);
}

void
rs_sampler_take_sample (RsThreadState *thread, const siginfo_t *info, const ucontext_t *context)
{
  RsSession *session = thread->writers->samples.session;
  RsSampleRecord sample = { .header.type = RS_RECORD_SAMPLE };

  if (session == NULL)
    return;
  if (!rs_session_is_served (session) || thread->slot->timer_mode == RS_TIMER_STOPPED)
    rs_sampler_delete_timer (thread);

  if (info->si_code != SI_TIMER)
    sample.flags = RS_SAMPLE_DESCRIPTOR;
  else if (thread->timer < 0 || thread->slot->timer_mode != RS_TIMER_ON)
    return;
  if (session->flags & RS_SESSION_SAMPLING)
    write_interrupted (thread, &sample, context);
}

void
rs_sampler_record_crash (RsThreadState *thread, const siginfo_t *info, const ucontext_t *context)
{
  RsSession *session = thread->writers->samples.session;
  RsSampleRecord sample = {
    .header.type = RS_RECORD_CRASH,
    .signal = info->si_signo,
    .signal_code = info->si_code,
    .fault_address = info->si_code > 0 ? (uintptr_t) info->si_addr : 0,
  };

  if (session == NULL)
    return;
  write_interrupted (thread, &sample, context);
  rs_session_ring_doorbell (session);
}
