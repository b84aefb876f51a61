#include "rs-test-story.h"

#include <math.h>
#include <string.h>

#include "model/stacks/rs-wait-targets.h"
#include "rs-test-profiles.h"

#define FIRST_ID 10

RsBuilder *
rs_story_new (void)
{
  RsBuilder *story = rs_builder_new ();

  rs_builder_peek (story)->meta.flags = RS_PROFILE_RECORDED;
  return story;
}

static RsStringIndex
intern_next_id (RsBuilder *story)
{
  return rs_builder_intern_printf (story, "%u", FIRST_ID + rs_builder_peek (story)->n_threads);
}

static RsThreadIndex
add_thread (RsBuilder *story, RsProcessIndex process, RsStringIndex name, RsThreadIndex creator,
            double start_ms)
{
  RsThreadIndex index = rs_builder_add_thread (story, process, intern_next_id (story), name);
  RsThread *thread = rs_builder_get_thread (story, index);

  thread->flags = RS_THREAD_HAS_CPU;
  thread->creator = creator;
  thread->start_ns = thread->end_ns = llround (start_ms * RS_NS_PER_MS);
  return index;
}

RsThreadIndex
rs_story_start_thread (RsBuilder *story, const char *name, RsThreadIndex creator, double start_ms)
{
  return add_thread (story, rs_builder_get_thread (story, creator)->process,
                     rs_builder_intern_string (story, name, -1), creator, start_ms);
}

RsThreadIndex
rs_story_start_process (RsBuilder *story, const char *command, RsThreadIndex creator, double start_ms)
{
  g_autofree char *program = g_strndup (command, strcspn (command, " "));
  RsStringIndex name = rs_builder_intern_string (story, basename (program), -1);
  RsProcessIndex index = rs_builder_add_process (story, intern_next_id (story), name);
  RsProcess *process = rs_builder_peek (story)->processes[index];
  RsThreadIndex thread = add_thread (story, index, name, creator, start_ms);

  rs_builder_get_thread (story, thread)->flags |= RS_THREAD_MAIN;
  process->command_line = rs_builder_intern_string (story, command, -1);
  process->parent = creator != RS_NONE ? rs_builder_get_thread (story, creator)->process : RS_NONE;
  process->start_ns = process->end_ns = rs_builder_get_thread (story, thread)->start_ns;
  process->exit_code = 0;
  return thread;
}

void
rs_story_spend (RsBuilder *story, RsThreadIndex index, double ms, RsState state, const char *stack)
{
  RsThread *thread = rs_builder_get_thread (story, index);
  RsProcess *process = rs_builder_peek (story)->processes[thread->process];
  gint64 length_ns = llround (ms * RS_NS_PER_MS);

  rs_thread_add_sample (thread, &(RsSample){ thread->end_ns, rs_test_intern_stack (story, stack), length_ns,
                                             state == RS_STATE_RUNNING ? length_ns : 0, 1, 0, state, 1 });
  thread->end_ns += length_ns;
  process->end_ns = MAX (process->end_ns, thread->end_ns);
}

void
rs_story_work (RsBuilder *story, RsThreadIndex thread, double ms, const char *stack)
{
  rs_story_spend (story, thread, ms, RS_STATE_RUNNING, stack);
}

void
rs_story_wait (RsBuilder *story, RsThreadIndex index, double ms, const char *stack, RsWaitTarget target,
               RsThreadIndex waker)
{
  RsThread *thread = rs_builder_get_thread (story, index);
  RsWaitRow wait = RS_WAIT_ROW_INIT;

  wait.start_ns = thread->end_ns;
  rs_story_spend (story, index, ms, rs_wait_target_get_state (target), stack);
  wait.end_ns = thread->end_ns;
  wait.stack = rs_test_intern_stack (story, stack);
  wait.target = target;
  wait.waker = waker;
  wait.wake = waker != RS_NONE             ? RS_WAKE_THREAD
              : target == RS_WAIT_ON_TIMER ? RS_WAKE_TIMEOUT
                                           : RS_WAKE_OUTSIDE;
  wait.flags = target == RS_WAIT_ON_DESCRIPTORS ? RS_WAIT_IN_POLL : 0;
  rs_thread_add_wait (thread, &wait);
}

RsProfile *
rs_story_generate_turns (guint n_waits, RsWaitTarget target)
{
  g_autoptr (RsBuilder) story = rs_story_new ();
  RsThreadIndex client = rs_story_start_process (story, "client", RS_NONE, 0);
  RsThreadIndex server = rs_story_start_thread (story, "server", client, 0);
  RsWaitTable *asks = &rs_builder_get_thread (story, client)->waits,
              *idles = &rs_builder_get_thread (story, server)->waits;

  for (guint turn = 0; turn < n_waits / 2; turn++)
    {
      rs_story_work (story, client, 0.018, "request");
      rs_story_wait (story, server, 0.022 - 0.002 * (turn == 0), "await", target, client);
      rs_story_work (story, server, 0.058, "serve");
      rs_story_wait (story, client, 0.062, "await", target, server);
      asks->delay_ns[turn] = idles->delay_ns[turn] = 2 * RS_NS_PER_US;
    }
  return rs_builder_finish (story, NULL);
}
