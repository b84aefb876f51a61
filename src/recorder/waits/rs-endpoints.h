/* What each descriptor leads to, so that a writer and a reader come to the same key. It is remembered from
 * one call to the next, and asked again now and then, since not every close is seen. All of it is safe in a
 * signal handler, and keeps errno. */
#pragma once

#include "recorder/waits/rs-timed-wait.h"

#include <sys/socket.h>

typedef struct
{
  uint64_t in_key;  /* What a reader here waits for; or 0. */
  uint64_t out_key; /* What a write here wakes; or 0. */
  uint32_t inode;
  uint16_t n_uses_left; /* Until it is asked again; 0 if it is unknown. */
  uint8_t blocker;      /* RsBlocker */
  bool never_blocks;
} RsEndpoint;

enum
{
  RS_MAX_ENDPOINTS = 2048,
};

extern RsEndpoint rs_endpoints[RS_MAX_ENDPOINTS];
/* The latest signalfd, or -1. */
extern int rs_signal_descriptor;

/* NULL unless waits are recorded, and @fd may be more than a file. */
const RsEndpoint *rs_endpoint_get (int fd);

/* So that a call on a file costs next to nothing. */
static inline bool
rs_endpoint_is_known_file (int fd)
{
  RsEndpoint *self = &rs_endpoints[(unsigned) fd % RS_MAX_ENDPOINTS];

  return (unsigned) fd < RS_MAX_ENDPOINTS && self->blocker == RS_BLOCKER_FILE && self->n_uses_left > 1
         && self->n_uses_left-- > 0;
}

/* These take a descriptor that has just been made, or -1, and return it. */
int rs_endpoint_note_opened (int fd);
int rs_endpoint_forget (int fd);
/* For those that the kernel cannot tell apart, such as an eventfd. */
int rs_endpoint_note_anonymous (int fd, RsBlocker blocker, uint64_t key);
void rs_endpoint_note_pair (const int fds[2]);

/* Forgets what the kernel can be asked again. */
void rs_endpoint_doubt (int fd);
/* Before @fd is closed. */
void rs_endpoint_close (int fd);
/* Before the process exits. */
void rs_endpoints_close_all (void);

/* What accept waits for on a socket with this address. */
uint64_t rs_key_for_listener (const struct sockaddr *address, socklen_t length);

/* For a wait that has ended on @fd. */
void rs_endpoint_write_wait (RsTimedWait *wait, int fd);
/* False if @fd is no file. */
bool rs_endpoint_find_path (int fd, char *path, size_t size);
