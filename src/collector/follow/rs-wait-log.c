#include "collector/follow/rs-wait-log.h"

#include "collector/account/rs-recent-map.h"
#include "collector/follow/rs-builtin-markers.h"

/* Each lasts for a second or more, at the highest rate that there can be. */
#define N_WAKER_STACKS (1 << 15)
#define N_THREADS (1 << 13)

struct RsWaitLog
{
  RsRoster *roster;
  GArray *waits;            /* RsEndedWait */
  RsRecentMap waker_stacks; /* By stamp. */
  RsRecentMap ended;        /* Threads by id. */
  RsRecentMap exits;        /* The thread that ended a process, by the process's id. */
  RsRecentMap starts;       /* The side that was seen first, by task. */
};

RsWaitLog *
rs_wait_log_new (RsRoster *roster)
{
  RsWaitLog log = { roster,
                    g_array_new (FALSE, FALSE, sizeof (RsEndedWait)),
                    rs_recent_map_new (N_WAKER_STACKS),
                    rs_recent_map_new (N_THREADS),
                    rs_recent_map_new (N_THREADS),
                    rs_recent_map_new (N_THREADS) };

  return g_memdup2 (&log, sizeof log);
}

void
rs_wait_log_free (RsWaitLog *self)
{
  g_array_unref (self->waits);
  rs_recent_map_clear (&self->waker_stacks);
  rs_recent_map_clear (&self->ended);
  rs_recent_map_clear (&self->exits);
  rs_recent_map_clear (&self->starts);
  g_free (self);
}

void
rs_wait_log_age (RsWaitLog *self)
{
  rs_recent_map_age (&self->waker_stacks);
  rs_recent_map_age (&self->ended);
  rs_recent_map_age (&self->exits);
  rs_recent_map_age (&self->starts);
}

static RsProfile *
get_profile (const RsWaitLog *self)
{
  return rs_builder_peek (self->roster->profile->builder);
}

void
rs_wait_log_add (RsWaitLog *self, const RsEndedWait *wait)
{
  g_array_append_val (self->waits, *wait);
}

void
rs_wait_log_note_waker_stack (RsWaitLog *self, RsStamp stamp, RsStackIndex stack)
{
  rs_recent_map_insert (&self->waker_stacks, stamp, stack);
}

void
rs_wait_log_note_thread_end (RsWaitLog *self, pid_t tid, RsThreadIndex thread)
{
  rs_recent_map_insert (&self->ended, tid, thread);
}

void
rs_wait_log_note_exit (RsWaitLog *self, pid_t pid, RsThreadIndex thread)
{
  rs_recent_map_insert (&self->exits, pid, thread);
}

/* An exec is a start whose sides are one thread. A creator is noted only if its row comes first, which in a
 * flight recording it need not. */
void
rs_wait_log_note_start (RsWaitLog *self, guint64 task, RsThreadIndex thread, gboolean is_creator)
{
  RsThreadIndex other = rs_recent_map_lookup (&self->starts, task);
  RsThreadIndex creator = is_creator ? thread : other, created = is_creator ? other : thread;
  RsThread **threads = get_profile (self)->threads;

  if (other == RS_NONE)
    rs_recent_map_insert (&self->starts, task, thread);
  else if (creator < created && threads[creator]->start_ns <= threads[created]->start_ns + RS_NS_PER_S)
    threads[created]->creator = creator;
}

/* Ids, and in a flight recording rows, are used again: so the thread must have been there at about that time.
 */
static RsThreadIndex
check_waker (const RsWaitLog *self, RsThreadIndex waker, const RsWaitRow *row)
{
  const RsThread *thread = waker != RS_NONE ? get_profile (self)->threads[waker] : NULL;

  return thread != NULL && thread->start_ns <= row->end_ns + RS_NS_PER_S
                 && (thread->end_ns == RS_NO_TIME || thread->end_ns >= row->start_ns - RS_NS_PER_S)
             ? waker
             : RS_NONE;
}

static RsThreadIndex
find_waker (const RsWaitLog *self, const RsEndedWait *wait, const RsWaitRow *row)
{
  const RsLiveThread *live = rs_roster_find_thread (self->roster, wait->waker_id);
  RsThreadIndex waker = RS_NONE;

  if (row->target == RS_WAIT_ON_CHILD)
    waker = check_waker (self, rs_recent_map_lookup (&self->exits, wait->waker_id), row);
  if (waker == RS_NONE && live != NULL)
    waker = check_waker (self, live->index, row);
  if (waker == RS_NONE)
    waker = check_waker (self, rs_recent_map_lookup (&self->ended, wait->waker_id), row);
  return waker;
}

static void
fill_in_waker (const RsWaitLog *self, const RsEndedWait *wait, RsWaitRow *row)
{
  gint64 waker_end_ns;

  row->waker = find_waker (self, wait, row);
  if (!(row->flags & RS_WAIT_UNENDED))
    row->wake = row->waker != RS_NONE ? RS_WAKE_THREAD : RS_WAKE_OUTSIDE;
  if (row->waker == RS_NONE)
    return;
  waker_end_ns = get_profile (self)->threads[row->waker]->end_ns;
  if (wait->is_by_end && waker_end_ns != RS_NO_TIME)
    row->delay_ns = row->end_ns - waker_end_ns;
  else if (!wait->is_by_end && wait->stamp != 0)
    row->delay_ns = rs_stamp_get_age (wait->stamp, wait->row.end_ns);
  row->delay_ns = CLAMP (row->delay_ns, 0, row->end_ns - row->start_ns);
  row->waker_stack = rs_recent_map_lookup (&self->waker_stacks, wait->stamp);
}

static void
write_wait (RsWaitLog *self, const RsEndedWait *wait)
{
  RsWaitRow row = wait->row;

  row.start_ns = rs_live_profile_time (self->roster->profile, row.start_ns);
  row.end_ns = rs_live_profile_time (self->roster->profile, row.end_ns);
  if (wait->waker_id != 0)
    fill_in_waker (self, wait, &row);
  rs_thread_add_wait (get_profile (self)->threads[wait->thread], &row);
  rs_builtin_markers_add_wait (self->roster, wait, row.waker);
}

void
rs_wait_log_write (RsWaitLog *self, gint64 until_ns)
{
  RsEndedWait *waits = (RsEndedWait *) self->waits->data;
  guint n_kept = 0;

  for (guint i = 0; i < self->waits->len; i++)
    if (waits[i].row.end_ns < until_ns)
      write_wait (self, &waits[i]);
    else
      waits[n_kept++] = waits[i];
  g_array_set_size (self->waits, n_kept);
}

void
rs_ended_wait_copy_names (RsEndedWait *self, RsCopier *copier)
{
  self->row.stack = rs_copy_stack (copier, self->row.stack);
  self->row.object = rs_copy_string (copier, self->row.object);
}

void
rs_wait_log_copy_names (RsWaitLog *self, RsCopier *copier)
{
  for (guint i = 0; i < self->waits->len; i++)
    rs_ended_wait_copy_names (&g_array_index (self->waits, RsEndedWait, i), copier);
  rs_recent_map_copy_stacks (&self->waker_stacks, copier);
}
