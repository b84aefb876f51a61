/* Getting libringside into a program across exec, and taking every sign of that out of its environment.
 * Allocates nothing and takes no lock, so it can run between fork or vfork and exec. */
#pragma once

#include "recorder/protocol/rs-protocol.h"

#include <stddef.h>

typedef struct
{
  bool possible;
  RsObstacle obstacle; /* Why not. */
  bool links_glib;
  int creator_pid;        /* For the caller to set: the process that makes the new one, or 0. */
  char first_library[64]; /* A sanitizer's runtime that insists on being loaded first, or "". */
} RsInjection;

/* Whether the file at @path (relative to @directory_fd; "" is that descriptor itself), or the interpreter of
 * its #! line, would load the library if the calling process ran it. */
void rs_injection_plan (RsInjection *self, const RsSession *session, int directory_fd, const char *path);

/* The size of the buffer that rs_injection_build () needs. */
size_t rs_injection_size (char *const *environment);
/* @environment with two entries added, built in @buffer. The library takes them out before any other code
 * of the program runs. @task is the task that the new process descends from, or 0. */
char **rs_injection_build (const RsInjection *self, const RsSession *session, uint64_t task,
                           char *const *environment, void *buffer);

bool rs_injection_is_present (char *const *environment);
/* Undoes rs_injection_build () in a new process's initial environment. False if there was nothing to undo. */
bool rs_injection_remove (char **environment, int *out_session_id, uint64_t *out_task, int *out_creator_pid);
