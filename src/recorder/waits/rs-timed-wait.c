#include "recorder/waits/rs-timed-wait.h"

#include "recorder/core/rs-recipe.h"
#include "recorder/waits/rs-wait-stacks.h"

#include <sys/param.h>
#include <sys/resource.h>

enum
{
  MIN_COMPUTING_WAIT_NS = 200 * 1000,
  /* From this length on, a wait is kept even without its stack. */
  MIN_BARE_WAIT_NS = 500 * 1000,
  /* One of the waits that are not kept is sampled for each this much of their time. */
  BRIEF_PERIOD_NS = 1000 * 1000,
  /* How long the kernel may take from a process's exit to waking those who began to wait meanwhile. */
  EXIT_DELAY_NS = 20 * 1000 * 1000,
  MAX_RESUME_GAP_NS = 100 * 1000,
};

bool
rs_timed_wait_is_open (void)
{
  const RsThreadSlot *slot = rs_thread_get_slot (rs_current_thread);

  return slot != NULL && slot->waiting_in != 0;
}

/* The collector cuts the stacks that it reads from outside at this function, so that they match ours. */
static uint64_t
announce_function (RsThreadState *thread, uint64_t function)
{
  RsThreadSlot *slot = rs_thread_get_slot (thread);
  uint64_t outer;

  if (slot == NULL)
    return 0;
  outer = atomic_load_explicit (&slot->waiting_in, memory_order_relaxed);
  atomic_store_explicit (&slot->waiting_in, function, memory_order_relaxed);
  return outer;
}

/* An interpreter's lock is awaited in a loop of short timed waits, each under the same deep stack. */
static bool
is_retry (const RsTimedWait *self)
{
  const RsThreadWaits *state = &self->thread->waits;

  return state->retried_wait == self && state->retried_key == self->key
         && self->event.start_ns - state->retry_end_ns <= MAX_RESUME_GAP_NS;
}

void
rs_timed_wait_begin (RsTimedWait *self, const void *function, uint64_t key)
{
  uint64_t call;

  self->thread = rs_wakes_get_table () != NULL ? rs_current_thread : NULL;
  self->may_compute = false;
  if (self->thread == NULL)
    return;
  self->key = key;
  self->stamp_fd = -1;
  self->event.function = (uintptr_t) function;
  self->event.start_ns = ringside_now ();
  call = is_retry (self) ? RS_RETRIED_CALL
                         : (++self->thread->waits.n_calls << RS_ADDRESS_BITS) & ~RS_RETRIED_CALL;
  self->outer_function = announce_function (self->thread, (uintptr_t) function | call);
  self->old_stamp = rs_wakes_enter (key, self->event.start_ns);
}

static bool
could_have_woken (const RsTimedWait *self, RsStamp stamp)
{
  const RsWaitEvent *event = &self->event;
  int64_t waited_ns = event->end_ns - event->start_ns, age_ns = rs_stamp_get_age (stamp, event->end_ns);

  if (stamp == 0 || (event->flags & RS_WAIT_EVENT_TIMED_OUT) || rs_stamp_get_tid (stamp) == self->thread->tid
      || ((stamp & RS_STAMP_HANGUP) && !(event->flags & RS_WAIT_EVENT_HANGUP)))
    return false;
  if (stamp & RS_STAMP_EXIT)
    return age_ns <= waited_ns + EXIT_DELAY_NS;
  return stamp != self->old_stamp && age_ns <= waited_ns + RS_MIN_WAIT_NS;
}

void
rs_timed_wait_consider (RsTimedWait *self, uint64_t key)
{
  RsStamp stamp = rs_wakes_peek (key), own = self->event.stamp;

  if (could_have_woken (self, stamp)
      && (own == 0
          || rs_stamp_get_age (stamp, self->event.end_ns) < rs_stamp_get_age (own, self->event.end_ns)))
    self->event.stamp = stamp;
}

void
rs_timed_wait_consider_signals (RsTimedWait *self)
{
  rs_timed_wait_consider (self, rs_key_for_signals (rs_process.pid));
  if (self->event.stamp == 0)
    rs_timed_wait_consider (self, rs_key_make (RS_KEY_CHILD_END, 0, rs_process.pid));
}

static int64_t
to_ns (struct timeval time)
{
  return time.tv_sec * INT64_C (1000000000) + time.tv_usec * 1000;
}

/* The call was off the CPU for no longer than the thread has been since the last such reading, and did not
 * block at all unless the thread has. A reading before each call would cost those that do not block. */
static int64_t
measure_blocked_time (RsThreadWaits *state, const RsWaitEvent *event)
{
  struct rusage usage = { 0 };
  int64_t off_cpu_ns, blocked_ns;

  if (!rs_waits_may_ask_kernel () || rs_syscall (SYS_getrusage, RUSAGE_THREAD, &usage) < 0)
    return 0;
  off_cpu_ns = event->end_ns - to_ns (usage.ru_utime) - to_ns (usage.ru_stime);
  blocked_ns = usage.ru_nvcsw != state->n_blocks ? off_cpu_ns - state->off_cpu_ns : 0;
  state->off_cpu_ns = off_cpu_ns;
  state->n_blocks = usage.ru_nvcsw;
  return MIN (blocked_ns, event->end_ns - event->start_ns);
}

/* The retries after the first make one wait, without a stack. False while that goes on. */
static bool
join_retries (RsTimedWait *self)
{
  RsThreadWaits *state = &self->thread->waits;
  RsWaitEvent *event = &self->event;

  if (!is_retry (self))
    {
      state->retried_wait = NULL;
      return true;
    }
  state->retry_end_ns = event->end_ns;
  if (event->flags & RS_WAIT_EVENT_TIMED_OUT)
    return false;
  state->retried_wait = NULL;
  event->start_ns = state->retry_start_ns;
  event->flags |= RS_WAIT_EVENT_RESUMED;
  return true;
}

static bool
is_kept (RsTimedWait *self, int64_t waited_ns)
{
  if (self->event.flags & RS_WAIT_EVENT_RESUMED)
    return true;
  if (waited_ns < (self->may_compute ? MIN_COMPUTING_WAIT_NS : RS_MIN_WAIT_NS))
    return false;
  if (rs_wait_stacks_can_afford (self->event.end_ns, waited_ns))
    return true;
  if (waited_ns >= MIN_BARE_WAIT_NS)
    self->event.flags |= RS_WAIT_EVENT_BARE;
  return waited_ns >= MIN_BARE_WAIT_NS;
}

static bool
is_sampled (RsTimedWait *self, int64_t waited_ns)
{
  RsThreadWaits *state = &self->thread->waits;

  if (self->may_compute || (state->brief_ns += waited_ns) < BRIEF_PERIOD_NS)
    return false;
  state->brief_ns = 0;
  self->event.flags |= RS_WAIT_EVENT_BRIEF;
  return rs_wait_stacks_can_afford (self->event.end_ns, BRIEF_PERIOD_NS);
}

bool
rs_timed_wait_end (RsTimedWait *self, unsigned flags)
{
  RsWaitEvent *event = &self->event;
  int64_t waited_ns;
  RsStamp stamp;

  if (self->thread == NULL)
    return false;
  stamp = rs_wakes_leave (self->key, &self->stamp_fd);
  announce_function (self->thread, self->outer_function);
  if (rs_wakes_get_table () == NULL)
    return false;
  event->end_ns = ringside_now ();
  event->flags = flags;
  event->stamp = could_have_woken (self, stamp) ? stamp : 0;
  if (!join_retries (self))
    return false;
  waited_ns = event->end_ns - event->start_ns;
  if (!is_kept (self, waited_ns) && !is_sampled (self, waited_ns))
    return false;

  self->blocked_ns = measure_blocked_time (&self->thread->waits, event);
  if (flags & RS_WAIT_EVENT_INTERRUPTED)
    {
      event->stamp = 0;
      rs_timed_wait_consider_signals (self);
    }
  return self->blocked_ns > 0;
}

bool
rs_timed_wait_after_call (RsTimedWait *self, const void *function, int64_t start_ns)
{
  rs_timed_wait_begin (self, function, 0);
  self->event.start_ns = start_ns;
  self->may_compute = true;
  return rs_timed_wait_end (self, 0);
}

void
rs_timed_wait_write_with_text (RsTimedWait *self, RsBlocker blocker, uint64_t object, const void *text,
                               size_t length)
{
  RsThreadWaits *state = &self->thread->waits;
  struct
  {
    RsWaitEvent event;
    char text[RS_MAX_WAIT_TEXT];
  } whole;
  RsWaitEvent *event = &whole.event;

  *event = self->event;
  event->start_ns = event->end_ns - self->blocked_ns;
  event->blocker = blocker;
  event->position = (uintptr_t) self >> 4;
  event->object = object;
  event->text_length = MIN (length, RS_MAX_WAIT_TEXT);
  rs_copy_unchecked (whole.text, text, event->text_length);
  if (rs_wait_stacks_write_wait (self->thread, event) && blocker == RS_BLOCKER_CONDITION
      && event->flags == RS_WAIT_EVENT_TIMED_OUT && rs_recipe_get () != NULL)
    {
      state->retried_wait = self;
      state->retried_key = self->key;
      state->retry_start_ns = event->end_ns;
      state->retry_end_ns = ringside_now ();
    }
}
