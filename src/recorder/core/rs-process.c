#include "recorder/core/rs-process.h"

#include "recorder/core/rs-emit.h"
#include "recorder/core/rs-hooks.h"
#include "recorder/core/rs-modules.h"
#include "recorder/core/rs-names.h"
#include "recorder/core/rs-own-usage.h"
#include "recorder/core/rs-real.h"
#include "recorder/core/rs-sample-signal.h"
#include "recorder/core/rs-signals.h"
#include "recorder/core/rs-thread.h"
#include "recorder/protocol/rs-injection.h"
#include "recorder/protocol/rs-text.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum
{
  MAX_COMMAND_BYTES = 6 << 10,
};

RsProcessState rs_process;

/* The process that made this one, or 0. The kernel forgets it when it ends. */
static int creator_pid;

static void
write_command (RsRingWriter *writer)
{
  RsCommandRecord *record = rs_ring_writer_reserve (writer, sizeof *record + MAX_COMMAND_BYTES + 8);
  size_t length = 0;
  char *text;

  if (record == NULL)
    return;
  text = (char *) (record + 1);
  for (char **argument = rs_process.arguments; *argument != NULL && length < MAX_COMMAND_BYTES; argument++)
    length = rs_text_append_bounded (text + length, *argument, MAX_COMMAND_BYTES - length) + 1 - text;
  if (length >= MAX_COMMAND_BYTES)
    length = rs_text_append (text + length - 1, "…") + 1 - text;
  *record = (RsCommandRecord){ { rs_align8 (sizeof *record + length), RS_RECORD_COMMAND }, length };
  rs_ring_writer_commit (writer, rs_align8 (sizeof *record + length));
}

static void
note_absence (RsSession *session, RsObstacle obstacle, int pid)
{
  rs_session_note_absence (session, obstacle, pid, rs_process.arguments[0] ?: "");
}

/* With @obstacle, which says whether the process's ids and clocks are the collector's, it only reports that.
 */
static bool
claim_slot (RsSession *session, bool forked, RsObstacle obstacle)
{
  RsProcessSlot *slot = obstacle == RS_OBSTACLE_NONE ? rs_session_claim_process (session) : NULL;

  if (slot == NULL)
    {
      bool knows_pid = obstacle == RS_OBSTACLE_NONE || obstacle == RS_OBSTACLE_TIME_NAMESPACE;

      note_absence (session, obstacle ?: RS_OBSTACLE_NO_SLOT, knows_pid ? rs_process.pid : 0);
      return false;
    }
  if (session->names_tracer)
    rs_syscall (SYS_prctl, PR_SET_PTRACER, session->collector_pid);
  slot->pid = rs_process.pid;
  slot->parent_pid = creator_pid ?: rs_syscall (SYS_getppid);
  slot->start_ns = rs_read_clock (CLOCK_MONOTONIC);
  slot->forked = forked;
  slot->own_address = (uintptr_t) slot;
  rs_own_usage_start (forked);

  rs_process.local->slot = slot;
  rs_ring_writer_init (&rs_process.local->writer, session, &slot->ring);
  rs_ring_writer_init (&rs_process.local->names, session, &slot->names);
  write_command (&rs_process.local->writer);
  rs_names_publish ();
  if (forked)
    rs_modules_list_inherited ();
  else
    rs_modules_update ();
  atomic_store_explicit (&slot->state, RS_SLOT_LIVE, memory_order_release);
  return true;
}

static bool
map_fork_local (void)
{
  if (rs_process.local == NULL)
    rs_process.local = rs_map_memory (sizeof (RsForkLocal));
  return rs_process.local != NULL
         && rs_syscall (SYS_madvise, rs_process.local, sizeof (RsForkLocal), MADV_WIPEONFORK) == 0;
}

bool
rs_process_join (int session_id)
{
  RsObstacle obstacle = RS_OBSTACLE_NONE;
  RsSession *session = map_fork_local () ? rs_session_attach (session_id, &obstacle) : NULL;

  if (session == NULL)
    return false;
  if (!claim_slot (session, false, obstacle))
    {
      rs_session_detach (session);
      return false;
    }
  rs_sample_signal_take (!rs_process.started);
  rs_signals_install (rs_process.started);
  rs_process.uses_tsc = session->uses_tsc;
  rs_threads_join (session);
  rs_emit_set_session (session);
  rs_waits_start_process ();
  rs_session_announce_start (session, rs_process.local->slot->start_ns);
  return true;
}

void
rs_process_leave (RsObstacle reason)
{
  RsSession *session = rs_process.session;
  uint64_t all_signals = UINT64_MAX, mask;

  rs_modules_update_if_safe ();
  rs_calls_stop ("the library had to leave the process");
  rs_threads_stop_sampling ();
  note_absence (session, reason, rs_process.pid);

  rs_syscall (SYS_rt_sigprocmask, SIG_BLOCK, &all_signals, &mask, sizeof mask);
  rs_emit_set_session (NULL);
  rs_thread_leave_slot ();
  rs_process.local->slot->own_address = 0;
  *rs_process.local = (RsForkLocal){ NULL };
  rs_process.session = NULL;
  rs_session_detach (session);
  rs_syscall (SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

void
rs_process_confine (void)
{
  rs_process.confined = true;
  rs_emit_set_session (NULL);
  if (rs_process.session != NULL)
    note_absence (rs_process.session, RS_OBSTACLE_SANDBOX, rs_process_has_slot () ? rs_process.pid : 0);
}

static void
before_fork (void)
{
  rs_process.has_had_threads |= rs_real_has_had_threads ();
  rs_process.parent_had_slot = rs_process_has_slot ();
  if (rs_current_thread != NULL)
    rs_current_thread->start_task = rs_tasks_dispatch_start (RS_NAME_PROCESS_START, NULL);
  rs_names_before_fork ();
}

static void
after_fork_in_parent (void)
{
  rs_names_after_fork (false);
}

/* A child shares its parent's pid namespace if it can see the parent. The kernel would not tell a process
 * that has changed its user, or its IPC namespace, anything about the session. */
static RsObstacle
check_forked_child (const RsSession *session)
{
  if (!rs_process.parent_had_slot)
    return rs_session_check_reach (session);
  return rs_syscall (SYS_getppid) != 0 ? RS_OBSTACLE_NONE : RS_OBSTACLE_PID_NAMESPACE;
}

/* In a child that does not share its parent's memory. */
static void
after_fork_in_child (void)
{
  RsSession *session = rs_process.session;

  rs_names_after_fork (true);
  rs_shell_after_fork ();
  rs_control_after_fork ();
  if (!rs_process.confined && rs_process_has_unknown_filter ())
    rs_process_confine ();
  if (rs_process.confined)
    return;
  creator_pid = rs_process.parent_had_slot ? rs_process.pid : 0;
  rs_process.pid = rs_syscall (SYS_getpid);
  rs_process.loader_lock_unsafe |= rs_process.has_had_threads;
  if (session != NULL
      && !(rs_session_is_served (session)
           && claim_slot (session, true, check_forked_child (session) ?: rs_session_check_clock (session))))
    {
      rs_process.session = NULL;
      rs_emit_set_session (NULL);
      rs_session_detach (session);
    }
  rs_threads_after_fork ();
}

void
rs_process_note_end (RsRecordType type)
{
  if (rs_process.session == NULL || rs_process_check_confined () || rs_process_is_vfork_child ())
    return;
  rs_modules_update_if_safe ();
  rs_thread_write_end (type);
}

static void
note_exit_code (int code, void *unused)
{
  if (rs_process_has_slot () && !rs_process_check_confined () && !rs_process_is_vfork_child ())
    rs_process.local->slot->exit_code_plus_one = (code & 0xff) + 1;
}

/* The library is linked to be initialised first, so no other code sees the environment before this. */
__attribute__ ((constructor)) static void
start_library (int n_arguments, char **arguments, char **environment)
{
  uint64_t task;
  int session_id;

  rs_real_init ();
  rs_process.pid = rs_syscall (SYS_getpid);
  rs_process.arguments = arguments;
  rs_process.has_known_filter = rs_process_has_unknown_filter ();
  rs_threads_init ();
  RS_REAL (__register_atfork) (before_fork, after_fork_in_parent, after_fork_in_child, NULL);
  RS_REAL (on_exit) (note_exit_code, NULL);
  if (!rs_injection_remove (environment, &session_id, &task, &creator_pid))
    {
      /* The program may record itself later, and its threads cannot be made to unblock the signal then. */
      if (rs_real_is_interposed ())
        rs_sample_signal_take (true);
    }
  else if (rs_process_join (session_id) && task != 0)
    ringside_task_begin ((RingsideTask){ .id = task, .name = RS_NAME_PROCESS_START });
  rs_process.started = true;
  rs_calls_start ();
  rs_dispatch_start ();
}

__attribute__ ((destructor)) static void
end_library (void)
{
  rs_process_note_end (RS_RECORD_PROCESS_END);
}

RS_EXPORT void
_exit (int status)
{
  rs_process_note_end (RS_RECORD_PROCESS_END);
  note_exit_code (status, NULL);
  RS_REAL (_exit) (status);
  __builtin_unreachable ();
}

RS_EXPORT void
_Exit (int status)
{
  _exit (status);
}

/* Unlike fork, this and clone run no atfork handlers. */
RS_EXPORT pid_t
_Fork (void)
{
  pid_t child;

  before_fork ();
  child = RS_REAL (_Fork) ();
  if (child == 0)
    after_fork_in_child ();
  else
    after_fork_in_parent ();
  return child;
}

typedef struct
{
  int (*function) (void *);
  void *argument;
} CloneStart;

static int
start_cloned_process (void *data)
{
  CloneStart start = *(CloneStart *) data;
  int status;

  after_fork_in_child ();
  status = start.function (start.argument);
  rs_process_note_end (RS_RECORD_PROCESS_END);
  note_exit_code (status, NULL);
  return status;
}

RS_EXPORT int
clone (int (*function) (void *), void *stack, int flags, void *argument, ...)
{
  CloneStart start = { function, argument };
  void *parent_tid, *tls, *child_tid;
  va_list rest;
  int child;

  va_start (rest, argument);
  parent_tid = va_arg (rest, void *);
  tls = va_arg (rest, void *);
  child_tid = va_arg (rest, void *);
  va_end (rest);

  /* A child that runs beside its creator with the same thread-local variables would share its events ring. */
  if ((flags & (CLONE_VM | CLONE_VFORK | CLONE_SETTLS)) == CLONE_VM && rs_current_thread != NULL)
    rs_current_thread->emitting = true;
  if (function == NULL || (flags & (CLONE_VM | CLONE_SETTLS)))
    return RS_REAL (clone) (function, stack, flags, argument, parent_tid, tls, child_tid);

  before_fork ();
  child = RS_REAL (clone) (start_cloned_process, stack, flags, &start, parent_tid, tls, child_tid);
  after_fork_in_parent ();
  return child;
}
