#include "collector/follow/rs-thread-waits.h"

#include <unistd.h>

#include "collector/follow/rs-builtin-markers.h"
#include "symbols/rs-demangle.h"

/* How far apart a child's end and the end of the wait for it may be seen. */
#define CHILD_END_TOLERANCE_NS (50 * RS_NS_PER_MS)
/* What is left of a rough wait beside an exact one is that wait's own edge. */
#define MIN_ROUGH_NS (200 * RS_NS_PER_US)
/* How far up the stack the locking function may be, with inlined frames. */
#define MAX_LOCK_DEPTH 8

static RsEndedWait *
peek_exact (const RsLiveThread *thread, guint index)
{
  return thread->exact_waits != NULL && index < thread->exact_waits->len
             ? &g_array_index (thread->exact_waits, RsEndedWait, index)
             : NULL;
}

static RsEndedWait *
peek_last_exact (const RsLiveThread *thread)
{
  return thread->exact_waits != NULL ? peek_exact (thread, thread->exact_waits->len - 1) : NULL;
}

/* A runtime waits for its lock in a loop of timed waits, which are one wait to the script. */
static gboolean
will_be_retried (const RsEndedWait *wait)
{
  return wait != NULL && wait->row.target == RS_WAIT_ON_RUNTIME_LOCK && wait->row.wake == RS_WAKE_TIMEOUT;
}

static void
log_wait (RsLiveThread *thread, RsEndedWait *wait)
{
  wait->row.start_ns = MAX (wait->row.start_ns, thread->waits_logged_ns);
  if (wait->row.end_ns <= wait->row.start_ns)
    return;
  thread->waits_logged_ns = wait->row.end_ns;
  rs_wait_log_add (thread->roster->waits, wait);
}

static void
release_exact (RsLiveThread *thread, gint64 until_ns)
{
  RsEndedWait *wait;
  guint n = 0;

  for (; (wait = peek_exact (thread, n)) != NULL && wait->row.end_ns <= until_ns; n++)
    log_wait (thread, wait);
  if (n > 0)
    g_array_remove_range (thread->exact_waits, 0, n);
}

void
rs_thread_waits_add_exact (RsLiveThread *thread, const RsEndedWait *wait, gboolean is_resumed)
{
  RsEndedWait *last, whole = *wait;

  if (thread->exact_waits == NULL)
    thread->exact_waits = g_array_new (FALSE, FALSE, sizeof (RsEndedWait));
  last = peek_last_exact (thread);
  if (is_resumed)
    {
      whole.row.stack = thread->last_exact_wait.row.stack;
      whole.row.target = thread->last_exact_wait.row.target;
      whole.row.object = thread->last_exact_wait.row.object;
    }
  thread->last_exact_wait = whole;
  if (!rs_ledger_add_wait (thread->ledger, (RsRange){ whole.row.start_ns, whole.row.end_ns }, whole.state,
                           whole.row.stack))
    return;

  if (will_be_retried (last) && whole.row.stack == last->row.stack && whole.row.object == last->row.object)
    {
      whole.row.start_ns = last->row.start_ns;
      *last = whole;
    }
  else
    g_array_append_val (thread->exact_waits, whole);
}

/* ---- Rough waits ---- */

/* A child that has been reaped, and whose end we have yet to notice; or 0. */
static pid_t
find_vanished_child (const RsLiveProcess *parent)
{
  GHashTableIter iter;
  const RsLiveProcess *process;

  g_hash_table_iter_init (&iter, parent->roster->processes);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &process))
    if (process->parent_pid == parent->pid && getpgid (process->pid) < 0)
      return process->pid;
  return 0;
}

/* A wait for any child turns out to have been for the one that ended it. */
static pid_t
find_awaited_child (const RsLiveProcess *process, const RsWaitRow *wait)
{
  gint64 nearest_ns = CHILD_END_TOLERANCE_NS;
  pid_t pid = 0;

  for (guint i = 0; i < G_N_ELEMENTS (process->ended_children); i++)
    {
      const RsEndedChild *child = &process->ended_children[i];

      if (child->pid != 0 && child->end_ns > wait->start_ns
          && ABS (child->end_ns - wait->end_ns) < nearest_ns)
        {
          nearest_ns = ABS (child->end_ns - wait->end_ns);
          pid = child->pid;
        }
    }
  return pid == 0 && rs_now_ns () - wait->end_ns < CHILD_END_TOLERANCE_NS ? find_vanished_child (process)
                                                                          : pid;
}

static RsEndedWait
describe_rough (RsLiveThread *thread, const RsLedgerRow *seen, gboolean has_ended)
{
  const RsThreadWait *what = &seen->what;
  RsEndedWait wait = { rs_live_thread_get_index (thread), RS_WAIT_ROW_INIT, what->state, what->holder_tid };

  wait.row.start_ns = seen->time_ns;
  wait.row.end_ns = seen->time_ns + seen->wall_ns;
  wait.row.stack = what->stack;
  wait.row.object = what->object;
  wait.row.target = what->awaited;
  wait.row.flags = RS_WAIT_ROUGH | (has_ended ? 0 : RS_WAIT_UNENDED)
                   | (what->state == RS_STATE_POLL ? RS_WAIT_IN_POLL : 0);
  wait.is_by_end = what->awaited == RS_WAIT_ON_CHILD || what->awaited == RS_WAIT_ON_JOIN;
  if (has_ended && what->awaited == RS_WAIT_ON_TIMER)
    wait.row.wake = RS_WAKE_TIMEOUT;
  if (has_ended && what->awaited == RS_WAIT_ON_DISK)
    wait.row.wake = RS_WAKE_OUTSIDE;
  if (what->awaited == RS_WAIT_ON_CHILD && wait.waker_id == 0)
    wait.waker_id = find_awaited_child (thread->process, &wait.row);
  return wait;
}

static void
end_rough (RsLiveThread *thread, gboolean has_ended)
{
  RsLedgerRow seen = thread->open_wait;
  const RsEndedWait *next;
  RsEndedWait wait;

  if (seen.what.serial == 0)
    return;
  thread->open_wait.what.serial = 0;
  /* The wait that is being retried will cover it. */
  if (has_ended && seen.what.awaited == RS_WAIT_ON_RUNTIME_LOCK && will_be_retried (peek_last_exact (thread)))
    return;
  release_exact (thread, seen.time_ns);
  next = peek_exact (thread, 0);
  if (next != NULL)
    seen.wall_ns = MIN (seen.wall_ns, next->row.start_ns - seen.time_ns);
  /* The poller saw the beginning of a wait that then turned out to be exact. */
  if (seen.wall_ns < MIN_ROUGH_NS
      || (next != NULL && seen.wall_ns < thread->open_wait.wall_ns && next->row.stack == seen.what.stack))
    return;
  /* An exit takes the other threads out of their waits. */
  if (thread->process->exit_ns != 0
      && seen.time_ns + seen.wall_ns > thread->process->exit_ns - RS_POLL_GRACE_NS)
    has_ended = FALSE;
  wait = describe_rough (thread, &seen, has_ended);
  log_wait (thread, &wait);
  if (seen.what.file_operation != NULL)
    rs_builtin_markers_add_file_wait (thread, &seen);
}

void
rs_thread_waits_follow_row (RsLiveThread *thread, const RsLedgerRow *row)
{
  if (row->what.serial != 0 && row->what.serial == thread->open_wait.what.serial)
    {
      thread->open_wait.wall_ns = row->time_ns + row->wall_ns - thread->open_wait.time_ns;
      thread->open_wait.what.holder_tid = row->what.holder_tid;
      return;
    }
  /* It woke for a moment, within a wait that still goes on. */
  if (row->what.serial == 0 && thread->open_wait.what.serial == thread->reading.wait.serial
      && peek_exact (thread, 0) == NULL)
    return;
  end_rough (thread, TRUE);
  if (row->what.serial != 0)
    thread->open_wait = *row;
}

void
rs_thread_waits_release (RsLiveThread *thread, gboolean closed_off)
{
  const RsEndedWait *last = peek_last_exact (thread);
  gint64 until_ns = thread->open_wait.what.serial != 0 ? thread->open_wait.time_ns
                                                       : rs_ledger_get_settled_time (thread->ledger);

  if (will_be_retried (last))
    until_ns = MIN (until_ns, last->row.start_ns);
  if (closed_off)
    end_rough (thread, FALSE);
  release_exact (thread, closed_off ? G_MAXINT64 : until_ns);
}

RsStringIndex
rs_thread_waits_name_address (RsLiveThread *thread, guint64 address, gint64 time_ns)
{
  RsBuilder *builder = thread->profile->builder;
  g_autofree char *name = NULL;
  RsLocation location;
  RsSymbol symbol;

  if (address == thread->named_address && thread->address_name != RS_EMPTY_STRING)
    return thread->address_name;
  thread->named_address = address;
  if (rs_address_space_locate (thread->process->image->space, address, time_ns, &location)
      && location.module != NULL
      && rs_symbol_table_find_variable (rs_module_get_symbols (location.module), location.address, &symbol))
    name = rs_demangle (symbol.name);

  if (name == NULL)
    thread->address_name = rs_builder_intern_printf (builder, "0x%" G_GINT64_MODIFIER "x", address);
  else if (location.address == symbol.start)
    thread->address_name = rs_builder_intern_string (builder, name, -1);
  else
    thread->address_name = rs_builder_intern_printf (builder, "%s+0x%" G_GINT64_MODIFIER "x", name,
                                                     location.address - symbol.start);
  return thread->address_name;
}

RsWaitTarget
rs_recognize_futex (const RsProfile *profile, RsStackIndex stack)
{
  static const struct
  {
    const char *part;
    RsWaitTarget awaited;
  } names[] = {
    { "pthread_rwlock_", RS_WAIT_ON_RWLOCK },
    { "pthread_mutex_", RS_WAIT_ON_MUTEX },
    { "pthread_join", RS_WAIT_ON_JOIN },
    { "pthread_clockjoin", RS_WAIT_ON_JOIN },
    { "pthread_timedjoin", RS_WAIT_ON_JOIN },
    { "g_rw_lock_", RS_WAIT_ON_RWLOCK },
    { "g_mutex_lock", RS_WAIT_ON_MUTEX },
    /* Rust's v0 names have the type in angle brackets. */
    { "RwLock::", RS_WAIT_ON_RWLOCK },
    { "RwLock>::", RS_WAIT_ON_RWLOCK },
    { "Mutex::lock", RS_WAIT_ON_MUTEX },
    { "Mutex>::lock", RS_WAIT_ON_MUTEX },
  };

  for (guint depth = 0; depth < MAX_LOCK_DEPTH && stack != RS_NONE; depth++)
    {
      const char *name = rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack));

      for (guint i = 0; i < G_N_ELEMENTS (names); i++)
        if (strstr (name, names[i].part) != NULL)
          return names[i].awaited;
      stack = profile->stacks.prefix[stack];
    }
  return RS_WAIT_ON_FUTEX;
}

RsStackIndex
rs_thread_waits_append_function (RsLiveThread *thread, RsStackIndex stack, guint64 address, gint64 time_ns)
{
  RsAddressSpace *space = thread->process->image->space;
  RsLocation location;

  if (!rs_address_space_locate (space, address, time_ns, &location))
    return stack;
  return rs_symbolizer_append (thread->profile->symbolizer, stack, space, time_ns, location);
}
