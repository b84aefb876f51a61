/* Begins and ends the following of processes and threads, in every part of the collector that has a share in
 * them. */
#pragma once

#include "collector/events/rs-program-events.h"
#include "collector/sampling/rs-samplers.h"

G_BEGIN_DECLS

/* The parts that it takes to follow something new. It owns none of them. */
typedef struct
{
  RsRoster *roster;
  RsImageSet *images;
  RsEvents *events;
  RsSamplers *samplers;
} RsFollower;

/* It has no threads yet. @slot may be NULL. */
RsLiveProcess *rs_process_begin (const RsFollower *follower, pid_t pid, pid_t parent_pid, RsProcessSlot *slot,
                                 gint64 start_ns);
/* After an exec, or when libringside turns out to be in it. @slot may be NULL. */
void rs_process_replace_image (RsLiveProcess *process, RsProcessSlot *slot, gint64 start_ns);
/* Ends its threads too. Unless it has @exited, the profile gives it no end. */
void rs_process_end (RsLiveProcess *process, gboolean exited);

/* Its rows begin with @first. */
RsLiveThread *rs_thread_begin (const RsFollower *follower, RsLiveProcess *process, pid_t tid,
                               const RsReading *first);
void rs_thread_end (RsLiveThread *thread, gboolean exited);

/* The first reading of a thread whose clock showed @cpu_ns at that time. */
#define RS_FIRST_READING(time_ns, cpu_ns) (&(RsReading){ (time_ns), (cpu_ns), .wait = RS_NO_WAIT })

G_END_DECLS
