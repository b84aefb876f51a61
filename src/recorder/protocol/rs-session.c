#include "recorder/protocol/rs-session.h"

#include "recorder/protocol/rs-arch.h"
#include "recorder/protocol/rs-glibc.h"
#include "recorder/protocol/rs-text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum
{
  /* Slots are taken lowest first, so a high index means that the collector should free some. */
  SLOTS_PER_DOORBELL = 256,
  ANNOUNCEMENT_INTERVAL_NS = 4 * 1000 * 1000,
  SIGNAL_BITS = 7,
  CLOCK_TOLERANCE_NS = 100 * 1000,
};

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
    trusted = strcmp (name, RS_CPU_CLOCKSOURCE) == 0;
  fclose (list);
  return trusted;
}

/* 0 if it is not known. */
static uint64_t
get_time_namespace (void)
{
  struct stat status = { 0 };

  rs_syscall (SYS_newfstatat, AT_FDCWD, "/proc/self/ns/time", &status, 0);
  return status.st_ino;
}

static int64_t
read_clock_offset (void)
{
  return rs_read_clock (CLOCK_REALTIME) - rs_read_clock (CLOCK_MONOTONIC);
}

/* The offset also changes when the time is set, but it is far quicker to read than the namespace. */
RsObstacle
rs_session_check_clock (const RsSession *self)
{
  int64_t change_ns = read_clock_offset () - self->clock_offset_ns;
  uint64_t namespace =
      change_ns < -CLOCK_TOLERANCE_NS || change_ns > CLOCK_TOLERANCE_NS ? get_time_namespace () : 0;

  return namespace != 0 && self->time_namespace != 0 && namespace != self->time_namespace
             ? RS_OBSTACLE_TIME_NAMESPACE
             : RS_OBSTACLE_NONE;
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
  self = rs_create_segment (rs_session_get_segment_size (), &id);
  if (self == NULL)
    return NULL;

  rs_session_create_pools (self);
  self->magic = RS_SESSION_MAGIC;
  self->id = id;
  self->collector_pid = getpid ();
  self->time_namespace = get_time_namespace ();
  self->clock_offset_ns = read_clock_offset ();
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
  rs_session_empty_pools ();
  rs_session_detach (self);
}

/* The kernel gives the segment's creator as the caller's pid namespace sees it: as 0 from one further in. */
static RsObstacle
check_pid_namespace (const RsSession *self, const struct shmid_ds *status)
{
  return status->shm_cpid == self->collector_pid ? RS_OBSTACLE_NONE : RS_OBSTACLE_PID_NAMESPACE;
}

RsObstacle
rs_session_check_reach (const RsSession *self)
{
  struct shmid_ds status = { 0 };

  if (rs_syscall (SYS_shmctl, self->id, IPC_STAT, &status) == -EACCES)
    return RS_OBSTACLE_OTHER_USER;
  if (status.shm_segsz != rs_session_get_segment_size ())
    return RS_OBSTACLE_IPC_NAMESPACE;
  /* Likewise it gives the owner as the caller's user namespace sees it. */
  if (status.shm_perm.uid != rs_syscall (SYS_geteuid))
    return RS_OBSTACLE_OTHER_USER;
  return check_pid_namespace (self, &status);
}

RsSession *
rs_session_attach (int id, RsObstacle *out_obstacle)
{
  struct shmid_ds status = { 0 };
  RsSession *self;

  /* In another IPC namespace the number may mean something else. */
  rs_syscall (SYS_shmctl, id, IPC_STAT, &status);
  self = status.shm_segsz == rs_session_get_segment_size () ? rs_map_segment (id, status.shm_segsz) : NULL;
  if (self == NULL)
    return NULL;
  if (self->magic != RS_SESSION_MAGIC || !rs_session_is_served (self))
    {
      rs_syscall (SYS_shmdt, self);
      return NULL;
    }
  rs_session_attach_pools (self);
  *out_obstacle = check_pid_namespace (self, &status) ?: rs_session_check_clock (self);
  return self;
}

void
rs_session_detach (RsSession *self)
{
  rs_session_detach_pools ();
  rs_syscall (SYS_shmdt, self);
}

bool
rs_session_is_served (const RsSession *self)
{
  /* The kernel clears the owner in a robust mutex's futex word when the owner dies. */
  return rs_glibc_mutex_futex_owner (&self->collector_lock) != 0;
}

void
rs_session_announce_start (RsSession *self, int64_t now_ns)
{
  if (now_ns - self->announced_ns < ANNOUNCEMENT_INTERVAL_NS)
    return;
  self->announced_ns = now_ns;
  rs_session_ring_doorbell (self);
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

/* An entry holds the id above the signal. Ids are given out in turn, so it lasts for as many processes. */
static _Atomic uint32_t *
find_fatal_signal (RsSession *self, int pid)
{
  return &self->fatal_signals[(uint32_t) pid % (sizeof self->fatal_signals / sizeof *self->fatal_signals)];
}

void
rs_session_note_exit (RsSession *self, int pid, int wait_status)
{
  if (WIFSIGNALED (wait_status))
    *find_fatal_signal (self, pid) = (uint32_t) pid << SIGNAL_BITS | WTERMSIG (wait_status);
}

int
rs_session_take_fatal_signal (RsSession *self, int pid)
{
  uint32_t entry = *find_fatal_signal (self, pid);

  if (entry >> SIGNAL_BITS != (uint32_t) pid)
    return 0;
  *find_fatal_signal (self, pid) = 0;
  return (int) (entry % (1 << SIGNAL_BITS) % NSIG);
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
