/* How waits and their wakers are recorded.
 *
 * A thread that is about to wait names what it waits for by a key, and takes that key's cell in a table which
 * all processes share. A thread that is about to end such a wait leaves a stamp in the cell, and writes its
 * stack to its own ring. The waiter then writes the wait with that stamp, by which the collector finds the
 * stack. Cells are lent: a waiter that has lost its own merely does not learn its waker. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum
{
  RS_N_WAKE_CELLS = 4096,
  RS_WAKE_WAYS = 4, /* A key may have any of this many cells. */
  RS_STAMP_TID_BITS = 22,
  RS_STAMP_TIME_BITS = 40,
  RS_MAX_WAIT_TEXT = 256,
};

/* From the lowest bit up: RsStampFlags, the waker's thread id, and the low bits of the time. 0 is none. */
typedef uint64_t RsStamp;

typedef enum
{
  RS_STAMP_HANGUP = 1 << 0, /* It closed a descriptor, which wakes nobody unless that was the last. */
  RS_STAMP_EXIT =
      1 << 1, /* It or its process is ending, which wakes others once the kernel has taken it down. */
} RsStampFlags;

static inline RsStamp
rs_stamp_make (int tid, int64_t time_ns, RsStampFlags flags)
{
  return ((uint64_t) time_ns << RS_STAMP_TID_BITS | (uint32_t) tid) << 2 | flags;
}

static inline int
rs_stamp_get_tid (RsStamp self)
{
  return (int) (self >> 2 & ((1 << RS_STAMP_TID_BITS) - 1));
}

/* How long before @now_ns it was made. */
static inline int64_t
rs_stamp_get_age (RsStamp self, int64_t now_ns)
{
  return (int64_t) (((uint64_t) now_ns - (self >> (RS_STAMP_TID_BITS + 2)))
                    & ((UINT64_C (1) << RS_STAMP_TIME_BITS) - 1));
}

typedef struct
{
  _Atomic RsStamp stamp;
  _Atomic uint64_t watcher; /* The key of a poll that waits for this one too, or 0. */
  _Atomic int64_t since_ns; /* When it was taken, or last went from no waiter to one. */
  _Atomic int32_t fd;       /* As the watcher knows it. In the watcher's own cell: that of the stamp. */
  _Atomic uint16_t n_waiters;
  _Atomic uint16_t is_stamped; /* Since a waiter last came or went. */
} RsWakeCell;

typedef struct
{
  /* Apart from the cells, so that looking for a key that nobody waits for reads one quiet cache line. */
  _Alignas(64) _Atomic uint64_t keys[RS_N_WAKE_CELLS];
  RsWakeCell cells[RS_N_WAKE_CELLS];
  /* By inode: that inode and, in the upper half, the other's of a pair of sockets. */
  _Atomic uint64_t socket_pairs[1024];
  /* Each copied stack moves this on, and copies stop while it is ahead of the clock. */
  _Alignas(64) _Atomic int64_t paid_until_ns;
} RsWakeTable;

typedef enum
{
  RS_BLOCKER_MUTEX,
  RS_BLOCKER_RWLOCK,
  RS_BLOCKER_CONDITION,
  RS_BLOCKER_SEMAPHORE,
  RS_BLOCKER_BARRIER,
  RS_BLOCKER_FUTEX, /* Up to here the object is an address. */
  RS_BLOCKER_JOIN,
  RS_BLOCKER_CHILD, /* The object is the child's id, or 0. */
  RS_BLOCKER_SIGNAL,
  RS_BLOCKER_TIMER,
  RS_BLOCKER_DESCRIPTORS,
  RS_BLOCKER_TERMINAL,
  RS_BLOCKER_EVENTFD, /* The object is the descriptor. */
  RS_BLOCKER_PIPE,    /* From here on the object is an inode. */
  RS_BLOCKER_SOCKET,  /* The text is the peer's struct sockaddr. */
  RS_BLOCKER_FILE,    /* For these two the text is the path. */
  RS_BLOCKER_FILE_LOCK,
  RS_N_BLOCKERS,
} RsBlocker;

typedef enum
{
  RS_WAIT_EVENT_TIMED_OUT = 1 << 0,
  RS_WAIT_EVENT_HANGUP = 1 << 1,      /* The other end was closed. */
  RS_WAIT_EVENT_INTERRUPTED = 1 << 2, /* By a signal. */
  RS_WAIT_EVENT_POLL = 1 << 3,
  /* It was too short to be kept for its own sake, and is a sample of all such waits. */
  RS_WAIT_EVENT_BRIEF = 1 << 4,
  /* No stack comes with it: it takes up the wait before, which timed out. */
  RS_WAIT_EVENT_RESUMED = 1 << 5,
  /* No stack comes with it, since the budget is spent. */
  RS_WAIT_EVENT_BARE = 1 << 6,
} RsWaitEventFlags;

/* Followed by the text, in whole words, and then by an RsSampleRecord with its areas. Times are
 * CLOCK_MONOTONIC. */
typedef struct
{
  int64_t start_ns, end_ns; /* Without the CPU time that the call took. */
  uint64_t function;        /* The one of libc that it waited in. */
  uint64_t object;
  RsStamp stamp;
  uint16_t blocker; /* RsBlocker */
  uint16_t flags;   /* RsWaitEventFlags */
  uint16_t text_length;
  uint16_t position; /* Differs between the depths of the stack. */
} RsWaitEvent;

/* Followed by an RsSampleRecord with its areas. */
typedef struct
{
  RsStamp stamp;
} RsWakeEvent;

/* An event loop was busy from then until now. */
typedef struct
{
  int64_t start_ns;
} RsTurnEvent;
