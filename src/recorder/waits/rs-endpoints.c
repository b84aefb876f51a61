#include "recorder/waits/rs-endpoints.h"

#include "recorder/protocol/rs-text.h"
#include "recorder/waits/rs-wait-stacks.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/un.h>

enum
{
  /* What has just been opened is nearly always a file, and most are read in a few calls. */
  N_FIRST_USES = 16,
  N_LATER_USES = 1024,
};

typedef struct
{
  union
  {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
    struct sockaddr_un local;
  };
  socklen_t length;
} Address;

RsEndpoint rs_endpoints[RS_MAX_ENDPOINTS];
int rs_signal_descriptor = -1;
static int n_used_endpoints;

static RsEndpoint *
find (int fd)
{
  return (unsigned) fd < RS_MAX_ENDPOINTS ? &rs_endpoints[fd] : NULL;
}

/* ---- Sockets ---- */

static bool
read_address (int fd, bool of_peer, Address *address)
{
  *address = (Address){ .length = sizeof address->local };
  return (of_peer ? rs_syscall (SYS_getpeername, fd, address, &address->length)
                  : rs_syscall (SYS_getsockname, fd, address, &address->length))
         == 0;
}

/* The same for IPv4, and for IPv4 as an IPv6 socket shows it. */
static uint64_t
hash_internet_address (const Address *address)
{
  uint32_t host = address->any.sa_family == AF_INET ? address->ipv4.sin_addr.s_addr
                                                    : address->ipv6.sin6_addr.s6_addr32[3];

  return (uint64_t) host << 16 | address->ipv4.sin_port;
}

/* 0 if it has none. An abstract name begins with a NUL, and a path may or may not end in one. */
static uint64_t
hash_path (const struct sockaddr *address, socklen_t length)
{
  const char *path = ((const struct sockaddr_un *) address)->sun_path;
  uint64_t hash = 0;

  for (size_t i = 0; i + offsetof (struct sockaddr_un, sun_path) < length && (i == 0 || path[i] != '\0'); i++)
    hash = hash * 131 + (uint8_t) path[i];
  return hash;
}

uint64_t
rs_key_for_listener (const struct sockaddr *address, socklen_t length)
{
  if (length >= sizeof (struct sockaddr_in)
      && (address->sa_family == AF_INET || address->sa_family == AF_INET6))
    return rs_key_make (RS_KEY_LISTENER, 0, ((const struct sockaddr_in *) address)->sin_port);
  if (length > sizeof (sa_family_t) && address->sa_family == AF_UNIX)
    return rs_key_make (RS_KEY_LISTENER, 1, hash_path (address, MIN (length, sizeof (struct sockaddr_un))));
  return 0;
}

static _Atomic uint64_t *
get_pair_entry (RsWakeTable *table, uint32_t inode)
{
  return &table->socket_pairs[inode % (sizeof table->socket_pairs / sizeof *table->socket_pairs)];
}

static void
set_ends (RsEndpoint *self, uint64_t here, uint64_t there)
{
  self->in_key = rs_key_make (RS_KEY_SOCKET, there, here);
  self->out_key = rs_key_make (RS_KEY_SOCKET, here, there);
}

/* Neither end can learn the other's inode, so a connection goes by the server's path and the client's pid. */
static void
identify_local_socket (RsEndpoint *self, int fd, const Address *own, const Address *peer, RsWakeTable *table)
{
  uint64_t pair = *get_pair_entry (table, self->inode);
  struct ucred client = { 0 };

  if ((uint32_t) pair == self->inode)
    set_ends (self, self->inode, pair >> 32);
  else if (hash_path (&peer->any, peer->length) != 0)
    set_ends (self, rs_process.pid, hash_path (&peer->any, peer->length));
  else if (hash_path (&own->any, own->length) != 0
           && rs_syscall (SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &client, &(socklen_t){ sizeof client })
                  == 0)
    set_ends (self, hash_path (&own->any, own->length), client.pid);
}

__attribute__ ((noinline)) static void
identify_socket (RsEndpoint *self, int fd, RsWakeTable *table)
{
  Address own, peer;

  if (!read_address (fd, false, &own))
    return;
  if (!read_address (fd, true, &peer))
    {
      self->in_key = rs_key_for_listener (&own.any, own.length);
      self->n_uses_left = 1; /* It may be about to be connected. */
    }
  else if (own.any.sa_family == AF_UNIX)
    identify_local_socket (self, fd, &own, &peer, table);
  else if (own.any.sa_family == AF_INET || own.any.sa_family == AF_INET6)
    set_ends (self, hash_internet_address (&own), hash_internet_address (&peer));
}

void
rs_endpoint_note_pair (const int fds[2])
{
  RsWakeTable *table = rs_wakes_get_table ();
  struct stat ends[2] = { 0 };

  if (table == NULL || !rs_waits_may_ask_kernel () || rs_syscall (SYS_fstat, fds[0], &ends[0]) < 0
      || rs_syscall (SYS_fstat, fds[1], &ends[1]) < 0)
    return;
  for (int i = 0; i < 2; i++)
    {
      *get_pair_entry (table, ends[i].st_ino) = ends[!i].st_ino << 32 | (uint32_t) ends[i].st_ino;
      rs_endpoint_forget (fds[i]);
    }
}

/* ---- Any descriptor ---- */

static bool
is_terminal (const struct stat *status)
{
  unsigned driver = (status->st_rdev >> 8) & 0xfff;

  return S_ISCHR (status->st_mode) && (driver == 4 || driver == 5 || (driver >= 136 && driver <= 143));
}

static bool
is_anonymous (const RsEndpoint *self)
{
  return self->in_key != 0 && self->inode == 0;
}

static void
store (int fd, const RsEndpoint *endpoint)
{
  rs_endpoints[fd] = *endpoint;
  if (fd >= n_used_endpoints)
    n_used_endpoints = fd + 1;
}

__attribute__ ((noinline)) static void
identify (int fd, RsWakeTable *table)
{
  RsEndpoint self = { .blocker = RS_BLOCKER_FILE, .n_uses_left = N_LATER_USES };
  struct stat status = { 0 };

  if (!rs_waits_may_ask_kernel () || rs_syscall (SYS_fstat, fd, &status) < 0)
    return;
  if (S_ISFIFO (status.st_mode))
    {
      self.blocker = RS_BLOCKER_PIPE;
      self.inode = status.st_ino;
      self.in_key = self.out_key = rs_key_make (RS_KEY_PIPE, status.st_dev, status.st_ino);
    }
  else if (S_ISSOCK (status.st_mode))
    {
      self.blocker = RS_BLOCKER_SOCKET;
      self.inode = status.st_ino;
      identify_socket (&self, fd, table);
    }
  else if (is_terminal (&status))
    self.blocker = RS_BLOCKER_TERMINAL;
  else if ((status.st_mode & S_IFMT) == 0 && is_anonymous (&rs_endpoints[fd]))
    self = (RsEndpoint){ rs_endpoints[fd].in_key, rs_endpoints[fd].out_key, 0, N_LATER_USES,
                         rs_endpoints[fd].blocker };
  else if ((status.st_mode & S_IFMT) == 0)
    self.blocker = RS_BLOCKER_DESCRIPTORS;
  self.never_blocks = self.blocker != RS_BLOCKER_FILE && (rs_syscall (SYS_fcntl, fd, F_GETFL) & O_NONBLOCK);
  store (fd, &self);
}

const RsEndpoint *
rs_endpoint_get (int fd)
{
  RsWakeTable *table = rs_wakes_get_table ();
  RsEndpoint *self = find (fd);

  if (table == NULL || self == NULL)
    return NULL;
  if (self->n_uses_left <= 1)
    identify (fd, table);
  else
    self->n_uses_left--;
  return self->n_uses_left > 0 && self->blocker != RS_BLOCKER_FILE ? self : NULL;
}

int
rs_endpoint_note_opened (int fd)
{
  if (find (fd) != NULL && rs_wakes_get_table () != NULL)
    store (fd, &(RsEndpoint){ .blocker = RS_BLOCKER_FILE, .n_uses_left = N_FIRST_USES });
  return fd;
}

int
rs_endpoint_note_anonymous (int fd, RsBlocker blocker, uint64_t key)
{
  if (find (fd) != NULL && rs_process.session != NULL)
    store (fd, &(RsEndpoint){ key, blocker == RS_BLOCKER_EVENTFD ? key : 0, .blocker = blocker });
  return fd;
}

/* A child of vfork shares the table, but not the descriptors. What can be asked again may be forgotten. */
int
rs_endpoint_forget (int fd)
{
  RsEndpoint *self = fd < n_used_endpoints ? find (fd) : NULL;

  if (self != NULL && (!is_anonymous (self) || rs_waits_may_ask_kernel ()))
    *self = (RsEndpoint){ 0 };
  return fd;
}

void
rs_endpoint_doubt (int fd)
{
  RsEndpoint *self = fd < n_used_endpoints ? find (fd) : NULL;

  if (self != NULL && is_anonymous (self))
    self->n_uses_left = 0;
  else if (self != NULL)
    *self = (RsEndpoint){ 0 };
}

static void
hang_up (const RsEndpoint *self, RsStampFlags flags)
{
  RsWakeCell *cell = self->inode != 0 ? rs_wakes_find (rs_wakes_get_table (), self->out_key) : NULL;

  if (cell == NULL)
    return;
  rs_wakes_stamp (cell, flags);
  /* The reader may be busy with the last data now, and begin to wait before the kernel has closed the pipe.
   */
  if (flags & RS_STAMP_EXIT)
    rs_wake_unawaited (rs_key_make (RS_KEY_HANGUP, self->out_key, 0), flags);
}

void
rs_endpoint_close (int fd)
{
  if (fd >= 0 && fd < n_used_endpoints)
    hang_up (&rs_endpoints[fd], RS_STAMP_HANGUP);
  rs_endpoint_forget (fd);
}

void
rs_endpoints_close_all (void)
{
  for (int fd = 0; fd < n_used_endpoints; fd++)
    hang_up (&rs_endpoints[fd], RS_STAMP_HANGUP | RS_STAMP_EXIT);
}

bool
rs_endpoint_find_path (int fd, char *path, size_t size)
{
  struct stat status = { 0 };
  char link[48];
  long length;

  if (rs_syscall (SYS_fstat, fd, &status) < 0
      || !(S_ISREG (status.st_mode) || S_ISBLK (status.st_mode) || S_ISDIR (status.st_mode)))
    return false;
  rs_text_append_number (rs_text_append (link, "/proc/thread-self/fd/"), fd);
  length = rs_path_syscall (readlink, link, path, size - 1);
  path[length > 0 ? length : 0] = '\0';
  return true;
}

void
rs_endpoint_write_wait (RsTimedWait *wait, int fd)
{
  const RsEndpoint *self = rs_endpoint_get (fd);
  Address peer;

  if (self != NULL && wait->event.stamp == 0 && self->blocker == RS_BLOCKER_SIGNAL)
    rs_timed_wait_consider_signals (wait);
  else if (self != NULL && wait->event.stamp == 0)
    rs_timed_wait_consider (wait, rs_key_make (RS_KEY_HANGUP, self->in_key, 0));
  if (self == NULL)
    rs_timed_wait_write (wait, RS_BLOCKER_DESCRIPTORS, 0);
  else if (self->blocker == RS_BLOCKER_SOCKET && read_address (fd, true, &peer))
    rs_timed_wait_write_with_text (wait, self->blocker, self->inode, &peer,
                                   MIN (peer.length, sizeof peer.local));
  else
    rs_timed_wait_write (wait, self->blocker, self->inode != 0 ? self->inode : (uint32_t) fd);
}
