#include "recorder/rs-sampler.h"

#include "recorder/rs-calls.h"
#include "recorder/rs-real.h"
#include "recorder/rs-signals.h"

/* A stack that is less deep is taken to be within its limit, unless a handler has left it for another. */
#define SAFE_STACK_DEPTH (1 << 20)

bool
rs_sampler_set_timer (RsThreadState *thread, int64_t interval_ns)
{
  /* Expiring at the very first tick gives a thread that lives for less than one its fair chance. */
  struct itimerspec times = { { interval_ns / 1000000000, interval_ns % 1000000000 },
                              { 0, interval_ns > 0 } };

  return thread->timer >= 0 && rs_syscall (SYS_timer_settime, thread->timer, 0, &times, NULL) == 0;
}

bool
rs_sampler_start_timer (RsThreadState *thread, int64_t interval_ns)
{
  struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
                            .sigev_signo = RS_SAMPLE_SIGNAL,
                            ._sigev_un._tid = thread->tid };

  return interval_ns > 0
         && rs_syscall (SYS_timer_create, rs_thread_cpu_clock (thread->tid), &event, &thread->timer) == 0
         && rs_sampler_set_timer (thread, interval_ns);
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

/* A program may carve guarded stacks out of a frame. The guard at a stack's far end is below every frame. */
RS_EXPORT int
mprotect (void *address, size_t size, int rights)
{
  RsThreadState *thread = rs_current_thread;
  uintptr_t start = (uintptr_t) address, frame = (uintptr_t) __builtin_frame_address (0);

  if (thread != NULL && !(rights & PROT_READ) && start < thread->stack.high
      && start + size > (rs_stack_contains (thread->stack, frame) ? frame : thread->stack.low))
    thread->stack_has_guards = true;
  return RS_REAL (mprotect) (address, size, rights);
}

static RsAreaPlan
plan_area (RsThreadState *thread, uintptr_t sp, bool was_left, size_t budget, uint32_t *flags)
{
  bool known = rs_stack_contains (thread->stack, sp);
  uintptr_t start = area_start (sp, thread->stack, known);
  size_t size = known ? thread->stack.high - start : thread->slot->foreign_stack_bytes;
  bool may_have_overflowed = was_left || (known && size > SAFE_STACK_DEPTH);

  if (!known)
    *flags |= RS_SAMPLE_FOREIGN;
  if (size > budget)
    size = budget;
  return (
      RsAreaPlan){ { start, size & ~(size_t) 7 }, known && !thread->stack_has_guards, may_have_overflowed };
}

/* A handler's frames are on an alternate stack, and their callers where the signal interrupted them. */
static int
plan_areas (RsThreadState *thread, const stack_t *kernel_stack, uintptr_t sp, RsAreaPlan *plans,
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
      plans[n] = (RsAreaPlan){ { start, (stack.high - start) & ~(size_t) 7 }, true };
      budget -= plans[n++].area.size;
      sp = rs_signals_find_interrupted_sp (stack, sp);
      if (sp == 0)
        return n;
    }
  plans[n] = plan_area (thread, sp, n > 0, budget, flags);
  return n + 1;
}

/* Returns how much could be read. */
static size_t
copy_through_kernel (uint8_t *to, RsSampleArea area)
{
  return rs_read_own_memory (to, area.address, area.size) & ~(size_t) 7;
}

/* After an overflow the stack pointer is in the guard, and the frames begin at the first page above it. */
static RsSampleArea
copy_above_guard (uint8_t *to, RsSampleArea area)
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

void
rs_stack_copy_plan (RsStackCopy *self, RsThreadState *thread, const stack_t *kernel_stack,
                    RsSampleRecord *sample)
{
  self->n_areas =
      plan_areas (thread, kernel_stack, sample->registers[RS_SAMPLE_SP], self->areas, &sample->flags);
  self->size = sizeof *sample;
  for (int i = 0; i < self->n_areas; i++)
    self->size += self->areas[i].area.size;
}

size_t
rs_stack_copy_fill (const RsStackCopy *self, RsSampleRecord *sample, void *record)
{
  size_t size = sizeof *sample;

  for (int i = 0; i < self->n_areas; i++)
    {
      RsSampleArea area = self->areas[i].area;
      uint8_t *to = (uint8_t *) record + size;

      if (sample->header.type == RS_RECORD_CRASH || self->areas[i].may_have_overflowed)
        area = copy_above_guard (to, area);
      else if (self->areas[i].readable)
        rs_copy_unchecked (to, (void *) area.address, area.size);
      else
        area.size = copy_through_kernel (to, area);
      rs_calls_mend_stack (to, area.address, area.size);
      sample->areas[i] = area;
      size += area.size;
    }
  sample->header.size = size;
  sample->generation = rs_process.local->slot->generation;
  rs_copy_unchecked (record, sample, sizeof *sample);
  return size;
}

static void
write_sample (RsThreadState *thread, RsSampleRecord *sample, const stack_t *kernel_stack)
{
  RsRingWriter *writer = &thread->writers->samples;
  RsStackCopy copy;
  void *record;

  sample->time_ns = rs_read_clock (CLOCK_MONOTONIC);
  sample->cpu_ns = rs_read_clock (CLOCK_THREAD_CPUTIME_ID);
  rs_stack_copy_plan (&copy, thread, kernel_stack, sample);
  record = rs_ring_writer_reserve (writer, copy.size);
  if (record != NULL)
    rs_ring_writer_commit (writer, rs_stack_copy_fill (&copy, sample, record));
  else
    writer->ring->lost++;
}

static void
write_interrupted (RsThreadState *thread, RsSampleRecord *sample, const ucontext_t *context)
{
  rs_read_registers (context, sample->registers);
  rs_calls_mend_registers (sample->registers);
  write_sample (thread, sample, &context->uc_stack);
}

void
rs_sampler_record_exit (RsThreadState *thread)
{
  RsSampleRecord sample = { .header.type = RS_RECORD_EXIT_STACK };

  rs_capture_registers (sample.registers);
  write_sample (thread, &sample, &thread->signal_stack);
}

void
rs_sampler_take_sample (RsThreadState *thread, const siginfo_t *info, const ucontext_t *context)
{
  RsSession *session = thread->writers->samples.session;
  RsSampleRecord sample = { .header.type = RS_RECORD_SAMPLE };

  if (session == NULL || rs_process.confined)
    return;
  if (!rs_session_is_served (session))
    rs_sampler_delete_timer (thread);

  if (info->si_code != SI_TIMER)
    sample.flags = RS_SAMPLE_DESCRIPTOR;
  else if (thread->timer < 0)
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
