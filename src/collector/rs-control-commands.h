/* The ways to steer a recording from outside: signals, and commands on a descriptor. There is one per
 * process. */
#pragma once

#include "collector/rs-collector.h"
#include "recorder/protocol/rs-protocol.h"

G_BEGIN_DECLS

typedef struct RsControl RsControl;

/* The signals that must be blocked from before the launch until rs_control_start (). */
void rs_control_get_signals (sigset_t *out_signals);

RsControl *rs_control_new (RsCollector *collector, GError **error);
void rs_control_free (RsControl *self);
void rs_control_start (RsControl *self);
/* Call it before the session is destroyed. */
void rs_control_forget_session (RsControl *self);

/* Sleeps until then, or until a signal comes or a program rings the session's doorbell. TRUE for the last. */
gboolean rs_control_sleep (RsControl *self, gint64 until_ns);
void rs_control_obey_signals (RsControl *self);
void rs_control_obey_commands (RsControl *self);

G_END_DECLS
