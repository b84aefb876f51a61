/* A process that is being followed: its row in the profile, its counters, and the search for the threads and
 * children that libringside does not announce. */
#pragma once

#include "collector/follow/rs-image.h"
#include "collector/host/rs-proc.h"

G_BEGIN_DECLS

typedef struct
{
  RsCounter *counter; /* NULL until it has a value. */
  gint64 value;
  gint64 time_ns;
} RsGauge;

typedef struct
{
  pid_t pid;
  gint64 end_ns;
} RsEndedChild;

typedef struct
{
  RsCollector *collector;
  pid_t pid;
  pid_t parent_pid;
  RsProcessIndex index; /* RS_NONE until something is recorded of it. */
  gint64 start_ns;
  gint64 end_ns; /* Of its last thread so far. */
  char *name;
  char *command_line;
  gboolean wanted; /* It passes the filter. */

  RsImage *image;
  gboolean described; /* The name and command line are those of this image. */
  gboolean closed_to_library;
  gint64 exec_ns; /* When it began to leave this image, or 0. */
  guint n_threads;
  gboolean leader_ended;
  gboolean has_run; /* Since the last survey. */
  int crash_signal;

  RsEndedChild ended_children[32]; /* The latest, in a circle. */
  guint n_ended_children;

  RsProcFile statm;
  gint64 cpu_ns;
  RsGauge resident;
  RsGauge cpu;
} RsLiveProcess;

/* It has no threads yet. @slot may be NULL. */
RsLiveProcess *rs_live_process_new (RsCollector *collector, pid_t pid, pid_t parent_pid, RsProcessSlot *slot,
                                    gint64 start_ns);
/* The same for the program that we started. */
RsLiveProcess *rs_live_process_new_launched (RsCollector *collector, const char *const *arguments);
/* The same for one that was found in /proc, with its threads. NULL if it has ended. */
RsLiveProcess *rs_live_process_discover (RsCollector *collector, pid_t pid, pid_t parent_pid);
/* Stops following it and its threads, and frees it. Unless it has @exited, the profile gives it no end. */
void rs_live_process_end (RsLiveProcess *self, gboolean exited);

/* After an exec, or when libringside turns out to be in it. @slot may be NULL. */
void rs_live_process_replace_image (RsLiveProcess *self, RsProcessSlot *slot, gint64 start_ns);
/* Takes the name and command line of the image, if they are known and new. */
void rs_live_process_describe (RsLiveProcess *self);
RsProcessIndex rs_live_process_get_index (RsLiveProcess *self);

/* A second thread that calls exec takes the first one's id, with a clock that is already accounted for. */
static inline gboolean
rs_live_process_has_new_leader (const RsLiveProcess *self, pid_t tid)
{
  return tid == self->pid && self->leader_ended;
}

/* In every round: what cannot wait for a survey where libringside is absent. */
void rs_live_process_glance (RsLiveProcess *self, gint64 now_ns);
/* Looks for new threads and for an exec, and feeds the counters. It may end the process. */
void rs_live_process_survey (RsLiveProcess *self, gint64 now_ns);
/* Follows those children of a thread that are not yet known. */
void rs_discover_children (RsCollector *collector, pid_t pid, pid_t tid);

G_END_DECLS
