/* The signals that the collector gets, and its sleep, which they end. There is one per process. */
#pragma once

#include <glib.h>
#include <signal.h>

#include "recorder/protocol/rs-session.h"

G_BEGIN_DECLS

typedef struct
{
  int number;
  pid_t sender; /* 0 for the kernel or the terminal, and for a process that we cannot see. */
  gboolean is_from_kernel;
} RsReceivedSignal;

/* For a process that reads signals from a descriptor, and so gets even those that it ignores. */
gboolean rs_signal_asks_to_stop (int number);

/* Those that must be blocked from before the launch until rs_signal_inbox_open (). */
void rs_signal_inbox_get_signals (sigset_t *out_signals);
/* Returns whether SIGINT was ignored, as it is in a shell's background job. @session may be NULL. */
gboolean rs_signal_inbox_open (RsSession *session);
/* Call it before the session is destroyed. */
void rs_signal_inbox_forget_session (void);

/* Sleeps until then, or until a signal comes or a program rings the session's doorbell. TRUE for the last. */
gboolean rs_signal_inbox_sleep (gint64 until_ns);
/* FALSE once there is none. */
gboolean rs_signal_inbox_take (RsReceivedSignal *out_signal);
/* Does what SIGTSTP would have done, and returns when we are continued. */
void rs_signal_inbox_suspend (void);

G_END_DECLS
