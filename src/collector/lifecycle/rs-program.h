/* The program that the recording is of: launches it or attaches to it, reaps its processes, passes signals on
 * to it, and says when it is over. */
#pragma once

#include "collector/host/rs-launch.h"
#include "collector/lifecycle/rs-discovery.h"

G_BEGIN_DECLS

typedef struct
{
  RsDiscovery *discovery;
  RsRoster *roster;
  RsInheritance inheritance;
  gint64 earlier_children_cpu_ns; /* Inherited from a shell that became us by exec. */
  gboolean has_exited;            /* The process that we launched, */
  int status;                     /* and what waitpid () said of it. */
  gboolean has_gone_to_background;
  gint64 notice_due_ns; /* When to tell the user of that, or 0. */
} RsProgram;

/* Blocks the signals of rs-signal-inbox.h. */
void rs_program_init (RsProgram *self, RsDiscovery *discovery);

/* The profile's clock must have started. Launching may fail with an RS_LAUNCH_ERROR. If it @is_traced, the
 * ptrace sampler has it from its first instruction. */
gboolean rs_program_launch (RsProgram *self, const char *const *arguments, const char *const *environment,
                            gboolean is_traced, GError **error);
gboolean rs_program_attach (RsProgram *self, pid_t pid, GError **error);

/* After a SIGCHLD: takes the ptrace stops, and the ends of children. */
void rs_program_reap (RsProgram *self);
/* If the process that we launched has just ended at once, having done next to nothing, and a descendant runs
 * on, then the program is from now on its descendants. Returns TRUE once, when it is time to say so. */
gboolean rs_program_follow_into_background (RsProgram *self);
gboolean rs_program_is_over (const RsProgram *self);
/* Whether a request to stop is for the program to act on. If not, it only ends the recording. */
gboolean rs_program_takes_signals (const RsProgram *self);
/* As a terminal would: to the program and those of its descendants that have not left its group. */
void rs_program_send_signal (RsProgram *self, int signal);
/* Whether a signal from @sender may be one that the program sent to its own group, which we are in. */
gboolean rs_program_may_have_signalled_group (RsProgram *self, pid_t sender);

/* Warns of the processes that run on although it has ended. */
void rs_program_warn_of_survivors (RsProgram *self);
/* Puts its exit status into the profile, and warns of CPU time that was missed. Every process must have
 * ended. */
void rs_program_note_outcome (RsProgram *self);

G_END_DECLS
