/* Answers what programs ask through ringside.h. Requests are untrusted, and none names a file. */
#pragma once

#include "collector/rs-collector.h"

G_BEGIN_DECLS

typedef struct RsRequests RsRequests;

/* @given are the user's options, which the program's settings are laid over. */
RsRequests *rs_requests_new (RsCollector *collector, const RsRecordOptions *given);
void rs_requests_free (RsRequests *self);

/* Whenever the collector wakes. */
void rs_requests_serve (RsRequests *self);
/* Whether the program has stopped the recording, or has yet to start it. */
gboolean rs_requests_have_stopped (const RsRequests *self);

G_END_DECLS
