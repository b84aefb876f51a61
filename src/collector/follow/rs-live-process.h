/* A process that is being followed: its description, its row in the profile and its counters. */
#pragma once

#include "collector/follow/rs-image.h"
#include "collector/follow/rs-roster.h"
#include "collector/follow/rs-unseen-cpu.h"
#include "collector/follow/rs-usage.h"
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

struct RsLiveProcess
{
  RsRoster *roster;
  RsLiveProfile *profile;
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
  gboolean title_was_read;
  gboolean closed_to_library;
  gint64 exec_ns; /* When it began to leave this image, or 0. */
  gint64 exit_ns; /* When one of its threads called exit, or 0. */
  GQueue threads;
  gboolean leader_ended;
  gboolean has_run; /* Since the last survey. */
  int crash_signal;

  RsEndedChild ended_children[32]; /* The latest, in a circle. */
  guint n_ended_children;

  RsProcFile statm;
  gint64 cpu_ns; /* Of the threads that were followed. */
  RsUnseenCpu unseen;
  RsProcessUsage usage;
  RsGauge resident;
  RsGauge cpu;
};

/* Takes @image. It has no threads yet, and its parent's description. */
RsLiveProcess *rs_live_process_new (RsRoster *roster, pid_t parent_pid, RsImage *image, gint64 start_ns);
/* Its threads must have been freed. Unless it has @exited, the profile gives it no end. */
void rs_live_process_free (RsLiveProcess *self, gboolean exited);

/* After an exec, or when libringside turns out to be in it. Takes @image. */
void rs_live_process_set_image (RsLiveProcess *self, RsImage *image);
/* Takes the name and command line of the image, if they are known and new. */
void rs_live_process_describe (RsLiveProcess *self);
/* For the program that we started, which may be gone before /proc or libringside can describe it. */
void rs_live_process_describe_launch (RsLiveProcess *self, const char *const *arguments);
RsProcessIndex rs_live_process_get_index (RsLiveProcess *self);

/* A second thread that calls exec takes the first one's id, with a clock that is already accounted for. */
static inline gboolean
rs_live_process_has_new_leader (const RsLiveProcess *self, pid_t tid)
{
  return tid == self->pid && self->leader_ended;
}

/* Whether the ids in its memory and its system calls are ours too, and not of another pid namespace. */
gboolean rs_live_process_shares_our_ids (RsLiveProcess *self);

/* At each survey. */
void rs_live_process_read_title (RsLiveProcess *self, gint64 now_ns);
void rs_live_process_feed_counters (RsLiveProcess *self, gint64 now_ns);

/* Whether what it does now goes into the profile. */
static inline gboolean
rs_live_process_is_recorded (const RsLiveProcess *self)
{
  return self->wanted && !rs_live_profile_is_paused (self->profile);
}

G_END_DECLS
