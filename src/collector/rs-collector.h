/* One recording: follows processes, samples them and writes the capture. It takes over the calling process's
 * signals and children, so that process does nothing else. */
#pragma once

#include "collector/output/rs-output.h"

G_BEGIN_DECLS

/* The exit status when recording itself failed. */
#define RS_EXIT_RECORDING_FAILED 125

typedef struct RsCollector RsCollector;

/* Opens the output. @options must have been checked, must name an output and must outlive the collector. */
RsCollector *rs_collector_new (const RsRecordOptions *options, RsSayFunc say, GError **error);
void rs_collector_free (RsCollector *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsCollector, rs_collector_free)

/* Call one of these, once. Launching may fail with an RS_LAUNCH_ERROR. */
gboolean rs_collector_launch (RsCollector *self, const char *const *arguments, GError **error);
gboolean rs_collector_attach (RsCollector *self, pid_t pid, GError **error);
/* For a program that started this collector through ringside.h. */
gboolean rs_collector_serve (RsCollector *self, pid_t pid, GError **error);

/* Records until the program ends, the duration is over or the output fails; then saves. */
gboolean rs_collector_record (RsCollector *self, GError **error);
/* The warnings and figures of the recording. It holds no events. */
const RsProfile *rs_collector_get_profile (RsCollector *self);
/* Waits for a launched program, and returns its status as a shell would; 0 after attaching. */
int rs_collector_wait (RsCollector *self);

G_END_DECLS
