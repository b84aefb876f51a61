/* This process's part in a session, from the library's constructor through fork to exit. */
#pragma once

#include "recorder/core/rs-memory.h"
#include "recorder/protocol/rs-arch.h"
#include "recorder/protocol/rs-ring.h"

#include <time.h>

typedef struct
{
  RsRingWriter samples, events, values;
} __attribute__ ((aligned (64))) RsWriters;

/* The kernel clears this in a child, so however the child was made it cannot write to its parent's rings. */
typedef struct
{
  RsProcessSlot *slot;
  RsRingWriter writer, names;
  _Atomic uintptr_t populated_until; /* The highest block of events that has been mapped in whole. */
  RsWriters threads[RS_MAX_THREADS];
} RsForkLocal;

typedef struct
{
  RsSession *session; /* NULL until the process joins one. It never leaves. */
  RsForkLocal *local;
  int pid;
  bool uses_tsc;
  char **arguments;
  bool started; /* The constructor has finished. */
  bool has_had_threads;
  bool confined; /* By a seccomp filter, so the library makes no system call of its own. */
  /* Forked while other threads ran, any of which may have held the loader's lock. */
  bool loader_lock_unsafe;
} RsProcessState;

extern RsProcessState rs_process;

/* Joins the session and starts recording every thread that the library knows. */
bool rs_process_join (int session_id);

/* True in a child of vfork or the like, which must leave the library's memory alone. */
static inline bool
rs_process_is_guest (void)
{
  return !rs_process.confined && rs_syscall (SYS_getpid) != rs_process.pid;
}

/* Writes an RsEndRecord for the calling thread, after listing any modules that the ring lacks. */
void rs_process_note_end (RsRecordType type);

static inline int64_t
rs_read_clock (clockid_t clock)
{
  struct timespec now = { 0 };

  rs_syscall (SYS_clock_gettime, clock, &now);
  return now.tv_sec * INT64_C (1000000000) + now.tv_nsec;
}
