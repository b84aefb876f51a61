#include "recorder/waits/rs-wait-stacks.h"

#include "recorder/core/rs-recipe.h"
#include "recorder/waits/rs-wakes.h"

#include <sys/param.h>

enum
{
  /* Copies take at most one part in this many of one processor's time. */
  BUDGET_SHARE = 32,
  /* What a copy is taken to cost. Timing it would charge for preemptions too. */
  COPY_NS = 1000,
  COPIED_BYTES_PER_NS = 4,
  /* How much unused time can be saved up, and how far a long wait may borrow. */
  MAX_CREDIT_NS = 100 * 1000 * 1000,
};

bool
rs_waits_may_ask_kernel (void)
{
  return !rs_process.expects_filter && !rs_process_check_confined () && !rs_process_is_vfork_child ();
}

bool
rs_wait_stacks_can_afford (int64_t now_ns, int64_t waited_ns)
{
  const RsWakeTable *table = rs_wakes_get_table ();

  return table != NULL && table->paid_until_ns - now_ns < MIN (waited_ns, MAX_CREDIT_NS);
}

static void
pay (int64_t now_ns, size_t n_bytes)
{
  RsWakeTable *table = rs_wakes_get_table ();
  int64_t cost_ns = COPY_NS + (int64_t) n_bytes / COPIED_BYTES_PER_NS;

  if (table != NULL)
    table->paid_until_ns = MAX (table->paid_until_ns, now_ns - MAX_CREDIT_NS) + BUDGET_SHARE * cost_ns;
}

static bool
write_with_stack (RsThreadState *thread, RsEventType type, const void *head, size_t size, int64_t now_ns)
{
  size_t stack_size;

  if (!rs_emit_try_begin (thread, size))
    return false;
  stack_size = rs_emit_with_stack_if_room (thread, type, head, size);
  rs_emit_end (thread);
  pay (now_ns, stack_size);
  return stack_size > 0;
}

bool
rs_wait_stacks_write_wait (RsThreadState *thread, const RsWaitEvent *event)
{
  size_t size = sizeof *event + rs_align8 (event->text_length);

  if (!(event->flags & (RS_WAIT_EVENT_RESUMED | RS_WAIT_EVENT_BARE)))
    return write_with_stack (thread, RS_EVENT_WAIT, event, size, event->end_ns);
  if (!rs_emit_try_begin (thread, size))
    return false;
  rs_emit_event (thread, RS_EVENT_WAIT, event, size, NULL);
  rs_emit_end (thread);
  return true;
}

void
rs_wait_stacks_write_wake (RsThreadState *thread, RsStamp stamp, int64_t now_ns, int64_t waited_ns)
{
  /* A script's stacks are dear, and those of its waits come first. */
  if (waited_ns >= RS_MIN_WAIT_NS
      && rs_wait_stacks_can_afford (now_ns, rs_recipe_get () != NULL ? -MAX_CREDIT_NS / 2 : waited_ns)
      && rs_waits_may_ask_kernel ())
    write_with_stack (thread, RS_EVENT_WAKE, &(RsWakeEvent){ stamp }, sizeof (RsWakeEvent), now_ns);
}
