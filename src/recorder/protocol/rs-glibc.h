/* All that the library and the collector assume of glibc's insides; tests/recorder/test-glibc.c proves each
 * assumption on the running glibc. The functions are pure. Those that take a program's memory take a copy,
 * which may hold anything, and return 0 where it does not look the part. */
#pragma once

#include "recorder/protocol/rs-arch.h"

#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>

/* ---- Who holds what a futex call waits for ---- */

/* A mutex begins with its futex. This is its owner if it is robust or inherits priority. */
static inline pid_t
rs_glibc_mutex_futex_owner (const pthread_mutex_t *mutex)
{
  return __atomic_load_n (&mutex->__data.__lock, __ATOMIC_RELAXED) & FUTEX_TID_MASK;
}

/* For a FUTEX_WAIT on the start of @mutex that expects the value @expected. */
static inline pid_t
rs_glibc_mutex_owner (const pthread_mutex_t *mutex, uint32_t expected)
{
  const uint32_t contended = 2, n_kinds = 1024;

  if ((expected != contended && !(expected & FUTEX_WAITERS)) || mutex->__data.__lock == 0
      || mutex->__data.__nusers == 0 || (uint32_t) mutex->__data.__kind >= n_kinds)
    return 0;
  return mutex->__data.__owner;
}

/* Where the rwlock is whose reader or writer waits at @futex. */
static inline uint64_t
rs_glibc_rwlock_address (uint64_t futex)
{
  return futex
         - (futex % _Alignof(pthread_rwlock_t) == 0 ? offsetof (pthread_rwlock_t, __data.__wrphase_futex)
                                                    : offsetof (pthread_rwlock_t, __data.__writers_futex));
}

static inline pid_t
rs_glibc_rwlock_writer (const pthread_rwlock_t *lock)
{
  return lock->__data.__cur_writer;
}

/* A join waits on a member of the thread's struct pthread: on its tid, or since 2.43 on one further in. This
 * is the memory that ends with the cache line after that member's. */
typedef struct
{
  uint64_t words[264];
} RsGlibcJoinMemory;

static inline uint64_t
rs_glibc_join_memory_address (uint64_t futex)
{
  return (futex | 63) + 1 + 64 - sizeof (RsGlibcJoinMemory);
}

/* The struct at @address is known by two words that point into it. @words is a copy of it. */
static inline bool
rs_glibc_is_thread (const uint64_t *words, uint64_t address)
{
  return words[RS_PTHREAD_FIRST_LINK_OFFSET / 8] == address + RS_PTHREAD_LINKED_OFFSET
         && words[RS_PTHREAD_SECOND_LINK_OFFSET / 8] == address + RS_PTHREAD_LINKED_OFFSET;
}

static inline pid_t
rs_glibc_joined_thread (const RsGlibcJoinMemory *memory, uint64_t futex)
{
  uint64_t start = rs_glibc_join_memory_address (futex);

  for (size_t offset = 0; start + offset + RS_PTHREAD_TID_OFFSET <= futex; offset += RS_PTHREAD_ALIGNMENT)
    if (rs_glibc_is_thread (memory->words + offset / 8, start + offset))
      return (pid_t) memory->words[(offset + RS_PTHREAD_TID_OFFSET) / 8];
  return 0;
}

/* ---- Whether a call on a lock may block or wake. Each is only a glance, since the lock is not held. ---- */

#define RS_GLANCE(member) __atomic_load_n (&(member), __ATOMIC_RELAXED)

static inline bool
rs_glibc_mutex_is_held (const pthread_mutex_t *mutex)
{
  return RS_GLANCE (mutex->__data.__lock) != 0;
}

static inline pid_t
rs_glibc_mutex_get_owner (const pthread_mutex_t *mutex)
{
  return RS_GLANCE (mutex->__data.__owner);
}

/* The word is 2 in a plain mutex, and has FUTEX_WAITERS beside the owner's id in the others. */
static inline bool
rs_glibc_mutex_has_waiters (const pthread_mutex_t *mutex)
{
  return (uint32_t) RS_GLANCE (mutex->__data.__lock) > 1;
}

static inline bool
rs_glibc_mutex_is_shared (const pthread_mutex_t *mutex)
{
  return RS_GLANCE (mutex->__data.__kind) & 128;
}

/* The word of the readers has a bit for a writer that holds or wants the lock, and counts them from bit 3. */
static inline bool
rs_glibc_rwlock_has_writer (const pthread_rwlock_t *lock)
{
  return RS_GLANCE (lock->__data.__readers) & 2;
}

static inline bool
rs_glibc_rwlock_may_block (const pthread_rwlock_t *lock, bool writes)
{
  return rs_glibc_rwlock_has_writer (lock) || (writes && RS_GLANCE (lock->__data.__readers) >> 3 != 0);
}

static inline bool
rs_glibc_rwlock_is_shared (const pthread_rwlock_t *lock)
{
  return lock->__data.__shared != 0;
}

/* A semaphore's words are its value, the number of its waiters, and whether it is shared. */
static inline bool
rs_glibc_semaphore_is_zero (const sem_t *semaphore)
{
  return RS_GLANCE (((const uint32_t *) semaphore)[0]) == 0;
}

static inline bool
rs_glibc_semaphore_has_waiters (const sem_t *semaphore)
{
  return RS_GLANCE (((const uint32_t *) semaphore)[1]) != 0;
}

static inline bool
rs_glibc_semaphore_is_shared (const sem_t *semaphore)
{
  return ((const uint32_t *) semaphore)[2] != 0;
}

static inline bool
rs_glibc_barrier_is_shared (const pthread_barrier_t *barrier)
{
  return ((const uint32_t *) barrier)[3] != 0;
}

/* ---- The calling process ---- */

/* The table of functions that a stream on a descriptor has: _IO_file_jumps. */
typedef struct
{
  void *earlier[14];
  ssize_t (*read) (FILE *stream, void *data, ssize_t size);
  ssize_t (*write) (FILE *stream, const void *data, ssize_t size);
  void *seek;
  int (*close) (FILE *stream);
} RsGlibcStreamCalls;

/* A thread's stack lies just below this, on x86-64 with its thread-local variables at the top. */
static inline uintptr_t
rs_glibc_thread_stack_end (pthread_t thread)
{
  return (uintptr_t) thread;
}

/* A thread's list of robust mutexes, which the kernel knows, lies at most this far into what pthread_self
 * () points to. On ARM64 that is exact, since nothing may be mapped before it. */
#define RS_GLIBC_MAX_ROBUST_LIST_OFFSET (RS_PTHREAD_LINKED_OFFSET ?: 1024)

/* The first thread's frames all lie below this. */
static inline uintptr_t
rs_glibc_main_stack_end (void)
{
  extern void *__libc_stack_end;

  return ((uintptr_t) __libc_stack_end + 2 * sizeof (void *) + 7) & ~(uintptr_t) 7;
}

/* The stack pointer that a longjmp to this jmp_buf restores. */
static inline uintptr_t
rs_glibc_jump_target (const uint64_t *buffer)
{
  return rs_demangle_pointer (buffer[RS_JMP_BUF_STACK_POINTER]);
}

/* As fileno (), but it never sets errno. */
static inline int
rs_glibc_stream_descriptor (const FILE *stream)
{
  return stream->_fileno;
}

/* A sigset_t begins with the kernel's mask. */
static inline uint64_t *
rs_glibc_kernel_mask (const sigset_t *set)
{
  return (uint64_t *) set->__val;
}

/* Whether libc keeps the signal for its own use between threads. */
static inline bool
rs_glibc_reserves_signal (int number)
{
  return number >= __SIGRTMIN && number < __SIGRTMIN + 2;
}
