#include "recorder/rs-process.h"

#include "recorder/rs-injection.h"
#include "recorder/rs-modules.h"
#include "recorder/rs-real.h"
#include "recorder/rs-shell.h"
#include "recorder/rs-signals.h"
#include "recorder/rs-text.h"
#include "recorder/rs-thread.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>

enum
{
  MAX_COMMAND_BYTES = 6 << 10,
  /* The session may take at most this fraction of a limited address space. */
  ADDRESS_SPACE_SHARE = 32,
};

RsProcess rs_process;

void *
rs_map_memory (size_t size)
{
  long address =
      rs_syscall (SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);

  return address < 0 ? NULL : (void *) address;
}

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
  *record = (RsCommandRecord){ { rs_align8 (sizeof *record + length), RS_RECORD_COMMAND }, length };
  rs_ring_writer_commit (writer, rs_align8 (sizeof *record + length));
}

static bool
claim_slot (RsSession *session, bool forked)
{
  int parent_pid = rs_syscall (SYS_getppid);
  /* No visible parent means a new pid namespace, whose numbers would mislead the collector. */
  RsProcessSlot *slot = parent_pid != 0 ? rs_session_claim_process (session) : NULL;

  if (slot == NULL)
    return false;
  slot->pid = rs_process.pid;
  slot->parent_pid = parent_pid;
  slot->start_ns = rs_read_clock (CLOCK_MONOTONIC);
  slot->forked = forked;

  rs_process.local->slot = slot;
  rs_ring_writer_init (&rs_process.local->writer, session, &slot->ring);
  write_command (&rs_process.local->writer);
  if (forked)
    rs_modules_list_inherited ();
  else
    rs_modules_update ();
  atomic_store_explicit (&slot->state, RS_SLOT_LIVE, memory_order_release);
  return true;
}

static bool
has_room_for_session (void)
{
  struct rlimit limit = { RLIM_INFINITY };

  rs_syscall (SYS_prlimit64, 0, RLIMIT_AS, NULL, &limit);
  return limit.rlim_cur / ADDRESS_SPACE_SHARE >= rs_session_size ();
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
rs_process_join (int session_id, uint64_t task)
{
  RsSession *session = has_room_for_session () && map_fork_local () ? rs_session_attach (session_id) : NULL;

  if (session == NULL)
    return false;
  if (!claim_slot (session, false))
    {
      rs_session_detach (session);
      return false;
    }
  rs_signals_install (rs_process.started);
  rs_threads_join (session, task);
  rs_session_ring_doorbell (session);
  return true;
}

void
rs_process_after_fork (void)
{
  RsSession *session = rs_process.session;

  rs_process.pid = rs_syscall (SYS_getpid);
  rs_process.loader_lock_unsafe |= !__libc_single_threaded;
  if (session != NULL && !(rs_session_is_served (session) && claim_slot (session, true)))
    {
      rs_process.session = NULL;
      rs_session_detach (session);
    }
  rs_shell_after_fork ();
  rs_threads_after_fork ();
}

void
rs_process_note_end (RsRecordType type)
{
  if (rs_process.session == NULL || rs_process_is_guest ())
    return;
  rs_modules_update_if_safe ();
  rs_thread_write_end (type);
}

/* The library is linked to be initialised first, so no other code sees the environment before this. */
__attribute__ ((constructor)) static void
start_library (int n_arguments, char **arguments, char **environment)
{
  uint64_t task;
  int session_id;

  rs_real_resolve ();
  rs_process.pid = rs_syscall (SYS_getpid);
  rs_process.arguments = arguments;
  rs_threads_init ();
  RS_REAL (__register_atfork) (NULL, NULL, rs_process_after_fork, NULL);
  if (rs_injection_remove (environment, &session_id, &task))
    rs_process_join (session_id, task);
  rs_process.started = true;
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
  pid_t child = RS_REAL (_Fork) ();

  if (child == 0)
    rs_process_after_fork ();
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

  rs_process_after_fork ();
  status = start.function (start.argument);
  rs_process_note_end (RS_RECORD_PROCESS_END);
  return status;
}

RS_EXPORT int
clone (int (*function) (void *), void *stack, int flags, void *argument, ...)
{
  CloneStart start = { function, argument };
  void *parent_tid, *tls, *child_tid;
  va_list rest;

  va_start (rest, argument);
  parent_tid = va_arg (rest, void *);
  tls = va_arg (rest, void *);
  child_tid = va_arg (rest, void *);
  va_end (rest);

  if (function != NULL && !(flags & (CLONE_VM | CLONE_SETTLS)))
    return RS_REAL (clone) (start_cloned_process, stack, flags, &start, parent_tid, tls, child_tid);
  return RS_REAL (clone) (function, stack, flags, argument, parent_tid, tls, child_tid);
}
