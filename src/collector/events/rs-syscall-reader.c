#include "collector/events/rs-syscall-reader.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/prctl.h>
#include <sys/shm.h>

#include "collector/events/rs-events-private.h"
#include "collector/events/rs-syscall-names.h"
#include "recorder/protocol/rs-syscall-tally.h"

/* A range of the profile has its calls to within this. */
#define DRAIN_INTERVAL_NS (100 * RS_NS_PER_MS)
#define SLOW_NS RS_NS_PER_MS
#define MAX_ERROR 4095

struct RsSyscallReader
{
  RsRoster *roster;
  RsBuilder *builder;
  RsTallies *tallies;
  guint64 first_ticks;
  gint64 first_ns;
  gint64 drained_ns;
  pid_t ended_tids[RS_MAX_TALLIES]; /* As the last drain found them. */
};

RsSyscallReader *
rs_syscall_reader_new (RsRoster *roster, RsSession *session, GError **error)
{
  RsTallies *tallies;

  if (RS_HAS_SYSCALL_DISPATCH && prctl (PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0) != 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                           _ ("--syscalls needs syscall user dispatch, which Linux has had since 5.11"));
      return NULL;
    }
  if (session == NULL || (tallies = rs_create_segment (sizeof *tallies, &session->tallies_id)) == NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, _ ("Shared memory was refused"));
      return NULL;
    }
  session->counts_syscalls = TRUE;
  return g_memdup2 (
      &(RsSyscallReader){ roster, roster->profile->builder, tallies, rs_read_cpu_ticks (), rs_now_ns () },
      sizeof (RsSyscallReader));
}

void
rs_syscall_reader_free (RsSyscallReader *self)
{
  if (self != NULL)
    shmdt (self->tallies);
  g_free (self);
}

/* The program can write any number, and nothing has lasted longer than all threads have. */
static gint64
convert_ticks (const RsSyscallReader *self, guint64 ticks)
{
  guint64 elapsed_ticks = MAX (rs_read_cpu_ticks () - self->first_ticks, 1);
  gint64 elapsed_ns = rs_now_ns () - self->first_ns;

  return (gint64) (MIN ((double) ticks / (double) elapsed_ticks, RS_MAX_TALLIES) * (double) elapsed_ns);
}

/* ---- Tallies ---- */

static guint
count_used (const RsSyscallReader *self)
{
  guint32 n_used = self->tallies->n_used;

  return MIN (n_used, RS_MAX_TALLIES);
}

/* @thread may be NULL, to discard them. */
static void
take_sums (RsSyscallReader *self, guint tally, RsLiveThread *thread, gint64 time_ns)
{
  for (guint number = 0; number < RS_N_SYSCALL_SUMS; number++)
    {
      RsSyscallSum *sum = &self->tallies->sums[tally][number];
      guint64 count = sum->count != 0 ? atomic_exchange (&sum->count, 0) : 0;
      guint64 ticks = count != 0 ? atomic_exchange (&sum->ticks, 0) : 0;

      if (count != 0 && thread != NULL && rs_live_thread_is_recorded (thread))
        rs_thread_add_syscalls (rs_builder_get_thread (self->builder, rs_live_thread_get_index (thread)),
                                rs_live_profile_time (thread->profile, time_ns),
                                rs_syscall_intern_name (self->builder, number), MIN (count, G_MAXUINT32),
                                convert_ticks (self, ticks));
    }
}

static void
warn_of_uncounted (RsSyscallReader *self, const char *program)
{
  rs_builder_add_warning (self->builder, N_ ("The system calls of “%s” were not counted"), program);
}

static void
warn_of_stop (RsSyscallReader *self, const RsTallyOwner *owner, const RsLiveThread *thread)
{
  static const char *const warnings[RS_N_UNCOUNTED_REASONS] = {
    [RS_UNCOUNTED_SANDBOX] =
        N_ ("The system calls of “%s” were counted only until it was confined or traced"),
    [RS_UNCOUNTED_UNUSUAL] =
        N_ ("The system calls of “%s” were counted only until it went round libc’s threads or signals"),
    [RS_UNCOUNTED_MEMORY] =
        N_ ("The system calls of “%s” were counted only until it locked or limited its memory"),
  };
  g_autofree char *program = g_strndup (owner->program, sizeof owner->program);
  guint32 reason = owner->uncounted;

  if (reason == RS_UNCOUNTED_EXEC)
    warn_of_uncounted (self, program[0] != '\0' ? program : thread->process->name);
  else if (reason < RS_N_UNCOUNTED_REASONS && warnings[reason] != NULL && thread->process->wanted)
    rs_builder_add_warning (self->builder, warnings[reason], thread->process->name);
}

static void
free_tally (RsSyscallReader *self, guint tally)
{
  RsTallyOwner *owner = &self->tallies->owners[tally];

  owner->uncounted = RS_UNCOUNTED_NONE;
  owner->tid = 0;
}

static gboolean
has_ended (const RsTallyOwner *owner)
{
  return tgkill (owner->pid, owner->tid, 0) != 0 && errno != EPERM;
}

/* A task that ends before it is followed, such as a helper thread of libc's or a child whose exec fails,
 * leaves its calls to the thread that made it. */
static RsLiveThread *
find_heir (const RsSyscallReader *self, const RsTallyOwner *owner)
{
  RsLiveProcess *process = rs_roster_find_process (self->roster, owner->pid);

  return rs_roster_find_thread (self->roster, owner->creator_tid)
             ?: (process != NULL ? g_queue_peek_head (&process->threads) : NULL)
                    ?: g_queue_peek_head (&self->roster->thread_list);
}

static void
bequeath (RsSyscallReader *self, guint tally, RsLiveThread *heir, gint64 time_ns)
{
  take_sums (self, tally, heir, time_ns);
  if (heir != NULL)
    warn_of_stop (self, &self->tallies->owners[tally], heir);
  free_tally (self, tally);
}

void
rs_syscall_reader_drain (RsSyscallReader *self)
{
  gint64 now_ns = rs_now_ns ();

  if (self == NULL)
    return;
  for (guint i = 0; i < count_used (self); i++)
    {
      const RsTallyOwner *owner = &self->tallies->owners[i];
      pid_t tid = owner->tid;
      RsLiveThread *thread = tid > 0 ? rs_roster_find_thread (self->roster, tid) : NULL;

      if (thread != NULL)
        take_sums (self, i, thread, thread->exiting ? thread->known_ns : now_ns);
      /* One that has only just ended may still be adopted from its slot. */
      else if (tid > 0 && self->ended_tids[i] == tid)
        bequeath (self, i, find_heir (self, owner), now_ns);
      self->ended_tids[i] = thread == NULL && owner->tid > 0 && has_ended (owner) ? tid : 0;
    }
  self->drained_ns = now_ns;
}

void
rs_syscall_reader_drain_if_due (RsSyscallReader *self, gint64 now_ns)
{
  if (self != NULL && now_ns - self->drained_ns >= DRAIN_INTERVAL_NS)
    rs_syscall_reader_drain (self);
}

void
rs_syscall_reader_end_thread (RsSyscallReader *self, RsLiveThread *thread, gboolean exited)
{
  gboolean had_tally = FALSE;

  if (self == NULL)
    return;
  for (guint i = 0; i < count_used (self); i++)
    {
      const RsTallyOwner *owner = &self->tallies->owners[i];
      pid_t tid = owner->tid;

      if (tid == thread->tid)
        {
          had_tally = TRUE;
          take_sums (self, i, thread, thread->known_ns);
          warn_of_stop (self, owner, thread);
          if (exited)
            free_tally (self, i);
        }
      else if (tid > 0 && (owner->creator_tid == thread->tid || self->roster->thread_list.length == 1)
               && rs_roster_find_thread (self->roster, tid) == NULL && has_ended (owner))
        bequeath (self, i, thread, thread->known_ns);
    }
  /* With the library, any process but the first had a tally, which may have gone to its creator. */
  if (!had_tally && thread->tid == thread->process->pid && thread->process->wanted
      && (thread->process->image->slot == NULL || thread->tid == self->roster->root_pid))
    warn_of_uncounted (self, thread->process->name);
  if (atomic_exchange (&self->tallies->n_refused, 0) > 0)
    rs_builder_add_warning (self->builder,
                            N_ ("There were too many threads at once to count the system calls of all"));
}

/* ---- Slow calls ---- */

enum
{
  FIELD_PATH,
  FIELD_RESULT,
  FIELD_ERROR,
};

static const RingsideField slow_call_fields[] = {
  [FIELD_PATH] = { "path", N_ ("File"), RINGSIDE_FORMAT_FILE_PATH, RINGSIDE_FIELD_SEARCHABLE },
  [FIELD_RESULT] = { "result", N_ ("Result"), RINGSIDE_FORMAT_INTEGER },
  [FIELD_ERROR] = { "error", N_ ("Error"), RINGSIDE_FORMAT_STRING, RINGSIDE_FIELD_SEARCHABLE },
};

static const RingsideTypeInfo slow_call_type = {
  "Syscall",
  slow_call_fields,
  G_N_ELEMENTS (slow_call_fields),
  .chart_label = "{marker.name} {marker.data.path}",
  .table_label = "{marker.data.path}",
};

static void
add_text (RsSyscallReader *self, RsPendingMarker *pending, RsStringIndex key, const char *text)
{
  if (text != NULL && text[0] != '\0')
    rs_pending_marker_add (pending, key, RS_VALUE_STRING,
                           (RsValue){ .string = rs_builder_intern_string (self->builder, text, -1) });
}

void
rs_syscall_reader_read_event (RsSyscallReader *self, RsEventReader *ring, const guint8 *data, gsize size)
{
  g_autofree RsMarkerType *type = NULL;
  g_autofree char *path = NULL;
  RsPendingMarker pending;
  RsSyscallEvent event;
  gint64 duration_ns;

  if (self == NULL || ring->thread == NULL || !rs_event_copy (&event, sizeof event, data, size)
      || (duration_ns = convert_ticks (self, event.ticks)) < SLOW_NS)
    return;
  type = rs_marker_type_new (self->builder, &slow_call_type);
  rs_pending_marker_init (&pending, rs_event_names_get_text (ring->names, 0), type,
                          MAX (ring->time_ns - convert_ticks (self, event.age_ticks), 0));
  pending.thread = ring->live->index;
  pending.marker.name = rs_syscall_intern_name (self->builder, event.number);
  pending.marker.category = rs_builder_intern_category (self->builder, "System call", RS_COLOR_ORANGE);
  pending.marker.stack = event.has_stack ? ring->last_stack : RS_NONE;

  path = g_strndup ((const char *) data + sizeof event, size - sizeof event);
  add_text (self, &pending, type->keys[FIELD_PATH], path);
  if (event.restarts)
    add_text (self, &pending, type->keys[FIELD_ERROR], "ERESTART");
  else if (event.result < 0 && event.result >= -MAX_ERROR)
    add_text (self, &pending, type->keys[FIELD_ERROR], strerrorname_np ((int) -event.result));
  /* Other results are addresses, which tell nothing. */
  else if (event.result >= 0 && event.result <= G_MAXINT32)
    rs_pending_marker_add (&pending, type->keys[FIELD_RESULT], RS_VALUE_INTEGER,
                           (RsValue){ .integer = event.result });
  rs_pending_marker_write_until (&pending, self->builder,
                                 MIN (pending.marker.start_ns + duration_ns, ring->time_ns),
                                 RS_MARKER_INTERVAL);
}
