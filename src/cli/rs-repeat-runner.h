/* Records one run after another, each by a `ringside record` of its own, since a collector takes over its
 * process. Meanwhile it stands in for that collector: it passes on signals, control commands and input. */
#pragma once

#include "collector/output/rs-output.h"

G_BEGIN_DECLS

typedef struct RsRunner RsRunner;

/* Blocks the signals that a collector takes, so make it before any thread. @options must outlive it. */
RsRunner *rs_runner_new (const RsRecordOptions *options, GError **error);
void rs_runner_free (RsRunner *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsRunner, rs_runner_free)

/* Where snapshots come from, once it has begun. */
void rs_runner_set_output (RsRunner *self, RsOutput *output, RsSayFunc say);

/* @out_status is as a shell gives it. Returns NULL without an error if the collector has said what went
 * wrong, or was stopped before it began. */
RsProfile *rs_runner_record (RsRunner *self, const char *const *command, int *out_status, GError **error);
/* Whether the user has asked to stop, by now. */
gboolean rs_runner_is_stopped (RsRunner *self);

/* The words that record @command into the descriptor @capture_fd. */
GStrv rs_list_record_arguments (RsRecordOptions options, int capture_fd, const char *const *command,
                                GError **error);
/* Reads what they wrote to a file. */
RsProfile *rs_load_recorded (int capture_fd, GError **error);

G_END_DECLS
