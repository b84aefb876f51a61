/* churn STEPS: makes a new text, scope and stack in every step, while other things stay open throughout. Then
 * it prints "ok", and ends those when a line comes. */
#include <ringside.h>

#include "work.h"

#define STEPS_PER_REST 50

static NOINLINE void *
wait_for_ever (void *unused)
{
  pause ();
  return NULL;
}

static NOINLINE RingsideStack
capture_early (void)
{
  return ringside_stack_capture ();
}

static NOINLINE void
take_step (long step)
{
  char text[1001];

  snprintf (text, sizeof text, "%ld", step);
  RINGSIDE_SCOPE_TEXT ("Step", text);
  snprintf (text, sizeof text, "%01000ld", step);
  ringside_marker (
      &(RingsideMarker){ RINGSIDE_NAME ("Note"), RINGSIDE_TYPE_TEXT, .stack = RINGSIDE_STACK_HERE },
      (RingsideValue[]){ ringside_text (text) }, 1);
  RINGSIDE_COUNT ("Steps", 1);
}

int
main (int argc, char **argv)
{
  RINGSIDE_SCOPE ("Whole run");
  RingsideTask outer = ringside_task_begin (ringside_task_dispatch (RINGSIDE_NAME ("Long task"), NULL, 0));
  RingsideStack early = capture_early ();
  long n_steps = strtol (argv[1], NULL, 10);

  ringside_marker (&(RingsideMarker){ RINGSIDE_NAME ("Open"), RINGSIDE_TYPE_TEXT, RINGSIDE_START },
                   (RingsideValue[]){ ringside_text ("since the start") }, 1);
  start_thread_at (wait_for_ever, NULL);
  for (long step = 0; step < n_steps; step++)
    {
      take_step (step);
      if (step % STEPS_PER_REST == 0)
        usleep (1000);
    }
  puts ("ok");
  fflush (stdout);
  getchar ();

  ringside_marker (&(RingsideMarker){ RINGSIDE_NAME ("Open"), 0, RINGSIDE_END, .stack = early }, NULL, 0);
  ringside_task_end (outer);
  return 0;
}
