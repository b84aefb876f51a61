/* Writes events of every kind while its parent, the collector, is stopped, and then damages them at random.
 * The argument is the seed. */
#include <ringside.h>

#include "recorder/protocol/rs-pools.h"
#include "work.h"

enum
{
  N_THREADS = 300,
};

static void *
write_events (void *unused)
{
  static const RingsideField fields[] = { { "a", "A", RINGSIDE_FORMAT_FLOW },
                                          { "b", "B", RINGSIDE_FORMAT_TABLE, 0, "[]" },
                                          { "c", "C" } };
  RingsideMarker marker = { RINGSIDE_NAME ("marker"),
                            ringside_type (&(RingsideTypeInfo){ "Type", fields, 3 }) };
  RingsideTask outer = ringside_source_event_begin (RINGSIDE_NAME ("source"));

  ringside_thread_register ("thread");
  for (marker.timing = RINGSIDE_INSTANT; marker.timing <= RINGSIDE_END; marker.timing++)
    {
      RINGSIDE_SCOPE ("scope");
      RINGSIDE_SCOPE_TEXT ("scope", "text");

      marker.stack = marker.timing == RINGSIDE_END ? ringside_stack_capture () : 0;
      ringside_marker (&marker,
                       (RingsideValue[]){ ringside_flow (1), ringside_json ("[[1]]"), ringside_time (1) }, 3);
      RINGSIDE_COUNT ("counter", 1);
      ringside_task_dispatch (0, write_events, 1);
      ringside_task_label ("label");
      ringside_freed (&marker, 8);
    }
  ringside_task_end (outer);
  return unused;
}

static void
damage (const RsRing *ring, int n_bytes)
{
  RsBlock *block = rs_session_get_block (ring->first_block, &(uint32_t){ 0 });

  for (int i = 0; i < n_bytes && ring->first_block != 0 && block->used != 0; i++)
    block->data[random () % block->used] = random () % 2 ? random () : random () % 16;
}

int
main (int argc, char **argv)
{
  RsSession *session = (RsSession *) ((char *) ringside_flags_ - offsetof (RsSession, flags));

  CHECK (argc == 2 && ringside_is_active () && kill (getppid (), SIGSTOP) == 0);
  rs_session_attach_pools (session);
  srandom (atoi (argv[1]));
  for (int i = 0; i < N_THREADS; i++)
    join_thread (start_thread_at (write_events, NULL));
  for (uint32_t i = 1; i < session->n_threads; i++)
    damage (&session->threads[i].events, 1 + i % 30);
  damage (&session->processes[0].names, 2);
  CHECK (kill (getppid (), SIGCONT) == 0);
  return 0;
}
