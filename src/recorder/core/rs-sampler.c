#include "recorder/core/rs-sampler.h"

#include "recorder/core/rs-hooks.h"
#include "recorder/core/rs-recipe.h"
#include "recorder/core/rs-sample-signal.h"
#include "recorder/core/rs-signals.h"
#include "recorder/protocol/rs-v8-copy.h"

#include <sys/param.h>
#include <sys/resource.h>

enum
{
  MAX_GUARD_PAGES = 512,
  DESCRIPTOR_WAIT_NS = 250 * 1000,
  MAX_DESCRIPTOR_WAITS = 800,
  LINGER_STEP_NS = 200 * 1000,
  MAX_LINGER_NS = 250 * 1000 * 1000,
  /* Between two copies, the program runs for this many times what the first one took. Where that exceeds the
   * bound, it runs for the bound, or for as long as the copy took if that is more. */
  REST_FACTOR = 9,
  MAX_REST_NS = 8 * 1000 * 1000,
  /* What a block must hold beside the stack. */
  RECORD_OVERHEAD = 1024,
};

/* Tells the library's timers from the program's. */
#define TIMER_TAG ((void *) &rs_process)

static bool
arm_timer (RsThreadState *thread)
{
  int64_t interval_ns = thread->is_suspended ? 0 : thread->interval_ns;
  /* Expiring at the very first tick gives a thread that lives for less than one its fair chance. */
  struct itimerspec times = { { interval_ns / 1000000000, interval_ns % 1000000000 },
                              { 0, interval_ns > 0 } };

  return thread->timer >= 0 && rs_syscall (SYS_timer_settime, thread->timer, 0, &times, NULL) == 0;
}

void
rs_sampler_set_timer (RsThreadState *thread, int64_t interval_ns)
{
  thread->interval_ns = interval_ns;
  arm_timer (thread);
}

void
rs_sampler_start_timer (RsThreadState *thread, int64_t interval_ns)
{
  struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
                            .sigev_signo = RS_SAMPLE_SIGNAL,
                            .sigev_value.sival_ptr = TIMER_TAG,
                            ._sigev_un._tid = thread->tid };

  thread->interval_ns = interval_ns;
  thread->next_copy_cpu_ns = 0; /* A forked child's clock starts again. */
  thread->slot->refuses_descriptor = thread->is_suspended || rs_sample_signal_is_contested ();
  thread->slot->has_timer =
      interval_ns > 0 && !rs_sample_signal_is_contested ()
      && rs_syscall (SYS_timer_create, rs_thread_cpu_clock (thread->tid), &event, &thread->timer) == 0
      && arm_timer (thread) && !thread->is_suspended;
}

void
rs_sampler_delete_timer (RsThreadState *thread)
{
  if (thread->timer >= 0)
    rs_syscall (SYS_timer_delete, thread->timer);
  thread->timer = -1;
}

static void
refuse_descriptor (RsThreadSlot *slot, RsSession *session)
{
  slot->has_timer = false;
  if (atomic_exchange (&slot->refuses_descriptor, true))
    return;
  for (int i = 0; i < MAX_DESCRIPTOR_WAITS && slot->has_descriptor && rs_session_is_served (session); i++)
    {
      rs_session_ring_doorbell (session);
      rs_syscall (SYS_nanosleep, (&(struct timespec){ 0, DESCRIPTOR_WAIT_NS }), NULL);
    }
}

static bool
change_suspension (RsThreadState *thread, bool is_suspended)
{
  if (thread == NULL || thread->is_suspended == is_suspended || rs_process.confined
      || rs_process_is_vfork_child ())
    return false;
  thread->is_suspended = is_suspended;
  arm_timer (thread);
  return thread->writers->samples.session != NULL;
}

bool
rs_sampler_suspend (RsThreadState *thread)
{
  if (!change_suspension (thread, true))
    return false;
  refuse_descriptor (thread->slot, thread->writers->samples.session);
  return true;
}

void
rs_sampler_resume (RsThreadState *thread)
{
  if (change_suspension (thread, false))
    thread->slot->has_timer = thread->timer >= 0;
}

void
rs_sampler_stop (RsThreadState *thread)
{
  rs_sampler_delete_timer (thread);
  if (thread->writers->samples.session != NULL)
    refuse_descriptor (thread->slot, thread->writers->samples.session);
}

bool
rs_sampler_raised (const siginfo_t *info)
{
  return info->si_code == SI_TIMER ? info->si_value.sival_ptr == TIMER_TAG
                                   : info->si_code == POLL_IN || info->si_code == POLL_HUP;
}

/* From @sp to @end. An epilogue's unwind rules can point into the red zone. */
static RsSampleArea
plan_area (uintptr_t sp, uintptr_t end, size_t budget)
{
  uintptr_t start = (sp - RS_RED_ZONE) & ~(uintptr_t) 7;

  return (RsSampleArea){ start, (end - start < budget ? end - start : budget) & ~(size_t) 7 };
}

/* A handler's frames are on an alternate stack, and their callers where the signal interrupted them. */
static void
plan_areas (RsStackCopy *self, RsThreadState *thread, const stack_t *kernel_stack, uintptr_t sp)
{
  const stack_t *candidates[] = { kernel_stack, &thread->program_signal_stack };
  size_t budget = MIN (RS_MAX_STACK_BYTES, rs_session_get_max_record_size () - RECORD_OVERHEAD);

  for (int i = 0; i < 2; i++)
    {
      RsStackBounds stack = rs_stack_bounds (candidates[i]);

      if (!rs_stack_contains (stack, sp))
        continue;
      self->areas[self->n_areas] = plan_area (sp, stack.high, budget);
      budget -= self->areas[self->n_areas++].size;
      sp = rs_signals_find_interrupted_sp (stack, sp);
      if (sp == 0)
        return;
    }
  self->end_is_unknown = !rs_stack_contains (thread->stack, sp);
  self->areas[self->n_areas++] = plan_area (
      sp, self->end_is_unknown ? sp - RS_RED_ZONE + thread->slot->foreign_stack_bytes : thread->stack.high,
      budget);
}

static void
plan_chain (RsStackCopy *self, RsThreadState *thread)
{
  const RsChainRecipe *recipe = rs_recipe_get ();

  if (recipe == NULL || rs_process_check_confined ())
    return;
  self->chain = thread->chain;
  self->chain.tid = thread->tid;
  self->chain.is_own = true;
  self->chain.least_owner = self->chain.greatest_owner = pthread_self ();
  if (self->size + rs_chain_get_room (&self->chain) > rs_session_get_max_record_size () - RECORD_OVERHEAD)
    {
      thread->chain.room = 0;
      return;
    }
  self->recipe = recipe;
  self->size += rs_chain_get_room (&self->chain);
}

void
rs_stack_copy_plan (RsStackCopy *self, RsThreadState *thread, const stack_t *kernel_stack,
                    RsSampleRecord *sample)
{
  *self = (RsStackCopy){ .size = sizeof *sample, .thread = thread };
  plan_areas (self, thread, kernel_stack, sample->registers[RS_SAMPLE_SP]);
  if (self->end_is_unknown)
    sample->flags |= RS_SAMPLE_FOREIGN;
  for (int i = 0; i < self->n_areas; i++)
    self->size += self->areas[i].size;
  plan_chain (self, thread);
}

/* No page is known to be readable. After an overflow the area starts in a guard, and a program may put guards
 * within a live frame, by more ways than could be watched. Where the end is unknown, a guard is the end. */
static RsSampleArea
copy_around_guards (uint8_t *to, RsSampleArea area, bool end_is_known)
{
  size_t done = 0, n_copied = 0;

  for (int i = 0; i < MAX_GUARD_PAGES; i++)
    {
      /* Past the end of a coroutine's stack lies memory that another thread may be unmapping. */
      size_t n_read = (end_is_known ? rs_read_own_stack : rs_read_own_memory) (to + done, area.address + done,
                                                                               area.size - done);
      size_t skip;

      done += n_read;
      n_copied = n_read > 0 ? done : n_copied;
      skip = RS_PAGE_SIZE - (area.address + done) % RS_PAGE_SIZE;
      if (done + skip >= area.size || (done > 0 && !end_is_known))
        break;
      if (done > 0)
        done += skip;
      else
        area = (RsSampleArea){ area.address + skip, area.size - skip };
    }
  return (RsSampleArea){ area.address, n_copied & ~(size_t) 7 };
}

/* The last area of the stack ends where the chain begins. */
static size_t
copy_chain (RsStackCopy *self, const RsSampleRecord *sample, void *to)
{
  RsSampleArea area = sample->areas[self->n_areas - 1];

  self->chain.registers = sample->registers;
  if (self->recipe->v8.map_type == 0)
    return rs_chain_copy (self->recipe, &self->chain, to);
  return rs_v8_copy (&self->recipe->v8, &self->chain, (uint64_t *) to - area.size / 8, area.size / 8,
                     area.address, sample->registers[RS_SAMPLE_SP], to);
}

static bool
fill_chain (RsStackCopy *self, RsSampleRecord *sample, void *to)
{
  size_t room = rs_chain_get_room (&self->chain);

  sample->chain_size = 0;
  if (self->recipe == NULL)
    return true;
  sample->chain_size = copy_chain (self, sample, to);
  self->thread->chain = self->chain;
  return rs_chain_get_room (&self->chain) <= room;
}

size_t
rs_stack_copy_fill (RsStackCopy *self, RsSampleRecord *sample, void *record)
{
  size_t size = sizeof *sample;

  for (int i = 0; i < self->n_areas; i++)
    {
      uint8_t *to = (uint8_t *) record + size;
      RsSampleArea area =
          copy_around_guards (to, self->areas[i], i + 1 < self->n_areas || !self->end_is_unknown);

      rs_calls_restore_stack (to, area.address, area.size);
      sample->areas[i] = area;
      size += area.size;
    }
  if (!fill_chain (self, sample, (uint8_t *) record + size))
    return 0;
  size += sample->chain_size;
  sample->header.size = size;
  sample->generation = rs_process.local->slot->generation;
  rs_copy_unchecked (record, sample, sizeof *sample);
  return size;
}

/* A sample without its chain is better than none. */
static void *
reserve_sample (RsRingWriter *writer, RsStackCopy *copy)
{
  void *record = rs_ring_writer_reserve (writer, copy->size);

  if (record != NULL || copy->recipe == NULL)
    return record;
  copy->recipe = NULL;
  copy->size -= rs_chain_get_room (&copy->chain);
  return rs_ring_writer_reserve (writer, copy->size);
}

static void
read_clocks (RsSampleRecord *sample)
{
  sample->time_ns = rs_read_clock (CLOCK_MONOTONIC);
  sample->cpu_ns = rs_read_clock (CLOCK_THREAD_CPUTIME_ID);
}

static void
write_sample (RsThreadState *thread, RsSampleRecord *sample, const stack_t *kernel_stack)
{
  RsRingWriter *writer = &thread->writers->samples;
  RsStackCopy copy;
  size_t size = 0;

  while (size == 0)
    {
      void *record;

      rs_stack_copy_plan (&copy, thread, kernel_stack, sample);
      record = reserve_sample (writer, &copy);
      if (record == NULL)
        {
          writer->ring->lost++;
          return;
        }
      size = rs_stack_copy_fill (&copy, sample, record);
    }
  rs_ring_writer_commit (writer, size);
  rs_ring_writer_leave_large_block (writer, copy.size);
}

static void
write_interrupted (RsThreadState *thread, RsSampleRecord *sample, const ucontext_t *context)
{
  rs_read_registers (context, sample->registers);
  rs_calls_restore_registers (sample->registers);
  write_sample (thread, sample, &context->uc_stack);
}

void
rs_sampler_linger (RsSession *session)
{
  uint32_t first_drain = session->n_drains;
  int64_t deadline_ns;

  if (!rs_process_has_slot () || !rs_process.local->slot->must_linger || rs_process_check_confined ())
    return;
  deadline_ns = rs_read_clock (CLOCK_MONOTONIC) + MAX_LINGER_NS;
  /* The first may have begun already. */
  while (session->n_drains - first_drain < 2 && rs_session_is_served (session)
         && rs_read_clock (CLOCK_MONOTONIC) < deadline_ns)
    {
      rs_session_ring_doorbell (session);
      rs_syscall (SYS_nanosleep, (&(struct timespec){ 0, LINGER_STEP_NS }), NULL);
    }
}

void
rs_sampler_record_exit (RsThreadState *thread)
{
  RsSampleRecord sample = { .header.type = RS_RECORD_EXIT_STACK };

  read_clocks (&sample);
  rs_capture_registers (sample.registers);
  write_sample (thread, &sample, &thread->signal_stack);
}

/* A deep stack takes longer to copy than the rate allows, and the program would never get on. */
static void
write_unless_resting (RsThreadState *thread, RsSampleRecord *sample, const ucontext_t *context)
{
  bool had_passed_over = thread->has_passed_over_sample;
  size_t depth = thread->stack.high - rs_context_sp (context);
  int64_t copy_ns;

  read_clocks (sample);
  thread->has_passed_over_sample =
      depth > thread->copied_depth / 2 && sample->cpu_ns < thread->next_copy_cpu_ns;
  if (thread->has_passed_over_sample)
    return;
  sample->flags |= had_passed_over ? RS_SAMPLE_AFTER_REST : 0;
  thread->copied_depth = depth;
  write_interrupted (thread, sample, context);
  copy_ns = rs_read_clock (CLOCK_THREAD_CPUTIME_ID) - sample->cpu_ns;
  thread->next_copy_cpu_ns =
      sample->cpu_ns + copy_ns + MAX (MIN (REST_FACTOR * copy_ns, MAX_REST_NS), copy_ns);
}

static void
note_faults (RsSampleRecord *sample, const ucontext_t *context)
{
  struct rusage usage;

  if (!rs_process_check_confined () && rs_syscall (SYS_getrusage, RUSAGE_THREAD, &usage) == 0)
    sample->n_page_faults = usage.ru_minflt + usage.ru_majflt;
  if (!rs_context_may_follow_fault (context))
    sample->flags |= RS_SAMPLE_NO_FAULT;
}

void
rs_sampler_take_sample (RsThreadState *thread, const siginfo_t *info, const ucontext_t *context)
{
  RsSession *session = thread->writers->samples.session;
  RsSampleRecord sample = { .header.type = RS_RECORD_SAMPLE };

  if (session == NULL)
    return;
  if (rs_process.confined)
    {
      thread->slot->has_timer = false;
      return;
    }
  if (!rs_session_is_served (session) || rs_sample_signal_is_contested ())
    rs_sampler_stop (thread);

  if (info->si_code != SI_TIMER)
    sample.flags = RS_SAMPLE_DESCRIPTOR;
  else if (thread->timer < 0)
    return;
  if (!(session->flags & RS_SESSION_SAMPLING))
    return;
  if (session->flags & RS_SESSION_FAULTS)
    note_faults (&sample, context);
  write_unless_resting (thread, &sample, context);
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
  read_clocks (&sample);
  write_interrupted (thread, &sample, context);
  rs_session_ring_doorbell (session);
  rs_sampler_linger (session);
}
