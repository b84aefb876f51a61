#include "recorder/protocol/rs-session.h"

#include "recorder/protocol/rs-arch.h"
#include "recorder/protocol/rs-glibc.h"
#include "recorder/protocol/rs-text.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/shm.h>
#include <unistd.h>

/* Slots are taken lowest first, so a high index means that the collector should free some. */
enum
{
  SLOTS_PER_DOORBELL = 256
};

size_t
rs_session_size (void)
{
  size_t size = sizeof (RsSession);

  for (int i = 0; i < RS_N_BLOCK_CLASSES; i++)
    size += (size_t) rs_block_classes[i].size * rs_block_classes[i].count;
  return size;
}

RsBlock *
rs_session_get_block (RsSession *self, uint32_t number, uint32_t *out_capacity)
{
  uint8_t *base = (uint8_t *) (self + 1);
  uint32_t index = number - 1;

  for (int i = 0; i < RS_N_BLOCK_CLASSES; i++)
    {
      const RsBlockClass *class = &rs_block_classes[i];

      if (index < class->count)
        {
          *out_capacity = class->size - sizeof (RsBlock);
          return (RsBlock *) (base + (size_t) index * class->size);
        }
      index -= class->count;
      base += (size_t) class->size * class->count;
    }
  return NULL;
}

static RsSession *
map_segment (int id)
{
  long address = rs_syscall (SYS_shmat, id, 0, 0);

  if (address < 0)
    return NULL;
  /* Other processes' stacks have no place in a core file. */
  rs_syscall (SYS_madvise, address, rs_session_size (), MADV_DONTDUMP);
  return (RsSession *) address;
}

static void
take_collector_lock (RsSession *self)
{
  pthread_mutexattr_t attributes;

  pthread_mutexattr_init (&attributes);
  pthread_mutexattr_setpshared (&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust (&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init (&self->collector_lock, &attributes);
  pthread_mutexattr_destroy (&attributes);
  pthread_mutex_lock (&self->collector_lock);
}

/* The kernel withdraws the counter from this list if it drifts or differs between processors. */
static bool
kernel_trusts_tsc (void)
{
  FILE *list = fopen ("/sys/devices/system/clocksource/clocksource0/available_clocksource", "re");
  bool trusted = false;
  char name[32];

  if (list == NULL)
    return false;
  while (!trusted && fscanf (list, "%31s", name) == 1)
    trusted = strcmp (name, "tsc") == 0;
  fclose (list);
  return trusted;
}

RsSession *
rs_session_create (const char *library_path, int64_t interval_ns)
{
  RsSession *self;
  int id;

  if (strlen (library_path) >= RS_MAX_LIBRARY_PATH)
    {
      errno = ENAMETOOLONG;
      return NULL;
    }
  id = shmget (IPC_PRIVATE, rs_session_size (), IPC_CREAT | SHM_NORESERVE | 0600);
  if (id < 0)
    return NULL;
  self = map_segment (id);
  shmctl (id, IPC_RMID, NULL);
  if (self == NULL)
    {
      errno = ENOMEM;
      return NULL;
    }

  self->magic = RS_SESSION_MAGIC;
  self->id = id;
  self->collector_pid = getpid ();
  self->owner_uid = geteuid ();
  self->interval_ns = interval_ns;
  self->uses_tsc = kernel_trusts_tsc ();
  self->flags = RS_SESSION_ALL;
  memcpy (self->library_path, library_path, strlen (library_path) + 1);
  take_collector_lock (self);
  return self;
}

void
rs_session_destroy (RsSession *self)
{
  self->flags = 0;
  pthread_mutex_unlock (&self->collector_lock);
  /* A daemon that stays attached must not keep the pool's memory. */
  madvise (self + 1, rs_session_size () - sizeof *self, MADV_REMOVE);
  rs_session_detach (self);
}

RsSession *
rs_session_attach (int id)
{
  struct shmid_ds status = { 0 };
  RsSession *self;

  /* In another IPC namespace the number may mean something else. */
  rs_syscall (SYS_shmctl, id, IPC_STAT, &status);
  self = status.shm_segsz == rs_session_size () ? map_segment (id) : NULL;
  if (self == NULL || (self->magic == RS_SESSION_MAGIC && rs_session_is_served (self)))
    return self;
  rs_session_detach (self);
  return NULL;
}

void
rs_session_detach (RsSession *self)
{
  rs_syscall (SYS_shmdt, self);
}

bool
rs_session_is_served (const RsSession *self)
{
  /* The kernel clears the owner in a robust mutex's futex word when the owner dies. */
  return rs_glibc_mutex_futex_owner (&self->collector_lock) != 0;
}

uint32_t
rs_session_wait (RsSession *self, uint32_t seen, int64_t timeout_ns)
{
  struct timespec timeout = { timeout_ns / 1000000000, timeout_ns % 1000000000 };

  self->collector_waiting = true;
  rs_syscall (SYS_futex, &self->doorbell, FUTEX_WAIT, seen, &timeout);
  self->collector_waiting = false;
  return self->doorbell;
}

void
rs_session_ring_doorbell (RsSession *self)
{
  self->doorbell++;
  if (atomic_exchange (&self->collector_waiting, false))
    rs_syscall (SYS_futex, &self->doorbell, FUTEX_WAKE, 1);
}

void
rs_session_warm_pool (RsSession *self, RsPoolWarmth *warmth)
{
  enum
  {
    MAX_WARM = 256,
    MAX_AHEAD = 32,
    AHEAD_PER_NEW_BLOCK = 8
  };
  _Static_assert(RS_BUSY_BLOCK_CLASS == 1, "one class lies before it");
  uint32_t first = rs_block_classes[0].count, n_reached = MAX_WARM, n_ahead, capacity;

  while (n_reached > warmth->n_reached
         && atomic_load_explicit (&self->block_owners[first + n_reached - 1], memory_order_relaxed) == 0)
    n_reached--;
  /* One block more is what any ring needs now and then. */
  n_ahead = n_reached > warmth->n_reached + 1
                ? MIN (AHEAD_PER_NEW_BLOCK * (n_reached - warmth->n_reached), MAX_AHEAD)
                : 0;
  warmth->n_reached = n_reached;
  for (warmth->n_warm = MAX (warmth->n_warm, n_reached); warmth->n_warm < MIN (n_reached + n_ahead, MAX_WARM);
       warmth->n_warm++)
    madvise (rs_session_get_block (self, first + warmth->n_warm + 1, &capacity),
             rs_block_classes[RS_BUSY_BLOCK_CLASS].size, MADV_POPULATE_WRITE);
}

/* Both kinds of slot begin with their state. */
static void *
claim_slot (RsSession *self, void *slots, size_t slot_size, uint32_t n_slots, _Atomic uint32_t *n_used)
{
  for (uint32_t i = 0; i < n_slots; i++)
    {
      _Atomic uint32_t *state = (_Atomic uint32_t *) ((uint8_t *) slots + i * slot_size);
      uint32_t expected = RS_SLOT_FREE;

      if (atomic_load_explicit (state, memory_order_relaxed) != RS_SLOT_FREE
          || !atomic_compare_exchange_strong (state, &expected, RS_SLOT_CLAIMED))
        continue;

      for (uint32_t used = *n_used; used <= i && !atomic_compare_exchange_weak (n_used, &used, i + 1);)
        ;
      if (i % SLOTS_PER_DOORBELL == SLOTS_PER_DOORBELL - 1)
        rs_session_ring_doorbell (self);
      return state;
    }
  self->slots_refused++;
  return NULL;
}

RsThreadSlot *
rs_session_claim_thread (RsSession *self)
{
  RsThreadSlot *slot = claim_slot (self, self->threads, sizeof *slot, RS_MAX_THREADS, &self->n_threads);

  if (slot != NULL)
    slot->serial = ++self->last_serial;
  return slot;
}

RsProcessSlot *
rs_session_claim_process (RsSession *self)
{
  RsProcessSlot *slot =
      claim_slot (self, self->processes, sizeof *slot, RS_MAX_PROCESSES, &self->n_processes);

  if (slot != NULL)
    slot->serial = ++self->last_serial;
  return slot;
}

static void
free_slot (_Atomic uint32_t *state, size_t slot_size)
{
  memset ((uint8_t *) state + sizeof *state, 0, slot_size - sizeof *state);
  atomic_store_explicit (state, RS_SLOT_FREE, memory_order_release);
}

void
rs_session_free_thread (RsSession *self, uint32_t index)
{
  free_slot (&self->threads[index].state, sizeof (RsThreadSlot));
}

void
rs_session_free_process (RsSession *self, uint32_t index)
{
  free_slot (&self->processes[index].state, sizeof (RsProcessSlot));
}

RsAbsence *
rs_session_note_absence (RsSession *self, RsObstacle obstacle, int pid, const char *path)
{
  char name[sizeof self->absences[0].name];
  RsAbsence *absence;
  uint32_t index;

  rs_text_append_label (name, rs_text_get_file_name (path), sizeof name - 1);
  for (absence = self->absences; absence < self->absences + RS_MAX_ABSENCES; absence++)
    if (absence->obstacle == obstacle && rs_text_equal (absence->name, name))
      {
        absence->count++;
        return absence;
      }
  index = self->n_absences++;
  if (index >= RS_MAX_ABSENCES)
    return NULL;
  absence = &self->absences[index];
  rs_text_append (absence->name, name);
  absence->pid = pid;
  absence->count = 1;
  absence->obstacle = obstacle;
  return absence;
}

bool
rs_session_read_absence (const RsSession *self, uint32_t index, RsAbsence *out_absence)
{
  if (index >= RS_MAX_ABSENCES || self->absences[index].obstacle == RS_OBSTACLE_NONE)
    return false;
  memcpy (out_absence, &self->absences[index], sizeof *out_absence);
  out_absence->name[sizeof out_absence->name - 1] = '\0';
  return out_absence->obstacle != RS_OBSTACLE_NONE && out_absence->obstacle < RS_N_OBSTACLES
         && out_absence->count > 0;
}
