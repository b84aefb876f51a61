/* Warns of the processes that libringside could not enter, each with the true reason. */
#pragma once

#include "model/profile/rs-builder.h"
#include "recorder/protocol/rs-session.h"

G_BEGIN_DECLS

void rs_warn_of_obstacle (RsBuilder *builder, const char *program, RsObstacle obstacle);
/* Those that the library has noted in @session. */
void rs_warn_of_absences (RsBuilder *builder, RsSession *session);

G_END_DECLS
