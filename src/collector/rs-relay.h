/* Stands in for a collector that runs elsewhere: passes control commands to it, and its capture to the
 * output. It takes over the calling process's signals. */
#pragma once

#include "collector/rs-collector.h"

G_BEGIN_DECLS

/* Records into the output that @options name. On success *out_profile has the recording's warnings, and no
 * events. *out_status is the other collector's exit status. */
gboolean rs_relay_record (const RsRecordOptions *options, const char *const *command, RsSayFunc say,
                          RsProfile **out_profile, int *out_status, GError **error);

G_END_DECLS
