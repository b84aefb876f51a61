/* The part that waits have in the life of a process or a thread. */
#include "recorder/core/rs-hooks.h"

#include "recorder/waits/rs-endpoints.h"
#include "recorder/waits/rs-streams.h"

#include <unistd.h>

void
rs_waits_start_process (void)
{
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    rs_streams_follow (fd);
}

void
rs_waits_end_thread (void)
{
  RsWakeCell *cell =
      rs_wakes_find (rs_wakes_get_table (), rs_key_make (RS_KEY_THREAD_END, rs_process.pid, pthread_self ()));

  if (cell != NULL)
    rs_wakes_stamp (cell, RS_STAMP_EXIT);
}

void
rs_waits_end_process (void)
{
  if (rs_wakes_get_table () == NULL)
    return;
  rs_endpoints_close_all ();
  rs_wake_unawaited (rs_key_make (RS_KEY_CHILD_END, 0, rs_syscall (SYS_getppid)), RS_STAMP_EXIT);
  if (rs_wakes_find (rs_wakes_get_table (), rs_key_make (RS_KEY_PROCESS_END, 0, rs_process.pid)) != NULL)
    rs_wake_unawaited (rs_key_make (RS_KEY_PROCESS_END, 0, rs_process.pid), RS_STAMP_EXIT);
}
