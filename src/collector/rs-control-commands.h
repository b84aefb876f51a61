/* The ways to steer a recording from outside: signals, and commands on a descriptor. */
#pragma once

#include "collector/rs-collector.h"

G_BEGIN_DECLS

typedef struct RsControl RsControl;

RsControl *rs_control_new (RsCollector *collector, GError **error);
void rs_control_free (RsControl *self);
void rs_control_start (RsControl *self);

/* Whether the user has ended the recording of a program that runs on. */
gboolean rs_control_wants_stop (const RsControl *self);
void rs_control_obey_signals (RsControl *self);
void rs_control_obey_commands (RsControl *self);

G_END_DECLS
