/* This process's part in a session, from the library's constructor through fork to exit. */
#pragma once

#include "recorder/core/rs-memory.h"
#include "recorder/protocol/rs-arch.h"
#include "recorder/protocol/rs-ring.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>

/* The kernel clears this in a child, so however the child was made it cannot write to its parent's rings. */
typedef struct
{
  RsProcessSlot *slot;
  RsRingWriter writer, names;
  _Atomic uintptr_t populated_until; /* The highest block of events that has been mapped in whole. */
} RsForkLocal;

typedef struct
{
  RsSession *session; /* NULL until the process joins one. */
  RsForkLocal *local;
  int pid;
  bool uses_tsc;
  char **arguments;
  bool started; /* The constructor has finished. */
  bool has_had_threads;
  bool parent_had_slot;
  int traced_pid;        /* Of this process or a child of vfork, once that has asked to be traced. */
  bool confined;         /* By a sandbox, so the library makes no system call of its own. */
  bool has_known_filter; /* A seccomp filter that it started under, or one that allows its calls. */
  bool expects_filter; /* It has given up privileges, as one must for a filter, and libc has seen none since.
                        */
  /* Forked while other threads ran, any of which may have held the loader's lock. */
  bool loader_lock_unsafe;
} RsProcessState;

extern RsProcessState rs_process;

/* Joins the session and starts recording every thread that the library knows. */
bool rs_process_join (int session_id);

/* Unmaps the session. The caller must be the only thread. */
void rs_process_leave (RsObstacle reason);

/* Whether the program has installed a seccomp filter without libc, which may forbid anything. */
static inline bool
rs_process_has_unknown_filter (void)
{
  return !rs_process.has_known_filter && rs_syscall (SYS_prctl, PR_GET_SECCOMP) != SECCOMP_MODE_DISABLED;
}

/* Ask before any work that makes system calls. */
static inline bool
rs_process_check_confined (void)
{
  return rs_process.confined || rs_process_has_unknown_filter ();
}

/* Ends recording from within this process. Makes no system call. */
void rs_process_confine (void);

/* Whether it has a slot of its own, as a child that was made without libc has not. */
static inline bool
rs_process_has_slot (void)
{
  return rs_process.local != NULL && rs_process.local->slot != NULL;
}

/* True in a child of vfork, or of any clone that libc did not make. It may share the library's memory with
 * its parent, and must leave that alone. */
static inline bool
rs_process_is_vfork_child (void)
{
  return !rs_process.confined && rs_syscall (SYS_getpid) != rs_process.pid;
}

/* Writes an RsEndRecord for the calling thread, after listing any modules that the ring lacks. */
void rs_process_note_end (RsRecordType type);
