/* The waits that libringside timed, their wakers' stacks, and the turns of event loops. */
#include <arpa/inet.h>
#include <sys/un.h>

#include "collector/events/rs-events-private.h"
#include "collector/follow/rs-builtin-markers.h"
#include "collector/follow/rs-thread-waits.h"

static const struct
{
  RsWaitTarget target;
  RsState state;
} blockers[RS_N_BLOCKERS] = {
  [RS_BLOCKER_MUTEX] = { RS_WAIT_ON_MUTEX, RS_STATE_LOCK },
  [RS_BLOCKER_RWLOCK] = { RS_WAIT_ON_RWLOCK, RS_STATE_LOCK },
  [RS_BLOCKER_CONDITION] = { RS_WAIT_ON_CONDITION, RS_STATE_LOCK },
  [RS_BLOCKER_SEMAPHORE] = { RS_WAIT_ON_SEMAPHORE, RS_STATE_LOCK },
  [RS_BLOCKER_BARRIER] = { RS_WAIT_ON_BARRIER, RS_STATE_LOCK },
  [RS_BLOCKER_FUTEX] = { RS_WAIT_ON_FUTEX, RS_STATE_LOCK },
  [RS_BLOCKER_JOIN] = { RS_WAIT_ON_JOIN, RS_STATE_LOCK },
  [RS_BLOCKER_CHILD] = { RS_WAIT_ON_CHILD, RS_STATE_CHILD },
  [RS_BLOCKER_SIGNAL] = { RS_WAIT_ON_SIGNAL, RS_STATE_SLEEP },
  [RS_BLOCKER_TIMER] = { RS_WAIT_ON_TIMER, RS_STATE_SLEEP },
  [RS_BLOCKER_DESCRIPTORS] = { RS_WAIT_ON_DESCRIPTORS, RS_STATE_IO },
  [RS_BLOCKER_TERMINAL] = { RS_WAIT_ON_TERMINAL, RS_STATE_IO },
  [RS_BLOCKER_EVENTFD] = { RS_WAIT_ON_EVENTFD, RS_STATE_IO },
  [RS_BLOCKER_PIPE] = { RS_WAIT_ON_PIPE, RS_STATE_IO },
  [RS_BLOCKER_SOCKET] = { RS_WAIT_ON_SOCKET, RS_STATE_IO },
  [RS_BLOCKER_FILE] = { RS_WAIT_ON_DISK, RS_STATE_IO },
  [RS_BLOCKER_FILE_LOCK] = { RS_WAIT_ON_FILE_LOCK, RS_STATE_LOCK },
};

/* With a NUL after it. */
typedef union
{
  char path[RS_MAX_WAIT_TEXT + 1];
  struct sockaddr any;
  struct sockaddr_in ipv4;
  struct sockaddr_in6 ipv6;
  struct sockaddr_un local;
} WaitText;

static gboolean
is_remote (const WaitText *peer)
{
  const struct in6_addr *host = &peer->ipv6.sin6_addr;

  if (peer->any.sa_family == AF_INET)
    return ntohl (peer->ipv4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET;
  return peer->any.sa_family == AF_INET6 && !IN6_IS_ADDR_LOOPBACK (host)
         && !(IN6_IS_ADDR_V4MAPPED (host) && host->s6_addr[12] == IN_LOOPBACKNET);
}

static RsStringIndex
name_socket (RsBuilder *builder, guint64 inode, const WaitText *peer)
{
  const char *path = peer->path + offsetof (struct sockaddr_un, sun_path);
  gboolean is_ipv4 = peer->any.sa_family == AF_INET;
  char host[INET6_ADDRSTRLEN];

  if (inet_ntop (peer->any.sa_family, is_ipv4 ? (gconstpointer) &peer->ipv4.sin_addr : &peer->ipv6.sin6_addr,
                 host, sizeof host)
      != NULL)
    return rs_builder_intern_printf (builder,
                                     is_ipv4 ? "socket:[%" G_GUINT64_FORMAT "] → %s:%u"
                                             : "socket:[%" G_GUINT64_FORMAT "] → [%s]:%u",
                                     inode, host, ntohs (peer->ipv4.sin_port));
  if (peer->any.sa_family == AF_UNIX && (path[0] != '\0' || path[1] != '\0'))
    return rs_builder_intern_printf (builder, "socket:[%" G_GUINT64_FORMAT "] → %c%s", inode, path[0] ?: '@',
                                     path + 1);
  return rs_builder_intern_printf (builder, "socket:[%" G_GUINT64_FORMAT "]", inode);
}

static RsStringIndex
name_object (RsEventReader *self, const RsWaitEvent *event, const WaitText *text)
{
  RsBuilder *builder = self->events->builder;

  switch (event->blocker)
    {
    case RS_BLOCKER_EVENTFD:
      return rs_builder_intern_printf (builder, "eventfd:[%u]", (guint) event->object);
    case RS_BLOCKER_PIPE:
      return rs_builder_intern_printf (builder, "pipe:[%" G_GUINT64_FORMAT "]", event->object);
    case RS_BLOCKER_SOCKET:
      return name_socket (builder, event->object, text);
    case RS_BLOCKER_FILE:
    case RS_BLOCKER_FILE_LOCK:
      return rs_builder_intern_string (builder, text->path, -1);
    default:
      return event->blocker <= RS_BLOCKER_FUTEX
                 ? rs_thread_waits_name_address (self->live, event->object, event->end_ns)
                 : RS_EMPTY_STRING;
    }
}

static void
describe_wake (RsEndedWait *wait, const RsWaitEvent *event, const WaitText *text)
{
  if (event->blocker == RS_BLOCKER_CHILD && event->stamp == 0 && !(event->flags & RS_WAIT_EVENT_POLL))
    {
      wait->waker_id = (pid_t) event->object;
      wait->is_by_end = TRUE;
    }
  else if (event->stamp != 0)
    {
      wait->stamp = event->stamp;
      wait->waker_id = rs_stamp_get_tid (event->stamp);
      wait->is_by_end = (event->stamp & RS_STAMP_EXIT) != 0;
    }
  else if (event->flags & RS_WAIT_EVENT_TIMED_OUT)
    wait->row.wake = RS_WAKE_TIMEOUT;
  else if (event->blocker == RS_BLOCKER_FILE || event->blocker == RS_BLOCKER_TERMINAL
           || (event->blocker == RS_BLOCKER_SOCKET && is_remote (text)))
    wait->row.wake = RS_WAKE_OUTSIDE;

  /* Shells and make hear of their children's ends by a signal. */
  if (wait->is_by_end && event->blocker == RS_BLOCKER_SIGNAL)
    {
      wait->row.target = RS_WAIT_ON_CHILD;
      wait->state = RS_STATE_CHILD;
    }
}

static void
describe_place (RsEventReader *self, RsEndedWait *wait, const RsWaitEvent *event, const RsWalk *walk)
{
  RsRuntime *runtime = self->names->image->runtime;
  RsBuilder *builder = self->events->builder;
  const char *label = runtime != NULL && event->blocker <= RS_BLOCKER_FUTEX
                          ? rs_runtime_name_lock (runtime, self->live->tid, walk, event->object)
                          : NULL;

  rs_live_thread_read_script_name (self->live, walk->chain);
  wait->row.stack = rs_thread_waits_append_function (
      self->live, rs_event_reader_symbolize (self, walk, self->time_ns), event->function, event->end_ns);
  if (label == NULL)
    return;
  wait->row.target = RS_WAIT_ON_RUNTIME_LOCK;
  wait->row.stack =
      rs_builder_intern_stack (builder, wait->row.stack, rs_runtime_intern_label (builder, label));
}

/* Another caller may reach the same depth, so a stack that is taken over is an estimate. */
static void
share_place (RsEventReader *self, RsEndedWait *wait, const RsWaitEvent *event)
{
  RsWaitPlace *place =
      &self->wait_places[(event->function / 16 + event->position) % G_N_ELEMENTS (self->wait_places)];

  if (wait->row.stack != RS_NONE)
    *place = (RsWaitPlace){ event->function, event->position, wait->row.target, wait->row.stack, RS_NONE };
  else if ((event->flags & RS_WAIT_EVENT_BARE) && event->function != 0 && place->function == event->function
           && place->position == event->position)
    {
      if (place->estimated == RS_NONE)
        place->estimated = rs_live_profile_mark_estimated (self->events->profile, place->stack);
      wait->row.stack = place->estimated;
      wait->row.target = place->target == RS_WAIT_ON_RUNTIME_LOCK ? place->target : wait->row.target;
    }
}

static gboolean
wants_waits (const RsEventReader *self)
{
  return rs_live_thread_is_recorded (self->live) && rs_live_thread_wants_stacks (self->live);
}

void
rs_event_read_wait (RsEventReader *self, const guint8 *data, gsize size)
{
  RsEndedWait wait = { .row = RS_WAIT_ROW_INIT };
  gint64 now_ns = self->time_ns + self->events->profile->origin_ns;
  WaitText text = { 0 };
  RsWaitEvent event;
  gsize head_size;
  RsWalk walk;

  if (!wants_waits (self) || !rs_event_copy (&event, sizeof event, data, size)
      || event.blocker >= RS_N_BLOCKERS || event.text_length > RS_MAX_WAIT_TEXT
      || (head_size = sizeof event + rs_align8 (event.text_length)) > size)
    return;
  memcpy (&text, data + sizeof event, event.text_length);
  /* The event's own time has passed through another clock. */
  event.end_ns = CLAMP (event.end_ns, self->live->start_ns, now_ns + RS_NS_PER_MS);

  wait.thread = rs_live_thread_get_index (self->live);
  wait.state = (event.flags & RS_WAIT_EVENT_POLL) ? RS_STATE_POLL : blockers[event.blocker].state;
  wait.row.start_ns = CLAMP (event.start_ns, self->live->start_ns, event.end_ns);
  wait.row.end_ns = event.end_ns;
  wait.row.target = blockers[event.blocker].target;
  wait.row.flags = (event.flags & RS_WAIT_EVENT_POLL) ? RS_WAIT_IN_POLL : 0;
  describe_wake (&wait, &event, &text);
  if (rs_event_reader_walk (self, data + head_size, size - head_size, &walk))
    describe_place (self, &wait, &event, &walk);
  share_place (self, &wait, &event);

  if (event.flags & RS_WAIT_EVENT_BRIEF)
    {
      rs_ledger_add_brief_wait (self->live->ledger, wait.row.end_ns, wait.state, wait.row.stack);
      return;
    }
  wait.row.object = name_object (self, &event, &text);
  rs_thread_waits_add_exact (self->live, &wait, (event.flags & RS_WAIT_EVENT_RESUMED) != 0);
}

void
rs_event_read_wake (RsEventReader *self, const guint8 *data, gsize size)
{
  RsWakeEvent event;
  RsWalk walk;

  if (wants_waits (self) && rs_event_copy (&event, sizeof event, data, size)
      && rs_event_reader_walk (self, data + sizeof event, size - sizeof event, &walk))
    rs_wait_log_note_waker_stack (self->events->roster->waits, event.stamp,
                                  rs_event_reader_symbolize (self, &walk, self->time_ns));
}

void
rs_event_read_turn (RsEventReader *self, const guint8 *data, gsize size)
{
  gint64 origin_ns = self->events->profile->origin_ns, end_ns = origin_ns + self->time_ns;
  RsTurnEvent event;

  /* A turn that began before a pause may have had any number of polls in it. */
  if (self->thread != NULL && rs_event_copy (&event, sizeof event, data, size)
      && event.start_ns >= origin_ns + self->hidden_since_ns && event.start_ns < end_ns)
    rs_builtin_markers_add_turn (self->live, (RsRange){ event.start_ns, end_ns });
}

guint64
rs_event_reader_get_timed_call (const RsEventReader *self)
{
  return self->slot->waiting_in;
}
