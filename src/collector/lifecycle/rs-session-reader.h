/* The collector's end of the session: follows the processes and threads that libringside announces, and has
 * their rings read. Every function takes NULL, for a recording that has no session. */
#pragma once

#include "collector/calls/rs-call-tracer.h"
#include "collector/lifecycle/rs-lifecycle.h"

G_BEGIN_DECLS

typedef struct RsSessionReader RsSessionReader;

/* @calls is NULL unless calls are traced. */
RsSessionReader *rs_session_reader_new (const RsFollower *follower, RsSession *session, RsCallTracer *calls);
/* Every thread must have ended. */
void rs_session_reader_free (RsSessionReader *self);

/* Follows what is newly announced, and takes in every record. */
void rs_session_reader_drain (RsSessionReader *self);
/* The same, but leaves out the rings of threads that have long been idle. */
void rs_session_reader_drain_active (RsSessionReader *self);
/* Whether a slot of @pid has yet to be taken in. Until it is, the process must not be ended. */
gboolean rs_session_reader_has_news (RsSessionReader *self, pid_t pid);

G_END_DECLS
