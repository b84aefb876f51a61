/* The calling task's sums in the segment that the collector reads. */
#include "recorder/syscalls/rs-dispatch-private.h"

static RsTallies *tallies;
/* For tasks that found no tally. Nobody reads it. */
static RsSyscallSum discarded;

bool
rs_tally_attach (int segment_id)
{
  if (sizeof *tallies <= rs_session_get_max_pool_size ())
    tallies = rs_map_segment (segment_id, sizeof *tallies);
  return tallies != NULL;
}

void
rs_tally_detach (void)
{
  rs_syscall (SYS_shmdt, tallies);
  rs_dispatch_task.owner = NULL;
  rs_dispatch_task.sums = NULL;
}

static RsTallyOwner *
find_owner (int tid)
{
  for (uint32_t i = 0; i < tallies->n_used && i < RS_MAX_TALLIES; i++)
    if (tallies->owners[i].tid == tid)
      return &tallies->owners[i];
  return NULL;
}

static RsTallyOwner *
claim_owner (int tid, int creator_tid)
{
  for (uint32_t i = 0; i < RS_MAX_TALLIES; i++)
    {
      RsTallyOwner *owner = &tallies->owners[i];

      /* The collector leaves a negative id alone. */
      if (owner->tid != 0 || !atomic_compare_exchange_strong (&owner->tid, &(int32_t){ 0 }, -1))
        continue;
      for (uint32_t used = tallies->n_used;
           used <= i && !atomic_compare_exchange_weak (&tallies->n_used, &used, i + 1);)
        ;
      owner->pid = (int32_t) rs_syscall (SYS_getpid);
      owner->creator_tid = creator_tid;
      owner->tid = tid;
      return owner;
    }
  tallies->n_refused++;
  return NULL;
}

void
rs_tally_claim (int creator_tid)
{
  RsDispatchTask *task = &rs_dispatch_task;

  task->tid = (int) rs_syscall (SYS_gettid);
  task->owner = (creator_tid == 0 ? find_owner (task->tid) : NULL) ?: claim_owner (task->tid, creator_tid);
  task->sums = task->owner != NULL ? tallies->sums[task->owner - tallies->owners] : NULL;
  rs_tally_set_uncounted (RS_UNCOUNTED_NONE);
}

RsSyscallSum *
rs_tally_get_sum (long number)
{
  RsSyscallSum *sums = rs_dispatch_task.sums;

  if (sums == NULL)
    return &discarded;
  return &sums[(unsigned long) number < RS_N_SYSCALL_SUMS ? number : RS_N_SYSCALL_SUMS - 1];
}

void
rs_tally_add (RsSyscallSum *sum, uint64_t ticks)
{
  sum->ticks += ticks;
  sum->count++;
}

void
rs_dispatch_count (long number, uint64_t ticks)
{
  rs_tally_add (rs_tally_get_sum (number), ticks);
}

void
rs_tally_set_uncounted (RsUncountedReason reason)
{
  if (rs_dispatch_task.owner != NULL)
    rs_dispatch_task.owner->uncounted = reason;
}
