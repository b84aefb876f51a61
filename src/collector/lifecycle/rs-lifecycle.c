#include "collector/lifecycle/rs-lifecycle.h"

#include "collector/events/rs-syscall-reader.h"
#include "collector/lifecycle/rs-slot-reader.h"
#include "collector/sampling/rs-thread-poller.h"
#include "collector/sampling/rs-thread-sampler.h"

RsLiveThread *
rs_thread_begin (const RsFollower *follower, RsLiveProcess *process, pid_t tid, const RsReading *first)
{
  RsLiveThread *thread = rs_live_thread_new (process, tid, first);

  thread->sampler = rs_thread_sampler_new (follower->samplers, thread);
  thread->poller = rs_thread_poller_new (thread);
  return thread;
}

/* A thread that was last seen waiting is taken to have waited until its process ended, unless we were not
 * looking. */
static void
end_last_wait (RsLiveThread *thread)
{
  gint64 exit_ns = thread->process->exit_ns, end_ns = exit_ns ?: rs_now_ns ();

  if (thread->reading.wait.state == RS_STATE_RUNNING || thread->reading.time_ns != thread->known_ns)
    return;
  if (!rs_live_thread_is_overdue (thread, end_ns))
    rs_live_thread_extend_wait (thread, end_ns);
  else if (exit_ns != 0)
    rs_live_thread_note_clock (thread, exit_ns, thread->cpu_ns);
}

void
rs_thread_end (RsLiveThread *thread, gboolean exited)
{
  rs_thread_sampler_drain (thread->sampler);
  if (thread->slot_reader != NULL)
    rs_slot_reader_close (thread->slot_reader, exited);
  end_last_wait (thread);
  rs_syscall_reader_end_thread (thread->roster->syscalls, thread, exited);
  rs_thread_poller_free (thread->poller);
  rs_thread_sampler_free (thread->sampler, exited);
  rs_live_thread_free (thread, exited);
}

RsLiveProcess *
rs_process_begin (const RsFollower *follower, pid_t pid, pid_t parent_pid, RsProcessSlot *slot,
                  gint64 start_ns)
{
  return rs_live_process_new (follower->roster, parent_pid,
                              rs_image_new (follower->images, pid, slot, start_ns), start_ns);
}

void
rs_process_replace_image (RsLiveProcess *process, RsProcessSlot *slot, gint64 start_ns)
{
  for (GList *link = process->threads.head; link != NULL; link = link->next)
    {
      RsLiveThread *thread = link->data;

      if (thread->slot_reader != NULL)
        rs_slot_reader_close (thread->slot_reader, TRUE);
      rs_thread_sampler_reset (thread->sampler);
    }
  rs_event_names_free (process->image->names, TRUE);
  rs_live_process_set_image (process, rs_image_new (process->image->set, process->pid, slot, start_ns));
}

void
rs_process_end (RsLiveProcess *process, gboolean exited)
{
  rs_live_process_describe (process);
  while (!g_queue_is_empty (&process->threads))
    rs_thread_end (g_queue_peek_tail (&process->threads), exited);
  rs_event_names_free (process->image->names, exited);
  rs_live_process_free (process, exited);
}
