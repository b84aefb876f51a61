/* Stands in for a collector that runs elsewhere: passes control commands to it, and its capture to the
 * output. It takes over the calling process's signals. */
#pragma once

#include "collector/rs-collector.h"
#include "model/rs-builder.h"

G_BEGIN_DECLS

/* Records into the output that @options name. @builder must be new; it is left with the recording's warnings.
 * *out_status is the other collector's exit status. */
gboolean rs_relay_record (const RsRecordOptions *options, const char *const *command, RsBuilder *builder,
                          RsSayFunc say, int *out_status, GError **error);

G_END_DECLS
