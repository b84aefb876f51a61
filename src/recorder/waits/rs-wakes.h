/* The table through which wakers reach waiters; see rs-wait-events.h. All of it is safe in a signal handler,
 * keeps errno, and does nothing unless the session records waits. */
#pragma once

#include "recorder/core/rs-emit.h"

typedef enum
{
  RS_KEY_MEMORY = 1,
  RS_KEY_THREAD_END,
  RS_KEY_SIGNAL,
  RS_KEY_POLL,
  RS_KEY_EPOLL,
  RS_KEY_PIPE,
  RS_KEY_EVENTFD,
  RS_KEY_SOCKET,
  RS_KEY_LISTENER,
  RS_KEY_FILE_LOCK,
  RS_KEY_PROCESS_END,
  RS_KEY_HANGUP,
  RS_KEY_CHILD_END,
} RsKeyKind;

/* Never 0, and even: see rs_key_for_room (). */
static inline uint64_t
rs_key_make (RsKeyKind kind, uint64_t a, uint64_t b)
{
  return ((a * UINT64_C (0x9e3779b97f4a7c15) ^ b) * UINT64_C (0xd6e8feb86659fd93) & ~UINT64_C (31))
         | kind << 1;
}

/* What the writer of a full channel waits for, if its reader waits for @key. */
static inline uint64_t
rs_key_for_room (uint64_t key)
{
  return key != 0 ? key | 1 : 0;
}

/* Memory that processes share is known only where they have it at the same address, as after fork. */
static inline uint64_t
rs_key_for_memory (const void *address, bool is_shared)
{
  return rs_key_make (RS_KEY_MEMORY, is_shared ? 0 : rs_process.pid, (uintptr_t) address);
}

static inline uint64_t
rs_key_for_signals (int pid)
{
  return rs_key_make (RS_KEY_SIGNAL, 0, pid);
}

/* NULL unless waits are recorded now. */
static inline RsWakeTable *
rs_wakes_get_table (void)
{
  return (~rs_session_flags () & (RS_SESSION_SAMPLING | RS_SESSION_EVENTS)) == 0 ? &rs_process.session->wakes
                                                                                 : NULL;
}

static inline uint32_t
rs_key_get_first_cell (uint64_t key)
{
  return (key >> 48) % RS_N_WAKE_CELLS & -RS_WAKE_WAYS;
}

static inline RsWakeCell *
rs_wakes_find (RsWakeTable *table, uint64_t key)
{
  uint32_t first = rs_key_get_first_cell (key);

  if (table != NULL && key != 0)
    for (uint32_t i = first; i < first + RS_WAKE_WAYS; i++)
      if (atomic_load_explicit (&table->keys[i], memory_order_relaxed) == key)
        return &table->cells[i];
  return NULL;
}

/* These two return the cell's stamp, or 0. */
RsStamp rs_wakes_enter (uint64_t key, int64_t now_ns);
/* @out_fd gets the descriptor that the stamp came through, if the key is a poll's. */
RsStamp rs_wakes_leave (uint64_t key, int *out_fd);
RsStamp rs_wakes_peek (uint64_t key);

/* Has the wakers of @key also stamp @watcher, or no longer if that is 0. */
void rs_wakes_watch (uint64_t key, uint64_t watcher, int fd);

void rs_wakes_stamp (RsWakeCell *cell, RsStampFlags flags);

/* Call it just before doing what may end a wait for @key. */
static inline void
rs_wake (uint64_t key)
{
  RsWakeCell *cell = rs_wakes_find (rs_wakes_get_table (), key);

  if (cell != NULL)
    rs_wakes_stamp (cell, 0);
}

/* For an object that may or may not be shared between processes. */
static inline void
rs_wake_memory (const void *address)
{
  rs_wake (rs_key_for_memory (address, false));
  rs_wake (rs_key_for_memory (address, true));
}

/* The same where the waiter does not announce itself, or may do so only later. */
void rs_wake_unawaited (uint64_t key, RsStampFlags flags);
