/* Makes the session, and names the libraries that are to be preloaded from it. */
#pragma once

#include "collector/options/rs-record-options.h"
#include "recorder/protocol/rs-protocol.h"

G_BEGIN_DECLS

/* Fails if a library that is needed is not installed. @out_session is NULL, with errno set, if the system
 * refuses the memory. */
gboolean rs_preload_create_session (const RsRecordOptions *options, gint64 interval_ns,
                                    RsSession **out_session, GError **error);

G_END_DECLS
